"""The engines for tables beyond memory: the user's own, or DuckDB for a large file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import narwhals as nw

from fairreport.errors import InputError, shown
from fairreport.inputs.formats.files import name_of, on_the_side, parquet_parts, path_of, sha256_of
from fairreport.inputs.formats.large import open_in_duckdb
from fairreport.inputs.reading import Reading
from fairreport.inputs.table import places_of
from fairreport.inputs.tally.lazy import reduce_lazy
from fairreport.settings import Config

_ENGINES = ("duckdb", "_duckdb", "polars", "pyspark", "py4j", "narwhals")


def read_lazy(frame: Any, config: Config, names: Sequence[str]) -> Reading:
    with _engine_errors():
        library = type(frame).__module__.split(".")[0]
        header = list(frame.collect_schema() if library in ("polars", "narwhals") else frame.columns)
        return _read(frame, header, config, names)


def read_large_file(source: Any, config: Config, names: Sequence[str]) -> Reading:
    try:
        import duckdb
    except ImportError:
        raise InputError(
            f"{shown(source, 200)} is too large to load, and needs DuckDB: pip install 'fairreport[duckdb]'."
        ) from None
    path, parts = path_of(source), parquet_parts(source)
    sha256 = on_the_side(sha256_of, parts or [path])
    with TemporaryDirectory() as spill, _engine_errors():
        options: dict[str, Any] = {"temp_directory": spill, "autoinstall_known_extensions": False}
        with duckdb.connect(config=options | {"preserve_insertion_order": False}) as connection:
            connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
            relation, header, separator = open_in_duckdb(connection, source, names)
            reading = _read(relation, header, config, names, separator)
    return replace(reading, file=name_of(source), file_sha256=sha256(), encoding=None if parts else "utf-8")


def _read(
    frame: Any,
    header: list[str],
    config: Config,
    names: Sequence[str],
    separator: str | None = None,
    size: int | None = None,
) -> Reading:
    for name in names:
        if len(places_of(name, header)) > 1:
            raise InputError(f"Several columns are called {shown(name)}. Rename or remove all but one.")
    # Columns go by their place, since each engine has its own idea of a dot or a quote in a name.
    aliases = [f"c{place}" for place in range(len(header))]
    if hasattr(frame, "toDF"):
        renamed = nw.from_native(frame.toDF(*aliases))
    elif hasattr(frame, "project"):
        renamed = nw.from_native(frame.project(", ".join(f"#{at} AS {name}" for at, name in enumerate(aliases, 1))))
    else:
        renamed = nw.from_native(frame).rename(dict(zip(header, aliases, strict=True)))
    return reduce_lazy(renamed, header, names, config, separator, size)


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.split(".")[0] not in _ENGINES:
            raise
        # Later lines can quote a whole row.
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"The engine could not read the table: {cause}") from error
