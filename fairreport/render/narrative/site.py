"""What the site says: an index of models, and a page for each one's history."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fairreport.render.narrative import document as d
from fairreport.render.narrative.front import advice
from fairreport.render.narrative.front.page_one import page_one
from fairreport.render.narrative.messages import Badge, Capital, Count, Day, LineBreak, Link, Verbatim, say, small
from fairreport.render.narrative.outline import Outline
from fairreport.render.numbers import UNDEFINED
from fairreport.results.audit import Audit
from fairreport.settings import Presentation


@dataclass(frozen=True)
class PublishedAudit:
    """An audit on the site. `slug` is its folder below its model's, and `origin` the folder that it was found in."""

    audit: Audit
    date: str
    slug: str
    origin: str
    files: Collection[str]


@dataclass(frozen=True)
class PublishedModel:
    """A model on the site, with its audits, oldest first. `slug` is its folder below models/."""

    name: str
    slug: str
    history: Sequence[PublishedAudit]


def index_page(models: Sequence[PublishedModel], unreadable: Sequence[str], house: Presentation) -> d.Document:
    def row(model: PublishedModel) -> d.Cells:
        latest = model.history[-1]
        return {
            "model": Link(Verbatim(model.name), f"models/{model.slug}/index.html"),
            "latest_audit": Link(Day(latest.date), f"models/{model.slug}/{latest.slug}/index.html"),
            **_conclusion(latest.audit),
            "audits": Count(len(model.history)),
        }

    blocks = (
        d.Heading(say("site.headline"), 1),
        d.table(say("site.models", n=Count(len(models))), map(row, models), "prose"),
        d.note(say("site.about")),
        d.Heading(say("site.unreadable"), 2) if unreadable else None,
        d.items(map(Verbatim, unreadable)),
    )
    return d.Document(say("site.title"), house, tuple(filter(None, blocks)))


def model_page(model: PublishedModel) -> d.Document:
    def row(one: PublishedAudit) -> d.Cells:
        origin = (LineBreak(), small(Verbatim(one.origin))) if one.origin else None
        offered = {"PDF": "report.pdf", "JSON": "audit.json"}
        links = [Link(Verbatim(label), f"{one.slug}/{file}") for label, file in offered.items() if file in one.files]
        return {
            "date": (Link(Day(one.date), f"{one.slug}/index.html"), origin),
            "version": Verbatim(one.audit.presentation.model.version or UNDEFINED),
            "used": Count(one.audit.rows.used),
            **_conclusion(one.audit),
            "files": say("site.files", pdf=links[0], json=links[1]) if len(links) > 1 else tuple(links),
        }

    latest, name, dated = model.history[-1], Verbatim(model.name), _dated(model.history)
    outline = Outline(latest.audit)
    page, changed = page_one(outline), any(one.audit.settings != latest.audit.settings for one in model.history)
    blocks = (
        d.paragraph(Link(say("site.all_models"), "../../index.html")),
        d.Heading(name, 1),
        d.paragraph(page.headline, lead=say("site.latest", date=Day(latest.date)), style="story"),
        d.box("recommendation", [page.recommendation]),
        d.Heading(say("site.over_time"), 2) if dated else None,
        d.paragraph(say("site.settings_differ")) if changed else None,
        *(d.figure("history", attribute, dated) for attribute in outline.singles if dated),
        d.Heading(say("site.every_audit"), 2),
        d.table(say("site.audits", model=name), map(row, reversed(model.history)), "prose"),
    )
    return d.Document(say("site.title.named", model=name), latest.audit.presentation, tuple(filter(None, blocks)))


def _conclusion(audit: Audit) -> d.Cells:
    action = advice.action(audit, audit.recommendation.action)
    return {"result": Badge(audit.verdict), "recommendation": Capital(action)}


def _dated(history: Sequence[PublishedAudit]) -> list[tuple[str, Audit]]:
    """Each audit under a label of its own, for the chart's axis. A report without those figures has none."""
    history = [one for one in history if Outline(one.audit).shows("criteria", "appendix")]
    dates = [one.date for one in history]
    repeats = (dates[:place].count(date) for place, date in enumerate(dates))
    return [(f"{one.date} ({n + 1})" if n else one.date, one.audit) for one, n in zip(history, repeats, strict=True)]
