"""Rows that are not people: empty ones, repeats of the header, and totals."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyarrow.compute as pc

from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.columns import Column
from fairreport.inputs.table import same_column
from fairreport.inputs.text import is_total, key_of, tidy
from fairreport.stats import Array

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
    if table.times is None and (rows := _blank(first)) is not None:
        places = np.flatnonzero(rows)
        for columns in (table.columns.values, table.unused):
            for column in columns() if len(places) else ():
                blank = _blank(column.take(places))
                places = places[:0] if blank is None else places[blank]
        cleaner.ledger.drop(_mask(places, table.size))
    if len(table.columns) > 1 and (rows := _titled(first, labels[0])) is not None:
        places = np.flatnonzero(rows)
        for name, column in table.columns.items():
            titled = _titled(column.take(places), name) if len(places) else None
            places = places[:0] if titled is None else places[titled]
        if len(places):
            cleaner.ledger.drop(_mask(places, table.size))
            cleaner.note("other", name="The header is repeated among the rows, and was skipped there.")


def find_totals(cleaner: Cleaner, groups: Sequence[str], labels: Sequence[str]) -> Array | None:
    """A mask of the totals rows. `labels` are the audited columns that hold text, the groups among them."""
    table, ledger, count = cleaner.table, cleaner.ledger, cleaner.count
    totals = np.zeros(table.size, bool)
    is_short = table.size <= _SHORT_TABLE or table.times is not None
    called_total = _marked(cleaner, labels, is_total)
    for name, rows in called_total.items():
        if count:
            # With a blank beside it, it is a total whatever its count.
            blanks = (_blank(column) for column in table.columns.values())
            totals |= rows & np.any([blank for blank in blanks if blank is not None], axis=0)
        else:
            codes = table.columns[name].distinct.codes
            totals |= rows & (np.bincount(codes, table.times)[codes] < _FEWEST_IN_A_GROUP)
    unused = cache(lambda: [column for column in table.unused() if column.numeric is None])
    others = [column for name, column in table.columns.items() if name not in labels]
    ungrouped = _all_blank([table.columns[name] for name in groups]) if groups else ~totals
    if ungrouped is not None and ungrouped[0 if is_short else -_LAST_ROWS :].any():
        for column in (*others, *unused()):
            marked = _rows_where(column, _MAY_BE_TOTAL, is_total)
            if marked is not None and (count or not (marked & ~ungrouped & ~totals).any()):
                totals |= marked & ungrouped
    if count:
        marks = [
            _rows_where(column, _MAY_BE_TOTAL, _may_mean_all) for column in (*others, *(unused() if is_short else ()))
        ]
        totals |= _adding_up(cleaner, [*_marked(cleaner, labels, _may_mean_all).values(), *marks], count, totals)
        for name, rows in called_total.items():
            fault = "but its count is not the total of the others. Remove the row or, if it holds people, use [recode]."
            cleaner.refuse_any(name, rows & ~totals, fault)
    return ledger.among_kept(totals) if totals.any() else None


def _marked(cleaner: Cleaner, names: Sequence[str], test: Callable[[str], bool]) -> dict[str, Array]:
    """By column, the rows whose text passes the test. A value that `[recode]` names is the user's own."""

    def rows_of(name: str) -> Array | None:
        own = cleaner.recoding(name)
        return _rows_where(
            cleaner.table.columns[name], _MAY_BE_TOTAL, lambda text: test(text) and key_of(text) not in own
        )

    return {name: rows for name in names if (rows := rows_of(name)) is not None}


def _adding_up(cleaner: Cleaner, marks: list[Array | None], count: str, known: Array) -> Array:
    """Rows that could be people, such as those marked "All", are totals if the counts say so."""
    table = cleaner.table
    marks = [*marks, _all_blank([column for name, column in table.columns.items() if name != count])]
    candidates = [rows for rows in marks if rows is not None and rows.any()]
    totals = np.zeros(table.size, bool)
    if candidates:
        counts = np.nan_to_num(cleaner.try_numbers(count).values, posinf=0, neginf=0) * cleaner.ledger.among_kept(
            ~known
        )
        counts = counts if table.count_factor is None else counts * table.count_factor
        times_marked = np.sum(candidates, axis=0)
        people = counts[times_marked == 0].sum()
        for rows in candidates:
            # The margins of a cross table, a grand total alone, or subtotals under a grand total.
            subtotal, alone = counts[rows].sum(), counts[rows & (times_marked == 1)].sum()
            if subtotal in (counts[~rows].sum(), people) or alone == people:
                totals |= rows
    return totals


def _may_mean_all(text: str) -> bool:
    return is_total(text) or key_of(text) in _MEANS_ALL


def _all_blank(columns: Sequence[Column]) -> Array | None:
    rows = None
    for column in columns:
        if (blank := _blank(column)) is None:
            return None
        rows = blank if rows is None else rows & blank
    return rows


def _rows_where(column: Column, pattern: str, test: Callable[[str], bool]) -> Array | None:
    """The rows, if any, whose text passes the test, which is put only to texts that match the pattern."""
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
