"""What page one says about time: since when a gap has been outside, how it has moved, and the latest periods."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Paragraph
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results.attribute import Attribute, Period, Trend, in_doubt, projected, trend_of
from fairreport.results.audit import Audit
from fairreport.results.tables import Finding


def span(periods: Sequence[Period]) -> Argument:
    """Neighbouring periods, by their first and last."""
    ends = [m.Day(one.name) for one in (periods[0], periods[-1])]
    return say("period.start_end", start=ends[0], end=ends[1]) if len(periods) > 2 else m.listed(dict.fromkeys(ends))


def followed(outline: Outline, attribute: Attribute, most: int) -> list[str]:
    """The reference, and the groups that matter most. The smaller groups together have no row in a period."""
    groups = [row.name for row in outline.notable(attribute, most, [one.name for one in attribute.shown_groups])]
    return sorted(groups, key=lambda name: name != attribute.reference)


def since(audit: Audit, trend: Trend | None) -> Iterator[Message]:
    if trend is None or trend.since is None:
        return
    tables = ((one.name, one.attribute(trend.attribute)) for one in audit.periods)
    gaps = ((name, table and table.judgement(trend.group, trend.against, trend.criterion)) for name, table in tables)
    # A period that hides this gap's figures has still been judged.
    with_verdict = [one.name for one in audit.periods if one.verdict != "not_assessable"]
    judged = sorted({*with_verdict, *(name for name, gap in gaps if gap and gap.verdict != "not_assessable")})
    # Only the audit's own latest period is called that, and not a later one that has decisions alone.
    is_new = trend.since == judged[-1] == getattr(audit.latest_period, "name", None)
    kind = (
        ".only"
        if is_new and len(judged) == 1
        else ".throughout"
        if trend.since == judged[0] != judged[-1]
        else ".new" * is_new
    )
    yield say(f"trend.since{kind}", period=m.Day(trend.since))


def change(audit: Audit, trend: Trend | None) -> Iterator[Message]:
    if trend is None or trend.p_value is None:
        return
    if trend.changed is None or trend.before is None or trend.after is None:
        yield say("trend.unclear")
        return
    sizes = abs(trend.before), abs(trend.after)
    before, after = (
        [m.Ratio(min(one, 1 / one)) for one in trend.ratios] if trend.ratios else _gaps(audit, trend, *sizes)
    )
    code = "trend.widening.ratio" if trend.ratios else "trend.turned" if trend.turned else f"trend.{trend.direction}"
    yield say(code, period=m.Day(trend.changed), before=before, after=after)
    if audit.attribute(trend.attribute).estimated:
        yield say("trend.estimated")


def _gaps(audit: Audit, trend: Trend, *sizes: float) -> list[Argument]:
    if audit.kind == "decisions":
        return [m.InEvery(size, numbers.denominator(max(sizes))) for size in sizes]
    if trend.criterion == "predictive_parity":
        return [say("in_100", n=m.Fixed(100 * size, 0, (0,))) for size in sizes]
    return [m.MoneyGap(size, beside) for size, beside in zip(sizes, sizes[::-1], strict=True)]


def projection(audit: Audit) -> Message | None:
    """The warning that goes with any rate that needs outcomes and covers all the periods."""
    if not (audit.outcomes.usable and (periods := projected(audit.periods))):
        return None
    places = [audit.periods.index(one) for one in periods]
    is_run = places[-1] - places[0] < len(places)
    return say(
        "trend.projected", periods=span(periods) if is_run else m.listed((m.Day(one.name) for one in periods), 3)
    )


def projects(audit: Audit, found: Finding) -> list[Message]:
    """Of a finding whose figures are such rates."""
    is_pooled = found.criterion not in (None, "demographic_parity") and "period" not in found.figures
    return [say("trend.projected.finding")] if is_pooled and projection(audit) else []


def doubted(audit: Audit) -> tuple[Message, tuple[Message, ...]]:
    """The headline and story, when the last full period is in doubt."""
    period = in_doubt(audit.periods)
    assert period is not None
    headline = say("trend.headline.doubt" + ".unjudged" * bool(period.why_not), period=m.Day(period.name))
    seen = _failed(period) or [say("sentence", clause=say(f"trend.why.{period.why_not}"))]
    return headline, (*seen, say("trend.doubt"))


def _failed(period: Period) -> list[Message]:
    return [say(f"trend.failed.{code}", period=m.Day(period.name)) for code in period.failed]


def what_became(audit: Audit, found: Finding) -> Iterator[Message]:
    """Of a gap in one period."""
    figures, trend = found.figures, trend_of(audit.trends, found)
    if figures["status"] != "current":
        yield say(f"trend.{figures['status']}", period=m.Day(str(figures["closed"])))
    elif trend and trend.since:
        yield from since(audit, trend)
    elif figures["verdict"]:
        yield say(f"finding.gap.{figures['verdict']}")


def framed(outline: Outline, headline: Message) -> tuple[Message, list[Message]]:
    """Page one's headline with its period, and the sentences that come before its figures."""
    audit, found, trend = outline.audit, outline.headline_finding, _told_trend(outline)
    if found is not None and found.code == "period_gap":
        period, told = m.Day(str(found.figures["period"])), list(what_became(audit, found))
        code = "trend.headline.closed" if found.figures["status"] == "closed" else "trend.headline"
        return say(code, period=period, headline=headline), told
    if trend and audit.recommendation.ground == "mix_of_periods":
        overall = outline.pair.values if outline.pair else (0, 0)
        gap, _ = _gaps(audit, trend, abs(trend.average or 0), abs(overall[0] - overall[1]))
        return say("trend.headline.mix", headline=headline), [say("trend.mix", gap=gap), say("trend.figures.whole")]
    if trend and trend.changed and audit.recommendation.ground in ("gap_has_moved", "past_gap"):
        code = "trend.headline.eased" if trend.has_eased else "trend.headline.whole"
        headline = say(code, headline=headline)
    whole = [say("trend.figures.whole")] * bool(trend and trend.since)
    return headline, [*since(audit, trend), *whole, *(projects(audit, found) if found else ())]


