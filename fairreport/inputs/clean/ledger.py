"""Which rows are still in, and an account of the people who left."""

import narwhals as nw
import numpy as np

from fairreport.inputs.scan import ALL_ROWS, NO_ROWS, Distinct, Scan, every, unless
from fairreport.results.source import Exclusion, ExclusionCode, Rows
from fairreport.stats import Array


class Ledger:
    """`kept` selects the rows that are still in, and `lost` those that left for a blank in what is audited.

    `count` is the scan's column of people, once it has been checked. Until then each row is one person.
    """

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.kept = ALL_ROWS
        self.count: str | None = None
        self.lost: dict[ExclusionCode, nw.Expr] = {}
        self._excluded: list[Exclusion] = []
        self._cached: tuple[tuple[object, ...], Array] | None = None

    def people(self, rows: nw.Expr | None = None) -> Array:
        """For each row of the summary, its people if they are among these rows, or else still in."""
        state = (self.scan.summary, self.kept, self.count)
        if self._cached is None or any(now is not then for now, then in zip(state, self._cached[0], strict=True)):
            self._everyone = self.scan.totals(self.count) if self.count else self.scan.sizes
            self._cached = state, self._among(self.kept)
        return self._cached[1] if rows is None else self._among(rows)

    def _among(self, rows: nw.Expr) -> Array:
        return np.where(self.scan.mask(rows), self._everyone, 0).astype(np.int64)

    def people_in(self, rows: nw.Expr) -> int:
        """How many of the people still in are in these rows."""
        return 0 if rows is NO_ROWS else int(self.people()[self.scan.mask(rows)].sum())

    def people_by(self, values: Distinct, rows: nw.Expr | None = None) -> Array:
        """How many people have each value."""
        return np.bincount(values.codes(self.scan.summary), self.people(rows), len(values.texts)).astype(np.int64)

    @property
    def used(self) -> int:
        return int(self.people().sum())

    def drop(self, rows: nw.Expr) -> None:
        """Leave out rows that hold nobody."""
        if self.scan.holds(rows):
            self.kept = every(self.kept, unless(rows))

    def exclude(
        self, rows: nw.Expr, code: ExclusionCode, column: str | None = None, condition: str | None = None
    ) -> int:
        """Each person is counted under the first reason that applies."""
        if count := self.people_in(rows):
            self._excluded.append(Exclusion(code=code, count=count, column=column, condition=condition))
            self.kept = every(self.kept, unless(rows))
        return count

    def lose(self, rows: nw.Expr, code: ExclusionCode) -> None:
        """Exclude rows for a blank, and remember which they were."""
        lost = every(self.kept, rows)
        if self.exclude(rows, code):
            self.lost[code] = lost

    def rows(self) -> Rows:
        excluded = tuple(self._excluded)
        return Rows(read=self.used + sum(one.count for one in excluded), used=self.used, excluded=excluded)
