"""Do intervals cover the truth, and is chance left alone, when people are weighted or clustered?

python benchmarks/samples.py [RUNS]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

import fairreport
from fairreport.results.tables import QUESTIONS

DESIGNS = ("weights", "people", "both", "sites")
SCORED = {"score": "score", "threshold": 0.5, "outcome": "outcome"}
Run = tuple[dict[str, Any], dict[str, bool]]


def sample(design: str, seed: int, people: int = 300) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Two simulated groups that are alike in every way, and the settings that say how they were sampled.

    weights: 3,000 rows, with weights that are lognormal and fall as the score rises. people: 300, with ten visits each
    on average. both: those, with a weight for each. sites: 60 clusters that hold both groups, and treat them unevenly.
    """
    random = np.random.default_rng(seed)
    if design == "sites":
        unit = np.repeat(np.arange(60), random.integers(25, 75, 60))
        second = random.random(len(unit)) < 0.4
        shared = 0.8 * random.normal(size=60)[unit] + 0.3 * random.normal(size=(60, 2))[unit, second * 1]
    else:
        unit = (
            np.arange(10 * people)
            if design == "weights"
            else np.repeat(np.arange(people), 1 + random.poisson(9, people))
        )
        second, shared = (
            (random.random(unit[-1] + 1) < 0.4)[unit],
            np.sqrt(0.73) * random.normal(size=unit[-1] + 1)[unit],
        )
    risk = shared + random.normal(0, np.sqrt(0.27), len(unit))
    frame = pd.DataFrame({"unit": unit, "group": np.where(second, "B", "A"), "level": unit % 3})
    if design in ("weights", "both"):
        frame["weight"] = random.lognormal(-0.3 * shared[np.unique(unit, return_index=True)[1]], 0.6)[unit]
    frame["score"] = 1 / (1 + np.exp(-risk))
    frame["outcome"] = (random.random(len(unit)) < frame.score).astype(int)
    frame["cost"] = 1000 * np.exp(0.4 * risk)
    settings: dict[str, Any] = {"groups": "group", "reference": {"group": "A"}, "positive_is": "benefit"}
    settings |= {"weight": "weight"} if "weight" in frame else {}
    settings |= (
        {"cluster": "unit"} if design == "sites" else {} if design == "weights" else {"id": "unit", "repeats": "keep"}
    )
    return frame, settings


def figures(frame: pd.DataFrame, settings: dict[str, Any]) -> Run:
    """Some of two audits' estimates, and the false alarms that they raise."""
    scored = fairreport.audit(frame, **settings, **SCORED, within="level")
    priced = fairreport.audit(frame, **settings, amount="cost")
    table, prices = scored.attribute("group"), priced.attribute("group")
    group, criteria = table.group("B"), table.comparisons[0].criteria
    found = {
        "rate": group.rates.selection_rate,
        "true positive rate": group.rates.tpr,
        "difference": criteria.demographic_parity.difference,
        "ratio": criteria.equal_opportunity.ratio,
        "within levels": table.strata[0].gaps[-1].standardised,
        "AUC": group.auc,
        "mean": prices.group("B").mean_amount,
        "difference of means": prices.comparisons[0].criteria.demographic_parity.difference,
    }
    alarms = {"alarm: outside": "outside" in (scored.verdict, priced.verdict)}
    for kind, one in [("rates", table), ("means", prices)]:
        judgements = filter(None, map(one.comparisons[0].on, QUESTIONS))
        alarms[f"alarm: a real gap in {kind}"] = any(judgement.real for judgement in judgements)
    return found, alarms


def truth(design: str) -> dict[str, float]:
    """From two million people, drawn as the samples' weights say that the population is."""
    random = np.random.default_rng(0)
    # Weighting a normal by exp(-0.3 x) moves its mean by -0.3 times its variance.
    risk = random.normal(-0.3 * 0.73 * (design in ("weights", "both")), 1, 2_000_000)
    score = 1 / (1 + np.exp(-risk))
    rising = np.sort(score)
    auc = (rising * (np.cumsum(1 - rising) - (1 - rising) / 2)).sum() / rising.sum() / (1 - rising).sum()
    alike = {"difference": 0, "ratio": 1, "within levels": 0, "difference of means": 0}
    rates = {"rate": np.mean(risk >= 0), "true positive rate": score[risk >= 0].sum() / score.sum()}
    return alike | rates | {"AUC": auc, "mean": 1000 * np.exp(0.4 * risk).mean()}


def one_run(design: str, seed: int) -> Run:
    return figures(*sample(design, seed))


def measured(design: str, runs: Iterator[Run]) -> dict[str, float]:
    """The share of runs in which each interval holds the truth, and in which each alarm is raised."""
    true, held, count = truth(design), Counter[str](), 0
    for found, alarms in runs:
        count += 1
        hits = {name: one.low <= true[name] <= one.high for name, one in found.items()} | alarms
        held.update({name: int(hit) for name, hit in hits.items()})
    return {name: hits / count for name, hits in held.items()}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor() as pool:
        table = {
            design: measured(design, pool.map(one_run, repeat(design), range(runs), chunksize=20)) for design in DESIGNS
        }
    print(pd.DataFrame(table).map("{:.1%}".format).to_string())
