"""Excel and OpenDocument workbooks."""

import inspect
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs.table import HEADER_ROWS, Table, find_header, holds_all
from fairreport.inputs.text import key_of, text_of


def open_workbook(content: bytes, names: Sequence[str], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        # Newer versions read merged cells only when asked, and never an OpenDocument's.
        asks = "load_merged_cells" in inspect.signature(book.get_sheet_by_name).parameters
        options: dict[str, Any] = {"load_merged_cells": b"META-INF/manifest.xml" not in content} if asks else {}
        sheets = {title: book.get_sheet_by_name(title, **options) for title in _titles(book.sheet_names, sheet)}
    except CalamineError as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). If it is a zip archive, unpack it; "
            "if it has a password, save a copy without one."
        ) from None
    heads = {title: found.to_python(skip_empty_area=False, nrows=HEADER_ROWS) for title, found in sheets.items()}
    matches = {title: find_header(rows, names) for title, rows in heads.items() if rows}
    if not matches:
        raise InputError("The sheet is empty." if sheet else "The workbook is empty.")
    complete = [title for title, match in matches.items() if names and holds_all(match, names)]
    if len(complete) > 1:
        raise InputError(f"The sheets {listed(complete)} each hold the named columns. Choose one with --sheet.")
    title = max(
        matches, key=lambda title: (matches[title].names_found, matches[title].titles > 1, sheets[title].height)
    )
    first = matches[title].row + 1
    rows = sheets[title].to_python(skip_empty_area=False)
    header = [text_of(cell) for cell in rows[first - 1]]
    with suppress(CalamineError):
        _spread_merged_cells(rows, sheets[title].merged_cell_ranges or (), first)
    body = rows[first:]
    return Table(
        header,
        lambda places: [cell_column([row[place] for row in body]) for place in places],
        lambda row: f"row {first + row + 1:,} of the sheet {shown(title)}",
        sheet=title,
    )


def cell_column(cells: list[Any]) -> pa.ChunkedArray:
    """From Python values, in which "" is a blank."""
    cells = [None if cell == "" else cell for cell in cells]
    if {type(cell) for cell in cells} <= {float, type(None)}:
        return pa.chunked_array([cells], pa.float64())
    return pa.chunked_array([[text_of(cell).encode(errors="replace") for cell in cells]], pa.string())


def _titles(titles: list[str], sheet: str | None) -> list[str]:
    if sheet is None:
        return titles
    if found := [title for title in titles if title == sheet] or [t for t in titles if key_of(t) == key_of(sheet)]:
        return found[:1]
    raise InputError(f"The workbook has no sheet {shown(sheet)}. {nearest(sheet, titles)}")


def _spread_merged_cells(rows: list[list[Any]], ranges: Any, first: int) -> None:
    """A cell merged down a column shows its value beside every one of those rows."""
    for (top, column), (bottom, _) in ranges:
        if first <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
