"""What is particular to engines: bins, sums and samples of ids, on Polars, DuckDB and a local Spark."""

import math
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import (
    AUDITS,
    CLEAN,
    DECIDED,
    FILES,
    PRICED,
    cells,
    confusion,
    everything,
    ledger,
    monthly,
    reading,
    refusal,
    simulated,
    sizes,
    suspected,
)
from sklearn.metrics import roc_auc_score

from fairreport.inputs import sources
from fairreport.inputs.clean import repeated_people
from fairreport.inputs.tally import binned


@pytest.fixture(autouse=True)
def always_binned(monkeypatch):
    monkeypatch.setattr(binned, "MOST_EXACT_ROWS", 0)


def assert_same_counts(found, expected):
    assert (cells(found), found.rows, found.cutoff) == (cells(expected), expected.rows, expected.cutoff)
    assert (found.extreme_amount, found.lost) == (expected.extreme_amount, expected.lost)


def areas(found):
    result = []
    for code in range(len(found.tally.labels["group"])):
        runs = [found.tally.pooled((found.tally.codes["group"] == code) & (found.tally.outcome == y)) for y in (0, 1)]
        outcome = np.repeat([0, 1], [len(run.values) for run in runs])
        values, people = (np.concatenate([getattr(run, part) for run in runs]) for part in ("values", "people"))
        result.append(roc_auc_score(outcome, values, sample_weight=people))
    return result


def scored(shape, size=40_000):
    rng = np.random.default_rng(0)
    group, repaid = rng.choice(["A", "B"], size, p=[0.9, 0.1]), rng.integers(0, 2, size)
    signal = rng.normal(size=size) + repaid
    return pd.DataFrame({"group": group, "repaid": repaid, "score": shape(signal, group)})


@pytest.mark.parametrize("audit", AUDITS)
def test_counts_and_ledger_are_identical(engine, audit):
    frame = simulated(1).assign(
        n=lambda people: np.arange(len(people)) % 4, day=lambda p: pd.to_datetime(p["day"]).dt.date
    )
    changes = AUDITS[audit] | {"count": "n" if audit in ("median", "amounts") else None}
    found, expected = reading(engine(frame), **changes), reading(frame, **changes)
    assert_same_counts(found, expected)
    for name, sums in (expected.tally.sums or {}).items():
        np.testing.assert_allclose(found.tally.sums[name], sums, rtol=1e-10)


@pytest.mark.parametrize(("dtype", "when"), [("f8", "at-least"), ("f8", "above"), ("f4", "below"), ("f4", "at-most")])
def test_scores_on_and_beside_every_round_cutoff(engine, dtype, when):
    grid = (np.arange(101) / 100).astype(dtype)
    near = np.concatenate(
        [grid, np.nextafter(grid, 2), np.nextafter(grid[1:], -1), grid + 3e-6, grid - 3e-6, [0.123456, np.nan]]
    )
    frame = pd.DataFrame({"group": np.repeat(["A", "B"], len(near)), "score": np.tile(near.astype(dtype), 2)})
    changes = {"outcome": None, "threshold": 0.29, "thresholds": {"group": {"B": 0.123456}}, "positive_when": when}
    found, expected = reading(engine(frame), **changes), reading(frame, **changes)
    assert_same_counts(found, expected)
    binned, exact = (
        one.tally.pooled(one.tally.count > 0).meeting(np.arange(101) / 100, when) for one in (found, expected)
    )
    assert binned.tolist() == exact.tolist()


@pytest.mark.parametrize(
    ("shape", "threshold"),
    [
        (lambda signal, group: (1 / (1 + np.exp(-signal))).astype("f4"), "median"),
        (lambda signal, group: 1 / (1 + np.exp(14 - 4 * signal)), "top:5%"),
        (lambda signal, group: np.where(group == "B", 0.99995 + signal * 1e-6, 1 / (1 + np.exp(-signal))), 0.5),
        (lambda signal, group: np.where(signal > 4.5, 1e9, 600 + 50 * signal), 620.25),
    ],
    ids=["spread", "skewed", "one group bunched", "outliers"],
)
def test_auc_is_within_a_thousandth(engine, shape, threshold):
    frame = scored(shape, 8_000 if engine.spark else 40_000)
    source = engine(frame)
    found = reading(source, threshold=threshold)
    assert_same_counts(found, reading(frame, threshold=threshold))
    exact = [roc_auc_score(rows["repaid"], rows["score"]) for _, rows in frame.groupby("group")]
    assert areas(found) == pytest.approx(exact, abs=0.001)
    assert (found.score_bins is None) == isinstance(source, pa.Table)


