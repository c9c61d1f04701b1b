"""A group's scores, split by outcome."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.runs import SortedScores
from fairreport.stats import Array

_SKETCH_POINTS = 1024


class ScoresByOutcome(NamedTuple):
    """The scores of those without the outcome, with it, and with an unknown one: so an outcome's code indexes it."""

    no: SortedScores
    yes: SortedScores
    unknown: SortedScores

    @classmethod
    def merge(cls, runs: Sequence[Sequence[SortedScores]]) -> Self:
        return cls(*(SortedScores.merge(part) for part in runs))

    @property
    def total(self) -> int:
        return sum(run.total for run in self)

    @property
    def heads(self) -> int:
        return int(sum(run.by_head.total for run in self) + 1e-6)


def runs_by_group(grouping: Grouping) -> dict[int, tuple[list[SortedScores], ...]]:
    """For each group that is not suppressed, its cells' runs by outcome, ready for `ScoresByOutcome.merge`."""
    tally, shown = grouping.tally, np.append(~grouping.suppressed, False)
    first = np.where(shown, 3 * np.arange(len(shown)), -3)
    runs = tally.scores.by(
        first[grouping.group_of] + np.where(tally.outcome == UNKNOWN, 2, tally.outcome), 3 * len(shown)
    )
    return {group: tuple(runs[3 * group : 3 * group + 3]) for group in np.flatnonzero(shown).tolist()}


def outcome_weights(grouping: Grouping) -> Array:
    """By cell, how many people one with a known outcome stands for in its group and decision (Begg and Greenes 1983).

    It is 1 for a cell whose outcome is unknown, or that is in no group that is shown.
    """
    tally = grouping.tally
    if (tally.outcome != UNKNOWN).all():
        return np.ones(len(tally.outcome))
    counted = (tally.outcome != UNKNOWN) & np.append(~grouping.suppressed, False)[grouping.group_of]
    return stands_for(2 * (grouping.group_of + 1) + tally.decision, tally.weighted, counted)


def stands_for(stratum: Array, count: Array, known: Array) -> Array:
    """For each known entry, its stratum's people over its stratum's known people; 1 for the others."""
    everyone, seen = (np.bincount(stratum, people)[stratum] for people in (count, count * known))
    return np.divide(everyone, seen, out=np.ones(len(stratum)), where=known & (seen > 0))


def sketch(runs: Iterable[SortedScores]) -> SortedScores:
    """The runs together, each long one thinned to evenly spaced people: near-exact quantiles with no large sort."""
    thinned = []
    for run in runs:
        if len(run.values) > _SKETCH_POINTS:
            ranks = np.unique(np.linspace(0, run.total, _SKETCH_POINTS + 1).astype(np.int64))
            values = run.quantiles((ranks[:-1] + ranks[1:]) / 2 / run.total)
            run = SortedScores.of_sorted(values, np.diff(ranks))
        thinned.append(SortedScores(run.values, run.weights))
    return SortedScores.merge(thinned)


def places_of(run: SortedScores, cuts: Array) -> Array:
    """Where in the run each band starts, and where the last ends. The two outer bands are unbounded."""
    inner = np.searchsorted(run.values, cuts.astype(run.values.dtype))
    return np.concatenate(([0], inner, [len(run.values)]))


def people_between(run: SortedScores, cuts: Array) -> Array:
    return np.diff(run.before(places_of(run, cuts)))


def weighted_sum(run: SortedScores, by_value: Array) -> float:
    return float((by_value if run.weights is None else by_value * run.weights).sum(dtype=float))


def mean_of(runs: Sequence[SortedScores]) -> float:
    return sum(weighted_sum(run.weighted, run.values) for run in runs) / sum(run.weighted.total for run in runs)


def squares_about(run: SortedScores, centre: float) -> float:
    distance = np.subtract(run.values, centre, dtype=float)
    return weighted_sum(run.weighted, np.square(distance, out=distance))
