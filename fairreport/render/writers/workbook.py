"""tables.xlsx: the audit's tables, with real numbers. Text is always written as text, never as a formula or a link."""

import io
from collections.abc import Iterator
from typing import Any

import xlsxwriter

from fairreport.render.environment import plain
from fairreport.render.report import ComparisonReport, Report
from fairreport.results.frames import TABLES, Record, flat

_SHARES = {
    "base_rate",
    "selection_rate",
    "tpr",
    "fnr",
    "fpr",
    "ppv",
    "npv",
    "accuracy",
    "rate",
    "against_rate",
    "gap",
    "change",
}
_ACRONYMS = {"tp", "fp", "fn", "tn", "tpr", "fnr", "fpr", "ppv", "npv", "auc", "abroca", "rmse"}
_CODES = {"criterion", "verdict", "doubt", "obstacle", "assurance", "standing", "barred", "item", "code", "status"}


def workbook(report: Report) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": report.text("terms", "title"), "comments": "Written by fairreport"})
        summary, wrap = book.add_worksheet("Summary"), book.add_format({"text_wrap": True, "valign": "top"})
        summary.set_column(0, 0, 110)
        marking = report.context["presentation"].marking
        summary.write_string(
            0,
            0,
            report.text("terms", "title") + (f" ({marking})" if marking else ""),
            book.add_format({"bold": True, "font_size": 14}),
        )
        for row, line in enumerate(report.summary(), start=2):
            summary.write_string(row, 0, line, wrap)
        for name, records in (
            _comparison_sheets(report) if isinstance(report, ComparisonReport) else _audit_sheets(report)
        ):
            if records:
                _add_sheet(book, _heading(name), records)
        key = (line.partition(": ") for line in report.render("workbook-key.txt").splitlines())
        _add_sheet(book, "Key", [{"column": column, "meaning": meaning} for column, _, meaning in key])
    return content.getvalue()


def _audit_sheets(report: Report) -> Iterator[tuple[str, list[Record]]]:
    audit, rows = report.audit, report.audit.rows
    excluded = [
        {"step": f"Excluded: {plain(report.tell.why_excluded(one))}", "people": one.count} for one in rows.excluded
    ]
    yield "rows", [{"step": "Read", "people": rows.read}, *excluded, {"step": "Used", "people": rows.used}]
    checks = map(report.tell.check, audit.checks)
    yield "checks", [flat(one.check) | {"seen": plain(report.tell(one.seen))} for one in checks]
    for kind, records_of in TABLES.items():
        yield kind, [{"attribute": one.name} | record for one in audit.attributes for record in records_of(one)]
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
                style = (
                    None if field.endswith(("p_value", "threshold")) else whole if isinstance(value, int) else decimal
                )
                sheet.write_number(row, column, value, share if is_share else style)
        sheet.set_column(
            column,
            column,
            min(
                110 if name == "Key" else 45, 2 + max([10, *(len(value) for value in values if isinstance(value, str))])
            ),
        )
    sheet.set_row(0, 32)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(records), len(fields) - 1)


def _heading(field: str) -> str:
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in field.split("_"))
    return "People" if field == "n" else words[:1].upper() + words[1:]
