"""The Tally: all that an audit needs to know about the rows, reduced once to cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fairreport.settings import PositiveWhen
from fairreport.stats import Array

if TYPE_CHECKING:
    import pandas as pd


# The code of a group that was not recorded, and of an outcome that is not known.
UNKNOWN = -1

# A cell's sums, for amount x, outcome y, error e = |x - y| and exposure w (1 if there is none).
# Both y and e are 0 where the outcome is unknown.
# Those with w give weighted means and errors; those with w² give the variances of those means.
AMOUNT_SUMS = ("w", "wx", "wy", "wxx", "wyy", "wxy", "ww", "wwx", "wwy", "wwxx", "wwyy", "wwxy", "we", "wwe", "wwee")
# These are also summed over only the people who do not hold the most extreme amount.
REST_SUMS = ("w", "wx", "wxx")


@dataclass(frozen=True)
class SortedScores:
    """Distinct scores in rising order, with the people at each. `weights` is None when each has one person.

    Values are float64, or float32 if the data was: cut-offs are then compared in float32.
    """

    values: Array
    weights: Array | None = None

    @classmethod
    def of_sorted(cls, values: Array, weights: Array | None = None) -> Self:
        """Collapse ties, so that the same people always give the same SortedScores."""
        is_new = np.empty(len(values), bool)
        is_new[:1] = True
        np.not_equal(values[1:], values[:-1], out=is_new[1:])
        if is_new.all():
            return cls(values, None if weights is None or (weights == 1).all() else weights)
        starts = np.flatnonzero(is_new)
        people = np.diff(starts, append=len(values)) if weights is None else np.add.reduceat(weights, starts)
        return cls(values[starts], people)

    @classmethod
    def merge(cls, runs: Sequence[Self]) -> Self:
        runs = [run for run in runs if len(run.values)]
        if len(runs) < 2:
            return runs[0] if runs else cls(np.empty(0))
        values = np.concatenate([run.values for run in runs])
        if all(run.weights is None for run in runs):
            values.sort()
            return cls.of_sorted(values)
        order = np.argsort(values, kind="stable")
        return cls.of_sorted(values[order], np.concatenate([run.people for run in runs])[order])

    @property
    def people(self) -> Array:
        return np.ones(len(self.values), np.int64) if self.weights is None else self.weights

    @property
    def total(self) -> int:
        return len(self.values) if self.weights is None else int(self.weights.sum())

    def before(self, positions: Array) -> Array:
        """How many people come before each position in `values`."""
        return positions if self.weights is None else np.concatenate(([0], np.cumsum(self.weights)))[positions]

    def meeting(self, cutoffs: ArrayLike, positive_when: PositiveWhen) -> Array:
        """How many people get the positive decision at each cut-off."""
        cutoffs = np.asarray(cutoffs, self.values.dtype)
        tie_is_lower = positive_when in ("above", "at-most")
        lower = self.before(np.searchsorted(self.values, cutoffs, side="right" if tie_is_lower else "left"))
        return lower if positive_when in ("at-most", "below") else self.total - lower

    def quantiles(self, shares: ArrayLike) -> Array:
        """The lowest value at or under which each share of the people lies."""
        ranks = np.clip(np.ceil(np.asarray(shares) * self.total), 1, self.total).astype(np.int64)
        return self.values[ranks - 1 if self.weights is None else np.searchsorted(np.cumsum(self.weights), ranks)]


@dataclass(frozen=True)
class FeatureRows:
    """The used rows' `--feature` columns, in no particular order, for the steps that fit models.

    A column is float64 with NaN for gaps, or an unordered Categorical of text with sorted categories.
    `cell` is each row's place in the Tally, which gives its groups, outcome and decision.
    """

    features: "pd.DataFrame"
    cell: Array
    count: Array | None = None
    amount: Array | None = None
    actual: Array | None = None
    exposure: Array | None = None
    score: Array | None = None

    def take(self, rows: Array) -> "FeatureRows":
        arrays = {name: getattr(self, name) for name in ("cell", "count", "amount", "actual", "exposure", "score")}
        kept: dict[str, Any] = {name: None if array is None else array[rows] for name, array in arrays.items()}
        return FeatureRows(self.features.iloc[rows].reset_index(drop=True), **kept)


@dataclass(frozen=True)
class Tally:
    """One entry a non-empty cell, sorted by codes (in the order of `labels`), then outcome, then decision.

    labels: each group and stratum column's names, sorted (bands and ordered categories in their own order).
    codes: each cell's place in those names, or UNKNOWN.
    outcome: 1, 0 or UNKNOWN. For amounts, 1 if the outcome is known and UNKNOWN if not.
    decision: 1 or 0. For amounts, 0.
    runs: each cell's scores, or its amounts; None if there are neither.
    sums: for amounts, each of AMOUNT_SUMS by cell. Also "extreme_n", the people who hold the most extreme amount,
        and "rest_w", "rest_wx" and "rest_wxx" over everyone else.
    unnamed: for a column whose last label stands for its rarest values, how many those are.
    """

    labels: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Array]
    outcome: Array
    decision: Array
    count: Array
    runs: Sequence[SortedScores] | None = None
    sums: Mapping[str, Array] | None = None
    rows: FeatureRows | None = None
    unnamed: Mapping[str, int] = field(default_factory=dict)

    def pooled(self, cells: Array) -> SortedScores:
        """The scores of the cells that a mask picks."""
        assert self.runs is not None
        return SortedScores.merge([self.runs[cell] for cell in np.flatnonzero(cells).tolist()])

    def keep(self, cells: Array) -> "Tally":
        """Only the cells that a mask picks. The labels stay, so that codes keep their meaning."""
        rows = self.rows
        if rows is not None:
            rows = rows.take(np.flatnonzero(cells[rows.cell]))
            rows = replace(rows, cell=(np.cumsum(cells) - 1)[rows.cell])
        return replace(
            self,
            codes={column: codes[cells] for column, codes in self.codes.items()},
            outcome=self.outcome[cells],
            decision=self.decision[cells],
            count=self.count[cells],
            runs=None if self.runs is None else [self.runs[cell] for cell in np.flatnonzero(cells).tolist()],
            sums=None if self.sums is None else {name: sums[cells] for name, sums in self.sums.items()},
            rows=rows,
        )
