"""The limit that a gap is held to."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

from fairreport.analysis.intervals import Interval
from fairreport.settings import Criterion, Settings


@dataclass(frozen=True)
class Tolerance:
    min_ratio: float
    max_gap: float
    harm: bool
    favourable_only: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.min_ratio, settings.max_gap, settings.harm, settings.selection_profile)

    def ratio_applies_to(self, criterion: Criterion) -> tuple[bool, bool]:
        """Whether the ratio band binds the criterion's rate, and whether it binds one minus that rate.

        For a harm it binds the shares not flagged too, or recoding callbacks as rejections would turn a fail into a
        pass. The hiring and lending rules look at the favourable share alone.
        """
        spared = self.harm and criterion == "demographic_parity"
        return not (spared and self.favourable_only), spared

    def exceeded(self, criterion: Criterion, hits: int, people: int, other_hits: int, other_people: int) -> bool:
        """Is the gap beyond the limit? In integers, since 0.60 / 0.75 is under 0.8 in floating point."""
        whole = int(people) * int(other_people)
        lower, higher = sorted((int(hits) * int(other_people), int(other_hits) * int(people)))
        ratio, gap = self._exact
        direct, complement = self.ratio_applies_to(criterion)
        return (
            (higher - lower) * gap.denominator > whole * gap.numerator
            or (direct and lower * ratio.denominator < higher * ratio.numerator)
            or (complement and (whole - higher) * ratio.denominator < (whole - lower) * ratio.numerator)
        )

    def holds_ratio(self, ratio: Interval) -> bool:
        return bool(ratio.low >= self.min_ratio and ratio.high <= 1 / self.min_ratio)

    def holds_difference(self, difference: Interval) -> bool:
        return bool(difference.low >= -self.max_gap and difference.high <= self.max_gap)

    @cached_property
    def _exact(self) -> tuple[Fraction, Fraction]:
        return Fraction(str(self.min_ratio)), Fraction(str(self.max_gap))
