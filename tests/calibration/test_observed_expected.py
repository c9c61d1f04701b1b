"""Observed over expected, and a score with no threshold."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from risks import measured
from scipy.special import expit
from support import carried_by, text_in

import fairreport
from fairreport.errors import InputError
from fairreport.inputs.tally import binned
from fairreport.render.report import Report
from fairreport.render.writers.card import model_card

RISK = {"groups": "group", "score": "risk", "outcome": "event", "positive_is": "harm"}
BOTH = pytest.mark.parametrize("threshold", [None, 0.25])


def patients(size=3000, shift=0.0, seed=0, visits=1):
    """B's true risk is higher. `shift` is what the score adds to their log odds, wrongly."""
    rng = np.random.default_rng(seed)
    person = np.arange(size) // visits
    is_b, luck = rng.random(size)[person] < 0.35, rng.random(size)
    odds = -1.6 + 0.8 * is_b + rng.normal(size=size)[person]
    # Half of a person's visits share one draw, which leaves the score calibrated.
    luck = np.where(rng.random(size) < 0.5, rng.random(size)[person], luck)
    frame = pd.DataFrame({"group": np.where(is_b, "B", "A"), "risk": expit(odds + shift * is_b), "home": person})
    return frame.assign(event=(luck < expit(odds)) * 1.0, w=rng.lognormal(0, 0.6, size)[person])


def table(frame, **settings):
    return fairreport.audit(frame, **RISK | settings).table(kind="calibration").set_index("group")


def card_of(audit):
    """Page one is all in the model card, which needs no charts."""
    return model_card(Report(audit))


def codes(audit):
    return [finding.code for finding in audit.findings]


@BOTH
@pytest.mark.parametrize("sampling", [{}, {"weight": "w"}, {"weight": "w", "cluster": "home"}])
def test_the_figures_are_those_of_a_poisson_model_with_an_offset(threshold, sampling):
    frame = patients(12_000, 0.4, visits=3).assign(one=1.0)
    found = table(frame, threshold=threshold, **sampling)
    design = pd.DataFrame({"A": frame["group"] == "A", "B": frame["group"] == "B"}).astype(float)
    errors = (
        {"cov_type": "cluster", "cov_kwds": {"groups": frame["home"]}} if "cluster" in sampling else {"cov_type": "HC0"}
    )
    # A weight scales both the outcome and the expectation.
    weight = frame[sampling.get("weight", "one")]
    expected = (frame["risk"] * weight).to_numpy()
    fit = sm.GLM(frame["event"] * weight, design, sm.families.Poisson(), exposure=expected).fit(**errors)
    ratio = np.exp(fit.params)
    assert found["observed_expected"].tolist() == pytest.approx(ratio.tolist(), rel=1e-6)
    reach = found["observed_expected_high"] - found["observed_expected"]
    assert reach.tolist() == pytest.approx((1.96 * ratio * fit.bse).tolist(), rel=0.01)
    ends = np.exp(fit.t_test([-1, 1]).conf_int()[0])
    assert found.loc["B", ["ratio_low", "ratio_high"]].tolist() == pytest.approx(ends, rel=2e-3)


def test_clusters_that_span_groups_err_together():
    frame = patients(2000).assign(group="A")
    twins = pd.concat([frame, frame.assign(group="B", event=frame["event"].mask(frame.index % 10 == 0, 0))])
    for threshold in (None, 0.25):
        apart, paired = (table(twins, threshold=threshold, **more).loc["B"] for more in ({}, {"cluster": "home"}))
        assert paired["ratio_high"] - paired["ratio_low"] < (apart["ratio_high"] - apart["ratio_low"]) / 3


@BOTH
def test_low_scores_can_predict_the_outcome(threshold):
    frame = patients(shift=0.7)
    turned = table(frame.assign(risk=1 - frame["risk"]), threshold=threshold and 1 - threshold, positive_when="below")
    pd.testing.assert_frame_equal(turned, table(frame, threshold=threshold))
    assert turned.loc["B", ["verdict", "worse_off"]].tolist() == ["outside", "B"]


def test_known_outcomes_stand_for_their_group_and_decision():
    frame = patients()
    frame.loc[(frame["risk"] < 0.25) & (frame.index % 5 < 2), "event"] = np.nan
    cell = frame.groupby(["group", frame["risk"] >= 0.25])["event"]
    known = frame.assign(k=cell.transform("size") / cell.transform("count")).dropna()
    totals = known[["event", "risk"]].mul(known["k"], axis=0).groupby(known["group"]).sum()
    assert table(frame, threshold=0.25)["observed_expected"].tolist() == pytest.approx(totals["event"] / totals["risk"])