def test_coarse_scores_stay_exact(engine):
    frame = scored(lambda signal, group: (signal * 2).round() / 3, 2000)
    found = reading(engine(frame))
    assert (everything(found), found.score_bins) == (everything(reading(frame)), None)


def test_text_numbers_odd_names_and_missing_codes(engine):
    frame = pd.DataFrame(
        {
            'a.b "c" `d`': ["A", "B", "a", "B", "A", "B"],
            "risk.score": ["0.75", "25%", "n/a", "-1", "0.5", "0.1"],
            "age [yrs]": [30, 40, 50, 60, -1, 17],
        }
    )
    changes = {
        "groups": frame.columns[0],
        "score": "risk.score",
        "outcome": None,
        "missing": -1,
        "where": "age [yrs]>=18",
    }
    found = reading(engine(frame), **changes)
    assert cells(found) == {("A", -1, 1): 1, ("B", -1, 0): 1}
    assert ledger(found) == {"no_value age [yrs]": 1, "not_met age [yrs]>=18": 1, "no_score": 2}


def test_faults_are_refused_alike(engine):
    frame = pd.DataFrame(
        {"group": ["A", "B", "A"], "score": [0.1, 0.9, 0.2], "repaid": 1, "id": [1, 2, 1], "year": [1, 1, 2]}
    )
    source = engine(frame.assign(far=[0, 1, np.inf], n=[1, 2, 0.5]))
    assert "infinite" in refusal(source, score="far")
    assert "whole number" in refusal(source, count="n")
    assert "too narrow" in refusal(source, id="id")
    assert "too narrow" in refusal(source, id="id", where="year<5")
    assert reading(source, id="id", where="year=1").rows.used == 2


def test_absolute_errors(engine):
    frame = pd.DataFrame(
        {"group": list("AAAB"), "price": [10.0, 4, 7, 1], "cost": [7, 9, np.nan, 1], "years": [2, 0.5, 1, 1], "n": 3}
    )
    source = engine(frame)
    sums = reading(source, **PRICED | {"outcome": "cost", "exposure": "years", "count": "n"}).tally.sums
    assert [sums[name].tolist() for name in ("we", "wwe", "wwee")] == [[0, 25.5, 0], [0, 39.75, 0], [0, 126.75, 0]]
    assert reading(source, **PRICED).tally.sums["we"].tolist() == [0, 0]


def priced(*others):
    """Prices from 100 to 200, and some other rows of (price, n, year)."""
    rng = np.random.default_rng(0)
    rows = [(price, 1, 1) for price in rng.uniform(100, 200, 300)] + list(others)
    frame = pd.DataFrame(rows, columns=["price", "n", "year"])
    return frame.assign(group=np.resize(list("AAAB"), len(frame)), years=rng.choice([0.5, 1], len(frame)))


@pytest.mark.parametrize(
    ("others", "extreme"),
    [
        ([(1e15, 2, 1), (1e15, 1, 1)], 1e15),
        ([(-999.0, 1, 1), (-998.99999, 1, 1)], -999),
        ([(900.00002, 1, 1), (900.00001, 1, 1), (5000.0, 1, 2)], 900.00002),
        ([(900.00002, 1, 1), (900.00003, 0, 1)], 900.00002),
        ([(0.0, 1, 1), (300.0002, 1, 1), (150.0001, 1000, 1)], 300.0002),
        ([(0.0, 1, 1), (300.0002, 1, 1), (150.00009, 500, 1), (150.00011, 1000, 1), (-50.0, 1, 2)], 0),
    ],
    ids=["placeholder", "lowest", "filtered", "held by nobody", "tie", "median beside the midpoint"],
)
def test_the_most_extreme_amount_is_exact(engine, others, extreme):
    frame = priced(*others)
    found = reading(engine(frame), **PRICED, exposure="years", count="n", where="year=1")
    assert found.extreme_amount == extreme
    for cell, (_, rows) in enumerate(frame[frame["year"] == 1].groupby("group")):
        rest = rows[rows["price"] != extreme]
        assert found.tally.sums["extreme_n"][cell] == rows["n"].sum() - rest["n"].sum()
        for power, name in enumerate(("rest_w", "rest_wx", "rest_wxx")):
            exact = math.fsum(rest["n"] * rest["years"] * rest["price"] ** power)
            assert found.tally.sums[name][cell] == pytest.approx(exact, rel=1e-12)


