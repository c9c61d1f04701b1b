"""Calibration in the large: each group's outcomes over those that its scores expect."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairreport.analysis.gaps.pairs import PairJudge, Trial
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures.limits import mean_tolerance_of
from fairreport.analysis.measures.mean import Mean, QuickMean
from fairreport.analysis.scores.parts import outcome_weights
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import assessable
from fairreport.analysis.study.grouping import SMALLER, Grouping, Withheld
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.expected import is_probability
from fairreport.inputs.tally.rows import by_cluster, products
from fairreport.results.attribute import Attribute
from fairreport.results.reasons import Reason
from fairreport.results.scores import ObservedExpected
from fairreport.results.tables import CRITERIA, Estimate, Group, Rates
from fairreport.stats import Array
from fairreport.stats.intervals import divide, finite
from fairreport.stats.sampling import FEWEST_TRUSTED, bessel


def add_observed(study: Study, attribute: Attribute) -> Attribute:
    """A score with no threshold is judged on this figure already, so its table only cites that."""
    grouping = study.grouping(attribute.name)
    if attribute.scores is None or not study.settings.score or not study.outcomes.usable:
        return attribute
    source = study.tally.expected_from
    if not study.settings.is_risk and is_probability(study.tally.scores.ends):
        source = "score"
    if source is None:
        return attribute
    if study.settings.is_risk:
        rows = [_cited(attribute, group) for group in attribute.shown_groups]
    else:
        rows = Expectations(study, grouping).rows()
    # Where nearly everyone has the outcome, no ratio of its rates can be far from 1.
    if source == "score" and _is_common(attribute):
        others = Expectations(study, grouping, complement=True).rows()
        outside = {one.group: one.judgement for one in others if one.judgement and one.judgement.verdict == "outside"}
        rows = [row.model_copy(update={"complement": outside.get(row.group)}) for row in rows]
    scores = attribute.scores.model_copy(update={"expected_from": source, "observed_expected": tuple(rows)})
    return attribute.model_copy(update={"scores": scores})


def _cited(attribute: Attribute, group: Group) -> ObservedExpected:
    ratio, observed = group.measure("predictive_parity"), group.amounts and group.amounts.mean_actual.value
    # Among the same people as the outcomes, unless there are none of those.
    expected = observed / ratio.value if observed and ratio.value else group.measure("demographic_parity").value
    judgement = attribute.judgement(group.name, str(attribute.reference), "predictive_parity")
    return ObservedExpected(group=group.name, observed=observed, expected=expected, ratio=ratio, judgement=judgement)


def _is_common(attribute: Attribute) -> bool:
    figures = attribute.overall and (attribute.overall.rates or attribute.overall.amounts)
    rate = figures and (figures.base_rate if isinstance(figures, Rates) else figures.mean_actual)
    return bool(rate and (rate.value or 0) > 0.5)


@dataclass(frozen=True)
class Expectations:
    """The shown groups' outcomes against their scores, read as probabilities. With `complement`, of the other outcome.

    Each known outcome stands for the unknown ones in its group and decision, on both sides of the ratio.
    """

    study: Study
    grouping: Grouping
    complement: bool = False

    def rows(self) -> list[ObservedExpected]:
        # Python 3.11 lets one thread at a time into a cached property, so each costly one is asked for alone.
        _, (observed, expected), ratios, grouping = self._is_able, self._shares, self._ratios.estimates(), self.grouping
        shown, reference = np.flatnonzero(~grouping.suppressed).tolist(), grouping.reference
        judged = {}
        if reference is not None:
            # These tests are a second look at the data, and get one criterion's share of the 5%.
            tables, tolerance = len(self.study.settings.groups) * len(CRITERIA), mean_tolerance_of(self.study.settings)
            tolerance = replace(tolerance, harm=tolerance.harm != self.complement)
            others = [group for group in shown if group != reference]
            judge = PairJudge(self._panel, reference, tolerance, tables, self.study.void)
            judged = dict(zip(others, judge.judgements([Trial(0, one, reference) for one in others]), strict=True))
        return [
            ObservedExpected(
                group=grouping.names[group],
                observed=finite(observed[group]),
                expected=finite(expected[group]),
                ratio=Estimate.of(ratios.at(group), self._why_undefined(group)).at_least(0),
                judgement=judged.get(group),
            )
            for group in shown
        ]

    @property
    def _panel(self) -> Panel:
        grouping = self.grouping
        return Panel(
            questions=("predictive_parity",),
            names=grouping.row_names,
            measure=self._ratios,
            headcounts=grouping.headcounts,
            ordinary=grouping.group_rows,
            published=~grouping.hidden_rows[None],
            reason=lambda _, row: self._why_undefined(row),
        )

    def _why_undefined(self, row: int) -> Reason:
        return "total_not_positive" if self._shares[1][row] == 0 else "too_few_outcomes"

    @property
    def _is_inverted(self) -> bool:
        return self.study.settings.high_is_positive == self.complement

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array]:
        """Each cell's outcome as 1 or 0, the weight of its people with a score, and the sum of their chances."""
        runs = self.grouping.tally.scores
        mass, total = runs.masses.astype(float), runs.moments[0]
        return (
            (self.grouping.tally.outcome == 1 - self.complement) * 1.0,
            mass,
            mass - total if self._is_inverted else total,
        )

    @cached_property
    def _stands_for(self) -> Array:
        """By cell; 0 where the outcome is unknown."""
        return outcome_weights(self.grouping) * (self.grouping.tally.outcome != UNKNOWN)

    @cached_property
    def _people(self) -> tuple[Array, ...]:
        """By row: the people with a score and an outcome, with a score and no outcome, and with no score."""
        tally, scored = self.grouping.tally, self.grouping.tally.scores.heads.astype(float)
        known = tally.outcome != UNKNOWN
        parts = scored * known, scored * ~known, tally.people - scored
        nobody = np.zeros(len(self.grouping.row_names))
        return tuple(np.round(self.grouping.row_totals(part), 6) if part.any() else nobody for part in parts)

    @cached_property
    def _known_mass(self) -> Array:
        """By row, the weight of those with a score and an outcome."""
        return self.grouping.row_totals(self._stands_for * self._cells[1])

    @cached_property
    def _is_able(self) -> Array:
        grouping = self.grouping
        able = assessable(grouping.weighted_counts, "base_rate", self.study.outcomes) & grouping.group_rows
        able &= ~grouping.hidden_rows & (self._people[0] >= self.study.settings.min_group)
        return able if grouping.withheld is None else able & (grouping.withheld != Withheld.OUTCOMES)

    @cached_property
    def _shares(self) -> tuple[Array, Array]:
        """Observed and expected, by row.

        A few people with no score, or with no outcome, are left in the other figure, which is then the group's own
        base rate or mean score. Leaving them out would give their outcomes or scores away by subtraction.
        """
        total, weight, fewest = self.grouping.row_totals, self._stands_for, self.study.settings.min_group
        (outcome, mass, chances), (_, unknown, unscored) = self._cells, self._people
        everyone = weight * self.grouping.tally.weighted
        observed, expected = divide(total(everyone * outcome), total(everyone)), divide(total(chances), total(mass))
        if (many := unscored >= fewest).any():
            observed = np.where(many, divide(total(weight * mass * outcome), self._known_mass), observed)
        if (many := unknown >= fewest).any():
            expected = np.where(many, divide(total(weight * chances), self._known_mass), expected)
        return np.where(self._is_able, observed, np.nan), np.where(self._is_able, expected, np.nan)

    @cached_property
    def _ratios(self) -> Mean:
        """Their variances are linearised: a person errs by their outcome, less the ratio times their chance."""
        grouping, (observed, expected) = self.grouping, self._shares
        ratio = np.where(expected > 0, divide(observed, expected), np.nan)
        weight = expected * self._known_mass
        size = grouping.row_totals(grouping.tally.scores.totals * (self._stands_for > 0))
        # By cell, a person's influence is `level` plus `slope` times their score.
        own_ratio, scale = (np.nan_to_num(one, posinf=0)[grouping.group_of] for one in (ratio, divide(1, weight)))
        scale = scale * self._stands_for * np.append(np.isfinite(ratio[:SMALLER]), False)[grouping.group_of]
        level = (self._cells[0] - own_ratio * self._is_inverted) * scale
        slope = own_ratio * scale * (1 if self._is_inverted else -1)
        if grouping.tally.sample:
            variance, correlation, clusters = _sampled_spread(grouping, level, slope)
            # A few clusters' own spread says too little, so each then counts as one person who fits the score.
            as_one = divide(1 - expected, expected * clusters) * (clusters < FEWEST_TRUSTED)
            variance, freedom = np.fmax(variance, as_one), np.fmin(size, np.fmax(clusters, 2))
        else:
            people, (total, spread) = self._cells[1], grouping.tally.scores.moments
            squares = people * (level + slope * total / np.maximum(people, 1)) ** 2 + slope**2 * spread
            variance, correlation = grouping.row_totals(squares) * bessel(size), None
            freedom = size
        variance, nothing = np.where(np.isnan(ratio) | (size < 2), np.nan, variance), np.full(len(ratio), np.nan)
        plain = QuickMean(ratio, variance, size, expected * size, nothing, np.ones(len(ratio), bool), correlation)
        return replace(plain.steadied(grouping.group_rows), weight=weight, effective_size=freedom)


