"""Every option, checked against the rows that it would decide."""

import numpy as np
import pandas as pd
import pytest
from remedy_cases import audit, from_counts, options, people, rates

from fairreport.analysis.apply import apply_rule
from fairreport.results.audit import Audit
from fairreport.results.tables import CRITERIA, parts_of

WHENS = ["at-least", "above", "at-most", "below"]


def check_against_rows(result, frame):
    """Applying each rule to the audited rows gives exactly the evaluator's counts."""
    attribute = result.attribute()
    harm, keep = result.settings.harm, attribute.options[0]
    before = frame["d"] if result.settings.decision else apply_rule(keep.rule, frame).new_decision
    names = frame[list(attribute.columns)].astype(str).agg(" × ".join, axis=1) if attribute.columns[1:] else None
    frame = frame.assign(name=frame[attribute.columns[0]] if names is None else names)
    for option in attribute.options:
        after = before if option is keep else apply_rule(option.rule, frame).new_decision
        for group in option.measured.groups:
            rows = frame.name == group.name
            raised, dropped = (int((rows & (after == new) & (before != new)).sum()) for new in (1, 0))
            assert (group.n, group.selected) == (rows.sum(), after[rows].sum()), option.name
            assert (group.gain, group.lose) == ((dropped, raised) if harm else (raised, dropped))
            if result.outcomes.usable:
                assert group.rates["equal_opportunity"] == pytest.approx(after[rows & (frame.y == 1)].mean())
                assert group.rates["predictive_equality"] == pytest.approx(after[rows & (frame.y == 0)].mean())


@pytest.mark.parametrize("when", WHENS)
@pytest.mark.parametrize("positive_is", ["benefit", "harm"])
@pytest.mark.parametrize("scores", ["fine", "tied", "float32", "deciles", "points"])
def test_applying_a_rule_gives_the_evaluators_counts(when, positive_is, scores):
    frame = people(6000, shifts=(0, -1, 0.3), seed=len(when + scores), digits=None if scores == "fine" else 2)
    frame.loc[:40, "group"] = None
    if when in ("at-most", "below"):
        frame["y"] = 1 - frame.y
    threshold = {"deciles": 5, "points": 600}.get(scores, 0.3)
    frame["score"] = {
        "float32": frame.score.astype("float32"),
        "deciles": (frame.score * 10).round(),
        "points": 300 + 550 * frame.score + np.arange(len(frame)) % 7,
    }.get(scores, frame.score)
    result = audit(frame, threshold=threshold, positive_when=when, positive_is=positive_is)
    assert len(result.attribute().options) == 5
    assert options(result)["nobody_loses"].measured.lose == 0
    check_against_rows(result, frame)


@pytest.mark.parametrize("criterion", [*CRITERIA, "equalized_odds"])
@pytest.mark.parametrize("positive_is", ["benefit", "harm"])
def test_every_criterion_gets_a_rule_that_holds_on_new_people(criterion, positive_is):
    shifts, limit = (0, -0.7), 0.04 if criterion == "predictive_parity" else 0.1
    settings = {"criterion": criterion, "positive_is": positive_is, "max_gap": limit, "allow_group_rules": True}
    result, fresh = audit(people(60_000, shifts), **settings), people(300_000, shifts, seed=1)
    decided, expected = apply_rule(result, fresh).new_decision, result.recommendation.expected
    for part in parts_of(criterion):
        low, high = sorted(rates(fresh, decided, part))
        assert high - low <= limit and low / high >= 0.8
    assert expected.folds == 5
    assert expected.accuracy == pytest.approx((decided == fresh.y).mean(), abs=0.006)


def test_recommended_rules_hold_in_nine_runs_of_ten():
    shifts, shares = (0, -0.9, -0.4), (0.6, 0.25, 0.15)
    fresh, held, errors = people(300_000, shifts, shares, seed=99), [], []
    fresh = fresh[fresh.y == 1]
    for seed in range(20):
        result = audit(people(20_000, shifts, shares, seed), allow_group_rules=True)
        found = rates(fresh, apply_rule(result, fresh).new_decision, "equal_opportunity")
        held.append(found.max() - found.min() <= 0.1 and found.min() / found.max() >= 0.8)
        errors.append(result.recommendation.expected.gap - (found.max() - found.min()))
    assert sum(held) >= 18
    assert abs(np.mean(errors)) < 0.01


def test_held_out_figures_lose_the_flattery_of_fitting_small_groups():
    flattery = []
    for seed in range(8):
        result = audit(people(2400, shifts=(0, -1, 0.5, -0.5), seed=seed), max_gap=0.2, min_ratio=0.6)
        option = options(result)["group_thresholds"]
        flattery.append(option.expected.cost - option.measured.cost)
    assert np.mean(flattery) > 0.002


