"""Seeded mixtures of awkward data: each gives an Audit that survives JSON, whatever the order of its rows."""

import numpy as np
import pandas as pd
import pytest
from explain_data import same_figures

import fairreport
from fairreport.results.audit import Audit


def numbers(rng, size):
    kinds = [
        rng.random(size),
        rng.integers(0, 2, size) * 1.0,
        rng.integers(300, 850, size) * 1.0,
        np.full(size, 0.5),
        rng.lognormal(0, 4, size),
        1e9 + rng.normal(size=size) / 100,
        rng.random(size) * 1e-12,
        (rng.random(size) < 0.02) * rng.normal(size=size),
        rng.random(size).round(1).astype(np.float32),
    ]
    return kinds[rng.integers(len(kinds))]


def labels(rng, size, prefix):
    levels = rng.choice([2, 3, 8, 40])
    names = pd.Series(rng.choice(levels, size, p=rng.dirichlet(np.ones(levels)))).map(lambda code: f"{prefix}{code}")
    return names.mask(rng.random(size) < rng.choice([0, 0.1]))


def odd_case(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([40, 200, 1200])
    frame = pd.DataFrame({name: labels(rng, size, name) for name in "ghwc"})
    frame = frame.assign(value=numbers(rng, size), x=numbers(rng, size), z=numbers(rng, size))
    frame["x"] = frame.x.mask(rng.random(size) < rng.choice([0, 0.3, 0.99]))
    frame["flagged"] = (rng.random(size) < rng.choice([0.03, 0.5])) * 1
    frame["y"] = np.where(rng.random(size) < rng.choice([0, 0.5, 1]), frame.z > frame.z.median(), frame.flagged) * 1.0
    roles = [
        {"score": "value", "threshold": float(frame.value.median()), "outcome_positive": "1"},
        {"score": "value", "decision": "flagged", "positive_when": "below", "outcome_positive": "1"},
        {"amount": "value"},
    ][seed % 3]
    if "decision" in roles:
        frame["value"] = frame.value.mask(rng.random(size) < rng.choice([0, 0.3, 0.95]))
    frame["y"] = (numbers(rng, size) if "amount" in roles else frame.y) + np.where(rng.random(size) < 0.1, np.nan, 0)
    settings = {"groups": ["g", "h"][: rng.integers(1, 3)], "within": "w", "features": ["x", "z", "c"], "outcome": "y"}
    settings |= {"min_group": int(rng.choice([1, 10])), "positive_is": str(rng.choice(["harm", "benefit"])), **roles}
    if rng.random() < 0.3:
        settings["criterion"] = "predictive_parity" if "amount" in roles or seed % 2 else "equalized_odds"
    return frame, settings


@pytest.mark.parametrize("seed", range(15))
def test_odd_data_gives_figures_or_reasons(seed):
    frame, settings = odd_case(seed)
    audit = fairreport.audit(frame, **settings)
    assert Audit.model_validate_json(audit.to_json()) == audit
    assert same_figures(audit, fairreport.audit(frame[::-1], **settings))
    for attribute in audit.attributes[: len(settings["groups"])]:
        assert (attribute.shadow_model.p_value is None) == bool(attribute.shadow_model.reason)
        assert (attribute.proxies.auc is None) == bool(attribute.proxies.reason)
        odds = [term.odds_ratio.value for term in attribute.shadow_model.terms if term.odds_ratio]
        assert all(1e-3 < ratio < 1e3 for ratio in odds if ratio is not None)
