"""Do recommended rules hold on new people? Simulated samples are audited, and each rule decides a million fresh rows.

python benchmarks/remedies.py hold     several populations and criteria, at the default tolerance
python benchmarks/remedies.py peers    beside fairlearn and error-parity, all at a 10-point tolerance
python benchmarks/remedies.py speed    the time that the sweep and the options add to an audit
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import peers

import fairreport
from fairreport.analysis.apply import apply_rule
from fairreport.analysis.conclusions.findings import is_lead_gap
from fairreport.analysis.remedies import add_options, add_sweep
from fairreport.analysis.study import prepare
from fairreport.analysis.tables import table_of
from fairreport.inputs import read
from fairreport.results.tables import parts_of
from fairreport.settings import Settings, resolve

ROWS, FRESH_ROWS, TOLERANCE = 20_000, 1_000_000, 0.1
PEERS = {"fairlearn": ["fairlearn"], "error-parity": ["error-parity", "ecos", "pandas"]}
COLUMNS = {"groups": ["group"], "score": "score", "outcome": "y", "allow_group_rules": True}


class Population(NamedTuple):
    """Each group's share of the people, and the shift in the log odds of its calibrated score."""

    shares: tuple[float, ...]
    shifts: tuple[float, ...]

    def draw(self, rows: int, seed: int) -> pd.DataFrame:
        generator = np.random.default_rng(seed)
        group = generator.choice(len(self.shares), rows, p=self.shares)
        score = 1 / (1 + np.exp(-(np.array(self.shifts)[group] + 1.5 * generator.normal(size=rows))))
        return pd.DataFrame({"group": group, "score": score, "y": (generator.random(rows) < score).astype(int)})


TWO = Population((0.7, 0.3), (0.2, -0.7))
FOUR = Population((0.5, 0.25, 0.15, 0.1), (0.3, -0.7, -0.2, -0.5))
SIX = Population((0.4, 0.25, 0.15, 0.1, 0.05, 0.05), (0.3, -0.7, -0.2, -0.5, 0.1, -0.3))
THIN = Population((0.5, 0.2, 0.1, 0.1, 0.03, 0.03, 0.02, 0.02), (0.3, -0.7, 0, -0.3, 0.2, -0.5, 0, -0.2))
TWELVE = Population((1 / 12,) * 12, tuple(np.linspace(0.3, -0.7, 12)))
CASES: dict[str, tuple[Population, dict[str, Any]]] = {
    "2 groups, TPR": (TWO, {}),
    "4 groups, TPR": (FOUR, {}),
    "6 groups, TPR": (SIX, {}),
    "2 groups, FPR": (TWO, {"positive_is": "harm"}),
    "4 groups, FPR": (FOUR, {"positive_is": "harm"}),
    "6 groups, FPR": (SIX, {"positive_is": "harm"}),
    "8 groups, some of 400 people, TPR": (THIN, {}),
    "8 groups, some of 400 people, FPR": (THIN, {"positive_is": "harm"}),
    "12 groups, selection": (TWELVE, {"criterion": "demographic_parity"}),
    "4 groups, selection": (FOUR, {"criterion": "demographic_parity"}),
    "2 groups, selection, top 10%": (TWO, {"criterion": "demographic_parity", "threshold": "top:10%"}),
    "2 groups, PPV, 4 points": (TWO, {"criterion": "predictive_parity", "max_gap": 0.04}),
    "2 groups, equalized odds": (TWO, {"criterion": "equalized_odds"}),
    "4 groups, equalized odds": (FOUR, {"criterion": "equalized_odds"}),
}


def audit(sample: pd.DataFrame, **settings: Any) -> Any:
    return fairreport.audit(sample, **COLUMNS | {"threshold": 0.5, "positive_is": "benefit"} | settings)


def truth(fresh: pd.DataFrame, decided: Any, lead: Any = "equal_opportunity") -> dict[str, float]:
    """Straight from the rows, with none of the product's own arithmetic."""
    group, y, d = fresh.group.to_numpy(), fresh.y.to_numpy(bool), np.asarray(decided, bool)
    hits_among = {
        "demographic_parity": (d, np.ones_like(y)),
        "equal_opportunity": (d, y),
        "predictive_equality": (d, ~y),
        "predictive_parity": (y, d),
    }
    rates = [
        np.bincount(group, hit & among) / np.bincount(group, among)
        for hit, among in map(hits_among.get, parts_of(lead))
    ]
    return {"gap": max(map(np.ptp, rates)), "ratio": min(r.min() / r.max() for r in rates), "accuracy": (d == y).mean()}


