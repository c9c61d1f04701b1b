"""Rows for each stage, filters, impossible dates, and gaps that the whole does not show."""

import numpy as np
import pandas as pd
import pytest
from support import page_one, summary_of, text_in

import fairreport

STAGES = ["Applied", "Tested", "Hired"]
FUNNEL = {"groups": "sex", "decision": "stage", "stages": STAGES, "positive_is": "benefit"}
NYC = {"profiles": "nyc-ll144"}


def simulated(people=600):
    random = np.random.default_rng(0)
    place = random.choice(3, people, p=[0.5, 0.3, 0.2])
    return pd.DataFrame({"id": range(people), "sex": [*"FM"] * (people // 2), "place": place}).assign(
        stage=np.array(STAGES)[place]
    )


def stage_rows(first=0):
    people = simulated()
    return pd.concat(people[people.place >= place].assign(stage=STAGES[place]) for place in range(first, 3))


def counted(stopped, **settings):
    rows = [(*key, stage, n) for key, counts in stopped.items() for stage, n in zip(STAGES, counts, strict=True)]
    return fairreport.audit(pd.DataFrame(rows, columns=["sex", "job", "stage", "n"]), count="n", **FUNNEL | settings)


def card_results(audit, folder):
    fairreport.write_report(audit, folder, format="md")
    return (folder / "model-card.md").read_text().split("### Results")[1]


@pytest.mark.parametrize("settings", [{}, {"id": "id"}, {"id": "id", "repeats": "keep"}])
@pytest.mark.parametrize("first", [0, 1])
def test_rows_for_each_stage_are_refused_and_led_to_max(settings, first):
    with pytest.raises(fairreport.FairReportError, match=r"Use (id='id' with )?repeats='max'"):
        fairreport.audit(stage_rows(first), **FUNNEL, **settings)


def test_merged_rows_are_not_called_excluded():
    rows = stage_rows()
    audit = fairreport.audit(rows, **FUNNEL, **NYC, id="id", repeats="max")
    assert f"600 used, none excluded; {len(rows) - 600} repeated rows merged" in page_one(audit)
    assert "Left out of every table" not in summary_of(audit)


def test_a_summary_of_applications_says_so():
    audit = fairreport.audit(simulated().assign(id=np.arange(600) % 200), **FUNNEL, **NYC, id="id", repeats="keep")
    assert "not people. The 600 applications came from 200" in summary_of(audit)


@pytest.mark.parametrize(("condition", "is_told"), [("stage!=Tested", True), ("id>5", False)])
def test_a_filter_on_what_is_audited_is_on_page_one(condition, is_told):
    audit = fairreport.audit(simulated(), **FUNNEL, where=condition)
    assert ("the very thing that is audited" in page_one(audit)) == is_told


@pytest.mark.parametrize(("selected", "hides"), [(120, True), (74, False), (30, True)])
def test_leaving_out_the_highest_rate_can_hide_a_low_ratio(selected, hides):
    frame = pd.DataFrame({"race": [*"ABC"], "n": [5000, 3000, 150], "hired": [2000, 1190, selected]})
    settings = {"groups": "race", "count": "n", "positives": "hired", "positive_is": "benefit"}
    audit = fairreport.audit(frame, **settings, **NYC, leave_out_small="Too few")
    assert [row.hides_low_ratio for row in audit.compliance[0].categories] == [False, False, hides]


def test_a_gap_at_one_step_in_one_job_is_called_outside():
    early, late = (2000, 1200, 800), (800, 2400, 800)
    stopped = {("F", "A"): early, ("M", "A"): late, ("F", "B"): late, ("M", "B"): early}
    audit = counted(stopped, within="job")
    assert "This gap is outside the limit" in (text := page_one(audit))
    assert "Outside the limit" in text.split("“Tested”? (Where job is “A”.)")[1][:60]
    assert "the gap in getting to “Tested” is outside the limit" in text_in(audit)


def test_the_card_gives_the_steps_and_the_periods(tmp_path):
    early, late = (2000, 1200, 800), (800, 2400, 800)
    results = card_results(counted({("F", "A"): early, ("M", "A"): late}), tmp_path / "steps")
    assert "| From “Applied” to “Tested” | ▲ Outside the limit |" in results
    low, high = (2000, 1200, 800), (2000, 400, 1600)
    stopped = {("F", "2024-06-01"): high, ("M", "2024-06-01"): low, ("F", "2025-06-01"): low, ("M", "2025-06-01"): high}
    results = card_results(counted(stopped, period="job", every="year"), tmp_path / "periods")
    assert "| 2025 | ▲ Outside the limit |" in results and "result by sex is: ▲ Outside" in results


@pytest.mark.parametrize(
    ("dates", "since", "lacking", "is_planned"),
    [
        ({"data_from": "2024", "data_to": "2025"}, "spring 2024", set(), False),
        ({}, "1 March 2026", set(), True),
        ({}, "2031-01-01", {"in_use_since"}, True),
        ({}, "30 February 2025", {"in_use_since"}, False),
        ({"data_to": "2026-01"}, "31/12/2024", {"data_dates", "period"}, False),
        ({"data_from": "2025-06", "data_to": "2025-03"}, "2024", {"data_dates", "period"}, False),
    ],
)
def test_impossible_dates_do_not_pass(dates, since, lacking, is_planned):
    model = {"date": "2025-12-01", "data_from": "2025-01", "data_to": "2025-06"} | dates
    profiles = ["nyc-ll144", "us-employment"]
    audit = fairreport.audit(simulated(), **FUNNEL, profiles=profiles, model=model, filing={"in_use_since": since})
    absent = {item.code for annex in audit.compliance for item in annex.checklist if not item.present}
    assert absent & {"in_use_since", "data_dates", "period"} == lacking
    assert ("Planned start of use" in summary_of(audit)) == is_planned
