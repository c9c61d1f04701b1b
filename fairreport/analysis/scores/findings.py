"""Findings about how the score ranks and what it means."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.scores import ObservedExpected
from fairreport.results.tables import Finding


def score_findings(study: Study, attribute: Attribute) -> list[Finding]:
    scores, reference = attribute.scores, attribute.reference
    if scores is None or reference is None:
        return []
    found, finding = [], partial(Finding, attribute=attribute.name, against=reference)
    for test in (test for test in scores.abroca_tests if test.matters):
        abroca = attribute.comparison(test.group).abroca
        auc, against = (_auc(attribute, name) for name in (test.group, reference))
        assert abroca is not None and abroca.value is not None
        figures: dict[str, Any] = {
            "abroca": abroca.value,
            "chance": abroca.chance,
            "auc": auc,
            "against_auc": against,
            "p_value": test.p_value,
            "crossing": abs(auc - against) < abroca.value / 2,
        }
        worse_off = test.group if auc <= against else reference
        found.append(finding(code="abroca", group=test.group, worse_off=worse_off, figures=figures))
    observed = {one.group: one for one in scores.observed_expected}
    untold = dict(observed)
    for gap in (gap for gap in (scores.calibration.gaps if scores.calibration else ()) if gap.matters):
        difference = gap.value - gap.against_value
        figures = {
            "value": gap.value,
            "against_value": gap.against_value,
            "difference": difference,
            "scores": gap.scores,
            "p_value": gap.p_value,
            "affected": abs(difference) * gap.n,
        }
        worse_off = gap.group if (difference < 0) == study.settings.harm else reference
        row = observed.get(gap.group)
        judgement = row.judgement if row and row.judgement and row.judgement.worse_off == worse_off else None
        if row and judgement and study.settings.is_risk:
            # The finding on the criterion says the same.
            if gap.scores == "all" and (judgement.notable or (judgement.real and judgement.verdict != "within")):
                continue
        elif row and judgement and judgement.verdict == "outside":
            ratios = untold.pop(gap.group).ratio.value, observed[reference].ratio.value
            figures |= dict(zip(("observed_expected", "against_observed_expected"), ratios, strict=True))
        found.append(finding(code="calibration", group=gap.group, worse_off=worse_off, figures=figures))
    return found + [one for row in untold.values() for one in _observed(study, attribute, row, observed[reference])]


def _observed(
    study: Study, attribute: Attribute, row: ObservedExpected, reference: ObservedExpected
) -> Iterator[Finding]:
    """A gap in observed over expected that is outside the limit, for the outcome or else for its absence."""
    is_outside = row.judgement is not None and row.judgement.verdict == "outside"
    judgement = row.judgement if is_outside else row.complement
    if judgement is None or (is_outside and study.settings.is_risk):
        return
    value, against_value = (one.ratio.value if is_outside else one.complement_ratio for one in (row, reference))
    figures = {"value": value, "against_value": against_value, "complement": not is_outside}
    yield Finding(
        code="observed_expected",
        attribute=attribute.name,
        group=row.group,
        against=reference.group,
        worse_off=judgement.worse_off,
        figures=figures | {"p_value": judgement.p_value, "affected": judgement.affected},
    )


def _auc(attribute: Attribute, name: str) -> float:
    auc = attribute.group(name).auc
    assert auc is not None and auc.value is not None
    return auc.value
