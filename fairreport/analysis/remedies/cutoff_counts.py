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
import pandas as pd

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KINDS, POSITIVE, assessable, kind_of
from fairreport.analysis.study.grouping import SMALLER, Grouping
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
    return np.append(assessable(grouping.weighted_counts[:SMALLER], "accuracy", study.outcomes), study.outcomes.usable)


def cell_kinds(study: Study, grouping: Grouping) -> Array:
    """Each cell's kind, with outcomes that may not be used taken as unknown."""
    known = outcomes_known(study, grouping)[grouping.group_of]
    return kind_of(np.where(known, study.tally.outcome, UNKNOWN), study.tally.decision)


def counts_today(study: Study, grouping: Grouping, weighted: bool = True) -> Array:
    today = np.zeros((len(grouping.names) + 1, len(_COLUMNS)))
    by_cell = study.tally.weighted if weighted else study.tally.count
    np.add.at(today, (grouping.group_of, cell_kinds(study, grouping)), by_cell)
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
    answers = np.tile(_OUTCOME, groups), np.tile(_DECISION, groups)
    tally = Tally({}, {}, *answers, counts[:groups, : len(KINDS)].ravel(), unnamed=grouping.tally.unnamed)
    return grouping.over(tally, np.repeat(np.arange(groups), len(KINDS)))


def studies_under(study: Study, edges: Array) -> Iterator[Study]:
    """The study of the same people under each rule, from edges that are cells × rules."""
    tally, rows = study.tally, study.tally.sample
    for rule, by_cell in enumerate(cell_counts(study, kind_of(tally.outcome, tally.decision), edges).swapaxes(0, 1)):
        cells, kinds = np.nonzero(by_cell[:, : len(KINDS)])
        codes, count = {column: codes[cells] for column, codes in tally.codes.items()}, by_cell[cells, kinds]
        after = Tally(tally.labels, codes, _OUTCOME[kinds], _DECISION[kinds], count, unnamed=tally.unnamed)
        if rows is not None and rows.score is not None:
            place_of = np.zeros((len(by_cell), 2), np.intp)
            place_of[cells, _DECISION[kinds]] = np.arange(len(cells))
            positive = (rows.score >= edges[:, rule][rows.cell]) == study.settings.high_is_positive
            moved = replace(
                rows, cell=place_of[rows.cell, np.where(np.isnan(rows.score), tally.decision[rows.cell], positive)]
            )
            heads = None if tally.heads is None else (tally.heads / tally.count)[cells] * count
            after = replace(after, rows=moved, mass=np.bincount(moved.cell, rows.mass), heads=heads)
        groupings = tuple(one.over(after, one.group_of[cells]) for one in study.groupings)
        yield replace(study, tally=after, groupings=groupings)


@dataclass(frozen=True)
class CutoffCounts:
    """Each group's people between each two cut-offs, from which any rule's counts follow.

    `bins` is groups × (edges + 2) × kinds: by today's kind, those between two edges, then those with no score.
    They are weighted; `unweighted` then has the people themselves.
    """

    edges: Array
    bins: Array
    upper_is_positive: bool
    unweighted: "CutoffCounts | None" = None

    @classmethod
    def of(cls, study: Study, grouping: Grouping, edges: Array, weighted: bool = True) -> Self:
        assert study.tally.runs is not None
        edges = np.unique(edges)
        below = np.zeros((len(grouping.names) + 1, len(KINDS), len(edges) + 2))
        cells = grouping.group_of.tolist(), cell_kinds(study, grouping).tolist(), study.tally.runs
        for group, kind, run in zip(*cells, strict=True):
            run = run.weighted if weighted else run
            below[group, kind, 1:] += run.before(
                np.append(np.searchsorted(run.values, edges.astype(run.values.dtype)), len(run.values))
            )
        today = counts_today(study, grouping, weighted)[:, : len(KINDS)]
        # Weights added in two orders leave a speck, which must not pass for someone with no score.
        unscored = np.where(np.isclose(today, below[..., -1], rtol=1e-9, atol=0), 0, today - below[..., -1])
        bins = np.ascontiguousarray(np.dstack([np.diff(below), unscored]).swapaxes(1, 2))
        people = cls.of(study, grouping, edges, weighted=False) if weighted and study.tally.mass is not None else None
        return cls(edges, bins, study.settings.high_is_positive, people)

    @property
    def people(self) -> "CutoffCounts":
        return self.unweighted or self

    @cached_property
    def today(self) -> Array:
        """groups × columns."""
        return self.bins.sum(axis=1) @ _COLUMNS[: len(KINDS)]

    @cached_property
    def counts(self) -> Array:
        """groups × edges × columns. They are floats, which hold whole numbers exactly and multiply faster."""
        if_lower, if_upper = (_IF_NEGATIVE, _IF_POSITIVE) if self.upper_is_positive else (_IF_POSITIVE, _IF_NEGATIVE)
        below, unscored = np.cumsum(self.bins[:, :-1], axis=1), self.bins[:, -1:]
        return below[:, :-1] @ if_lower + (below[:, -1:] - below[:, :-1]) @ if_upper + unscored @ _COLUMNS[: len(KINDS)]

    def places(self, edges: Array) -> Array:
        return np.searchsorted(self.edges, edges)

    def under(self, picks: Array) -> Array:
        """… × groups × columns, from picks that are … × groups."""
        return self.counts[np.arange(len(self.bins)), picks]

    def splits(self, study: Study, grouping: Grouping, folds: int) -> Iterator[tuple[Self, Self]]:
        """Deal the people into folds at random, and give the rest and the fold for each."""
        dealt = np.array(
            list(self._dealt_singly(folds))
            if study.tally.sample is None
            else self._dealt_by_cluster(study, grouping, folds)
        )
        for place, fold in enumerate(dealt):
            yield replace(self, bins=np.delete(dealt, place, axis=0).sum(axis=0)), replace(self, bins=fold)

    def _dealt_singly(self, folds: int) -> Iterator[Array]:
        generator = np.random.default_rng(0)
        filled = np.flatnonzero(self.bins)
        left = self.bins.ravel()[filled].astype(np.int64)
        for remaining in range(folds, 0, -1):
            dealt = generator.binomial(left, 1 / remaining)
            left = left - dealt
            fold = np.zeros(self.bins.shape)
            fold.ravel()[filled] = dealt
            yield fold

    def _dealt_by_cluster(self, study: Study, grouping: Grouping, folds: int) -> Array:
        """A cluster stays in one fold. They are dealt in the order of a hash of what they hold, whatever their ids."""
        assert study.tally.sample is not None
        rows = study.tally.sample.with_scores_rising
        assert rows.score is not None
        groups, bands, kinds = self.bins.shape
        band = np.where(np.isnan(rows.score), bands - 1, np.searchsorted(self.edges, rows.score, side="right"))
        slot = (grouping.group_of % groups * bands * kinds + cell_kinds(study, grouping))[rows.cell] + band * kinds
        hashes = (pd.util.hash_array(np.arange(self.bins.size)) % np.uint64(1 << 20)).astype(float)
        content = hashes[slot] * np.rint(rows.mass * 1024)
        order = np.argsort(pd.util.hash_array(content if rows.cluster is None else np.bincount(rows.unit, content)))
        fold_of = np.empty(len(order), np.intp)
        fold_of[order] = np.arange(len(order)) % folds
        place = (fold_of if rows.cluster is None else fold_of[rows.unit]) * self.bins.size + slot
        return np.bincount(place, rows.mass, folds * self.bins.size).reshape(folds, *self.bins.shape)
