"""Which rows are still in, and an account of the people who left."""

from typing import Any

import numpy as np

from fairreport.results.source import Exclusion, Rows
from fairreport.stats import Array


def _exclusion(reason: str, count: int) -> Exclusion:
    from fairreport.results.migrations import _exclusion

    return Exclusion(**_exclusion(reason, count))


class Ledger:
    """`kept` is None while every row is in, and `people` is None while each row is one person.

    `lost` holds, by reason, a mask of the rows that left for a blank in what is audited.
    """

    def __init__(self, size: int, people: Array | None = None) -> None:
        self.size = size
        self.people = people
        self.kept: Array | None = None
        self.lost: dict[str, Array] = {}
        self._excluded: dict[str, int] = {}

    def drop(self, rows: Array) -> None:
        """Leave out rows that hold nobody."""
        if rows.any():
            self.kept = ~rows if self.kept is None else self.kept & ~rows

    def exclude(self, rows: Array, reason: str) -> None:
        """Each person is counted under the first reason that applies."""
        rows = self.among_kept(rows)
        if count := int(np.count_nonzero(rows) if self.people is None else self.people[rows].sum()):
            self._excluded[reason] = self._excluded.get(reason, 0) + count
        self.drop(rows)

    def lose(self, rows: Array, reason: str) -> None:
        """Exclude rows for a blank, and remember which they were."""
        self.exclude(rows := self.among_kept(rows), reason)
        if reason in self._excluded:
            self.lost[reason] = rows

    def of_lost(self) -> "Ledger":
        """A ledger in which only the lost rows are in."""
        ledger = Ledger(self.size, self.people)
        ledger.kept = np.logical_or.reduce(list(self.lost.values()))
        return ledger

    def among_kept(self, rows: Array) -> Array:
        return rows if self.kept is None else rows & self.kept

    def first(self, rows: Array) -> int | None:
        """The first of these rows that is still in."""
        rows = self.among_kept(rows)
        return int(rows.argmax()) if rows.any() else None

    def take(self, values: Any) -> Any:
        return values if self.kept is None or values is None else values[self.kept]

    def people_by(self, codes: Array, size: int) -> Array:
        """How many of the people still in have each code."""
        codes = self.take(codes)
        if self.people is None and size <= 8:
            return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
        return np.bincount(codes, self.take(self.people), size).astype(np.int64)

    @property
    def used(self) -> int:
        if self.people is not None:
            return int(self.take(self.people).sum())
        return self.size if self.kept is None else int(np.count_nonzero(self.kept))

    def rows(self) -> Rows:
        excluded = tuple(_exclusion(reason, count) for reason, count in self._excluded.items())
        return Rows(read=self.used + sum(self._excluded.values()), used=self.used, excluded=excluded)
