"""What got better or worse against the baseline, and what is only chance.

Audits hold no rows, so without the table two models' figures are tested as if they came from different people. On the
same people that is cautious: their errors move together, so a change is surer than the test says.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fairreport.analysis.compare.following import Gaps, Place
from fairreport.analysis.compare.pairs import Standard, ratio_distance
from fairreport.results.comparison import Change, Direction, PairGap
from fairreport.results.tables import FIELD_OF, Estimate, Judgement, Scale
from fairreport.stats.intervals import Z, finite
from fairreport.stats.pooling import two_sided
from fairreport.stats.significance import ALPHA, holm

# From two models' names to the p-value of the difference in their accuracy or RMSE; None if there is no test.
PerformanceTest = Callable[[str, str], float | None]
Gap = PairGap | Judgement


def unpaired(before: Estimate, after: Estimate) -> float | None:
    """The p-value of a change between two separate samples."""
    return _p_value((before.value or 0) - (after.value or 0), _error(before), _error(after))


def gap_change(
    baseline: Gaps, model: Gaps, place: Place, paired: Callable[[Place, Scale, bool], float] | None
) -> Change | None:
    """`paired` gives the p-value on a scale, from the rows; by regression, if it is told to."""
    before, after = baseline.at(place), model.at(place)
    if before is None or after is None:
        return None
    scale = _telling_scale(baseline.standard, place, before, after)
    ends = [_on(gap, scale) for gap in (before, after)]
    if ends[0].value is None or ends[1].value is None:
        return None
    tested_on, narrows, p_value = _tested(before, after, scale)
    if paired:
        p_value = finite(paired(place, tested_on, False))
    if before.regression and after.regression and p_value is not None:
        # Estimated groups have two estimates, and a change must show in both.
        tested_on, also_narrows, second = _tested(before.regression, after.regression, scale)
        if paired and second is not None:
            second = finite(paired(place, tested_on, True))
        p_value = None if second is None else max(p_value, second) if also_narrows == narrows else 1.0
    table = baseline.audit.attribute(place.attribute)
    if p_value is not None and table.reference not in (place.group, place.reference):
        # An audit stores such a pair for standing out, so all that it was picked from count as tested.
        p_value = min(p_value * max(math.comb(max(len(table.shown_groups) - 1, 0), 2), 1), 1)
    return Change(
        measure=place.criterion,
        **{key: value for key, value in place._asdict().items() if key != "criterion"},
        scale=scale,
        before=ends[0].value,
        after=ends[1].value,
        direction=direction(ends[0].value, ends[1].value, improved=narrows),
        p_value=p_value,
        reverses=before.real and after.real and before.worse_off != after.worse_off,
        verdict_before=before.verdict,
        verdict_after=after.verdict,
        worse_off=after.worse_off,
        paired=paired is not None,
    )


def _on(gap: Gap, scale: Scale) -> Estimate:
    return getattr(gap, FIELD_OF[scale]) or Estimate()


def _tested(before: Gap, after: Gap, scale: Scale) -> tuple[Scale, bool, float | None]:
    """The scale of the test, whether the gap narrows on it, and the p-value for separate samples."""
    log = scale in ("ratio", "complement") and all(_error(_on(gap, scale), True) is not None for gap in (before, after))
    # A ratio of 0 has no logarithm, so its change is tested on the differences.
    scale = scale if log or scale == "standardised" else "difference"
    ends = _on(before, scale), _on(after, scale)
    was, now = (abs(math.log(end.value or 1) if log else end.value or 0) for end in ends)
    return scale, was > now, _p_value(was - now, *(_error(end, log) for end in ends))


def _telling_scale(standard: Standard, pair: Place, before: Gap, after: Gap) -> Scale:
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


def settled(drafts: Mapping[str, Sequence[Change]], is_main: Callable[[Change], bool]) -> dict[str, tuple[Change, ...]]:
    """Each model's changes. A direction is kept only if it survives Holm's correction.

    The few main changes and the many others each get half of the 5%, so that the many cannot drown the few.
    """
    every = [one for changes in drafts.values() for one in changes]
    raw = np.array([None if one.direction == "same" else one.p_value for one in every], float)
    main = np.array([*map(is_main, every)], bool)
    families = [family for family in (main, ~main) if np.isfinite(raw[family]).any()]
    for family in families:
        raw[family] = holm(raw[family], len(families))
    corrected = iter(raw.tolist())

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
