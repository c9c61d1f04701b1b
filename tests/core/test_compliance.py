"""The worked examples of 6 RCNY 5-301, and of practice under 29 CFR 1607.4(D)."""

import numpy as np
import pandas as pd
import pytest
from support import AS_RACE_AND_SEX, SCORED, from_counts, from_selections, simulated, text_in

import fairreport

NYC = {"profiles": "nyc-ll144", **AS_RACE_AND_SEX}
RACES = ["Hispanic", "White", "Black", "Pacific Islander", "Asian", "Native American", "Two or More"]
FILED = {
    "model": {"date": "2025-12-01", "data_source": "simulated"},
    "words": {"columns": {"group": "race"}},
    "filing": {
        "auditor": "An outside firm",
        "auditor_independent": True,
        "data_explanation": "All.",
        "in_use_since": "2025",
    },
}


@pytest.mark.parametrize(
    ("counts", "printed", "tolerance"),
    [
        ([(667, 1390), (555, 1181)], [1, 0.979], 0.0005),
        ([(50, 92), (34, 76)], [1, 0.82], 0.005),
        (
            [(204, 408), (412, 797), (170, 390), (52, 119), (302, 616), (18, 41), (96, 213)],
            [0.97, 1, 0.84, 0.85, 0.95, 0.85, 0.87],
            0.005,
        ),
        (
            [(18, 28), (15, 40), (16, 32), (5, 8), (10, 24), (10, 16), (10, 20)],
            [1, 0.58, 0.78, 0.97, 0.65, 0.97, 0.78],
            0.005,
        ),
        ([(215, 412), (95, 226), (7, 17)], [1, 0.806, 0.789], 0.0005),
    ],
)
def test_the_city_rules_own_examples(counts, printed, tolerance):
    audit = from_selections(dict(zip(RACES, counts, strict=False)), **NYC)
    by_name = {category.name: category for category in audit.compliance[0].categories}
    assert [by_name[name].impact_ratio.value for name in RACES[: len(counts)]] == pytest.approx(printed, abs=tolerance)
    assert [(by_name[name].favoured, by_name[name].assessed) for name in RACES[: len(counts)]] == counts


def test_scoring_rates_count_those_strictly_above_the_median():
    frame = pd.DataFrame(
        {"sex": ["F"] * 20 + ["M"] * 21, "score": np.r_[[1] * 10, [5] * 6, [9] * 4, [5] * 10, [9] * 11]}
    )
    annex = fairreport.audit(
        frame, groups="sex", score="score", threshold="median", positive_is="benefit", **NYC
    ).compliance[0]
    assert annex.scoring_rates
    assert [category.favoured for category in annex.categories] == [4, 11]


def test_every_category_is_published_but_small_ones_outcomes_are_not():
    def audited(tiny):
        return from_counts({("A", "F"): (40, 10, 10, 40), ("A", "M"): (50, 10, 10, 40), ("Tiny", "F"): tiny}, **NYC)

    audit = audited((2, 1, 0, 1))
    tiny = audit.attribute("group").group("Tiny")
    assert (tiny.n, tiny.rates.selection_rate.value, tiny.impact_ratio.value) == (4, 0.75, 1)
    assert (tiny.confusion, tiny.rates.tpr.value, tiny.auc) == (None, None, None)
    assert audit.attributes[2].group("Tiny × M").n == 0
    assert audit.attributes == audited((0, 3, 1, 0)).attributes
    assert "Tiny × M" in text_in(audit)


def test_a_category_under_two_percent_may_be_left_out_on_request():
    groups = {"A": (500, 1000), "B": (480, 1000), "Lucky": (9, 10), "Unlucky": (1, 10)}
    audit = from_selections(groups, leave_out={"Lucky": "too few", "Unlucky": "too few"}, **NYC)
    rows = {category.name: category for category in audit.compliance[0].categories}
    assert (audit.attributes[0].benchmark, rows["Lucky"].impact_ratio.value, rows["Lucky"].rate) == ("A", None, 0.9)
    assert (rows["Lucky"].hides_low_ratio, rows["Unlucky"].hides_low_ratio) == (True, True)
    assert "hides a ratio under four-fifths" in text_in(audit)
    with pytest.raises(fairreport.FairReportError, match="2% of the data or more"):
        from_selections(groups, leave_out={"B": "awkward"}, **NYC)


