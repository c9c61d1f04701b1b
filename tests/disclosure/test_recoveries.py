"""Each way in which a person could once be read from a report is tried again, on every format."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reader_of_reports import curves_of, exposed, in_the_figures, rows_of, steps_of
from support import SCORED, carried_by, from_counts, from_selections, page_one, simulated, text_in

import fairreport

CASES = Path(__file__).with_name("cases")
STAFF, TEAMS, RARE = (pd.read_csv(CASES / f"{name}.csv") for name in ("staff", "nested_teams", "rare_groups"))
PAY = {"amount": "pay", "positive_is": "benefit"}
SCORES = {"score": "score", "threshold": 0.5, "outcome": "outcome", "positive_is": "benefit"}
EVERY_FORMAT = {"audit.json", "index.html", "report.pdf", "model-card.md", "tables.xlsx"}


@pytest.fixture
def files(tmp_path, pango):
    """All the text in each file of an audit's report."""

    def written(audit, formats="json,html,pdf,md,xlsx"):
        paths = fairreport.write_report(audit, tmp_path / str(len(list(tmp_path.iterdir()))), format=formats)
        return {path.name: carried_by(path) for path in paths}

    return written


def giving(texts, value):
    """The files that hold this number, to five digits or more."""

    def gives(text):
        numbers = {one.replace(",", "") for one in re.findall(r"\d[\d,]{4,}(?:\.\d+)?|0\.\d{4,}", text)}
        return any(abs(float(one) - value) <= 0.51 * 10.0 ** -min(len(one.partition(".")[2]), 6) for one in numbers)

    return {name for name, text in texts.items() if gives(text)}


def totals(table):
    return sum(row.n * row.mean_amount.value for row in table.shown_groups)


def test_the_total_by_race_less_the_total_by_sex_is_nobodys_pay(files):
    audit = fairreport.audit(STAFF, groups=["sex", "race"], **PAY)
    sex, race, both = audit.attributes
    assert totals(race) - totals(sex) == pytest.approx(0, abs=1e-3)
    assert [len(one.shown_groups) for one in (sex, race, both)] == [2, 3, 6]
    assert "The figures leave out 1 person, so that nobody can be singled out" in page_one(audit)
    texts, white = files(audit), STAFF.pay[STAFF.race == "White"]
    assert giving(texts, white.mean()) == giving(texts, 187_654.32) == set()
    assert giving(texts, white[1:].mean()) >= EVERY_FORMAT - {"model-card.md"}


def test_one_blank_outcome_does_not_give_that_persons_amount(files):
    frame = STAFF[1:].assign(cost=lambda staff: staff.pay * (0.6 + staff.score))
    frame.loc[5, "cost"] = None
    audit = fairreport.audit(frame, groups=["sex", "race"], outcome="cost", **PAY)
    for row, mask in rows_of(audit, frame):
        figures, known = row.amounts, frame[mask].dropna()
        rest = (
            row.n * row.mean_amount.value
            - figures.known * figures.mean_actual.value / figures.actual_to_predicted.value
        )
        assert rest == pytest.approx(row.mean_amount.value * (row.n - figures.known), abs=1e-3)
        assert figures.actual_to_predicted.value == pytest.approx(known.cost.sum() / known.pay.sum(), rel=0.02)
    known = frame[frame.sex == frame.sex[5]].dropna()
    assert giving(files(audit, "json,xlsx"), known.cost.sum() / known.pay.sum()) == set()


def test_no_step_of_a_sweep_or_histogram_holds_a_few_people(tmp_path):
    audit = fairreport.audit(STAFF, groups=["sex", "race"], **SCORES)
    steps = steps_of(curves_of(audit, STAFF[1:]))
    assert len(steps) > 30 and exposed(steps) is None
    fairreport.write_report(audit, tmp_path, format="html,xlsx")
    sheet = pd.read_excel(tmp_path / "tables.xlsx", "Sweep", engine="openpyxl")
    explorer = re.search(
        r'<script type="application/json">(.*?)</script>', (tmp_path / "index.html").read_text("utf-8")
    )
    counts = [rows["Selected"] for _, rows in sheet.groupby(["Attribute", "Group"])]
    counts += [group["selected"] for group in json.loads(explorer[1])["groups"]]
    assert len(counts) > 5
    assert all(np.diff(pd.Series(own).dropna().sort_values().unique()).min() >= 10 for own in counts)


