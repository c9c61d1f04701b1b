"""The criteria: what they mean, each group's result on them, and why they disagree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import estimates, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.front.entries import ABOUT_GAPS
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Disagreement, Group, Judgement, parts_of
from fairreport.settings import Criterion


def blocks(outline: Outline) -> d.Blocks:
    audit = outline.audit
    answers = (one for attribute in outline.eventful for one in _answer(outline, attribute))
    yield d.paragraph(*([say("criteria.void")] if outline.void else answers), *_why_it_leads(audit))
    senses: list[d.Block | None] = [d.paragraph(say(f"criteria.senses.{audit.kind}"))]
    if audit.kind == "decisions":
        senses.append(d.items([say("criteria.independence"), say("criteria.separation"), say("criteria.sufficiency")]))
    yield from senses if len(outline.criteria) > 1 or audit.settings.is_risk else [parts.detail(*senses)]
    for attribute in outline.singles:
        groups, is_main = outline.notable(attribute), attribute is outline.main
        eventful = outline.findings(attribute, "gap", "widest_pair", "near_limit")
        body = [
            *against_reference(outline, attribute, groups),
            None if outline.void else d.note(*_doubts(outline, attribute, groups)),
            *(estimated.side_by_side(outline, attribute, groups) if attribute.estimated else ()),
            *other_pairs(outline, attribute),
        ]
        rest: list[d.Block | None] = []
        if attribute.disagreement and (is_main or eventful):
            body.append(_disagreement(attribute, attribute.disagreement) if is_main else None)
            rest += _identity(audit, attribute, attribute.disagreement, is_told=is_main)
        chart = d.figure("criteria", attribute) if is_main or (eventful and len(groups) > 2) else None
        yield from parts.by_attribute(outline, attribute, body, [*rest, chart])
    yield d.note(say("criteria.verdicts"))


def _answer(outline: Outline, attribute: Attribute) -> Iterator[Message]:
    """The criteria on which some gap is outside the limit, and those on which all are within it."""
    audit, column = outline.audit, m.Column(attribute.name)
    found = {one.criterion for one in outline.findings(attribute, *ABOUT_GAPS) if one.is_outside}
    if not (outside := [one for one in outline.criteria if one in found]):
        yield from parts.uneventful(outline, [attribute])
        return
    judged = [one.criteria for one in (*attribute.comparisons, *attribute.pairs)]
    within = [one for one in outline.criteria if all(each[one].verdict == "within" for each in judged)]

    def names(criteria: Sequence[Criterion]) -> Argument:
        return m.listed(terms.name(audit, one) for one in criteria)

    yield say("criteria.answer.outside", column=column, criteria=names(outside))
    if (within := [one for one in within if one not in found]) and not outline.in_doubt:
        yield say("criteria.answer.within", column=column, criteria=names(within))


def against_reference(outline: Outline, attribute: Attribute, groups: Sequence[Group]) -> d.Blocks:
    """Groups by criteria. Each cell has the figure, its ratio to the reference, and the verdict."""
    audit, criteria = outline.audit, outline.criteria
    compared = {group.name: attribute.comparison(group.name).criteria for group in parts.compared(attribute, groups)}

    def heading(criterion: Criterion) -> Argument:
        name = terms.heading(audit, criterion)
        leads = criterion in parts_of(audit.lead_criterion) and len(criteria) > 1
        metric = m.small(terms.subject(audit, criterion)) if audit.kind == "decisions" else None
        return parts.term(outline, criterion, say("heading.lead", name=name) if leads else name), metric

    def cell(group: Group, criterion: Criterion) -> Argument:
        figure = estimates.measure(audit, group, criterion)
        if group.name not in compared:
            return figure
        judgement = compared[group.name][criterion]
        judged = judged_ratio(outline, criterion, judgement)
        ratio = m.Styled(say("criteria.ratio", ratio=judged), "quiet")
        if attribute.estimated:  # Two ranges do not fit on one line.
            ratio = m.small(say("criteria.ratio.below", ratio=judged))
        defined = outline.judged(criterion, judgement).value is not None
        gap = m.LineBreak() if len(criteria) > 2 and not attribute.estimated else None
        is_ahead = judgement.verdict == "outside" and judgement.worse_off == attribute.reference
        way = m.small(say("criteria.better_off")) if is_ahead else None
        return figure, ratio if defined else None, gap, m.Badge(judgement.verdict, short=True), way

    rows = (
        {"group": parts.group_name(attribute, group.name), **{heading(one): cell(group, one) for one in criteria}}
        for group in groups
    )
    caption = say("criteria.table", columns=m.columns(attribute.columns), who=parts.reference(attribute))
    yield d.table(caption, rows, {1: "narrow", 2: ""}.get(len(criteria), "criteria"))
    yield _star_note(outline, [one.demographic_parity for one in compared.values()])
    if attribute.estimated:
        yield d.note(*map(say, ("estimated.ranges", "estimated.why.weighted", "estimated.why.regression")))


def other_pairs(outline: Outline, attribute: Attribute) -> d.Blocks:
    """The pairs that leave the reference out, where a finding cites one."""

    def cell(criterion: Criterion, judgement: Judgement) -> Argument:
        span = terms.span(estimates.hull(outline.both_judged(criterion, judgement)), m.Ratio)
        return parts.with_range(judged_ratio(outline, criterion, judgement), span), m.Badge(judgement.verdict, True)

    audit, pairs = outline.audit, outline.other_pairs(attribute)
    rows = (
        {
            "pair": parts.pair_name(attribute, pair.group, pair.against),
            **{terms.heading(audit, one): cell(one, pair.criteria[one]) for one in outline.criteria},
        }
        for pair in pairs
    )
    yield d.table(say("criteria.pairs", column=m.Column(attribute.name)), rows, "criteria")
    yield _star_note(outline, [pair.criteria.demographic_parity for pair in pairs])


def judged_ratio(outline: Outline, criterion: Criterion, judgement: Judgement) -> Argument:
    """The ratio that the limit binds, with a star if it is that of the shares spared."""
    ratio = estimates.between((one.value for one in outline.both_judged(criterion, judgement)), m.Ratio, 2)
    return say("criteria.starred", ratio=ratio) if _is_starred(outline, criterion, judgement) else ratio


def _is_starred(outline: Outline, criterion: Criterion, judgement: Judgement) -> bool:
    ratio = outline.judged(criterion, judgement)
    return ratio is not judgement.ratio and ratio.value is not None


def _star_note(outline: Outline, judgements: Sequence[Judgement]) -> d.Paragraph | None:
    starred = any(_is_starred(outline, "demographic_parity", one) for one in judgements)
    return d.note(say("criteria.star") if starred else None)


def _why_it_leads(audit: Audit) -> Iterator[Message]:
    name = terms.name(audit, audit.lead_criterion)
    if audit.settings.criterion:
        yield say("criteria.leads.asked", name=name)
    elif audit.settings.selection_profile:
        yield say("criteria.leads.profile", name=name)
        yield from (say("criteria.leads.too", name=terms.name(audit, one)) for one in audit.decisive_criteria[1:])
    elif audit.kind == "amounts":
        yield say("criteria.leads.seen", name=name)
    else:
        yield say("criteria.leads.hurts" if audit.outcomes.usable else "criteria.leads.no_outcomes", name=name)


def _doubts(outline: Outline, attribute: Attribute, groups: Sequence[Group]) -> Iterator[Message]:
    """Why the lead criterion could not be settled for some groups, and why any criterion was not assessed."""
    thin, near, differ = [], [], []
    blocked: dict[Argument, dict[str, None]] = defaultdict(dict)
    for group in parts.compared(attribute, groups):
        criteria = attribute.comparison(group.name).criteria
        if criteria[outline.lead].doubt == "near_limit":
            near.append(group.name)
        elif criteria[outline.lead].doubt == "estimates_differ":
            differ.append(group.name)
        elif criteria[outline.lead].doubt:
            thin.append(_people_needed(attribute, group, criteria[outline.lead].people_needed))
        for judgement in (criteria[one] for one in outline.criteria if criteria[one].verdict == "not_assessable"):
            blocked[why_not(judgement.ratio.reason, attribute.name, attribute.reference)][group.name] = None
    if thin:
        yield say("criteria.too_few", groups=m.listed(thin, 5))
    if near:
        yield say("criteria.near_limit", groups=m.labels(attribute.name, near))
    if differ:
        yield say("estimated.differ", groups=m.listed(m.Who(attribute.name, name) for name in differ))
    for reason, names in blocked.items():
        yield say("criteria.not_assessed", groups=m.labels(attribute.name, names), reason=reason)


def _people_needed(attribute: Attribute, group: Group, needed: int | None) -> Message:
    own, reference = group.n or 0, attribute.group(str(attribute.reference)).n or 0
    smaller, estimate = "group" if own <= reference else "reference", "about" if needed else "far_more"
    sizes = {"now": m.Count(min(own, reference)), "needed": m.Count(needed)}
    return say(f"criteria.needed.{smaller}.{estimate}", group=m.Label(attribute.name, group.name), **sizes)


def _disagreement(attribute: Attribute, why: Disagreement) -> d.Paragraph | None:
    group, reference = attribute.group(why.group), attribute.group(str(attribute.reference))
    one, other = (m.Percent(row.rates.base_rate.value if row.rates else None) for row in (group, reference))
    sides = m.sides(attribute.name, group.name, attribute.reference)
    rates = say("identity.base_rates", one=one, other=other, ratio=m.Fixed(why.base_rate_ratio.value, 2), **sides)
    lead = say("identity.answer" if why.base_rates == "differ" else "identity.question")
    return d.paragraph(rates, say(f"identity.{why.base_rates}"), lead=lead)


def _identity(audit: Audit, attribute: Attribute, why: Disagreement, is_told: bool) -> d.Blocks:
    """The arithmetic behind a disagreement. `is_told`: the body has the base rates."""
    yield None if is_told else _disagreement(attribute, why)
    if why.base_rates != "differ":
        return
    group, reference = attribute.group(why.group), attribute.group(str(attribute.reference))
    partly_known = audit.provenance.migrated_from and (group.unknown_outcomes or reference.unknown_outcomes)
    tied = say("identity.tied.known" if partly_known else "identity.tied")
    absorbed = say("identity.absorbed", name=terms.name(audit, why.absorbed_by))
    yield d.paragraph(tied, absorbed)
    equation = (
        _factor(why.ppv_ratio, terms.name(audit, "predictive_parity")),
        m.Styled(m.Verbatim("×"), "operator"),
        _factor(why.selection_ratio, terms.name(audit, "demographic_parity")),
        m.Styled(m.Verbatim("÷"), "operator"),
        _factor(why.tpr_ratio, terms.name(audit, "equal_opportunity")),
        m.Styled(m.Verbatim("≈"), "operator"),
        _factor(why.base_rate_ratio.value, say("identity.factor")),
    )
    yield d.paragraph(*equation, style="identity")


def _factor(ratio: float | None, name: Message) -> m.Styled:
    return m.Styled((m.Styled(m.Fixed(ratio, 2), "b"), name), "factor")
