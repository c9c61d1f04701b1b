"""What the commands print: progress to standard error, a short summary to standard output."""

import contextlib
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fairreport.results.audit import Audit
    from fairreport.results.comparison import ModelComparison

_PATIENCE_SECONDS = 1.5


@contextlib.contextmanager
def working(step: str) -> Iterator[None]:
    """Name a step, once it has taken long enough for someone to wonder."""
    timer = threading.Timer(_PATIENCE_SECONDS, click.echo, [f"{step}…"], {"err": True})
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


def summarise(result: "Audit | ModelComparison", written: Sequence[Path], templates: Path | None) -> None:
    from fairreport.render.report import report_of
    from fairreport.render.writers.stamp import left_by_another

    report = report_of(result, templates)
    for line in report.summary():
        indent = "  " if line.startswith("- ") else ""
        click.echo(textwrap.fill(line, 100, subsequent_indent=indent) if sys.stdout.isatty() else line)
    click.echo("\nWrote " + ", ".join(map(str, written)))
    for path in left_by_another(report.stamp, written[0].parent):
        click.echo(f"{path} is from an earlier audit, and does not match this one.", err=True)
