"""Paired tests, against McNemar's test, DeLong's formula and a paired bootstrap. All the people are simulated."""

import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar

from fairreport.stats import paired


def people(seed, n=1200, shift=0.25):
    rng = np.random.default_rng(seed)
    group, merit = rng.random(n) < 0.3, rng.normal(size=n)
    outcome = (merit + rng.normal(size=n) > 0) * 1.0
    old = merit - 0.5 * group + rng.normal(0, 0.3, n)
    new = merit - (0.5 - shift) * group + rng.normal(0, 0.3, n)
    return group, outcome, old, new, rng.lognormal(0, 0.5, n)


def gap(scale, values, group, weight=1.0):
    return scale(paired.mean(values, group * weight), paired.mean(values, ~group * weight))


@pytest.mark.parametrize(("gained", "lost"), [(0, 0), (3, 0), (6, 0), (9, 1), (7, 7), (40, 61), (300, 410)])
def test_a_change_in_a_rate_has_mcnemars_p_value(gained, lost):
    heads = np.array([500, gained, lost, 300])
    before, after = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    expected = mcnemar(heads.reshape(2, 2), exact=True).pvalue
    rows = paired.mean_change(before.repeat(heads) == 1, after.repeat(heads) == 1)
    assert rows.p_value == pytest.approx(expected)
    assert rows.value == pytest.approx((gained - lost) / heads.sum())
    assert paired.mean_change(before, after, heads, people=heads) == pytest.approx(rows)
    # The general test, which gaps and weights use, comes to the same conclusion.
    general = paired.change(paired.mean(before, heads), paired.mean(after, heads), people=heads).p_value
    assert general == pytest.approx(expected, abs=0.015 if gained + lost > 9 else 0.1)


def plain_auc(score, outcome, weight):
    order = np.argsort(score)
    yes, no = (weight * outcome)[order], (weight * (1 - outcome))[order]
    return yes @ np.cumsum(no) / yes.sum() / no.sum()


def ends(values, group, weight):
    return np.array([np.average(values, weights=weight * side) for side in (group, ~group)])


FIGURES = {
    "accuracy": (
        lambda s, y, g, w: paired.mean((s > 0) == y, w),
        lambda s, y, g, w: np.average((s > 0) == y, weights=w),
    ),
    "difference of rates": (
        lambda s, y, g, w: gap(paired.difference, s > 0, g, w),
        lambda s, y, g, w: np.subtract(*ends(s > 0, g, w)),
    ),
    "ratio of rates": (
        lambda s, y, g, w: gap(paired.log_ratio, s > 0, g, w),
        lambda s, y, g, w: np.subtract(*np.log(ends(s > 0, g, w))),
    ),
    "ratio of means": (
        lambda s, y, g, w: gap(paired.log_ratio, s + 9, g, w),
        lambda s, y, g, w: np.subtract(*np.log(ends(s + 9, g, w))),
    ),
    "rmse": (
        lambda s, y, g, w: paired.rmse(s - y, w),
        lambda s, y, g, w: math.sqrt(np.average((s - y) ** 2, weights=w)),
    ),
    "auc": (lambda s, y, g, w: paired.auc(s, y, w), lambda s, y, g, w: plain_auc(s, y, w)),
}


@pytest.mark.parametrize("sample", ["plain", "weights and clusters"])
@pytest.mark.parametrize("name", FIGURES)
def test_intervals_agree_with_a_paired_bootstrap(name, sample):
    group, outcome, old, new, weight = people(1)
    # Clusters of people whom the new model treats alike, so that ignoring them would show.
    cluster = np.argsort(np.argsort(new - old)) // 3
    if sample == "plain":
        weight, cluster = np.ones(len(old)), None
    ours, plain = FIGURES[name]
    tested = paired.change(*(ours(score, outcome, group, weight) for score in (old, new)), cluster)

    def moved(weights):
        return plain(new, outcome, group, weights) - plain(old, outcome, group, weights)

    unit, rng = np.arange(len(old)) if cluster is None else cluster, np.random.default_rng(2)
    units = unit.max() + 1
    draws = [moved(weight * np.bincount(rng.integers(units, size=units), minlength=units)[unit]) for _ in range(600)]
    assert tested.value == pytest.approx(moved(weight))
    assert (tested.high - tested.low) / 2 == pytest.approx(1.96 * np.std(draws), rel=0.12)


def test_auc_with_ties_has_delongs_variance():
    _, outcome, old, new, weight = people(3, n=600)
    old, new = old.round(), new.round(1)
    wins = [np.sign(np.subtract.outer(score[outcome == 1], score[outcome == 0])) / 2 for score in (old, new)]
    variance = sum(np.var((wins[1] - wins[0]).mean(axis), ddof=1) / wins[0].shape[1 - axis] for axis in (0, 1))
    pulls = paired.difference(paired.auc(new, outcome), paired.auc(old, outcome)).pulls
    assert pulls @ pulls == pytest.approx(variance, rel=0.01)
    assert paired.auc(old, outcome, weight).value == pytest.approx(roc_auc_score(outcome, old, sample_weight=weight))


@pytest.mark.parametrize(("n", "shift", "least"), [(100, 0, 0), (1000, 0, 0.02), (1000, 1, 0.02)])
def test_a_gap_that_stays_or_is_mirrored_is_called_wider_or_narrower_one_time_in_twenty(n, shift, least):
    alarms = []
    for seed in range(400):
        group, _, old, new, _ = people(seed, n, shift)
        tested = paired.widening(*(gap(paired.difference, score > 0, group) for score in (old, new)))
        assert (tested.p_value < 0.05) == (not tested.low <= 0 <= tested.high)
        alarms.append(tested.p_value < 0.05)
    assert least <= np.mean(alarms) <= 0.07


def test_a_narrower_gap_is_found_whichever_group_is_on_top():
    group, _, old, new, _ = people(4, n=4000)
    one, other = (
        paired.widening(*(gap(paired.log_ratio, score > 0, side) for score in (old, new))) for side in (group, ~group)
    )
    assert one.high < 0 and one == pytest.approx(other)


def test_what_is_undefined_is_not_a_number():
    group, outcome, old, new, _ = people(5, n=200)
    nobody = np.zeros(200, bool)
    assert np.isnan(paired.mean_change(old > 0, new > 0, nobody)).all()
    assert np.isnan(paired.widening(*(gap(paired.log_ratio, (s > 0) & group, group) for s in (old, new)))).all()
    assert np.isnan(paired.change(paired.auc(old, outcome * 0), paired.auc(new, outcome * 0))).all()
    assert math.isnan(paired.mean_change(old, new, cluster=np.arange(200) % 3).p_value)
    assert paired.mean_change(old, old) == (0, 0, 0, 1)