@pytest.mark.parametrize("settings", [{}, {"cost_ratio": 9}, {"outcome": None}])
def test_a_top_share_keeps_its_volume(settings):
    frame = people(60_000, shifts=(0, -0.5, -0.2))
    result = audit(frame, threshold="top:5%", criterion="demographic_parity", allow_group_rules=True, **settings)
    found = options(result)
    assert result.recommendation.action in ("group_thresholds", "reject_option")
    assert found["move_threshold"].unchanged and not found["nobody_loses"].fixes
    assert all(abs(option.measured.selected - 3000) <= 60 for option in found.values())
    check_against_rows(result, frame)


def test_without_outcomes_the_fewest_decisions_change():
    frame = people(shifts=(0, -0.7), shares=(0.8, 0.2))
    result = audit(frame, outcome=None)
    option, tuning = options(result)["group_thresholds"], result.attribute().tuning
    assert (tuning.objective, tuning.cost_ratio, option.expected.accuracy) == ("changes", None, None)
    assert option.fixes
    assert option.measured.group("b").gain > 10 * option.measured.group("a").lose


def test_outcomes_known_only_for_the_approved_are_not_used():
    frame = people(shifts=(0, -1.2))
    partial = frame.assign(y=frame.y.where(frame.score >= 0.5))
    with_some, with_none = audit(partial).attribute(), audit(frame, outcome=None).attribute()
    assert [option.rule for option in with_some.options] == [option.rule for option in with_none.options]
    assert with_some.sweep == with_none.sweep
    by_ppv = options(audit(partial, criterion="predictive_parity", max_gap=0.03))
    assert {option.obstacle for name, option in by_ppv.items() if name != "keep"} == {"outcomes_unknown"}


@pytest.mark.parametrize("thresholds", [{"group": {"b": 0.63}}, {"sex": {"f": 0.47}}])
def test_the_users_own_cutoffs_are_the_rule_to_keep(thresholds):
    frame = people(shifts=(0, -0.7))
    result = audit(frame, groups=["group", "sex"], thresholds=thresholds)
    keep = result.attribute().options[0]
    assert keep.rule.thresholds == next(iter(thresholds.values()))
    assert options(result)["group_thresholds"].fixes
    check_against_rows(result, frame)
    for attribute in result.attributes[:2]:
        for group in attribute.sweep.groups:
            assert attribute.sweep.cutoffs[group.current] == keep.rule.thresholds.get(group.name, 0.5)


def test_recorded_decisions_are_what_a_rule_is_measured_against():
    frame = people(shifts=(0, -0.8))
    frame["d"] = (frame.score + np.random.default_rng(1).normal(0, 0.05, len(frame)) >= 0.5).astype(int)
    result = audit(frame, decision="d")
    assert options(result)["keep"].measured.selected == frame.d.sum()
    assert "nobody_loses" not in options(result) or options(result)["nobody_loses"].measured.lose == 0
    check_against_rows(result, frame)
    no_threshold = audit(frame, decision="d", threshold=None).attribute()
    assert (no_threshold.options, no_threshold.sweep.current) == ((), None)


def test_an_intersection_with_the_first_finding_gets_options():
    frame = people(30_000, shifts=(0, 0))
    frame["score"] = frame.score * np.where((frame.group == "a") == (frame.sex == "f"), 1, 0.75)
    result = audit(frame, groups=["group", "sex"], allow_group_rules=True)
    assert result.recommendation.rule.columns == ("group", "sex")
    assert [len(attribute.options) for attribute in result.attributes] == [1, 1, 5]
    check_against_rows(result, frame)


def test_side_effects_are_what_a_new_audit_would_find():
    seen = set()
    for seed, handicap in enumerate((1, 0.9, 0.85, 0.8)):
        frame = people(4000, shifts=(0, -0.9, 0.2), seed=seed)
        frame["score"] *= np.where(frame.sex == "f", handicap, 1)
        result = audit(frame, groups=["group", "sex"])
        for option in result.attribute("group").options[1:]:
            decided = apply_rule(option.rule, frame)
            again = audit(decided, groups=["group", "sex"], decision="new_decision", score=None, threshold=None)
            for effect in option.side_effects:
                assert effect.outside_after == (again.attribute(effect.attribute).verdict == "outside")
                assert effect.outside_before == (result.attribute(effect.attribute).verdict == "outside")
                seen.add(effect.outside_after)
    assert seen == {True, False}


