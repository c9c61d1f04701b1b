"""Whether, and where, the gap between two series of estimates has changed."""

import math
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array
from fairreport.stats.intervals import Z, divide
from fairreport.stats.significance import ALPHA

# From this many points, the usual move between neighbours can be told from a change.
_ENOUGH_FOR_WOBBLE = 6
# The median of a squared standard normal, and the relative error of a sample's median, times the root of its size.
_MEDIAN_CHI_SQUARE, _MEDIAN_ERROR = 0.4549, 2.33


class Change(NamedTuple):
    """`place` is the first point after it, or None if no change is more than chance. The gaps are differences."""

    p_value: float
    place: int | None = None
    before: float = 0
    after: float = 0


def last_change(values: Array, variances: Array, weights: Array, tests: int) -> Change:
    """`values` and `variances` are 2 × points. The p-value allows for every place, and for so many `tests`.

    After a change it looks again in what follows, so a gap that opened and then closed is told as closing.
    """
    scale = 1.0
    if values.shape[1] >= _ENOUGH_FOR_WOBBLE:
        # Real periods differ by more than sampling explains. That usual wobble counts as chance.
        noise = variances.sum(axis=0)
        moves = np.nan_to_num(divide(np.diff(values[0] - values[1]) ** 2, noise[1:] + noise[:-1]))
        wobble = float(np.median(moves)) / _MEDIAN_CHI_SQUARE
        scale = wobble if wobble > 1 + Z * _MEDIAN_ERROR / math.sqrt(len(moves)) else 1
    found = _best_split(values, variances * scale, weights, tests)
    start = found.place
    while start is not None and start < len(weights) - 1:
        later = _best_split(values[:, start:], variances[:, start:] * scale, weights[start:], tests)
        if later.place is None:
            break
        start += later.place
        if (abs(later.after) > abs(later.before)) != (abs(found.after) > abs(found.before)):
            found = later._replace(place=start)
    return found


def _best_split(values: Array, variances: Array, weights: Array, tests: int) -> Change:
    """The gap must change as a difference and, where there is one, as a ratio: a change in volume moves only one."""

    def means(order: slice) -> tuple[Array, Array]:
        own = weights[order]
        total = np.cumsum(own)[:-1]
        mean, variance = (
            np.cumsum(one, axis=1)[:, :-1] for one in (values[:, order] * own, variances[:, order] * own**2)
        )
        return (mean / total)[:, order], (variance / total**2)[:, order]

    (early, early_noise), (late, late_noise) = means(slice(None)), means(slice(None, None, -1))
    before, after = early[0] - early[1], late[0] - late[1]
    z = np.nan_to_num(divide(after - before, np.sqrt((early_noise + late_noise).sum(axis=0))))
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt((early_noise / early**2 + late_noise / late**2).sum(axis=0))
        as_ratio = np.log(late[0] / late[1] * early[1] / early[0]) / spread
    has_ratio = (early > 0).all(axis=0) & (late > 0).all(axis=0) & np.isfinite(as_ratio) & (values >= 0).all()
    evidence = np.where(has_ratio, np.minimum(np.abs(z), as_ratio * np.sign(z)).clip(0), np.abs(z))
    best = int(np.argmax(evidence))
    p_value = min(1.0, math.erfc(evidence[best] / math.sqrt(2)) * len(evidence) * tests)
    return Change(p_value, best + 1, float(before[best]), float(after[best])) if p_value < ALPHA else Change(p_value)
