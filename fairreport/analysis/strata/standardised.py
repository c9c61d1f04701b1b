"""Two groups' figures with the mix of levels held equal, and the verdict on that gap.

Every level takes part, however small, and people with no value are one more level. Only what is shown is suppressed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairreport.analysis.gaps.judgement import Gap, judge, unassessable
from fairreport.analysis.gaps.pairs import second_look_tests
from fairreport.analysis.measures import Mean, Measure, Rate
from fairreport.analysis.measures.amounts import AmountTable, Moments
from fairreport.analysis.strata.mantel_haenszel import mantel_haenszel
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KINDS, assessable, denominator, fraction, kind_of
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.strata import MantelHaenszel
from fairreport.results.tables import RATE_OF, Judgement
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.pooling import Standardised, rate_variance, standardise, two_sided

# A cell with fewer people says too little about its own variance, and borrows one.
_OWN_VARIANCE = 10


class LevelFigures(NamedTuple):
    """Each array is groups × levels. `weight` is a figure's denominator, and 0 where it has none.

    hits, size: for a rate, its counts. For an amount `size` is the headcount.
    """

    value: Array
    variance: Array
    weight: Array
    hits: Array
    size: Array

    def of(self, groups: Sequence[int], levels: Array | slice) -> "LevelFigures":
        return LevelFigures(*(array[list(groups)][:, levels] for array in self))

    def standardised(self) -> Standardised:
        return standardise(self.value, self.variance, self.weight.sum(axis=0))


@dataclass(frozen=True)
class Pooled:
    """Two groups over the `levels` that hold both. `agreed_gap` is their gap under Mantel-Haenszel's weights."""

    levels: Array
    figures: LevelFigures
    coverage: float
    judgement: Judgement
    standardised: Standardised | None = None
    agreed_gap: float = 0.0
    mantel_haenszel: MantelHaenszel | None = None


