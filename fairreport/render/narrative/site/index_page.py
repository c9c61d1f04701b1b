"""The site's first page, which answers "which models need attention?"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.site.standing import FLAGS, YEAR, Flag, Model, end_of
from fairreport.render.numbers import UNDEFINED
from fairreport.settings import Presentation

_RECENT = 8
_SYMBOLS: dict[Flag, str] = {"unreadable": "✕", "worse": "↘", "overdue": "■", "review": "◇"}


@dataclass(frozen=True)
class Register(d.TableBlock):
    """A table that a reader can sort and filter. A row's style lists its flags.

    ranks: for each row, its place when sorted by each column.
    filters: by flag, its label and its number of rows.
    """

    ranks: Sequence[Sequence[int]] = ()
    filters: Mapping[str, tuple[Argument, m.Count]] = field(default_factory=dict)


def index_page(models: Sequence[Model], house: Presentation) -> d.Document:
    models = sorted(models, key=_urgency)
    counts = {"n": m.Count(wanting := sum(one.flags != ["within"] for one in models)), "all": m.Count(len(models))}
    headline = say("site.headline", **counts) if wanting else say("site.headline.clear", n=counts["all"])
    damaged = [m.Verbatim(one.message) for model in models for one in model.damaged]
    blocks = (
        d.Heading(say("site.headline.only") if wanting == len(models) == 1 else headline, 1),
        d.paragraph(say("site.as_of", date=m.Day(models[0].newest.isoformat())), style="reading"),
        _register(models),
        d.Heading(say("site.unreadable"), 2) if damaged else None,
        d.items(damaged),
        d.Heading(say("site.key"), 2),
        d.items(say(f"site.key.{part}") for part in ("result", "gap", "worse", "overdue", "unreadable", "review")),
    )
    return d.Document(say("site.title"), house, (d.box("index", blocks),), ("css/site.css",))


def flagged(flag: Flag) -> Argument:
    """A flag as its symbol and its words. Those that are verdicts look as they do in a report."""
    if flag in ("outside", "inconclusive", "within"):
        return m.Badge(flag)
    return m.Styled((m.Styled(m.Verbatim(_SYMBOLS[flag]), "symbol"), say(f"site.flag.{flag}")), f"verdict {flag}")


def result(model: Model) -> Argument:
    """A pass that may no longer hold is never shown as one."""
    doubts = _doubts(model)
    if not model.audits:
        return doubts[0]
    verdict = model.latest.record.verdict
    if doubts and verdict != "outside":
        return (*doubts, m.small(say("site.last_result", verdict=say(f"verdict.{verdict}"))))
    since = model.outside_since
    rules = m.small(say("site.earlier_rules")) if model.latest.record.is_migrated else None
    return m.Badge(verdict), rules, (since and m.small(say("site.since", date=m.Day(since)))) or None, *doubts


def trend(model: Model) -> Argument:
    direction, against, began = model.move
    followed = model.latest.record.followed
    measure = m.small(m.Verbatim(followed)) if followed and direction != "untested" else None
    if direction in ("unclear", "untested"):
        return m.Styled(say(f"site.trend.{direction}"), "quiet"), measure
    when = say("site.trend.against" if against else "site.trend.began", date=m.Day(against or began or ""))
    return flagged("worse") if direction == "worse" else say("site.trend.better"), m.small(when), measure


def _doubts(model: Model) -> list[Argument]:
    return [flagged(flag) for flag in model.flags if flag in ("unreadable", "overdue", "review")]


def _urgency(model: Model) -> tuple[Any, ...]:
    closeness = model.latest.record.main_gap.closeness if model.audits else 0
    return FLAGS.index(model.flags[0]), "worse" not in model.flags, closeness, model.name.casefold(), model.name


def _register(models: Sequence[Model]) -> Register:
    cells, keys = zip(*map(_row, models), strict=True)
    columns = ([(key[column], place) for place, key in enumerate(keys)] for column in cells[0])
    places = [{place: rank for rank, (_, place) in enumerate(sorted(column))} for column in columns]
    rows = (
        d.Row(tuple(row.values()), " ".join(f"is-{flag}" for flag in model.flags))
        for row, model in zip(cells, models, strict=True)
    )
    filters = {"all": len(models)} | {flag: sum(flag in one.flags for one in models) for flag in FLAGS}
    return Register(
        say("site.models"),
        tuple(say(f"heading.{column}") for column in cells[0]),
        tuple(rows),
        ranks=[[ranks[place] for ranks in places] for place in range(len(models))],
        filters={flag: (say(f"site.flag.{flag}"), m.Count(count)) for flag, count in filters.items()},
    )


def _row(model: Model) -> tuple[dict[str, Argument], dict[str, Any]]:
    """Each column's cell, and its key for sorting. Ties keep the order of urgency."""
    blank, folder = m.Verbatim(UNDEFINED), f"models/{model.slug}"
    cells: dict[str, Argument] = {"model": m.Link(m.Verbatim(model.name), f"{folder}/index.html"), "owner": blank}
    cells |= {"result": result(model), "gap": blank, "trend": blank, "latest_audit": blank}
    keys = {"model": model.name.casefold(), "owner": (True, ""), "result": 0, "gap": 2, "trend": 9, "latest_audit": 0}
    if not model.audits:
        return cells, keys
    latest, record = model.latest, model.latest.record
    gap, marks = record.main_gap, tuple(m.Mark(one.verdict) for one in model.history[-_RECENT:])
    sides = tuple(m.Styled(m.Verbatim(side), "side") for side in gap.sides)
    ratio = m.Capital(say("ratio", ratio=m.Styled(m.Verbatim(gap.ratio), "b"))) if gap.ratio else None
    # A pass can still come with a finding to review.
    advised = m.small(m.Verbatim(record.action)) if "review" in model.flags and not record.is_cleared else None
    cells |= {
        "owner": m.Verbatim(record.owner) if record.owner else blank,
        "result": (cells["result"], advised),
        "gap": (ratio, *sides, m.small(m.Verbatim(gap.about))),
        "trend": (trend(model), m.Styled(marks, "marks") if len(marks) > 1 else None),
        "latest_audit": (m.Link(m.Day(latest.date), f"{folder}/{latest.slug}/index.html"), _age(model.age)),
    }
    return cells, keys | {
        "owner": (not record.owner, (record.owner or "").casefold()),
        "gap": gap.closeness if gap.ratio else 2,
        "trend": ("worse", "unclear", "better", "untested").index(model.move.direction),
        "latest_audit": end_of(latest.date).toordinal(),
    }


def _age(days: int) -> Argument:
    if days < 28:
        return m.small(say("site.age.days", n=m.Count(days)) if days else say("site.age.newest"))
    months = round(12 * days / YEAR)
    # Twelve months would look overdue.
    return m.small(say("site.age.months", n=m.Count(months if days >= YEAR else min(months, 11))))
