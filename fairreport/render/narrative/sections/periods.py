"""The gaps, period by period."""

from fairreport.render.narrative import document as d
from fairreport.render.narrative import estimates, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.front import trend
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import criteria, parts
from fairreport.results.attribute import Attribute, Period
from fairreport.settings import Criterion

_MOST_GROUPS = 4
# With more periods, the chart tells it and the table is detail.
_MOST_ROWS = 6


def blocks(outline: Outline) -> d.Blocks:
    audit = outline.audit
    found = [one for one in audit.findings if one.code in ("period_gap", "widening_gap")]
    verdicts = [one.verdict for one in audit.periods]
    counts = (say(f"periods.count.{one}", n=m.Count(verdicts.count(one))) for one in m.SYMBOLS if one in verdicts)
    summary = say("periods.counts", n=m.Count(len(verdicts)), counts=m.listed(counts))
    yield d.paragraph(say("criteria.void") if outline.void else trend.latest(audit), summary, say("periods.how"))
    yield d.items(d.Paragraph(tuple(parts.told(audit, [one]))) for one in found[:8])
    key = d.note(say("periods.note"), say("criteria.star") if audit.settings.harm else None)
    cited = [one for one in outline.intersections if any(period.attribute(one.name) for period in audit.periods)]
    for attribute in (*outline.singles, *cited):
        asked, heading = _asked(outline, attribute), parts.heading_by(attribute)
        is_drawn = attribute is outline.main or outline.findings(attribute) or not attribute.single
        charts = [d.figure("trend", attribute, one) for one in asked if is_drawn]
        tables = [block for one in asked for block in _table(outline, attribute, one)]
        if is_drawn and len(audit.periods) <= _MOST_ROWS:
            yield from (heading, *charts, *tables)
        else:
            yield from parts.topic(heading, charts, (*tables, key))
    settings = audit.settings
    whole_only = say("periods.whole_only") if settings.within or settings.controls or settings.stages else None
    yield from (key if len(audit.periods) <= _MOST_ROWS else None, d.note(whole_only))


def _asked(outline: Outline, attribute: Attribute) -> list[Criterion]:
    """The criteria that decide the verdict, any other with a finding, and decisions that await their outcomes."""
    found = {one.criterion for one in outline.findings(attribute, "period_gap")}
    found |= {"demographic_parity"} if outline.audit.periods[-1].why_not == "no_outcomes" else set()
    return list(dict.fromkeys([*outline.audit.decisive_criteria, *(one for one in outline.criteria if one in found)]))


def _table(outline: Outline, whole: Attribute, criterion: Criterion) -> d.Blocks:
    audit = outline.audit
    groups = trend.followed(outline, whole, _MOST_GROUPS)

    def row(period: Period) -> d.Cells:
        table = period.attribute(whole.name)
        cells = {parts.group_name(whole, name): _cell(outline, table, name, criterion) for name in groups}
        why = m.small(m.Capital(say(f"trend.why.{period.why_not}.short"))) if period.why_not else None
        result = why or m.Badge(table.verdict if table else period.verdict, short=True)
        return {
            "period": m.Day(period.name),
            **cells,
            "result": result if criterion in audit.decisive_criteria else None,
        }

    about = {"column": m.Column(whole.name), "who": parts.reference(whole), "subject": terms.subject(audit, criterion)}
    yield d.table(say("periods.table", **about), map(row, reversed(audit.periods)), "periods dense")
    if (more := len(whole.shown_groups) - len(groups)) > 0:
        yield d.note(say("periods.more", n=m.Count(more)))


def _cell(outline: Outline, table: Attribute | None, name: str, criterion: Criterion) -> Argument:
    if table is None:
        return m.Percent(None)
    figure = estimates.measure(outline.audit, table.group(name), criterion)
    judgement = table.judgement(name, str(table.reference), criterion)
    if judgement is None or judgement.verdict == "not_assessable":
        return figure
    has_ratio = outline.judged(criterion, judgement).value is not None
    ratio = m.Styled(say("periods.ratio", ratio=criteria.judged_ratio(outline, criterion, judgement)), "quiet")
    return figure, ratio if has_ratio else None, m.Mark(judgement.verdict)
