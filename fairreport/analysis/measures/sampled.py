"""How precise a grouping's figures are when its people are weighted or clustered.

Each figure is a smooth function of a few weighted totals, so its variance follows from their cross products over the
clusters (linearisation). Clusters that span rows also make those rows' figures err together.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fairreport.analysis.measures import Mean, Rate
from fairreport.analysis.study.counts import FORMULAS, KINDS, kind_of, value_of
from fairreport.analysis.study.grouping import RECORDED, SMALLER, Grouping, with_pools
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.tables import RateName
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import FEWEST_TRUSTED, bessel, widening

_NUDGE = 1e-5
# An amount's terms, as in `PersonRows.terms`. Those of people with a known outcome come second.
EXPOSURE, AMOUNT, ACTUAL, ERROR = range(4)


class SampledRows:
    """A grouping's rows: its groups, then its POOLS."""

    def __init__(self, grouping: Grouping) -> None:
        assert grouping.tally.sample is not None
        self.grouping, self.sample = grouping, grouping.tally.sample

    def rate(self, name: RateName, plain: Rate, most: Array) -> Rate:
        """`plain` has the weighted rates. Its sizes become effective ones, up to `most` (Korn and Graubard)."""
        totals, value = self.grouping.weighted_counts, plain.value
        nudges = _NUDGE * np.eye(len(KINDS))[:, None]
        change = value_of(totals * (1 + nudges), name) - value_of(totals * (1 - nudges), name)
        variance, correlation = self._spread(np.nan_to_num(divide(change.T, 2 * _NUDGE * totals)))
        bottom = np.isin(KINDS, FORMULAS[name][1]) * np.ones_like(totals)
        clusters = divide((totals * bottom).sum(axis=1) ** 2, self._spread(bottom)[0])
        clusters = np.where(np.isfinite(clusters), clusters, np.nan)
        varies = (value > 0) & (value < 1)
        size = np.where(varies, divide(value * (1 - value), variance), clusters)
        size = np.fmin(size, most) / widening(clusters)
        size = np.where(clusters < FEWEST_TRUSTED, np.fmin(clusters, most), size)
        size = np.nan_to_num(size) * plain.comparable
        if correlation is not None:
            correlation = correlation * np.outer(*[varies & (clusters >= FEWEST_TRUSTED)] * 2)
        return Rate(np.nan_to_num(value) * size, size, plain.weight, correlation)

    def mean(self, plain: Mean, top: int, bottom: int, known_only: bool) -> Mean:
        """`plain` already allows for weights. `top` and `bottom` are the terms whose totals it divides."""
        terms = self.sample.term_count

        def summed(term: int) -> Array:
            return np.outer([not known_only, True], np.arange(terms) == term).ravel()

        scale = np.nan_to_num(divide(1, plain.weight), posinf=0, neginf=0)[:, None]
        variance, correlation = self._spread(
            (summed(top) - np.nan_to_num(plain.value)[:, None] * summed(bottom)) * scale
        )
        tally = self.grouping.tally
        assert tally.sums is not None
        exposure = self.grouping.row_totals(tally.sums["w"] * ((tally.outcome != UNKNOWN) | (not known_only)))
        clusters = divide(exposure**2, self._spread(summed(EXPOSURE) * np.ones_like(scale))[0])
        clusters = np.where(np.isfinite(clusters), clusters, np.nan)
        if correlation is not None:
            correlation = correlation * np.outer(*[~(clusters < FEWEST_TRUSTED)] * 2)
        return replace(self.resting_on(clusters, plain, variance * bessel(clusters)), correlation=correlation)

    @staticmethod
    def resting_on(effective: Array, plain: Mean, variance: Array) -> Mean:
        """Means that rest on so many clusters or people. A few can be far more alike than people are."""
        of_one, is_few = plain.variance * plain.effective_size, effective < FEWEST_TRUSTED
        usual = np.nanmedian(of_one[~is_few]) if np.isfinite(of_one[~is_few]).any() else np.fmax.reduce(of_one)
        as_one = np.nan_to_num(divide(np.fmax(of_one, np.fmax(usual, of_one[RECORDED])), effective)) * is_few
        variance = np.where(plain.comparable, np.maximum(variance, as_one), np.nan)
        return replace(plain, variance=variance, effective_size=np.fmin(plain.effective_size, np.fmax(effective, 2)))

    def _spread(self, gradient: Array) -> tuple[Array, Array | None]:
        """Each row's variance, from its gradient over the totals; and the rows' correlations, if there are any."""
        if self.sample.cluster is None:
            return (gradient**2 * self._squares).sum(axis=1), None
        covariance = self._weighed(gradient, np.moveaxis(self._weighed(gradient, self._cross_products), 0, -1))
        variance = np.maximum(np.diagonal(covariance), 0)
        return variance, np.nan_to_num(divide(covariance, np.sqrt(np.outer(variance, variance))), posinf=0, neginf=0)

    def _weighed(self, gradient: Array, products: Array) -> Array:
        """From groups × totals × …, each row's sum over its own groups' totals."""
        pools = with_pools(np.eye(len(products)), self.grouping.suppressed)[SMALLER:]
        own = np.einsum("gk,gk...->g...", gradient[:SMALLER], products[:-1])
        return np.concatenate([own, np.tensordot(pools[:, :, None] * gradient[SMALLER:, None], products, 2)])

    @cached_property
    def _squares(self) -> Array:
        tally = self.grouping.tally
        return self.grouping.row_totals(
            np.eye(len(KINDS))[kind_of(tally.outcome, tally.decision)] * self.sample.squares[:, None]
        )

    @cached_property
    def _cross_products(self) -> Array:
        """Groups × totals, twice. The last group is the people with none."""
        grouping, tally, terms = self.grouping, self.grouping.tally, self.sample.term_count
        if terms == 1:
            kinds, width = kind_of(tally.outcome, tally.decision)[:, None], len(KINDS)
        else:
            kinds, width = (tally.outcome != UNKNOWN)[:, None] * terms + np.arange(terms), 2 * terms
        groups, group_of = len(grouping.names) + 1, grouping.group_of[:, None]
        place_of = np.where((group_of != UNKNOWN) | grouping.scope.pools_rest, group_of % groups * width + kinds, -1)
        return self.sample.cross_products(place_of, groups * width).reshape(groups, width, groups, width)
