"""An audit with a result for each period, and the trend of each gap."""

import json

import monitoring
import numpy as np
import pandas as pd
import pytest
from monitoring import MONTHS, SETTINGS, applicants
from support import page_one, run, text_in

import fairreport
from fairreport.results.attribute import trend_of

EVEN, GAP = {"A": (500, 1000), "B": (500, 1000)}, {"A": (500, 1000), "B": (300, 1000)}


def monthly(*months, **settings):
    """Each month maps a group to the number selected and the number assessed."""
    rows = [
        (str(month), name, *cells) for month, own in zip(MONTHS, months, strict=False) for name, cells in own.items()
    ]
    frame = pd.DataFrame(rows, columns=["date", "group", "yes", "n"])
    given = {"groups": "group", "positives": "yes", "count": "n", "reference": {"group": "A"}}
    return fairreport.audit(frame, **SETTINGS | given | settings)


def result(audit):
    return audit.verdict, audit.recommendation.action, "".join(one.verdict[0] for one in audit.periods)


@pytest.mark.parametrize(
    "settings",
    [
        {"decision": "approved", "outcome": "repaid"},
        {"amount": "limit"},
        {"score": "limit", "threshold": 3000, "weight": "weight", "cluster": "branch"},
    ],
)
def test_a_period_has_the_figures_of_a_plain_audit_of_its_people(settings):
    frame = applicants(4000, 1).assign(weight=np.arange(4000) % 3 + 1, branch=np.arange(4000) % 50)
    settings = settings | {"groups": "sex", "reference": {"sex": "Women"}, "positive_is": "benefit"}
    audit = fairreport.audit(frame, period="date", every="year", **settings)
    plain = fairreport.audit(frame[frame.date < "2026"], **settings).attribute()
    assert [one.name for one in audit.periods] == ["2025", "2026"]
    for criterion in ("demographic_parity", "equal_opportunity"):
        own, theirs = (one.judgement("Men", "Women", criterion) for one in (audit.periods[0].attribute("sex"), plain))
        assert own.ratio.model_dump() == pytest.approx(theirs.ratio.model_dump())
        assert own.difference.model_dump() == pytest.approx(theirs.difference.model_dump())
    whole = fairreport.audit(frame, **settings).attribute()
    assert [one.measure("demographic_parity").value for one in audit.attribute().groups] == pytest.approx(
        [one.measure("demographic_parity").value for one in whole.groups]
    )


def test_every_period_keeps_the_whole_audits_reference_and_cut_off():
    frame = applicants(6000, 2)
    frame = frame[(frame.sex == "Women") | (frame.date < "2026-12") | (frame.index % 3 == 0)]
    frame = frame.assign(limit=frame.limit * np.where(frame.date >= "2026-12", 2, 1))
    audit = fairreport.audit(frame, groups="sex", score="limit", threshold="median", **SETTINGS)
    last = audit.periods[-1].attribute("sex")
    assert last.reference == "Men" and last.group("Men").n < last.group("Women").n
    assert (
        last.group("Women").selected
        == (frame.query("date >= '2026-12' and sex == 'Women'").limit >= audit.cutoff.value).sum()
    )


def test_a_drift_that_the_whole_hides_is_dated_and_leads_page_one():
    audit = monthly(*[EVEN] * 21, *[GAP] * 3)
    assert result(audit) == ("outside", "revise_model", "w" * 21 + "ooo")
    assert audit.attribute().comparisons[0].criteria.demographic_parity.verdict == "within"
    (trend,) = audit.trends
    assert (trend.direction, trend.since, trend.changed, trend.worse_off) == ("widening", "2026-10", "2026-10", "B")
    assert (trend.before, trend.after) == pytest.approx((0, -0.2))
    text = page_one(audit)
    assert "In December 2026" in text and "outside the limit since October 2026" in text
    assert "averaged 20 in 100, against 0 in 100 before" in text and "January 2025 to December 2026" in text
    assert "A gap by group has been outside the limit since October 2026" in text_in(audit)


def test_a_gap_in_every_period_is_told_on_the_whole_with_its_start():
    audit = monthly(*[GAP] * 6)
    assert [one.code for one in audit.findings] == ["gap", "below_four_fifths"]
    assert "since January 2025, the first period" in page_one(audit) and "not clearly" in page_one(audit)


