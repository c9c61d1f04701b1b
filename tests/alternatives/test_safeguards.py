"""What a search must rule out, refuse or own up to. The people are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairreport
from fairreport.designs.alternatives.people import read_people
from fairreport.render.report import report_of
from fairreport.settings import resolve

BASE = {"groups": ["sex"], "outcome": "y", "score": "s", "threshold": 0.5, "positive_is": "benefit"}
BASE |= {"features": ["a", "p"], "criterion": "demographic_parity"}


def people(n=2000, seed=0):
    """The proxy p says nothing of the outcome."""
    random = np.random.default_rng(seed)
    women, (a, p, luck) = random.random(n) < 0.5, random.normal(size=(3, n))
    table = pd.DataFrame({"sex": np.where(women, "F", "M"), "a": a, "p": p + 1.5 * women - 0.75, "luck": luck})
    return table, women, random


def searched(table, lean=0.9, allowed=0.01, **settings):
    own = {"y": (table.a + table.luck > 0) * 1, "s": expit(1.5 * table.a - lean * table.p)}
    quick = {"learners": "glm", "fits": 4, "cores": 1, "max_loss": allowed}
    result = fairreport.find_alternatives(pd.DataFrame(own | dict(table)), **BASE | settings, alternatives=quick)
    return result, " ".join(report_of(result).summary())


def test_a_new_adjusted_gap_rules_a_candidate_out():
    table, women, random = people()
    table["income"] = random.normal(size=len(table)) - 1.5 * women
    table["a"] = (table.a + table.income + 1.5 * women) / 1.4
    result, said = searched(table, controls=["income"], lean=1.2)
    assert result.model("Current").audit.attribute("sex").verdict == "outside"
    assert result.recommendation.model is None
    assert "Among people who are alike in income, it would open or widen a gap beyond the limit for males" in said


def test_a_new_gap_in_one_level_rules_a_candidate_out():
    table, women, _ = people()
    home, side = table.index % 5 == 0, np.where(women, 1, -1)
    table = table.assign(loan=np.where(home, "Home", "Car"), a=table.a + side * np.where(home, -0.6, 0.15))
    result, said = searched(table.assign(p=table.p + side * np.where(home, -1.75, 0.5)), within=["loan"])
    assert result.recommendation.model is None
    assert "Where loan is Home, it would open or widen a gap beyond the limit for females" in said


@pytest.mark.parametrize(("seed", "ruled_out"), [(2, True), (0, False)])
def test_a_small_group_that_loses_is_named(seed, ruled_out):
    table, *_ = people(2400, seed)
    small = table.index % 30 == 0
    table = table.assign(race=np.where(small, "C", "A"), a=table.a - 0.6 * small, p=table.p - 1.1 * small)
    result, said = searched(table, groups=["sex", "race"])
    assert (result.recommendation.model is None) == ruled_out
    assert result.models[-1].verdicts["race"] == "inconclusive"
    if ruled_out:
        assert "beyond the limit for people with race “C”" in said
    else:
        assert "people with race “C” would lose" in said and "too small to show that the gap for people" in said


def test_a_candidate_that_passes_only_the_final_test_is_unsettled():
    table, *_ = people(1000, 4)
    result, said = searched(table.assign(luck=table.luck - 0.4 * table.p), lean=0.6, allowed=0.045)
    assert (result.search.result, result.recommendation.model) == ("unsettled", None)
    assert "met every condition in the final test, but its cost is unsettled" in said
    assert "greater loss" not in said and "no acceptable" not in said


def test_a_model_that_is_within_the_limit_is_said_to_be():
    _, said = searched(people()[0], lean=0.5, min_ratio=0.5, max_gap=0.3)
    assert said.startswith("The current model is within the limit, and") and "justified" not in said


def test_a_current_model_that_has_seen_the_outcomes_is_suspected():
    table, *_ = people(1000)
    result, said = searched(table.assign(s=expit(table.a + table.luck - 0.5 * table.p)))
    assert result.search.result == "none_found"
    assert "may have been trained on these people" in said and "do not rely on this search" in said


def test_copies_are_refused_and_strong_proxies_are_not():
    table, women, random = people(1000)
    age, race, chance = random.integers(20, 70, 1000), random.choice([*"ABCD"], 1000), random.random(1000)
    table = table.assign(age=age, race=race, y=table.luck > 0, s=chance, band=np.where(age < 50, "Under 50", "50+"))
    copies = [
        ("sex", np.where(chance < 0.3, np.nan, women)),
        ("sex", women ^ (chance < 0.01)),
        ("sex", np.where(women, "yes", None)),
        ("sex", np.where(women, np.where(chance < 0.5, "woman", "w"), "man")),
        ("race", race == "B"),
        ("age", age),
        ("age", 2026 - age - chance),
        ("age", [f"{one // 10}0s" for one in age]),
        ("band", age),
    ]
    proxies = [
        ("sex", women ^ (chance < 0.04)),
        ("sex", 5 * women + table.a),
        ("sex", np.arange(1000)),
        ("sex", np.ones(1000)),
        ("race", chance < 0.01),
        ("age", age - 20 + 3 * table.a),
    ]

    def read(attribute, column):
        bins = {"age": [30, 50]} if attribute == "age" else {}
        read_people(table.assign(p=column), resolve(None, BASE | {"groups": [attribute], "bins": bins}))

    for attribute, column in copies:
        with pytest.raises(fairreport.FairReportError, match=f"'p' is the protected attribute '{attribute}'"):
            read(attribute, column)
    for proxy in proxies:
        read(*proxy)


def test_a_cited_search_counts_only_for_its_own_attribute_and_data():
    table, _, random = people(600)
    table = table.assign(y=table.luck > 0, s=expit(table.a - table.p), race=random.choice([*"AB"], 600))
    settings = BASE | {"groups": ["sex", "race"], "features": [], "profiles": ["us-lending"]}
    own = fairreport.audit(table, **settings).provenance.data_sha256
    search = {"created": "2026-01-05", "result": "none_found", "screened": 3, "fitted": 3, "sha256": "ab"}
    for attribute, data, partly in (
        ("sex", own, None),
        ("sex", "other", "search_of_other_data"),
        ("race", own, "search_of_other_attribute"),
        ("age", own, "search_of_other_attribute"),
    ):
        filing = {"search": search | {"attribute": attribute, "data_sha256": data}}
        (annex,) = fairreport.audit(table, **settings, filing=filing).compliance
        item = next(one for one in annex.checklist if one.code == "alternative")
        assert (item.present, item.partly) == (partly is None, partly)


def lender(seed, bankruptcy, lean):
    """Outcomes are known only for the approved. A bankruptcy truly lowers the log odds of repaying by so much."""
    table, women, random = people(4000, seed)
    table["bankrupt"] = (random.random(len(table)) < np.where(women, 0.35, 0.1)) * 1
    odds = 2 + 1.2 * table.a - bankruptcy * table.bankrupt
    table["s"] = expit(odds - lean * table.p - 1.4)
    table["y"] = np.where(table.s >= 0.5, random.random(len(table)) < expit(odds), np.nan)
    return table


@pytest.mark.parametrize(
    ("bankruptcy", "features"), [(5, ["a", "bankrupt"]), (5, ["a", "p"]), (2.5, ["a", "bankrupt"])]
)
def test_a_cost_that_falls_among_the_declined_rules_a_candidate_out(bankruptcy, features):
    result, said = searched(lender(0, bankruptcy, 0), allowed=0.05, features=features)
    assert result.search.result == "none_found"
    assert "ruled out because their cost cannot be measured" in said


def test_a_harmless_proxy_is_dropped_though_only_the_approved_have_outcomes():
    table = lender(1, 0, 0.4)
    result, said = searched(table)
    assert result.model(result.recommendation.model).inputs == ("a",)
    approved = result.estimator(result.recommendation.model).predict(table) == 1
    assert table.a[approved].mean() > table.a[table.s >= 0.5].mean()
    assert said.count("today, the only ones with an outcome") == 2
    assert result.search.finalists[-1].untested > 50
    assert said.count(f"about {result.search.finalists[-1].untested} people with no known outcome") == 2
