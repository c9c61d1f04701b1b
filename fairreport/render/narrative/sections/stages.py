"""A funnel or a set of tiers, stage by stage."""

from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import criteria, parts
from fairreport.results.attribute import Attribute

_MOST_COLUMNS = 4


def blocks(outline: Outline) -> d.Blocks:
    audit, names = outline.audit, outline.audit.settings.stages
    found = [one for one in audit.findings if one.code == "stage_gap"]
    order = say("stages.order", stages=m.listed(map(terms.stage, names), most=None))
    yield d.paragraph(*parts.told(audit, found[:1]) or [_nothing_found(outline)])
    yield d.items(d.Paragraph(tuple(parts.told(audit, [one]))) for one in found[1:8])
    yield d.paragraph(order, say("stages.how"), *_passed_by_all(outline))
    for attribute in outline.singles:
        name = attribute.name
        is_drawn = attribute is outline.main or outline.findings(attribute, "stage_gap")
        steps = [(m.Capital(terms.step(audit, one.name)), one.attribute(name)) for one in audit.stages]
        reaching = [(m.Verbatim(one.name), audit.reaching(one, name)) for one in audit.stages]
        body = d.figure("funnel", attribute) if is_drawn else None, *_tables(outline, attribute, "stages.steps", steps)
        yield from parts.by_attribute(
            outline, attribute, body, _tables(outline, attribute, "stages.reaching", reaching)
        )
    yield d.note(say("stages.note"), say("criteria.star") if audit.settings.harm else None)


def _passed_by_all(outline: Outline) -> Iterator[Message]:
    for stage in outline.audit.stages:
        shown = [row for one in stage.attributes if one.single for row in one.everyone]
        if shown and all(row.selected == row.n for row in shown):
            yield say("stages.passed_by_all", step=terms.step(outline.audit, stage.name))


def _nothing_found(outline: Outline) -> Message:
    verdicts = {stage.verdict for stage in outline.audit.stages}
    return say("criteria.void" if outline.void else "stages.within" if verdicts == {"within"} else "stages.unsettled")


def _tables(outline: Outline, whole: Attribute, code: str, tables: Sequence[tuple[Argument, Attribute]]) -> d.Blocks:
    """Groups by stages, in as many tables as it takes to fit the page."""
    groups = [row.name for row in outline.notable(whole) if row is not whole.smaller_groups]
    caption = say(code, column=m.Column(whole.name), who=parts.reference(whole))
    for start in range(0, len(tables), _MOST_COLUMNS):
        shown = tables[start : start + _MOST_COLUMNS]
        rows = (
            {"group": parts.group_name(whole, name), **{at: _cell(outline, whole, one, name) for at, one in shown}}
            for name in groups
        )
        yield d.table(caption, rows, "criteria")


def _cell(outline: Outline, whole: Attribute, table: Attribute, name: str) -> Argument:
    row = table.group(name)
    if not row.n:
        return m.Styled(say("stages.too_few"), "quiet")
    counts = say("stages.counts", selected=m.Count(row.selected), n=m.Count(row.n))
    share = m.Percent(row.measure("demographic_parity").value), m.Styled(counts, "quiet")
    judgement = table.judgement(name, str(whole.reference), "demographic_parity")
    if judgement is None:
        return share
    ratio = criteria.judged_ratio(outline, "demographic_parity", judgement)
    return share, m.LineBreak(), m.Styled(ratio, "quiet"), m.Badge(judgement.verdict, short=True)
