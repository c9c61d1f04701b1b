"""A shallow tree that splits people by a ratio of sums, such as an error rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairreport.analysis.features.rows import BinnedColumn
from fairreport.results.features import Condition
from fairreport.stats import Array

_DEPTH = 3

# By column's place, a mask of the codes that a leaf lets in.
Leaf = dict[int, Array]


class Split(NamedTuple):
    """A split of a node. `evidence` is its chi-square, less what the best of so many tries would show by chance."""

    evidence: float
    column: int
    side: Array


@dataclass(frozen=True)
class Tree:
    """`sums` is 3 × rows: a ratio's top, its bottom, and the people. `noise` is top's variance a unit of bottom."""

    columns: Sequence[BinnedColumn]
    sums: Array
    noise: float
    fewest: int

    def leaves(self, rows: Array, path: Leaf, depth: int = 0) -> list[Leaf]:
        """A weak split is kept only if it leads to a strong one."""
        split = self._best_split(rows) if depth < _DEPTH else None
        if split is None:
            return [path]
        codes, found = self.columns[split.column].codes[rows], []
        for side in (split.side, ~split.side):
            narrowed = {**path, split.column: side & path.get(split.column, True)}
            found += self.leaves(rows[side[codes]], narrowed, depth + 1)
        return found if len(found) > 2 or split.evidence > 0 else [path]

    def trimmed(self, leaf: Leaf, rows: Array, fewest: int) -> Leaf:
        """Without the levels that have hardly anyone in the leaf, since naming them would claim too much."""
        rows, leaf = rows[members(self.columns, leaf, rows)], dict(leaf)
        for place in leaf:
            if (column := self.columns[place]).cuts is None:
                leaf[place] = np.bincount(column.codes[rows], self.sums[2, rows], column.width) >= fewest
        return leaf

    def _best_split(self, rows: Array) -> Split | None:
        by_row, splits = self.sums.take(rows, axis=1), []
        for place, column in enumerate(self.columns):
            codes = column.codes[rows].astype(np.intp)
            sums = np.array([np.bincount(codes, array, column.width) for array in by_row])
            sides = _candidate_sides(column, sums)
            inside, whole = sums @ sides.T, sums.sum(axis=1, keepdims=True)
            outside = whole - inside
            able = (np.minimum(inside[2], outside[2]) >= self.fewest) & (np.minimum(inside[1], outside[1]) > 0)
            if not able.any():
                continue
            inside, outside = inside[:, able], outside[:, able]
            gap = inside[0] / inside[1] - outside[0] / outside[1]
            chi_square = gap**2 / (self.noise * (1 / inside[1] + 1 / outside[1]))
            # Levels put in order by their own rates can be split in any way, so each adds to the tries.
            tries = math.log(len(sides)) if column.cuts is not None else 0.4 * np.count_nonzero(sums[2])
            allowance = 2 * (tries + math.log(len(self.columns))) + 3
            splits.append(Split(float(chi_square.max()) - allowance, place, sides[able][chi_square.argmax()]))
        return max(splits, key=lambda split: split.evidence, default=None)


def _candidate_sides(column: BinnedColumn, sums: Array) -> Array:
    """Candidates × codes. Bands split at a cut, with gaps on either side; levels split in the order of their rates."""
    codes, present = np.arange(column.width), sums[1] > 0
    if column.cuts is None:
        falling = codes[present][np.argsort(-sums[0, present] / sums[1, present], kind="stable")]
        rank = np.full(column.width, column.width)
        rank[falling] = np.arange(len(falling))
        return rank <= np.arange(len(falling))[:, None]
    below = codes <= codes[:-1, None]
    return np.vstack([below, below | (codes == codes[-1])]) if present[-1] else below


def members(columns: Sequence[BinnedColumn], leaf: Leaf, rows: Array | slice) -> Array:
    return np.logical_and.reduce([side[columns[place].codes[rows]] for place, side in leaf.items()])


def condition(column: BinnedColumn, side: Array) -> Condition:
    """A side in words. It names only codes that somebody has, and never a rare value."""
    occurs = np.bincount(column.codes, minlength=column.width) > 0
    common = {"column": column.name, "protected": column.protected}
    inside = np.flatnonzero((side & occurs)[:-1])
    if not len(inside):
        return Condition(**common, kind="missing")
    common["or_missing"] = bool(side[-1] and occurs[-1])
    if column.cuts is not None:
        edges, bands = [None, *column.cuts.tolist(), None], np.flatnonzero(side[:-1])
        return Condition(**common, kind="range", low=edges[bands[0]], high=edges[bands[-1] + 1])
    if inside[-1] == len(column.levels):
        left_out = np.flatnonzero((~side & occurs)[:-2])
        return Condition(**common, kind="none_of", values=tuple(column.levels[code] for code in left_out))
    return Condition(**common, kind="one_of", values=tuple(column.levels[code] for code in inside))
