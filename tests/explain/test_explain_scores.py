import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from explain_data import (
    as_counts,
    binormal,
    calibrated,
    findings,
    matches_rows,
    partly_known,
    same_figures,
    scored,
    shown_cuts,
)
from scipy import stats
from simulate_explaining import alarm_rates
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

import fairreport
from fairreport.analysis.scores.abroca import area_between
from fairreport.analysis.scores.calibration import KnownOutcomes
from fairreport.analysis.scores.roc import RocSteps
from fairreport.inputs.tally.runs import SortedScores


def curve_of(score, outcome):
    return RocSteps.of(*(SortedScores.of_sorted(np.sort(score[outcome == value])) for value in (1, 0)))


def brute_force_area(*groups):
    """In fractions, from scikit-learn's vertices."""
    curves = []
    for score, outcome in groups:
        fpr, tpr, _ = roc_curve(outcome, score)
        points = [tuple(Fraction(v).limit_denominator(10_000) for v in point) for point in zip(fpr, tpr, strict=True)]
        curves.append([(start, end) for start, end in pairwise(points) if start[0] < end[0]])
    area = Fraction(0)
    for left, right in pairwise(sorted({point[0] for curve in curves for line in curve for point in line})):
        ends = []
        for curve in curves:
            (x0, y0), (x1, y1) = next(line for line in curve if line[0][0] <= left < line[1][0])
            ends.append([y0 + (y1 - y0) * (x - x0) / (x1 - x0) for x in (left, right)])
        a, b = ends[0][0] - ends[1][0], ends[0][1] - ends[1][1]
        area += (right - left) * (abs(a + b) / 2 if a * b >= 0 else (a * a + b * b) / (2 * abs(a - b)))
    return float(area)


def test_compas_areas(data):
    where = ["days_b_screening_arrest>=-30", "days_b_screening_arrest<=30"]
    columns = {"groups": ["race", "sex"], "outcome": "two_year_recid", "score": "decile_score", "threshold": 5}
    audit = scored(data / "compas.csv", **columns, reference={"race": "Caucasian"}, where=where)
    race = audit.attribute("race")
    assert race.group("African-American").auc.value == pytest.approx(0.70425, abs=5e-6)
    assert race.group("Caucasian").auc.value == pytest.approx(0.69276, abs=5e-6)
    assert race.comparison("African-American").abroca.value == pytest.approx(0.018533, abs=5e-7)
    assert race.scores.bins.values == tuple(range(1, 11))
    assert race.scores.too_small == ("Asian", "Native American")
    assert race.scores.calibration.groups[0].brier is None
    assert [(one.group, one.worse_off) for one in findings(audit, "calibration")] == [("Female", "Female")]
    assert not findings(audit, "abroca")
    assert all((group.auc is None) == group.suppressed for group in audit.attribute("race × sex").groups)


def test_new_york_areas(data):
    gender = scored(data / "ny_releases_scored.csv", groups="Gender", outcome="returned").attribute("Gender")
    assert [group.auc.value for group in gender.groups] == pytest.approx([0.53903, 0.58019], abs=5e-6)
    assert gender.comparisons[0].abroca.value == pytest.approx(0.041290, abs=5e-7)


def test_crossing_curves_with_equal_aucs():
    people = {"group": list("aaaabbbb"), "score": [0.9, 0.7, 0.5, 0.3] * 2, "outcome": [1, 0, 0, 1, 0, 1, 1, 0]}
    audit = scored(pd.DataFrame(people), min_group=1)
    assert [group.auc.value for group in audit.attributes[0].groups] == [0.5, 0.5]
    assert audit.attributes[0].comparisons[0].abroca.value == 0.5
    assert not findings(audit, "abroca")


@pytest.mark.parametrize("seed", range(24))
def test_abroca_is_exact(seed):
    rng = np.random.default_rng(seed)
    frame = binormal(rng, rng.integers(15, 400, 2), decimals=[1, 2, None][seed % 3])
    groups = [(part.score.to_numpy(), part.outcome.to_numpy()) for _, part in frame.groupby("group")]
    assert area_between(*(curve_of(*group) for group in groups)) == pytest.approx(brute_force_area(*groups), abs=1e-12)


