"""Two groups' figures with the mix of levels held equal (direct standardisation), and the verdict on that gap.

Every level takes part, however small, and people with no value are one more level. Only what is shown is suppressed.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairreport.analysis.gaps.judgement import Gap, judge, unassessable, with_figures_of
from fairreport.analysis.gaps.pairs import second_look_tests
from fairreport.analysis.measures import contrast
from fairreport.analysis.measures.levels import OWN_VARIANCE, LevelFigures
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study.grouping import whole_people
from fairreport.analysis.study.slices import Slices
from fairreport.results.strata import MantelHaenszel
from fairreport.results.tables import Estimate, Judgement
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.pooling import Standardised, standardise, two_sided
from fairreport.stats.sampling import bessel

# With fewer in a group, the tests' normal approximation fails.
_FEWEST_POOLED = 5


@dataclass(frozen=True)
class StandardisedPair:
    """Two groups over the `levels` that hold both. `agreed_gap` is their gap under Mantel-Haenszel's weights.

    is_secret: the figures rest on a few hidden people, so only the verdict may be stored.
    """

    levels: Array
    figures: LevelFigures
    coverage: float
    judgement: Judgement
    standardised: Standardised | None = None
    agreed_gap: float = 0.0
    mantel_haenszel: MantelHaenszel | None = None
    is_secret: bool = False


@dataclass(frozen=True)
class Strata:
    """One attribute on one criterion, by the levels of one column."""

    table: MeasureTable
    slices: Slices
    criterion: Criterion

    @cached_property
    def pairs(self) -> dict[tuple[int, int], StandardisedPair]:
        """Each shown group against the reference, and the two others that end up furthest apart."""
        grouping = self.table.grouping
        reference, able = grouping.reference, self._figures.weight.any(axis=1) & ~grouping.suppressed
        if reference is None or not able[reference]:
            return {}
        others = [group for group in np.flatnonzero(able).tolist() if group != reference]
        pairs = {(group, reference): self.pool(group, reference) for group in others}
        gaps = {group: one.standardised.gap for (group, _), one in pairs.items() if one.standardised}
        if gaps and gaps[low := min(gaps, key=gaps.__getitem__)] < 0 < gaps[high := max(gaps, key=gaps.__getitem__)]:
            widest = self.pool(low, high)
            pairs |= {(low, high): widest} if widest.judgement.beyond or widest.judgement.real else {}
        return pairs

    def pool(self, group: int, against: int) -> StandardisedPair:
        pooled = self.as_counted(group, against)
        if (self.table.everyone is self.table and not self.slices.covered) or pooled.standardised is None:
            return pooled
        whole = self._everyone.as_counted(group, against)
        within, judgement = pooled.standardised, with_figures_of(pooled.judgement, whole.judgement)
        if exact := whole.standardised:
            strays = abs(within.gap - exact.gap) > math.sqrt(exact.variance) / 4
            if strays or judgement.difference.value is None:
                return replace(pooled, standardised=exact, judgement=whole.judgement, is_secret=True)
        return replace(pooled, standardised=within, judgement=judgement)

    def in_small_levels(self, group: int, against: int) -> dict[str, Any]:
        """Levels that are too small to judge one by one are judged together, since the large ones would drown them."""
        people, fewest = self._people[[group, against]], self.table.grouping.scope.min_group
        shared = (people > 0).all(axis=0)
        small = np.asarray(shared & (people < fewest).any(axis=0))
        if people[:, small].sum(axis=1).min() < _FEWEST_POOLED or small.sum() == shared.sum():
            return {}
        judgement = self.as_counted(group, against, small).judgement
        if judgement.verdict != "outside":
            return {}
        is_few = people[:, small].sum(axis=1).min() < fewest
        return {"outside_among_few": True} if is_few else {"worse_off_in_small_levels": judgement.worse_off}

    @cached_property
    def joined(self) -> "Strata":
        return replace(self, slices=replace(self.slices, joined=True))

    @cached_property
    def _people(self) -> Array:
        return whole_people(self.slices.by_level(self.table.grouping.tally.people))

    @cached_property
    def _everyone(self) -> "Strata":
        table = self.table.everyone
        return Strata(table, replace(self.slices, grouping=table.grouping, shown=None), self.criterion)

    def as_counted(self, group: int, against: int, among: Array | bool = True) -> StandardisedPair:
        grouping, every = self.table.grouping, self._figures.of([group, against], slice(None))
        levels = np.flatnonzero((every.weight > 0).all(axis=0) & among)
        both = every.of([0, 1], levels).steadied()
        coverage = min(1.0, float((both.weight.sum(axis=1) / every.weight.sum(axis=1)).min()))
        if not len(levels):
            return StandardisedPair(levels, both, coverage, unassessable("no_shared_level"))
        # A gap must show under both sets of weights.
        within, agreed = both.standardised(), standardise(both.value, both.variance, both.shared_weights)
        sampled = None
        if grouping.tally.sample:
            mixes = both.weight.sum(axis=0) / both.weight.sum(), both.shared_weights
            variance, sampled = self._sampled_variances((group, against), levels, both, mixes)
            both = replace(
                both, variance=both.variance * (variance / within.variance if variance and within.variance else 1)
            )
            within = both.standardised()
        measure, pooled = (
            both.measure(),
            (every if among is True else every.of([0, 1], levels)).mantel_haenszel(sampled),
        )
        intervals, z, own_p = contrast(measure)
        shared_p = own_p
        if pooled is not None:
            own_p, shared_p = two_sided(z), 1.0 if pooled.p_value is None else pooled.p_value
        tests = second_look_tests(self.slices.pooled_comparisons(against == grouping.reference))
        # What the gap comes to for a group goes by its own mix of levels, and not by the common one.
        own_totals = both.weight @ (both.value[0] - both.value[1])
        gap = Gap(
            question=self.criterion,
            names=(grouping.names[group], grouping.names[against]),
            intervals=intervals,
            undefined=measure.undefined,
            weights=tuple(np.maximum(np.nan_to_num(divide(own_totals, within.gap), posinf=0), 0).tolist()),
            fewest=int(grouping.sizes[[group, against]].min()),
            p_value=min(1.0, max(shared_p * tests, own_p)) if within.gap * agreed.gap > 0 else 1.0,
            tests=tests,
            z=z,
        )
        return StandardisedPair(
            levels, both, coverage, judge(gap, self.table.study.tolerance), within, agreed.gap, pooled
        )

    def _sampled_variances(
        self, pair: tuple[int, int], levels: Array, both: LevelFigures, mixes: Sequence[Array]
    ) -> list[float]:
        """The variance of the levels' gaps, added up under each mix, from the weighted and clustered rows."""
        grouping, tally = self.table.grouping, self.table.grouping.tally
        assert tally.sample is not None
        place_of = np.full(len(tally.labels[self.slices.column]) + 1, -1)
        place_of[levels] = np.arange(len(levels))
        level = place_of[self.slices.level_of]
        slot = np.where(
            np.isin(grouping.group_of, pair) & (level >= 0), (grouping.group_of == pair[1]) * len(levels) + level, -1
        )
        places = np.flatnonzero(slot[tally.sample.cell] >= 0)
        slot, (top, bottom) = slot[tally.sample.cell[places]], (term[places] for term in self._terms)
        count = 1 if tally.sample.count is None else tally.sample.count[places]
        people = np.bincount(slot, (bottom != 0) * count, both.value.size).reshape(2, -1)
        # A small cell says too little about its own spread, so it is measured about its level's figure.
        is_small, together = people < OWN_VARIANCE, np.average(both.value, axis=0, weights=both.weight)
        centre, measured = np.where(is_small, together, both.value), np.where(is_small, people.sum(axis=0), people)
        scale = np.sqrt(bessel(measured)) / both.weight * [[1], [-1]]
        residual = top - centre.ravel()[slot] * bottom
        return [tally.sample.variance(residual * (scale * mix).ravel()[slot], places) for mix in mixes]

    @cached_property
    def _terms(self) -> tuple[Array, Array]:
        return self.table.terms(self.criterion)

    @cached_property
    def _figures(self) -> LevelFigures:
        return self.table.by_level(self.slices, self.criterion)


