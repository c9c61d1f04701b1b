"""Who is in the data, who was left out, and what was checked."""

from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import reading, trend
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.reading import ungrouped
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_excluded
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.checks import Check
from fairreport.results.source import Rows
from fairreport.results.tables import Group


def blocks(outline: Outline) -> d.Blocks:
    audit = outline.audit
    passed, failed = [one for one in audit.checks if one.status == "passed"], audit.failed_checks
    checked = say("people.failed", n=m.Count(len(failed))) if failed else say("people.passed", n=m.Count(len(passed)))
    yield d.paragraph(_used(audit), checked if passed or failed else None, *_background(audit))
    yield _checks(audit, say("people.checks.failed"), failed)
    if audit.rows.excluded:
        yield _ledger(audit.rows)
    for check in audit.failed_checks:
        if check.code == "exclusions_even":
            yield _blanks(audit.rows, str(check.attribute))
        if check.cause == "extreme_control":
            yield d.needs(say("people.needs.sound_controls"))
    yield d.items(map(reading.note, audit.provenance.notes))
    for attribute in outline.singles:
        yield from _groups(outline, attribute)
    yield d.note(say("people.how_to_read"), say("people.as_recorded") if audit.settings.outcome else None)
    others = [one for one in audit.checks if not one.failed and one.cause != "not_amounts"]
    yield parts.detail(_checks(audit, say("people.checks.others" if failed else "people.checks"), others))


def _used(audit: Audit) -> Message:
    rows, repeated = audit.rows, audit.settings.repeats == "keep"
    read = say("people.records", n=m.Count(rows.held)) if repeated or rows.merged else m.People(rows.held)
    return say("people.some_used" if rows.used < rows.held else "people.all_used", read=read, used=m.Count(rows.used))


def _background(audit: Audit) -> Iterator[Message]:
    model = audit.presentation.model
    if model.purpose:
        yield say("people.purpose", purpose=m.typed(model.purpose))
    if model.owner:
        yield say("people.owner", owner=m.typed(model.owner))
    if audit.settings.repeats == "keep" and audit.provenance.migrated_from:
        yield say("people.repeated")


def _ledger(rows: Rows) -> d.TableBlock | None:
    excluded = [(say("people.excluded", reason=why_excluded(one)), one.count) for one in rows.excluded]
    steps = [(say("people.read"), rows.read), *excluded, (say("heading.used"), rows.used)]
    cells: Iterator[d.Cells] = ({"step": step, "people": m.Count(people)} for step, people in steps)
    return d.table(say("people.ledger"), cells, "narrow", {len(steps) - 1: "total"})


def _blanks(rows: Rows, attribute: str) -> d.TableBlock | None:
    cells: Iterator[d.Cells] = (
        {
            "group": m.Label(attribute, row.group),
            "people": m.Count(row.people),
            "left_out": m.Count(row.lost),
            "share": m.Percent(row.share),
        }
        for row in rows.lost
        if row.attribute == attribute
    )
    return d.table(say("people.blanks", column=m.Column(attribute)), cells, "narrow")


def _groups(outline: Outline, attribute: Attribute) -> d.Blocks:
    groups, column = outline.notable(attribute), m.Column(attribute.name)
    listed = groups + outline.unrecorded(attribute)
    any_unknown = any(group.unknown_outcomes for group in listed)
    base_rate = parts.term(outline, "base_rate", say("heading.base_rate"))
    has_records = outline.audit.settings.repeats == "keep" and any(group.distinct_people for group in listed)

    def row(group: Group) -> d.Cells:
        rate = group.rates.base_rate if group.rates and outline.counts_mistakes else None
        return {
            "group": parts.group_name(attribute, group.name),
            "persons": m.Count(group.distinct_people if has_records else group.n),
            "records": m.Count(group.n) if has_records else None,
            parts.unknown_heading(outline.audit.settings): m.Count(group.unknown_outcomes) if any_unknown else None,
            base_rate: parts.with_range(m.Percent(rate.value), terms.span(rate, m.BarePercent)) if rate else None,
        }

    style = "beside" if outline.counts_mistakes or any_unknown else "narrow"
    yield d.table(say("people.groups", column=column), map(row, listed), style)
    yield from (estimated.weighted_note(attribute), parts.left_out(attribute, groups))
    yield d.note(trend.projection(outline.audit) if outline.counts_mistakes else None)
    if attribute.missing:
        elsewhere = say("people.unrecorded.elsewhere") if len(outline.audit.settings.groups) > 1 else None
        yield d.note(ungrouped(attribute), elsewhere)


def _checks(audit: Audit, caption: Message, checks: Sequence[Check]) -> d.TableBlock | None:
    rows: Iterator[d.Cells] = (
        {
            "check": story.name,
            "result": m.Styled(say(f"status.{story.check.status}"), f"check {story.check.status}"),
            "seen": tuple(map(m.Capital, story.seen)),
        }
        for story in (CheckStory(audit, check) for check in checks)
    )
    return d.table(caption, rows, "prose checks")
