"""An attribute's adjusted gaps, each judged as a standardised one is."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from threadpoolctl import ThreadpoolController

from fairreport.analysis.adjusted.contrasts import AdjustedPair, drivers_of, means_of, rates_of
from fairreport.analysis.adjusted.controls import SortedRows
from fairreport.analysis.adjusted.extremes import is_bent
from fairreport.analysis.adjusted.fit import Fit, fit_of
from fairreport.analysis.adjusted.overlap import carriers
from fairreport.analysis.adjusted.refusals import refuse_copied_amounts, refuse_separating, refuse_stand_ins
from fairreport.analysis.adjusted.terms import ControlTerms
from fairreport.analysis.gaps.judgement import Gap, judge, unassessable, verdict_alone, with_figures_of
from fairreport.analysis.gaps.pairs import second_look_tests
from fairreport.analysis.measures import Mean, Rate
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.strata.patterns import pattern_of
from fairreport.analysis.strata.standardised import blurred
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.analysis.tables import table_of
from fairreport.results.adjusted import AdjustedGap, Adjustment
from fairreport.results.attribute import Attribute
from fairreport.results.features import FeatureNote
from fairreport.results.reasons import Reason
from fairreport.results.tables import Estimate, Judgement
from fairreport.stats import Array
from fairreport.stats.rounding import significant
from fairreport.stats.sampling import AMPLE, FEWEST_TRUSTED

# One thread gives the same sums on every machine, and for blocks this small it is also quickest.
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class AdjustedTable:
    """The gaps between some of a table's `rows`, of which the last is the reference. A pair is two places in those.

    edges: by cell of the Tally, the lowest score on the upper side of a rule that replaces today's decisions.
    banded: the controls for which a straight line will not do.
    """

    table: MeasureTable
    rows: list[int]
    edges: Array | None = None
    banded: tuple[str, ...] = ()

    @cached_property
    def terms(self) -> ControlTerms:
        study, grouping = self.table.study, self.table.grouping
        key = "controls", id(grouping.tally.rows), self.banded
        if key not in study.memo:
            study.memo[key] = SortedRows.of(grouping.tally, study.settings, self.banded)
        people, place = study.memo[key], np.full(len(grouping.row_names), -1)
        place[self.rows] = np.arange(len(self.rows))
        place = np.append(np.where(grouping.suppressed, place[SMALLER], place[:SMALLER]), -1)
        return ControlTerms(
            people, place[grouping.group_of[people.tally_cell]], self._y(people), people.rows.amount is None
        )

    def _y(self, people: SortedRows) -> Array:
        rows = people.rows
        if rows.amount is not None:
            return rows.amount[people.order]
        today = people.spread(self.table.grouping.tally.decision[people.tally_cell].astype(float))
        if self.edges is None or rows.score is None:
            return today
        score = rows.score[people.order]
        upper = score >= people.spread(self.edges[people.tally_cell].astype(score.dtype))
        return np.where(np.isnan(score), today, upper == self.table.study.settings.high_is_positive)

    @cached_property
    def fit(self) -> Fit | Reason:
        return fit_of(self.terms)

    def unbent(self) -> "AdjustedTable":
        """A line can put a control's step or curve on the group. So bands are added, if they move some group's gap."""
        line, people = self.fit, self.terms.people
        if not isinstance(line, Fit) or not people.quantities:
            return self
        residuals, count = line.residuals() * self.terms.weights, people.rows.count
        count = None if count is None else count[people.order].clip(1)
        bent = tuple(compress(people.quantities, (is_bent(own, residuals, count) for own in people.numbers)))
        banded = replace(self, banded=bent)
        if not bent or not isinstance(fit := banded.fit, Fit):
            return self
        moves = fit.margins - line.margins
        for pair in ([one, len(self.rows) - 1] for one in np.flatnonzero(self.terms.comparable[:-1]).tolist()):
            if np.subtract(*moves[pair]) ** 2 > line.variance(np.subtract(*line.gradients[pair]), pair):
                return banded
        return self

    def pairs(self) -> list[list[int]]:
        """Each row against the reference, and the two others that end up furthest apart, if that says more."""
        reference = len(self.rows) - 1
        pairs = [[place, reference] for place in range(reference)]
        if isinstance(self.fit, Fit):
            gaps = (self.fit.margins - self.fit.margins[-1]) * self.terms.comparable
            widest = [int(gaps.argmin()), int(gaps.argmax())]
            if gaps.min() < 0 < gaps.max() and ((judgement := self.judged(widest)[0]).beyond or judgement.real):
                pairs.append(widest)
        return pairs

    def judged(self, pair: list[int]) -> tuple[Judgement, AdjustedPair | None]:
        study, grouping, fit = self.table.study, self.table.grouping, self.fit
        if not isinstance(fit, Fit):
            return unassessable(fit), None
        if reason := self._why_not(fit, pair):
            return unassessable(reason), None
        rows, raw = [self.rows[place] for place in pair], None if self.terms.binary else self.table.panel.measure
        found = means_of(fit, pair, raw, rows) if isinstance(raw, Mean) else rates_of(fit, pair)
        others = len(self.rows) - 1
        comparisons = others if others in pair else math.comb(len(self.rows), 2)
        tests = second_look_tests(comparisons * len(study.settings.groups))
        gap = Gap(
            question="demographic_parity",
            names=(grouping.row_names[rows[0]], grouping.row_names[rows[1]]),
            intervals=found.contrast.intervals,
            undefined=(raw or Rate).undefined,
            weights=tuple(self.terms.group_totals[pair, self.terms.constant].tolist()),
            fewest=int(grouping.headcounts[rows].min()),
            p_value=min(1.0, found.contrast.p_value * tests),
            tests=tests,
            z=found.contrast.z,
        )
        return judge(gap, study.tolerance), found

    def _why_not(self, fit: Fit, pair: list[int]) -> Reason | None:
        """A figure that rests on a few people has no honest error, and would give theirs away."""
        terms, fewest = self.terms, self.table.study.settings.min_group
        if not terms.comparable[pair].all():
            return "controls_give_group"
        if not terms.people.rows.is_plain and fit.units[pair].min() < FEWEST_TRUSTED:
            return "few_clusters_in_group"
        # The two figures are published beside their gap, and another group's thin overlap can be in both.
        people, units = np.minimum(fit.carriers(pair, fewest), carriers(terms, terms.levels[pair[1]], fewest)).round()
        if people >= fewest and units >= min(FEWEST_TRUSTED, fit.units[pair].min().round()):
            return None
        is_large = fit.units[pair].min() >= AMPLE * max(fewest, FEWEST_TRUSTED)
        return "few_alike" if is_large else "too_few_for_controls"


@_THREADS.wrap(limits=1)
def with_adjusted_gaps(table: MeasureTable, attribute: Attribute) -> Attribute:
    if not (rows := _compared_rows(table.grouping)):
        return attribute
    shown = AdjustedTable(table, rows)
    if attribute.single:
        refuse_stand_ins(shown.terms, attribute.name)
        refuse_separating(shown.terms, banded=table.study.settings.bins)
        refuse_copied_amounts(shown.terms)
    shown = shown.unbent()
    everyone = replace(shown, table=table.everyone) if table.grouping.all_cells else shown
    pairs, names = everyone.pairs(), [table.grouping.row_names[row] for row in rows]
    for stored in attribute.pairs:
        pair = [names.index(name) for name in (stored.group, stored.against) if name in names]
        is_new = len(pair) == 2 and pair not in pairs and pair[::-1] not in pairs
        pairs += [pair] * (is_new and stored.criteria.demographic_parity.verdict == "outside")
    gaps, first = [_described(shown, everyone, attribute, pair) for pair in pairs], len(rows) - 1
    update = {"adjusted": tuple(gaps[:first]), "adjusted_pairs": tuple(gaps[first:]), "adjustment": _adjustment(shown)}
    return attribute.model_copy(update=update)


@_THREADS.wrap(limits=1)
def outside_under(study: Study, grouping: Grouping, edges: Array | None) -> tuple[str, ...]:
    if not (rows := _compared_rows(grouping)):
        return ()
    adjusted = AdjustedTable(table_of(study, grouping), rows, edges).unbent()
    judgements = (adjusted.judged(pair)[0] for pair in adjusted.pairs())
    return tuple(dict.fromkeys(str(one.worse_off) for one in judgements if one.verdict == "outside"))


def _compared_rows(grouping: Grouping) -> list[int]:
    """The shown groups and the smaller ones together, with the reference last; none unless that makes a pair."""
    rows = np.flatnonzero(grouping.ordinary_rows & ~grouping.hidden_rows).tolist()
    if grouping.reference not in rows or len(rows) < 2:
        return []
    return sorted(rows, key=lambda row: row == grouping.reference)


def _described(shown: AdjustedTable, everyone: AdjustedTable, attribute: Attribute, pair: list[int]) -> AdjustedGap:
    table, rows = shown.table, [shown.rows[place] for place in pair]
    group, against = (table.grouping.row_names[row] for row in rows)
    assert table.judge is not None
    raw = attribute.judgement(group, against, "demographic_parity")
    raw = raw or table.judge.comparison(*rows).criteria.demographic_parity
    judgement, found = shown.judged(pair)
    if everyone is not shown and found and (whole := everyone.judged(pair))[1]:
        judgement = with_figures_of(judgement, whole[0])
    raw_gap = raw.difference.value
    if not (found and isinstance(shown.fit, Fit)) or judgement.difference.value is None or raw_gap is None:
        return AdjustedGap(
            group=group, against=against, raw=raw.difference, adjusted=judgement.difference, judgement=judgement
        )
    figures, odds_ratio = found.figures, found.odds_ratio
    pattern = pattern_of(raw, figures, judgement.real, figures.gap)
    if _gives_hidden_levels(table):
        is_gone, judgement = pattern == "explained" and judgement.verdict == "within", verdict_alone(judgement)
        sizes = {"raw": raw.difference, "adjusted": judgement.difference, "pattern": pattern if is_gone else "unclear"}
        return AdjustedGap(group=group, against=against, judgement=judgement, **sizes)
    if _could_be_solved(table):
        figures, judgement = blurred(figures, judgement)
        odds_ratio = odds_ratio and _rounded(odds_ratio)
    adjusted_gap = judgement.difference.value or 0.0
    return AdjustedGap(
        group=group,
        against=against,
        raw=raw.difference,
        adjusted=judgement.difference,
        judgement=judgement,
        value=figures.value,
        against_value=figures.against_value,
        odds_ratio=odds_ratio,
        drivers=drivers_of(shown.fit, pair, raw_gap - adjusted_gap),
        explained=1 - adjusted_gap / raw_gap if raw.real and raw_gap else None,
        pattern="explained" if pattern == "reverses" and not judgement.real else pattern,
    )


def _gives_hidden_levels(table: MeasureTable) -> bool:
    """With a table for every control, only the hidden cells are unknown. A few could be had even from a rounded fit."""
    settings = table.study.settings
    own = (one for one in table.study.sliced if one.grouping.name in table.grouping.columns)
    return {*settings.controls} <= {*settings.within} and any(
        one.joins.any() for one in own if one.column in settings.controls
    )


def _could_be_solved(table: MeasureTable) -> bool:
    """Whether a control also has a table of its own with hidden cells, for which an exact fit is one more equation."""
    controls = table.study.settings.controls
    sliced = (one for one in table.study.sliced if one.column in controls)
    return any(one.sizes[one.hidden & ~one.grouping.suppressed[:, None]].any() for one in sliced)


def _rounded(estimate: Estimate) -> Estimate:
    return estimate.model_copy(update={end: significant(one, 2) for end, one in estimate if isinstance(one, float)})


def _adjustment(adjusted: AdjustedTable) -> Adjustment:
    terms = adjusted.terms
    taking_part, controls = set(terms.owners[terms.used]), terms.people.controls
    return Adjustment(
        categories=tuple(one.name for one in controls if one.is_category and one.name in taking_part),
        dropped=tuple(
            FeatureNote(name=one.name, reason="same_as_controls" if one.name in terms.owners else "nearly_constant")
            for one in controls
            if one.name not in taking_part
        ),
        notes=tuple(note for one in controls if one.name in taking_part for note in one.notes),
        lopsided=terms.people.lopsided,
        separated=isinstance(adjusted.fit, Fit) and adjusted.fit.separated,
    )
