"""How precise a group's scores are when its people are weighted or clustered."""

from typing import NamedTuple

import numpy as np

from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.stats import Array

_SLICES = 20
# A person or cluster with over this share of a group's weight pulls the curves to itself, and so hides its own error.
_HEAVY = 0.1


class ScorePrecision(NamedTuple):
    """The variances of a group's mean score and AUC, and how many plain people a unit of its weight is worth."""

    of_mean: float
    of_auc: float
    worth: float


def precision_of(tally: Tally, stands_for: Array, in_full: bool) -> ScorePrecision:
    """`stands_for` is by cell: 0 for other people, and more than 1 where known outcomes stand for unknown ones."""
    assert tally.sample is not None
    rows = tally.sample.with_scores_rising
    assert rows.score is not None
    places = np.flatnonzero((stands_for > 0)[rows.cell] & ~np.isnan(rows.score))
    scores, mass, of_mean = rows.score[places], rows.mass[places], np.nan
    if in_full and len(places):
        of_mean = rows.variance((scores - np.average(scores, weights=mass)) / mass.sum(), places)
    outcome = tally.outcome[rows.cell[places]]
    if not (known := outcome != UNKNOWN).all():
        places, scores, mass, outcome = places[known], scores[known], mass[known], outcome[known]
    extra, is_yes = stands_for[rows.cell[places]], outcome == 1
    weight = mass * extra
    if is_yes.all() or not is_yes.any():
        return ScorePrecision(of_mean, np.nan, 1.0)
    of_auc = rows.variance(_placements(scores, weight, is_yes) * extra, places, uneven=True)
    weights, clusters = rows.cluster_weights(places)
    most_people = clusters if weights.max() > _HEAVY * mass.sum() else np.inf
    of_auc = max(of_auc, 1 / (3 * most_people))
    if not in_full:
        return ScorePrecision(of_mean, of_auc, 1.0)
    # Calibration turns on outcomes beyond what the score foretells, which vary less by cluster than outcomes do.
    slice_of = np.searchsorted(scores[np.arange(1, _SLICES) * len(scores) // _SLICES], scores, side="right")
    expected = np.bincount(slice_of, weight * is_yes)[slice_of] / np.bincount(slice_of, weight)[slice_of]
    surprise, people = (is_yes - expected) * extra, len(places) if rows.count is None else rows.count[places].sum()
    variance = rows.variance(surprise, places)
    worth = (mass * surprise**2).sum() / variance if variance else np.inf
    return ScorePrecision(of_mean, of_auc, float(min(worth, min(people, most_people) / mass.sum())))


def _placements(scores: Array, weight: Array, is_yes: Array) -> Array:
    """DeLong's influence of each person on the AUC, for rising scores."""
    is_new = np.append(True, scores[1:] != scores[:-1])
    tie = np.cumsum(is_new) - 1
    yes, no = (np.bincount(tie, weight * side) for side in (is_yes, ~is_yes))
    beaten, beating = (np.cumsum(no) - no / 2) / no.sum(), 1 - (np.cumsum(yes) - yes / 2) / yes.sum()
    area = yes @ beaten / yes.sum()
    return np.where(is_yes, ((beaten - area) / yes.sum())[tie], ((beating - area) / no.sum())[tie])
