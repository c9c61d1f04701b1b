"""From a gap, its intervals and its test, to a verdict."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from fairreport.analysis.intervals import Interval
from fairreport.analysis.rounding import significant
from fairreport.analysis.significance import ALPHA
from fairreport.analysis.tolerance import Tolerance
from fairreport.results.tables import Estimate, Judgement

# Past this, the estimate sits so near the limit that no practical sample would settle it.
_MOST_GROWTH = 200


def unassessable(reason: str) -> Judgement:
    return Judgement(ratio=Estimate(reason=reason), difference=Estimate(reason=reason), verdict="not_assessable")


def decide(
    tolerance: Tolerance,
    *,
    beyond: bool,
    ratios: Sequence[Interval],
    difference: Interval | None,
    p_value: float,
    z: float,
    tests: int,
    size: int,
) -> dict:
    """The verdict's keywords for a Judgement. `ratios` and `difference` are the intervals that the limit binds."""
    real = bool(p_value < ALPHA)
    settled = {"p_value": float(p_value), "real": real}
    if beyond and real:
        return settled | {"verdict": "outside"}
    inside = all(map(tolerance.holds_ratio, ratios)) and (difference is None or tolerance.holds_difference(difference))
    if inside and not beyond:
        return settled | {"verdict": "within"}
    if beyond:
        growth = (NormalDist().inv_cdf(ALPHA / (2 * tests)) / z) ** 2 if z else math.inf
    else:
        limit = -math.log(tolerance.min_ratio)
        growths = [_growth([_log(bound) for bound in ratio], limit) for ratio in ratios]
        growth = max(
            [*growths, 0 if difference is None else _growth([float(b) for b in difference], tolerance.max_gap)]
        )
    needed = significant(size * max(growth, 1.2), 2) if growth < _MOST_GROWTH else None
    return settled | {
        "verdict": "inconclusive",
        "doubt": "near_limit" if real else "too_few",
        "people_needed": None if needed is None else max(int(needed), size + 1),
    }


def _log(ratio: object) -> float:
    value = float(ratio)  # type: ignore[arg-type]
    return math.log(value) if value > 0 else -math.inf


def _growth(interval: list[float], limit: float) -> float:
    """How many times the people it takes to fit the interval in ±limit, as it narrows with their square root."""
    value, low, high = interval
    if not abs(value) < limit:
        return math.inf
    return max((high - value) / (limit - value), (value - low) / (limit + value)) ** 2
