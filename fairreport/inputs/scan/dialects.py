"""What narwhals cannot say, in each engine's own terms. No name in these queries is the user's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import narwhals as nw
import pyarrow as pa
from narwhals import dependencies

from fairreport.errors import InputError

_ENGINES = ("duckdb", "_duckdb", "polars", "pyspark", "py4j", "narwhals")
_SPARK_UTC = "TIMESTAMP_NTZ '1970-01-01 00:00:00' + unix_micros({0}) * INTERVAL '0.000001' SECOND AS {0}"


def _is_spark(frame: Any) -> bool:
    return dependencies.is_pyspark_dataframe(frame) or dependencies.is_pyspark_connect_dataframe(frame)


def is_lazy(frame: Any) -> bool:
    """Whether an engine holds the rows: DuckDB, Spark, or Polars before `collect`."""
    return dependencies.is_duckdb_relation(frame) or dependencies.is_polars_lazyframe(frame) or _is_spark(frame)


def header_of(frame: Any) -> list[str]:
    return list(frame.collect_schema() if dependencies.is_polars_lazyframe(frame) else frame.columns)


def places_in_utc(frame: Any) -> list[int]:
    """The columns of instants whose zone the engine does not keep."""
    if _is_spark(frame):
        return [at for at, (_, kind) in enumerate(frame.dtypes) if kind == "timestamp"]
    kinds = frame.types if dependencies.is_duckdb_relation(frame) else ()
    return [at for at, kind in enumerate(kinds) if str(kind) == "TIMESTAMP WITH TIME ZONE"]


def by_place(frame: Any, zones: Mapping[int, str]) -> Any:
    """A narwhals frame with columns called c0, c1, …, and with each time on its column's own clock.

    DuckDB and Spark keep no zone with a column, and would use the session's, which is the machine's. Their instants
    are read in UTC, unless `zones` names another.
    """
    names, zoned = [f"c{place}" for place in range(len(header_of(frame)))], places_in_utc(frame)
    if _is_spark(frame):
        columns = (_SPARK_UTC.format(name) if at in zoned else name for at, name in enumerate(names))
        return nw.from_native(frame.toDF(*names).selectExpr(*columns))
    if dependencies.is_duckdb_relation(frame):
        frame = frame.project(", ".join(f"#{at} AS {name}" for at, name in enumerate(names, 1)))
        columns = (_duckdb_clock(name, zones.get(at, "UTC") if at in zoned else None) for at, name in enumerate(names))
        return nw.from_native(frame.project(*columns))
    renamed = nw.from_native(frame).rename(dict(zip(header_of(frame), names, strict=True)))
    dtypes = renamed.collect_schema().items()
    changed = [nw.col(name).dt.replace_time_zone(None) for name, dtype in dtypes if dtype == nw.Datetime]
    changed += [
        nw.col(name).cast(nw.String) for name, dtype in dtypes if dtype in (nw.Categorical, nw.Int128, nw.UInt128)
    ]
    return renamed.with_columns(changed) if changed else renamed


def _duckdb_clock(name: str, zone: str | None) -> Any:
    from duckdb import ColumnExpression, ConstantExpression, FunctionExpression

    column = ColumnExpression(name)
    if zone is None:
        return column
    if zone != "UTC" and zone[0] not in "+-":
        return FunctionExpression("timezone", ConstantExpression(zone), column).alias(name)
    offset = datetime.strptime(zone.replace("UTC", "Z"), "%z").utcoffset()
    in_utc = FunctionExpression("make_timestamp", FunctionExpression("epoch_us", column))
    return (in_utc + ConstantExpression(offset)).alias(name)


def on_engine_of(frame: Any, table: pa.Table) -> Any:
    """A small table on the same engine and connection as a frame that has rows, so that the two can be joined."""
    native = frame.to_native()
    if _is_spark(native):
        return nw.from_native(native.sparkSession.createDataFrame(table))
    if dependencies.is_duckdb_relation(native):
        from duckdb import ConstantExpression, FunctionExpression

        lists = table.to_pydict().items()
        columns = (FunctionExpression("unnest", ConstantExpression(values)).alias(name) for name, values in lists)
        return nw.from_native(native.limit(1).project(*columns))
    return nw.from_native(table).lazy("polars")


def with_lots(frame: Any, name: str, lots: int) -> Any:
    """Add the column `lot`: a hash of the named column, from 0 to under `lots`."""
    native = frame.to_native()
    if _is_spark(native):
        return nw.from_native(native.selectExpr("*", f"pmod(xxhash64({name}), {lots}) AS lot"))
    if dependencies.is_duckdb_relation(native):
        return nw.from_native(native.project(f"*, hash({name}) % {lots} AS lot"))
    import polars

    return nw.from_native(native.with_columns(lot=polars.col(name).hash() % lots))


@contextmanager
def engine_errors() -> Iterator[None]:
    """Turn an engine's own errors into refusals."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.split(".")[0] not in _ENGINES:
            raise
        # Later lines can quote a whole row.
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"The engine could not read the table: {cause}") from error
