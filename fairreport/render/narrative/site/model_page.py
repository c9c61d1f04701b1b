"""A model's page: how it stands, its gaps over time, what changed, and every audit."""

import json
from collections.abc import Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.site.index_page import result, trend
from fairreport.render.narrative.site.standing import Model, Published
from fairreport.render.numbers import UNDEFINED
from fairreport.render.report import Report
from fairreport.settings import Presentation


class WayBack(d.Box):
    """The links at the top of a report."""


def model_page(model: Model, others: Sequence[Model], report: Report | None, house: Presentation) -> d.Document:
    """`report` is of the latest audit, if any can be read. `others` are the models whose names give this address."""
    name = m.Verbatim(model.name)
    blocks = (
        d.paragraph(m.Link(say("site.all_models"), "../../index.html"), style="trail"),
        d.Heading(name, 1),
        d.paragraph(say("site.namesakes", names=m.listed(m.quoted(m.Verbatim(one.name)) for one in others)))
        if others
        else None,
        *_standing(model, report),
        *(_over_time(model, report) if report else ()),
        *_changes(model),
        *_audits(model),
    )
    for other in others:
        blocks += (d.Heading(m.Verbatim(other.name), 2), *_standing(other, None), *_audits(other))
    return d.Document(say("site.title.named", model=name), house, (d.box("model", blocks),), ("css/site.css",))


def way_back(model: Model, audit: Published) -> d.Box:
    links = m.Link(say("site.all_models"), "../../../index.html"), m.Link(m.Verbatim(model.name), "../index.html")
    later = [one for one in model.audits if one.key == audit.key][-1]
    replaced = None if later is audit else m.Link(say("site.replaced.link"), f"../{later.slug}/index.html")
    return WayBack((d.Paragraph((say("site.trail", site=links[0], model=links[1]), replaced or ())),), "")


def _standing(model: Model, report: Report | None) -> d.Blocks:
    if model.audits:
        latest, blank = model.latest, m.Verbatim(UNDEFINED)
        facts = {
            "result": result(model),
            "trend": trend(model),
            "latest_audit": m.Link(m.Day(latest.date), f"{latest.slug}/index.html"),
            "owner": m.Verbatim(latest.record.owner) if latest.record.owner else blank,
        }
        yield d.Facts({say(f"heading.{key}"): fact for key, fact in facts.items()})
    doubts = [say("site.doubt.unreadable")] if model.is_unreadable else []
    doubts += [say(f"site.doubt.{model.overdue}")] if "overdue" in model.flags else []
    doubts += (
        [say("site.doubt.dropped", columns=m.listed(map(m.Verbatim, model.dropped)))]
        if model.audits and model.dropped
        else []
    )
    yield d.paragraph(*doubts, style="doubt")
    if report:
        page, since = report.page_one, model.outside_since
        run = say("site.outside_since", date=m.Day(since)) if since else None
        yield d.paragraph(page.headline, run, lead=_dated(model.latest) if doubts else None, style="story")
        yield d.box("recommendation", [page.recommendation])


def _over_time(model: Model, report: Report) -> d.Blocks:
    """The criteria that decide the verdict come first. An intersection is drawn if it has ever been outside."""
    audit, drawn = report.audit, [one for one in model.history if one.gaps]
    drawn = [one for one in drawn if one.audit.record.measure == model.latest.record.measure]
    if len(drawn) < 2:
        return
    held = {(gap.attribute, gap.criterion) for one in drawn for gap in one.gaps if gap.ratio.value is not None}
    failed = {gap.attribute for one in drawn for gap in one.gaps if gap.verdict == "outside"}
    attributes = [one for one in audit.attributes if one.single or one.name in failed]
    attributes.sort(key=lambda one: (one.verdict != "outside", one is not audit.attribute()))
    others = [one for one in report.outline.criteria if one not in audit.decisive_criteria]
    lead, rest = (
        [d.figure("history", one, name, drawn) for one in attributes for name in criteria if (one.name, name) in held]
        for criteria in (audit.decisive_criteria, others)
    )
    if lead or rest:
        yield d.Heading(say("site.over_time"), 2)
        estimated = say("estimated.history") if any(one.audit.record.is_estimated for one in drawn) else None
        yield d.note(say("site.charts"), estimated)
    if lead:
        names = m.listed(terms.name(audit, one) for one in audit.decisive_criteria)
        yield d.Heading(say("site.lead", n=m.Count(len(audit.decisive_criteria)), names=names))
        yield d.box("panels", (d.box("panel", [one]) for one in lead))
    if rest:
        yield d.Heading(say("site.other_criteria"))
        yield d.box("panels", (d.box("panel", [one]) for one in rest))


def _changes(model: Model) -> d.Blocks:
    def changed(key: str, before: str, after: str) -> Argument:
        setting = m.Styled(m.Verbatim(key), "code")
        if any(isinstance(json.loads(one), dict) for one in (before, after)):
            return say("site.change", setting=setting)
        return say("site.change.values", setting=setting, before=_value(before), after=_value(after))

    changes = [
        d.paragraph(*(changed(key, *values) for key, values in settings.items()), lead=_dated(one))
        for one, settings in model.changes()
    ]
    unlisted = len(model.counted) > 1 and any(one.record.settings is None for one in model.counted)
    if changes or unlisted:
        yield d.Heading(say("site.changes"), 2)
        yield d.paragraph(
            say("site.changes.about") if changes else None, say("site.changes.unlisted") if unlisted else None
        )
        yield d.items(reversed(changes))


def _dated(audit: Published) -> Argument:
    return say("site.change.date", date=m.Day(audit.date))


def _value(setting: str) -> Argument:
    value = json.loads(setting)
    if value in (None, []):
        return say("site.change.unset")
    return m.Styled(m.Verbatim(", ".join(map(str, value)) if isinstance(value, list) else setting.strip('"')), "code")


def _audits(model: Model) -> d.Blocks:
    def row(one: Published) -> d.Cells:
        offered = {"PDF": "report.pdf", "JSON": "audit.json"}
        links = [
            m.Link(m.Verbatim(label), f"{one.slug}/{file}") for label, file in offered.items() if file in one.files
        ]
        replaced = m.small(say("site.replaced")) if standing[one.key] is not one else None
        return {
            "date": (m.Link(m.Day(one.date), f"{one.slug}/index.html"), m.small(m.Verbatim(one.origin)), replaced),
            "version": m.Verbatim(one.record.version or UNDEFINED) if versions else None,
            "used": m.Count(one.record.used),
            "result": m.Badge(one.record.verdict),
            "recommendation": m.Verbatim(one.record.action),
            "files": say("site.files", pdf=links[0], json=links[1]) if len(links) > 1 else tuple(links),
        }

    standing, versions = {one.key: one for one in model.audits}, any(one.record.version for one in model.audits)
    yield d.Heading(say("site.every_audit"), 2)
    yield d.table(say("site.audits", model=m.Verbatim(model.name)), map(row, reversed(model.audits)), "prose audits")
    yield d.Heading(say("site.unreadable")) if model.damaged else None
    yield d.items(m.Verbatim(one.message) for one in model.damaged)
