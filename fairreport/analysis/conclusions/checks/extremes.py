"""Whether a few extreme amounts or exposures decide what the averages say."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fairreport.analysis.estimated.means import EstimatedMeans
from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.measures import Mean
from fairreport.analysis.measures.mean_table import MeanTable
from fairreport.analysis.measures.table import MeasureTable
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally.runs import Runs
from fairreport.results.checks import Check
from fairreport.results.tables import CRITERIA
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.rounding import significant

_RARE, _MEAN_MOVED, _DEVIATIONS_MOVED = 0.05, 0.1, 0.1
# Extremes hide a gap if, in standard deviations, less than this much of it shows with them.
_SHOWING = 2 / 3
_MOST_RUNS = 20_000
_QUANTILES = (np.arange(200) + 0.5) / 200

Failure = tuple[str, dict[str, Any]]


def no_dominant_value(table: MeasureTable, reading: Reading) -> Check:
    cause, figures = _one_amount(table, reading) or _few_exposures(table) or _hidden_gap(table) or (None, {})
    return Check.ran("no_dominant_value", table.grouping.name, cause, **figures)


def _one_amount(table: MeasureTable, reading: Reading) -> Failure | None:
    study, grouping, sums = table.study, table.grouping, table.study.tally.sums
    assert sums is not None
    holders, weight = int(sums["extreme_n"].sum()), sums["rest_w"].sum()
    if not holders or holders >= _RARE * study.tally.count.sum():
        return None
    deviation = math.sqrt(max(sums["rest_wxx"].sum() / weight - (sums["rest_wx"].sum() / weight) ** 2, 0))
    if isinstance(table, EstimatedMeans):
        total = table.totals_without(float(reading.extreme_amount or 0))
    else:
        total = {name: grouping.row_totals(sums[name]) for name in ("w", "wx", "rest_w", "rest_wx", "extreme_n")}
    mean, without = divide(total["wx"], total["w"]), divide(total["rest_wx"], total["rest_w"])
    # A group in which everyone holds that amount is set against everyone else.
    without = np.where(total["rest_w"] > 0, without, sums["rest_wx"].sum() / weight)
    moved = np.abs(np.nan_to_num(mean - without))
    dominated = (moved > _MEAN_MOVED * np.abs(without)) & (moved > _DEVIATIONS_MOVED * deviation)
    dominated &= grouping.ordinary_rows
    if not dominated.any():
        return None
    row = int(np.argmax(moved * dominated))
    figures: dict[str, Any] = {"group": grouping.row_names[row]}
    # With few on either side, these would give one person's amount away.
    sides = total["extreme_n"][row], grouping.row_counts[row].sum() - total["extreme_n"][row]
    if not any(0 < people < study.settings.min_group for people in (*sides, holders - sides[0])):
        figures |= {"people": holders, "value": reading.extreme_amount}
        figures |= {"mean": float(mean[row]), "mean_without": float(without[row])}
    return "dominant_value", figures


def _few_exposures(table: MeasureTable) -> Failure | None:
    """Kish's effective size says how many people a weighted mean really rests on."""
    grouping, sums = table.grouping, table.study.tally.sums
    assert sums is not None
    if isinstance(table, EstimatedMeans):
        effective = table.moments.amount.effective_size
    else:
        effective = divide(grouping.row_totals(sums["w"]) ** 2, grouping.row_totals(sums["ww"]))
    few = (
        grouping.ordinary_rows
        & bool(table.study.settings.exposure)
        & (effective < np.minimum(10, _RARE * table.panel.headcounts))
    )
    return ("dominant_exposure", {"group": grouping.row_names[int(np.argmax(few))]}) if few.any() else None


