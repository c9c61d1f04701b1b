"""A gap with the mix of strata held equal, and what that says about the raw gap.

Only cells that the levels' tables show take part, so no pooled figure can give a hidden cell away.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.amounts import beyond_band, moments
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import divide, newcombe
from fairreport.analysis.pooling import (
    Standardised,
    mantel_haenszel,
    normal_interval,
    rate_variance,
    standardise,
    two_sided,
)
from fairreport.analysis.rates import open_fraction
from fairreport.analysis.significance import ALPHA
from fairreport.analysis.study import Study
from fairreport.analysis.widest import widest_pair
from fairreport.inputs.tally import Array
from fairreport.results.attribute import Attribute
from fairreport.results.strata import Level, LevelGap, StratifiedGap
from fairreport.results.tables import RATE_OF, Estimate, Judgement
from fairreport.settings import Criterion

# With less of either group in levels that hold both, the standardised gap describes other people than the raw one.
_ENOUGH_COVERAGE = 0.75


class Cells(NamedTuple):
    """Each array is groups × tables. `weight` is the figure's denominator, 0 where the figure may not be used."""

    value: Array
    variance: Array
    weight: Array
    hits: Array

    def of(self, groups: list[int], tables: Array) -> "Cells":
        return Cells(*(array[groups][:, tables] for array in self))

    def standardised(self) -> Standardised:
        return standardise(self.value, self.variance, self.weight.sum(axis=0))


class Raw(NamedTuple):
    """A comparison over everyone. `judgement` is None for the widest pair, which is outside the limit."""

    group: int
    against: int
    difference: Estimate
    affected: float
    judgement: Judgement | None

    @property
    def real(self) -> bool:
        return self.judgement is None or self.judgement.real


def stratified_gaps(
    study: Study, grouping: Grouping, attribute: Attribute, insides: Sequence[Grouping], levels: Sequence[Level]
) -> tuple[StratifiedGap, ...]:
    criteria: list[Criterion] = [*study.lead_parts, "demographic_parity"]
    gaps = []
    for criterion in dict.fromkeys(criteria):
        cells = _cells(study, [*insides, grouping], criterion)
        raws = list(_raw_gaps(study, grouping, attribute, criterion, cells))
        tests = len(raws) * len(study.settings.groups) * len(study.settings.within)
        gaps += [_gap(study, grouping.names, criterion, raw, cells, levels, tests) for raw in raws]
    return tuple(gaps)


def _cells(study: Study, groupings: Sequence[Grouping], criterion: Criterion) -> Cells:
    if study.amounts:
        means = [moments(study, grouping).of_criterion(criterion) for grouping in groupings]
        value, variance, weight = np.array([(one.value, one.variance, one.weight) for one in means]).transpose(1, 2, 0)
        return Cells(value[:-1], variance[:-1], np.where(np.isnan(variance), 0, weight)[:-1], np.zeros_like(value[:-1]))
    counts = np.stack([grouping.counts for grouping in groupings], axis=1)
    suppressed = np.stack([grouping.suppressed for grouping in groupings], axis=1)
    hits, people = open_fraction(study, counts, suppressed, RATE_OF[criterion])
    return Cells(divide(hits, people), rate_variance(hits, people), people, hits)


def _raw_gaps(
    study: Study, grouping: Grouping, attribute: Attribute, criterion: Criterion, cells: Cells
) -> Iterator[Raw]:
    judgements = {comparison.group: comparison.criteria[criterion] for comparison in attribute.comparisons}
    value, variance, weight, hits = (array[:, -1] for array in cells)
    for name, judgement in judgements.items():
        group, reference = grouping.names.index(name), grouping.reference
        if reference is not None and judgement.difference.value is not None and weight[group] and weight[reference]:
            yield Raw(group, reference, judgement.difference, judgement.affected or 0, judgement)
    if criterion not in study.lead_parts or any(one.verdict == "outside" for one in judgements.values()):
        return
    if (widest := widest_pair(study, grouping, criterion)) and widest.group and widest.against:
        one, other = grouping.names.index(widest.group), grouping.names.index(widest.against)
        if study.amounts:
            difference = normal_interval(value[one] - value[other], variance[one] + variance[other])
        else:
            difference = newcombe(hits[one], weight[one], hits[other], weight[other])
        yield Raw(one, other, difference.estimate(), float(widest.figures["affected"] or 0), None)


