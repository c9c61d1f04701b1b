"""Dates in a column, for `--where`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.inputs.clean.numbers import cast_or_none
from fairreport.inputs.columns import Column
from fairreport.stats import Array

ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)?")
_ZONE = r"(?<=:[0-9]{2})(\.[0-9]+)? ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)$"
_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def plain_dates(column: Column) -> Array | None:
    """The fast path, by row: None unless the column holds dates, or ISO text with no time zone."""
    values = column.values
    if not isinstance(values, pa.ChunkedArray):
        return None
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        local = pc.local_timestamp(values) if pa.types.is_timestamp(values.type) else values
        return local.cast(pa.timestamp("us"), safe=False).to_numpy()
    return None if column.text is None else cast_or_none(values, pa.timestamp("us"))


def parse_dates(texts: Sequence[str]) -> tuple[Array, Array]:
    """Each text's time on the local clock (NaT if it has none), and which could be day-first or month-first."""
    series = pd.Series(texts, dtype=object).str.strip().str.replace(_ZONE, r"\1", regex=True)
    dates = _read(series.where(series.str.match(r"[0-9]{4}-[0-9]{1,2}-[0-9]")), ["ISO8601"])
    ambiguous = np.zeros(len(dates), bool)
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
        dates[ambiguous] = np.datetime64("NaT", "us")
    return dates, ambiguous


def _read(texts: pd.Series, formats: Sequence[str]) -> Array:
    dates = np.full(len(texts), np.datetime64("NaT", "us"))
    for form in formats:
        unread = np.isnat(dates)
        if unread.any():
            dates[unread] = pd.to_datetime(texts[unread], format=form, errors="coerce").to_numpy("datetime64[us]")
    return dates
