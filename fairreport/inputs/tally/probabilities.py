"""Each row's probabilities of being in the groups of one attribute."""

from dataclasses import dataclass

import numpy as np

from fairreport.stats import Array

# So many rows nearly always show that a group is uncertain, which spares a pass over the rest.
_FIRST_ROWS = 20_000
# So many stay in the processor's cache from being gathered to being scaled.
_BLOCK = 1 << 14


@dataclass(frozen=True)
class Probabilities:
    """A column for each group, as it was read: out of 1 or of 100, rounded, and with NaN for a blank."""

    columns: tuple[Array, ...]

    def take(self, rows: Array) -> "Probabilities":
        return Probabilities(tuple(column[rows] for column in self.columns))

    def of(self, rows: Array | None = None) -> Array:
        """Groups × rows, adding up to exactly 1; or to 0 in a row that is blank."""
        rows = np.arange(len(self.columns[0])) if rows is None else rows
        shares = np.empty((len(self.columns), len(rows)))
        for start in range(0, len(rows), _BLOCK):
            block = shares[:, start : start + _BLOCK]
            for column, own in zip(self.columns, block, strict=True):
                own[:] = column.take(rows[start : start + _BLOCK], mode="clip")
            total = block.sum(axis=0)
            if np.isnan(total).any():
                total = np.nan_to_num(block, copy=False).sum(axis=0)
                total[total == 0] = 1
            block /= total
        return shares

    def mixture(self) -> Array:
        """A number for each row that differs where the probabilities do; UNKNOWN in a row that is blank."""
        return (np.sqrt(np.arange(2, len(self.columns) + 2)) @ self.of() - 1).astype(np.float32)

    def disclosure_codes(self, people: Array | None) -> Array:
        """The sets of people whose totals a report gives away. No estimate rests on them.

        A group whose probabilities are all so near 0 or 1 that their doubt hides less than one person is as good as
        recorded, and its people get its place. All others get the place after the last group, or -1 if blank.
        """
        codes, blank = np.full(len(self.columns[0]), len(self.columns), np.int8), np.isnan(self.columns[0])
        codes[blank] = np.where(self.of(np.flatnonzero(blank)).any(axis=0), len(self.columns), -1)
        for size in (min(_FIRST_ROWS, len(codes)), len(codes)):
            shares = self.of(np.arange(size))
            doubt = np.square(np.minimum(shares, 1 - shares))
            certain = np.flatnonzero((doubt.sum(axis=1) if people is None else doubt @ people[:size]) < 1)
            if not len(certain):
                break
        for group in certain:
            codes[shares[group] > 0.5] = group
        return codes
