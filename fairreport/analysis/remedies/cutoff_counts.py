"""How many people get which decision under any rule, without going back to the rows.

Every rule gives each group an *edge*: a score at or above it is on the upper side. CutoffCounts has each group's
counts at a fixed list of edges, so a rule is a *pick* of one edge a group, and its counts are a look-up.
Counts here have the six KINDS and two more: the people RAISED to a positive decision, and those DROPPED from one.
The groups' axis has one more row too, last, for people with no recorded group.
People with a decision and no score keep that decision under every rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KINDS, POSITIVE, assessable, kind_of
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.stats import Array

RAISED, DROPPED = len(KINDS), len(KINDS) + 1
_OUTCOME = np.array([1, 0, 1, 0, UNKNOWN, UNKNOWN])
_DECISION = np.isin(KINDS, POSITIVE).astype(int)
_COLUMNS = np.eye(len(KINDS) + 2)
# Where a person of each kind is counted after a positive decision, and after a negative one.
_IF_POSITIVE = _COLUMNS[kind_of(_OUTCOME, np.ones_like(_DECISION))] + np.outer(1 - _DECISION, _COLUMNS[RAISED])
_IF_NEGATIVE = _COLUMNS[kind_of(_OUTCOME, np.zeros_like(_DECISION))] + np.outer(_DECISION, _COLUMNS[DROPPED])


def outcomes_known(study: Study, grouping: Grouping) -> Array:
    """The groups in which enough outcomes are known to tell what another cut-off would do."""
    return np.append(assessable(grouping.counts, "accuracy", study.outcomes), study.outcomes.usable)


def cell_kinds(study: Study, grouping: Grouping) -> Array:
    """Each cell's kind, with outcomes that may not be used taken as unknown."""
    known = outcomes_known(study, grouping)[grouping.group_of]
    return kind_of(np.where(known, study.tally.outcome, UNKNOWN), study.tally.decision)


def counts_today(study: Study, grouping: Grouping) -> Array:
    today = np.zeros((len(grouping.names) + 1, len(_COLUMNS)), np.int64)
    np.add.at(today, (grouping.group_of, cell_kinds(study, grouping)), study.tally.count)
    return today


def cell_counts(study: Study, kinds: Array, edges: Array) -> Array:
    """cells × rules × columns, from edges that are cells × rules."""
    assert study.tally.runs is not None
    below = np.array([run.meeting(own, "below") for run, own in zip(study.tally.runs, edges, strict=True)])[..., None]
    scored = np.array([run.total for run in study.tally.runs])[:, None, None]
    positive, negative = (scored - below, below) if study.settings.high_is_positive else (below, scored - below)
    unscored = (study.tally.count[:, None, None] - scored) * _COLUMNS[kinds, None]
    return (positive * _IF_POSITIVE[kinds, None] + negative * _IF_NEGATIVE[kinds, None] + unscored).astype(np.int64)


def regrouped(grouping: Grouping, counts: Array) -> Grouping:
    """The grouping as an audit would see it if these were its counts."""
    groups = len(grouping.names)
    people = counts[:groups, : len(KINDS)].astype(np.int64).ravel()
    tally = Tally({}, {}, np.tile(_OUTCOME, groups), np.tile(_DECISION, groups), people, unnamed=grouping.tally.unnamed)
    return grouping.over(tally, np.repeat(np.arange(groups), len(KINDS)))


def study_under(study: Study, by_cell: Array) -> Study:
    """The study of the same people, from each cell's counts under another rule."""
    cells, kinds = np.nonzero(by_cell[:, : len(KINDS)])
    codes = {column: codes[cells] for column, codes in study.tally.codes.items()}
    answers = _OUTCOME[kinds], _DECISION[kinds]
    tally = Tally(study.tally.labels, codes, *answers, by_cell[cells, kinds], unnamed=study.tally.unnamed)
    groupings = tuple(one.over(tally, one.group_of[cells]) for one in study.groupings)
    return replace(study, tally=tally, groupings=groupings)


@dataclass(frozen=True)
class CutoffCounts:
    """Each group's people between each two cut-offs, from which any rule's counts follow.

    `bins` is groups × (edges + 2) × kinds: by today's kind, those between two edges, then those with no score."""

    edges: Array
    bins: Array
    upper_is_positive: bool

    @classmethod
    def of(cls, study: Study, grouping: Grouping, edges: Array) -> Self:
        assert study.tally.runs is not None
        edges = np.unique(edges)
        below = np.zeros((len(grouping.names) + 1, len(KINDS), len(edges) + 3), np.int64)
        cells = grouping.group_of.tolist(), cell_kinds(study, grouping).tolist(), study.tally.runs
        for group, kind, run in zip(*cells, strict=True):
            below[group, kind, 1:-2] += run.meeting(edges, "below")
            below[group, kind, -2] += run.total
        below[:, :, -1] = counts_today(study, grouping)[:, : len(KINDS)]
        return cls(edges, np.ascontiguousarray(np.diff(below).swapaxes(1, 2)), study.settings.high_is_positive)

    @cached_property
    def today(self) -> Array:
        """groups × columns."""
        return self.bins.sum(axis=1) @ _COLUMNS[: len(KINDS)]

    @cached_property
    def counts(self) -> Array:
        """groups × edges × columns. They are floats, which hold whole numbers exactly and multiply faster."""
        if_lower, if_upper = (_IF_NEGATIVE, _IF_POSITIVE) if self.upper_is_positive else (_IF_POSITIVE, _IF_NEGATIVE)
        below, unscored = np.cumsum(self.bins[:, :-1], axis=1, dtype=float), self.bins[:, -1:]
        return below[:, :-1] @ (if_lower - if_upper) + (below[:, -1:] @ if_upper + unscored @ _COLUMNS[: len(KINDS)])

    def places(self, edges: Array) -> Array:
        return np.searchsorted(self.edges, edges)

    def under(self, picks: Array) -> Array:
        """… × groups × columns, from picks that are … × groups."""
        return self.counts[np.arange(len(self.bins)), picks]

    def splits(self, folds: int) -> Iterator[tuple[Self, Self]]:
        """Deal the people into folds at random, and give the rest and the fold for each."""
        generator = np.random.default_rng(0)
        filled = np.flatnonzero(self.bins)
        left = self.bins.ravel()[filled]
        for remaining in range(folds, 0, -1):
            dealt = generator.binomial(left, 1 / remaining)
            left = left - dealt
            fold = np.zeros(self.bins.shape, np.int64)
            fold.ravel()[filled] = dealt
            yield replace(self, bins=self.bins - fold), replace(self, bins=fold)
