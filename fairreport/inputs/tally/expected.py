"""The chance of the outcome that a score stands for."""

import math

import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.scores import ExpectedFrom
from fairreport.settings import Settings
from fairreport.stats import Array

_MOST_VALUES, _MOST_SLICES = 40, 100


def is_probability(scores: Array) -> bool:
    """Scores of only 0 and 1 are decisions."""
    return bool(scores.min() >= 0 and scores.max() <= 1 and ((scores > 0) & (scores < 1)).any())


def expected_of(scores: Array, outcome: Array, mass: Array | None, settings: Settings) -> tuple[Array, ExpectedFrom]:
    """Each row's chance: its score if that is a probability, and otherwise everyone's outcome rate at that score."""
    if is_probability(scores):
        chance = scores.astype(np.float64)
        return chance if settings.high_is_positive else 1 - chance, "score"
    known = outcome != UNKNOWN
    if settings.judges_averages and (2 * known.sum() < len(known) or not np.ptp(outcome[known])):
        raise InputError(
            f"The column {shown(str(settings.outcome))} is mostly blank, or the same for everyone, so it cannot say "
            "what each score stands for. Leave out --outcome, to compare the average scores."
        )
    values, places = np.unique(scores[known], return_inverse=True)
    weights = None if mass is None else mass[known]
    everyone = SortedScores(values, np.bincount(places, weights).astype(float))
    # The slices are narrowest in the tails, where the rate changes fastest.
    count = min(_MOST_SLICES, max(4, math.isqrt(round(everyone.total)) // 2))
    shares = np.sin(np.linspace(0, math.pi / 2, count + 1)[1:]) ** 2
    tops = values if len(values) <= _MOST_VALUES else np.unique(everyone.quantiles(shares))
    slices = np.searchsorted(tops[:-1], scores)
    hits = np.bincount(slices[known], outcome[known] * (1 if weights is None else weights))
    return (hits / np.bincount(slices[known], weights))[slices], "pooled"
