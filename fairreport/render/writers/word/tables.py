"""Word's tables. A word processor keeps the widths that it is given, so they are worked out here."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from docx.oxml.ns import qn
from docx.shared import Twips

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.writers.word.markup import Element, keep_with_next, legal, paragraph, w
from fairreport.render.writers.word.text import Text

# Lengths are in twentieths of a point. These two follow templates/word/styles.xml.
_PADDING = 140
_EM, _DENSE_EM = 190, 160
_TINT = "F1F4F8"


@dataclass(frozen=True)
class Tables:
    """`prose` gives the paragraphs of a user's longer text, in a style."""

    text: Text
    width: int
    prose: Callable[[m.Prose, str], Iterable[Element]]

    def table(self, block: d.TableBlock, colour: str | None) -> Element:
        hints = block.style.split()
        em = _DENSE_EM if "dense" in hints else _EM
        rows = [d.Row(block.headings), *block.rows]
        cells = [
            [self._cell(block, row, place, column) for column in range(len(row.cells))]
            for place, row in enumerate(rows)
        ]
        columns = list(zip(*cells, strict=True))
        width = round(self.width * (0.7 if {"narrow", "matrix"} & set(hints) else 1))
        widths = _shared([[one for cell in column for one in cell] for column in columns], em, width)
        if "matrix" in hints:
            widths = [round(width * share) for share in (0.44, 0.28, 0.28)]
        for (_, *body), room in zip(columns, widths, strict=True):
            _align_beside([one for cell in body for one in cell], room - _PADDING, em)
        table = grid("ReportTable", widths, cells, self.text.wording.text(block.caption))
        for place, (row, element) in enumerate(zip(rows, table.tr_lst, strict=True)):
            # A short table stays on one page, and a long one leaves no row alone.
            heads_others = place in (0, 1, len(rows) - 2) or ("tests" in hints and "chosen" in row.style)
            if place < len(rows) - 1 and (heads_others or "unbroken" in hints or not block.is_long):
                keep_with_next(element)
            if "blank" in row.style.split():
                element.trPr.insert(1, w("trHeight", val=560))
            for column, cell in enumerate(element.tc_lst):
                if colour and not place:
                    cell.tcPr.append(w("tcBorders", w("top", val="single", sz=18, color=colour[1:])))
                if "chosen" in row.style.split() or ("matrix" in hints and (place, column) in ((1, 2), (2, 1))):
                    cell.tcPr.append(w("shd", val="clear", color="auto", fill=_TINT))
        return table

    def _cell(self, block: d.TableBlock, row: d.Row, place: int, column: int) -> list[Element]:
        hints = set(block.style.split())
        is_words = not column or "prose" in hints or ("questions" in hints and column == len(row.cells) - 1)
        style, size = "TableText" if is_words else "TableFigure", "Dense" * ("dense" in hints)
        strong = "Strong" if not place or {"lead", "total"} & set(row.style.split()) else None
        paragraphs: list[Element] = []
        line: list[Element] = []
        for part in self.text.wording.runs(row.cells[column]):
            if isinstance(part, m.Link) and not place:
                # A heading that links to the glossary looks like any other.
                (link,), (plain,) = self.text.of_parts([part]), self._cell(block, d.Row((part.text,)), 0, 0)
                link[:] = plain.r_lst
                line.append(link)
                continue
            if isinstance(part, m.Prose):
                paragraphs += [paragraph(size + style, line)] if line else []
                paragraphs += self.prose(part, size + "TableText")
                line = []
                continue
            # Small print goes under a figure or a heading, or else beside it, and follows a row's name.
            if isinstance(part, m.Styled) and part.style == "small" and line and (column or not place):
                if line[-1].text == " ":
                    line.pop()
                line.append(w("r", w("tab" if place and hints & {"beside", "matrix"} else "br")))
            line += self.text.of_parts([part], strong)
        if is_words and column and "questions" in hints:
            return [paragraph(style, line, w("ind", left=_PADDING))]
        return [*paragraphs, paragraph(size + style, line)] if line or not paragraphs else paragraphs