def test_a_gap_that_came_and_went_is_no_all_clear():
    audit = monthly(*[EVEN] * 5, GAP, *[EVEN] * 6)
    assert result(audit) == ("within", "review", "wwwwwowwwwww") and audit.outside_since is None
    assert "In June 2025" in page_one(audit) and "within it again by July 2025" in page_one(audit)


def test_a_gap_that_has_closed_gets_no_rule_fitted_to_its_past():
    audit = monthly(*[GAP] * 9, *[EVEN] * 3)
    assert result(audit) == ("outside", "review", "ooooooooowww") and audit.trends[0].direction == "narrowing"
    assert "That gap has narrowed" in page_one(audit) and "December 2025, is within the limit" in page_one(audit)


def test_a_change_in_volume_is_no_trend():
    audit = monthly(
        *[{"A": (8000, 10_000), "B": (4000, 10_000)}] * 4, *[{"A": (4000, 10_000), "B": (2000, 10_000)}] * 4
    )
    assert audit.trends[0].direction == "unclear"


def test_a_ratio_that_collapses_has_widened_though_its_difference_shrinks():
    audit = monthly(*[{"A": (1600, 2000), "B": (1200, 2000)}] * 4, *[{"A": (200, 2000), "B": (40, 2000)}] * 4)
    assert (audit.trends[0].direction, audit.trends[0].ratios) == ("widening", pytest.approx((0.75, 0.2)))
    assert "has been 0.20, against 0.75 before" in page_one(audit)


@pytest.mark.parametrize("after", [(100, 350), (550, 900)])
def test_a_gap_that_changes_sides_has_not_narrowed(after):
    audit = monthly(*[{"A": (900, 1000), "B": (550, 1000)}] * 6, *[{"A": (after[0], 1000), "B": (after[1], 1000)}] * 6)
    (trend,) = audit.trends
    assert (trend.direction, trend.changed, trend.since, trend.worse_off) == ("widening", "2025-07", "2025-07", "A")
    assert "the other way" in page_one(audit)


def test_a_month_that_has_only_begun_shows_no_improvement():
    audit = monthly(*[EVEN] * 10, {"A": (600, 1000), "B": (200, 1000)}, {"A": (40, 80), "B": (38, 70)})
    assert (audit.trends[0].direction, audit.outside_since) == ("widening", "2025-11")


def test_a_gap_that_comes_from_when_the_groups_applied_is_said_to():
    audit = monthly(*[{"A": (2800, 4000), "B": (700, 1000)}] * 3, *[{"A": (400, 1000), "B": (1600, 4000)}] * 3)
    assert result(audit) == ("outside", "review", "wwwwww") and "mostly a matter of timing" in page_one(audit)


def test_a_drift_leads_the_intersections_that_it_drags_outside():
    frame = applicants(40_000, 7, np.where(np.arange(24) >= 15, 0.4, 1))
    audit = fairreport.audit(frame, groups=["race", "sex"], decision="approved", **SETTINGS)
    assert (audit.findings[0].code, audit.findings[0].worse_off) == ("period_gap", "Women")


@pytest.mark.parametrize("fault", ["exclusions_even", "direction", "groups_recorded", "blank", "same_decision"])
def test_a_fault_in_the_last_quarter_alone_is_no_all_clear(fault):
    frame = applicants(60_000, 8).astype({"approved": float})
    last = frame.date >= "2026-10"
    if fault == "exclusions_even":
        frame.loc[last & (frame.sex == "Women") & (frame.index % 4 == 0), "approved"] = None
    elif fault == "groups_recorded":
        frame.loc[last & (frame.index % 5 < 3), "sex"] = None
    else:
        frame.loc[last, "approved"] = {"direction": 1 - frame.approved, "blank": None, "same_decision": 0}[fault]
    given = {"groups": "sex", "decision": "approved", "outcome": "repaid", "every": "quarter"}
    audit = fairreport.audit(frame, **SETTINGS | given)
    assert fault in (*audit.periods[-1].failed, audit.periods[-1].why_not) and audit.periods[-1].verdict != "within"
    assert audit.recommendation.action == "check_data" and "cannot say how the model stands now" in page_one(audit)


def test_groups_that_are_small_in_one_period_are_judged_together():
    large = {"A": (7000, 10_000), "B": (7000, 10_000)}
    audit = monthly(*[large | dict.fromkeys("CDEFGH", (700, 1000))] * 3, large | dict.fromkeys("CDEFGH", (0, 9)))
    assert (audit.verdict, audit.periods[-1].attributes[0].smaller_groups.n) == ("outside", None)
    assert "In April 2025, people in the smaller groups are worse off" in page_one(audit)