@dataclass(frozen=True)
class Strata:
    """One attribute on one criterion, by the levels of one column."""

    study: Study
    grouping: Grouping
    column: str
    criterion: Criterion

    @cached_property
    def pairs(self) -> dict[tuple[int, int], Pooled]:
        """Each shown group against the reference, and the two others that end up furthest apart."""
        reference, able = self.grouping.reference, self._figures.weight.any(axis=1) & ~self.grouping.suppressed
        if reference is None or not able[reference]:
            return {}
        others = [group for group in np.flatnonzero(able).tolist() if group != reference]
        pairs = {(group, reference): self.pool(group, reference) for group in others}
        gaps = {group: one.standardised.gap for (group, _), one in pairs.items() if one.standardised}
        if gaps and gaps[low := min(gaps, key=gaps.__getitem__)] < 0 < gaps[high := max(gaps, key=gaps.__getitem__)]:
            widest = self.pool(low, high)
            pairs |= {(low, high): widest} if widest.judgement.beyond or widest.judgement.real else {}
        return pairs

    def pool(self, group: int, against: int) -> Pooled:
        every = self._figures.of([group, against], slice(None))
        levels = np.flatnonzero((every.weight > 0).all(axis=0))
        both = (_with_misfit if self.study.amounts else _with_borrowed_variances)(every.of([0, 1], levels))
        coverage = min(1.0, float((both.weight.sum(axis=1) / every.weight.sum(axis=1)).min()))
        if not len(levels):
            return Pooled(levels, both, coverage, unassessable("no level holds both groups"))
        within = both.standardised()
        # A gap must show under both sets of weights.
        agreed = standardise(both.value, both.variance, _shared_weights(both))
        pooled = None if self.study.amounts else mantel_haenszel(every.hits, every.size)
        measure, pair = self._measure(group, against, both, within), (np.array([0]), np.array([1]))
        z, tests = float(measure.z(*pair)[0]), self._tests(against == self.grouping.reference)
        own_p = float(measure.p_values(*pair)[0]) if pooled is None else two_sided(z)
        shared_p = own_p if pooled is None else 1.0 if pooled.p_value is None else pooled.p_value
        gap = Gap(
            question=self.criterion,
            names=(self.grouping.names[group], self.grouping.names[against]),
            intervals={scale: interval.at(0) for scale, interval in measure.intervals(*pair).items()},
            weights=tuple(both.weight.sum(axis=1).tolist()),
            fewest=int(self.grouping.sizes[[group, against]].min()),
            p_value=min(1.0, max(shared_p * tests, own_p)) if within.gap * agreed.gap > 0 else 1.0,
            tests=tests,
            z=z,
        )
        return Pooled(levels, both, coverage, judge(gap, self.study.tolerance), within, agreed.gap, pooled)

    def _tests(self, against_reference: bool) -> int:
        groups, settings = int(np.count_nonzero(~self.grouping.suppressed)), self.study.settings
        pairs = groups - 1 if against_reference else math.comb(groups, 2)
        return second_look_tests(pairs, len(settings.groups) * len(settings.within))

    def _measure(self, group: int, against: int, both: LevelFigures, within: Standardised) -> Measure:
        mix, weight = both.weight.sum(axis=0) / both.weight.sum(), both.weight.sum(axis=1)
        value, variance = np.array(within[:2]), (both.variance * mix**2).sum(axis=1)
        if self.study.amounts:
            whole, pair = self._whole, [group, against]
            return Mean(value, variance, both.size.sum(axis=1), weight, whole.deviation[pair], whole.has_ratio[pair])
        # Weights that add up to 1 can carry a rate of 100% just past it.
        value = np.round(value, 14)
        varies = (variance > 0) & (value > 0) & (value < 1)
        size = np.where(varies, divide(value * (1 - value), variance), 1 / (mix**2 / both.size).sum(axis=1))
        return Rate(value * size, size, weight)

    @cached_property
    def _whole(self) -> Mean:
        return AmountTable(self.study, self.grouping).moments.on(self.criterion)

    @cached_property
    def _figures(self) -> LevelFigures:
        return self._amounts() if self.study.amounts else self._rates()

    def _by_level(self, by_cell: Array) -> Array:
        """groups × levels, with people who have no value as the last level."""
        tally = self.study.tally
        shape = len(self.grouping.names) + 1, len(tally.labels[self.column]) + 1, *by_cell.shape[1:]
        totals = np.zeros(shape, by_cell.dtype)
        np.add.at(totals, (self.grouping.group_of, tally.codes[self.column]), by_cell)
        return totals[:-1]

    def _rates(self) -> LevelFigures:
        tally, rate, outcomes = self.study.tally, RATE_OF[self.criterion], self.study.outcomes
        counts = self._by_level(
            np.eye(len(KINDS), dtype=int)[kind_of(tally.outcome, tally.decision)] * tally.count[:, None]
        )
        able = assessable(counts, rate, outcomes) & assessable(self.grouping.counts, rate, outcomes)[:, None]
        hits, size = np.array(fraction(counts, rate), float) * able
        weight = denominator(counts, rate) * (size > 0)
        return LevelFigures(divide(hits, size), rate_variance(hits, size), weight.astype(float), hits, size)

    def _amounts(self) -> LevelFigures:
        cells, whole = Moments.of(self.study, self._by_level, fewest_known=1).on(self.criterion), self._whole
        groups = len(self.grouping.names)
        able = ~np.isnan(cells.value) & whole.comparable[:groups, None]
        variance = cells.steadied(able).variance.copy()
        for group in np.flatnonzero(able.any(axis=1)):
            # A small cell takes its group's spread within levels or, with one person in each, over all of them.
            dispersion = cells.dispersion(able & (np.arange(groups) == group)[:, None])
            if np.isnan(dispersion):
                dispersion = whole.variance[group] * whole.weight[group]
            small = cells.people[group] < _OWN_VARIANCE
            variance[group, small] = np.fmax(variance[group, small], divide(dispersion, cells.weight[group, small]))
        return LevelFigures(cells.value, variance, cells.weight * able, np.zeros(able.shape), cells.people * able)


def _with_borrowed_variances(both: LevelFigures) -> LevelFigures:
    """A small cell's rate takes the variance of the two groups' rate together in its level."""
    people = both.size.sum(axis=0)
    rate = both.hits.sum(axis=0) / people
    borrowed = rate * (1 - rate) * people / np.maximum(people - 1, 1) / both.size
    return both._replace(variance=np.where(both.size < _OWN_VARIANCE, borrowed, both.variance))


def _with_misfit(both: LevelFigures) -> LevelFigures:
    """Thin levels vary at least as much as their gaps stray from the common one, or one odd amount could settle all."""
    thin, gaps = (both.size < _OWN_VARIANCE).any(axis=0), both.value[0] - both.value[1]
    if not thin.any():
        return both
    mix, common = both.weight.sum(axis=0)[thin] ** 2, np.average(gaps, weights=_shared_weights(both))
    seen, expected = mix @ (gaps[thin] - common) ** 2, mix @ both.variance.sum(axis=0)[thin]
    return both._replace(variance=both.variance + thin * max(seen - expected, 0) / mix.sum() / 2)


def _shared_weights(both: LevelFigures) -> Array:
    """Mantel-Haenszel's, which favour the levels where both groups are common."""
    return both.weight.prod(axis=0) / both.weight.sum(axis=0)


def outside_within_strata(study: Study, grouping: Grouping, criteria: Sequence[Criterion]) -> Iterator[str]:
    """Who is worse off in each standardised gap that is outside the limit."""
    for column in study.settings.within if grouping.single else ():
        for criterion in criteria:
            judgements = (pooled.judgement for pooled in Strata(study, grouping, column, criterion).pairs.values())
            yield from (str(one.worse_off) for one in judgements if one.verdict == "outside")
