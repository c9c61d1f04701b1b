"""Chance is not called bias, and no all-clear is false."""

import numpy as np
import pandas as pd
import pytest
from support import SCORED, counts_frame, from_counts, from_selections, simulated

import fairreport


def criteria(audit, group):
    return audit.attributes[0].comparison(group).criteria


@pytest.mark.parametrize(("attributes", "runs"), [(2, 400), (4, 200)])
@pytest.mark.slow
def test_shuffled_groups_raise_an_alarm_in_at_most_one_audit_in_twenty(attributes, runs):
    random = np.random.default_rng(1)
    outcome = random.random(1500) < 0.45
    decision = random.random(1500) < np.where(outcome, 0.62, 0.3)
    shares = [[0.5, 0.34, 0.08, 0.055, 0.015, 0.01], [0.8, 0.2], [0.55, 0.25, 0.2], [0.65, 0.35]][:attributes]
    alarms = 0
    for _ in range(runs):
        frame = pd.DataFrame({f"a{n}": random.choice(len(p), 1500, p=p) for n, p in enumerate(shares)})
        audit = fairreport.audit(frame, groups=list(frame), decision=decision, outcome=outcome, positive_is="harm")
        alarms += any(finding.code in ("gap", "widest_pair") for finding in audit.findings)
    assert alarms <= 0.05 * runs


def test_a_planted_gap_is_found():
    audit = fairreport.audit(simulated(4000, {"A": 0, "B": 0, "C": -1}), **SCORED, reference={"group": "A"})
    assert (audit.verdict, audit.findings[0].worse_off) == ("outside", "C")
    assert criteria(audit, "B").equal_opportunity.verdict != "outside"


def test_two_groups_each_near_the_reference_and_far_from_each_other():
    audit = from_counts(
        {"Ref": (7000, 900, 3000, 9000), "Low": (3100, 450, 1900, 4500), "High": (3900, 450, 1100, 4500)}
    )
    assert [criteria(audit, name).equal_opportunity.verdict for name in ("Low", "High")] == ["within", "within"]
    first = audit.findings[0]
    assert (first.code, first.worse_off, first.against) == ("widest_pair", "Low", "High")
    assert (audit.verdict, audit.recommendation.action) == ("outside", "revise_model")


def test_a_tiny_extreme_group_does_not_hide_the_widest_real_pair():
    groups = {"Ref": (7000, 10000), "Low": (3100, 5000), "High": (3900, 5000), "Tiny": (10, 11)}
    assert from_selections(groups).findings[0].against == "High"


def test_a_wide_gap_in_the_complement_is_no_all_clear():
    audit = from_counts({"A": (9950, 1000, 50, 9000), "B": (4840, 500, 160, 4500)})
    assert criteria(audit, "B").equal_opportunity.verdict == "within"
    assert (audit.findings[0].code, audit.findings[0].worse_off) == ("complement_gap", "B")
    assert audit.recommendation.action == "review"


def test_recoding_callbacks_as_rejections_does_not_turn_a_fail_into_a_pass():
    callbacks = from_selections({"black": (157, 2435), "white": (235, 2435)})
    rejections = from_selections({"black": (2278, 2435), "white": (2200, 2435)}, positive_is="harm")
    assert (callbacks.verdict, rejections.verdict) == ("outside", "outside")
    assert callbacks.findings[0].worse_off == rejections.findings[0].worse_off == "black"


def test_outcomes_known_only_for_the_approved_do_not_make_everyone_approved():
    frame = counts_frame({"A": (700, 100, 100, 100), "B": (350, 50, 300, 300)})
    frame["outcome"] = frame["outcome"].where(frame["decision"] == 1)
    audit = fairreport.audit(
        frame, groups="group", decision="decision", outcome="outcome", count="n", positive_is="benefit"
    )
    assert [group.rates.selection_rate.value for group in audit.attributes[0].groups] == [0.8, 0.4]
    assert (audit.lead_criterion, audit.verdict) == ("demographic_parity", "outside")
    judged = criteria(audit, "B")
    assert [judged.equal_opportunity.verdict, judged.predictive_equality.verdict] == ["not_assessable"] * 2
    assert judged.predictive_parity.ratio.value == 1


