"""95% intervals for proportions, for whole arrays at once. An empty denominator gives NaN."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairreport.stats import Array

Z = 1.959963984540054
_MOST_STEPS, _CLOSE = 60, 1e-12


class Interval(NamedTuple):
    value: Array
    low: Array
    high: Array

    def at(self, *place: int) -> "Interval":
        return Interval(self.value[place], self.low[place], self.high[place])


def finite(number: ArrayLike) -> float | None:
    value = float(number)  # type: ignore[arg-type]
    return value if math.isfinite(value) else None


def divide(top: ArrayLike, bottom: ArrayLike) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(top, bottom)


def wilson(hits: ArrayLike, people: ArrayLike) -> Interval:
    k, n = np.asarray(hits, float), np.asarray(people, float)
    rate = divide(k, n)
    centre = (k + Z**2 / 2) / (n + Z**2)
    reach = Z * np.sqrt(n * rate * (1 - rate) + Z**2 / 4) / (n + Z**2)
    low, high = np.where(rate == 0, 0, centre - reach), np.where(rate == 1, 1, centre + reach)
    return Interval(rate, low, high)


def newcombe(hits: ArrayLike, people: ArrayLike, other_hits: ArrayLike, other_people: ArrayLike) -> Interval:
    """The first rate minus the second (Newcombe 1998, method 10)."""
    one, two = wilson(hits, people), wilson(other_hits, other_people)
    gap = one.value - two.value
    return Interval(
        gap,
        gap - np.hypot(one.value - one.low, two.high - two.value),
        gap + np.hypot(one.high - one.value, two.value - two.low),
    )


def koopman(hits: ArrayLike, people: ArrayLike, other_hits: ArrayLike, other_people: ArrayLike) -> Interval:
    """The first rate over the second (Koopman 1984). Infinite if only the second is 0, and NaN if both are."""
    table = np.array(np.broadcast_arrays(hits, people, other_hits, other_people), float)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratio = table[0] * table[3] / (table[2] * table[1])
        low, inverse = _lowest_ratio(*np.stack([table, table[[2, 3, 0, 1]]], axis=1))
        # minimum and maximum carry an undefined ratio's NaN into its limits.
        return Interval(ratio, np.minimum(low, ratio), np.maximum(1 / inverse, ratio))


def _lowest_ratio(x1: Array, n1: Array, x2: Array, n2: Array) -> Array:
    """Under any ratio, the rates' best fits are (x1 - k) / (n1 - k) and (x2 + k) / (n2 + k), for some k.

    The score statistic is then k²[a / (x1 - k) + b / (x2 + k)], where a and b are the shares that missed. It meets Z²
    at the largest root of a cubic in 1 / k (Nam 1995), which Newton's method approaches from above.
    """
    a, b, half = 1 - x1 / n1, 1 - x2 / n2, Z**2 / 2
    cubed, squared, linear = Z**2 * x1 * x2, Z**2 * (x1 - x2), a * x2 + b * x1 + Z**2
    # Here each of the statistic's terms is at most half of Z².
    root = np.maximum(
        (half + np.sqrt(half**2 + 4 * a * half * x1)) / (2 * half * x1),
        2 * b / (half + np.sqrt(half**2 + 4 * b * half * x2)),
    )
    for _ in range(_MOST_STEPS):
        step = (((cubed * root + squared) * root - linear) * root + b - a) / (
            (3 * cubed * root + 2 * squared) * root - linear
        )
        step = np.fmax(step, 0)
        root = root - step
        if not (step > _CLOSE * root).any():
            break
    k = 1 / root
    # The second form also holds where everyone hit, and k is x1.
    first = np.where(2 * k < x1, (x1 - k) / (n1 - k), 1 / (1 + n1 * np.maximum((Z * root) ** 2 - b / (x2 + k), 0)))
    return np.where(x1 > 0, first * (n2 + k) / (x2 + k), 0)


def fieller(one: Array, other: Array, variance: Array, other_variance: Array, covariance: Array) -> Interval:
    """The ratio of two normal estimates of what cannot be negative (Fieller 1954). One that is counts as 0."""

    def lowest(top: Array, bottom: Array, own: Array, theirs: Array) -> Array:
        square, cross, constant = bottom**2 - Z**2 * theirs, top * bottom - Z**2 * covariance, top**2 - Z**2 * own
        root = cross + np.sqrt(np.maximum(cross**2 - square * constant, 0))
        return np.where((top > 0) & (constant > 0), divide(constant, np.maximum(root, 0)), 0)

    ratio = divide(np.maximum(one, 0), np.maximum(other, 0))
    low, high = lowest(one, other, variance, other_variance), divide(1, lowest(other, one, other_variance, variance))
    is_void = (one == 0) & (other == 0) & (variance + other_variance == 0)
    return Interval(ratio, *np.where(is_void, np.nan, [np.fmin(low, ratio), np.fmax(high, ratio)]))
