"""How often do 24 months with no true gap raise an alarm, and how often is a planted drift dated to its month?

python benchmarks/monitoring.py [RUNS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

import fairreport

MONTHS = pd.period_range("2025-01", "2026-12", freq="M")
SETTINGS: dict[str, Any] = {"period": "date", "every": "month", "positive_is": "benefit"}


def applicants(people: int, seed: int, ratios: np.ndarray | float = 1) -> pd.DataFrame:
    """Simulated. `ratios` are women's chances of approval in each month, over men's."""
    random = np.random.default_rng(seed)
    month = random.integers(0, len(MONTHS), people)
    frame = pd.DataFrame(
        {
            "date": MONTHS.start_time[month] + pd.to_timedelta(random.integers(0, 28 * 86_400, people), "s"),
            "sex": random.choice(["Men", "Women"], people, p=[0.55, 0.45]),
            "race": random.choice(["White", "Black", "Asian"], people, p=[0.6, 0.25, 0.15]),
            "repaid": (random.random(people) < 0.7).astype(int),
        }
    )
    factor = np.where(frame["sex"] == "Women", np.broadcast_to(ratios, len(MONTHS))[month], 1)
    # The volume has seasons, which are no gap.
    chance = (0.25 + 0.45 * frame["repaid"] + 0.08 * np.sin(month / 2)) * factor
    limit = (random.lognormal(8, 0.5, people) * factor).round()
    return frame.assign(approved=(random.random(people) < chance).astype(int), limit=limit)


def alarms(seed: int) -> dict[str, bool]:
    """From 50 to 5,000 people a month, by one attribute or two: decisions alone, with outcomes, and amounts."""
    frame = applicants(round(1200 * 100 ** np.random.default_rng(seed).random()), seed)
    audited = [{"decision": "approved"}, {"decision": "approved", "outcome": "repaid"}, {"amount": "limit"}][seed % 3]
    audit = fairreport.audit(frame, groups=["sex", "race"][: 1 + seed % 2], **audited, **SETTINGS)
    outside = audit.verdict == "outside" or any(one.verdict == "outside" for one in audit.periods)
    acts = audit.recommendation.action not in ("keep", "collect_more_data")
    return {
        "No gap: the audit or any month is outside": outside,
        "No gap: that, a trend, or an action other than keep or collect_more_data": outside
        or acts
        or any(one.changed for one in audit.trends),
    }


def dated(seed: int) -> dict[str, bool]:
    start, found = 2 + seed % 22, {}
    for people in (500, 2000):
        frame = applicants(people * len(MONTHS), seed, np.where(np.arange(len(MONTHS)) >= start, 0.6, 1))
        audit = fairreport.audit(frame, groups="sex", decision="approved", **SETTINGS)
        name = f"A ratio of 0.6 from one month on, {people:,} people a month"
        found[f"{name}: outside"] = audit.verdict == "outside"
        found[f"{name}: outside since that month"] = audit.outside_since == str(MONTHS[start])
    return found


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor() as pool:
        for job in (alarms, dated):
            print(pd.DataFrame(pool.map(job, range(runs), chunksize=20)).mean().map("{:.1%}".format).to_string())
