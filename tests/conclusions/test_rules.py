"""The rules that an all-clear must meet, on tables made for each."""

import numpy as np
import pandas as pd
import pytest
from conclusion_cases import conclusion, failed
from support import AS_RACE_AND_SEX, SCORED, counts_frame, from_counts, from_selections, page_one, simulated, text_in

import fairreport
from fairreport.analysis.study.counts import fraction
from fairreport.stats.intervals import wilson


def amounts(frame, **settings):
    return fairreport.audit(frame, **{"groups": "group", "amount": "amount", "positive_is": "benefit"} | settings)


def normal(means, deviation, people=4000, seed=0):
    """Each group's amounts have exactly its mean."""
    noise = np.random.default_rng(seed).normal(size=people)
    noise = (noise - noise.mean()) / noise.std()
    return pd.concat(pd.DataFrame({"group": name, "amount": mean + deviation * noise}) for name, mean in means.items())


def test_every_check_is_listed_and_not_checked_is_never_passed():
    audit = from_selections({"A": (7000, 10000), "B": (6950, 10000)})
    assert {check.code: check.status for check in audit.checks} == {
        "direction": "not_checked",
        "decides": "passed",
        "groups_recorded": "passed",
        "exclusions_even": "passed",
        "no_dominant_value": "not_checked",
    }
    assert "The model points the right way Not checked It needs outcomes" in text_in(audit)


def test_a_failed_check_does_not_hide_a_gap():
    audit = from_selections({"Men": (700, 1000), "Women": (400, 1000), "": (1500, 3000)})
    assert (failed(audit), conclusion(audit)) == (["groups_recorded"], ("outside", "revise_model"))
    assert "Failed check: “Groups are recorded”. 3,000 of the 5,000" in page_one(audit)


def test_a_group_that_lost_everyone_to_blanks_fails_the_check():
    frame = simulated(9000, {"White": 0, "Black": 0, "Asian": 0})
    audit = fairreport.audit(frame.assign(score=frame.score.where(frame.group != "Asian")), **SCORED)
    assert failed(audit) == ["exclusions_even"] and "100 in 100 Asian people had no score" in page_one(audit)


def test_a_score_that_runs_against_sound_decisions():
    frame = simulated(4000, {"A": 0, "B": 0}).assign(
        hired=lambda rows: rows.score > 0.5, score=lambda rows: 1 - rows.score
    )
    settings = SCORED | {"decision": "hired", "threshold": None}
    with pytest.raises(fairreport.FairReportError, match=r"look reversed.*positive_when='at-most'"):
        fairreport.audit(frame, **settings)
    assert conclusion(fairreport.audit(frame, **settings, outcome_positive=1)) == ("not_assessable", "check_data")
    assert not failed(fairreport.audit(frame, **settings, positive_when="at-most"))


def test_amounts_that_are_all_alike_or_run_backwards():
    assert conclusion(amounts(normal({"A": 5, "B": 5}, 0))) == ("not_assessable", "check_data")
    frame = normal({"A": 100, "B": 100}, 10).assign(cost=lambda rows: 200 - rows.amount)
    assert conclusion(amounts(frame, outcome="cost")) == ("inconclusive", "check_data")


def test_one_persons_extreme_amount_is_not_given_away():
    frame = normal({"A": 50_000, "B": 50_000}, 5000, people=300).reset_index(drop=True)
    frame.loc[0, "amount"] = 7_654_321
    audit = amounts(frame)
    assert audit.failed_checks[0].figures == {"cause": "dominant_value", "group": "A"}
    assert "7,654,321" not in text_in(audit)


@pytest.mark.parametrize(
    ("means", "deviation", "settings", "expected"),
    [
        ({"A": 100, "B": 100.5}, 20, {}, ("within", "keep")),
        ({"A": 100, "B": 103}, 20, {}, ("within", "review")),
        ({"A": 100, "B": 103}, 20, {"max_amount_gap": 5}, ("within", "keep")),
        ({"A": 100, "B": 103}, 20, {"max_amount_gap": 2}, ("outside", "revise_model")),
        ({"A": 100, "B": 103}, 20, {"max_smd": 0.1}, ("outside", "revise_model")),
        ({"A": 100, "B": 110}, 20, {"max_amount_gap": 50}, ("outside", "revise_model")),
        ({"A": 100, "B": 98.7, "C": 101.3}, 20, {"reference": {"group": "A"}}, ("within", "review")),
        ({"A": 0.02, "B": 0.08}, 1, {}, ("within", "keep")),
        ({"A": 100, "B": 101}, 0, {}, ("outside", "revise_model")),
    ],
)
def test_the_limits_for_amounts(means, deviation, settings, expected):
    assert conclusion(amounts(normal(means, deviation), **settings)) == expected


