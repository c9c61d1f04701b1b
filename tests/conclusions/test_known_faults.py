"""Tables that once led to a wrong conclusion, and sentences that once misled."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from conclusion_cases import CASES, case, conclusion, failed
from conftest import ROOT
from support import AS_RACE_AND_SEX, SCORED, charts_in, from_selections, html_of, page_one, run, simulated, text_in

import fairreport


def test_nobody_selected():
    audit = case("nobody_selected")
    assert (failed(audit), conclusion(audit)) == (["decides"], ("not_assessable", "check_data"))
    assert "Nobody was selected, so there is nothing to compare." in page_one(audit)
    assert "Selected means" not in page_one(audit)


def test_a_coin_toss():
    audit = case("coin_toss")
    assert (failed(audit), conclusion(audit)) == (["decides"], ("inconclusive", "check_data"))


@pytest.mark.parametrize("gate", ["outside", "inconclusive"])
def test_a_backwards_model_trips_both_gates(gate, tmp_path):
    flags = "--group group --decision decision --outcome outcome --count n --positive-is benefit --format json"
    result = run(
        "audit",
        CASES / "backwards.csv",
        *flags.split(),
        "--outcome-positive",
        "GOOD",
        "--fail-on",
        gate,
        "-o",
        tmp_path,
    )
    stored = json.loads((tmp_path / "audit.json").read_text())
    assert (result.exit_code, stored["verdict"], stored["checks"][0]["status"]) == (1, "not_assessable", "failed")
    assert "The check direction failed." in result.stderr


def test_a_backwards_model_blames_no_group():
    frame = simulated(6000, {"Women": -1.5, "Men": 0}).assign(repaid=lambda rows: 1 - rows.repaid, x=range(6000))
    audit = fairreport.audit(frame, **SCORED, outcome_positive=1, features="x", profiles="nyc-ll144")
    assert conclusion(audit) == ("not_assessable", "check_data") and not audit.findings
    assert not re.search(r'"worse_off": "', audit.to_json())
    assert "▲ Outside" not in text_in(audit) and "does not clearly differ" not in text_in(audit)


def test_most_people_have_no_group():
    audit = case("mostly_unrecorded")
    assert (failed(audit), conclusion(audit)) == (["groups_recorded"], ("inconclusive", "check_data"))
    assert "(22.5 in 100)" in page_one(audit) and "15,000 of the 20,000 people have no recorded group" in page_one(
        audit
    )


def test_people_with_no_group_are_treated_worse():
    audit = case("unknown_treated_worse")
    (attribute,) = audit.attributes
    assert failed(audit) == ["groups_recorded"] and "20 against 70 in 100" in page_one(audit)
    assert (attribute.unrecorded.n, attribute.unrecorded.rates.tpr.value) == (5000, 0.2)
    assert [group.name for group in attribute.groups] == ["Black", "White"] and attribute.reference == "Black"
    assert "Not recorded 5,000" in text_in(audit)


def test_blanks_fall_on_one_group():
    audit = case("lopsided_blanks")
    assert (failed(audit), conclusion(audit)) == (["exclusions_even"], ("inconclusive", "check_data"))
    assert "60 in 100 women had no decision" in page_one(audit)
    assert [(row.group, row.lost, row.people) for row in audit.rows.lost] == [("Men", 0, 5000), ("Women", 3000, 5000)]
    assert "Women 5,000 3,000 60.0%" in text_in(audit)


@pytest.mark.parametrize(
    ("name", "rates", "verdict"), [("partial_alarm", [0.7, 0.7], "within"), ("partial_clear", [0.8, 0.68], "outside")]
)
def test_partly_known_outcomes(name, rates, verdict):
    audit = case(name)
    assert ([group.rates.tpr.value for group in audit.attributes[0].groups], audit.verdict) == (
        pytest.approx(rates),
        verdict,
    )
    assert "the rest are assumed to be like those of the same group and decision" in page_one(audit)


def test_women_are_behind_in_every_department():
    audit = case("every_department", within="unit")
    assert conclusion(audit) == ("outside", "revise_model") and audit.findings[0].worse_off == "Women"
    assert audit.attributes[0].strata[0].gaps[0].standardised.value == pytest.approx(-0.15)
    assert "Within the same unit, women were selected" in page_one(audit)


def test_small_requisitions_are_pooled():
    (gap,) = case("small_requisitions", within="unit").attributes[0].strata[0].gaps
    pooled = gap.mantel_haenszel
    assert (gap.group, pooled.observed, pooled.expected) == ("Women", 94, pytest.approx(132))
    assert pooled.z == pytest.approx(-5.16, abs=0.005)


def test_one_row_with_no_department_leaves_the_reversal(data, tmp_path):
    (tmp_path / "odd.csv").write_text((data / "berkeley_counts.csv").read_text().rstrip() + "\n,Men,no,1\n")
    settings = {"groups": "sex", "decision": "admitted", "count": "applicants", "within": "department"}
    audit = fairreport.audit(tmp_path / "odd.csv", positive_is="benefit", **settings)
    (strata,) = audit.attributes[0].strata
    pooled = strata.gaps[0].mantel_haenszel
    assert audit.recommendation.ground == "reverses_in_strata"
    # He is counted in the one department that is hidden to cover him, or the figures could be solved for his decision.
    (cover,) = (level.name for level in strata.levels if len(level.shown_groups) < 2)
    (tmp_path / "covered.csv").write_text((tmp_path / "odd.csv").read_text().replace("\n,Men", f"\n{cover},Men"))
    covered = fairreport.audit(tmp_path / "covered.csv", positive_is="benefit", **settings)
    assert pooled == covered.attributes[0].strata[0].gaps[0].mantel_haenszel
    assert (pooled.observed, pooled.expected, pooled.z) == pytest.approx((557, 541.47, 1.248), abs=0.005)


def test_a_small_minority_leads_the_page():
    audit = case("small_minority")
    assert conclusion(audit) == ("inconclusive", "collect_more_data")
    assert "too few people to tell whether Black people are treated like White people" in page_one(audit)
    assert "The result is settled for Asian people" in page_one(audit)


@pytest.mark.parametrize("profiles", [[], ["nyc-ll144"]])
def test_tiny_groups_are_judged_together(profiles):
    audit = case("many_tiny_groups", profiles=profiles, **AS_RACE_AND_SEX)
    pool = audit.attributes[0].smaller_groups
    assert (audit.verdict, pool.n, pool.selected) == ("outside", 450, 0)
    assert audit.findings[0].worse_off == pool.name and pool not in audit.attributes[0].groups


def test_neither_coding_earns_a_pass():
    assert conclusion(case("approvals_92_85")) == ("within", "review")
    assert case("approvals_92_85", decision_positive=0, positive_is="harm").verdict == "outside"


def test_a_reference_in_the_middle_hides_nothing():
    audit = case("middle_reference")
    assert audit.recommendation.action == "review"
    assert "Black people were selected about three-quarters as often as Asian people." in page_one(audit)


def test_one_gap_gets_one_answer():
    audit = case("chance_and_not")
    assert {finding.figures["p_value"] for finding in audit.findings} == {audit.findings[0].figures["p_value"]}
    assert "is not chance" in page_one(audit) and "be chance" not in text_in(audit)


def test_monthly_rows_are_refused():
    with pytest.raises(fairreport.FairReportError, match=r"customer_id.*repeats="):
        case("monthly_rows")
    assert case("monthly_rows", id="customer_id", repeats="last").rows.used == 200


def test_errors_ten_times_as_large():
    audit, frame = case("errors_differ"), pd.read_csv(CASES / "errors_differ.csv")
    misses = (frame.amount - frame.outcome).abs().groupby(frame.group).mean()
    assert (audit.findings[0].code, audit.findings[0].worse_off, audit.recommendation.action) == (
        "error_gap",
        "Women",
        "review",
    )
    assert audit.attributes[0].comparison("Women").absolute_error.ratio.value == pytest.approx(
        misses.Women / misses.Men
    )


def test_amounts_that_a_ratio_does_not_suit():
    assert case("credit_scores").verdict == "outside"
    assert conclusion(case("centred_scores")) == ("within", "keep")


def test_a_placeholder_hides_a_gap():
    audit, frame = case("placeholder_pay"), pd.read_csv(CASES / "placeholder_pay.csv")
    assert (failed(audit), audit.recommendation.action) == (["no_dominant_value"], "check_data")
    medians = [group.amounts.median for group in audit.attributes[0].groups]
    assert medians == pytest.approx(frame.groupby("group").amount.median().tolist(), rel=0.002)
    assert "999,999 for 16 people" in page_one(audit) and "Median" in text_in(audit)


def test_a_higher_rate_at_the_same_credit_score():
    audit = case("apr", positive_is="harm", features="fico")
    assert audit.recommendation.action == "review"
    assert "With the same inputs, it was 0.32 higher for women than for men." in page_one(audit)
    with pytest.raises(fairreport.FairReportError, match=r"`max_gap` has no effect.*`max_amount_gap`"):
        case("apr", max_gap=0.25)
    assert case("apr", positive_is="harm", max_amount_gap=0.25).verdict == "outside"


@pytest.mark.parametrize("allowed", [False, True])
def test_a_rule_that_leaves_a_small_group_behind_is_no_fix(allowed):
    settings = SCORED | {"groups": "race", "score": "s", "outcome": "y", "allow_group_rules": allowed}
    audit = fairreport.audit(CASES / "untuned_group.csv.gz", **settings)
    assert audit.recommendation.action == "revise_model"
    assert not any(option.fixes for option in audit.attribute().options)
    assert "leave Native people outside the limit" in page_one(audit)


def test_a_screening_tool_is_as_outside_as_without_its_profiles():
    audit = fairreport.audit(config=ROOT / "tests/screening/audit.toml")
    race, first = audit.attribute("race"), audit.findings[0]
    assert (audit.verdict, first.worse_off, first.against) == ("outside", "Black or African American", "White")
    assert [(race.group(name).selected, race.group(name).n) for name in (first.group, "White")] == [
        (136, 420),
        (376, 900),
    ]


def test_a_small_employers_annex_uses_the_highest_rate():
    audit = case("small_employer", profiles="us-employment")
    ratios = {row.group: round(row.ratio.value, 2) for row in audit.compliance[0].impact if row.below_four_fifths}
    assert ratios == {"White": 0.64, "Black": 0.61}
    assert "Asian people number only 28" in text_in(audit)


@pytest.mark.parametrize("groups", [["race"], ["race", "sex"]])
def test_a_band_of_no_width_is_no_rule(data, groups):
    settings = {"groups": groups, "thresholds": {"race": {"African-American": 7}}, "allow_group_rules": True}
    audit = fairreport.audit(data / "compas.csv", config=ROOT / "examples/compas/audit.toml", **settings)
    options = [option for attribute in audit.attributes for option in attribute.options]
    assert all(option.rule.theta or option.unchanged for option in options if option.name == "reject_option")
    assert "less than 0 from" not in text_in(audit)


def test_a_rule_is_printed_whole():
    shifts = dict(
        zip(["White", "Black", "Asian", "Hispanic", "Native", "Arab", "Roma"], np.linspace(0.9, -0.9, 7), strict=True)
    )
    audit = fairreport.audit(simulated(140_000, shifts), **SCORED, allow_group_rules=True)
    rule = audit.recommendation.rule
    moved = {name: cutoff for name, cutoff in rule.thresholds.items() if cutoff != rule.threshold}
    assert len(moved) > 4 and all(f"{cutoff:g} for {name} people" in page_one(audit) for name, cutoff in moved.items())
    assert "who played no part in choosing them" in page_one(audit) and "Among these people" in page_one(audit)


@pytest.mark.parametrize(("positive_is", "shift"), [("harm", 0.5), ("benefit", -0.5)])
def test_a_calibration_finding_says_whom_it_harms(positive_is, shift):
    audit = fairreport.audit(simulated(20_000, {"Men": 0, "Women": shift}), **SCORED | {"positive_is": positive_is})
    assert re.search(r"So the score (overstates the risk for|underrates) women, which harms them", text_in(audit))


def test_a_weak_link_is_not_called_no_proxy():
    frame = simulated(30_000, {"Men": 0, "Women": 0})
    frame["x"] = np.random.default_rng(1).normal(size=len(frame)) + 0.34 * (frame.group == "Women")
    audit = fairreport.audit(frame, **SCORED, features="x")
    assert 0.58 < audit.attributes[0].proxies.auc < 0.6
    assert "no proxy" not in text_in(audit) and "but only weakly" in text_in(audit)


def test_a_subgroup_that_redraws_the_cut_off_is_not_reported():
    frame = simulated(20_000, {"Men": 0, "Women": 0}).assign(income=lambda rows: 1000 * rows.score)
    assert conclusion(fairreport.audit(frame, **SCORED, features="income")) == ("within", "keep")


def test_the_widest_gap_covers_the_groups_that_its_note_says():
    frame = simulated(3300, {"White": 0, "Black": -2.5, "Asian": 0}, shares=[0.94, 0.04, 0.02])
    audit = fairreport.audit(frame, **SCORED)
    assert set(audit.attribute().tuning.untuned) == {"Black", "Asian"}
    assert "not in the widest gap: Asian." in text_in(audit)


def test_tiny_means_are_told_apart():
    frame = pd.DataFrame({"group": ["Woman", "Man"] * 500})
    frame["amount"] = np.where(frame.group == "Man", 0.00043, 0.00028) * np.repeat([0.9, 1.1], 500)
    audit = fairreport.audit(frame, groups="group", amount="amount", positive_is="harm", words={"unit": "€"})
    assert "€0.00043 for men and €0.00028 for women" in page_one(audit) and "about €0.075." in page_one(audit)
    assert "€0.00043" in charts_in(html_of(audit))[0]
    close = frame.assign(amount=1000 * frame.amount + 5000)
    assert "5,000.4 for men and 5,000.3 for women" in page_one(
        fairreport.audit(close, groups="group", amount="amount", positive_is="harm")
    )


def test_a_filter_is_quoted_as_typed():
    frame = simulated(400, {"A": 0, "B": 0}).assign(job_code=["eng_1", "ops_2"] * 200)
    assert "job code is not “eng_1”" in text_in(fairreport.audit(frame, **SCORED, where="job_code=eng_1"))


@pytest.mark.parametrize(
    ("label", "subject"),
    [
        ("Woman", "women"),
        ("Trans woman", "Trans women"),
        ("Black or African American", "Black or African American people"),
        ("Frau", "people in group “Frau”"),
        ("Manager", "people in group “Manager”"),
        ("South", "people in group “South”"),
    ],
)
def test_any_label_reads_as_a_subject(label, subject):
    assert f"Of every 100 {subject}, 30 were" in page_one(from_selections({label: (300, 1000), "Man": (900, 1500)}))
