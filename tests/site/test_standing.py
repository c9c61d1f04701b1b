"""What the index and a model's page say of each model."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from site_support import INCONCLUSIVE, OUTSIDE, QUARTERS, WITHIN, flags, page, rows, selecting, store
from support import from_selections, text_of

import fairreport
from fairreport.render.charts.drawing import drawing_of
from fairreport.render.narrative.site.record import Ends, Gap, Point, record_of
from fairreport.render.narrative.site.standing import Model, Published, end_of
from fairreport.render.report import Report
from fairreport.stats.intervals import Z


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model_of(dated, newest=None, today="2027-01-01"):
    """`dated` maps a date to a record, an audit, or the number selected."""
    audits = []
    for day, one in dated.items():
        one = selecting(one) if isinstance(one, int) else one
        record = record_of(Report(one), ()) if isinstance(one, fairreport.Audit) else one
        audits.append(Published(replace(record, created="2026-12-31"), day, day, day, ()))
    return Model("Cards", "cards", audits, (), end_of(newest or day), date.fromisoformat(today))


def damage(folder, content="{"):
    Path("audits", folder).mkdir(parents=True, exist_ok=True)
    Path("audits", folder, "audit.json").write_text(content, encoding="utf-8")


def test_the_worst_come_first_and_only_a_sound_pass_is_green():
    for name, selected in {"Fine": WITHIN, "Unsure": INCONCLUSIVE, "Bad": OUTSIDE, "Worst": 2000}.items():
        store(name, selected, name, "2026-12-31", owner=f"{name} team")
    store("Stale", WITHIN, "Stale", "2025-06-30")
    store("Broken/2026-09-30", WITHIN, "Broken", "2026-09-30")
    damage("Broken/2026-12-31")
    found = rows()
    assert [(name, *row[0]) for name, row in found.items()] == [
        ("Worst", "outside"),
        ("Bad", "outside"),
        ("Broken", "unreadable"),
        ("Stale", "overdue"),
        ("Unsure", "inconclusive"),
        ("Fine", "within"),
    ]
    assert [name for name, row in found.items() if 'class="verdict within"' in row[2]] == ["Fine"]
    assert found["Bad"][1].startswith("Bad team ▲ Outside the limit Ratio 0.57 B: 40 in 100 A: 70 in 100")
    assert "30 June 2025 18 months old" in found["Stale"][1]
    assert "5 of 6 models need attention" in page()
    for slug in ("stale", "broken"):
        assert "verdict within" not in page(f"models/{slug}").partition("Every audit")[0]


def test_dates_are_ordered_by_the_day_on_which_they_end():
    store("a", WITHIN, "Cards", "2026Q1")
    store("b", OUTSIDE, "Cards", "2026-12-31")
    assert flags()["Cards"][0] == "outside"


def test_a_damaged_audit_is_traced_to_its_model_and_counts_unless_it_is_known_to_be_old():
    for name in ("Cut", "Old", "Undated"):
        store(f"{name}/2026-q3", WITHIN, name, "2026-09-30")
    store("elsewhere", WITHIN, "Cut", "2026-12-31")
    whole = Path("audits/elsewhere/audit.json").read_text(encoding="utf-8")
    damage("elsewhere", whole[: whole.index('"attributes"')])
    for folder in ("Old/2026-q1", "Undated/latest", "Never read/2026-q3"):
        damage(folder)
    assert flags() == {name: ["unreadable"] for name in ("Cut", "Undated", "Never read")} | {"Old": ["within"]}
    assert "Old/2026-q1/audit.json is damaged" in page("models/old")


@pytest.mark.parametrize("layout", ["{date}/{model}", "{model}/{date}", "{date}/{model}/report"])
def test_unnamed_audits_are_told_apart_and_dated_by_their_folders(layout):
    store(layout.format(date="2026-q4", model="cards"), OUTSIDE)
    store(layout.format(date="2026-q4", model="loans"), WITHIN)
    store(layout.format(date="2026-q3", model="cards"), WITHIN, created="2099-02-01T00:00:00Z")
    assert flags() == {"cards": ["outside", "worse"], "loans": ["within"]}


def test_a_pass_on_other_people_does_not_replace_a_failure_of_the_same_date():
    store("a", OUTSIDE, "Cards", "2026-12-31")
    store("b", selecting(WITHIN, where="n>0"), "Cards", "2026-12-31", created="2099-02-01T00:00:00Z")
    assert flags() == {"Cards": ["outside"]}


@pytest.mark.parametrize(
    ("dates", "newest", "today", "overdue"),
    [
        (["2026-01-01"], "2026-12-31", "2027-01-01", None),
        (["2025-12-31"], "2026-12-31", "2027-01-01", "year"),
        (QUARTERS[:3], "2026-12-31", "2027-01-01", None),
        (QUARTERS[:2], "2026-12-31", "2027-01-01", "intervals"),
        (["2025-12", "2026-01"], "2026-02-28", "2027-01-01", None),
        (["2025-12", "2026-01"], "2026-03-31", "2027-01-01", "intervals"),
        (["2026-06-29", "2026-06-30"], "2026-09-30", "2027-01-01", None),
        (QUARTERS, "2026-12-31", "2028-06-30", "abandoned"),
    ],
)
def test_overdue(dates, newest, today, overdue):
    assert model_of(dict.fromkeys(dates, WITHIN), newest, today).overdue == overdue


@pytest.mark.parametrize(
    ("selected", "move", "since"),
    [
        ([4000, 3950], ("unclear", None), "2026-03-31"),
        ([6900, 4000, 3000], ("worse", "2026-06-30"), "2026-06-30"),
        ([4000, 6900, 4000], ("worse", "2026-06-30"), "2026-09-30"),
        ([6900, 6800, 6700, 6600], ("worse", "2026-03-31"), None),
        ([4000, 6900], ("better", "2026-03-31"), None),
        ([4000], ("untested", None), None),
    ],
)
def test_which_way_a_model_moves_and_since_when_it_is_outside(selected, move, since):
    model = model_of(dict(zip(QUARTERS, selected, strict=False)))
    assert (model.move[:2], model.outside_since) == (move, since)


def test_a_steady_gap_is_seldom_called_worse_however_many_groups_there_are():
    draw, plain = np.random.default_rng(0), record_of(Report(selecting(OUTSIDE)), ())

    def noisy():
        ends = np.exp(np.log(0.7) + 0.05 * (draw.normal(size=(6, 1)) + np.array([0, -Z, Z]))).tolist()
        gaps = (
            Gap("group", str(n), "A", "demographic_parity", "outside", Ends(*one), Ends(None, None, None))
            for n, one in enumerate(ends)
        )
        return replace(plain, points=(Point(None, "outside", tuple(gaps)),))

    moves = [model_of({day: noisy() for day in QUARTERS}).move.direction for _ in range(400)]
    assert 0 < moves.count("worse") <= 0.05 * len(moves)


def test_the_chart_draws_the_small_group_that_failed_and_leaves_room_for_a_missed_quarter():
    large = {name: (7000 + n, 10000 + n) for n, name in enumerate("ABCDEF")}
    audits = [from_selections(large | {"Few": (selected, 900)}) for selected in (630, 630, 300)]
    model = model_of(dict(zip([*QUARTERS[:2], QUARTERS[3]], audits, strict=True)))
    drawn = drawing_of(Report(audits[-1]), "history", audits[-1].attribute(), "demographic_parity", model.history)
    few = sorted((row["x"], row["outside"]) for row in drawn.spec["datasets"]["rows"] if row["group"] == "Few ÷ F")
    assert [outside for _, outside in few] == [False, False, True]
    assert np.diff([x for x, _ in few]) == pytest.approx([91, 184])


def test_a_models_page_draws_the_intersection_that_failed_marks_the_lead_and_names_changed_settings():
    for place, (selected, settings) in enumerate([(3500, {}), (2600, {"min_ratio": 0.85})]):
        cells = {
            ("A", "X"): (3500, 5002),
            ("A", "Y"): (3500, 5000),
            ("B", "X"): (3500, 5000),
            ("B", "Y"): (selected, 5000),
        }
        store(str(place), from_selections(cells, **settings), "Cards", QUARTERS[place])
    fairreport.build_site("audits")
    text = text_of(html := page("models/cards"))
    assert "This model has been outside the limit since 30 June 2026." in text
    assert "The lead criterion: demographic parity" in text
    assert "30 June 2026. min_ratio went from 0.8 to 0.85." in text
    assert "30 June 2026 B × Y ÷ A × X 0.74" in text
    assert len(re.findall("<figure>", html)) == 3


def monthly(first, selected, **settings):
    """One audit with a period for each month from `first`."""
    months = pd.period_range(first, periods=len(selected), freq="M").astype(str)
    cells = [
        (f"{month}-15", group, decision, n if decision else people - n)
        for month, chosen in zip(months, selected, strict=True)
        for group, n, people in (("A", 7000, 10001), ("B", chosen, 10000))
        for decision in (0, 1)
    ]
    table = pd.DataFrame(cells, columns=["date", "group", "decision", "n"])
    counted = {"groups": "group", "decision": "decision", "count": "n", "positive_is": "benefit"}
    return fairreport.audit(table, **counted, period="date", **settings)


def test_a_history_joins_audits_and_periods_and_the_newest_account_of_a_period_counts():
    model = model_of(
        {
            "2025-12-31": OUTSIDE,
            "2026-03": monthly("2026-01", [OUTSIDE, OUTSIDE, WITHIN]),
            "2026-05": monthly("2026-03", [OUTSIDE] * 3),
        }
    )
    assert [one.date for one in model.history] == ["2025-12-31", *(f"2026-0{month}" for month in range(1, 6))]
    assert {one.verdict for one in model.history} == {"outside"}
    assert (model.outside_since, model.move.direction) == ("2025-12-31", "unclear")


def test_one_audit_with_periods_has_a_date_a_trend_and_a_chart_unless_its_report_is_short():
    drift = [WITHIN] * 10 + [5000, OUTSIDE]
    store("a", monthly("2026-01", drift), "Cards")
    found, text, _ = rows()["Cards"]
    assert found == ["outside", "worse"]
    assert "since November 2026 Ratio 0.57 B: 40 in 100 A: 70 in 100" in text
    assert re.search("Getting worse from (November|December) 2026", text)
    assert "outside the limit in 2 of 12 results" in page("models/cards")
    assert Path("site/models/cards/2026-12/index.html").is_file()
    store("a", monthly("2026-01", drift, sections=["people"]), "Cards")
    assert rows()["Cards"][0][0] == "outside"
    assert "<figure>" not in page("models/cards")
    assert "2026-03" not in Path("site/.fairreport-site.json").read_text(encoding="utf-8")


def test_a_pass_that_is_no_all_clear_or_drops_a_failing_attribute_is_to_review():
    store("a", monthly("2026-01", [WITHIN] * 5 + [OUTSIDE] + [WITHIN] * 6), "Blip")
    store("b/1", OUTSIDE, "Narrowed", "2026-12-30")
    by_other = {"other": [*"AABB"], "yes": [1, 0] * 2, "n": [7000, 3000] * 2}
    store(
        "b/2",
        fairreport.audit(by_other, groups="other", decision="yes", count="n", positive_is="benefit"),
        "Narrowed",
        "2026-12-31",
    )
    assert flags() == {"Blip": ["review"], "Narrowed": ["review"]}
    assert "last audited by group, this model was outside" in page("models/narrowed")


def test_a_stray_date_does_not_make_an_old_model_new():
    table = pd.DataFrame({"date": ["2024-06"] * 2 + ["2024-07"] * 2 + ["2028-06"], "group": [*"ABABA"]})
    table["n"], table["yes"] = [9000] * 4 + [1], [5000] * 4 + [1]
    given = {"groups": "group", "positives": "yes", "count": "n", "positive_is": "benefit", "period": "date"}
    store("a", fairreport.audit(table, **given), "Old")
    store("b", WITHIN, "New", "2026-12-31")
    assert flags() == {"Old": ["overdue"], "New": ["within"]}


def test_newer_quarters_replace_older_months_and_a_run_outside_can_pass_between_groups():
    months, quarters = monthly("2026-01", [OUTSIDE] * 6), monthly("2026-04", [OUTSIDE] * 6, every="quarter")
    model = model_of({"2026-06": months, "2026-Q3": quarters})
    assert [one.date for one in model.history] == ["2026-01", "2026-02", "2026-03", "2026-Q2", "2026-Q3"]
    assert model_of({"2026-04": monthly("2026-01", [OUTSIDE] * 2 + [9500] * 2)}).outside_since == "2026-01"
