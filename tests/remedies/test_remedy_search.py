"""The window search against brute force, and a case for each guard."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from remedy_cases import audit, from_counts, options, people

from fairreport.analysis.remedies.grid import band
from fairreport.analysis.remedies.options import GapPair, RemedySearch
from fairreport.analysis.remedies.search import GroupCutoffSearch
from fairreport.analysis.study import prepare
from fairreport.analysis.study.counts import fraction
from fairreport.inputs import read
from fairreport.results.tables import CRITERIA, RATE_OF
from fairreport.settings import Settings, resolve


def search_of(frame, **settings):
    usual = {"groups": ["group"], "score": "score", "outcome": "y", "count": "n", "outcome_positive": 1}
    config = resolve(None, usual | settings)
    study = prepare(read(frame, config), config.part(Settings))
    return RemedySearch(study, study.groupings[0], GapPair(1, 0, 1))


def exceeded(settings, criterion, one, other):
    """In exact fractions."""
    low, high = sorted(Fraction(int(hits), int(people)) for hits, people in (one, other))
    ratio, spared = Fraction(str(settings.min_ratio)), settings.harm and criterion == "demographic_parity"
    return (
        high - low > Fraction(str(settings.max_gap)) or low < ratio * high or (spared and 1 - high < ratio * (1 - low))
    )


def brute_force(tables, study, cost_ratio):
    """tables: by group, the (tp, fp, fn, tn, 0, 0) at each cut-off."""
    costs = []
    for rule in product(*tables):
        fine = True
        for part in study.lead_parts:
            shares = [fraction(counts, RATE_OF[part]) for counts in rule]
            fine &= all(n >= 50 for _, n in shares)
            fine &= not any(exceeded(study.settings, part, one, other) for one, other in product(shares, shares))
        if fine:
            costs.append(sum(cost_ratio * counts[1] + counts[2] for counts in rule))
    return min(costs, default=None)


@pytest.mark.parametrize("criterion", [*CRITERIA, "equalized_odds"])
@pytest.mark.parametrize("positive_is", ["benefit", "harm"])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_without_guards_equals_brute_force(criterion, positive_is, seed):
    generator = np.random.default_rng(seed)
    yes = generator.integers(10, 40, (3, 7)) + np.arange(7) * generator.integers(4, 20, (3, 1))
    no = generator.integers(10, 40, (3, 7)) + np.arange(7)[::-1] * generator.integers(4, 20, (3, 1))
    frame = from_counts({"abc"[g]: {s: (yes[g, s], no[g, s]) for s in range(7)} for g in range(3)})
    cost_ratio, limits = [0.5, 1, 2, 1][seed], {"min_ratio": [0.8, 0.9][seed % 2], "max_gap": [0.1, 0.05][seed // 2]}
    remedy_search = search_of(
        frame, threshold=3, criterion=criterion, positive_is=positive_is, cost_ratio=cost_ratio, **limits
    )
    tables = [
        [np.array([yes[g, s:].sum(), no[g, s:].sum(), yes[g, :s].sum(), no[g, :s].sum(), 0, 0]) for s in range(7)]
        for g in range(3)
    ]
    picks = GroupCutoffSearch(remedy_search.constraints, remedy_search.places, remedy_search.resting).unguarded(
        remedy_search.by_cutoff
    )
    found = None if picks is None else remedy_search.constraints.cost(remedy_search.by_cutoff.under(picks)).sum()
    assert found == brute_force(tables, remedy_search.study, cost_ratio)


def test_rates_exactly_on_the_limit_are_inside():
    frame = from_counts({"a": {1: (50, 200), 2: (600, 150)}, "b": {1: (100, 300), 2: (500, 100)}})
    sweep = audit(frame, threshold=2, criterion="demographic_parity", max_gap=0.15).attribute().sweep
    assert [group.rates["selection_rate"][1] for group in sweep.groups] == [0.75, 0.6]
    assert sweep.in_tolerance[1]


# In each case, cut-off 2 or 4 closes the gap that cut-off 3 has, and fails only the one guard.
GUARD_CASES = {
    "usefulness": (
        {
            "a": {1: (2500, 3500), 3: (2500, 1500)},
            "b": {1: (2500, 3500), 2: (0, 1500), 3: (1500, 1000)},
        },
        {"cost_ratio": 2},
    ),
    "volume": (
        {
            "a": {1: (100, 2900), 2: (500, 500), 3: (5000, 1000)},
            "b": {1: (100, 2900), 2: (1800, 1200), 3: (3500, 500)},
        },
        {"outcome": None},
    ),
    "worst_off": (
        {
            "a": {1: (500, 4000), 3: (700, 700), 4: (3600, 500)},
            "b": {1: (800, 5300), 3: (100, 200), 4: (3100, 500)},
        },
        {"min_ratio": 0.85, "cost_ratio": 2},
    ),
}


@pytest.mark.parametrize("guard", GUARD_CASES)
def test_each_guard_stops_a_rule_that_the_tolerance_alone_would_take(guard):
    counts, settings = GUARD_CASES[guard]
    result = audit(from_counts(counts), threshold=3, criterion="demographic_parity", **settings)
    moved = options(result)["move_threshold"]
    assert (moved.fixes, moved.obstacle, moved.blocked_by) == (False, "guards", (guard,))
    assert not moved.failed_guards
    assert result.recommendation.action == "revise_model"


def test_a_single_cutoff_that_works_is_recommended():
    counts = {
        "a": {1: (500, 4000), 2: (50, 50), 3: (4400, 1000)},
        "b": {1: (500, 4100), 2: (900, 400), 3: (3500, 600)},
    }
    result = audit(from_counts(counts), threshold=3, criterion="demographic_parity")
    moved = options(result)["move_threshold"]
    assert (result.recommendation.action, result.recommendation.rule.threshold) == ("move_threshold", 2)
    assert (moved.assurance, moved.measured.gain, moved.measured.lose) == ("assured", 1400, 0)
    assert not moved.levelling_down


def test_a_rule_with_no_margin_is_shown_and_not_recommended():
    counts = {"a": {1: (50, 400), 2: (5, 5), 3: (440, 100)}, "b": {1: (100, 445), 2: (70, 30), 3: (300, 55)}}
    result = audit(from_counts(counts), threshold=3, criterion="demographic_parity")
    moved = options(result)["move_threshold"]
    assert (moved.rule.threshold, moved.measured.in_tolerance) == (2, True)
    assert (moved.assurance, moved.obstacle) == ("none", "no_margin")
    assert (result.recommendation.action, result.recommendation.option) == ("revise_model", 1)


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.7])
def test_a_calibrated_score_implies_the_cost_ratio_of_its_cutoff(threshold):
    tuning = audit(people(100_000), threshold=threshold).attribute().tuning
    assert tuning.cost_implied
    assert tuning.cost_ratio == pytest.approx(threshold / (1 - threshold), rel=0.1)


def test_a_dearer_false_positive_makes_the_rule_stricter():
    frame = people(shifts=(0, -0.9))
    lenient, strict = (options(audit(frame, cost_ratio=ratio))["group_thresholds"] for ratio in (0.5, 2))
    assert lenient.fixes and strict.fixes
    assert lenient.measured.selected > strict.measured.selected


def test_the_band_is_worked_out_in_decimal():
    assert band(0.3, 0.1) == (0.2, 0.4)
