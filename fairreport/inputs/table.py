"""A table of any origin: its header, and columns that are converted only when asked for."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median_high
from typing import Any, NamedTuple, TypeVar

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs.text import key_of, text_of

Item = TypeVar("Item")
Result = TypeVar("Result")

# How far down a file or sheet the header is looked for.
HEADER_ROWS = 200
_THREADS_FROM = 200_000


@dataclass
class Table:
    """A header, and the way to load each column under it.

    load: the columns at some places in the header, as arrays of any library.
    locate: where a row is, in words that the user can follow, such as "line 6".
    load_compact: a quicker `load`, which is told the places whose numbers need not keep their spelling.
    separator: a text file's, which hints at its decimal mark.
    text: all of a text or JSON file, as UTF-8.
    frame: the user's own object, if the table came as one.
    in_utc: the places of the times that are read in UTC, since their own zone is not known.
    """

    header: list[str]
    load: Callable[[Sequence[int]], list[Any]]
    locate: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    load_compact: Callable[[Sequence[int], Collection[int]], list[Any]] | None = None
    separator: str | None = None
    sheet: str | None = None
    frame: Any = None
    file: str | None = None
    sha256: Callable[[], str | None] = lambda: None
    encoding: str | None = None
    in_utc: Collection[int] = ()
    text: Any = None


def places_of(name: str, header: Sequence[str]) -> list[int]:
    """The columns called exactly that or, failing any, called that apart from case and spacing."""
    for spelling in (str.strip, key_of, _loose):
        wanted = spelling(name)
        if places := [place for place, title in enumerate(header) if spelling(title) == wanted]:
            return places
    titles = [title.strip() for title in header if title.strip()]
    if "," in name and all(part.strip() in titles for part in name.split(",")):
        raise InputError(f"There is no column {shown(name)}. To name several, repeat the flag for each.")
    raise InputError(f"There is no column {shown(name)}. {nearest(name, titles) if titles else 'The table is empty.'}")


def _loose(name: str) -> str:
    return key_of(name).replace("_", "")


class HeaderMatch(NamedTuple):
    """A row that may be the header, with its number of filled cells and of the wanted names."""

    row: int
    titles: int
    names_found: int = 0
    holds_all: bool = False


def find_header(rows: Sequence[Sequence[Any]], names: Sequence[str]) -> HeaderMatch:
    """The first row that holds the most of the names; with none, the first that is as wide as most rows."""
    wanted = {_loose(name) for name in names}
    widths = [sum(1 for cell in row if text_of(cell).strip()) for row in rows]
    best = HeaderMatch(0, 0)
    for number, row in enumerate(rows if wanted else ()):
        if (found := len(wanted & {_loose(text_of(cell)) for cell in row})) > best.names_found:
            best = HeaderMatch(number, widths[number], found, found == len(wanted))
        if best.holds_all:
            break
    if best.names_found or not any(widths):
        return best
    usual = median_high(filter(None, widths))
    # pandas and R leave the title of their index column blank.
    has_index = [width > 1 and not text_of(row[0]).strip() for row, width in zip(rows, widths, strict=True)]
    return HeaderMatch(next(at for at, width in enumerate(widths) if width + has_index[at] >= usual), usual)


def check_columns_exist(setting: str, names: Iterable[str], header: Sequence[str]) -> None:
    known = {_loose(title) for title in header}
    if strays := [name for name in names if _loose(name) not in known]:
        raise InputError(f"{setting} names {listed(strays)}, which is not a column. {nearest(strays[0], header)}")


def same_column(one: str, other: str) -> bool:
    return _loose(one) == _loose(other)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """Arrow and numpy release the interpreter's lock, so long columns are worth a thread each."""
    if rows < _THREADS_FROM or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(len(items), os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, items))
