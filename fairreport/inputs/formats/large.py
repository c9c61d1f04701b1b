"""Files beyond memory, opened in DuckDB."""

import glob
from collections.abc import Sequence
from typing import Any

from fairreport.inputs.formats.delimited import find_shape
from fairreport.inputs.formats.encoding import encoding_of
from fairreport.inputs.formats.files import content_of, form_of, parquet_parts, path_of, reading_errors


def is_too_large(source: Any, encoding: str | None, most_rows: int, most_bytes: int) -> bool:
    """Whether to leave the file to DuckDB, which can take only Parquet and plain UTF-8 text."""
    path = path_of(source)
    with reading_errors(source):
        if parts := parquet_parts(source):
            from pyarrow import parquet

            return sum(parquet.read_metadata(part).num_rows for part in parts) > most_rows
        if encoding or not path.is_file() or path.stat().st_size <= most_bytes:
            return False
        content = content_of(path)
        return form_of(content) == "text" and encoding_of(content) == "utf-8"


def open_in_duckdb(connection: Any, source: Any, names: Sequence[str]) -> tuple[Any, list[str], str | None]:
    """The relation, its header, and the separator if it is text."""
    path = path_of(source)
    if parts := parquet_parts(source):
        files = [glob.escape(str(part.absolute())) for part in parts]
        relation = connection.read_parquet(files, hive_partitioning=not path.is_file(), union_by_name=True)
        return relation, relation.columns, None
    shape = find_shape(content_of(path), names)
    relation = connection.read_csv(
        glob.escape(str(path.absolute())),
        auto_detect=False,
        header=False,
        skiprows=shape.lines_before,
        sep=shape.separator,
        quotechar='"',
        escapechar='"',
        columns={f"c{place}": "VARCHAR" for place in range(shape.width)},
    )
    return relation, shape.header[: shape.width], shape.separator
