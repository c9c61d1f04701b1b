"""Parquet: one file, or the parts that a folder or a pattern names."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.formats.content import Content, check_expansion, path_of, stream_of
from fairreport.inputs.table import Table

# These keep deleted and superseded rows in their Parquet files, and only their log says which rows count.
_LOGGED_TABLES = {
    "_delta_log": "a Delta Lake table",
    "metadata/*.metadata.json": "an Iceberg table",
    ".hoodie": "a Hudi table",
    "snapshot/snapshot-[0-9]*": "a Paimon table",
    "_spark_metadata": "the output of a Spark stream",
}


def parquet_parts(source: Any) -> list[Path]:
    """The Parquet files that a path, folder or pattern names; none if it is one file of another type."""
    path = path_of(source)
    if path.is_dir():
        root, found = path, list(path.rglob("*"))
    elif not path.exists() and re.search(r"[*?[]", str(path)):
        root = next(folder for folder in path.parents if not re.search(r"[*?[]", str(folder)))
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    else:
        return [path] if path.is_file() and _is_parquet(path) else []
    # As in Spark and Hive, _temporary and .staging hold unfinished work, but _year=2026 is a partition.
    parts = sorted(
        part
        for part in found
        if part.is_file() and not any(re.match(r"\.|_[^=]*$", name) for name in part.relative_to(root).parts)
    )
    for folder in sorted({folder for part in parts for folder in part.absolute().parents}):
        if kind := next((kind for mark, kind in _LOGGED_TABLES.items() if any(folder.glob(mark))), None):
            raise InputError(
                f"{shown(folder, 200)} is {kind}, whose files can hold rows that were deleted or replaced. Read it "
                "with Spark, DuckDB or Polars, and pass that table to fairreport.audit, or export it as plain Parquet."
            )
    if not parts:
        raise InputError(f"There are no files in {shown(path, 200)}. Name one file, or Parquet files.")
    if other := next((part for part in parts if not _is_parquet(part)), None):
        raise InputError(
            f"A folder or pattern must hold only Parquet files, and {shown(other.name)} is not one. "
            "Name one file, or a pattern such as 'folder/*.parquet'."
        )
    return parts


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def partition_of(part: Path) -> dict[str, str | None]:
    """The columns that folders named like sex=F supply. They stay text, so that 01 stays 01."""
    named = (os.fsencode(folder).decode(errors="replace").partition("=") for folder in part.parent.parts)
    values = {unquote(name): unquote(value) for name, sign, value in named if sign}
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in values.items()}


class ParquetPart:
    """One Parquet file, with the columns that its folders supply."""

    def __init__(self, source: Path | Content, partition: dict[str, str | None] | None = None) -> None:
        from pyarrow import parquet

        self.source, self.partition = source, partition or {}
        with self._open() as file:
            self.size, self.metadata = file.size(), parquet.read_metadata(file)
        self.schema = self.metadata.schema.to_arrow_schema()
        self.header = [*self.schema.names, *(name for name in self.partition if name not in self.schema.names)]

    def _open(self) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(self.source)) if isinstance(self.source, Path) else stream_of(self.source)

    def read(self, titles: Sequence[str], compact: bool) -> pa.Table:
        """With `compact`, text that recurs is held once."""
        from pyarrow import parquet

        stored = [field for field in self.schema if field.name in titles]
        texts = [field.name for field in stored if compact and field.type in (pa.string(), pa.large_string())]
        with self._open() as file:
            reader = parquet.ParquetFile(file, metadata=self.metadata, read_dictionary=texts)
            table = reader.read(list(dict.fromkeys(field.name for field in stored)))
        for title in set(titles) - set(self.schema.names):
            value = pa.scalar(self.partition[title], pa.string()) if title in self.partition else None
            table = table.append_column(title, pa.repeat(value, self.metadata.num_rows))
        return table


def open_parquet(parts: Sequence[ParquetPart]) -> Table:
    """Only the columns that are asked for are read, so the parts may differ in the others."""
    later = dict.fromkeys(title for part in parts[1:] for title in part.header if title not in parts[0].header)
    header = [*parts[0].header, *later]

    def load(places: Sequence[int], numbers: Collection[int] | None = None) -> list[pa.ChunkedArray]:
        groups = [part.metadata.row_group(at) for part in parts for at in range(part.metadata.num_row_groups)]
        size, rows = sum(group.total_byte_size for group in groups), sum(group.num_rows for group in groups)
        check_expansion(sum(part.size for part in parts), size=size, rows=rows)
        tables = [part.read([header[place] for place in places], numbers is not None) for part in parts]
        return [_joined(tables, header[place], header[:place].count(header[place])) for place in places]

    return Table(header, load, load_compact=load)


def _joined(tables: list[pa.Table], title: str, twin: int) -> pa.ChunkedArray:
    """The parts' columns of one title, as text if no other type holds them all."""
    pieces = [table.select(table.schema.get_all_field_indices(title)[: twin + 1][-1:]) for table in tables]
    try:
        return pa.concat_tables(pieces, promote_options="permissive")[0]
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.chunked_array([_as_text(chunk) for piece in pieces for chunk in piece[0].chunks], pa.string())


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):
        return pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())
    return values.cast(pa.string())
