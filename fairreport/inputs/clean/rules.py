"""The user's rules for reading cells: `[recode]`, `--missing` and `--decimal`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fairreport.inputs.numbers import parse_numbers
from fairreport.inputs.table import check_columns_exist, same_column
from fairreport.inputs.text import is_no_value, key_of
from fairreport.stats import Array

# Past this many different words, a column of numbers is plainly something else, and they are not read one by one.
_MOST_WORDS = 5_000
_BOOLEANS = {"1": "true", "0": "false", "true": "1", "false": "0"}


@dataclass(frozen=True)
class NumberTexts:
    """Texts read as numbers, with NaN for none, and masks of those that are faults or end in a % sign."""

    values: Array
    words: Array
    ambiguous: Array
    percent: Array


@dataclass(frozen=True)
class ColumnRules:
    """How one column is read. `recoding` goes by the key of each old value."""

    recoding: Mapping[str, str]
    missing: Sequence[str]
    decimal: str | None
    separator: str | None
    is_count: bool

    def for_type(self, dtype: Any) -> Self:
        """Typed numbers are written with a point, whatever the user's decimal mark."""
        return replace(self, decimal=".") if dtype.is_numeric() else self

    def keys_of(self, code: str) -> set[str]:
        """A code's key and, for 9, those of 9.000 and 9,000 where they do not mean nine thousand."""
        if not re.fullmatch(r"-?[0-9]{1,3}", key := key_of(code)):
            return {key}
        padded = (pa.array([f"{key}{mark}000"]) for mark in ".,")
        read = {one[0].as_py(): parse_numbers(one, self.decimal, self.separator).values[0] for one in padded}
        return {key, *(text for text, number in read.items() if number == int(key))}

    @cached_property
    def missing_keys(self) -> set[str]:
        return {key for code in self.missing for key in self.keys_of(code)}

    @cached_property
    def missing_numbers(self) -> dict[str, float]:
        """The missing codes that are numbers, by their text."""
        numbers = parse_numbers(pa.array(self.missing, pa.string())).values.tolist() if self.missing else []
        return {code: number for code, number in zip(self.missing, numbers, strict=True) if not np.isnan(number)}

    def numbers(self, texts: pa.Array) -> NumberTexts:
        if self.recoding:
            texts = pa.array([self.recoding.get(key_of(text), text) for text in texts.to_pylist()], pa.string())
        parsed = parse_numbers(texts, self.decimal, self.separator)
        if self.is_count and parsed.ambiguous.any():
            # People come whole, so 1.950 and 1,950 are in the thousands. Only 1.000 alone stays open.
            readings = [parse_numbers(texts, mark) for mark in ".,"]
            whole = [one for one in readings if not (one.values[parsed.ambiguous] % 1).any()]
            parsed = whole[0] if len(whole) == 1 else parsed
        words = np.isnan(parsed.values) & ~parsed.ambiguous
        places = np.flatnonzero(words)[:_MOST_WORDS]
        keys = map(key_of, texts.take(places).to_pylist())
        words[places] = [not (is_no_value(key) or key in self.missing_keys) for key in keys]
        return NumberTexts(parsed.values, words, parsed.ambiguous, parsed.percent)


@dataclass(frozen=True)
class CellRules:
    """The settings that say how cells are read. A `missing` code is bare, or is given for one column as `sex=9`."""

    recode: Mapping[str, Mapping[str, str]]
    missing: Sequence[str]
    decimal: str | None
    count: str | None = None
    positives: str | None = None

    def check_columns(self, header: Sequence[str]) -> None:
        check_columns_exist("[recode]", self.recode, header)
        check_columns_exist("--missing", filter(None, (split_code(entry)[0] for entry in self.missing)), header)

    @property
    def bare_codes(self) -> list[str]:
        return [code for column, code in map(split_code, self.missing) if column is None]

    def of(self, name: str, separator: str | None) -> ColumnRules:
        tables = [table for column, table in self.recode.items() if same_column(column, name)]
        recoding = {key_of(old): new for table in tables for old, new in table.items()}
        codes = [code for column, code in map(split_code, self.missing) if column is None or same_column(column, name)]
        rules = ColumnRules(recoding, codes, self.decimal, separator, name in (self.count, self.positives))
        alike = {key: new for old, new in recoding.items() for key in (*rules.keys_of(old), _BOOLEANS.get(old, old))}
        return replace(rules, recoding=alike | recoding)


def split_code(entry: str) -> tuple[str | None, str]:
    """The column that a `missing` entry names, if any, and its code. In `<=0` and `=?`, nothing names a column."""
    column, sign, code = entry.partition("=")
    return (column.strip(), code.strip()) if sign and re.search(r"\w", column) else (None, entry)
