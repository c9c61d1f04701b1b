"""Round numbers for edges and cut points, so that no stored figure is one person's value."""

from collections.abc import Iterator
from decimal import ROUND_FLOOR, Decimal
from itertools import product

import numpy as np

from fairreport.stats import Array


def as_written(values: Array) -> Array:
    """As float64, with a float32's 0.1 staying 0.1."""
    return values.astype(str).astype(float) if values.dtype == np.float32 else values.astype(float)


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def round_cuts(marks: Array) -> Array:
    """A cut between each two neighbouring marks: the upper one, rounded down as coarsely as their distance allows."""
    exact = [Decimal(repr(mark)) for mark in np.unique(as_written(marks)).tolist()]
    cuts = []
    for place in range(1, len(exact)):
        unit = Decimal(1).scaleb((exact[place] - exact[place - 1]).adjusted())
        cuts.append(float((exact[place] / unit).to_integral_value(ROUND_FLOOR) * unit) + 0.0)
    return np.unique(cuts)


def roundness(value: float) -> int:
    """Higher for a multiple of a larger unit, on the scale … 0.1, 0.2, 0.5, 1, 2, 5, 10 … Zero is the roundest."""
    _, digits, exponent = Decimal(repr(value)).normalize().as_tuple()
    return 3 * int(exponent) + (2 if digits[-1] == 5 else digits[-1] % 2 == 0) if value else 1000


def round_numbers_between(low: float, high: float) -> Iterator[float]:
    """Numbers from `low` to `high`, the roundest first, and of those the nearest to the middle."""
    ends = Decimal(repr(low)), Decimal(repr(high))
    largest, centre = max(map(abs, ends)).adjusted() + 1, (ends[0] + ends[1]) / 2
    for exponent, size in product(range(largest, largest - 19, -1), (5, 2, 1)):
        unit = Decimal(size).scaleb(exponent)
        middle = (centre / unit).to_integral_value(ROUND_FLOOR)
        near = sorted(((middle + step) * unit for step in range(-1, 3)), key=lambda one: abs(one - centre))
        yield from (float(one) + 0.0 for one in near if ends[0] <= one <= ends[1])
