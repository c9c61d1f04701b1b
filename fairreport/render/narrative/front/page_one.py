"""Page one: who and how much, how sure, what to do; then the questions, what else was found, and what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Facts, Paragraph, Picture, Row, TableBlock
from fairreport.render.narrative.front import adjusted, findings, funnel, reading, risk, trend
from fairreport.render.narrative.front.advice import Advice, action
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.estimated import EstimatedStory, story_of, why_a_range
from fairreport.render.narrative.front.story import PairStory, amount_limit
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.spotlight import Spotlight, in_the_whole
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Finding, Group, Question, Verdict, parts_of
from fairreport.settings import Criterion


@dataclass(frozen=True)
class Opening:
    headline: Message
    story: tuple[Message, ...]
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class PageOne:
    """In the order in which it is read. `questions` is the table with its note, if there is a pair to set in one."""

    facts: Facts
    reading: Paragraph
    headline: Message
    story: Paragraph
    pictures: tuple[Picture, ...]
    recommendation: Paragraph
    questions: tuple[TableBlock, Paragraph] | None
    over_time: Paragraph | None
    explanations: tuple[Paragraph, ...]
    also_found: tuple[Paragraph, ...]
    limits: tuple[Paragraph, ...]


def page_one(outline: Outline) -> PageOne:
    audit, opening = outline.audit, _opening(outline)
    advice = say("recommendation", action=action(audit, audit.recommendation.action))
    limits = (
        Paragraph(tuple(reading.left_out(audit)), say("left_out")),
        Paragraph(tuple(_cannot_tell(outline)), say("cannot_tell")),
    )
    return PageOne(
        facts=_facts(audit),
        reading=Paragraph(tuple(filter(None, (terms.source(audit.presentation), *reading.columns_read(audit))))),
        headline=opening.headline,
        story=Paragraph(opening.story),
        pictures=opening.pictures,
        recommendation=Paragraph(tuple(Advice(outline).reason()), advice),
        questions=_questions(outline, outline.pair) if outline.pair else None,
        over_time=trend.over_time(outline),
        explanations=(*_other_failed_checks(audit), *why_a_range(outline), *_factors(outline), *_why(outline)),
        also_found=tuple(Paragraph(_also(outline, one), trend.scope(outline, one)) for one in outline.also_found),
        limits=tuple(paragraph for paragraph in limits if paragraph.sentences),
    )


def _also(outline: Outline, found: Finding) -> tuple[Message, ...]:
    """Page one gives its group's share once, and does not leave a gap in precision to sound like good news."""
    audit, told = outline.audit, findings.finding(outline.audit, found)
    if outline.restates_four_fifths(found):
        code = f"also.four_fifths.{findings.sureness_of(audit, found)}"
        told[0] = say(code, **findings.Sides.of(found).groups)
    if audit.settings.harm and findings.is_plain_gap(audit, found) and found.criterion == "predictive_parity":
        told.append(say("story.precision.harm", **findings.Sides.of(found).groups))
    return tuple(told)


def _facts(audit: Audit) -> Facts:
    presentation, rows = audit.presentation, audit.rows
    counts = {"used": m.Count(rows.used), "excluded": m.Count(rows.left_out) if rows.left_out else say("none")}
    blankest = max((one for one in audit.attributes if one.single), key=lambda one: one.missing)
    kind = "" if not blankest.missing else ".ungrouped" if len(audit.settings.groups) == 1 else ".unrecorded"
    people = say(f"fact.used{kind}", ungrouped=m.Count(blankest.missing), column=m.Column(blankest.name), **counts)
    people = say("fact.merged", used=people, n=m.Count(rows.merged)) if rows.merged else people
    facts: dict[Argument, Argument] = {
        say("heading.model"): terms.model(presentation) if presentation.model.name else say("not_supplied"),
        say("fact.period"): terms.covered(audit),
        say("fact.records" if audit.settings.repeats == "keep" else "heading.people"): people,
    }
    return Facts(facts | terms.signature(presentation, audit.provenance.created))


