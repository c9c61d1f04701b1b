"""What an audit of the same people would find under a rule, on its own attribute and on the others."""

from typing import NamedTuple

import numpy as np

from fairreport.analysis.adjusted import outside_when_adjusted
from fairreport.analysis.remedies.constraints import spread_of, tuned_groups
from fairreport.analysis.remedies.cutoff_counts import UnderRule
from fairreport.analysis.strata import outside_in_a_level, outside_within_strata
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.analysis.tables import table_of
from fairreport.inputs.table import in_threads
from fairreport.results.remedies import SideEffect
from fairreport.stats import Array
from fairreport.stats.intervals import finite


class RuleEffects(NamedTuple):
    """What a rule leaves behind. See `Option`."""

    left_outside: tuple[str, ...]
    left_like_for_like: bool
    left_in: tuple[str, ...]
    side_effects: tuple[SideEffect, ...]


def rule_effects(study: Study, grouping: Grouping, edges: Array) -> list[RuleEffects]:
    """One for each rule, from edges that are rules × groups."""
    others = [other for other in study.groupings if other.name != grouping.name and other.reference is not None]
    # Rules often coincide, and every attribute asks about today's.
    known: dict[tuple[str, bytes], tuple[str, ...]] = study.memo.setdefault("outside", {})

    def outside(audited: Study, name: str, moves: bytes = b"", rule: Array | None = None) -> tuple[str, ...]:
        if (key := (name, moves)) not in known:
            known[key] = _outside(audited, audited.grouping(name)) or outside_when_adjusted(
                study, study.grouping(name), rule
            )
        return known[key]

    tuned = [np.flatnonzero(tuned_groups(study, other)) for other in others]

    def gap(audited: Study, name: str, groups: Array) -> float | None:
        return finite(spread_of(study, audited.grouping(name).weighted_counts[groups]).gap)

    def effects(rule: UnderRule) -> RuleEffects:
        moves, own = np.concatenate(rule.moved).tobytes(), rule.study_of(grouping)
        left = outside(own, grouping.name, moves, rule.edges)
        in_levels = [] if left else list(outside_in_a_level(own, own.groupings[0], study.decisive))
        left = left or tuple(dict.fromkeys(group for _, group in in_levels))
        judge = (
            table_of(own, own.groupings[0]).judge
            if left and (study.settings.within or study.settings.controls)
            else None
        )
        like_for_like = judge is not None and not list(judge.outside(study.decisive))
        # Under weights or clusters each study holds every row, so they are made one at a time.
        cells = len(study.tally.count)
        afters = map(rule.study_of, others) if study.tally.sample else in_threads(rule.study_of, others, cells)
        side_effects = (
            SideEffect(
                attribute=other.name,
                gap_before=gap(study, other.name, groups),
                gap_after=gap(after, other.name, groups),
                outside_before=bool(outside(study, other.name)),
                outside_after=bool(outside(after, other.name, moves, rule.edges)),
            )
            for other, groups, after in zip(others, tuned, afters, strict=True)
        )
        return RuleEffects(left, like_for_like, tuple(dict(in_levels)), tuple(side_effects))

    distinct = {one.tobytes(): one for one in edges}
    found = {key: effects(UnderRule(study, one[grouping.group_of])) for key, one in distinct.items()}
    return [found[one.tobytes()] for one in edges]


def _outside(study: Study, grouping: Grouping) -> tuple[str, ...]:
    table = table_of(study, grouping)
    assert table.judge is not None
    return tuple(dict.fromkeys((*table.judge.outside(study.decisive), *outside_within_strata(table, study.decisive))))
