"""How often an adjusted gap is wrong, where the controls are all that the groups differ in.

python benchmarks/adjusted_gaps.py [RUNS]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import fairreport
from fairreport.results.adjusted import AdjustedGap

CONTROLS = ["income", "debt", "purpose"]
DECISIONS = {"groups": "group", "reference": {"group": "A"}, "decision": "approved", "positive_is": "benefit"}
AMOUNTS = {"groups": "group", "reference": {"group": "A"}, "amount": "price", "positive_is": "harm"}


def applicants(
    size: int = 3000,
    seed: int = 0,
    penalty: float = 0.0,
    poorer: float = 0.8,
    shares: tuple[float, ...] = (0.55, 0.3, 0.15),
    visits: int = 1,
) -> pd.DataFrame:
    """Group B's income is lower by `poorer`, and its log odds by `penalty` beyond that. A person has `visits` rows."""
    random = np.random.default_rng(seed)
    person = np.arange(size) // visits
    group = random.choice(list("ABC")[: len(shares)], size, p=shares)[person]
    income, debt = random.normal(size=size) - poorer * (group == "B"), random.gamma(2, 1, size)
    purpose, own = random.choice([1, 2, 31], size), random.normal(size=size)[person] * (visits > 1)
    merit = 1 + 1.2 * income - 0.3 * debt + 0.6 * (purpose == 2) - penalty * (group == "B") + own
    columns = {
        "approved": (random.logistic(size=size) < merit).astype(int),
        "price": 500 - 40 * merit + random.normal(size=size) * (30 + 10 * debt),
        "score": 1 / (1 + np.exp(random.normal(size=size) - merit)),
        "weight": random.lognormal(0, 0.6, size),
        "years": random.uniform(0.2, 1, size),
    }
    return pd.DataFrame(
        {"person": person, "group": group, "income": income, "debt": debt, "purpose": purpose} | columns
    )


def audit(data: Any, kind: dict[str, Any] = DECISIONS, **settings: Any) -> fairreport.Audit:
    return fairreport.audit(data, **kind | {"controls": CONTROLS} | settings)


def gap_of(result: fairreport.Audit, group: str = "B") -> AdjustedGap:
    return next(gap for gap in result.attributes[0].adjusted if gap.group == group)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    print("| 1,200 rows | Audit of | Range holds 0 | Called real |\n|---|---|---|---|")
    for name, rows, settings in [
        ("Plain", {}, {}),
        ("A group of about 36", {"shares": (0.97, 0.03)}, {}),
        ("Weights", {}, {"weight": "weight"}),
        ("120 people, ten rows each", {"visits": 10}, {"cluster": "person"}),
        ("Both", {"visits": 10}, {"weight": "weight", "cluster": "person"}),
    ]:
        for label, kind in (("Decisions", DECISIONS), ("Amounts", AMOUNTS)):
            frames = (applicants(1200, seed, **{"shares": (0.7, 0.3)} | rows) for seed in range(runs))
            gaps = [gap_of(audit(frame, kind, **settings)) for frame in frames]
            covered = np.mean([gap.adjusted.low < 0 < gap.adjusted.high for gap in gaps])
            print(
                f"| {name} | {label} | {covered:.1%} | {np.mean([gap.judgement.real for gap in gaps]):.1%} |",
                flush=True,
            )
