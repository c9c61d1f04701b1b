"""Time fairreport beside its peers, in one run: `speed.py [PART ...]`, of those in PARTS.

With no argument it runs every part. `process` needs compas.csv in the folder named by FAIRREPORT_DATA.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peers
import speed_growth
from speed_jobs import ATTRIBUTES, SCORED, best_time, people

import fairreport
from fairreport.inputs import read
from fairreport.render.writers.stamp import stamp_of
from fairreport.settings import Presentation, resolve

JOBS = Path(__file__).with_name("speed_jobs.py")
PEERS = {
    "aequitas": ["aequitas==1.1.0"],
    "fairlearn": ["fairlearn"],
    "error-parity": ["error-parity", "ecos", "pandas"],
}
FLAGS = "--group race --group sex --score score --threshold 0.5 --outcome outcome --positive-is benefit"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def command(*arguments: object, folder: object = None) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def against_peers() -> None:
    heading("Job", "Rows", "fairreport", "Peer", "Its time", "Times faster")
    for rows in (2_000_000, 10_000_000):
        own_jobs = ("decisions", "decisions_on_objects", "scores")
        decisions, on_objects, scores = (json.loads(command(JOBS, job, rows)().stdout) for job in own_jobs)
        table, frame, auc, optimiser = (
            peers.run(peer, PEERS[peer], JOBS, job, rows)
            for peer, job in [
                ("aequitas", "aequitas"),
                ("fairlearn", "metric_frame"),
                ("fairlearn", "auc_by_group"),
                ("error-parity", "error_parity"),
            ]
        )
        for job, ours, peer, theirs in [
            ("Decisions", decisions, "aequitas", table),
            ("Decisions, text as objects", on_objects, "aequitas", table),
            ("Decisions", decisions, "MetricFrame", frame),
            ("Scores", scores, "aequitas + AUC by group + error-parity", table + auc + optimiser),
        ]:
            row(job, f"{rows:,}", f"{ours:.3f} s", peer, f"{theirs:.2f} s", f"{theirs / ours:.1f}")


def whole_process() -> None:
    config = Path(__file__).parent.parent / "examples/compas/audit.toml"
    audit = [
        "-m",
        "fairreport",
        "audit",
        Path(os.environ["FAIRREPORT_DATA"]).resolve() / "compas.csv",
        "--config",
        config,
    ]
    heading("Whole process", "Time", "Times the imports")
    with tempfile.TemporaryDirectory() as folder:
        imports = best_time(command("-c", "import pandas, altair, weasyprint"))
        row("`import pandas, altair, weasyprint`", f"{imports:.2f} s", 1)
        for name, arguments in [
            ("`fairreport --help`", ["-m", "fairreport", "--help"]),
            *((f"COMPAS: {kinds}", [*audit, "--format", kinds]) for kinds in ("json", "json,html", "json,html,pdf")),
        ]:
            seconds = best_time(command(*arguments, folder=folder), patience=20)
            row(name, f"{seconds:.2f} s", f"{seconds / imports:.2f}")


def growth() -> None:
    table = speed_growth.growth([])
    heading(*next(table))
    for cells in table:
        row(*cells)


def many_attributes() -> None:
    """A million scores by attributes of five groups, two of which have a group that is treated worse."""
    random, rows = np.random.default_rng(0), 1_000_000
    codes, ability = random.integers(0, 5, (8, rows)), random.normal(0, 1.5, rows)
    frame = pd.DataFrame({f"a{number}": np.array(list("VWXYZ"))[own] for number, own in enumerate(codes)})
    frame["outcome"] = (random.random(rows) < 1 / (1 + np.exp(-ability))).astype(int)
    scores = 1 / (1 + np.exp(-ability + 0.5 * (codes[0] == 1) + 0.3 * (codes[1] == 2)))
    heading("Scores", "Attributes", "In memory", "Times two", "Command", "Times two")
    with tempfile.TemporaryDirectory() as folder:
        for kind, score in (("Continuous", scores), ("To two decimals", scores.round(2))):
            frame["score"] = score
            frame.to_parquet(Path(folder, "in.parquet"))
            two = None
            for count in (2, 6, 8):
                groups = list(frame.columns[:count])
                flags = [*FLAGS.split()[4:], *(f"--group={name}" for name in groups), "--format=json"]
                whole = command("-m", "fairreport", "audit", "in.parquet", *flags, folder=folder)
                times = [
                    best_time(job, 3) for job in (partial(fairreport.audit, frame, groups=groups, **SCORED), whole)
                ]
                two = two or times
                cells = [(f"{own:.2f} s", f"{own / least:.1f}") for own, least in zip(times, two, strict=True)]
                row(kind, count, *cells[0], *cells[1])


def from_a_csv() -> None:
    """Both whole processes read the same file of 10 million decisions."""
    flags = "--group race --group sex --decision decision --outcome outcome --positive-is benefit --format json"
    script = (
        "import pandas; from aequitas.group import Group; "
        "Group().get_crosstabs(pandas.read_csv('in.csv'), "
        f"attr_cols={ATTRIBUTES}, score_col='decision', label_col='outcome')"
    )
    heading("A CSV of 10 million rows", "fairreport", "pandas and aequitas", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        python, frame = peers.interpreter("aequitas", PEERS["aequitas"]).absolute(), people(10_000_000)
        for name, written in (("With a column of scores", frame), ("Without", frame.drop(columns="score"))):
            written.to_csv(Path(folder, "in.csv"), index=False)
            ours = best_time(command("-m", "fairreport", "audit", "in.csv", *flags.split(), folder=folder))
            theirs = best_time(partial(subprocess.run, [python, "-c", script], cwd=folder, check=True), patience=30)
            row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}")


def many_requisitions() -> None:
    """100,000 applicants for 2,000 jobs of uneven size, under both hiring profiles."""
    random, rows = np.random.default_rng(0), 100_000
    shares = random.lognormal(0, 0.8, 2000)
    job, frame = random.choice(2000, rows, p=shares / shares.sum()), people(rows)
    chance = random.uniform(0.1, 0.5, 2000)[job] * np.where((job < 15) & (frame["sex"] == "Female"), 0.2, 1)
    frame = frame[ATTRIBUTES].mask(random.random((rows, 2)) < 0.06)
    flags = "--group sex --group race --within job --decision hired --positive-is benefit"
    flags += " --profile nyc-ll144 --profile us-employment"
    heading("Whole process: JSON, HTML and PDF", "Time", "CPU time", "Times the imports' CPU time")
    with tempfile.TemporaryDirectory() as folder:
        frame.assign(job=job, hired=random.random(rows) < chance).to_csv(Path(folder, "in.csv"), index=False)
        imports = None
        for name, arguments in [
            ("`import pandas, altair, weasyprint`", ["-c", "import pandas, altair, weasyprint"]),
            ("2,000 requisitions", ["-m", "fairreport", "audit", "in.csv", *flags.split()]),
        ]:
            before = sum(os.times()[2:4])
            seconds = best_time(command(*arguments, folder=folder), 1)
            used = sum(os.times()[2:4]) - before
            imports = imports or used
            row(name, f"{seconds:.1f} s", f"{used:.1f} s", f"{used / imports:.1f}")


def every_command() -> None:
    """Each command, and the audit of each awkward kind of input, on 5,000 rows and on a million."""
    features = " ".join(f"--feature x{number}" for number in range(10))
    lines = {
        "audit, CSV": f"audit in.csv {FLAGS} --allow-group-rules --format json -o a",
        "audit, Parquet": f"audit in.parquet {FLAGS} --format json -o b",
        "audit, workbook (at most 100,000 rows)": f"audit in.xlsx {FLAGS} --format json",
        "audit, many ties": f"audit in.csv {FLAGS.replace('score score', 'score decile')} --format json",
        "audit, 200 groups": f"audit in.csv {FLAGS.replace('race', 'area')} --format json -o many",
        "audit, amounts": "audit in.csv --group race --amount score --outcome x0 --positive-is harm --format json",
        "audit, ten features": f"audit in.csv {FLAGS} {features} --format json",
        "init": "init in.csv -o {unused}.toml",
        "render, HTML and PDF": "render a/audit.json",
        "render, card and workbook": "render a/audit.json --format md,xlsx",
        "render, Word": "render a/audit.json --format docx -o word",
        "render, 200 groups, HTML and PDF": "render many/audit.json",
        "apply": "apply rule/audit.json in.csv -o out.csv",
        "verify": "verify a/audit.json in.csv",
        "compare": "compare a/audit.json b/audit.json",
        "compare, with the data": "compare a/audit.json b/audit.json --data in.csv",
        "alternatives, ten features": f"alternatives in.csv {FLAGS} {features} --format json",
    }
    times: dict[str, list[str]] = {name: [] for name in lines}
    for rows in (5_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            _write_inputs(Path(folder), rows)
            for name, line in lines.items():
                job = command("-m", "fairreport", *line.format(unused=rows).split(), folder=folder)
                try:
                    times[name].append(f"{best_time(job, 1):.1f} s")
                except subprocess.CalledProcessError as refusal:
                    times[name].append(f"exit {refusal.returncode}")
    heading("Command", "5,000 rows", "1,000,000 rows")
    for name, measured in times.items():
        row(name, *measured)


def site_rebuilds() -> None:
    """200 monthly audits of 10 models, and then one more. The time is the processor's, with the charts' process."""

    def build(folder: str) -> float:
        before = sum(os.times()[2:4])
        command("-m", "fairreport", "site", "audits", folder=folder)()
        return sum(os.times()[2:4]) - before

    def named(samples: list[fairreport.Audit], number: int) -> fairreport.Audit:
        model = {"name": f"Model {number % 10}", "data_to": str(pd.Period("2025-01") + number // 10)}
        return samples[number % len(samples)].model_copy(update={"presentation": Presentation(model=model)})

    heading("A site of 200 audits", "First build", "After adding one", "Share")
    # A page of scores takes seconds to draw, so those that have none are of decisions, which makes the share larger.
    decided: dict[str, Any] = {"groups": "race", "decision": "decision", "positive_is": "benefit"}
    for name, formats, settings in [
        ("Of scores, with their pages and PDFs", "json,html,pdf", SCORED | {"groups": ATTRIBUTES}),
        ("Of decisions, `audit.json` alone", "json", decided),
    ]:
        samples = [fairreport.audit(people(20_000, seed), **settings) for seed in range(3)]
        audits = [named(samples, number) for number in range(201)]
        with tempfile.TemporaryDirectory() as folder:
            # One report stands for them all, under each audit's stamp, since the site only copies it.
            written = fairreport.write_report(audits[0], Path(folder, "first"), format=formats)
            files, first, times = {path.name: path.read_bytes() for path in written}, stamp_of(audits[0]), []
            for number, one in enumerate(audits):
                place, stamp = Path(folder, "audits", str(number)), stamp_of(one)
                place.mkdir(parents=True)
                for file, content in (files | {"audit.json": one.to_json().encode()}).items():
                    (place / file).write_bytes(content.replace(first.encode(), stamp.encode()))
                times += [build(folder)] if number >= 199 else []
        row(name, f"{times[0]:.1f} s", f"{times[1]:.1f} s", f"{times[1] / times[0]:.0%}")


def _write_inputs(folder: Path, rows: int) -> None:
    random, frame = np.random.default_rng(2), people(rows)
    frame = frame.assign(decile=frame["score"].round(1), area=random.integers(0, 200, rows))
    frame = pd.concat([frame, pd.DataFrame(random.random((rows, 10)).round(4)).add_prefix("x")], axis=1)
    frame.to_csv(folder / "in.csv", index=False)
    frame.to_parquet(folder / "in.parquet")
    frame.iloc[:100_000, :5].to_excel(folder / "in.xlsx", index=False)
    # A rule is recommended only from enough people.
    with_rule = fairreport.audit(people(1_000_000), groups=ATTRIBUTES, allow_group_rules=True, **SCORED)
    fairreport.write_report(with_rule, folder / "rule", format="json")


def beyond_memory() -> None:
    """A large CSV beside pandas' reader, and 100 million rows of Parquet through DuckDB."""
    with tempfile.TemporaryDirectory() as folder:
        for rows, file in ((10**7, "in.csv"), (10**8, "in.parquet")):
            columns = "'race ' || hash(i) % 6 AS race, 'sex ' || hash(i) // 6 % 2 AS sex, score"
            scores = f"SELECT i, random() AS score FROM range({rows}) t(i)"
            query = f"COPY (SELECT {columns}, (random() < score)::INT AS outcome FROM ({scores})) TO '{file}'"
            command("-c", f"import duckdb; duckdb.sql({query!r})", folder=folder)()
        path = Path(folder, "in.csv")
        bare = best_time(partial(pd.read_csv, path), 3)
        reading = best_time(partial(read, path, resolve(None, SCORED | {"groups": ATTRIBUTES})), 3)
        whole = best_time(partial(fairreport.audit, path, groups=ATTRIBUTES, **SCORED), 3)
        heading("A CSV of 10 million rows", "Time", "Times read_csv")
        for name, seconds in [("`pandas.read_csv`", bare), ("Read, hash and sort", reading), ("Whole audit", whole)]:
            row(name, f"{seconds:.2f} s", f"{seconds / bare:.1f}")

        # Linux's ru_maxrss would carry over this process's own peak, so the child reads its own.
        arguments = f"audit in.parquet {FLAGS} --format json".split()
        audit = f"from fairreport.cli import main; main({arguments}, standalone_mode=False)"
        start = time.perf_counter()
        status = command("-c", f"{audit}; print(open('/proc/self/status').read())", folder=folder)().stdout.decode()
        seconds, megabytes = time.perf_counter() - start, int(status.partition("VmHWM:")[2].split()[0]) // 1024
        print(f"\n100 million rows of Parquet, whole process: {seconds:.0f} s, {megabytes} MB at its peak")


