"""Files beyond memory, opened in DuckDB."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.arrays import is_from_pandas
from fairreport.inputs.formats.content import content_of, form_of, path_of
from fairreport.inputs.formats.delimited import DelimitedText, open_delimited
from fairreport.inputs.formats.encoding import as_utf8
from fairreport.inputs.formats.files import check_table, name_of, on_the_side, reading_errors, sha256_of
from fairreport.inputs.formats.parquet import ParquetPart, parquet_parts
from fairreport.inputs.table import Table, places_of, same_column
from fairreport.settings import Layout


def is_too_large(source: Any, most_rows: int, most_bytes: int) -> bool:
    """Whether to leave the file to DuckDB, which takes Parquet and separated text."""
    with reading_errors(source):
        if parts := parquet_parts(source):
            return sum(ParquetPart(part).metadata.num_rows for part in parts) > most_rows
        path = path_of(source)
        return path.is_file() and path.stat().st_size > most_bytes and form_of(content_of(path)) == "text"


@contextmanager
def open_large(source: Any, layout: Layout, names: Sequence[str]) -> Iterator[tuple[Table, Any, dict[int, str]]]:
    """The file's header, its rows as a DuckDB relation, and by place the time zones, which DuckDB forgets."""
    path, parts = path_of(source), parquet_parts(source)
    with TemporaryDirectory() as folder, _connect(source, folder) as connection:
        table = Table([], list, file=name_of(source), sha256=on_the_side(sha256_of, parts or [path]))
        if parts:
            relation = connection.read_parquet(
                list(map(_as_pattern, parts)), hive_partitioning=not path.is_file(), union_by_name=True
            )
            schema = ParquetPart(parts[0]).schema
            for field in schema:
                if is_from_pandas(field.type) and any(same_column(field.name, name) for name in names):
                    raise InputError(
                        f"The column {shown(field.name)} holds pandas periods or intervals, which DuckDB cannot read "
                        "in a file this large. Save it as text."
                    )
            zones = {field.name: getattr(field.type, "tz", None) for field in schema}
            table.header = [title if title in zones else unquote(title) for title in relation.columns]
            check_table(table, layout)
            yield table, relation, {at: zone for at, title in enumerate(table.header) if (zone := zones.get(title))}
            return
        with reading_errors(source):
            content, table.encoding = as_utf8(content_of(path), layout.encoding)
            text = open_delimited(content, names)
            table.header, table.separator = text.header[: text.width], text.separator
            check_table(table, layout)
            for name in names:
                places_of(name, table.header)  # A wrong name is refused before the long parse.
            _copy_to_parquet(text, copy := Path(folder, "rows.parquet"))
        yield table, connection.read_parquet(_as_pattern(copy)), {}


def _connect(source: Any, folder: str) -> Any:
    try:
        import duckdb
    except ImportError:
        raise InputError(
            f"{shown(source, 200)} is too large to load, and needs DuckDB: pip install 'fairreport[duckdb]'."
        ) from None
    options = {"temp_directory": folder, "autoinstall_known_extensions": False, "preserve_insertion_order": False}
    connection = duckdb.connect(config=dict[str, Any](options))
    return connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")


def _copy_to_parquet(text: DelimitedText, path: Path) -> None:
    """DuckDB's own parser has other rules, and would parse the text again for every query."""
    from pyarrow import parquet

    schema = pa.schema({f"c{place}": pa.string() for place in range(text.width)})
    with parquet.ParquetWriter(path, schema, write_statistics=False) as writer:
        for columns in text.batches(dict(enumerate(schema.types))):
            writer.write_batch(pa.record_batch(columns, schema=schema))


def _as_pattern(path: Path) -> str:
    if os.fsencode(name := str(path.absolute())).decode(errors="replace") != name:
        raise InputError(f"DuckDB cannot open {shown(name, 200)}, whose name is not UTF-8. Rename it.")
    return glob.escape(name)
