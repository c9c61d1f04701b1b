"""Does a score mean the same for every group? The outcome rate by band, and a test on narrow slices."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import numpy as np

from fairreport.analysis.scores.distributions import cuts_of
from fairreport.analysis.scores.parts import Parts, people_between, places_of, sketch, squares_about, weighted_sum
from fairreport.analysis.study import Study
from fairreport.inputs.tally import Run
from fairreport.results.scores import Band, Bins, Calibration, CalibrationGap, CalibrationPoint, GroupCalibration
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import wilson
from fairreport.stats.pooling import excess_hits, rate_variance, standardise, two_sided
from fairreport.stats.rounding import round_cuts, significant
from fairreport.stats.significance import ALPHA

_MOST_VALUES = 20
_SPANS: tuple[Literal["all", "low", "high"], ...] = ("all", "low", "high")


def calibrate(
    study: Study, groups: Mapping[str, Parts], reference: str | None, bins: Bins, probability: bool, inverted: bool
) -> Calibration:
    sketches = {name: sketch(parts[:2]) for name, parts in groups.items()}
    if 0 < len(bins.values) <= _MOST_VALUES:
        cuts, bands = cuts_of(bins), tuple(Band(low=value, high=value) for value in bins.values)
    else:
        pooled = Run.merge(list(sketches.values()))
        count = min(10, max(2, pooled.total // (40 * len(groups))))
        marks = pooled.quantiles(np.linspace(0, 1, count + 1)[:-1])
        cuts = round_cuts(marks)
        bands = tuple(Band(low=low, high=high) for low, high in pairwise([None, *cuts.tolist(), None]))
    described = []
    for name, parts in groups.items():
        errors = squares_about(parts.yes, float(not inverted)) + squares_about(parts.no, float(inverted))
        brier = errors / (parts.yes.total + parts.no.total) if probability else None
        points = _points(parts, cuts, study.settings.min_group)
        described.append(GroupCalibration(group=name, points=points, brier=brier))
    gaps = []
    if reference is not None and reference in groups:
        tests = (len(groups) - 1) * len(study.settings.groups)
        for name in (name for name in groups if name != reference):
            slices = _slices(sketches[name], sketches[reference])
            gaps.append(_gap(study, name, (groups[name], groups[reference]), slices, tests))
    return Calibration(
        probability=probability, inverted=inverted, bands=bands, groups=tuple(described), gaps=tuple(filter(None, gaps))
    )


def _points(parts: Parts, cuts: Array, min_group: int) -> tuple[CalibrationPoint, ...]:
    hits = people_between(parts.yes, cuts)
    people, sums = hits + people_between(parts.no, cuts), np.zeros(len(hits))
    for run in parts[:2]:
        for band, (start, stop) in enumerate(pairwise(places_of(run, cuts).tolist())):
            inside = Run(run.values[start:stop], None if run.weights is None else run.weights[start:stop])
            sums[band] += weighted_sum(inside, inside.values)
    rates = wilson(hits, people)
    return tuple(
        CalibrationPoint(n=n, mean_score=significant(sums[band] / n, 4), rate=Estimate.of(rates.at(band)))
        if n >= min_group
        else CalibrationPoint(rate=Estimate(reason="suppressed"))
        for band, n in enumerate(people.tolist())
    )


def _slices(one: Run, other: Run) -> Array:
    """Cuts at both groups' quantiles, closest in the tails.

    In a wide band, the group with the higher scores would have the higher rate even if the score were calibrated.
    """
    count = min(100, max(6, math.isqrt(min(one.total, other.total))))
    shares = np.sin(np.linspace(0, math.pi / 2, count + 1)) ** 2
    marks = [
        run.values if len(run.values) <= 2 * _MOST_VALUES < run.total / 3 else run.quantiles(shares)
        for run in (one, other)
    ]
    return np.unique(np.concatenate(marks))


def _gap(study: Study, name: str, pair: tuple[Parts, Parts], cuts: Array, tests: int) -> CalibrationGap | None:
    """Over all scores; or over a half, since a score that is too steep for one group errs both ways and cancels."""
    hits = np.array([people_between(parts.yes, cuts) for parts in pair])
    people = hits + np.array([people_between(parts.no, cuts) for parts in pair])
    matched = people.all(axis=0)
    hits, people = hits[:, matched], people[:, matched]
    weights = people.prod(axis=0, dtype=float) / people.sum(axis=0)
    lower = np.cumsum(weights) - weights / 2 < weights.sum() / 2
    # Where the two halves err in opposite ways, the one that holds the cut-off is the one that decides.
    far_half = None
    if study.cutoff is not None:
        under = np.flatnonzero(matched) < np.searchsorted(cuts, study.cutoff.value, "right")
        far_half = "high" if 2 * weights[under].sum() < weights.sum() else "low"
    found = []
    for span, inside in zip(_SPANS, (np.ones_like(lower), lower, ~lower), strict=True):
        k, n = hits[:, inside], people[:, inside]
        excess, variance = excess_hits(k, n)
        # Under this the normal approximation fails.
        if variance < 3 or n.sum(axis=1).min() < study.settings.min_group:
            continue
        rates = standardise(k / n, rate_variance(k, n), weights[inside])
        p_value = min(1.0, two_sided(excess / math.sqrt(variance)) * tests * len(_SPANS))
        smaller, larger = sorted(rates[:2])
        large = larger - smaller >= study.tolerance.max_gap / 2 or smaller < larger * study.tolerance.min_ratio
        gap = CalibrationGap(
            group=name,
            scores=span,
            n=int(n[0].sum()),
            value=rates.value,
            against_value=rates.against_value,
            difference=Estimate.of(rates.interval),
            p_value=p_value,
            matters=p_value < ALPHA and large,
        )
        found.append(gap)
    return min(
        found, key=lambda gap: (not gap.matters, gap.scores != "all", gap.scores == far_half, gap.p_value), default=None
    )
