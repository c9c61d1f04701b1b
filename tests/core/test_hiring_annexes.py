"""The hiring annexes by job and stage, the categories that are left out, and the public summary."""

import re
from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from conftest import ROOT
from scipy.stats import fisher_exact
from support import (
    AS_RACE_AND_SEX,
    FUNNEL,
    HIRED,
    STAGES,
    applicants,
    carried_by,
    from_selections,
    run,
    summary_of,
    text_in,
    text_of,
    without_pictures,
)

import fairreport

NYC = {"profiles": "nyc-ll144"}
BOTH = {"profiles": ["nyc-ll144", "us-employment"]}
FILED = {
    "model": {"name": "Sorter", "date": "2025-12-01", "data_source": "Simulated records", "author": "An analyst"},
    "filing": {
        "auditor": "An outside firm",
        "auditor_independent": True,
        "data_explanation": "Every application.",
        "in_use_since": "2025-06-01",
        "test_data": True,
        "test_data_reason": "The tool is new.",
        "test_data_method": "It was drawn at random.",
    },
}


def annex_text(audit):
    presentation = audit.presentation.model_copy(update={"sections": ("annexes",)})
    only_annexes = audit.model_copy(update={"presentation": presentation})
    return text_of(
        re.search(r'<section aria-labelledby="annexes">.*?</section>', without_pictures(only_annexes), re.S)[0]
    )


def test_a_published_audit_is_reproduced_with_one_setting(data):
    counts = {"decision": "selected", "count": "n", "leave_out_small": "Under 2%"}
    audit = fairreport.audit(data / "nyc_published_counts.csv", **HIRED | counts, **NYC)
    races = ["Asian", "Black or African American", "Hispanic or Latino", "White", "Two or More Races"]
    published = {"Female": 1, "Male": 0.98} | dict(zip(races, [1, 0.9, 0.91, 0.95, 1], strict=True))
    for sex, ratios in (("Female", [1, 0.83, 0.9, 0.93]), ("Male", [0.96, 0.9, 0.88, 0.93, 0.97])):
        published |= {f"{sex} × {race}": ratio for race, ratio in zip(races, ratios, strict=False)}
    rows = audit.compliance[0].categories
    assert {row.name: round(row.impact_ratio.value, 2) for row in rows if not row.left_out} == published
    assert "0.884" in (text := annex_text(audit)) and not re.search("Outside|Within|Inconclusive|[▲●◆]", text)


def test_a_category_that_is_left_out_takes_its_intersections_with_it():
    groups = {(race, sex): (400, 1000) for race in "AB" for sex in "FM"} | {("C", "F"): (3, 3), ("C", "M"): (1, 9)}
    audit = from_selections(groups, leave_out={"C": "too few"}, **NYC | AS_RACE_AND_SEX)
    rows = {row.name: row for row in audit.compliance[0].categories}
    assert [name for name, row in rows.items() if row.left_out] == ["C", "C × F", "C × M"]
    assert (rows["C × F"].rate, rows["A × M"].impact_ratio.value, rows["C × M"].hides_low_ratio) == (1, 1, True)
    assert audit.attributes[2].benchmark == "A × F"


def test_exactly_two_percent_stays_in_and_with_all_left_out_there_is_no_ratio():
    rows = from_selections(
        {"A": (400, 961), "B": (9, 20), "C": (9, 19)}, leave_out_small="few", **NYC | AS_RACE_AND_SEX
    ).compliance[0]
    assert [row.left_out for row in rows.categories] == [None, None, "few"]
    audit = from_selections(
        {f"G{n}": (4 + n % 3, 12) for n in range(51)}, leave_out_small="few", **BOTH | AS_RACE_AND_SEX
    )
    assert {row.impact_ratio.reason for row in audit.compliance[0].categories} == {"left_out"}
    assert "left out" in annex_text(audit) and len(audit.compliance[1].impact) == 50


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"leave_out_small": "few"}, "belongs to"),
        *(({"leave_out_small": one, **NYC}, "a reason") for one in (" ", True)),
    ],
)
def test_leaving_out_needs_the_profile_and_a_reason(settings, message):
    with pytest.raises(fairreport.FairReportError, match=message):
        from_selections({"A": (5, 10), "B": (5, 10)}, **settings)


