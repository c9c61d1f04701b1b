import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from explain_data import (
    FEATURES,
    as_counts,
    by_the_score,
    featured,
    findings,
    partly_known,
    same_figures,
    scored,
    with_features,
)
from scipy import stats
from simulate_explaining import alarm_rates

import fairreport
from fairreport.analysis.features.rows import thinned
from fairreport.results.features import GroupProxies, Proxies


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def shadow(audit):
    return audit.attributes[0].shadow_model


def design(frame, columns):
    return sm.add_constant(pd.get_dummies(frame[columns], drop_first=True, dtype=float))


def priced(frame, **settings):
    given = {"groups": "group", "amount": "price", "features": FEATURES, "positive_is": "harm"}
    return fairreport.audit(frame, **given, **settings)


def test_simulated_loans(data):
    columns = {"groups": "gender", "outcome": "approved", "features": ["income", "credit_score"]}
    audit = scored(data / "loans_simulated.csv", **columns, positive_is="benefit", reference={"gender": "F"})
    gender = audit.attributes[0]
    (term,) = gender.shadow_model.terms
    assert term.log_odds.value == pytest.approx(1.9973, abs=5e-5)
    assert term.p_value == pytest.approx(3.8e-25, rel=0.01, abs=0)
    assert findings(audit, "shadow_model")[0].worse_off == "F"
    assert gender.proxies.detected is False and not findings(audit, "proxy")
    assert gender.proxies.link == "none"
    assert not gender.comparisons[0].criteria.equal_opportunity.real


def test_the_logistic_fit_matches_statsmodels(rng):
    frame = with_features(rng, 3000, proxy=0.5, effect=0.4)
    frame.loc[rng.random(3000) < 0.2, "group"] = "c"
    frame["size"] = rng.choice(["s", "m", "l"], 3000)
    frame["x"] = (frame.x * 1e6 + 1e7).where(rng.random(3000) > 0.1)
    model = shadow(featured(frame, features=[*FEATURES, "size"]))
    filled = frame.assign(x=frame.x.fillna(0) / 1e6, gap=frame.x.isna() * 1.0)
    columns = [*FEATURES, "size", "gap"]
    blind, full = (sm.Logit(frame.outcome, design(filled, columns + more)).fit(disp=0) for more in ([], ["group"]))
    assert model.p_value == pytest.approx(stats.chi2.sf(2 * (full.llf - blind.llf), 2), rel=1e-5)
    for term in model.terms:
        limits = np.exp(full.conf_int().loc[f"group_{term.group}"])
        assert [term.odds_ratio.low, term.odds_ratio.high] == pytest.approx(list(limits), rel=1e-5)
        assert term.p_value == pytest.approx(full.pvalues[f"group_{term.group}"], rel=1e-3)


def test_the_linear_fit_matches_statsmodels(rng):
    frame = with_features(rng, 2000, proxy=0.5)
    b = frame.group == "b"
    frame = frame.assign(price=100 + 9 * frame.z + 12 * b + rng.normal(size=2000) * (5 + 20 * b))
    frame["years"] = rng.uniform(0.2, 1, 2000)
    audit = priced(frame, exposure="years")
    theirs = sm.WLS(frame.price, design(frame, [*FEATURES, "group"]), frame.years).fit(cov_type="HC1")
    difference = shadow(audit).terms[0].difference
    assert [difference.low, difference.high] == pytest.approx(list(theirs.conf_int().loc["group_b"]))
    assert (shadow(audit).target, findings(audit, "shadow_model")[0].worse_off) == ("amount", "b")
    assert shadow(priced(frame.assign(price=100 + 9 * frame.z))).reason == "features_give_amounts"
    surcharge = shadow(priced(frame.assign(price=100 + 9 * frame.z + 12 * b))).terms[0]
    assert surcharge.matters and surcharge.difference.value == pytest.approx(12)


@pytest.mark.parametrize(
    ("mean", "deviation", "surcharge", "matters"),
    [(100, 5, 0.7, True), (100, 5, 0.3, False), (100, 20, 6, True), (0, 5, 0.3, False), (0, 5, 0.7, True)],
)
def test_a_difference_in_amounts_is_large_from_a_tenth_of_their_deviation(rng, mean, deviation, surcharge, matters):
    frame = with_features(rng, 3000)
    price = mean + deviation * frame.z + surcharge * (frame.group == "b") + rng.normal(size=3000) / 10
    model = shadow(priced(frame.assign(price=price)))
    assert model.real and model.terms[0].matters == matters


