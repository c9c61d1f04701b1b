"""What a caller in Python hands over, and is told."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import DECIDED, FILES, clean_frame, monthly, reading, sizes
from support import run

import fairreport
from fairreport.settings import resolve

FRAME = clean_frame().sample(frac=1, random_state=0)
ARRAYS = {"score": FRAME["score"], "outcome": FRAME["repaid"].to_numpy(), "threshold": 0.5, "positive_is": "benefit"}


def counts(audit):
    return [(one.name, [(group.name, group.n, group.selected) for group in one.groups]) for one in audit.attributes]


@pytest.mark.parametrize(
    "groups_of",
    [
        lambda series: series,
        lambda series: [series],
        lambda series: series.rename(None).astype("category"),
        lambda series: {"group": series.to_numpy()},
        lambda series: {"group": series.tolist()},
        lambda series: series.to_numpy(),
        lambda series: pa.array(series),
        pl.from_pandas,
    ],
)
def test_groups_as_values_need_no_data(groups_of):
    audit = fairreport.audit(groups=groups_of(FRAME["group"]), **ARRAYS)
    assert counts(audit) == [("group", [("Métis", 20, 9), ("White", 25, 10)])]


def test_groups_as_values_beside_columns():
    half = pd.Series(np.arange(45) % 2, FRAME.index, name="half")
    expected = fairreport.audit(FRAME.assign(half=half), groups=["group", "half"], **ARRAYS)
    assert counts(fairreport.audit(FRAME, groups=["group", half], **ARRAYS)) == counts(expected)
    with pytest.raises(fairreport.FairReportError, match="index of 'half' differs"):
        fairreport.audit(FRAME, groups=half.sort_index(), **ARRAYS)
    with pytest.raises(fairreport.FairReportError, match="45 values, but the table has 44 rows"):
        fairreport.audit(groups={"half": half.to_numpy()[1:]}, **ARRAYS)
    with pytest.raises(fairreport.FairReportError, match="no column 'score'"):
        fairreport.audit(groups=half, **ARRAYS | {"score": "score"})


def test_python_strings_that_the_first_sample_misses():
    groups = np.array(["A", "B", None, np.nan] * 5_000, object)
    groups[[1, 2, 3]] = "rare", 7, pd.NA
    frame = pd.DataFrame({"group": pd.Series(groups, dtype=object), "decision": np.arange(20_000) % 2})
    assert sizes(reading(frame, **DECIDED)) == {None: 9_999, "7": 1, "A": 5_000, "B": 4_999, "rare": 1}


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [
        (pd.Period("2026-03"), "2026-03", "2026-03"),
        (pd.Period("2026Q2"), "2026Q2", "2026Q2"),
        (pd.Period("2026"), "2026", "2026"),
        (pd.Period("2026-01-07", "W"), "2026-01-05", "2026-01-11"),
        (pd.Period("2026Q1", "Q-MAR"), "2025-04-01", "2025-06-30"),
    ],
)
def test_a_period_is_a_date(period, start, end):
    settings = {"groups": "group", "positive_is": "harm", "model": {"data_from": period, "data_to": period}}
    model = resolve(None, settings).model
    assert (model.data_from, model.data_to) == (start, end)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "Use id='customer_id' with repeats='keep' to audit"),
        ({"positive_is": None}, "positive_is='benefit' or positive_is='harm'"),
        ({"groups": None}, "groups=COLUMN"),
        ({"decision": None, "score": "month", "cost_ratio": 2}, "`score` needs `threshold`, the cut-off"),
        ({"groups": "row"}, "as in bins={'row': [25,45]}"),
        ({"groups": "it's --group"}, 'no column "it\'s --group"'),
        ({"where": "month>7"}, "after where='month>7'."),
    ],
)
def test_errors_name_keywords(changes, said):
    settings = {"groups": "group", "decision": "decision", "positive_is": "benefit"} | changes
    with pytest.raises(fairreport.FairReportError) as caught:
        fairreport.audit(monthly().assign(row=range(600)), **settings)
    assert said in str(caught.value)
    assert "--" not in str(caught.value).replace("it's --group", "")


def test_the_command_line_names_flags():
    done = run(
        "audit", FILES / "clean.csv", "--group", "group", "--score", "score", "--positive-is", "harm", "--cost-ratio", 2
    )
    assert "--score needs --threshold" in done.output
