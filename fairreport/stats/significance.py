"""Is a gap more than chance? Fisher's exact test, and Holm's correction."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fairreport.stats import Array
from fairreport.stats.intervals import divide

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
    reach = 2 * distance + int(9 * math.sqrt(variance)) + 40
    start, stop = max(fewest, mode - reach), min(most, mode + reach)
    k = np.arange(start, stop, dtype=float)
    steps = np.log((people - k) * (all_hits - k) / ((k + 1) * (other_people - all_hits + k + 1)))
    log_chance = np.concatenate(([0.0], steps.cumsum()))
    log_chance -= log_chance[mode - start]
    as_rare = log_chance <= log_chance[hits - start] + 1e-7
    # Weights under e**-745 are 0 in floating point, and slow to work out.
    extreme = np.exp(log_chance[as_rare & (log_chance > max(log_chance[hits - start] - 45, -745))]).sum()
    return float(extreme / (extreme + np.exp(log_chance[~as_rare & (log_chance > -45)]).sum()))


def pooled_z(hits: ArrayLike, people: ArrayLike, other_hits: ArrayLike, other_people: ArrayLike) -> Array:
    pooled = divide(np.add(hits, other_hits), np.add(people, other_people))
    with np.errstate(invalid="ignore"):
        error = np.sqrt(pooled * (1 - pooled) * (divide(1, people) + divide(1, other_people)))
    return divide(divide(hits, people) - divide(other_hits, other_people), error)


def holm(p_values: Array, tables: int = 1) -> Array:
    """Holm's step-down correction over the p-values that are not NaN, times the number of tables."""
    flat = p_values.ravel()
    order = np.argsort(flat, kind="stable")[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted * tables, 1).reshape(p_values.shape)
