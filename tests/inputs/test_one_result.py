"""Tables that engines, machines or types could read in different ways. Each test states the right result."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from engines import ZONES
from input_checks import (
    DECIDED,
    PRICED,
    assert_engine_agrees,
    config,
    ledger,
    reading,
    refusal,
    scores,
    sizes,
    two_groups,
)

from fairreport.inputs import read
from fairreport.inputs.clean import stray_rows
from fairreport.inputs.tally import binned

pytestmark = pytest.mark.usefixtures("every_engine")


@pytest.mark.parametrize("label", ["Gesamt", "ИТОГО", "Zwischensumme", "合计", " all "])
def test_subtotals_in_a_column_that_is_not_audited(label):
    rows = [("x", 20, 30, 12, 38), ("y", 20, 30, 15, 35), (label, 40, 60, 27, 73)]
    counts = [(unit, *cell, n) for unit, *ns in rows for cell, n in zip(("A1", "A0", "B1", "B0"), ns, strict=True)]
    found = reading(pd.DataFrame(counts, columns=["unit", "group", "decision", "n"]), count="n", **DECIDED)
    assert (sizes(found), ledger(found)) == ({"A": 100, "B": 100}, {"totals_row": 4})


def test_a_total_among_many_people_without_a_group(monkeypatch):
    monkeypatch.setattr(stray_rows, "SHORT_TABLE", 0)
    frame = pd.DataFrame(
        {"name": ["Total", *"x" * 45], "group": [None, *[None, "A", "B"] * 15], "price": [45, *[1] * 45]}
    )
    assert ledger(reading(frame, **PRICED)) == {"totals_row": 1}


@pytest.mark.parametrize(
    ("last", "changes", "totals"),
    [
        ([("Sum", 1, 9, 1)], DECIDED, 0),
        ([("Total", 0, 10, 1)], PRICED, 0),
        ([("Sum", 1, 9, 1)], DECIDED | {"count": "n"}, 0),
        ([("Permanent Total", 1, 9, 1)], DECIDED | {"within": "name"}, 0),
        ([("Sum", 1, 2, 1), ("Total", 3, 15, 5)], DECIDED, 1),
        ([("Sum", 1, 2, 1), ("Grand Total", 3, 15, 5)], PRICED, 1),
        ([("Sum", 1, 13, 4)], PRICED, 1),
        ([("Sum", 1, 13, 4)], DECIDED | {"count": "n"}, 1),
        ([("Total", 0.5, 3, 4)], DECIDED, 1),
        ([("Total", 0.5, 3.25, 4)], PRICED, 1),
        ([("Total", None, None, None)], DECIDED, 1),
        ([("Arts Total", 1, 10, 2), ("Law Total", 1, 3, 2)], PRICED, 2),
    ],
)
def test_someone_with_no_group_can_be_called_sum(last, changes, totals):
    rows = [("Ann", 1, 9, 1), ("Bo", 0, 1, 1), ("Cy", 1, 1, 1), ("Di", 0, 2, 1), *last]
    frame = pd.DataFrame(rows, columns=["name", "decision", "price", "n"]).assign(group=pd.Series([*"ABAB"]))
    found = reading(frame, **changes)
    assert ledger(found) == ({"totals_row": totals} if totals else {})
    assert (None in sizes(found)) == (len(last) > totals)


@pytest.mark.parametrize(
    ("ids", "repeats"),
    [
        (["p100", "p100 ", "\xa0p100", "P100"], 2),
        (["N/A", "n/a", " ", "", None, "unknown", "unknown", "-999", "-999", "a"], 0),
        ([1, 2, -999, -999, np.nan, np.nan, 2], 1),
        ([Decimal("1.0"), Decimal("2.0"), Decimal("1.0")], 1),
    ],
)
def test_ids_repeat_alike(ids, repeats):
    frame, settings = two_groups(id=ids), DECIDED | {"id": "id", "missing": -999}
    assert ledger(reading(frame, repeats="first", **settings)).get("repeat", 0) == repeats
    if repeats:
        assert f"repeat in {repeats} row" in refusal(frame, **settings)
    else:
        assert reading(frame, **settings).notes == ()


@pytest.mark.parametrize(
    ("condition", "hours"),
    [("at<=2026-03-07", 24), ("at=2026-03-08", 24), ("at>=2026-03-08 02:30", 45), ("at<2026-03-08T10:00:01", 35)],
)
def test_times_go_by_the_columns_own_clock(engine, condition, hours):
    """Clocks in Los Angeles skip 02:30 on 8 March."""
    clock = [datetime(2026, 3, 7) + timedelta(hours=hour) for hour in range(72)]
    columns = {
        "utc": pa.array([time.replace(tzinfo=UTC) for time in clock]),
        "plain": pa.array(clock, pa.timestamp("ns")),
        "text": pa.array([f"{time.isoformat()}+09:00" for time in clock]),
    }
    if engine.name in ("arrow", "polars"):
        columns["tokyo"] = pa.array(pd.Series(clock).dt.tz_localize("Asia/Tokyo"))
    table = pa.table(dict(two_groups(n=range(72))) | columns)
    for zone in ZONES:
        with engine.in_zone(zone):
            found = read(engine(table), config(where=[condition.replace("at", name) for name in columns], **DECIDED))
            assert (found.rows.used, len(found.rows.excluded)) == (hours, 1)


def test_binary_ids_are_not_text(engine):
    table = pa.table(dict(two_groups(id=[bytes([200 + number]) for number in range(50)])))
    assert [read(engine(table), config(id=name, **DECIDED)).rows.used for name in ("id", None)] == [50, 50]


def test_a_missing_code_by_column():
    frame = two_groups(sex=[1, 2, 9, 1, 2, 1], score=[9, 1, 3, 10, 9, 5])
    settings = {"groups": "sex", "threshold": 5, "outcome": None}
    assert "--missing 'sex=9'" in refusal(frame, missing=9, **settings)
    found = reading(frame, missing="Sex = 9", **settings)
    assert (sizes(found), ledger(found), scores(found)) == ({None: 1, "1": 3, "2": 2}, {}, [1, 3, 5, 9, 9, 10])
    assert ledger(reading(frame, missing={"sex": 9, "score": [9.0]}, **settings)) == {"no_score": 2}
    assert "Did you mean 'sex'?" in refusal(frame, missing="sx=9", **settings)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"count": "x"}, 9),
        ({"where": "x>1"}, 9),
        ({"features": "x"}, 9),
        ({"within": "x", "bins": {"x": 5}}, 9),
        ({}, 0),
    ],
)
def test_a_bare_code_is_ambiguous_in_any_column_of_numbers(changes, code):
    frame = two_groups(group=[1, 2, code, 1, 2], x=[2, 8, 4, 9, 3])
    assert "ambiguous" in refusal(frame, missing=code, **DECIDED | changes)


@pytest.mark.parametrize("code", [-1, 99])
def test_a_code_that_is_no_ordinary_number_serves_every_column(code):
    found = reading(two_groups(group=[1, 2, code, 1], price=[0, 10, 4, code]), missing=code, **PRICED)
    assert (sizes(found), ledger(found)) == ({None: 1, "1": 1, "2": 1}, {"no_amount": 1})


def test_decimals_with_many_zeros():
    def decimals(*values):
        return pa.array(map(Decimal, values), pa.decimal128(38, 10))

    columns = {"group": "0 10 1.5", "decision": "0 1 0", "score": "0 0.0000000001 0.7", "n": "2 1 100"}
    table = pa.table({name: decimals(*values.split()) for name, values in columns.items()})
    found = reading(table, decision="decision", outcome=None, count="n", where="score>=0", decimal=",")
    assert (sizes(found), scores(found)[1:4]) == ({"0": 2, "1.5": 100, "10": 1}, [0, 1e-10, 0.7])


def test_non_answers_that_name_their_subject():
    unrecorded = ["Race Not Available", "Ethnicity not reported", "Sex: unknown", "UNKNOWN RACE", "Refused/Unknown"]
    unrecorded += ["Unknown or Not Reported", "Race/Ethnicity Unknown", "Data unavailable"]
    unrecorded += ["Information not provided by applicant in mail, Internet, or telephone application"]
    groups = ["Other race", "Other/Unknown", "Two or more races", "Not Hispanic or Latino", "Race", "Not disabled"]
    found = reading(two_groups(group=unrecorded + groups), **DECIDED)
    assert sizes(found) == {None: len(unrecorded)} | dict.fromkeys(groups, 1)


def test_bands_from_pandas_are_in_order():
    bands = pd.cut([150, 7, 30, -4, 7], [-np.inf, 5, 25, 100, np.inf])
    names = ("(-inf, 5.0]", "(5.0, 25.0]", "(25.0, 100.0]", "(100.0, inf]")
    for column in (bands, bands.astype(str)):
        assert reading(two_groups(group=column), **DECIDED).tally.labels["group"] == names
    named = pd.cut([70, 20, 40], [0, 25, 45, 99], labels=["young", "middle", "old"])
    assert reading(two_groups(group=named), **DECIDED).tally.labels["group"] == ("young", "middle", "old")


def test_long_names_and_control_characters():
    assert "30,000 characters" in refusal(two_groups(group=["A", "x" * 30_000]), **DECIDED)
    found = reading(two_groups(group=["A", "A", "B\x00\x07", "A\x1b", "A" + " " * 30_000]), **DECIDED)
    assert sizes(found) == {"A": 4, "B": 1}
    assert [value[:6] for value in found.notes[0].values] == ["A     ", r"A\x1b"]
    assert len(found.notes[0].values[0]) == 200


@pytest.mark.parametrize(
    "spelling", ["${:,.2f}".format, "{:.1f}%".format, lambda price: f"{price:.2f} €".replace(".", ",")]
)
def test_an_engine_adds_up_any_number_of_spelled_amounts(engine, spelling, monkeypatch):
    frame = two_groups(price=[*map(spelling, np.arange(1, 1500) * 1.7), "n/a"])
    expected = reading(frame, **PRICED).tally.sums["wx"]
    monkeypatch.setattr(binned, "MOST_EXACT_ROWS", 0)
    np.testing.assert_allclose(read(engine(frame), config(**PRICED)).tally.sums["wx"], expected, rtol=1e-12)


def messy_table(seed):
    """A random table and settings, with spellings, blanks, codes, stray rows and types of every kind."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(60, 150))

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def cells(usual, odd):
        return [pick(*odd) if rng.random() < 0.12 else value for value in usual]

    def numbers(values):
        mark, form = pick(".", ","), pick("{}", "{}", " {} ", "€{}")
        texts = cells((form.format(value).replace(".", mark) for value in values), ["", "n/a", None, "-999", "#N/A"])
        typed = cells(values, [np.nan, None, -999.0])
        decimals = [None if value is None or np.isnan(value) else Decimal(str(value)) for value in typed]
        return pick(texts, typed, pa.array(typed, pa.float32()), pa.array(decimals, pa.decimal128(20, 8)))

    def answers():
        yes = rng.random(size) < 0.5
        words = cells(np.where(yes, pick("Yes", "TRUE", "1.0"), pick("no ", "False", "0")).tolist(), ["", "NA", None])
        return pick(words, cells(yes.tolist(), [None]), cells((yes * 1.0).tolist(), [np.nan]), yes.astype("i1"))

    times = [datetime(2026, 1, 30) + timedelta(minutes=int(minutes)) for minutes in rng.integers(0, 6000, size)]
    names = rng.choice(["Métis", "White", 'It\'s "x"', "None"], size).tolist()
    columns = {
        "note": cells(["x"] * size, ["", None, "Sally", "summer"]),
        "person id": cells([f"p{number}" for number in rng.integers(0, pick(25, 10**9), size)], ["N/A", "p7 ", None]),
        "group": cells(names, ["MÉTIS", "white.", " White", "Race Not Available", "", None, "-999"]),
        "sex": pick(cells(rng.integers(1, 3, size).tolist(), [None, 9]), cells(rng.choice([1.0, 2.0], size), [np.nan])),
        "age": numbers(rng.integers(16, 70, size) * 1.0),
        "score": numbers(rng.random(size).round(2)),
        "price": numbers(rng.lognormal(5, 1, size).round(2)),
        "years": numbers(rng.choice([0, 0.5, 1], size)),
        "repaid": answers(),
        "decision": answers(),
        "day": pick(times, [one.date() for one in times], cells(map(datetime.isoformat, times), ["", "n/a"])),
        "n": rng.integers(0, 4, size),
    }
    table = pa.table({name: pa.array(column) for name, column in columns.items()})
    stray = pa.Table.from_pylist(
        [{}, {pick("note", "group"): pick("Total", "Gesamt")}][: rng.integers(3)], table.schema
    )
    table = pa.concat_tables([table, stray]).take(rng.permutation(size + len(stray)))
    settings = pick(
        {"threshold": pick(0.5, "median", "top:20%"), "positive_when": pick("at-least", "below")},
        DECIDED | {"outcome": "repaid"},
        PRICED | {"exposure": pick(None, "years"), "outcome": pick(None, "score")},
    )
    conditions = [
        "age>=18",
        "day<=2026-02-01",
        "day>2026-01-30 12:00",
        "sex=1|2",
        "group!=none",
        "price<900",
        "age!=30",
    ]
    settings |= {"where": rng.choice(conditions, rng.integers(3), replace=False).tolist(), "missing": [-999, "sex=9"]}
    settings |= pick({}, {"groups": ["group", "sex"]}, {"within": "age", "bins": {"age": [25, 45]}})
    settings |= pick({}, {}, {"count": "n"}, {"id": "person id", "repeats": pick("keep", "keep", None)})
    return table, settings | pick({}, {"recode": {"group": {"None": "No religion"}}})


def test_random_messy_tables(engine):
    tables = [messy_table(seed) for seed in range(8 if engine.spark else 40)]
    results = [assert_engine_agrees(engine, table, config(**settings)) for table, settings in tables]
    assert sum(not isinstance(result, str) for result in results) >= 0.75 * len(tables), "most must be audited"


def test_a_percentage_is_compared_only_with_shares():
    assert "as the column does" in refusal(two_groups(dti=[30, 50, 50, 30]), **DECIDED, where=["dti>40%"])
    assert reading(two_groups(dti=[0.3, 0.5, 1.2, 0.3]), **DECIDED, where=["dti>40%"]).rows.used == 2


def test_amounts_with_a_per_cent_sign_are_noted():
    frame = pd.DataFrame({"group": ["A", "B"] * 20, "price": ["8.60%", "9.10%", "8.70%", "9.30%"] * 10})
    assert [(one.code, one.column) for one in reading(frame, **PRICED).notes] == [("percentages", "price")]
