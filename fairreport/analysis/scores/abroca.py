"""ABROCA, the area between two ROC curves (Gardner, Brooks and Baker 2019), and how large chance makes it."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fairreport.analysis.scores.roc import RocSteps
from fairreport.stats import Array

_BLOCKS = 8192
_SEGMENTS = 20
_DRAWS = 400


def area_between(one: RocSteps, other: RocSteps) -> float:
    """Exact. Where one curve stays clear of the other, a whole block of steps is a difference of two integrals."""
    blocks = max(1, min(_BLOCKS, (len(one.levels) + len(other.levels)) // 24))
    grid = np.linspace(0, 1, blocks + 1)
    (low, high), (other_low, other_high) = (
        (curve.at(grid[:-1], True)[0], curve.at(grid[1:], False)[0]) for curve in (one, other)
    )
    may_cross = (low < other_high) & (other_low < high)
    steps = [
        curve.levels[:-1][np.repeat(may_cross, np.diff(np.searchsorted(curve.levels, grid)))] for curve in (one, other)
    ]
    knots = np.unique(np.concatenate([grid, *steps]))
    first, before = np.subtract(one.at(knots[:-1], True), other.at(knots[:-1], True))
    last, after = np.subtract(one.at(knots[1:], False), other.at(knots[1:], False))
    crossing = first * last < 0
    triangles = np.diff(knots)[crossing] * _mean_distance(first[crossing], last[crossing])
    return min(float(np.abs(after - before)[~crossing].sum() + triangles.sum()), 1.0)


def _mean_distance(first: Array, last: Array) -> Array:
    """The mean absolute value of a straight line between these two ends."""
    reach = np.abs(first) + np.abs(last)
    return reach / 2 + np.divide(np.minimum(first * last, 0), reach, out=np.zeros_like(reach), where=reach > 0)


class ChanceArea(NamedTuple):
    """The area between two groups of these sizes drawn from one curve: its median, and its 95th percentile."""

    median: float
    limit: float

    def p_value(self, area: float) -> float:
        """From the log-normal with these quantiles. Its tail is longer than the area's, so it errs towards chance."""
        if not 0 < self.median < self.limit or not area:
            return 1.0
        normal = NormalDist()
        return normal.cdf(-normal.inv_cdf(0.95) * math.log(area / self.median) / math.log(self.limit / self.median))


def by_chance(one: RocSteps, other: RocSteps) -> ChanceArea:
    """Draw both groups' counts in segments of their average curve.

    Curves are averaged, and compared, along the diagonal: there each is a continuous function, and areas are unchanged.
    """
    precision = [1 / (1 / curve.effective[0] + 1 / curve.effective[1]) for curve in (one, other)]
    knots = _knots(one if precision[0] > precision[1] else other)
    positives = np.average([_level_along(curve, knots) for curve in (one, other)], axis=0, weights=precision)
    chances = [np.maximum(np.diff(shares), 0) for shares in (positives, 2 * knots - positives)]
    rng = np.random.default_rng(0)
    grid = np.unique(np.concatenate([knots, np.linspace(0, 1, 2 * _SEGMENTS + 1)]).round(9))
    # Each draw gets its own stretch of one long axis, so that a single call interpolates them all.
    offsets = 2.0 * np.arange(_DRAWS)[:, None]
    heights = []
    for curve in sorted((one, other), key=lambda curve: curve.effective):
        yes, no = np.zeros((2, _DRAWS, len(knots)))
        for shares, people, chance in zip((yes, no), curve.effective, chances, strict=True):
            shares[:, 1:] = rng.multinomial(people, chance / chance.sum(), _DRAWS).cumsum(axis=1) / people
        heights.append(np.interp(grid + offsets, ((yes + no) / 2 + offsets).ravel(), (yes - no).ravel()))
    apart = heights[0] - heights[1]
    areas = np.sort((_mean_distance(apart[:, :-1], apart[:, 1:]) * np.diff(grid)).sum(axis=1))
    return ChanceArea(float(areas[_DRAWS // 2]), float(areas[math.ceil(0.95 * (_DRAWS + 1)) - 1]))


def _corners(curve: RocSteps, steps: Array) -> tuple[Array, Array]:
    """Both ends of these steps: how far along the diagonal each is, and its share of positives."""
    levels = np.concatenate(([0], np.column_stack([curve.levels[steps], curve.levels[steps + 1]]).ravel(), [1]))
    shares = np.concatenate(([0], np.column_stack([curve.start[steps], curve.end[steps]]).ravel(), [1]))
    return (levels + shares) / 2, levels


def _level_along(curve: RocSteps, knots: Array) -> Array:
    steps = np.arange(0, len(curve.start), 1 + len(curve.start) // 1000)
    return np.interp(knots, *_corners(curve, steps))


def _knots(curve: RocSteps) -> Array:
    """A large tie is one segment, since nothing inside it is left to chance. Equal segments share the rest."""
    ties = np.empty(0, np.intp)
    if curve.end is not curve.start:
        width = curve.end - curve.start
        ties = np.flatnonzero((width > 0) & (width + np.diff(curve.levels) > 1 / _SEGMENTS))
    corners = _corners(curve, ties)[0]
    # From corner to corner, free stretches and ties take turns.
    free = np.cumsum(np.diff(corners, prepend=0) * (np.arange(len(corners)) % 2))
    segments = min(_SEGMENTS, math.ceil(200 * free[-1]))
    return np.unique(np.concatenate([corners, np.interp(np.linspace(0, free[-1], segments + 1), free, corners)]))
