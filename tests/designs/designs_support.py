"""Simulated books of policies and loans, and short ways to audit them."""

import numpy as np
import pandas as pd

from fairreport.analysis.audit import analyse
from fairreport.designs import compare_designs
from fairreport.inputs import read
from fairreport.settings import resolve


def policies(size=2000, groups=("F", "M"), seed=0):
    """Each later group claims more, and has a lower score, which is therefore a proxy."""
    rng = np.random.default_rng(seed)
    rank = rng.integers(len(groups), size=size)
    age, score = rng.integers(18, 76, size), rng.normal(-0.8 * rank)
    years = rng.uniform(0.3, 1, size).round(2)
    claims = rng.poisson(years * np.exp(-0.5 + 0.3 * rank - 0.3 * score - 0.01 * (age - 40)))
    cost = rng.gamma(2 * claims, 300).round(2)
    columns = {"age": age, "score": score, "region": rng.choice(["north", "south", "east"], size)}
    measured = {"years": years, "claims": claims, "cost": cost, "claimed": np.sign(claims)}
    return pd.DataFrame({"group": np.array(groups)[rank], **columns, **measured})


_TASKS = {
    "frequency_severity": ({}, {"claims": "claims", "cost": "cost", "exposure": "years"}),
    "amount": ({"outcome": "cost"}, {}),
    "binary": ({"outcome": "claimed"}, {}),
}


def refit(data, task="frequency_severity", top=None, learners=None, progress=None, **designs):
    outcome, columns = _TASKS[task]
    recipe = {"task": task, "legitimate": ["age", "region"], "non_legitimate": ["score"], "folds": 0, **columns}
    settings = {"groups": ["group"], "positive_is": "harm", **outcome, **(top or {}), "designs": recipe | designs}
    return compare_designs(data, resolve(None, settings), learners=learners, progress=progress)


def audited(data, **settings):
    config = resolve(None, {"groups": ["group"], "positive_is": "harm", **settings})
    return analyse(read(data, config), config)


def figures(comparison):
    """All of a comparison that must not depend on the file."""
    return comparison.model_dump(exclude={"provenance": True, "models": {"__all__": {"audit": {"provenance"}}}})
