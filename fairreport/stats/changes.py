"""Whether, and where, the gap between two series of estimates has changed."""

import math
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array
from fairreport.stats.intervals import Z, divide
from fairreport.stats.pooling import two_sided
from fairreport.stats.significance import ALPHA

# From this many points, the usual move between neighbours can be told from a change.
_ENOUGH_FOR_WOBBLE = 6
# The median of a squared standard normal, and the relative error of a sample's median, times the root of its size.
_MEDIAN_CHI_SQUARE, _MEDIAN_ERROR = 0.4549, 2.33


class Change(NamedTuple):
    """`place` is the first point after it, or None if no change is clear. The gaps are differences.

    wider: it has grown on either scale, or changed sides. Otherwise it has shrunk on both.
    ratios: before and after, if only they show that it has grown.
    turned: it was clearly on one side, and is clearly on the other.
    """

    p_value: float
    place: int | None = None
    before: float = 0
    after: float = 0
    wider: bool = False
    ratios: tuple[float, float] | None = None
    turned: bool = False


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
        if later.wider != found.wider or (later.wider and later.after * found.after < 0):
            found = later._replace(place=start)
    return found


def _best_split(values: Array, variances: Array, weights: Array, tests: int) -> Change:
    """The place where the difference, or the ratio if there is one, changes by the most standard errors."""

    def means(order: slice) -> tuple[Array, Array]:
        own = weights[order]
        total = np.cumsum(own)[:-1]
        mean, variance = (
            np.cumsum(one, axis=1)[:, :-1] for one in (values[:, order] * own, variances[:, order] * own**2)
        )
        return (mean / total)[:, order], (variance / total**2)[:, order]

    (early, early_noise), (late, late_noise) = means(slice(None)), means(slice(None, None, -1))
    gaps = np.array([early[0] - early[1], late[0] - late[1]])
    errors = np.sqrt([early_noise.sum(axis=0), late_noise.sum(axis=0)])
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([early[0] / early[1], late[0] / late[1]])
        as_ratio = (logs[1] - logs[0]) / np.sqrt((early_noise / early**2 + late_noise / late**2).sum(axis=0))
    has_ratio = np.isfinite(as_ratio) & (values >= 0).all()
    z = np.abs([np.nan_to_num(divide(gaps[1] - gaps[0], np.hypot(*errors))), np.where(has_ratio, as_ratio, 0)])
    best = int(np.argmax(z[np.argmax(z.max(axis=1))]))
    p_values = [min(1.0, two_sided(one) * 2 * z.shape[1] * tests) for one in z[:, best]][: 1 + int(has_ratio[best])]
    (before, after), (was, now) = gaps[:, best].tolist(), logs[:, best].tolist()
    turned = before * after < 0 and bool((np.abs(gaps[:, best]) > Z * errors[:, best]).all())
    grown = [turned or abs(after) > abs(before), turned or abs(now) > abs(was)]
    if wider := [p_value for p_value, grew in zip(p_values, grown, strict=False) if grew and p_value < ALPHA]:
        ratios = None if grown[0] and p_values[0] < ALPHA else (math.exp(was), math.exp(now))
        return Change(min(wider), best + 1, before, after, True, ratios, turned)
    # A fall in volume alone narrows a difference, and is no gain.
    p_value = max(p_values) if min(p_values) < ALPHA else min(p_values)
    return Change(p_value, best + 1, before, after) if p_value < ALPHA else Change(p_value)
