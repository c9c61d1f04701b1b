"""What the scores show: AUC and ABROCA, distributions, calibration and ROC curves."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairreport.analysis.measures.rate_table import why_undefined
from fairreport.analysis.scores.abroca import area_between, by_chance
from fairreport.analysis.scores.calibration import KnownOutcomes, calibrate, points_of
from fairreport.analysis.scores.distributions import choose_bins, distribution, range_of, rounded_distribution
from fairreport.analysis.scores.findings import score_findings
from fairreport.analysis.scores.means import ScoreMoments, standardised_difference
from fairreport.analysis.scores.parts import ScoresByOutcome, outcome_weights, runs_by_group
from fairreport.analysis.scores.roc import RocSteps
from fairreport.analysis.scores.sampled import precision_of
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import assessable
from fairreport.analysis.study.grouping import SHOWN, SMALLER, Grouping, whole_people
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.attribute import Attribute
from fairreport.results.reasons import Reason, in_reference
from fairreport.results.scores import AbrocaTest, Bins, Distribution, Roc, RocCurve, Scores
from fairreport.results.tables import Abroca, Comparison, Estimate, Group
from fairreport.stats import Array
from fairreport.stats.significance import ALPHA

__all__ = ["add_scores", "drawn_groups", "level_distributions", "score_findings", "with_curves"]

# An area under this is a difference of under 3 points in TPR, on average over all cut-offs.
_AREA_THAT_MATTERS = 0.03


@dataclass(frozen=True)
class GroupScores(KnownOutcomes):
    """One shown group's scores, and what they give. Without a curve, `auc` says why."""

    curve: RocSteps | None
    auc: Estimate
    spread: ScoreMoments | None


def add_scores(study: Study, grouping: Grouping, attribute: Attribute) -> Attribute:
    """All but the curves, which wait for the disclosure step."""
    has_score = study.settings.score is not None
    if study.tally.runs is None or grouping.suppressed.all() or not (has_score or grouping.single):
        return attribute
    if not has_score:
        return attribute.model_copy(update={"scores": _axis(study, _merged(study, grouping))})

    runs, weights = runs_by_group(grouping), outcome_weights(grouping)
    names, partly_known = [grouping.names[group] for group in runs], set(grouping.group_of[weights > 1].tolist())

    def score(group: int) -> GroupScores:
        own = weights * (grouping.group_of == group) if group in partly_known or study.tally.sample else None
        return _scored(study, runs[group], grouping.weighted_counts[group], own, in_full=grouping.single)

    if not grouping.single:
        aucs = dict(zip(names, in_threads(lambda group: score(group).auc, list(runs), _size(study)), strict=True))
        return attribute.model_copy(update={"groups": _with_aucs(attribute.groups, aucs)})
    jobs: list[Any] = [partial(_overall_auc, study, grouping, runs, weights), *(partial(score, one) for one in runs)]
    overall_auc, *by_group = in_threads(operator.call, jobs, _size(study))
    scored: dict[str, GroupScores] = dict(zip(names, by_group, strict=True))
    comparisons, tests = _compared(study, attribute, scored)
    study.memo["scored", grouping.name] = scored
    study.memo["merged", grouping.name] = {name: one.parts for name, one in scored.items()}
    scores = _axis(study, _merged(study, grouping))
    if scores is not None:
        means = tuple(one.spread.described(name) for name, one in scored.items() if one.spread)
        curves = _calibrated(study, attribute, scored, scores.bins)
        scores = scores.model_copy(update={"means": means, "abroca_tests": tests, **curves})
    return attribute.model_copy(
        update={
            "groups": _with_aucs(attribute.groups, {name: one.auc for name, one in scored.items()}),
            "overall": attribute.overall and attribute.overall.model_copy(update={"auc": overall_auc}),
            "comparisons": comparisons,
            "scores": scores,
        }
    )


def drawn_groups(study: Study, grouping: Grouping) -> list[int]:
    """The groups with enough scores for a curve."""
    scored = whole_people(grouping.total(study.tally.scores.heads))
    return np.flatnonzero(~grouping.suppressed & (scored >= study.settings.min_drawn)).tolist()