def test_one_group_with_few_known_outcomes_is_not_assessed():
    frame = counts_frame({"A": (700, 100, 100, 900), "B": (70, 10, 10, 90)})
    frame = pd.concat([frame, pd.DataFrame({"group": ["B"], "decision": [0], "outcome": [np.nan], "n": [150]})])
    audit = fairreport.audit(
        frame, groups="group", decision="decision", outcome="outcome", count="n", positive_is="benefit"
    )
    assert criteria(audit, "B").equal_opportunity.verdict == "not_assessable"


@pytest.mark.parametrize(
    ("groups", "settings", "beyond"),
    [
        ({"A": (750_000, 10**6), "B": (600_000, 10**6)}, {"max_gap": 0.2}, False),
        ({"A": (750_000, 10**6), "B": (599_999, 10**6)}, {"max_gap": 0.2}, True),
        ({"A": (800_000, 10**6), "B": (700_000, 10**6)}, {}, False),
        ({"A": (800_000, 10**6), "B": (699_999, 10**6)}, {}, True),
        ({"A": (200_000, 10**6), "B": (250_000, 10**6)}, {}, False),
    ],
)
def test_the_edges_of_the_tolerance_are_inside(groups, settings, beyond):
    judgement = criteria(from_selections(groups, **settings), "B").demographic_parity
    assert (judgement.verdict, judgement.doubt) == (("outside", None) if beyond else ("inconclusive", "near_limit"))


def test_rates_of_zero():
    both = criteria(from_selections({"A": (0, 500), "B": (0, 400), "C": (1, 1)}, min_group=1), "B").demographic_parity
    assert (both.ratio.value, both.verdict) == (None, "within")
    one = criteria(from_selections({"A": (0, 500), "B": (20, 400)}), "B").demographic_parity
    assert (one.ratio.value, one.ratio.high, one.verdict, one.worse_off) == (None, None, "outside", "A")
    assert one.ratio.low > 1.25
    assert one.ratio.reason


def test_a_perfect_model_is_not_failed_because_a_group_has_no_positives():
    audit = from_counts({"A": (0, 0, 0, 200), "B": (150, 0, 0, 150)})
    assert audit.attributes[0].group("A").rates.tpr.value is None
    assert audit.attributes[0].group("A").rates.fpr.value == 0
    assert (audit.verdict, criteria(audit, "A").equal_opportunity.verdict) == ("not_assessable", "not_assessable")


def test_the_stated_number_of_people_would_settle_it():
    small = criteria(from_selections({"A": (60, 100), "B": (29, 50)}), "B").demographic_parity
    assert (small.verdict, small.doubt) == ("inconclusive", "too_few")
    for share, verdict in ((1.2, "within"), (0.6, "inconclusive")):
        times = round(share * small.people_needed / 50)
        assert from_selections({"A": (60 * times, 100 * times), "B": (29 * times, 50 * times)}).verdict == verdict


@pytest.mark.parametrize(
    ("groups", "action"),
    [
        ({"A": (7000, 10000), "B": (6950, 10000)}, "keep"),
        ({"A": (7000, 10000), "B": (6950, 10000), "C": (8, 12)}, "collect_more_data"),
        ({"A": (7000, 10000), "B": (6950, 10000), "C": (5, 8)}, "keep"),
        ({"A": (70, 100), "B": (30, 50)}, "collect_more_data"),
        ({"A": (7000, 10000), "B": (1220, 2000)}, "review"),
        ({"A": (7000, 10000), "B": (1000, 2000)}, "revise_model"),
        ({"A": (7000, 10000), "B": (1, 3)}, "collect_more_data"),
    ],
)
def test_the_recommended_action(groups, action):
    assert from_selections(groups).recommendation.action == action


def test_an_estimated_attribute_never_gets_a_plain_keep():
    audit = from_selections({"A": (7000, 10000), "B": (6950, 10000)}, inferred="group")
    assert (audit.recommendation.action, audit.recommendation.ground) == ("review", "inferred")


def test_equalized_odds_takes_the_worse_half():
    audit = from_counts({"A": (7000, 1000, 3000, 9000), "B": (7000, 3000, 3000, 7000)}, criterion="equalized_odds")
    assert (audit.verdict, audit.findings[0].criterion) == ("outside", "predictive_equality")


@pytest.mark.parametrize(("positive_is", "worse_off"), [("benefit", ["B", "B", "B"]), ("harm", ["A", "A", "A"])])
def test_who_is_worse_off_follows_the_kind_of_decision(positive_is, worse_off):
    judged = criteria(from_counts({"A": (800, 400, 200, 600), "B": (400, 50, 400, 750)}, positive_is=positive_is), "B")
    three = (judged.demographic_parity, judged.equal_opportunity, judged.predictive_parity)
    assert [one.worse_off for one in three] == worse_off


