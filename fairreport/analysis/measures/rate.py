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
        known = next((ends[..., one] for others, ends in self._solved if (others[one] == other).all()), None)
        ends = _intervals(self._tables(one, other)) if known is None else known
        return {scale: Interval(*own) for scale, own in zip(_SCALES, ends, strict=True)}

    @staticmethod
    def solve(asked: "Sequence[tuple[Rate, Array]]") -> None:
        """Work out ahead each figure's intervals against the place given for it. Hundreds take as long as one."""
        able = [np.flatnonzero(rate.comparable & rate.comparable[others]) for rate, others in asked]
        tables = [rate._tables(one, others[one]) for (rate, others), one in zip(asked, able, strict=True)]
        solved, start = _intervals(np.concatenate(tables, axis=-1)), 0
        for (rate, others), one in zip(asked, able, strict=True):
            against, ends = np.full(len(others), -1), np.empty((*solved.shape[:2], len(others)))
            against[one], ends[..., one] = others[one], solved[..., start : start + len(one)]
            rate._solved.append((against, ends))
            start += len(one)

    @cached_property
    def _solved(self) -> list[tuple[Array, Array]]:
        return []

    def z(self, one: Array, other: Array) -> Array:
        return np.where(np.isnan(z := pooled_z(*self._table(one, other))), 0, z)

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
    """As scales × ends × pairs."""
    ratios = np.array(koopman(*tables[:2].swapaxes(0, 1))).swapaxes(0, 1)
    return np.array([*ratios, newcombe(*tables[2])])