def _opening(outline: Outline) -> Opening:
    audit, pair, found = outline.audit, outline.pair, outline.headline_finding
    advice = audit.recommendation
    if advice.check is not None:
        check = CheckStory(audit, audit.checks[advice.check])
        return Opening(check.headline, tuple(check.seen), check.pictures)
    if found is not None and (pair is None or pair.finding is None):
        headline, *detail = findings.finding(audit, found)
        if found.code == "stage_gap":
            return Opening(headline, (*detail, *funnel.beside_the_whole(pair)), tuple(funnel.pictures(found)))
        return Opening(headline, tuple(detail))
    if advice.ground == "period_in_doubt":
        return Opening(*trend.doubted(audit))
    if advice.ground == "controls_too_close":
        gaps = [gap for gap in audit.attribute().adjusted if gap.controls_too_close]
        headline = say("headline.controls_too_close", column=m.Column(advice.attribute))
        return Opening(headline, (adjusted.unfitted(audit.attribute(), gaps[0]), *_settled(outline)))
    if advice.ground == "alike_probabilities":
        who = m.listed(m.Who(advice.attribute, group.name) for group in audit.attribute().without_regression)
        headline = say("estimated.headline.alike", column=m.Column(advice.attribute))
        return Opening(headline, (say("estimated.story.alike", who=who), *_settled(outline)))
    if pair is None:
        return Opening(terms.by(audit, "headline.cannot_show", [advice.attribute]), tuple(_why_nothing(outline)))
    story = story_of(outline, pair)
    if found is not None:
        headline, first = trend.framed(outline, story.headline())
        return Opening(headline, (*first, *story.sentences()), story.pictures())
    if advice.ground == "too_few_in_period":
        headline = say("trend.headline.unsettled", period=m.Day((audit.latest_period or audit.periods[-1]).name))
        if pair.period is None:
            return Opening(headline, (say("trend.unshown"),))
        return Opening(
            headline, (say("trend.figures", period=m.Day(pair.period)), *story.sentences()), story.pictures()
        )
    if advice.ground == "too_few":
        return _unsettled(outline, story)
    several = len(pair.attribute.shown_groups) > 2 and pair.attribute.reference is not None
    widest = [say("story.widest", reference=m.Who(pair.attribute.name, str(pair.attribute.reference)))] * several
    headline = terms.by(audit, "headline.no_gap", audit.settings.groups)
    return Opening(headline, (*widest, *story.sentences()), story.pictures())


def _unsettled(outline: Outline, story: PairStory) -> Opening:
    """It leads with the groups whose result is not settled, and then says whose is."""
    attribute, pair = story.pair.attribute, story.pair
    if pair.judgement is not None and pair.judgement.verdict == "inconclusive":
        code = "headline.too_few.same_mix" if pair.column else "headline.too_few" + ".adjusted" * pair.adjusted
        headline = say(code, **story.groups, **story.where)
        return Opening(headline, (*story.sentences(), *_settled(outline)), story.pictures())
    headline = terms.by(outline.audit, "headline.not_every_group", [attribute.name])
    return Opening(headline, (_why_unjudged(outline, attribute), *_settled(outline)))


def _settled(outline: Outline) -> Iterator[Message]:
    audit, attribute = outline.audit, outline.audit.attribute()
    doubtful = {attribute.reference, *audit.recommendation.unjudged.get(attribute.name, ())}
    if names := [m.Who(attribute.name, row.name) for row in outline.ordered(attribute) if row.name not in doubtful]:
        yield say("story.settled", who=m.listed(names, 4), reference=m.Who(attribute.name, str(attribute.reference)))
    if others := [one.name for one in outline.singles if one.verdict == "within"]:
        yield say("story.settled.by", columns=m.columns(others))