@pytest.mark.parametrize("decimals", [0, 1, 2, None])
@pytest.mark.parametrize("high", [True, False])
def test_auc_interval_and_curve_match_their_definitions(decimals, high):
    frame = binormal(np.random.default_rng(1), (300, 1), decimals=decimals).query("group == 'a'")
    score, outcome = frame.score.to_numpy(), frame.outcome.to_numpy()
    curve = curve_of(score if high else -score, outcome)
    wins = (np.sign(score[outcome == 1, None] - score[outcome == 0]) + 1) / 2
    error = np.sqrt(sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    auc = curve.auc(high)
    assert auc.value == pytest.approx(roc_auc_score(outcome, score), abs=1e-12)
    assert (auc.low, auc.high) == pytest.approx(stats.norm.interval(0.95, auc.value, error), abs=1e-10)
    grid, signed = np.arange(101) / 100, score if high else -score
    runs = [(SortedScores.of_sorted(np.sort(signed[outcome == value])), value, 1.0) for value in (1, 0)]
    fpr, tpr, _ = roc_curve(outcome, score)
    assert KnownOutcomes(None, runs).tpr_at(grid, np.unique(signed), high) == pytest.approx(
        np.interp(grid + 1e-13, fpr, tpr), abs=1e-8
    )


def test_overall_and_intersection_aucs_match_scikit_learn():
    rng = np.random.default_rng(2)
    frame = binormal(rng, (120_000, 110_000))
    frame["sex"] = rng.choice(["f", "m", None], len(frame))
    group, sex, both = scored(frame, groups=["group", "sex"]).attributes
    for auc, part in [
        (group.overall.auc, frame),
        (sex.overall.auc, frame.dropna()),
        (both.group("b × f").auc, frame[(frame.group == "b") & (frame.sex == "f")]),
    ]:
        assert auc.value == pytest.approx(roc_auc_score(part.outcome, part.score), abs=1e-12)


def weights_of(frame, columns):
    alike = frame.groupby([*(frame[column] for column in columns), frame.score >= 0.5]).outcome
    return (alike.transform("size") / alike.transform("count"))[frame.outcome.notna()]


@pytest.mark.parametrize("decimals", [1, None])
def test_partly_known_outcomes_are_weighted_as_scikit_learn_weights_them(decimals):
    rng = np.random.default_rng(5)
    frame = partly_known(rng, binormal(rng, (900, 800), decimals=decimals), 0.6)
    frame["sex"] = rng.choice(["f", "m"], len(frame))
    frame["decision"] = frame.score >= 0.5
    # A coarse score's rare values would be tied with their neighbours.
    settings = {
        "groups": ["group", "sex"],
        "decision": "decision",
        "threshold": None,
        "min_group": 1 if decimals else 10,
    }
    audit = scored(frame, **settings)
    (group, sex, both), known, b = audit.attributes, frame.dropna(), frame.dropna().query("group == 'b'")
    for auc, part, columns in [
        (group.overall.auc, known, ["group"]),
        (sex.overall.auc, known, ["sex"]),
        (group.group("b").auc, b, ["group"]),
        (both.group("b × f").auc, b[b.sex == "f"], ["group", "sex"]),
    ]:
        weights = weights_of(frame, columns)[part.index]
        assert auc.value == pytest.approx(roc_auc_score(part.outcome, part.score, sample_weight=weights), abs=1e-12)
    weights, grid, heights = weights_of(frame, ["group"]), np.arange(200_001) / 200_000, []
    for (_, part), curve, swept in zip(
        known.groupby("group"), group.scores.roc.curves, group.sweep.groups, strict=True
    ):
        fpr, tpr, _ = roc_curve(part.outcome, part.score, sample_weight=weights[part.index])
        heights.append(np.interp(grid + 1e-13, fpr, tpr))
        assert curve.tpr == pytest.approx(heights[-1][::2000], abs=0.06)
        # The drawn curve runs straight between the cut-offs that may be shown.
        edges = shown_cuts(group, swept.name)
        fpr, tpr, _ = roc_curve(part.outcome, np.digitize(part.score, edges), sample_weight=weights[part.index])
        assert curve.tpr == pytest.approx(np.interp(grid[::2000] + 1e-13, fpr, tpr), abs=1e-4)
    assert group.comparisons[0].abroca.value == pytest.approx(np.abs(heights[0] - heights[1]).mean(), abs=1e-4)
    assert same_figures(audit, scored(as_counts(frame), **settings, count="people"))


def test_a_weighted_interval_rests_on_the_known_people():
    rng = np.random.default_rng(6)
    frame = partly_known(rng, binormal(rng, (400, 400), decimals=2), 0.6)
    auc, b = scored(frame).attributes[0].group("b").auc, frame.dropna().query("group == 'b'")
    yes, no, weights = b[b.outcome == 1], b[b.outcome == 0], weights_of(frame, ["group"])
    wins = (np.sign(yes.score.to_numpy()[:, None] - no.score.to_numpy()) + 1) / 2
    v, w = ((weights[part.index] / weights[part.index].sum()).to_numpy() for part in (yes, no))
    sides = (v, wins @ w), (w, v @ wins)
    variance = sum(((own * (placed - auc.value)) ** 2).sum() * len(own) / (len(own) - 1) for own, placed in sides)
    assert (auc.low, auc.high) == pytest.approx(stats.norm.interval(0.95, auc.value, np.sqrt(variance)), abs=1e-10)


def test_identical_scores_have_one_curve_however_many_outcomes_are_known():
    rng = np.random.default_rng(7)
    a = binormal(rng, (20_000,))
    full = pd.concat([a, a.assign(group="b")], ignore_index=True)
    whole, partly = (scored(frame).attributes[0].comparisons[0].abroca for frame in (full, partly_known(rng, full)))
    assert partly.value < 0.005 and partly.chance > whole.chance


def test_a_score_where_low_is_positive_gives_the_mirror_image():
    frame = binormal(np.random.default_rng(3), (700, 500), (1.5, 0.3))
    usual, mirrored = scored(frame), scored(frame.assign(score=1 - frame.score), positive_when="at-most")
    one, other = usual.attributes[0], mirrored.attributes[0]
    assert other.group("b").auc.value == pytest.approx(one.group("b").auc.value)
    assert other.comparisons[0].abroca.value == pytest.approx(one.comparisons[0].abroca.value)
    for curve, mirror in zip(one.scores.roc.curves, other.scores.roc.curves, strict=True):
        assert (mirror.current_fpr, mirror.current_tpr) == (curve.current_fpr, curve.current_tpr)
        # Each is drawn through its own round cut-offs.
        assert np.abs(np.subtract(mirror.tpr, curve.tpr)).mean() < 0.01
    assert other.scores.calibration.inverted
    brier = brier_score_loss(frame.outcome[frame.group == "a"], frame.score[frame.group == "a"])
    assert [side.scores.calibration.groups[0].brier for side in (one, other)] == pytest.approx([brier, brier])
    assert [finding.worse_off for audit in (usual, mirrored) for finding in findings(audit, "abroca")] == ["b", "b"]


def test_distributions_bands_and_means_match_the_rows():
    frame = calibrated(np.random.default_rng(4), 3000)
    attribute = scored(frame).attributes[0]
    scores, a, b = attribute.scores, frame[frame.group == "a"], frame[frame.group == "b"]
    assert matches_rows(scores.distributions[1].with_outcome, scores.bins, b.score[b.outcome == 1])
    points = scores.calibration.groups[1].points
    assert sum(point.n for point in points) == len(b)
    for common, point in zip(scores.calibration.bands, points, strict=False):
        band = point.band or common
        inside = b[(b.score >= (band.low or 0)) & (b.score < (band.high or 1))]
        assert point.rate.value == (pytest.approx(inside.outcome.mean()) if len(inside) >= 10 else None)
        assert point.n == (len(inside) if len(inside) >= 10 else None)
    mean = scores.means[1].mean
    assert (mean.low, mean.high) == pytest.approx(tuple(stats.ttest_1samp(b.score, 0).confidence_interval()))
    d = stats.ttest_ind(b.score, a.score).statistic * np.sqrt(1 / len(a) + 1 / len(b))
    assert attribute.comparisons[0].standardised_difference.value == pytest.approx(d)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(500),
        lambda rng: rng.beta(0.3, 60, 500),
        lambda rng: rng.normal(-3e6, 2e5, 500),
        lambda rng: rng.lognormal(5, 2.5, 500),
        lambda rng: np.append(rng.normal(size=499), 123456.789),
        lambda rng: np.append(np.zeros(495), rng.random(5)),
        lambda rng: np.append(np.tile([0.25, 0.75], 249), [0.4312, 0.9873]),
        lambda rng: rng.random(500).astype(np.float32),
    ],
)
@pytest.mark.parametrize("role", ["score", "amount"])
def test_no_stored_edge_is_one_persons_value(draw, role):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"group": list("ab") * 250, "x": draw(rng), "outcome": rng.integers(0, 2, 500)})
    if role == "score":
        audit = scored(frame, score="x", threshold=float(frame.x.mean()))
    else:
        audit = fairreport.audit(frame, groups="group", amount="x", positive_is="harm")
    scores = audit.attributes[0].scores
    stored = {*scores.bins.edges, *scores.bins.values}
    assert 2 <= len(stored) <= 41
    stored |= {band.low for band in scores.calibration.bands[1:]} if scores.calibration else set()
    assert all(float(f"{edge:.4g}") == edge for edge in stored)
    assert not stored & set(frame.x.drop_duplicates(keep=False))
    for distribution in scores.distributions:
        assert distribution.everyone.spans[-1][1] == (len(scores.bins.values) or len(scores.bins.edges) - 1)
        assert sum(distribution.everyone.shares) == pytest.approx(1, abs=1e-4)


