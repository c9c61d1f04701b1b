"""Blocks as lines of plain text, for the terminal."""

import re
from collections.abc import Iterable, Iterator

from fairreport.render.narrative import document as d
from fairreport.render.narrative.wording import Wording


def lines(boxes: Iterable[d.Box], wording: Wording) -> list[str]:
    """A line for each paragraph and item, and an empty one between boxes."""
    return [printable(line).strip() for box in boxes for line in ("", *_lines(box, wording))][1:]


def printable(text: str) -> str:
    """On one line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", re.sub(r"\s+", " ", text))


def _lines(box: d.Box, wording: Wording) -> Iterator[str]:
    for block in box.blocks:
        match block:
            case d.Paragraph():
                yield wording.text(block.text)
            case d.Items(paragraphs):
                yield from (f"- {wording.text(one.text)}" for one in paragraphs)
            case _:
                raise TypeError(f"Plain text has no form for {type(block).__name__}.")
