"""Frames that are already in memory, and arrays given beside them."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.arrays import in_native_order, to_arrow
from fairreport.inputs.table import Table
from fairreport.inputs.text import text_of


def open_frame(frame: Any) -> Table:
    """A pandas, Polars or Arrow frame, or a mapping from names to columns."""
    frame = nw.to_native(frame, pass_through=True)
    if isinstance(frame, Mapping):
        try:
            frame = pd.DataFrame(frame)
        except ValueError as error:
            raise InputError(f"The columns do not make a table: {error}.") from None
    if isinstance(frame, pd.DataFrame):
        return _open_pandas(frame)
    if nw.dependencies.is_polars_dataframe(frame):
        return Table(
            frame.columns, lambda places: [_column(frame.to_series(at)) for at in places], _position, frame=frame
        )
    if hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.Series | pa.ChunkedArray):
        table = pa.table(frame)
        return Table(table.column_names, lambda places: table.select(places).columns, _position, frame=table)
    raise InputError(
        f"The data must be a file's path or a table, such as a pandas or Polars frame, not {type(frame).__name__}."
    )


def _position(row: int) -> str:
    return f"row {row:,} (counting from 0)"


def _open_pandas(frame: pd.DataFrame) -> Table:
    titles = [" ".join(map(text_of, title)).strip() if isinstance(title, tuple) else text_of(title) for title in frame]
    levels = [at for at, name in enumerate(frame.index.names) if name is not None and text_of(name) not in titles]

    def load(places: Sequence[int]) -> list[Any]:
        return [
            frame.iloc[:, at] if at < len(titles) else frame.index.get_level_values(levels[at - len(titles)])
            for at in places
        ]

    return Table([*titles, *(text_of(frame.index.names[level]) for level in levels)], load, _position, frame=frame)


def aligned_columns(table: Table, arrays: Mapping[str, Any], size: int | None) -> list[pa.ChunkedArray]:
    """The arrays as columns of a table of `size` rows, which is None if nothing else gives it.

    Rows are paired by position, so a Series must have the index of the frame, and of any other Series.
    """
    index = table.frame.index if isinstance(table.frame, pd.DataFrame) and table.header else None
    columns = [_column(values, name) for name, values in arrays.items()]
    for (name, values), column in zip(arrays.items(), columns, strict=True):
        size = len(column) if size is None else size
        if len(column) != size:
            raise InputError(
                f"{shown(name)} has {len(column):,} values, but the table has {size:,} rows. "
                "Give one value for each row."
            )
        if isinstance(values, pd.Series | pd.DataFrame):
            if index is not None and not values.index.equals(index):
                raise InputError(
                    f"The index of {shown(name)} differs from that of the other data, so rows could be mismatched. "
                    "Reindex it or, if the order is already the same, pass its .to_numpy()."
                )
            index = values.index
    return columns


def _column(values: Any, name: str = "") -> pa.ChunkedArray:
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | pa.Array | pa.ChunkedArray):
        return to_arrow(values)
    if nw.dependencies.is_polars_series(values):
        series = nw.from_native(values, series_only=True)
        if isinstance(series.dtype, nw.Enum):
            return to_arrow(pd.Categorical(series.to_numpy(), series.dtype.categories, ordered=True))
        if series.dtype in (nw.Int128, nw.UInt128):
            series = series.cast(nw.String)  # Arrow has no integer so wide.
        return to_arrow(series.to_numpy() if series.dtype == nw.Object else series.to_arrow())
    if isinstance(values, np.ma.MaskedArray) and values.ndim == 1:
        return to_arrow(pa.array(in_native_order(values)))
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{shown(name)} must hold one value a row, but its shape is {array.shape}. "
            "From predict_proba, take one column: [:, 1]."
        )
    return to_arrow(array)