def test_a_period_whose_figures_are_hidden_still_dates_a_gap():
    table = {"date": ["2025-01"] * 2 + ["2025-02"] * 2 + [None] * 2, "group": [*"AB"] * 3}
    table |= {"n": [1000] * 4 + [1, 1], "yes": [600, 600, 600, 300, 1, 0]}
    audit = fairreport.audit(table, groups="group", positives="yes", count="n", **SETTINGS)
    assert not audit.periods[0].attributes[0].shown_groups and audit.periods[0].verdict == "within"
    assert "In February 2025" in page_one(audit) and "since February 2025, the latest" in page_one(audit)


def test_an_empty_period_has_no_clusters():
    frame = applicants(3000, 9).assign(branch=np.arange(3000) % 50).query("date < '2025-02' or date >= '2026-12'")
    audit = fairreport.audit(frame, groups="sex", decision="approved", cluster="branch", **SETTINGS)
    assert {one.why_not for one in audit.periods[1:-1]} == {"nobody"}


def test_clustered_amounts_of_both_signs_have_no_ratio_to_overflow():
    frame = applicants(600, 9).assign(branch=np.arange(600) % 30, change=lambda rows: rows.limit - 3600)
    given = {"groups": "sex", "amount": "change", "outcome": "cost", "cluster": "branch", "every": "year"}
    audit = fairreport.audit(frame.assign(cost=frame.change + frame.index), **SETTINGS | given)
    assert audit.periods[0].attributes[0].comparisons[0].criteria.predictive_parity.verdict == "not_assessable"


def test_small_periods_together_show_that_a_gap_has_opened():
    audit = monthly(*[{"A": (50, 100), "B": (50, 100)}] * 14, *[{"A": (50, 100), "B": (33, 100)}] * 10)
    assert result(audit) == ("inconclusive", "review", "i" * 24) and audit.trends[0].changed == "2026-03"
    assert "has moved against" in page_one(audit)


def test_an_inconclusive_month_inside_a_run_does_not_restart_it():
    audit = monthly(*[EVEN] * 4, GAP, {"A": (25, 50), "B": (15, 50)}, GAP)
    assert result(audit)[2] == "wwwwoio" and audit.outside_since == "2025-05"


@pytest.mark.parametrize(
    ("last", "why_not", "told"),
    [
        ({"A": (0, 1000), "B": (0, 1000)}, "same_decision", "every group shown got the same result"),
        ({"A": (500, 1000)}, "one_group", "only one group is large enough"),
        ({"B": (500, 1000), "C": (500, 1000)}, "no_reference", "the reference group is too small"),
        ({"A": (2, 4), "B": (1, 3)}, "too_few", "there are too few people"),
    ],
)
def test_a_month_that_cannot_be_judged_is_a_result_and_clears_nothing(last, why_not, told):
    audit = monthly(*[EVEN] * 8, {}, GAP, last)
    assert (audit.verdict, audit.latest_period.name, audit.outside_since) == ("outside", "2025-10", "2025-10")
    assert [one.why_not for one in audit.periods[-3:]] == ["nobody", None, why_not]
    assert f"November 2025 cannot be judged on the main measure: {told}" in page_one(audit)


def test_a_month_that_has_only_begun_neither_clears_a_gap_nor_passes():
    begun = {"A": (10, 20), "B": (10, 20)}
    assert result(monthly(*[EVEN] * 8, GAP, begun))[::2] == ("outside", "wwwwwwwwoi")
    assert result(monthly(*[EVEN] * 8, begun)) == ("inconclusive", "collect_more_data", "wwwwwwwwi")


def test_a_gap_is_not_closed_by_its_group_leaving():
    audit = monthly(*[EVEN | {"C": (500, 1000)}] * 8, EVEN | {"C": (300, 1000)}, EVEN)
    assert result(audit) == ("inconclusive", "review", "wwwwwwwwow")
    assert "has not been shown to be within it since" in page_one(audit) and "shows no figures for" in page_one(audit)


def test_two_groups_on_either_side_of_the_reference_are_followed():
    even, apart = ({"A": (1400, 2000), "B": (1400 - shift, 2000), "C": (1400 + shift, 2000)} for shift in (0, 170))
    audit = monthly(even, apart, *[even] * 8, apart, apart)
    assert audit.outside_since == "2025-11" and audit.findings[0].worse_off == "B"


