"""What page one adds for a score that has outcomes and no threshold."""

from collections.abc import Iterator

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Paragraph
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.spotlight import Spotlight


def explanations(outline: Outline) -> Iterator[Paragraph]:
    audit, pair = outline.audit, outline.pair
    if not audit.outcomes.usable:
        unknown = say("why.none_known.all" if audit.outcomes.none_known else "why.unknown.all")
        yield Paragraph((unknown, say("observed.needs_outcomes")), say("why.short"))
        return
    averages = () if audit.settings.judges_averages else (say("observed.averages"),)
    yield Paragraph((terms.expected_from(audit), *averages), say("observed.what_is_judged"))
    if not outline.void and (behind := (*_off_for_everyone(outline), *(_same_scores(outline, pair) if pair else ()))):
        yield Paragraph(behind, say("observed.behind"))


def _off_for_everyone(outline: Outline) -> Iterator[Message]:
    """Groups can be alike, and the score still be far too high or too low for them all."""
    overall, least = outline.main.overall, outline.audit.settings.min_ratio
    fit = overall.measure("predictive_parity") if overall else None
    if fit and fit.low is not None and fit.high is not None and (fit.high < least or fit.low > 1 / least):
        yield say("observed.off_for_everyone", n=m.Fixed(100 * (fit.value or 0), 0))


def _same_scores(outline: Outline, pair: Spotlight) -> Iterator[Message]:
    """Whether a gap is still there between people with the same score."""
    fit, scores, names = pair.on("predictive_parity"), pair.attribute.scores, {pair.first.name, pair.second.name}
    if not (fit and fit.real and scores and scores.calibration):
        return
    for gap in (gap for gap in scores.calibration.gaps if {gap.group, pair.attribute.reference} == names):
        if not gap.matters:
            yield say("observed.not_at_same_scores")
        elif gap.scores == "all" and not outline.findings(pair.attribute, "calibration"):
            groups = m.sides(pair.attribute.name, gap.group, pair.attribute.reference)
            clause = terms.how_often(terms.event("predictive_parity"), gap.value, gap.against_value, **groups)
            yield say("finding.calibration.all", contrast=clause)