def _why_unjudged(outline: Outline, attribute: Attribute) -> Message:
    """Why some groups have no verdict at all."""
    for group in (row.name for row in outline.ordered(attribute) if row.name != attribute.reference):
        if asked := _unanswered(outline.audit, attribute, group):
            return _no_answer(attribute, group, asked)
    for strata in attribute.strata:
        if gap := next((gap for gap in strata.gaps if not gap.levels), None):
            groups = m.sides(attribute.name, gap.group, gap.against)
            return say("story.no_overlap", column=m.Column(strata.column), **groups)
        if any(gap.value is None and gap.judgement and gap.judgement.verdict == "inconclusive" for gap in strata.gaps):
            return say("strata.withheld", column=m.Column(strata.column), verdict=m.Badge("inconclusive"))
    if unfitted := next((gap for gap in attribute.adjusted if gap.value is None), None):
        return adjusted.unfitted(attribute, unfitted)
    return funnel.unsettled(outline.audit, attribute.name) or say(
        "story.many_small", n=m.Persons(outline.audit.settings.min_group)
    )


def _why_nothing(outline: Outline) -> Iterator[Message]:
    audit, attribute = outline.audit, outline.audit.attribute()
    others = [group.name for group in outline.ordered(attribute) if group.name != attribute.reference]
    if not others or attribute.reference is None:
        code = "story.one_group" if attribute.shown_groups else "story.no_group"
        yield say(code, n=m.Persons(audit.settings.min_group))
        return
    asked = _unanswered(audit, attribute, others[0]) or outline.lead
    yield say("story.main_question", question=terms.question(audit, asked))
    yield _no_answer(attribute, others[0], asked)


def _unanswered(audit: Audit, attribute: Attribute, group: str) -> Criterion | None:
    criteria = attribute.comparison(group).criteria
    return next((one for one in audit.decisive_criteria if criteria[one].verdict == "not_assessable"), None)


def _no_answer(attribute: Attribute, group: str, asked: Criterion) -> Message:
    reason = why_not(attribute.comparison(group).criteria[asked].difference.reason, attribute.name, attribute.reference)
    return say("story.no_answer", who=m.Who(attribute.name, group), reason=reason)


