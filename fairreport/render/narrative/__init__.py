"""From an Audit to what its report says. Python chooses each message; templates/locales holds the words."""

from dataclasses import dataclass
from functools import cached_property

from fairreport.render.narrative import terms
from fairreport.render.narrative.document import PageOne, Paragraph
from fairreport.render.narrative.front import advice, findings, reading
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.page_one import page_one
from fairreport.render.narrative.messages import Argument, Column, Fixed, Message, Verbatim, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_excluded, why_not
from fairreport.render.narrative.wording import Wording
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Action
from fairreport.results.checks import Check
from fairreport.results.features import PROXY, Subgroup
from fairreport.results.remedies import Option
from fairreport.results.source import Exclusion, Note
from fairreport.results.tables import Finding, Group, Question
from fairreport.settings import LeadCriterion, Presentation


@dataclass(frozen=True)
class Narrator:
    """What templates and charts call, as `tell`. Each method gives plain text."""

    outline: Outline
    wording: Wording

    @cached_property
    def page(self) -> PageOne:
        return page_one(self.outline)

    def __call__(self, part: Argument | Paragraph | list[Message] | str, /, **arguments: Argument | str) -> str:
        """A paragraph's sentences, a list of them, one message, or a code. An argument that is a str is verbatim."""
        if isinstance(part, Paragraph | list):
            return self.wording.sentences(part.sentences if isinstance(part, Paragraph) else part)
        typed = {name: Verbatim(one) if isinstance(one, str) else one for name, one in arguments.items()}
        return self.wording.text(say(part, **typed) if isinstance(part, str) else part)

    def finding(self, found: Finding) -> str:
        return self(findings.finding(self.outline.audit, found))

    def contrast(self, asked: Question, first: str, second: str, one: float, other: float) -> str:
        return self(terms.contrast(self.outline.audit, asked, Verbatim(first), Verbatim(second), one, other))

    def four_fifths(self, attribute: Attribute, group: Group) -> str:
        """How sure it is that a group's ratio is under four-fifths."""
        if self.outline.audit.provenance.migrated_from:
            return self("four_fifths.estimated")
        return self(f"four_fifths.{findings.four_fifths_sureness(attribute, group.name)}")

    def proxies(self, attribute: Attribute) -> str:
        """What the inputs show, where none is a proxy."""
        assert attribute.proxies is not None
        auc = Fixed(attribute.proxies.auc, 2, (PROXY,))
        return self([say(f"proxies.{attribute.proxies.link}", column=Column(attribute.name), auc=auc)])

    def conditions(self, subgroup: Subgroup) -> str:
        return self(findings.conditions(subgroup))

    def target(self, kind: str) -> str:
        return self(findings.target(self.outline.audit, kind))

    def action(self, code: Action | None = None) -> str:
        return self(advice.action(self.outline.audit, code or self.outline.audit.recommendation.action))

    def option(self, one: Option) -> str:
        return self(list(advice.Advice(self.outline).option(one)))

    def fixes(self, one: Option) -> str:
        return self(advice.fixes(one))

    def check(self, one: Check) -> CheckStory:
        return CheckStory(self.outline.audit, one)

    def question(self, asked: Question) -> str:
        return self(terms.question(self.outline.audit, asked))

    def subject(self, asked: LeadCriterion) -> str:
        return self(terms.subject(self.outline.audit, asked))

    def among(self, asked: Question) -> str:
        """The clause that follows a group's name."""
        return self(terms.among(asked, Verbatim("")))

    def event(self, asked: Question) -> str:
        return self(terms.event(asked))

    def limit(self) -> str:
        return self(terms.limit(self.outline.audit))

    def why_excluded(self, exclusion: Exclusion) -> str:
        return self(why_excluded(exclusion))

    def why_not(self, reason: str, attribute: Attribute) -> str:
        return self(why_not(reason, attribute.name, attribute.reference))

    def columns_read(self) -> str:
        return self(reading.columns_read(self.outline.audit))

    def note(self, one: Note) -> str:
        return self(reading.note(one))

    def model(self, presentation: Presentation) -> str:
        return self(terms.model(presentation))

    def period(self, presentation: Presentation) -> str:
        return self(terms.period(presentation))
