"""The checks on a model that makes decisions."""

import math
from collections.abc import Sequence

import numpy as np

from fairreport.analysis.conclusions.checks.direction import CLEARLY, pointing, without_outcomes
from fairreport.analysis.measures import Rate, contrast
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import weighted_fraction, weighted_terms
from fairreport.analysis.study.grouping import RECORDED, SMALLER, UNRECORDED
from fairreport.inputs.reading import Reading
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check
from fairreport.results.tables import Estimate
from fairreport.stats.intervals import Z

LEAST_SEPARATION = 0.05


def model_checks(study: Study, attributes: Sequence[Attribute]) -> tuple[Check, Check]:
    """`direction` and `decides`."""
    decisions, rates = np.unique(study.tally.decision).tolist(), _true_and_false_positives(study)
    alike = Check.ran("decides", None, "all_alike", decision=decisions[0]) if len(decisions) == 1 else None
    if rates is None:
        return without_outcomes(study), alike or Check.ran("decides")
    separation, shown = contrast(rates), _true_and_false_positives(study, shown_only=True) or rates
    figures = dict(zip(("tpr", "fpr"), shown.value.tolist(), strict=True))
    _, low, high = map(float, contrast(shown).intervals["difference"])
    cause = "uninformative" if separation.intervals["difference"].high < LEAST_SEPARATION else None
    decides = alike or Check.ran("decides", None, cause, **figures, low=low, high=high)
    return _direction(study, attributes, math.nan if alike else separation.z, figures), decides


def no_dominant_value(table: MeasureTable, reading: Reading) -> Check:
    return Check.not_checked("no_dominant_value", "not_amounts", table.grouping.name)


def _true_and_false_positives(study: Study, shown_only: bool = False) -> Rate | None:
    """Over everyone, or over the rows that are shown; None unless both rates can be had."""
    grouping = study.partitions[0] if shown_only else study.partitions[0].everyone
    terms = weighted_terms(grouping.weighted_counts)
    terms = terms[:SMALLER].sum(axis=0) + terms[UNRECORDED] * (not (shown_only and grouping.hidden_rows[UNRECORDED]))
    rates = Rate.of(*zip(weighted_fraction(terms, "tpr"), weighted_fraction(terms, "fpr"), strict=True))
    if grouping.tally.sample:
        table = RateTable(study, grouping)
        size = np.array([table.rate(name).effective_size[RECORDED] for name in ("tpr", "fpr")])
        rates = Rate.of(np.nan_to_num(rates.value) * size, size)
    return rates if study.outcomes.usable and rates.comparable.all() else None


def _direction(study: Study, attributes: Sequence[Attribute], z: float, figures: dict[str, float]) -> Check:
    """`z` is the evidence of the decisions, and NaN if they are all alike."""
    if z < -CLEARLY:
        return Check.ran("direction", None, "decisions_reversed", **figures)
    auc = overall_auc(attributes)
    if auc.value is None:
        return Check.not_checked("direction", "all_alike") if math.isnan(z) else pointing(z, None, figures)
    z_of_scores = ranking_evidence(study, auc)
    evidence = z_of_scores if z_of_scores < -CLEARLY else float(np.fmax(z, z_of_scores))
    return pointing(evidence, "scores_reversed", {"auc": auc.value, **figures})


def overall_auc(attributes: Sequence[Attribute]) -> Estimate:
    """That of the attribute which shows the most people."""
    everyone = max(filter(None, (one.overall for one in attributes)), key=lambda row: row.n or 0, default=None)
    return (everyone and everyone.auc) or Estimate()


def ranking_evidence(study: Study, auc: Estimate) -> float:
    """How many standard errors an AUC is above a half."""
    assert auc.value is not None
    if study.tally.sample and auc.low is not None and auc.high is not None:
        return (auc.value - 0.5) * Z / max(auc.value - auc.low, auc.high - auc.value)
    scored = study.tally.scores.totals
    yes, no = (int(scored[study.tally.outcome == outcome].sum()) for outcome in (1, 0))
    # Mann and Whitney's standard error, for a score that says nothing.
    return (auc.value - 0.5) / math.sqrt((yes + no + 1) / (12 * yes * no))
