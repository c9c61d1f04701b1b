"""Recognise our files where no manifest lists them: release 0.1.0 kept none, and a copy can leave it behind.

Such a file counts as unedited only if it has the very shape that it was written in.
"""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic_core import from_json, to_json

from fairreport.errors import InputError
from fairreport.output import Owner, Written, digest_of
from fairreport.render.writers.stamp import format_1_stamp, stamp_in, stamp_of
from fairreport.results.stored import load

SITE_MEMORY = ".fairreport-site.json"
_STORED: dict[str, Owner] = {"audit.json": "audit", "comparison.json": "comparison"}
# A report's files were written together, so text that is this much newer than its JSON has been saved again.
_TOGETHER_SECONDS = 60
_PAGE = re.compile(
    rb'<!DOCTYPE html>\n<html lang="en">\n<head>\n.*?"fairreport:[0-9a-f]{16}".*</main>\n(<script.*</script>\n)?'
    rb"</body>\n</html>\n?",
    re.S,
)
# The card's lines after its front matter, less the empty ones.
_CARD = re.compile(
    rb"<!-- Written by fairreport .* -->\n# Model card: .*\n(\*\*.*\*\*\n)?## Model Details\n(- \*\*.*\n){3}"
    rb"## Bias, Risks, and Limitations\n\*\*.*\*\*\n.*\n(- .*\n)*.*\n### Recommendations\n\*\*.*\n"
    rb"## Evaluation\n### Testing Data, Factors & Metrics\n(- \*\*.*\n){4}### Results\nEach cell .*\n"
    rb"(#### By .*\n(\|.*\|\n)+(Suppressed, .*\n)?)*"
)


def in_report(folder: Path, listed: Collection[str]) -> Iterator[Written]:
    """The unlisted files of an audit or a comparison, or a site's index, each with the stamp of its result."""
    unlisted = list(_marked(folder, listed))
    for one in unlisted:
        stamp = one.stamp
        with suppress(InputError):
            result = load(folder / ("comparison.json" if one.owner == "comparison" else "audit.json"))
            # Only a page or a PDF says which result it is of. Any other file is taken to be of the one beside it.
            stamp = stamp_of(result) if stamp in ("", format_1_stamp(result)) else stamp
        yield replace(one, stamp=stamp)


def in_site(folder: Path, listed: Collection[str]) -> Iterator[Written]:
    """Only a folder that a model's page links to is the site's: any other may hold someone's own audit."""
    yield from (replace(one, stamp=None) for one in _marked(folder, listed))
    if SITE_MEMORY not in listed and (folder / SITE_MEMORY).is_file():
        yield Written(SITE_MEMORY, "site", digest_of(folder / SITE_MEMORY))
    for page in folder.glob("models/*/index.html"):
        if page.is_file() and _owner_of_page(content := page.read_bytes()) == "site":
            links = re.findall(r'<a href="([a-z0-9-]+)/index\.html"', content.decode(errors="replace"))
            for place in (page.parent, *(page.parent / link for link in links)):
                below = place.relative_to(folder).as_posix()
                known = [name for name in _SHAPES if f"{below}/{name}" in listed]
                copies = (
                    one for one in _marked(place, known) if one.name in ("index.html", "report.pdf", "audit.json")
                )
                yield from (Written(f"{below}/{one.name}", "site", one.sha256) for one in copies)


def _marked(folder: Path, listed: Collection[str]) -> Iterator[Written]:
    stored = next((folder / name for name in _STORED if (folder / name).is_file()), None)
    owner = _STORED[stored.name] if stored else "audit"
    for name, is_unedited in _SHAPES.items():
        path = folder / name
        if name in listed or not path.is_file() or (unedited := is_unedited(content := path.read_bytes())) is None:
            continue
        if path.suffix in (".html", ".md") and stored:
            unedited &= path.stat().st_mtime < stored.stat().st_mtime + _TOGETHER_SECONDS
        # The page comes before the PDF and the workbook, which do not say whether they are of a comparison.
        whose = _owner_of_page(content) if name == "index.html" else None
        owner = whose if whose in ("audit", "comparison") else owner
        whose = whose or _STORED.get(name) or ("audit" if name == "model-card.md" else owner)
        yield Written(name, whose, digest_of(path) if unedited else None, stamp_in(content))


def _owner_of_page(content: bytes) -> Owner | None:
    if _page(content) is None:
        return None
    if re.search(rb'<a href="(models/[^"]+|\.\./\.\.)/index\.html"', content):
        return "site"
    return "comparison" if b'aria-labelledby="changes"' in content else "audit"


def _json(content: bytes) -> bool | None:
    with suppress(ValueError, LookupError, TypeError):
        stored = from_json(content)
        if {"created", "version"} <= set(stored["provenance"]) and stored["kind"] in ("decisions", "amounts"):
            return stored["format"] == 1 and to_json(stored, indent=1) + b"\n" == content.replace(b"\r", b"")
    return None


def _page(content: bytes) -> bool | None:
    is_ours = b'name="generator" content="fairreport' in content
    return bool(_PAGE.fullmatch(content.replace(b"\r", b""))) if is_ours else None


def _pdf(content: bytes) -> bool | None:
    """A program that annotates or signs a PDF adds a second ending, or writes the first in its own way."""
    ending = re.search(rb"/ID \[\(fairreport:[0-9a-f]+\) \([0-9a-f]{32}\)\]", content)
    is_whole = content.count(b"\n%%EOF") == 1 and content.endswith(b"%%EOF\n")
    # It keeps the identifier, though perhaps escaped or in hexadecimal.
    is_ours = re.search(rb"/ID ?\[ ?(\(fairreport|<%b)" % b"fairreport".hex().encode(), content, re.I)
    return bool(ending) and is_whole if is_ours else None


def _card(content: bytes) -> bool | None:
    head, mark, rest = content.replace(b"\r", b"").partition(b"<!-- Written by fairreport")
    has_own_head = head.startswith(b"---\ntags:\n- fairness\nmodel-index: [\n") and head.endswith(b"\n  ]\n---\n")
    return has_own_head and bool(_CARD.fullmatch(re.sub(rb"\n+", b"\n", mark + rest + b"\n"))) if mark else None


def _workbook(content: bytes) -> bool | None:
    """Any program that saves a workbook notes the time, or its own name."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(content)) as book:
        if b"Written by fairreport" in (core := book.read("docProps/core.xml")):
            is_first_save = len(set(re.findall(rb"\d{4}-\d\d-\d\dT[\d:]+Z", core))) == 1
            is_undated = {member.date_time[0] for member in book.infolist()} == {1980}
            return is_first_save and is_undated and b"<AppVersion>12.0000<" in book.read("docProps/app.xml")
    return None


def _word(content: bytes) -> bool | None:
    """A word processor keeps the stamp in the properties, at most, and not as the archive's comment."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if stamp := stamp_in(archive.read("docProps/core.xml")):
            return archive.comment == stamp.encode() and {one.date_time[0] for one in archive.infolist()} == {1980}
    return None


# Each says whether a file is unedited, or gives None if it is not ours.
_SHAPES: dict[str, Callable[[bytes], bool | None]] = {
    "audit.json": _json,
    "comparison.json": _json,
    "index.html": _page,
    "report.pdf": _pdf,
    "report.docx": _word,
    "model-card.md": _card,
    "tables.xlsx": _workbook,
}
