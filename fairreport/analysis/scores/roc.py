"""Exact ROC curves, and the area under them with DeLong's interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fairreport.analysis.pooling import normal_interval
from fairreport.inputs.tally import Array, Run
from fairreport.results.tables import Estimate


@dataclass(frozen=True)
class Curve:
    """An ROC curve as steps, one for each distinct score among those with the outcome, from the lowest score up.

    Step i takes the share of positives from levels[i] to levels[i + 1], while the share of negatives goes from
    start[i] to end[i]; those two differ only at a tie. If high scores predict the outcome, this is the usual curve
    turned through 180 degrees, which changes no area between curves.
    """

    levels: Array
    start: Array
    end: Array
    positives: int
    negatives: int

    @classmethod
    def of(cls, yes: Run, no: Run) -> Self:
        """Both runs must hold someone."""
        positives, negatives = yes.total, no.total
        places = np.searchsorted(no.values, yes.values)
        tied = no.values.take(places, mode="clip") == yes.values
        start = no.before(places) / negatives
        end = no.before(places + tied) / negatives if tied.any() else start
        return cls(yes.before(np.arange(len(places) + 1)) / positives, start, end, positives, negatives)

    @property
    def middle(self) -> Array:
        return self.start if self.end is self.start else (self.start + self.end) / 2

    @cached_property
    def areas(self) -> Array:
        """The integral of the negatives' share, up to each of `levels`."""
        areas = np.zeros(len(self.levels))
        np.cumsum(np.diff(self.levels) * self.middle, out=areas[1:])
        return areas

    def at(self, levels: Array, from_above: bool) -> tuple[Array, Array]:
        """The negatives' share at each level, approached from one side, and its integral so far."""
        step = np.searchsorted(self.levels, levels, side="right" if from_above else "left") - 1
        climbed, start = levels - self.levels[step], self.start[step]
        share = start + (self.end[step] - start) * (climbed / (self.levels[step + 1] - self.levels[step]))
        return share, self.areas[step] + climbed * (start + share) / 2

    def auc(self, high_is_positive: bool) -> Estimate:
        """DeLong's variance is that of each person's placement among the people with the other outcome."""
        heights, middle = np.diff(self.levels), self.middle
        area = min(_sum_of_products(heights, middle), 1.0)
        among_positives = _sum_of_products(heights, middle, middle) - area**2
        # A negative's placement squared grows, at each step that it passes, by the step's height times `doubled`.
        doubled = self.levels[1:] + self.levels[:-1]
        squares = 1 - _sum_of_products(heights, doubled, middle)
        if self.end is not self.start:
            squares -= _sum_of_products(heights, heights, self.end - self.start) / 4
        among_negatives = squares - (1 - area) ** 2
        value = area if high_is_positive else 1 - area
        if min(self.positives, self.negatives) < 2 or among_positives + among_negatives < 1e-13:
            return Estimate(value=value)
        variance = max(among_positives, 0) / (self.positives - 1) + max(among_negatives, 0) / (self.negatives - 1)
        _, low, high = normal_interval(value, variance)
        return Estimate(value=value, low=max(float(low), 0), high=min(float(high), 1))

    def tpr_at(self, fpr: Array, high_is_positive: bool) -> Array:
        """The usual curve, at the top of any vertical step."""
        if high_is_positive:
            # 1 - 0.9 is under 0.1 in floating point, and would miss a step that sits on the grid.
            shares = np.round(1 - fpr, 12)
            step = np.searchsorted(self.end, shares, side="left")
        else:
            shares = fpr
            step = np.searchsorted(self.start, shares, side="right") - 1
        step = np.clip(step, 0, len(self.start) - 1)
        start, width = self.start[step], self.end[step] - self.start[step]
        passed = shares > start if high_is_positive else shares >= start
        climbed = np.clip(np.divide(shares - start, width, out=passed.astype(float), where=width > 0), 0, 1)
        level = self.levels[step] + climbed * (self.levels[step + 1] - self.levels[step])
        return 1 - level if high_is_positive else level


def _sum_of_products(*arrays: Array) -> float:
    """In one pass with no temporary array, and in the same order whatever the number of threads."""
    return float(np.einsum(",".join("i" * len(arrays)) + "->", *arrays))
