"""The recommendation, and the other rules that were tried."""

from collections.abc import Iterable, Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.alternatives.mentions import pointer
from fairreport.render.narrative.front import advice, findings
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.remedies import Option, RejectRow, ThetaCurve, Tuning
from fairreport.results.tables import Judgement

_STEPS = {
    "keep": ("file",),
    "check_data": ("unknown", "mend_data"),
    "collect_more_data": ("unknown", "collect"),
    "review": ("explain", "decide"),
    "revise_model": ("meanwhile", "trace"),
}


def blocks(outline: Outline) -> d.Blocks:
    audit, attribute = outline.audit, outline.audit.attribute()
    options = attribute.options
    action = say("recommendation", action=advice.action(audit, audit.recommendation.action))
    yield d.paragraph(say("steps"), lead=action)
    yield d.items(_steps(audit), numbered=True)
    leads = [audit.findings[place] for place in audit.recommendation.leads if audit.findings[place].code != "subgroup"]
    if len(leads) > 2:
        yield d.paragraph(lead=say("options.leads"), style="lead-in")
        yield d.items(d.paragraph(*findings.finding(audit, found)) for found in leads[:6])
    if len(options) < 2 or not attribute.tuning:
        yield d.needs(_why_no_search(audit))
        return
    yield d.Heading(say("options.tried"))
    yield d.items(_results(outline, options[1:]))
    if any(option.name not in ("keep", "move_threshold") for option in options):
        allowed = any(one.permitted for one in options if one.name not in ("keep", "move_threshold"))
        barred = "options.insurance" if "insurance" in audit.settings.profiles else "options.not_allowed"
        standing = say("options.allowed" if allowed else barred)
        yield d.note(say("options.by_group", column=m.Column(attribute.name)), say("legal.group_rules"), standing)
    if changed := [option for option in options[1:] if not option.unchanged]:
        compared, tuning = [options[0], *changed], attribute.tuning
        rows = (*_overall_rows(tuning, compared), *_affected_rows(outline, attribute, compared))
        yield _side_by_side(say("options.table"), attribute, compared, rows)
        unwatched = advice.unwatched(tuning)
        untuned = say("options.untuned", groups=m.labels(attribute.name, unwatched)) if unwatched else None
        widest = say("options.widest.meaning") if len(attribute.shown_groups) - len(unwatched) > 2 else None
        yield d.note(say(f"options.gain.{audit.settings.positive_is}"), widest, untuned)
        held_out = _side_by_side(
            say("options.table.held_out"), attribute, compared, _held_out(outline, tuning, compared)
        )
        yield parts.detail(held_out, d.note(*_table_notes(attribute, tuning)))
    if attribute.theta_curve and any(option.name == "reject_option" for option in options):
        yield parts.detail(*_reject_option(outline, attribute, attribute.theta_curve))


def _steps(audit: Audit) -> Iterator[Argument | None]:
    """Who does what, in order. Page one has the reasons."""
    action = audit.recommendation.action
    if audit.recommendation.rule:
        yield say("steps.approve" if action == "move_threshold" else "steps.approve.by_group")
        yield say("options.apply")
    else:
        yield from (say(f"steps.{step}") for step in _STEPS.get(action, ()))
        yield pointer(audit)
    yield say(
        "steps.audit_again" if action in ("keep", "review", "check_data", "collect_more_data") else "steps.confirm"
    )


def _why_no_search(audit: Audit) -> Message:
    if audit.kind == "amounts":
        return say("options.no_cutoff")
    if audit.attribute().estimated and audit.cutoff:
        return say("advice.estimated")
    return say("options.needs_scores" if audit.cutoff is None else "options.needs_a_gap")


def _side_by_side(
    caption: Message, attribute: Attribute, options: Sequence[Option], rows: Iterable[d.Row]
) -> d.TableBlock:
    """A column for each option, of which the first is to keep today's rule."""
    names = (
        (
            say("options.today" if one.name == "keep" else f"option.{one.name}"),
            None if one.permitted else m.small(say("options.analysis_only")),
        )
        for one in options
    )
    headings: tuple[Argument, ...] = (say("heading.by", column=m.Column(attribute.name)), *names)
    return d.TableBlock(caption, headings, tuple(rows), "criteria options unbroken")


def _row(name: Argument, cells: Iterable[Argument], style: str = "") -> d.Row:
    return d.Row((name, *cells), style)


def _widest(tuning: Tuning) -> Message:
    return say("options.widest.larger" if advice.unwatched(tuning) else "options.widest")