def test_people_of_unknown_category_bound_each_rate():
    audit = from_selections({"A": (30, 100), "B": (60, 100), "Unknown": (10, 50)}, **NYC | AS_RACE_AND_SEX)
    row = audit.compliance[0].categories[0]
    assert (row.lowest_rate, row.highest_rate) == (30 / 150, 80 / 150)
    assert "20.0% to 53.3%" in annex_text(audit)


@pytest.mark.parametrize(("seed", "side"), [(0, "benefit"), (1, "harm")])
def test_each_job_and_stage_has_the_tables_that_its_own_audit_would(seed, side):
    frame, settings = applicants(seed=seed), {"positive_is": side, "leave_out_small": "few", **NYC}
    tables = fairreport.audit(frame, **FUNNEL | settings, within="job").compliance[0].tables
    assert {table.job for table in tables} == {None, "Cook", "Driver", "Porter", ""}

    def figures(rows):
        ratios = (row.impact_ratio.value and round(row.impact_ratio.value, 12) for row in rows)
        return {
            r.name: (r.assessed, r.favoured, r.left_out, x) for r, x in zip(rows, ratios, strict=True) if r.assessed
        }

    for job, stage in [("Driver", None), ("Cook", "Screened"), (None, "Met"), ("", "Met")]:
        own = frame[frame["job"].replace({"Chief taster": ""}).fillna("") == job] if job is not None else frame
        alone = own.assign(hired=own["stage"].isin(STAGES[STAGES.index(stage or "Offer") :]))
        alone = fairreport.audit(alone, **HIRED | settings)
        found = [table for table in tables if (table.job, table.stage) == (job, stage)]
        assert [table.unknown for table in found] == [one.missing for one in alone.attributes]
        assert figures([row for table in found for row in table.categories]) == figures(alone.compliance[0].categories)


def test_a_named_category_is_left_out_only_of_jobs_where_it_is_under_two_percent():
    annex = fairreport.audit(applicants(), **HIRED, within="job", leave_out={"D": "few"}, **NYC).compliance[0]
    drivers = next(table for table in annex.tables if (table.job, table.attribute) == ("Driver", "race"))
    assert [row.left_out for row in (*annex.categories, *drivers.categories) if row.name == "D"] == ["few", None]


def test_every_jobs_scoring_rate_is_of_the_whole_samples_median():
    frame = applicants(400).assign(score=lambda it: np.arange(400) % 97 + 30 * (it["job"] == "Driver"))
    scored = {"decision": None, "score": "score", "threshold": "median"}
    audit = fairreport.audit(frame, **HIRED | scored, within="job", **NYC)
    drivers = next(table for table in audit.compliance[0].tables if (table.job, table.attribute) == ("Driver", "sex"))
    above = frame[(frame["job"] == "Driver") & (frame["score"] > frame["score"].median())]
    assert {row.name: row.favoured for row in drivers.categories} == dict(above["sex"].value_counts())
    assert "median of the whole sample" in summary_of(audit)
    split = {"decision": None, "count": "n", "positives": "hired", "threshold": "median"}
    audit = fairreport.audit(frame.assign(n=1), **HIRED | split, within="job", **NYC)
    assert "Scoring rate" in summary_of(audit) and "whole sample" not in summary_of(audit)


def test_the_jobs_tables_tell_nothing_but_decisions_by_sex_and_race_in_the_first_column():
    frame, random = applicants(), np.random.default_rng(3)

    def audited():
        others = {name: random.integers(0, 2, len(frame)) for name in ("good", "site", "veteran")}
        table = frame.assign(**others, score=random.random(len(frame)))
        more = {"groups": ["sex", "race", "veteran"], "within": ["job", "site"], "outcome": "good", "score": "score"}
        return fairreport.audit(table, **HIRED | more, outcome_positive=1, **NYC)

    one, other = audited(), audited()
    assert one.compliance[0].tables == other.compliance[0].tables != ()
    assert "Chief taster" not in one.to_json()
    small = [row for level in one.attribute("race").strata[0].levels for row in level.groups if row.name in "CD"]
    assert small and all(row.suppressed for row in small)


