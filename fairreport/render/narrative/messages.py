"""A Message is a catalogue's code with typed arguments. Nothing here is in any language until it is worded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from fairreport.results.tables import Verdict

Joiner: TypeAlias = Literal["and", "or", "comma"]
SYMBOLS: dict[Verdict, str] = {"outside": "▲", "within": "●", "inconclusive": "◆", "not_assessable": "○"}


class Part:
    """Anything that can stand in a sentence."""


@dataclass(frozen=True)
class Label(Part):
    """A group's or a level's name, as it stands in a table."""

    attribute: str
    group: str


class Value(Label):
    """The same, in a sentence that has already named its column."""


class Who(Label):
    """A group as a sentence's subject, such as "women"."""


class Brief(Who):
    """For a title: the group as a subject if that is short, and otherwise its label in quotes."""


@dataclass(frozen=True)
class Verbatim(Part):
    """Text from the user or their data, which is printed as typed."""

    text: str


@dataclass(frozen=True)
class Prose(Part):
    """The user's text of several lines, in a table's cell, with the paragraphs and lists that it holds."""

    text: str
    blocks: tuple[Any, ...]


@dataclass(frozen=True)
class Column(Part):
    name: str


@dataclass(frozen=True)
class Number(Part):
    """A figure, or None for one that is undefined. Each subclass is a way to write it."""

    value: float | None


class Count(Number):
    """A whole number."""


class People(Count):
    """A count with its noun, such as "310 defendants". Where people have several rows, it is of records."""


class Persons(Count):
    """The same, for a count that is always of people."""


@dataclass(frozen=True)
class OutOf(Part):
    """The 42 of "42 in 100"."""

    share: float
    base: int = 100


@dataclass(frozen=True)
class InEvery(Number):
    """A share such as "42 in 100". Without a base, the smallest that tells it truly."""

    base: int | None = None


@dataclass(frozen=True)
class Percent(Number):
    digits: int = 1


class BarePercent(Percent):
    """The same without its sign, for a range beside a figure that has one."""


class PercentChange(Number):
    """A rise or a fall in per cent, with its sign."""


class Ratio(Number):
    """A ratio of two groups' figures. It never prints as a limit that it is not on."""


@dataclass(frozen=True)
class Points(Number):
    """The difference of two shares, in percentage points."""

    signed: bool = True


class PValue(Number):
    """It never prints as 0, or as 0.05 unless it is."""


@dataclass(frozen=True)
class Money(Number):
    """An amount, with enough digits to tell it from the one that it stands `beside`."""

    beside: float | None = None
    signed: bool = False


class Quantity(Money):
    """The same, without the unit."""


class MoneyGap(Money):
    """The difference of two amounts. Between percentages it is in points."""


class Rough(Number):
    """An estimated total of amounts, to two digits."""


@dataclass(frozen=True)
class Fixed(Number):
    """A number to so many decimals, or more where fewer would put it on one of the `edges`."""

    digits: int = 0
    edges: tuple[float, ...] = ()
    signed: bool = False


@dataclass(frozen=True)
class Exact(Number):
    """A cut-off or a setting. One that came from the data may be `shortened`."""

    shortened: bool = False


@dataclass(frozen=True)
class Day(Part):
    moment: str


@dataclass(frozen=True)
class Listed(Part):
    """A list such as "a, b and c". Past `most` items, the rest are counted."""

    items: tuple["Argument", ...]
    most: int | None = 8
    joined_by: Joiner = "and"


@dataclass(frozen=True)
class Message(Part):
    """An argument called `n` chooses the plural form."""

    code: str
    arguments: Mapping[str, "Argument"] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Capital(Part):
    """Text that opens a sentence or a heading."""

    text: "Argument"


@dataclass(frozen=True)
class Styled(Part):
    """A run in bold ("b"), in "small" print, as "code", or in any other style that the style sheets name."""

    text: "Argument"
    style: str


@dataclass(frozen=True)
class Link(Part):
    text: "Argument"
    address: str


@dataclass(frozen=True)
class LineBreak(Part):
    pass


@dataclass(frozen=True)
class Badge(Part):
    """A verdict, as its symbol and its words."""

    verdict: Verdict
    short: bool = False

    @property
    def symbol(self) -> str:
        return SYMBOLS[self.verdict]

    @property
    def words(self) -> Capital:
        short = self.short and self.verdict in ("outside", "within")
        return Capital(say(f"verdict.{self.verdict}{'.short' * short}"))


class Mark(Badge):
    """The symbol alone, for a dense table whose note spells the symbols out."""


# A tuple is its parts with spaces between, less any None. A LineBreak has no space beside it.
Argument: TypeAlias = Part | tuple["Argument | None", ...]


def say(code: str, /, **arguments: Argument) -> Message:
    return Message(code, arguments)


def listed(items: Iterable[Argument], most: int | None = 8, joined_by: Joiner = "and") -> Listed:
    return Listed(tuple(items), most, joined_by)


def columns(names: Iterable[str], joined_by: Joiner = "and") -> Listed:
    return listed(map(Column, names), joined_by=joined_by)


def labels(attribute: str, groups: Iterable[str], most: int | None = 8) -> Listed:
    return listed((Label(attribute, group) for group in groups), most)


def sides(attribute: str, first: str | None, second: str | None, kind: type[Label] = Who) -> dict[str, Argument]:
    """Two of an attribute's groups, as the arguments `first` and `second`."""
    return {"first": kind(attribute, str(first)), "second": kind(attribute, str(second))}


def typed(text: str) -> Verbatim:
    """The user's own phrase, for the end of a sentence that has its own full stop."""
    return Verbatim(text.rstrip("."))


def small(text: Argument) -> Styled:
    return Styled(text, "small")


def quoted(text: Argument) -> Message:
    return say("quoted", text=Value(text.attribute, text.group) if type(text) is Label else text)
