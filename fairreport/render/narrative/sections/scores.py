"""The scores before any cut-off: their spread, their calibration, and how well they sort each group."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front.entries import ABOUT_SCORES
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.scores import ObservedExpected, Scores
from fairreport.results.tables import Abroca, Estimate, Judgement


def blocks(outline: Outline) -> d.Blocks:
    audit, settings = outline.audit, outline.audit.settings
    scored = [(attribute, attribute.scores) for attribute in outline.singles if attribute.scores]
    if settings.score or settings.amount:
        yield estimated.left_out(audit, "scores")
    if not scored and (settings.recorded or not (settings.score or settings.amount)):
        yield d.needs(say("scores.needed"))
    elif scored and outline.checks_scores:
        yield parts.detail(d.paragraph(say("scores.two_ways")))
    # Where the score is all that is audited, its figures are the result.
    is_subject = settings.is_risk or settings.is_score_alone
    told = [one for one, _ in scored if outline.findings(one, *ABOUT_SCORES) or (is_subject and one is outline.drawn)]
    for attribute, scores in scored:
        is_main, is_told = attribute is outline.drawn, any(one is attribute for one in told)
        found = {code: outline.findings(attribute, code)[:3] for code in ABOUT_SCORES}
        body: list[d.Block | None] = [d.paragraph(*parts.told(audit, chain(*found.values())))]
        rest: list[d.Block | None] = []
        (body if found["observed_expected"] or (is_told and is_subject) else rest).extend(
            _observed(outline, attribute, scores)
        )
        if is_main or not outline.checks_scores:
            (body if is_told and not outline.checks_scores else rest).append(d.figure("distributions", attribute))
        if is_main or found["calibration"]:
            (body if found["calibration"] else rest).append(d.figure("calibration", attribute))
        if is_main or found["abroca"]:
            (body if found["abroca"] and not found["calibration"] else rest).append(d.figure("roc", attribute))
        rest.append(_sorting(outline, attribute, scores))
        slight = {test.group: _abroca(attribute, test.group) for test in scores.abroca_tests if not test.matters}
        if above := [name for name, area in slight.items() if (area.value or 0) > (area.chance or 0)]:
            rest.append(d.note(say("scores.slight", groups=m.labels(attribute.name, above, 5))))
        rest.append(d.note(*_caveats(audit, attribute, scores)))
        heading = parts.heading_by(attribute)
        yield from (one for one in parts.topic(heading, body, rest) if len(told) > 1 or one != heading)


def _abroca(attribute: Attribute, group: str) -> Abroca:
    return (group != attribute.reference and attribute.comparison(group).abroca) or Abroca()


def _sorting(outline: Outline, attribute: Attribute, scores: Scores) -> d.TableBlock | None:
    curves = scores.calibration
    briers = {one.group: one.brier for one in curves.groups} if curves and curves.probability else {}
    auc_heading = parts.term(outline, "auc", say("heading.auc.scale"))
    area_heading = parts.term(outline, "abroca", say("heading.abroca.reference"))

    def row(group: str, auc: Estimate) -> d.Cells:
        area = _abroca(attribute, group)
        return {
            "group": parts.group_name(attribute, group),
            auc_heading: parts.with_range(m.Fixed(auc.value, 3), terms.span(auc, partial(m.Fixed, digits=2))),
            area_heading: m.Fixed(area.value, 3),
            "chance_level": m.Fixed(area.chance, 3),
            "brier": m.Fixed(briers.get(group), 3) if briers else None,
        }

    rows = (row(one.name, one.auc) for one in outline.notable(attribute) if one.auc and one.auc.value is not None)
    return d.table(say("scores.sorting", column=m.Column(attribute.name)), rows, "beside")


def _caveats(audit: Audit, attribute: Attribute, scores: Scores) -> Iterator[Message]:
    if scores.too_small:
        groups = m.labels(attribute.name, scores.too_small)
        yield say("scores.too_small", n=m.Persons(audit.settings.min_drawn), groups=groups)
    if rare := [one.name for one in attribute.groups if one.auc and one.auc.reason == "rare_scores"]:
        yield say("scores.no_auc", groups=m.labels(attribute.name, rare, 5), reason=why_not("rare_scores"))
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
    from_rest = any(one.is_judged_on_complement for one in by_name.values())

    def row(one: ObservedExpected) -> d.Cells:
        return {
            "group": parts.group_name(attribute, one.group),
            "mean_score": m.Quantity(means.get(one.group)) if is_turned else None,
            "expected_share": m.Percent(one.expected),
            "observed_share": m.Percent(one.observed),
            "observed_expected": terms.ratio(one.ratio),
            "observed_expected.rest": m.Ratio(one.complement_ratio) if from_rest else None,
            "against_reference": (_judged(one.complement), m.small(say("observed.of_rest")))
            if one.is_judged_on_complement
            else _judged(one.judgement),
        }

    if audit.settings.is_risk and attribute is outline.main:
        yield d.figure("means", attribute)
    rows = (row(by_name[group.name]) for group in outline.notable(attribute) if group.name in by_name)
    yield d.table(say("observed.table", column=m.Column(attribute.name)), rows, "beside")
    if attribute is outline.drawn:
        yield d.note(terms.expected_from(audit), say("observed.how_to_read"))
    if from_rest:
        yield d.note(say("observed.both_sides"))


def _judged(judgement: Judgement | None) -> Argument:
    if judgement is None:
        return ()
    return None if judgement.ratio.value is None else m.Ratio(judgement.ratio.value), m.Badge(judgement.verdict, True)
