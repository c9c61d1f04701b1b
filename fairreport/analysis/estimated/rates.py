"""Estimated groups' rates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures import Rate
from fairreport.analysis.measures.base import pair_correlation
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.study.counts import (
    FN,
    FORMULAS,
    FP,
    TN,
    TP,
    UNKNOWN_NEGATIVE,
    UNKNOWN_POSITIVE,
    assessable,
    denominator,
)
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.results.reasons import Reason
from fairreport.results.tables import CRITERIA, RATE_OF, RateName, Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, Z, divide, fieller
from fairreport.stats.pooling import two_sided
from fairreport.stats.sampling import FEWEST_TRUSTED, widening
from fairreport.stats.uncertain_groups import (
    Batch,
    Estimator,
    GroupMeans,
    Terms,
    correlation_of,
    regression_means,
    weighted_means,
)


@dataclass(frozen=True)
class FittedRate:
    """Rates from a regression, which can fall outside 0 to 1. In a ratio, a share under 0 counts as 0.

    counted: the same rates, kept from 0 to 1, as samples of known groups that would be as precise.
    """

    value: Array
    variance: Array
    correlation: Array
    counted: Rate

    undefined: ClassVar[Mapping[Scale, Reason]] = {"ratio": "fitted_out_of_range", "complement": "fitted_out_of_range"}

    @property
    def weight(self) -> Array:
        return self.counted.weight

    @property
    def effective_size(self) -> Array:
        return self.counted.effective_size

    @property
    def comparable(self) -> Array:
        return self.counted.comparable

    def estimates(self) -> Interval:
        reach = Z * np.sqrt(self.variance)
        return Interval(self.value, self.value - reach, self.value + reach)

    def gaps(self, one: Array, other: Array) -> dict[Scale, Array]:
        return {scale: interval.value for scale, interval in self.intervals(one, other).items()}

    def intervals(self, one: Array, other: Array) -> dict[Scale, Interval]:
        first, second, errors = self.value[one], self.value[other], self._errors(one, other)
        reach = Z * self._error_of_difference(one, other)
        return {
            "ratio": fieller(first, second, *errors),
            "complement": fieller(1 - first, 1 - second, *errors),
            "difference": Interval(first - second, first - second - reach, first - second + reach),
        }

    def z(self, one: Array, other: Array) -> Array:
        difference = self.value[one] - self.value[other]
        return np.where(difference == 0, 0, divide(difference, self._error_of_difference(one, other)))

    def p_values(self, one: Array, other: Array) -> Array:
        """A small group whose people all fared alike has no robust error, so the exact test must agree."""
        return np.maximum([two_sided(z) for z in self.z(one, other).tolist()], self.counted.p_values(one, other))

    def _errors(self, one: Array, other: Array) -> tuple[Array, Array, Array]:
        first, second = self.variance[one], self.variance[other]
        return first, second, pair_correlation(self.correlation, one, other) * np.sqrt(first * second)

    def _error_of_difference(self, one: Array, other: Array) -> Array:
        first, second, shared = self._errors(one, other)
        return np.sqrt(np.maximum(first + second - 2 * shared, 0))


@dataclass(frozen=True)
class EstimatedRates(RateTable):
    """Its rows have the weighted estimates. With `by_regression`, its panel has the others."""

    grouping: EstimatedGrouping
    by_regression: bool = False

    @cached_property
    def whole(self) -> RateTable:
        return RateTable(self.study, self.grouping.whole)

    def rate(self, name: RateName) -> Rate:
        if name not in self._rates:
            means = self._means(name, weighted_means)
            value, variance = np.round(means.value, 14), np.diagonal(means.covariance)
            varies = (value > 0) & (value < 1)
            # Where nearly all of a small group fared alike, their spread would make the rate look surer than it is.
            size = np.fmin(np.where(varies, divide(value * (1 - value), variance), np.inf), means.size)
            if means.clusters is not None:
                size = np.where(varies, size, np.fmin(size, means.clusters)) / widening(means.clusters)
                size = np.where(means.clusters < FEWEST_TRUSTED, np.fmin(means.size, means.clusters), size)
            self._rates[name] = self._rate(name, means, size, correlation_of(means.covariance))
        return self._rates[name]

    @cached_property
    def panel(self) -> Panel:
        panel = super().panel
        if not self.by_regression or all(batch.is_certain for batch in self.grouping.batches.values()):
            return panel
        spread, parts, counted = self.grouping.spread, [], []
        for name in map(RATE_OF.__getitem__, CRITERIA):
            means = self._means(name, partial(regression_means, fewest=self.study.settings.min_group))
            variance, size = np.maximum(np.diagonal(means.covariance), 0), means.size
            if means.clusters is not None:
                variance = variance * widening(means.clusters)
                size = np.where(means.clusters < FEWEST_TRUSTED, np.fmin(size, means.clusters), size)
            counted.append(self._rate(name, means, size, correlation_of(means.independent)))
            value = np.where(counted[-1].comparable, spread(np.round(means.value, 12)), np.nan)
            parts.append((value, spread(np.round(variance, 24)), spread(correlation_of(means.covariance))))
        value, variance, correlation = map(np.concatenate, zip(*parts, strict=True))
        return replace(panel, measure=FittedRate(value, variance, correlation, Rate.joined(counted)))

    def _rate(self, name: RateName, means: GroupMeans, size: Array, correlation: Array) -> Rate:
        spread, size = self.grouping.spread, np.nan_to_num(size)
        hits = np.nan_to_num(means.value).clip(0, 1) * size
        weight = denominator(self.grouping.weighted_counts, name)
        rate = Rate(spread(hits), spread(size), weight, spread(correlation))
        return rate.where(assessable(self.grouping.weighted_counts, name, self.study.outcomes))

    def _means(self, name: RateName, estimator: Estimator) -> GroupMeans:
        top, bottom = FORMULAS[name]
        batches = self.grouping.batches if name in ("selection_rate", "ppv", "npv") else self._filled
        terms = [Terms(batch, float(kind in top), 1.0) for kind, batch in batches.items() if kind in bottom]
        return estimator(terms or [Terms.of_nobody(len(self.grouping.batch_rows))])

    @cached_property
    def _filled(self) -> Mapping[int, Batch]:
        """A known outcome stands for the unknown ones with its decision, in the groups that its person may be in."""
        batches, counts = dict(self.grouping.batches), self.grouping.weighted_counts[self.grouping.batch_rows]
        for known, unknown in (([TP, FP], UNKNOWN_POSITIVE), ([FN, TN], UNKNOWN_NEGATIVE)):
            weights = 1 + np.nan_to_num(divide(counts[:, unknown], counts[:, known].sum(axis=1)), posinf=0)
            for kind in known if unknown in batches else ():
                if kind in batches:
                    batches[kind] = batches[kind].weighted(weights @ batches[kind].shares)
        return batches