def test_one_attributes_sweep_less_anothers_does_not_give_an_undrawn_group():
    frame = STAFF[1:].copy()
    frame.loc[frame.index[:25], "race"] = "Native"
    audit = fairreport.audit(frame, groups=["sex", "race"], **SCORES)
    sex, race = (
        np.array([one.selected for one in table.sweep.groups], float).sum(axis=0) for table in audit.attributes[:2]
    )
    natives = np.unique((sex - race)[np.isfinite(sex - race)])
    assert audit.attribute("race").group("Native").n == 25
    assert natives[0] == 0 and natives[-1] == 25 and np.diff(natives).min() >= 10
    # The attribute that the report is about keeps its curves.
    assert min(len(one.steps) for one in audit.attribute().sweep.groups) > 20


def test_a_division_less_its_teams_is_nobodys_pay(files):
    audit = fairreport.audit(TEAMS, groups="sex", within=["division", "team"], **PAY)
    rows = list(rows_of(audit, TEAMS))
    assert exposed([mask for _, mask in rows]) is None and len(rows) >= 12
    assert audit.rows.used == len(TEAMS)
    texts, women = files(audit), TEAMS[TEAMS.sex == "Women"]
    needed = [women.pay[women[column] == name].mean() for column, name in [("team", "Inside"), ("team", "Field")]]
    assert set.intersection(*(giving(texts, mean) for mean in needed)) == set()
    assert not any("Head of sales" in text for text in texts.values())


def test_nested_attributes_give_nobody_away():
    audit = fairreport.audit(TEAMS, groups=["division", "team"], **PAY)
    division, team = audit.attributes[:2]
    assert exposed([mask for _, mask in rows_of(audit, in_the_figures(audit, TEAMS))]) is None
    assert division.group("Sales").n == team.group("Inside").n + team.group("Field").n


def test_the_only_person_in_a_group_keeps_their_other_attributes(files):
    audits = [
        fairreport.audit(
            RARE.assign(disability=RARE.disability.mask(RARE.sex == "Trans woman", own)),
            groups=["sex", "disability"],
            **SCORES,
        )
        for own in ("Has a disability", "No disability")
    ]
    listed = [[row.name for row in audit.attributes[2].groups] for audit in audits]
    assert listed[0] == listed[1] == [f"{a} × {b}" for a in ("Men", "Women") for b in sorted(set(RARE.disability))]
    assert exposed([mask for _, mask in rows_of(audits[0], RARE)]) is None
    texts = files(audits[0])
    assert texts.keys() == EVERY_FORMAT and not any(
        re.search("Trans woman|Agender ×|Nonbinary ×", one) for one in texts.values()
    )
    assert "3 groups by sex are too small to show (Agender, Nonbinary and values too rare to name)" in page_one(
        audits[0]
    )


def test_an_empty_cell_and_a_small_one_look_alike():
    cells = {(a, b): (20, 5, 5, 20) for a in "ABC" for b in "FM"}
    empty, small = (
        from_counts(cells | {("C", "F"): own}).attributes[2].group("C × F") for own in [(0,) * 4, (1, 0, 0, 1)]
    )
    assert empty == small and small.suppressed


def test_free_text_and_a_top_share_name_nobody(files):
    frame = simulated(600, {"A": 0, "B": -1})
    remarks = [f"my own words {number}" for number in range(12)]
    frame.loc[:13, "group"] = [*remarks, "My own words 0 ", "none"]
    audit = fairreport.audit(frame, **SCORED | {"threshold": "top:5%"})
    last = frame.score.nlargest(30).min()
    assert audit.attribute().unnamed == 13 and audit.attribute().smaller_groups.n == 14
    assert ((frame.score >= audit.cutoff.value) == (frame.score >= last)).all() and audit.cutoff.value not in set(
        frame.score
    )
    assert not any("my own words" in text.lower() for text in files(audit).values())


