"""WeasyPrint sets a chart's text one letter at a time, which reverses Arabic and Hebrew and breaks Indic scripts."""

import contextlib
import re
from collections.abc import Iterator

# Combining marks, the joiner, and the scripts that run right to left or whose letters change beside each other.
_SHAPED = re.compile("[\u0300-\u036f\u0590-\u109f\u1780-\u1cff\u200d\ufb1d-\ufdff\ufe70-\ufefc]")


class _Unsplit(str):
    """Text that counts as a single letter."""

    def __iter__(self) -> Iterator[str]:
        yield str(self)


@contextlib.contextmanager
def whole_words(html: str) -> Iterator[None]:
    """While this page is printed, have such text set whole. WeasyPrint has no option for it, so this reaches inside."""
    if not _SHAPED.search(html):
        yield
        return
    from weasyprint.svg import Node

    original = Node.text
    Node.text = property(lambda node: _Unsplit(text) if _SHAPED.search((text := original.fget(node)) or "") else text)
    try:
        yield
    finally:
        Node.text = original
