"""What the last build made, so that a rebuild opens and draws only what has changed.

All is found by a hash of what it was made from, never by a file's name or time.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from fairreport.output import Folder, digest_of
from fairreport.render.narrative.catalogue import OUR_TEMPLATES
from fairreport.render.narrative.site.record import Record
from fairreport.render.writers.site.sources import Source
from fairreport.render.writers.unlisted import SITE_MEMORY
from fairreport.version import __version__


@dataclass
class Memory:
    """`records` go by the hash of audit.json. `seals` has a hash of each page together with what it was made from."""

    made_with: str
    records: dict[str, Record] = field(default_factory=dict)
    seals: dict[str, str] = field(default_factory=dict)


_MEMORY = TypeAdapter(Memory)


class Build:
    """The site's files, as they are gathered. Those that the folder already holds are left in place."""

    def __init__(self, folder: Folder, templates: Path | None) -> None:
        self._folder, self._listed = folder, folder.listed()
        self._files: dict[str, list[bytes]] = {}
        self._kept: set[str] = set()
        self._before, self._now = Memory(""), Memory(_tools(templates))
        with suppress(OSError, ValueError):
            path = folder.path / SITE_MEMORY
            if SITE_MEMORY in self._listed and digest_of(path) == self._listed[SITE_MEMORY]:
                stored = _MEMORY.validate_json(path.read_bytes())
                self._before = stored if stored.made_with == self._now.made_with else self._before

    def record(self, source: Source) -> Record:
        if (key := source.digest + (source.language or "")) not in self._now.records:
            self._now.records[key] = self._before.records.get(key) or source.record()
        return self._now.records[key]

    def add(self, name: str, content: bytes) -> None:
        if self._held(name) == content:
            self._kept.add(name)
        else:
            self._files[name] = [content]

    def add_page(self, name: str, made_from: object, make: Callable[[], bytes]) -> None:
        """`made_from` must spell out, in its repr, all that `make` reads."""
        key = ascii(made_from).encode()
        page = self._held(name)
        if page is None or self._before.seals.get(name) != (seal := _hash(key, page)):
            seal = _hash(key, page := make())
        self._now.seals[name] = seal
        self.add(name, page)

    def write(self) -> None:
        self.add(SITE_MEMORY, _MEMORY.dump_json(self._now))
        self._folder.write(self._files, is_stale=lambda one: one.name not in self._kept)

    def _held(self, name: str) -> bytes | None:
        with suppress(OSError):
            return (self._folder.path / name).read_bytes() if name in self._listed else None
        return None


def _tools(templates: Path | None) -> str:
    """A hash of the code, the templates and the libraries that make pages."""
    code = Path(__file__).parents[3]
    parts = [__version__.encode(), *(version(name).encode() for name in ("altair", "vl-convert-python", "babel"))]
    for folder, pattern in [(code, "*.py"), (OUR_TEMPLATES, "*"), *([(templates, "*")] if templates else [])]:
        for path in sorted(filter(Path.is_file, folder.rglob(pattern))):
            parts += [bytes(path.relative_to(folder)), path.read_bytes()]
    return _hash(*parts)


def _hash(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
