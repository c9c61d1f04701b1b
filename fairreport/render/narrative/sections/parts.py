"""The cells, headings and notes that several sections share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings, reading
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.strata import StratifiedGap
from fairreport.results.tables import Estimate, Finding, Group
from fairreport.settings import Criterion, Settings
from fairreport.settings.presentation import Section


def title(outline: Outline, section: Section) -> Message:
    audit = outline.audit
    if section == "criteria" and len(outline.criteria) == 1:
        return say("section.criteria.one")
    if section == "closer" and audit.verdict == "outside" and not audit.periods:
        return say("section.closer.why")
    return say(f"section.{section}.{audit.kind}" if section in ("criteria", "scores") else f"section.{section}")


def heading_by(attribute: Attribute) -> d.Heading:
    return d.Heading(say("heading.by", column=m.Column(attribute.name)))


def detail(*blocks: d.Block | None) -> d.Box:
    """Blocks for the appendix."""
    return d.box("detail", blocks)


def topic(heading: d.Heading, body: d.Blocks, rest: d.Blocks) -> d.Blocks:
    """A heading over what the body says, and again over the `rest` in the appendix. The first has the anchor."""
    body, rest = list(filter(None, body)), list(filter(None, rest))
    if body:
        yield from (heading, *body)
    if rest:
        yield detail(replace(heading, anchor="") if body else heading, *rest)


def by_attribute(outline: Outline, attribute: Attribute, body: d.Blocks, rest: d.Blocks = ()) -> d.Blocks:
    """An attribute's share of a section. All of it is detail if it has no finding, and one alone needs no heading."""
    if not outline.dwells_on(attribute):
        body, rest = (), (*body, *rest)
    blocks = list(topic(heading_by(attribute), body, rest))
    return [one for one in blocks if len(outline.eventful) > 1 or one != heading_by(attribute)]


def uneventful(outline: Outline, attributes: Sequence[Attribute]) -> Iterator[Message]:
    """What can be said of attributes with no gap to tell of. Where a check failed, nothing may read as a pass."""
    by_result: dict[str, list[str]] = {}
    for one in attributes:
        is_clear = one.verdict == "within" and not outline.in_doubt
        result = "within" if is_clear else "elsewhere" if one.verdict == "outside" else "unsettled"
        by_result.setdefault("void" if outline.void else result, []).append(one.name)
    return (say(f"uneventful.{result}", columns=m.columns(names)) for result, names in by_result.items())


def term(outline: Outline, name: str, text: Argument) -> Argument:
    """Text that links to a term's meaning, if the report has the glossary."""
    return m.Link(text, f"#term-{name}") if outline.shows("appendix") else text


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


def with_same_mix(column: str, gap: StratifiedGap) -> Message:
    """What becomes of a gap, as a clause or a chart's title."""
    if gap.judgement and gap.judgement.verdict == "outside" and gap.pattern == "unclear":
        return say("chart.strata.outside", column=m.Column(column))
    differs = gap.standout and gap.pattern in ("none", "unclear")
    return say(f"chart.strata.{'differs' if differs else gap.pattern}", column=m.Column(column))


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
