"""What page one says of people with the same inputs, level or score."""

import numpy as np
import pandas as pd
import pytest
from conclusion_cases import conclusion, failed
from scipy.special import expit
from support import page_one, text_in

import fairreport

PEOPLE = 12_000
SEX = np.resize(["Men", "Women"], PEOPLE)
WOMAN = SEX == "Women"


@pytest.fixture
def random():
    return np.random.default_rng(2)


def audit(columns, positive_is="benefit", **settings):
    return fairreport.audit(pd.DataFrame({"sex": SEX} | columns), groups="sex", positive_is=positive_is, **settings)


def found(result, code):
    return [finding for finding in result.findings if finding.code == code]


def test_an_outcome_does_not_hide_a_surcharge(random):
    x = random.normal(size=PEOPLE) - 0.5 * WOMAN
    columns = {"x": x, "price": 500 + 80 * x + 40 * WOMAN, "cost": random.gamma(2, 175, PEOPLE)}
    result = audit(columns, "harm", amount="price", outcome="cost", features="x")
    assert conclusion(result)[1] == "review" and "With the same inputs, it was 40.00 higher for women" in page_one(
        result
    )


def test_an_outcome_does_not_hide_lower_odds(random):
    x = random.normal(size=PEOPLE) + 0.3 * WOMAN
    repaid, approved = (random.random(PEOPLE) < expit(odds) for odds in (x + 0.8, 2 * x - 0.6 * WOMAN + 0.6))
    result = audit({"x": x, "y": repaid, "d": approved}, decision="d", outcome="y", features="x")
    assert [(one.figures["target"], one.worse_off) for one in found(result, "shadow_model")] == [("decision", "Women")]
    assert conclusion(result)[1] == "review"
    assert "no clear sign that the recorded outcome depends on sex" in text_in(result)


def test_a_rule_with_steps_that_never_sees_the_group_is_not_accused(random):
    income, debt = random.lognormal(10.8, 0.5, PEOPLE), random.normal(0.31, np.where(WOMAN, 0.07, 0.12))
    columns = {"income": income, "debt": debt, "d": (income > 35_000) & (debt < 0.43)}
    result = audit(columns, decision="d", features=["income", "debt"])
    assert result.attribute().shadow_model.curved and not found(result, "shadow_model")


@pytest.mark.parametrize("surcharge", [0, 39])
def test_a_curved_tariff_neither_invents_nor_hides_a_surcharge(random, surcharge):
    age, distance = random.normal(45, np.where(WOMAN, 10, 17)).clip(18, 85), random.gamma(4, 3, PEOPLE)
    price = 300 + 0.25 * (age - 48) ** 2 + 5 * distance + surcharge * WOMAN
    result = audit({"age": age, "km": distance, "price": price}, "harm", amount="price", features=["age", "km"])
    (term,) = result.attribute().shadow_model.terms
    assert term.difference.value == pytest.approx(surcharge, abs=2) and term.matters == bool(surcharge)


def test_a_shortfall_within_levels_goes_by_the_groups_own_mix():
    hired = {("Eng", "Men"): (2400, 4800), ("Eng", "Women"): (40, 200)}
    hired |= {("Ops", "Men"): (1440, 3200), ("Ops", "Women"): (810, 1800)}
    rows = [(*names, *row) for names, (k, n) in hired.items() for row in ((1, k), (0, n - k))]
    frame = pd.DataFrame(rows, columns=["unit", "sex", "d", "n"])
    result = fairreport.audit(frame, groups="sex", decision="d", count="n", within="unit", positive_is="benefit")
    assert "about 60 more women" in page_one(result)


def test_uneven_blanks_do_not_invent_a_gap_in_calibration(random):
    seen, unseen = random.normal(0, [[1], [1.5]], (2, PEOPLE))
    approved, repaid = seen + unseen + random.normal(0, 0.5, PEOPLE) > 0, random.random(PEOPLE) < expit(seen + unseen)
    known = approved | (random.random(PEOPLE) < np.where(WOMAN, 0.55, 0.98))
    columns = {"s": expit(0.75 * seen), "d": approved, "y": np.where(known, repaid, np.nan)}
    result = audit(columns, score="s", decision="d", outcome="y")
    (gap,) = result.attribute().scores.calibration.gaps
    assert abs(gap.difference.value) < 0.025 and not found(result, "calibration")


def test_short_policies_are_not_called_extremes(random):
    short = random.random(PEOPLE) < np.where(WOMAN, 0.4, 0.1)
    columns = {"years": np.where(short, 0.08, 1), "rate": random.uniform(400, 600, PEOPLE) * np.where(short, 1.4, 1)}
    assert not failed(audit(columns, "harm", amount="rate", exposure="years"))


def test_uneven_blanks_do_not_make_the_outcome_depend_on_the_group(random):
    seen, unseen = random.normal(0, [[1], [2]], (2, PEOPLE))
    approved, repaid = seen + unseen > 0, random.random(PEOPLE) < expit(seen + unseen)
    outcome = np.where(WOMAN & ~approved & (random.random(PEOPLE) < 0.45), np.nan, repaid)
    result = audit({"x": seen, "d": approved, "y": outcome}, decision="d", outcome="y", features="x")
    (term,) = result.attribute().shadow_model.terms
    assert term.odds_ratio.low < 1 < term.odds_ratio.high


def test_an_input_that_could_not_be_used_is_named_beside_the_finding(random):
    grade = random.integers(0, 9000, PEOPLE) + 900 * WOMAN
    columns = {"grade": [f"G{one}" for one in grade], "x": random.normal(size=PEOPLE), "d": grade < 5000}
    result = audit(columns, decision="d", features=["grade", "x"])
    assert "“grade” could not be used, and may account for this." in text_in(result).replace("“Grade", "“grade")


def test_a_rule_on_numbered_branches_is_not_put_on_the_group(random):
    lean = random.uniform(0.25, 0.75, 90)
    branch = np.where(WOMAN, *(random.choice(90, PEOPLE, p=side / side.sum()) for side in (lean, 1 - lean)))
    columns = {"branch": 101 + branch, "d": random.random(PEOPLE) < 0.5 - 0.9 * (lean - 0.5)[branch]}
    assert not found(audit(columns, decision="d", features="branch"), "shadow_model")


def test_the_advice_points_to_one_shadow_model(random):
    x = random.normal(size=PEOPLE)
    price = 500 + 30 * x + 200 * WOMAN + random.normal(size=PEOPLE)
    columns = {"x": x, "price": price, "cost": random.normal(price, 50)}
    result = audit(columns, "harm", amount="price", outcome="cost", features="x")
    assert len(found(result, "shadow_model")) == 2 and page_one(result).count("which depends on sex") == 1
