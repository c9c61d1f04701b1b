"""Reduce clean rows to the Tally's cells."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairreport.inputs.clean.labels import Labels
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally import AMOUNT_SUMS, REST_SUMS, Run
from fairreport.stats import Array

# Cells are counted directly while there are at most this many possible ones, and hashed beyond.
_MOST_DIRECT = 1 << 22
# Rows are visited in blocks that fit the processor's cache.
_BLOCK = 1 << 16
# Each term of a sum is kept to this many bits below the largest term.
_SUM_BITS = 84


@dataclass(frozen=True)
class Cells:
    """`parts` holds each cell's value of each key; a row's cell is `place[key[row]]`."""

    parts: list[Array]
    count: Array
    key: Array
    place: Array
    people: Array | None

    @cached_property
    def of_row(self) -> Array:
        return self.place.astype(np.min_scalar_type(len(self.count)))[self.key]

    def by_cell(self, *columns: Array | None) -> list[Any]:
        """Copies of the columns with their rows cell by cell. Sorting a block at a time keeps the work in cache."""
        pairs = [(column, np.empty_like(column)) for column in columns if column is not None]
        cursors = self.starts.copy()
        step = max(_BLOCK, 1000 * len(self.count))
        for start in range(0, len(self.key), step):
            cells = self.of_row[start : start + step]
            order = np.argsort(cells, kind="stable")  # A radix sort, for small integers.
            sizes = np.bincount(cells, minlength=len(cursors))
            places = np.repeat(cursors - np.cumsum(sizes) + sizes, sizes) + np.arange(len(cells))
            for column, copy in pairs:
                copy[places] = column[start : start + step].take(order)
            cursors += sizes
        copies = (copy for _, copy in pairs)
        return [None if column is None else next(copies) for column in columns]

    @cached_property
    def starts(self) -> Array:
        sizes = self.count if self.people is None else np.bincount(self.of_row)
        return np.cumsum(sizes) - sizes

    def runs(self, values: Array) -> list[Run]:
        """Each cell's values in order, without NaN."""
        values, people = self.by_cell(values, self.people)
        values += 0  # -0.0 becomes 0.0, so that row order cannot pick between them.
        ends = [*self.starts[1:].tolist(), len(values)]
        spans = [slice(start, end) for start, end in zip(self.starts.tolist(), ends, strict=True)]
        batches = [spans[start::4] for start in range(4)]
        done = in_threads(lambda batch: [_run(values, people, span) for span in batch], batches, len(values))
        return [done[cell % 4][cell // 4] for cell in range(len(spans))]

    def sums(self, amount: Array, actual: Array | None, exposure: Array | None, extreme: float) -> dict[str, Array]:
        """The Tally's sums, from the amounts of single rows."""
        people, *factors = self.by_cell(self.people, amount, actual, exposure)
        ordered = dict(zip("xyw", factors, strict=True))
        ordered["r"] = ordered["x"] != extreme
        if actual is not None:
            unknown = np.isnan(ordered["y"])
            ordered["e"] = np.abs(ordered["x"] - ordered["y"])
            ordered["e"][unknown] = ordered["y"][unknown] = 0

        def total(letters: str) -> Array:
            if {"y", "e"} & set(letters) and actual is None:
                return np.zeros(len(self.count))
            if not letters:
                return self.count.astype(np.float64)
            return _exact_sums(product(ordered, letters), people, self.starts, int(self.count.sum()))

        sums = amount_sums(total, exposure is not None, len(amount))
        rest = in_threads(total, ["r" + _letters(name, exposure is not None) for name in REST_SUMS], len(amount))
        return sums | self._extreme_sums(amount == extreme, rest)

    def merged_sums(self, sums: Mapping[str, Array], is_extreme: Array) -> dict[str, Array]:
        """The Tally's sums, from an engine's sums for each row of its summary."""
        rest = [np.bincount(self.of_row, np.where(is_extreme, 0, sums[name])) for name in REST_SUMS]
        merged = {name: np.bincount(self.of_row, terms) for name, terms in sums.items()}
        return merged | self._extreme_sums(is_extreme, rest)

    def _extreme_sums(self, is_extreme: Array, rest: Sequence[Array]) -> dict[str, Array]:
        people = None if self.people is None else self.people[is_extreme]
        holders = np.bincount(self.of_row[is_extreme], people, len(self.count)).astype(np.float64)
        return {"extreme_n": holders} | {f"rest_{name}": sums for name, sums in zip(REST_SUMS, rest, strict=True)}


def amount_sums(total: Callable[[str], Any], has_exposure: bool, rows: int = 0) -> dict[str, Any]:
    """Each of AMOUNT_SUMS, from a function of its factors' letters. Without an exposure, several are the same."""
    letters = {name: _letters(name, has_exposure) for name in AMOUNT_SUMS}
    needed = list(dict.fromkeys(letters.values()))
    totals = dict(zip(needed, in_threads(total, needed, rows), strict=True))
    return {name: totals[letters[name]] for name in AMOUNT_SUMS}


def _letters(name: str, has_exposure: bool) -> str:
    return name if has_exposure else name.replace("w", "")


def product(factors: Mapping[str, Any], letters: str) -> Any:
    return math.prod((factors[letter] for letter in letters), start=1.0)


def _run(values: Array, people: Array | None, span: slice) -> Run:
    values = values[span]
    if people is None:
        values.sort()
    else:
        order = np.argsort(values)
        values, people = values[order], people[span][order]
    scored = slice(np.searchsorted(values, np.nan) if np.isnan(values[-1]) else None)
    return Run.of_sorted(values[scored], None if people is None else people[scored])


def _exact_sums(terms: Array, people: Array | None, starts: Array, total: int) -> Array:
    """Sums that do not depend on the order of the terms, which are overwritten.

    Each term is cut into pieces on fixed grids, so coarse that no sum of `total` pieces is ever rounded.
    """
    bits = 52 - total.bit_length()
    exponent = math.frexp(max(terms.max(), -terms.min()))[1]
    sums, piece = np.zeros(len(starts)), np.empty_like(terms)
    for step in range(1, math.ceil(_SUM_BITS / bits) + 1):
        # Adding and removing a large number rounds to multiples of its last bit.
        large = math.ldexp(1.5, exponent - step * bits + 52)
        np.subtract(np.add(terms, large, out=piece), large, out=piece)
        terms -= piece
        sums += np.add.reduceat(piece if people is None else piece * people, starts)
    return sums


def find_cells(keys: Sequence[Labels | Array], people: Array | None) -> Cells:
    """Cells in the order of the keys. A key that is an array holds 1, 0 or UNKNOWN."""
    sizes = [len(key.names) + 1 if isinstance(key, Labels) else 3 for key in keys]
    possible = math.prod(sizes)
    if possible > _MOST_DIRECT:
        return _sparse_cells(keys, sizes, people)
    kind = np.min_scalar_type(possible)
    lookups = [(key.lookup + 1).astype(kind) if isinstance(key, Labels) else None for key in keys]
    raws = [key.raw if isinstance(key, Labels) else key for key in keys]
    combined, counts = np.zeros(len(raws[0]), kind), np.zeros(possible, np.int64)
    step = max(_BLOCK, possible)
    for start in range(0, len(combined), step):
        rows = slice(start, start + step)
        block = combined[rows]
        for raw, lookup, size in zip(raws, lookups, sizes, strict=True):
            block *= size
            block += (raw[rows] + 1).astype(kind) if lookup is None else lookup.take(raw[rows])
        counts += np.bincount(block, None if people is None else people[rows], possible).astype(np.int64, copy=False)
    filled = np.flatnonzero(counts)
    parts = [part - 1 for part in np.unravel_index(filled, sizes)]
    return Cells(parts, counts[filled], combined, np.cumsum(counts > 0) - 1, people)


def _sparse_cells(keys: Sequence[Labels | Array], sizes: list[int], people: Array | None) -> Cells:
    codes = [(key.lookup[key.raw] if isinstance(key, Labels) else key).astype(np.int64) for key in keys]
    combined, possible = np.zeros(len(codes[0]), np.int64), 1
    for code, size in zip(codes, sizes, strict=True):
        if possible * size >= 2**62:
            combined, uniques = pd.factorize(combined, sort=True)
            possible = len(uniques)
        combined, possible = combined * size + code + 1, possible * size
    combined, uniques = pd.factorize(combined, sort=True)
    rows = np.empty(len(uniques), np.intp)
    rows[combined] = np.arange(len(combined))
    count = np.bincount(combined, people).astype(np.int64)
    return Cells([code[rows] for code in codes], count, combined, np.arange(len(uniques)), people)
