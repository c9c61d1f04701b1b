"""Is a gap more than chance? Fisher's exact test, and Holm's correction."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fairreport.stats import Array

ALPHA = 0.05


def fisher(hits: int, people: int, other_hits: int, other_people: int) -> float:
    """The two-sided p-value. It sums only the tables that carry weight, so it is quick for millions of people."""
    hits, people, other_hits, other_people = int(hits), int(people), int(other_hits), int(other_people)
    everyone, all_hits = people + other_people, hits + other_hits
    fewest, most = max(0, all_hits - other_people), min(people, all_hits)
    if fewest == most:
        return 1.0
    mode = (people + 1) * (all_hits + 1) // (everyone + 2)
    variance = people * other_people * all_hits * (everyone - all_hits) / (everyone**2 * (everyone - 1))
    distance = abs(hits - mode)
    # By Bernstein's inequality, the p-value is then under the smallest float.
    if distance**2 > 1520 * (4 * variance + distance / 3):
        return 0.0
    deviation, rest = math.sqrt(variance), other_people - all_hits
    # In a skewed table, one that is as rare can be up to twice as far on the other side.
    reach = int(math.hypot(distance * min(2, 1 + distance / variance), 9 * deviation)) + 40
    first = max(fewest, mode - reach)
    k, middle = np.arange(first, min(most, mode + reach), dtype=float), mode - first
    more, fewer = (people - k) * (all_hits - k), (k + 1.0) * (k + (rest + 1.0))
    # The chance of each table over the mode's, which rises up to it and then falls.
    chances = np.ones(len(k) + 1)
    np.multiply.accumulate(more[middle:] / fewer[middle:], out=chances[middle + 1 :])
    np.multiply.accumulate((fewer[:middle] / more[:middle])[::-1], out=chances[:middle][::-1])
    extreme = chances[chances <= chances[hits - first] * (1 + 1e-7)]
    return min(float(np.add.reduce(extreme) / np.add.reduce(chances)), 1.0)


def pooled_z(hits: ArrayLike, people: ArrayLike, other_hits: ArrayLike, other_people: ArrayLike) -> Array:
    k, n, other_k, other_n = map(np.asarray, (hits, people, other_hits, other_people))
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = (k + other_k) / (n + other_n)
        return (k / n - other_k / other_n) / np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / other_n))


def holm(p_values: Array, tables: int = 1) -> Array:
    """Holm's step-down correction over the p-values that are not NaN, times the number of tables."""
    flat = p_values.ravel()
    order = np.argsort(flat, kind="stable")[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted * tables, 1).reshape(p_values.shape)
