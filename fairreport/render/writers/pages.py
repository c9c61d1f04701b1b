"""Turn a Document into a page, for the screen or for print, with its charts embedded."""

import base64
import re
import secrets
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from fairreport.render import vega
from fairreport.render.charts.drawing import Drawing, drawing_of
from fairreport.render.charts.explorer import explorer_of
from fairreport.render.charts.style import FONT
from fairreport.render.narrative.document import Document, Picture
from fairreport.render.narrow import is_wide, narrowed
from fairreport.render.report import Report
from fairreport.render.writers import pdf
from fairreport.render.writers.html import render

# Vega frames every group with two paths that paint nothing, and the PDF's time follows the number of elements.
_UNPAINTED = re.compile(r'<path class="(?:back|fore)ground"(?![^>]*(?:fill|stroke)=)[^>]*/>')
_UNUSED = re.compile(r' (?:class|role|aria-[a-z]+|pointer-events)="[^"]*"| opacity="1"| transform="translate\(0,0\)"')
_DIGITS = re.compile(r"(\.\d{3})\d+(?![\de])")
# A browser that forces pages dark leaves pictures as they are, so each brings its own background.
_PAPER = '<rect width="100%" height="100%" fill="#fff"/>'
# Where each of a crowd's hundred figures stands: five rows of twenty.
_CROWD = [(11 * column + 2.3, 18 * row + 2.6) for row in range(5) for column in range(20)]


class Pages:
    """Each chart is drawn once, however many pages show it."""

    def __init__(self, report: Report) -> None:
        self.report = report.isolating()
        self._drawings: dict[tuple[object, ...], Drawing | None] = {}
        self._pictures: dict[str, Future[str]] = {}
        self._tickets: dict[tuple[int, bool], str] = {}

    def html(self, document: Document | None = None) -> str:
        """By default, of the report's own Document."""
        document = document or self.report.document(screen=True)
        return self._embedded(self._draft(document, screen=True, explorer_of=partial(explorer_of, self.report)))

    def pdf(self, attachments: Mapping[str, bytes], document: Document | None = None) -> Future[bytes]:
        document = document or self.report.document(screen=False)
        draft = self._draft(document, screen=False, fonts=[face[:3] for face in pdf.fonts()])
        archive, stamp = document.presentation.archive, self.report.stamp
        claim = render(self.report, "pdf-ua.xmp")
        charts = {ticket: picture for ticket, picture in self._pictures.items() if ticket in draft}
        svgs = (_lean(picture.result()) for picture in charts.values())
        options: dict[str, Any] = {
            "stamp": stamp,
            "archive": archive,
            "accessibility_claim": claim,
            "attachments": attachments,
        }
        return pdf.print_page(draft, charts=[*charts], svgs=svgs, **options)

    def _draft(self, document: Document, **values: Any) -> str:
        """The page with a ticket in place of each chart, so that it need not wait for any."""
        values |= {"draw": self._draw, "picture": self._ticket, "is_wide": is_wide, "crowd": self._crowd}
        return render(self.report, "layout.html", document=document, presentation=document.presentation, **values)

    def _embedded(self, draft: str) -> str:
        uris = {ticket: _uri(_lean(picture.result())) for ticket, picture in self._pictures.items()}
        return re.sub(r"chart:[0-9a-f]{32}", lambda match: uris.get(match[0], match[0]), draft)

    def _draw(self, name: str, *subject: Any) -> Drawing | None:
        key = (name, *map(id, subject))
        if key not in self._drawings:
            self._drawings[key] = drawing_of(self.report, name, *subject)
        return self._drawings[key]

    def _ticket(self, drawing: Drawing, narrow: bool = False) -> str:
        if (key := (id(drawing), narrow)) not in self._tickets:
            ticket = self._tickets[key] = f"chart:{secrets.token_hex(16)}"
            self._pictures[ticket] = vega.svg(narrowed(drawing.spec) if narrow else drawing.spec)
        return self._tickets[key]

    def _crowd(self, picture: Picture) -> str:
        return _uri(crowd(self.report, picture))


def crowd(report: Report, picture: Picture) -> str:
    """A hundred figures, as SVG."""
    whole, part = divmod(round(10_000 * picture.share), 100)
    figures = {"filled": _CROWD[:whole], "empty": _CROWD[whole:], "last": _CROWD[whole : whole + bool(part)]}
    level = round(18 * (whole // 20) + 15.7 * (1 - part / 100), 2)
    return render(report, "crowd.svg", colour=report.shade(picture.group), level=level, **figures)


def _lean(svg: str) -> str:
    """The same picture in half the bytes. Only tags are touched, since the text between them holds the user's names."""
    font = f' font-family="{FONT}"'
    is_bare: list[bool] = []

    def tag(match: re.Match[str]) -> str:
        kept = _DIGITS.sub(r"\1", _UNUSED.sub("", match[0])).replace(font, "")
        if kept == "</g>":
            return "" if is_bare.pop() else kept
        if re.fullmatch("<g( .*[^/])?>", kept):
            is_bare.append(kept == "<g>")
        return "" if kept in ("<g>", "<g/>") else kept

    return re.sub(r"<[^>]+>", tag, _UNPAINTED.sub("", svg)).replace("<g ", f"{_PAPER}<g{font} ", 1)


def _uri(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.strip().encode()).decode()
