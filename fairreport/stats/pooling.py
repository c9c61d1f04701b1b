"""Compare two groups over several strata at once: direct standardisation, and observed against expected.

Every audit of scores needs these few formulas, and importing statsmodels for them would slow it by half a second.
"""

import math
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array
from fairreport.stats.intervals import Interval, Z, divide


def two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def normal_interval(value: float, variance: float) -> Interval:
    reach = Z * math.sqrt(variance)
    return Interval(*np.array([value, value - reach, value + reach]))


def rate_variance(hits: Array, people: Array) -> Array:
    """Half a person is added on each side, so that a rate of 0% or 100% is not taken as certain."""
    rate = (hits + 0.5) / (people + 1)
    return divide(rate * (1 - rate), people)


class Standardised(NamedTuple):
    value: float
    against_value: float
    variance: float

    @property
    def gap(self) -> float:
        return self.value - self.against_value

    @property
    def interval(self) -> Interval:
        return normal_interval(self.gap, self.variance)


def standardise(values: Array, variances: Array, weights: Array) -> Standardised:
    """Two groups' means over one mix of strata. `values` and `variances` are 2 × strata."""
    mix = weights / weights.sum()
    one, other = (values * mix).sum(axis=1).tolist()
    return Standardised(one, other, float((variances * mix**2).sum()))


def excess_hits(hits: Array, people: Array) -> tuple[float, float]:
    """The first group's hits less those expected with no association, and the variance. Both arrays are 2 × strata."""
    (n1, n2), all_hits = people.astype(float), hits.sum(axis=0).astype(float)
    n = n1 + n2
    # Weighted people can add up to under two.
    variance = n1 * n2 * all_hits * (n - all_hits) / (n**2 * np.maximum(n - 1, n / 2))
    return float((hits[0] - n1 * all_hits / n).sum()), float(variance.sum())
