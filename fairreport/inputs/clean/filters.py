"""`--where`: parsed, never evaluated, and applied alike to every kind of table."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs.clean.dates import ISO_DATE, day_key, parse_dates
from fairreport.inputs.clean.reader import AMBIGUOUS_NUMBER, Reader
from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.clean.yes_no import meaning_of
from fairreport.inputs.numbers import parse_numbers
from fairreport.inputs.scan import ALL_ROWS, Distinct, unless
from fairreport.inputs.text import BLANKS, is_no_value, key_of, printable
from fairreport.settings.conditions import split_condition
from fairreport.stats import Array

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A plain column with a value over this, which would be 1,000%, is not taken for shares.
_LARGEST_SHARE = 10
LEADING_ZERO = r"^\s*0[0-9]"


@dataclass(frozen=True)
class Filter:
    """One condition: its `text` as typed, its parts, and its `number` among the conditions."""

    text: str
    column: str
    sign: str
    values: tuple[str, ...]
    number: int

    @classmethod
    def parse(cls, text: str, number: int = 0) -> Self:
        if (parts := split_condition(text)) is None:
            raise InputError(
                f"--where {shown(text)} is not a condition. Write a column, one of = != < <= > >=, and a value, "
                "all in quotes: --where 'age>=18'."
            )
        column, sign, values = parts
        if sign in _ORDERS and len(values) > 1:
            raise InputError(f"--where {shown(text)}: only = and != take several values.")
        return cls(text.strip(), column, sign, values, number)

    def numbers(self, rules: ColumnRules) -> Array:
        """Each value as a number, or NaN. Where its mark could be either kind, `--decimal` settles it."""
        texts = pa.array(self.values, pa.string())
        plain = parse_numbers(texts)
        if rules.decimal:
            marked = parse_numbers(texts, rules.decimal).values
            return np.where(np.isnan(marked), plain.values, marked)
        doubtful = plain.ambiguous | (parse_numbers(texts, None, rules.separator).ambiguous & (rules.separator == ";"))
        if doubtful.any() and self.sign in _ORDERS:
            raise InputError(f"--where {shown(self.text)} has {shown(self.values[0])}, {AMBIGUOUS_NUMBER}")
        return np.where(doubtful, np.nan, plain.values)

    @property
    def is_dated(self) -> bool:
        return all(ISO_DATE.fullmatch(value) for value in self.values)

    @property
    def is_long(self) -> bool:
        """Whether a value has more digits than a float keeps, as an id can."""
        return any(re.fullmatch("-?[0-9]{16,}", value) for value in self.values)

    @property
    def has_time(self) -> bool:
        return any(":" in value for value in self.values)

    def meets(self, cells: Array, values: Any) -> Array:
        if self.sign in _ORDERS:
            return _ORDERS[self.sign](cells, values[0])
        return np.isin(cells, values) == (self.sign == "=")


def filter_key(reader: Reader, condition: Filter) -> Distinct | nw.Expr:
    """Register what a condition is decided on: a flag that compares numbers, or the column's days or values."""
    name, scan = condition.column, reader.scan
    place, key = reader.places[name], f"where{condition.number}"
    if condition.is_dated:
        exact_on = _bounds(condition).astype("datetime64[D]").tolist() if condition.has_time else []
        days = scan.distinct(key, *day_key(*scan.dates(place), exact_on))
        reader.watched.setdefault(name, days)
        return days
    is_typed = scan.dtype(place).is_numeric() and not reader.rules(name).recoding
    numbers = condition.numbers(reader.rules(name))
    if np.isnan(numbers).any() or condition.is_long or not (condition.sign in _ORDERS or is_typed):
        return reader.values(name)
    column = reader.numbers(name)
    points = column.rounded(numbers)
    if condition.sign in _ORDERS:
        return column.flag(key, _ORDERS[condition.sign](column.value, points[0]))
    return column.flag(key, column.value.is_in(points) == (condition.sign == "="))


def apply_filter(reader: Reader, condition: Filter) -> None:
    ledger, key = reader.ledger, filter_key(reader, condition)
    if isinstance(key, Distinct):
        blank, meets = map(key.where, (_by_date if condition.is_dated else _by_value)(reader, condition, key))
    else:
        column = reader.checked_numbers(condition.column)
        blank, meets = column.blank, key
        if column.has_percent:
            _check_percent(condition, condition.numbers(reader.rules(condition.column)))
        elif condition.values[0].endswith("%") and (high := column.span(ALL_ROWS)[1]) > _LARGEST_SHARE:
            raise InputError(
                f"--where {shown(condition.text)}: the column has no % sign and runs up to {high:g}, so it may hold "
                "percentages or shares. Write the value as the column does, with no %."
            )
    ledger.exclude(blank, "no_value", column=condition.column)
    ledger.exclude(unless(meets), "not_met", condition=condition.text)
    if not ledger.used:
        raise InputError(f"No rows are left after --where {shown(condition.text)}. {_hint(reader, condition, key)}")


