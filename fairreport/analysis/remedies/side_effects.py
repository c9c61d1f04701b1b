"""What an audit of the same people would find under a rule, on its own attribute and on the others."""

from typing import NamedTuple

import numpy as np

from fairreport.analysis.adjusted import outside_when_adjusted
from fairreport.analysis.remedies.constraints import spread_of, tuned_groups
from fairreport.analysis.remedies.cutoff_counts import studies_under
from fairreport.analysis.strata import outside_in_a_level, outside_within_strata
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.analysis.tables import table_of
from fairreport.results.remedies import SideEffect
from fairreport.stats import Array
from fairreport.stats.intervals import finite


class RuleEffects(NamedTuple):
    """What a rule leaves behind. `left_outside` has its own attribute's groups that would be outside the limit."""

    left_outside: tuple[str, ...]
    side_effects: tuple[SideEffect, ...]


def rule_effects(study: Study, grouping: Grouping, edges: Array) -> list[RuleEffects]:
    """One for each rule, from edges that are rules × groups."""
    others = [other for other in study.groupings if other.name != grouping.name and other.reference is not None]
    # Rules often coincide, and every attribute asks about today's.
    known: dict[tuple[str, bytes], tuple[str, ...]] = study.memo.setdefault("outside", {})

    def outside(audited: Study, name: str, rule: Array | None = None) -> tuple[str, ...]:
        key = name, audited.tally.decision.tobytes() + audited.tally.count.tobytes()
        if key not in known:
            known[key] = _outside(audited, audited.grouping(name)) or outside_when_adjusted(
                study, study.grouping(name), rule
            )
        return known[key]

    def left_outside(after: Study, rule: Array) -> tuple[str, ...]:
        in_levels = outside_in_a_level(after, after.grouping(grouping.name), study.decisive)
        return outside(after, grouping.name, rule) or tuple(dict.fromkeys(in_levels))

    def effect(after: Study, rule: Array, other: Grouping) -> SideEffect:
        tuned = np.flatnonzero(tuned_groups(study, other))
        return SideEffect(
            attribute=other.name,
            gap_before=finite(spread_of(study, other.weighted_counts[tuned]).gap),
            gap_after=finite(spread_of(study, after.grouping(other.name).weighted_counts[tuned]).gap),
            outside_before=bool(outside(study, other.name)),
            outside_after=bool(outside(after, other.name, rule)),
        )

    by_cell = edges.T[grouping.group_of]
    return [
        RuleEffects(left_outside(after, rule), tuple(effect(after, rule, one) for one in others))
        for after, rule in zip(studies_under(study, by_cell), by_cell.T, strict=True)
    ]


def _outside(study: Study, grouping: Grouping) -> tuple[str, ...]:
    table = table_of(study, grouping)
    assert table.judge is not None
    return tuple(dict.fromkeys((*table.judge.outside(study.decisive), *outside_within_strata(table, study.decisive))))