@pytest.mark.parametrize("profiles", [["us-employment"], ["us-employment", "nyc-ll144"]])
def test_employment_tests_each_job_and_step_against_its_own_highest_and_shows_no_small_group(profiles):
    frame = applicants()
    audit = fairreport.audit(frame, **FUNNEL, within="job", profiles=profiles)
    tests = [*audit.compliance[0].impact, *audit.compliance[0].impact_by_part]
    assert {test.stage for test in tests} == {None, *STAGES[1:]} and "Porter" in {test.level for test in tests}
    assert not any("D" in (test.group, test.against) for test in tests)
    reached = frame["stage"].map(STAGES.index)
    for test in tests if "nyc-ll144" in profiles else ():
        inside = reached >= (STAGES.index(test.stage) - 1 if test.stage else 0)
        inside &= frame["job"].fillna("Not recorded") == test.level if test.level else True
        passed = reached >= STAGES.index(test.stage or "Offer")
        sides = [passed[inside & (frame[test.attribute] == name)] for name in (test.group, test.against)]
        assert min(map(len, sides)) >= 10 and test.rate == sides[0].mean() <= sides[1].mean() == test.against_rate
        assert test.fisher_p == pytest.approx(fisher_exact([[one.sum(), (~one).sum()] for one in sides])[1])
    assert "Race: the test across every job (Mantel-Haenszel), from “Applied” to “Screened”" in annex_text(audit)


def test_berkeleys_shortfall_within_departments_is_a_surplus(data):
    settings = {"groups": "sex", "decision": "admitted", "count": "applicants", "within": "department"}
    audit = fairreport.audit(data / "berkeley_counts.csv", **HIRED | settings, profiles="us-employment")
    assert audit.compliance[0].impact[0].shortfall_at_pooled_rate > 0
    assert "Women ÷ Men 557 541.64 −15.36 +1.235" in annex_text(audit)
    by_department = {test.level: test.against for test in audit.compliance[0].impact_by_part}
    assert by_department == dict(zip("ABCDEF", ["Women", "Women", "Men", "Women", "Men", "Women"], strict=True))


@pytest.mark.parametrize(("side", "shortfall"), [("benefit", "38.00"), ("harm", "−38.00")])
def test_requisitions_too_small_to_show_still_count_in_the_shortfall(side, shortfall):
    settings = {"groups": "group", "decision": "decision", "count": "n", "within": "unit", "positive_is": side}
    table = ROOT / "tests/conclusions/cases/small_requisitions.csv"
    audit = fairreport.audit(table, **settings, profiles="us-employment")
    assert audit.attributes[0].strata[0].gaps[0].mantel_haenszel.breslow_day is None
    text = annex_text(audit)
    assert f"Women ÷ Men 94 132.00 {shortfall} −5.160" in text and "too few people to show two groups" in text


def test_of_many_jobs_the_report_lists_those_that_matter_and_the_workbook_has_all(tmp_path):
    rows = [(f"R{job:02}", sex, hired, 20 + job) for job in range(70) for sex in "FM" for hired in (0, 1)]
    frame = pd.DataFrame(rows, columns=["job", "sex", "hired", "n"])
    frame.loc[(frame["job"] == "R05") & (frame["sex"] == "F"), "n"] = [50, 0]
    audit = fairreport.audit(frame, **HIRED | {"groups": "sex"}, count="n", within="job", **BOTH)
    text, page = annex_text(audit), text_in(audit)
    assert set(re.findall(r"R\d\d", text)) == {"R05", "R67", "R68", "R69"}
    assert "The other 66 are in the public summary" in text and "Of 70 comparisons, 1 is under" in text
    assert len(set(re.findall(r"R\d\d", page))) < 20 and "55 more are in the workbook" in page
    book = openpyxl.load_workbook(fairreport.write_report(audit, tmp_path, format="xlsx")[0], read_only=True)
    assert [book[name].max_row for name in book.sheetnames if "by job" in name] == [141, 71]
    assert len(set(re.findall(r"R\d\d", text_of(summary_of(audit))))) == 70