def test_one_blank_cannot_be_had_by_subtraction():
    """The figures stay the group's own mean score and base rate, so they say nothing new."""
    frame = patients().assign(flag=lambda rows: rows["risk"] > 0.25)
    frame.loc[0, "event"] = frame.loc[1, "risk"] = np.nan
    audit = fairreport.audit(frame, **RISK, decision="flag")
    found = audit.table(kind="calibration")
    assert found["expected"].tolist() == pytest.approx([one.mean.value for one in audit.attribute().scores.means])
    assert found["observed"].tolist() == pytest.approx(audit.table()["base_rate"].tolist())


def test_one_gap_is_one_finding():
    frame = patients(shift=0.7)
    assert codes(fairreport.audit(frame, **RISK)) == ["gap"]
    audit = fairreport.audit(frame, **RISK, threshold=0.25)
    (found,) = (one for one in audit.findings if one.code in ("calibration", "observed_expected"))
    ratio = audit.table(kind="calibration").set_index("group")["observed_expected"]["B"]
    assert (found.code, found.figures["observed_expected"]) == ("calibration", ratio)


def test_a_score_that_is_off_for_everyone_is_told_apart():
    frame = patients(20_000)
    frame["risk"] = frame["risk"] ** 0.25
    audit = fairreport.audit(frame, **RISK, threshold=0.7)
    assert "observed_expected" in codes(audit) and "calibration" not in codes(audit)
    assert "with the same score, no clear difference" in card_of(audit)
    assert "The score is off for people as a whole" in card_of(fairreport.audit(frame, **RISK))


@pytest.mark.parametrize(
    "scale", [lambda risk: risk, lambda risk: 600 + 50 * np.log(risk), lambda risk: risk * 20 // 1]
)
def test_a_higher_risk_alone_is_no_gap(scale):
    fair, unfair = (patients(12_000, shift).assign(risk=lambda rows: scale(rows["risk"])) for shift in (0, 0.7))
    audit = fairreport.audit(fair, **RISK)
    assert (audit.verdict, audit.recommendation.action, audit.findings) == ("within", "keep", ())
    assert audit.table(kind="criteria").set_index("criterion")["reason"]["demographic_parity"] == "may_follow_risk"
    assert fairreport.audit(fair, **RISK, criterion="demographic_parity").verdict == "outside"
    audit = fairreport.audit(unfair, **RISK)
    assert (audit.verdict, audit.recommendation.action, audit.findings[0].worse_off) == ("outside", "revise_model", "B")


def test_points_expect_the_pooled_rate_at_each_score():
    frame = patients(shift=0.5).assign(risk=lambda rows: pd.qcut(rows["risk"], 10, labels=False) + 1)
    totals = frame.assign(e=frame.groupby("risk")["event"].transform("mean")).groupby("group")[["event", "e"]].sum()
    assert table(frame)["observed_expected"].tolist() == pytest.approx(totals["event"] / totals["e"])
    assert fairreport.audit(frame, **RISK, threshold=5).table(kind="calibration").empty


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows["risk"] + 5 * (rows["group"] == "B"), "scores_apart"),
        (lambda rows: 0.2 + rows.index % 7 / 1e6, "uninformative_scores"),
        (lambda rows: 0.2, "all_alike"),
    ],
)
def test_an_all_clear_is_earned(change, cause):
    frame = patients(20_000).assign(group=lambda rows: np.where(rows.index % 2, "A", "B")).assign(risk=change)
    audit = fairreport.audit(frame, **RISK)
    assert (audit.recommendation.action, [check.cause for check in audit.failed_checks]) == ("check_data", [cause])
    assert "not an all-clear" in card_of(audit)


def test_naming_the_common_outcome_earns_no_pass():
    frame = patients(20_000, 0.25).assign(risk=lambda rows: 1 - rows["risk"] / 5)
    frame["event"] = 1 - frame["event"] * (frame.index % 5 == 0)
    frame.loc[frame["group"] == "B", "risk"] -= 0.02
    audit = fairreport.audit(frame, **RISK | {"positive_is": "benefit"})
    found = audit.findings[audit.recommendation.finding]
    assert (audit.recommendation.action, found.figures["complement"], found.worse_off) == ("review", True, "B")
    row = next(one for one in audit.attribute().scores.observed_expected if one.complement)
    assert f"{row.complement_ratio:.2f} {row.complement.ratio.value:.2f} ▲ Outside for those who" in text_in(audit)