def test_swapping_the_positive_class_swaps_the_error_rates():
    frame = simulated(3000, {"A": 0, "B": -0.5})
    one = fairreport.audit(frame, **SCORED).attributes[0].group("B").rates
    other = fairreport.audit(frame, **SCORED, outcome_positive=0, positive_when="below").attributes[0].group("B").rates
    assert (one.fpr, one.fnr, one.ppv) == (other.fnr, other.fpr, other.npv)


def test_a_small_lucky_group_does_not_set_the_benchmark():
    attribute = from_selections({"A": (500, 1000), "B": (450, 1000), "C": (11, 12)}).attributes[0]
    assert attribute.benchmark == "A"
    assert [group.below_four_fifths for group in attribute.groups] == [False, False, False]


def test_reversed_columns_are_refused_unless_stated():
    frame = simulated(2000, {"A": 0, "B": 0}).assign(repaid=lambda frame: 1 - frame["repaid"])
    with pytest.raises(fairreport.FairReportError, match=r"outcome_positive=0.*positive_when="):
        fairreport.audit(frame, **SCORED)
    assert fairreport.audit(frame, **SCORED, outcome_positive=1).attributes[0].overall.auc.value < 0.5


def test_many_people_who_could_not_be_judged_are_no_pass():
    crowd = {f"G{number}": (4, 8) for number in range(120)}
    assert from_selections({"A": (2000, 4000), "B": (2000, 4000)} | crowd).verdict == "inconclusive"
    frame = simulated(30_000, {"A": 0, "B": 0, "C": 0}, shares=[0.4, 0.35, 0.25])
    frame["repaid"] = frame["repaid"].where(frame["group"] != "C")
    assert fairreport.audit(frame, **SCORED).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("means", "ratio", "verdict"),
    [
        ((100, -50), None, "outside"),
        ((-100, -500), 5, "outside"),
        ((-100, -101), 1.01, "within"),
        ((0, 0), None, "not_assessable"),
    ],
)
def test_amounts_of_either_sign(means, ratio, verdict):
    amounts = np.repeat(means, 200) * np.tile([0.9, 1.1], 200)
    frame = pd.DataFrame({"group": np.repeat(["A", "B"], 200), "profit": amounts})
    audit = fairreport.audit(frame, groups="group", amount="profit", positive_is="benefit")
    assert (criteria(audit, "B").demographic_parity.ratio.value, audit.verdict) == (pytest.approx(ratio), verdict)


def within_departments(selections):
    return from_selections(selections, groups="group", within="other")


def test_a_reversal_is_not_claimed_while_a_level_is_outside_on_the_same_side():
    audit = within_departments(
        {("A", "x"): (900, 1000), ("A", "y"): (180, 3000), ("B", "x"): (1200, 3000), ("B", "y"): (500, 1000)}
    )
    assert audit.recommendation.action == "revise_model"
    assert audit.findings[audit.recommendation.leads[0]].figures["level"] == "y"


def test_gaps_that_cancel_between_levels_are_no_all_clear():
    audit = within_departments(
        {("A", "x"): (300, 1000), ("A", "y"): (700, 1000), ("B", "x"): (1400, 2000), ("B", "y"): (600, 2000)}
    )
    assert (audit.recommendation.action, audit.recommendation.ground) == ("review", "gap_in_a_stratum")


def test_a_comparison_holds_every_model_to_the_strictest_limit():
    groups = {"A": (7000, 10000), "B": (4500, 9000)}
    lax, strict = from_selections(groups, min_ratio=0.3, max_gap=0.5), from_selections(groups)
    assert [model.verdict for model in fairreport.compare({"lax": lax, "strict": strict}).models] == ["outside"] * 2


def test_a_rule_that_may_well_fail_on_new_people_is_shown_but_not_recommended():
    frame = simulated(1000, {"A": 0, "B": 1, "C": 0.3})
    audit = fairreport.audit(frame, **SCORED | {"positive_is": "harm"}, allow_group_rules=True)
    assert any(option.fixes and option.chance < 0.9 for option in audit.attribute().options)
    assert audit.recommendation.action == "revise_model"
