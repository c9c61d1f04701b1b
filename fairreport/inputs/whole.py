"""Every row of a table, for adding a column to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError, OutputError, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.labels import match_name, read_labels
from fairreport.inputs.clean.stray_rows import drop_empty_rows, find_totals
from fairreport.inputs.columns import Column
from fairreport.inputs.formats.files import open_table
from fairreport.inputs.table import Table
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import key_of
from fairreport.results.source import Note
from fairreport.settings import Layout
from fairreport.stats import Array

_ROWS_A_WRITE = 100_000


@dataclass(frozen=True)
class WholeTable:
    """`scores` and `groups` have an entry for each row. A row that is no person, such as a total, has no score."""

    scores: Array
    groups: Mapping[str, pd.Categorical]
    notes: tuple[Note, ...]
    _table: Table

    def match(self, column: str, name: str) -> str | None:
        """This table's spelling of a group's name, or None if nobody here is in that group."""
        return match_name(name, self.groups[column].categories)

    def rows_in(self, column: str, name: str) -> Array:
        """A mask of the rows in a group, however this table spells it."""
        found = self.match(column, name)
        return np.zeros(len(self.scores), bool) if found is None else np.asarray(self.groups[column] == found)

    def with_column(self, name: str, values: Any) -> Any:
        """A new frame of the user's library; for a file, a pandas frame in which text is exactly as typed."""
        self._check_free(name)
        frame = self._table.frame
        if frame is None:
            frame = pd.DataFrame({place: _as_pandas(column) for place, column in enumerate(self._columns())})
            frame.columns = self._table.header
        if isinstance(frame, pd.DataFrame):
            frame = frame.copy()
            frame[name] = values.array if isinstance(values, pd.Series) else values
            return frame
        added = pa.array(values, from_pandas=True)
        if isinstance(frame, pa.Table):
            return frame.append_column(name, added)
        import polars

        return frame.with_columns(polars.Series(name, added))

    def write_csv(self, path: str | PathLike[str], name: str, values: Any) -> None:
        """Write UTF-8 text with the file's own separator. The path is replaced only once all of it is written."""
        self._check_free(name)
        path, separator = Path(path), self._table.separator or ","
        columns = [*self._columns(), Column(pd.Series(values))]
        texts = [column.texts() if column.text is None else column.text for column in columns]
        header = [pa.array([title]) for title in (*self._table.header, name)]
        draft = path.with_name(f".{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    # Without this mark, Excel would garble the accents of a file that it had saved itself.
                    file.write(b"\xef\xbb\xbf" * (self._table.encoding not in (None, "utf-8")))
                    file.write(_lines(header, separator))
                    for start in range(0, len(self.scores), _ROWS_A_WRITE):
                        file.write(_lines([text[start : start + _ROWS_A_WRITE] for text in texts], separator))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot write {path}: {error.strerror}.") from None

    def _columns(self) -> list[Column]:
        return list(map(Column, self._table.load(range(len(self._table.header)))))

    def _check_free(self, name: str) -> None:
        if key_of(name) in map(key_of, self._table.header):
            raise InputError(f"The table already has a column {shown(name)}. Rename or remove it first.")


def _as_pandas(column: Column) -> Any:
    return column.values.to_pandas() if isinstance(column.values, pa.ChunkedArray) else column.values


def _lines(columns: Sequence[Any], separator: str) -> bytes:
    """Arrow's own writer quotes all text or none, and pandas' is several times slower."""
    cells = []
    for column in columns:
        texts = column.cast(pa.string()).fill_null("")
        needs_quotes = pc.match_substring_regex(texts, f'["\r\n{separator}]')
        if pc.any(needs_quotes).as_py():
            quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
            texts = pc.if_else(needs_quotes, quoted, texts)
        cells.append(texts)
    return "\n".join([*pc.binary_join_element_wise(*cells, separator).to_pylist(), ""]).encode()


def read_whole(
    source: Any,
    layout: Layout,
    *,
    score: str,
    groups: Sequence[str],
    recode: Mapping[str, Mapping[str, str]],
    bins: Mapping[str, Sequence[float]],
    missing: Sequence[str],
) -> WholeTable:
    """Every data row, unfiltered and in order, cleaned by the rules of an audit."""
    names = [*groups, score]
    table = open_table(source, layout, names)
    table.fetch(names)
    # The audit's other columns need not be in this table.
    cleaner = Cleaner(
        table, layout.decimal, {name: recode[name] for name in recode if match_name(name, names)}, missing
    )
    ledger = cleaner.ledger
    drop_empty_rows(cleaner, names)
    if (totals := find_totals(cleaner, groups, groups)) is not None:
        ledger.drop(totals)
    is_person = ledger.among_kept(np.ones(table.size, bool))
    labelled = {}
    for column in groups:
        labels = read_labels(cleaner, column, bins.get(column), None)
        codes = np.full(table.size, UNKNOWN)
        codes[is_person] = labels.lookup[labels.raw]
        labelled[column] = pd.Categorical.from_codes(codes, list(labels.names))
    return WholeTable(np.where(is_person, cleaner.numbers(score), np.nan), labelled, tuple(cleaner.notes), table)
