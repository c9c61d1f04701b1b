"""`init` on wide counts, and on stages and tiers."""

import tomllib

import pandas as pd
import pytest
from conftest import ROOT

from fairreport.errors import InputError
from fairreport.inputs import read, starter_settings
from fairreport.settings import Layout, resolve


@pytest.fixture
def started(tmp_path):
    """The settings that `init` writes for a table, and a function that reads it by them."""

    def start(table, edit=lambda text: text):
        pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
        text = edit(starter_settings(tmp_path / "table.csv", Layout(), tmp_path))
        (tmp_path / "audit.toml").write_text(text, encoding="utf-8")
        return tomllib.loads(text), lambda: read(
            tmp_path / "table.csv", resolve(tmp_path / "audit.toml", {"positive_is": "benefit"})
        )

    return start


@pytest.mark.parametrize(
    ("count", "positives", "threshold"),
    [
        ("applicants", "selected", None),
        ("# of Applicants", "# of Applicants Selected", None),
        ("n", "n_hired", None),
        ("Total assessed", "Scored above median", "median"),
    ],
)
def test_wide_counts_are_ready_to_audit(started, count, positives, threshold):
    table = {
        "Sex": ["Male", "Female", "Male", "Female", "Total"],
        "Job": ["Cook", "Cook", "Driver", "Driver", ""],
        count: ["1,390", "1,181", "100", "100", "2,771"],
        "Not selected": [723, 626, 50, 60, 1459],
        positives: [667, 555, 50, 40, 1312],
        "Selected %": [48, 47, 50, 40, 47],
        "Selection rate": [0.48, 0.47, 0.5, 0.4, 0.47],
    }
    values, reading = started(table)
    assert (values["count"], values["positives"], values.get("threshold")) == (count, positives, threshold)
    assert values["within"] == ["Job"]
    tally = reading().tally
    assert (tally.count.sum(), tally.count[tally.decision == 1].sum()) == (2771, 1312)


@pytest.mark.parametrize("more", [{"approved": [0, 1] * 6}, {"customer_id": range(12)}, {"score": range(12)}])
def test_peoples_own_counts_are_no_wide_table(started, more):
    table = {"sex": [*"FFMM"] * 3, "applications": range(5, 17), "offers": range(12), **more}
    assert "positives" not in started(table)[0]


@pytest.mark.parametrize(
    ("title", "order"),
    [
        ("status", ["Applied", "Phone Screen", "Interview", "Final Interview", "Offer", "Hired"]),
        ("outcome", ["application_review", "assessment", "onsite", "offer_accepted"]),
        ("fit", ["Low", "Medium", "High"]),
        ("risk_level", ["very low risk", "low risk", "moderate risk", "high risk", "very high risk"]),
        ("result", ["Tier 3", "Tier 2", "Tier 1"]),
        ("tier", ["3", "2", "1"]),
        ("stage", ["Round 1", "Round 2", "Round 10"]),
    ],
)
def test_stages_and_tiers_are_put_in_order(started, title, order):
    values, reading = started({"sex": [*"FM"] * 2 * len(order), title: sorted(order * 4)})
    assert (values["decision"], values["stages"]) == (title, order)
    assert reading().decision_yes == (order[-1],)


def test_an_input_that_runs_from_low_to_high_is_no_decision(started):
    values, _ = started({"sex": [*"FM"] * 6, "education": ["low", "medium", "high"] * 4, "y": [0, 0, 1, 1] * 3})
    assert values["decision"] == "y" and "stages" not in values


def test_values_that_are_no_stage_are_recoded_or_left_to_the_user(started):
    table = pd.read_csv(ROOT / "tests/inputs/files/stages.csv")
    values, reading = started(table)
    assert values["stages"] == ["Applied", "Interview", "Hired"]
    assert values["recode"] == {"stage": {"Rejected": "Applied"}}
    with pytest.raises(InputError, match="holds 'Withdrew', which --stage does not list"):
        reading()
    assert started(table, lambda text: text.replace('# where = ["', 'where = ["'))[1]().rows.used == 36

    stages = ["Applied", "Interview", "Hired", "Rejected at interview", "Rejected", "Not hired", "Offer declined"]
    table = {"sex": [*"FM"] * 9, "stage": [*stages, "Withdrew", "Offer withdrawn", *stages, "Hired", "Applied"]}
    values, reading = started(table, lambda text: text.replace('# where = ["', 'where = ["'))
    unplaced = dict.fromkeys([*stages[4:], "Offer withdrawn"], "WHICH STAGE?")
    assert values["recode"] == {"stage": {"Rejected at interview": "Interview", **unplaced}}
    assert values["where"] == ["stage!=Withdrew"]
    with pytest.raises(InputError, match="which --stage does not list"):
        reading()


@pytest.mark.parametrize("decided", [{"selected": [1, 2, 3, 200, 100]}, {"hired": ["yes", "no", "no", "yes", "no"]}])
def test_the_suggested_reference_has_the_most_people_not_the_most_rows(started, decided):
    table = {"sex": ["Female"] * 3 + ["Male"] * 2, "count": [10, 20, 30, 400, 500], **decided}
    values, _ = started(table, lambda text: text.replace("# reference =", "reference ="))
    assert values["reference"] == {"sex": "Male"}
