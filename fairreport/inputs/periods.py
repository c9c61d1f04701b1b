"""The `--period` column: each date, month, quarter or year as one of the audit's periods."""

import re
from collections.abc import Mapping

import narwhals as nw
import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.dates import ISO_DATE, day_key, parse_dates
from fairreport.inputs.clean.labels import Coding, count_lost
from fairreport.inputs.clean.reader import Reader, all_blank
from fairreport.inputs.probabilities import ProbabilityColumns
from fairreport.inputs.scan import Distinct, some
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import is_no_value, is_non_answer, key_of, tidy
from fairreport.limits import MOST_PERIODS
from fairreport.settings import Config
from fairreport.settings.method import Every
from fairreport.stats import Array

_MONTHS_IN: dict[Every, int] = {"month": 1, "quarter": 3, "year": 12}
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_NAMES = "january february march april may june july august september october november december"
_NAMED = {name[:end]: number for number, name in enumerate(_NAMES.split(), 1) for end in (None, 4, 3)}
_MONTH = rf"(?P<place>1[0-2]|0?[1-9]|{'|'.join(_NAMED)})"
# How a whole period is written, with its length in months. 2026.1 and 20261 could be January, October or a quarter.
_SPELLINGS = [
    (1, rf"{_YEAR}(?:[-/ _m]|\.?(?=..)){_MONTH}"),
    (1, rf"{_MONTH}[-/., ]+{_YEAR}"),
    (3, rf"{_YEAR}[-/ _]?q(?P<place>[1-4])"),
    (3, rf"q(?P<place>[1-4])[-/ _]?{_YEAR}"),
    (12, _YEAR),
]
# A date this many months from any other stands for "never" or "not known".
_LONGEST_BREAK = 120
_WAY_OUT = "or, if it means that there is none, name it with --missing."


def period_key(reader: Reader, name: str) -> Distinct:
    days = reader.scan.distinct("period", *day_key(*reader.scan.dates(reader.places[name]), ()))
    reader.watched.setdefault(name, days)
    return days


def read_periods(reader: Reader, name: str, every: Every | None) -> Coding:
    """Every period from the first to the last, empty or not. Without `every`, the shortest that the values allow."""
    values = period_key(reader, name)
    people = reader.ledger.people_by(values)
    month, length = _months(reader, name, values)
    dated, is_lost = (people > 0) & (length > 0), reader.ledger.people_by(values, _lost(reader)) > 0
    if not dated.any():
        raise all_blank(name, "--period")
    step = _MONTHS_IN[every] if every else int(length[dated].min())
    longer = next(unit for unit, months in _MONTHS_IN.items() if months == length[dated].max())
    reader.refuse_any(name, values.where(length > step), f"which is a whole {longer}. Give --every {longer}.")
    present = np.unique(month[dated])
    era = np.searchsorted(present[1:][np.diff(present) > _LONGEST_BREAK], month, side="right")
    stray = dated & (era != np.bincount(era[dated], people[dated]).argmax())
    reader.refuse_any(name, values.where(stray), f"which is over ten years from the rest. Correct it {_WAY_OUT}")
    # A period that has only blank decisions is still listed.
    near = (present[0] - _LONGEST_BREAK <= month) & (month <= present[-1] + _LONGEST_BREAK)
    dated |= is_lost & (length > 0) & (length <= step) & near
    first, last = int(month[dated].min()) // step, int(month[dated].max()) // step
    names = tuple(_name(number * step, step) for number in range(first, last + 1))
    if len(names) > MOST_PERIODS:
        raise InputError(
            f"The column {shown(name)} runs from {names[0]} to {names[-1]}, which is {len(names):,} periods, and the "
            f"limit is {MOST_PERIODS}. Give a longer --every, or keep fewer with --where."
        )
    return Coding(values, np.where(dated, month // step - first, UNKNOWN).astype(np.int16), names)


def lost_in_periods(
    reader: Reader, config: Config, labels: Mapping[str, Coding], estimated: Mapping[str, ProbabilityColumns]
) -> dict[str, dict[str, dict]]:
    """By period and attribute, each group's people who were lost to a blank."""
    periods = labels[str(config.period)]
    codes = periods.codes(reader.scan.summary)
    losing = np.unique(codes[(reader.ledger.people(_lost(reader)) > 0) & (codes != UNKNOWN)])
    shared = {name: columns.lost_in(periods) for name, columns in estimated.items() if len(losing)}
    return {
        periods.names[code]: {
            name: shared[name][code]
            if name in shared
            else count_lost(reader, name, config.bins.get(name), labels[name].names, codes == code)
            for name in config.groups
        }
        for code in losing
    }


def _lost(reader: Reader) -> nw.Expr:
    return some(*reader.ledger.lost.values())


def _months(reader: Reader, name: str, values: Distinct) -> tuple[Array, Array]:
    """For each value, its first month counted from the year 0, and how many months it covers; 0 for a blank."""
    rules, texts = reader.rules(name), values.texts.to_pylist()
    if rules.recoding or rules.missing:
        texts = ["" if key_of(text) in rules.missing_keys else rules.recoding.get(key_of(text), text) for text in texts]
    wholes = [None if ISO_DATE.match(text) else _whole_period(text) for text in texts]
    dates, faults = parse_dates(["" if whole else text for text, whole in zip(texts, wholes, strict=True)])
    month, length = dates.astype("datetime64[M]").astype(np.int64) + 1970 * 12, (~np.isnat(dates)).astype(int)
    for place, whole in enumerate(wholes):
        if whole:
            month[place], length[place] = whole
    words = length == 0
    keys = (key_of(texts[place]) for place in np.flatnonzero(words))
    words[words] = [not (is_no_value(key) or is_non_answer(key)) for key in keys]
    faults[f"which is not a date. Write it as 2026-03-31, 2026-03, 2026-Q1 or 2026 {_WAY_OUT}"] = words
    for fault, doubtful in faults.items():
        reader.refuse_any(name, values.where(doubtful), fault)
    return np.where(length > 0, month, 0), length


def _whole_period(text: str) -> tuple[int, int] | None:
    text = tidy(text).casefold()
    for length, spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, text):
            place = found.groupdict().get("place", "1")
            return int(found["year"]) * 12 + ((_NAMED.get(place) or int(place)) - 1) * length, length
    return None


def _name(month: int, length: int) -> str:
    year, place = divmod(month, 12)
    return {1: f"{year:04}-{place + 1:02}", 3: f"{year:04}-Q{place // 3 + 1}", 12: f"{year:04}"}[length]