def _hidden_gap(table: MeasureTable) -> Failure | None:
    """A gap that shows with the outer amounts capped. A few large salaries can even out two averages."""
    study, plain = table.study, table.judge
    if plain is None:
        return None
    means = _means_by_head(table, capped=True)
    panel = replace(table.panel, questions=("demographic_parity",), measure=means, published=table.panel.published[:1])
    capped = PairJudge(panel, plain.reference, study.tolerance, len(study.settings.groups) * len(CRITERIA))
    trials = [trial for trial in capped.real_and_notable(0) if panel.published[0, [trial.one, trial.other]].all()]
    for trial, typical, overall in zip(trials, capped.judgements(trials), plain.judgements(trials), strict=True):
        told = overall.verdict == "outside" or (overall.notable and typical.verdict != "outside")
        sizes = [(one.standardised and one.standardised.value) or 0 for one in (overall, typical)]
        if (told and overall.worse_off == typical.worse_off) or divide(*sizes) >= _SHOWING:
            continue
        # A gap that shows uncapped, with each person counted once, is hidden by the exposures and not by extremes.
        if study.settings.exposure:
            uncapped = _means_by_head(table, capped=False).gaps(*np.array([trial[1:]]).T)["standardised"][0]
            if divide(uncapped, sizes[1]) >= _SHOWING:
                continue
        worse, better = sorted(trial[1:], key=lambda row: panel.names[row] != typical.worse_off)
        values = {"value": significant(means.value[worse], 3), "against_value": significant(means.value[better], 3)}
        return "hidden_by_extremes", {"group": panel.names[worse], "against": panel.names[better], **values}
    return None


def _means_by_head(table: MeasureTable, capped: bool) -> Mean:
    """Each person counts once, whatever their exposure."""
    study, grouping = table.study, table.grouping
    runs = study.tally.scores
    if isinstance(table, EstimatedMeans):
        return table.mean_amount(_caps(runs) if capped else None, by_head=True)
    if (key := f"sums capped {capped}") not in study.memo:
        study.memo[key] = _capped_sums(runs, _caps(runs) if capped else (-np.inf, np.inf))
    people, total, squares = grouping.row_totals(study.memo[key]).T
    rows = grouping.row_counts.sum(axis=1)
    people, total, squares = np.nan_to_num(divide(rows, people)) * np.array([people, total, squares])
    means = Mean.of(total, people, (squares, total, people), rows)
    deviation, has_ratio = np.sqrt(means.variance * people), means.has_ratio & (not study.tolerance.notable_gap)
    means = replace(means, deviation=deviation, has_ratio=has_ratio)
    if isinstance(table, MeanTable) and grouping.tally.sample:
        # Weights and clusters cost these means what they cost the plain ones.
        plain = table.moments.amount
        variance = means.variance * np.fmax(divide(plain.variance * rows, plain.deviation**2), 1)
        means = replace(means, variance=variance, effective_size=plain.effective_size)
    return means.steadied(grouping.group_rows)


def _caps(runs: Runs) -> tuple[float, float]:
    """They need not be exact, and merging every run would take longer than the rest of the audit."""
    parts = runs if len(runs) <= _MOST_RUNS else runs.by(np.zeros(len(runs), int), 1)[0]
    filled = [run.weighted for run in parts if run.total]
    points = np.concatenate([run.quantiles(_QUANTILES) for run in filled]).astype(float)
    order, weights = np.argsort(points), np.repeat([run.total for run in filled], len(_QUANTILES))
    shares = np.cumsum(weights[order]) / weights.sum()
    low, high = points[order[np.searchsorted(shares, [_RARE, 1 - _RARE])]]
    return low, high


def _capped_sums(runs: Runs, caps: tuple[float, float]) -> Array:
    """For each cell, its people and the sums of their capped amounts and of the squares."""
    values, weights = np.clip(runs.flat.values, *caps, dtype=float), runs.flat.weighted.weights
    weighted = values if weights is None else values * weights
    return np.column_stack([runs.masses, runs.sum(weighted), runs.sum(np.multiply(weighted, values, out=values))])
