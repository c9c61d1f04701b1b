"""The ids that pandas leaves out of a Parquet file's columns.

It stores an index such as 1, 2, 3 as a range in the file's metadata, and decisions are of no use without it.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from fairreport.inputs.formats.files import is_path
from fairreport.inputs.formats.parquet import ParquetPart, parquet_parts
from fairreport.inputs.table import Table


def with_index(table: Table, source: Any) -> Table:
    """The table with one more column, if each of its Parquet files has a range of the same name."""
    parts = parquet_parts(source) if is_path(source) and source != "-" else []
    indexes = [_range_in(ParquetPart(part)) for part in parts]
    names = {name for name, _ in indexes}
    if len(names) != 1 or (name := names.pop()) is None or name in table.header:
        return table
    ids = pa.chunked_array([np.arange(one.start, one.stop, one.step) for _, one in indexes])
    columns = [*table.load(range(len(table.header))), ids]
    return replace(table, header=[*table.header, name], load=lambda places: [columns[place] for place in places])


def _range_in(part: ParquetPart) -> tuple[str | None, range]:
    """A program that drops rows may keep the metadata, so a range of another length is passed over."""
    with suppress(LookupError, TypeError, ValueError):
        (index,) = part.schema.pandas_metadata["index_columns"]
        ids = range(index["start"], index["stop"], index["step"])
        if index["name"] is not None and len(ids) == part.metadata.num_rows:
            return str(index["name"]), ids
    return None, range(0)
