"""The parts of a document, ready for any writer. They hold messages, and neither markup nor a decision to make."""

from dataclasses import dataclass
from typing import Literal

from fairreport.render.narrative.messages import Argument, Message
from fairreport.results.tables import Verdict


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold, ahead of the sentences."""

    sentences: tuple[Message, ...]
    lead: Message | None = None


@dataclass(frozen=True)
class Fact:
    name: Message
    value: Argument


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


@dataclass(frozen=True)
class Answer:
    """A row of page one's table. `verdict` is None where the audit stored none for this pair."""

    question: Message
    figures: tuple[Argument, Argument]
    verdict: Verdict | None
    is_headline: bool = False
    is_main_measure: bool = False


@dataclass(frozen=True)
class Questions:
    """`in_doubt`: a check failed, so no answer may look like a pass."""

    groups: tuple[Argument, Argument]
    answers: tuple[Answer, ...]
    note: Paragraph
    in_doubt: bool


@dataclass(frozen=True)
class PageOne:
    """In the order in which it is read: who and how much, how sure, what to do, and then the rest."""

    facts: tuple[Fact, ...]
    reading: Paragraph
    headline: Message
    story: Paragraph
    pictures: tuple[Picture, ...]
    recommendation: Paragraph
    questions: Questions | None
    explanations: tuple[Paragraph, ...]
    also_found: tuple[Paragraph, ...]
    limits: tuple[Paragraph, ...]
