"""Whether a gap in the decisions of a period that has no outcomes yet is one that the judged periods did not have."""

from collections.abc import Sequence

import numpy as np

from fairreport.results.attribute import Period, Trend, latest_of
from fairreport.results.tables import Finding, Judgement
from fairreport.stats.intervals import Z

# In standard errors. It is over the usual two, since every run of periods is tried.
_CLEAR = 2.5
# With very many people, any drift is more than chance. A gap that was already outside must also grow this much.
_GROWTH = 1.25


def is_news(gap: Finding, period: Period, periods: Sequence[Period], trend: Trend | None) -> bool:
    """It is not, if some run of periods up to the latest that was judged clearly had the gap, and about as wide."""
    latest = latest_of(periods)
    if latest is None or (trend and trend.direction == "widening" and str(trend.changed) > latest.name):
        return True

    def judged(one: Period) -> Judgement | None:
        table = one.attribute(gap.attribute)
        return table.judgement(str(gap.group), str(gap.against), gap.question) if table else None

    earlier = [own for one in reversed(periods) if one.name <= latest.name and (own := judged(one))]
    was_outside = any(one.verdict == "outside" and one.worse_off == gap.worse_off for one in earlier[:1])
    now, before = _sized(judged(period)), [size for one in earlier if (size := _sized(one))]
    if not (now and before):
        return not was_outside
    values, variances = np.array(before).T
    variance = 1 / np.cumsum(1 / variances)
    mean, width = np.cumsum(values / variances) * variance * np.sign(now[0]), abs(now[0])
    as_wide = (width - mean < _CLEAR * np.sqrt(variance + now[1])) | (was_outside & (width < _GROWTH * mean))
    return not (as_wide & (mean > _CLEAR * np.sqrt(variance))).any()


def _sized(gap: Judgement | None) -> tuple[float, float] | None:
    """The difference and its variance, unless they are withheld."""
    one = gap and gap.difference
    if not one or one.value is None or one.low is None or one.high is None or one.low >= one.high:
        return None
    return one.value, ((one.high - one.low) / (2 * Z)) ** 2
