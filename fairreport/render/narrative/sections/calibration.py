"""Each group's outcomes against those that its scores expect, for the section on scores."""

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import parts
from fairreport.results.attribute import Attribute
from fairreport.results.scores import ObservedExpected, Scores
from fairreport.results.tables import Judgement


def blocks(outline: Outline, attribute: Attribute, scores: Scores) -> d.Blocks:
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