def test_a_score_that_is_nearly_always_zero_is_not_taken_for_a_coarse_one():
    rng = np.random.default_rng(5)
    prices = {"group": list("ab") * 1501, "price": [0, 0, *rng.random(3000)], "people": [100_000] * 2 + [1] * 3000}
    audit = fairreport.audit(pd.DataFrame(prices), groups="group", amount="price", count="people", positive_is="harm")
    assert audit.attributes[0].scores.bins.values == ()


def test_a_long_right_tail_does_not_squash_the_amounts():
    frame = pd.DataFrame({"group": list("ab") * 5000, "price": np.random.default_rng(6).lognormal(5, 2, 10_000)})
    scores = fairreport.audit(frame, groups="group", amount="price", positive_is="harm").attributes[0].scores
    assert scores.bins.logarithmic and max(scores.distributions[0].everyone.shares) < 0.15


def test_undefined_areas_give_a_reason():
    frame = binormal(np.random.default_rng(7), (300, 100))
    no_positives = scored(frame.assign(outcome=frame.outcome * (frame.group == "a"))).attributes[0]
    assert no_positives.group("b").auc.reason == "no_scored_positives"
    assert no_positives.comparisons[0].abroca.value is None
    assert no_positives.scores.distributions[1].without_outcome is None
    for audit in (
        scored(frame, outcome=None, outcome_positive=()),
        scored(frame.assign(outcome=frame.outcome.where(frame.score >= 0.5))),
    ):
        attribute = audit.attributes[0]
        assert attribute.overall.auc.value is None and attribute.group("a").auc.reason
        assert attribute.scores.roc is None and attribute.scores.reason
        assert len(attribute.scores.distributions) == 2