def _sampled_spread(grouping: Grouping, level: Array, slope: Array) -> tuple[Array, Array | None, Array]:
    """Each row's variance under weights and clusters, how far rows err together, and their effective clusters."""
    sample, size = grouping.tally.sample, len(grouping.row_names)
    assert sample is not None and sample.score is not None
    places = np.flatnonzero(((level != 0) | (slope != 0))[sample.cell] & ~np.isnan(sample.score))
    cell = sample.cell[places]
    group, influence, variance = (
        grouping.group_of[cell],
        level[cell] + slope[cell] * sample.score[places],
        np.zeros(size),
    )
    clusters = np.full(size, np.nan)
    for one in np.flatnonzero(np.bincount(group)).tolist():
        inside = np.flatnonzero(group == one)
        own = places[inside]
        variance[one] = sample.variance(influence[inside], own)
        clusters[one] = sample.cluster_weights(own)[1]
    if sample.cluster is None or not len(places):
        return variance, None, clusters
    totals = by_cluster(sample.unit[places], group, sample.reach[places] * influence, size)
    shared = divide(products(totals), np.sqrt(np.outer(variance, variance)))
    is_trusted = clusters >= FEWEST_TRUSTED
    return variance, np.nan_to_num(shared, posinf=0, neginf=0) * np.outer(is_trusted, is_trusted), clusters
