"""Adjusted gaps against reference figures, statsmodels, and what must hold whatever the data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from adjusted_cases import error_of, figures_of, parts_of
from adjusted_gaps import AMOUNTS, CONTROLS, DECISIONS, applicants, audit, gap_of
from pytest import approx

import fairreport

SAMPLES = [{}, {"weight": "weight"}, {"cluster": "person"}, {"weight": "weight", "cluster": "person"}]
KINDS = pytest.mark.parametrize("kind", [DECISIONS, AMOUNTS], ids=["decisions", "amounts"])


def test_boston_mortgages(data):
    controls = ["pirat", "lvrat", "phist", "insurance", "selfemp", "chist", "mhist"]
    settings = {"groups": "afam", "decision": "deny", "positive_is": "harm", "controls": controls}
    gap = gap_of(fairreport.audit(data / "hmda_boston.csv", **settings), "yes")
    assert gap.raw.value == approx(0.2832 - 0.0926, abs=1e-4)
    assert (gap.adjusted.value, error_of(gap.adjusted)) == approx((0.06028, 0.01773), abs=5e-6)
    assert gap.odds_ratio.value == approx(1.9855, abs=5e-5)
    assert (gap.pattern, gap.judgement.verdict) == ("explained", "outside")


def test_motor_premiums(data):
    settings = {"groups": "Gender", "reference": {"Gender": "Female"}, "amount": "premium_m0", "positive_is": "harm"}
    gap = gap_of(fairreport.audit(data / "motor.csv.gz", **settings, controls=["Age", "Bonus", "Density"]), "Male")
    assert (gap.raw.value, gap.adjusted.value, error_of(gap.adjusted)) == approx((34.810, 45.236, 0.687), abs=5e-4)
    assert parts_of(gap) == approx({"Age": -8.264, "Bonus": -2.295, "Density": 0.132}, abs=5e-4)


def inputs_of(frame):
    dummies = pd.get_dummies(frame[["purpose", "group"]].astype(str), drop_first=True, dtype=float)
    return sm.add_constant(frame[["income", "debt"]].join(dummies))


def covariance_for(frame, sample):
    return (
        {"cov_type": "cluster", "cov_kwds": {"groups": frame["person"]}} if "cluster" in sample else {"cov_type": "HC1"}
    )


def gelbach(frame, fit, weights):
    inputs = inputs_of(frame)
    one, other = (np.average(inputs, 0, weights * (frame["group"] == name)) for name in "BA")
    return (fit.params * (one - other)).groupby(lambda name: name.partition("_")[0]).sum()[CONTROLS]


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("sample", SAMPLES, ids=str)
def test_decisions_match_statsmodels(sample):
    # More rows than a block holds, and than the first fit samples.
    frame = applicants(20_000, penalty=0.4, visits=4 if "cluster" in sample else 1)
    inputs, weights = inputs_of(frame), frame["weight"] if "weight" in sample else np.ones(len(frame))
    model = sm.GLM(frame["approved"], inputs, sm.families.Binomial(), var_weights=weights)
    fit = model.fit(tol=1e-12, **covariance_for(frame, sample) if sample else {})

    def effect(coefficients):
        one, other = (model.predict(coefficients, inputs.assign(group_B=flag, group_C=0)) for flag in (1, 0))
        return np.average(one - other, weights=weights)

    slope = sm.tools.numdiff.approx_fprime(fit.params.to_numpy(), effect, centered=True)
    gap, parts = gap_of(audit(frame, **sample)), gelbach(frame, fit, weights)
    assert (gap.adjusted.value, np.log(gap.odds_ratio.value)) == approx((effect(fit.params), fit.params["group_B"]))
    # With few clusters the range is widened, as by Student's t.
    assert error_of(gap.adjusted) == approx(np.sqrt(slope @ fit.cov_params() @ slope), rel=2e-3 if sample else 1e-6)
    assert parts_of(gap) == approx(dict(parts * (gap.raw.value - gap.adjusted.value) / parts.sum()))


@pytest.mark.parametrize("sample", [*SAMPLES, {"exposure": "years"}, {"exposure": "years", **SAMPLES[-1]}], ids=str)
def test_amounts_match_statsmodels(sample):
    frame = applicants(4000, penalty=0.4, visits=4 if "cluster" in sample else 1)
    weights = frame[[sample[key] for key in ("weight", "exposure") if key in sample]].prod(axis=1)
    fit = sm.WLS(frame["price"], inputs_of(frame), weights).fit(**covariance_for(frame, sample))
    gap = gap_of(audit(frame, AMOUNTS, **sample))
    assert gap.adjusted.value == approx(fit.params["group_B"]) == gap.value - gap.against_value
    assert error_of(gap.adjusted) == approx(fit.bse["group_B"], rel=0.01)
    assert parts_of(gap) == approx(dict(gelbach(frame, fit, weights)))


@KINDS
@pytest.mark.parametrize("seed", range(3))
def test_the_parts_add_up_in_any_order_of_controls_and_rows(kind, seed):
    frame = applicants(600, seed, penalty=seed / 2, poorer=seed - 1)
    frame = frame.assign(twice=2 * frame["debt"], income=frame["income"].mask(frame.index % 9 == 0))
    controls = [*CONTROLS, "twice"]
    gap = gap_of(audit(frame, kind, controls=controls))
    assert sum(parts_of(gap).values()) == approx(gap.raw.value - gap.adjusted.value, abs=1e-12)
    assert figures_of(gap_of(audit(frame[::-1], kind, controls=controls[::-1]))) == approx(figures_of(gap), abs=1e-9)


@KINDS
@pytest.mark.parametrize("sample", SAMPLES[:2], ids=str)
def test_counts_equal_repeated_rows(kind, sample):
    frame = applicants(500).drop(columns="person").assign(n=np.arange(500) % 4)
    repeated = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    counted = audit(frame, kind, count="n", **sample)
    assert figures_of(gap_of(counted)) == approx(figures_of(gap_of(audit(repeated, kind, **sample))))


@KINDS
def test_equal_weights_and_one_row_a_cluster_change_nothing(kind):
    frame = applicants(500).assign(weight=3)
    assert figures_of(gap_of(audit(frame, kind, **SAMPLES[-1]))) == approx(figures_of(gap_of(audit(frame, kind))))


@KINDS
def test_every_engine_gives_the_same(kind, engine):
    frame = applicants(400).drop(columns="person")
    frame = frame.assign(debt=frame["debt"].mask(frame.index % 7 == 0), branch=np.resize(["x", "y", None], 400))
    settings = {"controls": [*CONTROLS, "branch"], "where": "years>0.3"}
    handed = audit(engine(frame), kind, **settings)
    assert figures_of(gap_of(handed)) == approx(figures_of(gap_of(audit(frame, kind, **settings))))


def test_people_with_a_blank_control_stay_in():
    frame = applicants(1000)
    blank = frame.index % 5 == 0
    result = audit(frame.assign(debt=frame["debt"].mask(blank)), AMOUNTS)
    inputs = inputs_of(frame).assign(debt=frame["debt"] * ~blank, blank=blank * 1.0)
    assert gap_of(result).adjusted.value == approx(sm.OLS(frame["price"], inputs).fit().params["group_B"])
    assert (result.rows.used, [note.name for note in result.attribute().adjustment.notes]) == (1000, ["debt"])


def test_codes_and_bands_are_categories():
    frame = applicants(1500).assign(code=np.arange(1500) % 15)
    as_text = frame.assign(code="c" + frame["code"].astype(str), debt=np.where(frame["debt"] < 2, "low", "high"))
    coded = audit(frame, controls=["code", "debt"], categorical="code", bins={"debt": [2]})
    assert figures_of(gap_of(coded)) == approx(figures_of(gap_of(audit(as_text, controls=["code", "debt"]))))
    assert audit(frame, controls=["code", "purpose"]).attribute().adjustment.categories == ("purpose",)


def test_categorical_applies_to_features():
    frame, settings = applicants(1000), AMOUNTS | {"features": ["purpose"]}
    coded = fairreport.audit(frame, **settings, categorical="purpose", controls="debt").attribute().shadow_model
    as_text = fairreport.audit(frame.assign(purpose="p" + frame["purpose"].astype(str)), **settings).attribute()
    assert coded.features == ("purpose",)
    assert coded.terms[0].difference.value == approx(as_text.shadow_model.terms[0].difference.value)


def test_a_level_that_is_always_denied_adds_nothing_to_the_gap():
    frame = applicants(2000, penalty=0.6)
    barred = (frame["debt"] > 4) | ((frame["group"] == "B") & (frame["debt"] > 3))
    frame = frame.assign(purpose=frame["purpose"].mask(barred, 9), approved=frame["approved"] * ~barred)
    gap, rest = gap_of(audit(frame)), gap_of(audit(frame[~barred]))
    assert (gap.adjusted.value, gap.odds_ratio.value) == approx(
        (rest.adjusted.value * (~barred).mean(), rest.odds_ratio.value)
    )
    assert parts_of(gap)["income"] < parts_of(gap)["purpose"] < 0


@pytest.mark.parametrize("sample", SAMPLES[:2], ids=str)
def test_a_group_that_is_never_approved_has_a_gap_and_no_odds_ratio(sample):
    frame = applicants(1000)
    gap = gap_of(audit(frame.assign(approved=frame["approved"] * (frame["group"] != "B")), **sample))
    assert (gap.judgement.verdict, gap.odds_ratio.value) == ("outside", None)
    assert gap.value < 0.01 and gap.adjusted.low < gap.adjusted.value < gap.adjusted.high < -0.4


@pytest.mark.parametrize(("penalty", "verdict"), [(0, "within"), (0.7, "outside")])
def test_decisions_that_follow_a_formula(penalty, verdict):
    frame = applicants()
    merit = 1 + frame["income"] - 0.4 * frame["debt"] - penalty * (frame["group"] == "B")
    assert gap_of(audit(frame.assign(approved=merit > 0))).judgement.verdict == verdict
    priced = gap_of(audit(frame.assign(price=500 - 40 * merit), AMOUNTS))
    assert (priced.adjusted.value, priced.judgement.verdict) == (approx(40 * penalty), verdict)


@pytest.mark.slow
@KINDS
@pytest.mark.parametrize("sample", SAMPLES[::3], ids=str)
def test_false_alarms_are_rare_where_the_controls_explain_the_gap(kind, sample):
    frames = (applicants(800, seed, shares=(0.7, 0.3), visits=4 if sample else 1) for seed in range(25))
    gaps = [gap_of(audit(frame, kind, **sample)) for frame in frames]
    assert sum(gap.judgement.real for gap in gaps) <= 1
    assert sum(gap.adjusted.low < 0 < gap.adjusted.high for gap in gaps) >= 22


@pytest.mark.parametrize("audited", ["decision", "amount"])
def test_a_controls_step_or_curve_is_not_put_on_the_group(audited):
    random = np.random.default_rng(0)
    group = random.choice(["A", "B"], 20_000)
    credit = random.normal(np.where(group == "A", 730, 640), 50).round()
    approved = random.random(20_000) < np.where(credit > 680, 0.9, 0.15)
    limit = (10 + np.exp((credit - 690) / 50) + random.normal(size=20_000)).round()
    frame = pd.DataFrame({"group": group, "credit": credit, "y": approved if audited == "decision" else limit})
    settings = {"groups": "group", audited: "y", "controls": "credit", "positive_is": "benefit"}
    table = fairreport.audit(frame, **settings).attribute()
    gap = table.adjusted[0]
    assert gap.adjusted.low < 0 < gap.adjusted.high and [one.reason for one in table.adjustment.notes] == ["banded"]
    counted = fairreport.audit(frame.value_counts().reset_index(name="n"), count="n", **settings).attribute()
    assert figures_of(counted.adjusted[0]) == approx(figures_of(gap), rel=1e-5, abs=1e-8)
