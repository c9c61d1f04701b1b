"""Phrases that many sentences share: what a question asks, whom it is about, and the limit."""

from collections.abc import Callable, Sequence

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Audit
from fairreport.results.tables import Estimate, Question, RateName, Verdict
from fairreport.settings import LeadCriterion, Presentation, Settings

_FRACTIONS = {1 / 4: "quarter", 1 / 3: "third", 1 / 2: "half", 2 / 3: "two_thirds", 3 / 4: "three_quarters"}
_MULTIPLES = {2: "twice", 3: "three_times", 4: "four_times", 5: "five_times"}


def name(audit: Audit, criterion: LeadCriterion) -> Message:
    """A criterion's name. Like all these phrases it is as it stands in a sentence, and a heading needs a Capital."""
    return say(f"name.{audit.kind}.{criterion}")


def heading(audit: Audit, criterion: LeadCriterion) -> m.Capital:
    return m.Capital(name(audit, criterion))


def metric(audit: Audit, criterion: LeadCriterion) -> Message:
    """The name of the figure that a criterion compares."""
    return say(f"metric.{audit.kind}.{criterion}")


def rate(code: RateName) -> Message:
    """Whom a rate counts, in the reader's words."""
    return say(f"rate.{code}")


def verdict(code: Verdict) -> Message:
    return say(f"verdict.{code}")


def measure(audit: Audit, asked: Question, value: float | None) -> Argument:
    """The figure that a criterion compares, for a table: a rate, a mean amount, or actual over predicted."""
    if audit.kind == "decisions":
        return m.Percent(value)
    return m.Fixed(value, 2) if asked == "predictive_parity" else m.Money(value)


def gap(audit: Audit, asked: Question, difference: float | None) -> Argument:
    """The difference of two such figures, with its sign."""
    if audit.kind == "decisions":
        return m.Points(difference)
    return m.Fixed(difference, 2, signed=True) if asked == "predictive_parity" else m.Money(difference, signed=True)


def span(estimate: Estimate, kind: Callable[[float], Argument]) -> Argument:
    """An estimate's range, such as "0.61 to 0.74". It is empty if there is none."""
    if estimate.low is None:
        return ()
    if estimate.high is None:
        return say("range.open", low=kind(estimate.low))
    return say("range", low=kind(estimate.low), high=kind(estimate.high))


def ratio(estimate: Estimate) -> Argument:
    """A ratio, with its range in small print."""
    return m.Ratio(estimate.value), None if estimate.low is None else m.small(span(estimate, m.Ratio))


def title(presentation: Presentation) -> Message:
    return say("title.named", model=model(presentation)) if presentation.model.name else say("title")


def question(audit: Audit, asked: Question) -> Message:
    return say(f"question.{audit.kind}.{asked}")


def subject(audit: Audit, asked: LeadCriterion | Question) -> Message:
    """What is compared, as a phrase that follows "the gap in"."""
    return say(f"subject.{audit.kind}.{asked}")


def among(asked: Question, who: Argument) -> Argument:
    """The people whom a rate is out of."""
    return who if asked in ("demographic_parity", "absolute_error") else say(f"among.{asked}", who=who)


def event(asked: Question, rest: bool = False, n: m.OutOf | None = None) -> Message:
    """What happened to the people whom a rate counts, or with `rest` to the others."""
    kind = "outcome" if asked == "predictive_parity" else "decision"
    return say(f"event.{kind}{'.rest' * rest}", **({"n": n} if n else {}))


def multiple(value: float, other: float) -> Message | None:
    """How many times the other the value is, in words; None where "more" or "less" says it better."""
    if not value or not other:
        return None
    times = value / other
    for size, code in (_FRACTIONS | _MULTIPLES).items():
        if abs(times / size - 1) < 0.045:
            return say(f"multiple.{code}")
    if times >= 10:
        return say("multiple.many", times=m.Count(numbers.rough(times)))
    if times >= 1.3:
        return say("multiple.some", times=m.Fixed(times, 1))
    return say("multiple.under_half") if times < 0.5 else None


def figure(
    audit: Audit, asked: Question, value: float | None, beside: float | None, base: int | None = None
) -> Argument:
    """One group's answer to a question, with enough digits to tell it from the other's."""
    if audit.kind == "decisions":
        return m.InEvery(value, base or numbers.denominator(value, beside))
    if asked == "predictive_parity":
        value, beside = value and 100 * value, beside and 100 * beside
        return m.Fixed(value, min(1, numbers.decimals_apart(value, beside, 0)))
    return m.Money(value, beside)


def contrast(
    audit: Audit, asked: Question, first: Argument, second: Argument, one: float, other: float, rest: bool = False
) -> Message:
    """A clause such as "women were approved less often than men: 40 against 60 in 100"."""
    if audit.kind == "amounts":
        figures = {"one": figure(audit, asked, one, other), "other": figure(audit, asked, other, one)}
        return say(f"contrast.{asked}", first=first, second=second, **figures)
    clause = how_often(event(asked, rest), one, other, first=first, second=second)
    return clause if asked == "demographic_parity" else say(f"contrast.among.{asked}", contrast=clause)


