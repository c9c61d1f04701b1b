"""What a gap with the mix of levels held equal says about the raw gap."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairreport.analysis.gaps.judgement import verdict_alone
from fairreport.analysis.gaps.tolerance import is_past
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.strata.hidden import without_hidden
from fairreport.analysis.strata.standardised import StandardisedPair, Strata
from fairreport.analysis.study.slices import Slices
from fairreport.results.attribute import Attribute
from fairreport.results.strata import ENOUGH_COVERAGE, GapPattern, Level, LevelGap, StratifiedGap
from fairreport.results.tables import Judgement
from fairreport.settings import Criterion
from fairreport.stats.intervals import divide
from fairreport.stats.pooling import Standardised, two_sided
from fairreport.stats.significance import ALPHA


def stratified_gaps(
    table: MeasureTable, slices: Slices, attribute: Attribute, levels: Sequence[Level]
) -> tuple[StratifiedGap, ...]:
    """For each group against the reference, and for each other pair that is outside the limit, raw or standardised."""
    study, grouping = table.study, table.grouping
    if study.void or table.judge is None:
        return ()
    names, gaps = grouping.names, []
    by_name = {level.name: level for level in levels}
    by_code = [by_name.get(name) for name in (*study.tally.labels[slices.column], None)]  # type: ignore[arg-type]
    criteria: tuple[Criterion, ...] = (*study.decisive, "demographic_parity")
    criteria = tuple(criterion for criterion in criteria if criterion in table.panel.questions)
    for criterion in dict.fromkeys(criteria):
        strata = Strata(table, slices, criterion)
        pairs, shown = dict(strata.pairs), {group for pair in strata.pairs for group in pair}
        for stored in attribute.pairs:
            pair = tuple(names.index(name) for name in (stored.group, stored.against) if name in names)
            outside = stored.criteria[criterion].verdict == "outside"
            if outside and len(pair) == 2 and shown.issuperset(pair) and not {pair, pair[::-1]} & pairs.keys():
                pairs[pair] = strata.pool(*pair)
        for (group, against), pooled in pairs.items():
            raw = attribute.judgement(names[group], names[against], criterion)
            raw = raw or table.judge.comparison(group, against).criteria[criterion]
            if against != grouping.reference and raw.worse_off == names[against]:
                group, against, raw, pooled = against, group, raw.swapped(), strata.pool(against, group)
            if raw.difference.value is not None:
                gap = _described(strata, (group, against), raw, pooled, by_code)
                small = strata.in_small_levels(group, against) if criterion in study.decisive else {}
                gaps.append(gap.model_copy(update=small))
    return tuple(gaps)


def _described(
    strata: Strata, pair: tuple[int, int], raw: Judgement, pooled: StandardisedPair, levels: Sequence[Level | None]
) -> StratifiedGap:
    names = strata.table.grouping.names[pair[0]], strata.table.grouping.names[pair[1]]
    judgement, within, raw_gap = pooled.judgement, pooled.standardised, raw.difference.value or 0.0
    common: dict[str, Any] = {
        "group": names[0],
        "against": names[1],
        "criterion": strata.criterion,
        "raw": raw.difference,
        "raw_is_real": raw.real,
        "affected": raw.affected or raw.shortfall or 0,
        "levels": len(pooled.levels),
        # Exactly, it would count the group's few people in a level that has none of the other group.
        "coverage": round(pooled.coverage, 2),
    }
    if within is None:
        return StratifiedGap(**common, standardised=judgement.difference, judgement=judgement, pattern="unclear")
    tables = [levels[level] for level in pooled.levels.tolist()]
    shown = [table if table and all(table.group(name).n for name in names) else None for table in tables]
    pattern = pattern_of(raw, within, judgement.real, pooled.agreed_gap)
    pattern = pattern if pooled.coverage >= ENOUGH_COVERAGE else "unclear"
    standout = _standout(strata, names, raw, pooled, shown)
    # Where a level is outside the limit on the raw gap's own side, the mix of levels is not the story.
    if pattern == "reverses" and standout and (standout.value - standout.against_value) * raw_gap > 0:
        pattern = "unclear"
    pooled = without_hidden(strata, pair, pooled, is_cited=pattern in ("reverses", "explained"))
    within, judgement = pooled.standardised or within, pooled.judgement
    common |= {"coverage": round(pooled.coverage, 2), "mantel_haenszel": pooled.mantel_haenszel, "standout": standout}
    if pooled.is_secret:
        judgement = verdict_alone(judgement)
        return StratifiedGap(**common, standardised=judgement.difference, judgement=judgement, pattern="unclear")
    return StratifiedGap(
        **common,
        standardised=judgement.difference,
        judgement=judgement,
        value=within.value,
        against_value=within.against_value,
        explained=1 - within.gap / raw_gap if raw.real and raw_gap else None,
        pattern=pattern,
    )


def _p_value(gap: float, variance: float) -> float:
    return two_sided(gap / math.sqrt(variance)) if variance > 0 else float(abs(gap) < 1e-9)


def pattern_of(raw: Judgement, within: Standardised, real: bool, agreed_gap: float) -> GapPattern:
    """What a like-for-like gap, which may be `real`, says of the raw one. `agreed_gap` is a second estimate of it."""
    raw_gap = raw.difference.value
    if not raw.real or not raw_gap:
        return "appears" if real else "none"
    # The larger share of the raw gap that is left; rounding makes a gap of exactly 0 count as explained.
    left = round(max(within.gap / raw_gap, agreed_gap / raw_gap), 9)
    # A standardised gap too vague to rule out the raw one explains nothing.
    if left <= 0.5 and _p_value(within.gap - raw_gap, within.variance) < ALPHA:
        return "reverses" if left < 0 else "explained"
    return "remains" if real and within.gap * raw_gap > 0 else "unclear"


def _standout(
    strata: Strata, names: tuple[str, str], raw: Judgement, pooled: StandardisedPair, levels: Sequence[Level | None]
) -> LevelGap | None:
    """Of the levels outside the limit that neither pooled gap describes, the one affecting most people.

    One on the same side as a real raw gap comes first.
    """
    judgements = {
        place: judgement
        for place, level in enumerate(levels)
        if level and (judgement := level.judgement(*names, strata.criterion)) and judgement.verdict == "outside"
    }
    both, raw_gap, tolerance = pooled.figures, raw.difference.value or 0, strata.table.study.tolerance
    gaps, standardised_gap = both.value[0] - both.value[1], pooled.judgement.difference.value or 0

    def order(level: int) -> tuple[bool, float]:
        return not (raw.real and gaps[level] * raw_gap > 0), -(judgements[level].affected or 0)

    for level in sorted(judgements, key=order):
        others = both.of([0, 1], np.arange(len(levels)) != level).standardised() if len(levels) > 1 else None
        same_way = raw.real and gaps[level] * raw_gap > 0
        told = same_way and raw.verdict != "within"
        told |= pooled.judgement.verdict == "outside" and gaps[level] * standardised_gap > 0
        concentrated = False
        if (same_way or told) and others is not None and others.gap / gaps[level] < 0.5:
            p_value = _p_value(gaps[level] - others.gap, both.variance[:, level].sum() + others.variance)
            # One ratio everywhere gives a wider gap in money where amounts are higher.
            ratio = np.abs(divide(others.value, others.against_value))
            wide = is_past({"ratio": ratio}, {"ratio": tolerance.limits(strata.criterion)["ratio"]})
            everywhere = both.gaps_scale and others.gap * gaps[level] > 0 and wide
            concentrated = p_value * len(levels) < ALPHA and not everywhere
        if concentrated or not told:
            table = levels[level]
            assert table is not None
            return LevelGap(
                kind="concentrated" if concentrated else "only_in_level",
                level=table.name,
                value=float(both.value[0, level]),
                against_value=float(both.value[1, level]),
                others=None if others is None or None in levels else others.gap,
                levels_outside=int(sum(gaps[other] * gaps[level] > 0 for other in judgements)),
                p_value=judgements[level].p_value or 0.0,
                affected=judgements[level].affected or 0.0,
            )
    return None
