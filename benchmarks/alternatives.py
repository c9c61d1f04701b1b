"""Measure the search for alternatives: python benchmarks/alternatives.py planted|estimated|subsets|wide|peers

`subsets` and `peers` read adult.csv.gz from FAIRREPORT_DATA, and `peers` needs fairlearn.
Times are of CPU, on one core.
"""

import argparse
import os
import time
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import fairreport
from fairreport.designs.alternatives.people import CHOOSE, FIT, REPORT, read_people
from fairreport.designs.learners import GLM, Encoded
from fairreport.settings import resolve

SIMULATED = {"groups": "group", "score": "score", "threshold": 0.5, "outcome": "outcome", "positive_is": "benefit"}
NINE = ["age", "workclass", "education", "marital_status", "occupation", "relationship"]
NINE += ["capital_gain", "capital_loss", "hours_per_week"]
ADULT = SIMULATED | {"groups": "sex", "features": NINE, "criterion": "demographic_parity"}
RACES = {"White": "pr_white", "Black": "pr_black", "Hispanic": "pr_hispanic"}
ESTIMATED = SIMULATED | {"groups": "race", "probabilities": {"race": RACES}, "criterion": "demographic_parity"}
# How far x0, and then x1, falls for living where everyone is Black, and for being Black.
WORLDS = {
    "Race": [(0, 2), (0, 2)],
    "Neighbourhood": [(5, 0), (5, 0)],
    "One of each": [(5, 0), (0, 2)],
    "A swap": [(5, 0), (0, 2.1)],
    "No gap": [(0, 0), (0, 0)],
}
KEPT = {"A swap": {"keep": "x1"}}


def planted(people: int, seed: int, inputs: int = 6, gap: bool = True) -> pd.DataFrame:
    """x0 and x1 are near copies of one proxy, which the outcome follows a little. Without `gap`, they are no proxy."""
    random, strengths = np.random.default_rng(seed), np.random.default_rng(0).uniform(0.5, 1, inputs - 2)
    behind, x = random.random(people) < 0.4, random.normal(size=(people, inputs))
    proxy = random.normal(size=people) * 0.5 - 2 * gap * behind
    x[:, :2] = proxy[:, None] + 0.2 * x[:, :2]
    odds = x[:, 2:] @ (2.2 * strengths / np.linalg.norm(strengths)) + 0.45 * proxy
    columns = {"group": np.where(behind, "B", "A"), "score": expit(odds)}
    columns["outcome"] = (random.random(people) < expit(odds)).astype(int)
    return pd.DataFrame(columns | {f"x{place}": x[:, place] for place in range(inputs)})


def search(table: pd.DataFrame, **alternatives: object) -> fairreport.ModelComparison:
    features = [name for name in table if name.startswith("x")]
    settings = {"criterion": "demographic_parity", "alternatives": {"cores": 1} | alternatives}
    return fairreport.find_alternatives(table, features=features, **SIMULATED | settings)


def is_inside(decided: np.ndarray, group: pd.Series) -> bool:
    low, high = sorted(pd.Series(decided).groupby(group.to_numpy()).mean())
    return low / high >= 0.8 and high - low <= 0.1


def on_fresh_people(found: fairreport.ModelComparison, fresh: pd.DataFrame) -> bool:
    name = found.recommendation.model
    return name is not None and is_inside(found.estimator(name).predict(fresh), fresh["group"])


def planted_runs(runs: int) -> None:
    fresh = planted(100_000, 10**6)
    assert not is_inside(fresh["score"].to_numpy() >= 0.5, fresh["group"])
    for people, loss in ((10_000, 0.02), (3_000, 0.02)):
        wins = sum(on_fresh_people(search(planted(people, seed), max_loss=loss), fresh) for seed in range(runs))
        print(f"{people:,} people, max_loss {loss}: inside the limit on fresh people in {wins} of {runs}", flush=True)
    changes = sum(search(planted(3_000, seed, gap=False)).recommendation.model is not None for seed in range(2 * runs))
    print(f"No gap, 3,000 people: a change recommended in {changes} of {2 * runs}")


