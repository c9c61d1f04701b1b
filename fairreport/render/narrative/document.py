"""The blocks of a document, ready for any writer. They hold messages, and neither markup nor a decision to make.

A `style` holds hints for the look, separated by spaces. The HTML writer prints them as CSS classes.
An `anchor` is what a Link to "#anchor" goes to, and is unique in its document.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from fairreport.render.narrative.messages import Argument, Capital, LineBreak, Message, Styled, Verbatim, say
from fairreport.results.attribute import Attribute
from fairreport.settings import Presentation


@dataclass(frozen=True)
class Paragraph:
    """Sentences, each of which gets a capital. `lead` is set in bold, ahead of them."""

    sentences: tuple[Argument, ...]
    lead: Argument | None = None
    style: str = ""
    anchor: str = ""

    @property
    def text(self) -> Argument:
        # What the user typed keeps its own case.
        sentences = (one if isinstance(one, Verbatim | LineBreak) else Capital(one) for one in self.sentences)
        return (self.lead and Styled(self.lead, "b"), *sentences)


@dataclass(frozen=True)
class Heading:
    """Level 1 is a page's headline. A Section has its own, of level 2."""

    text: Argument
    level: int = 3
    anchor: str = ""


@dataclass(frozen=True)
class Items:
    """A list, with bullets or numbers."""

    paragraphs: tuple[Paragraph, ...]
    numbered: bool = False


@dataclass(frozen=True)
class Row:
    cells: tuple[Argument, ...]
    style: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class TableBlock:
    """Cells are figures, aligned right, unless the style has "prose". With `row_names`, each row's first names it.

    group: the attribute and group whose colour it takes, if it is about one.
    """

    caption: Argument
    headings: tuple[Argument, ...]
    rows: tuple[Row, ...]
    style: str = ""
    row_names: bool = True
    shows_caption: bool = True
    group: tuple[str, str] | None = None

    @property
    def is_long(self) -> bool:
        """Whether it may run over a page."""
        return len(self.rows) > (4 if "dense" in self.style else 7)


@dataclass(frozen=True)
class Figure:
    """A chart of render/charts, by name. The writer draws it, and skips one that has nothing to show."""

    chart: str
    subject: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Explorer:
    """Sliders that move an attribute's cut-off, for a screen only, and the frame of the table that they fill in.

    group_sliders: each group's label, or none where a profile rules out cut-offs by group.
    counts, criteria: the table's headings, by the key under which the script computes each column.
    """

    attribute: Attribute
    last_step: int
    mode: Literal["common", "by-group"]
    group_sliders: tuple[Argument, ...]
    row_names: tuple[Argument, ...]
    counts: Mapping[str, Argument]
    criteria: Mapping[str, Argument]


@dataclass(frozen=True)
class Box:
    """Blocks that are set apart or kept together."""

    blocks: tuple["Block", ...]
    style: str


class Cover(Box):
    """A document's first page, which holds its headline."""

    @property
    def about(self) -> tuple["Block", ...]:
        """What stands ahead of the headline, which a wide screen sets in the margin."""
        return self.blocks[: next((at for at, block in enumerate(self.blocks) if isinstance(block, Heading)), 0)]

    @property
    def rest(self) -> tuple["Block", ...]:
        return self.blocks[len(self.about) :]


@dataclass(frozen=True)
class Section:
    anchor: str
    title: Argument
    blocks: tuple["Block", ...]
    number: int | None = None


@dataclass(frozen=True)
class Contents:
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Facts:
    """Named values, side by side."""

    facts: Mapping[Argument, Argument]


@dataclass(frozen=True)
class Picture:
    """One large figure: a crowd of a hundred with `share` of them filled, or a bar of that share of the width.

    group: the attribute and group whose colour it takes; None for a neutral one.
    """

    kind: Literal["crowd", "bar"]
    share: float
    label: Argument
    figure: Argument
    caption: Message
    group: tuple[str, str] | None = None

    @property
    def width(self) -> str:
        """A bar's, for a style sheet."""
        return f"{self.share:.1%}"


Block: TypeAlias = (
    Paragraph | Heading | Items | TableBlock | Figure | Explorer | Box | Section | Contents | Facts | Picture
)


@dataclass(frozen=True)
class Document:
    """`presentation` gives the brand, the marking and the author. `sheets` are any style sheets of its own."""

    title: Argument
    presentation: Presentation
    blocks: tuple[Block, ...]
    sheets: tuple[str, ...] = ()


# The builders skip each None, and give None for a block that would be empty. So a section can yield them as they come.
Blocks: TypeAlias = Iterable[Block | None]
# One row, by heading. A str is the end of a code that starts with "heading.", and a cell of None drops its column.
Cells: TypeAlias = Mapping[Any, Argument | None]


def paragraph(*sentences: Argument | None, lead: Argument | None = None, style: str = "") -> Paragraph | None:
    said = tuple(filter(None, sentences))
    return Paragraph(said, lead, style) if said or lead else None


def note(*sentences: Argument | None) -> Paragraph | None:
    """Small print, under a table or a chart."""
    return paragraph(*sentences, style="note")


def needs(*sentences: Argument | None) -> Paragraph | None:
    """What could not be computed, and what would add it."""
    return paragraph(*sentences, style="needs")


def items(entries: Iterable[Paragraph | Argument | None], numbered: bool = False) -> Items | None:
    paragraphs = tuple(one if isinstance(one, Paragraph) else Paragraph((one,)) for one in entries if one)
    return Items(paragraphs, numbered) if paragraphs else None


def table(
    caption: Argument, rows: Iterable[Cells], style: str = "", row_styles: Mapping[int, str] | None = None
) -> TableBlock | None:
    """The caption gets a capital. `row_styles` goes by a row's place."""
    if not (rows := list(rows)):
        return None
    keys, styles = [key for key, cell in rows[0].items() if cell is not None], row_styles or {}
    headings = tuple(say(f"heading.{key}") if isinstance(key, str) else key for key in keys)
    body = (Row(tuple(row[key] or () for key in keys), styles.get(place, "")) for place, row in enumerate(rows))
    return TableBlock(Capital(caption), headings, tuple(body), style)


def figure(chart: str, *subject: object) -> Figure:
    return Figure(chart, subject)


def box(style: str, blocks: Blocks) -> Box:
    return Box(tuple(filter(None, blocks)), style)


def cover(blocks: Blocks, style: str = "") -> Cover:
    return Cover(tuple(filter(None, blocks)), style)


def section(anchor: str, title: Argument, blocks: Blocks) -> Section:
    return Section(anchor, title, tuple(filter(None, blocks)))


def publication(
    title: Argument, presentation: Presentation, first_page: Cover, sections: Iterable[Section], front: Blocks = ()
) -> Document:
    """The first page, any `front` matter, the table of contents, and then the sections, numbered."""
    body = tuple(replace(one, number=number) for number, one in enumerate(sections, 1))
    return Document(title, presentation, (first_page, box("front", [*front, Contents(body) if body else None]), *body))
