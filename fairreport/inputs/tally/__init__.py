"""The Tally: all that an audit needs to know about the rows, reduced once to cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fairreport.inputs.tally.rows import PersonRows
from fairreport.inputs.tally.runs import Runs, SortedScores
from fairreport.results.scores import ExpectedFrom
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
    runs: Runs | None = None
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

    @property
    def scores(self) -> Runs:
        """The runs, where they are known to exist."""
        assert self.runs is not None
        return self.runs

    def pooled(self, cells: Array) -> SortedScores:
        """The scores of the cells that a mask picks."""
        return SortedScores.merge(self.scores.by(cells - 1, 1)[0])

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
            runs=None if self.runs is None else self.runs.take(places),
            sums=None if self.sums is None else {name: sums[places] for name, sums in self.sums.items()},
            rows=rows,
            mass=None if self.mass is None else self.mass[places],
            heads=None if self.heads is None else self.heads[places],
            period_heads=None if self.period_heads is None else self.period_heads[places],
        )
