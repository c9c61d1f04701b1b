"""All that reaches inside WeasyPrint, where it has no option. Each patch touches one document, never a class."""

import re
import shutil
import weakref
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

# Combining marks, the joiner, and the scripts that run right to left or whose letters change beside each other.
_SHAPED = re.compile("[\u0300-\u036f\u0590-\u109f\u1780-\u1cff\u200d\ufb1d-\ufdff\ufe70-\ufefc]")


class _Unsplit(str):
    """Text that counts as a single letter."""

    def __iter__(self) -> Iterator[str]:
        yield str(self)


def watch_pictures(cache: Mapping[str, Any]) -> set[str]:
    """Prepare the SVG pictures in a rendered document's cache, and return the set of broken pictures.

    WeasyPrint only logs them. The set is complete once the PDF has been written.
    """
    broken = {url for url, image in cache.items() if image is None and url.startswith("data:")}

    def watch(url: str, svg: Any) -> None:
        def draw(*arguments: Any) -> None:
            broken.add(url)
            _keep_words_whole(svg.tree)
            type(svg).draw(svg, *arguments)
            broken.remove(url)

        svg.draw = draw

    for url, image in cache.items():
        if hasattr(image, "_svg"):
            watch(url, image._svg)
    return broken


def _keep_words_whole(node: Any) -> None:
    """WeasyPrint sets SVG text a letter at a time, which reverses Arabic and Hebrew and breaks Indic scripts."""
    if _SHAPED.search(node.text or ""):
        node._etree_node.text = _Unsplit(node.text)
    for child in node:
        _keep_words_whole(child)


def declare_also(document: Any, claim: str) -> None:
    """Add a claim to the PDF's metadata, in which WeasyPrint declares one standard at a time."""
    declare = document.metadata.generate_rdf_metadata
    document.metadata.generate_rdf_metadata = lambda *standard: declare(*standard).replace(
        b"</rdf:RDF>", claim.encode() + b"</rdf:RDF>"
    )


def compress_attachments(_document: Any, pdf: Any) -> None:
    """pydyf would compress each twice, at the slowest level, which takes seconds for a large audit."""
    for one in pdf.objects:
        if getattr(one, "extra", {}).get("Type") == "/EmbeddedFile" and one.compress:
            one.stream, one.compress = [zlib.compress(*one.stream)], False
            one.extra["Filter"] = "/FlateDecode"


def remove_fonts_at_exit(document: Any) -> None:
    """WeasyPrint removes its copies of the fonts only if the collector reaches them."""
    if folder := document.font_config._folder:
        weakref.finalize(document.font_config, shutil.rmtree, folder, ignore_errors=True)


def missing_characters(document: Any) -> list[str]:
    """The characters of a written document that no font has."""
    return sorted({chr(code) for font in document.fonts.values() for code in font.missing})
