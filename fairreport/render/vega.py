"""Vega runs in a second process, so that charts are drawn while this one goes on with the page.

vl-convert holds the interpreter lock, so a thread would gain nothing.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from fairreport.errors import OutputError


class Vega:
    """The worker process, with a queue of calls to it."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("vega_worker.py"))]
        self._log = TemporaryFile()  # noqa: SIM115
        # Its own process group keeps Ctrl-C in a notebook from ending it. It stops when its input closes.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, start_new_session=True
        )
        self._queue = ThreadPoolExecutor(max_workers=1)
        atexit.register(self._stop)
        self.svg({"mark": "point"})  # The first chart starts the JavaScript engine.

    def svg(self, spec: dict[str, Any]) -> Future[str]:
        return self._queue.submit(self._call, "vegalite_to_svg", spec)

    def _call(self, function: str, argument: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps([function, argument]).encode() + b"\n")
            self._process.stdin.flush()
            answer = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            _of_process.cache_clear()
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip()[-500:]
            raise OutputError(f"The charts could not be drawn: vl-convert stopped. {said}".strip()) from None
        if "error" in answer:
            raise OutputError(f"vl-convert could not draw a chart: {answer['error']}")
        return answer["result"]

    def _stop(self) -> None:
        with suppress(OSError), self._log, self._process:
            self._process.kill()


def vega() -> Vega:
    """The one worker, started on first use."""
    return _of_process(os.getpid())


def get_ready(formats: Collection[str]) -> None:
    """Start the worker if these formats will need it, so that it loads beside the audit."""
    if {"html", "pdf", "docx"} & set(formats):
        vega()


@cache
def _of_process(_pid: int) -> Vega:
    return Vega()
