"""Many attributes make many cells, which are handled all at once. That must change no figure."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fairreport
from fairreport.analysis.study.disclosure.rows import Rows, kinds_of
from fairreport.analysis.study.disclosure.spanning import cannot_leak
from fairreport.analysis.study.disclosure.subtraction import leaks
from fairreport.inputs import table
from fairreport.inputs.arrays import encode, numbered
from fairreport.inputs.tally import runs


def figures(frame, settings):
    audit = fairreport.audit(frame, positive_is="benefit", **{"groups": ["a", "b"]} | settings)
    stored = json.loads(audit.to_json(), parse_float=lambda text: pytest.approx(float(text), rel=1e-8, abs=1e-12))
    plain = json.loads(audit.to_json())
    del stored["provenance"]["created"], plain["provenance"]["created"]
    return stored, plain


@pytest.mark.parametrize(
    "settings",
    [
        {"score": "score", "threshold": 0.5, "outcome": "partly", "within": "branch"},
        {"score": "holes", "threshold": 0.5, "decision": "decision", "outcome": "outcome", "weight": "weight"},
        {"score": "tied", "threshold": 0.5, "outcome": "partly", "groups": ["a", "b", "branch"]},
    ],
)
def test_visiting_each_cell_gives_the_same_audit_as_one_pass(settings, monkeypatch):
    random, rows = np.random.default_rng(0), 1500
    a, b, branch = random.integers(0, 2, (3, rows))
    score = (random.random(rows) ** (1 + a)).round(3)
    frame = pd.DataFrame({"a": a, "b": b, "branch": branch, "score": score, "weight": random.lognormal(0, 0.4, rows)})
    frame = frame.assign(outcome=(random.random(rows) < score) * 1, decision=(score > 0.48) * 1)
    frame["tied"] = (score * 15).round() / 15
    frame = frame.assign(partly=frame["outcome"].mask(frame.index < 200), holes=frame["score"].mask(frame.index < 99))
    by_cell = figures(frame, settings)[0]
    monkeypatch.setattr(runs, "_ALWAYS_FEW", 0)
    monkeypatch.setattr(table, "_THREADS_FROM", 0)
    assert figures(frame, settings)[1] == by_cell


def test_what_is_proved_safe_has_no_leak():
    random, seen = np.random.default_rng(1), set()
    for _ in range(150):
        codes = random.integers(0, 3, (3, random.integers(20, 250)))
        tables = [Rows(one, np.empty(3)) for one in codes]
        for one, other in combinations(codes, 2):
            shown = random.random(9) < 0.8
            tables.append(Rows(np.where(shown[3 * one + other], 3 * one + other, -1), np.empty(9)))
        totals, people, _ = kinds_of(tables, random.choice([0.5, 1, 1, 2], codes.shape[1]))
        seen.add((cannot_leak(totals, people, 4), bool(leaks(totals, people, 4, 10**7))))
    assert seen >= {(True, False), (False, True)}
    assert (True, True) not in seen


@pytest.mark.parametrize(("columns", "size"), [(2, 3), (3, 1000), (9, 1000)])
def test_combinations_are_numbered_in_order(columns, size):
    codes = np.random.default_rng(2).integers(0, size, (columns, 200)).repeat(2, axis=1)
    expected = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    assert numbered(codes, [size] * columns).tolist() == expected.tolist()
    assert numbered(codes[:, expected.argsort()], [size] * columns).tolist() == sorted(expected)


@pytest.mark.parametrize("distinct", [7, 10_000])
def test_runs_by_key_hold_their_cells_scores(distinct):
    random = np.random.default_rng(3)
    values, key_of = np.sort(random.integers(0, distinct, (600, 4))) * 0.5, random.integers(-1, 5, 600)
    cells = runs.Runs.of_sorted(runs.SortedScores(values.ravel()), np.arange(601) * 4)
    for key, (run,) in enumerate(cells.by(key_of, 6)):
        expected, people = np.unique(values[key_of == key], return_counts=True)
        assert (run.values.tolist(), run.people.tolist()) == (expected.tolist(), people.tolist())


@pytest.mark.parametrize("last", ["Y", "", "No", "é", "0", None])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_a_long_column_of_single_letters_keeps_each_text(last, kind):
    chunks = [pa.array(["N", "Y"] * 50_002, kind)[3:], pa.array([], kind), pa.array(["N", last], kind)]
    codes, texts = encode(column := pa.chunked_array(chunks))
    assert texts.take(codes).equals(column.fill_null("").cast(pa.large_string()).combine_chunks())
