"""What a model card says, under the headings of Hugging Face's template."""

from collections.abc import Iterator

from fairreport.render.narrative import document as d
from fairreport.render.narrative import estimates, prose, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.front import advice, reading
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.page_one import PageOne
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import Outline
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Group
from fairreport.settings import Criterion


def blocks(outline: Outline, page: PageOne) -> d.Blocks:
    audit, presentation, details = outline.audit, outline.audit.presentation, outline.audit.presentation.model
    yield d.Heading(say("card.title", model=terms.model(presentation)), 1)
    yield d.paragraph(lead=m.Verbatim(presentation.marking)) if presentation.marking else None
    yield d.Heading(say("card.details"), 2)
    owner, purpose, author = map(terms.supplied, (details.owner, details.purpose, details.author))
    signed = say("card.author", author=author, date=m.Day(details.date or audit.provenance.created))
    yield d.items([say("card.owner", owner=owner), say("card.purpose", purpose=purpose), signed])

    yield d.Heading(say("card.risks"), 2)
    yield from (d.paragraph(lead=m.Capital(page.headline)), page.story, page.over_time, d.items(page.also_found))
    yield from (*page.explanations, *page.limits)
    yield d.Heading(say("card.recommendations"))
    action = say("sentence", clause=advice.action(audit, audit.recommendation.action))
    yield d.paragraph(*page.recommendation.sentences, lead=m.Capital(action))
    if notes := prose.blocks(presentation.notes or ""):
        yield from (d.Heading(say("section.notes")), *notes)

    yield from (d.Heading(say("card.evaluation"), 2), d.Heading(say("card.testing")), _testing(audit))
    if outline.shows("people"):
        yield d.Heading(say("card.checks"))
        yield d.items(say(f"card.check.{one.status}", check=CheckStory(audit, one).name) for one in audit.checks)
    if attributes := with_results(outline):
        yield from (d.Heading(say("card.results")), d.paragraph(say("card.cells")))
    for attribute in attributes:
        yield from _results(outline, attribute)


def with_results(outline: Outline) -> list[Attribute]:
    """The attributes whose figures the card gives. It holds none that the report leaves out."""
    return outline.singles if outline.shows("criteria", "appendix") else []


def _testing(audit: Audit) -> d.Items | None:
    source = terms.supplied(audit.presentation.model.data_source or audit.provenance.file)
    rows = {"used": m.Count(audit.rows.used), "read": m.Count(audit.rows.held)}
    entries = (
        say("card.data", source=source, period=terms.covered(audit), **rows),
        d.paragraph(*reading.columns_read(audit), lead=say("card.reading")),
        say("card.factors", columns=m.columns(audit.settings.groups)),
        d.paragraph(say("card.metrics", criterion=terms.name(audit, audit.lead_criterion)), *terms.limit(audit)),
    )
    return d.items(entries)


def _results(outline: Outline, attribute: Attribute) -> d.Blocks:
    def cell(group: Group, criterion: Criterion) -> Argument:
        figure = estimates.measure(outline.audit, group, criterion)
        if group.name == attribute.reference:
            return figure
        judgement = attribute.comparison(group.name).criteria[criterion]
        bound = outline.judged(criterion, judgement)
        kind = ".no_ratio" if bound.value is None else "" if bound is judgement.ratio else ".spared"
        both = outline.both_judged(criterion, judgement)
        told = estimates.between((one.value for one in both), m.Ratio, 2)
        ratio = {"ratio": told, "range": terms.span(estimates.hull(both), m.Ratio)}
        return say(f"card.cell{kind}", figure=figure, result=m.Badge(judgement.verdict), **ratio)

    def row(group: Group) -> d.Cells:
        label = m.Label(attribute.name, group.name)
        return {
            "group": say("as_reference", text=label) if group.name == attribute.reference else label,
            "count": m.Count(group.n),
            **{terms.heading(outline.audit, one): cell(group, one) for one in outline.criteria},
        }

    yield d.table(say("heading.by", column=m.Column(attribute.name)), map(row, outline.ordered(attribute)))
    if hidden := reading.suppressed(attribute):
        yield d.paragraph(say("group.suppressed", groups=m.labels(attribute.name, hidden, 12)))
    audit, column = outline.audit, m.Column(attribute.name)
    if audit.stages or audit.periods or attribute.strata or attribute.adjusted:
        yield d.paragraph(say("card.overall", column=column, result=m.Badge(attribute.verdict)))
    rows = (
        {"card.part": name, "result": m.Badge(table.verdict)} for name, table in _parts(outline, attribute) if table
    )
    yield d.table(say("card.parts", column=column), rows)


def _parts(outline: Outline, attribute: Attribute) -> Iterator[tuple[Argument, Attribute | None]]:
    """The steps, tiers and periods, each of which can be outside the limit though the whole is not."""
    audit = outline.audit
    for stage in audit.stages if outline.shows("stages") else ():
        yield m.Capital(terms.step(audit, stage.name)), stage.attribute(attribute.name)
        if stage.among_everyone:
            yield say("card.tier", stage=terms.stage(stage.name)), audit.reaching(stage, attribute.name)
    for period in audit.periods if outline.shows("periods") else ():
        yield m.Day(period.name), period.attribute(attribute.name)
