"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_rowcol_to_cell

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs.formats.sheet_xml import SheetOutline, ods_outlines, xlsx_outline
from fairreport.inputs.table import HEADER_ROWS, Table, find_header, same_column
from fairreport.inputs.text import is_total, key_of, text_of
from fairreport.limits import MOST_SPARSE_CELLS


def open_workbook(content: bytes, names: Sequence[str], sheet: str | None) -> Table:
    """The sheet that is named; or else, of the visible ones, that which holds the named columns."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        # calamine trusts no stated size, so the sizes that were held against the limits must be true.
        if archive and (damaged := archive.testzip()):
            raise zipfile.BadZipFile(damaged)
        members = archive.namelist() if archive else []
        outlines = ods_outlines(archive) if archive and "content.xml" in members else {}
        for title, outline in outlines.items():
            _refuse_stray_cell(title, outline)  # calamine loads all of an .ods file at once.
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), {}
        for title in _titles(book, sheet):
            if archive and "xl/workbook.xml" in members:
                outlines[title] = xlsx_outline(archive, title)
                _refuse_stray_cell(title, outlines[title])
            sheets[title] = book.get_sheet_by_name(title, load_merged_cells="content.xml" not in members)
    except (CalamineError, SyntaxError, KeyError, ValueError, StopIteration) as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). If it has a password, save a copy without one."
        ) from None
    title, first = _choose(sheets, names, [] if sheet else [one for one in book.sheet_names if one not in sheets])
    outline = outlines.get(title, SheetOutline())
    rows: list[list[Any]] = sheets[title].to_python(skip_empty_area=False, preserve_errors=True)
    header = [text_of(cell.value if isinstance(cell, CellError) else cell) for cell in rows[first - 1]]
    for row, column in outline.uncalculated:
        if first <= row < len(rows) and column < len(header):
            is_used = not names or any(same_column(name, header[column]) for name in names)
            if is_used and not any(is_total(text_of(cell)) for cell in rows[row]):
                raise InputError(
                    f"The formula in {xl_rowcol_to_cell(row, column)} of the sheet {shown(title)}, in the column "
                    f"{shown(header[column])}, was never calculated. Open the workbook in Excel or LibreOffice, "
                    "recalculate it and save it."
                )
            rows[row][column] = ""
    # A cell merged down a column shows its value beside every one of those rows.
    for (top, column), (bottom, _) in outline.merges if "content.xml" in members else sheets[title].merged_cell_ranges:
        if first <= top < len(rows) and column < len(header):
            for cells in rows[top + 1 : bottom + 1]:
                cells[column] = rows[top][column]
    body = rows[first:]
    return Table(
        header,
        lambda places: [cell_column([cells[place] for cells in body]) for place in places],
        lambda row: f"row {first + row + 1:,} of the sheet {shown(title)}",
        sheet=title,
    )


def _titles(book: CalamineWorkbook, sheet: str | None) -> list[str]:
    usual, titles = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible), book.sheet_names
    if sheet is None:
        return [one.name for one in book.sheets_metadata if (one.typ, one.visible) == usual]
    if found := [title for title in titles if title == sheet] or [t for t in titles if key_of(t) == key_of(sheet)]:
        return found[:1]
    raise InputError(f"The workbook has no sheet {shown(sheet)}. {nearest(sheet, titles)}")


def _refuse_stray_cell(title: str, outline: SheetOutline) -> None:
    if outline.height * outline.width > max(MOST_SPARSE_CELLS, outline.size):
        corner = xl_rowcol_to_cell(outline.height - 1, outline.width - 1)
        raise InputError(
            f"The sheet {shown(title)} reaches to {corner}, far beyond its table. Delete the stray cell in its last "
            "row or column (Ctrl+End goes there), or save the table as CSV."
        )


def _choose(sheets: dict[str, Any], names: Sequence[str], hidden: list[str]) -> tuple[str, int]:
    """The best sheet's title, and the number of its rows down to the header."""
    heads = {title: found.to_python(skip_empty_area=False, nrows=HEADER_ROWS) for title, found in sheets.items()}
    matches = {title: find_header(rows, names) for title, rows in heads.items() if rows}
    complete = [title for title, match in matches.items() if match.holds_all]
    if len(complete) > 1:
        raise InputError(f"The sheets {listed(complete)} each hold the named columns. Choose one with --sheet.")
    if hidden and not any(match.names_found or not names for match in matches.values()):
        raise InputError(f"No visible sheet holds the table. To read {listed(hidden)}, name it with --sheet.")
    if not matches:
        raise InputError("The sheet is empty." if len(sheets) == 1 else "The workbook is empty.")
    title = max(matches, key=lambda one: (matches[one].names_found, matches[one].titles > 1, sheets[one].height))
    return title, matches[title].row + 1


def cell_column(cells: list[Any]) -> pa.ChunkedArray:
    """A column of Python values, in which "" is a blank and a spreadsheet's error is its text, such as #N/A."""
    cells = [cell.value if isinstance(cell, CellError) else None if cell == "" else cell for cell in cells]
    if {type(cell) for cell in cells} <= {float, type(None)}:
        return pa.chunked_array([cells], pa.float64())
    return pa.chunked_array([[text_of(cell).encode(errors="replace") for cell in cells]], pa.string())
