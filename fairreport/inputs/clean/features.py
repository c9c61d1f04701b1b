"""A model's inputs and the controls, each as numbers or as categories. They are read in memory."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import shown
from fairreport.inputs.arrays import encode
from fairreport.inputs.clean.dates import parse_dates
from fairreport.inputs.clean.filters import LEADING_ZERO
from fairreport.inputs.clean.labels import Naming
from fairreport.inputs.clean.missing_codes import check_code
from fairreport.inputs.clean.reader import AMBIGUOUS_NUMBER, INFINITE, LACKS_PERCENT, Reader, refuse_cell
from fairreport.inputs.clean.rules import NumberTexts
from fairreport.inputs.scan.memory import MemoryScan
from fairreport.inputs.table import Table
from fairreport.limits import check_lengths
from fairreport.stats import Array

# Words among this few numbers are levels of a scale, as in 0, 1, 2, 3+.
_MOST_LEVELS = 12
_LEAST_NUMERIC_SHARE = 0.8
_DURATION = re.compile(r"-?[0-9]+ days?(,? \+?[0-9:.]+)?|[0-9]+:[0-9]{2}:[0-9]{2}(\.[0-9]+)?")
_MAY_BE_DATE = re.compile(r"([0-9]{1,4}|[A-Za-z]{3,9})[-/., ]+([0-9]{1,2}|[A-Za-z]{3,9})[-/., ]+[0-9]")


class FeatureColumn:
    """One column's cells in the rows that a mask keeps, of which each holds `people` or one person."""

    def __init__(self, reader: Reader, name: str, kept: Array, people: Array | None = None) -> None:
        assert isinstance(reader.scan, MemoryScan)
        self.reader, self.scan, self.name, self.kept, self.people = reader, reader.scan, name, kept, people
        self.place, self.rules = reader.places[name], reader.rules(name)
        self.dtype = self.scan.dtype(self.place)

    @cached_property
    def encoded(self) -> tuple[Array, pa.Array]:
        codes, texts = encode(self.scan.array(self.place))
        return codes[self.kept], texts

    @cached_property
    def numbers(self) -> NumberTexts:
        """By row, with the missing codes still in."""
        plain = None if self.rules.recoding else self.scan.floats(self.place, self.rules.decimal)
        if plain is not None:
            return NumberTexts(plain[self.kept], *np.zeros((3, np.count_nonzero(self.kept)), bool))
        codes, texts = self.encoded
        read = self.rules.for_type(self.dtype).numbers(texts)
        return NumberTexts(*(part[codes] for part in vars(read).values()))

    def as_categories(self) -> pd.Categorical:
        codes, texts = self.encoded
        naming = Naming(texts, np.bincount(codes, self.people, len(texts)), self.rules, is_attribute=False)
        return pd.Categorical.from_codes(naming.lookup[codes], list(naming.names))

    def as_numbers(self, codes_in_groups: Mapping[str, str]) -> Array | None:
        """None if the values are categories."""
        if not self.dtype.is_numeric():
            texts = self.scan.array(self.place).cast(pa.large_string())
            if pc.any(pc.match_substring_regex(texts, LEADING_ZERO + r"[0-9]*\s*$")).as_py():
                return None
        read, codes = self.numbers, self.rules.missing_numbers
        values = np.where(np.isin(read.values, list(codes.values())), np.nan, read.values) if codes else read.values
        if read.words.any():
            known = values[~np.isnan(values)]
            if not len(known):
                return self._as_days(read.words)
            share = np.average(
                read.words, weights=(read.words | ~np.isnan(values)) * (1 if self.people is None else self.people)
            )
            if len(pd.unique(known)) <= _MOST_LEVELS or 1 - share < _LEAST_NUMERIC_SHARE:
                return None
            self.reader.note("words_in_feature", self.name)
        lacks_percent = ~read.percent & (abs(values) > 1) if read.percent.any() else read.percent
        for rows, fault in (
            (read.ambiguous, AMBIGUOUS_NUMBER),
            (lacks_percent, LACKS_PERCENT),
            (np.isinf(values), INFINITE),
        ):
            if rows.any():
                self._refuse(rows, fault)
        for code, group in codes_in_groups.items():
            if group != self.name and (read.values == codes.get(code, np.nan)).any() and not np.isnan(values).all():
                check_code(code, group, self.name, codes[code], np.nanmin(values), np.nanmax(values))
        return values

    def _refuse(self, rows: Array, fault: str) -> NoReturn:
        refuse_cell(self.name, *self.scan.cell(int(np.flatnonzero(self.kept)[rows.argmax()]), self.place), fault)

    def _as_days(self, filled: Array) -> Array | None:
        """Dates and durations count as days, since each would otherwise be a category of its own."""
        codes, texts = self.encoded
        present, days = np.flatnonzero(np.bincount(codes[filled])), np.full(len(texts), np.nan)
        written = pc.utf8_trim_whitespace(texts.take(present)).to_pylist()
        if all(map(_DURATION.fullmatch, written)):
            days[present] = pd.to_timedelta(written, errors="coerce") / pd.Timedelta(days=1)
        elif all(map(_MAY_BE_DATE.match, written)):
            dates, faults = parse_dates(written)
            for fault, doubtful in faults.items():
                if doubtful.any() and 1 - np.isnat(dates).mean() >= _LEAST_NUMERIC_SHARE:
                    if len(present) <= _MOST_LEVELS:
                        return None
                    self._refuse(np.isin(codes, present[doubtful]), fault)
            days[present] = (dates - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        # A slip among dates is a gap, as a word among numbers is.
        unread = np.isnan(days[codes[filled]])
        if 1 - unread.mean() < _LEAST_NUMERIC_SHARE:
            return None
        if unread.any():
            self.reader.note("words_in_feature", self.name)
        return days[codes]


def read_features(
    reader: Reader,
    names: Sequence[str],
    categorical: Sequence[str],
    people: Array | None,
    codes_in_groups: Mapping[str, str],
) -> pd.DataFrame:
    """For the rows that are still in. The values decide each column's kind, so that every file type agrees."""
    assert isinstance(reader.scan, MemoryScan)
    kept, columns = reader.scan.row_mask(reader.ledger.kept), {}
    for name in names:
        column = FeatureColumn(reader, name, kept, people)
        values = None if name in categorical else column.as_numbers(codes_in_groups)
        if values is None:
            values = column.as_categories()
            check_lengths(values.categories, f"The column {shown(name)}")
        columns[name] = values
    return pd.DataFrame(columns, copy=False)


def read_collected(
    reader: Reader,
    rows: pa.Table,
    names: Sequence[str],
    categorical: Sequence[str],
    people: Array | None,
    codes_in_groups: Mapping[str, str],
) -> pd.DataFrame:
    """The same, from the rows that an engine has handed over. Those have no order, so a fault has no place."""
    columns = [rows[f"c{reader.places[name]}"] for name in names]
    table = Table(list(names), lambda places: [columns[at] for at in places], lambda _: "")
    table.separator = reader.scan.table.separator
    own = Reader(MemoryScan(table), reader.cell_rules, names)
    own.notes = reader.notes
    return read_features(own, names, categorical, people, codes_in_groups)
