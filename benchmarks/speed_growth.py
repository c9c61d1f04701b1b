"""What ten times the input costs: `speed_growth.py [WORD ...]` runs the cases whose names hold any of the words."""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from speed_jobs import SCORED, people

import fairreport
from fairreport.inputs import starter_settings
from fairreport.settings import Layout

Job = Callable[[], object]
ROWS = 200_000


def table(rows: int = ROWS, groups: int = 6, levels: int = 2, numbers: int = 0) -> pd.DataFrame:
    """Half the areas are treated worse. `level` serves as a stratum, a cluster, a month or a stage."""
    random, frame = np.random.default_rng(1), people(rows)
    frame = frame.assign(area=random.integers(0, groups, rows), level=random.integers(0, levels, rows))
    frame["score"] **= 1 + frame["area"] % 2 / 2
    frame["month"] = (np.datetime64("2010-01") + frame["level"].to_numpy() % 1000).astype("datetime64[s]")
    extra = random.normal(size=(rows, numbers)) + frame[["score"]].to_numpy()
    return pd.concat([frame, pd.DataFrame(extra.round(3)).add_prefix("x")], axis=1)


def audit(data: object, **settings: Any) -> Callable[[], fairreport.Audit]:
    return partial(fairreport.audit, data, **{"groups": ["area", "sex"]} | SCORED | settings)


def numbers(count: int) -> list[str]:
    return [f"x{number}" for number in range(count)]


def stages(rows: int) -> Job:
    frame, names = table(rows, levels=20), [f"stage {number}" for number in range(20)]
    frame["stage"] = np.array(names)[frame["level"]]
    return audit(frame, decision="stage", stages=names, score=None, threshold=None, outcome=None)


def saved(frame: pd.DataFrame) -> Path:
    frame.to_csv(path := Path(FOLDER.name, "in.csv"), index=False)
    return path


def init(frame: pd.DataFrame) -> Job:
    return partial(starter_settings, saved(frame), Layout(), Path(FOLDER.name))


def verify(frame: pd.DataFrame) -> Job:
    return partial(fairreport.verify, audit(frame)(), frame)


def apply(frame: pd.DataFrame) -> Job:
    rule = audit(people(1_000_000), groups=["race", "sex"], allow_group_rules=True)()
    return partial(fairreport.apply_rule, rule, frame)


def compare(frame: pd.DataFrame, models: int = 2) -> Job:
    audits = {f"model {number}": audit(frame, threshold=0.4 + number / 100)() for number in range(models)}
    return partial(fairreport.compare, audits, data=frame)


def designs(rows: int = 20_000, groups: int = 3, features: int = 3) -> Job:
    recipe = {"task": "binary", "legitimate": numbers(features)[1:], "non_legitimate": ["x0"], "learners": ["glm"]}
    settings: dict[str, Any] = {"groups": "area", "outcome": "outcome", "positive_is": "benefit", "designs": recipe}
    return partial(fairreport.compare_designs, table(rows, groups, numbers=features), **settings)


FOLDER = tempfile.TemporaryDirectory()
# Each case's job at some size, and its smaller size.
CASES: dict[str, tuple[Callable[[int], Job], int]] = {
    "audit: rows": (lambda size: audit(table(size)), 1_000_000),
    "audit: groups": (lambda size: audit(table(1_000_000, size)), 20),
    "audit: levels of a second attribute": (lambda size: audit(table(levels=size), groups=["area", "level"]), 10),
    "audit: strata": (lambda size: audit(table(levels=size), within="level"), 20),
    "audit: periods": (lambda size: audit(table(levels=size), period="month", every="month"), 12),
    "audit: rows, with 20 stages": (stages, 100_000),
    "audit: features": (lambda size: audit(table(50_000, numbers=size), features=numbers(size)), 4),
    "audit: rows, with ten features": (lambda size: audit(table(size, numbers=10), features=numbers(10)), 100_000),
    "audit: controls": (lambda size: audit(table(50_000, numbers=size), controls=numbers(size)), 2),
    "audit: clusters": (lambda size: audit(table(levels=size), cluster="level"), 5_000),
    "audit: columns of the file": (lambda size: audit(saved(table(10_000, numbers=size))), 50),
    "init: rows": (lambda size: init(table(size)), 100_000),
    "init: columns": (lambda size: init(table(10_000, numbers=size)), 50),
    "verify: rows": (lambda size: verify(table(size)), 200_000),
    "verify: groups": (lambda size: verify(table(groups=size)), 10),
    "apply: rows": (lambda size: apply(table(size)), 200_000),
    "apply: columns": (lambda size: apply(table(10_000, numbers=size)), 50),
    "compare: rows": (lambda size: compare(table(size)), 100_000),
    "compare: groups": (lambda size: compare(table(groups=size)), 10),
    "compare: rivals of one model": (lambda size: compare(table(20_000), 1 + size), 2),
    "designs: rows": (lambda size: designs(rows=size), 20_000),
    "designs: groups": (lambda size: designs(groups=size), 2),
    "designs: features": (lambda size: designs(features=size), 3),
}


def seconds(job: Job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def peak(job: Job) -> int:
    """What Python and numpy allocate."""
    tracemalloc.start()
    job()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def growth(words: list[str]) -> Iterator[tuple[str, ...]]:
    """A table's heading, then its rows."""
    yield "Ten times the", "From", "CPU time", "Then", "Times the time", "Times the memory"
    for name, (job_of, size) in CASES.items():
        if not words or any(word in name for word in words):
            (memory, first), (more_memory, then) = (_costs(job_of(one)) for one in (size, 10 * size))
            yield (
                name,
                f"{size:,}",
                f"{first:.2f} s",
                f"{then:.2f} s",
                f"{then / first:.1f}",
                f"{more_memory / memory:.1f}",
            )


def _costs(job: Job) -> tuple[int, float]:
    job()  # Imports what it needs.
    return peak(job), seconds(job)


if __name__ == "__main__":
    for cells in growth(sys.argv[1:]):
        print(" | ".join(cells), flush=True)