def test_a_gap_that_opens_in_one_intersection_alone_is_followed():
    frame = applicants(150_000, 6).query("date >= '2026-07'")
    given = {"groups": ["sex", "race"], "decision": "approved", **SETTINGS}
    assert [one.name for one in fairreport.audit(frame, **given).periods[-1].attributes] == ["sex", "race"]
    frame.loc[
        frame.eval("sex == 'Women' and race == 'Asian' and date >= '2026-11'") & (frame.index % 5 < 2), "approved"
    ] = 0
    frame.loc[
        frame.eval("sex == 'Men' and race == 'Asian' and date >= '2026-11'") & (frame.index % 5 < 1), "approved"
    ] = 1
    audit = fairreport.audit(frame, **given)
    assert (audit.outside_since, audit.findings[0].worse_off) == ("2026-11", "Women × Asian")


def test_months_with_no_outcomes_yet_still_warn_of_their_decisions():
    frame = applicants(80_000, 1, np.where(np.arange(24) >= 22, 0.6, 1))
    frame["repaid"] = frame.repaid.where(frame.date < "2026-10")
    audit = fairreport.audit(frame, groups="sex", decision="approved", outcome="repaid", **SETTINGS)
    assert [one.why_not for one in audit.periods[-4:]] == [None, *["no_outcomes"] * 3]
    assert (audit.verdict, audit.recommendation.action, audit.outside_since) == ("inconclusive", "review", None)
    assert "outside the limit since November 2026" in page_one(audit)


def test_people_who_return_each_month_are_whole_people_in_each():
    people = applicants(60, 3)[["sex", "race"]].rename_axis("customer_id").reset_index()
    frame = people.merge(pd.DataFrame({"date": MONTHS.astype(str)}), how="cross")
    frame["approved"] = np.random.default_rng(0).integers(0, 2, len(frame))
    audit = fairreport.audit(frame, groups="sex", decision="approved", id="customer_id", repeats="keep", **SETTINGS)
    assert {sum(row.n for row in one.attribute("sex").groups) for one in audit.periods} == {60}


def test_an_estimated_attribute_is_followed_on_both_estimates():
    frame, random = applicants(20_000, 4, np.where(np.arange(24) >= 21, 0.5, 1)), np.random.default_rng(0)
    share = (frame.sex == "Women") * 0.7 + 0.3 * random.random(len(frame))
    frame = frame.assign(women=share, men=1 - share).drop(columns="sex")
    given = {"groups": "sex", "decision": "approved", "probabilities": {"sex": {"Men": "men", "Women": "women"}}}
    audit = fairreport.audit(frame, **SETTINGS | given | {"every": "quarter"})
    assert audit.outside_since == "2026-Q4" and audit.findings[0].worse_off == "Women"
    assert "In Q4 2026" in page_one(audit) and "Both are outside the limit" in page_one(audit)


def test_the_gate_follows_the_latest_period_and_the_audit_is_stored_whole(tmp_path):
    applicants(30_000, 5, np.where(np.arange(24) == 23, 0.5, 1)).to_csv(data := tmp_path / "data.csv", index=False)
    flags = ["--group", "sex", "--decision", "approved", "--positive-is", "benefit", "--fail-on", "outside"]
    assert run("audit", data, *flags, "--format", "json", "-o", tmp_path).exit_code == 0
    tripped = run(
        "audit", data, *flags, "--period", "date", "--every", "month", "--format", "json,xlsx,md", "-o", tmp_path
    )
    assert tripped.exit_code == 1 and "can be judged, 2026-12, is outside" in tripped.output
    stored = json.loads((tmp_path / "audit.json").read_text())
    assert [one["name"] for one in stored["periods"]] == MONTHS.astype(str).tolist()
    assert run("verify", tmp_path / "audit.json", data).exit_code == 0
    table = fairreport.load(tmp_path / "audit.json").table(kind="periods")
    assert table.query("verdict == 'outside'")[["period", "group"]].to_numpy().tolist() == [["2026-12", "Women"]]


def test_init_offers_a_column_of_dates(tmp_path):
    applicants(300, 1).to_csv(tmp_path / "data.csv", index=False)
    run("init", tmp_path / "data.csv", "-o", tmp_path / "audit.toml")
    assert '# period = "date"' in (tmp_path / "audit.toml").read_text()