def _questions(outline: Outline, pair: Spotlight) -> tuple[TableBlock, Paragraph]:
    audit, story = outline.audit, story_of(outline, pair)
    lead, told = parts_of(audit.lead_criterion), audit.recommendation.check is None and pair.is_raw
    asked: list[Question] = [*outline.criteria, *(["absolute_error"] if pair.on("absolute_error") else [])]  # type: ignore[list-item]
    rows: list[Row] = []
    for question in asked:
        figures = _figures(story, question, pair.first.measure(question).value, pair.second.measure(question).value)
        judgement, is_headline = pair.on(question), told and question == pair.question and len(asked) > 1
        # An earlier release stored no judgement for its widest pair, beyond the finding that it is outside.
        found_outside = pair.finding and pair.finding.is_outside and pair.question == question and pair.is_raw
        result = _result(audit, judgement.verdict if judgement else "outside" if found_outside else None)
        main = m.small(say("table.main_measure")) if question in lead and pair.question not in lead else None
        wording = terms.question(audit, question), main
        rows.append(Row((wording, *figures, result), "lead" * is_headline))
    for step in () if pair.period else funnel.listed_steps(audit, pair):
        result = _result(audit, step.judgement.verdict if step.judgement else None)
        cells = (
            say("funnel.question", step=terms.step(audit, step.name)),
            *funnel.figures(step, story.base).values(),
            result,
        )
        rows.append(Row(cells, "lead" * (step.name == funnel.step_to_look_at(outline))))
    if part := funnel.part_in_headline(outline, pair):
        cells = (part[0], *terms.in_every(one=part[1].values[0], other=part[1].values[1]).values())
        rows = [replace(row, style="") for row in rows]
        rows.append(Row((*cells, _result(audit, part[1].judgement.verdict if part[1].judgement else None)), "lead"))
    if pair.column is not None:
        code = "question.same_mix" if pair.level is None else "question.in_level"
        within = say(code, question=terms.question(audit, pair.question), **story.where)
        result = _result(audit, pair.judgement.verdict if pair.judgement else None)
        rows.append(Row((within, *_figures(story, pair.question, *pair.values), result), "lead"))
    if (gap := pair.adjusted_gap) and gap.value is not None:
        alike = say("question.adjusted", question=terms.question(audit, gap.criterion))
        figures = _figures(story, gap.criterion, *adjusted.values(gap, pair.first.name))
        rows.append(Row((alike, *figures, _result(audit, gap.judgement.verdict)), "lead" * pair.adjusted))
    if pair.period and (whole := in_the_whole(audit, pair)):
        together = say("trend.question.whole", question=terms.question(audit, pair.question))
        verdict = whole.judgement.verdict if whole.judgement else None
        hides = verdict == "within" and pair.judgement and pair.judgement.verdict == "outside"
        result = m.Styled(say("trend.hides"), "quiet") if hides else _result(audit, verdict)
        rows.append(Row((together, *_figures(story_of(outline, whole), pair.question, *whole.values), result)))
    groups = (m.Label(pair.attribute.name, group.name) for group in (pair.first, pair.second))
    asked_of = say("trend.question", period=m.Day(pair.period)) if pair.period else say("table.question")
    headings = (asked_of, *groups, say("heading.result"))
    table = TableBlock(say("table.label"), headings, tuple(rows), "questions", shows_caption=False)
    in_units = amount_limit(audit, pair, "limit.in_units.note") if pair is outline.told_pair else None
    return table, Paragraph(
        (*filter(None, [in_units]), *terms.limit(audit), *_table_notes(outline, pair)), style="note"
    )


def _result(audit: Audit, verdict: Verdict | None) -> Argument:
    """Where a check failed, no answer may look like a pass."""
    if verdict is None or (
        verdict == "within" and (audit.failed_checks or audit.recommendation.action == "check_data")
    ):
        return m.Styled(say("table.in_doubt" if verdict else "table.untested"), "quiet")
    return m.Badge(verdict)


def _figures(story: PairStory, question: Question, one: float | None, other: float | None) -> tuple[Argument, Argument]:
    if isinstance(story, EstimatedStory):
        return story.on(question).told(0), story.on(question).told(1)
    # The story's denominator, unless these figures are too small for it.
    base = story.base if max(one or 0, other or 0) * story.base >= 3 or (one is None and other is None) else None
    return terms.figure(story.audit, question, one, other, base), terms.figure(story.audit, question, other, one, base)


def _table_notes(outline: Outline, pair: Spotlight) -> Iterator[Message]:
    audit, attribute, selection = outline.audit, pair.attribute, pair.on("demographic_parity")
    if selection and outline.judged("demographic_parity", selection) is not selection.ratio:
        yield say("note.spared")
    judgements = filter(None, map(pair.on, outline.criteria))
    if reasons := dict.fromkeys(one.ratio.reason for one in judgements if one.verdict == "not_assessable"):
        other = pair.second if pair.first.name == attribute.reference else pair.first
        causes = m.listed((why_not(reason, attribute.name, attribute.reference) for reason in reasons), 4)
        yield say("note.not_assessed", who=m.Who(attribute.name, other.name), reasons=causes)
    if audit.recommendation.check is not None:
        yield say("note.failed_check")


def _other_failed_checks(audit: Audit) -> Iterator[Paragraph]:
    """Those that are not the headline. The first two are told in full, and the rest are named."""
    others = [one for place, one in enumerate(audit.checks) if one.failed and place != audit.recommendation.check]
    if any(check.cause == "decisions_reversed" for check in audit.checks):
        others = [check for check in others if check.code != "decides"]  # It fails for the same reason.
    for check in (CheckStory(audit, one) for one in others[:2]):
        yield Paragraph((*check.seen, check.advice), say("failed", check=check.name))
    if rest := [CheckStory(audit, one).name for one in others[2:]]:
        yield Paragraph((say("failed.also", checks=m.listed(rest)),))


