"""Parquet as data platforms leave it, whether it is loaded or goes to DuckDB."""

import os
from decimal import Decimal

import pyarrow as pa
import pytest
from input_checks import DECIDED, reading, refusal, scores, sizes
from pyarrow import parquet

from fairreport.inputs import sources


@pytest.fixture(autouse=True, params=[10**6, 0], ids=["loaded", "duckdb"])
def most_loaded_rows(request, monkeypatch):
    monkeypatch.setattr(sources, "MOST_LOADED_ROWS", request.param)
    return request.param


def part(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = {"group": ["A", "B"], "decision": [1, 0]} | columns
    with path.open("wb") as file:
        parquet.write_table(pa.table({name: cells for name, cells in columns.items() if cells is not None}), file)
    return path


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("snapshot/snapshot-1", "Paimon"),
        ("_spark_metadata/0", "Spark stream"),
    ],
)
def test_a_table_with_a_log_is_refused_from_any_side(log, kind, tmp_path):
    one = part(tmp_path / "table/data/a.parquet")
    (tmp_path / "table" / log).parent.mkdir()
    (tmp_path / "table" / log).write_text("{}")
    for source in ("table", "table/data", "table/data/*.parquet", "**/*.parquet", "."):
        message = refusal(tmp_path / source, **DECIDED)
        assert kind in message and "export it as plain Parquet" in message
    assert sizes(reading(one, **DECIDED)) == {"A": 1, "B": 1}


@pytest.mark.parametrize("pattern", ["", "**/*.parquet", "**", "*/*"])
def test_unfinished_parts_are_skipped(pattern, tmp_path):
    for name in ("_day=1/a", "_temporary/b", "_temporary/0/c", "_day=1/.staging/d", "_day=1/_e"):
        part(tmp_path / "_exports" / f"{name}.parquet")
    assert sizes(reading(tmp_path / "_exports" / pattern, **DECIDED)) == {"A": 1, "B": 1}


@pytest.mark.parametrize("other", [[1, 2], [[1], [2]], [{"a": 1}, None], None])
def test_parts_may_differ_in_an_unused_column(other, tmp_path):
    part(tmp_path / "a.parquet", note=["x", "y"])
    part(tmp_path / "b.parquet", note=other, group=["A", None])  # A blank group sends the reader to look for totals.
    assert sizes(reading(tmp_path, **DECIDED)) == {"A": 2, "B": 1, None: 1}


def test_parts_may_store_a_used_column_in_different_types(tmp_path):
    part(tmp_path / "a.parquet", group=["1", "2"])
    part(tmp_path / "b.parquet", group=[1, 2], decision=[1.0, 0.0])
    part(tmp_path / "c.parquet", group=None)
    assert sizes(reading(tmp_path, **DECIDED)) == {"1": 2, "2": 2, None: 2}


@pytest.mark.parametrize(
    "names", [{"Native%20Hawaiian": "Native Hawaiian", "M%C3%A9tis": "Métis"}, {"01": "01", "1": "1"}]
)
def test_a_partition_s_name_and_value_are_decoded_as_text(names, tmp_path):
    names = names | {"__HIVE_DEFAULT_PARTITION__": None}
    for folder in names:
        part(tmp_path / f"ethnic%20group={folder}/a.parquet", group=None)
    assert sizes(reading(tmp_path, groups="ethnic group", **DECIDED)) == dict.fromkeys(names.values(), 2)


def test_decimal_zeros_are_zeros(tmp_path):
    def decimals(*values):
        return pa.array(list(map(Decimal, values)), pa.decimal128(38, 10))

    path = part(tmp_path / "a.parquet", group=decimals(0, 1), score=decimals(0, "0.75"), repaid=decimals(0, 1))
    found = reading(path)
    assert (sizes(found), scores(found)) == ({"0": 1, "1": 1}, [0, 0.75])


def test_a_latin_1_file_name(most_loaded_rows, tmp_path):
    path = part(tmp_path / os.fsdecode(b"donn\xe9es.parquet"))
    if most_loaded_rows:
        assert reading(path, **DECIDED).file == "donn\ufffdes.parquet"
    else:
        assert "Rename it" in refusal(path, **DECIDED)