def estimated(people: int, seed: int, world: str) -> pd.DataFrame:
    """The probabilities are exact, given a neighbourhood and a surname. x0 and x1 are two measures of one cause."""
    random = np.random.default_rng([list(WORLDS).index(world), seed])
    around = random.dirichlet([1.0, 0.5, 0.4], people)
    race = (random.random(people)[:, None] > around.cumsum(axis=1)[:, :-1]).sum(axis=1)
    likelihood = 0.15 + 0.55 * np.eye(len(RACES))
    shares = around * likelihood[(random.random(people)[:, None] > likelihood[race].cumsum(axis=1)[:, :-1]).sum(axis=1)]
    x, cause = random.normal(size=(people, 5)), random.normal(size=(people, 1))
    local, own = np.array(WORLDS[world]).T
    x[:, :2] = 0.5 * cause + 0.3 * x[:, :2] - local * around[:, [1]] - own * (race == 1)[:, None]
    odds = x[:, 2:] @ [1.5, 1.2, 1.0] + 0.25 * x[:, :2].sum(axis=1)
    columns = {"group": np.array(list(RACES))[race], "score": expit(odds)}
    if world == "A swap":
        # Today's model leans on the neighbourhood, and the outcome follows the other input.
        today, odds = (x[:, 2:] @ [1.5, 1.2, 1.0] + 0.5 * x[:, place] for place in (0, 1))
        columns["score"] = expit(today)
    columns["outcome"] = (random.random(people) < expit(odds)).astype(int)
    columns |= dict(zip(RACES.values(), (shares / shares.sum(axis=1, keepdims=True)).T, strict=True))
    return pd.DataFrame(columns | {f"x{place}": x[:, place] for place in range(5)})


def search_estimated(table: pd.DataFrame, **alternatives: object) -> fairreport.ModelComparison:
    """It never sees `group`."""
    features = [name for name in table if name.startswith("x")]
    settings = {"alternatives": {"cores": 1, "learners": "glm"} | alternatives}
    return fairreport.find_alternatives(table.drop(columns="group"), features=features, **ESTIMATED | settings)


def true_gap(people: pd.DataFrame, decided: np.ndarray, pair: tuple[str, str] = ("Black", "White")) -> float:
    return abs(np.subtract(*(np.asarray(decided)[people["group"] == name].mean() for name in pair)))


def estimated_runs(runs: int) -> None:
    """True gaps are in points, among fresh people. "Both narrow" is what the two estimates alone would pass."""
    print("| World | True gap | Both narrow | Recommended | Truly narrower | True gap then | The range holds it |")
    for world in WORLDS:
        fresh, rows, both = estimated(200_000, 10**6, world), [], 0
        for seed in range(runs):
            found = search_estimated(estimated(10_000, seed, world), max_loss=0.03, fits=12, **KEPT.get(world, {}))
            finalists = {one.model: one for one in found.search.finalists}
            both += any(one.role in ("best", "safer") and set(one.unmet) <= {"mixed"} for one in finalists.values())
            if name := found.recommendation.model:
                decisions, one = (fresh["score"] >= 0.5, found.estimator(name).predict(fresh)), finalists[name]
                before, after = (true_gap(fresh, it, (found.focus.group, found.focus.reference)) for it in decisions)
                ranges = one.widening, one.regression_widening, one.mixed_widening
                holds = min(each.low for each in ranges) <= after - before <= max(each.high for each in ranges)
                rows.append((after < before, after, holds))
        today, (narrower, gaps, held) = true_gap(fresh, fresh["score"] >= 0.5), np.reshape(rows, (-1, 3)).sum(axis=0)
        print(
            f"| {world} | {100 * today:.0f} | {both} | {len(rows)} | {narrower:.0f} | "
            f"{100 * gaps / max(len(rows), 1):.1f} | {held:.0f} |",
            flush=True,
        )


def wide(_: int) -> None:
    table, start = planted(50_000, 0, 100), time.process_time()
    found = search(table, max_loss=0.02)
    seconds, kept = time.process_time() - start, found.models[-1].inputs or ()
    print(
        f"100 inputs, 50,000 people: {seconds:.0f} s; left out {sorted(set(table.columns[3:]) - set(kept))};", end=" "
    )
    print("inside the limit on fresh people:", on_fresh_people(found, planted(100_000, 1, 100)))


