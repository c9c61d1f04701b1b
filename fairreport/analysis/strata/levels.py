"""Each level's own table, and how each group is spread over the levels."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.scores import level_distributions
from fairreport.analysis.strata.patterns import stratified_gaps
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.analysis.study.slices import Slices
from fairreport.analysis.tables import build_table, prepared, table_of
from fairreport.results.attribute import Attribute
from fairreport.results.scores import Bins
from fairreport.results.strata import Level, Mix, Stratification
from fairreport.settings import Criterion
from fairreport.stats import Array


def add_strata(table: MeasureTable, attribute: Attribute) -> Attribute:
    strata = tuple(_stratify(table, slices, attribute) for slices in table.study.slices(table.grouping))
    return attribute.model_copy(update={"strata": strata})


def outside_in_a_level(study: Study, grouping: Grouping, criteria: Sequence[Criterion]) -> Iterator[tuple[str, str]]:
    """The column, and who is worse off, for each level's gaps that are outside the limit."""
    for slices in study.slices(grouping):
        for judge in (table_of(study, slices[place]).judge for place in slices.compared):
            yield from ((slices.column, group) for group in (judge.outside(criteria) if judge else ()))


def _stratify(table: MeasureTable, slices: Slices, attribute: Attribute) -> Stratification:
    study, grouping, names, compared = table.study, table.grouping, slices.names, set(slices.compared)

    def level(place: int, own: MeasureTable, bins: Bins | None) -> Level:
        judged = own.grouping.everyone.judged_rows[:SMALLER]
        parts = dict(build_table(own, names[place], judged & (judged.sum() > 1)))
        # Which hidden cells were large enough to judge is not told, unless one is outside the limit.
        shown = {group.name for group in parts["groups"] if not group.suppressed}
        parts["comparisons"] = tuple(
            one for one in parts["comparisons"] if {one.group, parts["reference"]} <= shown or one.is_outside
        )
        if place in compared and own.judge:
            parts["pairs"] = own.judge.pairs(own.judge.other_pairs_outside(study.decisive))
        return Level(**parts, distributions=level_distributions(study, own.grouping, bins) if bins else ())

    listed, blank = len(names) - 2, len(names) - 1
    tables = prepared(table_of(study, slices[place]) for place in range(listed))
    levels = [
        level(place, own, attribute.scores.bins if attribute.scores else None) for place, own in enumerate(tables)
    ]
    return Stratification(
        column=slices.column,
        levels=tuple(levels),
        unrecorded=level(blank, table_of(study, slices[blank]), None) if blank in slices.compared else None,
        mix=tuple(
            _mix(grouping.names[group], slices.weights[group], slices.hidden[group, :listed])
            for group in np.flatnonzero(~grouping.suppressed)
        ),
        gaps=stratified_gaps(table, slices, attribute, levels),
        unlisted_levels=slices.unlisted_levels,
        has_missing=bool(slices.sizes[:, -1].any()),
    )


def _mix(name: str, sizes: Array, hidden: Array) -> Mix:
    total, listed = sizes.sum().item(), sizes[: len(hidden)]
    shares = tuple(None if hide else size / total for size, hide in zip(listed.tolist(), hidden, strict=True))
    return Mix(group=name, shares=shares, rest=(total - listed[~hidden].sum().item()) / total)