def test_settings_that_make_no_sense_are_refused():
    with pytest.raises(fairreport.FairReportError, match="`every` needs `period`"):
        monthly(EVEN, period=None)
    with pytest.raises(fairreport.FairReportError, match="two roles"):
        monthly(EVEN, within="date")


@pytest.mark.slow
def test_24_months_with_no_gap_seldom_raise_an_alarm():
    random = np.random.default_rng(0)

    def alarms(people):
        audit = monthly(*({name: (random.binomial(people, 0.4), people) for name in "AB"} for _ in MONTHS))
        return audit.recommendation.action not in ("keep", "collect_more_data") or any(
            one.changed for one in audit.trends
        )

    assert np.mean([alarms(people) for people in (40, 150, 600) for _ in range(20)]) <= 0.05
    assert all(list(monitoring.dated(7).values())[2:])


def test_a_period_that_hides_a_gaps_figures_is_still_one_that_can_be_judged():
    table = {"date": ["2025-01"] * 2 + ["2025-02"] * 2 + [None] * 2, "group": [*"AB"] * 3}
    table |= {"n": [400, 400, 1000, 1000, 1, 1], "yes": [240, 210, 600, 300, 1, 0]}
    audit = fairreport.audit(table, groups="group", positives="yes", count="n", **SETTINGS)
    assert not audit.periods[0].attributes[0].shown_groups and audit.periods[0].verdict == "inconclusive"
    assert "since February 2025, the latest" in page_one(audit)


@pytest.mark.parametrize("faulty", ["2026-Q3", "2026-Q4"])
def test_a_period_that_has_only_begun_is_checked_and_so_is_the_one_before(faulty):
    frame = applicants(80_000, 8).query("date < '2026-10-04'")
    frame.loc[frame.date.dt.to_period("Q") == faulty, "approved"] = 1 - frame.approved
    audit = fairreport.audit(
        frame, groups="sex", decision="approved", outcome="repaid", **SETTINGS | {"every": "quarter"}
    )
    assert audit.periods[-1].has_only_begun and audit.recommendation.ground == "period_in_doubt"
    assert f"In {faulty[-2:]} 2026, the model’s results run against the outcomes" in page_one(audit)


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
def test_blanks_in_the_last_period_are_checked_for_an_estimated_attribute(engine):
    frame = applicants(40_000, 4).astype({"approved": float})
    share = (frame.sex == "Women") * 0.9 + 0.1 * np.random.default_rng(0).random(len(frame))
    frame.loc[(frame.date >= "2026-10") & (frame.sex == "Women") & (frame.index % 3 == 0), "approved"] = None
    frame = frame.assign(women=share, men=1 - share).drop(columns="sex")
    given = {"groups": "sex", "decision": "approved", "probabilities": {"sex": {"Men": "men", "Women": "women"}}}
    data = frame if engine == "pandas" else pytest.importorskip("duckdb").from_df(frame)
    audit = fairreport.audit(data, **SETTINGS | given | {"every": "quarter"})
    assert (audit.periods[-1].failed, audit.recommendation.ground) == (("exclusions_even",), "period_in_doubt")


@pytest.mark.parametrize(("early", "late"), [(300, 520), (380, 380)])
def test_an_intersections_drift_is_told_though_its_group_is_outside_overall(early, late):
    """The group's own gap has closed, or stays as it was."""
    rows = [
        (
            str(month),
            race,
            sex,
            share * (100 if is_late and cell == "BW" else 500 if race == "A" else late if is_late else early),
            share * 1000,
        )
        for month, is_late in zip(MONTHS, [False] * 10 + [True] * 2, strict=False)
        for cell, share in {"AM": 10, "AW": 10, "BM": 9, "BW": 1}.items()
        for race, sex in [cell]
    ]
    frame = pd.DataFrame(rows, columns=["date", "race", "sex", "yes", "n"])
    audit = fairreport.audit(frame, groups=["race", "sex"], positives="yes", count="n", **SETTINGS)
    assert audit.attribute("race").verdict == audit.periods[-1].verdict == "outside"
    told = next(one for one in audit.findings if (one.code, one.worse_off) == ("period_gap", "B × W"))
    assert trend_of(audit.trends, told).changed == "2025-11" and "November 2025" in page_one(audit)