@pytest.mark.slow
@pytest.mark.usefixtures("pango")
def test_the_summary_holds_what_the_rule_asks_for_and_nothing_else(tmp_path):
    frame = applicants(jobs=("Cook", "<i>Driver</i>")).assign(good=lambda it: it.index % 2)
    private = {"marking": "Confidential", "notes": "Call the lawyers.", "outcome": "good", "outcome_positive": 1}
    audit = fairreport.audit(frame, **HIRED, within="job", leave_out_small="Too few", **BOTH, **FILED, **private)
    fairreport.write_report(audit, tmp_path / "report", format="json,summary")
    unknown = f"Assessed, of unknown sex {frame['sex'].isna().sum()}"
    wanted = ["1 December 2025", "Simulated records", "Every application.", "1 June 2025", "An outside firm", unknown]
    wanted += ["The tool is new.", "It was drawn at random.", "Too few", "by sex and race: Cook", "Job: <i>Driver</i>"]
    wanted += [f"{row.impact_ratio.value:.3f}" for row in audit.compliance[0].categories if row.impact_ratio.value]
    ours = "recommend|outside the|within|inconclusive|limit|four-fifths|chance|range|draft|confidential|lawyers|analyst"
    page, paper = tmp_path / "report/summary.html", tmp_path / "report/summary.pdf"
    assert [one for one in wanted if one not in text_of(page.read_text("utf-8"))] == []
    assert [one for one in wanted if one not in " ".join(carried_by(paper).split())] == []
    assert [re.findall(f"{ours}|<script|outcome", carried_by(path), re.I) for path in (page, paper)] == [[], []]
    assert pypdf.PdfReader(paper).attachments == {}

    fairreport.build_site(tmp_path / "report", tmp_path / "site")
    assert not list((tmp_path / "site").rglob("summary*"))
    fairreport.write_report(fairreport.audit(frame, **HIRED, **NYC), tmp_path / "report", format="json")
    assert not page.exists() and not paper.exists()


def test_the_summary_is_a_draft_while_an_item_is_missing():
    html = summary_of(fairreport.audit(applicants(), **HIRED, **NYC, model=FILED["model"]))
    assert "(draft)</title>" in html and "Draft: not for publication." in text_of(html)
    assert "An independent auditor" in html and "The source of the data" not in html


def test_the_summary_counts_the_people_who_were_left_out():
    frame = applicants(400).assign(year=[2024] * 30 + [2025] * 370, hired=lambda it: it["hired"].mask(it.index >= 380))
    audit = fairreport.audit(frame, **HIRED, **NYC, where="year == 2025")
    for text in (text_of(summary_of(audit)), annex_text(audit)):
        assert "Left out of every table: year is not “2025” 30 Left out of every table: no decision 20" in text


def test_the_summary_gives_the_dates_of_the_data():
    audit = fairreport.audit(applicants(400), **HIRED, **NYC, model={"data_from": "2026-01", "data_to": "2026-11"})
    assert "Dates of the data January 2026 to November 2026" in text_of(summary_of(audit))


@pytest.mark.parametrize(
    ("settings", "missing"),
    [
        ({"leave_out_small": "Too few", "model": FILED["model"] | {"date": date.today()}}, []),
        ({"leave_out_small": "TBD"}, ["leave_out"]),
        ({"leave_out_small": "Too few", "leave_out": {"D": "n/a"}}, ["leave_out"]),
        ({"model": FILED["model"] | {"date": date.today() + timedelta(3)}}, ["audit_date"]),
    ],
)
def test_a_placeholder_for_a_reason_or_a_date_to_come_keeps_the_summary_a_draft(settings, missing):
    audit = fairreport.audit(applicants(), **HIRED, **NYC, **FILED | settings)
    assert [item.code for item in audit.compliance[0].checklist if not item.present] == missing
    assert ("Draft: not for publication" in summary_of(audit)) == bool(missing)


