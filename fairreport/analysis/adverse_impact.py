"""Tests for adverse impact among everyone and, for employment, in each job and step. Only shown rows have any."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairreport.analysis.estimated.rates import EstimatedRates
from fairreport.analysis.measures import Rate
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.stages import study_at
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import favourable
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.grouping import Grouping
from fairreport.analysis.study.impact import below_four_fifths, benchmark_of, is_small
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import AdverseImpact
from fairreport.results.tables import Estimate
from fairreport.stats.intervals import Z


class _Trial(NamedTuple):
    """One group against another: the fields that name it, their rates, and their weighted counts."""

    named: dict
    rates: Rate
    table: tuple[float, float, float, float]


def against_reference(study: Study, attribute: Attribute) -> Iterator[AdverseImpact]:
    grouping = study.grouping(attribute.name)
    return _tested(list(_trials(study, grouping, grouping.reference)))


def against_highest(study: Study, attribute: Attribute) -> Iterator[AdverseImpact]:
    """Each job and each step has its own highest rate."""
    grouping = study.grouping(attribute.name)
    if isinstance(grouping, EstimatedGrouping):
        best = None if attribute.benchmark is None else grouping.names.index(attribute.benchmark)
        return _tested(list(_trials(study, grouping, best)))
    trials = list(_by_job(study, grouping))
    for place, stage in enumerate(study.settings.stages[1:], 1):
        step = study_at(study, place, place - 1)
        trials += _by_job(step, step.grouping(attribute.name), stage=stage)
    return _tested(trials)


def _by_job(study: Study, grouping: Grouping, **where: str) -> Iterator[_Trial]:
    # New York City's small categories, and those that it leaves out, are no part of this rule.
    shown = replace(grouping, scope=replace(grouping.scope, lists_small_groups=False))
    yield from _trials(study, shown, benchmark_of(shown, study.settings), **where)
    for slices in study.slices(grouping):
        names = slices.names
        for place in np.flatnonzero((~slices.hidden).sum(axis=0) > 1).tolist():
            level = slices[place]
            best = benchmark_of(level, study.settings)
            yield from _trials(study, level, best, column=slices.column, level=names[place], **where)


def _trials(study: Study, grouping: Grouping, other: int | None, **where: str) -> Iterator[_Trial]:
    if other is None or grouping.suppressed[other]:
        return
    favoured, people = (part.tolist() for part in favourable(grouping.weighted_counts, study.settings.harm))
    own = EstimatedRates(study, grouping) if isinstance(grouping, EstimatedGrouping) else RateTable(study, grouping)
    rates, small = own.favourable, bool(is_small(grouping.sizes)[other])
    against = {"attribute": grouping.name, "against": grouping.names[other], "against_is_small": small, **where}
    for place in np.flatnonzero(~grouping.suppressed).tolist():
        if place != other:
            table = favoured[place], people[place], favoured[other], people[other]
            yield _Trial(against | {"group": grouping.names[place]}, rates.of_rows([place, other]), table)


def _tested(trials: Sequence[_Trial]) -> Iterator[AdverseImpact]:
    if not trials:
        return
    rates, ones = Rate.joined([trial.rates for trial in trials]), np.arange(0, 2 * len(trials), 2)
    gaps, z, p_values = rates.intervals(ones, ones + 1), rates.z(ones, ones + 1), rates.p_values(ones, ones + 1)
    for n, (named, pair, table) in enumerate(trials):
        x1, n1, x2, n2 = table
        (hits, their_hits), (size, their_size) = pair.hits.tolist(), pair.effective_size.tolist()
        yield AdverseImpact(
            **named,
            rate=x1 / n1,
            against_rate=x2 / n2,
            ratio=Estimate.of(gaps["ratio"].at(n), "other_never_favoured"),
            difference=Estimate.of(gaps["difference"].at(n)),
            below_four_fifths=below_four_fifths(*table),
            z=float(z[n]) if 0 < x1 + x2 < n1 + n2 else None,
            fisher_p=float(p_values[n]),
            shortfall_at_pooled_rate=n1 * (x1 + x2) / (n1 + n2) - x1,
            shortfall_at_reference_rate=n1 * x2 / n2 - x1,
            one_selection_reverses=x1 * n2 < x2 * n1 and (x1 + 1) * n2 > (x2 - 1) * n1,
            denial_odds_ratio=_odds_ratio(size - hits, hits, their_size - their_hits, their_hits),
        )


def _odds_ratio(*cells: float) -> Estimate:
    """With Woolf's interval."""
    if 0 in cells:
        return Estimate(reason="one_kind_of_decision")
    value, stretch = cells[0] * cells[3] / (cells[1] * cells[2]), math.exp(Z * math.sqrt(sum(1 / n for n in cells)))
    return Estimate(value=value, low=value / stretch, high=value * stretch)
