"""Page one is true and readable in every case."""

import re

import numpy as np
import pandas as pd
import pytest
from support import SCORED, counts_frame, from_counts, from_selections, page_one, simulated, text_in, text_of

import fairreport

UNEVEN = {"Asian": (600, 100, 400, 900), "White": (1600, 400, 400, 1600)}


def test_compas(compas):
    text = page_one(compas)
    for expected in [
        "African-American defendants who did not reoffend were rated higher risk about twice as often as "
        "Caucasian defendants.",
        "Of every 100 African-American defendants who did not reoffend, 42 were rated higher risk.",
        "Of every 100 such Caucasian defendants, 22 were.",
        "about 310 fewer African-American defendants would have been wrongly rated higher risk",
        "Allowing for chance, the gap is between 17 and 24 in 100.",
        "How many were rated higher risk? 58 in 100 33 in 100 ▲ Outside the limit",
        "Of those who reoffended, how many were rated higher risk? 72 in 100 50 in 100 ▲ Outside the limit",
        "Of those who did not reoffend, how many were rated higher risk? 42 in 100 22 in 100 ▲ Outside the limit",
        "how many reoffended? 65 in 100 59 in 100 ● Within the limit",
        "52 in 100 African-American defendants and 39 in 100 Caucasian defendants reoffended.",
        "Recommendation: revise the model. No single cut-off closes this gap while the score stays useful.",
        "analysis only",
        "under four-fifths",
        "6,172 used, 1,042 excluded",
        "not a legal test",
    ]:
        assert expected in text
    assert not re.search(r"parity|TPR|FPR|p-value|interval|threshold|criteri", text)
    # Neither a much smaller group nor the scores' echo of the gap by sex crowds the story.
    assert (text.count("with race “Other”"), text.count("female defendants reoffended less often")) == (1, 1)


def test_the_demo_says_that_it_is_simulated_and_names_its_proxy(demo):
    assert "simulated" in page_one(demo)
    assert "“months out of work”, which stands in for gender" in page_one(demo)


def test_a_benefit_with_no_words_and_the_sentence_swaps_with_the_data():
    assert (
        "Asian people who had a good outcome were selected about three-quarters as often as White people."
        in page_one(from_counts(UNEVEN))
    )
    swapped = from_counts(dict(zip(["White", "Asian"], UNEVEN.values(), strict=True)))
    assert (
        "White people who had a good outcome were selected about three-quarters as often as Asian people."
        in page_one(swapped)
    )


def test_when_the_reference_is_worse_off_its_own_people_are_counted():
    text = page_one(from_counts(UNEVEN, positive_is="harm"))
    assert "White people who had a good outcome were flagged about twice as often as Asian people." in text
    assert "about 200 fewer White people would have been wrongly flagged" in text


def test_no_outcome_and_small_rates():
    text = page_one(from_selections({"black": (157, 2435), "white": (235, 2435)}))
    assert "Of every 1,000 black people, 64 were selected. Of every 1,000 white people, 97 were." in text
    assert "cannot say whether they were right" in text
    assert "good outcome" not in text


def test_outcomes_known_only_for_the_approved():
    frame = counts_frame(UNEVEN).assign(outcome=lambda frame: frame["outcome"].where(frame["decision"] == 1))
    text = page_one(
        fairreport.audit(
            frame, groups="group", decision="decision", outcome="outcome", count="n", positive_is="benefit"
        )
    )
    assert "How many were selected? 35 in 100 50 in 100" in text
    assert "No outcome is known for any of those passed over." in text


def test_an_all_clear_never_says_fair():
    text = page_one(from_selections({"Men": (7000, 10000), "Women": (6950, 10000), "Nonbinary": (5, 8)}))
    assert "No gap beyond the limit was found." in text
    assert "One group is too small to show (Nonbinary)." in text
    assert not re.search(r"\b(fair|unbiased|compliant)\b", text)


def test_too_little_data():
    assert "There are too few people to tell" in page_one(from_selections({"A": (12, 20), "B": (7, 15)}))
    assert "this data has only one" in page_one(from_selections({"A": (120, 200), "B": (1, 3)}))


def test_the_widest_pair_and_the_complement():
    widest = from_selections({"White": (7000, 10000), "Black": (3100, 5000), "Asian": (3900, 5000)})
    assert "Of every 100 Black people, 62 were selected. Of every 100 Asian people, 78 were." in page_one(widest)
    complement = from_counts({"Men": (9950, 1000, 50, 9000), "Women": (4840, 500, 160, 4500)})
    assert "Women who had a good outcome were passed over 6.4 times as often as men." in page_one(complement)


