"""A model's inputs, each as numbers or as categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fairreport.errors import shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.dates import ISO_DATE, parse_dates
from fairreport.inputs.clean.filters import LEADING_ZERO
from fairreport.inputs.clean.labels import named_labels
from fairreport.limits import check_lengths

# Words among this few numbers are levels of a scale, as in 0, 1, 2, 3+.
_MOST_LEVELS = 12
_LEAST_NUMERIC_SHARE = 0.8


def read_features(cleaner: Cleaner, names: Sequence[str], categorical: Sequence[str] = ()) -> pd.DataFrame:
    """For the rows that are still in. The values decide each column's kind, so that every file type agrees."""
    columns = {name: None if name in categorical else _as_numbers(cleaner, name) for name in names}
    for name, values in columns.items():
        if values is None:
            columns[name] = levels = named_labels(cleaner, name, None, is_attribute=False).categorical()
            check_lengths(levels.categories, f"The column {shown(name)}")
    return pd.DataFrame(columns, copy=False)


def _as_numbers(cleaner: Cleaner, name: str) -> Any:
    ledger, column = cleaner.ledger, cleaner.table.columns[name]
    if column.numeric is None:
        texts = column.text if column.text is not None else column.distinct.texts
        if pc.any(pc.match_substring_regex(texts, LEADING_ZERO + r"[0-9]*\s*$")).as_py():
            return None
    numbers = cleaner.try_numbers(name)
    if numbers.words is not None and ledger.first(numbers.words) is not None:
        is_number = ~np.isnan(numbers.values)
        numeric, worded = (int(ledger.people_by(rows.view(np.uint8), 2)[1]) for rows in (is_number, numbers.words))
        if not numeric:
            return _as_days(cleaner, name, numbers.words)
        levels = len(pd.unique(numbers.values[ledger.among_kept(is_number)]))
        if levels <= _MOST_LEVELS or numeric < _LEAST_NUMERIC_SHARE * (numeric + worded):
            return None
        sentence = f"The feature {shown(name)} holds numbers; its few cells that hold words were read as gaps."
        cleaner.note("other", name, sentence)
    return ledger.take(cleaner.checked(name, numbers)).astype(np.float64)


def _as_days(cleaner: Cleaner, name: str, filled: Any) -> Any:
    """Dates count as days, since each would otherwise be a category of its own."""
    distinct = cleaner.table.columns[name].distinct
    used = np.unique(distinct.codes[cleaner.ledger.among_kept(filled)])
    if not all(ISO_DATE.match(distinct.texts[code].as_py().strip()) for code in used):
        return None
    dates, _ = parse_dates(distinct.texts.to_pylist())
    days = (dates - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return cleaner.ledger.take(np.where(filled, days[distinct.codes], np.nan))