@pytest.mark.slow
def test_the_stated_chance_is_near_the_share_of_rules_that_hold():
    shifts, shares = (0, -1.2, -0.4, 0.3), (0.5, 0.3, 0.1, 0.1)
    fresh, held, stated = people(200_000, shifts, shares, seed=99), [], []
    fresh = fresh[fresh.y == 0]
    for seed in range(30):
        option = options(audit(people(4000, shifts, shares, seed), positive_is="harm"))["group_thresholds"]
        if option.fixes:
            found = rates(fresh, apply_rule(option.rule, fresh).new_decision, "predictive_equality")
            held.append(found.min() / found.max() >= 0.8)
            stated.append(option.chance)
            assert option.assurance == "capped"
    assert len(held) > 15
    assert np.mean(stated) == pytest.approx(np.mean(held), abs=0.2)


def test_a_fix_that_puts_another_attribute_outside_is_not_recommended():
    sexes = {
        "f": {"a": {1: (0, 5000), 3: (5000, 0)}, "b": {1: (0, 3300), 2: (0, 3200), 3: (3500, 0)}},
        "m": {"a": {1: (0, 5000), 3: (5000, 0)}, "b": {1: (0, 6500), 3: (3500, 0)}},
    }
    frame = pd.concat([from_counts(counts).assign(sex=sex) for sex, counts in sexes.items()], ignore_index=True)
    result = audit(frame, groups=["group", "sex"], threshold=3, outcome=None)
    moved = options(result)["move_threshold"]
    assert (moved.fixes, moved.puts_outside) == (True, ("sex",))
    assert (result.recommendation.action, result.recommendation.option) == ("revise_model", 1)
    assert audit(frame, threshold=3, outcome=None).recommendation.action == "move_threshold"


def test_levelling_down_is_named():
    counts = {"a": {1: (0, 4500), 3: (0, 1400), 4: (4100, 0)}, "b": {1: (0, 6000), 4: (4000, 0)}}
    moved = options(audit(from_counts(counts), threshold=3, outcome=None))["move_threshold"]
    assert (moved.fixes, moved.levelling_down, moved.measured.lose, moved.measured.gain) == (True, True, 1400, 0)


def test_a_group_too_small_to_tune_gets_no_cutoff_of_its_own():
    result = audit(people(3000, shifts=(0, -2.5), shares=(0.97, 0.03)), outcome=None, allow_group_rules=True)
    found = options(result)
    assert {option.obstacle for name, option in found.items() if name != "keep"} == {"too_small"}
    assert "b" not in found["group_thresholds"].rule.thresholds
    assert (result.attribute().tuning.untuned, result.recommendation.action) == (("b",), "revise_model")


def test_group_rules_need_permission_and_a_profile_leaves_them_out():
    frame = people(shifts=(0, -1.2))
    default = audit(frame)
    assert options(default)["group_thresholds"].fixes and default.recommendation.action == "revise_model"
    lending = audit(frame, profiles=["us-lending"]).attribute()
    assert [option.name for option in lending.options] == ["keep", "move_threshold"]
    assert (lending.reject_option, lending.theta_curve, lending.sweep.group_frontier) == ((), None, ())


def test_with_no_gap_there_is_only_keep_and_the_theta_table():
    attribute = audit(people(shifts=(0, 0))).attribute()
    assert [(option.name, option.fixes) for option in attribute.options] == [("keep", True)]
    assert len(attribute.reject_option) == 5
    assert audit(people(shifts=(0, 0, 0))).attribute().reject_option == ()


def test_suppressed_groups_are_in_no_figure():
    frame = people(5000, shifts=(0, -1))
    frame.loc[:7, "group"], frame.loc[8:14, "group"], frame.loc[15:44, "group"] = "tiny one", "tiny two", "small"
    attribute = audit(frame).attribute()
    parts = attribute.model_dump_json(include={"sweep", "tuning", "options", "reject_option", "theta_curve"})
    assert "tiny" not in parts
    assert {option.measured.n for option in attribute.options} == {len(frame) - 15}
    sweep = attribute.sweep
    assert [group.name for group in sweep.groups] == ["a", "b"]
    together = np.array([group.selected for group in sweep.groups], float).sum(axis=0) / (len(frame) - 45)
    assert np.array(sweep.selection_rate, float) == pytest.approx(together, abs=1e-6, nan_ok=True)
    assert np.isfinite(together).sum() > 50


def test_row_order_counts_and_a_round_trip_change_nothing():
    frame = people(8000, shifts=(0, -1), digits=3)
    counted = frame.groupby(["group", "score", "y"]).size().rename("n").reset_index()
    result = audit(frame, allow_group_rules=True)
    for other in (frame.sample(frac=1, random_state=1), counted):
        assert audit(other, allow_group_rules=True).attributes == result.attributes
    assert Audit.model_validate_json(result.to_json()) == result


def test_amounts_get_no_sweep_and_no_options():
    attribute = audit(people(2000), amount="score", score=None, threshold=None, outcome=None).attribute()
    assert (attribute.sweep, attribute.options, attribute.tuning) == (None, (), None)
