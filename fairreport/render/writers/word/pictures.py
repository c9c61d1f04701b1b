"""Charts, crowds and the logo as PNG, which every word processor draws alike."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from docx.oxml.shape import CT_Inline
from docx.shared import Twips
from PIL import Image, ImageOps

from fairreport.errors import OutputError
from fairreport.render import vega
from fairreport.render.writers.pdf import fonts
from fairreport.render.writers.word.markup import FORBIDDEN, Element, legal, w

# A pixel of a page is 15 twentieths of a point, and is drawn at 240 to the inch.
PIXEL, _SCALE = 15, 2.5
_LOGO_PIXELS = 900


@dataclass(frozen=True)
class Png:
    content: bytes

    def run(self, part: Any, ids: Iterator[int], alt: str, width: float, height: float) -> Element:
        """In a line of text, as large as fits this room. A `part` is the body or a header."""
        link, image = part.get_or_add_image(io.BytesIO(self.content))
        scale = min(width / image.px_width, height / image.px_height)
        size = (Twips(max(1, round(scale * side))) for side in (image.px_width, image.px_height))
        inline = CT_Inline.new_pic_inline(next(ids), link, "picture.png", *size)
        inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        inline.docPr.set("descr", legal(alt))
        return w("r", w("drawing", inline))

    @property
    def width(self) -> float:
        """That of the SVG that it was drawn from."""
        return int.from_bytes(self.content[16:20]) / _SCALE * PIXEL


def drawn(svg: Callable[[], str]) -> Callable[[], Png]:
    """On white, so that it can still be read in Word's dark mode. A worker draws it, and the result waits for that."""
    return _png(lambda: re.sub("<svg[^>]*>", r'\g<0><rect width="100%" height="100%" fill="white"/>', svg(), count=1))


def _png(svg: Callable[[], str]) -> Callable[[], Png]:
    content = vega.png(lambda: FORBIDDEN.sub("", svg()).strip(), _SCALE, fonts()[0][-1].parent)
    return lambda: Png(content.result())


def logo(uri: str) -> Png:
    """Drawn afresh, which leaves behind any names and paths in the file's own properties."""
    kind, _, encoded = uri.partition(",")
    try:
        content = base64.b64decode(encoded)
        if "svg" in kind:
            svg = _self_contained(content)
            return _png(lambda: svg)()
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGBA")
    except (OutputError, ValueError, OSError, SyntaxError, LookupError, Image.DecompressionBombError):
        raise OutputError("The logo could not be drawn in the Word file. Check that [brand] logo opens.") from None
    image.thumbnail((_LOGO_PIXELS, _LOGO_PIXELS))
    image.info.clear()
    image.save(png := io.BytesIO(), "PNG")
    return Png(png.getvalue())


def _self_contained(content: bytes) -> str:
    """An SVG of a modest size, less any reference to a file or an address, which vl-convert would follow."""
    root = ElementTree.fromstring(content)
    for element in root.iter():
        allowed = r"data:image/(png|jpeg);base64,[A-Za-z0-9+/=\s]+" if element.tag.lower().endswith("image") else "#.*"
        for name, value in list(element.items()):
            if name.endswith("href") and not re.fullmatch(allowed, value):
                del element.attrib[name]
    sides = [re.sub(r"[^\d.].*", "", root.get(side, "")) for side in ("width", "height")]
    box = root.get("viewBox") or f"0 0 {sides[0] or 300} {sides[1] or 150}"
    *_, width, height = map(float, box.replace(",", " ").split())
    scale = _LOGO_PIXELS / _SCALE / max(width, height, 1e-9)
    root.attrib |= {"viewBox": box, "width": f"{scale * width}", "height": f"{scale * height}"}
    return ElementTree.tostring(root, "unicode")
