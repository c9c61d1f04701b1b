"""Scores in rising order: one run of them, and a run for each of a Tally's cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fairreport.settings import PositiveWhen
from fairreport.stats import Array

View = Literal["by_row", "weighted", "by_head"]

# A visit to one cell in Python costs about as much as numpy's pass over a thousand scores.
_VALUES_A_VISIT = 1000
_ALWAYS_FEW = 256


def are_few(cells: int, values: int) -> bool:
    """Whether to visit each cell is quicker than to pass over every score."""
    return cells <= max(_ALWAYS_FEW, values // _VALUES_A_VISIT)


@dataclass(frozen=True)
class SortedScores:
    """Distinct scores in rising order, with the people at each. `weights` is None when each has one person.

    Values are float64, or float32 if the data was: cut-offs are then compared in float32.
    mass, heads: at each, the sum of the sampling weights, and of the rows' shares of a person; None if there are none.
    """

    values: Array
    weights: Array | None = None
    mass: Array | None = None
    heads: Array | None = None

    @classmethod
    def of_sorted(cls, values: Array, weights: Array | None = None, *others: Array | None) -> Self:
        """Collapse ties, so that the same people always give the same SortedScores. `others` are mass and heads."""
        is_new = np.empty(len(values), bool)
        is_new[:1] = True
        np.not_equal(values[1:], values[:-1], out=is_new[1:])
        if is_new.all():
            return cls(values, None if weights is None or (weights == 1).all() else weights, *others)
        return cls(values, weights, *others).collapsed(np.flatnonzero(is_new))

    def collapsed(self, firsts: Array) -> Self:
        """Only the values at these places, each with the people up to the next."""
        people, *others = (None if one is None else np.add.reduceat(one, firsts) for one in self._parts)
        people = np.diff(firsts, append=len(self.values)) if people is None else people
        return type(self)(self.values[firsts], people, *others)

    def at(self, places: Array | slice) -> Self:
        return type(self)(self.values[places], *(None if one is None else one[places] for one in self._parts))

    @property
    def _parts(self) -> tuple[Array | None, ...]:
        return self.weights, self.mass, self.heads

    @classmethod
    def merge(cls, runs: Sequence[Self]) -> Self:
        runs = [run for run in runs if len(run.values)]
        if len(runs) < 2:
            return runs[0] if runs else cls(np.empty(0))
        values = np.concatenate([run.values for run in runs])
        parts = [[getattr(run, name) for run in runs] for name in ("weights", "mass", "heads")]
        if all(one is None for part in parts for one in part):
            values.sort()
            return cls.of_sorted(values)
        order = np.argsort(values, kind="stable")
        parts[0] = parts[0] if all(one is None for one in parts[0]) else [run.people for run in runs]
        return cls.of_sorted(
            values[order], *(None if part[0] is None else np.concatenate(part)[order] for part in parts)
        )

    @property
    def by_row(self) -> "SortedScores":
        return self

    @property
    def weighted(self) -> "SortedScores":
        """The scores as estimates see them."""
        return self if self.mass is None else self._views[0]

    @property
    def by_head(self) -> "SortedScores":
        """The scores as disclosure sees them: a person with several rows counts once."""
        return self if self.heads is None else self._views[1]

    @cached_property
    def _views(self) -> "tuple[SortedScores, SortedScores]":
        return SortedScores(self.values, self.mass), SortedScores(self.values, self.heads)

    @property
    def people(self) -> Array:
        return np.ones(len(self.values), np.int64) if self.weights is None else self.weights

    @property
    def total(self) -> Any:
        """A whole number, but for `weighted` and `by_head`."""
        return len(self.values) if self.weights is None else self.weights.sum().item()

    def before(self, positions: Array) -> Array:
        """How many people come before each position in `values`."""
        return positions if self.weights is None else self._before[positions]

    @cached_property
    def _before(self) -> Array:
        return np.concatenate(([0], np.cumsum(self.people)))

    def meeting(self, cutoffs: ArrayLike, positive_when: PositiveWhen) -> Array:
        """How many people get the positive decision at each cut-off."""
        cutoffs = np.asarray(cutoffs, self.values.dtype)
        tie_is_lower = positive_when in ("above", "at-most")
        lower = self.before(np.searchsorted(self.values, cutoffs, side="right" if tie_is_lower else "left"))
        return lower if positive_when in ("at-most", "below") else self.total - lower

    def quantiles(self, shares: ArrayLike) -> Array:
        """The lowest value at or under which each share of the people lies."""
        if self.weights is not None and self.weights.dtype.kind == "f":
            below = np.cumsum(self.weights)
            return self.values[np.searchsorted(below, np.asarray(shares) * below[-1] * (1 - 1e-12))]
        ranks = np.clip(np.ceil(np.asarray(shares) * self.total), 1, self.total).astype(np.int64)
        return self.values[ranks - 1 if self.weights is None else np.searchsorted(np.cumsum(self.weights), ranks)]


@dataclass(frozen=True)
class Runs:
    """Each cell's SortedScores, end to end in `flat`. Cell i has those from starts[i] up to starts[i + 1].

    Eight attributes make nearly as many cells as people, so ask for all the cells at once, and do not loop over them.
    """

    flat: SortedScores
    starts: Array

    @classmethod
    def of_sorted(cls, flat: SortedScores, starts: Array) -> Self:
        """Collapse ties within each cell."""
        is_new = np.ones(len(flat.values) + 1, bool)
        np.not_equal(flat.values[1:], flat.values[:-1], out=is_new[1:-1])
        is_new[starts] = True
        if is_new.all():
            return cls(flat, starts)
        firsts = np.flatnonzero(is_new)
        return cls(flat.collapsed(firsts[:-1]), np.searchsorted(firsts, starts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[SortedScores]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, cell: int) -> SortedScores:
        run = self.flat.at(slice(self.starts[cell], self.starts[cell + 1]))
        return replace(run, weights=None) if run.weights is not None and (run.weights == 1).all() else run

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @cached_property
    def totals(self) -> Array:
        """By cell, the rows with a score."""
        return self.lengths if self.flat.weights is None else self.sum(self.flat.weights)

    @cached_property
    def masses(self) -> Array:
        return self.totals if self.flat.mass is None else self.sum(self.flat.mass)

    @cached_property
    def heads(self) -> Array:
        return self.totals if self.flat.heads is None else self.sum(self.flat.heads)

    @cached_property
    def ends(self) -> Array:
        """Each cell's two lowest scores, and its highest."""
        first, last = self.starts[:-1][self.lengths > 0], self.starts[1:][self.lengths > 0] - 1
        return self.flat.values[np.concatenate([first, np.minimum(first + 1, last), last])]

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.flat.values)

    @cached_property
    def ranks(self) -> Array:
        """Each value's place in `distinct`."""
        return np.searchsorted(self.distinct, self.flat.values)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """By cell, the weighted sum of the scores, and that of their squared distances from the cell's mean."""
        values, weights = self.flat.values, self.flat.weighted.weights
        total = self.sum(values if weights is None else values * weights, float)
        apart = self.spread(total / np.where(self.masses > 0, self.masses, 1))
        np.square(np.subtract(apart, values, out=apart), out=apart)
        return total, self.sum(apart if weights is None else apart * weights)

    def sum(self, by_value: Array, dtype: type | None = None) -> Array:
        sums, filled = np.zeros(len(self), dtype or by_value.dtype), self.lengths > 0
        sums[filled] = np.add.reduceat(by_value, self.starts[:-1][filled], dtype=dtype)
        return sums

    def spread(self, by_cell: Array) -> Array:
        return np.repeat(by_cell, self.lengths)

    def where(self, kept: Array) -> "Runs":
        """The same cells, with only the values that a mask picks."""
        places = np.flatnonzero(kept)
        return Runs(self.flat.at(places), np.searchsorted(places, self.starts))

    def take(self, cells: Array) -> "Runs":
        starts = np.append(0, np.cumsum(lengths := self.lengths[cells]))
        return Runs(self.flat.at(np.repeat(self.starts[cells] - starts[:-1], lengths) + np.arange(starts[-1])), starts)

    def by(self, key_of: Array, keys: int) -> list[list[SortedScores]]:
        """For each key, runs that together hold its cells' scores. A cell whose key is negative is left out."""
        count, found = int(np.count_nonzero(kept := key_of >= 0)), [list[SortedScores]() for _ in range(keys)]
        if are_few(count, len(self.flat.values)):
            for cell in np.flatnonzero(kept).tolist():
                found[key_of[cell]].append(self[cell])
            return found
        if 8 * count < len(self):
            return self.take(cells := np.flatnonzero(kept)).by(key_of[cells], keys)
        rising, cell_of = self._rising
        # numpy sorts narrow integers by counting.
        key = np.where(key_of < 0, keys, key_of).astype(np.min_scalar_type(keys)).take(cell_of)
        values, ranks = self._ties
        if ranks is not None and (size := (keys + 1) * len(values)) < len(key):
            # Many ties are quicker to count than to sort.
            people = np.bincount(np.multiply(key, len(values), dtype=np.intp) + ranks, rising.weights, size)[
                : -len(values)
            ]
            filled = np.flatnonzero(people)
            flat = SortedScores(values[filled % len(values)], people[filled].astype(np.int64))
            return [[run] for run in Runs(flat, np.searchsorted(filled, np.arange(keys + 1) * len(values)))]
        order = np.argsort(key, kind="stable")
        starts = np.searchsorted(key[order], np.arange(keys + 1, dtype=key.dtype))
        return [[run] for run in Runs.of_sorted(rising.at(order[: starts[-1]]), starts)]

    def in_bands(self, edges: Array, view: View) -> tuple[Array, Array, Array]:
        """A cell, a band and its people there, perhaps in several entries. Band i ends just under edges[i]."""
        edges = edges.astype(self.flat.values.dtype)
        if are_few(len(self), len(self.flat.values)):
            runs: Iterator[SortedScores] = (getattr(run, view) for run in self)
            below = [run.before(np.r_[0, np.searchsorted(run.values, edges), len(run.values)]) for run in runs]
            cells, bands = np.nonzero(people := np.diff(below))
            return cells, bands, people[cells, bands]
        rising, cells = self._rising
        sizes = np.diff(np.r_[0, np.searchsorted(rising.values, edges), len(cells)])
        return cells, np.repeat(np.arange(len(sizes)), sizes), getattr(rising, view).people

    def below(self, edges: Array) -> Array:
        """By cell, the rows under its own edge."""
        edges = edges.astype(self.flat.values.dtype)
        if are_few(len(self), len(self.flat.values)):
            return np.array([run.meeting(edge, "below") for run, edge in zip(self, edges, strict=True)])
        before = np.append(0, np.cumsum((self.flat.values < self.spread(edges)) * self.flat.people))
        return np.diff(before[self.starts])

    @cached_property
    def _ties(self) -> tuple[Array, Array | None]:
        """The distinct values and, if most are tied and people count alike, each rising value's place among them."""
        ties = SortedScores.of_sorted(self._rising[0].values)
        if 2 * len(ties.values) >= len(self.flat.values) or self.flat.mass is not None or self.flat.heads is not None:
            return ties.values, None
        return ties.values, np.repeat(np.arange(len(ties.values)), ties.people)

    @cached_property
    def _rising(self) -> tuple[SortedScores, Array]:
        """Every cell's values in one order, with ties kept apart, and each one's cell."""
        order = np.argsort(self.flat.values, kind="stable")
        return self.flat.at(order), self.spread(np.arange(len(self)))[order]