def scope(outline: Outline, found: Finding) -> Message | None:
    """On a page that is about one period, a finding about them all says so."""
    return say("trend.scope") if outline.pair and outline.pair.period and "period" not in found.figures else None


def over_time(outline: Outline) -> Paragraph | None:
    audit, trend = outline.audit, _told_trend(outline)
    if not audit.periods or outline.void:
        return None
    sentences = list(change(audit, trend))
    is_dated = any(one.code == "period_gap" for one in audit.findings)
    tested = [one for one in audit.trends if one.p_value is not None and one.criterion in audit.decisive_criteria]
    if trend is None and tested and not (is_dated or any(one.changed for one in tested)):
        sentences.append(say("trend.none"))
    last = audit.latest_period
    if not (last and outline.pair and outline.pair.period == last.name):
        sentences.append(latest(audit))
    if last:
        sentences += unjudged([one for one in audit.periods if one.name > last.name])
        told = in_doubt(audit.periods) if audit.recommendation.ground == "period_in_doubt" else None
        sentences += (said for one in audit.periods if one is not told for said in _failed(one))
        sentences += (*_waiting(outline), *_gone(outline, last))
    sentences += filter(None, [projection(audit)])
    if audit.rows.undated is not None:
        sentences.append(
            say("trend.undated" + ".few" * (not audit.rows.undated), share=m.Percent(audit.rows.undated, 0))
        )
    if outline.pair and outline.pair.period and outline.sections:
        sentences.append(say("trend.rest"))
    return Paragraph(tuple(sentences), say("trend.lead")) if sentences else None


def latest(audit: Audit) -> Message:
    if (period := audit.latest_period) is None:
        reasons = dict.fromkeys(one.why_not for one in audit.periods if one.why_not != "nobody")
        return say("trend.no_period", reason=m.listed((say(f"trend.why.{one}") for one in reasons), joined_by="or"))
    code = "trend.latest" if period is audit.periods[-1] else "trend.latest.judged"
    return say(code, period=m.Day(period.name), result=say(f"trend.result.{period.verdict}"))


def unjudged(periods: Sequence[Period]) -> Iterator[Message]:
    """Runs of periods that have no verdict, or are too thin for one."""
    for reason, run in groupby(periods, lambda one: one.why_not or "thin"):
        yield say("trend.unjudged", periods=span(list(run)), reason=say(f"trend.why.{reason}"))


def _waiting(outline: Outline) -> Iterator[Message]:
    """What the decisions of the last period show, if it has no outcomes yet and page one is not about it."""
    audit, period = outline.audit, outline.audit.periods[-1]
    if period.why_not == "no_outcomes" and not (outline.pair and outline.pair.period == period.name):
        compared = (one for table in period.attributes for one, *_ in table.compared())
        if any(one.criteria.demographic_parity.verdict == "outside" for one in compared):
            subject = terms.subject(audit, "demographic_parity")
            yield say("trend.waiting", period=m.Day(period.name), subject=subject)


def _gone(outline: Outline, period: Period) -> Iterator[Message]:
    """The groups that the whole shows and the latest period does not."""
    gone = [
        m.Who(whole.name, group.name)
        for whole in outline.singles
        if (table := period.attribute(whole.name))
        for group in whole.shown_groups
        if table.group(group.name).suppressed
    ]
    if gone:
        yield say("trend.gone", period=m.Day(period.name), who=m.listed(gone, 3, "or"))


def _told_trend(outline: Outline) -> Trend | None:
    found, pair = outline.headline_finding, outline.pair
    if found is None or pair is None or pair.finding is None or not pair.is_raw:
        return None
    return trend_of(outline.audit.trends, found)
