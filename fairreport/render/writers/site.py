"""A static site over a folder of stored audits."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairreport.errors import FairReportError, InputError
from fairreport.output import Folder
from fairreport.render.narrative.document import Document
from fairreport.render.narrative.site import PublishedAudit, PublishedModel, index_page, model_page
from fairreport.render.report import Report
from fairreport.render.vega import get_ready
from fairreport.render.writers import unlisted
from fairreport.render.writers.pages import Pages
from fairreport.render.writers.stamp import format_1_stamp, stamp_in
from fairreport.results.stored import load_audit
from fairreport.settings import Presentation
from fairreport.settings.presentation import last_day


@dataclass(frozen=True)
class Site:
    """A site that was built. `unreadable` has a message for each audit that was left out."""

    index: Path
    models: int
    audits: int
    unreadable: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """One stored audit. `place` is its folder, relative to the one that the site covers."""

    place: Path
    source: Path
    report: Report

    @property
    def model(self) -> str:
        return self.report.audit.presentation.model.name or (self.place.parts or [self.source.parent.resolve().name])[0]

    @property
    def date(self) -> str:
        """The end of the period that the data covers; failing that, the day of the audit."""
        details = self.report.audit.presentation.model
        return details.data_to or details.date or details.data_from or self.report.audit.provenance.created[:10]

    @cached_property
    def age_order(self) -> tuple[str, str, Path]:
        return last_day(self.date), self.report.audit.provenance.created, self.place

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The reports stored beside the audit, less any that another audit left. A missing page is made afresh."""
        report = self.report
        # audit.json holds every section, and so does each PDF of release 0.1.0, which has it attached.
        files = {"audit.json": self.source.read_bytes()} if report.is_whole else {}
        stamps = (report.stamp, format_1_stamp(report.audit) if report.is_whole else None)
        for path in map(self.source.with_name, ("index.html", "report.pdf")):
            if path.is_file() and not path.is_symlink():
                content = path.read_bytes()
                files |= {path.name: content} if stamp_in(content) in stamps else {}
        return files if "index.html" in files else files | {"index.html": Pages(self.report).html().encode()}


def build(folder: Path, output: Path, templates: Path | None) -> Site:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    site = Folder(output, "site", unlisted.in_site)
    site.check(["index.html"])
    if (site.path / "audit.json").exists():
        raise InputError(f"{output} holds an audit, whose index.html the site would replace. Choose another with -o.")
    get_ready(["html"], explorer=False)
    entries, unreadable = [], []
    for source in _stored_audits(folder, site.path):
        place = source.parent.relative_to(folder)
        try:
            entries.append(Entry(place, source, Report(load_audit(source), templates)))
        except FairReportError as error:
            unreadable.append(str(error).replace(str(source), (place / source.name).as_posix()))
    if not entries:
        raise InputError(" ".join([f"There is no readable audit.json below {folder}.", *unreadable[:3]]))

    by_model: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.age_order):
        by_model.setdefault(entry.model, []).append(entry)
    files: dict[str, bytes] = {}
    models, taken = [], set[str]()
    for name, history in sorted(by_model.items(), key=lambda item: item[0].casefold()):
        slug, dates, published = _unique_slug(name, taken), set[str](), []
        for entry in history:
            link, origin = _unique_slug(entry.date, dates), "/".join(entry.place.parts)
            files |= {f"models/{slug}/{link}/{file}": content for file, content in entry.files.items()}
            published.append(PublishedAudit(entry.report.audit, entry.date, link, origin, tuple(entry.files)))
        models.append(PublishedModel(name, slug, published))
        files[f"models/{slug}/index.html"] = _page(history[-1].report, model_page(models[-1]))
    newest = max(entries, key=lambda entry: entry.age_order).report
    markings = dict.fromkeys(filter(None, (entry.report.audit.presentation.marking for entry in entries)))
    house = Presentation(brand=newest.audit.presentation.brand, marking=", ".join(markings) or None)
    files["index.html"] = _page(newest, index_page(models, unreadable, house))
    site.write({name: [content] for name, content in files.items()}, is_stale=lambda _: True)
    return Site(site.path / "index.html", len(models), len(entries), tuple(unreadable))


def _stored_audits(folder: Path, output: Path) -> list[Path]:
    """Every audit.json but a site's copies. Those of another site are taken if there is nothing else."""
    found = {path: path.parent.resolve() / path.name for path in sorted(folder.rglob("audit.json"))}
    roots = {real.parents[3] for real in found.values() if real.match("models/*/*/audit.json")}
    site_of = {path: root for root in roots for path in Folder(root, "site", unlisted.in_site).own_files()}
    originals = [path for path, real in found.items() if real not in site_of]
    return originals or [path for path, real in found.items() if site_of[real] != output.resolve()]


def _page(report: Report, document: Document) -> bytes:
    return Pages(report).html(document).encode()


def _unique_slug(name: str, taken: set[str]) -> str:
    base = re.sub(r"[^a-z0-9]+", "-", name.casefold()).strip("-")[:60] or "model"
    slug = next(option for n in range(1, len(taken) + 2) if (option := base if n == 1 else f"{base}-{n}") not in taken)
    taken.add(slug)
    return slug
