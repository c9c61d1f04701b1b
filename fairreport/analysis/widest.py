"""The widest pair of groups. 62% and 78% are each near a reference of 70%, and far from each other."""

import math
from collections.abc import Callable

import numpy as np

from fairreport.analysis.amounts import beyond_band, moments
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import divide
from fairreport.analysis.rates import open_fraction
from fairreport.analysis.significance import ALPHA, fisher, pooled_z
from fairreport.analysis.study import Study
from fairreport.inputs.tally import Array
from fairreport.results.tables import CRITERIA, RATE_OF, Finding, higher_is_worse
from fairreport.settings import Criterion

# Exact tests are run on at most this many pairs, those with the strongest evidence.
_MOST_TESTED = 30


def widest_pair(study: Study, grouping: Grouping, criterion: Criterion) -> Finding | None:
    """The widest gap that is beyond the tolerance and real, among pairs that leave out the reference.

    A wider gap between tiny groups may be chance, and must not hide a real one.
    """
    values, weights, strength, p_value_if_beyond = (_amounts if study.amounts else _rates)(study, grouping, criterion)
    able = np.flatnonzero(~np.isnan(values))
    groups = len(able)
    able = able[able != grouping.reference]
    first, second = (able[side] for side in np.triu_indices(len(able), 1))
    if not len(first):
        return None
    evidence = np.nan_to_num(np.abs(strength(first, second)))
    evidence *= _maybe_beyond(study, criterion, values[first], values[second])
    strongest = [pair for pair in np.argsort(-evidence, kind="stable")[:_MOST_TESTED] if evidence[pair] > 2]
    for pair in sorted(strongest, key=lambda pair: -abs(values[first[pair]] - values[second[pair]])):
        worse, better = sorted((first[pair], second[pair]), key=values.__getitem__)
        if higher_is_worse(criterion, study.settings.harm):
            worse, better = better, worse
        p_value = as_any_pair(p_value_if_beyond(worse, better), groups, len(study.groupings))
        if p_value < ALPHA:
            affected = float(abs(values[worse] - values[better]) * weights[worse])
            return Finding(
                code="widest_pair",
                attribute=grouping.name,
                group=grouping.names[worse],
                against=grouping.names[better],
                worse_off=grouping.names[worse],
                criterion=criterion,
                figures={
                    "value": float(values[worse]),
                    "against_value": float(values[better]),
                    "affected": affected,
                    "shortfall": affected,
                    "p_value": float(p_value),
                },
            )
    return None


def as_any_pair(p_value: float, groups: int, tables: int) -> float:
    """Corrected for every pair. It is a second look at the data, so it gets only one criterion's share of the 5%."""
    return min(p_value * math.comb(groups, 2) * tables * len(CRITERIA), 1.0)


Pairwise = tuple[Array, Array, Callable[[Array, Array], Array], Callable[[int, int], float]]


def _maybe_beyond(study: Study, criterion: Criterion, one: Array, other: Array) -> Array:
    """A generous floating-point screen, ahead of the exact check."""
    lower, higher, tolerance = np.minimum(one, other), np.maximum(one, other), study.tolerance
    by_ratio = lower < higher * tolerance.min_ratio + 1e-9
    if study.amounts:
        return by_ratio
    direct, complement = tolerance.ratio_applies_to(criterion)
    by_complement = 1 - higher < (1 - lower) * tolerance.min_ratio + 1e-9
    return (higher - lower > tolerance.max_gap - 1e-9) | (by_ratio & direct) | (by_complement & complement)


def _rates(study: Study, grouping: Grouping, criterion: Criterion) -> Pairwise:
    hits, people = open_fraction(study, grouping.counts, grouping.suppressed, RATE_OF[criterion])

    def p_value(one: int, other: int) -> float:
        table = hits[one], people[one], hits[other], people[other]
        return fisher(*table) if study.tolerance.exceeded(criterion, *table) else 1.0

    return divide(hits, people), people, lambda a, b: pooled_z(hits[a], people[a], hits[b], people[b]), p_value


def _amounts(study: Study, grouping: Grouping, criterion: Criterion) -> Pairwise:
    means = moments(study, grouping).of_criterion(criterion)

    def p_value(one: int, other: int) -> float:
        beyond = beyond_band(means.value[one], means.value[other], study.tolerance.min_ratio)
        return float(means.against(one, other)[3]) if beyond else 1.0

    values = np.where(np.isnan(means.variance), np.nan, means.value)[:-1]
    return values, means.weight, lambda a, b: means.against(a, b)[2], p_value
