"""Nothing partial is left by a full disk, a signal, or another run; and a closed pipe is no tripped gate."""

import errno
import io
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from pypdf import PdfReader
from writing_support import audit_of, contents, names, table_of

import fairreport
from fairreport.cli import main
from fairreport.errors import OutputError
from fairreport.output import Folder
from fairreport.render.writers.pdf import print_page


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, files="abc"):
    return Folder("out", "audit").write({name: [text.encode()] for name in files}, text, lambda _: True)


def on_call(monkeypatch, function, number, act):
    """Act just before one of the calls to a function of `os`."""
    real, calls = getattr(os, function), iter(range(1000))

    def call(*arguments):
        if next(calls) == number:
            act()
        return real(*arguments)

    monkeypatch.setattr(os, function, call)


@pytest.mark.parametrize(
    ("function", "number"), [*(("fsync", number) for number in range(8)), *(("replace", number) for number in range(4))]
)
def test_a_failure_at_any_step_changes_nothing(function, number, monkeypatch):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    write("old")
    before, paths = contents("out"), [Path("out", name) for name in "abc"]
    for path in paths:
        os.utime(path, (10**9, 10**9))
    on_call(monkeypatch, function, number, fail)
    with pytest.raises(OutputError, match="No space left"):
        write("new", "dbc")
    assert contents("out") == before
    assert {path.stat().st_mtime for path in paths} == {10**9}


@pytest.mark.parametrize(("function", "left"), [("fsync", b"old"), ("replace", b"new")])
@pytest.mark.parametrize(("sent", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_signal_leaves_all_the_old_files_or_all_the_new(function, left, sent, raised, monkeypatch):
    write("old")
    on_call(monkeypatch, function, 2, lambda: signal.raise_signal(sent))
    usual = signal.default_int_handler if sent == signal.SIGINT else signal.SIG_DFL
    inherited = signal.signal(sent, usual)
    try:
        with pytest.raises(raised):
            write("new")
    finally:
        assert signal.signal(sent, inherited) == usual
    assert {name: contents("out")[name] for name in names("out")} == dict.fromkeys("abc", left)


def test_the_next_run_mends_what_one_killed_outright_left(monkeypatch):
    write("old")
    snapshot = {}
    on_call(monkeypatch, "replace", 2, lambda: snapshot.update(contents("out")))
    write("new")
    for name, content in snapshot.items():
        Path("out", name).write_bytes(content)
    assert (snapshot["a"], snapshot["b"]) == (b"new", b"old") and any("partial" in name for name in snapshot)
    write("newer", "a")
    assert names("out") == ["a"]


def test_threads_that_write_one_folder_leave_one_of_their_reports_whole():
    start, audits = threading.Barrier(4, timeout=60), [audit_of(400 + n) for n in range(4)]

    def work(audit):
        start.wait()
        for _ in range(3):
            fairreport.write_report(audit, format="json,md")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, audits))
    fairreport.write_report(fairreport.load("report"), "alone", format="json,md")
    assert contents("report") == contents("alone")


@pytest.mark.usefixtures("pango")
def test_pdfs_from_two_threads_each_get_their_own():
    options = {"stamp": "a", "archive": False, "accessibility_claim": "", "attachments": {}}
    with ThreadPoolExecutor(2) as pool:
        made = list(pool.map(lambda word: print_page(f"<title>a</title>{word}", **options).result(), "ab"))
    assert [PdfReader(io.BytesIO(pdf)).pages[0].extract_text() for pdf in made] == ["a", "b"]


@pytest.mark.parametrize(("selected", "status"), [(690, 0), (400, 1), (None, 141)])
def test_a_closed_pipe_exits_1_only_if_the_gate_tripped(selected, status):
    command = [*table_of(selected), "--format", "json", "--fail-on", "outside"] if selected else ["--help"]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        program = [sys.executable, "-m", "fairreport", *command]
        done = subprocess.run(program, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, timeout=240)
    assert (done.returncode, Path("report/audit.json").exists()) == (status, bool(selected))


def test_on_windows_a_quoted_pattern_stays_one_argument(monkeypatch, capsys):
    for selected in (400, 690):
        Path(f"{selected}.json").write_text(audit_of(selected, f"Version {selected}").to_json(), encoding="utf-8")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))

    def status_of(*arguments):
        monkeypatch.setattr(sys, "argv", ["fairreport", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    assert status_of("init", "*.json") == 2 and "A folder or pattern must" in capsys.readouterr().err
    assert status_of("compare", "*.json", "--format", "json") == 0
    assert len(fairreport.load("comparison").models) == 2
