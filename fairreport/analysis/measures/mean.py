"""A mean amount, or any other ratio of two sums."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import numpy as np

from fairreport.analysis.measures.base import joined_correlations, pair_correlation
from fairreport.results.reasons import Reason
from fairreport.results.tables import Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, Z, divide
from fairreport.stats.pooling import two_sided
from fairreport.stats.sampling import overlap, student_over_normal

# Amounts whose standard deviation is over half their mean count as skewed. A group's own variance of them is trusted
# once its mean is expected to be within 5%, which for gamma-like amounts is four times the size in Cochran's rule.
_SKEWED, _STEADY = 0.5, 0.05


@dataclass(frozen=True)
class Mean:
    """Ratios of sums, with their linearised variances. NaN is undefined.

    deviation: the standard deviation among people, where a gap is to be sized in those; otherwise NaN.
    has_ratio: false where the amounts have both signs, so that a ratio of their means says nothing.
    correlation: how far each mean errs with each other one, where they share clusters; see `pair_correlation`.
    """

    value: Array
    variance: Array
    effective_size: Array
    weight: Array
    deviation: Array
    has_ratio: Array
    correlation: Array | None = None

    undefined: ClassVar[Mapping[Scale, Reason]] = {
        "ratio": "reference_0_or_opposite",
        "standardised": "constant_amounts",
    }

    @classmethod
    def of(cls, top: Array, bottom: Array, squares: tuple[Array, Array, Array], people: Array) -> Self:
        """`squares` holds Σt², Σtb and Σb², over each person's terms t and b."""
        value = np.where(bottom > 0, divide(top, bottom), np.nan)
        residual = np.maximum(squares[0] - 2 * value * squares[1] + value**2 * squares[2], 0)
        variance = divide(residual * people, bottom**2 * np.where(people > 1, people - 1, np.nan))
        return cls(value, variance, people, bottom, np.full(value.shape, np.nan), np.ones(value.shape, bool))

    @classmethod
    def joined(cls, means: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls) if field.name != "correlation"]
        arrays = {name: np.concatenate([getattr(one, name) for one in means]) for name in names}
        return cls(**arrays, correlation=joined_correlations([one.correlation for one in means]))

    @property
    def comparable(self) -> Array:
        return ~np.isnan(self.variance)

    def dispersion(self, among: Array) -> float:
        """The pooled variance of a mean of weight 1, over the figures that a mask picks; NaN if none has one."""
        able = among & self.comparable
        freedom = self.effective_size[able] - 1
        return float(divide(((self.variance * self.weight)[able] * freedom).sum(), freedom.sum()))

    def steadied(self, among: Array) -> Self:
        """Where amounts are skewed, give a small group no less variance than the groups `among` have, pooled.

        Fifty policies that happen to hold no large claim look cheap and steady at once, and Welch's test alone then
        calls the gap real in a fifth of shuffled audits.
        """
        able = among & self.comparable
        if not able.any():
            return self
        weight, dispersion = self.weight[able], self.dispersion(among)
        mean = abs(np.average(self.value[able], weights=weight))
        if dispersion * self.effective_size[able].sum() / weight.sum() <= (_SKEWED * mean) ** 2:
            return self
        pooled = divide(dispersion, self.weight)
        unsteady = pooled > (_STEADY * mean) ** 2
        return replace(self, variance=np.where(unsteady, np.maximum(self.variance, pooled), self.variance))

    def critical(self, freedom: Array) -> Array:
        return critical_t(freedom)

    def estimates(self) -> Interval:
        reach = self.critical(self.effective_size - 1) * np.sqrt(self.variance)
        return Interval(self.value, self.value - reach, self.value + reach)

    def gaps(self, one: Array, other: Array) -> dict[Scale, Array]:
        first, second = self.value[one], self.value[other]
        # Equal flat amounts can differ in their last bit, with no variance to excuse it.
        difference = np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0, first - second)
        # Means on opposite sides of 0 are further apart than any ratio.
        ratio = np.where(first * second >= 0, np.abs(divide(first, second)), np.inf)
        return {
            "ratio": np.where(self.has_ratio[one], ratio, np.nan),
            "difference": difference,
            "standardised": divide(difference, self._pooled_deviation(one, other)),
        }

    def intervals(self, one: Array, other: Array) -> dict[Scale, Interval]:
        """Welch's for the difference, and the delta method on its logarithm for the ratio."""
        gaps, critical = self.gaps(one, other), self.critical(self._freedom(one, other))
        ratio, difference, smd = gaps["ratio"], gaps["difference"], gaps["standardised"]
        variance = self._together(self.variance, one, other)
        relative = self._together(divide(self.variance, self.value**2), one, other)
        reach, freedom = critical * np.sqrt(variance), self.effective_size[one] + self.effective_size[other] - 2
        deviation = self._pooled_deviation(one, other)
        with np.errstate(over="ignore", invalid="ignore"):
            stretch = np.exp(critical * np.sqrt(relative))
            stretch = np.where(np.isinf(ratio), np.nan, stretch)
            spread = Z * np.sqrt(divide(variance, deviation**2) + divide(smd**2, 2 * freedom))
            return {
                "ratio": Interval(ratio, ratio / stretch, ratio * stretch),
                "difference": Interval(difference, difference - reach, difference + reach),
                "standardised": Interval(smd, smd - spread, smd + spread),
            }

    def z(self, one: Array, other: Array) -> Array:
        difference = self.gaps(one, other)["difference"]
        return np.where(difference == 0, 0, divide(difference, np.sqrt(self._together(self.variance, one, other))))

    def p_values(self, one: Array, other: Array) -> Array:
        """Welch's test."""
        from scipy.special import stdtr

        return 2 * stdtr(self._freedom(one, other), -np.abs(self.z(one, other)))

    def _together(self, variance: Array, one: Array, other: Array) -> Array:
        """The variance of a difference."""
        if self.correlation is None:
            return variance[one] + variance[other]
        with np.errstate(invalid="ignore"):
            share = overlap(pair_correlation(self.correlation, one, other), variance[one], variance[other])
            return (variance[one] + variance[other]) * np.maximum(share, 0)

    def _freedom(self, one: Array, other: Array) -> Array:
        spread = divide(self.variance**2, self.effective_size - 1)
        spread = spread[one] + spread[other]
        freedom = np.where(spread > 0, divide((self.variance[one] + self.variance[other]) ** 2, spread), 1)
        if self.correlation is None:
            return freedom
        # Two means over the same clusters have only those clusters' freedom between them.
        shared = pair_correlation(self.correlation, one, other) != 0
        return np.where(
            shared, np.minimum(freedom, np.maximum(self.effective_size[one], self.effective_size[other]) - 1), freedom
        )

    def _pooled_deviation(self, one: Array, other: Array) -> Array:
        """0 where it is only the rounding of flat amounts."""
        size, squares = self.effective_size, (self.effective_size - 1) * self.deviation**2
        pooled = np.sqrt(divide(squares[one] + squares[other], size[one] + size[other] - 2))
        return np.where(pooled <= 1e-7 * np.maximum(np.abs(self.value[one]), np.abs(self.value[other])), 0, pooled)


class QuickMean(Mean):
    """With Student's distribution approximated, since importing scipy would slow every audit of decisions."""

    def critical(self, freedom: Array) -> Array:
        return Z * student_over_normal(np.maximum(freedom, 1))

    def p_values(self, one: Array, other: Array) -> Array:
        """Welch's test, by way of Wallace's (1959) normal deviate."""
        freedom = self._freedom(one, other)
        z = np.sqrt(freedom * np.log1p(self.z(one, other) ** 2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
        return np.array([two_sided(deviate) for deviate in z.tolist()])


def critical_t(freedom: Array) -> Array:
    from scipy.special import stdtrit

    return stdtrit(np.maximum(freedom, 1), 0.975)