@pytest.mark.parametrize(("refund", "matters"), [(0, True), (-1, True), (-100, False)])
def test_the_mean_is_a_yardstick_only_for_amounts_of_one_sign(rng, refund, matters):
    frame = with_features(rng, 4000)
    frame["x"] = np.select([frame.x > 2, frame.x < -2], [1000, refund], 10)
    price = frame.x + 4 * (frame.group == "b") + rng.random(4000)
    assert 0.05 * price.mean() < 4 < 0.1 * price.std()
    assert shadow(priced(frame.assign(price=price))).terms[0].matters == matters


@pytest.mark.parametrize(
    ("size", "proxy", "link"),
    [(40, 0, None), (150, 0, "unclear"), (6000, 0, "none"), (6000, 0.25, "weak"), (6000, 1, "proxy")],
)
def test_the_link_between_features_and_group(rng, size, proxy, link):
    proxies = featured(with_features(rng, size, proxy=proxy)).attributes[0].proxies
    assert proxies.link == link and "link" not in proxies.model_dump()


@pytest.mark.parametrize(
    ("auc", "chance", "link"),
    [(0.599, 0.55, "weak"), (0.56, 0.57, "unclear"), (0.45, 0.64, "unclear"), (0.52, 0.56, "none")],
)
def test_no_link_needs_every_tested_group(auc, chance, link):
    common = {"detected": False, "p_value": 1, "features": ()}
    groups = (
        GroupProxies(group="b", auc=0.51, chance=0.52, **common),
        GroupProxies(group="c", auc=auc, chance=chance, **common),
    )
    assert Proxies(detected=False, auc=0.51, chance=0.52, groups=groups).link == link


def test_awkward_features_are_dropped_or_pooled(rng):
    frame = with_features(rng, 6000, effect=0.5)
    plain = shadow(featured(frame)).terms[0].odds_ratio.value
    frame = frame.assign(constant=7.0, twice=2 * frame.x + 1, empty=np.nan, area=frame.region.str.upper())
    frame["id"] = [f"person-{number}" for number in range(6000)]
    extra = ["constant", "twice", "empty", "area", "id"]
    audit = featured(frame, features=FEATURES + extra)
    assert shadow(audit).terms[0].odds_ratio.value == pytest.approx(plain)
    assert {note.name for note in shadow(audit).dropped} == set(extra)
    assert {note.name for note in audit.attributes[0].proxies.dropped} == {"constant", "empty", "id"}
    assert "person-" not in audit.to_json()

    frame["street"] = [f"street-{number}" for number in rng.zipf(1.2, 6000) % 3000]
    model = shadow(featured(frame, features=[*FEATURES, "street"]))
    assert model.terms[0].odds_ratio.value == pytest.approx(plain, rel=0.05) and model.notes[0].pooled > 1
    assert shadow(featured(frame, features="constant")).reason


@pytest.mark.parametrize("people", [5, 40])
def test_a_county_with_no_positives_changes_little(rng, people):
    frame = with_features(rng, 3000, effect=0.5)
    frame.loc[: people - 1, ["region", "outcome"]] = "county", 0
    without = shadow(featured(frame[people:])).terms[0].odds_ratio.value
    assert shadow(featured(frame)).terms[0].odds_ratio.value == pytest.approx(without, rel=1e-5)


def test_a_group_with_no_positives_has_no_odds_ratio(rng):
    frame = with_features(rng, 3000)
    frame.loc[:59, ["group", "outcome"]] = "c", 0
    audit = featured(frame)
    usual, unbounded = shadow(audit).terms
    assert 0.7 < usual.odds_ratio.value < 1.4
    assert unbounded.odds_ratio.value is None and unbounded.odds_ratio.reason
    (finding,) = findings(audit, "shadow_model")
    assert (finding.group, finding.figures["higher"], finding.figures["odds_ratio"]) == ("c", False, None)


def test_decisions_that_follow_a_rule(rng):
    frame = with_features(rng, 2000)
    blind = featured(frame.assign(flagged=(frame.x + frame.z > 0) * 1), outcome=None)
    assert shadow(blind).target == "decision" and shadow(blind).reason == "features_separate"
    assert blind.subgroups.reason
    by_group = featured(frame.assign(flagged=(frame.x + (frame.group == "b") > 0) * 1), outcome=None)
    assert shadow(by_group).terms[0].odds_ratio.value is None
    assert findings(by_group, "shadow_model")[0].worse_off == "b"


