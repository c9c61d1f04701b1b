"""All that reaches inside WeasyPrint, where it has no option. It runs in a worker, away from any other user."""

import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any
from xml.etree import ElementTree

# With those of the font, every property that WeasyPrint reads to find where a line ends.
_LINE_PROPERTIES = (
    *("direction", "white_space", "overflow_wrap", "word_break", "letter_spacing", "word_spacing", "tab_size"),
    *("hyphens", "hyphenate_character", "hyphenate_limit_chars", "hyphenate_limit_zone"),
    *("font_kerning", "text_decoration_line"),
)
# A word or figure that cannot be broken, and after which a line can end. The narrowest line holds just that.
_PLAIN_WORD = re.compile(r"(\(?(?:[A-Za-z]+|\d+(?:[.,]\d+)*%?)[.,:;)]?)(?: (?=[A-Za-z\d(])|\Z)", re.ASCII)


class _Unsplit(str):
    """Text that counts as a single letter."""

    def __iter__(self) -> Iterator[str]:
        yield str(self)


def awaited_pictures(urls: Sequence[str], next_svg: Callable[[], str], fonts: Any) -> dict[str, Any]:
    """A cache of pictures that arrive in this order. Each is waited for only when the layout reaches it."""
    from weasyprint.images import SVGImage
    from weasyprint.svg import SVG

    arrived: list[str] = []

    class Awaited(SVGImage):
        def __init__(self, place: int) -> None:
            self._place, self._base_url, self._context = place, urls[place], None

        @cached_property
        def _svg(self) -> Any:
            arrived.extend(next_svg() for _ in range(len(arrived), self._place + 1))
            return SVG(ElementTree.fromstring(arrived[self._place]), self._base_url, fonts, None)

    return {url: Awaited(place) for place, url in enumerate(urls)}


def watch_pictures(pictures: Mapping[str, Any]) -> set[str]:
    """Prepare the SVG pictures in a rendered document's cache, and return the set of broken pictures.

    WeasyPrint only logs them. The set is complete once the PDF has been written.
    """
    broken = {url for url, image in pictures.items() if image is None and url.startswith("data:")}

    def watch(url: str, svg: Any) -> None:
        def draw(*arguments: Any) -> None:
            broken.add(url)
            _keep_words_whole(svg.tree)
            type(svg).draw(svg, *arguments)
            broken.remove(url)

        svg.draw = draw

    for url, image in pictures.items():
        if hasattr(image, "_svg"):
            watch(url, image._svg)
    return broken


def _keep_words_whole(node: Any) -> None:
    """WeasyPrint sets SVG text a letter at a time, which is slow, reverses Arabic and breaks Indic scripts."""
    if node.text:
        node._etree_node.text = _Unsplit(node.text)
    for child in node:
        _keep_words_whole(child)


@contextmanager
def measuring_once() -> Iterator[None]:
    """WeasyPrint measures a cell's text at its narrowest, at its widest and in its place, and many cells are alike."""
    from weasyprint.layout import inline, preferred
    from weasyprint.text.line_break import _font_style_cache_key, can_break_text, split_first_line

    looks: dict[int, tuple[str, Any]] = {}
    lines: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def measured(text: str, style: Any, context: Any, room: Any, spacing: float, **options: bool) -> tuple[Any, ...]:
        if id(style) not in looks:
            # The style is kept, so that no other can take its id.
            look = _font_style_cache_key(style, include_size=True) + str([style[name] for name in _LINE_PROPERTIES])
            looks[id(style)] = look, style
        words = (text, looks[id(style)][0], spacing)
        if room == 0 and options.get("minimum") and _breaks_at_spaces(style) and (word := _PLAIN_WORD.match(text)):
            layout, length, _, *sizes = measured(word[1], style, context, None, spacing)
            return layout, length, word.end() if word.end() < len(text) else None, *sizes
        if room and words in lines:
            _, _, next_line, width, _, _ = lines[words]
            if next_line is None and width + 1 < room:
                return lines[words]
        key = words if room is None else (*words, room, *options.items())
        if key not in lines:
            lines[key] = split_first_line(text, style, context, room, spacing, **options)
        return lines[key]

    def placed(text: str, style: Any, context: Any, room: Any, spacing: float, **options: bool) -> tuple[Any, ...]:
        shared, *sizes = measured(text, style, context, room, spacing, **options)
        layout = object.__new__(type(shared))
        vars(layout).update(vars(shared), max_width=room)
        return layout, *sizes

    inline.split_first_line, preferred.split_first_line = placed, measured
    inline.can_break_text = preferred.can_break_text = cache(can_break_text)
    try:
        yield
    finally:
        for module in (inline, preferred):
            module.split_first_line, module.can_break_text = split_first_line, can_break_text


def _breaks_at_spaces(style: Any) -> bool:
    how = style["white_space"], style["word_break"], style["hyphens"]
    return how == ("normal", "normal", "manual") and style["overflow_wrap"] != "anywhere"


def declare_also(document: Any, claim: str) -> None:
    """Add a claim to the PDF's metadata, in which WeasyPrint declares one standard at a time."""
    declare = document.metadata.generate_rdf_metadata
    document.metadata.generate_rdf_metadata = lambda *standard: declare(*standard).replace(
        b"</rdf:RDF>", claim.encode() + b"</rdf:RDF>"
    )


def compress_once(_document: Any, pdf: Any) -> None:
    """pydyf would compress each stream twice, at the slowest level."""
    from pydyf import _to_bytes

    for one in pdf.objects:
        if getattr(one, "compress", False):
            one.stream, one.compress = [zlib.compress(b"\n".join(map(_to_bytes, one.stream)))], False
            one.extra["Filter"] = "/FlateDecode"


@contextmanager
def own_fonts() -> Iterator[Any]:
    """A document's fonts. WeasyPrint would remove its copies of them only if the collector reached them."""
    from weasyprint.text.fonts import FontConfiguration

    fonts = FontConfiguration()
    try:
        yield fonts
    finally:
        if fonts._folder:
            shutil.rmtree(fonts._folder, ignore_errors=True)


def missing_characters(document: Any) -> list[str]:
    """The characters of a written document that no font has."""
    return sorted({chr(code) for font in document.fonts.values() for code in font.missing})
