"""What the commands print: progress to standard error, a short summary to standard output."""

import contextlib
import os
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from fairreport.errors import OutputError

if TYPE_CHECKING:
    from fairreport.render.writers.outputs import Published

_PATIENCE_SECONDS = 1.5


def echo(line: str, err: bool = False) -> None:
    """Print a line. A reader that stops early, as `head` does, changes neither the work nor the exit status."""
    try:
        click.echo(line, err=err)
    except OSError as error:
        silence(sys.stderr if err else sys.stdout)
        if not err and not isinstance(error, BrokenPipeError):
            raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None


def silence(stream: TextIO) -> None:
    """Send the rest of a broken stream nowhere, or Python would fail to flush it at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextlib.contextmanager
def working(step: str) -> Iterator[None]:
    """Name a step, once it has taken long enough for someone to wonder."""
    timer = threading.Timer(_PATIENCE_SECONDS, echo, [f"{step}…"], {"err": True})
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int, str], None]]:
    """Gives a callback that takes the steps done, their total, and the current one's name."""
    with click.progressbar(
        length=100, label=label, file=sys.stderr, item_show_func=lambda step: step and str(step)
    ) as bar:
        yield lambda done, total, step: bar.update(100 * done // total - bar.pos, step)  # type: ignore[arg-type]


def summarise(published: "Published") -> None:
    for line in published.report.summary():
        indent = "  " if line.startswith("- ") else ""
        echo(textwrap.fill(line, 100, subsequent_indent=indent) if sys.stdout and sys.stdout.isatty() else line)
    echo("\nWrote " + ", ".join(map(str, published.written)))
    if published.removed:
        echo("Removed, as out of date: " + ", ".join(map(str, published.removed)))
