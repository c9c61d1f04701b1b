"""Does a score mean the same for every group? The outcome rate by band, and a test on narrow slices."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from fairreport.analysis.scores.parts import (
    ScoresByOutcome,
    people_between,
    places_of,
    sketch,
    squares_about,
    weighted_sum,
)
from fairreport.analysis.study import Study
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.scores import Band, Bins, Calibration, CalibrationGap, CalibrationPoint, GroupCalibration
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import divide, wilson
from fairreport.stats.pooling import excess_hits, rate_variance, standardise, two_sided
from fairreport.stats.rounding import as_written, round_cuts, significant
from fairreport.stats.significance import ALPHA

_MOST_VALUES = 20
_SPANS: tuple[Literal["all", "low", "high"], ...] = ("all", "low", "high")


@dataclass(frozen=True)
class KnownOutcomes:
    """A group's scores. `weighted` has runs of them, each with its outcome and the people whom one stands for.

    worth: under sampling weights or clusters, how many plain people one unit of those runs is worth.
    """

    parts: ScoresByOutcome
    weighted: Sequence[tuple[SortedScores, int, float]]
    worth: float = field(default=1.0, kw_only=True)

    def between(self, cuts: Array) -> tuple[Array, Array]:
        """Each band's positive outcomes and people, as those of a plain sample that would be as precise (Kish)."""
        runs, outcomes, weights = zip(*self.weighted, strict=True)
        people, weight = np.array([people_between(run, cuts) for run in runs]), np.array(weights)
        scale = np.nan_to_num(divide(weight @ people, weight**2 @ people)) * self.worth
        return (weight * outcomes) @ people * scale, weight @ people * scale

    def tpr_at(self, fpr: Array, edges: Array, high_is_positive: bool) -> Array:
        """The ROC curve through these edges alone, at the top of any vertical step."""
        no, yes = (
            np.sum([weight * people_between(run, edges) for run, own, weight in self.weighted if own == outcome], 0)
            for outcome in (0, 1)
        )
        x, y = (np.cumsum(np.append(0, people[::-1] if high_is_positive else people)) for people in (no, yes))
        return np.interp(fpr + 1e-12, x / x[-1], y / y[-1])

    def brier(self, inverted: bool) -> float:
        errors = sum(weight * squares_about(run, float(outcome != inverted)) for run, outcome, weight in self.weighted)
        return errors / sum(weight * run.total for run, _, weight in self.weighted)


def calibrate(
    study: Study, groups: Mapping[str, KnownOutcomes], reference: str | None, bins: Bins, probability: bool
) -> Calibration:
    """The bands and the tests. Each group's points wait for `points_of`."""
    inverted = not study.settings.high_is_positive
    sketches = {name: sketch(one.parts[:2]) for name, one in groups.items()}
    if 0 < len(bins.values) <= _MOST_VALUES:
        bands = tuple(Band(low=value, high=value) for value in bins.values)
    else:
        pooled = SortedScores.merge(list(sketches.values()))
        count = min(10, max(2, pooled.total // (40 * len(groups))))
        marks = pooled.quantiles(np.linspace(0, 1, count + 1)[:-1])
        bands = _bands(round_cuts(marks))
    described = [
        GroupCalibration(group=name, points=(), brier=group.brier(inverted) if probability else None)
        for name, group in groups.items()
    ]
    gaps, tests = [], (len(groups) - 1) * len(study.settings.groups)
    for name in groups:
        if reference is not None and reference in groups and name != reference:
            slices = _slices(sketches[name], sketches[reference])
            gaps.append(_gap(study, name, (groups[name], groups[reference]), slices, tests))
    return Calibration(
        probability=probability, inverted=inverted, bands=bands, groups=tuple(described), gaps=tuple(filter(None, gaps))
    )


def _bands(cuts: Array) -> tuple[Band, ...]:
    return tuple(Band(low=low, high=high) for low, high in pairwise([None, *cuts.tolist(), None]))


def band_cuts(bands: Sequence[Band]) -> Array:
    return np.array([band.low for band in bands[1:]], float)


def points_of(
    group: KnownOutcomes, bands: Sequence[Band], edges: Array, min_group: int
) -> tuple[CalibrationPoint, ...]:
    """A cut that is not among the `edges` that may be shown moves to the nearest that is."""
    cuts = band_cuts(bands).astype(edges.dtype)
    own: Sequence[Band | None] = [None] * len(bands)
    if not np.isin(cuts, edges).all():
        below = np.cumsum(sum(people_between(run, edges) for run in group.parts[:2]))
        inner = edges[(below[:-1] > 0) & (below[:-1] < below[-1])]
        cuts = np.unique(inner[np.abs(inner[:, None] - cuts).argmin(axis=0)]) if len(inner) else inner
        own = _bands(np.array([significant(cut, 12) for cut in as_written(cuts).tolist()]))
    people, sums = people_between(group.parts.yes, cuts) + people_between(group.parts.no, cuts), np.zeros(len(cuts) + 1)
    mass = np.sum([people_between(run.weighted, cuts) for run in group.parts[:2]], axis=0)
    for run in (part.weighted for part in group.parts[:2]):
        for band, (start, stop) in enumerate(pairwise(places_of(run, cuts).tolist())):
            inside = SortedScores(run.values[start:stop], None if run.weights is None else run.weights[start:stop])
            sums[band] += weighted_sum(inside, inside.values)
    rates = wilson(*group.between(cuts))
    return tuple(
        CalibrationPoint(
            n=n, mean_score=significant(sums[band] / mass[band], 4), rate=Estimate.of(rates.at(band)), band=own[band]
        )
        if n >= min_group
        else CalibrationPoint(rate=Estimate(reason="suppressed"), band=own[band])
        for band, n in enumerate(people.tolist())
    )


def slice_shares(people: int) -> Array:
    """The quantiles at which to slice so many people, closest in the tails."""
    return np.sin(np.linspace(0, math.pi / 2, min(100, max(6, math.isqrt(people))) + 1)) ** 2


def is_large_gap(study: Study, lower: float, higher: float) -> bool:
    """Whether two rates among people with the same scores are far enough apart to matter."""
    return higher - lower >= study.tolerance.max_gap / 2 or lower < higher * study.tolerance.min_ratio


def _slices(one: SortedScores, other: SortedScores) -> Array:
    """Cuts at both groups' quantiles, closest in the tails.

    In a wide band, the group with the higher scores would have the higher rate even if the score were calibrated.
    """
    shares = slice_shares(min(one.total, other.total))
    marks = [
        run.values if len(run.values) <= 2 * _MOST_VALUES < run.total / 3 else run.quantiles(shares)
        for run in (one, other)
    ]
    return np.unique(np.concatenate(marks))


def _gap(study: Study, name: str, pair: Sequence[KnownOutcomes], cuts: Array, tests: int) -> CalibrationGap | None:
    """Over all scores; or over a half, since a score that is too steep for one group errs both ways and cancels."""
    hits, people = np.stack([group.between(cuts) for group in pair], axis=1)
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
        gap = CalibrationGap(
            group=name,
            scores=span,
            n=int(n[0].sum()),
            value=rates.value,
            against_value=rates.against_value,
            difference=Estimate.of(rates.interval),
            p_value=p_value,
            matters=p_value < ALPHA and is_large_gap(study, *sorted(rates[:2])),
        )
        found.append(gap)
    return min(
        found, key=lambda gap: (not gap.matters, gap.scores != "all", gap.scores == far_half, gap.p_value), default=None
    )