def how_often(happened: Message, one: float, other: float, **groups: Argument) -> Message:
    """It goes by the two shares as they are printed, so that no sentence says "more" of two equal figures."""
    base = numbers.denominator(one, other)
    way = "same" if numbers.out_of(one, base) == numbers.out_of(other, base) else "more" if one > other else "less"
    return say(f"contrast.{way}", event=happened, **groups, **shares(one, other))


def shares(one: float, other: float) -> dict[str, Argument]:
    """The arguments of "{one} against {other}"."""
    base = numbers.denominator(one, other)
    return {"one": m.OutOf(one, base), "other": m.InEvery(other, base)}


def in_every(**shares: float | None) -> dict[str, Argument]:
    """Each share as "42 in 100", all out of the same number."""
    base = numbers.denominator(*shares.values())
    return {key: m.InEvery(share, base) for key, share in shares.items()}


def amounts(one: float, other: float) -> dict[str, Argument]:
    return {"one": m.Money(one, other), "other": m.Money(other, one)}


def limit(audit: Audit) -> list[Message]:
    settings = audit.settings
    ratio = m.Exact(100 * settings.min_ratio)
    if audit.kind == "decisions":
        return [say("limit.decisions", ratio=ratio, gap=m.Exact(100 * settings.max_gap)), say("limit.screening")]
    if audit.provenance.migrated_from or not settings.judges_averages:
        return [say("limit.ratio_alone", ratio=ratio), say("limit.screening")]
    gaps = (one.criteria.demographic_parity for attribute in audit.attributes for one in attribute.comparisons)
    ratios = [gap.ratio.value for gap in gaps if gap.p_value is not None]
    code = "limit.amounts.no_ratio" if set(ratios) == {None} else "limit.amounts"
    sentences = [say(code, ratio=ratio, smd=m.Exact(settings.max_smd))]
    if settings.max_amount_gap is not None:
        sentences.append(say("limit.amount_gap", gap=m.MoneyGap(settings.max_amount_gap)))
    if settings.max_gap != Settings.model_fields["max_gap"].default:
        sentences.append(say("limit.idle_gap"))
    return [*sentences, say("limit.screening")]


def expected_from(audit: Audit) -> Message:
    """How a score becomes the share that is expected to have the outcome."""
    if any(one.scores and one.scores.expected_from == "pooled" for one in audit.attributes):
        return say("observed.from.pooled")
    return say("observed.from.score" if audit.settings.high_is_positive else "observed.from.inverted")


def by(audit: Audit, code: str, attributes: Sequence[str], **arguments: Argument) -> Message:
    """A message that names the attributes, unless the only one is called "group", which adds nothing to "groups"."""
    names = [audit.presentation.words.columns.get(name, name).casefold() for name in attributes]
    return say(code if names == ["group"] else f"{code}.by", columns=m.columns(attributes, "or"), **arguments)


def supplied(text: str | None) -> Argument:
    return m.Verbatim(text) if text else say("not_supplied")


def model(presentation: Presentation) -> Argument:
    details = presentation.model
    name = m.Verbatim(details.name) if details.name else say("model.unnamed")
    return say("model.version", name=name, version=m.Verbatim(details.version)) if details.version else name


def signature(presentation: Presentation, created: str) -> dict[Argument, Argument]:
    """The last two facts at the top of a first page."""
    details = presentation.model
    return {say("fact.author"): supplied(details.author), say("heading.date"): m.Day(details.date or created)}


def source(presentation: Presentation) -> Message | None:
    typed = presentation.model.data_source
    return say("read.source", source=m.typed(typed)) if typed else None


def period(presentation: Presentation) -> Message:
    ends = {"start": presentation.model.data_from, "end": presentation.model.data_to}
    known = {name: m.Day(moment) for name, moment in ends.items() if moment}
    return say(f"period.{'_'.join(known)}" if known else "not_supplied", **known)


def stage(name: str) -> Message:
    return m.quoted(m.Verbatim(name))


def step(audit: Audit, to: str) -> Message:
    """A phrase such as "from “Screened” to “Interviewed”"."""
    stages = audit.settings.stages
    return say("stages.step", after=stage(stages[stages.index(to) - 1]), stage=stage(to))


def covered(audit: Audit) -> Argument:
    """The dates that the user gave, or else those of the periods."""
    details = audit.presentation.model
    if details.data_from or details.data_to or not audit.periods:
        return period(audit.presentation)
    start, end = (m.Day(audit.periods[place].name) for place in (0, -1))
    return start if start == end else say("period.start_end", start=start, end=end)
