"""Prepare a Reading for analysis: suppress small groups, and settle the references and the lead criterion."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.measures.limits import tolerance_of
from fairreport.analysis.study.counts import KINDS, KNOWN, kind_of, mostly_known
from fairreport.analysis.study.grouping import Grouping, Scope, by_column, crossed
from fairreport.analysis.study.impact import benchmark_of
from fairreport.analysis.study.slices import Slices
from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally import UNKNOWN, SortedScores, Tally
from fairreport.results.audit import OutcomeCoverage
from fairreport.results.source import Cutoff, Exclusion, Rows
from fairreport.results.tables import parts_of
from fairreport.settings import Criterion, LeadCriterion, Settings


@dataclass(frozen=True)
class Study:
    """What every question of the analysis starts from.

    groupings: the single attributes, then the pairs.
    void: a check has found that no gap can be judged.
    """

    settings: Settings
    tally: Tally
    rows: Rows
    cutoff: Cutoff | None
    groupings: tuple[Grouping, ...]
    skipped: tuple[str, ...]
    outcomes: OutcomeCoverage
    lead: LeadCriterion
    tolerance: Tolerance
    void: bool = False
    # Costly results that every attribute asks for.
    memo: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def lead_parts(self) -> tuple[Criterion, ...]:
        return parts_of(self.lead)

    @property
    def decisive(self) -> tuple[Criterion, ...]:
        return decisive_criteria(self.lead, self.settings, self.outcomes)

    def slices(self, grouping: Grouping) -> list[Slices]:
        """One for each `within` column. An intersection is not sliced."""
        slicings = len(self.settings.groups) * len(self.settings.within)
        return [Slices(grouping, column, slicings) for column in self.settings.within if grouping.single]

    def grouping(self, name: str) -> Grouping:
        return next(grouping for grouping in self.groupings if grouping.name == name)


def prepare(reading: Reading, settings: Settings) -> Study:
    nyc = "nyc-ll144" in settings.profiles
    tally, rows = _without_exposed_people(reading.tally, reading.rows, settings, keep_decisions=nyc)
    tally = _without_exposed_scores(tally, settings)
    scope = Scope(settings.min_group, lists_small_groups=nyc)
    singles = [replace(by_column(tally, column, settings.min_group), scope=scope) for column in settings.groups]
    if not nyc and all(single.suppressed.all() for single in singles):
        raise InputError(
            f"Every group has fewer than {settings.min_group} people, so nothing could be shown without exposing them. "
            "Bring more rows, merge groups with --bins or [recode], or lower --min-group."
        )
    singles = [_referenced(single, reading.reference.get(single.name), settings) for single in singles]
    groupings, skipped = list(singles), []
    for first, second in combinations(singles, 2):
        pair = crossed(first, second)
        if pair is None:
            skipped.append(f"{first.name} × {second.name}")
            continue
        both = tuple(None if one.reference is None else one.names[one.reference] for one in (first, second))
        wanted = [name for name, values in zip(pair.names, pair.values, strict=True) if values == both]
        groupings.append(_referenced(pair, wanted[0] if wanted else None, settings))
    _check_left_out(groupings, settings)
    groupings = [replace(one, scope=replace(one.scope, tables=len(groupings))) for one in groupings]

    everyone = np.bincount(kind_of(tally.outcome, tally.decision), tally.count, len(KINDS)).astype(np.int64)
    any_known = bool(everyone[KNOWN].any())
    positive, negative = (any_known and bool(known) for known in mostly_known(everyone))
    outcomes = OutcomeCoverage(positive=positive, negative=negative)
    lead = settings.criterion or (
        "demographic_parity" if settings.selection_profile else _usual_lead(settings, outcomes)
    )
    tolerance = tolerance_of(settings, tally)
    return Study(settings, tally, rows, reading.cutoff, tuple(groupings), tuple(skipped), outcomes, lead, tolerance)


def _without_exposed_people(tally: Tally, rows: Rows, settings: Settings, keep_decisions: bool) -> tuple[Tally, Rows]:
    """Take out the suppressed people of any attribute who are so few that a total would give them away."""
    gone = np.zeros(len(tally.count), bool)
    settled = False
    while not settled:  # Removing some people can make another attribute's group small.
        settled = True
        for column in settings.groups:
            grouping = by_column(replace(tally, count=tally.count * ~gone), column, settings.min_group)
            cells = np.append(grouping.suppressed, False)[grouping.group_of] & ~gone
            if 0 < tally.count[cells].sum() < settings.min_group:
                gone |= cells
                settled = False
    if not gone.any():
        return tally, rows
    if keep_decisions:
        return replace(tally, outcome=np.where(gone, UNKNOWN, tally.outcome).astype(tally.outcome.dtype)), rows
    left = Exclusion(code="too_small", count=int(tally.count[gone].sum()))
    return tally.keep(~gone), Rows(read=rows.read, used=rows.used - left.count, excluded=(*rows.excluded, left))


def _without_exposed_scores(tally: Tally, settings: Settings) -> Tally:
    """Drop the scores of the few people whom one attribute's curves would leave out and another's would hold."""
    if tally.runs is None or len(settings.groups) < 2:
        return tally
    exposed = np.zeros(len(tally.count), bool)
    for column in settings.groups:
        grouping = by_column(tally, column, settings.min_drawn)
        undrawn = np.append(grouping.suppressed, True)[grouping.group_of]
        if tally.count[undrawn].sum() < settings.min_group:
            exposed |= undrawn
    return replace(
        tally,
        runs=[SortedScores(run.values[:0]) if gone else run for run, gone in zip(tally.runs, exposed, strict=True)],
    )


def _referenced(grouping: Grouping, wanted: str | None, settings: Settings) -> Grouping:
    if grouping.scope.lists_small_groups and grouping.suppressed.all():
        reference = benchmark_of(grouping, settings)
    elif wanted is not None and not grouping.suppressed[grouping.names.index(wanted)]:
        reference = grouping.names.index(wanted)
    elif wanted is not None and grouping.single and not settings.hiring_profile:
        raise InputError(
            f"The reference {shown(wanted)} has fewer than {settings.min_group} people, so it is suppressed. "
            "Choose a larger group with --reference, or lower --min-group."
        )
    else:
        reference = grouping.largest(~grouping.suppressed)
    return replace(grouping, reference=reference)


def _check_left_out(groupings: list[Grouping], settings: Settings) -> None:
    for name in settings.leave_out:
        holders = [grouping for grouping in groupings if name in grouping.names]
        if not holders:
            known = [name for grouping in groupings for name in grouping.names]
            raise InputError(f"[leave_out] names {shown(name)}, which is not a category. {nearest(name, known)}")
        if any(50 * holder.sizes[holder.names.index(name)] >= holder.sizes.sum() for holder in holders):
            raise InputError(f"{shown(name)} is 2% of the data or more, so the rule does not let it be left out.")


def decisive_criteria(lead: LeadCriterion, settings: Settings, outcomes: OutcomeCoverage) -> tuple[Criterion, ...]:
    """A profile chooses what leads, but never softens a verdict, so what would lead without it still counts."""
    usual = parts_of(_usual_lead(settings, outcomes)) if settings.selection_profile and not settings.criterion else ()
    return tuple(dict.fromkeys((*parts_of(lead), *usual)))


def _usual_lead(settings: Settings, outcomes: OutcomeCoverage) -> Criterion:
    if settings.kind == "amounts" or not outcomes.usable:
        return "demographic_parity"
    return "predictive_equality" if settings.harm else "equal_opportunity"
