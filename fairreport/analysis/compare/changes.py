"""What got better or worse against the baseline, and what is only chance.

Audits hold no rows, so two models' figures are tested as if they came from different people. On the same people
that is cautious: their errors move together, so a change is surer than the test says.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairreport.analysis.compare.pairs import distance
from fairreport.results.comparison import Change, Direction, Focus, PairGap
from fairreport.results.tables import Estimate
from fairreport.stats.intervals import Z
from fairreport.stats.pooling import two_sided
from fairreport.stats.significance import ALPHA, holm

# From two models' names to the p-value of the difference in their accuracy or RMSE; None if there is no test.
PerformanceTest = Callable[[str, str], float | None]


@dataclass(frozen=True)
class Draft:
    """A change whose direction is still the raw one, and whose p-value is not yet corrected."""

    model: str
    change: Change


def accuracy_test(performance: Mapping[str, Estimate]) -> PerformanceTest:
    def test(one: str, other: str) -> float | None:
        first, second = performance[one], performance[other]
        return _p_value((first.value or 0) - (second.value or 0), _error(first), _error(second))

    return test


def gap_change(pair: Focus, before: PairGap, after: PairGap) -> Change | None:
    if before.ratio.value is None or after.ratio.value is None:
        return None
    errors, narrowing = [_error(gap.ratio, log=True) for gap in (before, after)], distance(before) - distance(after)
    if None in errors:  # A ratio of 0 has no logarithm, so go by the differences.
        errors = [_error(gap.difference) for gap in (before, after)]
        narrowing = abs(before.difference.value or 0) - abs(after.difference.value or 0)
    p_value = _p_value(narrowing, *errors)
    return Change(
        measure=pair.criterion,
        attribute=pair.attribute,
        group=pair.group,
        reference=pair.reference,
        before=before.ratio.value,
        after=after.ratio.value,
        direction=direction(before.ratio.value, after.ratio.value, improved=narrowing > 0),
        p_value=p_value,
        reverses=before.real and after.real and before.worse_off != after.worse_off,
    )


def direction(before: float, after: float, *, improved: bool) -> Direction:
    return "same" if math.isclose(before, after, rel_tol=1e-9) else "better" if improved else "worse"


def settled(drafts: Sequence[Draft]) -> dict[str, list[Change]]:
    """Keep a direction only where it survives Holm's correction over all of the changes."""
    raw = [None if draft.change.direction == "same" else draft.change.p_value for draft in drafts]
    by_model: dict[str, list[Change]] = {}
    for draft, p_value in zip(drafts, holm(np.array(raw, float)).tolist(), strict=True):
        said: Direction = draft.change.direction
        if said != "same" and not p_value < ALPHA:
            said = "untested" if math.isnan(p_value) else "unclear"
        update = {"direction": said, "p_value": None if math.isnan(p_value) else p_value}
        by_model.setdefault(draft.model, []).append(draft.change.model_copy(update=update))
    return by_model


def _error(estimate: Estimate, log: bool = False) -> float | None:
    """The standard error that a 95% interval implies."""
    if estimate.low is None or estimate.high is None or (log and estimate.low <= 0):
        return None
    return (math.log(estimate.high / estimate.low) if log else estimate.high - estimate.low) / (2 * Z)


def _p_value(difference: float, *errors: float | None) -> float | None:
    if None in errors:
        return None
    error = math.hypot(*filter(None, errors))
    return two_sided(difference / error) if error else float(not difference)