@pytest.mark.parametrize(
    ("scores", "threshold", "when", "stored"),
    [
        ([0.1, 0.4937, 0.5121, 0.9], "top:50%", "at-least", 0.5),
        ([0.1, 0.9057, 0.9058, 0.99], "top:50%", "at-least", 0.90575),
        ([0.1, 0.4937, 0.5, 0.9], "top:50%", "at-least", 0.495),
        ([311, 642, 655, 800], "median", "at-least", 650),
        ([311, 642, 655, 800], "top:50%", "at-most", 650),
        (np.float32([0.1, 0.2999, 0.3001, 0.9]), "median", "at-most", 0.3),
        ([1, 4, 4, 9] * 10, "median", "at-least", 5),
        ([3, 4, 4, 5] * 10, "median", "at-least", 4),
    ],
)
def test_a_cut_off_by_rank_is_the_roundest_that_decides_alike(scores, threshold, when, stored):
    frame = pd.DataFrame({"score": np.tile(scores, 1), "group": "A"})
    frame = pd.concat([frame, frame.iloc[[0, -1] * 3], frame.iloc[[0, -1] * 20].assign(group="B")])
    settings = {"score": "score", "threshold": threshold, "positive_when": when, "positive_is": "benefit"}
    assert fairreport.audit(frame, groups="group", **settings).cutoff.value == stored


def test_people_who_are_set_aside_still_count_in_the_verdict():
    """Nine women with no recorded race were all refused, and without them the gap is not outside the limit."""

    def audited(race):
        cells = {("Men", "X"): (150, 300), ("Men", "Y"): (150, 300), ("Women", "X"): (15, 40), ("Women", "Y"): (15, 40)}
        return from_selections(cells | {("Women", race): (0, 9)} if race != "none" else cells)

    audit = audited(None)
    assert (audited("none").attributes[0].verdict, audit.attributes[0].verdict) == ("inconclusive", "outside")
    assert audit.attributes[0].group("Women").n == 80
    assert audit.checks[3].figures == {"unrecorded": 9, "people": 689}


def test_a_gap_that_rests_on_a_few_hidden_people_is_reported_without_figures():
    frame = pd.DataFrame({"sex": ["Men", "Women"] * 200, "race": np.repeat(["X", "Y"], 200)})
    frame["pay"] = np.random.default_rng(0).normal(50_000, 500, 400) - 130 * (frame.sex == "Women")
    few = pd.DataFrame({"sex": "Women", "race": [None] * 9, "pay": 46_000.0})
    audit = fairreport.audit(pd.concat([frame, few]), groups=["sex", "race"], **PAY)
    gap = audit.attribute("sex").comparisons[0].criteria.demographic_parity
    assert (gap.verdict, gap.ratio.value, gap.worse_off, audit.verdict) == ("outside", None, "Women", "outside")
    assert "Their figures are withheld" in page_one(audit)


def test_a_few_people_with_no_group_are_in_no_total():
    def stored(cells):
        audit = from_counts({"A": (60, 10, 20, 70), "B": (50, 15, 25, 60), None: cells})
        return audit.model_dump(exclude={"provenance"})

    assert stored((2, 0, 0, 0)) == stored((0, 1, 1, 0))


def test_one_odd_row_costs_one_cell_and_no_finding(data):
    counts = pd.read_csv(data / "berkeley_counts.csv")
    odd = pd.concat([counts, pd.DataFrame([[None, "Men", "no", 1]], columns=counts.columns)])
    names = dict(zip(("within", "groups", "decision", "count"), counts.columns, strict=True))
    audit = fairreport.audit(odd, **names, positive_is="benefit")
    strata = audit.attribute().strata[0]
    assert sum(len(level.shown_groups) for level in strata.levels) == 11 and strata.gaps[0].pattern == "reverses"
    assert strata.gaps[0].mantel_haenszel.rate_ratio.value == pytest.approx(1.0583, abs=1e-3)
    assert audit.rows.used == 4527


def test_no_more_of_compas_is_hidden_than_it_takes(data):
    settings = {"score": "decile_score", "threshold": 5, "outcome": "two_year_recid", "positive_is": "harm"}
    frame = pd.read_csv(data / "compas.csv")
    audit = fairreport.audit(frame, groups=["race", "sex"], within="age_cat", **settings)
    shown = [mask for _, mask in rows_of(audit, frame)]
    assert exposed(shown) is None
    everything = rows_of(
        fairreport.audit(frame, groups=["race", "sex"], within="age_cat", min_group=1, **settings), frame
    )
    hidden = [mask for row, mask in everything if row.values and not any(mask.equals(other) for other in shown)]
    assert hidden and all(exposed([*shown, mask]) is not None for mask in hidden)


