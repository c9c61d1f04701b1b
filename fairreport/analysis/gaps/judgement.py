"""The one function that turns a gap into a verdict."""

import math
from collections.abc import Mapping
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.gaps.tolerance import Limits, Tolerance, beyond_limit, centred
from fairreport.results.reasons import Reason
from fairreport.results.tables import FIELD_OF, Estimate, Judgement, Question, Scale, Verdict, higher_is_worse
from fairreport.stats.intervals import Interval
from fairreport.stats.rounding import significant
from fairreport.stats.significance import ALPHA

# Past this, the estimate sits so near the limit that no practical sample would settle it.
_MOST_GROWTH = 200


class Gap(NamedTuple):
    """One group against another on one question, with all that is known before a limit is applied.

    undefined: the measure's reason for each scale on which a gap may have no figure.
    weights: what each group's figure is out of. `fewest` is the headcount of the smaller group.
    p_value: corrected, for as many as `tests` comparisons. `z` is the gap in standard errors.
    """

    question: Question
    names: tuple[str, str]
    intervals: Mapping[Scale, Interval]
    undefined: Mapping[Scale, Reason]
    weights: tuple[float, float]
    fewest: int
    p_value: float
    tests: int
    z: float


def judge(gap: Gap, tolerance: Tolerance) -> Judgement:
    """Outside needs a gap that is beyond the limit and real. Within needs its whole interval inside."""
    limits, real = tolerance.limits(gap.question), bool(gap.p_value < ALPHA)
    sizes = {scale: interval.value for scale, interval in gap.intervals.items()}
    if gap.question == "predictive_parity" and all(math.isnan(sizes[scale]) for scale in limits):
        # Two groups with no outcomes at all have no ratio, which is no sign that they are alike.
        return unassessable(gap.undefined.get("ratio", "undefined"))
    beyond = tuple([scale for scale, limit in limits.items() if beyond_limit(scale, sizes[scale], limit)])
    verdict: Verdict = "inconclusive"
    if beyond and real:
        verdict = "outside"
    elif not (
        beyond or any(beyond_limit(scale, end, limits[scale]) for scale in limits for end in gap.intervals[scale][1:])
    ):
        verdict = "within"
    difference = float(sizes["difference"])
    worse = worse_side(gap.question, difference, tolerance.harm)
    unsettled = verdict == "inconclusive"
    return Judgement(
        **_estimates(gap, limits),
        p_value=float(gap.p_value),
        verdict=verdict,
        real=real,
        worse_off=gap.names[worse] if difference else None,
        beyond=beyond,
        notable=real and bool(tolerance.is_notable(gap.question, sizes)),
        doubt=("near_limit" if real else "too_few") if unsettled else None,
        people_needed=_people_needed(gap, limits, bool(beyond)) if unsettled else None,
        affected=abs(difference) * gap.weights[0],
        shortfall=abs(difference) * gap.weights[worse],
    )


def worse_side(question: Question, difference: Any, harm: bool) -> int:
    """0 if the first of two groups is worse off, and 1 if the second is."""
    return int((difference > 0) != higher_is_worse(question, harm))


def with_figures_of(shown: Judgement, everyone: Judgement) -> Judgement:
    """The verdict on everyone, with the figures of the people who can be shown.

    Where those would belie it, `outside` does without figures, and any other verdict is `inconclusive`.
    """
    verdict = everyone.model_dump(include={"verdict", "real", "notable", "doubt"})
    same_side = shown.worse_off == everyone.worse_off
    # Hidden people leave no trace unless they change the verdict, or make a gap real or notable.
    adds = everyone.real > (shown.real and same_side) or everyone.notable > shown.notable
    if everyone.verdict == shown.verdict and not adds:
        return shown
    if everyone.verdict == "outside" and not (same_side and shown.beyond):
        return withheld(everyone, "suppressed").model_copy(update={"tipped": True})
    if (everyone.real and not same_side) or (everyone.verdict == "within" and shown.beyond):
        verdict = {"verdict": "inconclusive", "real": False, "notable": False, "doubt": "too_few"}
    return shown.model_copy(update=verdict | {"tipped": True, "people_needed": None})


def withheld(judgement: Judgement | None, reason: Reason) -> Judgement:
    """The figures go, but a verdict of outside stays: hiding them must not hide the gap."""
    if judgement is None or judgement.verdict != "outside":
        return unassessable(reason)
    return unassessable(reason).model_copy(
        update={"verdict": "outside", "real": True, "worse_off": judgement.worse_off}
    )


def verdict_alone(judgement: Judgement) -> Judgement:
    """Any verdict, without the figures that could be solved for a few people."""
    kept = judgement.model_dump(include={"verdict", "real", "notable", "doubt", "tipped"})
    return unassessable("suppressed").model_copy(
        update=kept | {"worse_off": judgement.worse_off if judgement.real else None}
    )


@cache
def unassessable(reason: Reason) -> Judgement:
    return Judgement(ratio=Estimate(reason=reason), difference=Estimate(reason=reason), verdict="not_assessable")


def _estimates(gap: Gap, limits: Limits) -> dict[str, Any]:
    """A gap in standard deviations is stored only where it has a limit."""
    reasons, is_amount = gap.undefined, "complement" not in gap.intervals
    if is_amount and math.isnan(gap.intervals["ratio"].value) and gap.intervals["difference"].value:
        reasons = {**reasons, "ratio": "both_signs"}
    return {
        FIELD_OF[scale]: Estimate.of(interval, reasons.get(scale, "undefined"))
        for scale, interval in gap.intervals.items()
        if scale != "standardised" or scale in limits
    }


def _people_needed(gap: Gap, limits: Limits, beyond: bool) -> int | None:
    if beyond:
        growth = (NormalDist().inv_cdf(ALPHA / (2 * gap.tests)) / gap.z) ** 2 if gap.z else math.inf
    else:
        binding = {scale: limit for scale, limit in limits.items() if not math.isnan(gap.intervals[scale].value)}
        ends = {scale: centred(scale, np.array(gap.intervals[scale])).tolist() for scale in binding}
        growth = max(_growth(*ends[scale], limit=limit) for scale, limit in binding.items())
    if not growth < _MOST_GROWTH:
        return None
    return max(int(significant(gap.fewest * max(growth, 1.2), 2)), gap.fewest + 1)


def _growth(value: float, low: float, high: float, *, limit: float) -> float:
    """How many times the people it takes to fit the interval in ±limit, as it narrows with their square root."""
    if not abs(value) < limit:
        return math.inf
    return max((high - value) / (limit - value), (value - low) / (limit + value)) ** 2
