"""How many people get which decision under any rule, without going back to the rows.

Every rule gives each group an *edge*: a score at or above it is on the upper side. CutoffCounts has each group's
counts at a fixed list of edges, so a rule is a *pick* of one edge a group, and its counts are a look-up.
Counts here have the six KINDS and two more: the people RAISED to a positive decision, and those DROPPED from one.
The groups' axis has one more row too, last, for people with no recorded group.
People with a decision and no score keep that decision under every rule.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KINDS, POSITIVE, assessable, kind_of
from fairreport.analysis.study.grouping import SMALLER, UNRECORDED, Grouping
from fairreport.inputs.arrays import examples_of, numbered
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
    counts = (grouping.weighted_counts if weighted else grouping.row_counts)[[*range(len(grouping.names)), UNRECORDED]]
    blank = _COLUMNS[kind_of(np.full_like(_OUTCOME, UNKNOWN), _DECISION)]
    return np.where(outcomes_known(study, grouping)[:, None], counts @ _COLUMNS[: len(KINDS)], counts @ blank)


def regrouped(grouping: Grouping, counts: Array) -> Grouping:
    """The grouping as an audit would see it if these were its counts."""
    groups = len(grouping.names)
    answers = np.tile(_OUTCOME, groups), np.tile(_DECISION, groups)
    tally = Tally({}, {}, *answers, counts[:groups, : len(KINDS)].ravel(), unnamed=grouping.tally.unnamed)
    return grouping.over(tally, np.repeat(np.arange(groups), len(KINDS)))


@dataclass(frozen=True)
class UnderRule:
    """The study's people under a rule, which gives each cell an edge."""

    study: Study
    edges: Array

    @cached_property
    def moved(self) -> tuple[Array, Array]:
        """The cells in which some decisions change, and how many do."""
        runs, decision = self.study.tally.scores, self.study.tally.decision
        below = runs.below(self.edges)
        people = np.where((decision == 1) == self.study.settings.high_is_positive, below, runs.totals - below)
        return (cells := np.flatnonzero(people)), people[cells]

    def study_of(self, grouping: Grouping) -> Study:
        """With only this grouping, over just the cells that it and the strata tell apart."""
        tally, rows, (cells, people) = self.study.tally, self.study.tally.sample, self.moved
        slot, example, today = _slots(self.study, grouping)

        def shifted(before: Array, moving: Array) -> Array:
            leaving = np.bincount(slot[cells], moving, len(before))
            return before - leaving + leaving.reshape(-1, 2)[:, ::-1].ravel()

        count = shifted(today, people).astype(np.int64)
        filled = np.flatnonzero(count)
        like = example[filled // 2]
        codes = {column: tally.codes[column][like] for column in (*grouping.columns, *self.study.settings.within)}
        after = Tally(tally.labels, codes, tally.outcome[like], filled % 2, count[filled], unnamed=tally.unnamed)
        if rows is not None and rows.score is not None:
            moved = replace(rows, cell=(np.cumsum(count > 0) - 1)[slot[rows.cell] ^ self._rows_moved])
            after = replace(after, rows=moved, mass=np.bincount(moved.cell, rows.mass))
            if tally.heads is not None:
                heads = np.bincount(slot, tally.heads, len(count)), tally.heads[cells] / tally.count[cells] * people
                after = replace(after, heads=shifted(*heads)[filled])
        return replace(self.study, tally=after, groupings=(grouping.over(after, grouping.group_of[like]),))

    @cached_property
    def _rows_moved(self) -> Array:
        rows, decision = self.study.tally.sample, self.study.tally.decision
        assert rows is not None and rows.score is not None
        positive = (rows.score >= self.edges[rows.cell]) == self.study.settings.high_is_positive
        return (positive != decision[rows.cell]) & ~np.isnan(rows.score)


def _slots(study: Study, grouping: Grouping) -> tuple[Array, Array, Array]:
    """Cells that share a group, strata and outcome have two slots, one for each decision.

    These are each cell's slot, a cell for each two slots, and each slot's people.
    """
    if (key := ("slots", grouping.name)) not in study.memo:
        tally, kept = study.tally, (*grouping.columns, *study.settings.within)
        columns = *(tally.codes[column] for column in kept), tally.outcome
        sizes = *(len(tally.labels[column]) for column in kept), 2
        alike = numbered((one + 1 for one in columns), (size + 1 for size in sizes))
        example = examples_of(alike)
        slot = (2 * alike + tally.decision).astype(np.min_scalar_type(2 * len(example)))
        study.memo[key] = slot, example, np.bincount(slot, tally.count, 2 * len(example))
    return study.memo[key]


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
        edges = np.unique(edges)
        shape = len(grouping.names) + 1, len(edges) + 2, len(KINDS)
        cells, bands, scored = study.tally.scores.in_bands(edges, "weighted" if weighted else "by_row")
        first = (np.arange(shape[0]) * shape[1] * shape[2])[grouping.group_of] + cell_kinds(study, grouping)
        bins = np.bincount(first[cells] + bands * shape[2], scored, math.prod(shape)).reshape(shape)
        today, scored = counts_today(study, grouping, weighted)[:, : len(KINDS)], bins.sum(axis=1)
        # Weights added in two orders leave a speck, which must not pass for someone with no score.
        bins[:, -1] = np.where(np.isclose(today, scored, rtol=1e-9, atol=0), 0, today - scored)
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