def test_a_feature_that_is_the_group_in_disguise(rng):
    frame = with_features(rng, 3000)
    frame.loc[:500, "group"] = "c"
    audit = featured(frame.assign(club=(frame.group == "a") * 1.0), features=[*FEATURES, "club"])
    assert [term.odds_ratio.value for term in shadow(audit).terms] == [None, None]
    assert audit.attributes[0].proxies.features[0].model_dump() == {"name": "club", "strength": 1, "detected": True}


def test_a_proxy_is_named_with_its_true_strength(rng):
    frame = with_features(rng, 6000, proxy=1)
    frame.loc[(frame.group == "a") & (frame.index < 2000), "group"] = "c"
    audit = featured(frame)
    proxies, (finding,) = audit.attributes[0].proxies, findings(audit, "proxy")
    assert [(one.group, one.detected) for one in proxies.groups] == [("b", True), ("c", False)]
    assert (finding.figures["feature"], finding.figures["alone"]) == ("z", True)
    assert proxies.features[0].strength == pytest.approx(stats.norm.cdf(1 / np.sqrt(2)), abs=0.025)


def test_features_that_are_a_proxy_only_together(rng):
    frame = with_features(rng, 4000)
    frame["z"] = frame.z.abs() * np.sign(frame.x) * np.where(frame.group == "b", 1, -1)
    assert findings(featured(frame), "proxy")[0].figures["alone"] is False


def test_a_planted_subgroup_is_found(rng):
    audit = featured(with_features(rng, 20_000, failing=0.3))
    (subgroup,) = audit.subgroups.found
    conditions = {condition.column: condition for condition in subgroup.conditions}
    assert conditions.keys() == {"region", "z"} and conditions["region"].values == ("north",)
    assert 0.3 <= conditions["z"].low <= 0.7 and conditions["z"].low == round(conditions["z"].low, 2)
    assert subgroup.value.low < 0.5 < subgroup.value.high
    assert findings(audit, "subgroup")[0].attribute == "group"


@pytest.mark.parametrize("score", [{"score": "score"}, {"score": "score", "threshold": 0.5, "decision": None}, {}])
@pytest.mark.parametrize(
    "lead", [{"positive_is": "benefit"}, {"positive_is": "harm"}, {"criterion": "predictive_parity"}]
)
def test_a_subgroup_that_redraws_the_cut_off_is_no_failure(rng, score, lead):
    frame = by_the_score(rng, 20_000)
    assert (frame.query("outcome == 1 and x < -1").flagged == 0).mean() > 0.8
    search = featured(frame, **score, **lead).subgroups
    assert search.held_out and not search.found


@pytest.mark.parametrize(
    "blur", [lambda s: s.round(1), lambda s: s.mask(s.index % 2 == 0), lambda s: s.astype("float32")]
)
def test_coarse_or_missing_scores_make_no_subgroup(rng, blur):
    frame = by_the_score(rng, 30_000)
    assert not featured(frame.assign(score=blur(frame.score)), score="score", positive_is="benefit").subgroups.found


def test_a_declared_cut_off_for_a_group_makes_no_subgroup(rng):
    frame = by_the_score(rng, 30_000)
    frame["flagged"] = (frame.score >= np.where(frame.group == "b", 0.7, 0.5)) * 1
    given = {"score": "score", "positive_is": "benefit", "threshold": 0.5}
    assert not featured(frame, **given, decision=None, thresholds={"group": {"b": 0.7}}).subgroups.found
    assert featured(frame, **given).subgroups.found


@pytest.mark.parametrize("score", [{"score": "score"}, {}])
@pytest.mark.parametrize("harm", [False, True])
@pytest.mark.parametrize("fault", [{"bias": 2}, {"overruled": 0.5}, {"overruled": 1}])
def test_a_real_failure_is_found_beside_a_strong_predictor(rng, score, harm, fault):
    frame = by_the_score(rng, 20_000, harm, **fault)
    found = featured(frame, positive_is="harm" if harm else "benefit", **score).subgroups.found
    assert found and all(("north",) in [one.values for one in subgroup.conditions] for subgroup in found)


def test_a_score_that_errs_in_a_subgroups_favour_is_no_failure(rng):
    frame = by_the_score(rng, 20_000, bias=-1.5)
    found = featured(frame, positive_is="benefit", score="score").subgroups.found
    assert not any(("north",) in [one.values for one in subgroup.conditions] for subgroup in found)


