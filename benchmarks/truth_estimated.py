"""With race known only as probabilities, does the range hold the true ratio? Each simulated person's race is known.

python benchmarks/truth_estimated.py [--runs 300]

Approval depends on race, on the neighbourhood, on both, or on neither. With neither, any real gap is a false alarm.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

import fairreport

GROUPS = {"White": "pr_white", "Black": "pr_black", "Hispanic": "pr_hispanic", "Asian": "pr_asian"}
SETTINGS: dict[str, Any] = {"groups": "race", "probabilities": {"race": GROUPS}, "positive_is": "benefit"}
# How far the chance of approval falls for being Black, and for living where everyone is.
WORLDS = {"race": (0.2, 0), "neighbourhood": (0, 0.4), "both": (0.1, 0.2), "neither": (0, 0)}


def applicants(size: int, world: str = "race", seed: int = 0) -> pd.DataFrame:
    """The probabilities are exact, given each person's neighbourhood and one of four kinds of surname."""
    random = np.random.default_rng([list(WORLDS).index(world), seed])
    around = random.dirichlet([1.2, 0.4, 0.3, 0.1], size)
    race = (random.random(size)[:, None] > around.cumsum(axis=1)[:, :-1]).sum(axis=1)
    likelihood = 0.1 + 0.6 * np.eye(len(GROUPS))
    surname = (random.random(size)[:, None] > likelihood[race].cumsum(axis=1)[:, :-1]).sum(axis=1)
    shares = around * likelihood[surname]
    own, local = WORLDS[world]
    chance = 0.7 - own * (race == 1) - local * around[:, 1]
    approved = random.random(size) < chance
    return pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), columns=list(GROUPS.values())).assign(
        true_race=np.array(list(GROUPS))[race],
        sex=random.choice(["Female", "Male"], size),
        chance=chance,
        approved=approved.astype(int),
        repaid=(random.random(size) < 0.4 + 0.4 * approved).astype(int),
        limit=random.gamma(4, 250 * chance).round(2),
    )


def ranges(world: str, runs: int, population: int = 2_000_000) -> tuple[float, float, float, float]:
    """The true ratio, the two mean estimates, and how often the two intervals together hold the truth."""
    rates = applicants(population, world, seed=runs).groupby("true_race")["chance"].mean()
    truth, estimates, held = rates["Black"] / rates["White"], [], []
    for seed in range(runs):
        audit = fairreport.audit(applicants(5000, world, seed), decision="approved", **SETTINGS)
        ratios = [one.ratio for one in audit.attribute().comparison("Black").criteria.demographic_parity.estimates]
        estimates.append([one.value for one in ratios])
        held.append(min(one.low for one in ratios) <= truth <= max(one.high or np.inf for one in ratios))
    return truth, *np.mean(estimates, axis=0), np.mean(held)


def false_alarms(kind: str, runs: int) -> tuple[float, float]:
    """How often any gap is called real, and how often the verdict is outside, among 200 to 10,000 people."""
    real, outside = [], []
    for seed in range(runs):
        random = np.random.default_rng(seed)
        frame = applicants(int(200 * 50 ** random.random()), "neither", seed)
        settings: dict[str, Any] = {"amount": "limit"} if kind == "amounts" else {"decision": "approved"}
        if kind == "outcomes":
            settings["outcome"] = "repaid"
        if kind == "weights and clusters":
            frame = frame.assign(weight=random.lognormal(0, 0.7, len(frame)), person=frame.index)
            frame, settings = frame.loc[frame.index.repeat(3)], settings | {"weight": "weight", "cluster": "person"}
        audit = fairreport.audit(frame, **settings, **SETTINGS)
        real.append(any(gap.real for one, *_ in audit.attribute().compared() for _, gap in one.criteria))
        outside.append(audit.verdict == "outside")
    return np.mean(real), np.mean(outside)


def main(runs: int) -> None:
    print("| Approval depends on | True ratio | Weighted | Regression | The range holds it |\n|---|---|---|---|---|")
    for world in list(WORLDS)[:3]:
        print("| {} | {:.3f} | {:.3f} | {:.3f} | {:.1%} |".format(world.capitalize(), *ranges(world, runs)), flush=True)
    print("\n| No gap, with | Some gap is real | `outside` |\n|---|---|---|")
    for kind in ("decisions", "outcomes", "amounts", "weights and clusters"):
        print("| {} | {:.1%} | {:.1%} |".format(kind.capitalize(), *false_alarms(kind, runs)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=300, help="audits in each world")
    main(parser.parse_args().runs)