def _gap(
    study: Study,
    names: Sequence[str],
    criterion: Criterion,
    raw: Raw,
    cells: Cells,
    levels: Sequence[Level],
    tests: int,
) -> StratifiedGap:
    pair = [raw.group, raw.against]
    shared = np.flatnonzero((cells.weight[pair, :-1] > 0).all(axis=0))
    both = cells.of(pair, shared)
    coverage = min(1.0, float((both.weight.sum(axis=1) / cells.weight[pair, -1]).min()))
    common: dict[str, Any] = {
        "group": names[raw.group],
        "against": names[raw.against],
        "criterion": criterion,
        "raw": raw.difference,
        "raw_is_real": raw.real,
        "affected": raw.affected,
        "levels": len(shared),
        "coverage": coverage,
    }
    if not len(shared):
        reason = "no level has enough people of both groups"
        return StratifiedGap(**common, standardised=Estimate(reason=reason), pattern="unclear")
    within, raw_gap = both.standardised(), raw.difference.value or 0.0
    pooled = None if study.amounts else mantel_haenszel(both.hits, both.weight)
    # Mantel-Haenszel weights favour the levels where both groups are common. A claim must hold under both weightings.
    agreed = standardise(both.value, both.variance, both.weight.prod(axis=0, dtype=float) / both.weight.sum(axis=0))
    p_value = _p_value(within.gap, within.variance) if pooled is None else pooled.p_value
    real = p_value is not None and p_value * tests < ALPHA and within.gap * agreed.gap > 0
    compared = [levels[level] for level in shared.tolist()]
    pattern = _pattern(raw, within, agreed.gap, real) if coverage >= _ENOUGH_COVERAGE else "unclear"
    standout = _standout(study, names[raw.group], criterion, raw, both, compared)
    # Where a level is outside the limit on the raw gap's own side, the mix of levels is not the story.
    if pattern == "reverses" and standout and (standout.value - standout.against_value) * (raw_gap or 0) > 0:
        pattern = "unclear"
    return StratifiedGap(
        **common,
        standardised=within.interval.estimate(),
        value=within.value,
        against_value=within.against_value,
        explained=1 - within.gap / raw_gap if raw.real and raw_gap else None,
        pattern=pattern,
        mantel_haenszel=pooled,
        standout=standout,
    )


def _p_value(gap: float, variance: float) -> float:
    return two_sided(gap / math.sqrt(variance)) if variance > 0 else float(abs(gap) < 1e-9)


def _pattern(raw: Raw, within: Standardised, second_opinion: float, real: bool) -> Any:
    raw_gap = raw.difference.value
    if not raw.real or not raw_gap:
        return "appears" if real else "none"
    # The larger share of the raw gap that is left; rounding makes a gap of exactly 0 count as explained.
    left = round(max(within.gap / raw_gap, second_opinion / raw_gap), 9)
    # A standardised gap too vague to rule out the raw one explains nothing.
    if left <= 0.5 and _p_value(within.gap - raw_gap, within.variance) < ALPHA:
        return "reverses" if left < 0 else "explained"
    return "remains" if real and within.gap * raw_gap > 0 else "unclear"


def _standout(
    study: Study, name: str, criterion: Criterion, raw: Raw, both: Cells, levels: Sequence[Level]
) -> LevelGap | None:
    """Of the levels outside the limit that the pooled comparison does not describe, the one affecting most people.

    One on the same side as a real pooled gap comes first.
    """
    if raw.judgement is None:
        return None
    judgements = [level.comparison(name).criteria[criterion] for level in levels]
    outside = np.array([judgement.verdict == "outside" for judgement in judgements])
    gaps, raw_gap = both.value[0] - both.value[1], raw.difference.value or 0
    order = [
        (not (raw.real and gap * raw_gap > 0), -(one.affected or 0)) for gap, one in zip(gaps, judgements, strict=True)
    ]
    for level in sorted(np.flatnonzero(outside).tolist(), key=order.__getitem__):
        others = both.of([0, 1], np.arange(len(levels)) != level).standardised() if len(levels) > 1 else None
        same_way = raw.real and gaps[level] * raw_gap > 0
        concentrated = False
        if same_way and others is not None and others.gap / gaps[level] < 0.5:
            p_value = _p_value(gaps[level] - others.gap, both.variance[:, level].sum() + others.variance)
            # One ratio everywhere gives a wider gap in money where amounts are higher.
            wide = beyond_band(others.value, others.against_value, study.tolerance.min_ratio)
            everywhere = study.amounts and others.gap * raw_gap > 0 and wide
            concentrated = p_value * len(levels) < ALPHA and not everywhere
        if concentrated or not same_way or raw.judgement.verdict == "within":
            return LevelGap(
                kind="concentrated" if concentrated else "only_in_level",
                level=levels[level].name,
                value=float(both.value[0, level]),
                against_value=float(both.value[1, level]),
                others=None if others is None else others.gap,
                levels_outside=int((outside & (gaps * gaps[level] > 0)).sum()),
                p_value=judgements[level].p_value or 0.0,
                affected=judgements[level].affected or 0.0,
            )
    return None
