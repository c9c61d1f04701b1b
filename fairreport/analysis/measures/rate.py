"""A share of people, such as a selection rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fairreport.results.reasons import Reason
from fairreport.results.tables import Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, divide, koopman, newcombe, wilson
from fairreport.stats.significance import fisher, pooled_z


@dataclass(frozen=True)
class Rate:
    """`hits` out of `effective_size`: the counts, or for a weighted rate those of a sample that is as precise."""

    hits: Array
    effective_size: Array
    weight: Array

    undefined: ClassVar[Mapping[Scale, Reason]] = {
        "ratio": "reference_rate_0",
        "complement": "reference_rate_100",
    }

    @classmethod
    def of(cls, hits: ArrayLike, people: ArrayLike) -> Self:
        return cls(np.asarray(hits), np.asarray(people), np.asarray(people))

    @property
    def value(self) -> Array:
        return divide(self.hits, self.effective_size)

    @property
    def comparable(self) -> Array:
        return self.effective_size > 0

    def estimates(self) -> Interval:
        return wilson(self.hits, self.effective_size)

    def gaps(self, one: Array, other: Array) -> dict[Scale, Array]:
        hits, size, their_hits, their_size = self._table(one, other)
        return {
            "ratio": divide(hits * their_size, their_hits * size),
            "complement": divide((size - hits) * their_size, (their_size - their_hits) * size),
            "difference": divide(hits, size) - divide(their_hits, their_size),
        }

    def intervals(self, one: Array, other: Array) -> dict[Scale, Interval]:
        table = hits, size, their_hits, their_size = self._table(one, other)
        both_ways = koopman([hits, size - hits], size, [their_hits, their_size - their_hits], their_size)
        return {"ratio": both_ways.at(0), "complement": both_ways.at(1), "difference": newcombe(*table)}

    def z(self, one: Array, other: Array) -> Array:
        return np.nan_to_num(pooled_z(*self._table(one, other)))

    def p_values(self, one: Array, other: Array) -> Array:
        """Fisher's exact test, on the nearest whole people."""
        tables = np.rint(np.stack(self._table(one, other), axis=-1)).tolist()
        return np.array([fisher(*table) for table in tables], float)

    def _table(self, one: Array, other: Array) -> tuple[Array, Array, Array, Array]:
        hits, size = np.asarray(self.hits, float), np.asarray(self.effective_size, float)
        return hits[one], size[one], hits[other], size[other]
