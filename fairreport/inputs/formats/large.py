"""Files beyond memory, opened in DuckDB."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.identifiers import is_identifier
from fairreport.inputs.formats.content import content_of, form_of, path_of
from fairreport.inputs.formats.delimited import open_delimited
from fairreport.inputs.formats.encoding import encoding_of
from fairreport.inputs.formats.files import reading_errors
from fairreport.inputs.formats.parquet import ParquetPart, parquet_parts
from fairreport.inputs.table import places_of


def is_too_large(source: Any, encoding: str | None, most_rows: int, most_bytes: int) -> bool:
    """Whether to leave the file to DuckDB, which takes Parquet and plain UTF-8 text."""
    with reading_errors(source):
        if parts := parquet_parts(source):
            return sum(ParquetPart(part).metadata.num_rows for part in parts) > most_rows
        path = path_of(source)
        if encoding or not path.is_file() or path.stat().st_size <= most_bytes:
            return False
        content = content_of(path)
        return form_of(content) == "text" and encoding_of(content) == "utf-8"


def open_in_duckdb(connection: Any, source: Any, names: Sequence[str]) -> tuple[Any, list[str], str | None]:
    """The relation, its header, and the separator if it is text.

    Text is parsed once, by the rules for any other size, into a Parquet file in the connection's temporary folder.
    """
    from pyarrow import parquet

    path = path_of(source)
    if parts := parquet_parts(source):
        relation = connection.read_parquet(
            list(map(_as_pattern, parts)), hive_partitioning=not path.is_file(), union_by_name=True
        )
        stored = set(ParquetPart(parts[0]).header)
        return relation, [title if title in stored else unquote(title) for title in relation.columns], None
    [(folder,)] = connection.sql("SELECT current_setting('temp_directory')").fetchall()
    with reading_errors(source):
        text = open_delimited(content_of(path), names)
        header = text.header[: text.width]
        named = {place for name in names for place in places_of(name, header)}
        kinds = {place: pa.string() for place, title in enumerate(header) if place in named or is_identifier(title)}
        schema, copy = pa.schema({f"c{place}": kind for place, kind in kinds.items()}), Path(folder, "rows.parquet")
        with parquet.ParquetWriter(copy, schema, write_statistics=False) as writer:
            for columns in text.batches(kinds):
                writer.write_batch(pa.record_batch(columns, schema=schema))
    return connection.read_parquet(_as_pattern(copy)), [header[place] for place in kinds], text.separator


def _as_pattern(path: Path) -> str:
    if os.fsencode(name := str(path.absolute())).decode(errors="replace") != name:
        raise InputError(f"DuckDB cannot open {shown(name, 200)}, whose name is not UTF-8. Rename it.")
    return glob.escape(name)
