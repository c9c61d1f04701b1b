"""`--where`: parsed, never evaluated, and applied alike to every kind of table."""

import operator
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.dates import ISO_DATE, parse_dates, plain_dates
from fairreport.inputs.clean.numbers import parse_numbers
from fairreport.inputs.clean.yes_no import meaning_of
from fairreport.inputs.text import BLANKS, is_no_value, key_of
from fairreport.stats import Array

_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<>|==|=|<|>|≤|≥|≠)(.*)", re.DOTALL)
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LEADING_ZERO = r"^\s*0[0-9]"


@dataclass(frozen=True)
class Filter:
    text: str
    column: str
    sign: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _CONDITION.fullmatch(text.strip())
        if parts is None or not parts[3].strip():
            raise InputError(
                f"--where {shown(text)} is not a condition. Write a column, one of = != < <= > >=, and a value, "
                "all in quotes: --where 'age>=18'."
            )
        sign = _SYNONYMS.get(parts[2], parts[2])
        values = tuple(_unquoted(value) for value in parts[3].split("|"))
        if sign in _ORDERS and len(values) > 1:
            raise InputError(f"--where {shown(text)}: only = and != take several values.")
        return cls(text.strip(), _unquoted(parts[1]), sign, values)

    @property
    def numbers(self) -> Array:
        """Each value as a number, or NaN."""
        return parse_numbers(pa.array(self.values, pa.string())).values

    @property
    def is_dated(self) -> bool:
        return all(ISO_DATE.fullmatch(value) for value in self.values)

    @property
    def has_time(self) -> bool:
        return any(":" in value for value in self.values)

    def meets(self, cells: Array, values: Any) -> Array:
        if self.sign in _ORDERS:
            return _ORDERS[self.sign](cells, values[0])
        return np.isin(cells, values) == (self.sign == "=")


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def apply_filter(cleaner: Cleaner, condition: Filter) -> None:
    ledger = cleaner.ledger
    is_numeric = not np.isnan(condition.numbers).any()
    if condition.is_dated:
        blank, meets = _by_date(cleaner, condition)
    elif is_numeric and (condition.sign in _ORDERS or _holds_only_numbers(cleaner, condition)):
        numbers = cleaner.numbers(condition.column)
        blank, meets = np.isnan(numbers), condition.meets(numbers, condition.numbers.astype(numbers.dtype))
    else:
        blank, meets = _by_text(cleaner, condition)
    had_people = ledger.used
    ledger.exclude(blank, f"no value for {condition.column}")
    ledger.exclude(~meets, f"did not meet {condition.text}")
    if had_people and not ledger.used:
        raise InputError(f"No rows are left after --where {shown(condition.text)}. {_hint(cleaner, condition)}")


def _holds_only_numbers(cleaner: Cleaner, condition: Filter) -> bool:
    """Codes such as 01 are text, and so are numbers among words."""
    column = cleaner.table.columns[condition.column]
    if cleaner.recoding(condition.column):
        return False
    if column.numeric is not None:
        return True
    is_coded = pc.any(pc.match_substring_regex(column.distinct.texts, LEADING_ZERO)).as_py()
    return not is_coded and cleaner.try_numbers(condition.column).words is None


def _by_date(cleaner: Cleaner, condition: Filter) -> tuple[Array, Array]:
    bounds, _ = parse_dates(condition.values)
    if np.isnat(bounds).any():
        raise InputError(f"--where {shown(condition.text)}: there is no such date. Write it as YYYY-MM-DD.")
    dates = None if cleaner.missing else plain_dates(cleaner.table.columns[condition.column])
    dates = _typed_dates(cleaner, condition.column) if dates is None else dates
    # A date without a time stands for its whole day.
    compared = dates if condition.has_time else dates.astype("datetime64[D]").astype(dates.dtype)
    return np.isnat(dates), condition.meets(compared, bounds)


def _typed_dates(cleaner: Cleaner, name: str) -> Array:
    distinct = cleaner.table.columns[name].distinct
    texts = distinct.texts.to_pylist()
    if cleaner.missing:
        texts = ["" if key_of(text) in cleaner.missing else text for text in texts]
    dates, ambiguous = parse_dates(texts)
    words = np.isnat(dates)
    words[words] = [not is_no_value(key_of(texts[place])) for place in np.flatnonzero(words)]
    fault = "which could be day-first or month-first. Write the column's dates as YYYY-MM-DD."
    cleaner.refuse_any(name, ambiguous[distinct.codes], fault)
    fault = "which is not a date. Write it as YYYY-MM-DD or, if it means that there is none, name it with --missing."
    cleaner.refuse_any(name, words[distinct.codes], fault)
    return dates[distinct.codes]


def _by_text(cleaner: Cleaner, condition: Filter) -> tuple[Array, Array]:
    name = condition.column
    distinct, recoding = cleaner.table.columns[name].distinct, cleaner.recoding(name)
    wanted = [key_of(value) for value in condition.values]
    raw = [key_of(text) for text in distinct.texts.to_pylist()]
    keys = [key_of(recoding[key]) if key in recoding and key not in wanted else key for key in raw]
    blank = np.array([(key in BLANKS or key in cleaner.missing) and key not in wanted for key in keys], bool)
    if condition.sign in _ORDERS:
        if re.match(r"\W?[0-9]", wanted[0]) or not np.isnan(cleaner.try_numbers(name).values).all():
            raise InputError(
                f"--where {shown(condition.text)}: {shown(condition.values[0])} is not a plain number, such as "
                "1234.5, or a date written as YYYY-MM-DD. Give each condition its own --where."
            )
    else:
        if all(meaning_of(key) in ("0", "1") or is_no_value(key) for key in keys):
            keys, wanted = [meaning_of(key) for key in keys], [meaning_of(key) for key in wanted]
        present = set(keys)
        for value, key in zip(condition.values, wanted, strict=True):
            if key not in present:
                cleaner.note("other", name, f"No row has {shown(value)} in {shown(name)}, though --where names it.")
    meets = condition.meets(np.array(keys, str), wanted)
    return blank[distinct.codes], meets[distinct.codes]


def _hint(cleaner: Cleaner, condition: Filter) -> str:
    numbers = cleaner.try_numbers(condition.column)
    known = numbers.values[~np.isnan(numbers.values)]
    if len(known) and numbers.words is None and cleaner.table.times is None:
        return f"That column runs from {known.min():g} to {known.max():g}. Check each condition."
    texts = cleaner.table.columns[condition.column].distinct.texts
    if condition.sign == "=" and len(texts) <= 200 and condition.values[0] not in texts.to_pylist():
        return nearest(condition.values[0], sorted(filter(None, texts.to_pylist())))
    return "Check each condition: a row must meet them all."
