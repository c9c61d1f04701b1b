"""Groups' rates or means in each level of a column, ready to be pooled over the levels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fairreport.analysis.measures import Mean, Measure, Rate
from fairreport.analysis.measures.mantel_haenszel import mantel_haenszel
from fairreport.results.strata import MantelHaenszel
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.pooling import Standardised, standardise

# A cell with fewer people says too little about its own variance, and borrows one.
OWN_VARIANCE = 10


@dataclass(frozen=True)
class LevelFigures(ABC):
    """Each array is groups × levels. `weight` is a figure's denominator, and 0 where it has none."""

    value: Array
    variance: Array
    weight: Array
    effective_size: Array

    # Whether one ratio in every level gives wider gaps where the figures are higher.
    gaps_scale: ClassVar[bool]

    def of(self, groups: Sequence[int], levels: Array | slice) -> Self:
        return replace(self, **{name: array[list(groups)][:, levels] for name, array in vars(self).items()})

    def standardised(self) -> Standardised:
        """Two groups' figures over their common mix of levels."""
        return standardise(self.value, self.variance, self.weight.sum(axis=0))

    @property
    def shared_weights(self) -> Array:
        """Mantel-Haenszel's, which favour the levels where both groups are common."""
        return self.weight.prod(axis=0) / self.weight.sum(axis=0)

    def mantel_haenszel(self, sampled: float | None) -> MantelHaenszel | None:
        return None

    @abstractmethod
    def steadied(self) -> Self:
        """Two groups' figures, with variances that thin levels cannot make too small."""

    @abstractmethod
    def measure(self) -> Measure:
        """Two groups' standardised figures."""

    def _pooled(self) -> tuple[Array, Array, Array]:
        """The mix of levels, and each group's figure and variance over it."""
        mix = self.weight.sum(axis=0) / self.weight.sum()
        return mix, np.array(self.standardised()[:2]), (self.variance * mix**2).sum(axis=1)


@dataclass(frozen=True)
class LevelRates(LevelFigures):
    hits: Array

    gaps_scale = False

    def mantel_haenszel(self, sampled: float | None) -> MantelHaenszel:
        return mantel_haenszel(self.hits, self.effective_size, sampled)

    def steadied(self) -> Self:
        """A small cell's rate takes the variance of the two groups' rate together in its level."""
        size, people = self.effective_size, self.effective_size.sum(axis=0)
        rate = self.hits.sum(axis=0) / people
        borrowed = rate * (1 - rate) * people / np.maximum(people - 1, 1) / size
        return replace(self, variance=np.where(size < OWN_VARIANCE, borrowed, self.variance))

    def measure(self) -> Rate:
        mix, value, variance = self._pooled()
        # Weights that add up to 1 can carry a rate of 100% just past it.
        value = np.round(value, 14)
        varies = (variance > 0) & (value > 0) & (value < 1)
        size = np.where(varies, divide(value * (1 - value), variance), 1 / (mix**2 / self.effective_size).sum(axis=1))
        return Rate(value * size, size, self.weight.sum(axis=1))


@dataclass(frozen=True)
class LevelMeans(LevelFigures):
    """`deviation` and `has_ratio` are those of each whole group, repeated for every level."""

    deviation: Array
    has_ratio: Array

    gaps_scale = True

    def steadied(self) -> Self:
        """Thin levels vary at least as much as their gaps stray from the common one, or one amount could settle all."""
        thin, gaps = (self.effective_size < OWN_VARIANCE).any(axis=0), self.value[0] - self.value[1]
        if not thin.any():
            return self
        mix, common = self.weight.sum(axis=0)[thin] ** 2, np.average(gaps, weights=self.shared_weights)
        seen, expected = mix @ (gaps[thin] - common) ** 2, mix @ self.variance.sum(axis=0)[thin]
        return replace(self, variance=self.variance + thin * max(seen - expected, 0) / mix.sum() / 2)

    def measure(self) -> Mean:
        _, value, variance = self._pooled()
        size, weight = self.effective_size.sum(axis=1), self.weight.sum(axis=1)
        return Mean(value, variance, size, weight, self.deviation[:, 0], self.has_ratio[:, 0])
