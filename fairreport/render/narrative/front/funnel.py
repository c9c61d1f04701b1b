"""Page one for a funnel: its two groups followed from step to step, and the step where their gap opens."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Picture
from fairreport.render.narrative.front.findings import Sides, level, number, stage_judgement
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.spotlight import Spotlight
from fairreport.results.audit import Audit
from fairreport.results.tables import Finding, Judgement

# More would push page one over its page.
_MOST_LISTED = 4


@dataclass(frozen=True)
class Step:
    """`values` are the shares of a Spotlight's two groups who went on to the stage `name`."""

    name: str
    values: tuple[float | None, float | None]
    judgement: Judgement | None

    @property
    def is_real(self) -> bool:
        return bool(self.judgement and self.judgement.real)


def figures(step: Step, base: int) -> dict[str, Argument]:
    """A step's two shares, out of no fewer people than page one's story."""
    base = max(base, numbers.denominator(*step.values))
    return {"one": m.InEvery(step.values[0], base), "other": m.InEvery(step.values[1], base)}


def steps_of(audit: Audit, pair: Spotlight) -> Iterator[Step]:
    names = pair.first.name, pair.second.name
    for stage in audit.stages:
        table = stage.attribute(pair.attribute.name)
        # The smaller groups together can be other people at each step.
        rows = {row.name: row.measure("demographic_parity").value for row in table.groups}
        judgement = table.judgement(*names, "demographic_parity") if rows.keys() >= {*names} else None
        yield Step(stage.name, (rows.get(names[0]), rows.get(names[1])), judgement)


def listed_steps(audit: Audit, pair: Spotlight) -> list[Step]:
    steps = list(steps_of(audit, pair))
    chosen = sorted(steps, key=lambda step: (not step.is_real, -abs(_log_ratio(*step.values))))[:_MOST_LISTED]
    return [step for step in steps if step in chosen]


def part_in_headline(outline: Outline, pair: Spotlight) -> tuple[Message, Step] | None:
    """The question and figures of a headline that no step of everyone's shows: a tier's, or those within a column."""
    audit, found = outline.audit, outline.headline_finding
    if not found or found.code != "stage_gap" or (judgement := stage_judgement(audit, found)) is None:
        return None
    figures, name = found.figures, str(found.figures["stage"])
    is_step = figures["after"] or name == audit.stages[0].name
    values = {found.group: number(found, "value"), found.against: number(found, "against_value")}
    if (is_step and "column" not in figures) or values.keys() != {pair.first.name, pair.second.name}:
        return None
    question = (
        say("funnel.question", step=terms.step(audit, name))
        if is_step
        else say("funnel.question.tier", stage=terms.stage(name))
    )
    if "level" in figures:
        question = say("question.in_level", question=question, **level(found))
    elif "column" in figures:
        question = say("question.same_mix", question=question, column=m.Column(str(figures["column"])))
    return question, Step(name, (values[pair.first.name], values[pair.second.name]), judgement)


def opening_step(audit: Audit, pair: Spotlight | None) -> Step | None:
    """Of the steps that widen a gap in the whole, the one that adds most to it. A real one comes first."""
    if not pair or not pair.finding or pair.column or pair.period or pair.question != "demographic_parity":
        return None
    way = math.copysign(1, pair.values[0] - pair.values[1])
    widening = [step for step in steps_of(audit, pair) if way * _log_ratio(*step.values) > 0]
    return max(widening, key=lambda step: (step.is_real, way * _log_ratio(*step.values)), default=None)


def step_to_look_at(outline: Outline) -> str | None:
    found, step = outline.headline_finding, opening_step(outline.audit, outline.pair)
    if found and found.code == "stage_gap":
        return str(found.figures["stage"])
    return step.name if step and step.is_real else None


def where_it_opens(audit: Audit, pair: Spotlight, base: int) -> Iterator[Message]:
    if (step := opening_step(audit, pair)) is None:
        return
    one, other = (value or 0 for value in step.values)
    is_most = 2 * abs(_log_ratio(one, other)) >= abs(_log_ratio(*pair.values))
    kind = "unclear" if not step.is_real else "most" if is_most else "part"
    groups = m.sides(pair.attribute.name, pair.first.name, pair.second.name)
    yield say(f"funnel.opens.{kind}", step=terms.step(audit, step.name))
    yield say("funnel.there", **groups, **figures(step, base))


def beside_the_whole(pair: Spotlight | None) -> Iterator[Message]:
    """For a page one that leads with one stage."""
    if pair and (judgement := pair.on("demographic_parity")) and judgement.verdict in ("within", "inconclusive"):
        yield say(f"funnel.whole.{judgement.verdict}")


def pictures(found: Finding) -> Iterator[Picture]:
    if "value" not in found.figures or found.figures["value"] is None or found.figures.get("complement"):
        return
    sides = Sides.of(found)
    base, stage = numbers.denominator(sides.one, sides.other), terms.stage(str(found.figures["stage"]))
    caption = say("funnel.picture" + ".step" * bool(found.figures["after"]), base=m.Count(base), stage=stage)
    for who, value in zip(sides.groups.values(), (sides.one, sides.other), strict=True):
        assert isinstance(who, m.Label)
        colour = found.attribute, who.group
        yield Picture("crowd", value, m.Label(*colour), m.OutOf(value, base), caption, colour)


def unsettled(audit: Audit, attribute: str) -> Message | None:
    """The first stage at which some group is not shown to be within the limit."""
    for stage in audit.stages:
        if any(one.verdict != "within" for one in (*stage.attributes, *stage.among_everyone) if one.name == attribute):
            return say("funnel.unsettled", step=terms.step(audit, stage.name))
    return None


def _log_ratio(one: float | None, other: float | None) -> float:
    """The steps' add up to the whole's. One that nobody in a group passed outweighs any other."""
    return 0 if one is None or other is None else math.log(max(one, 1e-99) / max(other, 1e-99))
