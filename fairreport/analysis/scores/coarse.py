"""The figures that pair a coarse score with the outcome, stored so that they follow from the steps that are shown.

Beside a curve, an exact AUC would give the outcome of the one person with the top score, whose step holds others too.
So everyone in a step is given one score. Findings and verdicts were settled before, on everyone's own score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairreport.analysis.conclusions.checks.decisions import overall_auc
from fairreport.analysis.gaps.judgement import with_figures_of
from fairreport.analysis.scores import add_scores, score_findings
from fairreport.analysis.scores.observed import add_observed
from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.curves import spaced
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN, SortedScores
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check
from fairreport.results.scores import Scores
from fairreport.results.tables import Finding
from fairreport.stats import Array

_MOST_VALUES = 40
# The share of a group's pairs of people that may become ties. Past it, its steps are divided wherever both parts hold
# enough people. If it is still past, tying would spoil the AUC, which stays exact.
_MOST_TIES = 0.1


def in_steps(study: Study, attribute: Attribute, edges: Mapping[int, Array]) -> Attribute:
    """`edges` are those of each drawn group's curves."""
    grouping, runs = study.grouping(attribute.name), study.tally.runs or ()
    if not (study.settings.score and study.settings.outcome and runs) or attribute.estimated:
        return attribute
    if max(len(run.values) for run in runs) > _MOST_VALUES:
        return attribute
    values = np.unique(np.concatenate([run.values for run in runs]))
    if len(values) > min(_MOST_VALUES, study.tally.count.sum() / 2):
        return attribute
    medians, means = _steps(study, grouping, values, edges)
    if (medians == values).all():
        return attribute
    tied = _rescored(study, grouping, values, medians)
    new, scores = add_scores(tied, tied.groupings[0], attribute), attribute.scores
    comparisons = [
        old.model_copy(update={"abroca": one.abroca})
        for old, one in zip(attribute.comparisons, new.comparisons, strict=True)
    ]
    if scores and new.scores:
        scores = _with_figures(scores, new.scores)
        if scores.expected_from == "score" and not study.settings.is_risk:
            scores = _with_ranges(scores, add_observed(_rescored(study, grouping, values, means), attribute).scores)
    return new.model_copy(update={"comparisons": tuple(comparisons), "scores": scores})


def restated(
    study: Study, attributes: Sequence[Attribute], findings: Sequence[Finding], checks: Sequence[Check]
) -> tuple[tuple[Finding, ...], list[Check]]:
    """The same findings and checks, with the figures that are stored."""

    def check(one: Check) -> Check:
        if not isinstance(exact := one.figures.get("auc"), float):
            return one
        auc = overall_auc(attributes).value
        return one.model_copy(update={"figures": one.figures | {"auc": round(exact, 1) if auc is None else auc}})

    new = {(one.code, one.attribute, one.group): one for own in attributes for one in score_findings(study, own)}
    return tuple(new.get((one.code, one.attribute, one.group), one) for one in findings), [*map(check, checks)]


def _steps(study: Study, grouping: Grouping, values: Array, edges: Mapping[int, Array]) -> tuple[Array, Array]:
    """As groups × values, the median and the mean of each one's step. A group with no curve has no steps."""
    tally, cutoff, shape = study.tally, study.cutoff, (len(grouping.names) + 1, len(values))
    heads, mass, decision = np.zeros(shape), np.zeros(shape), np.zeros(len(values))
    for cell, run in enumerate(tally.runs or ()):
        place, is_known = (grouping.group_of[cell], np.searchsorted(values, run.values)), tally.outcome[cell] != UNKNOWN
        heads[place] += run.by_head.people * is_known
        mass[place] += run.weighted.people * is_known
        decision[place[1]] = tally.decision[cell]
    medians, ties = np.tile(values, (shape[0], 1)), np.zeros(len(grouping.names))
    means = medians.astype(float)
    today: Any = (
        np.flatnonzero(np.diff(decision)) + 1 if cutoff and not (cutoff.attribute or study.settings.decision) else []
    )
    # The cells of a cross table add up to groups that have curves.
    has_steps = np.isin(np.arange(len(ties)), list(edges)) if grouping.single else ~grouping.suppressed
    for group in np.flatnonzero(has_steps & heads[:-1].any(axis=1)).tolist():
        own, below = heads[group], np.append(0, np.cumsum(heads[group]))
        cuts = [0, *today, *np.searchsorted(values, edges.get(group, values[:0])), len(values)]
        marks = np.unique(below[cuts]).tolist()
        for _ in range(2):
            ties[group] = (np.square(np.diff(marks)).sum() - own @ own) / below[-1] ** 2
            if ties[group] > _MOST_TIES:
                spaced(below.tolist(), marks, study.settings.min_group)
        if ties[group] > _MOST_TIES:
            continue
        step_of = np.where(own > 0, np.searchsorted(marks, below[:-1], "right"), -1)
        for inside in (step_of == step for step in np.unique(step_of[own > 0])):
            medians[group, inside] = SortedScores(values[inside], own[inside]).quantiles(0.5)
            means[group, inside] = np.average(values[inside], weights=mass[group, inside])
    return medians, means


def _rescored(study: Study, grouping: Grouping, values: Array, scores: Array) -> Study:
    """A study of this grouping alone, in which known outcomes have their group's new score for each value."""
    tally, rows = study.tally, study.tally.sample
    group_of = np.where(tally.outcome == UNKNOWN, UNKNOWN, grouping.group_of)
    runs = [
        SortedScores.of_sorted(scores[group, np.searchsorted(values, run.values)], run.weights, run.mass, run.heads)
        for group, run in zip(group_of, tally.runs or (), strict=True)
    ]
    if rows is not None and rows.score is not None:
        new = scores[group_of[rows.cell], np.searchsorted(values[:-1], rows.score)]
        rows = replace(rows, score=np.where(np.isnan(rows.score), np.nan, new))
    tally = replace(tally, runs=runs, rows=rows)
    return replace(study, tally=tally, groupings=(replace(grouping, tally=tally),))


def _with_figures(old: Scores, new: Scores) -> Scores:
    tests = zip(old.abroca_tests, new.abroca_tests, strict=True)
    scores = old.model_copy(
        update={"abroca_tests": tuple(a.model_copy(update={"p_value": b.p_value}) for a, b in tests)}
    )
    if not (old.calibration and new.calibration):
        return scores
    by_group, briers = (
        {one.group: one for one in new.calibration.gaps},
        zip(old.calibration.groups, new.calibration.groups, strict=True),
    )
    update = {
        "groups": tuple(one.model_copy(update={"brier": one.brier and other.brier}) for one, other in briers),
        "gaps": tuple(
            by_group.get(one.group, one).model_copy(update={"matters": one.matters}) for one in old.calibration.gaps
        ),
    }
    return scores.model_copy(update={"calibration": old.calibration.model_copy(update=update)})


def _with_ranges(old: Scores, new: Scores | None) -> Scores:
    """A step's mean score leaves observed over expected as it was, and changes only its range."""
    rows = []
    for one, other in zip(old.observed_expected, (new or old).observed_expected, strict=True):
        pairs = {name: (getattr(other, name), getattr(one, name)) for name in ("judgement", "complement")}
        judged = {name: with_figures_of(*pair) if all(pair) else pair[1] for name, pair in pairs.items()}
        rows.append(other.model_copy(update=judged))
    return old.model_copy(update={"observed_expected": tuple(rows)})
