"""Round numbers for edges and cut points, so that no stored figure is one person's value."""

from decimal import ROUND_FLOOR, Decimal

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
