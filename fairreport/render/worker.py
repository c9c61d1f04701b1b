"""Other processes that run functions for this one. Vega and WeasyPrint would hold up a thread."""

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryFile
from threading import Lock, Thread
from typing import Any, TypeVar

from fairreport.errors import FairReportError, OutputError

T = TypeVar("T")
_MOST_OBJECTS = 200_000
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Workers:
    """Like processes. One starts at the first call, and again after a fork or if it has died.

    `failure` opens their errors, and `warm_up` is what each does while it waits for its first call.
    """

    def __init__(self, failure: str, warm_up: Callable[[], object], environment: Mapping[str, str] = {}) -> None:
        self._failure, self._warm_up, self._environment = failure, warm_up, environment
        self._processes: list[_Process] = []
        self._lock = Lock()
        atexit.register(self._stop)

    def start(self, count: int = 1) -> list["_Process"]:
        with self._lock:
            running = [one for one in self._processes if one.is_running]
            while len(running) < min(count, os.cpu_count() or 1):
                running.append(process := _Process(self._failure, self._environment))
                self._processes.append(process)
                process.submit(self._warm_up, (), ())
            return running

    def submit(self, function: Callable[..., T], *arguments: Any, later: Iterable[Any] = ()) -> Future[T]:
        """The function can begin before the items of `later` are ready, and takes each from `next_item`."""
        return min(self.start(), key=lambda one: one.waiting).submit(function, arguments, later)

    def _stop(self) -> None:
        running = [one for one in self._processes if one.is_running]
        for one in running:
            one.child.terminate()
        for one in running:
            with suppress(OSError), one.log, one.child:
                pass


class _Process:
    """One thread sends the calls and another takes the answers, so that the process never waits for its next call."""

    def __init__(self, failure: str, environment: Mapping[str, str]) -> None:
        home, paths = str(Path(__file__).parents[2]), [str(path) for path in sys.path if path]
        self._failure, self._lock, self._owner = failure, Lock(), os.getpid()
        self.log = TemporaryFile()  # noqa: SIM115
        # Its own process group keeps Ctrl-C in a notebook from ending it. It stops when its input closes.
        self.child: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *(paths if home in paths else [home, *paths])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env={**os.environ, **environment},
            start_new_session=True,
        )
        self._calls: SimpleQueue[Iterable[bytes]] = SimpleQueue()
        self.waiting = 0
        self._answers: SimpleQueue[Future[Any]] = SimpleQueue()
        for work in (self._send, self._receive):
            Thread(target=work, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._owner == os.getpid() and self.child.poll() is None

    def submit(self, function: Callable[..., T], arguments: tuple[Any, ...], later: Iterable[Any]) -> Future[T]:
        call, answer = pickle.dumps((function, arguments)), Future[T]()
        with self._lock:
            self._calls.put(chain([call], _items(later)))
            self._answers.put(answer)
            self.waiting += 1
        return answer

    def _send(self) -> None:
        with suppress(OSError, ValueError):
            for message in chain.from_iterable(iter(self._calls.get, None)):
                self.child.stdin.write(message)
                self.child.stdin.flush()

    def _receive(self) -> None:
        while answer := self._answers.get():
            try:
                result, error, trace = pickle.load(self.child.stdout)
            except (OSError, ValueError, EOFError, pickle.UnpicklingError):
                result, error, trace = None, f"its process stopped. {self._last_words()}".strip(), ""
            with self._lock:
                self.waiting -= 1
            if isinstance(error, str):
                error = OutputError(f"{self._failure}: {error}")
                error.add_note(trace)
            if error:
                answer.set_exception(error)
            else:
                answer.set_result(result)

    def _last_words(self) -> str:
        self.child.kill()
        self.child.wait()
        with suppress(ValueError):
            self.log.seek(0)
            return self.log.read().decode(errors="replace").strip()[-500:]
        return ""


def _items(later: Iterable[Any]) -> Iterator[bytes]:
    try:
        yield from (pickle.dumps((None, item)) for item in later)
    except Exception as error:
        yield pickle.dumps((None, error))


def next_item() -> Any:
    """In a worker, the next of those that were to come later. An error in making it is raised here."""
    _, item = pickle.load(sys.stdin.buffer)
    if isinstance(item, Exception):
        raise item
    return item


def serve() -> None:
    """The other end. A call that is cut short may still tidy up, but nothing else is worth the time."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    gc.disable()
    try:
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            if function is None:  # An item that a failed call never took.
                continue
            # A layout makes a great many objects that all stay alive until its end, so they wait for the next call.
            if gc.get_count()[0] > _MOST_OBJECTS:
                gc.collect()
            pickle.dump(_answer(function, arguments), answers)
            answers.flush()
    except BaseException:
        traceback.print_exc()
    os._exit(0)


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, FairReportError | str | None, str]:
    try:
        return function(*arguments), None, ""
    except FairReportError as error:
        return None, error, ""
    except Exception as error:
        return None, f"{type(error).__name__}: {error}", traceback.format_exc()
