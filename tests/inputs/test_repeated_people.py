"""Noticing people who have several rows. The rule's cases run on every engine, in test_input_engines.py."""

import pickle
import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import DECIDED, cells, everything, ledger, monthly, reading, refusal, rule, suspected

import fairreport
from fairreport.errors import RepeatedPeopleError
from fairreport.inputs.arrays import to_arrow
from fairreport.inputs.clean.identifiers import is_identifier
from fairreport.inputs.formats import delimited
from fairreport.inputs.scan import checksums


def test_names_of_identifiers():
    titles = "customer_id CustomerID customerId CUSTOMERID id ID patient_no member_nbr mrn SSN email E-mail uuid user"
    others = ["applicant", "Kundennummer", "Kunden-Nr.", "Employee Number", "policy_number", "id_cliente", "username"]
    assert [title for title in (*titles.split(), *others) if not is_identifier(title)] == []
    plain = ["paid", "valid", "PAID", "humid", "idle", "applicant_age", "education_num", "firstname", "email_opt_in"]
    assert list(filter(is_identifier, plain)) == []


def test_the_refusal_names_the_column_and_the_ways_out():
    with pytest.raises(
        RepeatedPeopleError, match=r"--id 'customer_id' with --repeats keep .* max .* --cluster .* --where"
    ) as caught:
        reading(monthly(), **DECIDED)
    assert pickle.loads(pickle.dumps(caught.value)).column == "customer_id"
    for repeats, used in (("first", 200), ("last", 200), ("keep", 600)):
        assert reading(monthly(), **DECIDED, id="customer_id", repeats=repeats).rows.used == used


def test_every_form_in_memory():
    frame = monthly()
    for source in (frame.set_index("customer_id"), pa.table(frame), pl.from_pandas(frame)):
        assert suspected(source) == "customer_id"


def test_a_csv_is_parsed_once(tmp_path, monkeypatch):
    monthly().to_csv(tmp_path / "monthly.csv", index=False)
    parse, calls = delimited.DelimitedText.batches, []
    monkeypatch.setattr(
        delimited.DelimitedText, "batches", lambda *given, **how: calls.append(1) or parse(*given, **how)
    )
    assert (suspected(tmp_path / "monthly.csv"), len(calls)) == ("customer_id", 1)


@pytest.mark.parametrize(
    "column_of",
    [
        lambda ids: ids,
        lambda ids: ids * 1024.0,
        lambda ids: np.array([f"a{'x' * (at % 19)}{at}@example.com" for at in ids], object),
        lambda ids: np.array([uuid.UUID(int=int(at)) for at in ids], object),
        lambda ids: pa.chunked_array([pa.array(ids.astype(str))[:777], pa.array(ids.astype(str))[777:]]),
        lambda ids: pa.array(ids.astype(str)).dictionary_encode(),
        lambda ids: pd.Categorical(ids),
    ],
    ids=["integers", "floats", "objects", "UUIDs", "chunks", "dictionary", "categories"],
)
def test_a_sample_has_all_rows_of_its_ids_in_any_order(column_of, monkeypatch):
    monkeypatch.setattr(checksums, "_BLOCK", 50)
    ids = np.arange(30_000) // 3
    shuffled = np.random.default_rng(0).permutation(ids)
    one, other = (rows[checksums.drawn(to_arrow(column_of(rows)), 0.1)] for rows in (ids, shuffled))
    assert one.tolist() == sorted(other) == np.repeat(np.unique(one), 3).tolist()
    assert len(one) == pytest.approx(3000, rel=0.1)


def test_apply_decides_every_row_of_a_person():
    decided = fairreport.apply_rule(rule(score="month", threshold=1), monthly())
    assert decided["new_decision"].tolist() == [0, 1, 1] * 200


@pytest.mark.parametrize("groups", [["race"], ["gender"], ["race", "gender"]])
def test_job_adverts_are_not_people(data, groups):
    assert suspected(data / "resume_callbacks.csv", groups=groups, decision="received_callback") is None


def test_designs_do_not_refuse_their_own_rows():
    frame = monthly(60).assign(x=np.random.default_rng(0).normal(size=180))
    settings = {"groups": "group", "outcome": "decision", "positive_is": "benefit", "within": "customer_id"}
    settings |= {"designs": {"task": "binary", "legitimate": ["x"], "folds": 2}, "learners": "glm"}
    with pytest.raises(RepeatedPeopleError):
        fairreport.compare_designs(frame, **settings)
    assert fairreport.compare_designs(frame, **settings, id="customer_id", repeats="keep").models


