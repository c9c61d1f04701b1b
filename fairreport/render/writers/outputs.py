"""Make each format that was asked for, and write them together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fairreport.errors import InputError, OutputError
from fairreport.output import Folder, Written
from fairreport.render.report import report_of
from fairreport.render.vega import get_ready
from fairreport.render.writers import unlisted
from fairreport.render.writers.stamp import audits_in
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.results.stored import load
from fairreport.settings import Format

Kind = Literal["audit", "comparison"]
FILES: dict[Format, str] = {
    "json": "audit.json",
    "html": "index.html",
    "pdf": "report.pdf",
    "md": "model-card.md",
    "xlsx": "tables.xlsx",
}


@dataclass(frozen=True)
class Published:
    """The files that were asked for, and those of an earlier result that were removed."""

    written: list[Path]
    removed: list[Path]


def check(kind: Kind, folder: Path, formats: Sequence[Format]) -> None:
    """Refuse, before the result is worked out, a folder that could not take it."""
    Folder(folder, kind, unlisted.in_report).check(_names(kind, formats).values())


def write(result: Audit | ModelComparison, path: Path, formats: Sequence[Format], templates: Path | None) -> Published:
    """If the page or the PDF cannot be made, the other files are still written before the error is raised."""
    kind: Kind = "audit" if isinstance(result, Audit) else "comparison"
    folder, names, stored = Folder(path, kind, unlisted.in_report), _names(kind, formats), f"{kind}.json"
    report, kept = report_of(result, templates), _source_in(folder.path / stored, result)

    def is_stale(file: Written) -> bool:
        return file.stamp != report.stamp and file.name not in kept

    folder.check([name for name in names.values() if name not in kept], report.stamp, is_stale)
    made: dict[Format, bytes] = {"json": result.to_json().encode()}
    failure = None
    if {"html", "pdf"} & set(formats):
        get_ready(formats, explorer=isinstance(result, Audit) and any(one.sweep for one in result.attributes))
        from fairreport.render.writers.pages import Pages

        pages = Pages(report)
        try:
            if "pdf" in formats:
                made["pdf"] = pages.pdf({stored: made["json"]} if report.is_whole else {})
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
    files = {name: made[format] for format, name in names.items() if format in made}
    if failure and not files:
        raise failure
    blocks = {name: [content] for name, content in (files | kept).items()}
    removed = folder.write(blocks, report.stamp, is_stale, sources=kept)
    written = [folder.path / name for name in files]
    if failure:
        gone = f" Removed, as out of date: {', '.join(map(str, removed))}." if removed else ""
        raise OutputError(f"{failure} Written all the same: {', '.join(map(str, written))}.{gone}")
    return Published(written, removed)


def _names(kind: Kind, formats: Sequence[Format]) -> dict[Format, str]:
    if "md" in formats and kind == "comparison":
        raise InputError("A model card describes one model, so a comparison has no md format.")
    return {format: f"{kind}.json" if format == "json" else FILES[format] for format in FILES if format in formats}


def _source_in(path: Path, result: Audit | ModelComparison) -> dict[str, bytes]:
    """The file by its name, if it holds this very result. It then stays as it is, in whatever format it has."""
    with suppress(InputError, OSError):
        content = path.read_bytes() if path.is_file() else b""
        # Loading a large audit takes seconds, and one made at another time cannot be this one.
        may_be = content and all(one.provenance.created.encode() in content for one in audits_in(result))
        if may_be and load(path) == result and path.read_bytes() == content:
            return {path.name: content}
    return {}
