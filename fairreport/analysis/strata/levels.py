"""Each level's own table, and how each group is spread over the levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.scores import distributions_of
from fairreport.analysis.strata.patterns import stratified_gaps
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import UNRECORDED, Grouping, by_column
from fairreport.analysis.study.suppression import hidden_cells
from fairreport.analysis.tables import Figures, build_table, figures_of, judge_of
from fairreport.results.attribute import Attribute
from fairreport.results.scores import Bins
from fairreport.results.strata import Level, Mix, Stratification
from fairreport.settings import Criterion
from fairreport.stats import Array

# Past this many tiny levels the column is something like an id, whose values must not be listed.
_MOST_SMALL_LEVELS = 20


def add_strata(study: Study, grouping: Grouping, attribute: Attribute) -> Attribute:
    if not grouping.single or not study.settings.within:
        return attribute
    strata = tuple(_stratify(study, grouping, attribute, column) for column in study.settings.within)
    return attribute.model_copy(update={"strata": strata})


@dataclass(frozen=True)
class Levels:
    """Which cells of one attribute by one column may be shown.

    The columns of `sizes` and `hidden` are the listed levels, the unlisted ones together, and the people with no value.
    """

    study: Study
    grouping: Grouping
    names: tuple[str, ...]
    unlisted: int
    level_of: Array
    sizes: Array
    hidden: Array

    @classmethod
    def of(cls, study: Study, grouping: Grouping, column: str) -> Self:
        strata = by_column(study.tally, column, study.settings.min_group)
        small = strata.suppressed & (strata.sizes > 0)
        listed = np.flatnonzero(~strata.suppressed | (small & (small.sum() <= _MOST_SMALL_LEVELS)))
        place = np.append(np.full(len(strata.names), len(listed)), len(listed) + 1)
        place[listed] = np.arange(len(listed))
        level_of = place[strata.group_of]
        sizes = np.zeros((len(grouping.names) + 1, len(listed) + 2), np.int64)
        np.add.at(sizes, (grouping.group_of, level_of), study.tally.count)
        sizes = sizes[:-1]
        unpublished = _unpublished(sizes.sum(axis=0), strata.suppressed[listed], study.settings.min_group)
        hidden = hidden_cells(sizes, study.settings.min_group, grouping.suppressed, unpublished)
        names = (*(strata.names[code] for code in listed), "", strata.row_names[UNRECORDED])
        unlisted = int(small.sum() - small[listed].sum())
        return cls(_suppressing(study), grouping, names, unlisted, level_of, sizes, hidden)

    @cached_property
    def closed(self) -> Array:
        return self.hidden | (self.sizes == 0)

    @cached_property
    def compared(self) -> list[int]:
        """The levels that show two groups or more."""
        return np.flatnonzero((~self.closed).sum(axis=0) > 1).tolist()

    def judged(self, level: int) -> tuple[Figures, PairJudge | None]:
        settings = self.study.settings
        figures = figures_of(self.study, self.grouping.inside(self.level_of == level, self.closed[:, level]))
        return figures, judge_of(figures, max(len(self.compared), 1) * len(settings.groups) * len(settings.within))

    def table(self, level: int, bins: Bins | None) -> Level:
        figures, judge = self.judged(level)
        drawn = distributions_of(self.study, figures.grouping, bins) if bins else ()
        table = dict(build_table(figures, judge, self.names[level]))
        if judge and np.count_nonzero(~self.closed[:, level]) > 1:
            table["pairs"] = judge.pairs(judge.other_pairs_outside(self.study.decisive))
        return Level(**table, distributions=drawn)


def outside_in_a_level(study: Study, grouping: Grouping, criteria: Sequence[Criterion]) -> Iterator[str]:
    """Who is worse off in each level's gaps that are outside the limit."""
    for column in study.settings.within if grouping.single else ():
        levels = Levels.of(study, grouping, column)
        for _, judge in map(levels.judged, levels.compared):
            yield from judge.outside(criteria) if judge else ()


def _stratify(study: Study, grouping: Grouping, attribute: Attribute, column: str) -> Stratification:
    levels = Levels.of(study, grouping, column)
    listed, blank = len(levels.names) - 2, len(levels.names) - 1
    tables = [levels.table(level, attribute.scores.bins if attribute.scores else None) for level in range(listed)]
    return Stratification(
        column=column,
        levels=tuple(tables),
        unrecorded=levels.table(blank, None) if blank in levels.compared else None,
        mix=tuple(
            _mix(grouping.names[group], levels.sizes[group], levels.hidden[group, :listed])
            for group in np.flatnonzero(~grouping.suppressed)
        ),
        gaps=stratified_gaps(study, grouping, attribute, column, tables),
        unlisted_levels=levels.unlisted,
        has_missing=bool(levels.sizes[:, -1].any()),
    )


def _unpublished(people: Array, small: Array, min_group: int) -> Array:
    """A mask of the levels that show nothing: the small ones, the unlisted ones, and a few people with no value.

    If together they are still only a few, the smallest other level joins them. One odd row then costs one level, where
    cell-by-cell suppression would go on until it had hidden them all.
    """
    unpublished = np.append(small, [True, 0 < people[-1] < min_group])
    others = np.flatnonzero(~unpublished & (people > 0))
    if 0 < people[unpublished].sum() < min_group and len(others):
        unpublished[others[np.argmin(people[others])]] = True
    return unpublished


def _suppressing(study: Study) -> Study:
    """New York City's rule publishes small categories as a whole. It asks for no breakdown of them."""
    profiles = tuple("us-employment" if profile == "nyc-ll144" else profile for profile in study.settings.profiles)
    return replace(study, settings=study.settings.model_copy(update={"profiles": profiles}))


def _mix(name: str, sizes: Array, hidden: Array) -> Mix:
    total, listed = int(sizes.sum()), sizes[: len(hidden)]
    shares = tuple(None if hide else size / total for size, hide in zip(listed.tolist(), hidden, strict=True))
    return Mix(group=name, shares=shares, rest=(total - int(listed[~hidden].sum())) / total)
