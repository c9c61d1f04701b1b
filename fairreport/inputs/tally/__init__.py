"""The Tally: all that an audit needs to know about the rows, reduced once to cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.scores import ExpectedFrom
from fairreport.settings import PositiveWhen
from fairreport.stats import Array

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
        starts = np.flatnonzero(is_new)
        people = np.diff(starts, append=len(values)) if weights is None else np.add.reduceat(weights, starts)
        return cls(values[starts], people, *(None if one is None else np.add.reduceat(one, starts) for one in others))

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
class Tally:
    """One entry a non-empty cell, sorted by codes (in the order of `labels`), then outcome, then decision.

    labels: each group and stratum column's names, sorted (bands and ordered categories in their own order).
        An attribute that is known only as probabilities has its `disclosure_codes`, whose last has no name.
    codes: each cell's place in those names, or UNKNOWN.
    outcome: 1, 0 or UNKNOWN. For amounts, 1 if the outcome is known and UNKNOWN if not.
    decision: 1 or 0. For amounts, 0.
    runs: each cell's scores, or its amounts; None if there are neither.
    sums: for amounts, each of AMOUNT_SUMS by cell. Also "extreme_n", the people who hold the most extreme amount,
        and "rest_w", "rest_wx" and "rest_wxx" over everyone else.
    count: rows of the table. mass: their sampling weights, and heads: their people, if those differ from it.
    period_heads: as `heads`, with a person counted once in each period.
    rows: kept only if there are features, weights, clusters or probabilities.
    unnamed: for a column whose last label stands for its rarest values, how many those are.
    expected_from: set for a score with outcomes and no threshold. `outcome` is then 1, 0 or UNKNOWN, `runs` has the
        scores, and the amount in `sums` and `rows` is the chance that each score stands for.
    """

    labels: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Array]
    outcome: Array
    decision: Array
    count: Array
    runs: Sequence[SortedScores] | None = None
    sums: Mapping[str, Array] | None = None
    rows: PersonRows | None = None
    mass: Array | None = None
    heads: Array | None = None
    period_heads: Array | None = None
    unnamed: Mapping[str, int] = field(default_factory=dict)
    expected_from: ExpectedFrom | None = None

    @property
    def weighted(self) -> Array:
        """By cell, what estimates rest on."""
        return self.count if self.mass is None else self.mass

    @property
    def people(self) -> Array:
        """By cell, what suppression counts. A person with rows in several cells is shared between them."""
        return self.count if self.heads is None else self.heads * (self.count > 0)

    @property
    def sample(self) -> PersonRows | None:
        """The rows, if they are weighted or clustered."""
        return None if self.rows is None or self.rows.is_plain else self.rows

    @property
    def rows_a_cluster(self) -> float:
        return 1.0 if self.rows is None or self.rows.cluster is None else self.rows.rows_a_cluster

    def pooled(self, cells: Array) -> SortedScores:
        """The scores of the cells that a mask picks."""
        assert self.runs is not None
        return SortedScores.merge([self.runs[cell] for cell in np.flatnonzero(cells).tolist()])

    def keep(self, cells: Array) -> "Tally":
        """Only the cells that a mask picks. The labels stay, so that codes keep their meaning."""
        rows, places = self.rows, np.flatnonzero(cells)
        if rows is not None:
            rows = rows.take(np.flatnonzero(cells[rows.cell]))
            rows = replace(rows, cell=(np.cumsum(cells) - 1)[rows.cell])
        return replace(
            self,
            codes={column: codes[places] for column, codes in self.codes.items()},
            outcome=self.outcome[places],
            decision=self.decision[places],
            count=self.count[places],
            runs=None if self.runs is None else [self.runs[cell] for cell in places.tolist()],
            sums=None if self.sums is None else {name: sums[places] for name, sums in self.sums.items()},
            rows=rows,
            mass=None if self.mass is None else self.mass[places],
            heads=None if self.heads is None else self.heads[places],
            period_heads=None if self.period_heads is None else self.period_heads[places],
        )
