"""The two estimates side by side, for an attribute that is known only as probabilities."""

from collections.abc import Iterator, Sequence
from itertools import product

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Group, Judgement
from fairreport.settings import Criterion


def side_by_side(outline: Outline, attribute: Attribute, groups: Sequence[Group]) -> d.Blocks:
    """Each gap with the reference, on the criteria that the verdict rests on."""
    audit, criteria = outline.audit, [one for one in outline.criteria if one in outline.audit.decisive_criteria]

    def cell(criterion: Criterion, judgement: Judgement) -> Argument:
        gap = judgement.difference
        if gap.value is None:
            return m.Badge(judgement.verdict, short=True)
        size = terms.gap(audit, criterion, gap.value), m.small(parts.gap_range(audit, criterion, gap))
        return m.Mark(judgement.verdict), *size

    def row(criterion: Criterion, group: Group) -> d.Cells:
        judgement = attribute.comparison(group.name).criteria[criterion]
        weighted, regression = judgement.weighted or judgement, judgement.regression or judgement
        about = m.small(terms.name(audit, criterion)) if len(criteria) > 1 else None
        return {
            "group": (m.Label(attribute.name, group.name), about),
            "weighted": cell(criterion, weighted),
            "regression": cell(criterion, regression),
            "result": m.Badge(judgement.verdict, short=True),
        }

    compared = parts.compared(attribute, groups)
    names = m.listed(terms.name(audit, one) for one in criteria)
    caption = say("estimated.table", names=names, who=parts.reference(attribute))
    yield d.table(caption, (row(*one) for one in product(criteria, compared)), "criteria")
    yield d.note(say("estimated.points") if audit.kind == "decisions" else None, *_doubts(audit, attribute, groups))


def _doubts(audit: Audit, attribute: Attribute, groups: Sequence[Group]) -> Iterator[Message]:
    fitted = {group.name: [one.value for one in group.regression.values()] for group in groups}
    if alike := [name for name, values in fitted.items() if None in values]:
        yield say("estimated.alike", groups=m.labels(attribute.name, alike))
    strays = [name for name, values in fitted.items() if any(not 0 <= (value or 0) <= 1 for value in values)]
    if strays and audit.kind == "decisions":
        yield say("estimated.strays", groups=m.labels(attribute.name, strays))


def weighted_note(attribute: Attribute) -> d.Paragraph | None:
    """For tables and charts that have room for one estimate."""
    return d.note(say("estimated.weighted_figures") if attribute.estimated else None)


def left_out(audit: Audit, code: str) -> d.Paragraph | None:
    """Why a section passes over the estimated attributes, if there are any."""
    columns = audit.settings.probabilities
    return d.needs(say(f"estimated.left_out.{code}", columns=m.columns(columns, "or"))) if columns else None
