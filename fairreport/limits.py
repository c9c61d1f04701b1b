"""The limits on what is read. docs/files.md lists them.

They are fixed, not set by free memory, so that one file gives one result on every machine.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairreport.errors import InputError, shown

# A larger table is left to DuckDB.
MOST_LOADED_ROWS = 30_000_000
MOST_LOADED_BYTES = 2 * 10**9

# A packed file may hold this much, or else this many times its own size. Real tables pack 3 to 30 times.
MOST_UNPACKED_BYTES = 10**9
MOST_EXPANSION = 100
MOST_ROWS_A_BYTE = 10
MOST_PIPED_BYTES = 5 * 10**9

MOST_ROW_BYTES = 1 << 20
MOST_COLUMNS = 20_000
MOST_GROUPS, MOST_STRATA = 200, 2_000
MOST_ESTIMATED_GROUPS = MOST_STAGES = 20
MOST_PERIODS = 360
# The public summary's PDF has a page or more for each job, and all its pages are laid out in memory.
MOST_PRINTED_JOBS = 200
# The time to lay out a PDF grows with the square of a text's length.
MOST_NAME_CHARACTERS = 1_000
MOST_PROSE_CHARACTERS = 20_000
# A sheet is held as a full rectangle, so one far cell costs as much as a table that reaches it.
MOST_SPARSE_CELLS = 5_000_000

MOST_NESTING = 32
MOST_SETTINGS_BYTES = 10**7
MOST_STORED_BYTES = 2 * 10**8


def read_small_file(path: Path, most_bytes: int, what: str) -> bytes:
    """The bytes of a file that is read whole, such as settings. `what` names it in a refusal."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {what} {shown(path, 200)}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > most_bytes:
        raise InputError(f"{shown(path, 200)} is over {most_bytes // 10**6} MB, which is too large for {what}.")
    return content


def check_lengths(texts: Iterable[str], where: str, most: int = MOST_NAME_CHARACTERS) -> None:
    """Refuse a text that is too long to print. `where` says what holds it."""
    if (longest := max(map(len, texts), default=0)) > most:
        raise InputError(f"{where} has a text of {longest:,} characters. Shorten it to {most:,} characters or fewer.")


def check_nesting(value: Any) -> None:
    """Raise RecursionError, as a parser would, for lists and dicts that lie too deep inside each other."""
    level = [value]
    for _ in range(MOST_NESTING + 1):
        level = [one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)]
        level = [item for items in level for item in items]
    if level:
        raise RecursionError
