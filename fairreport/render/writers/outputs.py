"""Make each format that was asked for, and write them together."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fairreport.errors import InputError, OutputError
from fairreport.output import Folder, Written
from fairreport.render.report import Report, report_of
from fairreport.render.writers import get_ready, unlisted
from fairreport.render.writers.stamp import audits_in
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.results.stored import load
from fairreport.settings import Format, Language, Settings

Kind = Literal["audit", "comparison"]
FILES: dict[Format, tuple[str, ...]] = {
    "json": ("audit.json",),
    "html": ("index.html",),
    "pdf": ("report.pdf",),
    "docx": ("report.docx",),
    "md": ("model-card.md",),
    "xlsx": ("tables.xlsx",),
    "summary": ("summary.html", "summary.pdf"),
}


@dataclass(frozen=True)
class Published:
    """The files that were asked for, those of an earlier result that were removed, and what they were made from."""

    written: list[Path]
    removed: list[Path]
    report: Report


def check(kind: Kind, folder: Path, formats: Sequence[Format], settings: Settings | None = None) -> None:
    """Refuse, before the result is worked out, formats that it cannot have, or a folder that could not take it."""
    Folder(folder, kind, unlisted.in_report).check(_names(kind, formats, settings))


def write(
    result: Audit | ModelComparison,
    path: Path,
    formats: Sequence[Format],
    templates: Path | None,
    language: Language | None = None,
) -> Published:
    """If a page, a PDF or a Word file cannot be made, the other files are still written before the error is raised."""
    kind: Kind = "audit" if isinstance(result, Audit) else "comparison"
    names = _names(kind, formats, result.settings if isinstance(result, Audit) else None)
    folder, stored = Folder(path, kind, unlisted.in_report), f"{kind}.json"
    report, kept = report_of(result, templates, language), _source_in(folder.path / stored, result)
    failures: list[OutputError] = []

    def is_stale(file: Written) -> bool:
        return file.stamp != report.stamp and file.name not in kept

    @contextmanager
    def noting_failure() -> Iterator[None]:
        try:
            yield
        except OutputError as error:
            failures.append(error)

    folder.check([name for name in names if name not in kept], report.stamp, is_stale)
    content = result.to_json().encode()
    begun: dict[str, bytes | Future[bytes]] = {stored: content}
    if {"html", "pdf", "docx", "summary"} & set(formats):
        get_ready(formats)
        from fairreport.render.narrative.hiring.new_york import summary
        from fairreport.render.writers.pages import Pages

        pages = Pages(report)
        makers: dict[str, Callable[[], bytes | Future[bytes]]] = {
            "report.pdf": lambda: pages.pdf({stored: content} if report.is_whole else {}),
            "summary.pdf": lambda: pages.pdf({}, summary(report.audit, screen=False)),
            "index.html": lambda: pages.html().encode(),
            "report.docx": lambda: _word(report),
            "summary.html": lambda: pages.html(summary(report.audit, screen=True)).encode(),
        }
        # The PDFs come first, since they are printed while the rest is made.
        for name in (name for name in makers if name in names):
            with noting_failure():
                begun[name] = makers[name]()
    if "md" in formats:
        from fairreport.render.writers.card import model_card

        begun["model-card.md"] = model_card(report).encode()
    if "xlsx" in formats:
        from fairreport.render.writers.workbook import workbook

        begun["tables.xlsx"] = workbook(report)
    files = {}
    for name in (name for name in names if name in begun):
        with noting_failure():
            files[name] = one.result() if isinstance(one := begun[name], Future) else one
    if failures and not files:
        raise failures[-1]
    blocks = {name: [content] for name, content in (files | kept).items()}
    removed = folder.write(blocks, report.stamp, is_stale, sources=kept)
    written = [folder.path / name for name in files]
    if failures:
        gone = f" Removed, as out of date: {', '.join(map(str, removed))}." if removed else ""
        raise OutputError(f"{failures[-1]} Written all the same: {', '.join(map(str, written))}.{gone}")
    return Published(written, removed, report)


def _word(report: Report) -> bytes:
    from fairreport.render.writers.word import word

    return word(report)


def _names(kind: Kind, formats: Sequence[Format], settings: Settings | None) -> list[str]:
    if "md" in formats and kind == "comparison":
        raise InputError("A model card describes one model, so a comparison has no md format.")
    if "summary" in formats and not (settings and "nyc-ll144" in settings.profiles):
        raise InputError(
            "The summary format is what New York City asks an employer to post, so it needs one audit that was made "
            "with --profile nyc-ll144."
        )
    if "summary" in formats and settings and len(settings.groups) > 2:
        raise InputError(
            "The summary is public, and shows every category however small. Make it from an audit whose --group "
            "columns are only sex, and race or ethnicity."
        )
    files = FILES | {"json": (f"{kind}.json",)}
    return [name for format, names in files.items() if format in formats for name in names]


def _source_in(path: Path, result: Audit | ModelComparison) -> dict[str, bytes]:
    """The file by its name, if it holds this very result. It then stays as it is, in whatever format it has."""
    with suppress(InputError, OSError):
        content = path.read_bytes() if path.is_file() else b""
        # Loading a large audit takes seconds, and one made at another time cannot be this one.
        may_be = content and all(one.provenance.created.encode() in content for one in audits_in(result))
        if may_be and load(path) == result and path.read_bytes() == content:
            return {path.name: content}
    return {}
