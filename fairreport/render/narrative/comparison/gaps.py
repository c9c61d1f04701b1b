"""Phrases for any gap that a comparison follows: overall, at a stage, in a period, or like for like."""

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Audit
from fairreport.results.comparison import Change, ComparedModel, Focus, WidestGap
from fairreport.results.tables import worst_of
from fairreport.settings import Criterion

Followed = Change | WidestGap


def criterion_of(gap: Followed) -> Criterion:
    criterion = gap.criterion if isinstance(gap, WidestGap) else gap.measure
    assert criterion != "accuracy" and criterion != "rmse"
    return criterion


def is_pair(gap: Followed, focus: Focus) -> bool:
    """Whether it is the overall gap of the two groups in focus, on any criterion."""
    same = gap.attribute == focus.attribute and {gap.group, gap.reference} == {focus.group, focus.reference}
    return same and gap.basis == "overall"


def weightiest(model: ComparedModel) -> list[WidestGap]:
    """The gaps behind a model's verdict. An intersection's counts only if it alone is outside the limit."""
    singles = [one for one in model.widest if one.attribute in model.audit.settings.groups]
    worst = worst_of([one.judgement.verdict for one in singles] or ["within"])
    crossed = [one for one in model.widest if one.judgement.verdict == "outside" != worst]
    return crossed or [one for one in singles if one.judgement.verdict == worst]


def placed(audit: Audit, gap: Followed, clause: Argument) -> Argument:
    """The clause, with what the gap is taken over, unless that is everyone."""
    part = str(gap.part)
    match gap.basis:
        case "step":
            return say("compare.at.step", step=terms.step(audit, part), clause=clause)
        case "tier":
            return say("compare.at.tier", stage=terms.stage(part), clause=clause)
        case "period":
            return say("compare.at.period", period=m.Day(part), clause=clause)
        case "controls":
            return say("compare.at.controls", controls=m.columns(audit.settings.controls), clause=clause)
        case "within":
            return say("compare.at.within", column=m.Column(part), clause=clause)
    return clause


def figures(audit: Audit, gap: Followed) -> dict[str, float | None]:
    """The two groups' figures in this audit, by their names."""
    table, names = audit.attribute(gap.attribute), (str(gap.group), str(gap.reference))
    if gap.basis in ("controls", "within"):
        levels = [one for strata in table.strata if strata.column == gap.part for one in strata.gaps]
        for one in table.adjusted_gaps if gap.basis == "controls" else levels:
            if {one.group, one.against} == set(names) and one.criterion == criterion_of(gap):
                return {one.group: one.value, one.against: one.against_value}
    elif gap.basis == "period":
        table = next(filter(None, (one.attribute(table.name) for one in audit.periods if one.name == gap.part)))
    elif gap.basis != "overall":
        stage = next(one for one in audit.stages if one.name == gap.part)
        table = stage.attribute(table.name) if gap.basis == "step" else audit.reaching(stage, table.name)
    return {name: table.group(name).measure(criterion_of(gap)).value for name in names}


def contrast(audit: Audit, gap: Followed, worse_off: str | None) -> Argument | None:
    """A clause with both groups' figures, the one that is worse off first. None if they may not be shown."""
    values = sorted(figures(audit, gap).items(), key=lambda each: each[0] != worse_off)
    (first, one), (second, other) = values
    if one is None or other is None:
        return None
    groups = m.sides(str(gap.attribute), first, second)
    if gap.basis in ("step", "tier"):
        event: Message = say(
            "event.went_on" if gap.basis == "step" else "event.got_to", stage=terms.stage(str(gap.part))
        )
        return terms.how_often(event, one, other, **groups)
    return placed(audit, gap, terms.contrast(audit, criterion_of(gap), groups["first"], groups["second"], one, other))
