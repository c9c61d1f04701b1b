"""What a rule for one attribute does to the others."""

import numpy as np

from fairreport.analysis.counts import KINDS, kind_of
from fairreport.analysis.criteria import compare_rates
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import finite
from fairreport.analysis.rates import open_fraction
from fairreport.analysis.remedies.aim import spread_of, tuned_groups
from fairreport.analysis.remedies.ladder import cell_counts, regrouped
from fairreport.analysis.significance import ALPHA, fisher, pooled_z
from fairreport.analysis.study import Study
from fairreport.analysis.widest import widest_pair
from fairreport.inputs.tally import Array
from fairreport.results.remedies import SideEffect
from fairreport.results.tables import CRITERIA, RATE_OF


def side_effects(study: Study, grouping: Grouping, edges: Array) -> list[tuple[SideEffect, ...]]:
    """One tuple for each rule, from edges that are rules × groups."""
    others = [other for other in study.groupings if other.name != grouping.name and other.reference is not None]
    if not others:
        return [()] * len(edges)
    by_cell = cell_counts(study, kind_of(study.tally.outcome, study.tally.decision), edges.T[grouping.group_of])
    return list(zip(*(_effects_on(study, other, by_cell) for other in others), strict=True))


def _effects_on(study: Study, other: Grouping, by_cell: Array) -> list[SideEffect]:
    tuned, was_outside = tuned_groups(study, other)[:-1], is_outside(study, other)
    gap_before = finite(spread_of(study, other.counts[tuned]).gap)
    by_rule = other.total(by_cell).swapaxes(0, 1)[..., : len(KINDS)]
    return [
        SideEffect(
            attribute=other.name,
            gap_before=gap_before,
            gap_after=finite(gap),
            outside_before=was_outside,
            outside_after=was_outside
            if (counts == other.counts).all()
            else is_outside(study, regrouped(other, counts)),
        )
        for counts, gap in zip(by_rule, spread_of(study, by_rule[:, tuned]).gap, strict=True)
    ]


def is_outside(study: Study, grouping: Grouping) -> bool:
    """Would an audit find a gap on the lead criterion?

    Holm's correction lies between none and Bonferroni's, so the whole table is needed only between those two.
    """
    tables, reference, lowest = len(study.groupings), grouping.reference, 1.0
    assert reference is not None
    for part in study.lead_parts:
        hits, people = open_fraction(study, grouping.counts, grouping.suppressed, RATE_OF[part])
        evidence = np.nan_to_num(np.abs(pooled_z(hits, people, hits[reference], people[reference])))
        for group in np.argsort(-evidence)[: np.count_nonzero(evidence)]:
            table = hits[group], people[group], hits[reference], people[reference]
            if study.tolerance.exceeded(part, *table):
                lowest = min(lowest, tables * fisher(*table))
                if lowest * len(CRITERIA) * len(hits) < ALPHA:
                    return True
    if lowest < ALPHA and any(
        one.criteria.verdict(study.lead) == "outside" for one in compare_rates(study, grouping, tables)
    ):
        return True
    return any(widest_pair(study, grouping, part) for part in study.lead_parts)
