"""Types and spellings that are easily misread. Each test states the right result."""

from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import DECIDED, PRICED, config, everything, ledger, reading, refusal, selected, sizes

from fairreport.inputs import sources
from fairreport.inputs.clean.people import clean


def table(**columns):
    size = len(next(iter(columns.values())))
    return pd.DataFrame({"group": list("abcdefghijklmnop")[:size], "decision": np.resize([1, 0], size)} | columns)


def feature(values):
    settings = config(features="x", **DECIDED)
    return clean(sources.load(table(x=values), settings, []), settings).collect(["x"]).features["x"].tolist()


@pytest.mark.parametrize(
    ("values", "days"),
    [
        (["31/01/1970", "01/02/1970", None], [30, 31, np.nan]),
        (["Jan 2, 1970", "Feb 1, 1970"], [1, 31]),
        (pd.to_timedelta([36, -6, None], unit="h"), [1.5, -0.25, np.nan]),
        (np.array([timedelta(hours=6), timedelta(hours=-6), timedelta(2)], object), [0.25, -0.25, 2]),
        (["1.2.10", "1.3.10"], ["1.2.10", "1.3.10"]),
    ],
)
def test_dates_and_durations_are_days(values, days):
    np.testing.assert_equal(feature(values), days)


def test_a_feature_of_doubtful_dates_is_refused():
    dates = [f"01/{month:02}/{year}" for year in (2020, 2021) for month in range(1, 9)]
    assert "day-first or month-first" in refusal(table(x=dates), features="x", **DECIDED)


@pytest.mark.parametrize(
    ("values", "condition", "changes", "kept"),
    [
        (["6/29/26", "6/30/26", "7/1/26"], "x<=2026-06-30", {}, "ab"),
        (["01/06/26", "30/06/26", "01/07/26"], "x<=2026-06-30", {}, "ab"),
        (["2.200,00", "1.600,00", "1.200,00"], "x>1.500", {"decimal": ","}, "ab"),
        (["2,2", "1,6", "1,2"], "x>1.5", {"decimal": ","}, "ab"),
        ([2200, 1600, 1200], "x>1,500", {"decimal": "."}, "ab"),
        (["30%", "35%", "50%"], "x<40%", {}, "ab"),
        (2**60 + np.arange(3), f"x!={2**60 + 1}", {}, "ac"),
        ([str(2**60), str(2**60 + 1), "", str(2**60 + 2)], f"x>{2**60}", {}, "bd"),
        (["1.10", "1.1", "1.10"], 'x="1.10"', {}, "ac"),
        (["1.10", "1.1", "1.2"], "x=1.10|1.1", {}, "ab"),
        ([datetime(9999, 12, 31), datetime(2020, 1, 1), datetime(9999, 12, 31)], "x>=9999-12-31 00:00", {}, "ac"),
    ],
)
def test_conditions(engine, values, condition, changes, kept):
    source = engine(pa.table(dict(table(x=range(len(values)))) | {"x": values}))
    assert "".join(sizes(reading(source, where=condition, **DECIDED | changes))) == kept


@pytest.mark.parametrize(
    ("values", "condition", "said"),
    [
        (["03/15/55", "03/15/80"], "x<=1985-01-01", "two-digit year"),
        (["26-06-29", "26-06-30"], "x<=2026-06-30", "two-digit year"),
        (["30%", "50%"], "x<40", "Write '40%'"),
        (["30%", "50%"], "x!=30", "Write '30%'"),
        (["1.10", "1.1"], "x=1.10", "one number but different texts"),
        ([1200, 2200], "x>1,500", "--decimal"),
    ],
)
def test_doubtful_conditions(values, condition, said):
    assert said in refusal(table(x=values), where=condition, **DECIDED)


def test_a_lost_time_zone_is_noted(tmp_path):
    path, settings = tmp_path / "times.parquet", DECIDED | {"where": "x<=2026-06-30"}
    table(x=pd.date_range("2026-06-30 18:00", periods=8, freq="h", tz="America/New_York")).to_parquet(path)
    lost = duckdb.read_parquet(str(path))
    own, in_utc = reading(path, **settings), reading(lost, **settings)
    assert (own.rows.used, own.notes) == (6, ())
    assert (in_utc.rows.used, [(note.code, note.column) for note in in_utc.notes]) == (2, [("read_in_utc", "x")])
    converted = lost.project("* REPLACE (timezone('America/New_York', x) AS x)")
    assert everything(reading(converted, **settings)) == everything(reading(path, **settings))