def test_a_recommended_rule_says_what_it_costs_and_how_sure_it_is():
    audit = fairreport.audit(simulated(30_000, {"A": 0, "B": -0.9}), **SCORED, allow_group_rules=True)
    option = audit.attribute().options[audit.recommendation.option]
    assert f"{option.measured.gain:,} people would get a better decision" in page_one(audit)
    assert "should hold on new people" in page_one(audit)


def test_amounts_are_told_in_money(data):
    settings = {
        "groups": "Gender",
        "outcome": "annual_cost",
        "positive_is": "harm",
        "words": {"amount": "premium", "unit": "€"},
    }
    with_gender = page_one(fairreport.audit(data / "motor.csv.gz", amount="premium_m0", **settings))
    assert "The average premium was €34.81 higher for males than for females." in with_gender
    assert "the premium is 36% higher and the actual cost 41% higher" in with_gender
    without = page_one(fairreport.audit(data / "motor.csv.gz", amount="premium_mu", **settings))
    assert "For each unit of actual cost, the premium was higher for females than for males." in without


def test_the_simulated_loans(data):
    settings = SCORED | {"groups": "gender", "outcome": "approved", "features": ["income", "credit_score"]}
    text = text_in(fairreport.audit(data / "loans_simulated.csv", **settings))
    assert "The recorded outcome depends on gender beyond the inputs." in text
    assert "There is no proxy for gender" in text
    assert re.search(r"The gap in false negative rates, 4\.\d points, may be chance", text)


def odd_audit(seed):
    """A random corner of the settings, on random and often degenerate data."""
    random = np.random.default_rng(seed)
    people, names = int(random.choice([40, 400, 4000])), ["Men", "b", "3", "Other one"][: random.integers(2, 5)]
    frame = simulated(
        people, {name: random.choice([0, 0, -1, 9, -9]) for name in names}, seed, random.dirichlet([3] * len(names))
    )
    frame["score"] = frame["score"].round(int(random.choice([0, 1, 4])))
    frame = frame.assign(
        sex=random.choice(["F", "M"], people), age=random.integers(18, 70, people), x=random.normal(size=people)
    )
    frame["repaid"] = frame["repaid"].where(random.choice([frame["score"] >= 0.5, *[np.ones(people, bool)] * 3]))
    frame["hired"] = frame["score"] >= 0.5
    frame["price"] = 100 * frame["score"] - random.choice([0, 60])
    choices = [
        [
            {},
            {"threshold": "median"},
            {"threshold": "top:20%"},
            {"decision": "hired", "threshold": None},
            {"decision": "hired"},
            {"decision": "hired", "score": None, "threshold": None},
            {"amount": "price", "score": None, "threshold": None},
        ],
        [{}, {}, {"outcome": None}, {"criterion": "predictive_parity"}, {"criterion": "equalized_odds"}],
        [{}, {"positive_is": "harm"}],
        [{}, {"groups": ["group", "sex"]}],
        [{}, {"within": "age", "bins": {"age": [30, 50]}}, {"features": ["x", "age"]}],
        [
            {},
            {},
            {"allow_group_rules": True},
            {"profiles": ["nyc-ll144", "us-employment"], "words": {"columns": {"group": "Race", "age": "Job"}}},
            {"profiles": ["insurance", "us-lending"]},
        ],
    ]
    settings = dict(SCORED)
    for options in choices:
        settings |= options[random.integers(len(options))]
    try:
        return fairreport.audit(frame, **settings)
    except fairreport.FairReportError:
        return odd_audit(seed + 10_000)


@pytest.mark.parametrize("seed", range(40))
def test_any_audit_renders_and_reads_as_prose(seed, tmp_path):
    fairreport.write_report(odd_audit(seed), tmp_path, format="html,md,xlsx")
    html = re.sub(r"<code>.*?</code>", "code", (tmp_path / "index.html").read_text(encoding="utf-8"))
    assert not re.findall(
        r".{30}(?:\b(?:nan|None|inf|1 people)\b|[a-z]_[a-z]| [.,;] |[a-z]\.[A-Z]|−0\.0+\b|\(\)).{30}", text_of(html)
    )


