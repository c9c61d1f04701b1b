"""Frames that are already in memory, and arrays given beside them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.columns import Column
from fairreport.inputs.table import Table
from fairreport.inputs.text import text_of


def is_lazy(frame: Any) -> bool:
    """Whether an engine holds the rows: DuckDB, Spark, or Polars before `collect`."""
    library = type(frame).__module__.split(".")[0]
    return type(frame).__name__ in ("LazyFrame", "DuckDBPyRelation") or (
        library == "pyspark" and hasattr(frame, "toDF")
    )


def open_frame(frame: Any) -> Table:
    if is_lazy(frame):
        raise InputError(
            "This needs the rows themselves. Collect the table, or a sample, into a frame in memory first."
        )
    if isinstance(frame, Mapping):
        try:
            frame = pd.DataFrame(frame)
        except ValueError as error:
            raise InputError(f"The columns do not make a table: {error}.") from None
    if isinstance(frame, pd.DataFrame):
        return _open_pandas(frame)
    if type(frame).__module__.startswith("polars") and hasattr(frame, "get_column"):
        return Table(
            frame.columns, lambda places: [_column(frame.to_series(at)) for at in places], _position, frame=frame
        )
    if hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.Series | pa.ChunkedArray):
        table = open_arrow(pa.table(frame))
        table.locate = _position
        return table
    raise InputError(
        f"The data must be a file's path or a table, such as a pandas or Polars frame, not {type(frame).__name__}."
    )


def open_arrow(table: pa.Table) -> Table:
    return Table(table.column_names, lambda places: [Column(table.column(place)) for place in places], frame=table)


def _position(row: int) -> str:
    return f"row {row:,} (counting from 0)"


def _open_pandas(frame: pd.DataFrame) -> Table:
    titles = [" ".join(map(text_of, title)).strip() if isinstance(title, tuple) else text_of(title) for title in frame]
    levels = [at for at, name in enumerate(frame.index.names) if name is not None and text_of(name) not in titles]

    def load(places: Sequence[int]) -> list[Column]:
        return [
            Column(frame.iloc[:, at] if at < len(titles) else frame.index.get_level_values(levels[at - len(titles)]))
            for at in places
        ]

    return Table([*titles, *(text_of(frame.index.names[level]) for level in levels)], load, _position, frame=frame)


def add_arrays(table: Table, arrays: Mapping[str, Any]) -> None:
    """Rows are paired by position, so a Series must have the index of the frame, and of any other Series."""
    index = table.frame.index if isinstance(table.frame, pd.DataFrame) else None
    for name, values in arrays.items():
        column = _column(values, name)
        if len(column) != table.size:
            raise InputError(
                f"{shown(name)} has {len(column):,} values, but the table has {table.size:,} rows. "
                "Give one value for each row."
            )
        if isinstance(values, pd.Series | pd.DataFrame):
            if index is not None and not values.index.equals(index):
                raise InputError(
                    f"The index of {shown(name)} differs from that of the other data, so rows could be mismatched. "
                    "Reindex it or, if the order is already the same, pass its .to_numpy()."
                )
            index = values.index
        table.columns[name] = column


def _column(values: Any, name: str = "") -> Column:
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | pa.Array | pa.ChunkedArray):
        return Column(values)
    if hasattr(values, "to_arrow") and len(values.shape) == 1:
        return Column(values.to_numpy() if str(values.dtype) == "Object" else values.to_arrow())
    if isinstance(values, np.ma.MaskedArray) and values.ndim == 1:
        return Column(pa.array(values))
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{shown(name)} must hold one value a row, but its shape is {array.shape}. "
            "From predict_proba, take one column: [:, 1]."
        )
    return Column(array)
