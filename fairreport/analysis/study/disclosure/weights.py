"""Hide the cells whose figures would be mostly one person's, through a heavy weight or many rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairreport.analysis.study.disclosure.rows import Rows, shown_rows
from fairreport.inputs.tally import Tally
from fairreport.stats import Array

# Past a half, a cell's rate tells that person's decision.
_MOST_SHARE = 0.5


def without_dominated(
    tables: Sequence[Rows], shown: list[Array], tally: Tally, people: Array, fewest: int
) -> list[Array]:
    """Fewer of the `shown` rows. A set that one person dominates counts as a few people, and is covered as they are."""
    if tally.rows is None or (tally.mass is None and tally.heads is None):
        return shown
    while True:
        counted = people
        for set_of in _sets(tables, shown):
            for cells in (set_of == one for one in _dominated(set_of, tally)):
                if (size := counted[cells].sum()) >= fewest:
                    counted = np.where(cells, counted * fewest / size / 2, counted)
        if counted is people:
            return shown
        left = [Rows(table.row_of, np.where(own, table.worth, 0)) for table, own in zip(tables, shown, strict=True)]
        people, fewer = counted, shown_rows(left, counted, fewest)
        shown = [own if _is_fixed(table) else new for table, own, new in zip(tables, shown, fewer, strict=True)]


def _is_fixed(table: Rows) -> bool:
    return bool(np.isinf(table.worth).any())


def _sets(tables: Sequence[Rows], shown: Sequence[Array]) -> Iterator[Array]:
    """Each cell's shown row in a finer table, or -1; and what those rows leave of each group that they divide."""
    groups = [table.row_of for table in tables if _is_fixed(table)]
    for table, own in zip(tables, shown, strict=True):
        if _is_fixed(table):
            continue
        inside = np.append(own, False)[table.row_of]
        yield np.where(inside, table.row_of, -1)
        for group_of in groups:
            if len({*zip(table.row_of[inside], group_of[inside], strict=True)}) == len({*table.row_of[inside]}):
                yield np.where(~inside & np.isin(group_of, group_of[inside]), group_of, -1)


def _dominated(set_of: Array, tally: Tally) -> Array:
    rows = tally.rows
    assert rows is not None
    limits = np.append(_MOST_SHARE * np.bincount(set_of + 1, tally.weighted)[1:], np.inf)[set_of]
    heavy = np.flatnonzero(rows.person_mass > limits.min())
    heavy = heavy[rows.person_mass[heavy] > limits[rows.cell[heavy]]]
    # A person's rows may lie in several sets.
    person = np.full(len(heavy), -1) if rows.person is None else rows.person[heavy]
    keys = np.column_stack([set_of[rows.cell[heavy]], np.where(person < 0, -1 - heavy, person)])
    _, first, lot = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    held = np.bincount(lot.ravel(), rows.mass[heavy])
    cells = rows.cell[heavy[first]]
    return np.unique(set_of[cells[held > limits[cells]]])