def test_a_notebook_shows_the_summary_with_names_as_text():
    audit = fairreport.audit(
        pd.DataFrame({"g": ["<b>x", "y"] * 20, "d": [1, 0] * 20}), groups="g", decision="d", positive_is="harm"
    )
    assert "“&lt;b&gt;x” were flagged" in audit._repr_html_()


def test_a_reversal_is_in_the_headline(data):
    settings = {"groups": "sex", "decision": "admitted", "count": "applicants", "within": "department"}
    text = page_one(fairreport.audit(data / "berkeley_counts.csv", positive_is="benefit", **settings))
    assert "as often as men overall, but not once department is allowed for." in text
    assert "would have been" not in text


def test_equalized_odds_is_told_from_its_less_settled_half():
    audit = from_counts({"A": (4000, 10, 1000, 30), "B": (8000, 12, 2000, 48)}, criterion="equalized_odds")
    assert "this gap could be chance" in page_one(audit)
    assert "that is within the limit" not in page_one(audit)


def test_for_a_harm_the_ratio_shown_is_the_one_that_was_judged():
    text = text_in(from_selections({"A": (900, 1000), "B": (1700, 2000)}, positive_is="harm"))
    assert "90.0% · ratio 0.67* ▲ Outside" in text
    assert "the rate is the share not flagged" in text


def test_a_small_group_with_a_real_gap_is_never_passed_over_in_a_ranking():
    audit = from_counts({"Aaa": (5, 20, 20, 30), "Bbb": (900, 100, 100, 900), "Ccc": (880, 100, 120, 900)})
    assert "People in group “Aaa” were wrongly passed over more often than people in group “Bbb”" in text_in(audit)


def test_decisions_that_depart_from_the_stated_cut_off_are_named():
    frame = simulated(20_000, {"A": 0, "B": 0})
    audit = fairreport.audit(frame, **SCORED, decision=frame["score"] >= np.where(frame["group"] == "A", 0.7, 0.5))
    assert "do not follow the stated cut-off, and the gap comes from those" in page_one(audit)


def test_whether_evening_out_prices_helps_follows_the_costs():
    def told(cost):
        frame = pd.DataFrame({"group": ["A", "B"] * 500, "price": [127, 100] * 500, "cost": [cost, 100] * 500})
        frame[["price", "cost"]] += np.random.default_rng(0).normal(size=(1000, 2))
        return page_one(fairreport.audit(frame, groups="group", amount="price", outcome="cost", positive_is="harm"))

    assert "would narrow the gap in the second answer" in told(103)
    assert "would widen the gap in the second answer" in told(127)


def test_a_charts_title_does_not_rank_groups_that_differ_by_chance(compas):
    text = text_in(compas)
    assert "is higher for African-American defendants than for" in text
    assert "Among those who did not reoffend, the share rated higher risk does not clearly differ" in text


@pytest.fixture(scope="module")
def top_share_of_one_group():
    people = simulated(30_000, {"North": 0, "South": -9}, shares=[0.9, 0.1])
    people["score"] = 0.3 + 0.2 * (people["score"] + np.random.default_rng(0).normal(0, 1e-6, len(people)))
    return fairreport.audit(people, **SCORED | {"threshold": "top:30%", "positive_is": "harm"})


def test_what_is_not_assessed_names_the_group_in_the_reports_own_words(top_share_of_one_group):
    assert "Not assessed for people in group “South”: nobody was flagged." in page_one(top_share_of_one_group)
    words = {"outcome_yes": "repaid", "positive_decision": "approved"}
    audit = from_counts({"North": (0, 0, 600, 900), "South": (300, 50, 100, 400)}, words=words)
    assert "Not assessed for people in group “South”: nobody was approved among people in group “North”." in page_one(
        audit
    )


def test_a_cut_off_from_the_data_is_short_on_page_one(top_share_of_one_group):
    assert re.search(r"at least about 0\.\d{3,4}, the top 30%", page_one(top_share_of_one_group))


def test_the_charts_and_notes_agree_with_the_options(data):
    settings = {"groups": "Gender", "score": "score", "threshold": "top:30%", "outcome": "returned"}
    audit = fairreport.audit(data / "ny_releases_scored.csv", **settings, positive_is="harm")
    assert any(option.fixes for option in audit.attribute().options) and not audit.attribute().sweep.group_frontier
    text = text_in(audit)
    assert "Accuracy and gap: " in text and "No rule drawn here" not in text
    assert "To gain is to go from flagged to not flagged" in text
    assert text.count("was found that comes nearer") == 1
