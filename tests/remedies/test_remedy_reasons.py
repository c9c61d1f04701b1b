"""Why no single cut-off is recommended: the stored reason against brute force, and the report against that reason."""

import numpy as np
import pytest
from remedy_cases import audit, options, people
from support import text_in

# On page one, and in both charts' titles.
SAID = {
    "usefulness": ("closes this gap while the score stays useful", "closes the gap and keeps the score useful"),
    "ratio": ("but not the limit on the ratio as well", "meets the limit in points, not ratio"),
    "volume": ("could close this gap, but would change the number", "but changes the numbers too much"),
    "worst_off": ("could close this gap, but would leave a group worse off", "but leaves a group worse off"),
}
AMONG_OPTIONS = {
    "usefulness": "Any cut-off that closes the gap would make the score much less useful.",
    "ratio": "Where a useful cut-off meets the limit in points, the ratio is still outside",
    "volume": "The best rule of this kind that closes the gap would change the number",
    "worst_off": "The best rule of this kind that closes the gap would leave a group worse off",
}


def random_case(seed):
    generator = np.random.default_rng(seed)
    shift, centre = generator.uniform(0.4, 1.3), generator.uniform(-0.8, 1.2)
    harm, threshold = bool(seed % 2), generator.integers(35, 66) / 100
    frame = people(6000, (0, -shift), seed=seed, centre=centre, digits=2)
    frame["score"] = (frame.score - (frame.group == "b") * generator.uniform(0, 0.08)).clip(0, 1).round(2)
    return frame, threshold, harm


def brute_force(frame, today, harm):
    """For every cut-off, straight from the rows: the gap, its multiple of the nearer limit, and each guard passed."""
    cutoffs = np.arange(102) / 100
    chosen, y = frame.score.to_numpy() >= cutoffs[:, None], frame.y.to_numpy() == 1
    rates = np.array([chosen[:, (frame.group == name).to_numpy() & (y != harm)].mean(1) for name in "ab"])
    now, low, high = round(100 * today), rates.min(0), rates.max(0)
    with np.errstate(all="ignore"):
        strain = np.fmax((high - low) / 0.1, np.log(low / high) / np.log(0.8))
    share, useful = chosen.mean(1), chosen[:, y].mean(1) - chosen[:, ~y].mean(1)
    guards = {
        "usefulness": useful >= 0.75 * useful[now],
        "volume": abs(share - share[now]) <= min(0.1, share[now] / 3, (1 - share[now]) / 3) + 1e-12,
        "worst_off": high <= high[now] if harm else low >= low[now],
    }
    return high - low, strain, guards


def check(seed):
    frame, threshold, harm = random_case(seed)
    result = audit(frame, threshold=threshold, positive_is="harm" if harm else "benefit")
    single = options(result).get("move_threshold")
    if single is None:
        return None
    gap, strain, guards = brute_force(frame, threshold, harm)
    left, reason = strain <= 1 + 1e-9, None
    for guard, passes in guards.items():
        if not (left := left & passes).any():
            reason = "ratio" if guard == "usefulness" and (passes & (gap <= 0.1)).any() else guard
            break
    if reason is None:
        assert single.measured.in_tolerance and single.why_not not in SAID
        return single.why_not
    modest, place = np.all(list(guards.values()), axis=0), int(np.ceil(100 * single.rule.threshold - 1e-9))
    assert single.why_not == reason
    assert modest[place] and strain[place] == pytest.approx(strain[modest].min())
    assert (single.nearest_by == "points") == (gap[place] <= gap[modest].min() + 1e-12)
    text, (sentence, title) = text_in(result), SAID[reason]
    assert sentence in text and f"One new cut-off. {AMONG_OPTIONS[reason]}" in text and text.count(title) >= 2
    assert not any(phrase in text for other in SAID.keys() - {reason} for phrase in SAID[other])
    if not single.unchanged:
        assert ("ratio and points together" in text) == (single.nearest_by == "both_limits")
    return reason


@pytest.mark.parametrize("seed", [0, 1, 5, 14])
def test_the_reason_and_the_nearest_cutoff_are_those_of_brute_force(seed):
    assert check(seed) in SAID


def test_a_group_that_stays_outside_in_one_stratum_is_said_to():
    frame = people(16_000, (0, -0.6))
    frame["unit"] = np.where(np.arange(len(frame)) % 8, "large", "small")
    frame.loc[(frame.unit == "small") & (frame.group == "b"), "score"] *= 0.55
    result = audit(frame, within="unit")
    by_group = options(result)["group_thresholds"]
    assert (by_group.left_outside, by_group.left_like_for_like, by_group.left_in) == (("b",), True, ("unit",))
    said = "It closes the overall gap, but leaves people in group “b” outside the limit for at least one value of unit."
    assert said in text_in(result)
