"""The weighted and the regression estimate, against statsmodels and the plain audit."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import truth_estimated
from pytest import approx
from truth_estimated import GROUPS, SETTINGS, applicants

import fairreport
from fairreport.stats.intervals import Z, fieller

COLUMNS = list(GROUPS.values())
DECIDED = SETTINGS | {"decision": "approved"}
TWO = {"groups": "race", "probabilities": {"race": {"A": "a", "B": "b"}}, "positive_is": "benefit"}


def gap_of(audit, group="Black", criterion="demographic_parity"):
    return audit.attribute("race").comparison(group).criteria[criterion]


def test_eight_people():
    a = np.array([0.9, 0.8, 0.6, 0.3, 0.1, 0.1, 0, 0.2])
    frame = pd.DataFrame({"a": a, "b": 1 - a, "approved": [0, 1, 0, 1, 1, 1, 1, 0]})
    audit = fairreport.audit(frame, decision="approved", min_group=1, **TWO)
    groups, gap = audit.attribute().groups, gap_of(audit, "A")
    assert [one.rates.selection_rate.value for one in groups] == approx([0.4333, 0.74], abs=5e-5)
    assert [one.regression["demographic_parity"].value for one in groups] == approx([0.1946, 0.8832], abs=5e-5)
    assert (gap.ratio.value, gap.difference.value) == approx((0.4333 / 0.74, 0.4333 - 0.74), abs=1e-4)
    assert (gap.regression.ratio.value, gap.regression.difference.value) == approx((0.2203, -0.6886), abs=1e-4)
    assert [one.n for one in groups] == [3, 5] and audit.verdict == "inconclusive"


@pytest.mark.parametrize("sampling", [{}, {"weight": "weight"}, {"weight": "weight", "cluster": "branch"}])
def test_statsmodels_gives_the_same_rates_and_errors(sampling):
    random = np.random.default_rng(1)
    frame = applicants(6000, "both").assign(weight=random.lognormal(0, 0.5, 6000), branch=random.integers(0, 900, 6000))
    audit = fairreport.audit(frame, outcome="repaid", **DECIDED, **sampling)
    for criterion, among, measured in [
        ("demographic_parity", "approved >= 0", "approved"),
        ("equal_opportunity", "repaid == 1", "approved"),
        ("predictive_equality", "repaid == 0", "approved"),
        ("predictive_parity", "approved == 1", "repaid"),
    ]:
        people, gap = frame.query(among), gap_of(audit, criterion=criterion)
        weight = people["weight"] if sampling else np.ones(len(people))
        errors = {"cov_type": "HC0"}
        if "cluster" in sampling:
            errors = {"cov_type": "cluster", "cov_kwds": {"groups": people["branch"], "use_correction": False}}
        fit = sm.WLS(people[measured], people[COLUMNS], weight).fit(**errors)
        test, difference = fit.t_test([-1, 1, 0, 0]), gap.regression.difference
        assert gap.regression.ratio.value == approx(fit.params["pr_black"] / fit.params["pr_white"])
        assert difference.value == approx(test.effect.item())
        assert difference.high - difference.value == approx(
            Z * test.sd.item(), rel=0.01 if "cluster" in sampling else 1e-6
        )
        white, black = (np.average(people[measured], weights=weight * people[name]) for name in COLUMNS[:2])
        assert (gap.ratio.value, gap.difference.value) == approx((black / white, black - white))


def test_statsmodels_gives_the_same_amounts():
    random = np.random.default_rng(2)
    frame = applicants(4000).assign(
        years=random.uniform(0.2, 1, 4000), spent=lambda it: it["limit"] * random.random(4000)
    )
    audit = fairreport.audit(frame, amount="limit", outcome="spent", exposure="years", **SETTINGS)
    comparison, years = audit.attribute().comparison("Black"), frame["years"]
    for gap, measured, weight in [
        (comparison.criteria.demographic_parity, frame["limit"], years),
        (comparison.criteria.predictive_parity, frame["spent"] / frame["limit"], years * frame["limit"]),
        (comparison.absolute_error, frame["limit"] - frame["spent"], years),
    ]:
        test, difference = (
            sm.WLS(measured, frame[COLUMNS], weight).fit(cov_type="HC0").t_test([-1, 1, 0, 0]),
            gap.regression.difference,
        )
        assert difference.value == approx(test.effect.item())
        assert difference.high - difference.value == approx(Z * test.sd.item(), rel=0.01)
        # The weighted estimate is a regression too: of each person, once for each group, on which group that is.
        stacked = (
            pd.concat([measured] * 2),
            np.repeat(np.eye(2), 4000, axis=0),
            pd.concat([weight * frame[name] for name in COLUMNS[:2]]),
        )
        test = (
            sm.WLS(*stacked).fit(cov_type="cluster", cov_kwds={"groups": np.tile(np.arange(4000), 2)}).t_test([-1, 1])
        )
        assert gap.difference.value == approx(test.effect.item())
        assert gap.difference.high - gap.difference.value == approx(Z * test.sd.item(), rel=0.01)


def test_fieller_ends_where_the_test_of_that_ratio_turns():
    _, low, high = fieller(*np.array([0.4, 0.7, 0.002, 0.001, -0.0005]))
    z = [(0.4 - ratio * 0.7) / np.sqrt(0.002 + 0.001 * ratio + 0.001 * ratio**2) for ratio in (low, high)]
    assert z == approx([Z, -Z])
    assert tuple(fieller(*np.array([-0.01, 0.02, 0.001, 0.001, 0]))) == (0, 0, np.inf)


@pytest.mark.parametrize(
    "measured",
    [
        {"score": "score", "threshold": 0.6, "outcome": "known"},
        {"decision": "approved", "weight": "weight", "positive_is": "harm"},
        {"amount": "limit", "outcome": "spent"},
    ],
)
def test_probabilities_of_0_and_1_give_the_plain_audit(measured):
    random, frame = np.random.default_rng(3), applicants(3000)
    frame = frame.assign(
        **{title: (frame["true_race"] == name) * 1.0 for name, title in GROUPS.items()},
        score=frame["repaid"] / 4 + frame["chance"] * random.random(3000),
        known=frame["repaid"].mask(random.random(3000) < 0.1 + 0.2 * (frame["true_race"] == "Black")),
        weight=random.integers(1, 4, 3000),
        spent=frame["limit"] * random.random(3000),
    )
    estimated = fairreport.audit(frame, **SETTINGS | measured)
    plain = fairreport.audit(frame, **{"groups": "true_race", "positive_is": "benefit"} | measured)
    assert estimated.verdict == plain.verdict
    for kind, keys in [("groups", ["group"]), ("criteria", ["group", "criterion"])]:
        ours, theirs = (one.table(kind=kind).set_index(keys).sort_index() for one in (estimated, plain))
        ignored = "_low|_high|auc|p_value|people_needed"
        same = [name for name in theirs.select_dtypes("number") if not pd.Series(name).str.contains(ignored).any()]
        pd.testing.assert_frame_equal(ours[same], theirs[same], rtol=1e-9)
    assert ours["regression_ratio"].tolist() == approx(theirs["ratio"].tolist(), nan_ok=True)


def test_counts_are_repeated_rows_and_neither_order_nor_scale_matters():
    frame = applicants(400).assign(n=np.random.default_rng(4).integers(1, 9, 400))
    counted = fairreport.audit(frame, count="n", outcome="repaid", **DECIDED)
    rows = frame.loc[frame.index.repeat(frame["n"])].sample(frac=1, random_state=0)
    repeated = fairreport.audit(rows.assign(**rows[COLUMNS] * 100), outcome="repaid", **DECIDED)
    for kind in ("groups", "criteria", "pairs"):
        pd.testing.assert_frame_equal(counted.table(kind=kind), repeated.table(kind=kind))


def test_a_person_with_many_rows_is_one_person():
    frame = applicants(2000).assign(person=range(2000))
    once = fairreport.audit(frame, **DECIDED)
    often = fairreport.audit(frame.loc[frame.index.repeat(5)], id="person", repeats="keep", **DECIDED)
    for one, other in zip(gap_of(once).estimates, gap_of(often).estimates, strict=True):
        assert other.difference.model_dump() == approx(one.difference.model_dump(), abs=0.002)
    assert often.attribute().group("Black").distinct_people == int(frame["pr_black"].sum())


@pytest.mark.parametrize(
    ("world", "limits", "verdicts", "action"),
    [
        ("race", {"max_gap": 0.05}, ("outside", "outside", "outside"), "revise_model"),
        ("race", {"max_gap": 0.16, "min_ratio": 0.78}, ("within", "outside", "inconclusive"), "review"),
        ("neither", {}, ("within", "within", "within"), "keep"),
    ],
)
def test_the_verdict_needs_both(world, limits, verdicts, action):
    audit = fairreport.audit(applicants(60_000, world), **DECIDED, **limits)
    gap = gap_of(audit)
    assert (gap.weighted.verdict, gap.regression.verdict, gap.verdict) == verdicts
    assert (audit.verdict, audit.recommendation.action) == (gap.verdict, action)
    assert (audit.recommendation.ground == "estimates_differ") == (action == "review")


@pytest.mark.parametrize("spread", [0, 1e-9, 0.01])
@pytest.mark.parametrize("measured", [{"decision": "approved"}, {"amount": "limit"}])
def test_probabilities_that_are_all_alike_earn_no_pass(spread, measured):
    frame = applicants(20_000, "neither").assign(a=0.3 + spread * np.random.default_rng(5).random(20_000))
    audit = fairreport.audit(frame.assign(b=1 - frame["a"]), **TWO, **measured)
    assert (audit.verdict, audit.recommendation.action) == (
        "inconclusive",
        "review" if spread < 0.01 else "collect_more_data",
    )
    assert (gap_of(audit, "A").regression.difference.reason == "alike_probabilities") == (spread < 0.01)


def test_two_columns_in_step_leave_the_other_groups_their_regression():
    frame = applicants(5000)
    whole = gap_of(fairreport.audit(frame, **DECIDED)).regression
    split = frame.assign(pr_asian=frame["pr_asian"] / 2, pr_other=frame["pr_asian"] / 2)
    audit = fairreport.audit(split, **DECIDED | {"probabilities": {"race": GROUPS | {"Other": "pr_other"}}})
    assert gap_of(audit).regression.difference.model_dump() == approx(whole.difference.model_dump())
    assert gap_of(audit, "Other").regression.verdict == "not_assessable"


@pytest.mark.slow
@pytest.mark.parametrize("world", ["race", "neighbourhood", "both"])
def test_the_range_holds_the_truth(world):
    truth, weighted, regression, held = truth_estimated.ranges(world, runs=20, population=100_000)
    assert regression - 0.02 < truth < weighted + 0.02 and held >= 0.9
