"""Simulated people for the tests of remedies."""

import numpy as np
import pandas as pd

import fairreport


def people(rows=20_000, shifts=(0.0, -0.6), shares=None, seed=0, centre=0.0, digits=None):
    """A calibrated probability whose log odds are shifted by group: a, b, c and so on."""
    generator = np.random.default_rng(seed)
    group = generator.choice(len(shifts), rows, p=shares)
    score = 1 / (1 + np.exp(-(centre + np.array(shifts)[group] + 1.4 * generator.normal(size=rows))))
    return pd.DataFrame(
        {
            "group": np.array(list("abcdefgh"))[group],
            "sex": generator.choice(["f", "m"], rows),
            "score": score if digits is None else score.round(digits),
            "y": (generator.random(rows) < score).astype(int),
        }
    )


def from_counts(counts):
    """{group: {score: (people with the outcome, people without)}} as rows of counts."""
    rows = [
        (group, score, y, n)
        for group, by_score in counts.items()
        for score, pair in by_score.items()
        for y, n in zip((1, 0), pair, strict=True)
        if n
    ]
    return pd.DataFrame(rows, columns=["group", "score", "y", "n"])


def audit(frame, **settings):
    usual = {"groups": ["group"], "score": "score", "threshold": 0.5, "outcome": "y", "positive_is": "benefit"}
    counted = {"count": "n"} if "n" in frame else {}
    return fairreport.audit(frame, **{k: v for k, v in (usual | counted | settings).items() if v is not None})


def options(result, attribute="group"):
    return {option.name: option for option in result.attribute(attribute).options}


def rates(frame, decision, criterion):
    """A criterion's rate by group, straight from the rows."""
    frame = frame.assign(d=np.asarray(decision, float))
    if criterion == "predictive_parity":
        return frame[frame.d == 1].groupby("group").y.mean()
    among = {"equal_opportunity": frame.y == 1, "predictive_equality": frame.y == 0}.get(criterion, slice(None))
    return frame[among].groupby("group").d.mean()
