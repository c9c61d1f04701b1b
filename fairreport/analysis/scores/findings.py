"""Findings about how the score ranks and what it means."""

from functools import partial
from typing import Any

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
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
        found.append(finding(code="calibration", group=gap.group, worse_off=worse_off, figures=figures))
    return found


def _auc(attribute: Attribute, name: str) -> float:
    auc = attribute.group(name).auc
    assert auc is not None and auc.value is not None
    return auc.value
