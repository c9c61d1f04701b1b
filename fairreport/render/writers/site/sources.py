"""Find the stored audits, and tell whose each is, what its date is, and where it goes."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic_core import from_json

from fairreport.errors import InputError
from fairreport.limits import MOST_STORED_BYTES, read_small_file
from fairreport.output import Folder
from fairreport.render.narrative.site.record import Record, record_of
from fairreport.render.report import Report
from fairreport.render.writers import unlisted
from fairreport.render.writers.stamp import format_1_stamp, stamp_in
from fairreport.results.audit import Audit
from fairreport.results.stored import parsed
from fairreport.settings.presentation import Language, ModelDetails

# A word in a folder's name that tells one run of an audit from another, and not one model from another.
_RUN = re.compile(
    r"(?:[qhvw]|fy|run|week)?\d+(?:[qhtw]\d+)?z?|run|reports?|latest|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE = re.compile(r"(?<!\w)(?:19|20)\d\d(?:[-_/ ]?q[1-4]|[-/]\d\d(?:[-/]\d\d)?)(?!\w)|q[1-4][-_ ]20\d\d", re.I)
_PLAIN = re.compile(r"""[A-Za-z0-9 _.,:;/()\[\]&'’"–—-]+""")


@dataclass
class Source:
    """One stored audit. `place` is its folder, relative to `root`, which is the one that the site covers.

    Without a `language`, it is worded in its own.
    """

    root: Path
    place: Path
    templates: Path | None
    language: Language | None = None

    @property
    def path(self) -> Path:
        return self.root / self.place / "audit.json"

    @cached_property
    def content(self) -> bytes:
        """It is read once, so that all that is made from it agrees."""
        return read_small_file(self.path, MOST_STORED_BYTES, "the stored audit")

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def report(self) -> Report:
        if not isinstance(audit := parsed(self.content, self.path), Audit):
            raise InputError(f"{self.path} is a comparison of models, and not one audit.")
        return Report(audit, self.templates, self.language)

    def record(self) -> Record:
        # Each PDF of release 0.1.0 has the whole audit attached.
        released = format_1_stamp(self.report.audit) if self.report.is_whole else None
        return record_of(self.report, list(filter(None, (self.report.stamp, released))))

    def copies(self, record: Record) -> dict[str, bytes]:
        """The reports stored beside the audit, less any that another audit left. audit.json holds every section."""
        files = {"audit.json": self.content} if record.is_whole else {}
        for path in map(self.path.with_name, ("index.html", "report.pdf")):
            if path.is_file() and not path.is_symlink():
                content = path.read_bytes()
                files |= {path.name: content} if stamp_in(content) in record.stamps else {}
        return files

    @cached_property
    def folder_name(self) -> str:
        """The folders above it, less those that are dates or numbers of runs."""
        parts = [part for part in self.place.parts if not all(map(_RUN.fullmatch, re.split(r"[-_. ]+", part.lower())))]
        return "/".join(parts) or self.root.resolve().name

    @cached_property
    def folder_date(self) -> str | None:
        for found in reversed(_DATE.findall(self.place.as_posix())):
            words = re.findall(r"Q\d|\d+", found.upper())
            with suppress(ValueError):
                return ModelDetails(date="".join(sorted(words)) if "Q" in found.upper() else "-".join(words)).date
        return None

    def salvaged(self) -> ModelDetails:
        """What a damaged audit still says of its model, which stands near its top."""
        with suppress(InputError, ValueError, LookupError, TypeError):
            return ModelDetails(**from_json(self.content, allow_partial=True)["presentation"]["model"])
        return ModelDetails()


def sources_in(folder: Path, output: Path, templates: Path | None) -> list[Source]:
    """Every audit.json but a site's copies. Those of another site are taken if there is nothing else."""
    found = {path: path.parent.resolve() / path.name for path in sorted(folder.rglob("audit.json"))}
    roots = {real.parents[3] for real in found.values() if real.match("models/*/*/audit.json")}
    site_of = {path: root for root in roots for path in Folder(root, "site", unlisted.in_site).own_files()}
    originals = [path for path, real in found.items() if real not in site_of]
    paths = originals or [path for path, real in found.items() if site_of[real] != output.resolve()]
    return [Source(folder, path.parent.relative_to(folder), templates) for path in paths]


def model_slug(name: str) -> str:
    """A name that is more than Latin letters, digits and punctuation gets a hash, since its slug loses the rest."""
    if _PLAIN.fullmatch(name) and _slug(name):
        return _slug(name)
    spelt = unicodedata.normalize("NFKD", name)
    digest = hashlib.sha256(spelt.encode(errors="backslashreplace")).hexdigest()[:10]
    return f"{_slug(spelt.encode('ascii', 'ignore').decode()).rstrip('-') or 'model'}--{digest}"


def date_slugs(dates: Sequence[str]) -> list[str]:
    """The first audit of a date has the date as its address, and each later one a number as well."""
    slugs: dict[str, None] = {}
    for base in map(_slug, dates):
        options = (base if n == 1 else f"{base}-{n}" for n in range(1, len(slugs) + 2))
        slugs[next(one for one in options if one not in slugs)] = None
    return list(slugs)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.casefold()).strip("-")[:60]
