"""tables.xlsx: the audit's tables, with real numbers. Text is always written as text, never as a formula or a link.

Sheets and columns are named by the catalogue. Groups and codes keep their names of the JSON file in every language.
"""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import XlsxInputError

from fairreport.errors import InputError
from fairreport.render.narrative import terms
from fairreport.render.narrative.alternatives.sections import title as search_title
from fairreport.render.narrative.comparison.sections import title as comparison_title
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.messages import Message, Verbatim, listed, say
from fairreport.render.narrative.reasons import why_excluded, why_not
from fairreport.render.narrative.sections.parts import unknown_heading
from fairreport.render.narrative.wording import Wording
from fairreport.render.report import ComparisonReport, Report
from fairreport.results.attribute import Attribute
from fairreport.results.comparison.search import Search, Trial
from fairreport.results.frames import TABLES, Record, flat, period_records, shift_records, stage_records
from fairreport.settings.presentation import Section

_RATES = ("base_rate", "selection_rate", "tpr", "fnr", "fpr", "ppv", "npv", "accuracy")
_SHARES = {*_RATES, "rate", "against_rate", "lowest_rate", "highest_rate", "gap", "change"}
_ENDS = ("low", "high")
_CODES = {
    "criterion",
    "verdict",
    "doubt",
    "obstacle",
    "assurance",
    "barred",
    "item",
    "code",
    "status",
    "pattern",
    "nearest_by",
}
# The sections that show each table's figures. A report that has none of them has no such sheet.
_SECTIONS_OF: dict[str, tuple[Section, ...]] = {
    **dict.fromkeys(("groups", "pooled"), ("decisions", "appendix")),
    "criteria": ("criteria", "appendix"),
    "pairs": ("criteria",),
    **dict.fromkeys(("calibration", "abroca"), ("scores",)),
    **dict.fromkeys(("strata", "shadow_model", "output_model", "proxies"), ("closer",)),
    **dict.fromkeys(("adjusted", "drivers"), ("closer",)),
    "sweep": ("thresholds",),
    **dict.fromkeys(("options", "reject_option"), ("options",)),
}
# The columns that the sheet Key explains, a row each. The catalogue's entry goes by a row's first.
_EXPLAINED = (
    _ENDS,
    ("tp", "fp", "fn", "tn"),
    ("tpr", "fnr"),
    ("fpr",),
    ("ppv", "npv"),
    ("ratio", "difference"),
    ("regression_ratio", "regression_difference", "regression_verdict", "weighted_verdict"),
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
        if report.comparison.search:
            title, sheets = search_title(report.comparison), chain(sheets, _search_sheets(report.comparison.search))
    else:
        presentation, title = report.audit.presentation, terms.title(report.audit.presentation)
        sheets = _audit_sheets(report)
    marking = presentation.marking
    marked = say("workbook.marked", title=title, marking=Verbatim(marking)) if marking else title
    key = [
        {"column": text(listed(map(_heading, row), joined_by="comma")), "meaning": text(say(f"key.{row[0]}"))}
        for row in _EXPLAINED
    ]
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": text(title), "comments": text(say("workbook.written_by"))})
        summary, wrap = (
            _new_sheet(book, text(say("sheet.summary"))),
            book.add_format({"text_wrap": True, "valign": "top"}),
        )
        summary.set_column(0, 0, 110)
        summary.write_string(0, 0, text(marked), book.add_format({"bold": True, "font_size": 14}))
        for row, line in enumerate(report.summary(), start=2):
            summary.write_string(row, 0, line, wrap)
        for name, records in (*sheets, ("key", key)):
            if records:
                _add_sheet(book, name, records, report.wording)
    return content.getvalue()


def _audit_sheets(report: Report) -> Iterator[tuple[str, list[Record]]]:
    def worded(record: Record, attribute: Attribute) -> Record:
        if reason := record.get("reason"):
            record["reason"] = wording.text(why_not(reason, attribute.name, record.get("against", attribute.reference)))
        shown = {key: value for key, value in record.items() if not key.startswith("auc") or outline.shows("scores")}
        return {"attribute": attribute.name} | {renamed.get(key, key): value for key, value in shown.items()}

    audit, rows, wording, outline = report.audit, report.audit.rows, report.wording, report.outline
    renamed = {"unknown_outcomes": unknown_heading(audit.settings)}
    excluded = [(say("workbook.excluded", reason=why_excluded(one)), one.count) for one in rows.excluded]
    steps = [(say("people.read"), rows.read), *excluded, (say("heading.used"), rows.used)]
    if outline.shows("people"):
        yield "rows", [{"step": wording.text(step), "people": people} for step, people in steps]
        yield "checks", [flat(one) | {"seen": wording.sentences(CheckStory(audit, one).seen)} for one in audit.checks]
    attributes = [one for one in audit.attributes if one.single or outline.shows("closer", "appendix")]
    for kind, records_of in TABLES.items():
        if outline.is_whole or outline.shows(*_SECTIONS_OF.get(kind, ())):
            yield kind, [worded(record, one) for one in attributes for record in records_of(one)]
    if outline.shows("stages"):
        yield "stages", [worded(record, one) for one in attributes for record in stage_records(audit, one)]
    if outline.shows("periods"):
        yield "periods", [worded(record, one) for one in attributes for record in period_records(audit, one)]
    for annex in audit.compliance if outline.shows("annexes") else ():
        yield annex.profile, [flat(row) for row in (*annex.categories, *annex.impact)]
        by_job = [flat(table) | flat(row) for table in annex.tables for row in table.categories]
        yield f"{annex.profile}.parts", by_job + [flat(row) for row in annex.impact_by_part]


def _comparison_sheets(report: ComparisonReport) -> Iterator[tuple[str, list[Record]]]:
    models = report.comparison.models
    yield "models", [flat(model, "audit", "abroca") for model in models]
    yield "criteria", [{"model": m.name, "criterion": name} | flat(gap) for m in models for name, gap in m.gaps.items()]
    # In a funnel's sheet, `after` is a stage.
    shifts = (one.items() for one in shift_records(report.comparison))
    yield "redistribution", [{"afterwards" if key == "after" else key: cell for key, cell in one} for one in shifts]


def _search_sheets(search: Search) -> Iterator[tuple[str, list[Record]]]:
    def trial(one: Trial) -> Record:
        parameters = "; ".join(f"{key}={value}" for key, value in one.parameters.items())
        return {"inputs": "; ".join(one.inputs), "parameters": parameters, "multiple": one.gap} | flat(one, "gap")

    yield "trials", [trial(one) for one in search.trials]


def _new_sheet(book: Any, title: str) -> Any:
    try:
        return book.add_worksheet(title)
    except XlsxInputError as error:
        raise InputError(f"The message catalogue gives a sheet a name that Excel refuses: {error}") from None


def _add_sheet(book: Any, name: str, records: list[Record], wording: Wording) -> None:
    sheet = _new_sheet(book, wording.text(say(f"sheet.{name}")))
    fields = list(dict.fromkeys(field for record in records for field in record))
    heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"})
    share, decimal, whole = (book.add_format({"num_format": code}) for code in ("0.0%", "#,##0.000", "#,##0"))
    for column, field in enumerate(fields):
        sheet.write_string(0, column, wording.text(_heading(field)), heading)
        values = [record.get(field) for record in records]
        for row, value in enumerate(values, start=1):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, str):
                is_code = field in _CODES or (name, field) == ("options", "name")
                sheet.write_string(row, column, value.replace("_", " ") if is_code else value)
            elif value is not None:
                is_share = field.removesuffix("_low").removesuffix("_high") in _SHARES
                rounded = whole if isinstance(value, int) else decimal
                style = None if field.endswith(("p_value", "threshold")) else rounded
                sheet.write_number(row, column, value, share if is_share else style)
        longest = max([10, *(len(value) for value in values if isinstance(value, str))])
        sheet.set_column(column, column, min(110 if name == "key" else 45, 2 + longest))
    sheet.set_row(0, 32)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(records), len(fields) - 1)


def _heading(field: str) -> Message:
    figure, _, end = field.rpartition("_")
    return say(f"field.{end}.of", figure=_heading(figure)) if figure and end in _ENDS else say(f"field.{field}")
