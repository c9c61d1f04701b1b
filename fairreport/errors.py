"""One family of exceptions, caught once in the command line."""

from collections.abc import Iterable
from difflib import get_close_matches


class FairReportError(Exception):
    """Something that the user can put right. The message names the cause and the way out.

    with_flags: the message for the command line, once a public function has put keywords in place of its flags.
    """

    exit_status = 2
    with_flags: str | None = None


class InputError(FairReportError):
    """The data, the settings or a stored audit cannot be used as given."""


class RepeatedPeopleError(InputError):
    """People have several rows, and nothing says what to do about it. `column` is the title of their ids."""

    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        # So that it can come back from a worker process.
        return type(self), (str(self), self.column)


class OutputError(FairReportError):
    """A file could not be made."""

    exit_status = 3


def shown(value: object, width: int = 60) -> str:
    """Quote a user's text for a message, with control characters made visible."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values for a message, and count the rest."""
    items = list(values)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(shown(item) for item in items[:most]) + rest


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest of the choices, or lists them."""
    # Matching takes the square of the names' length.
    by_folded = {choice.casefold()[:100]: choice for choice in choices}
    close = get_close_matches(name.casefold()[:100], by_folded, n=1)
    return f"Did you mean {shown(by_folded[close[0]])}?" if close else f"The choices are {listed(by_folded.values())}."
