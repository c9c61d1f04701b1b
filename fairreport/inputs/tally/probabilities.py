"""Each row's probabilities of being in the groups of one attribute."""

from dataclasses import dataclass

import numpy as np

from fairreport.stats import Array

# So many rows nearly always show that a group is uncertain, which spares a pass over the rest.
_FIRST_ROWS = 20_000


@dataclass(frozen=True)
class Probabilities:
    """A column for each group, as it was read: out of 1 or of 100, rounded, and with NaN for a blank."""

    columns: tuple[Array, ...]

    def take(self, rows: Array) -> "Probabilities":
        return Probabilities(tuple(column[rows] for column in self.columns))

    def of(self, rows: Array | slice) -> Array:
        """Groups × rows, adding up to exactly 1; or to 0 in a row that is blank."""
        shares = np.array([column[rows] for column in self.columns], np.float64)
        total = shares.sum(axis=0)
        if np.isnan(total).any():
            total = np.nan_to_num(shares, copy=False).sum(axis=0)
            total[total == 0] = 1
        shares /= total
        return shares

    def mixture(self) -> Array:
        """A number for each row that differs where the probabilities do; UNKNOWN in a row that is blank."""
        return (np.sqrt(np.arange(2, len(self.columns) + 2)) @ self.of(slice(None)) - 1).astype(np.float32)

    def disclosure_codes(self, people: Array | None) -> Array:
        """The sets of people whose totals a report gives away. No estimate rests on them.

        A group whose probabilities are all so near 0 or 1 that their doubt hides less than one person is as good as
        recorded, and its people get its place. All others get the place after the last group, or -1 if blank.
        """
        codes = np.where(np.logical_and.reduce([*map(np.isnan, self.columns)]), np.int8(-1), np.int8(len(self.columns)))
        for rows in (slice(_FIRST_ROWS), slice(None)):
            shares = self.of(rows)
            doubt = np.square(np.minimum(shares, 1 - shares))
            certain = np.flatnonzero((doubt.sum(axis=1) if people is None else doubt @ people[rows]) < 1)
            if not len(certain):
                break
        for group in certain:
            codes[shares[group] > 0.5] = group
        return codes