def adult(learner: Any) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The table with a current model, the learner on all nine inputs; and the three parts that a search makes of it."""
    table = pd.read_csv(Path(os.environ["FAIRREPORT_DATA"]) / "adult.csv.gz")
    table["outcome"] = table["target"].str.startswith(">").astype(int)
    table["score"] = clone(learner).fit(table[NINE], table["outcome"]).predict_proba(table[NINE])[:, 1]
    data, part = read_people(table, resolve(None, ADULT))
    people = pd.concat([data.labels, data.columns], axis=1).assign(outcome=data.actual, **data.frame.numbers)
    return table, [people[part == one] for one in (FIT, CHOOSE, REPORT)]


def figures(people: pd.DataFrame, decided: np.ndarray) -> tuple[float, float]:
    """Women's selection rate over men's, and the accuracy."""
    woman = (people["sex"] == "Female").to_numpy()
    return decided[woman].mean() / decided[~woman].mean(), (decided == people["outcome"]).mean()


def at_volume(people: pd.DataFrame, scores: np.ndarray) -> tuple[float, float]:
    """The ratio and the AUC lost, at today's volume. Ties at the cut-off share the places that are left."""
    wanted = (people["score"] >= 0.5).sum()
    cutoff = np.sort(scores)[-wanted]
    decided = (scores > cutoff) + (scores == cutoff) * (wanted - (scores > cutoff).sum()) / (scores == cutoff).sum()
    loss = roc_auc_score(people["outcome"], people["score"]) - roc_auc_score(people["outcome"], scores)
    return figures(people, decided)[0], loss


def subsets(_: int) -> None:
    trees = Encoded(HistGradientBoostingClassifier(learning_rate=0.3, max_iter=40, max_depth=4, early_stopping=False))
    for name, learner, given in (("glm", GLM("binomial"), "glm"), ("trees", trees, trees.estimator)):
        table, (fit, choose, _) = adult(learner)
        start, every = time.process_time(), {}
        for inputs in (list(one) for size in range(1, 10) for one in combinations(NINE, size)):
            model = clone(learner).fit(fit[inputs], fit["outcome"])
            every[tuple(inputs)] = at_volume(choose, model.predict_proba(choose[inputs])[:, 1].round(10))
        print(f"{name}, every subset: {time.process_time() - start:.1f} s", flush=True)
        for allowed in (0.01, 0.03, 0.05, 0.1):
            start, settings = time.process_time(), {"max_loss": allowed, "cores": 1}
            found = fairreport.find_alternatives(table, **ADULT, learners={name: given}, alternatives=settings)
            seconds, best = time.process_time() - start, max(ratio for ratio, loss in every.values() if loss <= allowed)
            choice = found.model(
                next((one.model for one in found.search.finalists if one.role == "best"), "All inputs")
            )
            print(
                f"  Loss {allowed}: best of all {best:.3f}; the search's choice {every[choice.inputs][0]:.3f} in "
                f"{seconds:.1f} s; recommended: {found.recommendation.model}",
                flush=True,
            )


def peers(_: int) -> None:
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient, GridSearch

    table, (fit, choose, report) = adult(GLM("binomial"))

    def show(name: str, decided: np.ndarray, seconds: float) -> None:
        ratio, accuracy = figures(report, decided)
        print(f"{name:48} ratio {ratio:.2f}, accuracy {accuracy:.1%}, selected {decided.mean():.1%}, {seconds:.0f} s")

    show("Current", (report["score"] >= 0.5).to_numpy(), 0)
    for allowed in (0.01, 0.05, 0.15):
        start = time.process_time()
        found = fairreport.find_alternatives(table, **ADULT, alternatives={"max_loss": allowed, "cores": 1})
        seconds, name = time.process_time() - start, found.recommendation.model
        label = f"alternatives, max_loss {allowed}{'' if name else ' (none: the refit)'}"
        show(label, found.estimator(name or "All inputs").predict(report), seconds)
    matrix = pd.get_dummies(pd.concat([fit, choose, report])[NINE], dtype=float)
    matrix = (matrix - matrix.mean()) / matrix.std()
    learner, rows = LogisticRegression(solver="newton-cholesky"), (matrix.loc[fit.index], fit["outcome"])
    start = time.process_time()
    grid = GridSearch(learner, DemographicParity(), grid_size=36)
    grid.fit(*rows, sensitive_features=fit["sex"])
    tried = {one: figures(choose, one.predict(matrix.loc[choose.index])) for one in grid.predictors_}
    best = max((one for one in tried if 0.8 <= tried[one][0] <= 1.25), key=lambda one: tried[one][1])
    show("GridSearch, 36 points", best.predict(matrix.loc[report.index]), time.process_time() - start)
    start = time.process_time()
    mixture = ExponentiatedGradient(learner, DemographicParity(ratio_bound=0.85))
    mixture.fit(*rows, sensitive_features=fit["sex"])
    show("ExponentiatedGradient", mixture.predict(matrix.loc[report.index], 0), time.process_time() - start)


if __name__ == "__main__":
    cases = {"planted": planted_runs, "estimated": estimated_runs, "subsets": subsets, "wide": wide, "peers": peers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--runs", type=int, default=40)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        cases[arguments.case](arguments.runs)
