"""A search with estimated groups, weights or periods. benchmarks/alternatives.py has the long runs."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from alternatives import ESTIMATED, RACES, SIMULATED, estimated, planted, search_estimated, true_gap
from sklearn.metrics import roc_auc_score
from support import text_in

import fairreport
from fairreport.designs.alternatives.narrowing import Today
from fairreport.designs.alternatives.people import REPORT, read_people
from fairreport.designs.alternatives.swaps import Carriers
from fairreport.render.report import report_of
from fairreport.settings import resolve
from fairreport.stats import paired

QUICK = {"max_loss": 0.04, "fits": 4, "learners": "glm"}
LOANS = estimated(6000, 0, "One of each")
INPUTS = ["x0", "x1", "x2", "x3", "x4"]
TABLE = planted(2500, 0, inputs=4)
PLAIN = SIMULATED | {"features": INPUTS[:4], "criterion": "demographic_parity", "alternatives": QUICK}


def said(result):
    return " ".join(report_of(result).summary())


@pytest.fixture(scope="module")
def found():
    return search_estimated(LOANS, **QUICK)


@pytest.fixture(scope="module")
def plain():
    return fairreport.find_alternatives(TABLE, **PLAIN)


def test_the_true_gap_narrows_by_a_model_that_needs_no_probabilities(found):
    fresh, model = estimated(20_000, 99, "One of each"), found.estimator(found.recommendation.model)
    assert list(model.feature_names_in_) == ["x2", "x3", "x4"]
    assert true_gap(fresh, model.predict(fresh[INPUTS])) < 0.03 < 0.13 < true_gap(fresh, fresh["score"] >= 0.5)


def test_the_paired_changes_are_those_of_the_stored_audits(found):
    finalist = found.search.finalists[-1]
    before, after = (found.model(name).gaps["demographic_parity"] for name in ("Current", finalist.model))
    assert finalist.widening.value == pytest.approx(before.difference.value - after.difference.value)
    fitted = before.regression.difference.value - after.regression.difference.value
    assert finalist.regression_widening.value == pytest.approx(fitted)
    for shift in found.model(finalist.model).shifts["race"]:
        group = found.model(finalist.model).audit.attribute("race").group(shift.group)
        assert (shift.n, shift.after) == (group.n, pytest.approx(group.rates.selection_rate.value))
        assert (shift.gain or 0) % 10 == (shift.lose or 0) % 10 == 0


def test_the_report_says_that_race_is_estimated(found):
    page = text_in(found)
    for words in ("the estimated gap between", "Race was not recorded", "confirm the gain", "By regression"):
        assert words in page


def test_a_swap_that_narrows_both_estimates_and_widens_the_true_gap_is_refused():
    result = search_estimated(estimated(12_000, 0, "A swap"), **QUICK, keep=INPUTS[1:])
    best, fresh = result.search.finalists[1], estimated(50_000, 99, "A swap")
    assert true_gap(fresh, result.estimator(best.model).predict(fresh)) > true_gap(fresh, fresh["score"] >= 0.5)
    assert (best.unmet, result.search.result) == (("mixed",), "none_found")
    assert "the true gap may not" in said(result)


def test_harm_to_an_estimated_group_rules_out_a_fix_for_a_recorded_one():
    table = estimated(5000, 1, "Race")
    woman = np.random.default_rng(0).random(len(table)) < 0.5
    # Today's score reads x2, which marks women down. Without it, the outcome leads to x0, which marks race.
    odds = table["x2"] - 1.5 * woman + table["x3"]
    outcome = table["x0"] + table["x3"] + np.random.default_rng(1).logistic(size=len(table)) > 0
    table = table.assign(sex=np.where(woman, "F", "M"), x2=odds - table["x3"], score=odds, outcome=outcome * 1)
    settings = {"groups": ["race", "sex"], "features": ["x0", "x2", "x3"], "alternatives": QUICK | {"keep": "x0"}}
    result = fairreport.find_alternatives(table, **ESTIMATED | settings)
    assert (result.focus.attribute, result.search.result) == ("sex", "none_found")
    assert {one.harms for one in result.search.trials} == {"race"}
    assert ("race", "Black") in [(one.attribute, one.group) for one in result.search.finalists[0].harms]


def test_probabilities_of_0_and_1_give_what_a_column_does(plain):
    table = TABLE.assign(a=(TABLE["group"] == "A") * 1, b=(TABLE["group"] == "B") * 1).drop(columns="group")
    result = fairreport.find_alternatives(table, **PLAIN, probabilities={"group": {"A": "a", "B": "b"}})
    assert (result.search.trials, result.search.telling) == (plain.search.trials, plain.search.telling)
    assert result.recommendation == plain.recommendation
    own, other = result.search.finalists[-1], plain.search.finalists[-1]
    for change in (own.widening, own.regression_widening):
        assert dict(change) == pytest.approx(dict(other.widening))


@pytest.mark.parametrize("copy", [np.log(LOANS["pr_black"]), 100 * (LOANS["pr_black"] + 0.5 * LOANS["pr_white"])])
def test_an_input_made_from_the_probabilities_is_refused(copy):
    with pytest.raises(fairreport.FairReportError, match="'x4' is made from the probabilities of 'race'"):
        search_estimated(LOANS.assign(x4=copy))


def test_a_regression_has_the_robust_errors_of_statsmodels():
    shares, decided = LOANS[list(RACES.values())].to_numpy(), (LOANS["score"].to_numpy() >= 0.5) * 1.0
    expected = sm.OLS(decided, shares).fit(cov_type="HC0").t_test([-1, 1, 0])
    gap = paired.estimated_gaps(decided, np.ones(len(decided)), shares.T, [1, 0])[1]
    assert (gap.value, np.linalg.norm(gap.pulls)) == pytest.approx((expected.effect.item(), expected.sd.item()))


@pytest.mark.parametrize("estimates", [(0, 1, 0), (1, 0, 1)])
def test_a_persons_pull_on_a_mix_of_estimates_is_what_leaving_them_out_does(estimates):
    shares, inputs = LOANS[list(RACES.values())].to_numpy().T, LOANS[["x0", "x1"]].to_numpy().T
    decided, everyone = (LOANS["score"].to_numpy() >= 0.5) * 1.0, np.arange(len(LOANS))

    def gap(weight):
        return Carriers(decided, weight * 1.0, shares, [1, 0], inputs, np.arange(2)).gap(np.array(estimates))

    whole = gap(everyone >= 0)
    assert [whole.value - gap(everyone != one).value for one in range(3)] == pytest.approx(whole.pulls[:3], rel=0.02)


def test_a_gap_that_only_turns_round_is_seldom_called_narrower():
    random, last, narrower = np.random.default_rng(0), np.arange(600), []
    for _ in range(400):
        draw, side = random.random(2000), random.random(2000) < 0.5

        def gap(shift, rows, draw=draw, side=side):
            decided = (draw < 0.5 + shift * (side - 0.5))[rows] * 1.0
            return paired.difference(paired.mean(decided, side[rows]), paired.mean(decided, ~side[rows]))

        today = Today(gap(0.15, slice(None)), None, last, 1)
        narrower.append([today.widening(gap(0.15, last), gap(shift, last)).high < 0 for shift in (-0.15, 0)])
    turned, closed = np.mean(narrower, axis=0)
    assert turned < 0.045 and closed > 0.8


def test_periods_are_searched_together_and_the_audit_can_cite_the_search(plain):
    table, settings = TABLE.assign(day=np.resize(["2026-01-05", "2026-02-05"], len(TABLE))), PLAIN | {"period": "day"}
    result = fairreport.find_alternatives(table, **settings)
    assert result.search.finalists == plain.search.finalists
    assert "all periods of day together" in said(result)
    audit = fairreport.audit(table, **settings | {"features": ()})
    assert (result.provenance.data_sha256, result.search.verdict) == (audit.provenance.data_sha256, audit.verdict)


def test_weights_hold_in_the_volume_the_gap_and_the_loss():
    table, settings = TABLE.assign(w=np.exp(0.5 * TABLE["x2"])), PLAIN | {"weight": "w"}
    result, (data, part) = fairreport.find_alternatives(table, **settings), read_people(table, resolve(None, settings))
    last = pd.concat([data.labels, data.columns], axis=1).assign(y=data.actual, **data.frame.numbers)[part == REPORT]
    finalist = result.search.finalists[-1]
    model = result.estimator(finalist.model)
    moved = model.predict(last) - (last["score"] >= 0.5)
    assert abs(moved @ last["w"]) <= last["w"].max()
    by_group = [np.average(moved[last["group"] == name], weights=last["w"][last["group"] == name]) for name in "AB"]
    assert finalist.widening.value == pytest.approx(by_group[0] - by_group[1])
    scores = last["score"], model.predict_proba(last)[:, 1]
    assert finalist.loss.value == pytest.approx(
        np.subtract(*(roc_auc_score(last["y"], s, sample_weight=last["w"]) for s in scores))
    )


@pytest.mark.parametrize("kind", ["score", "amount"])
def test_compare_tests_estimated_groups_person_by_person(kind):
    table = LOANS.assign(nudged=LOANS["score"] - 0.012 * LOANS["x0"])
    settings = ESTIMATED | ({} if kind == "score" else {"score": None, "threshold": None, "outcome": None})
    audits = [fairreport.audit(table, **settings | {kind: name}) for name in ("score", "nudged")]
    changes = (fairreport.compare(audits, data=data).models[1].changes for data in (None, table))
    apart, together = (next(one for one in own if one.measure == "demographic_parity") for own in changes)
    assert (together.direction, together.paired) == ("better", True)
    assert together.p_value < apart.p_value / 1000
