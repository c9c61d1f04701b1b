"""Which limits bind a gap in rates, and which a gap in means."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairreport.analysis.gaps.tolerance import EDGE, Limits, Tolerance, is_past, strain
from fairreport.inputs.tally import Tally
from fairreport.results.tables import Question, Scale
from fairreport.settings import Settings
from fairreport.stats import Array

_NOTABLE_AMOUNTS: Limits = {"ratio": math.log(1.05), "standardised": 0.1}


class RateTolerance(Tolerance):
    own_settings = ("max_gap",)
    small_gap_finding = None

    def limits(self, question: Question) -> Limits:
        """For a harm the ratio binds the shares spared too, or coding callbacks as rejections would earn a pass."""
        limits: Limits = {"ratio": -math.log(self.min_ratio)} if self.min_ratio else {}
        limits["difference"] = self.max_gap
        if self.harm and question == "demographic_parity":
            limits["complement"] = limits["ratio"]
        return limits

    def is_notable(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        return is_past(gaps, {"complement": -math.log(self.min_ratio)})


class MeanTolerance(Tolerance):
    own_settings = ("max_smd", "max_amount_gap")
    small_gap_finding = "amount_gap"

    def limits(self, question: Question) -> Limits:
        limits: Limits = {"ratio": -math.log(self.min_ratio)}
        if question == "demographic_parity":
            limits["standardised"] = self.max_smd
            if self.max_amount_gap is not None:
                limits["difference"] = self.max_amount_gap
        return limits

    def is_notable(self, question: Question, gaps: Mapping[Scale, Array]) -> Array:
        wide = strain(gaps, _NOTABLE_AMOUNTS) * EDGE >= 1
        if question == "demographic_parity" and self.notable_gap:
            wide |= is_past(gaps, {"difference": self.notable_gap})
        if question == "demographic_parity" and self.max_amount_gap is not None:
            return wide & is_past(gaps, {"difference": self.max_amount_gap})
        return wide & (question != "absolute_error")


def _limits_of(settings: Settings) -> tuple[float, float, float, float | None, bool]:
    return settings.min_ratio, settings.max_gap, settings.max_smd, settings.max_amount_gap, settings.harm


def mean_tolerance_of(settings: Settings) -> MeanTolerance:
    return MeanTolerance(*_limits_of(settings))


def tolerance_of(settings: Settings, tally: Tally | None = None) -> Tolerance:
    """Amounts on both sides of 0 have no ratio. A few refunds, under 1% of the total, must not void it."""
    if settings.kind == "decisions":
        return RateTolerance(*_limits_of(settings))
    tolerance, sides = mean_tolerance_of(settings), np.zeros(2)
    if tally and tally.runs is not None and not settings.is_risk and tally.runs.ends.min(initial=0) < 0:
        totals = tally.runs.flat.values * tally.runs.flat.weighted.people
        sides = np.array([-totals[totals < 0].sum(), totals[totals > 0].sum()])
    if tally is None or not sides.min() > 0.01 * sides.sum():
        return tolerance
    return replace(tolerance, notable_gap=(1 - settings.min_ratio) * float(sides.sum() / tally.count.sum()))
