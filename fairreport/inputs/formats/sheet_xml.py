"""What calamine does not tell about a sheet, from the XML of an .xlsx or .ods file."""

import re
import zipfile
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

Position = tuple[int, int]

_OFFICE, _TABLE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table"))
_XLSX_INDEX = ("workbook.xml", "_rels/workbook.xml.rels")
_FILLED_CELL = rb""" r=["']([A-Z]++)([0-9]++)[^>]*+(?<!/)>"""
_FORMULA_CELL = (
    rb"<(?:\w+:)?c\b[^>]*?" + _FILLED_CELL + rb"\s*+<(?:\w+:)?f\b[^>]*+>(?:[^<]*+</(?:\w+:)?f>)?"
    rb"\s*+(?:<(?:\w+:)?v\b[^>]*+>([^<]*+))?"
)


@dataclass
class SheetOutline:
    """A sheet's extent and oddities. Positions are (row, column), from 0.

    size: the bytes of its XML, which are several for each cell that is really there.
    uncalculated: the formulas that have no stored result.
    """

    size: int = 0
    height: int = 0
    width: int = 0
    merges: list[tuple[Position, Position]] = field(default_factory=list)
    uncalculated: list[Position] = field(default_factory=list)


def xlsx_outline(archive: zipfile.ZipFile, title: str) -> SheetOutline:
    book, links = (ElementTree.fromstring(archive.read(f"xl/{name}")) for name in _XLSX_INDEX)
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(one.get("Target", "") for one in links if one.get("Id") == link)
    xml = archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))
    last_rows = {cell[1]: cell[2] for cell in re.finditer(_FILLED_CELL, xml)}
    height, width = max(map(int, last_rows.values()), default=0), max(map(_column_number, last_rows), default=0)
    formulas = list(re.finditer(_FORMULA_CELL, xml)) if re.search(rb"f(?<=[<:]f)[ >/]", xml) else []
    # Libraries that write formulas store no result, or store 0 and ask Excel to calculate on opening.
    asks = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr"))
    calculated = {cell[1] for cell in formulas if not asks or cell[3] not in (None, b"", b"0")}
    uncalculated = [
        (int(cell[2]) - 1, _column_number(cell[1]) - 1)
        for cell in formulas
        if cell[1] not in calculated or not (cell[3] or b't="str"' in cell[0])
    ]
    return SheetOutline(len(xml), height, width, uncalculated=uncalculated)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def ods_outlines(archive: zipfile.ZipFile) -> dict[str, SheetOutline]:
    size = archive.getinfo("content.xml").file_size
    outlines, outline, row = {}, SheetOutline(size), 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table":
            outlines[element.get(f"{_TABLE}name", "")], outline, row = outline, SheetOutline(size), 0
        elif element.tag == f"{_TABLE}table-row":
            rows, column = _number(element, "rows-repeated"), 0
            for cell in element:
                columns = _number(cell, "columns-repeated")
                if f"{_OFFICE}value-type" in cell.attrib:
                    outline.height, outline.width = row + rows, max(outline.width, column + columns)
                elif f"{_TABLE}formula" in cell.attrib and not len(cell):
                    outline.uncalculated.append((row, column))
                if (spanned := _number(cell, "rows-spanned")) > 1:
                    outline.merges.append(((row, column), (row + spanned - 1, column)))
                column += columns
            row += rows
            element.clear()
    return outlines


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
