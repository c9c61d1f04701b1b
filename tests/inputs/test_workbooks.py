"""What a workbook holds beyond a grid of values: formulas, errors, merges and hidden sheets."""

import tomllib

import openpyxl
import pytest
import xlsxwriter
from input_checks import DECIDED, everything, ods_cell, reading, refusal, selected, sizes, write_sheets, written

from fairreport.inputs import starter_settings
from fairreport.settings import Layout

ROWS = [["group", "decision", "note"], ["A", 1, "x"], ["A", 0, "x"], ["B", 1, "x"], ["B", 0, "x"]]


def changed(column, *values):
    return [ROWS[0], *([*row[:column], one, *row[column + 1 :]] for row, one in zip(ROWS[1:], values, strict=True))]


def by_xlsxwriter(path, rows):
    """A pair is a formula and its result."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("People")
        sheet.add_write_handler(
            tuple, lambda _, row, at, pair, *__: sheet.write_formula(row, at, pair[0], None, pair[1])
        )
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return path


def by_openpyxl(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def ods_rows(rows):
    def cell(value):
        if str(value).startswith("="):
            return f'<table:table-cell table:formula="of:{value}"/>'
        return value if str(value).startswith("<") else ods_cell(value)

    return "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)


def as_ods(path, rows):
    return write_sheets(path, {"People": ods_rows(rows)})


@pytest.mark.parametrize("write", [by_xlsxwriter, by_openpyxl, as_ods])
def test_a_formula_that_was_never_calculated_is_refused_where_it_is_used(write, tmp_path):
    path = tmp_path / "book.xlsx"
    message = refusal(write(path, changed(1, 1, 0, "=2-1", "=1-1")), **DECIDED)
    assert "B4" in message and "'decision', was never calculated" in message
    assert selected(reading(write(path, changed(2, *["=2-1"] * 4)), **DECIDED)) == 2
    assert selected(reading(write(path, [*ROWS, ["Total", "=SUM(B2:B5)"]]), **DECIDED)) == 2


def test_a_formula_s_stored_result_is_read(tmp_path):
    rows = changed(1, ("=1", 1), ("=0", 0), ("=1", 1), ("=1", 1))
    assert selected(reading(by_xlsxwriter(tmp_path / "book.xlsx", rows), **DECIDED)) == 3


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
@pytest.mark.parametrize("write", [by_xlsxwriter, by_openpyxl, as_ods])
def test_an_error_is_read_as_in_csv_and_is_no_blank(write, error, tmp_path):
    attributes = 'table:formula="of:=NA()" office:value-type="string" office:string-value="" calcext:value-type="error"'
    in_ods = f"<table:table-cell {attributes}><text:p>{error}</text:p></table:table-cell>"
    cell = {by_xlsxwriter: ("=NA()", error), by_openpyxl: error, as_ods: in_ods}[write]
    rows = [*changed(1, "yes", None, "yes", None), ["B", cell, "x"]]
    text = f"group,decision,note\nA,yes,x\nA,,x\nB,yes,x\nB,,x\nB,{error},x\n"
    settings = DECIDED | {"decision_negative": ""}
    found = reading(write(tmp_path / "book.xlsx", rows), **settings)
    assert everything(found) == everything(reading(written(tmp_path, text), **settings))
    assert sizes(found) == {"A": 2, "B": 2}


def test_merged_cells_in_ods_hold_their_value_in_every_row(tmp_path):
    gap, covered = '<table:table-cell table:number-columns-repeated="2"/>', "<table:covered-table-cell/>"
    first, second = (ods_cell(name, f'table:number-rows-spanned="{rows}"') for name, rows in (("A", 2), ("B", 4)))
    rows = [[gap, "group", "decision"], [gap, first, 1], [gap, covered, 0], [gap, second, 1], [gap, covered, 0]]
    blank = '<table:table-row table:number-rows-repeated="%d"><table:table-cell/></table:table-row>'
    twice = 'table:table-row table:number-rows-repeated="3">'.join(ods_rows(rows[-1:]).split("table:table-row>", 1))
    sheets = {"Notes": ods_rows([["x"]]), "People": blank % 2 + ods_rows(rows[:-1]) + twice + blank % 1_048_000}
    assert sizes(reading(write_sheets(tmp_path / "book.ods", sheets), **DECIDED)) == {"A": 2, "B": 4}


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    old = book.create_sheet("Old", 0)
    old.sheet_state, book.active = state, 1
    for row in [*ROWS, *ROWS[1:]]:
        old.append(row)
    book.save(path)
    assert "To read 'Old', name it with --sheet" in refusal(path, **DECIDED)
    for row in ROWS:
        book["Sheet"].append(row)
    book.save(path)
    assert sizes(reading(path, **DECIDED)) == {"A": 2, "B": 2}
    assert sizes(reading(path, sheet="Old", **DECIDED)) == {"A": 4, "B": 4}
    assert tomllib.loads(starter_settings(path, Layout(), tmp_path))["sheet"] == "Sheet"
