"""The limits that a gap is held to."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, ClassVar

import numpy as np

from fairreport.results.tables import Question, Scale
from fairreport.settings import Criterion
from fairreport.stats import Array

# For each scale that binds, the widest gap inside it. A ratio's is its logarithm.
Limits = dict[Scale, float]

# A limit's edges are inside it, though 0.60 / 0.75 is under 0.8 in floating point.
EDGE = 1 + 1e-11


@dataclass(frozen=True)
class Tolerance(ABC):
    """The limits of one audit. `measures/limits.py` says which of them bind a rate, and which a mean.

    notable_gap: for amounts of both signs, which have no ratio, the gap that stands in for one beyond the limit.
    """

    min_ratio: float
    max_gap: float
    max_smd: float
    max_amount_gap: float | None
    harm: bool
    notable_gap: float | None = None

    # The settings that apply beside `min_ratio`.
    own_settings: ClassVar[tuple[str, ...]]
    # The finding for a real gap that is inside the limit; None if such a gap needs no telling.
    small_gap_finding: ClassVar[str | None]

    @abstractmethod
    def limits(self, question: Question) -> Limits: ...

    @abstractmethod
    def is_notable(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        """Whether gaps that are real would call for a review, even inside the limit."""

    def is_beyond(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        return is_past(gaps, self.limits(question))

    def ratio_applies_to(self, criterion: Criterion) -> tuple[bool, bool]:
        """Whether the ratio binds a rate, and whether it binds one minus that rate."""
        return "ratio" in self.limits(criterion), "complement" in self.limits(criterion)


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
    return reduce(or_, (beyond_limit(scale, gaps[scale], limit) for scale, limit in limits.items()))


def beyond_limit(scale: Scale, gap: Any, limit: float) -> Any:
    """For one gap, or an array of them. One that is undefined is not."""
    if scale in ("ratio", "complement"):
        widest = math.exp(limit * EDGE)
        return (gap > widest) | ((gap >= 0) & (gap < 1 / widest))
    return abs(gap) > limit * EDGE
