"""Whether the model points the right way, and tells people apart."""

import math
from collections.abc import Sequence

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import weighted_fraction, weighted_terms
from fairreport.analysis.study.grouping import SMALLER, UNRECORDED
from fairreport.errors import InputError, listed
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import newcombe
from fairreport.stats.significance import pooled_z

# Standard errors by which decisions or scores must run against the outcomes, or with them.
_CLEARLY = 2.5
_LEAST_SEPARATION = 0.05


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


def all_alike(study: Study) -> bool:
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


def direction(study: Study, attributes: Sequence[Attribute], alike: bool) -> Check:
    if study.amounts:
        return _direction_of_amounts(study, alike)
    table = _true_and_false_positives(study)
    if table is None:
        return Check.not_checked("direction", "too_few_outcomes" if study.settings.outcome else "no_outcome")
    figures = {"tpr": float(table[0] / table[1]), "fpr": float(table[2] / table[3])}
    if (z := pooled_z(*table)) < -_CLEARLY:
        return Check.ran("direction", None, "decisions_reversed", **figures)
    everyone = max(filter(None, (one.overall for one in attributes)), key=lambda row: row.n or 0, default=None)
    if everyone is None or everyone.auc is None or everyone.auc.value is None:
        return Check.not_checked("direction", "all_alike") if alike else _pointing(float(z), None, figures)
    auc, scored = everyone.auc.value, np.array([run.total for run in study.tally.runs or ()])
    yes, no = (int(scored[study.tally.outcome == outcome].sum()) for outcome in (1, 0))
    # Mann and Whitney's standard error, for a score that says nothing.
    z_of_scores = (auc - 0.5) / math.sqrt((yes + no + 1) / (12 * yes * no))
    evidence = z_of_scores if z_of_scores < -_CLEARLY else float(np.fmax(z, z_of_scores))
    return _pointing(evidence, "scores_reversed", {"auc": auc, **figures})


def _pointing(z: float, if_reversed: str | None, figures: dict[str, float]) -> Check:
    """To pass it must clearly point the right way, and not merely fail to point the wrong one."""
    if not abs(z) > _CLEARLY:
        return Check.not_checked("direction", "unclear")
    return Check.ran("direction", None, if_reversed if z < 0 else None, **figures)


def _direction_of_amounts(study: Study, alike: bool) -> Check:
    """An amount is a prediction of its outcome, so the two should rise together."""
    tally = study.tally
    assert tally.sums is not None
    known = tally.outcome != UNKNOWN
    if not study.outcomes.usable or alike:
        cause = "all_alike" if alike else "too_few_outcomes" if study.settings.outcome else "no_outcome"
        return Check.not_checked("direction", cause)
    total = {name: sums[known].sum() for name, sums in tally.sums.items()}
    mean = {name: value / total["w"] for name, value in total.items()}
    spreads = mean["wxx"] - mean["wx"] ** 2, mean["wyy"] - mean["wy"] ** 2
    if not (spreads[0] > 1e-12 * mean["wxx"] and spreads[1] > 1e-12 * mean["wyy"]):
        return Check.not_checked("direction", "too_few_outcomes")
    correlation = float((mean["wxy"] - mean["wx"] * mean["wy"]) / math.sqrt(spreads[0] * spreads[1]))
    z = correlation * math.sqrt(total["w"] ** 2 / total["ww"])
    return _pointing(z, "amounts_reversed", {"correlation": round(correlation, 3)})


def decides(study: Study, alike: bool) -> Check:
    if alike:
        return Check.ran(
            "decides", None, "all_alike", **({} if study.amounts else {"decision": int(study.tally.decision[0])})
        )
    if (table := _true_and_false_positives(study)) is None:
        return Check.ran("decides")
    separation = Estimate.of(newcombe(*table))
    weak = separation.high is not None and separation.high < _LEAST_SEPARATION
    rates = {"tpr": float(table[0] / table[1]), "fpr": float(table[2] / table[3])}
    return Check.ran(
        "decides", None, "uninformative" if weak else None, **rates, low=separation.low, high=separation.high
    )
