"""WordprocessingML's elements. Text enters a document only through `run` and `legal`, so it is never markup."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

Element: TypeAlias = Any

# By XML, or as good as.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Word prints some of these marks of direction as boxes, and others would reverse our own words.
_DIRECTIONS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_BREAKS = re.compile("[\t-\r\x1c-\x1f\x85\u2028\u2029]+")


def w(tag: str, *children: Element | None, **attributes: object) -> Element:
    """An element. Word insists on the schema's order of children."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    element.extend(child for child in children if child is not None)
    return element


def legal(text: str) -> str:
    return _DIRECTIONS.sub("", FORBIDDEN.sub("", _BREAKS.sub(" ", text)))


def run(text: str, *look: Element | None, tag: str = "t") -> Element:
    words = w(tag)
    words.text = legal(text)
    words.set(qn("xml:space"), "preserve")
    properties = w("rPr", *look)
    return w("r", properties if len(properties) else None, words)


def paragraph(style: str, content: Iterable[Element], *look: Element | None) -> Element:
    return w("p", w("pPr", w("pStyle", val=style), *look), *content)


def keep_with_next(element: Element) -> None:
    """Of a paragraph, or of all those in a table's row."""
    for one in element.iter(qn("w:p")):
        one.get_or_add_pPr().keepNext_val = True


def field(code: str, shown: Iterable[Element] = ()) -> list[Element]:
    """What Word works out, such as a page's number. The last run closes it."""
    begin, separate, end = (w("r", w("fldChar", fldCharType=kind)) for kind in ("begin", "separate", "end"))
    return [begin, run(f" {code} ", tag="instrText"), separate, *shown, end]


def bookmark_name(anchor: str) -> str:
    """Word allows 40 letters, digits and underscores."""
    return f"{re.sub('[^A-Za-z0-9]', '_', 'to_' + anchor)[:31]}_{hashlib.sha256(anchor.encode()).hexdigest()[:8]}"
