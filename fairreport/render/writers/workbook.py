"""tables.xlsx: the audit's tables, with real numbers. Text is always written as text, never as a formula or a link.

Programs read this file, so sheets, columns, groups and codes keep their names of the JSON file in every language.
"""

import io
from collections.abc import Iterator
from typing import Any

import xlsxwriter

from fairreport.render.narrative import terms
from fairreport.render.narrative.comparison.sections import title as comparison_title
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.messages import Verbatim, say
from fairreport.render.narrative.reasons import why_excluded, why_not
from fairreport.render.report import ComparisonReport, Report
from fairreport.results.attribute import Attribute
from fairreport.results.frames import TABLES, Record, flat

_RATES = ("base_rate", "selection_rate", "tpr", "fnr", "fpr", "ppv", "npv", "accuracy")
_SHARES = {*_RATES, "rate", "against_rate", "gap", "change"}
_ACRONYMS = {"tp", "fp", "fn", "tn", "tpr", "fnr", "fpr", "ppv", "npv", "auc", "abroca", "rmse"}
_CODES = {"criterion", "verdict", "doubt", "obstacle", "assurance", "barred", "item", "code", "status"}
# The columns that the sheet Key explains, a row each. The catalogue's entry goes by a row's first.
_EXPLAINED = (
    ("low", "high"),
    ("tp", "fp", "fn", "tn"),
    ("tpr", "fnr"),
    ("fpr",),
    ("ppv", "npv"),
    ("ratio", "difference"),
    ("p_value", "real"),
    ("doubt", "people_needed"),
    ("affected",),
    ("fixes", "obstacle"),
    ("assurance", "chance"),
    ("folds",),
    ("gap", "gain", "lose"),
)


def workbook(report: Report) -> bytes:
    content, text = io.BytesIO(), report.wording.text
    if isinstance(report, ComparisonReport):
        presentation, title = report.comparison.presentation, comparison_title(report.comparison)
        sheets = _comparison_sheets(report)
    else:
        presentation, title = report.audit.presentation, terms.title(report.audit.presentation)
        sheets = _audit_sheets(report)
    marking = presentation.marking
    marked = say("workbook.marked", title=title, marking=Verbatim(marking)) if marking else title
    key = [{"column": ", ".join(map(_heading, row)), "meaning": text(say(f"key.{row[0]}"))} for row in _EXPLAINED]
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": text(title), "comments": "Written by fairreport"})
        summary, wrap = book.add_worksheet("Summary"), book.add_format({"text_wrap": True, "valign": "top"})
        summary.set_column(0, 0, 110)
        summary.write_string(0, 0, text(marked), book.add_format({"bold": True, "font_size": 14}))
        for row, line in enumerate(report.summary(), start=2):
            summary.write_string(row, 0, line, wrap)
        for name, records in (*sheets, ("key", key)):
            if records:
                _add_sheet(book, _heading(name), records)
    return content.getvalue()


def _audit_sheets(report: Report) -> Iterator[tuple[str, list[Record]]]:
    def worded(record: Record, attribute: Attribute) -> Record:
        if reason := record.get("reason"):
            record["reason"] = wording.text(why_not(reason, attribute.name, record.get("against", attribute.reference)))
        return {"attribute": attribute.name} | record

    audit, rows, wording = report.audit, report.audit.rows, report.wording
    excluded = [(say("workbook.excluded", reason=why_excluded(one)), one.count) for one in rows.excluded]
    steps = [(say("people.read"), rows.read), *excluded, (say("heading.used"), rows.used)]
    yield "rows", [{"step": wording.text(step), "people": people} for step, people in steps]
    yield "checks", [flat(one) | {"seen": wording.sentences(CheckStory(audit, one).seen)} for one in audit.checks]
    for kind, records_of in TABLES.items():
        yield kind, [worded(record, one) for one in audit.attributes for record in records_of(one)]
    for annex in audit.compliance:
        yield annex.profile, [flat(row) for row in (*annex.categories, *annex.impact)]


def _comparison_sheets(report: ComparisonReport) -> Iterator[tuple[str, list[Record]]]:
    models, study = report.comparison.models, report.comparison.designs
    yield "models", [flat(model, "audit", "abroca") for model in models]
    yield "criteria", [{"model": m.name, "criterion": name} | flat(gap) for m in models for name, gap in m.gaps.items()]
    shifts = study.redistribution if study else ()
    yield "redistribution", [flat(one) | flat(shift) for one in shifts for shift in (*one.groups, *one.along)]


def _add_sheet(book: Any, name: str, records: list[Record]) -> None:
    sheet, fields = book.add_worksheet(name), list(dict.fromkeys(field for record in records for field in record))
    heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"})
    share, decimal, whole = (book.add_format({"num_format": code}) for code in ("0.0%", "#,##0.000", "#,##0"))
    for column, field in enumerate(fields):
        sheet.write_string(0, column, _heading(field), heading)
        values = [record.get(field) for record in records]
        for row, value in enumerate(values, start=1):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, str):
                is_code = field in _CODES or (name, field) == ("Options", "name")
                sheet.write_string(row, column, value.replace("_", " ") if is_code else value)
            elif value is not None:
                is_share = field.removesuffix("_low").removesuffix("_high") in _SHARES
                rounded = whole if isinstance(value, int) else decimal
                style = None if field.endswith(("p_value", "threshold")) else rounded
                sheet.write_number(row, column, value, share if is_share else style)
        longest = max([10, *(len(value) for value in values if isinstance(value, str))])
        sheet.set_column(column, column, min(110 if name == "Key" else 45, 2 + longest))
    sheet.set_row(0, 32)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(records), len(fields) - 1)


def _heading(field: str) -> str:
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in field.split("_"))
    return "People" if field == "n" else words[:1].upper() + words[1:]
