"""Decide new rows by a rule that an audit found, and hand the table back with one more column."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import narwhals as nw
import pandas as pd
import pyarrow as pa

from fairreport.analysis.apply.csv_copy import columns_of, csv_with
from fairreport.analysis.apply.decisions import COLUMN, Applied, decided
from fairreport.errors import InputError
from fairreport.inputs.arrays import to_arrow
from fairreport.inputs.formats.content import path_of
from fairreport.inputs.table import Table
from fairreport.output import File
from fairreport.results.audit import Audit
from fairreport.results.remedies import Rule
from fairreport.settings import Layout, validated
from fairreport.settings.keywords import errors_name_keywords

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip")
_NULLABLE = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


@errors_name_keywords()
def apply_rule(
    audit_or_rule: Audit | Rule,
    data: Any,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Any:
    """A copy of the frame, or the file as a pandas frame, with `new_decision`: 1, 0, or null for a blank score.

    An audit stands for the rule that it recommends. Every row is decided: the audit's `where` does not apply.
    """
    layout = validated(Layout, {"sheet": sheet, "encoding": encoding, "decimal": decimal})
    table, decisions, _ = decided(audit_or_rule, data, layout)
    return _with_decisions(table, decisions)


def apply_to_file(
    audit_or_rule: Audit | Rule, data: str | PathLike[str], output: str | PathLike[str], layout: Layout | None = None
) -> Applied:
    """Write the rows of `data`, with `new_decision`, to a CSV file, or for `-` to standard output."""
    source, target = path_of(data), File(output, "apply", _has_decisions)
    if _are_one_file(source, target.path):
        raise InputError(f"The output would overwrite the input, {source}. Give another file with -o.")
    if target.path.suffix.lower() in _NOT_CSV:
        raise InputError(f"The output is a CSV file, so it cannot be {target.path}. Give a name such as decided.csv.")
    target.check()
    table, decisions, applied = decided(audit_or_rule, data, layout or Layout())
    target.write(csv_with(table, decisions, [*applied.rule.columns, applied.rule.score]))
    return applied


def _are_one_file(source: Path, target: Path) -> bool:
    with suppress(OSError):
        return source.is_file() and source.samefile(target)
    return False


def _has_decisions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(1 << 20).rstrip(b'"\r\n').endswith(COLUMN.encode())


def _with_decisions(table: Table, decisions: pd.Series) -> Any:
    """A new frame of the user's library; for a file, a pandas frame in which text is exactly as typed."""
    frame = table.frame
    if frame is None:
        frame = pd.concat(map(_as_series, columns_of(table)), axis=1).set_axis(table.header, axis=1)
    if isinstance(frame, pd.DataFrame):
        return frame.assign(**{COLUMN: decisions.array})
    if isinstance(frame, pa.Table):
        return frame.append_column(COLUMN, pa.array(decisions))
    added = nw.from_arrow(pa.table({COLUMN: decisions}), backend="polars")[COLUMN]
    return nw.from_native(frame, eager_only=True).with_columns(added).to_native()


def _as_series(column: pa.ChunkedArray) -> pd.Series:
    """Whole numbers stay whole beside a blank."""
    if pa.types.is_dictionary(column.type) and column.num_chunks > 1:
        column = to_arrow(column)
    return column.to_pandas(types_mapper=_NULLABLE.get if column.null_count else None)
