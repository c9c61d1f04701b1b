"""A table on its way to being people: the ledger, the notes, and the user's rules for reading cells."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.ledger import Ledger
from fairreport.inputs.clean.numbers import Parsed, parse_numbers, plain_numbers
from fairreport.inputs.table import Table, check_columns_exist, same_column
from fairreport.inputs.text import is_no_value, key_of
from fairreport.results.source import Note
from fairreport.stats import Array

# Past this many different words, a column of numbers is plainly something else, and they are not read one by one.
_MOST_WORDS = 5_000


@dataclass(frozen=True)
class Numbers:
    """A column's numbers by row, NaN for none, with masks of the rows that hold something else."""

    values: Array
    words: Array | None = None
    ambiguous: Array | None = None
    lacks_percent: Array | None = None


class Cleaner:
    def __init__(
        self,
        table: Table,
        decimal: str | None,
        recode: Mapping[str, Mapping[str, str]],
        missing: Sequence[str],
        count: str | None = None,
    ) -> None:
        check_columns_exist("[recode]", recode, [*table.header, *table.columns])
        self.table = table
        self.decimal = decimal
        self.count = count
        self.ledger = Ledger(table.size, table.times)
        self.missing = {key_of(value) for value in missing}
        self.notes: list[Note] = []
        self._recode = recode
        as_numbers = parse_numbers(pa.array(missing, pa.string())).values if missing else np.empty(0)
        self.missing_numbers = as_numbers[~np.isnan(as_numbers)]
        if table.encoding and not table.encoding.startswith("utf"):
            self.note("encoding", name=table.encoding)

    def note(self, code: Any, column: str | None = None, name: str | None = None, values: Iterable[str] = ()) -> None:
        note = Note(code=code, column=column, name=name, values=tuple(sorted(set(values))))
        if note not in self.notes:
            self.notes.append(note)

    def aside(self, ledger: Ledger) -> "Cleaner":
        """The same rules for other rows, whose notes do not reach the report."""
        other = copy(self)
        other.ledger, other.notes = ledger, []
        return other

    def recoding(self, name: str) -> dict[str, str]:
        """The column's `[recode]` table, by the key of each old value."""
        tables = [table for column, table in self._recode.items() if same_column(column, name)]
        return {key_of(old): new for table in tables for old, new in table.items()}

    def refuse(self, name: str, row: int, fault: str) -> NoReturn:
        place = self.table.locate(row)
        value = shown(self.table.columns[name].at(row))
        raise InputError(f"The column {shown(name)} holds {value}{f' at {place}' if place else ''}, {fault}")

    def refuse_any(self, name: str, rows: Array | None, fault: str) -> None:
        """Only rows that are still in can be at fault, so `--where` is always a way out."""
        if rows is not None and (row := self.ledger.first(rows)) is not None:
            self.refuse(name, row, fault)

    def numbers(self, name: str) -> Array:
        """Finite numbers by row, NaN for a blank: float32 if the data is, else float64."""
        numbers = self.try_numbers(name)
        self.refuse_any(
            name,
            numbers.words,
            "which is not a number. Correct it or, if it means that there is no value, name it with --missing."
            + (f" The decimal mark was set to {shown(self.decimal)} by --decimal." if self.decimal else ""),
        )
        return self.checked(name, numbers)

    def checked(self, name: str, numbers: Numbers) -> Array:
        self.refuse_any(
            name,
            numbers.ambiguous,
            "which could be a number in the thousands or one with decimals. "
            "Say which mark is the decimal one, with --decimal . or --decimal ,",
        )
        self.refuse_any(name, numbers.lacks_percent, "among values with a % sign. Write them all the same way.")
        self.refuse_any(name, np.isinf(numbers.values), "which is infinite. Correct it, or name it with --missing.")
        return numbers.values

    def try_numbers(self, name: str) -> Numbers:
        column, recoding = self.table.columns[name], self.recoding(name)
        values = None if recoding else column.numeric
        if column.text is not None and not recoding:
            values = plain_numbers(column.text, self.decimal, self.table.separator)
        if values is not None:
            values = values if values.dtype.kind == "f" else values.astype(np.float64)
            return Numbers(self._without_missing(values))
        codes, texts = column.distinct.codes, column.distinct.texts
        if recoding:
            texts = pa.array([recoding.get(key_of(text), text) for text in texts.to_pylist()], pa.string())
        parsed = parse_numbers(texts, None if column.numeric is not None else self.decimal, self.table.separator)
        if name == self.count and parsed.ambiguous.any():
            # People come whole, so 1.950 and 1,950 are in the thousands. Only 1.000 alone stays open.
            readings = [parse_numbers(texts, mark) for mark in ".,"]
            whole = [one for one in readings if not (one.values[parsed.ambiguous] % 1).any()]
            parsed = whole[0] if len(whole) == 1 else parsed
        values = self._without_missing(parsed.values)
        masks = (
            self._words(texts, parsed),
            parsed.ambiguous,
            parsed.percent.any() & ~parsed.percent & (abs(values) > 1),
        )
        return Numbers(values[codes], *(mask[codes] if mask.any() else None for mask in masks))

    def _words(self, texts: pa.Array, parsed: Parsed) -> Array:
        words = np.isnan(parsed.values) & ~parsed.ambiguous
        places = np.flatnonzero(words)[:_MOST_WORDS]
        keys = map(key_of, texts.take(places).to_pylist())
        words[places] = [not (is_no_value(key) or key in self.missing) for key in keys]
        return words

    def _without_missing(self, values: Array) -> Array:
        if not len(self.missing_numbers):
            return values
        return np.where(np.isin(values, self.missing_numbers.astype(values.dtype)), np.nan, values)