def _exact(texts: Sequence[str], numbers: Array) -> Array:
    """The numbers, with every digit of those that are whole."""
    pairs = zip(texts, numbers.tolist(), strict=True)
    return np.array([int(text) if re.fullmatch(r"\s*-?[0-9]{1,99}\s*", text) else one for text, one in pairs], object)


def _check_percent(condition: Filter, numbers: Array) -> None:
    for value, number in zip(condition.values, numbers, strict=True):
        if abs(number) > 1 and not value.endswith(("%", "％")):
            raise InputError(
                f"--where {shown(condition.text)}: the column's values have a % sign, and {shown(value)} has none. "
                f"Write {shown(value + '%')}."
            )


def _means_text(condition: Filter, texts: pa.Array, cells: Array, numbers: Array) -> bool:
    """1.10 and 1.1 are one number but two versions. If the column has both, quotes must ask for the one typed."""
    wanted = set(map(key_of, condition.values))
    for number in () if condition.sign in _ORDERS else numbers:
        spellings = set(map(key_of, texts.filter(cells == number).to_pylist()))
        if spellings & wanted and spellings - wanted:
            if condition.text[-1] in "'\"`":
                return True
            raise InputError(
                f"--where {shown(condition.text)}: the column has {listed(sorted(spellings))}, which are one number "
                "but different texts. Put the value in quotes for that text alone, or list them all with |."
            )
    return False


def _bounds(condition: Filter) -> Array:
    bounds, _ = parse_dates(condition.values)
    if np.isnat(bounds).any():
        raise InputError(f"--where {shown(condition.text)}: there is no such date. Write it as YYYY-MM-DD.")
    return bounds


def _by_date(reader: Reader, condition: Filter, days: Distinct) -> tuple[Array, Array]:
    """Masks of the values that are blank, and of those that meet the condition."""
    name, texts, bounds = condition.column, days.texts.to_pylist(), _bounds(condition)
    if missing := reader.rules(name).missing_keys:
        texts = ["" if key_of(text) in missing else text for text in texts]
    dates, faults = parse_dates(texts, bounds[0])
    words = np.isnat(dates)
    words[words] = [not is_no_value(key_of(texts[place])) for place in np.flatnonzero(words)]
    for fault, doubtful in faults.items():
        reader.refuse_any(name, days.where(doubtful), fault)
    fault = "which is not a date. Write it as YYYY-MM-DD or, if it means that there is none, name it with --missing."
    reader.refuse_any(name, days.where(words), fault)
    # A date without a time stands for its whole day.
    compared = dates if condition.has_time else dates.astype("datetime64[D]").astype(dates.dtype)
    return np.isnat(dates), condition.meets(compared, bounds)


def _by_value(reader: Reader, condition: Filter, values: Distinct) -> tuple[Array, Array]:
    """As numbers if they all are. Codes such as 01 are text, and so are numbers among words."""
    name, rules = condition.column, reader.rules(condition.column)
    numbers = condition.numbers(rules)
    if not np.isnan(numbers).any() and not rules.recoding:
        read = rules.for_type(reader.scan.dtype(reader.places[name])).numbers(values.texts)
        if not read.words.any() and not pc.any(pc.match_substring_regex(values.texts, LEADING_ZERO)).as_py():
            reader.refuse_any(name, values.where(read.ambiguous), AMBIGUOUS_NUMBER)
            blank = np.isnan(read.values) | np.isin(read.values, list(rules.missing_numbers.values()))
            if read.percent.any():
                _check_percent(condition, numbers)
            cells = read.values
            if condition.is_long:
                cells, numbers = _exact(values.texts.to_pylist(), cells), _exact(condition.values, numbers)
            if not _means_text(condition, values.texts, cells, numbers):
                with np.errstate(invalid="ignore"):
                    return blank, condition.meets(cells, numbers)
    wanted = [key_of(value) for value in condition.values]
    raw = [key_of(text) for text in values.texts.to_pylist()]
    keys = [key_of(rules.recoding[key]) if key in rules.recoding and key not in wanted else key for key in raw]
    blank = np.array([(key in BLANKS or key in rules.missing_keys) and key not in wanted for key in keys], bool)
    if condition.sign in _ORDERS:
        if re.match(r"\W?[0-9]", wanted[0]) or not np.isnan(rules.numbers(values.texts).values).all():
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
                reader.note("unmatched_filter", name, printable(value))
    return blank, condition.meets(np.array(keys, str), wanted)


def _hint(reader: Reader, condition: Filter, key: Distinct | nw.Expr) -> str:
    if not isinstance(key, Distinct):
        low, high = reader.numbers(condition.column).span(ALL_ROWS)
        if low <= high:
            return f"That column runs from {low:g} to {high:g}. Check each condition."
    elif condition.sign == "=" and len(key.texts) <= 200 and condition.values[0] not in key.texts.to_pylist():
        return nearest(condition.values[0], sorted(filter(None, key.texts.to_pylist())))
    return "Check each condition: a row must meet them all."
