"""The scores before any cut-off: their spread, their calibration, and how well they sort each group."""

from collections.abc import Iterator
from functools import partial

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.scores import ObservedExpected, Scores
from fairreport.results.tables import Abroca, Estimate, Judgement


def blocks(outline: Outline) -> d.Blocks:
    scored = [(attribute, attribute.scores) for attribute in outline.singles if attribute.scores]
    settings = outline.audit.settings
    if settings.score or settings.amount:
        yield estimated.left_out(outline.audit, "scores")
    if not scored and (settings.recorded or not (settings.score or settings.amount)):
        yield d.needs(say("scores.needed"))
    elif scored and outline.checks_scores:
        yield d.paragraph(say("scores.two_ways"))
    for attribute, scores in scored:
        is_main = attribute is outline.drawn
        if len(outline.singles) > 1:
            yield parts.heading_by(attribute)
        yield from _observed(outline, attribute, scores)
        if is_main or not outline.checks_scores:
            yield d.figure("distributions", attribute)
        for chart, code in (("calibration", "calibration"), ("roc", "abroca")):
            found = outline.findings(attribute, code)
            if is_main or found:
                yield d.figure(chart, attribute)
            yield d.paragraph(*parts.told(outline.audit, found[:3]))
        yield _sorting(outline, attribute, scores)
        slight = {test.group: _abroca(attribute, test.group) for test in scores.abroca_tests if not test.matters}
        if above := [name for name, area in slight.items() if (area.value or 0) > (area.chance or 0)]:
            yield d.note(say("scores.slight", groups=m.labels(attribute.name, above, 5)))
        yield d.note(*_caveats(outline.audit, attribute, scores))


def _abroca(attribute: Attribute, group: str) -> Abroca:
    return (group != attribute.reference and attribute.comparison(group).abroca) or Abroca()


def _sorting(outline: Outline, attribute: Attribute, scores: Scores) -> d.TableBlock | None:
    curves = scores.calibration
    briers = {one.group: one.brier for one in curves.groups} if curves and curves.probability else {}

    def row(group: str, auc: Estimate) -> d.Cells:
        area = _abroca(attribute, group)
        return {
            "group": parts.group_name(attribute, group),
            "auc.scale": parts.with_range(m.Fixed(auc.value, 3), terms.span(auc, partial(m.Fixed, digits=2))),
            "abroca.reference": m.Fixed(area.value, 3),
            "chance_level": m.Fixed(area.chance, 3),
            "brier": m.Fixed(briers.get(group), 3) if briers else None,
        }

    rows = (row(one.name, one.auc) for one in outline.notable(attribute) if one.auc and one.auc.value is not None)
    return d.table(say("scores.sorting", column=m.Column(attribute.name)), rows, "beside")


def _caveats(audit: Audit, attribute: Attribute, scores: Scores) -> Iterator[Message]:
    if scores.too_small:
        groups = m.labels(attribute.name, scores.too_small)
        yield say("scores.too_small", n=m.Persons(audit.settings.min_drawn), groups=groups)
    if scores.reason:
        yield say("scores.no_curves", reason=why_not(scores.reason))
    if audit.provenance.score_bins:
        yield say("scores.binned", n=m.Count(audit.provenance.score_bins))


def _observed(outline: Outline, attribute: Attribute, scores: Scores) -> d.Blocks:
    """Each group's outcomes against those that its scores expect."""
    audit, by_name = outline.audit, {one.group: one for one in scores.observed_expected}
    if all(one.ratio.value is None for one in by_name.values()):
        return
    # The mean score is the expected share, unless the score had to be turned into one.
    is_turned = scores.expected_from == "pooled" or not audit.settings.high_is_positive
    means = {one.group: one.mean.value for one in scores.means}

    def row(one: ObservedExpected) -> d.Cells:
        return {
            "group": parts.group_name(attribute, one.group),
            "mean_score": m.Quantity(means.get(one.group)) if is_turned else None,
            "expected_share": m.Percent(one.expected),
            "observed_share": m.Percent(one.observed),
            "observed_expected": terms.ratio(one.ratio),
            "against_reference": _judged(one.judgement),
        }

    if audit.settings.is_risk and attribute is outline.main:
        yield d.figure("means", attribute)
    rows = (row(by_name[group.name]) for group in outline.notable(attribute) if group.name in by_name)
    yield d.table(say("observed.table", column=m.Column(attribute.name)), rows, "beside")
    if attribute is outline.singles[0]:
        yield d.note(terms.expected_from(audit), say("observed.how_to_read"))
    yield d.paragraph(*parts.told(audit, outline.findings(attribute, "observed_expected")[:3]))


def _judged(judgement: Judgement | None) -> Argument:
    if judgement is None:
        return ()
    return None if judgement.ratio.value is None else m.Ratio(judgement.ratio.value), m.Badge(judgement.verdict, True)