def test_a_score_beside_decisions_may_have_gaps():
    frame = binormal(np.random.default_rng(8), (300, 200, 60), (1, 1, 1), (0.4, 0.4, 0.4))
    frame["flagged"] = (frame.score > 0.5).astype(int)
    frame.loc[(frame.index % 3 == 0) | (frame.index > 503), "score"] = np.nan
    attribute = scored(frame, decision="flagged", threshold=None).attributes[0]
    part = frame[frame.group == "b"].dropna()
    assert attribute.group("b").auc.value == pytest.approx(roc_auc_score(part.outcome, part.score))
    assert attribute.group("c").auc.value is None
    assert [mean.group for mean in attribute.scores.means] == ["a", "b"]


def test_counts_and_row_order_change_nothing():
    frame = binormal(np.random.default_rng(9), (4000, 900), decimals=4)
    audit = scored(frame)
    assert same_figures(audit, scored(frame.sample(frac=1, random_state=0)))
    assert same_figures(audit, scored(as_counts(frame), count="people"))


@pytest.mark.parametrize("case", ["one curve, 50 and 50", "one curve, 500 each, 11 score values"])
@pytest.mark.slow
def test_abroca_passes_its_chance_level_about_one_time_in_twenty(case):
    assert 0.01 <= alarm_rates(case, 150)["ABROCA above chance"] <= 0.09


def test_different_score_distributions_do_not_fake_miscalibration():
    audit = scored(calibrated(np.random.default_rng(10), 300_000, shift=3))
    assert audit.attributes[0].scores.calibration.gaps[0].p_value > 0.05


@pytest.mark.parametrize(("planted", "span"), [({"bias": -0.5}, "all"), ({"slope": 0.3, "shift": 0}, "low")])
def test_planted_miscalibration_is_found(planted, span):
    frame = calibrated(np.random.default_rng(11), 8000, **planted)
    (harm,), (benefit,) = (findings(scored(frame, positive_is=way), "calibration") for way in ("harm", "benefit"))
    assert (harm.figures["scores"] == "all") == (span == "all")
    assert harm.worse_off == ("b" if harm.figures["difference"] < 0 else "a") != benefit.worse_off


def test_scores_need_neither_scipy_nor_scikit_learn():
    code = (
        "import sys, pandas, fairreport\n"
        "rows = [(i % 2, i / 200, int(i % 7 < i / 30)) for i in range(200)]\n"
        "frame = pandas.DataFrame(rows, columns=['g', 's', 'y'])\n"
        "audit = fairreport.audit(frame, groups='g', score='s', threshold=0.5, outcome='y', positive_is='harm')\n"
        "assert audit.attributes[0].scores.roc and not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