def visits():
    """Sixty people with about four rows each, on few enough days, and with few enough scores, that many tie."""
    rng = np.random.default_rng(3)
    person = rng.integers(0, 60, 240)
    frame = pd.DataFrame({"id": person, "group": np.where(rng.random(240) < 0.5, "A", "B")})
    frame["day"] = pd.Timestamp("2025-11-20") + pd.to_timedelta(rng.integers(0, 9, 240) * 11, "D")
    frame["score"] = np.where(rng.random(240) < 0.1, np.nan, rng.integers(1, 6, 240) / 8)
    frame["outcome"], frame["kept"] = rng.choice([0, 1, np.nan], 240), rng.random(240) < 0.9
    return frame


def chosen(frame, repeats, sign=1):
    """The rule, in pandas."""
    frame = frame[frame["kept"]].assign(high=sign * frame["score"], late=frame["day"].rank())
    frame["late"] *= -1 if repeats == "first" else 1
    by = ["high", "late"] if repeats == "max" else ["late", "high"]
    return frame.sort_values([*by, "outcome", "group"], na_position="first").drop_duplicates("id", keep="last")


VISITS = {"groups": "group", "score": "score", "threshold": 0.3, "outcome": "outcome", "where": "kept=true"}


@pytest.mark.parametrize(
    ("repeats", "when", "written"),
    [("first", "at-least", "%d/%m/%Y"), ("last", "at-least", None), ("max", "below", "%Y%m%d")],
)
def test_a_row_is_chosen_alike_on_every_engine(engine, repeats, when, written):
    if engine.spark and repeats != "first":
        pytest.skip("Spark is slow, and the first case takes it through every step")
    frame, settings = visits(), VISITS | {"positive_when": when}
    expected = reading(chosen(frame, repeats, 1 if when == "at-least" else -1), **settings)
    frame = frame.assign(day=frame["day"].dt.strftime(written) if written else frame["day"]).sample(
        frac=1, random_state=1
    )
    found = reading(engine(frame), **settings, id="id", repeats=repeats, order="day")
    assert everything(found) == everything(replace(expected, rows=found.rows))
    assert ledger(found)["repeat"] == frame["kept"].sum() - frame["id"][frame["kept"]].nunique()
    assert "repeats_tied" in [note.code for note in found.notes]


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%Y-%m-%dT%H:%MZ", "%b %d, %Y", "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%s"])
def test_dates_as_people_write_them(written):
    frame = visits()
    found = reading(frame.assign(day=frame["day"].dt.strftime(written)), **VISITS, id="id", repeats="last", order="day")
    assert cells(found) == cells(reading(chosen(frame, "last"), **VISITS))


def test_max_keeps_a_positive_decision_with_its_own_row():
    frame = pd.DataFrame({"id": [1, 1, 1, 2, 2, None, None], "group": list("AABBBAA")})
    frame["decision"] = ["no", "yes", "", "", "no", "no", "no"]
    for rows in (frame, frame[::-1]):
        found = reading(rows, **DECIDED, id="id", repeats="max")
        assert cells(found) == {("A", -1, 1): 1, ("B", -1, 0): 1, ("A", -1, 0): 2}
        assert "repeats_tied" not in [note.code for note in found.notes]


@pytest.mark.parametrize(
    ("usual", "odd", "fault"),
    [
        ("2026-01-31", "", "needs a date or a number"),
        (3.0, np.nan, "needs a date or a number"),
        ("2026-01", "soon", "Write a date as"),
        ("3", "third", "not a number"),
        ("2026-01-31", "03/04/2026", "day-first or month-first"),
    ],
)
def test_an_order_that_cannot_be_read_is_refused(usual, odd, fault):
    frame = visits().assign(kept=True, day=[usual] * 7 + [odd] + [usual] * 232)
    message = refusal(frame, **VISITS, id="id", repeats="first", order="day")
    assert "'day'" in message and "row 7" in message and fault in message


@pytest.mark.parametrize(
    "settings", [{}, {"id": "id"}, {"id": "id", "repeats": "keep"}, {"id": "day", "repeats": "last"}]
)
def test_an_order_that_chooses_nothing_is_refused(settings):
    assert "--order" in refusal(visits(), **VISITS, order="day", **settings)
