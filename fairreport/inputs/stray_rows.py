"""Rows that are not people: empty ones, repeats of the header, and totals."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyarrow.compute as pc

from fairreport.inputs.cleaner import Cleaner
from fairreport.inputs.columns import Column
from fairreport.inputs.table import same_column
from fairreport.inputs.tally import Array
from fairreport.inputs.text import is_total, key_of, tidy

# Without counts, a label that this many rows carry is a real one, such as a "Total" disability.
_FEWEST_IN_A_GROUP = 10
# In a longer table, unused columns are read only if one of the last rows could be a total.
_SHORT_TABLE, _LAST_ROWS = 100_000, 5
_MAY_BE_TOTAL = "(?i)tota|sum|gesamt|итого|всего|合計|合计|总计|all|both|every"
_MEANS_ALL = frozenset(("all", "overall", "both", "everyone", "allgroups", "bothsexes", "allraces", "allages"))


def drop_empty_rows(cleaner: Cleaner, labels: Sequence[str]) -> None:
    """Also drops the header where joining files has repeated it. Neither is a person, so neither is in the ledger."""
    table = cleaner.table
    first = table.columns[labels[0]]
    if (rows := _blank(first)) is not None:
        places = np.flatnonzero(rows)
        for columns in (table.columns.values, table.unused):
            for column in columns() if len(places) and table.times is None else ():
                blank = _blank(column.take(places))
                places = places[:0] if blank is None else places[blank]
        if table.times is None:
            cleaner.ledger.drop(_mask(places, table.size))
    if len(table.columns) > 1 and (rows := _titled(first, labels[0])) is not None:
        places = np.flatnonzero(rows)
        for name, column in table.columns.items():
            titled = _titled(column.take(places), name) if len(places) else None
            places = places[:0] if titled is None else places[titled]
        if len(places):
            cleaner.ledger.drop(_mask(places, table.size))
            cleaner.note("other", name="The header is repeated among the rows, and was skipped there.")


def find_totals(cleaner: Cleaner, groups: Sequence[str], labels: Sequence[str], count: str | None) -> Array | None:
    """A mask of the totals rows. `labels` are the audited columns that hold text, the groups among them."""
    table, ledger = cleaner.table, cleaner.ledger
    totals = np.zeros(table.size, bool)
    for name in labels:
        own = cleaner.recoding(name)
        rows = _rows_where(table.columns[name], _MAY_BE_TOTAL, lambda text: is_total(text) and key_of(text) not in own)  # noqa: B023
        if rows is not None:
            codes = table.columns[name].distinct.codes
            is_rare = np.bincount(codes, table.times)[codes] < _FEWEST_IN_A_GROUP
            totals |= rows if count else rows & is_rare
    unused = cache(lambda: [column for column in table.unused() if column.numeric is None])
    others = [column for name, column in table.columns.items() if name not in labels]
    blanks = [_blank(table.columns[name]) for name in groups]
    found = [rows for rows in blanks if rows is not None]
    ungrouped = ledger.among_kept(np.logical_and.reduce([~totals, *found])) if len(found) == len(groups) else None
    if ungrouped is not None and ungrouped[0 if table.size <= _SHORT_TABLE else -_LAST_ROWS :].any():
        for column in (*others, *unused()):
            rows = _rows_where(column, _MAY_BE_TOTAL, is_total)
            if rows is not None and (count or not (rows & ~ungrouped & ~totals).any()):
                totals |= rows & ungrouped
    if count:
        suspects = [table.columns[name] for name in labels if not cleaner.recoding(name)]
        suspects += [*others, *(unused() if table.size <= _SHORT_TABLE else ())]
        totals |= _adding_up(cleaner, suspects, ungrouped, count, totals)
    return ledger.among_kept(totals) if totals.any() else None


def _adding_up(cleaner: Cleaner, columns: list[Column], ungrouped: Array | None, count: str, known: Array) -> Array:
    """Rows that may be people ("All", or "Total" in a column that is not audited) are totals if the counts say so."""
    counts = np.where(cleaner.ledger.among_kept(~known), np.nan_to_num(cleaner.try_numbers(count).values, posinf=0), 0)
    counts = counts if cleaner.table.count_factor is None else counts * cleaner.table.count_factor
    marked = [_rows_where(c, _MAY_BE_TOTAL, lambda text: is_total(text) or key_of(text) in _MEANS_ALL) for c in columns]
    if ungrouped is not None:
        # With no label at all, only a row that has no decision or outcome either.
        empty = [_blank(column) for name, column in cleaner.table.columns.items() if name != count]
        marked.append(None if any(rows is None for rows in empty) else np.logical_and.reduce(empty))  # type: ignore[arg-type]
    candidates = [rows for rows in marked if rows is not None]
    totals = np.zeros(len(counts), bool)
    if candidates:
        people = counts[~np.logical_or.reduce(candidates)].sum()
        for rows in candidates:
            rest = ~np.logical_or.reduce([totals & False, *(other for other in candidates if other is not rows)])
            if (
                counts[rows].sum() == counts[~rows].sum()
                or counts[rows & rest].sum() == people
                or counts[rows].sum() == people
            ):
                totals |= rows
    return totals


def _rows_where(column: Column, pattern: str, test: Callable[[str], bool]) -> Array | None:
    """The rows whose text passes the test, which is put only to texts that match the pattern. None if there are none."""
    if column.numeric is not None:
        return None
    texts = column.distinct.texts
    hits = pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
    hits[hits] = [test(text) for text in texts.filter(hits).to_pylist()]
    return hits[column.distinct.codes] if hits.any() else None


def _blank(column: Column) -> Array | None:
    if column.numeric is not None:
        return np.isnan(column.numeric) if column.numeric.dtype.kind == "f" else None
    return _rows_where(column, r"^[^\pL\pN]*$", lambda text: not tidy(text))


def _titled(column: Column, name: str) -> Array | None:
    initial = next((letter for letter in name if letter.isalnum()), None)
    return _rows_where(column, rf"(?i)^[^\pL\pN]*{initial or ''}", lambda text: same_column(text, name))


def _mask(places: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[places] = True
    return mask