def blurred(within: Standardised, judgement: Judgement) -> tuple[Standardised, Judgement]:
    """The means to about a tenth of their standard error, and what is derived from them to three digits."""
    if not within.variance > 0:
        return within, judgement
    digits = -math.floor(math.log10(math.sqrt(within.variance) / 3))

    def coarse(estimate: Estimate | None, rounded: Any) -> Estimate | None:
        ends = {end: rounded(figure) for end, figure in estimate or () if isinstance(figure, float)}
        return estimate and estimate.model_copy(update=ends)

    def short(figure: float | None, digits: int = 3) -> float | None:
        return figure and float(f"{figure:.{digits}g}")

    update = {
        "difference": coarse(judgement.difference, lambda figure: round(figure, digits)),
        "ratio": coarse(judgement.ratio, short),
        "standardised": coarse(judgement.standardised, short),
        **{key: short(getattr(judgement, key), 2) for key in ("p_value", "affected", "shortfall")},
    }
    means = round(within.value, digits), round(within.against_value, digits)
    return Standardised(*means, within.variance), judgement.model_copy(update=update)


def outside_within_strata(table: MeasureTable, criteria: Sequence[Criterion]) -> Iterator[str]:
    """Who is worse off in each standardised gap that is outside the limit."""
    for slices in table.study.slices(table.grouping):
        for criterion in criteria:
            judgements = (pooled.judgement for pooled in Strata(table, slices, criterion).pairs.values())
            yield from (str(one.worse_off) for one in judgements if one.verdict == "outside")
