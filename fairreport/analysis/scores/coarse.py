"""The figures that pair a coarse score with the outcome, stored so that they follow from the steps that are shown.

Beside a curve, an exact AUC would give the outcome of the one person with the top score, whose step holds others too.
So everyone in a step is given one score. Findings and verdicts were settled before, on everyone's own score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from fairreport.analysis.conclusions.checks.decisions import overall_auc
from fairreport.analysis.gaps.judgement import with_figures_of
from fairreport.analysis.scores import add_scores, score_findings
from fairreport.analysis.scores.observed import add_observed
from fairreport.analysis.scores.steps import MOST_TIES, Steps, coarse_values
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally.runs import Runs
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check
from fairreport.results.reasons import Reason, in_reference
from fairreport.results.scores import Scores
from fairreport.results.tables import Abroca, Comparison, Estimate, Finding, Group
from fairreport.stats import Array
from fairreport.stats.rounding import significant


def in_steps(study: Study, attribute: Attribute, edges: Mapping[int, Array]) -> Attribute:
    """`edges` are those of each drawn group's curves."""
    grouping, values = study.grouping(attribute.name), coarse_values(study)
    if values is None or attribute.estimated or not (steps := Steps.of(study, grouping, values, edges)).joined:
        return attribute
    tied = _rescored(study, grouping, steps, steps.medians)
    new, scores = add_scores(tied, tied.groupings[0], attribute), attribute.scores
    comparisons = [
        old.model_copy(update={"abroca": one.abroca})
        for old, one in zip(attribute.comparisons, new.comparisons, strict=True)
    ]
    if scores and new.scores:
        scores = _with_figures(scores, new.scores)
        if scores.expected_from == "score" and not study.settings.is_risk:
            at_means = _rescored(study, grouping, steps, steps.means(values))
            scores = _with_ranges(scores, add_observed(at_means, attribute).scores)
    new = new.model_copy(update={"comparisons": tuple(comparisons), "scores": scores})
    return _without_spoiled(new, grouping.names, steps)


def _without_spoiled(attribute: Attribute, names: Sequence[str], steps: Steps) -> Attribute:
    """Where steps are too wide, an AUC would be false with them and give someone away without."""
    reason: Reason = "rare_scores"
    ties, people = steps.ties[:-3], steps.heads[:-3].sum(axis=1)
    spoiled = set(compress(names, ties > MOST_TIES))

    def group(one: Group, is_spoiled: bool) -> Group:
        has_auc = one.auc is not None and one.auc.value is not None
        return one.model_copy(update={"auc": Estimate(reason=reason)}) if is_spoiled and has_auc else one

    def comparison(one: Comparison) -> Comparison:
        if not (one.abroca and one.abroca.value is not None and {one.group, attribute.reference} & spoiled):
            return one
        return one.model_copy(
            update={"abroca": Abroca(reason=reason if one.group in spoiled else in_reference(reason))}
        )

    if scores := attribute.scores:
        tests = tuple(one for one in scores.abroca_tests if not {one.group, attribute.reference} & spoiled)
        if calibration := scores.calibration:
            rows = (
                one.model_copy(update={"brier": None}) if one.group in spoiled else one for one in calibration.groups
            )
            calibration = calibration.model_copy(update={"groups": tuple(rows)})
        scores = scores.model_copy(update={"abroca_tests": tests, "calibration": calibration})
    update = {
        "groups": tuple(group(one, one.name in spoiled) for one in attribute.groups),
        "overall": attribute.overall and group(attribute.overall, ties @ people > MOST_TIES * people.sum()),
        "comparisons": tuple(map(comparison, attribute.comparisons)),
        "scores": scores,
    }
    return attribute.model_copy(update=update)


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
    stored = (new.get((one.code, one.attribute, one.group)) or _rough(one) for one in findings)
    return tuple(stored), [*map(check, checks)]


def _rough(finding: Finding) -> Finding:
    """One about an AUC that is withheld keeps a single digit of each figure."""
    if finding.code != "abroca":
        return finding
    figures = {name: significant(one, 1) if isinstance(one, float) else one for name, one in finding.figures.items()}
    return finding.model_copy(update={"figures": figures})


def _rescored(study: Study, grouping: Grouping, steps: Steps, scores: Array) -> Study:
    """A study of this grouping alone, in which known outcomes have their group's new score for each value."""
    tally, rows, values, group_of = study.tally, study.tally.sample, steps.values, steps.row_of
    runs = tally.scores
    new = scores[runs.spread(group_of), np.searchsorted(values, runs.flat.values)]
    runs = Runs.of_sorted(replace(runs.flat, values=new), runs.starts)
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
