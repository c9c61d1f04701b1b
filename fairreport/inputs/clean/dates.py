"""Dates in a column, for `--where`, `--order` and features."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.inputs.numbers import cast_or_none
from fairreport.inputs.scan import every, some
from fairreport.stats import Array

ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)?")
_ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T]([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}(\.[0-9]+)? ?(Z|UTC|[-+][0-9:]+)?$"
# The digits of these dates, in turn, put them in order.
SORTABLE_DATE = (
    r"^[0-9]{4}-(0[1-9]|1[0-2])(-(0[1-9]|[12][0-9]|3[01])"
    r"([ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)? ?(Z|UTC|\+00(:?00)?)?)?)?$"
)
_ZONE = r"(?<=:[0-9]{2})(\.[0-9]+)? ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)$"
_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
# A two-digit year is trusted only this near to the dates that it is compared with.
_TWENTY_YEARS = np.timedelta64(7305, "D")
_OPEN_ORDER = "which could be day-first or month-first. Write the column's dates as YYYY-MM-DD."
_OPEN_YEAR = "whose two-digit year could be in another century, or be the day. Write the column's dates as YYYY-MM-DD."


def day_key(dates: nw.Expr, dtype: Any, exact_on: Sequence[date]) -> tuple[nw.Expr, Any]:
    """A column of times cut to their day, apart from some days, so that it has few distinct values. Also its type."""
    if dtype == nw.Datetime:
        day = dates.dt.date()
        if not exact_on:
            return day, nw.Date()
        is_exact = some(*(day == nw.lit(one) for one in exact_on))
        return nw.when(is_exact).then(dates.cast(nw.Datetime("us"))).otherwise(day.cast(nw.Datetime("us"))), dtype
    if dtype == nw.String:
        day = dates.str.slice(0, 10)
        is_cut = every(dates.str.contains(_ISO_TIME), *(day != one.isoformat() for one in exact_on))
        return nw.when(is_cut).then(day).otherwise(dates), dtype
    return dates, dtype


def date_as_digits(text: nw.Expr) -> nw.Expr:
    """A SORTABLE_DATE as a whole number, to a tenth of a millisecond. An engine works it out by itself."""
    sortable = nw.when(text.str.contains(SORTABLE_DATE)).then(text).otherwise(nw.lit(""))
    digits = nw.concat_str(sortable.str.replace_all("[^0-9]", ""), nw.lit("0" * 18))
    return digits.str.slice(0, 18).cast(nw.Int64)


def parse_dates(texts: Sequence[str], near: np.datetime64 | None = None) -> tuple[Array, dict[str, Array]]:
    """Each text's time on the local clock (NaT if it has none), and by fault, masks of those that are in doubt.

    `near` is the date that they are compared with. Without it, they are compared with each other.
    """
    plain = cast_or_none(pa.chunked_array([[text or None for text in texts]], pa.string()), pa.timestamp("us"))
    if plain is not None:
        return plain, {}
    series = pd.Series(texts, dtype=object).str.strip().str.replace(_ZONE, r"\1", regex=True)
    dates = _read(series.where(series.str.match(r"[0-9]{4}-[0-9]{1,2}-[0-9]")), ["ISO8601"])
    ambiguous, open_year = np.zeros((2, len(dates)), bool)
    rest = np.isnat(dates) & series.str.contains("[0-9]").to_numpy(bool)
    if rest.any():
        spaced = series[rest].str.replace(r"[-/., ]+", " ", regex=True)
        by_day, by_month = (
            _read(spaced, [day + time for day in (*order, "%Y %m %d", "%Y%m%d", *_NAMED_MONTH) for time in _TIMES])
            for order in (_DAY_FIRST, _MONTH_FIRST)
        )
        only_day, only_month = np.isnat(by_month) & ~np.isnat(by_day), np.isnat(by_day) & ~np.isnat(by_month)
        if only_day.any() == only_month.any():
            ambiguous[rest] = by_day.view(np.int64) != by_month.view(np.int64)
        dates[rest] = by_month if only_month.any() else by_day
        is_short = ~spaced.str.contains("[0-9]{4}").to_numpy(bool) & ~np.isnat(dates[rest])
        if is_short.any():
            open_year[np.flatnonzero(rest)[is_short]] = _doubts_year(spaced[is_short], dates[rest][is_short], near)
    return dates, {_OPEN_ORDER: ambiguous, _OPEN_YEAR: open_year}


def offsets_of(texts: Sequence[str]) -> Array:
    """How far ahead of UTC each text's clock is; 0 where it does not say."""
    found = pd.Series(texts, dtype=object).str.extract(r":[0-9]{2}(?:\.[0-9]+)? ?([-+][0-9]{2}):?([0-9]{2})?\s*$")
    minutes = found[0].astype(float).abs().fillna(0) * 60 + found[1].astype(float).fillna(0)
    return np.where(found[0].astype(str).str.startswith("-"), -minutes, minutes).astype("timedelta64[m]")


def _doubts_year(texts: pd.Series, dates: Array, near: np.datetime64 | None) -> Array:
    """For dates with two-digit years: which are far off, or differ from a year-first reading that is as likely."""
    near = dates.min() + np.ptp(dates) // 2 if near is None else near
    by_year = _read(texts, ["%y %m %d" + time for time in _TIMES])
    return (abs(dates - near) > _TWENTY_YEARS) | ((abs(by_year - near) <= _TWENTY_YEARS).all() & (by_year != dates))


def _read(texts: pd.Series, formats: Sequence[str]) -> Array:
    dates = np.full(len(texts), np.datetime64("NaT", "us"))
    for form in formats:
        unread = np.isnat(dates)
        if unread.any():
            dates[unread] = pd.to_datetime(texts[unread], format=form, errors="coerce").to_numpy("datetime64[us]")
    return dates
