"""What got better or worse against the baseline, and what is only chance.

Audits hold no rows, so two models' figures are tested as if they came from different people. On the same people
that is cautious: their errors move together, so a change is surer than the test says.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fairreport.analysis.compare.pairs import Standard, ratio_distance
from fairreport.results.audit import Audit
from fairreport.results.comparison import Change, Direction, Focus, PairGap
from fairreport.results.tables import FIELD_OF, Estimate, Scale
from fairreport.stats.intervals import Z, finite
from fairreport.stats.pooling import two_sided
from fairreport.stats.significance import ALPHA, holm

# From two models' names to the p-value of the difference in their accuracy or RMSE; None if there is no test.
PerformanceTest = Callable[[str, str], float | None]


def accuracy_test(performance: Mapping[str, Estimate]) -> PerformanceTest:
    def test(one: str, other: str) -> float | None:
        first, second = performance[one], performance[other]
        return _p_value((first.value or 0) - (second.value or 0), _error(first), _error(second))

    return test


def gap_change(standard: Standard, pair: Focus, baseline: Audit, audit: Audit) -> Change | None:
    before, after = standard.gap(baseline, pair), standard.gap(audit, pair)
    scale = _telling_scale(standard, pair, before, after)
    ends: list[Estimate] = [getattr(gap, FIELD_OF[scale]) or Estimate() for gap in (before, after)]
    if ends[0].value is None or ends[1].value is None:
        return None
    # A ratio of 0 has no logarithm, so its change is tested on the differences.
    log = scale in ("ratio", "complement") and all(_error(end, log=True) is not None for end in ends)
    tested = ends if log or scale == "standardised" else [before.difference, after.difference]
    was, now = (abs(math.log(end.value or 1) if log else end.value or 0) for end in tested)
    return Change(
        measure=pair.criterion,
        attribute=pair.attribute,
        group=pair.group,
        reference=pair.reference,
        scale=scale,
        before=ends[0].value,
        after=ends[1].value,
        direction=direction(ends[0].value, ends[1].value, improved=was > now),
        p_value=_p_value(was - now, *(_error(end, log) for end in tested)),
        reverses=before.real and after.real and before.worse_off != after.worse_off,
    )


def _telling_scale(standard: Standard, pair: Focus, before: PairGap, after: PairGap) -> Scale:
    """A ratio can near 1 while the gap in points leaves its limit. The scale that binds first then tells the change."""
    was, now = (standard.strains(gap, pair.criterion) for gap in (before, after))
    if not (shared := [scale for scale in was if scale in now]):
        return "ratio"
    narrows = max(was.values()) > max(now.values())
    if "ratio" in shared and (ratio_distance(before) > ratio_distance(after)) == narrows:
        return "ratio"
    return max(shared, key=(was if narrows else now).__getitem__)


def direction(before: float, after: float, *, improved: bool) -> Direction:
    return "same" if math.isclose(before, after, rel_tol=1e-9) else "better" if improved else "worse"


def settled(drafts: Mapping[str, Sequence[Change]]) -> dict[str, tuple[Change, ...]]:
    """Each model's changes. A direction is kept only if it survives Holm's correction over all of them."""
    raw = [None if one.direction == "same" else one.p_value for changes in drafts.values() for one in changes]
    corrected = iter(holm(np.array(raw, float)).tolist())

    def settle(change: Change, p_value: float) -> Change:
        said: Direction = change.direction
        if said != "same" and not p_value < ALPHA:
            said = "untested" if math.isnan(p_value) else "unclear"
        return change.model_copy(update={"direction": said, "p_value": finite(p_value)})

    return {name: tuple(settle(one, next(corrected)) for one in changes) for name, changes in drafts.items()}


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