def test_the_annex_is_a_draft_until_every_item_is_supplied():
    groups = {(race, sex): (50, 100) for race in "AB" for sex in "FM"}
    assert "Local Law 144 (draft)" in text_in(from_selections(groups, **NYC))
    assert not from_selections(groups, **NYC | FILED).compliance[0].draft


def impact(groups, profile="us-employment", **settings):
    return {row.group: row for row in from_selections(groups, profiles=profile, **settings).compliance[0].impact}


def test_four_fifths_is_flagged_only_below_the_line():
    rows = impact({"Top": (60, 100), "A": (45, 100), "B": (48, 100), "C": (51, 100)})
    assert [rows[name].ratio.value for name in "ABC"] == pytest.approx([0.75, 0.8, 0.85])
    assert [rows[name].below_four_fifths for name in "ABC"] == [True, False, False]


def test_the_practitioners_tests():
    row = impact({"A": (12, 40), "B": (48, 80)})["A"]
    assert (row.ratio.value, round(row.z, 4), round(row.fisher_p, 5)) == (0.5, -3.0984, 0.00341)
    assert (row.shortfall_at_pooled_rate, row.shortfall_at_reference_rate, row.one_selection_reverses) == (8, 12, False)
    small = impact({"A": (1, 10), "B": (3, 20)})["A"]
    assert (round(small.ratio.value, 3), small.one_selection_reverses) == (0.667, True)


def test_lending_compares_the_favourable_decision_with_the_control_group():
    denials = {"A": (96, 339), "B": (189, 2041), "C": (10, 500)}
    row = impact(denials, "us-lending", positive_is="harm", reference={"group": "B"})["A"]
    assert (row.against, row.ratio.value) == ("B", pytest.approx((243 / 339) / (1852 / 2041)))
    assert row.denial_odds_ratio.value == pytest.approx((96 / 243) / (189 / 1852))


@pytest.mark.parametrize("profile", ["nyc-ll144", "us-employment", "us-lending"])
def test_hiring_and_lending_lead_with_selection_and_leave_group_rules_out(profile):
    frame = simulated(9000, {"A": -1, "B": 0}, shares=[0.6, 0.4])
    audit = fairreport.audit(frame, **SCORED, profiles=profile, **AS_RACE_AND_SEX)
    assert (audit.lead_criterion, audit.verdict) == ("demographic_parity", "outside")
    assert (audit.attributes[0].reference, audit.attributes[0].benchmark) == ("A", "B")
    assert {option.name for option in audit.attributes[0].options} == {"keep", "move_threshold"}
    assert "for each group" not in text_in(audit)
    with pytest.raises(fairreport.FairReportError, match="`allow_group_rules`"):
        fairreport.audit(frame, **SCORED, profiles=profile, allow_group_rules=True)


def test_every_annex_is_dated_and_never_says_compliant():
    profiles = ["nyc-ll144", "us-employment", "us-lending", "insurance", "eu-ai-act"]
    audit = fairreport.audit(
        simulated(3000, {"A": 0, "B": 0}),
        **SCORED | AS_RACE_AND_SEX,
        profiles=profiles,
        filing={"mitigation": "We reweight."},
    )
    text = text_in(audit)
    assert [annex.profile for annex in audit.compliance] == profiles
    assert all(words in text for words in ("August 2026", "not legal advice", "To supply", "Present We reweight."))
    assert "complian" not in text.replace("Compliance annexes", "").lower()
    with pytest.raises(fairreport.FairReportError, match="`inferred`"):
        from_selections({"A": (5, 10), "B": (5, 10)}, inferred="group", **NYC)
