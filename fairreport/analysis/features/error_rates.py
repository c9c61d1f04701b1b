"""The error that the subgroup search measures, inside a leaf and outside it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairreport.analysis.features.rows import BinnedColumn
from fairreport.analysis.features.tree import Tree
from fairreport.analysis.measures import Mean, Rate
from fairreport.analysis.study import Study
from fairreport.stats import Array
from fairreport.stats.intervals import Interval
from fairreport.stats.pooling import two_sided

_PAIR = np.array([0]), np.array([1])
# From a value for each row, its totals inside a leaf and outside it.
Sums = Callable[[Array | float], Array]


class LeafError(NamedTuple):
    """A leaf against everyone else, in one half. `worse` says that it is worse off, by more than the limit."""

    n: int
    value: Interval
    others: Interval
    p_value: float
    worse: bool
    affected: float


@dataclass(frozen=True)
class ErrorRate:
    """An error rate, as a ratio of sums: each person in these `rows` adds `top` above the line, and `bottom` below."""

    study: Study
    rows: Array
    top: Array
    bottom: Array

    def noise(self, count: Array) -> float:
        below = (count * self.bottom).sum()
        if not below > 0:
            return 0.0
        return float((count * (self.top - self.bottom * (count * self.top).sum() / below) ** 2).sum() / below)

    def tree(self, columns: Sequence[BinnedColumn], count: Array, fewest: int) -> Tree:
        """`count` has an entry for every row, not only for `rows`."""
        sums, own = np.zeros((3, len(count))), count[self.rows]
        sums[:, self.rows] = self.top * own, self.bottom * own, own
        return Tree(columns, sums, self.noise(own), fewest)

    def contrast(self, inside: Array, count: Array) -> LeafError | None:
        def sums(by_row: Array | float) -> Array:
            return np.bincount(~inside, count * by_row, 2)

        people, bottom = sums(1), sums(self.bottom)
        if people.min() < max(self.study.settings.min_group, 2) or not bottom.min() > 0:
            return None
        both, p_value, worse = self._tested(sums, count)
        affected = abs(both.value[0] - both.value[1]) * bottom[0]
        return LeafError(int(people[0]), both.at(0), both.at(1), p_value, worse, float(affected))

    def _tested(self, sums: Sums, count: Array) -> tuple[Interval, float, bool]:
        """The two figures, the p-value of their gap, and whether the leaf is worse off by more than the limit."""
        top, bottom = sums(self.top), sums(self.bottom)
        # Kish's effective size, so that weights add no certainty. With no weights, these are the counts.
        scale = bottom / sums(self.bottom**2)
        rates = Rate(np.minimum(top, bottom) * scale, bottom * scale, bottom)
        wide = self.study.tolerance.is_beyond("predictive_equality", rates.gaps(*_PAIR))[0]
        return rates.estimates(), float(rates.p_values(*_PAIR)[0]), bool(wide and rates.value[0] > rates.value[1])


class AmountErrorRate(ErrorRate):
    """Actual over predicted amounts."""

    def _tested(self, sums: Sums, count: Array) -> tuple[Interval, float, bool]:
        top, bottom = sums(self.top), sums(self.bottom)
        means = Mean.of(top, bottom, (sums(self.top**2), sums(self.top * self.bottom), sums(self.bottom**2)), sums(1))
        gap = means.value[0] - means.value[1]
        # A leaf that happens to have no large claim looks certain by its own variance, so everyone's is a floor.
        variance = np.maximum(means.variance, self.noise(count) / bottom).sum()
        p_value = two_sided(gap / math.sqrt(variance)) if variance > 0 else 1.0
        wide = means.value.max() > 0 and self.study.tolerance.is_beyond("predictive_parity", means.gaps(*_PAIR))[0]
        return means.estimates(), p_value, bool(wide and (gap < 0) == self.study.settings.harm)
