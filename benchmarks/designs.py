"""Time the five designs on the motor data: python benchmarks/designs.py "$FAIRREPORT_DATA/motor.csv.gz"

Each case runs in a fresh process, and counts imports, reading, fitting, auditing and comparing, but no rendering.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SETTINGS = Path(__file__).parents[1] / "examples" / "motor" / "designs.toml"
CASES = [(["glm"], 0), (["glm"], 5), (["glm", "boosting"], 5), (["glm", "xgboost"], 5)]


def measure(data: Path, learners: list[str], folds: int) -> str:
    start, start_cpu = time.perf_counter(), time.process_time()
    from fairreport.designs import compare_designs
    from fairreport.settings import resolve

    found = compare_designs(data, resolve(SETTINGS, {"designs": {"learners": learners, "folds": folds}}))
    wall, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    lines = [f"{' and '.join(learners)}, {folds} folds: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB"]
    for model in found.models:
        ratio = model.gaps["demographic_parity"].ratio.value
        lines.append(f"  {model.name:14} ratio {ratio:.4f}  RMSE {model.performance.value:.2f}")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for learners, folds in CASES:
            print(pool.submit(measure, data, learners, folds).result(), flush=True)
