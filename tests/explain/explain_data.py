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
