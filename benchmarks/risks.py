"""Does observed over expected cover the truth, and is a calibrated score left alone?

python benchmarks/risks.py [RUNS]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import fairreport

DESIGNS: dict[str, dict[str, Any]] = {
    "plain": {},
    "small": {},
    "weights": {"weight": "weight"},
    "clusters": {"cluster": "home"},
    "both": {"weight": "weight", "cluster": "home"},
}


def sample(design: str, seed: int) -> pd.DataFrame:
    """A simulated, calibrated risk that is higher in group B. In a cluster, most of five rows share their luck."""
    random, size = np.random.default_rng(seed), 300 if design == "small" else 3000
    home = np.arange(size) // (5 if "cluster" in DESIGNS[design] else 1)
    is_b = random.random(size)[home] < 0.35
    risk = expit(-1.6 + 0.8 * is_b + random.normal(size=size)[home])
    luck = np.where(random.random(size) < 0.7, random.random(size)[home], random.random(size))
    frame = pd.DataFrame({"group": np.where(is_b, "B", "A"), "risk": risk, "points": np.log(risk), "home": home})
    return frame.assign(event=luck < risk, weight=random.lognormal(0, 0.6, size)[home])


def measured(design: str, runs: int, **settings: Any) -> tuple[float, float, float]:
    """How often a group's range holds 1, how often that of the groups' ratio does, and how often the gap is real."""
    settings = {"groups": "group", "outcome": "event", "positive_is": "harm", "outcome_positive": True} | settings
    results = []
    for seed in range(runs):
        audit = fairreport.audit(sample(design, seed), **settings, **DESIGNS[design], reference={"group": "A"})
        table = audit.table(kind="calibration").set_index("group")
        own, gap = (table["observed_expected_low"] <= 1) & (table["observed_expected_high"] >= 1), table.loc["B"]
        results.append((own.mean(), gap["ratio_low"] <= 1 <= gap["ratio_high"], gap["real"]))
    return tuple(np.mean(results, axis=0).tolist())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    ways = {"risk": {"score": "risk"}, "cut": {"score": "risk", "threshold": 0.25}, "points": {"score": "points"}}
    for way, settings in ways.items():
        for design in DESIGNS if way == "risk" else ("plain", "both"):
            print(way, design, *(f"{share:.1%}" for share in measured(design, runs, **settings)), flush=True)
