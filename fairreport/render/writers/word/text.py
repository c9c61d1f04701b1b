"""Messages as Word's runs, in the character styles of templates/word/styles.xml."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from docx.oxml.ns import qn

from fairreport.render.names import RIGHT_TO_LEFT
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.wording import TextRun, Wording
from fairreport.render.writers.word.markup import Element, bookmark_name, run, w

_STYLES = {
    "b": "Strong",
    "small": "Small",
    "quiet": "Small",
    "label": "Label",
    "big": "LargeFigure",
    "outside": "Outside",
    "failed": "Outside",
    "inconclusive": "Inconclusive",
    "within": "Within",
    "passed": "Within",
    "not_assessable": "NotAssessed",
    "not_checked": "NotAssessed",
}
_LETTER = RIGHT_TO_LEFT.pattern
# Wording isolates each name. Figures and brackets go with the letters beside them, as far as the name's ends.
_NEUTRAL = r"(?:(?![\u2068\u2069])[\W\d_])*"
_STRETCH = re.compile(rf"((?:\u2068{_NEUTRAL})?{_LETTER}(?:{_NEUTRAL}{_LETTER})*(?:{_NEUTRAL}\u2069)?)")


@dataclass(frozen=True)
class Text:
    wording: Wording

    def runs(self, text: m.Argument, style: str | None = None) -> list[Element]:
        return self.of_parts(self.wording.runs(text), style)

    def of_parts(self, parts: Iterable[TextRun], style: str | None = None) -> list[Element]:
        return [one for part in parts for one in self._run(part, style)]

    def _run(self, part: TextRun, style: str | None) -> Iterable[Element]:
        match part:
            case str():
                return _plain(part, style)
            case m.Styled(text, hints):
                return self.runs(text, next((_STYLES[one] for one in hints.split() if one in _STYLES), style))
            case m.Link(text, address) if address.startswith("#"):
                return [w("hyperlink", *self.runs(text, "Hyperlink"), anchor=bookmark_name(address[1:]))]
            case m.LineBreak():
                return [w("r", w("br"))]
            case m.Badge():
                return _plain(self.wording.text(part).replace(" ", "\N{NO-BREAK SPACE}", 1), _STYLES[part.verdict])
        raise TypeError(f"Word has no form for {part!r}.")


def is_right_to_left(text: str) -> bool:
    """By its first letter, as a browser decides."""
    return next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L") != "L"


def as_right_to_left(paragraph: Element) -> None:
    """Word takes no paragraph's direction from its letters."""
    properties = paragraph.get_or_add_pPr()
    properties.insert_element_before(w("bidi"), "w:spacing", "w:ind", "w:jc")
    for words in paragraph.iter(qn("w:t")):
        words.text = re.sub("[\u200e\u200f]", "", words.text)
        if words.text and not any(map(str.isalpha, words.text)):
            words.getparent().get_or_add_rPr().get_or_add_rtl()


def _plain(text: str, style: str | None) -> Iterator[Element]:
    """Word has to be told which runs go from right to left. Other programs go by the marks around them."""
    text = re.sub("\u2068([^\u2068\u2069]*)\u2069", lambda name: name[0 if is_right_to_left(name[1]) else 1], text)
    for place, piece in enumerate(_STRETCH.split(text)):
        if place % 2:
            piece = re.sub(rf"\u2068(?!{_LETTER})|(?<!{_LETTER})\u2069", "\N{RIGHT-TO-LEFT MARK}", piece)
        elif place:
            piece = "\N{LEFT-TO-RIGHT MARK}" + piece.removeprefix("\N{LEFT-TO-RIGHT MARK}")
        if piece:
            yield run(piece, w("rStyle", val=style) if style else None, w("rtl") if place % 2 else None)
