"""Prepare a Reading for analysis: decide what may be shown, and settle the references and the lead criterion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.measures.limits import tolerance_of
from fairreport.analysis.study.counts import FN, FP, KINDS, KNOWN, TN, TP, kind_of, mostly_known
from fairreport.analysis.study.disclosure.exempt import with_few_blended
from fairreport.analysis.study.disclosure.people import (
    to_set_aside,
    without_exposed_scores,
    without_rare_names,
    without_scores,
)
from fairreport.analysis.study.disclosure.tables import with_rows_hidden
from fairreport.analysis.study.estimated import EstimatedGrouping, estimate_groups
from fairreport.analysis.study.grouping import Grouping, Scope, by_column, crossed
from fairreport.analysis.study.impact import benchmark_of
from fairreport.analysis.study.slices import PeriodSlices, Slices
from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.reading import Reading
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.results.audit import OutcomeCoverage
from fairreport.results.source import Cutoff, Exclusion, Rows
from fairreport.results.tables import parts_of
from fairreport.settings import Criterion, LeadCriterion, Settings
from fairreport.stats import Array

AnyGrouping = TypeVar("AnyGrouping", bound=Grouping)


@dataclass(frozen=True)
class Study:
    """What every question of the analysis starts from.

    tally: the people in the figures. Those who are set aside are only in each grouping's `everyone`.
    groupings: the single attributes that are recorded, then their pairs.
    estimated: the attributes that are known only as probabilities.
    sliced: each single attribute by each `within` column.
    periods: each attribute, and each pair, by period.
    blended: the attributes in which a few people are counted with the largest group, to protect them.
    void: a check has found that no gap can be judged.
    edges: those of the curves, by attribute and group, if they had to be settled before the tables.
    """

    settings: Settings
    tally: Tally
    rows: Rows
    cutoff: Cutoff | None
    groupings: tuple[Grouping, ...]
    sliced: tuple[Slices, ...]
    skipped: tuple[str, ...]
    outcomes: OutcomeCoverage
    lead: LeadCriterion
    tolerance: Tolerance
    estimated: tuple[EstimatedGrouping, ...] = ()
    periods: tuple[Slices, ...] = ()
    blended: tuple[str, ...] = ()
    void: bool = False
    edges: Mapping[str, Mapping[int, Array]] | None = None
    # Costly results that every attribute asks for.
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def lead_parts(self) -> tuple[Criterion, ...]:
        return parts_of(self.lead)

    @property
    def decisive(self) -> tuple[Criterion, ...]:
        return decisive_criteria(self.lead, self.settings, self.outcomes)

    @property
    def singles(self) -> list[Grouping]:
        return [self.grouping(name) for name in self.settings.groups]

    @property
    def partitions(self) -> list[Grouping]:
        """For each single attribute, a grouping of the Tally's own cells."""
        return [one.whole if isinstance(one, EstimatedGrouping) else one for one in self.singles]

    def slices(self, grouping: Grouping) -> list[Slices]:
        """One for each `within` column. An intersection is not sliced."""
        return [replace(one, grouping=grouping) for one in self.sliced if one.grouping.name == grouping.name]

    def grouping(self, name: str) -> Grouping:
        return next(grouping for grouping in (*self.groupings, *self.estimated) if grouping.name == name)


def prepare(reading: Reading, settings: Settings) -> Study:
    everyone, blended = with_few_blended(reading.tally, settings)
    everyone = without_rare_names(everyone, settings)
    aside = to_set_aside(everyone, settings)
    if aside.any() and reading.cut_without and "nyc-ll144" not in settings.profiles:
        # A known total, less the selections that are shown, would leave those of the people who are set aside.
        return prepare(reading.cut_without(aside), settings)
    tally, rows = without_people(everyone, aside, reading.rows, settings)
    people = tally.people
    if aside.any() and "nyc-ll144" in settings.profiles:
        tally, people = without_scores(tally, aside), people * ~aside
    tally = without_exposed_scores(tally, settings)
    study = study_of(replace(reading, tally=tally, rows=rows), settings, everyone if aside.any() else None)
    periods = [PeriodSlices(one, settings.period, 1) for one in study.groupings] if settings.period else []
    groupings, sliced = with_rows_hidden(study.groupings, [*study.sliced, *periods], people, settings)
    groupings = [one if one.single else _referenced(one, _name_of_reference(one), settings) for one in groupings]
    recorded = tuple(one for one in groupings if one.name not in settings.probabilities)
    shared = [estimate_groups(one) for one in groupings if one.name in settings.probabilities]
    _check_some_shown([*recorded, *shared], settings)
    shared = [_referenced(one, reading.reference.get(one.name), settings) for one in shared]
    split = len(study.sliced)
    dated = tuple(replace(one, grouping=final) for one, final in zip(sliced[split:], groupings, strict=False))
    study = replace(study, blended=tuple(blended))
    return replace(study, groupings=recorded, estimated=tuple(shared), sliced=tuple(sliced[:split]), periods=dated)


