"""One timed job, under whichever interpreter runs this file: `speed_jobs.py JOB ROWS` prints its seconds as JSON.

Each job gets the same simulated frame, already in memory. Imports and a small warm-up are not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

RACES = ["White", "Black", "Hispanic", "Asian", "Native American", "Two or more"]
ATTRIBUTES = ["race", "sex"]
SCORED: dict[str, Any] = {"score": "score", "threshold": 0.5, "outcome": "outcome", "positive_is": "benefit"}


def people(rows: int, seed: int = 0, text: type | None = None) -> pd.DataFrame:
    """Six groups and a second attribute, as text, with distinct scores that treat two of the groups worse."""
    random = np.random.default_rng(seed)
    race = random.choice(len(RACES), rows, p=[0.5, 0.2, 0.15, 0.08, 0.04, 0.03])
    ability = random.normal(0, 1.5, rows)
    score = 1 / (1 + np.exp(-ability - np.array([0, -0.7, -0.4, 0.1, 0, 0])[race]))
    return pd.DataFrame(
        {
            "race": pd.Series(np.array(RACES, object)[race], dtype=text),
            "sex": pd.Series(np.array(["Female", "Male"], object)[random.integers(0, 2, rows)], dtype=text),
            "score": score,
            "decision": (score >= 0.5).astype(int),
            "outcome": (random.random(rows) < 1 / (1 + np.exp(-ability))).astype(int),
        }
    )


def ours(**settings: Any) -> Callable[[pd.DataFrame], object]:
    def job(frame: pd.DataFrame) -> object:
        import fairreport

        return fairreport.audit(frame, groups=ATTRIBUTES, outcome="outcome", positive_is="benefit", **settings)

    return job


def aequitas(frame: pd.DataFrame) -> object:
    from aequitas.group import Group

    return Group().get_crosstabs(frame, attr_cols=ATTRIBUTES, score_col="decision", label_col="outcome")


def metric_frame(frame: pd.DataFrame) -> object:
    from fairlearn import metrics

    rates = (metrics.selection_rate, metrics.true_positive_rate, metrics.false_positive_rate)
    return metrics.MetricFrame(
        metrics={rate.__name__: rate for rate in rates},
        y_true=frame["outcome"],
        y_pred=frame["decision"],
        sensitive_features=frame[ATTRIBUTES],
    ).by_group


def auc_by_group(frame: pd.DataFrame) -> object:
    from sklearn.metrics import roc_auc_score

    groups = (part for column in ATTRIBUTES for _, part in frame.groupby(column)[["outcome", "score"]])
    return [roc_auc_score(part["outcome"], part["score"]) for part in groups]


def error_parity(frame: pd.DataFrame) -> object:
    from error_parity import RelaxedThresholdOptimizer

    optimiser = RelaxedThresholdOptimizer(
        predictor=lambda scores: scores, constraint="true_positive_rate_parity", tolerance=0.1
    )
    scores = frame["score"].to_numpy()
    return optimiser.fit(X=scores, y=frame["outcome"].to_numpy(), group=pd.factorize(frame["race"])[0], y_scores=scores)


JOBS = {
    "decisions": ours(decision="decision"),
    "decisions_on_objects": ours(decision="decision"),
    "scores": ours(score="score", threshold=0.5),
    **{job.__name__: job for job in (aequitas, metric_frame, auc_by_group, error_parity)},
}


def best_time(job: Callable[[], object], runs: int = 5, patience: float = 10) -> float:
    times: list[float] = []
    while len(times) < runs and sum(times) < patience:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    # aequitas needs pandas 2, in which text is Python objects.
    text = object if sys.argv[1].endswith("_on_objects") else None
    timed, frame = JOBS[sys.argv[1]], people(int(sys.argv[2]), text=text)
    timed(people(20_000))
    print(json.dumps(best_time(lambda: timed(frame))))
