"""Choose which totals to publish, so that no sum or difference of them comes down to a few people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairreport.analysis.study.disclosure.spanning import cannot_leak
from fairreport.analysis.study.disclosure.subtraction import Leak, TooTangledError, leaks
from fairreport.errors import InputError
from fairreport.inputs.arrays import examples_of, numbered
from fairreport.stats import Array

# Only many small groups crossed with many small levels come near this.
_MOST_WORK = 8_000_000
# A small table that is this hard to search has rows so thin that they are better hidden.
_WORK_A_CELL = 1000
_RESTORING_WORK = 500_000
# Over this many cells × tables, a proof of safety is quicker than the search.
_PROVED_FROM = 200_000


class Rows(NamedTuple):
    """One table over a Tally's cells.

    row_of: each cell's row, or -1.
    worth: what it costs to hide each row. With 0 it is hidden already, and with infinity it cannot be.
    """

    row_of: Array
    worth: Array


def exposed_cells(tables: Sequence[Rows], people: Array, fewest: int) -> Array:
    """A mask of cells whose few people these tables would give away. Without them, there may be others."""
    rows, people, kind_of = kinds_of(tables, people)
    try:
        found = _leaks(
            _published(rows, np.concatenate([table.worth for table in tables]) > 0), people, fewest, _MOST_WORK
        )
    except TooTangledError:
        raise InputError(
            "The attributes have so many small groups that no report could be shown to protect their people. "
            "Audit fewer attributes at a time, or merge groups with --bins or [recode]."
        ) from None
    return np.isin(kind_of, [cell for leak in found for cell in leak.cells])


def shown_rows(tables: Sequence[Rows], people: Array, fewest: int) -> list[Array]:
    """For each table, a mask of the rows that can be shown together. Those that cannot be hidden must be safe alone."""
    rows, people, _ = kinds_of(tables, people)
    worth = np.concatenate([table.worth for table in tables])
    shown, tried = worth > 0, dict[frozenset[int], set[int]]()
    while True:
        try:
            found = _leaks(_published(rows, shown), people, fewest, min(_MOST_WORK, _WORK_A_CELL * (200 + len(rows))))
        except TooTangledError:
            optional = shown & np.isfinite(worth)
            if not optional.any():
                break
            shown &= worth > np.median(worth[optional])
            continue
        if not found:
            break
        hidden: set[int] = set()
        for leak in sorted(found, key=lambda leak: len(leak.multipliers)):
            if hidden.isdisjoint(leak.multipliers):
                # If the last row hidden for these people could be worked out, hide one of the rows that gave it.
                used = tried.setdefault(leak.cells, set())
                hidden.add(min(leak.multipliers, key=lambda row: (np.isinf(worth[row]), row in used, worth[row], -row)))
                used.update(leak.multipliers)
        shown[list(hidden)] = False
    _restore(rows, people, fewest, shown, worth)
    return np.split(shown, np.cumsum([len(table.worth) for table in tables])[:-1])


def _leaks(totals: Array, people: Array, fewest: int, most_work: int) -> list[Leak]:
    is_long = totals.size > _PROVED_FROM and ((people > 0) & (people < fewest)).any()
    return [] if is_long and cannot_leak(totals, people, fewest) else leaks(totals, people, fewest, most_work)


def _restore(rows: Array, people: Array, fewest: int, shown: Array, worth: Array) -> None:
    """A row that was hidden early may be covered by those hidden later. The most valuable are tried again."""
    hidden = np.flatnonzero(~shown & (worth > 0))
    for row in hidden[np.argsort(-worth[hidden], kind="stable")][: _RESTORING_WORK // (20 * rows.size)]:
        shown[row] = True
        try:
            shown[row] = not _leaks(_published(rows, shown), people, fewest, _RESTORING_WORK // min(len(hidden), 10))
        except TooTangledError:
            shown[row] = False
            return


def kinds_of(tables: Sequence[Rows], people: Array) -> tuple[Array, Array, Array]:
    """The kinds of cell that the tables tell apart: each one's rows, numbered throughout, its people, and its cells."""
    kind_of = numbered((table.row_of + 1 for table in tables), (len(table.worth) + 1 for table in tables))
    example = examples_of(kind_of)
    rows, start = np.empty((len(tables), len(example)), np.int32), 0
    for own, (row_of, worth) in zip(rows, tables, strict=True):
        own[:] = np.append(np.arange(start, start := start + len(worth)), -1)[row_of[example]]
    return rows.T, np.bincount(kind_of, people), kind_of


def _published(rows: Array, shown: Array) -> Array:
    return np.append(np.where(shown, np.arange(len(shown)), -1), -1).astype(np.int32)[rows.T].T
