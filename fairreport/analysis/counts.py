"""Counts of people by decision and outcome, and the rates that they give.

A counts array has any leading shape, and a last axis of the six KINDS.
"""

import numpy as np

from fairreport.inputs.tally import UNKNOWN, Array
from fairreport.results.audit import OutcomeCoverage
from fairreport.results.tables import RateName

KINDS = TP, FP, FN, TN, UNKNOWN_POSITIVE, UNKNOWN_NEGATIVE = range(6)
POSITIVE = [TP, FP, UNKNOWN_POSITIVE]
KNOWN = [TP, FP, FN, TN]

_FORMULAS: dict[RateName, tuple[list[int], list[int]]] = {
    "base_rate": ([TP, FN], KNOWN),
    "selection_rate": (POSITIVE, list(KINDS)),
    "tpr": ([TP], [TP, FN]),
    "fnr": ([FN], [TP, FN]),
    "fpr": ([FP], [FP, TN]),
    "ppv": ([TP], [TP, FP]),
    "npv": ([TN], [TN, FN]),
    "accuracy": ([TP, TN], KNOWN),
}
RATES = tuple(_FORMULAS)


def kind_of(outcome: Array, decision: Array) -> Array:
    return np.where(outcome == UNKNOWN, UNKNOWN_POSITIVE + (decision == 0), 2 * (decision == 0) + (outcome == 0))


def fraction(counts: Array, rate: RateName) -> tuple[Array, Array]:
    """A rate's numerator and denominator."""
    top, bottom = _FORMULAS[rate]
    return counts[..., top].sum(axis=-1), counts[..., bottom].sum(axis=-1)


def mostly_known(counts: Array) -> tuple[Array, Array]:
    """Whether outcomes are known for half or more of those with a positive decision, and with a negative one."""
    return (
        counts[..., TP] + counts[..., FP] >= counts[..., UNKNOWN_POSITIVE],
        counts[..., FN] + counts[..., TN] >= counts[..., UNKNOWN_NEGATIVE],
    )


def assessable(counts: Array, rate: RateName, coverage: OutcomeCoverage) -> Array:
    """Whether enough outcomes are known for this rate, both in the whole audit and in each of these groups."""
    positive, negative = mostly_known(counts)
    positive, negative = positive & coverage.positive, negative & coverage.negative
    needs = {"selection_rate": np.ones_like(positive), "ppv": positive, "npv": negative}
    return needs.get(rate, positive & negative)


def favourable(counts: Array, harm: bool) -> tuple[Array, Array]:
    """How many got the decision that helps them, and out of how many."""
    selected, people = fraction(counts, "selection_rate")
    return (people - selected if harm else selected), people
