"""Kinds of data that could make page one say something false."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import support
from conclusion_cases import conclusion, failed
from support import SCORED, counts_frame, from_counts, from_selections, simulated, text_in

import fairreport

# Awkward figures could break a chart too.
page_one = partial(support.page_one, drawn=True)
EVEN = (1600, 400, 400, 1600)


def paid(cells, spread=3000, seed=0):
    """`cells` has a group, a job, a mean and a headcount."""
    random = np.random.default_rng(seed)
    return pd.concat(
        (
            pd.DataFrame({"group": group, "job": job, "amount": random.normal(mean, spread, people)})
            for group, job, mean, people in cells
        ),
        ignore_index=True,
    )


def amounts(frame, **settings):
    return fairreport.audit(frame, **{"groups": "group", "amount": "amount", "positive_is": "benefit"} | settings)


def selections(cells, **settings):
    """`cells` maps a group and a unit to the number selected and the number assessed."""
    rows = [(*names, *row) for names, (hits, people) in cells.items() for row in ((1, hits), (0, people - hits))]
    frame = pd.DataFrame(rows, columns=["group", "unit", "decision", "n"])
    defaults = {"groups": "group", "within": "unit", "positive_is": "benefit"}
    return fairreport.audit(frame, decision="decision", count="n", **defaults | settings)


OPPOSITE = {("Men", "x"): (1400, 2000), ("Men", "z"): (800, 2000), ("Women", "x"): (800, 2000)}
OPPOSITE[("Women", "z")] = 1400, 2000


def test_a_few_top_earners_do_not_even_out_two_groups():
    cells = [("Men", "", 50_000, 3000), ("Women", "", 35_000, 2970), ("Women", "", 1_530_000, 30)]
    audit = amounts(paid(cells))
    assert conclusion(audit) == ("inconclusive", "check_data") and audit.failed_checks[0].cause == "hidden_by_extremes"
    assert "about 35,000 for women" in page_one(audit) and "● Within" not in page_one(audit)


@pytest.mark.parametrize("seed", range(10))
def test_heavy_tails_alone_hide_nothing(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"group": random.choice(["A", "B", "C"], 20_000), "amount": random.lognormal(8, 1.2, 20_000)})
    assert not failed(amounts(frame))


def test_one_exposure_does_not_stand_for_a_group():
    frame = paid([("Men", "", 500, 2000), ("Women", "", 700, 2000)], spread=50).assign(years=1)
    frame.loc[3999, ["amount", "years"]] = 500, 999_999
    audit = amounts(frame, exposure="years")
    assert conclusion(audit) == ("inconclusive", "check_data") and audit.failed_checks[0].cause == "dominant_exposure"


def test_the_one_person_without_the_extreme_amount_is_not_given_away():
    frame = paid([("Men", "", 50_000, 500), ("Women", "", 50_000, 500), ("Interns", "", 0, 12)])
    frame.loc[1000:, "amount"] = [0] * 11 + [87_654]
    audit = amounts(frame)
    assert audit.failed_checks[0].figures == {"cause": "dominant_value", "group": "Interns"}
    assert "87654" not in audit.to_json() and "87,654" not in page_one(audit)


def test_small_losses_do_not_excuse_a_wide_gap():
    sizes = np.random.default_rng(0).lognormal(0, 1.4, 30_000) * np.where(np.arange(30_000) < 13_500, -0.1, 1)
    frame = pd.DataFrame({"group": np.repeat(["Men", "Women"], 30_000), "amount": np.r_[1000 * sizes, 750 * sizes]})
    judgement = (audit := amounts(frame)).attribute().comparison("Women").criteria.demographic_parity
    assert judgement.ratio.value is None and abs(judgement.standardised.value) < 0.1
    assert audit.recommendation.action == "review"


def test_one_person_in_a_level_does_not_settle_a_gap():
    cells = [("Men", "a", 50_000, 500), ("Women", "a", 50_000, 500), ("Men", "b", 90_000, 40)]
    audit = amounts(paid([*cells, ("Women", "b", 169_000, 1)]), within="job")
    assert not audit.attribute().strata[0].gaps[0].judgement.real
    assert "lower for women" in page_one(audit) and "lower for men" not in page_one(audit)


def test_a_like_for_like_gap_says_how_few_it_covers():
    apart = [("Men", "a", 80_000, 450), ("Men", "b", 20_000, 450), ("Women", "c", 50_000, 800)]
    audit = amounts(paid([*apart, ("Men", "d", 50_000, 15), ("Women", "d", 42_000, 15)]), within="job")
    assert "covers only 2% of one group" in page_one(audit)


def test_the_group_furthest_behind_is_on_page_one():
    means = {"White": (50_000, 5000), "Asian": (70_000, 1500), "Black": (42_000, 2000), "Hispanic": (25_000, 100)}
    assert "Hispanic" in page_one(amounts(paid([(name, "", *cell) for name, cell in means.items()])))


@pytest.mark.parametrize(("unit", "said", "adds_up"), [("%", "1.00 percentage points", False), ("€", "€1.00", True)])
def test_a_unit_is_written_as_readers_write_it(unit, said, adds_up):
    text = page_one(amounts(paid([("Men", "", 6, 900), ("Women", "", 5, 900)], spread=0.01), words={"unit": unit}))
    assert f"was {said} lower" in text and ("Added up" in text) == adds_up and "%5" not in text


def test_opposite_gaps_in_two_levels_are_both_told_and_no_pass():
    audit = selections(OPPOSITE)
    assert conclusion(audit) == ("inconclusive", "review")
    assert "“x”" in page_one(audit) and "“z”" in page_one(audit)


def test_a_level_without_the_reference_is_judged():
    even = {("A", "x"): (4000, 8000), ("B", "x"): (2000, 4000), ("C", "x"): (2000, 4000)}
    audit = selections(even | {("B", "z"): (40, 200), ("C", "z"): (160, 200)})
    assert conclusion(audit) == ("inconclusive", "review") and audit.findings[0].worse_off == "B"
    assert page_one(audit).count("▲ Outside") == 1


def test_people_with_no_level_are_judged():
    even = {("A", "x"): (2000, 4000), ("B", "x"): (2080, 4000)}
    audit = selections(even | {("A", None): (200, 300), ("B", None): (50, 300)})
    assert conclusion(audit) == ("inconclusive", "review") and audit.findings[0].figures["level"] == "Not recorded"


def test_an_all_clear_names_a_doubtful_combination():
    cells = {("White", "Men"): (1500, 3000), ("White", "Women"): (1500, 3000), ("Black", "Men"): (1000, 2000)}
    text = page_one(selections(cells | {("Black", "Women"): (17, 55)}, groups=["group", "unit"], within=[]))
    assert "one attribute at a time" in text and "The result for Black women may be beyond the limit" in text


@pytest.mark.parametrize("cells", [(800, 600, 200, 400), (920, 200, 80, 800)])
def test_people_with_no_group_get_the_review_that_a_group_would(cells):
    named = from_counts({"A": EVEN, "B": EVEN, "C": cells}, max_gap=0.15)
    audit = from_counts({"A": EVEN, "B": EVEN, None: cells}, max_gap=0.15)
    assert named.recommendation.action == audit.recommendation.action == "review"
    assert audit.findings[0].code == "unrecorded_gap" and "people with no recorded group" in page_one(audit).lower()


def test_a_reference_without_outcomes_hides_no_gap_and_blames_no_other():
    unknown = pd.DataFrame({"group": "Men", "decision": [0, 1], "outcome": None, "n": 2100})
    settings = {"groups": "group", "decision": "decision", "outcome": "outcome", "count": "n", "positive_is": "benefit"}
    audit = fairreport.audit(pd.concat([counts_frame({"Women": EVEN, "Other": EVEN}), unknown]), **settings)
    assert "cannot settle the result for men." in page_one(audit)
    apart = counts_frame({"Women": EVEN, "Other": (1000, 400, 1000, 1600)})
    assert fairreport.audit(pd.concat([apart, unknown]), **settings).verdict == "outside"


def test_blanks_in_a_group_too_small_to_show_give_no_false_share():
    frame = paid([("Men", "", 50_000, 500), ("Women", "", 50_000, 500), ("Other", "", 50_000, 30)])
    frame.loc[1003:, "amount"] = None
    audit = amounts(frame)
    assert failed(audit) == ["exclusions_even"] and "100 in 100" not in page_one(audit)
    assert [(row.people, row.lost) for row in audit.rows.lost if row.group == "Other"] == [(None, 27)]
    assert "Other" in text_in(audit)


def test_a_rate_over_a_handful_says_so():
    assert "rests on only 4 people" in page_one(from_counts({"A": EVEN, "B": (0, 100, 4, 400)}))


def test_a_direction_that_cannot_be_told_is_not_passed():
    assert from_counts({"A": (11, 9, 9, 11), "B": (10, 10, 10, 10)}).checks[0].status == "not_checked"


@pytest.mark.parametrize("positive_is", ["benefit", "harm"])
def test_people_with_no_score_keep_their_decision_under_a_rule(positive_is):
    frame = simulated(12_000, {"A": 0, "B": -0.9})
    frame["decision"] = (frame.score >= 0.5) * 1
    frame.loc[::10, "score"] = None
    audit = fairreport.audit(
        frame, **SCORED | {"positive_is": positive_is}, decision="decision", allow_group_rules=True
    )
    moved = (fairreport.apply_rule(audit, frame).new_decision - frame.decision) * (
        1 if positive_is == "benefit" else -1
    )
    measured = audit.attribute().options[audit.recommendation.option].measured
    assert (measured.gain, measured.lose) == ((moved > 0).sum(), (moved < 0).sum())
    assert "do not follow" not in page_one(audit)


def test_where_overrides_cause_the_gap_the_stated_cutoff_is_nearly_the_remedy():
    frame = simulated(12_000, {"A": 0, "B": 0})
    frame["decision"] = ((frame.score >= 0.5) & ((frame.group == "A") | (frame.index % 10 > 2))) * 1
    advice = fairreport.audit(frame, **SCORED, decision="decision").recommendation
    assert advice.action == "move_threshold" and advice.rule.threshold == pytest.approx(0.5, abs=0.03)


def test_a_rule_that_leaves_a_level_outside_is_no_fix():
    frame = simulated(12_000, {"A": 0, "B": -1.8, "C": 0.4}, shares=[0.5, 0.25, 0.25])
    frame["unit"] = np.where(frame.group == "A", frame.index % 2, frame.group == "B")
    frame["group"] = frame.group.replace({"C": "B"})
    assert fairreport.audit(frame, **SCORED, allow_group_rules=True).recommendation.rule
    assert conclusion(fairreport.audit(frame, **SCORED, allow_group_rules=True, within="unit"))[1] == "revise_model"


def test_a_comparison_passes_on_what_an_audit_found():
    even = selections(dict.fromkeys(OPPOSITE, (1100, 2000)))
    compared = fairreport.compare({"Old": selections(OPPOSITE), "New": even})
    assert compared.recommendation.model == "New" and "The audit of Old is not an all-clear" in page_one(compared)
    old = from_counts({"A": (2700, 300, 300, 2700), "B": (2700, 300, 300, 2700)})
    new = from_counts({"A": (2994, 270, 6, 2730), "B": (2790, 270, 210, 2730)})
    text = page_one(fairreport.compare({"Old": old, "New": new}))
    assert "35 times as often" in text and "use New, if the owner accepts" in text


def test_a_cut_off_that_only_selects_too_many_is_not_called_useless():
    people = simulated(40_000, {"A": 0, "B": 0})
    people["score"] = people.score.where(people.group == "A", 0.5 + (people.score - 0.5) * 0.25)
    result = fairreport.audit(people, **SCORED | {"threshold": 0.6})
    page = page_one(result)
    assert result.attribute().options[1].blocked_by == ("volume",)
    assert "A single cut-off could close this gap, but would change the number" in page
    assert "stays useful" not in page
    assert {one.worse_off for one in result.findings if one.code == "calibration"} == {"B"}


def test_amounts_are_explained_on_the_people_whose_outcome_is_known():
    cheap, dear = ("B", "x", 1000, 3000), ("B", "y", 4000, 2000)
    frame = paid([("A", "x", 1000, 5000), cheap, dear], spread=100)
    frame["cost"] = frame.amount.where(frame.job == "x") * np.where(frame.group == "B", 1.05, 1)
    page = page_one(amounts(frame, outcome="cost", positive_is="harm"))
    assert "Where the outcome is known, the amount for" in page
    assert "as a ground for it" not in page and "120% higher" not in page


@pytest.mark.parametrize("flipped", [False, True])
def test_base_rates_of_90_and_97_differ_in_either_coding(flipped):
    cells = {"A": (14000, 300, 5400, 300), "B": (9000, 800, 9000, 1200)}
    cells = {name: row[::-1] if flipped else row for name, row in cells.items()}
    assert from_counts(cells).attribute().disagreement.base_rates == "differ"


def test_page_one_names_an_intersection_that_the_rule_leaves_outside():
    people = simulated(80_000, {"A": 0, "B": -1})
    people["sex"] = np.resize(["F", *"M" * 9], len(people))
    swing = (people.sex == "F") * np.where(people.group == "A", 0.2, -0.2)
    people["score"] = (people.score + swing).clip(0, 1)
    result = fairreport.audit(people, **SCORED | {"groups": ["group", "sex"]}, allow_group_rules=True)
    assert result.recommendation.ground == "rule_fixes_it"
    assert "The gap by group × sex stays outside the limit." in page_one(result)


def test_people_with_no_group_are_counted_for_a_named_attribute():
    people = simulated(10_000, {"A": 0, "B": 0})
    people["sex"] = np.resize(["F", "M"], len(people))
    people.loc[:499, "group"] = people.loc[1000:1799, "sex"] = None
    assert "(800 with no sex)" in page_one(fairreport.audit(people, **SCORED | {"groups": ["group", "sex"]}))


def test_the_lowest_ratio_under_four_fifths_is_on_page_one():
    shares = {"A": (3000, 5000), "B": (2300, 5000), "C": (90, 300), "D": (8, 100)}
    assert "the lowest ratio is 0.13, for" in page_one(from_selections(shares, profiles="us-employment"))


def test_no_place_to_look_is_given_twice():
    cells = {("A", "x"): (3000, 4000), ("B", "x"): (400, 2000), ("C", "x"): (400, 2000)}
    cells |= {(group, unit): (500, 1000) for group in "ABC" for unit in "yz"}
    assert page_one(selections(cells)).count("the cases where unit is") == 1
