"""What a rate and a mean have in common."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from fairreport.results.reasons import Reason
from fairreport.results.tables import Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval


class Measure(Protocol):
    """A flat list of estimates that know their variance.

    `one` and `other` are arrays of places in the list, and a gap is `one` against `other`. Headcounts are no part of
    it: they decide only what is suppressed.
    """

    # Why a gap has no figure on each scale, when it has none.
    undefined: ClassVar[Mapping[Scale, Reason]]

    @property
    def value(self) -> Array: ...

    @property
    def weight(self) -> Array:
        """What each figure is out of: people, or for amounts an exposure or a total."""

    @property
    def effective_size(self) -> Array:
        """The size of a plain random sample that would be as precise."""

    @property
    def comparable(self) -> Array:
        """A mask of the figures that are defined, with a variance."""

    def estimates(self) -> Interval: ...

    def gaps(self, one: Array, other: Array) -> dict[Scale, Array]:
        """The gaps' estimates alone, which are far cheaper than their intervals. NaN is undefined."""

    def intervals(self, one: Array, other: Array) -> dict[Scale, Interval]: ...

    def z(self, one: Array, other: Array) -> Array:
        """Each gap in standard errors."""

    def p_values(self, one: Array, other: Array) -> Array:
        """Two-sided, and not corrected."""


def pair_correlation(correlation: Array, one: Array, other: Array) -> Array:
    """`correlation` has a row for each figure, and a column for each figure on the same question."""
    return correlation[one, other % correlation.shape[1]]


def joined_correlations(correlations: Sequence[Array | None]) -> Array | None:
    present = [one for one in correlations if one is not None]
    return np.concatenate([0 * present[0] if one is None else one for one in correlations]) if present else None


class Contrast(NamedTuple):
    """The first of a measure's two figures against the second. Its p-value is not corrected."""

    intervals: dict[Scale, Interval]
    z: float
    p_value: float


def contrast(measure: Measure) -> Contrast:
    pair = np.array([0]), np.array([1])
    intervals = {scale: interval.at(0) for scale, interval in measure.intervals(*pair).items()}
    return Contrast(intervals, float(measure.z(*pair)[0]), float(measure.p_values(*pair)[0]))