def test_without_outcomes_scores_are_amounts():
    frame, settings = patients(), {"groups": "group", "positive_is": "harm"}
    scored, priced = (fairreport.audit(frame, **settings, **{role: "risk"}) for role in ("score", "amount"))
    assert (scored.verdict, scored.findings) == (priced.verdict, priced.findings)
    assert "The average score was" in card_of(scored)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"criterion": "equal_opportunity"}, "counts wrong decisions"),
        ({"max_gap": 0.05}, "has no effect"),
        ({"max_smd": 0.1}, "has no effect"),
        ({"cost_ratio": 2}, "needs `threshold`"),
        ({"profiles": "nyc-ll144"}, "threshold='median'"),
        ({"outcome": None, "positive_when": "below"}, "has no effect"),
        ({"positive_when": "below"}, "look reversed"),
        ({"score": "home", "outcome": "never", "criterion": "demographic_parity"}, "Leave out `outcome`"),
    ],
)
def test_what_needs_a_threshold_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fairreport.audit(patients(500).assign(never=0), **RISK | settings)


def test_no_decision_is_invented(tmp_path):
    frame = patients(shift=0.7).assign(
        ward=lambda rows: rows.index % 2, sex=lambda rows: np.where(rows.index % 3, "F", "M")
    )
    audit = fairreport.audit(frame, **RISK | {"groups": ["group", "sex"]}, within="ward")
    attribute = audit.attribute("group")
    assert (audit.cutoff, attribute.sweep, attribute.options, attribute.overall.rates) == (None, None, (), None)
    assert attribute.scores.roc and attribute.scores.distributions and attribute.overall.auc.value > 0.7
    files = fairreport.write_report(audit, tmp_path, format="json,md,xlsx")
    said = text_in(audit) + carried_by(tmp_path / "model-card.md")
    assert re.findall(r"flagged|selected|[Tt]oday|\bamounts?\b|\bpredicted|\bcost\b", said) == []
    assert "Observed to expected" in carried_by(tmp_path / "tables.xlsx")
    assert fairreport.verify(files[0], frame[::-1])
    assert json.loads(audit.to_json())["lead_criterion"] == "predictive_parity"


def test_compare_prefers_the_calibrated_score():
    audits = [fairreport.audit(patients(12_000, shift), **RISK) for shift in (0.7, 0)]
    comparison = fairreport.compare(audits, names=["old", "new"])
    assert [model.verdict for model in comparison.models] == ["outside", "within"]
    assert comparison.recommendation.model == "new"
    with pytest.raises(InputError, match="only with other such scores"):
        fairreport.compare([audits[0], fairreport.audit(patients(), groups="group", amount="risk", positive_is="harm")])


@pytest.mark.parametrize("scale", [1, 100])
def test_an_engine_agrees_from_its_bins(scale, monkeypatch):
    import polars as pl

    frame = patients(5000, 0.3).assign(risk=lambda rows: scale * rows["risk"])
    monkeypatch.setattr(binned, "MOST_EXACT_ROWS", 0)
    on_engine = table(pl.from_pandas(frame).lazy())["observed_expected"]
    assert on_engine.tolist() == pytest.approx(table(frame)["observed_expected"].tolist(), rel=1e-3)


@pytest.mark.parametrize("size", [60, 600])
def test_a_threshold_changes_no_range(size):
    """With one, Student's distribution is approximated. Without, it is scipy's."""
    figures = ["observed_expected", "observed_expected_high", "ratio", "ratio_low", "ratio_high"]
    exact, quick = (table(patients(size, 0.7), threshold=threshold).loc["B"] for threshold in (None, 0.25))
    assert quick[figures].tolist() == pytest.approx(exact[figures].tolist(), rel=1e-4)
    assert quick["p_value"] == pytest.approx(min(1, 4 * exact["p_value"]), rel=0.02)


@pytest.mark.parametrize("event", [0, 1])
def test_one_outcome_for_everyone_clears_nothing(event):
    audit = fairreport.audit(patients().assign(event=event), **RISK)
    assert audit.verdict != "within" and [check.cause for check in audit.failed_checks] == ["one_outcome"]
    assert "only one kind of outcome" in card_of(audit)


def test_groups_with_no_outcomes_have_no_ratio_to_pass():
    frame = patients().assign(group=lambda rows: np.where(rows.index < 900, rows["group"], "C"))
    found = table(frame.assign(event=frame["event"] * (frame["group"] == "C")), reference={"group": "A"})
    assert found.loc["B", "verdict"] == "not_assessable"


@pytest.mark.slow
def test_ranges_hold_under_weights_and_clusters():
    own, gap, alarms = measured("both", 40, score="risk")
    assert own > 0.89 and gap > 0.87 and alarms < 0.11
