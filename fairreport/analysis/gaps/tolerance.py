"""The limits that a gap is held to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairreport.results.tables import Question, Scale
from fairreport.settings import Criterion, Settings
from fairreport.stats import Array
from fairreport.stats.intervals import Interval

# For each scale that binds, the widest gap inside it. A ratio's is its logarithm.
Limits = dict[Scale, float]

# A limit's edges are inside it, though 0.60 / 0.75 is under 0.8 in floating point.
_EDGE = 1 + 1e-11
_NOTABLE_AMOUNTS: Limits = {"ratio": math.log(1.05), "standardised": 0.1}


@dataclass(frozen=True)
class Tolerance:
    """notable_gap: for amounts of both signs, which have no ratio, the gap that stands in for one beyond the limit."""

    min_ratio: float
    max_gap: float
    max_smd: float
    max_amount_gap: float | None
    harm: bool
    amounts: bool
    notable_gap: float | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        limits = settings.min_ratio, settings.max_gap, settings.max_smd, settings.max_amount_gap
        return cls(*limits, settings.harm, settings.amount is not None)

    def limits(self, question: Question) -> Limits:
        """For a harm the ratio binds the shares spared too, or coding callbacks as rejections would earn a pass."""
        limits: Limits = {"ratio": -math.log(self.min_ratio)} if self.min_ratio else {}
        if not self.amounts:
            limits["difference"] = self.max_gap
            if self.harm and question == "demographic_parity":
                limits["complement"] = limits["ratio"]
        elif question == "demographic_parity":
            limits["standardised"] = self.max_smd
            if self.max_amount_gap is not None:
                limits["difference"] = self.max_amount_gap
        return limits

    def ratio_applies_to(self, criterion: Criterion) -> tuple[bool, bool]:
        """Whether the ratio binds a rate, and whether it binds one minus that rate."""
        return "ratio" in self.limits(criterion), "complement" in self.limits(criterion)

    def is_beyond(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        return is_past(gaps, self.limits(question))

    def is_notable(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        """Whether gaps that are real would call for a review, even inside the limit."""
        if not self.amounts:
            return is_past(gaps, {"complement": -math.log(self.min_ratio)})
        wide = strain(gaps, _NOTABLE_AMOUNTS) * _EDGE >= 1
        if question == "demographic_parity" and self.notable_gap:
            wide |= is_past(gaps, {"difference": self.notable_gap})
        if question == "demographic_parity" and self.max_amount_gap is not None:
            return wide & is_past(gaps, {"difference": self.max_amount_gap})
        return wide & (question != "absolute_error")


def centred(scale: Scale, gap: Array) -> Array:
    """A gap on the scale of its limit, where 0 is no gap."""
    if scale not in ("ratio", "complement"):
        return gap
    with np.errstate(divide="ignore"):
        return np.log(gap)


def strain(gaps: Mapping[Scale, Array], limits: Limits) -> Array:
    """Each gap as a multiple of the limit that binds first. A scale on which it is undefined does not bind."""
    multiples = [np.abs(centred(scale, gaps[scale])) / limit for scale, limit in limits.items()]
    return np.fmax.reduce(multiples, initial=0)


def is_past(gaps: Mapping[Scale, Array], limits: Limits) -> Array:
    return strain(gaps, limits) > _EDGE


def past_on(intervals: Mapping[Scale, Interval], limits: Limits) -> dict[Scale, Array]:
    """For each scale, whether the estimate and each end of its interval is beyond the limit, in that order."""
    return {scale: np.abs(centred(scale, np.array(intervals[scale]))) / limits[scale] > _EDGE for scale in limits}
