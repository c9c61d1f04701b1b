"""An attribute's groups, sliced by the values of another column."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairreport.analysis.study.disclosure.people import FEWEST_NAMED
from fairreport.analysis.study.grouping import POOLS, UNRECORDED, Grouping, Scope, by_column, whole_people
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.stats import Array

# Past this many tiny levels the column is something like an id, whose values must not be listed.
_MOST_SMALL_LEVELS = 20
# Rounded figures hold too few digits to be solved for hidden levels that are more than this, and whose counts could
# fall in more than 2 to this power of ways.
_MOST_JOINED, _MOST_BITS = 8, 32


@dataclass(frozen=True)
class Slices:
    """One slice for each listed level of `column`, then one for the unlisted levels, then one for people with none.

    slicings: how many attributes by columns the audit slices, all of which share the 5% chance of a false alarm.
    shown, withheld: groups × slices, as the disclosure step has settled them.
    listed: the levels to list, if they were settled over more people than these.
    joined: figures that pool every level take a group's hidden levels as one.
    """

    grouping: Grouping
    column: str
    slicings: int
    shown: Array | None = None
    withheld: Array | None = None
    listed: Array | None = None
    joined: bool = False

    def among(self, fewer: Grouping, tests: int) -> "Slices":
        """The same slices over some of the people, as one of so many more tests. What is hidden stays so."""
        own = Slices(fewer, self.column, self.slicings * tests, listed=self._listed)
        return replace(own, shown=own.large & ~self.hidden)

    @property
    def names(self) -> tuple[str, ...]:
        return (*(self._levels.names[code] for code in self._listed), "", self._levels.row_names[UNRECORDED])

    @property
    def unlisted_levels(self) -> int:
        return int(np.count_nonzero(np.delete(self._levels.sizes, self._listed)))

    @property
    def people(self) -> Array:
        """By cell."""
        return self.grouping.tally.people

    @cached_property
    def sizes(self) -> Array:
        """People, as groups × slices."""
        return whole_people(self._totals(self.people, self.slice_of, len(self._listed) + 2))

    @cached_property
    def weights(self) -> Array:
        """The same, as estimates see them."""
        return self._totals(self.grouping.tally.weighted, self.slice_of, len(self._listed) + 2)

    @cached_property
    def large(self) -> Array:
        """A mask, groups × slices, of the cells that have enough people to be shown."""
        large = (self.sizes >= self.grouping.scope.min_group) & ~self.grouping.suppressed[:, None]
        large[:, -2] = False
        return large

    @cached_property
    def hidden(self) -> Array:
        """A mask of the cells that are small or empty, or that would give a few people away by subtraction."""
        return ~(self.large if self.shown is None else self.shown)

    @cached_property
    def compared(self) -> list[int]:
        """The slices in which two groups or more are large enough to judge."""
        return np.flatnonzero(self.large.sum(axis=0) > 1).tolist()

    def __getitem__(self, place: int) -> Grouping:
        """The same groups and reference, over one slice's people. No rule asks for small groups by slice."""
        whole, all_cells = self.grouping, self.grouping.all_cells
        if all_cells:
            all_cells = self._only(*all_cells, self._slice_of_everyone == place)
        tally, group_of = self._only(whole.tally, whole.group_of, self.slice_of == place)
        return replace(
            whole,
            tally=tally,
            group_of=group_of,
            suppressed=self.hidden[:, place],
            scope=Scope(whole.scope.min_group, max(len(self.compared), 1) * self.slicings, pools_rest=False),
            withheld=self.withheld_in(place),
            all_cells=all_cells,
        )

    def withheld_in(self, place: int) -> Array | None:
        """One slice's `Grouping.withheld`."""
        return None if self.withheld is None else np.pad(self.withheld[:, place], (0, len(POOLS)))

    @staticmethod
    def _only(tally: Tally, group_of: Array, cells: Array) -> tuple[Tally, Array]:
        """Dropping the other cells keeps thousands of levels quick. A sample's variances need every cluster."""
        if tally.sample:
            return tally, np.where(cells, group_of, UNKNOWN)
        return replace(tally, rows=None).keep(cells), group_of[cells]

    @cached_property
    def _slice_of_everyone(self) -> Array:
        return self._slice_of_level[self.grouping.everyone.tally.codes[self.column]]

    def by_level(self, by_cell: Array) -> Array:
        """Add up cells as groups × levels, for figures that pool every level. People with none are the last."""
        return self._totals(by_cell, self.level_of, len(self._levels.names) + 1)

    @cached_property
    def level_of(self) -> Array:
        """The level in which each cell is counted."""
        group_of, level_of = self.grouping.group_of, self._levels.group_of % (len(self._levels.names) + 1)
        for group, odd, cover in self._joins() if self.joined else self.covered:
            level_of = np.where((group_of == group) & odd[level_of], cover, level_of)
        return level_of

    @cached_property
    def hidden_levels(self) -> Array:
        """A mask, groups × levels, of the hidden cells that hold anyone."""
        return self.hidden[:, self._slice_of_level] & (self._level_sizes > 0)

    @cached_property
    def joins(self) -> Array:
        """A mask of the groups whose hidden levels are few enough to be solved for."""
        levels = self.hidden_levels.sum(axis=1)
        bits = np.log2(1 + self._level_sizes * self.hidden_levels).sum(axis=1)
        return (levels > 1) & ((levels <= _MOST_JOINED) | (bits <= _MOST_BITS)) & ~self.grouping.suppressed

    def _joins(self) -> list[tuple[int, Array, int]]:
        """Each goes to a large cell if it can, and all groups prefer the same level."""
        sizes, hidden = self._level_sizes, self.hidden_levels
        worth = hidden * (sizes.sum(axis=0) + sizes.sum() * (sizes >= self.grouping.scope.min_group))
        return [(group, hidden[group], int(worth[group].argmax())) for group in np.flatnonzero(self.joins).tolist()]

    @cached_property
    def _level_sizes(self) -> Array:
        return self._totals(self.grouping.tally.people, self._levels.group_of, len(self._levels.names) + 1)

    @cached_property
    def covered(self) -> list[tuple[int, Array, int]]:
        """Each group with a few people who have nobody to be compared with: their levels, and one hidden to cover them.

        A pooled figure would leave them out, and so could be solved for the hidden level, and then for them. They are
        therefore counted in that level, which makes the figure follow from what is shown.
        """
        grouping, fewest, found = self.grouping, self.grouping.scope.min_group, []
        if self.shown is None or grouping.reference is None or not (self.large & self.hidden).any():
            return []
        sizes, hidden = self._level_sizes, (self.large & self.hidden)[:, self._slice_of_level]
        others = ~grouping.suppressed & (np.arange(len(sizes)) != grouping.reference)
        for group in np.flatnonzero(hidden.any(axis=1)).tolist():
            shared = sizes[others].any(axis=0) if group == grouping.reference else sizes[grouping.reference] > 0
            odd, covers = ~shared & (sizes[group] < fewest), sizes[group] * hidden[group] * shared
            if 0 < sizes[group, odd].sum() < fewest and covers.any():
                found.append((group, odd, int(np.argmax(covers))))
        return found

    def pooled_comparisons(self, against_reference: bool) -> int:
        """How many comparisons like this one, pooled over the levels, the audit could make."""
        groups = int(np.count_nonzero(~self.grouping.suppressed))
        return (groups - 1 if against_reference else math.comb(groups, 2)) * self.slicings

    def _totals(self, by_cell: Array, places: Array, width: int) -> Array:
        totals = np.zeros((len(self.grouping.names) + 1, width, *by_cell.shape[1:]), by_cell.dtype)
        np.add.at(totals, (self.grouping.group_of, places), by_cell)
        return totals[:-1]

    @cached_property
    def _levels(self) -> Grouping:
        return by_column(self.grouping.tally, self.column, self.grouping.scope.min_group)

    @cached_property
    def _listed(self) -> Array:
        if self.listed is not None:
            return self.listed
        small = self._levels.suppressed & (self._levels.sizes > 0)
        named = small & (self._levels.sizes >= FEWEST_NAMED) & (small.sum() <= _MOST_SMALL_LEVELS)
        return np.flatnonzero(~self._levels.suppressed | named)

    @cached_property
    def slice_of(self) -> Array:
        """Each cell's slice."""
        return self._slice_of_level[self._levels.group_of]

    @cached_property
    def _slice_of_level(self) -> Array:
        listed = len(self._listed)
        place = np.append(np.full(len(self._levels.names), listed), listed + 1)
        place[self._listed] = np.arange(listed)
        return place


class PeriodSlices(Slices):
    """One slice for every period, however few its people are. Those with no date are in none."""

    @property
    def people(self) -> Array:
        """Someone with rows in several periods is a whole person in each."""
        tally = self.grouping.tally
        return replace(tally, heads=tally.period_heads).people

    @cached_property
    def large(self) -> Array:
        large = (self.sizes >= self.grouping.scope.min_group) & ~self.grouping.suppressed[:, None]
        large[:, -2:] = False
        return large

    @cached_property
    def _listed(self) -> Array:
        return np.arange(len(self.grouping.tally.labels[self.column]))
