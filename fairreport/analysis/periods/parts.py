"""The people of one period, or of several, with the whole's groups and reference."""

from dataclasses import replace
from typing import NamedTuple

from fairreport.analysis.estimated import Compared
from fairreport.analysis.gaps.judgement import withheld
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping, Subset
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

        self._subset = Subset(study.periods[0].grouping, narrowed, tests)
        self.study = replace(study, tally=self._subset.tally)

    def grouping(self, whole: Grouping, suppressed: Array, withheld: Array | None = None) -> Grouping:
        """No rule asks for small groups by period."""
        own = self._subset.of(whole)
        scope = replace(own.scope, pools_rest=False, lists_small_groups=False)
        return replace(own, suppressed=suppressed, scope=scope, withheld=withheld)


class PartTable(NamedTuple):
    """`shown` is what may be stored. `full` lacks only the rows that are too small, and gives the verdict."""

    shown: Attribute
    full: Attribute
    grouping: Grouping


def without_figures(one: Compared) -> Compared:
    criteria = Criteria(**{name: withheld(one.criteria[name], "suppressed") for name in CRITERIA})
    return one.model_copy(update={"criteria": criteria, "standardised_difference": None, "absolute_error": None})