def test_the_median_person_is_the_lower_of_two(engine):
    found = reading(engine(pd.DataFrame({"group": list("ABAB"), "price": [0, 1, 9, 10]})), **PRICED)
    assert (found.extreme_amount, found.tally.sums["rest_w"].tolist()) == (10, [2, 1])


def test_a_bin_that_starts_at_a_missing_code_is_not_blank(engine):
    found = reading(engine(priced((0.0, 1, 1), (0.001, 1, 1), (0.002, 1, 1))), **PRICED, missing=0)
    assert (ledger(found), found.extreme_amount) == ({"no_amount": 1}, 0.001)


def test_who_was_lost_to_blanks(engine):
    rows = [
        ("Men", "30", 1, 1, 5, 1),
        ("Women", "50", 2, 1, 5, 1),
        ("WOMEN", "50", None, 1, 7, 1),
        ("f", "20", 2, None, 1, 1),
        ("other", "fifty", None, 1, 1, 1),
        ("Other", "inf", None, None, 2, 1),
        ("Declined", "-1", None, 1, 4, 1),
        ("Men", "30", 3, 0, 9, 1),
        ("Men", "30", None, 1, 9, 2),
        ("Nobody", "30", None, 1, 0, 1),
    ]
    frame = pd.DataFrame(rows, columns=["group", "age", "price", "years", "n", "year"])
    changes = PRICED | {"groups": ["group", "age"], "bins": {"age": [25, 45]}, "recode": {"group": {"f": "Women"}}}
    changes |= {"exposure": "years", "count": "n", "where": "year=1", "missing": -1}
    found = reading(engine(frame), **changes)
    assert found.lost == {"group": {"Women": 8, "Other": 3, None: 4}, "age": {"under 25": 1, "45 and over": 7, None: 7}}
    whole = reading(frame[:2], **changes)
    assert (whole.lost, whole.notes, whole.tally.labels) == ({}, found.notes, found.tally.labels)


def test_a_group_that_is_all_blank_is_named(engine):
    source = engine(pd.DataFrame({"group": list("AAB"), "decision": [1, 0, None], "score": [0.1, 0.9, None]}))
    assert "Everyone in 'B' was left out for having no decision." in refusal(source, **DECIDED)
    assert "Everyone in 'B' was left out for having no score." in refusal(source, outcome=None)


def regrouped(frame, rows, group):
    return frame.assign(group=frame["group"].mask(rows, group))