def _overall_rows(tuning: Tuning, options: Sequence[Option]) -> Iterator[d.Row]:
    yield _row(say("options.fixes"), map(advice.fixes, options), "total")
    yield _row(_widest(tuning), (m.Points(one.measured.gap, signed=False) for one in options))
    yield _row(say("heading.selected"), (m.Percent(one.measured.selection_rate) for one in options))
    if options[0].expected.accuracy is not None:
        yield _row(say("heading.accuracy"), (m.Percent(one.measured.accuracy) for one in options))


def _held_out(outline: Outline, tuning: Tuning, options: Sequence[Option]) -> Iterator[d.Row]:
    yield _row(_widest(tuning), (m.Points(one.expected.gap, signed=False) for one in options))
    held_out = [one.expected.comparison for one in options]
    for criterion in outline.criteria if held_out[0] else ():
        cells = (_marked(one.criteria[criterion]) if one else m.Ratio(None) for one in held_out)
        yield _row(terms.heading(outline.audit, criterion), cells)
    if options[0].expected.accuracy is not None:
        yield _row(say("heading.accuracy"), (m.Percent(one.expected.accuracy) for one in options))


def _affected_rows(outline: Outline, attribute: Attribute, options: Sequence[Option]) -> Iterator[d.Row]:
    """Who gains and loses, and what becomes of the other attributes' gaps."""
    touched = [group.name for one in options for group in one.measured.groups if group.gain or group.lose]
    for group in outline.notable(attribute, 8, touched):
        moves = (one.measured.group(group.name) for one in options)
        cells = (say("options.moved", gain=m.Count(move.gain), lose=m.Count(move.lose)) for move in moves)
        yield _row((m.Label(attribute.name, group.name), m.small(say("options.moves"))), cells, "chosen")
    for name in outline.audit.settings.groups:
        effects = [effect for one in options[1:] for effect in one.side_effects if effect.attribute == name]
        if effects and name != attribute.name:
            today = effects[0].gap_before, effects[0].outside_before
            gaps = [today, *((effect.gap_after, effect.outside_after) for effect in effects)]
            marked = ((m.Points(gap, signed=False), m.Mark("outside") if outside else None) for gap, outside in gaps)
            yield _row(say("options.side_effect", column=m.Column(name)), marked)


def _marked(judgement: Judgement) -> Argument:
    return m.Ratio(judgement.ratio.value), m.Mark(judgement.verdict)


def _table_notes(attribute: Attribute, tuning: Tuning) -> Iterator[Message]:
    if tuning.group and tuning.against:
        yield say("options.key", pair=parts.pair_name(attribute, tuning.group, tuning.against))
    yield say("options.held_out.meaning")
    if tuning.cost_ratio is None:
        yield say("options.fewest_changes")
    else:
        code = "options.cost.implied" if tuning.cost_implied else "options.cost"
        yield say(code, times=m.Fixed(tuning.cost_ratio, 2))


def _results(outline: Outline, options: Sequence[Option]) -> Iterator[d.Paragraph]:
    """What came of each option, without saying one thing twice."""
    first_with: dict[tuple[Message, ...], Message] = {}
    for option in options:
        name, result = say(f"option.{option.name}"), tuple(advice.Advice(outline).option(option))
        first = first_with.setdefault(result, name)
        yield d.Paragraph(result if first is name else (say("options.same", name=first),), say("sentence", clause=name))


def _reject_option(outline: Outline, attribute: Attribute, curve: ThetaCurve) -> d.Blocks:
    audit = outline.audit

    def row(band: RejectRow) -> d.Cells:
        criteria = next(one.criteria for one in band.comparisons if one.group == curve.group)
        return {
            "band.theta": m.Exact(band.theta),
            "changed": m.Count(band.changed),
            "accuracy": m.Percent(band.accuracy) if audit.outcomes.usable else None,
            **{terms.heading(audit, one): _marked(criteria[one]) for one in outline.criteria},
        }

    other = m.Who(attribute.name, curve.against if curve.favoured == curve.group else curve.group)
    yield d.Heading(say("reject"))
    yield d.paragraph(say("reject.meaning", first=m.Who(attribute.name, curve.favoured), second=other))
    yield d.figure("theta", attribute)
    if curve.against == attribute.reference:
        caption = say("reject.table", pair=parts.pair_name(attribute, curve.group, curve.against))
        yield d.table(caption, map(row, attribute.reject_option), "criteria")