def test_a_persons_last_row_goes_by_the_instant_where_offsets_differ():
    times = ["2026-03-01T09:00:00-08:00", "2026-03-01T12:00:00+05:30", "2026-03-01 10:00Z", "2026-03-01 09:50-00:30"]
    frame = pd.DataFrame({"id": [1, 1, 2, 2], "at": times, "group": [*"AABB"], "decision": [0, 1, 1, 0]})
    found = reading(
        frame,
        groups="group",
        decision="decision",
        score=None,
        threshold=None,
        outcome=None,
        id="id",
        repeats="last",
        order="at",
    )
    assert found.tally.decision.tolist() == [0, 0]


def test_codes_match_however_they_were_saved(tmp_path):
    settings = DECIDED | {"missing": "group=9", "recode": {"group": {"1": "Men", "0": "Women"}}}
    assert sizes(reading(table(group=["1.000", "0.000", "9.000"]), **settings)) == {None: 1, "Men": 1, "Women": 1}
    assert sizes(reading(table(group=[True, False, False]), **settings)) == {"Men": 1, "Women": 2}
    table(group=["1.000", "0", "9.000"]).to_csv(path := tmp_path / "codes.csv", sep=";")
    assert "--decimal" in refusal(path, **settings)
    assert sizes(reading(path, decimal=",", **settings)) == {"1.000": 1, "9.000": 1, "Women": 1}


def test_chunks_of_dictionaries_are_joined():
    chunks = [pa.array(pd.Categorical([f"{part}{at}" for at in range(100)])) for part in "ab"]
    source = pa.table({"group": ["A", "B"] * 100, "decision": [1, 0] * 100, "x": pa.chunked_array(chunks)})
    assert len(reading(source, within="x", **DECIDED).tally.labels["x"]) == 200
    chunks = [pa.array(part).dictionary_encode(null_encoding="encode") for part in (["A", None], ["B", "A"])]
    source = pa.table({"group": pa.chunked_array(chunks), "decision": [1, 0, 1, 0]})
    assert sizes(reading(source, **DECIDED)) == {None: 1, "A": 2, "B": 1}


def test_wide_and_big_endian_integers():
    frame = pl.DataFrame({"group": ["A", "B"], "decision": [1, 0], "id": [1, 2], "n": [3, 4]})
    frame = frame.cast(dict.fromkeys(["decision", "id", "n"], pl.Int128))
    for source in (frame, frame.lazy()):
        assert selected(reading(source, **DECIDED)) == 1
        assert sizes(reading(source, count="n", **DECIDED)) == {"A": 3, "B": 4}
    assert selected(reading(table(decision=np.array([1, 0, 1], ">i4")), **DECIDED)) == 2


@pytest.mark.parametrize(
    ("groups", "names"),
    [
        (pd.period_range("2026-01", periods=2, freq="M"), ["2026-01", "2026-02"]),
        (pd.IntervalIndex.from_breaks([0, 25, 45]), ["(0, 25]", "(25, 45]"]),
    ],
)
def test_periods_and_intervals_in_parquet(groups, names, tmp_path, monkeypatch):
    table(group=groups).to_parquet(path := tmp_path / "people.parquet")
    assert list(sizes(reading(path, **DECIDED))) == names
    monkeypatch.setattr(sources, "MOST_LOADED_ROWS", 0)
    assert "periods or intervals" in refusal(path, **DECIDED)


def test_a_level_called_total_is_people_and_a_subtotal_is_not():
    frame = table(x=["Permanent Total", "Partial", "Partial", "Total"], price=[9, 1, 2, 12])
    assert ledger(reading(frame, within="x", **DECIDED)) == {}
    assert ledger(reading(frame, within="x", **PRICED)) == {"totals_row": 1}
    assert ledger(reading(table(group=["Permanent Total", "Partial"] * 2), **DECIDED)) == {}
