"""Page one: who and how much, how sure, what to do; then the questions, what else was found, and what was left out."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Answer, Fact, PageOne, Paragraph, Picture, Questions
from fairreport.render.narrative.front import findings, reading
from fairreport.render.narrative.front.advice import Advice, action
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.story import PairStory
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.spotlight import Spotlight
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Group, Question, parts_of
from fairreport.settings import Criterion


@dataclass(frozen=True)
class Opening:
    headline: Message
    story: tuple[Message, ...]
    pictures: tuple[Picture, ...] = ()


def page_one(outline: Outline) -> PageOne:
    audit, opening = outline.audit, _opening(outline)
    source = audit.presentation.model.data_source
    origin = [say("read.source", source=m.Verbatim(source.rstrip(".")))] if source else []
    advice = say("recommendation", action=action(audit, audit.recommendation.action))
    limits = (
        Paragraph(tuple(reading.left_out(audit)), say("left_out")),
        Paragraph(tuple(_cannot_tell(outline)), say("cannot_tell")),
    )
    return PageOne(
        facts=_facts(audit),
        reading=Paragraph((*origin, *reading.columns_read(audit))),
        headline=opening.headline,
        story=Paragraph(opening.story),
        pictures=opening.pictures,
        recommendation=Paragraph(tuple(Advice(outline).reason()), advice),
        questions=_questions(outline, outline.pair) if outline.pair else None,
        explanations=(*_other_failed_checks(audit), *_why(outline)),
        also_found=tuple(Paragraph(tuple(findings.finding(audit, found))) for found in outline.also_found),
        limits=tuple(paragraph for paragraph in limits if paragraph.sentences),
    )


def _facts(audit: Audit) -> tuple[Fact, ...]:
    details, rows, absent = audit.presentation.model, audit.rows, say("not_supplied")
    counts = {"used": m.Count(rows.used), "excluded": m.Count(rows.read - rows.used) if rows.excluded else say("none")}
    blankest = max((one for one in audit.attributes if one.single), key=lambda one: one.missing)
    kind = "" if not blankest.missing else ".ungrouped" if len(audit.settings.groups) == 1 else ".unrecorded"
    people = say(f"fact.used{kind}", ungrouped=m.Count(blankest.missing), column=m.Column(blankest.name), **counts)
    return (
        Fact(say("fact.model"), terms.model(audit.presentation) if details.name else absent),
        Fact(say("fact.period"), terms.period(audit.presentation)),
        Fact(say("fact.records" if audit.settings.repeats == "keep" else "fact.people"), people),
        Fact(say("fact.author"), m.Verbatim(details.author) if details.author else absent),
        Fact(say("fact.date"), m.Day(details.date or audit.provenance.created)),
    )


def _opening(outline: Outline) -> Opening:
    audit, pair, found = outline.audit, outline.pair, outline.headline_finding
    advice = audit.recommendation
    if advice.check is not None:
        check = CheckStory(audit, audit.checks[advice.check])
        return Opening(check.headline, tuple(check.seen), check.pictures)
    if found is not None and (pair is None or pair.finding is None):
        headline, *detail = findings.finding(audit, found)
        return Opening(headline, tuple(detail))
    if pair is None:
        return Opening(terms.by(audit, "headline.cannot_show", [advice.attribute]), tuple(_why_nothing(outline)))
    story = PairStory(outline, pair)
    if found is not None:
        return Opening(story.headline(), tuple(story.sentences()), story.pictures())
    if advice.ground == "too_few":
        return _unsettled(outline, story)
    several = len(pair.attribute.shown_groups) > 2 and pair.attribute.reference is not None
    widest = [say("story.widest", reference=m.Who(pair.attribute.name, str(pair.attribute.reference)))] * several
    return Opening(
        terms.by(audit, "headline.no_gap", audit.settings.groups), (*widest, *story.sentences()), story.pictures()
    )


def _unsettled(outline: Outline, story: PairStory) -> Opening:
    """It leads with the groups whose result is not settled, and then says whose is."""
    attribute, pair = story.pair.attribute, story.pair
    if pair.judgement is not None and pair.judgement.verdict == "inconclusive":
        code = "headline.too_few.same_mix" if pair.column else "headline.too_few"
        headline = say(code, **story.groups, **story.where)
        return Opening(headline, (*story.sentences(), *_settled(outline)), story.pictures())
    reasons = tuple(_why_unjudged(outline, attribute))
    return Opening(
        terms.by(outline.audit, "headline.not_every_group", [attribute.name]), (*reasons, *_settled(outline))
    )


def _settled(outline: Outline) -> Iterator[Message]:
    audit, attribute = outline.audit, outline.audit.attribute()
    doubtful = {attribute.reference, *audit.recommendation.unjudged.get(attribute.name, ())}
    if names := [
        m.Who(attribute.name, group.name) for group in outline.ordered(attribute) if group.name not in doubtful
    ]:
        yield say("story.settled", who=m.listed(names, 4), reference=m.Who(attribute.name, str(attribute.reference)))
    if others := [one.name for one in outline.singles if one.verdict == "within"]:
        yield say("story.settled.by", columns=m.columns(others))


def _why_unjudged(outline: Outline, attribute: Attribute) -> Iterator[Message]:
    """Why some groups have no verdict at all."""
    audit, name, told = outline.audit, attribute.name, False
    for group in (group for group in outline.ordered(attribute) if group.name != attribute.reference):
        judgements = (attribute.comparison(group.name).criteria[criterion] for criterion in audit.decisive_criteria)
        if blocked := next((one for one in judgements if one.verdict == "not_assessable"), None):
            reason = why_not(blocked.difference.reason or "", name, attribute.reference)
            yield say("story.no_answer", who=m.Who(name, group.name), reason=reason)
            return
    for strata in attribute.strata:
        for gap in (gap for gap in strata.gaps if not gap.levels and not told):
            told = True
            yield say(
                "story.no_overlap",
                column=m.Column(strata.column),
                first=m.Who(name, gap.group),
                second=m.Who(name, gap.against),
            )
    if not told:
        yield say("story.many_small", n=m.People(audit.settings.min_group))


def _why_nothing(outline: Outline) -> Iterator[Message]:
    audit, attribute = outline.audit, outline.audit.attribute()
    others = [group for group in outline.ordered(attribute) if group.name != attribute.reference]
    if not others or attribute.reference is None:
        yield say(
            "story.one_group" if attribute.shown_groups else "story.no_group", n=m.People(audit.settings.min_group)
        )
        return
    criteria = attribute.comparison(others[0].name).criteria
    asked = next((one for one in audit.decisive_criteria if criteria[one].verdict == "not_assessable"), outline.lead)
    reason = why_not(criteria[asked].difference.reason or "", attribute.name, attribute.reference)
    yield say("story.main_question", question=terms.question(audit, asked))
    yield say("story.no_answer", who=m.Who(attribute.name, others[0].name), reason=reason)


def _questions(outline: Outline, pair: Spotlight) -> Questions:
    audit, name, story = outline.audit, pair.attribute.name, PairStory(outline, pair)
    lead, told = parts_of(audit.lead_criterion), audit.recommendation.check is None and pair.column is None
    asked: list[Question] = [*outline.criteria, *(["absolute_error"] if pair.on("absolute_error") else [])]  # type: ignore[list-item]
    answers: list[Answer] = []
    for question in asked:
        values = pair.first.measure(question).value, pair.second.measure(question).value
        judgement, is_headline = pair.on(question), told and question == pair.question and len(asked) > 1
        # An earlier release stored no judgement for its widest pair, beyond the finding that it is outside.
        found_outside = pair.finding and pair.finding.is_outside and (pair.question, pair.column) == (question, None)
        verdict = judgement.verdict if judgement else "outside" if found_outside else None
        wording = terms.question(audit, question, following=bool(answers))
        is_main = question in lead and pair.question not in lead
        answers.append(Answer(wording, _figures(story, question, *values), verdict, is_headline, is_main))
    if pair.column is not None:
        code = "question.same_mix" if pair.level is None else "question.in_level"
        wording = say(code, question=terms.question(audit, pair.question), **story.where)
        verdict = pair.judgement.verdict if pair.judgement else None
        answers.append(Answer(wording, _figures(story, pair.question, *pair.values), verdict, is_headline=True))
    note = [*terms.limit(audit), *_table_notes(outline, pair)]
    groups = m.Label(name, pair.first.name), m.Label(name, pair.second.name)
    return Questions(groups, tuple(answers), Paragraph(tuple(note)), bool(audit.failed_checks))


def _figures(story: PairStory, question: Question, one: float | None, other: float | None) -> tuple[Argument, Argument]:
    # The story's denominator, unless these figures are too small for it.
    base = story.base if max(one or 0, other or 0) * story.base >= 3 or (one is None and other is None) else None
    return terms.figure(story.audit, question, one, other, base), terms.figure(story.audit, question, other, one, base)


def _table_notes(outline: Outline, pair: Spotlight) -> Iterator[Message]:
    audit, attribute, selection = outline.audit, pair.attribute, pair.on("demographic_parity")
    if selection and outline.judged("demographic_parity", selection) is not selection.ratio:
        yield say("note.spared")
    judgements = (pair.on(criterion) for criterion in outline.criteria)
    if reasons := dict.fromkeys(
        one.ratio.reason or "" for one in judgements if one and one.verdict == "not_assessable"
    ):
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


def _why(outline: Outline) -> Iterator[Paragraph]:
    """Why the table is short, or why its answers differ."""
    audit, pair, amounts = outline.audit, outline.pair, outline.audit.kind == "amounts"
    if not audit.settings.outcome:
        yield Paragraph((say(f"why.no_outcome.{audit.kind}"),), say("why.short"))
        return
    if not amounts and not audit.outcomes.usable:
        who = "negative" if audit.outcomes.positive else "positive" if audit.outcomes.negative else "all"
        by_selection = audit.lead_criterion == "demographic_parity"
        yield Paragraph((say(f"why.unknown.{who}"), say("why.mislead" + ".selection" * by_selection)), say("why.short"))
        return
    verdicts = {judged.verdict for criterion in outline.criteria if pair and (judged := pair.on(criterion))}
    if pair is None or "outside" not in verdicts:
        return
    if amounts and len(verdicts) > 1:
        yield Paragraph(tuple(_why_amounts(outline, pair)), say("why.differ"))
    disagreement = pair.attribute.disagreement
    if disagreement and {disagreement.group, pair.attribute.reference} == {pair.first.name, pair.second.name}:
        rates = [group.rates.base_rate.value if group.rates else None for group in (pair.first, pair.second)]
        one, other = (m.InEvery(rate, numbers.denominator(*rates)) for rate in rates)
        told = say("why.base_rates", one=one, other=other, **PairStory(outline, pair).groups)
        lead = "why.differ" if len(verdicts) > 1 and disagreement.base_rates == "differ" else "why.behind"
        yield Paragraph((told, say(f"why.base_rates.{disagreement.base_rates}")), say(lead))


def _why_amounts(outline: Outline, pair: Spotlight) -> Iterator[Message]:
    fit = pair.on("predictive_parity")
    assert fit is not None
    if fit.verdict == "not_assessable":
        yield say(
            "why.no_second", reason=why_not(fit.ratio.reason or "", pair.attribute.name, pair.attribute.reference)
        )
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


def _lacks(row: Group, question: Question) -> bool:
    return row.measure(question).value is None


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


def _unsettled_criteria(outline: Outline) -> list[Criterion]:
    shown = [
        comparison.criteria
        for attribute in outline.singles
        for comparison, group, _ in attribute.compared()
        if not attribute.group(group).suppressed
    ]
    others = (criterion for criterion in outline.criteria if criterion not in outline.audit.decisive_criteria)
    return [criterion for criterion in others if any(one[criterion].verdict != "within" for one in shown)]


def _cannot_tell(outline: Outline) -> Iterator[Message]:
    audit, advice = outline.audit, outline.audit.recommendation
    for name, groups in advice.unjudged.items():
        attribute = audit.attribute(name)
        shown = [
            row.name for row in outline.ordered(attribute) if row.name in groups and row.name != attribute.reference
        ]
        reference = attribute.group(attribute.reference) if attribute.reference else None
        if reference and any(_lacks(reference, criterion) for criterion in audit.decisive_criteria):
            rows = outline.ordered(attribute)
            shown = [row.name for row in rows if any(_lacks(row, criterion) for criterion in audit.decisive_criteria)]
        if len(shown) > 3:
            yield say(
                "cannot.settle.many",
                n=m.Count(len(shown)),
                column=m.Column(name),
                groups=m.listed((m.Label(name, one) for one in shown), 4),
            )
        elif shown:
            yield say("cannot.settle", who=m.listed((m.Who(name, group) for group in shown), joined_by="or"))
        if shown and reference and (reference.n or 0) < 30 and len(attribute.shown_groups) > 2:
            yield say("cannot.small_reference", who=m.Who(name, reference.name), n=m.Count(reference.n or 0))
    yield from _unsettled_combinations(outline) if audit.verdict == "within" else ()
    if advice.action == "keep" and (others := _unsettled_criteria(outline)):
        yield say(
            "cannot.other_measures", subjects=m.listed((terms.subject(audit, one) for one in others), joined_by="or")
        )
    yield from (say("cannot.inferred", column=m.Column(column)) for column in audit.settings.inferred)
    if audit.provenance.migrated_from:
        yield say("cannot.migrated")
    explains = audit.settings.features or any(attribute.strata for attribute in audit.attributes)
    yield say("cannot.prove" if explains else "cannot.cause")
