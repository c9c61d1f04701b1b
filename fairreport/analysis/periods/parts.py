"""The people of one period, or of several, with the whole's groups and reference."""

from dataclasses import replace
from typing import NamedTuple

from fairreport.analysis.estimated import Compared
from fairreport.analysis.gaps.judgement import withheld
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import Tally
from fairreport.results.attribute import Attribute
from fairreport.results.tables import CRITERIA, Criteria
from fairreport.stats import Array


class Part:
    """`chosen` is a mask of the periods, and last of the people with no date. `tests` is how many share its 5%."""

    def __init__(self, study: Study, chosen: Array, tests: int) -> None:
        def narrowed(tally: Tally) -> tuple[Tally, Array]:
            cells = chosen[tally.codes[str(study.settings.period)]]
            rows = tally.rows if study.estimated else tally.sample
            # With nobody in it, there are no clusters to count.
            rows = rows and replace(rows, features=None, cluster=rows.cluster if cells.any() else None)
            heads = tally.period_heads if chosen.sum() == 1 else tally.heads
            return replace(tally, heads=heads, rows=rows).keep(cells), cells

        tally, self._cells = narrowed(study.tally)
        all_cells = study.periods[0].grouping.all_cells
        self._everyone = all_cells and narrowed(all_cells[0])
        self.study, self._tests = replace(study, tally=tally), tests

    def grouping(self, whole: Grouping, suppressed: Array) -> Grouping:
        """No rule asks for small groups by period."""
        scope = replace(
            whole.scope, tables=whole.scope.tables * self._tests, pools_rest=False, lists_small_groups=False
        )
        all_cells = self._everyone and (self._everyone[0], whole.everyone.group_of[self._everyone[1]])
        own = whole.over(self.study.tally, whole.group_of[self._cells])
        return replace(own, suppressed=suppressed, scope=scope, all_cells=all_cells)


class PartTable(NamedTuple):
    """`shown` is what may be stored. `full` lacks only the rows that are too small, and gives the verdict."""

    shown: Attribute
    full: Attribute
    grouping: Grouping


def without_figures(one: Compared) -> Compared:
    criteria = Criteria(**{name: withheld(one.criteria[name], "suppressed") for name in CRITERIA})
    return one.model_copy(update={"criteria": criteria, "standardised_difference": None, "absolute_error": None})
