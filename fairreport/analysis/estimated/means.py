"""Estimated groups' mean amounts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairreport.analysis.measures import Mean
from fairreport.analysis.measures.mean_table import MeanTable, Moments
from fairreport.analysis.study.counts import FN, KINDS, TN
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import FEWEST_TRUSTED, bessel
from fairreport.stats.uncertain_groups import Terms, correlation_of, regression_means, weighted_means

# An amount has no decision, so these are the kinds of everyone whose outcome is known.
_KNOWN = [FN, TN]

# From some people's amounts, outcomes and exposures to a term for each.
Term = Callable[[Array, Array, Array | float], Array | float]


@dataclass(frozen=True)
class EstimatedMeans(MeanTable):
    """The weighted estimates, or with `by_regression` the others."""

    grouping: EstimatedGrouping
    by_regression: bool = False

    @cached_property
    def whole(self) -> MeanTable:
        return MeanTable(self.study, self.grouping.whole)

    @cached_property
    def moments(self) -> Moments:
        counts, one_sign = self.grouping.row_counts, self.study.tolerance.notable_gap is None
        known = counts[:, _KNOWN].sum(axis=1)
        known = known * ((2 * known >= counts.sum(axis=1)) & (known >= self.study.settings.min_group))

        def of_known(top: Term, bottom: Term) -> Mean:
            mean = self._mean(top, bottom, _KNOWN)
            value, variance = (np.where(known > 0, one, np.nan) for one in (mean.value, mean.variance))
            return replace(mean, value=value, variance=variance)

        errors = divide(self.total(lambda x, y, w: w * (x - y) ** 2, _KNOWN), self.total(lambda x, y, w: w, _KNOWN))
        found = Moments(
            amount=self.mean_amount(),
            actual=of_known(lambda x, y, w: w * y, lambda x, y, w: w),
            actual_to_predicted=of_known(lambda x, y, w: w * y, lambda x, y, w: w * x * one_sign),
            absolute_error=of_known(lambda x, y, w: w * np.abs(x - y), lambda x, y, w: w),
            rmse=np.where(known > 0, np.sqrt(errors), np.nan),
            known=known,
        )
        return found if self.grouping.withheld is None else found.without(self.grouping.withheld)

    def mean_amount(self, caps: tuple[float, float] | None = None, by_head: bool = False) -> Mean:
        """`by_head` counts each person once, whatever their exposure."""

        def power(exponent: int) -> Term:
            def term(x: Array, y: Array, w: Array | float) -> Array | float:
                exposure = 1.0 if by_head else w
                return (np.clip(x, *caps) if caps else x) ** exponent * exposure if exponent else exposure

            return term

        mean, people = self._mean(power(1), power(0), KINDS), self.grouping.row_counts.sum(axis=1)
        first, second = (divide(self.total(power(exponent)), mean.weight) for exponent in (1, 2))
        deviation = np.sqrt(np.maximum(second - first**2, 0) * bessel(people))
        return replace(mean, deviation=deviation, has_ratio=mean.has_ratio & (not self.study.tolerance.notable_gap))

    def totals_without(self, extreme: float) -> dict[str, Array]:
        """By row, those of the Tally's sums that show what the most extreme amount does."""
        terms: dict[str, Term] = {
            "w": lambda x, y, w: w,
            "wx": lambda x, y, w: w * x,
            "rest_w": lambda x, y, w: w * (x != extreme),
            "rest_wx": lambda x, y, w: w * x * (x != extreme),
            "extreme_n": lambda x, y, w: 1.0 * (x == extreme),
        }
        return {name: self.total(term) for name, term in terms.items()}

    def total(self, term: Term, kinds: Sequence[int] = KINDS) -> Array:
        """By row, with each person in each group in proportion to their probability."""
        parts = (self.grouping.batches[kind].total(term(*own)) for kind, own in self._people.items() if kind in kinds)
        return self.grouping.spread(sum(parts, np.zeros(len(self.grouping.batch_rows))))

    def _mean(self, top: Term, bottom: Term, kinds: Sequence[int]) -> Mean:
        grouping, spread = self.grouping, self.grouping.spread
        people = {kind: own for kind, own in self._people.items() if kind in kinds}
        terms = [Terms(grouping.batches[kind], top(*own), bottom(*own)) for kind, own in people.items()]
        terms = terms or [Terms.of_nobody(len(grouping.batch_rows))]
        means = regression_means(terms, self.study.settings.min_group) if self.by_regression else weighted_means(terms)
        variance, size = np.maximum(np.diagonal(means.covariance), 0), np.fmax(means.size, 2)
        if means.clusters is not None:
            # With very few clusters, each one's people are taken to err as one.
            variance = variance * np.where(means.clusters < FEWEST_TRUSTED, np.fmax(size / means.clusters, 1), 1)
            size = np.fmin(size, np.fmax(means.clusters, 2))
        value = spread(means.value, np.nan)
        mean = Mean(
            value=value,
            variance=np.where(np.isnan(value), np.nan, spread(variance * bessel(size))),
            effective_size=spread(size),
            weight=spread(means.size),
            deviation=np.full(len(value), np.nan),
            has_ratio=np.ones(len(value), bool),
            correlation=spread(correlation_of(means.covariance)),
        )
        return replace(mean.steadied(grouping.group_rows), weight=spread(means.total))

    @cached_property
    def _people(self) -> dict[int, tuple[Array, Array, Array | float]]:
        rows = self.grouping.whole.tally.rows
        assert rows is not None and rows.amount is not None
        actual = rows.amount if rows.actual is None else rows.actual
        return {
            kind: (rows.amount[own], actual[own], 1.0 if rows.exposure is None else rows.exposure[own])
            for kind, own in self.grouping.places.items()
        }
