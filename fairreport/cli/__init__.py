"""The command line. Errors are caught here, once, and become a message and an exit status."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from fairreport.cli import commands
from fairreport.cli.terminal import echo, silence
from fairreport.errors import FairReportError
from fairreport.version import __version__


class Application(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows, click would expand a quoted pattern such as '2026/*.parquet', and a `*` in any other value.
        return super().main(*arguments, **options, windows_expand_args=False)

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except BrokenPipeError:
            raise _broken_pipe() from None

    def invoke(self, context: click.Context) -> Any:
        # Imports and results are a great many objects that all stay alive, so frequent collection only costs time.
        gc.set_threshold(500_000)
        # Nor are they worth collecting when the process ends.
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(context)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            raise _broken_pipe() from None
        except FairReportError as error:
            message, status = f"Error: {error.with_flags or error}", error.exit_status
        except (KeyboardInterrupt, click.Abort):
            message, status = "Interrupted.", 130
        except Exception as error:
            if os.environ.get("FAIRREPORT_DEBUG"):
                raise
            message = f"Internal error: {type(error).__name__}: {error}\nSet FAIRREPORT_DEBUG=1 to see where it arose."
            status = 3
        echo(message, err=True)
        return context.exit(status)

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


def _broken_pipe() -> click.exceptions.Exit:
    """The status that SIGPIPE gives other programs. click's own is 1, which would read as a tripped gate."""
    silence(sys.stdout)
    silence(sys.stderr)
    return click.exceptions.Exit(141)


@click.group(cls=Application, commands=commands.ALL, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fairreport")
def main() -> None:
    """Audit a model's decisions for fairness, and write the report.

    Start with `fairreport demo`, or with `fairreport init DATA` for your own file.
    """
