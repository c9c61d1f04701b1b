"""The paragraphs and lists of a text that the user typed. Nothing else in it is markup."""

import re
from dataclasses import dataclass
from itertools import accumulate, groupby

from fairreport.render.narrative import document as d
from fairreport.render.narrative.messages import LineBreak, Part, Prose, Verbatim

_MARKER = re.compile(r"(?:(?P<bullet>[-*•])|(?P<number>\d{1,2})[.)]|\(?[a-z]\)|\((?:\d{1,2}|[ivx]+)\))\s+")


@dataclass
class _Entry:
    """A paragraph or an item. `lines` are its own text, and then any items that are indented under it."""

    indent: int
    marker: re.Match[str] | None
    lines: list[str]

    @property
    def kind(self) -> str | None:
        return self.marker.lastgroup if self.marker else None

    def paragraph(self, listed: bool) -> d.Paragraph:
        first, *rest = self.lines
        parts: list[Part] = [Verbatim(first[self.marker.end() :] if listed and self.marker else first)]
        parts += (part for line in rest for part in (LineBreak(), Verbatim(line)))
        return d.Paragraph(tuple(parts))


def blocks(text: str) -> list[d.Paragraph | d.Items]:
    """Numbers that do not count up from 1 may be references, so they stay as typed."""
    found: list[d.Paragraph | d.Items] = []
    every = _entries(text)
    # Each number 1 starts a list of its own.
    starts = accumulate(
        one.kind == "number" and one.marker is not None and one.marker["number"] == "1" for one in every
    )
    for (kind, _), group in groupby(every, lambda entry: (entry.kind, next(starts))):
        entries = list(group)
        numbers = [int(one.marker["number"] or 0) for one in entries if one.marker]
        if kind == "bullet" or (kind and numbers == list(range(1, len(entries) + 1))):
            found.append(d.Items(tuple(one.paragraph(listed=True) for one in entries), kind == "number"))
        else:
            found += (one.paragraph(listed=False) for one in entries)
    return found


def statement(text: str) -> Prose | Verbatim:
    """For a table's cell."""
    found = tuple(blocks(text))
    return Prose(text, found) if found and "\n" in text.strip() else Verbatim(text)


def _entries(text: str) -> list[_Entry]:
    """An empty line ends a paragraph. Any other line that starts no item goes on from the one before."""
    entries: list[_Entry] = []
    is_open = False
    for line in text.expandtabs(4).splitlines():
        words, indent = line.strip(), len(line) - len(line.lstrip())
        marker = _MARKER.match(words)
        if marker and entries and entries[-1].marker and indent > entries[-1].indent + 1:
            entries[-1].lines.append(words)
        elif words and (marker or not is_open):
            entries.append(_Entry(indent, marker, [words]))
        elif words:
            entries[-1].lines[-1] += f" {words}"
        is_open = bool(words)
    return entries