def real_samples() -> None:
    """Each kind of sample beside the plain audit of the same million rows, in memory and from a Parquet file."""
    random, frame = np.random.default_rng(3), people(1_000_000)
    columns = {f"Group {number}": f"p{number}" for number in range(5)}
    frame[list(columns.values())] = random.dirichlet([0.6, 0.15, 0.15, 0.07, 0.03], len(frame))
    frame[["income", "debt", "value"]] = random.normal(size=(len(frame), 3)) + frame[["score"]].to_numpy()
    frame["weight"], frame["household"] = random.lognormal(0, 0.6, len(frame)), random.integers(0, 100_000, len(frame))
    frame["date"] = np.datetime64("2025-01-01", "s") + random.integers(0, 730 * 86_400, len(frame))
    kinds: dict[str, dict[str, Any]] = {
        "24 months": {"period": "date"},
        "Weights": {"weight": "weight"},
        "100,000 clusters": {"cluster": "household"},
        "Three controls": {"controls": ["income", "debt", "value"]},
        "Five probabilities": {"groups": "estimated", "probabilities": {"estimated": columns}},
    }
    jobs = {
        "decisions": {"decision": "decision"},
        "decisions and outcomes": {"decision": "decision", "outcome": "outcome"},
        "scores": SCORED,
        "amounts": {"amount": "score"},
    }
    heading("A million rows", "Audit of", "In memory", "Times the plain audit", "Command", "Times the plain one")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(Path(folder, "in.parquet"))

        def times(settings: dict[str, Any]) -> np.ndarray:
            settings = {"groups": "race", "positive_is": "benefit"} | settings
            Path(folder, "audit.toml").write_text("".join(f"{key} = {_toml(one)}\n" for key, one in settings.items()))
            arguments = ["-m", "fairreport", "audit", "in.parquet", "--config", "audit.toml", "--format", "json"]
            in_memory = best_time(partial(fairreport.audit, frame, **settings), 9)
            return np.array([in_memory, best_time(command(*arguments, folder=folder), 3)])

        for job, measured in jobs.items():
            plain = times(measured)
            for kind, settings in kinds.items():
                own = times(measured | settings)
                row(
                    kind,
                    job,
                    f"{own[0]:.2f} s",
                    f"{own[0] / plain[0]:.1f}",
                    f"{own[1]:.1f} s",
                    f"{own[1] / plain[1]:.1f}",
                )


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(one)}" for key, one in value.items()) + "}"
    return json.dumps(value)


PARTS = {
    "peers": against_peers,
    "process": whole_process,
    "growth": growth,
    "attributes": many_attributes,
    "csv": from_a_csv,
    "hiring": many_requisitions,
    "commands": every_command,
    "site": site_rebuilds,
    "large": beyond_memory,
    "samples": real_samples,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
