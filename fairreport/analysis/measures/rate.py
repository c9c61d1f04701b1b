"""A share of people, such as a selection rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fairreport.analysis.measures.base import joined_correlations, pair_correlation
from fairreport.results.reasons import Reason
from fairreport.results.tables import Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, divide, koopman, newcombe, wilson
from fairreport.stats.sampling import overlap
from fairreport.stats.significance import fisher, pooled_z

_SCALES: tuple[Scale, ...] = ("ratio", "complement", "difference")


@dataclass(frozen=True)
class Rate:
    """`hits` out of `effective_size`: the counts, or for a weighted rate those of a sample that is as precise.

    correlation: how far each rate errs with each other one, where they share clusters; see `pair_correlation`.
    """

    hits: Array
    effective_size: Array
    weight: Array
    correlation: Array | None = None

    undefined: ClassVar[Mapping[Scale, Reason]] = {
        "ratio": "reference_rate_0",
        "complement": "reference_rate_100",
    }

    @classmethod
    def of(cls, hits: ArrayLike, people: ArrayLike) -> Self:
        return cls(np.asarray(hits), np.asarray(people), np.asarray(people))

    @classmethod
    def joined(cls, rates: Sequence[Self]) -> Self:
        hits, size, weight = (
            np.concatenate([getattr(one, name) for one in rates]) for name in ("hits", "effective_size", "weight")
        )
        return cls(hits, size, weight, joined_correlations([one.correlation for one in rates]))

    def of_rows(self, rows: Sequence[int]) -> "Rate":
        places = list(rows)
        correlation = None if self.correlation is None else self.correlation[np.ix_(places, places)]
        return Rate(self.hits[places], self.effective_size[places], self.weight[places], correlation)

    def where(self, kept: Array) -> Self:
        """The other rates become 0 out of 0."""
        return type(self)(self.hits * kept, self.effective_size * kept, self.weight, self.correlation)

    def complement(self) -> Self:
        return type(self)(self.effective_size - self.hits, self.effective_size, self.weight, self.correlation)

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
        known = self._known(one, other)
        ends = _intervals(self._tables(one, other)) if known is None else known
        return {scale: Interval(*ends[3 * place : 3 * place + 3]) for place, scale in enumerate(_SCALES)}

    @staticmethod
    def solve(asked: "Sequence[tuple[Rate, Array]]") -> None:
        """Work out ahead each figure's intervals and z against the place given for it. Hundreds take as long as one."""
        able = [np.flatnonzero(rate.comparable & rate.comparable[others]) for rate, others in asked]
        tables = [rate._tables(one, others[one]) for (rate, others), one in zip(asked, able, strict=True)]
        joined, start = np.concatenate(tables, axis=-1), 0
        solved = np.vstack([_intervals(joined), _z(joined[-1])])
        for (rate, others), one in zip(asked, able, strict=True):
            against, figures = np.full(len(others), -1), np.empty((len(solved), len(others)))
            against[one], figures[:, one] = others[one], solved[:, start : start + len(one)]
            rate._solved.append((against, figures))
            start += len(one)

    def _known(self, one: Array, other: Array) -> Array | None:
        """What `solve` has for these pairs: `_intervals`, and then z."""
        for against, figures in self._solved:
            if not np.count_nonzero(against[one] != other):
                return figures.take(one, axis=1)
        return None

    @cached_property
    def _solved(self) -> list[tuple[Array, Array]]:
        return []

    def z(self, one: Array, other: Array) -> Array:
        return _z(self._table(one, other)) if (known := self._known(one, other)) is None else known[-1]

    def p_values(self, one: Array, other: Array) -> Array:
        """Fisher's exact test, on the nearest whole people."""
        tables = np.rint(self._table(one, other).T).tolist()
        return np.array([fisher(*table) for table in tables], float)

    def _tables(self, one: Array, other: Array) -> Array:
        """One for each of _SCALES."""
        ratios = [rate._table(one, other, relative=True) for rate in (self, self.complement())]
        return np.array([*ratios, self._table(one, other)])

    def _table(self, one: Array, other: Array, relative: bool = False) -> Array:
        """Two independent samples whose difference, or with `relative` whose ratio, would be as precise as these."""
        hits, size = np.asarray(self.hits, float), np.asarray(self.effective_size, float)
        table = np.empty((4, *np.broadcast(one, other).shape))
        table[0], table[1], table[2], table[3] = hits[one], size[one], hits[other], size[other]
        if self.correlation is None:
            return table
        rate = np.nan_to_num(self.value)
        per_person = np.nan_to_num(divide(1, size * (rate if relative else 1)), posinf=0)
        variance, least = per_person**2 * size * rate * (1 - rate), per_person**2
        share = overlap(pair_correlation(self.correlation, one, other), variance[one], variance[other])
        # Pairs that always agree are no proof that they must, so one on each side is taken not to.
        return table / np.fmax(share, np.fmin(divide(least[one] + least[other], variance[one] + variance[other]), 1))


def _intervals(tables: Array) -> Array:
    """The value and the two limits on each scale in turn."""
    ratios = np.array(koopman(*tables[:2].swapaxes(0, 1)))
    return np.concatenate([ratios[:, 0], ratios[:, 1], newcombe(*tables[2])])


def _z(table: Array) -> Array:
    z = pooled_z(*table)
    return np.where(np.isnan(z), 0, z)
