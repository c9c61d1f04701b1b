"""The processes that draw and print, and the short cuts that they take, which must change nothing on a page."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import Future
from functools import partial
from html import escape
from random import Random

import pytest
from conftest import require

from fairreport.errors import OutputError
from fairreport.render import vega
from fairreport.render.worker import Workers, next_item
from fairreport.render.writers import pdf


def test_answers_keep_their_order_through_errors_and_printing_and_a_dead_worker_is_replaced():
    workers = Workers("It failed", int)
    calls = [(int, "x"), (partial(print, flush=True), "noise"), (bytes, 300_000), (len, "a" * 300_000), (os._exit, 1)]
    wrong, printed, long, length, fatal = (workers.submit(*call) for call in calls)
    assert (printed.result(), long.result(), length.result()) == (None, bytes(300_000), 300_000)
    with pytest.raises(OutputError, match="It failed: ValueError: invalid literal"):
        wrong.result()
    with pytest.raises(OutputError, match="It failed: its process stopped"):
        fatal.result()
    assert workers.submit(abs, -2).result() == 2


def test_a_call_goes_to_the_worker_with_the_least_to_do(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    workers, ready = Workers("It failed", int), Future()
    for process in workers.start(2):
        process.submit(int, (), ()).result()
    held = workers.submit(next_item, later=map(Future.result, [ready]))
    assert workers.submit(abs, -2).result(timeout=60) == 2
    ready.set_result("a")
    assert held.result() == "a"


def test_items_that_come_later_bring_their_errors_and_those_left_over_are_dropped():
    workers = Workers("It failed", int)
    first = workers.submit(next_item, later="abc")
    failed = workers.submit(next_item, later=map(int, "x"))
    assert (first.result(), workers.submit(next_item, later="d").result()) == ("a", "d")
    with pytest.raises(OutputError, match="ValueError: invalid literal"):
        failed.result()


def test_a_program_ends_without_waiting_for_a_busy_worker():
    code = (
        "import os, time; from fairreport.render.worker import Workers; workers = Workers('', int);"
        "print(workers.submit(os.getpid).result()); workers.submit(time.sleep, 600); time.sleep(0.1)"
    )
    done = subprocess.run([sys.executable, "-X", "dev", "-c", code], capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout), 0)


def test_a_chart_leaves_room_for_letters_that_the_engine_s_own_font_lacks():
    require(shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=ja"]), "needs a Japanese font")

    def width(name):
        spec = {"data": {"values": [{"y": name}]}, "mark": "point", "encoding": {"y": {"field": "y", "title": None}}}
        return int(re.search(r'width="(\d+)"', vega.svg(spec).result())[1])

    # A Japanese letter is as wide as the font's size, which is 10, and an M is 0.83 of that.
    assert width("日" * 12) - width("日" * 2) == pytest.approx(100, abs=1)
    assert width("M" * 12) - width("M" * 2) == pytest.approx(83, abs=1)


@pytest.mark.usefixtures("pango")
def test_measuring_text_once_gives_the_same_pdf(monkeypatch):
    random = Random(0)
    words = ["12.5%", "of those", "African-American", "a\u00adlong\u00adword", "שלום", "(0.1 to 0.2)", "x" * 30, " "]
    words += ["1,234.5", "a,1", "1.a", "it's", "(n)", "5%,", "_", "a:", "ß", "–", "%", "\u00a0"]
    looks = ["", "font-weight:bold", "white-space:nowrap", "word-break:break-all", "letter-spacing:2px"]
    looks += ["text-decoration:underline", "text-align:justify", "font-variant-numeric:tabular-nums", "direction:rtl"]
    looks += ["overflow-wrap:anywhere", "word-spacing:5px", "hyphens:auto"]
    looks += ["white-space:nowrap;overflow:hidden;text-overflow:ellipsis;max-width:4em"]

    def cell():
        return f'<td style="{random.choice(looks)}">{escape(" ".join(random.choices(words, k=random.randint(1, 3))))}'

    tables = (f"<table>{''.join('<tr>' + ''.join(cell() for _ in range(n)) for _ in range(9))}</table>" for n in (2, 6))
    page = "<html lang=en><title>a</title>" + "".join(tables)
    quick = pdf._printed(page, "a", None, {})
    monkeypatch.setattr(pdf, "measuring_once", contextlib.nullcontext)
    assert quick == pdf._printed(page, "a", None, {})
