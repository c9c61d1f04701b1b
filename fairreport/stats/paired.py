"""Tests and 95% intervals for how a figure changes between two models on the same people.

Each figure is linearised: it carries every row's pull on it. The variance of a change is that of the differences of
the pulls, so what the two models share cancels. For the AUC this is DeLong's test.

    ratio = [log_ratio(mean(decided, is_woman), mean(decided, is_man)) for decided in (old, new)]
    widening(*ratio).high < 0                                  # the gap is narrower beyond chance
    change(auc(old_score, outcome), auc(new_score, outcome))
    mean_change(old == outcome, new == outcome)                # accuracy, by McNemar's test

`weight` is each row's weight, times the people it stands for, and 0 or False outside the group. `cluster` has codes
from 0 up, for rows that are not independent. `people` is how many alike people each row stands for.
What is undefined is NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import FEWEST_TRUSTED, bessel, in_effect
from fairreport.stats.uncertain_groups import inverse_of


class Figure(NamedTuple):
    value: float
    pulls: Array


class Tested(NamedTuple):
    """The second model's figure less the first's, its interval, and the two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


def mean(values: Array, weight: Array | None = None) -> Figure:
    """A rate, an accuracy, a mean amount or a mean error. Rows whose value is NaN are left out."""
    known = ~np.isnan(values)
    weights, values = known * (1.0 if weight is None else weight), np.where(known, values, 0.0)
    total = weights.sum()
    value = float(divide((weights * values).sum(), total))
    return Figure(value, divide(weights * (values - value), total))


def coefficient(top: Array, bottom: Array, shares: Array, group: int) -> Figure:
    """A group's top ÷ bottom by regression on `shares`, the groups × rows of probabilities, as in uncertain_groups."""
    inverse, is_own = inverse_of((shares * bottom) @ shares.T)
    fitted = inverse @ (shares @ top)
    pulls = inverse[group] @ shares * (top - bottom * (fitted @ shares))
    return Figure(float(fitted[group]), pulls) if is_own[group] else Figure(math.nan, pulls * math.nan)


def estimated_gaps(values: Array, weight: Array, shares: Array, pair: list[int]) -> list[Figure]:
    """The difference between two estimated groups' means: weighted, and then by regression."""
    return [
        difference(*(mean(values, weight * shares[group]) for group in pair)),
        difference(*(coefficient(weight * values, weight, shares, group) for group in pair)),
    ]


def rmse(errors: Array, weight: Array | None = None) -> Figure:
    square = mean(errors**2, weight)
    root = math.sqrt(square.value)
    return Figure(root, square.pulls / (2 * root or 1))


def auc(score: Array, outcome: Array, weight: Array | None = None) -> Figure:
    """How often an outcome of 1 has a higher score than one of 0. Rows with any other outcome are left out."""
    _, rank = np.unique(score, return_inverse=True)
    yes, no = ((outcome == side) * (1.0 if weight is None else weight) for side in (1, 0))

    def share_below(weights: Array) -> Array:
        at = np.bincount(rank, weights)
        return divide(np.cumsum(at) - at / 2, at.sum())[rank]

    among_no, among_yes = mean(share_below(no), yes), mean(1 - share_below(yes), no)
    return Figure(among_no.value, among_no.pulls + among_yes.pulls)


def difference(one: Figure, other: Figure) -> Figure:
    return Figure(one.value - other.value, one.pulls - other.pulls)


def log_ratio(one: Figure, other: Figure) -> Figure:
    """The logarithm of one ÷ other. Undefined unless both are above 0: test the `difference` then."""
    if not (one.value > 0 and other.value > 0):
        return Figure(math.nan, one.pulls * math.nan)
    return Figure(math.log(one.value / other.value), one.pulls / one.value - other.pulls / other.value)


def change(before: Figure, after: Figure, cluster: Array | None = None, people: Array | None = None) -> Tested:
    """Student's test, on as many degrees of freedom as there are people or clusters behind the variance.

    So a change that rests on a handful of people is not taken as sure, however many others stayed the same.
    """
    value, pulls = difference(after, before)
    if cluster is not None:
        pulls, people = np.bincount(cluster, pulls), None
    each = pulls if people is None else np.divide(pulls, people, where=people > 0, out=np.zeros(len(pulls)))
    variance = float((pulls * each).sum())
    # Equal figures can differ in their last digits.
    noise = 1e-12 * max(abs(before.value), abs(after.value))
    if variance <= noise**2 and abs(value) <= noise:
        return Tested(0.0, 0.0, 0.0, 1.0)
    units = np.count_nonzero(pulls) if people is None else people[pulls != 0].sum()
    if math.isnan(value) or (cluster is not None and len(np.unique(cluster)) < FEWEST_TRUSTED):
        return Tested(value, math.nan, math.nan, math.nan)
    if variance <= noise**2:
        return Tested(value, value, value, 0.0)
    error = math.sqrt(variance * bessel(units))
    freedom = max(in_effect((each / error) ** 2, people) - 1, 1)
    reach = float(stdtrit(freedom, 0.975)) * error
    return Tested(value, value - reach, value + reach, float(2 * stdtr(freedom, -abs(value) / error)))


def widening(before: Figure, after: Figure, cluster: Array | None = None, people: Array | None = None) -> Tested:
    """The change in a gap's distance from 0, whichever group is ahead. Below 0, the gap is narrower.

    The distances differ only if the gap neither stayed nor turned into its mirror image, so both must be ruled out.
    """
    mirrored = Figure(-before.value, -before.pulls)
    same_side, other_side = (change(start, after, cluster, people) for start in (before, mirrored))
    nearer = same_side if before.value * after.value >= 0 else other_side
    value = math.copysign(nearer.value, abs(after.value) - abs(before.value))
    reach, p_value = nearer.high - nearer.value, float(np.maximum(same_side.p_value, other_side.p_value))
    low, high = value - reach, value + reach
    if p_value >= 0.05:
        low, high = min(low, 0.0), max(high, 0.0)
    return Tested(value, low, high, p_value)


def mean_change(
    before: Array,
    after: Array,
    weight: Array | None = None,
    cluster: Array | None = None,
    people: Array | None = None,
) -> Tested:
    """The change in a `mean`. For yes and no, among independent people of equal weight, the p-value is McNemar's."""
    tested = change(mean(before, weight), mean(after, weight), cluster, people)
    heads = np.ones(len(before)) if people is None else people
    weights, moved = heads if weight is None else weight, np.subtract(after, before, dtype=float)
    counted = (weights > 0) & ~np.isnan(moved)
    if cluster is not None or not counted.any() or np.ptp(weights[counted] / heads[counted]):
        return tested
    if not all(np.isin(values[counted], (0, 1)).all() for values in (before, after)):
        return tested
    return tested._replace(p_value=mcnemar(*(round(heads[counted & (moved == step)].sum()) for step in (1, -1))))


def mcnemar(gained: int, lost: int) -> float:
    """The exact two-sided p-value, from the numbers of people who went from no to yes, and from yes to no."""
    return min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0) if gained != lost else 1.0