@pytest.mark.parametrize("kind", ["decisions", "amounts"])
def test_figures_pooled_over_levels_cannot_be_solved_for_an_odd_row(kind):
    """The odd row trades places with one in the level that is hidden to cover it, and nothing may change."""
    frame = simulated(600, {"A": 0, "B": -0.5}).assign(level=["x", "x", "y"] * 200)
    settings = SCORED if kind == "decisions" else {"groups": "group", "amount": "score", "positive_is": "benefit"}
    inside = frame[(frame.group == "B") & (frame.level == "y")]

    def pooled(row):
        audit = fairreport.audit(
            frame.assign(level=frame.level.mask(frame.index == row, "z")), **settings, within="level"
        )
        assert audit.attribute().strata[0].levels[1].group("B").suppressed
        return audit.attribute().strata[0].gaps

    for one, other in zip(pooled(inside.score.idxmin()), pooled(inside.score.idxmax()), strict=True):
        assert (one.value, one.coverage, one.mantel_haenszel) == (other.value, other.coverage, other.mantel_haenszel)


def test_a_level_that_is_hidden_still_has_its_finding():
    frame = simulated(2000, {"A": 0, "B": 0}).assign(level=["x", "x", "y"] * 666 + ["x", "x"])
    frame.loc[(frame.group == "B") & (frame.level == "y"), "score"] *= 0.3
    frame.loc[0, ["group", "level"]] = ["B", None]
    audit = fairreport.audit(frame, **SCORED, within="level")
    assert audit.attribute().strata[0].levels[1].group("B").suppressed
    assert ("y", "B") in [(found.figures.get("level"), found.worse_off) for found in audit.findings]


def test_a_design_is_not_fitted_to_someone_who_is_set_aside():
    def means(cost):
        frame = STAFF.assign(cost=STAFF.pay.mask(STAFF.index == 0, cost))
        designs = {
            "task": "amount",
            "legitimate": ["outcome"],
            "non_legitimate": ["score"],
            "learners": ["glm"],
            "folds": 0,
        }
        found = fairreport.compare_designs(
            frame, groups=["sex", "race"], outcome="cost", positive_is="harm", designs=designs
        )
        return [row.mean_amount.value for row in found.model("glm/MU").audit.attribute("sex").groups]

    assert means(1_000) == pytest.approx(means(900_000), rel=1e-9)


def test_a_verdict_that_a_few_people_tip_says_so_and_does_not_give_their_decisions():
    def audited(selected):
        cells = {("W", "M"): (500, 1000), ("W", "F"): (500, 1000), ("B", "M"): (2, 15), ("B", "F"): (2, 15)}
        return from_selections(cells | {("B", None): (selected, 9)})

    one, other = (audited(selected).attributes[0].comparisons[0].criteria.demographic_parity for selected in (8, 9))
    assert one == other and (one.verdict, one.tipped) == ("inconclusive", True)
    assert "Counting them changes a result for people in group “B”" in page_one(audited(9))


def test_a_group_that_is_wholly_set_aside_is_reported_once():
    audit = from_selections({("W", "M"): (500, 1000), ("W", "F"): (500, 1000), ("B", "M"): (0, 6), ("B", None): (0, 6)})
    assert [(found.code, found.group) for found in audit.findings] == [("withheld_gap", "B")]
    assert "does not clearly differ" not in text_in(audit).partition("By other")[0]


def test_the_blanks_of_two_attributes_do_not_meet_in_one_person():
    frame = simulated(400, {"A": 0, "B": 0}).assign(sex=["F", "M"] * 200, group=np.repeat(["A", "B"], 200))
    frame.loc[[*range(0, 24, 2), 200], "score"] = None
    lost = fairreport.audit(frame, **SCORED | {"groups": ["group", "sex"]}).rows.lost
    assert len({row.attribute for row in lost}) == 1 and sum(row.lost for row in lost) == 13


@pytest.mark.parametrize("threshold", ["top:100", "top:10%", "median"])
def test_a_known_total_does_not_give_the_decisions_of_people_who_are_set_aside(threshold):
    frame = simulated(1000, {"A": 0, "B": -0.3})
    frame.loc[:2, "group"] = "Rare"
    high, low = (
        fairreport.audit(
            frame.assign(score=frame.score.mask(frame.index < 3, score)),
            **SCORED | {"threshold": threshold},
        )
        for score in (0.9999, 0.0001)
    )
    assert (high.cutoff, high.attribute().groups) == (low.cutoff, low.attribute().groups)
