import json
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT
from support import FLAGS, SCORED, run, simulated, text_of

import fairreport
from fairreport.render.writers.pages import Pages

FILES = ROOT / "tests/inputs/files"
CLEAN = ["audit", FILES / "clean.csv", *FLAGS]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FAIRREPORT_DEBUG", raising=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_summary_gives_the_reading_and_render_gives_the_same_page():
    result = run(*CLEAN, "--format", "json,html")
    assert result.exit_code == 0
    assert "Selected means score at least 0.5 (42 in 100)" in result.stdout
    assert "The good outcome is repaid = 1." in result.stdout
    assert run("render", "report/audit.json", "-o", "again", "--format", "json,html").exit_code == 0
    assert contents("again") == contents("report")


@pytest.mark.parametrize(
    ("name", "said"),
    [("groups_named_none.csv", "--missing"), ("excel_europe.csv", "1252"), ("typed_groups.csv", "read as “White”")],
)
def test_the_summary_and_the_report_say_how_the_file_was_read(name, said):
    result = run("audit", FILES / name, *FLAGS, "--format", "html")
    assert said in result.stdout
    assert said in text_of(Path("report/index.html").read_text(encoding="utf-8"))


def test_rendering_a_renamed_audit_leaves_the_one_beside_it():
    run(*CLEAN, "--format", "json")
    Path("report/audit.json").rename("report/old.json")
    run(*CLEAN, "--min-ratio", "0.9", "--format", "json")
    assert run("render", "report/old.json", "--format", "json").exit_code == 0
    assert [fairreport.load(folder).settings.min_ratio for folder in ("report", "report/old")] == [0.9, 0.8]


def test_standard_input():
    assert run("audit", "-", *FLAGS, "--format", "json", input=(FILES / "clean.csv").read_bytes()).exit_code == 0
    assert fairreport.load("report").rows.used == 45


def test_from_a_workbook_to_a_report_with_init():
    assert run("init", FILES / "workbook.xlsx").exit_code == 0
    assert "--positive-is" in run("audit", "--config", "audit.toml").stderr
    assert run("audit", "--config", "audit.toml", "--positive-is", "benefit", "--format", "json").exit_code == 0
    assert fairreport.load("report").attributes[0].group("White").confusion.tp == 9
    Path("audit.toml").write_text("mine")
    assert (run("init", FILES / "clean.csv").exit_code, Path("audit.toml").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    "arguments",
    [
        ["audit", FILES / "word_in_score.csv", *FLAGS],
        ["audit", "absent.csv", *FLAGS],
        ["audit", *FLAGS],
        [*CLEAN, "--reference", "White"],
        [*CLEAN, "--format", "pptx"],
        [*CLEAN, "--config", "absent.toml"],
        [*CLEAN, "--templates", "absent"],
        ["render", FILES / "clean.csv", "-o", "report"],
    ],
)
def test_bad_input_exits_2_and_leaves_earlier_output_whole(arguments):
    run(*CLEAN, "--format", "json")
    before = contents("report")
    result = run(*arguments)
    assert (result.exit_code, result.stdout, contents("report")) == (2, "", before)
    assert result.stderr.startswith("Error: ")


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 3)])
def test_a_run_that_dies_part_way_leaves_earlier_output_whole(monkeypatch, failure, status):
    run(*CLEAN, "--format", "json,html")
    before = contents("report")

    def die(*_):
        raise failure

    monkeypatch.setattr(Pages, "html", die)
    result = run(*CLEAN, "--min-ratio", "0.9", "--format", "json,html")
    assert (result.exit_code, contents("report")) == (status, before)
    assert "Traceback" not in result.stderr


def test_a_broken_template_of_the_users_is_named():
    Path("ours").mkdir()
    Path("ours/layout.html").write_text("\n{{ audit.nothing }}")
    result = run(*CLEAN, "--format", "html", "--templates", "ours")
    assert result.exit_code == 2
    assert "layout.html, line 2" in result.stderr


def test_a_template_that_would_change_nothing_is_refused():
    Path("ours").mkdir()
    Path("ours/legal.toml").write_text("")
    result = run(*CLEAN, "--format", "html", "--templates", "ours")
    assert result.exit_code == 2 and "legal.toml replaces none of our templates" in result.stderr


def test_nobody_elses_file_is_replaced():
    Path("report").mkdir()
    Path("report/index.html").write_text("<h1>Our home page</h1>")
    result = run(*CLEAN, "--format", "json,html")
    assert (result.exit_code, contents("report")) == (3, {"index.html": b"<h1>Our home page</h1>"})
    for _ in range(2):
        assert run(*CLEAN, "--format", "json,md,xlsx").exit_code == 0
    assert contents("report")["index.html"] == b"<h1>Our home page</h1>"


def test_a_folder_that_cannot_be_written():
    Path("taken").write_text("a file")
    result = run(*CLEAN, "--format", "json", "-o", "taken/report")
    assert result.exit_code == 3
    assert "Cannot write to the folder" in result.stderr


@pytest.mark.parametrize(
    ("selected", "people", "statuses"),
    [(6950, 10000, [0, 0]), (30, 50, [0, 1]), (4000, 10000, [1, 1]), (1, 3, [1, 1])],
    ids=["within", "inconclusive", "outside", "nothing assessed"],
)
def test_the_gate(selected, people, statuses):
    Path("in.csv").write_text(f"g,d,n\nA,1,7000\nA,0,3001\nB,1,{selected}\nB,0,{people - selected}\n")
    flags = ["--group", "g", "--decision", "d", "--count", "n", "--positive-is", "benefit", "--format", "json"]
    assert [
        run("audit", "in.csv", *flags, "--fail-on", level, "-o", level).exit_code
        for level in ("outside", "inconclusive")
    ] == statuses
    assert fairreport.load("inconclusive").rows.read == 10001 + people


def test_verify():
    run(*CLEAN, "--format", "json")
    assert run("verify", "report/audit.json", FILES / "clean.csv").exit_code == 0
    Path("changed.csv").write_bytes((FILES / "clean.csv").read_bytes().replace(b"0.75,1", b"0.75,0", 1))
    result = run("verify", "report/audit.json", "changed.csv")
    assert result.exit_code == 1
    assert "confusion.tp: stored 6, recomputed 5" in result.stdout


def test_apply_and_compare():
    frame = simulated(30_000, {"A": 0, "B": -0.9})
    frame.to_csv("in.csv", index=False)
    run("audit", "in.csv", *FLAGS, "--allow-group-rules", "--format", "json", "-o", "before")
    assert "Rows: 30,000" in run("apply", "before/audit.json", "in.csv", "-o", "out.csv").stdout
    after = fairreport.audit(pd.read_csv("out.csv"), **SCORED | {"threshold": None, "decision": "new_decision"})
    fairreport.write_report(after, "after", format="json")
    result = run("compare", "before/audit.json", "after/audit.json", "--format", "json,html")
    assert "only after is within the limit" in result.stdout
    assert [model["name"] for model in json.loads(Path("comparison/comparison.json").read_bytes())["models"]] == [
        "before",
        "after",
    ]
    assert run("apply", "after/audit.json", "in.csv", "-o", "again.csv").exit_code == 2
