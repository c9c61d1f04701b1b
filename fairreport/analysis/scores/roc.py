"""Exact ROC curves, and the area under them with DeLong's interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.pooling import normal_interval


class WeightedScores(NamedTuple):
    """Distinct scores in rising order, with the sum of people's weights at each, and the sum of their squares."""

    values: Array
    weights: Array
    squares: Array
    people: int

    @classmethod
    def merge(cls, cells: Sequence[tuple[SortedScores, int, float]], outcome: int) -> Self:
        runs = [(run, weight) for run, own, weight in cells if own == outcome and len(run.values)]
        values, place = np.unique(np.concatenate([run.values for run, _ in runs]), return_inverse=True)
        weights, squares = (
            np.bincount(place, np.concatenate([run.people * weight**power for run, weight in runs])) for power in (1, 2)
        )
        return cls(values, weights, squares, sum(run.total for run, _ in runs))

    @property
    def effective(self) -> int:
        """Kish's effective sample size: the number of unweighted people who would be as precise."""
        return round(float(self.weights.sum() ** 2 / self.squares.sum()))

    @property
    def shares(self) -> Array:
        """The share of the weight before each value, and then 1."""
        sums = np.concatenate(([0], np.cumsum(self.weights)))
        return sums / sums[-1]

    def variance_among(self, other: "WeightedScores") -> float:
        """These people's part of DeLong's variance: that of the weighted mean of their placements among the others."""
        shares = other.shares
        below, up_to = np.searchsorted(other.values, self.values), np.searchsorted(other.values, self.values, "right")
        placements = (shares[below] + shares[up_to]) / 2
        distances = placements - np.average(placements, weights=self.weights)
        variance = _sum_of_products(self.squares, distances, distances) / float(self.weights.sum()) ** 2
        return variance * self.people / max(self.people - 1, 1)


@dataclass(frozen=True)
class RocSteps:
    """An ROC curve as steps, one for each distinct score among those with the outcome, from the lowest score up.

    Step i takes the share of positives from levels[i] to levels[i + 1], while the share of negatives goes from
    start[i] to end[i]; those two differ only at a tie. If high scores predict the outcome, this is the usual curve
    turned through 180 degrees, which changes no area between curves.

    `positives` and `negatives` count people, never weights. `weighted` has both sides, if their weights differ.
    `sampled` is the AUC's variance under sampling weights or clusters.
    """

    levels: Array
    start: Array
    end: Array
    positives: int
    negatives: int
    weighted: tuple[WeightedScores, WeightedScores] | None = None
    sampled: float | None = None

    @classmethod
    def of(cls, yes: SortedScores, no: SortedScores) -> Self:
        """Both runs must hold someone."""
        levels, negatives = yes.before(np.arange(len(yes.values) + 1)), no.before(np.array(len(no.values))).item()
        places = np.searchsorted(no.values, yes.values)
        tied = no.values.take(places, mode="clip") == yes.values
        start = no.before(places) / negatives
        end = no.before(places + tied) / negatives if tied.any() else start
        return cls(levels / levels[-1], start, end, levels[-1].item(), negatives)

    @classmethod
    def of_weighted(cls, cells: Sequence[tuple[SortedScores, int, float]]) -> Self:
        """Each run comes with its outcome, and the weight of one of its people."""
        yes, no = WeightedScores.merge(cells, 1), WeightedScores.merge(cells, 0)
        places, shares = np.searchsorted(no.values, yes.values), no.shares
        tied = no.values.take(places, mode="clip") == yes.values
        start = shares[places]
        return cls(yes.shares, start, shares[places + tied] if tied.any() else start, yes.people, no.people, (yes, no))

    @cached_property
    def effective(self) -> tuple[int, int]:
        """The numbers of positives and negatives that set the curve's precision."""
        if self.sampled:
            share = min(self._plain_variance / self.sampled, 1)
            return max(round(self.positives * share), 1), max(round(self.negatives * share), 1)
        if self.weighted is None:
            return self.positives, self.negatives
        return self.weighted[0].effective, self.weighted[1].effective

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
        value, variance = self._area if high_is_positive else 1 - self._area, self._plain_variance
        if not variance:
            return Estimate(value=value)
        if self.sampled:
            variance = self.sampled
        elif self.weighted:
            yes, no = self.weighted
            variance = yes.variance_among(no) + no.variance_among(yes)
        _, low, high = normal_interval(value, variance)
        return Estimate(value=value, low=max(float(low), 0), high=min(float(high), 1))

    @cached_property
    def _area(self) -> float:
        return min(_sum_of_products(np.diff(self.levels), self.middle), 1.0)

    @cached_property
    def _plain_variance(self) -> float:
        """DeLong's: that of each person's placement among the people with the other outcome. 0 if there is none."""
        heights, middle, area = np.diff(self.levels), self.middle, self._area
        among_positives = _sum_of_products(heights, middle, middle) - area**2
        # A negative's placement squared grows, at each step that it passes, by the step's height times `doubled`.
        doubled = self.levels[1:] + self.levels[:-1]
        squares = 1 - _sum_of_products(heights, doubled, middle)
        if self.end is not self.start:
            squares -= _sum_of_products(heights, heights, self.end - self.start) / 4
        among_negatives = squares - (1 - area) ** 2
        if min(self.positives, self.negatives) < 2 or among_positives + among_negatives < 1e-13:
            return 0.0
        return max(among_positives, 0) / (self.positives - 1) + max(among_negatives, 0) / (self.negatives - 1)


def _sum_of_products(*arrays: Array) -> float:
    """In one pass with no temporary array, and in the same order whatever the number of threads."""
    return float(np.einsum(",".join("i" * len(arrays)) + "->", *arrays))
