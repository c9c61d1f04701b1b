"""Hand one Arrow table to each engine, on a machine in a given time zone."""

import os
import time
from contextlib import contextmanager

import duckdb
import polars as pl
import pyarrow as pa

# Behind and ahead of UTC, one with summer time and one with a half hour.
ZONES = ("America/Los_Angeles", "Asia/Kolkata")
_DUCKDB = duckdb.connect()
_READ_BY_SPARK = set()


def start_spark(folder):
    """One small session. Compiling each query would cost far more than running it on a few rows."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.constraintPropagation.enabled": "false",
        "spark.broadcast.compress": "false",
        "spark.shuffle.compress": "false",
        "spark.sql.warehouse.dir": str(folder),
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


class Engine:
    def __init__(self, name, spark=None):
        self.name, self.spark = name, spark
        self.duckdb = _DUCKDB if name == "duckdb" else None

    def __call__(self, table):
        """The engine's own table, from an Arrow table or a pandas frame, with NaN left as NaN."""
        if not isinstance(table, pa.Table):
            table = pa.table({name: pa.array(one, from_pandas=one.dtype.kind != "f") for name, one in table.items()})
        if self.spark:
            from pyspark.sql.pandas.types import from_arrow_schema

            return self.spark.createDataFrame(table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))
        if self.duckdb:
            return self.duckdb.from_arrow(table)
        return pl.from_arrow(table).lazy() if self.name == "polars" else table

    def zones_for(self, table, settings):
        """Spark is slow. It skips long tables and what it has read before, and needs both zones only for times."""
        if not self.spark:
            return ZONES
        case = (str(table.to_pydict()), settings.model_dump_json()) if len(table) <= 5000 else None
        if case is None or case in _READ_BY_SPARK:
            return ()
        _READ_BY_SPARK.add(case)
        return ZONES if any(pa.types.is_temporal(kind) for kind in table.schema.types) else [ZONES[len(table) % 2]]

    @contextmanager
    def in_zone(self, zone):
        before = os.environ.get("TZ")
        os.environ["TZ"] = zone
        time.tzset()
        if self.spark:
            self.spark.conf.set("spark.sql.session.timeZone", zone)
        if self.duckdb:
            self.duckdb.execute(f"SET TimeZone = '{zone}'")
        try:
            yield
        finally:
            os.environ.pop("TZ") if before is None else os.environ.update(TZ=before)
            time.tzset()
