"""Blocks as the paragraphs and tables of a Word document, in the styles of templates/word/styles.xml."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

from docx.oxml.ns import qn

from fairreport.render import vega
from fairreport.render.charts.drawing import drawing_of
from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.messages import say
from fairreport.render.report import Report
from fairreport.render.writers.html import render
from fairreport.render.writers.pages import crowd
from fairreport.render.writers.word.markup import Element, bookmark_name, field, keep_with_next, paragraph, run, w
from fairreport.render.writers.word.pictures import Png, drawn
from fairreport.render.writers.word.tables import Tables, grid
from fairreport.render.writers.word.text import Text, as_right_to_left, is_right_to_left

# The style of a paragraph, by its own hint or its box's.
_STYLES = {"note": "Note", "needs": "Note", "reading": "Reading", "story": "Story", "recommendation": "Recommendation"}
# The lists of templates/word/numbering.xml. Each numbered one gets a number after these, so that it starts at 1.
_BULLETS, _FIRST_LIST = 2, 4
_TALLEST_CHART = 11_000


class Body:
    """`width` is the text's, in twentieths of a point. `lists` are the numbered ones that were made."""

    def __init__(self, report: Report, part: Any, width: int) -> None:
        self.report, self.text, self.width = report, Text(report.wording), width
        self.ids = count(1)
        self.lists: list[int] = []
        self._part, self._tables = part, Tables(self.text, width, self._prose)
        self._charts: list[tuple[Element, Callable[[], Png], str]] = []

    def elements(self, blocks: Iterable[d.Block]) -> list[Element]:
        elements: list[Element] = []
        starts_page = False
        for block in blocks:
            for one in self._block(block, "BodyText"):
                if one.tag == qn("w:tbl") and elements and elements[-1].tag == one.tag:
                    elements.append(paragraph("Gap", []))  # Word would join the two.
                elif one.tag == qn("w:tbl") and elements:
                    keep_with_next(elements[-1])
                elif getattr(one, "style", None) == "Note" and elements:
                    keep_with_next(elements[-1][-1] if elements[-1].tag == qn("w:tbl") else elements[-1])
                if starts_page and one.tag == qn("w:p"):
                    one.pPr.pageBreakBefore_val, starts_page = True, False
                elements.append(one)
            # A page one that is full may run over, and the rest then follows straight on.
            starts_page = isinstance(block, d.Cover) and "tight" not in block.style
        # Vega has been drawing in the meantime.
        for place, picture, alt in self._charts:
            png = picture()
            place.append(png.run(self._part, self.ids, alt, min(png.width, self.width), _TALLEST_CHART))
        return [*elements, paragraph("Gap", [])] if elements[-1].tag == qn("w:tbl") else elements

    def _blocks(self, blocks: Iterable[d.Block], style: str) -> list[Element]:
        return [element for block in blocks for element in self._block(block, style)]

    def _block(self, block: d.Block, style: str) -> Iterable[Element]:
        match block:
            case d.Paragraph(sentences, style="identity"):
                return [self._equation(sentences)]
            case d.Paragraph():
                return [self._paragraph(block, _style_of(block.style, style))]
            case d.Heading(text, level, anchor):
                heading = paragraph("Title" if level == 1 else f"Heading{level - 1}", self.text.runs(text))
                return [self._marked(heading, anchor)]
            case d.Items():
                return self._items(block, style)
            case d.TableBlock():
                caption = [paragraph("Caption", self.text.runs(block.caption))] if block.shows_caption else []
                table = self._tables.table(block, block.group and self.report.shade(block.group))
                for row, element in zip(block.rows, table.tr_lst[1:], strict=True):
                    self._marked(next(element.iter(qn("w:p"))), row.anchor)
                return [*caption, table]
            case d.Figure():
                return self._figure(block)
            case d.Section(anchor, title, blocks, number):
                unnumbered = None if number else w("numPr", w("numId", val=0))
                heading = paragraph("Heading1", self.text.runs(title), unnumbered)
                return [self._marked(heading, anchor), *self._blocks(blocks, style)]
            case d.Contents(sections):
                return [paragraph("TOCHeading", self.text.runs(say("contents"))), self._contents(sections)]
            case d.Facts(facts):
                return [self._facts(list(facts), list(facts.values()))]
            case d.Picture():
                return [self._pictures([block])]
            case d.Box(blocks, "pictures"):
                return [self._pictures([one for one in blocks if isinstance(one, d.Picture)])]
            case d.Box(blocks, hints):
                return self._blocks(blocks, _style_of(hints, style))
        raise TypeError(f"Word has no form for {type(block).__name__}.")

    def _paragraph(self, block: d.Paragraph, style: str, *look: Element | None) -> Element:
        element = paragraph(style, self.text.runs(block.text), *look)
        if "lead-in" in block.style:
            keep_with_next(element)
        is_users = not block.lead and isinstance(block.sentences[0], m.Verbatim)
        if is_users and is_right_to_left(self.report.wording.text(block.text)):
            as_right_to_left(element)
        return self._marked(element, block.anchor)

    def _items(self, block: d.Items, style: str) -> list[Element]:
        number = _FIRST_LIST + len(self.lists) if block.numbered else _BULLETS
        self.lists += [number] if block.numbered else []
        style = style if style != "BodyText" else "ListNumber" if block.numbered else "ListBullet"
        return [
            self._paragraph(one, style, w("numPr", w("ilvl", val=0), w("numId", val=number)))
            for one in block.paragraphs
        ]

    def _prose(self, text: m.Prose, style: str) -> list[Element]:
        return self._blocks(text.blocks, style)

    def _marked(self, element: Element, anchor: str) -> Element:
        """A paragraph, with a bookmark for the links to it."""
        if anchor:
            element.insert(1, w("bookmarkStart", id=(number := next(self.ids)), name=bookmark_name(anchor)))
            element.append(w("bookmarkEnd", id=number))
        return element

    def _contents(self, sections: Iterable[d.Section]) -> Element:
        """Word's own table of contents. Only Word knows the pages, and fills them in when it opens the file."""
        entries = []
        for one in sections:
            name, tabs = bookmark_name(one.anchor), [w("r", w("tab")) for _ in range(2)]
            number = [run(str(one.number)), tabs[0]] if one.number else []
            line = [*number, *self.text.runs(one.title), tabs[1], *field(rf"PAGEREF {name} \h")]
            entries.append(paragraph("TOC1", [w("hyperlink", *line, anchor=name)]))
        *opening, end = field(r'TOC \o "1-1" \h \z')
        entries[0][1:1] = opening
        entries[-1].append(end)
        for entry in entries[:-1]:
            keep_with_next(entry)
        kind = w("docPartObj", w("docPartGallery", val="Table of Contents"), w("docPartUnique"))
        return w("sdt", w("sdtPr", kind), w("sdtContent", *entries))

    def _figure(self, figure: d.Figure) -> Iterator[Element]:
        if drawing := drawing_of(self.report, figure.chart, *figure.subject):
            title, subtitle = m.Verbatim(drawing.title), m.Verbatim(drawing.subtitle)
            alt = self.report.wording.text(say("figure.alt", title=title, subtitle=subtitle))
            self._charts.append((place := paragraph("Figure", []), drawn(vega.svg(drawing.spec).result), alt))
            yield paragraph("Caption", self.text.runs(title))
            yield paragraph("CaptionNote", self.text.runs(subtitle))
            yield place

    def _facts(self, names: list[m.Argument], values: list[m.Argument]) -> Element:
        text = self.report.wording.text
        lengths = [min(max(len(text(one)) for one in fact), 40) + 4 for fact in zip(names, values, strict=True)]
        cells = [
            [paragraph("Fact", self.text.runs((m.Styled(name, "label"), m.LineBreak(), value)))]
            for name, value in zip(names, values, strict=True)
        ]
        return grid("Layout", [self.width * one // sum(lengths) for one in lengths], [cells])

    def _pictures(self, pictures: list[d.Picture]) -> Element:
        room, cells, widths = self.width // len(pictures), [], []
        for one in pictures:
            words = (m.Styled(one.label, "b"), m.LineBreak(), m.Styled(one.figure, "big"), m.LineBreak())
            label = paragraph("PictureText", self.text.runs((*words, m.Styled(one.caption, "label"))))
            alt = self.report.wording.text(say("picture.alt", label=one.label, figure=one.figure, caption=one.caption))
            if one.kind == "crowd":
                svg, share = crowd(self.report, one), 0.56
            else:
                svg, share = render(self.report, "word/bar.svg", picture=one), 0.88
            png = drawn(partial(str, svg))()
            picture = paragraph("PictureText", [png.run(self._part, self.ids, alt, share * room, room)])
            cells += [[picture], [label]] if one.kind == "crowd" else [[label, picture]]
            widths += [room * 6 // 10, room * 4 // 10] if one.kind == "crowd" else [room]
        return grid("Layout", widths, [cells])

    def _equation(self, terms: Iterable[m.Argument]) -> Element:
        """Each factor stands over its name."""
        cells, shares = [], []
        for term in terms:
            figure, *name = term.text if isinstance(term, m.Styled) and isinstance(term.text, tuple) else (term,)
            lines = [paragraph("Equation", self.text.runs(figure or ()))]
            cells.append(lines + [paragraph("EquationNote", self.text.runs(one or ())) for one in name])
            shares.append(5 if name else 1)
        return grid("Layout", [self.width * one // sum(shares) for one in shares], [cells])


def _style_of(hints: str, otherwise: str) -> str:
    return next((_STYLES[one] for one in hints.split() if one in _STYLES), otherwise)
