"""An annex for each compliance profile: the rule, the figures that it asks for, and a checklist."""

from collections.abc import Iterator

from fairreport.render.narrative import checklist, terms
from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.estimates import regression_impact, regression_of
from fairreport.render.narrative.hiring import employment, new_york
from fairreport.render.narrative.messages import say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import adjusted, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.compliance import AdverseImpact, Annex
from fairreport.results.tables import Estimate
from fairreport.settings import Profile


def blocks(outline: Outline) -> d.Blocks:
    yield d.paragraph(say("legal.as_of"), say("legal.caution"))
    for annex in outline.audit.compliance:
        title = say(f"legal.{annex.profile}")
        yield d.Heading(say("annex.draft_title", title=title) if annex.draft else title)
        if annex.draft:
            yield d.box("recommendation", [d.paragraph(say("annex.draft"))])
        yield d.paragraph(say(f"legal.{annex.profile}.rule"), m.Styled(say(f"legal.{annex.profile}.source"), "quiet"))
        if annex.profile == "nyc-ll144":
            yield checklist.age(outline.audit)
            yield from new_york.annex_blocks(outline.audit, annex)
        elif annex.profile != "eu-ai-act":
            for attribute in (one for one in outline.singles if one.comparisons):
                has_averages = outline.audit.kind == "amounts" and outline.audit.settings.judges_averages
                yield _averages(attribute) if has_averages else None
                yield from _selection(outline.audit, attribute, annex)
                yield d.note(say("estimated.annex", column=m.Column(attribute.name)) if attribute.estimated else None)
                if annex.profile in ("us-lending", "insurance"):
                    yield from adjusted.for_annex(outline, attribute)
        yield from checklist.blocks(outline, annex)


def _averages(attribute: Attribute) -> d.TableBlock | None:
    rows: Iterator[d.Cells] = (
        {
            "group": m.Label(attribute.name, one.group),
            "ratio": terms.ratio(one.criteria.demographic_parity.ratio),
            "regression": terms.ratio(regression_of(one.criteria.demographic_parity)) if attribute.estimated else None,
            "difference": m.Money(one.criteria.demographic_parity.difference.value, signed=True),
            "standardised": m.Fixed(one.standardised_difference.value, 2),
            "welch": m.PValue(one.criteria.demographic_parity.p_value),
        }
        for one in attribute.comparisons
        if one.standardised_difference
    )
    return d.table(say("annex.averages", who=parts.reference(attribute)), rows)


def _selection(audit: Audit, attribute: Attribute, annex: Annex) -> d.Blocks:
    """Each group's tests for adverse impact. An audit of amounts has none."""
    if not (tests := [test for test in annex.impact if test.attribute == attribute.name]):
        return
    first, against = tests[0], m.Who(attribute.name, tests[0].against)
    caption = say("annex.selection", who=against, rate=m.Percent(first.against_rate))
    yield d.table(caption, (_test_row(audit, attribute, annex.profile, test) for test in tests), "criteria")
    best = attribute.group(first.against)
    luck = say("annex.small_benchmark", who=against, n=m.Count(best.distinct_people or best.n))
    yield d.note(say("annex.uncorrected"), luck if first.against_is_small else None)
    if annex.profile == "us-employment":
        own = [test for test in annex.impact_by_part if test.attribute == attribute.name]
        yield from employment.blocks(audit, attribute, own)


def _test_row(audit: Audit, attribute: Attribute, profile: Profile, test: AdverseImpact) -> d.Cells:
    fitted = regression_impact(audit, attribute, test.group, test.against)
    if profile == "us-employment":
        differ = attribute.estimated and (fitted.value is not None and fitted.value < 0.8) != test.below_four_fifths
        answer = "four_fifths.one_estimate" if differ else "answer.yes" if test.below_four_fifths else "answer.no"
        pooled, highest = m.Fixed(test.shortfall_at_pooled_rate, 1), m.Fixed(test.shortfall_at_reference_rate, 1)
        figures: d.Cells = {
            "four_fifths": say(answer),
            "z": m.Fixed(test.z, 2),
            "shortfall": say("annex.shortfalls", pooled=pooled, highest=highest),
            "one_reverses": say("answer.yes" if test.one_selection_reverses else "answer.no"),
        }
    else:
        standardised = attribute.comparison(test.group).standardised_difference or Estimate()
        figures = {
            "difference.points": m.Points(test.difference.value),
            "standardised.scores": None if attribute.estimated else m.Fixed(standardised.value, 2),
            "denial_odds": terms.ratio(test.denial_odds_ratio) if profile == "insurance" else None,
        }
    return {
        "group": m.Label(attribute.name, test.group),
        "rate": m.Percent(test.rate),
        "impact_ratio.range": terms.ratio(test.ratio),
        "regression": terms.ratio(fitted) if attribute.estimated else None,
        **figures,
        "fisher": m.PValue(test.fisher_p),
    }