def test_subgroups_depend_on_neither_the_scores_direction_nor_the_rows_form(rng):
    frame = by_the_score(rng, 12_000, overruled=0.6).round({"x": 0, "z": 1, "score": 2})
    audit = featured(frame, score="score", positive_is="benefit")
    assert same_figures(audit, featured(as_counts(frame), score="score", positive_is="benefit", count="people"))
    mirrored = featured(frame.assign(score=-frame.score), score="score", positive_when="at-most", positive_is="benefit")
    for one in (audit, mirrored):
        assert ("north",) in [condition.values for condition in one.subgroups.found[0].conditions]


def test_partly_known_outcomes_leave_the_subgroups_rates_true(rng):
    assert not featured(partly_known(rng, with_features(rng, 40_000))).subgroups.found
    (subgroup,) = featured(partly_known(rng, with_features(rng, 40_000, failing=0.3))).subgroups.found
    assert subgroup.value.value == pytest.approx(0.5, abs=0.04)
    assert subgroup.against_value.value == pytest.approx(0.2, abs=0.012)


def test_a_subgroup_of_gaps_or_rare_values_names_no_rare_value(rng):
    frame = with_features(rng, 8000)
    odd = frame.index < 1000
    frame.loc[odd & (rng.random(8000) < 0.6), "flagged"] = 1
    (gaps,) = featured(frame.assign(x=frame.x.mask(odd))).subgroups.found
    assert [(one.column, one.kind) for one in gaps.conditions] == [("x", "missing")]
    audit = featured(frame.assign(region=frame.region.mask(odd, "hamlet-" + frame.index.astype(str))))
    assert audit.subgroups.found[0].conditions[0].kind == "none_of" and "hamlet" not in audit.to_json()


def test_an_overcharged_subgroup_is_found(rng):
    frame = with_features(rng, 20_000)
    frame = frame.assign(price=100.0, cost=rng.gamma(0.5, np.where(frame.region == "east", 120, 200)))
    (subgroup,) = priced(frame, outcome="cost").subgroups.found
    assert subgroup.conditions[0].values == ("east",) and subgroup.value.low < 0.6 < subgroup.value.high


def test_suppressed_groups_take_no_part(rng):
    frame = with_features(rng, 3000, proxy=1, effect=0.5, failing=0.4)
    hidden = frame[:16].assign(group=list("yz") * 8, x=frame.x[:16] + 0.01)
    one, other = (featured(pd.concat([frame, hidden.assign(outcome=value, z=9.0 * value)])) for value in (0, 1))
    assert shadow(one) == shadow(other) and shadow(one).n == 3000
    assert [group.group for group in one.attributes[0].proxies.groups] == ["b"]
    assert one.subgroups.searched + one.subgroups.held_out == (frame.outcome == 0).sum()


def test_counts_and_row_order_change_nothing(rng):
    frame = with_features(rng, 5000, proxy=1, effect=0.5, failing=0.4).round({"x": 0, "z": 1})
    frame.loc[:200, "z"] = np.nan
    audit = featured(frame)
    assert audit.subgroups.found
    assert same_figures(audit, featured(frame.sample(frac=1, random_state=0)))
    assert same_figures(audit, featured(as_counts(frame), count="people"))


def test_a_sample_keeps_small_groups_whole():
    group = np.repeat([0, 1, 2, -1], [50_000, 9000, 300, 100])
    kept, sample = thinned(group, np.ones(len(group), np.int64), 6300)
    assert np.bincount(group + 1, kept) == pytest.approx([0, 3000, 3000, 300], rel=0.05)
    assert kept[group == 2].all() and (sample.used, sample.of) == (kept.sum(), 59_300)


def test_many_rows_are_sampled_and_the_audit_does_not_grow(rng):
    frame = with_features(rng, 260_000, effect=0.5)
    frame["score"] = rng.random(len(frame))
    small, large = (featured(part, score="score") for part in (frame[:10_000], frame))
    assert shadow(small).sample is None and shadow(large).sample.of == 260_000
    assert shadow(large).terms[0].log_odds.value == pytest.approx(0.5, abs=0.04)
    assert len(large.to_json()) < 1.1 * len(small.to_json())


@pytest.mark.slow
def test_false_alarms_are_rare_and_planted_faults_are_found():
    assert max(alarm_rates("features, nothing planted, 400", 40).values()) <= 0.1
    assert min(alarm_rates("features, all three planted, 4,000", 10).values()) >= 0.8
