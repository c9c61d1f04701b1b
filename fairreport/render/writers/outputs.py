"""Make each format that was asked for, and write them together."""

from collections.abc import Sequence
from pathlib import Path

from fairreport.errors import InputError, OutputError
from fairreport.render.report import report_of
from fairreport.render.vega import get_ready
from fairreport.render.writers.files import write_together
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.settings import Format

FILES: dict[Format, str] = {
    "json": "audit.json",
    "html": "index.html",
    "pdf": "report.pdf",
    "md": "model-card.md",
    "xlsx": "tables.xlsx",
}


def write(
    result: Audit | ModelComparison, folder: Path, formats: Sequence[Format], templates: Path | None
) -> list[Path]:
    """If the page or the PDF cannot be made, the other files are still written before the error is raised."""
    names = FILES if isinstance(result, Audit) else FILES | {"json": "comparison.json"}
    if "md" in formats and not isinstance(result, Audit):
        raise InputError("A model card describes one model, so a comparison has no md format.")
    made: dict[Format, bytes] = {"json": result.to_json().encode()}
    failure = None
    report = report_of(result, templates)
    if {"html", "pdf"} & set(formats):
        get_ready(formats, explorer=isinstance(result, Audit) and any(one.sweep for one in result.attributes))
        from fairreport.render.writers.pages import Pages

        pages = Pages(report)
        try:
            if "pdf" in formats:
                made["pdf"] = pages.pdf(attachment=(names["json"], made["json"]))
        except OutputError as error:
            failure = error
        try:
            if "html" in formats:
                made["html"] = pages.html().encode()
        except OutputError as error:
            failure = error
    if "md" in formats:
        from fairreport.render.writers.card import model_card

        made["md"] = model_card(report).encode()
    if "xlsx" in formats:
        from fairreport.render.writers.workbook import workbook

        made["xlsx"] = workbook(report)
    written = write_together(folder, {names[kind]: made[kind] for kind in FILES if kind in formats and kind in made})
    if failure:
        others = f" Written all the same: {', '.join(map(str, written))}." if written else ""
        lost = [names[kind] for kind in formats if kind not in made]
        stale = "".join(f" The {name} there is from an earlier run." for name in lost if (folder / name).exists())
        raise OutputError(f"{failure}{others}{stale}")
    return written
