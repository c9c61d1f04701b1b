"""Whether a straight line suits a control: its effect can bend, and far-off codes such as 9999 can decide it."""

import numpy as np

from fairreport.stats import Array

_GLANCE = 4000
_RARE, _MOST_CODES, _REPEATS = 0.05, 12, 5
# The share of the variance that far-off values may make up. Those that repeat are likely to be codes, and get less.
_MOST_VARIANCE, _MOST_FOR_CODES = 0.75, 0.25
# A value is far off past an empty stretch of so many times the distinct values' median deviation.
_VOID = 2
# Over 25 bands, chance gives this chi-square under once in 10,000 times.
_BENT = 61


def is_lopsided(scores: Array) -> bool:
    """`scores` are standardised, with 0 for a blank. A glance that finds their variance in the bulk spares a sort."""
    if _split(scores[:: len(scores) // _GLANCE + 1])[0] < _MOST_FOR_CODES / 2:
        return False
    variance, share, repeats = _split(scores)
    are_codes = 0 < len(repeats) <= _MOST_CODES and repeats.mean() >= _REPEATS
    return variance > _MOST_FOR_CODES if are_codes else variance > _MOST_VARIANCE and 0 < share < _RARE


def _split(scores: Array) -> tuple[float, float, Array]:
    """The shares of the variance and of the rows that are not the bulk's, and each far-off value's rows."""
    values, rows = np.unique(scores[scores != 0], return_counts=True)
    if not len(values):
        return 1, 0, rows
    middle = np.median(values)
    run = np.cumsum(np.diff(values, prepend=values[0]) > _VOID * np.median(np.abs(values - middle)) + 1e-9)
    bulk = run == run[len(run) // 2]
    deviations = values[bulk] - np.average(values[bulk], weights=rows[bulk])
    return float(1 - rows[bulk] @ deviations**2 / rows.sum()), float(rows[~bulk].sum() / rows.sum()), rows[~bulk]


def is_bent(scores: Array, residuals: Array, count: Array | None) -> bool:
    """Whether a line through these standardised `scores` leaves weighted residuals that differ by band."""
    band = (np.clip(scores, -3, 3) * 4 + 12).astype(np.intp)
    sums, squares = np.bincount(band, residuals), np.bincount(band, residuals**2 / (1 if count is None else count))
    return bool(np.sum(sums[squares > 0] ** 2 / squares[squares > 0]) > _BENT)
