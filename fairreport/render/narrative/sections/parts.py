"""The cells, headings and notes that several sections share."""

from collections.abc import Iterable, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings, reading
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Estimate, Finding, Group
from fairreport.settings import Criterion, Settings
from fairreport.settings.presentation import Section


def title(audit: Audit, section: Section) -> Message:
    return say(f"section.{section}.{audit.kind}" if section in ("criteria", "scores") else f"section.{section}")


def heading_by(attribute: Attribute) -> d.Heading:
    return d.Heading(say("heading.by", column=m.Column(attribute.name)))


def group_name(attribute: Attribute, name: str) -> Argument:
    """A row's name, with the reference marked."""
    return m.Label(attribute.name, name), m.small(say("group.reference")) if name == attribute.reference else None


def pair_name(attribute: Attribute, group: str, against: str) -> Message:
    return say("group.over", one=m.Label(attribute.name, group), other=m.Label(attribute.name, against))


def reference(attribute: Attribute) -> m.Who:
    return m.Who(attribute.name, str(attribute.reference))


def with_range(figure: Argument, span: Argument) -> Argument:
    return figure, m.small(span) if span else None


def gap_range(audit: Audit, criterion: Criterion, gap: Estimate) -> Message:
    return say("range", low=terms.gap(audit, criterion, gap.low), high=terms.gap(audit, criterion, gap.high))


def p_equals(p_value: float) -> Message:
    """A p-value with its letter, as in "p = 0.020" or "p <0.001"."""
    return say("p" if p_value < 0.001 else "p.equals", p=m.PValue(p_value))


def told(audit: Audit, found: Iterable[Finding]) -> list[Message]:
    """The sentences of these findings, one after another."""
    return [sentence for one in found for sentence in findings.finding(audit, one)]


def compared(attribute: Attribute, groups: Sequence[Group]) -> list[Group]:
    """Those of the groups that were set against the reference."""
    return [group for group in groups if group.name != attribute.reference and attribute.comparisons]


def left_out(attribute: Attribute, shown: Sequence[Group]) -> d.Paragraph | None:
    """Who is missing from a table of the `shown` groups, and why."""
    more, sentences = sum(bool(group.n) for group in attribute.rows) - len(shown), []
    if more > 0:
        sentences.append(say("group.in_appendix", n=m.Count(more)))
    if hidden := reading.suppressed(attribute):
        sentences.append(say("group.suppressed", groups=m.labels(attribute.name, hidden, 12)))
        if not attribute.single:
            sentences.append(say("group.suppressed.for_others"))
        if attribute.smaller_groups and attribute.smaller_groups.n:
            pool = m.Label(attribute.name, attribute.smaller_groups.name)
            sentences.append(say("group.suppressed.pooled", name=pool))
    return d.note(*sentences)


def unknown_heading(settings: Settings) -> str:
    """Under New York City's rule, the few who could be singled out stay in the counts, without their outcomes."""
    return "unknown_outcomes.or_withheld" if "nyc-ll144" in settings.profiles else "unknown_outcomes"