def level_distributions(study: Study, level: Grouping, bins: Bins) -> tuple[Distribution, ...]:
    """For the groups that are large enough to draw in one level of a stratum."""
    if not (level.sizes >= study.settings.min_drawn).any():
        return ()
    merged = {group: ScoresByOutcome.merge(own) for group, own in runs_by_group(level).items()}
    return tuple(
        rounded_distribution(level.names[group], parts, bins, study.settings.min_group)
        for group, parts in merged.items()
        if parts.heads >= study.settings.min_drawn
    )


def with_curves(study: Study, grouping: Grouping, attribute: Attribute, edges: Mapping[int, Array]) -> Scores:
    """The attribute's scores, with their distributions, calibration points and ROC curves."""
    scores, settings = attribute.scores, study.settings
    assert scores is not None
    by_outcome = assessable(grouping.weighted_counts[:SMALLER], "tpr", study.outcomes) & (settings.score is not None)
    merged = _merged(study, grouping)
    drawn = (
        distribution(name, merged[name], scores.bins, edges[group], bool(by_outcome[group]), settings.min_group)
        for group, name in enumerate(grouping.names)
        if group in edges
    )
    update: dict[str, Any] = {"distributions": tuple(drawn)}
    if calibration := scores.calibration:
        steps, scored = 100 if len(calibration.groups) <= 20 else 25, study.memo["scored", grouping.name]
        fpr, curves, groups = np.arange(steps + 1) / steps, [], []
        for one in calibration.groups:
            own, cuts, row = scored[one.group], edges[grouping.names.index(one.group)], attribute.group(one.group)
            tpr = np.round(own.tpr_at(fpr, cuts, settings.high_is_positive), 4).tolist()
            now = {
                "current_fpr": row.measure("predictive_equality").value,
                "current_tpr": row.measure("equal_opportunity").value,
            }
            curves.append(RocCurve(group=one.group, tpr=tpr, **now))
            groups.append(
                one.model_copy(update={"points": points_of(own, calibration.bands, cuts, settings.min_group)})
            )
        update["roc"] = Roc(fpr=fpr.tolist(), curves=curves)
        update["calibration"] = calibration.model_copy(update={"groups": tuple(groups)})
    return scores.model_copy(update=update)


def _merged(study: Study, grouping: Grouping) -> dict[str, ScoresByOutcome]:
    """Merging is the costliest step of a large audit, so it is done once."""
    if (key := ("merged", grouping.name)) not in study.memo:
        runs = runs_by_group(grouping)
        study.memo[key] = {grouping.names[group]: ScoresByOutcome.merge(own) for group, own in runs.items()}
    return study.memo[key]


def _size(study: Study) -> int:
    return len(study.tally.scores.flat.values)


def _scored(
    study: Study, runs: Sequence[Sequence[SortedScores]], counts: Array, weights: Array | None, in_full: bool
) -> GroupScores:
    """`weights` is by cell, and 0 for other people's cells; None for a plain sample with every outcome known."""
    usable = bool(assessable(counts, "tpr", study.outcomes))
    parts = ScoresByOutcome.merge([*(runs[:2] if usable or in_full else ([], [])), runs[2] if in_full else []])
    sampled = precision_of(study.tally, weights, in_full) if weights is not None and study.tally.sample else None
    has_mean = in_full and parts.heads >= study.settings.min_group
    spread = ScoreMoments.of(parts, sampled.of_mean if sampled else None) if has_mean else None
    reason: Reason
    if not usable or not parts.yes.total + parts.no.total:
        reason = "no_scored_outcomes" if usable else why_undefined(study, counts, "tpr")
    elif parts.yes.total + parts.no.total < study.settings.min_group:
        reason = "too_few_scored_outcomes"
    elif not parts.yes.total or not parts.no.total:
        reason = "no_scored_negatives" if parts.yes.total else "no_scored_positives"
    else:
        if weights is None or weights.max() <= 1:
            weighted = [(parts.yes.weighted, 1, 1.0), (parts.no.weighted, 0, 1.0)]
            curve = RocSteps.of(parts.yes.weighted, parts.no.weighted)
        else:
            curve = RocSteps.of_weighted(weighted := _weighted_runs(study, weights))
        if sampled:
            curve = replace(curve, positives=parts.yes.total, negatives=parts.no.total, sampled=sampled.of_auc)
        auc = curve.auc(study.settings.high_is_positive)
        return GroupScores(parts, weighted, curve, auc, spread, worth=sampled.worth if sampled else 1.0)
    return GroupScores(parts, (), None, Estimate(reason=reason), spread)


