"""Counts of people by decision and outcome, and the rates that they give.

A counts array has any leading shape, and a last axis of the six KINDS. Where some outcomes are not known, those that
are stand for everyone in their group with the same decision (Begg and Greenes 1983).
"""

import numpy as np

from fairreport.inputs.tally import UNKNOWN
from fairreport.results.audit import OutcomeCoverage
from fairreport.results.tables import RateName
from fairreport.stats import Array
from fairreport.stats.intervals import divide

KINDS = TP, FP, FN, TN, UNKNOWN_POSITIVE, UNKNOWN_NEGATIVE = range(6)
POSITIVE = [TP, FP, UNKNOWN_POSITIVE]
KNOWN = [TP, FP, FN, TN]
# For each decision: its people with the outcome, without it, and with an unknown one.
_YES, _NO, _BLANK = [TP, FN], [FP, TN], [UNKNOWN_POSITIVE, UNKNOWN_NEGATIVE]

FORMULAS: dict[RateName, tuple[list[int], list[int]]] = {
    "base_rate": ([TP, FN], KNOWN),
    "selection_rate": (POSITIVE, list(KINDS)),
    "tpr": ([TP], [TP, FN]),
    "fnr": ([FN], [TP, FN]),
    "fpr": ([FP], [FP, TN]),
    "ppv": ([TP], [TP, FP]),
    "npv": ([TN], [TN, FN]),
    "accuracy": ([TP, TN], KNOWN),
}
RATES = tuple(FORMULAS)


def kind_of(outcome: Array, decision: Array) -> Array:
    negative, is_known = decision == 0, outcome != UNKNOWN
    # In single bytes, and with no branch, since there may be a million cells.
    known_kind = np.int8(2) * negative + (outcome == 0)
    return (is_known * known_kind + ~is_known * (np.int8(UNKNOWN_POSITIVE) + negative)).astype(np.intp)


def fraction(counts: Array, rate: RateName) -> tuple[Array, Array]:
    """A rate's numerator and denominator, as the counts of a plain sample that would be as precise."""
    if rate in ("selection_rate", "ppv", "npv") or not counts[..., _BLANK].any():
        return _summed(counts, rate)
    return weighted_fraction(weighted_terms(counts), rate)


def value_of(counts: Array, rate: RateName) -> Array:
    return divide(*_summed(filled(counts), rate))


def filled(counts: Array) -> Array:
    """The counts with unknown outcomes shared out as the known ones are. A decision with none known keeps them."""
    if not counts[..., _BLANK].any():
        return counts
    weights, estimated = _weights(counts), counts.astype(float)
    estimated[..., _YES] *= weights
    estimated[..., _NO] *= weights
    estimated[..., _BLANK] *= weights == 0
    return estimated


def weighted_terms(counts: Array) -> Array:
    """Terms that add up over groups: the filled counts and, for each decision, what its weighting costs in precision.

    That is the variance that it adds to the number with the outcome, and the sum of its people's weights.
    """
    weights, estimated = _weights(counts), filled(counts)[..., : len(KINDS)]
    yes, no = estimated[..., _YES], estimated[..., _NO]
    added_variance = np.nan_to_num(divide(yes * no, yes + no)) * (weights - 1)
    return np.concatenate([estimated, added_variance, (yes + no) * weights], axis=-1)


def weighted_fraction(terms: Array, rate: RateName) -> tuple[Array, Array]:
    """As `fraction`, from `weighted_terms`. The variance is linearised, which for a TPR is Begg and Greenes's."""
    hits, people = _summed(terms, rate)
    top, bottom = (np.isin(KINDS, kinds).astype(float) for kinds in FORMULAS[rate])
    share = divide(hits, people)
    # How far one person's outcome moves the rate, under each decision.
    sway = (top[_YES] - top[_NO]) - share[..., None] * (bottom[_YES] - bottom[_NO])
    inflation = 1 + divide((terms[..., 6:8] * sway**2).sum(axis=-1), share * (1 - share) * people)
    # A rate of 0 or 1 has no variance to go by, so its people count at the largest mean weight.
    mean_weights = divide(terms[..., 8:10], terms[..., _YES] + terms[..., _NO])[..., bottom[_YES] + bottom[_NO] > 0]
    inflation = np.where((share > 0) & (share < 1), inflation, np.fmax.reduce(mean_weights, axis=-1))
    return np.nan_to_num(hits / inflation), np.nan_to_num(people / inflation)


def denominator(counts: Array, rate: RateName) -> Array:
    """How many people a rate is about, counting those with an unknown outcome in proportion."""
    return _summed(counts if rate == "selection_rate" else filled(counts), rate)[1]


def _summed(counts: Array, rate: RateName) -> tuple[Array, Array]:
    top, bottom = FORMULAS[rate]
    return counts.take(top, axis=-1).sum(axis=-1), counts.take(bottom, axis=-1).sum(axis=-1)


def _weights(counts: Array) -> Array:
    """By decision, how many people each known outcome stands for; 0 where none is known."""
    known = counts[..., _YES] + counts[..., _NO]
    return np.where(known > 0, divide(known + counts[..., _BLANK], known), 0)


def mostly_known(counts: Array) -> tuple[Array, Array]:
    """Whether outcomes are known for half or more of those with a positive decision, and with a negative one."""
    return (
        counts[..., TP] + counts[..., FP] >= counts[..., UNKNOWN_POSITIVE],
        counts[..., FN] + counts[..., TN] >= counts[..., UNKNOWN_NEGATIVE],
    )


def assessable(counts: Array, rate: RateName, coverage: OutcomeCoverage) -> Array:
    """Whether enough outcomes are known for this rate, both in the whole audit and in each of these groups."""
    if rate == "selection_rate":
        return np.ones(counts.shape[:-1], bool)
    positive, negative = mostly_known(counts)
    positive, negative = positive & coverage.positive, negative & coverage.negative
    return {"ppv": positive, "npv": negative}.get(rate, positive & negative)


def favourable(counts: Array, harm: bool) -> tuple[Array, Array]:
    """How many got the decision that helps them, and out of how many."""
    selected, people = fraction(counts, "selection_rate")
    return (people - selected if harm else selected), people
