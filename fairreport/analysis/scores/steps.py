"""A coarse score's values, joined into steps that each hold `min_group` of a group's people."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.curves import spaced
from fairreport.analysis.study.disclosure.people import own_rows
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.arrays import Combinations
from fairreport.inputs.tally import AMOUNT_SUMS, UNKNOWN
from fairreport.inputs.tally.amounts import sums_of_rows
from fairreport.inputs.tally.runs import SortedScores
from fairreport.stats import Array
from fairreport.stats.intervals import divide

_MOST_VALUES = 40
# The share of a group's pairs of people that may become ties. Past it, its steps are divided wherever both parts hold
# enough people. If it is still past, tying would spoil the AUC.
MOST_TIES = 0.1


def coarse_values(study: Study) -> Array | None:
    """None unless the score has few values, and outcomes to be paired with."""
    runs = study.tally.runs
    if not (study.settings.score and study.settings.outcome and runs) or runs.lengths.max() > _MOST_VALUES:
        return None
    values = runs.distinct
    return values if len(values) <= min(_MOST_VALUES, study.tally.count.sum() / 2) else None


@dataclass(frozen=True)
class Steps:
    """The rows are the groups, the smaller ones together, the people with no group, and those with no outcome.

    row_of: by cell. heads, mass, hits: rows × values, of people with a known outcome.
    joined: each step of several values, as its row and a mask of them.
    ties: by row, the share of its pairs of people that the steps make ties.
    """

    values: Array
    row_of: Array
    heads: Array
    mass: Array
    hits: Array
    joined: list[tuple[int, Array]]
    ties: Array

    @classmethod
    def of(cls, study: Study, grouping: Grouping, values: Array, edges: Mapping[int, Array]) -> Self:
        """`edges` are those of each drawn group's curves."""
        tally, cutoff, last = study.tally, study.cutoff, len(grouping.names) + 2
        row_of = np.where(tally.outcome == UNKNOWN, last, own_rows(grouping).row_of)
        runs, decision = tally.scores, np.zeros(len(values))
        slot, is_known = runs.spread(row_of * len(values)) + runs.ranks, runs.spread(tally.outcome != UNKNOWN)
        people, weights = runs.flat.by_head.people, runs.flat.weighted.people
        heads, mass, hits = (
            np.bincount(slot, part, (last + 1) * len(values)).reshape(last + 1, -1)
            for part in (people * is_known, weights * is_known, weights * runs.spread(tally.outcome == 1))
        )
        decision[runs.ranks] = runs.spread(tally.decision)
        follows = cutoff and not (cutoff.attribute or study.settings.decision)
        today: Any = np.flatnonzero(np.diff(decision)) + 1 if follows else []
        joined, ties = [], np.zeros(last + 1)
        for row in np.flatnonzero(heads.any(axis=1)).tolist():
            own, below = heads[row], np.append(0, np.cumsum(heads[row]))
            marks = np.unique(below[[0, *today, *np.searchsorted(values, edges.get(row, values[:0])), -1]]).tolist()
            for _ in range(2):
                ties[row] = (np.square(np.diff(marks)).sum() - own @ own) / below[-1] ** 2
                if ties[row] > MOST_TIES:
                    spaced(below.tolist(), marks, study.settings.min_group)
            step_of = np.where(own > 0, np.searchsorted(marks, below[:-1], "right"), 0)
            joined += [(row, step_of == step) for step in np.flatnonzero(np.bincount(step_of) > 1) if step]
        return cls(values, row_of, heads, mass, hits, joined, ties)

    @property
    def medians(self) -> Array:
        """As rows × values, the middle score of each one's step."""
        medians = np.tile(self.values, (len(self.heads), 1))
        for row, inside in self.joined:
            medians[row, inside] = SortedScores(self.values[inside], self.heads[row, inside]).quantiles(0.5)
        return medians

    def means(self, figures: Array) -> Array:
        """As rows × values, the mean of these figures over each one's step."""
        means = np.broadcast_to(figures, self.mass.shape).astype(float)
        for row, inside in self.joined:
            means[row, inside] = np.average(means[row, inside], weights=self.mass[row, inside])
        return means


def with_risks_in_steps(study: Study, values: Array, edges: Mapping[str, Mapping[int, Array]]) -> Study:
    """For a score with no threshold. Every table gives a step's people one chance, and verdicts use their own."""

    def tied(grouping: Grouping) -> Grouping:
        tally, all_cells = study.tally, grouping.all_cells or (study.tally, grouping.group_of)
        if grouping.name in study.settings.probabilities:
            return replace(grouping, all_cells=all_cells)
        steps, runs, rows = (
            Steps.of(study, grouping, values, edges.get(grouping.name, {})),
            tally.scores,
            tally.rows,
        )
        chances, columns = steps.means(_chances(study, steps)), {}
        if rows is not None and rows.score is not None:
            cell, score, count = rows.cell, rows.score, rows.count
            columns = {} if rows.weight is None else {"w": rows.weight}
        else:
            cell, score, count = runs.spread(np.arange(len(runs))), runs.flat.values, runs.flat.people
        columns["x"] = chances[steps.row_of[cell], np.searchsorted(values, score).clip(max=len(values) - 1)]
        columns["y"] = np.where(tally.outcome == UNKNOWN, np.nan, tally.outcome)[cell]
        cells = Combinations([cell], [len(runs)])
        sums = sums_of_rows(cells, cells.order(), columns, count, np.nan)
        sums = {**(tally.sums or {}), **{name: sums[name] for name in AMOUNT_SUMS}}
        tally = replace(tally, sums=sums, rows=rows and replace(rows, amount=columns["x"]))
        return replace(grouping, tally=tally, all_cells=all_cells)

    groupings = {one.name: tied(one) for one in study.groupings}
    periods = (replace(one, grouping=groupings.get(one.grouping.name) or tied(one.grouping)) for one in study.periods)
    return replace(study, groupings=tuple(groupings.values()), periods=tuple(periods), edges=edges)


def _chances(study: Study, steps: Steps) -> Array:
    """What each value stands for. In a pooled rate, everyone has the outcome rate of their step."""
    if study.tally.expected_from == "score":
        return steps.values.astype(float) if study.settings.high_is_positive else 1 - steps.values.astype(float)
    rates = steps.means(np.nan_to_num(divide(steps.hits, steps.mass)))
    known = np.flatnonzero(steps.mass.any(axis=0))
    pooled = np.average(rates[:, known], axis=0, weights=steps.mass[:, known])
    return pooled[np.searchsorted(known[:-1], np.arange(len(steps.values)))]
