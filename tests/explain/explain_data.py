"""Simulated people for the tests of scores, strata and features."""

import numpy as np
import pandas as pd

import fairreport

SCORED = {"groups": "group", "score": "score", "threshold": 0.5, "outcome": "outcome", "positive_is": "harm"}


def scored(frame, **settings):
    return fairreport.audit(frame, **{**SCORED, "outcome_positive": "1", **settings})


def findings(audit, code):
    return [finding for finding in audit.findings if finding.code == code]


def same_figures(one, other):
    return one.model_dump(exclude={"provenance"}) == other.model_dump(exclude={"provenance"})


def as_counts(frame):
    return frame.groupby(list(frame), dropna=False).size().reset_index(name="people")


def binormal(rng, sizes, separations=(1, 1), base_rates=(0.4, 0.4), decimals=None, floor=0):
    """Groups a, b, …, whose ROC curve depends on their separation alone."""
    frames = []
    for name, size, separation, base_rate in zip("abcdef", sizes, separations, base_rates, strict=False):
        outcome = (rng.random(size) < base_rate).astype(int)
        score = 1 / (1 + np.exp(0.5 - rng.normal(size=size) - separation * outcome))
        frames.append(pd.DataFrame({"group": name, "outcome": outcome, "score": np.maximum(score, floor)}))
    frame = pd.concat(frames, ignore_index=True)
    return frame if decimals is None else frame.round({"score": decimals})


def calibrated(rng, size, shift=1.5, bias=0.0, slope=1.0):
    """Group b scores higher. With no bias and a slope of 1, a score is the true chance in both groups."""
    b = rng.random(size) < 0.4
    logit = rng.normal(size=size) + shift * (b - 0.5)
    truth = np.where(b, slope * logit + bias, logit)
    outcome = (rng.random(size) < 1 / (1 + np.exp(-truth))).astype(int)
    return pd.DataFrame({"group": np.where(b, "b", "a"), "outcome": outcome, "score": 1 / (1 + np.exp(-logit))})


FEATURES = ["x", "z", "region"]


def with_features(rng, size, proxy=0.0, effect=0.0, failing=0.0):
    """Errors are unrelated to everything, apart from `failing` extra false positives where z > 0.5 in the north."""
    b = rng.random(size) < 0.4
    x, z = rng.normal(size=size), rng.normal(size=size) + proxy * b
    region = rng.choice(["north", "south", "east", "west"], size)
    outcome = (rng.random(size) < 1 / (1 + np.exp(0.5 - x - effect * b))).astype(int)
    flagged = rng.random(size) < np.where(outcome, 0.7, 0.2 + failing * ((z > 0.5) & (region == "north")))
    columns = {"group": np.where(b, "b", "a"), "x": x, "z": z, "region": region, "outcome": outcome}
    return pd.DataFrame({**columns, "flagged": flagged.astype(int)})


def featured(frame, **settings):
    given = {"groups": "group", "decision": "flagged", "outcome": "outcome", "positive_is": "harm"}
    return fairreport.audit(frame, **{**given, "features": FEATURES, "reference": {"group": "a"}, **settings})


def partly_known(rng, frame, share=0.55, group="b"):
    """Of one group's people with a negative decision, only this share have a known outcome."""
    negative = frame.flagged == 0 if "flagged" in frame else frame.score < 0.5
    return frame.assign(
        outcome=frame.outcome.mask(negative & (frame.group == group) & (rng.random(len(frame)) > share))
    )


def by_the_score(rng, size, harm=False, cutoff=0.5, curved=False, unseen=0.0, bias=0.0, overruled=0.0):
    """The score is the true chance, given by the features and `unseen` others, and a cut-off decides.

    Where z > 0 in the north, its log odds can err by `bias`, or a share be `overruled`, each to those people's cost.
    """
    b = rng.random(size) < 0.4
    x, z = rng.normal(size=size) - 0.3 * b, rng.normal(size=size)
    region = rng.choice(["north", "south", "east", "west"], size)
    logit = 1.5 * x + 0.8 * z + 0.5 * (region == "east") + unseen * rng.normal(size=size)
    if curved:
        logit += 0.7 * x * z - 0.5 * (z**2 - 1)
    planted = (z > 0) & (region == "north")
    outcome = rng.random(size) < 1 / (1 + np.exp(-logit))
    score = 1 / (1 + np.exp(-logit - planted * (bias if harm else -bias)))
    flagged = np.where(planted & (rng.random(size) < overruled), harm, score >= cutoff)
    columns = {"group": np.where(b, "b", "a"), "x": x, "z": z, "region": region, "score": score}
    return pd.DataFrame({**columns, "outcome": outcome * 1, "flagged": flagged * 1})


def matches_rows(histogram, bins, values):
    counts = np.add.reduceat(np.histogram(values, bins.edges)[0], [start for start, _ in histogram.spans])
    return np.allclose(histogram.shares, counts / counts.sum(), rtol=0, atol=1e-6)


def shown_cuts(attribute, name):
    """The cut-offs at which a group is counted: in the sweep, in its histogram, and in its calibration."""
    scores, sweep = attribute.scores, attribute.sweep
    swept = next(group for group in sweep.groups if group.name == name)
    histogram = next(one.everyone for one in scores.distributions if one.group == name)
    points = next(one.points for one in scores.calibration.groups if one.group == name)
    bands = [point.band or band for point, band in zip(points, scores.calibration.bands, strict=False)]
    cuts = [sweep.cutoffs[step] for step in swept.steps] + [band.low for band in bands[1:]]
    return np.unique(cuts + [(scores.bins.edges or scores.bins.values)[start] for start, _ in histogram.spans[1:]])