def test_one_refund_does_not_switch_the_ratio_off():
    skewed = np.random.default_rng(0).lognormal(0, 1.2, 40_000)
    frame = pd.DataFrame({"group": np.repeat(["A", "B"], 40_000), "amount": np.r_[skewed, 0.75 * skewed]})
    frame.loc[0, "amount"] = -1
    assert amounts(frame).attributes[0].comparison("B").criteria.demographic_parity.beyond == ("ratio",)


@pytest.mark.parametrize("setting", [{"positive_when": "below"}, {"allow_group_rules": True}, {"max_gap": 0.1}])
def test_a_setting_for_decisions_is_refused_on_amounts(setting):
    with pytest.raises(fairreport.FairReportError, match="no effect on an audit of amounts"):
        amounts(normal({"A": 1, "B": 1}, 1), **setting)


@pytest.mark.parametrize("setting", [{"max_smd": 0.2}, {"max_amount_gap": 3}])
def test_a_setting_for_amounts_is_refused_on_decisions(setting):
    with pytest.raises(fairreport.FairReportError, match="no effect on an audit of decisions"):
        from_selections({"A": (5, 10), "B": (5, 10)}, **setting)


def test_weighted_rates_have_begg_and_greeness_variance():
    tp, fp, fn, tn, blank_positive, blank_negative = counts = np.array([400, 100, 150, 350, 120, 480])
    n1, n0, p1, p0 = tp + fp + blank_positive, fn + tn + blank_negative, tp / (tp + fp), fn / (fn + tn)
    hits, size = fraction(counts, "tpr")
    assert hits / size == pytest.approx(n1 * p1 / (n1 * p1 + n0 * p0))
    assert 1 / hits + 1 / (size - hits) == pytest.approx(1 / n1 + 1 / n0 + (1 - p1) / tp + (1 - p0) / fn)


@pytest.mark.parametrize(("rate", "truth"), [("tpr", 0.7), ("fpr", 0.2), ("base_rate", 0.4), ("accuracy", 0.76)])
def test_weighted_intervals_cover_the_truth(rate, truth):
    cells = np.array([0.28, 0.12, 0.12, 0.48])
    known = cells * [0.9, 0.9, 0.55, 0.55]
    chances = np.r_[known, (cells - known)[:2].sum(), (cells - known)[2:].sum()]
    interval = wilson(*fraction(np.random.default_rng(0).multinomial(600, chances, 4000), rate))
    assert 0.935 < np.mean((interval.low <= truth) & (truth <= interval.high)) < 0.965


def test_the_sweep_and_the_overall_row_are_weighted_like_the_groups():
    frame = simulated(20_000, {"A": 0, "B": -1})
    hidden = (frame.score < 0.5) & (frame.group == "B") & (np.arange(len(frame)) % 5 < 2)
    (whole,), (partial,) = (
        fairreport.audit(rows, **SCORED).attributes for rows in (frame, frame.assign(repaid=frame.repaid.mask(hidden)))
    )
    today = partial.sweep.current
    assert partial.overall.rates.tpr.value == pytest.approx(whole.overall.rates.tpr.value, abs=0.005)
    assert partial.sweep.groups[1].rates["tpr"][today] == pytest.approx(partial.group("B").rates.tpr.value, abs=1e-6)
    assert partial.sweep.accuracy[today] == pytest.approx(partial.overall.rates.accuracy.value, abs=1e-6)
    identity = partial.disagreement
    assert identity.ppv_ratio * identity.selection_ratio / identity.tpr_ratio == pytest.approx(
        identity.base_rate_ratio.value
    )


def test_a_shown_group_that_cannot_be_assessed_is_no_all_clear():
    frame = simulated(30_000, {"White": 0, "Black": 0, "Asian": 0}, shares=[0.5, 0.45, 0.05])
    audit = fairreport.audit(frame.assign(repaid=frame.repaid.where(frame.group != "Asian")), **SCORED)
    assert conclusion(audit) == ("inconclusive", "collect_more_data")
    assert "For Asian people the main question has no answer, because too few outcomes are known." in page_one(audit)


def test_two_groups_near_the_reference_must_be_near_each_other():
    audit = from_selections({"White": (50_000, 100_000), "Black": (183, 400), "Asian": (217, 400)})
    assert [one.criteria.demographic_parity.verdict for one in audit.attributes[0].comparisons] == ["within"] * 2
    assert conclusion(audit) == ("inconclusive", "collect_more_data")
    assert "whether Black people are treated like Asian people" in page_one(audit)


def test_two_groups_near_the_reference_within_strata():
    cells = {("A", "x"): (7000, 10_000), ("A", "y"): (3000, 10_000), ("B", "x"): (3840, 6000), ("B", "y"): (480, 2000)}
    audit = from_selections(
        cells | {("C", "x"): (1520, 2000), ("C", "y"): (2160, 6000)}, groups="group", within="other"
    )
    found = next(finding for finding in audit.findings if finding.code == "gap_within_strata" and finding.is_outside)
    assert (audit.verdict, found.worse_off, {found.group, found.against}) == ("outside", "B", {"B", "C"})