FIRST_MONTH = monthly()["month"] == 0
WOMEN_FIRST = FIRST_MONTH & (monthly()["group"] == "Women")
REPEATS = {
    "monthly": (monthly(), {}, True),
    "text ids": (monthly().assign(customer_id=lambda rows: "C" + rows["customer_id"].astype(str)), {}, True),
    "twenty": (monthly(20), {}, True),
    "nineteen": (monthly(19), {}, False),
    "one period": (monthly(), {"where": "month=1"}, False),
    "one decision each": (monthly().assign(decision=lambda rows: rows["decision"].where(FIRST_MONTH)), {}, False),
    "blank ids": (
        monthly(19).reindex([*range(57), 0, 0]).assign(customer_id=[*np.arange(57) // 3, np.nan, np.nan]),
        {},
        False,
    ),
    "in where": (monthly(), {"where": "customer_id>1100"}, True),
    "in within": (monthly(), {"within": "customer_id"}, True),
    "the score": (monthly(), {"score": "customer_id"}, False),
    "with count": (monthly().assign(n=2), {"count": "n"}, False),
    "blank groups": (regrouped(monthly(), FIRST_MONTH, None), {}, True),
    # Chance would mix the groups of about 149 of the 200.
    "14 slips": (regrouped(monthly(), WOMEN_FIRST & (monthly().index < 84), "Men"), {}, True),
    "16 slips": (regrouped(monthly(), WOMEN_FIRST & (monthly().index < 96), "Men"), {}, False),
    "a slip among few": (regrouped(monthly(24), np.arange(72) == 0, "Men"), {}, False),
    "a code for the group": (
        monthly(30).assign(group=lambda rows: rows["customer_id"].replace(1001, np.nan)),
        {},
        False,
    ),
}


@pytest.mark.parametrize("case", REPEATS)
def test_repeated_people_are_noticed(engine, case):
    frame, changes, is_refused = REPEATS[case]
    assert suspected(engine(frame.sample(frac=1, random_state=0)), **changes) == ("customer_id" if is_refused else None)


@pytest.mark.parametrize("spelling", [int, "customer-{:07}@example.com".format], ids=["numbers", "text"])
def test_a_long_table_is_judged_by_a_sample_of_ids(engine, spelling, monkeypatch):
    monkeypatch.setattr(repeated_people, "MOST_EXAMINED_ROWS", 600)
    frame = monthly(2000).assign(customer_id=lambda rows: rows["customer_id"].map(spelling), score=np.arange(6000))
    source = engine(frame)
    assert suspected(source) == suspected(source, score="score") == "customer_id"
    assert sizes(reading(source, **DECIDED, where="month=1")) == {"Men": 1000, "Women": 1000}


def test_steps_that_need_rows_ask_for_them():
    frame = pl.from_pandas(simulated(0)).lazy()
    assert "sample in memory" in refusal(frame, features="age")
    assert "no order" in refusal(frame, id="age", repeats="first")


@pytest.fixture
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(binned, "MOST_EXACT_ROWS", 200_000)
    monkeypatch.setattr(sources, "MOST_LOADED_ROWS", 0)
    monkeypatch.setattr(sources, "MOST_LOADED_BYTES", 0)


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv",
        "typed_groups.csv",
        "percent_scores.csv",
        "blank_cells.csv",
        "title_and_blanks.csv",
        "totals_row.csv",
    ],
)
def test_a_large_csv_goes_through_duckdb(name, request):
    expected = reading(FILES / name)
    request.getfixturevalue("all_files_are_large")
    found = reading(FILES / name)
    assert confusion(found) == CLEAN
    assert (everything(found), found.file_sha256) == (everything(expected), expected.file_sha256)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "-03:30"])
def test_a_large_parquet_file_keeps_its_columns_zone(zone, tmp_path, all_files_are_large):
    frame = (
        monthly(20).drop(columns="customer_id").assign(at=pd.date_range("2026-01-01", periods=60, freq="h", tz=zone))
    )
    frame.to_parquet(tmp_path / "hours.parquet")
    assert reading(tmp_path / "hours.parquet", where="at<2026-01-02 06:00", **DECIDED).rows.used == 30


def test_repeated_people_in_a_large_csv(tmp_path, all_files_are_large, monkeypatch):
    monkeypatch.setattr(repeated_people, "MOST_EXAMINED_ROWS", 600)
    monthly(2000).to_csv(tmp_path / "monthly.csv", index=False)
    assert suspected(tmp_path / "monthly.csv") == "customer_id"
    assert suspected(tmp_path / "monthly.csv", where="month=1") is None


def test_a_large_folder_goes_through_duckdb(tmp_path, request, monkeypatch):
    folder = tmp_path / "loans [2026]"
    simulated(2).assign(branch=lambda people: np.where(people["age"] < 30, "01", "1")).to_parquet(
        folder, partition_cols=["branch"]
    )
    expected = reading(folder, within="branch")
    request.getfixturevalue("all_files_are_large")
    found = reading(folder, within="branch")
    assert (everything(found), found.file_sha256) == (everything(expected), expected.file_sha256)
    assert found.tally.labels["branch"] == ("01", "1")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert "fairreport[duckdb]" in refusal(folder)