def _factors(outline: Outline) -> Iterator[Paragraph]:
    pair, gap = outline.pair, outline.told_adjusted
    if pair and pair.is_raw and gap and gap.value is not None:
        yield Paragraph(tuple(adjusted.factors(outline.audit, pair.attribute, gap)), say("adjusted.lead"))


def _why(outline: Outline) -> Iterator[Paragraph]:
    """Why the table is short, or why its answers differ."""
    audit, pair, amounts = outline.audit, outline.pair, outline.audit.kind == "amounts"
    if not audit.settings.outcome:
        yield Paragraph((say(f"why.no_outcome.{audit.kind}"),), say("why.short"))
        return
    if audit.settings.is_risk:
        yield from risk.explanations(outline)
        return
    if not amounts and not audit.outcomes.usable:
        who = "negative" if audit.outcomes.positive else "positive" if audit.outcomes.negative else "all"
        by_selection = audit.lead_criterion == "demographic_parity"
        unknown = say(f"why.{'none_known' if audit.outcomes.none_known else 'unknown'}.{who}")
        yield Paragraph((unknown, say("why.mislead" + ".selection" * by_selection)), say("why.short"))
        return
    verdicts = {judged.verdict for criterion in outline.criteria if pair and (judged := pair.on(criterion))}
    if pair is None or "outside" not in verdicts or pair.attribute.estimated:
        return
    if amounts and len(verdicts) > 1:
        yield Paragraph(tuple(_why_amounts(outline, pair)), say("why.differ"))
    disagreement = pair.attribute.disagreement
    if disagreement and {disagreement.group, pair.attribute.reference} == {pair.first.name, pair.second.name}:
        one, other = (group.rates.base_rate.value if group.rates else None for group in (pair.first, pair.second))
        told = say("why.base_rates", **terms.in_every(one=one, other=other), **PairStory(outline, pair).groups)
        lead = "why.differ" if len(verdicts) > 1 and disagreement.base_rates == "differ" else "why.behind"
        yield Paragraph((told, say(f"why.base_rates.{disagreement.base_rates}")), say(lead))


def _why_amounts(outline: Outline, pair: Spotlight) -> Iterator[Message]:
    fit = pair.on("predictive_parity")
    assert fit is not None
    if fit.verdict == "not_assessable":
        yield say("why.no_second", reason=why_not(fit.ratio.reason, pair.attribute.name, pair.attribute.reference))
        return
    if pair.known_ratios is None:
        yield say("why.different_things")
        return
    price, actual = pair.known_ratios

    def apart(ratio: float) -> Message:
        return say("why.higher" if ratio >= 1 else "why.lower", share=m.Percent(abs(ratio - 1), 0))

    who = m.Who(pair.attribute.name, pair.first.name)
    yield say("why.apart" + ".known" * pair.has_blank_outcomes, who=who, price=apart(price), cost=apart(actual))
    # With equal amounts, the ratio of actual ÷ predicted would be that of the actual figures.
    widens = max(actual, 1 / actual) > max(actual / price, price / actual)
    yield say("why.would_widen" if widens else "why.would_narrow")


def _unsettled_combinations(outline: Outline) -> Iterator[Message]:
    """The verdict passes over an intersection that is not outside, so page one must not."""
    unsettled = [one for one in outline.intersections if one.verdict != "within"]
    if unsettled:
        yield say("cannot.combinations", columns=m.columns(dict.fromkeys(c for one in unsettled for c in one.columns)))
    beyond = [
        m.Who(attribute.name, comparison.group)
        for attribute in unsettled
        for comparison in attribute.comparisons
        if any(comparison.criteria[criterion].beyond for criterion in outline.audit.decisive_criteria)
    ]
    if beyond:
        yield say("cannot.combination", who=m.listed(beyond, 2, "or"))


