"""The checks that an all-clear must pass. Each asks whether the gaps mean what they seem to."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairreport.analysis.counts import weighted_fraction, weighted_terms
from fairreport.analysis.gaps.pairs import PairJudge, Trial
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.grouping import POOLS, RECORDED, SMALLER, UNRECORDED
from fairreport.analysis.intervals import divide, newcombe
from fairreport.analysis.measures import Rate
from fairreport.analysis.significance import pooled_z
from fairreport.analysis.study import Study
from fairreport.analysis.tables import Figures
from fairreport.errors import InputError, listed
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally import UNKNOWN, Array
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check, CheckCode
from fairreport.results.source import Lost
from fairreport.results.tables import Question

# Standard errors by which decisions or scores must run against the outcomes.
_CLEARLY = 2.5
_LEAST_SEPARATION = 0.05
# The share lost to blanks may differ by 10 points, and by any ratio.
_EVEN_LOSSES = Tolerance(min_ratio=0, max_gap=0.1, max_smd=1, max_amount_gap=None, harm=True, amounts=False)
_RARE, _MEAN_MOVED, _DEVIATIONS_MOVED = 0.05, 0.1, 0.1


def run_checks(
    study: Study, reading: Reading, tables: Sequence[Figures], attributes: Sequence[Attribute]
) -> list[Check]:
    """`tables` and `attributes` are those of the single attributes."""
    alike = _all_alike(study)
    checks = [_direction(study, attributes, alike), _decides(study, alike)]
    checks += [_groups_recorded(table) for table in tables]
    checks += [_exclusions_even(study, table.grouping.name) for table in tables]
    return checks + [_no_dominant_value(table, reading) for table in tables]


def refuse_reversed(checks: Sequence[Check], study: Study, reading: Reading) -> None:
    """Unless the user has said which outcome is the positive one, reversed columns are far more likely a slip."""
    settings, figures = study.settings, checks[0].figures
    if settings.outcome_positive or checks[0].cause not in ("decisions_reversed", "scores_reversed"):
        return
    yes, no = listed(reading.outcome_yes), (reading.outcome_no or ("VALUE",))[0]
    other_way = "lower scores are the positive ones, give --positive-when at-most or below"
    if not settings.high_is_positive:
        other_way = "higher scores are the positive ones, give --positive-when at-least or above"
    if checks[0].cause == "scores_reversed":
        seen = f"the score ranks people with {settings.outcome} = {yes} behind the rest (AUC {figures['auc']:.2f})"
    else:
        seen = (
            f"{figures['tpr']:.0%} of people with {settings.outcome} = {yes} got a positive decision, "
            f"against {figures['fpr']:.0%} of the rest"
        )
        other_way = "the decision is the wrong way round, give --decision-positive" if settings.decision else other_way
    raise InputError(
        f"The columns look reversed: {seen}. If a positive decision predicts the other value, give "
        f"--outcome-positive {no}. If {other_way}. If the reading is right, state it with --outcome-positive."
    )


def _result(code: CheckCode, attribute: str | None = None, cause: str | None = None, /, **figures: Any) -> Check:
    """It has failed if there is a cause."""
    figures = {"cause": cause, **figures} if cause else figures
    return Check(code=code, status="failed" if cause else "passed", attribute=attribute, figures=figures)


def _not_checked(code: CheckCode, cause: str, attribute: str | None = None) -> Check:
    return Check(code=code, status="not_checked", attribute=attribute, figures={"cause": cause})


def _all_alike(study: Study) -> bool:
    tally = study.tally
    if study.amounts:
        ends = np.concatenate([run.values[[0, -1]] for run in tally.runs or () if len(run.values)])
        return bool(ends.min() == ends.max())
    return bool(tally.decision.min() == tally.decision.max())


def _true_and_false_positives(study: Study) -> tuple[Array, Array, Array, Array] | None:
    """Over everyone, as hits and people for each rate; None unless both can be had."""
    if study.amounts or not study.outcomes.usable:
        return None
    terms = weighted_terms(study.groupings[0].row_counts)
    terms = terms[:SMALLER].sum(axis=0) + terms[UNRECORDED]
    table = (*weighted_fraction(terms, "tpr"), *weighted_fraction(terms, "fpr"))
    return table if table[1] and table[3] else None


def _direction(study: Study, attributes: Sequence[Attribute], alike: bool) -> Check:
    if study.amounts:
        return _direction_of_amounts(study, alike)
    table = _true_and_false_positives(study)
    if table is None:
        return _not_checked("direction", "too_few_outcomes" if study.settings.outcome else "no_outcome")
    figures = {"tpr": float(table[0] / table[1]), "fpr": float(table[2] / table[3])}
    if pooled_z(*table) < -_CLEARLY:
        return _result("direction", None, "decisions_reversed", **figures)
    everyone = max(filter(None, (one.overall for one in attributes)), key=lambda row: row.n or 0, default=None)
    if everyone is None or everyone.auc is None or everyone.auc.value is None:
        return _not_checked("direction", "all_alike") if alike else _result("direction", **figures)
    auc, scored = everyone.auc.value, np.array([run.total for run in study.tally.runs or ()])
    yes, no = (int(scored[study.tally.outcome == outcome].sum()) for outcome in (1, 0))
    # Mann and Whitney's standard error, for a score that says nothing.
    against = auc < 0.5 - _CLEARLY * math.sqrt((yes + no + 1) / (12 * yes * no))
    return _result("direction", None, "scores_reversed" if against else None, auc=auc, **figures)


def _direction_of_amounts(study: Study, alike: bool) -> Check:
    """An amount is a prediction of its outcome, so the two should rise together."""
    tally = study.tally
    assert tally.sums is not None
    known = tally.outcome != UNKNOWN
    if not study.outcomes.usable or alike:
        cause = "all_alike" if alike else "too_few_outcomes" if study.settings.outcome else "no_outcome"
        return _not_checked("direction", cause)
    total = {name: sums[known].sum() for name, sums in tally.sums.items()}
    mean = {name: value / total["w"] for name, value in total.items()}
    spreads = mean["wxx"] - mean["wx"] ** 2, mean["wyy"] - mean["wy"] ** 2
    if not (spreads[0] > 1e-12 * mean["wxx"] and spreads[1] > 1e-12 * mean["wyy"]):
        return _not_checked("direction", "too_few_outcomes")
    correlation = float((mean["wxy"] - mean["wx"] * mean["wy"]) / math.sqrt(spreads[0] * spreads[1]))
    against = correlation * math.sqrt(total["w"] ** 2 / total["ww"]) < -_CLEARLY
    return _result("direction", None, "amounts_reversed" if against else None, correlation=round(correlation, 3))


def _decides(study: Study, alike: bool) -> Check:
    if alike:
        return _result(
            "decides", None, "all_alike", **({} if study.amounts else {"decision": int(study.tally.decision[0])})
        )
    if (table := _true_and_false_positives(study)) is None:
        return _result("decides")
    separation = newcombe(*table).estimate()
    weak = separation.high is not None and separation.high < _LEAST_SEPARATION
    rates = {"tpr": float(table[0] / table[1]), "fpr": float(table[2] / table[3])}
    return _result(
        "decides", None, "uninformative" if weak else None, **rates, low=separation.low, high=separation.high
    )


def _groups_recorded(table: Figures) -> Check:
    study, panel, name = table.study, table.panel, table.grouping.name
    missing, recorded = (int(panel.people[row]) for row in (UNRECORDED, RECORDED))
    figures: dict[str, Any] = {"unrecorded": missing, "people": missing + recorded}
    cause = "mostly_unrecorded" if missing > recorded else None
    # Without outcomes for those people, their decisions can still be compared.
    questions: list[Question] = [*study.decisive, "demographic_parity"]
    pair = len(panel.names) + UNRECORDED, len(panel.names) + RECORDED
    trials = [Trial(panel.questions.index(question), *pair) for question in questions]
    judge = PairJudge(panel, pair[1], study.tolerance, len(study.settings.groups))
    judged = [
        (one, judgement)
        for one, judgement in zip(trials, judge.judgements(trials), strict=True)
        if judgement.p_value is not None
    ]
    judged = [one for one in judged if one[0] in trials[:-1]] or judged
    if judged:
        trial, judgement = max(judged, key=lambda one: one[1].verdict == "outside")
        question = panel.questions[trial.question]
        value, against_value = (table.rows[row].measure(question).value for row in pair)
        figures |= {"criterion": question, "value": value, "against_value": against_value, "verdict": judgement.verdict}
        figures |= {"low": judgement.difference.low, "high": judgement.difference.high}
        cause = cause or ("treated_differently" if judgement.verdict == "outside" else None)
    return _result("groups_recorded", name, cause, **figures)


def lost_by_group(study: Study, reading: Reading) -> Iterator[Lost]:
    """For each group that can be shown once its lost people are counted. The rest are together, if they are enough."""
    for grouping in (one for one in study.groupings if one.single and one.name in reading.lost):
        lost, kept = reading.lost[grouping.name], dict(zip(grouping.names, grouping.sizes.tolist(), strict=True))
        rows: dict[str, tuple[int, int]] = {}
        for name in dict.fromkeys([*kept, *sorted(filter(None, lost))]):
            people, gone = kept.get(name, 0) + lost.get(name, 0), lost.get(name, 0)
            name = name if people >= study.settings.min_group else grouping.row_names[SMALLER]
            before = rows.get(name, (0, 0))
            rows[name] = before[0] + people, before[1] + gone
        unrecorded = int(grouping.row_counts[UNRECORDED].sum())
        rows[grouping.row_names[UNRECORDED]] = unrecorded + lost.get(None, 0), lost.get(None, 0)
        for name, (people, gone) in rows.items():
            if people >= study.settings.min_group:
                yield Lost(attribute=grouping.name, group=name, people=people, lost=gone)


def _exclusions_even(study: Study, attribute: str) -> Check:
    """A row with no group and no decision is most often no person at all, so those are not compared."""
    unrecorded = study.grouping(attribute).row_names[UNRECORDED]
    rows = [row for row in study.rows.lost if row.attribute == attribute and row.group != unrecorded]
    total = sum(row.lost for row in study.rows.lost if row.attribute == attribute)
    if len(rows) < 2:
        return _result("exclusions_even", attribute, lost=total)
    lost, people = np.pad([(row.lost, row.people) for row in rows], ((0, len(POOLS)), (0, 0))).T
    panel = Panel(
        questions=("predictive_equality",),
        names=(*(row.group for row in rows), *[""] * len(POOLS)),
        measure=Rate(lost, people, people),
        people=people,
        ordinary=people > 0,
        published=(people > 0)[None],
        reason=lambda *_: "",
    )
    judge = PairJudge(panel, int(np.argmax(people)), _EVEN_LOSSES, len(study.settings.groups))
    uneven = judge.real_and_beyond(0)
    if not uneven:
        return _result("exclusions_even", attribute, lost=total)
    shares = divide(lost, people)
    pairs = (sorted((trial.one, trial.other), key=shares.__getitem__) for trial in uneven)
    fewer, more = max(pairs, key=lambda pair: (shares[pair[1]] - shares[pair[0]]) * people[pair[1]])
    named = {"group": rows[more].group, "against": rows[fewer].group}
    values = {"value": float(shares[more]), "against_value": float(shares[fewer])}
    return _result("exclusions_even", attribute, "uneven", lost=total, **named, **values)


def _no_dominant_value(table: Figures, reading: Reading) -> Check:
    study, grouping = table.study, table.grouping
    if not study.amounts:
        return _not_checked("no_dominant_value", "not_amounts", grouping.name)
    sums = study.tally.sums
    assert sums is not None
    holders, weight = int(sums["extreme_n"].sum()), sums["rest_w"].sum()
    if not holders or holders >= _RARE * study.tally.count.sum():
        return _result("no_dominant_value", grouping.name)
    deviation = math.sqrt(max(sums["rest_wxx"].sum() / weight - (sums["rest_wx"].sum() / weight) ** 2, 0))
    total = {name: grouping.row_totals(sums[name]) for name in ("w", "wx", "rest_w", "rest_wx", "extreme_n")}
    mean, without = divide(total["wx"], total["w"]), divide(total["rest_wx"], total["rest_w"])
    # A group in which everyone holds that amount is set against everyone else.
    without = np.where(total["rest_w"] > 0, without, sums["rest_wx"].sum() / weight)
    moved = np.abs(np.nan_to_num(mean - without))
    dominated = (moved > _MEAN_MOVED * np.abs(without)) & (moved > _DEVIATIONS_MOVED * deviation)
    dominated &= study.ordinary_rows(grouping)
    if not dominated.any():
        return _result("no_dominant_value", grouping.name)
    row = int(np.argmax(moved * dominated))
    figures: dict[str, Any] = {"group": grouping.row_names[row], "people": holders}
    # With fewer, these would give one person's amount away.
    if holders >= study.settings.min_group:
        figures |= {"value": reading.extreme_amount, "mean": float(mean[row]), "mean_without": float(without[row])}
    return _result("no_dominant_value", grouping.name, "dominant_value", **figures)
