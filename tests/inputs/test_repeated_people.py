"""Noticing people who have several rows. The rule's cases run on every engine, in test_input_engines.py."""

import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import DECIDED, monthly, reading, rule, suspected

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
    with pytest.raises(RepeatedPeopleError, match=r"--id 'customer_id' with --repeats first .* --where") as caught:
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