def _unsettled_levels(outline: Outline) -> Iterator[Message]:
    """Nor a level whose gap is beyond the limit, but may be chance."""
    beyond: dict[str, dict[str, None]] = {}
    for strata in (strata for attribute in outline.singles for strata in attribute.strata):
        for level in strata.levels:
            if any(
                one.criteria[name].beyond for one, *_ in level.compared() for name in outline.audit.decisive_criteria
            ):
                beyond.setdefault(strata.column, {})[level.name] = None
    for column, names in beyond.items():
        levels = m.listed((m.quoted(m.Label(column, name)) for name in names), 3, "or")
        yield say("cannot.levels", column=m.Column(column), levels=levels)


def _unsettled_criteria(outline: Outline) -> list[Criterion]:
    shown = [
        comparison.criteria
        for attribute in outline.singles
        for comparison, group, _ in attribute.compared()
        if not attribute.group(group).suppressed
    ]
    others = (criterion for criterion in outline.criteria if criterion not in outline.audit.decisive_criteria)
    return [criterion for criterion in others if any(one[criterion].verdict != "within" for one in shown)]


def _unsettled_groups(outline: Outline, attribute: Attribute, unjudged: Sequence[str]) -> Iterator[Message]:
    def lacks_a_figure(row: Group) -> bool:
        return any(row.measure(criterion).value is None for criterion in outline.audit.decisive_criteria)

    name, rows = attribute.name, outline.ordered(attribute)
    reference = attribute.group(attribute.reference) if attribute.reference else None
    if reference and lacks_a_figure(reference):
        shown = [row.name for row in rows if lacks_a_figure(row)]
    else:
        shown = [row.name for row in rows if row.name in unjudged and row.name != attribute.reference]
    pair = outline.told_pair
    if pair and pair.attribute is attribute and pair.finding and pair.finding.code == "near_limit":
        # The recommendation has said so.
        shown = [group for group in shown if {group, attribute.reference} != {pair.first.name, pair.second.name}]
    # A group can be within the limit against the reference, and unsettled against another group or at one stage.
    within = {one.group for one in attribute.comparisons if one.criteria[outline.lead].verdict == "within"}
    if len(shown) > 3:
        yield say("cannot.settle.many", n=m.Count(len(shown)), column=m.Column(name), groups=m.labels(name, shown, 4))
    elif shown:
        code = "cannot.settle.some" if within & set(shown) else "cannot.settle"
        yield say(code, who=m.listed((m.Who(name, group) for group in shown), joined_by="or"))
    if shown and reference and (reference.n or 0) < 30 and len(attribute.shown_groups) > 2:
        yield say("cannot.small_reference", who=m.Who(name, reference.name), n=m.Count(reference.n or 0))


def _cannot_tell(outline: Outline) -> Iterator[Message]:
    audit, advice = outline.audit, outline.audit.recommendation
    for name, groups in advice.unjudged.items():
        yield from _unsettled_groups(outline, audit.attribute(name), groups)
    if audit.verdict == "within":
        yield from (*_unsettled_combinations(outline), *_unsettled_levels(outline))
    if advice.action == "keep" and (others := _unsettled_criteria(outline)):
        subjects = m.listed((terms.subject(audit, one) for one in others), joined_by="or")
        yield say("cannot.other_measures", subjects=subjects)
    yield from (say("cannot.inferred", column=m.Column(column)) for column in audit.settings.inferred)
    if audit.provenance.migrated_from:
        yield say("cannot.migrated")
    yield from adjusted.cautions(audit)
    explains = audit.settings.regressors or any(attribute.strata for attribute in audit.attributes)
    yield say("cannot.prove" if explains else "cannot.cause")
