"""An attribute's groups, sliced by the values of another column. Slices own their disclosure and their multiplicity."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairreport.analysis.study.grouping import UNRECORDED, Grouping, Scope, by_column
from fairreport.analysis.study.suppression import hidden_cells
from fairreport.inputs.tally import UNKNOWN
from fairreport.stats import Array

# Past this many tiny levels the column is something like an id, whose values must not be listed.
_MOST_SMALL_LEVELS = 20


@dataclass(frozen=True)
class Slices:
    """One slice for each listed level of `column`, then one for the unlisted levels, then one for people with none.

    slicings: how many attributes by columns the audit slices, all of which share the 5% chance of a false alarm.
    """

    grouping: Grouping
    column: str
    slicings: int

    @property
    def names(self) -> tuple[str, ...]:
        return (*(self._levels.names[code] for code in self._listed), "", self._levels.row_names[UNRECORDED])

    @property
    def unlisted_levels(self) -> int:
        return int(np.count_nonzero(self._levels.sizes) - len(self._listed))

    @cached_property
    def sizes(self) -> Array:
        """People, as groups × slices."""
        return self._totals(self.grouping.tally.count, self._slice_of, len(self._listed) + 2)

    @cached_property
    def hidden(self) -> Array:
        """A mask, groups × slices, of the cells that are small or would give a small one away by subtraction."""
        min_group, small = self.grouping.scope.min_group, self._levels.suppressed[self._listed]
        unpublished = _unpublished(self.sizes.sum(axis=0), small, min_group)
        return hidden_cells(self.sizes, min_group, self.grouping.suppressed, unpublished)

    @cached_property
    def compared(self) -> list[int]:
        """The slices that show two groups or more."""
        return np.flatnonzero((~self.hidden & (self.sizes > 0)).sum(axis=0) > 1).tolist()

    def __getitem__(self, place: int) -> Grouping:
        """The same groups and reference, over one slice's people. No rule asks for small groups by slice."""
        whole, closed = self.grouping, self.hidden[:, place] | (self.sizes[:, place] == 0)
        scope = Scope(whole.scope.min_group, max(len(self.compared), 1) * self.slicings, pools_rest=False)
        group_of = np.where(self._slice_of == place, whole.group_of, UNKNOWN)
        return replace(whole, group_of=group_of, suppressed=closed, scope=scope)

    def by_level(self, by_cell: Array) -> Array:
        """Add up cells as groups × levels, for figures that pool every level. People with none are the last."""
        tally = self.grouping.tally
        return self._totals(by_cell, tally.codes[self.column], len(tally.labels[self.column]) + 1)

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
        small = self._levels.suppressed & (self._levels.sizes > 0)
        return np.flatnonzero(~self._levels.suppressed | (small & (small.sum() <= _MOST_SMALL_LEVELS)))

    @cached_property
    def _slice_of(self) -> Array:
        listed = len(self._listed)
        place = np.append(np.full(len(self._levels.names), listed), listed + 1)
        place[self._listed] = np.arange(listed)
        return place[self._levels.group_of]


def _unpublished(people: Array, small: Array, min_group: int) -> Array:
    """A mask of the levels that show nothing: the small ones, the unlisted ones, and a few people with no value.

    If together they are still only a few, the smallest other level joins them. One odd row then costs one level, where
    cell-by-cell suppression would go on until it had hidden them all.
    """
    unpublished = np.append(small, [True, 0 < people[-1] < min_group])
    others = np.flatnonzero(~unpublished & (people > 0))
    if 0 < people[unpublished].sum() < min_group and len(others):
        unpublished[others[np.argmin(people[others])]] = True
    return unpublished
