"""How often does a five-stage funnel with no true gap raise an alarm, and how often is a planted gap's step named?

python benchmarks/funnels.py [RUNS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

import fairreport

STAGES = ["Applied", "Screened", "Interviewed", "Offered", "Hired"]
SETTINGS: dict[str, Any] = {"decision": "stage", "stages": STAGES, "positive_is": "benefit"}


def applicants(people: int, seed: int, ratios: tuple[float, ...] = (1, 1, 1, 1)) -> pd.DataFrame:
    """Simulated. `ratios` are women's chances at each step, over men's."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": random.choice(["Men", "Women"], people, p=[0.55, 0.45]),
            "race": random.choice(["White", "Black", "Asian"], people, p=[0.6, 0.25, 0.15]),
            "job": random.choice(["Driver", "Sales", "Support"], people),
        }
    )
    chances = np.array([0.6, 0.5, 0.5, 0.7]) * np.where((frame["sex"] == "Women").to_numpy()[:, None], ratios, 1)
    passed = np.cumprod(random.random(chances.shape) < chances, axis=1).sum(axis=1)
    return frame.assign(stage=np.array(STAGES)[passed])


def alarms(seed: int) -> dict[str, bool]:
    """From 200 to 20,000 people, by one attribute or two, and in half of the runs within jobs."""
    frame = applicants(round(200 * 100 ** np.random.default_rng(seed).random()), seed)
    audit = fairreport.audit(frame, groups=["sex", "race"][: 1 + seed % 2], within=["job"][: seed // 2 % 2], **SETTINGS)
    return {
        "No gap: outside": audit.verdict == "outside",
        "No gap: outside, or an action other than keep or collect_more_data": audit.recommendation.action
        not in ("keep", "collect_more_data"),
    }


def found(seed: int) -> dict[str, bool]:
    ratios = tuple(0.7 if step == seed % 4 else 1 for step in range(4))
    audit = fairreport.audit(applicants(6000, seed, ratios), groups="sex", **SETTINGS)
    outside = [stage.name for stage in audit.stages if stage.attributes[0].verdict == "outside"]
    return {"A ratio of 0.7 at one step, 6,000 people: only that step is outside": outside == [STAGES[1 + seed % 4]]}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor() as pool:
        for job in (alarms, found):
            print(pd.DataFrame(pool.map(job, range(runs), chunksize=20)).mean().map("{:.1%}".format).to_string())
