"""The error that the subgroup search measures, inside a leaf and outside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairreport.analysis.features.people import Binned
from fairreport.analysis.features.tree import Tree
from fairreport.analysis.measures import Mean, Rate
from fairreport.analysis.study import Study
from fairreport.stats import Array
from fairreport.stats.intervals import Interval
from fairreport.stats.pooling import two_sided


class Contrast(NamedTuple):
    """A leaf against everyone else, in one half. `worse` says that it is worse off, by more than the limit."""

    n: int
    value: Interval
    others: Interval
    p_value: float
    worse: bool
    affected: float


@dataclass(frozen=True)
class Errors:
    """The measure, as a ratio of sums: each person in these `rows` adds `top` above the line, and `bottom` below."""

    study: Study
    rows: Array
    top: Array
    bottom: Array

    def noise(self, count: Array) -> float:
        below = (count * self.bottom).sum()
        if not below > 0:
            return 0.0
        return float((count * (self.top - self.bottom * (count * self.top).sum() / below) ** 2).sum() / below)

    def tree(self, columns: Sequence[Binned], count: Array, fewest: int) -> Tree:
        """`count` has an entry for every row, not only for `rows`."""
        sums, own = np.zeros((3, len(count))), count[self.rows]
        sums[:, self.rows] = self.top * own, self.bottom * own, own
        return Tree(columns, sums[0], sums[1], sums[2], self.noise(own), fewest)

    def contrast(self, inside: Array, count: Array) -> Contrast | None:
        def sums(by_row: Array | float) -> Array:
            return np.bincount(~inside, count * by_row, 2)

        people, top, bottom = sums(1), sums(self.top), sums(self.bottom)
        if people.min() < max(self.study.settings.min_group, 2) or not bottom.min() > 0:
            return None
        pair, tolerance = (np.array([0]), np.array([1])), self.study.tolerance
        if self.study.amounts:
            means = Mean.of(
                top, bottom, (sums(self.top**2), sums(self.top * self.bottom), sums(self.bottom**2)), people
            )
            both, gap = means.estimates(), means.value[0] - means.value[1]
            # A leaf that happens to have no large claim looks certain by its own variance, so everyone's is a floor.
            variance = np.maximum(means.variance, self.noise(count) / bottom).sum()
            p_value = two_sided(gap / math.sqrt(variance)) if variance > 0 else 1.0
            wide = means.value.max() > 0 and tolerance.is_beyond("predictive_parity", means.gaps(*pair))[0]
            worse = wide and (gap < 0) == self.study.settings.harm
        else:
            # Kish's effective size, so that weights add no certainty. With no weights, these are the counts.
            scale = bottom / sums(self.bottom**2)
            rates = Rate(np.minimum(top, bottom) * scale, bottom * scale, bottom)
            both, p_value = rates.estimates(), float(rates.p_values(*pair)[0])
            gap = both.value[0] - both.value[1]
            worse = gap > 0 and tolerance.is_beyond("predictive_equality", rates.gaps(*pair))[0]
        return Contrast(int(people[0]), both.at(0), both.at(1), p_value, bool(worse), float(abs(gap) * bottom[0]))
