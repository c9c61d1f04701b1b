"""The sentences about a gap among people who are alike in the controls."""

from collections.abc import Iterator

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.reasons import why_not
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Finding

# Under this share of a raw gap, the controls are said to account for none of it; within it of the whole, for all.
_SLIGHT = 0.05


def controls(audit: Audit, attribute: Attribute) -> Argument:
    """Those that took part, unless none did."""
    dropped = {note.name for note in attribute.adjustment.dropped} if attribute.adjustment else set()
    return m.columns([name for name in audit.settings.controls if name not in dropped] or audit.settings.controls)


def values(gap: AdjustedGap, first: str) -> tuple[float, float]:
    """The two adjusted figures, with this group's first."""
    both = gap.value or 0.0, gap.against_value or 0.0
    return both if first == gap.group else both[::-1]


def unfitted(attribute: Attribute, gap: AdjustedGap) -> Message:
    groups = m.sides(attribute.name, gap.group, gap.against)
    if gap.judgement.verdict != "not_assessable":
        return say("adjusted.withheld", verdict=m.Badge(gap.judgement.verdict), **groups)
    return say("adjusted.unfitted", reason=why_not(gap.adjusted.reason), **groups)


def told(
    audit: Audit, attribute: Attribute, gap: AdjustedGap, first: str, base: int | None = None
) -> Iterator[Message]:
    """The two figures, the verdict on their gap, and how much of the raw gap the controls account for.

    base: where they follow the raw figures, the number that those are out of. Rates then need no groups named, but
    bare amounts would read as the ends of the gap's range.
    """
    if gap.value is None:
        yield unfitted(attribute, gap)
        return
    groups = (m.Who(attribute.name, name) for name in (first, gap.against if first == gap.group else gap.group))
    contrast = terms.contrast(audit, gap.criterion, next(groups), next(groups), *values(gap, first))
    if base and audit.kind != "amounts":
        one, other = values(gap, first)
        figures = (terms.figure(audit, gap.criterion, *pair, base) for pair in ((one, other), (other, one)))
        yield say("adjusted.brief", controls=controls(audit, attribute), one=next(figures), other=next(figures))
    else:
        yield say("adjusted.among", controls=controls(audit, attribute), contrast=contrast)
    yield say(f"adjusted.{'real' if gap.judgement.real else 'chance'}.{gap.judgement.verdict}")
    if gap.pattern in ("reverses", "appears"):
        yield say(f"adjusted.{gap.pattern}")
    elif gap.explained is None:
        return
    elif gap.pattern == "unclear":
        yield say("adjusted.unclear")
    elif gap.explained < _SLIGHT:
        yield say("adjusted.hide" if gap.explained < -_SLIGHT else "adjusted.account.none")
    else:
        code = "adjusted.account" + ".all" * (gap.explained > 1 - _SLIGHT)
        yield say(code, share=m.Percent(gap.explained, 0), n=m.Count(len(audit.settings.controls)))
        if len(gap.drivers) > 1 and not base:
            yield say("adjusted.largest", control=main_driver(gap))


def factors(audit: Audit, attribute: Attribute, gap: AdjustedGap) -> Iterator[Message]:
    """What page one's brief telling leaves for later."""
    yield say("adjusted.similar", controls=controls(audit, attribute))
    if (
        len(gap.drivers) > 1
        and gap.pattern not in ("reverses", "appears", "unclear")
        and (gap.explained or 0) >= _SLIGHT
    ):
        yield say("adjusted.largest.of_gap", control=main_driver(gap))


def cautions(audit: Audit) -> Iterator[Message]:
    """What adjusted gaps cannot tell."""
    if not any(one.adjustment for one in audit.attributes):
        return
    yield say("cannot.controls")
    if audit.settings.probabilities:
        yield say("cannot.adjust", columns=m.columns(audit.settings.probabilities, "or"))


def main_driver(gap: AdjustedGap) -> m.Column:
    """The control that accounts for the most of the raw gap."""
    return m.Column(max(gap.drivers, key=lambda driver: driver.amount * (gap.raw.value or 0)).name)


def lead(attribute: Attribute, found: Finding) -> Message:
    """Where to look for the cause of the raw gap."""
    gap = attribute.adjusted_gap(found.group, found.against)
    if gap and gap.drivers and found.code == "explained_gap":
        return say("lead.driver", control=main_driver(gap))
    return say("lead.adjusted")
