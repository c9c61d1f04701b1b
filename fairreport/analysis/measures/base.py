"""What a rate and a mean have in common."""

from typing import Protocol

from fairreport.results.tables import Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval


class Measure(Protocol):
    """A flat list of figures. `one` and `other` are arrays of places in it, and a gap is `one` against `other`."""

    @property
    def value(self) -> Array: ...

    @property
    def weight(self) -> Array:
        """What each figure is out of: people, or for amounts an exposure or a total."""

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
