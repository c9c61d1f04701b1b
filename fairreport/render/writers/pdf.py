"""Print a page to a tagged PDF, with any data attached. Nothing is fetched but data: URLs."""

import contextlib
import io
import platform
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from fairreport.errors import OutputError
from fairreport.render.worker import Workers, next_item
from fairreport.render.writers.weasyprint_internals import (
    awaited_pictures,
    compress_once,
    declare_also,
    measuring_once,
    missing_characters,
    own_fonts,
    watch_pictures,
)

_INSTALL_PANGO = {
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "alpine": "apk add pango font-dejavu",
    "arch": "sudo pacman -S pango",
    "Darwin": "brew install pango",
    "Windows": "pacman -S mingw-w64-ucrt-x86_64-pango (in MSYS2)",
}
_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "FULLWIDTH", "HALFWIDTH", "IDEOGRAPHIC")


def fonts() -> list[tuple[str, int, str, Path]]:
    """Family, weight, URI and file of the faces that make the PDF look the same on every machine.

    The URI only names the file, since a style sheet that held it would take half a second to parse.
    """
    from font_source_sans_pro import font_files_ttf as sans
    from font_source_serif_pro import font_files_ttf as serif

    faces = [
        ("Source Sans Pro", 400, sans["SourceSansPro"]),
        ("Source Sans Pro", 600, sans["SourceSansProSemibold"]),
        ("Source Serif Pro", 600, serif["SourceSerifProSemibold"]),
    ]
    return [(family, weight, f"data:,font-{n}", Path(file)) for n, (family, weight, file) in enumerate(faces)]


def load() -> None:
    """Import WeasyPrint, which is slow, and needs Pango."""
    try:
        import weasyprint  # noqa: F401
    except OSError:
        raise OutputError(
            f"The PDF needs the Pango library. Install it with: {_install_line()}\n"
            "Then `fairreport render` makes the PDF from audit.json."
        ) from None


PRINTER = Workers("WeasyPrint could not make the PDF", load)


def print_page(
    html: str,
    *,
    stamp: str,
    archive: bool,
    accessibility_claim: str,
    attachments: Mapping[str, bytes],
    charts: Sequence[str] = (),
    svgs: Iterable[str] = (),
) -> Future[bytes]:
    """`charts` are addresses in the page, and `svgs` their pictures, which may be drawn while it is laid out."""
    claim = accessibility_claim if archive else None
    return PRINTER.submit(_printed, html, stamp, claim, attachments, charts, later=svgs)


def _printed(
    html: str, stamp: str, archive_claim: str | None, attachments: Mapping[str, bytes], charts: Sequence[str] = ()
) -> bytes:
    load()
    import weasyprint

    about = {"description": "Every figure in this report", "relationship": "Data"}
    data = [weasyprint.Attachment(file_obj=io.BytesIO(file), name=name, **about) for name, file in attachments.items()]
    with own_fonts() as faces, measuring_once():
        pictures = awaited_pictures(charts, next_item, faces)
        document = weasyprint.HTML(string=html, url_fetcher=_fetcher(weasyprint)).render(faces, cache=pictures)
        broken = watch_pictures(pictures)
        if archive_claim is not None:
            declare_also(document, archive_claim)
        pdf = document.write_pdf(
            pdf_variant="pdf/ua-1" if archive_claim is None else "pdf/a-3a",
            pdf_identifier=stamp.encode(),
            attachments=data,
            finisher=compress_once,
        )
    if missing := missing_characters(document):
        fonts = " and ".join(dict.fromkeys(map(_font_for, missing)))
        named = ", ".join(f"U+{ord(character):04X}" for character in missing[:5])
        raise OutputError(f"No installed font has {named}, so the PDF would show empty boxes. Install {fonts}.")
    if broken:
        raise OutputError("A picture could not be drawn in the PDF. If [brand] has a logo, check that it opens.")
    return pdf


def _fetcher(weasyprint: Any) -> Any:
    files = {uri: file for _, _, uri, file in fonts()}

    class Fetcher(weasyprint.URLFetcher):
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in files:
                return weasyprint.urls.URLFetcherResponse(url, files[url].read_bytes())
            return super().fetch(url, headers)

    return Fetcher(allowed_protocols=["data"])


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0].partition("-")[0]
    if script in _EAST_ASIAN:
        return "Noto Sans CJK (on Debian, fonts-noto-cjk)"
    if unicodedata.category(character)[0] in "LM":
        return f"Noto Sans {script.title()} (on Debian, fonts-noto-core)"
    return "Noto Sans Symbols and Noto Color Emoji (on Debian, fonts-noto-core and fonts-noto-color-emoji)"


def _install_line() -> str:
    systems = [platform.system()]
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    known = [_INSTALL_PANGO[system] for system in systems if system in _INSTALL_PANGO]
    return known[0] if known else "your system's package manager (the package is usually called pango)"
