"""What the tables of rates and of means have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures.levels import LevelFigures
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.analysis.study.slices import Slices
from fairreport.results.tables import Group
from fairreport.settings import Criterion
from fairreport.stats import Array


@dataclass(frozen=True)
class MeasureTable(ABC):
    """The figures of a grouping's rows: its groups, then its pooled rows."""

    study: Study
    grouping: Grouping

    @classmethod  # noqa: B027
    def prepare(cls, tables: Sequence[Self]) -> None:
        """For speed alone: work out in one go what these tables of the same groups would each work out alone."""

    @property
    def benchmark(self) -> int | None:
        """The group whose favourable rate the impact ratios divide by."""
        return None

    @property
    @abstractmethod
    def panel(self) -> Panel: ...

    @property
    @abstractmethod
    def rows(self) -> tuple[Group, ...]: ...

    @property
    def groups(self) -> tuple[Group, ...]:
        """The rows that are no pool."""
        return self.rows[:SMALLER]

    @abstractmethod
    def by_level(self, slices: Slices, criterion: Criterion) -> LevelFigures: ...

    @abstractmethod
    def terms(self, criterion: Criterion) -> tuple[Array, Array]:
        """What each of the Tally's rows adds to the top and to the bottom of a criterion's figure, before weighting."""

    def people_of(self, row: int) -> int | None:
        """None if each has one row."""
        return None if self.study.tally.heads is None else int(self.grouping.headcounts[row])

    @property
    def whole(self) -> "MeasureTable":
        """The table whose pooled rows hold whole people, and not shares of them."""
        return self

    @cached_property
    def everyone(self) -> Self:
        """The table that the verdicts rest on, which is never stored."""
        return self if self.grouping.everyone is self.grouping else replace(self, grouping=self.grouping.everyone)

    @cached_property
    def judge(self) -> PairJudge | None:
        """None if no group can be the reference."""
        study, reference = self.study, self.grouping.reference
        if reference is None:
            return None
        shown = PairJudge(self.panel, reference, study.tolerance, self.grouping.scope.tables, study.void)
        return shown if self.everyone is self else replace(shown, panel=self.everyone.panel, shown=shown)
