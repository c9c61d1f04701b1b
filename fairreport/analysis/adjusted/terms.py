"""One attribute's regression before it is fitted: who is in it, and which column belongs to what."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairreport.analysis.adjusted.controls import SortedRows
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.model_matrix import ModelMatrix, inverse
from fairreport.stats.regression import identified, independent_columns


@dataclass(frozen=True)
class ControlTerms:
    """The columns are the quantities, a constant, two for settled decisions, the levels, and the groups but the last.

    group: by cell, from 0 with the reference last; -1 for people who are in no row that is compared.
    y: by row, the amount, or the decision as 1 or 0.
    """

    people: SortedRows
    group: Array
    y: Array
    binary: bool

    @cached_property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    @cached_property
    def weights(self) -> Array:
        """By row: people, times their sampling weight and exposure."""
        rows, weights = self.people.rows, self.people.spread((self.group >= 0).astype(float))
        for factor in (rows.count, rows.weight, rows.exposure):
            if factor is not None:
                weights *= factor[self.people.order]
        return weights

    @cached_property
    def headcounts(self) -> Array:
        """By cell."""
        count = self.people.rows.count
        return (self.people.sizes if count is None else self.people.total(count[self.people.order])) * (self.group >= 0)

    @cached_property
    def answers(self) -> Array:
        """2 × cells: the people with a negative decision, and those with a positive one."""
        count = self.people.rows.count
        positive = self.people.total(self.y if count is None else self.y * count[self.people.order]) * (self.group >= 0)
        return np.array([self.headcounts - positive, positive])

    @property
    def information(self) -> float:
        """The people with the rarer decision; for amounts, everyone."""
        return float(self.answers.sum(axis=1).min() if self.binary else self.headcounts.sum())

    def one_way(self, codes: Array, among: Array) -> Array:
        """By code: 1 if everyone in the cells `among` had the positive decision, -1 if nobody did, and otherwise 0."""
        negative, positive = (np.bincount(codes[among], side[among], codes.max() + 1) > 0 for side in self.answers)
        return positive.astype(int) - negative

    @cached_property
    def settled(self) -> Array:
        """By cell, 1 or -1 where a level of a control always has that decision, so that the group cannot matter."""
        settled = np.zeros(len(self.group), int)
        while self.binary:
            before = np.count_nonzero(settled)
            for codes in self.people.levels.values():
                undecided = (settled == 0) & (self.group >= 0)
                settled[undecided] = self.one_way(codes, undecided)[codes[undecided]]
            if np.count_nonzero(settled) == before:
                break
        return settled

    @cached_property
    def matrix(self) -> ModelMatrix:
        levels = (codes == code for codes in self.people.levels.values() for code in range(1, codes.max() + 1))
        groups = (self.group == group for group in range(self.groups - 1))
        flags = np.column_stack([np.ones(len(self.group), bool), self.settled > 0, self.settled < 0, *levels, *groups])
        return ModelMatrix.of(self.people.numbers, flags, self.people.starts)

    @property
    def constant(self) -> int:
        """That column's place. The two for settled decisions follow it."""
        return len(self.people.quantities)

    @cached_property
    def owners(self) -> Array:
        """For each column, its control's name, or None."""
        levels = (name for name, codes in self.people.levels.items() for _ in range(codes.max()))
        return np.array([*self.people.quantities, *[None] * 3, *levels, *[None] * (self.groups - 1)], object)

    @cached_property
    def indicators(self) -> Array:
        """groups × columns: the column that marks each group. The reference has none."""
        return np.eye(self.groups, len(self.owners), len(self.owners) - self.groups + 1)

    @cached_property
    def is_group(self) -> Array:
        """A mask of those columns."""
        return np.asarray(self.indicators.any(axis=0))

    @cached_property
    def gram(self) -> Array:
        return self.matrix.gram(self.weights)

    @cached_property
    def group_totals(self) -> Array:
        """groups × columns: each column's weighted sum."""
        totals = self.indicators @ self.gram
        totals[-1] = self.gram[self.constant] - totals.sum(axis=0)
        return totals

    @cached_property
    def means(self) -> Array:
        return divide(self.group_totals, self.group_totals[:, [self.constant]])

    @cached_property
    def used(self) -> Array:
        """A mask of the columns that least squares takes."""
        wanted = ~np.isin(np.arange(len(self.gram)), [self.constant + 1, self.constant + 2])
        return independent_columns(self.gram * np.outer(wanted, wanted))

    @cached_property
    def _undecided_gram(self) -> Array:
        return (
            self.matrix.gram(self.weights * self.people.spread(self.settled == 0)) if self.settled.any() else self.gram
        )

    @cached_property
    def free(self) -> Array:
        """A mask of the columns that are fitted, which the people whose decision is not settled must tell apart."""
        return independent_columns(self._undecided_gram)

    @cached_property
    def undecided_bread(self) -> Array:
        return inverse(self._undecided_gram, self.free)

    @cached_property
    def levels(self) -> Array:
        """groups × columns: the mean of each column among those same people, if all of them were in the group."""
        totals = self._undecided_gram[self.constant]
        return np.asarray(self.indicators + totals / totals[self.constant] * ~self.is_group)

    @cached_property
    def comparable(self) -> Array:
        """A mask of the groups whose effect can be told from the controls'."""
        return np.append(identified(self._undecided_gram, self.free, self.is_group)[self.is_group], True)
