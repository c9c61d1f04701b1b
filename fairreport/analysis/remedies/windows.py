"""Slide the tolerance window over the lead rate; in each position, every group takes its cheapest cut-off.

A window is named by its lower edge. A cut-off fits an unbroken *span* of windows, so the cheapest cut-off for every
window comes from one range-minimum pass, and not from windows × cut-offs comparisons.
"""

from typing import NamedTuple

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.remedies.constraints import SLACK
from fairreport.analysis.study.counts import fraction
from fairreport.results.tables import RATE_OF
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide

STANDARD_ERRORS = 1.4
# Past this many groups × windows, the windows are thinned evenly.
_MOST_WORK = 100_000
_FEWEST_WINDOWS = 60


class Span(NamedTuple):
    """The first and last window that a rate fits with its margin, and whether that margin had to be capped."""

    first: Array
    last: Array
    capped: Array


def span_of(counts: Array, criterion: Criterion, tolerance: Tolerance, margin: bool, fewest: float = np.inf) -> Span:
    """`fewest` is the smallest group's denominator, if the others are to make up what the cap takes from its margin."""
    hits, people = fraction(counts, RATE_OF[criterion])
    rate, ratio = divide(hits, people), tolerance.min_ratio
    direct, complement = tolerance.ratio_applies_to(criterion)
    # The width of the window that has this rate in its middle.
    nearer_end = np.minimum(rate if direct else np.inf, 1 - rate if complement else np.inf)
    width = np.minimum(tolerance.max_gap, nearer_end * (2 * (1 - ratio) / (1 + ratio)))
    # Two more of each keep the error above 0 at rates of 0 and 1.
    steadied = (hits + 2) / (people + 4)
    deviation = STANDARD_ERRORS * np.sqrt(steadied * (1 - steadied))
    wanted = deviation / np.sqrt(people + 4)
    shortfall = np.maximum(deviation / np.sqrt(fewest + 4) - width / 3, 0)
    reach = np.minimum(wanted + shortfall, width / 3) if margin else 0
    top = rate + reach
    first = top - tolerance.max_gap
    if direct:
        first = np.maximum(first, top * ratio)
    if complement:
        first = np.maximum(first, 1 - (1 - top) / ratio)
    return Span(first - SLACK, rate - reach, wanted > width / 3)


def share_a_window(spans: list[Span]) -> Array:
    """Whether all groups, on the last axis, fit one window of each rate."""
    return np.all([span.first.max(axis=-1) <= span.last.min(axis=-1) for span in spans], axis=0)


def winners(spans: list[Span], allowed: Array, cost: Array) -> Array:
    """windows × groups: each group's cheapest cut-off, for the windows in which every group has one.

    All arguments are groups × cut-offs. There is one span, or two for equalized odds.
    """
    groups, cutoffs = cost.shape
    for span in spans:
        allowed = allowed & (span.first <= span.last)
    most = max(_FEWEST_WINDOWS, int((_MOST_WORK / groups) ** (1 / len(spans))))
    *outer, (start, stop, columns) = (_windows(span, allowed, most) for span in spans)
    fits = (allowed & (start < stop))[None]
    for outer_start, outer_stop, count in outer:
        window = np.arange(count)[:, None, None]
        fits = fits & (outer_start <= window) & (window < outer_stop)
    fits = fits[np.all(fits.any(axis=2), axis=1)]
    if not len(fits):
        return np.empty((0, groups), np.intp)

    cheapest_first = np.argsort(cost, axis=1, kind="stable")
    rank = np.empty(cost.shape, np.int16)
    np.put_along_axis(rank, cheapest_first, np.arange(cutoffs, dtype=np.int16), axis=1)
    row, entry = np.divmod(np.flatnonzero(fits), groups * cutoffs)
    offset = (row * groups + entry // cutoffs) * columns
    ranges = offset + start.ravel()[entry], offset + stop.ravel()[entry]
    best = _lowest_covering(*ranges, rank.ravel()[entry], len(fits) * groups * columns, cutoffs)
    best = best.reshape(len(fits), groups, columns)
    fresh = (best < cutoffs).all(axis=1)
    fresh[:, 1:] &= (best[..., 1:] != best[..., :-1]).any(axis=1)
    return cheapest_first[np.arange(groups), best.swapaxes(1, 2)[fresh]]


def _windows(span: Span, allowed: Array, most: int) -> tuple[Array, Array, int]:
    """Each cut-off's range of places among the windows worth trying, and how many of those there are.

    A window can always slide up until it is some cut-off's last, so no other needs trying.
    """
    lowest = np.where(allowed, span.first, np.inf).min(axis=1).max()
    highest = np.where(allowed, span.last, -np.inf).max(axis=1).min()
    edges = np.unique(span.last[allowed & (span.last >= lowest) & (span.last <= highest)])
    if len(edges) > most:
        edges = edges[np.linspace(0, len(edges) - 1, most).astype(np.intp)]
    return np.searchsorted(edges, span.first), np.searchsorted(edges, span.last, side="right"), len(edges)


def _lowest_covering(start: Array, stop: Array, values: Array, size: int, none: int) -> Array:
    """For each place, the lowest of the values whose range covers it.

    A range is two overlapping blocks whose length is a power of two; blocks are then halved, level by level.
    """
    level = np.frexp(stop - start)[1].astype(np.intp) - 1
    blocks = np.full((level.max() + 1, size), none, values.dtype)
    for begin in (start, stop - (1 << level)):
        np.minimum.at(blocks.ravel(), level * size + begin, values)
    for power in range(len(blocks) - 1, 0, -1):
        half, longer, shorter = 1 << (power - 1), blocks[power], blocks[power - 1]
        np.minimum(shorter, longer, out=shorter)
        np.minimum(shorter[half:], longer[:-half], out=shorter[half:])
    return blocks[0]