def grid(style: str, widths: Sequence[int], rows: Sequence[Sequence[list[Element]]], title: str = "") -> Element:
    """With a title it holds data, and its first row is repeated on each page. Without, it only lays things out."""
    look = w(
        "tblPr",
        w("tblStyle", val=style),
        w("tblW", w=sum(widths), type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblLook", val="0620" if title else "0600", firstRow=int(bool(title)), noHBand=1, noVBand=1),
        w("tblCaption", val=legal(title)[:255]) if title else None,
    )
    table = w("tbl", look, w("tblGrid", *(w("gridCol", w=width) for width in widths)))
    for place, row in enumerate(rows):
        cells = [
            w("tc", w("tcPr", w("tcW", w=width, type="dxa")), *cell) for width, cell in zip(widths, row, strict=True)
        ]
        # A row that may be taller than a page has to be allowed to break.
        is_short = all(
            sum(_length(one.text) for one in cell) * _EM < 12 * width for width, cell in zip(widths, row, strict=True)
        )
        is_heading = title and not place
        table.append(
            w("tr", w("trPr", w("cantSplit") if is_short else None, w("tblHeader") if is_heading else None), *cells)
        )
    return table


def _shared(columns: Sequence[Sequence[Element]], em: int, width: int) -> list[int]:
    """As a browser does: each column gets room for its longest word, and the rest goes to those that would wrap."""
    least, most = [], []
    for heading, *body in columns:
        padding = _PADDING + (heading.pPr.ind_left or 0) // Twips(1)
        lines = [line for one in body for line in _lines(one)]
        words = [word for one in (heading, *body) for line in one.text.split("\n") for word in line.split(" ")]
        # A figure with its range, or a short phrase, stays on one line. A hash need not.
        whole = [line for line in lines if line < 10]
        least.append(padding + em * min(max([1, *whole, *(1.1 * _length(word) for word in words)]), 13))
        most.append(max(least[-1], padding + em * min(max(lines + _lines(heading)), 60)))
    if not sum(least) < width < sum(most):
        wanted = least if width <= sum(least) else most
        return [round(one * width / sum(wanted)) for one in wanted]
    share = (width - sum(least)) / (sum(most) - sum(least))
    return [round(low + share * (high - low)) for low, high in zip(least, most, strict=True)]


def _align_beside(paragraphs: Sequence[Element], room: int, em: int) -> None:
    """Where small print stands beside figures, tab stops keep both in line."""
    beside = [_length(one.text.partition("\t")[2]) for one in paragraphs if "\t" in one.text]
    for one in paragraphs if beside else ():
        stops = (max(room - round(em * (0.87 * max(beside) + 0.8)), 0), room)
        one.pPr.extend([w("tabs", *(w("tab", val="right", pos=stop) for stop in stops)), w("jc", val="left")])
        for start in (one.pPr, *(line.getparent() for line in one.iter(qn("w:br")))):
            start.addnext(w("r", w("tab")))


def _lines(element: Element) -> list[float]:
    """The length of each line of a paragraph."""
    lines = [0.0]
    for one in element.iter(qn("w:r")):
        scale = {"Small": 0.87, "Strong": 1.06}.get(one.style, 1.06 if one.style else 1)
        if one.text == "\n":
            lines.append(0)
        else:
            lines[-1] += scale * _length(one.text)
    return lines


def _length(text: str) -> float:
    """Roughly, in ems, and on the generous side."""
    wide = sum(letter in "mwMW%\t▲●◆○" or unicodedata.east_asian_width(letter) in "WF" for letter in text)
    narrow = sum(map(text.count, " .,:;ijlrtf()"))
    return 0.55 * len(text) + 0.4 * wide - 0.25 * narrow
