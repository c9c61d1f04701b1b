"""Search for a less discriminatory model, among those that never see a protected attribute."""

from fairreport.designs.alternatives.run import find_alternatives

__all__ = ["find_alternatives"]
