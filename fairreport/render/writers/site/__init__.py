"""A static site over a folder of stored audits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from fairreport.errors import FairReportError, InputError
from fairreport.output import Folder
from fairreport.render.narrative.site.index_page import index_page
from fairreport.render.narrative.site.model_page import model_page, way_back
from fairreport.render.narrative.site.record import Record
from fairreport.render.narrative.site.standing import Model, Published, Unreadable, end_of
from fairreport.render.report import Report
from fairreport.render.vega import VEGA
from fairreport.render.writers import unlisted
from fairreport.render.writers.html import fragments
from fairreport.render.writers.pages import Pages
from fairreport.render.writers.site.reuse import Build
from fairreport.render.writers.site.sources import Source, date_slugs, model_slug, sources_in
from fairreport.settings import Language, Presentation

# A page that was copied from another site already has a way back, which is replaced.
_TOP = re.compile(rb'(<body\b[^>]*>\r?\n?)(?:<nav id="way-back".*?</nav>\r?\n)?', re.S)


@dataclass(frozen=True)
class Site:
    """A site that was built. `unreadable` has a message for each audit that was left out."""

    index: Path
    models: int
    audits: int
    unreadable: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    source: Source
    record: Record
    copies: dict[str, bytes]

    @property
    def name(self) -> str:
        return self.record.name or self.source.folder_name

    @property
    def date(self) -> str:
        return self.record.date or self.source.folder_date or self.record.created[:10]

    def worded_in(self, language: Language, site: Build) -> "Entry":
        """The site's own pages are in one language. A report that was stored is copied as it is."""
        source = self.source if language == self.record.language else replace(self.source, language=language)
        return Entry(source, site.record(source), self.copies)


def build(folder: Path, output: Path, templates: Path | None, language: Language | None = None) -> Site:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    target = Folder(output, "site", unlisted.in_site)
    target.check(["index.html"])
    if (target.path / "audit.json").exists():
        raise InputError(f"{output} holds an audit, whose index.html the site would replace. Choose another with -o.")
    VEGA.start()
    site, entries, failures = Build(target, templates), [], []
    for source in sources_in(folder, target.path, templates):
        try:
            entries.append(Entry(source, record := site.record(source), source.copies(record)))
        except FairReportError as error:
            failures.append((source, str(error).replace(str(source.path), (source.place / "audit.json").as_posix())))
    unreadable = tuple(message for _, message in failures)
    if not entries:
        raise InputError(" ".join([f"There is no readable audit.json below {folder}.", *unreadable[:3]]))

    entries.sort(key=lambda one: (end_of(one.date), one.record.created, one.source.place))
    entries = [one.worded_in(language or entries[-1].record.language, site) for one in entries]
    models, newest = _models(entries, failures), entries[-1].source
    by_origin = {one.source.place.as_posix(): one for one in entries}
    markup = fragments(newest.report)
    for model in models:
        for audit in model.audits:
            _add_report(
                site, f"models/{model.slug}/{audit.slug}", by_origin[audit.origin], markup(way_back(model, audit))
            )
    for slug in dict.fromkeys(model.slug for model in models):
        sharing = [model for model in models if model.slug == slug]
        source = by_origin[sharing[0].latest.origin].source if sharing[0].audits else newest
        audits = [(one.slug, one.date, one.origin, one.files) for model in sharing for one in model.audits]
        digests = [by_origin[origin].source.digest for _, _, origin, _ in audits]
        states = [(one.name, len(one.audits), one.damaged, one.audits and one.overdue) for one in sharing]
        made_from = source.digest, source.language, audits, digests, states
        site.add_page(f"models/{slug}/index.html", made_from, partial(_model_page, sharing, source))
    site.add("index.html", Pages(newest.report).html(index_page(models, _house(newest.report, models))).encode())
    site.write()
    return Site(target.path / "index.html", sum(bool(one.audits) for one in models), len(entries), unreadable)


def _models(entries: Sequence[Entry], failures: Iterable[tuple[Source, str]]) -> list[Model]:
    """`entries` are oldest first. The models come in the order of their first audits."""
    at_address: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        at_address[model_slug(entry.name)].append(entry)
    slugs: dict[Path, str] = {}
    for own in at_address.values():
        # A date that only a folder gives is no part of an address, so that audits can be moved.
        made = sorted(own, key=lambda one: (one.record.created, one.source.place))
        addresses = date_slugs([one.record.date or one.record.created[:10] for one in made])
        slugs |= {one.source.place: slug for one, slug in zip(made, addresses, strict=True)}
    audits: dict[str, list[Published]] = {entry.name: [] for entry in entries}
    for one in entries:
        place = one.source.place
        audits[one.name].append(Published(one.record, one.date, slugs[place], place.as_posix(), tuple(one.copies)))
    damaged: dict[str, list[Unreadable]] = defaultdict(list)
    for source, message in failures:
        details = source.salvaged()
        neighbours = {one.name for one in entries if one.source.folder_name == source.folder_name}
        for name in [details.name] if details.name else sorted(neighbours) or [source.folder_name]:
            damaged[name].append(Unreadable(details.data_to or source.folder_date, message))
    newest = max(map(_reached, entries))
    return [
        Model(name, model_slug(name), audits.get(name, []), damaged.get(name, []), newest, date.today())
        for name in {**audits, **damaged}
    ]


def _reached(entry: Entry) -> date:
    """An audit of this year or this quarter has not yet reached its last day."""
    made, is_day = end_of(entry.record.created[:10]), len(entry.date) == len("2026-06-30")
    days_long = 0 if is_day else 365 if len(entry.date) == 4 else 91 if "Q" in entry.date else 30
    return made if 0 <= (end_of(entry.date) - made).days <= days_long else end_of(entry.date)


def _add_report(site: Build, folder: str, entry: Entry, way_back: str) -> None:
    """A missing page is made afresh."""

    def linked(page: bytes) -> bytes:
        changed, found = _TOP.subn(lambda match: match[1] + way_back.encode(), page, count=1)
        return changed if found else page + way_back.encode()

    for name, content in entry.copies.items():
        site.add(f"{folder}/{name}", linked(content) if name == "index.html" else content)
    if "index.html" not in entry.copies:
        made_from = entry.source.digest, entry.source.language, way_back
        site.add_page(f"{folder}/index.html", made_from, lambda: linked(Pages(entry.source.report).html().encode()))


def _model_page(sharing: Sequence[Model], source: Source) -> bytes:
    report, (model, *others) = source.report, sharing
    return (
        Pages(report)
        .html(model_page(model, others, report if model.audits else None, _house(report, sharing)))
        .encode()
    )


def _house(report: Report, models: Iterable[Model]) -> Presentation:
    """The report's brand. A marking on any audit covers a page that draws on it."""
    markings = dict.fromkeys(filter(None, (one.record.marking for model in models for one in model.audits)))
    return Presentation(brand=report.audit.presentation.brand, marking=", ".join(sorted(markings)) or None)
