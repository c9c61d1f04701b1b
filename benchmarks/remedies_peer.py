"""Fit one peer on each sample, and decide the fresh rows. remedies.py runs this in the peer’s own environment."""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np


def fairlearn(sample: Any, fresh: Any, tolerance: float) -> np.ndarray:
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.base import BaseEstimator

    class Score(BaseEstimator):
        def __sklearn_is_fitted__(self) -> bool:
            return True

        def fit(self, *_: Any) -> "Score":
            return self

        def predict(self, columns: np.ndarray) -> np.ndarray:
            return columns[:, 0]

    optimiser = ThresholdOptimizer(
        estimator=Score(), constraints="true_positive_rate_parity", tol=tolerance, prefit=True, predict_method="predict"
    )
    optimiser.fit(sample["score"][:, None], sample["y"], sensitive_features=sample["group"])
    return optimiser.predict(fresh["score"][:, None], sensitive_features=fresh["group"], random_state=0)


def error_parity(sample: Any, fresh: Any, tolerance: float) -> np.ndarray:
    from error_parity import RelaxedThresholdOptimizer

    optimiser = RelaxedThresholdOptimizer(
        predictor=lambda scores: scores, constraint="true_positive_rate_parity", tolerance=tolerance, seed=0
    )
    optimiser.fit(X=sample["score"], y=sample["y"], group=sample["group"])
    return optimiser(X=fresh["score"], group=fresh["group"])


if __name__ == "__main__":
    name, folder, tolerance = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
    decide, fresh = {"fairlearn": fairlearn, "error-parity": error_parity}[name], dict(np.load(folder / "fresh.npz"))
    for path in folder.glob("sample-*.npz"):
        np.save(folder / f"{name}-{path.stem}.npy", np.asarray(decide(dict(np.load(path)), fresh, tolerance), bool))
    print(json.dumps({"version": version(name)}))
