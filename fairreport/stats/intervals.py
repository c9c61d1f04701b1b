"""95% intervals for proportions, for whole arrays at once. An empty denominator gives NaN."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairreport.stats import Array

Z = 1.959963984540054
# Up to this many, plain floats are quicker than arrays. Each level of a stratum asks for a few.
_FEW_TABLES = 8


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
    x1, n1, x2, n2 = table
    ratio = divide(x1 * n2, x2 * n1)
    if 0 < x1.size <= _FEW_TABLES:
        each = [_koopman_limits(*one) for one in table.reshape(4, -1).T.tolist()]
        low, high = np.transpose(each).reshape(2, *x1.shape)
    else:
        # Each count is held once for each limit, since broadcasting in the loop would double its time.
        target = np.multiply.outer([Z, -Z], np.ones(x1.shape))
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = _bisect(np.stack([table, table], axis=1), target, np.exp, np.sqrt, np.maximum)
    # minimum and maximum carry an undefined ratio's NaN into its limits.
    return Interval(ratio, np.minimum(np.where(x1 == 0, 0, low), ratio), np.maximum(high, ratio))


@lru_cache(4096)
def _koopman_limits(*table: float) -> list[float]:
    if not (table[1] > 0 and table[3] > 0):
        return [math.nan, math.nan]
    return [_bisect(table, target, math.exp, math.sqrt, max) for target in (Z, -Z)]


def _bisect(table: Any, target: Any, exp: Callable, sqrt: Callable, larger: Callable) -> Any:
    """The ratio at which the score statistic, which falls as the ratio rises, meets the target. Floats or arrays."""
    x1, n1, x2, n2 = table
    p1, p2, log_ratio, step = x1 / n1, x2 / n2, 0 * target, 32.0
    # The second rate's best fit at each tested ratio is the lower root of a quadratic, with these terms.
    slope, offset, product, top = n1 + x2, x1 + n2, 4 * (n1 + n2) * (x1 + x2), 2 * (x1 + x2)
    for _ in range(44):
        step /= 2
        tested = exp(log_ratio)
        middle = tested * slope + offset
        fit2 = top / (middle + sqrt(larger(middle**2 - tested * product, 0)))
        fit1 = tested * fit2
        # The floor keeps the target's sign when both rates are 100%.
        error = sqrt(larger(fit1 * ((1 - fit1) / n1 + tested * (1 - fit2) / n2), 1e-300))
        log_ratio += (p1 - tested * p2 > target * error) * 2 * step - step
    return exp(log_ratio)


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