def without_people(tally: Tally, cells: Array, rows: Rows, settings: Settings) -> tuple[Tally, Rows]:
    """New York City's tables count everyone, so under that profile these people lose only their outcomes."""
    if not cells.any():
        return tally, rows
    if "nyc-ll144" in settings.profiles:
        return replace(tally, outcome=np.where(cells, UNKNOWN, tally.outcome).astype(tally.outcome.dtype)), rows
    left = Exclusion(code="too_small", count=int(tally.count[cells].sum()))
    return tally.keep(~cells), Rows(read=rows.read, used=rows.used - left.count, excluded=(*rows.excluded, left))


def study_of(reading: Reading, settings: Settings, everyone: Tally | None = None) -> Study:
    """The study with only its small rows suppressed. `everyone` still has the people who are set aside."""
    tally, singles = reading.tally, []
    for column in settings.groups:
        scope = Scope(settings.min_group, lists_small_groups=column in settings.exempt_groups)
        all_cells = (everyone, everyone.codes[column].astype(np.intp)) if everyone else None
        singles.append(replace(by_column(tally, column, settings.min_group), scope=scope, all_cells=all_cells))
    _check_some_shown(singles, settings)
    references = {name: reading.reference.get(name) for name in settings.recorded}
    singles = [_referenced(single, references.get(single.name), settings) for single in singles]
    groupings, skipped = list(singles), []
    twos = list(combinations((one for one in singles if one.name in settings.recorded), 2))
    for (first, second), pair in zip(twos, in_threads(lambda two: crossed(*two), twos, len(tally.count)), strict=True):
        if pair is None:
            skipped.append(f"{first.name} × {second.name}")
            continue
        both = _name_of_reference(first), _name_of_reference(second)
        wanted = [name for name, values in zip(pair.names, pair.values, strict=True) if values == both]
        groupings.append(_referenced(pair, wanted[0] if wanted else None, settings))
    _check_left_out([one for one in groupings if one.scope.lists_small_groups], settings)
    correction, recorded = settings.correction, settings.recorded
    groupings = [replace(one, scope=replace(one.scope, tables=len(groupings) * correction)) for one in groupings]
    slicings = len(recorded) * len(settings.within) * correction**2
    sliced = [Slices(one, column, slicings) for one in groupings if one.name in recorded for column in settings.within]

    whole = everyone or tally
    kinds = np.bincount(kind_of(whole.outcome, whole.decision), whole.weighted, len(KINDS))
    positive, negative = (bool(kinds[KNOWN].any() and known) for known in mostly_known(kinds))
    lacking = [FN, TN] if positive else [TP, FP] if negative else KNOWN
    none_known = bool(settings.outcome and not ((positive and negative) or settings.amount or kinds[lacking].any()))
    outcomes = OutcomeCoverage(positive=positive, negative=negative, none_known=none_known)
    lead = settings.criterion or (
        "demographic_parity" if settings.selection_profile else _usual_lead(settings, outcomes)
    )
    tables = tuple(groupings), tuple(sliced), tuple(skipped)
    return Study(settings, tally, reading.rows, reading.cutoff, *tables, outcomes, lead, tolerance_of(settings, whole))


def _check_some_shown(groupings: Sequence[Grouping], settings: Settings) -> None:
    if "nyc-ll144" not in settings.profiles and all(one.suppressed.all() for one in groupings):
        raise InputError(
            f"Every group has fewer than {settings.min_group} people, so nothing could be shown without exposing them. "
            "Bring more rows, merge groups with --bins or [recode], or lower --min-group."
        )


def _name_of_reference(grouping: Grouping) -> str | None:
    return None if grouping.reference is None else grouping.names[grouping.reference]


def _referenced(grouping: AnyGrouping, wanted: str | None, settings: Settings) -> AnyGrouping:
    if grouping.scope.lists_small_groups and grouping.suppressed.all():
        reference = benchmark_of(grouping, settings)
    elif wanted in grouping.names and not grouping.suppressed[grouping.names.index(wanted)]:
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
    if settings.is_risk:
        return "predictive_parity"
    if settings.kind == "amounts" or not outcomes.usable:
        return "demographic_parity"
    return "predictive_equality" if settings.harm else "equal_opportunity"