@pytest.mark.parametrize("side", ["benefit", "harm"])
def test_stages_that_are_a_harm_are_headed_by_who_stayed_short(side):
    text = annex_text(fairreport.audit(applicants(300), **FUNNEL | {"positive_is": side}, **BOTH))
    assert ("Did not reach Offer number (rate)" in text) == ("Rate of not going on" in text) == (side == "harm")


@pytest.mark.parametrize("profiles", [["us-employment"], BOTH["profiles"]])
def test_a_hidden_job_is_called_withheld_only_if_no_table_has_it(profiles):
    rows = [("A", sex, race, 1500, 750) for sex in "MF" for race in "XY"]
    rows += [("B", "M", "X", 40, 30), ("B", "F", "X", 40, 5), ("B", "M", "Y", 9, 8), ("B", "F", "Y", 9, 0)]
    rows += [("C", "M", "X", 9, 9), ("C", "F", "X", 9, 0)]
    frame = pd.DataFrame(rows, columns=["job", "sex", "race", "n", "hired"])
    counts = {"groups": ["sex", "race"], "count": "n", "positives": "hired", "positive_is": "benefit"}
    text = text_in(fairreport.audit(frame, **counts, within="job", profiles=profiles))
    assert ("see New York City’s tables" in text) == ("figures are withheld" not in text) == ("nyc-ll144" in profiles)
    assert "or is hidden to protect a small group in it or in another" in text


def test_withheld_outcomes_and_a_total_without_the_small_groups_are_named_so(tmp_path):
    frame = pd.DataFrame({"sex": [*"FM"] * 100, "race": [*"AABB"] * 49 + [*"ACCD"], "hired": [1, 0, 0, 1, 0] * 40})
    frame["good"] = frame.index % 3 == 0
    audit = fairreport.audit(frame, **HIRED, outcome="good", **NYC)
    text, (book,) = text_in(audit), fairreport.write_report(audit, tmp_path, format="xlsx")
    assert "Unknown or withheld outcomes" in carried_by(book) and "Unknown outcomes" not in carried_by(book)
    assert text.count("Outcome not known") == text.count("Outcome not known or withheld") > 0
    assert "All 200" in text and "All but the small groups 197" in text


def test_too_many_jobs_to_print_still_give_the_page(tmp_path, monkeypatch):
    monkeypatch.setattr("fairreport.render.narrative.hiring.new_york.MOST_PRINTED_JOBS", 2)
    with pytest.raises(fairreport.FairReportError, match=r"Post summary\.html"):
        fairreport.write_report(
            fairreport.audit(applicants(), **HIRED, within="job", **NYC), tmp_path, format="summary"
        )
    assert [path.name for path in tmp_path.glob("summary*")] == ["summary.html"]


def test_a_summary_is_refused_before_any_work_without_the_profile_or_with_a_third_attribute(tmp_path):
    flags = ["audit", tmp_path / "absent.csv", "--decision", "d", "--positive-is", "benefit", "--format", "summary"]
    flags += ["-o", tmp_path / "out", "--group", "a", "--group", "b"]
    assert "--profile nyc-ll144" in run(*flags).output
    assert "only sex, and race" in run(*flags, "--group", "c", "--profile", "nyc-ll144").output
    stored = ROOT / "tests/stored/format-1"
    for name in ("audit.json", "comparison.json"):
        result = run("render", stored / name, "--format", "summary", "-o", tmp_path / "out")
        assert (result.exit_code, "--profile nyc-ll144" in result.output) == (2, True)
    assert not (tmp_path / "out").exists()
