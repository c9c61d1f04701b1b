"""The sweep's cut-offs and counts."""

import operator
from itertools import product

import numpy as np
import pytest
from remedy_cases import audit, people
from sklearn.metrics import confusion_matrix

MEETS = {"at-least": operator.ge, "above": operator.gt, "at-most": operator.le, "below": operator.lt}


@pytest.mark.parametrize("when", MEETS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_counts_match_scikit_learn_with_scores_on_the_cutoffs(when, dtype):
    frame = people(3000, digits=2).astype({"score": dtype})
    attribute = audit(frame, threshold=0.29, positive_when=when, outcome_positive=1).attribute()
    sweep = attribute.sweep
    assert sweep.cutoffs == tuple(i / 100 for i in range(101))
    for group in sweep.groups:
        rows = frame[frame.group == group.name]
        for place in (0, 7, 29, 57, 100):
            decided = MEETS[when](rows.score.to_numpy(), np.array(sweep.cutoffs[place], dtype))
            counts = [group.tn[place], group.fp[place], group.fn[place], group.tp[place]]
            assert counts == confusion_matrix(rows.y, decided).ravel().tolist()
        assert group.selected[sweep.current] == attribute.group(group.name).selected


@pytest.mark.parametrize("threshold", [0.437, "median", "top:7%"])
def test_the_current_cutoff_is_among_at_most_101(threshold):
    result = audit(people(5000), threshold=threshold)
    sweep = result.attribute().sweep
    assert len(sweep.cutoffs) == 101 and list(sweep.cutoffs) == sorted(set(sweep.cutoffs))
    assert sweep.cutoffs[sweep.current] == result.cutoff.value
    assert sweep.changed[sweep.current] == 0 and sweep.passes_guards[sweep.current]


def test_bunched_scores_get_round_quantiles():
    sweep = audit(people(50_000, centre=-6), threshold=0.01).attribute().sweep
    assert sweep.spacing == "quantiles" and len(sweep.cutoffs) > 80
    assert max(-np.diff(sweep.selection_rate)) < 0.03
    assert all(float(f"{cutoff:.3g}") == cutoff for cutoff in sweep.cutoffs)


def test_nobodys_own_score_is_published():
    frame = people(100, centre=-4, shares=(0.7, 0.3))
    sweep = audit(frame, threshold=0.02, outcome=None).attribute().sweep
    assert not set(sweep.cutoffs) & set(frame.score)


def test_an_undefined_rate_is_none():
    sweep = audit(people(3000)).attribute().sweep
    other = next(group for group in sweep.groups if group.name != sweep.reference)
    assert (other.rates["ppv"][-1], other.ratios["demographic_parity"][-1]) == (None, None)
    assert other.differences["demographic_parity"][-1] == 0


def test_the_frontier_can_be_rebuilt_from_the_sweep_and_no_single_cutoff_beats_it():
    sweep = audit(people(shifts=(0, -0.9))).attribute().sweep
    assert len(sweep.group_frontier) > 4
    for point in sweep.group_frontier:
        picked = [(group, sweep.cutoffs.index(point.thresholds[group.name])) for group in sweep.groups]
        assert point.gap == pytest.approx(np.ptp([group.rates["tpr"][place] for group, place in picked]), abs=2e-6)
        assert point.accuracy == sum(group.tp[place] + group.tn[place] for group, place in picked) / 20_000
    for point, place in product(sweep.group_frontier, range(101)):
        if sweep.passes_guards[place] and sweep.gap[place] <= point.gap:
            assert sweep.accuracy[place] <= point.accuracy + 1e-6


@pytest.mark.parametrize("values", [[0.5], [0, 1], [-3, 0, 1e12]])
def test_scores_with_few_values(values):
    frame = people(900)
    frame["score"] = np.resize(values, len(frame))
    sweep = audit(frame, threshold=values[-1], outcome_positive=1).attribute().sweep
    assert sweep.cutoffs == tuple(values)
