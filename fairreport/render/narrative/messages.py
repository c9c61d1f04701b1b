"""A Message is a catalogue's code with typed arguments. Nothing here is in any language until it is worded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from fairreport.results.tables import Verdict

Joiner: TypeAlias = Literal["and", "or", "comma"]
SYMBOLS: dict[Verdict, str] = {"outside": "▲", "within": "●", "inconclusive": "◆", "not_assessable": "○"}


@dataclass(frozen=True)
class Who:
    """A group as a sentence's subject, such as "women"."""

    attribute: str
    group: str


@dataclass(frozen=True)
class Brief(Who):
    """For a title: the group as a subject if that is short, and otherwise its label in quotes."""


@dataclass(frozen=True)
class Label:
    """A group's or a level's name, as it stands in a table."""

    attribute: str
    group: str


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Verbatim:
    """Text from the user or their data, which is printed as typed."""

    text: str


@dataclass(frozen=True)
class Count:
    number: float | None


@dataclass(frozen=True)
class People:
    """A count with its noun, such as "310 defendants"."""

    number: float


@dataclass(frozen=True)
class OutOf:
    """The 42 of "42 in 100"."""

    share: float
    base: int = 100


@dataclass(frozen=True)
class InEvery:
    """A share such as "42 in 100". Without a base, the smallest that tells it truly."""

    share: float | None
    base: int | None = None


@dataclass(frozen=True)
class Percent:
    share: float | None
    digits: int = 1


@dataclass(frozen=True)
class BarePercent(Percent):
    """The same without its sign, for a range beside a figure that has one."""


@dataclass(frozen=True)
class Change:
    """A rise or a fall in per cent, with its sign."""

    share: float | None


@dataclass(frozen=True)
class Ratio:
    """A ratio of two groups' figures. It never prints as a limit that it is not on."""

    value: float | None


@dataclass(frozen=True)
class Points:
    """The difference of two shares, in percentage points."""

    difference: float | None
    signed: bool = True


@dataclass(frozen=True)
class PValue:
    value: float | None


@dataclass(frozen=True)
class Money:
    """An amount, with enough digits to tell it from the one that it stands `beside`."""

    amount: float | None
    beside: float | None = None
    signed: bool = False


@dataclass(frozen=True)
class Quantity(Money):
    """The same, without the unit."""


@dataclass(frozen=True)
class MoneyGap(Money):
    """The difference of two amounts. Between percentages it is in points."""


@dataclass(frozen=True)
class Rough:
    """An estimated total of amounts, to two digits."""

    amount: float


@dataclass(frozen=True)
class Fixed:
    """A number to so many decimals, or more where fewer would put it on one of the `edges`."""

    number: float | None
    digits: int = 0
    edges: tuple[float, ...] = ()
    signed: bool = False


@dataclass(frozen=True)
class Exact:
    """A cut-off or a setting. One that came from the data may be `shortened`."""

    number: float | None
    shortened: bool = False


@dataclass(frozen=True)
class Day:
    moment: str


@dataclass(frozen=True)
class Listed:
    """A list such as "a, b and c". Past `most` items, the rest are counted."""

    items: tuple["Argument", ...]
    most: int | None = 8
    joined_by: Joiner = "and"


@dataclass(frozen=True)
class Message:
    """An argument called `n` chooses the plural form."""

    code: str
    arguments: Mapping[str, "Argument"] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Capital:
    """Text that opens a sentence or a heading."""

    text: "Argument"


@dataclass(frozen=True)
class Styled:
    """A run in bold ("b"), in "small" print, as "code", or in any other style that the style sheets name."""

    text: "Argument"
    style: str


@dataclass(frozen=True)
class Link:
    text: "Argument"
    address: str


@dataclass(frozen=True)
class LineBreak:
    pass


@dataclass(frozen=True)
class Badge:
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


@dataclass(frozen=True)
class Mark(Badge):
    """The symbol alone, for a dense table whose note spells the symbols out."""


# A tuple is its parts with spaces between, less any None. A LineBreak has no space beside it.
Argument: TypeAlias = (
    Message
    | Who
    | Label
    | Column
    | Verbatim
    | Count
    | People
    | OutOf
    | InEvery
    | Percent
    | Money
    | Rough
    | Fixed
    | Exact
    | Day
    | Listed
    | Change
    | Ratio
    | Points
    | PValue
    | Capital
    | Styled
    | Link
    | LineBreak
    | Badge
    | tuple["Argument | None", ...]
)


def say(code: str, /, **arguments: Argument) -> Message:
    return Message(code, arguments)


def listed(items: Iterable[Argument], most: int | None = 8, joined_by: Joiner = "and") -> Listed:
    return Listed(tuple(items), most, joined_by)


def columns(names: Iterable[str], joined_by: Joiner = "and") -> Listed:
    return listed(map(Column, names), joined_by=joined_by)


def labels(attribute: str, groups: Iterable[str], most: int | None = 8) -> Listed:
    return listed((Label(attribute, group) for group in groups), most)


def small(text: Argument) -> Styled:
    return Styled(text, "small")


def quoted(text: Argument) -> Message:
    return say("quoted", text=text)
