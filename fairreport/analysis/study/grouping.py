"""The groups of one attribute, or of a pair, over a Tally's cells."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from fairreport.analysis.study.counts import KINDS, kind_of
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.stats import Array

MOST_CELLS = 2000
# With clusters, every two cells have a covariance.
_MOST_CLUSTERED_CELLS = 400
# The pooled rows that follow the groups: the suppressed ones, people with none, the shown ones, and all with one.
POOLS = SMALLER, UNRECORDED, SHOWN, RECORDED = range(-4, 0)
_POOL_NAMES = ("Smaller groups", "Not recorded", "All", "All recorded")


class Withheld(IntEnum):
    """What a shown row of amounts does without, where outcomes are partly known.

    PAIRING: the total amount of just its known people. OUTCOMES: every figure about outcomes.
    """

    NOTHING, PAIRING, OUTCOMES = range(3)


@dataclass(frozen=True)
class Scope:
    """What a table may show, and how many tables share the 5% chance of a false alarm with it.

    pools_rest: the suppressed groups together, and the people with no group, each get a row.
    lists_small_groups: every group's selection figures are published, however small, as New York City's rule asks.
    """

    min_group: int
    tables: int = 1
    pools_rest: bool = True
    lists_small_groups: bool = False


@dataclass(frozen=True)
class Grouping:
    """A Tally's cells, sorted into named groups.

    group_of: each cell's place in `names`, or UNKNOWN if it is in none.
    suppressed: a mask over `names`. Nothing about such a group may reach a result.
    reference: a place in `names`; None if no group can be shown.
    withheld: by row, for the groups and then the POOLS; None if no row does without anything.
    all_cells: where people are set aside, the Tally that still has them, and its `group_of`.
    """

    tally: Tally
    columns: tuple[str, ...]
    names: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    group_of: Array
    suppressed: Array
    scope: Scope
    reference: int | None = None
    withheld: Array | None = None
    all_cells: tuple[Tally, Array] | None = None
    # Copies share these totals for as long as they have the same cells, since each is a pass over them all.
    _counted: tuple[Tally, Array, dict[bool, Array]] | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self._counted or self._counted[0] is not self.tally or self._counted[1] is not self.group_of:
            object.__setattr__(self, "_counted", (self.tally, self.group_of, {}))

    def over(self, tally: Tally, group_of: Array) -> "Grouping":
        """The same groups over other cells, with nobody set aside and nothing withheld."""
        return replace(self, tally=tally, group_of=group_of, withheld=None, all_cells=None)

    @cached_property
    def everyone(self) -> "Grouping":
        """What the verdicts rest on. It is this very grouping, unless that leaves something out."""
        if self.all_cells is None and self.withheld is None:
            return self
        return self.over(*(self.all_cells or (self.tally, self.group_of)))

    @property
    def unnamed(self) -> int:
        """How many rare values the last group stands for."""
        return self.tally.unnamed.get(self.columns[0], 0) if self.single else 0

    @property
    def name(self) -> str:
        return " × ".join(self.columns)

    @property
    def single(self) -> bool:
        return len(self.columns) == 1

    @cached_property
    def row_names(self) -> tuple[str, ...]:
        """The groups' names, then the POOLS'."""
        pooled = (f"{name} (pooled)" if name in self.names and name != "All" else name for name in _POOL_NAMES)
        return (*self.names, *pooled)

    def _by_kind(self, weighted: bool) -> Array:
        assert self._counted
        tally, group_of, known = self._counted
        if weighted not in known:
            by_cell = tally.weighted if weighted else tally.count
            counts = np.zeros((len(self.names) + 1, len(KINDS)), np.result_type(by_cell, np.int64))
            # Along one axis, numpy adds several times as fast as along two.
            np.add.at(counts.ravel(), group_of * len(KINDS) + kind_of(tally.outcome, tally.decision), by_cell)
            known[weighted] = counts
        return with_pools(known[weighted], self.suppressed)

    @property
    def counts(self) -> Array:
        """Rows of the table, by group and kind; see `counts.py`."""
        return self.row_counts[:SMALLER]

    @cached_property
    def row_counts(self) -> Array:
        """The same, for the groups and then the POOLS."""
        return self._by_kind(weighted=False)

    @cached_property
    def weighted_counts(self) -> Array:
        """The same, as estimates see them."""
        return self.row_counts if self.tally.mass is None else self._by_kind(weighted=True)

    @property
    def sizes(self) -> Array:
        return self.headcounts[:SMALLER]

    @cached_property
    def headcounts(self) -> Array:
        """The people in each row: the groups, then the POOLS."""
        by_row = self.row_counts.sum(axis=1) if self.tally.heads is None else self.row_totals(self.tally.people)
        return whole_people(by_row)

    @cached_property
    def hidden_rows(self) -> Array:
        """A mask of the rows whose figures may not be shown."""
        hidden = self.headcounts < self.scope.min_group
        hidden[:SMALLER] = self.suppressed
        hidden[[SMALLER, UNRECORDED]] |= not self.scope.pools_rest
        return hidden

    @cached_property
    def ordinary_rows(self) -> Array:
        """A mask of the rows that are compared in full: the large enough groups, and the smaller ones together."""
        ordinary = self.judged_rows.copy()
        ordinary[UNRECORDED:] = False
        ordinary[SMALLER] &= self.scope.pools_rest and not self.suppressed.all()
        return ordinary

    @cached_property
    def judged_rows(self) -> Array:
        """A mask of the rows that are large enough to judge, though some may be hidden to protect others."""
        judged = self.headcounts >= self.scope.min_group
        judged[SMALLER - 1] &= not self.unnamed
        return judged

    @property
    def group_rows(self) -> Array:
        """A mask of the rows that are judged groups, and no pool."""
        return np.append(self.judged_rows[:SMALLER], [False] * len(POOLS))

    def total(self, by_cell: Array) -> Array:
        """Add up an array whose first axis is the cells, by group."""
        return self._totals(by_cell)[:-1]

    def row_totals(self, by_cell: Array) -> Array:
        """The same, for the groups and then the POOLS."""
        return with_pools(self._totals(by_cell), self.suppressed)

    def _totals(self, by_cell: Array) -> Array:
        totals = np.zeros((len(self.names) + 1, *by_cell.shape[1:]), by_cell.dtype)
        np.add.at(totals, self.group_of, by_cell)
        return totals

    def largest(self, among: Array) -> int | None:
        sizes = self.sizes
        return min(np.flatnonzero(among).tolist(), key=lambda group: (-sizes[group], self.names[group]), default=None)


class Subset:
    """Some of a study's people, as one of so many `tests` that share the 5%.

    `whole` is any of the study's groupings. `narrowed` gives what is kept of a Tally, and a mask of those cells.
    """

    def __init__(self, whole: Grouping, narrowed: Callable[[Tally], tuple[Tally, Array]], tests: int) -> None:
        self._source, self._narrowed = whole.tally, narrowed
        self.tally, self._cells = narrowed(whole.tally)
        self._everyone, self._tests = whole.all_cells and narrowed(whole.all_cells[0]), tests

    def of(self, whole: Grouping) -> Grouping:
        """The same groups and reference, over these people, with nothing withheld."""
        return replace(
            whole,
            # Under a coarse risk, each grouping has sums of its own.
            tally=self.tally if whole.tally.sums is self._source.sums else self._narrowed(whole.tally)[0],
            group_of=whole.group_of[self._cells],
            scope=replace(whole.scope, tables=whole.scope.tables * self._tests),
            withheld=None,
            all_cells=self._everyone and (self._everyone[0], whole.everyone.group_of[self._everyone[1]]),
        )


def whole_people(people: Array) -> Array:
    """Shares of people, added up, can fall a hair short of a whole number."""
    return (people + 1e-6).astype(np.int64)


def with_pools(totals: Array, suppressed: Array) -> Array:
    """From totals by group, and last for those with no group, to totals by group and then for the POOLS."""
    groups = totals[:-1]
    smaller, shown = groups[suppressed].sum(axis=0), groups[~suppressed].sum(axis=0)
    return np.concatenate([groups, [smaller, totals[-1], shown, smaller + shown]])


def by_column(tally: Tally, column: str, min_group: int) -> Grouping:
    names, codes = tally.labels[column], tally.codes[column]
    sizes = whole_people(np.bincount(codes.astype(np.intp) + 1, tally.people, len(names) + 1)[1:])
    values, suppressed = tuple((name,) for name in names), sizes < min_group
    suppressed[-1:] |= column in tally.unnamed
    return Grouping(tally, (column,), names, values, codes.astype(np.intp), suppressed, Scope(min_group))


def crossed(first: Grouping, second: Grouping) -> Grouping | None:
    """The intersection, or None if it has nobody, or too many cells to read.

    Which cells are listed must not tell where a few people are. So all those of two shown groups are, empty or not.
    """
    shape = len(first.names) + 1, len(second.names) + 1
    both = first.group_of * shape[1] + second.group_of + (shape[1] + 1)
    sizes = np.bincount(both, first.tally.people, shape[0] * shape[1]).reshape(shape)
    sizes, sample = whole_people(sizes[1:, 1:]), first.tally.sample
    scope = second.scope if first.scope.lists_small_groups else first.scope
    most = MOST_CELLS if sample is None or sample.cluster is None else _MOST_CLUSTERED_CELLS
    listed = np.outer(~first.suppressed, ~second.suppressed) | scope.lists_small_groups
    if np.count_nonzero(listed) > most:
        listed &= sizes >= (1 if scope.lists_small_groups else scope.min_group)
    if not sizes[listed].any() or np.count_nonzero(listed) > most:
        return None
    place = np.full((sizes.shape[0] + 1, sizes.shape[1] + 1), UNKNOWN)
    place[:-1, :-1][listed] = np.arange(np.count_nonzero(listed))
    values = tuple((first.names[row], second.names[column]) for row, column in np.argwhere(listed))
    return Grouping(
        tally=first.tally,
        columns=first.columns + second.columns,
        names=tuple(" × ".join(_bracketed(value) for value in pair) for pair in values),
        values=values,
        group_of=np.roll(place, 1, axis=(0, 1)).ravel()[both],
        suppressed=sizes[listed] < scope.min_group,
        scope=replace(scope, pools_rest=False),
        all_cells=first.all_cells and (first.all_cells[0], place[first.everyone.group_of, second.everyone.group_of]),
    )


def _bracketed(value: str) -> str:
    """Keep (a × b, c) and (a, b × c) apart."""
    return f"({value})" if "×" in value else value