def hold(runs: int) -> None:
    print("| Case | Recommended | Assured | Held | Stated chance | Gap: expected, true | Accuracy: expected, true |")
    print("|---" * 7 + "|")
    for name, (population, settings) in CASES.items():
        fresh, rows = population.draw(FRESH_ROWS, seed=10_000), []
        for seed in range(runs):
            result = audit(population.draw(ROWS, seed), **settings)
            if expected := result.recommendation.expected:
                option = result.attribute().options[result.recommendation.option]
                true = truth(fresh, apply_rule(result, fresh).new_decision, result.lead_criterion)
                held = true["gap"] <= result.settings.max_gap and true["ratio"] >= result.settings.min_ratio
                sureness = [option.assurance == "assured", held, option.chance]
                rows.append([*sureness, expected.gap, true["gap"], expected.accuracy, true["accuracy"]])
        cells = "{:.0f}% | {:.0f}% | {:.0f}% | {:.1f}, {:.1f} | {:.2f}%, {:.2f}%"
        figures = cells.format(*100 * np.mean(rows, axis=0)) if rows else " | ".join("—" * 5)
        print(f"| {name} | {len(rows)} of {runs} | {figures} |", flush=True)


def beside_peers(runs: int) -> None:
    """A run in which the audit recommends no rule counts against it: today's cut-off then stays."""
    print("| Groups | Optimiser | In tolerance | Mean gap, points | Accuracy |\n|---|---|---|---|---|")
    for population in (TWO, FOUR):
        fresh = population.draw(FRESH_ROWS, seed=10_000)
        results: dict[str, list[dict[str, float]]] = {"fairreport": []}
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            np.savez(folder / "fresh.npz", **fresh.to_dict("series"))
            for seed in range(runs):
                sample = population.draw(ROWS, seed)
                np.savez(folder / f"sample-{seed}.npz", **sample.to_dict("series"))
                # The peers have no limit on the ratio, so ours is set where it never binds.
                result = audit(sample, max_gap=TOLERANCE, min_ratio=0.01)
                rule = result.recommendation.rule or result.attribute().options[0].rule
                results["fairreport"].append(truth(fresh, apply_rule(rule, fresh).new_decision))
            for name, requirements in PEERS.items():
                reply = peers.run(
                    name, requirements, Path(__file__).with_name("remedies_peer.py"), name, folder, TOLERANCE
                )
                decided = (np.load(folder / f"{name}-sample-{seed}.npy") for seed in range(runs))
                results[f"{name} {reply['version']}"] = [truth(fresh, decisions) for decisions in decided]
        for name, found in results.items():
            table = pd.DataFrame(found)
            figures = (
                f"{(table.gap <= TOLERANCE).mean():.0%} | {100 * table.gap.mean():.1f} | {table.accuracy.mean():.2%}"
            )
            print(f"| {len(population.shares)} | {name} | {figures} |", flush=True)


def remedy_seconds(data: Any, runs: int, **settings: Any) -> float:
    """The least CPU time of the sweep and the options, for every attribute that an audit gives them to."""
    config, result = resolve(None, settings), fairreport.audit(data, **settings)
    reading, times = read(data, config), []
    for _ in range(runs):
        study, start = prepare(reading, config.part(Settings)), time.process_time()
        for grouping, attribute in zip(study.groupings, result.attributes, strict=True):
            add_sweep(table_of(study, grouping), attribute)
            gaps = (one for one in result.findings if one.attribute == attribute.name and is_lead_gap(study, one))
            if attribute.options:
                add_options(study, attribute, next(gaps, None))
        times.append(time.process_time() - start)
    return min(times)


def speed(runs: int) -> None:
    many = Population((1 / 200,) * 200, tuple(np.linspace(-0.7, 0.3, 200)))
    print("| Rows | Groups | Lead criterion | CPU time |\n|---|---|---|---|")
    for population, rows in ((SIX, ROWS), (SIX, 2_000_000), (many, 2_000_000)):
        sample = population.draw(rows, seed=0).assign(sex=np.arange(rows) % 2)
        for criterion in ("equal_opportunity", "equalized_odds"):
            settings = {"groups": ["group", "sex"], "threshold": 0.5, "positive_is": "benefit", "criterion": criterion}
            seconds = remedy_seconds(sample, runs, **COLUMNS | settings)
            print(f"| {rows:,} | {len(population.shares)} × 2 | {criterion} | {1000 * seconds:,.0f} ms |", flush=True)


if __name__ == "__main__":
    jobs = {"hold": (hold, 50), "peers": (beside_peers, 50), "speed": (speed, 3)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--runs", type=int)
    arguments = parser.parse_args()
    job, usual_runs = jobs[arguments.job]
    job(arguments.runs or usual_runs)
