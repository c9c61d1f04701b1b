"""Whether a gap has changed by more than chance, and since when it has been outside the limit.

Both rest only on the figures that the periods show, so they give nobody away.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairreport.analysis.gaps.judgement import worse_side
from fairreport.analysis.gaps.tolerance import strain
from fairreport.analysis.periods.tables import other_pairs_outside
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute, Period, Trend, projected
from fairreport.results.tables import CRITERIA, FIELD_OF, Estimate, Group, Judgement
from fairreport.settings import Criterion
from fairreport.stats.changes import last_change
from fairreport.stats.intervals import Z

# The trends have a quarter of the 5%.
_SHARE = 4
# A ratio of 0 is infinitely far past the limit, which would outweigh every other period.
_MOST_STRAIN = 5
# Periods speak for a group if they hold this share of it.
_MOST = 0.95

Pair = tuple[str, str]


def trends_of(study: Study, wholes: Sequence[Attribute], periods: Sequence[Period]) -> list[Trend]:
    """One for each group against its reference on a decisive criterion, and for any other gap that is ever outside."""
    gaps = max(sum(len(one.comparisons) for one in wholes if one.single), 1)
    tests = {one: _SHARE * gaps * len(study.decisive if one in study.decisive else CRITERIA) for one in CRITERIA}
    # A period that is waiting for its outcomes still has its decisions.
    others = [one for one in periods if one.why_not in (None, "no_outcomes") and not one.has_only_begun]
    judged = [one for one in others if not one.why_not]
    waits = bool(projected(periods))
    return [
        _trend(study, whole, pair, criterion, judged if is_decisive else others, tests[criterion], waits)
        for whole in wholes
        for criterion, is_decisive in ((one, one in study.decisive) for one in CRITERIA)
        for pair in dict.fromkeys(_followed(whole, criterion, others, is_decisive))
    ]


def _followed(whole: Attribute, criterion: Criterion, periods: Sequence[Period], every_group: bool) -> Iterator[Pair]:
    tables = [table for one in periods if (table := one.attribute(whole.name))]
    if whole.single and every_group and tables:
        yield from ((one.name, str(whole.reference)) for one in whole.shown_groups if one.name != whole.reference)
    for own in (whole, *tables) if tables else ():
        outside = (one for one in own.comparisons if one.criteria[criterion].verdict == "outside")
        yield from ((one.group, str(whole.reference)) for one in outside)
        others = other_pairs_outside(own, criterion)
        yield from ((min(pair), max(pair)) for pair in others if {*pair} <= {row.name for row in whole.groups})


def _trend(
    study: Study, whole: Attribute, pair: Pair, criterion: Criterion, periods: Sequence[Period], tests: int, waits: bool
) -> Trend:
    name, names, figures, judgements = whole.name, [], [], {}
    for period in periods:
        if (table := period.attribute(name)) is None:
            continue
        if (judgement := table.judgement(*pair, criterion)) and judgement.verdict != "not_assessable":
            judgements[period.name] = judgement
        elif table.verdict == "within" and criterion in study.decisive and not table.shown_groups:
            judgements[period.name] = Judgement(ratio=Estimate(), difference=Estimate(), verdict="within")
        sides = _figures(table.group(pair[0]), criterion), _figures(table.group(pair[1]), criterion)
        if None not in (*sides[0], *sides[1]):
            names.append(period.name)
            figures.append(sides)
    found: dict[str, Any] = {"direction": "unclear"}
    if len(names) > 1:
        value, low, high, size = np.array(figures, float).T
        # Wilson's interval is a little narrower than the plain one whose variance this is.
        variance = ((high - low) / (2 * Z)) ** 2 * (1 + Z**2 / size)
        weights = 1 / (1 / size).sum(axis=0)
        change = last_change(value, variance, weights, tests)
        found["average"] = average = float(np.average(value[0] - value[1], weights=weights))
        error = np.sqrt(variance.sum(axis=0) @ weights**2) / weights.sum()
        overall = whole.judgement(*pair, criterion)
        # The whole's figure must be of these same periods, and not also of some whose outcomes it projects.
        covers = (criterion == "demographic_parity" or not waits) and all(
            own.sum() >= _MOST * whole.group(one).sample_size(criterion) for one, own in zip(pair, size, strict=True)
        )
        if overall and covers and all(one.verdict != "outside" for one in judgements.values()):
            gap = overall.difference.value or 0
            # What pooling adds, which is nothing if the groups are spread alike over the periods.
            mix = np.subtract(*np.average(value, axis=1, weights=size)) - average
            is_small = average * np.sign(gap) + Z * error < abs(gap) / 2
            found["from_mix"] = overall.real and bool(is_small and mix * np.sign(gap) > abs(gap) / 2)
        found["p_value"] = change.p_value
        if change.place is not None:
            found |= {"direction": "widening" if change.wider else "narrowing", "changed": names[change.place]}
            found |= {"before": change.before, "after": change.after, "ratios": change.ratios, "turned": change.turned}
            found["worse_off"] = pair[worse_side(criterion, change.after, study.settings.harm)]
    last = periods[-1].name if periods and criterion in study.decisive else max(judgements, default="")
    since = _outside_since(study, criterion, judgements, last)
    return Trend(attribute=name, group=pair[0], against=pair[1], criterion=criterion, since=since, **found)


def _figures(group: Group, criterion: Criterion) -> tuple[float | None, ...]:
    one = group.measure(criterion)
    return one.value, one.low, one.high, group.sample_size(criterion)


def _outside_since(study: Study, criterion: Criterion, judgements: dict[str, Judgement], end: str) -> str | None:
    """If the gap is outside in the period `end`: the likeliest first period of that run, in which none is within.

    A small period can be inconclusive though its gap is as wide as the rest, so the run need not begin with `outside`.
    """
    if end not in judgements or judgements[end].verdict != "outside":
        return None
    worse_off, run = judgements[end].worse_off, []
    for name, one in reversed([item for item in judgements.items() if item[0] <= end]):
        if one.verdict == "within" or (one.real and one.worse_off != worse_off):
            break
        run.append((name, one))
    limits = study.tolerance.limits(criterion)
    gaps = {
        scale: np.array([getattr(getattr(one, FIELD_OF[scale]), "value", None) for _, one in run], float)
        for scale in limits
    }
    # Each gap as a multiple of its limit. One whose figures are withheld is outside.
    sizes = np.minimum(strain(gaps, limits), _MOST_STRAIN) * [1 if one.worse_off == worse_off else -1 for _, one in run]
    sizes[[one.difference.value is None for _, one in run]] = 1
    outside = np.array([one.verdict == "outside" for _, one in run])
    # A period belongs to the run if it is past the limit, and nearer to the run's gap than to none.
    gains = np.where(outside, np.inf, sizes - max(1, sizes[outside].mean() / 2))
    return run[int(np.argmax(np.cumsum(gains.clip(-_MOST_STRAIN, _MOST_STRAIN))))][0]