def test_amounts_that_are_lower_in_every_level_of_matched_pairs():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"group": ["Men", "Women"] * 600, "job": np.repeat(np.arange(600), 2)})
    frame["amount"] = np.repeat(random.normal(100, 5, 600), 2) - 3 * (frame.group == "Women") + random.normal(size=1200)
    (gap,) = amounts(frame, within="job").attributes[0].strata[0].gaps
    assert (gap.levels, gap.judgement.verdict) == (600, "outside") and gap.standardised.low < -3 < gap.standardised.high


def test_groups_that_share_no_level_are_no_all_clear():
    audit = from_selections(
        {("Men", "x"): (7000, 10000), ("Women", "y"): (6950, 10000)}, groups="group", within="other"
    )
    assert conclusion(audit) == ("inconclusive", "collect_more_data")
    assert "No value of other holds both women and men" in page_one(audit)


def test_a_level_that_is_outside_on_another_criterion_is_no_all_clear():
    even = (3500, 1000, 1500, 4000)
    cells = {
        ("A", "x"): even,
        ("A", "y"): even,
        ("B", "x"): (3500, 400, 1500, 4600),
        ("B", "y"): (3500, 1600, 1500, 3400),
    }
    audit = from_counts(cells, groups="group", within="other")
    assert (conclusion(audit), audit.recommendation.ground) == (("within", "review"), "gap_in_a_stratum")


def test_a_cell_that_is_hidden_to_protect_another_is_still_judged():
    cells = {(race, sex): (6000, 10_000) for race in ("White", "Black", "Asian") for sex in ("Women", "Men")}
    audit = from_selections(cells | {("Asian", "Women"): (2, 4), ("Black", "Women"): (60, 300)})
    crossed = audit.attributes[2]
    assert crossed.group("Black × Women").suppressed and crossed.group("Black × Women").n is None
    assert (audit.verdict, audit.findings[0].code, audit.findings[0].figures) == ("outside", "withheld_gap", {})
    assert "Black women are worse off than" in page_one(audit) and "withheld" in page_one(audit)


def test_one_gap_that_reverses_does_not_excuse_another():
    cells = {("A", "x"): (7200, 9000), ("A", "y"): (200, 1000), ("B", "x"): (850, 1000), ("B", "y"): (1750, 7000)}
    audit = from_selections(cells | {("C", "x"): (450, 900), ("C", "y"): (5, 100)}, groups="group", within="other")
    assert audit.recommendation.action == "revise_model"
    assert audit.findings[audit.recommendation.finding].worse_off == "C"


@pytest.mark.parametrize("profile", ["nyc-ll144", "us-employment", "us-lending"])
def test_a_profile_never_softens_a_verdict(profile):
    assert (
        from_selections(
            {"A": (200, 10_000), "B": (400, 9000)}, positive_is="harm", profiles=profile, **AS_RACE_AND_SEX
        ).verdict
        == "outside"
    )
    audit = from_counts(
        {"A": (4000, 1000, 1000, 4000), "B": (3000, 1900, 2000, 3000)}, profiles=profile, **AS_RACE_AND_SEX
    )
    assert (audit.lead_criterion, conclusion(audit)) == ("demographic_parity", ("outside", "revise_model"))
    assert "but this measure counts too" in page_one(audit)


@pytest.mark.parametrize("seed", range(6))
def test_a_rule_is_a_fix_only_if_an_audit_under_it_agrees(seed):
    shifts = {"A": 0, "B": -0.8, "C": -1.2 * (seed % 2), "D": 0.2}
    frame = simulated(12_000, shifts, seed, [0.55, 0.3, 0.012, 0.138]).assign(unit=np.arange(12_000) % 3)
    audit = fairreport.audit(frame, **SCORED, within="unit", allow_group_rules=True)
    for option in audit.attribute().options[1:]:
        decided = fairreport.apply_rule(option.rule, frame)
        again = fairreport.audit(
            decided, **SCORED | {"score": None, "threshold": None}, decision="new_decision", within="unit"
        )
        assert (again.verdict == "outside") == bool(option.left_outside)
        assert not (option.fixes and option.left_outside)


def test_counts_give_the_same_checks_as_rows():
    frame = counts_frame({"A": (700, 100, 300, 900), "B": (600, 100, 300, 800), "": (50, 40, 300, 200)})
    settings = {"groups": "group", "decision": "decision", "outcome": "outcome", "positive_is": "benefit"}
    rows = frame.loc[frame.index.repeat(frame.n)].drop(columns="n")
    assert fairreport.audit(frame, **settings, count="n").checks == fairreport.audit(rows, **settings).checks
