"""The same people and settings give the same Tally, however they are stored."""

import gzip
import io
import json
import math
import sys
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import AUDITS, PRICED, USUAL, cells, everything, ods_cell, reading, simulated, write_sheets

import fairreport
from fairreport.inputs.formats import content, delimited
from fairreport.inputs.tally import AMOUNT_SUMS


def text_form(**options):
    def write(frame, path):
        frame.to_csv(path, index=False, **options)
        return path

    return write


def saved(write):
    def form(frame, path):
        write(frame, path)
        return path

    return form


def write_ods(frame, path):
    rows = ("".join(map(ods_cell, row)) for row in [frame.columns, *frame.to_numpy()])
    write_sheets(path, {"People": "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)})


def write_workbook(frame, path):
    with path.open("wb") as file:
        frame.to_excel(file, index=False, startrow=2, startcol=1, engine="xlsxwriter")


FORMS = {
    "shuffled": lambda frame, path: frame.sample(frac=1, random_state=1),
    "columns reversed": lambda frame, path: frame[frame.columns[::-1]],
    "objects": lambda frame, path: frame.astype(object),
    "nullable": lambda frame, path: frame.convert_dtypes(),
    "arrow-backed": lambda frame, path: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda frame, path: frame.astype("category"),
    "in the index": lambda frame, path: frame.set_index(["group", "sex"]),
    "timestamps": lambda frame, path: frame.assign(day=pd.to_datetime(frame["day"]) + pd.Timedelta(hours=23)),
    "zoned": lambda frame, path: frame.assign(day=pd.to_datetime(frame["day"]).dt.tz_localize("Asia/Tokyo")),
    "polars": lambda frame, path: pl.from_pandas(frame),
    "polars categories": lambda frame, path: pl.from_pandas(frame).cast({"group": pl.Categorical}),
    "arrow": lambda frame, path: pa.Table.from_pandas(frame),
    "csv": text_form(),
    "quoted": text_form(quoting=1, lineterminator="\r\n", encoding="utf-8-sig"),
    "european": text_form(sep=";", decimal=",", encoding="cp1252"),
    "semicolons and points": text_form(sep=";"),
    "utf-16": text_form(sep="\t", encoding="utf-16"),
    "pipes": text_form(sep="|", lineterminator="\r"),
    "gzip": saved(lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False).encode()))),
    "json lines": saved(lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    "json": saved(lambda frame, path: frame.to_json(path, orient="records", indent=1)),
    "parquet": saved(lambda frame, path: frame.to_parquet(path)),
    "parquet folder": saved(lambda frame, path: frame.to_parquet(path, partition_cols=["age"])),
    "excel": saved(write_workbook),
    "opendocument": saved(write_ods),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_table_changes_nothing(form, tmp_path):
    frame = simulated(len(form), 150)
    source = FORMS[form](frame, tmp_path / "people")
    for name, changes in AUDITS.items():
        assert everything(reading(source, **changes)) == everything(reading(frame, **changes)), name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("audit", AUDITS)
def test_counts_equal_repeated_rows(audit, seed):
    frame = simulated(seed)
    counted = frame.groupby(list(frame), dropna=False).size().reset_index(name="n")
    nobody = counted.head(3).assign(n=0, group="Nobody", score=9.0, price=1e15)
    counted = pd.concat([nobody, counted])
    assert everything(reading(counted, count="n", **AUDITS[audit])) == everything(reading(frame, **AUDITS[audit]))


@pytest.mark.parametrize("audit", AUDITS)
def test_the_whole_audit_is_the_same_apart_from_its_provenance(audit, tmp_path):
    frame = simulated(7).assign(note="marker-in-an-unused-column")
    settings = USUAL | AUDITS[audit] | {"features": ["day", "age"] if audit == "decisions" else None}
    settings = {key: value for key, value in settings.items() if value is not None}

    def stored(source, **layout):
        text = fairreport.audit(source, **settings, **layout).to_json()
        assert "marker" not in text
        return json.loads(text) | {"provenance": None}

    expected = stored(frame)
    for form in ("shuffled", "columns reversed", "european", "utf-16", "parquet", "excel"):
        assert stored(FORMS[form](frame, tmp_path / form)) == expected, form
    assert stored(frame.groupby(list(frame), dropna=False).size().reset_index(name="n"), count="n") == expected


@pytest.mark.parametrize("form", ["csv", "quoted", "european", "utf-16", "pipes", "gzip", "json lines", "excel"])
@pytest.mark.parametrize("late_blank", [None, "n/a"])
def test_the_path_for_large_files_changes_nothing(form, late_blank, tmp_path, monkeypatch):
    for module in (delimited, content):
        monkeypatch.setattr(module, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 9000)
    monkeypatch.setattr(delimited, "MOST_ROW_BYTES", 3000)
    frame = simulated(3, 200)
    frame.loc[len(frame) - 1, "price"] = np.nan
    typed = frame.astype({"price": object}).fillna({"price": late_blank}) if late_blank else frame
    source = FORMS[form](typed, tmp_path / "people")
    for name, changes in AUDITS.items():
        assert everything(reading(source, **changes)) == everything(reading(frame, **changes)), name


def test_standard_input_is_read_like_a_file(monkeypatch):
    frame = simulated(0)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv(sep=";").encode("utf-16"))))
    assert everything(reading("-")) == everything(reading(frame))


@pytest.mark.parametrize(("columns", "levels"), [(1, 2), (1, 200), (2, 20), (4, 60), (9, 200)])
def test_cells_and_runs_match_brute_force(columns, levels):
    rng = np.random.default_rng(levels)
    size = 150_000 if levels == 2 else 2000  # Several blocks of rows, once.
    labels = {f"g{number}": [f"v{code}" for code in rng.integers(0, levels, size)] for number in range(columns)}
    frame = pd.DataFrame(labels | {"repaid": rng.integers(0, 2, size), "score": rng.random(size).round(1)})
    found = reading(frame, groups=list(labels))
    keys = list(zip(*labels.values(), frame["repaid"], (frame["score"] >= 0.5).astype(int), strict=True))
    assert list(cells(found).items()) == sorted(Counter(keys).items())
    held = {key: [] for key in keys}
    for key, score in zip(keys, frame["score"], strict=True):
        held[key].append(score)
    assert [np.repeat(run.values, run.people).tolist() for run in found.tally.runs] == [
        sorted(held[key]) for key in cells(found)
    ]


@pytest.mark.parametrize("exposure", ["years", None])
def test_amount_sums_match_exact_arithmetic(exposure):
    frame = simulated(4).assign(group=lambda people: np.where(people["age"] < 40, "young", "old"))
    frame.loc[0, ["price", "years"]] = 1e8, 1
    found = reading(frame, **PRICED | {"outcome": "cost", "exposure": exposure})
    frame = frame[frame["years"] > 0] if exposure else frame.assign(years=1.0)
    for cell, (group, known, _) in enumerate(cells(found)):
        rows = frame[(frame["group"] == group) & (frame["cost"].notna() == (known == 1))].fillna({"cost": 0})
        factors = {"w": rows["years"], "x": rows["price"], "y": rows["cost"]}
        factors["e"] = (rows["price"] - rows["cost"]).abs() * (known == 1)
        for name in AMOUNT_SUMS:
            exact = math.fsum(math.prod(factors[letter] for letter in name))
            assert found.tally.sums[name][cell] == pytest.approx(exact, rel=1e-13)
