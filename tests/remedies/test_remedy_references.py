"""Published figures: the COMPAS sweep, and Huang's reject-option table in Fairness Practice."""

import pytest
from remedy_cases import options

import fairreport

B, W = "African-American", "Caucasian"
COMMON = {"reference": {"race": W}, "outcome": "two_year_recid", "positive_is": "harm"}
FILTER = ["days_b_screening_arrest>=-30", "days_b_screening_arrest<=30"]


@pytest.fixture(scope="module")
def holdout(data):
    settings = {"groups": ["race"], "score": "score", "threshold": 0.5, "where": ["split=test"]}
    return fairreport.audit(data / "compas_holdout.csv", **settings, **COMMON)


@pytest.fixture(scope="module")
def two_groups(data):
    return fairreport.audit(data / "compas_two_groups.csv", groups=["race"], score="score_mu", threshold=0.5, **COMMON)


@pytest.fixture(scope="module")
def deciles(data):
    settings = {"groups": ["race", "sex"], "score": "decile_score", "threshold": 5, "where": FILTER}
    return fairreport.audit(data / "compas.csv", **settings, **COMMON)


@pytest.mark.parametrize(
    ("cutoff", "published"),
    [
        (0, [100, 100, 0, 0, 51.7, 39.3]),
        (0.2, [95.0, 81.5, 0.8, 4.6, 53.7, 48.8]),
        (0.4, [61.0, 34.3, 14.0, 29.4, 63.3, 67.6]),
        (0.5, [29.9, 13.1, 32.0, 57.1, 69.0, 69.6]),
        (0.6, [12.4, 3.5, 59.4, 75.6, 63.3, 68.1]),
        (0.8, [3.7, 0.3, 85.8, 93.7, 53.9, 63.0]),
        (1, [0, 0, 100, 100, 48.3, 60.7]),
    ],
)
def test_sweep_table(holdout, cutoff, published):
    sweep = holdout.attribute("race").sweep
    groups, place = {group.name: group for group in sweep.groups}, sweep.cutoffs.index(cutoff)
    found = [100 * groups[name].rates[rate][place] for rate in ("fpr", "fnr", "accuracy") for name in (B, W)]
    assert found == pytest.approx(published, abs=0.051)


def test_a_cutoff_that_widens_the_gap_or_flags_everyone_is_not_offered(holdout):
    sweep, found = holdout.attribute("race").sweep, options(holdout, "race")
    assert sweep.gap[sweep.cutoffs.index(0.4)] > sweep.gap[sweep.current]
    assert sweep.in_tolerance[0] and not sweep.passes_guards[0]
    assert found["move_threshold"].rule.threshold > 0.45
    assert holdout.recommendation.action == "revise_model"


@pytest.mark.parametrize(
    ("theta", "accuracy", "ratios"),
    [
        (0, 66.54, [1.938, 1.665, 1.150]),
        (0.05, 65.74, [1.133, 1.105, 1.306]),
        (0.1, 62.81, [0.633, 0.685, 1.449]),
        (0.2, 56.84, [0.232, 0.299, 1.725]),
    ],
)
def test_theta_table(two_groups, theta, accuracy, ratios):
    row = next(row for row in two_groups.attribute("race").reject_option if row.theta == theta)
    criteria = row.comparisons[0].criteria
    found = [criteria[name].ratio.value for name in ("demographic_parity", "equal_opportunity", "predictive_parity")]
    assert 100 * row.accuracy == pytest.approx(accuracy, abs=0.005)
    assert found == pytest.approx(ratios, abs=0.0005)


def test_where_the_gap_reverses(two_groups):
    race = two_groups.attribute("race")
    assert [row.theta for row in race.reject_option] == [0, 0.05, 0.1, 0.15, 0.2]
    assert race.reject_option[0].comparisons[0].criteria == race.comparisons[0].criteria
    assert race.theta_curve.favoured == B
    assert race.theta_curve.reverses_at["demographic_parity"] == pytest.approx(0.062, abs=0.002)
    assert race.theta_curve.reverses_at["predictive_equality"] <= 0.05
    assert race.theta_curve.reverses_at["predictive_parity"] is None


def test_no_single_cutoff_is_a_remedy_for_compas(deciles):
    found, sweep = options(deciles, "race"), deciles.attribute("race").sweep
    assert (deciles.recommendation.action, deciles.recommendation.rule) == ("revise_model", None)
    assert deciles.recommendation.option is not None
    assert (found["move_threshold"].fixes, found["move_threshold"].obstacle) == (False, "guards")
    assert [name for name, option in found.items() if option.permitted] == ["keep", "move_threshold"]
    assert found["group_thresholds"].measured.in_tolerance
    assert sweep.cutoffs == tuple(range(1, 11))
    assert min(sweep.groups[0].ratios["predictive_equality"][1:]) > 1.29
    assert [group.name for group in sweep.groups] == [B, W, "Hispanic", "Other"]