def _weighted_runs(study: Study, weights: Array) -> list[tuple[SortedScores, int, float]]:
    outcome, key_of = study.tally.outcome, np.full(len(weights), -1)
    cells = np.flatnonzero((outcome >= 0) & (weights > 0))
    distinct, place = np.unique(weights[cells], return_inverse=True)
    key_of[cells] = 2 * place + outcome[cells]
    by_key = enumerate(study.tally.scores.by(key_of, 2 * len(distinct)))
    return [(run.weighted, key % 2, distinct[key // 2].item()) for key, runs in by_key for run in runs]


def _overall_auc(
    study: Study, grouping: Grouping, runs: dict[int, tuple[list[SortedScores], ...]], weights: Array
) -> Estimate:
    """Attributes usually cover the same people with the same weights, so this costliest AUC is worked out once."""
    known: dict[bytes, Estimate] = study.memo.setdefault("overall_aucs", {})
    weights = weights * np.append(~grouping.suppressed, False)[grouping.group_of]
    if (key := weights.tobytes()) not in known:
        counts = grouping.weighted_counts[SHOWN]
        everyone = [[run for own in runs.values() for run in own[outcome]] for outcome in (0, 1)]
        known[key] = _scored(
            study, everyone, counts, weights if weights.max() > 1 or study.tally.sample else None, in_full=False
        ).auc
    return known[key]


def _with_aucs(groups: Sequence[Group], aucs: dict[str, Any]) -> tuple[Group, ...]:
    return tuple(one.model_copy(update={"auc": aucs[one.name]}) if one.name in aucs else one for one in groups)


def _compared(
    study: Study, attribute: Attribute, scored: dict[str, GroupScores]
) -> tuple[tuple[Comparison, ...], tuple[AbrocaTest, ...]]:
    reference = scored.get(attribute.reference or "")
    pairs = (sum(one.curve is not None for one in scored.values()) - 1) * len(study.settings.groups)

    def compare(comparison: Comparison) -> tuple[Comparison, AbrocaTest | None]:
        own, test = scored.get(comparison.group), None
        if own is None or reference is None:
            return comparison, None
        if own.curve and reference.curve:
            area, chance = area_between(own.curve, reference.curve), by_chance(own.curve, reference.curve)
            abroca, p_value = Abroca(value=area, chance=chance.limit), min(1.0, chance.p_value(area) * pairs)
            matters = p_value < ALPHA and area >= _AREA_THAT_MATTERS
            test = AbrocaTest(group=comparison.group, p_value=p_value, matters=matters)
        else:
            abroca = Abroca(reason=own.auc.reason or in_reference(reference.auc.reason or "undefined"))
        difference = standardised_difference(own.spread, reference.spread)
        return comparison.model_copy(update={"abroca": abroca, "standardised_difference": difference}), test

    results = in_threads(compare, attribute.comparisons, _size(study))
    return tuple(comparison for comparison, _ in results), tuple(test for _, test in results if test)


def _axis(study: Study, parts: dict[str, ScoresByOutcome]) -> Scores | None:
    """The bins that an attribute's distributions will share."""
    if sum(one.heads for one in parts.values()) < study.settings.min_group:
        return None
    fewest = round(study.settings.min_group * study.tally.count.sum() / study.tally.people.sum())
    too_small = tuple(name for name, one in parts.items() if one.heads < study.settings.min_drawn)
    bins = choose_bins(parts.values(), fewest) if len(too_small) < len(parts) else Bins()
    return Scores(bins=bins, distributions=(), too_small=too_small)


def _calibrated(study: Study, attribute: Attribute, scored: dict[str, GroupScores], bins: Bins) -> dict[str, Any]:
    """The keywords of Scores that need outcomes."""
    drawable = {
        name: one
        for name, one in scored.items()
        if one.curve and min(one.parts.yes.total + one.parts.no.total, one.parts.heads) >= study.settings.min_drawn
    }
    if not drawable:
        reasons = [one.auc.reason for one in scored.values()]
        return {"reason": reasons[0] if all(reasons) else "too_few_to_draw"}
    lowest, highest = range_of(one.parts for one in scored.values())
    return {"calibration": calibrate(study, drawable, attribute.reference, bins, lowest >= 0 and highest <= 1)}
