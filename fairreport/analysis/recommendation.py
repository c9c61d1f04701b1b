"""The recommendation: the first row of the decision table that applies."""

from collections.abc import Sequence
from typing import Any

from fairreport.analysis.findings import is_lead_gap
from fairreport.analysis.remedies import choose
from fairreport.analysis.standing import mostly_unjudged, unjudged
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Action, Ground, Recommendation
from fairreport.results.features import STRONG_PROXY
from fairreport.results.tables import Finding

_REVIEW_GROUNDS: dict[str, Ground] = {
    "gap": "other_criterion",
    "complement_gap": "complement",
    "near_limit": "near_limit",
}
_LEADS = ("proxy", "stratum_gap", "shadow_model", "subgroup")


def recommend(study: Study, attributes: Sequence[Attribute], findings: Sequence[Finding]) -> Recommendation:
    singles = [attribute for attribute in attributes if len(attribute.columns) == 1]
    unsettled = {one.name: names for one in singles if (names := unjudged(one, one.verdicts(study.lead)))}
    first = findings[0] if findings else None
    by_name = {attribute.name: attribute for attribute in attributes}

    def advise(action: Action, ground: Ground, attribute: str, **details: Any) -> Recommendation:
        return Recommendation(action=action, ground=ground, attribute=attribute, unjudged=unsettled, **details)

    if first and is_lead_gap(study, first):
        attribute = by_name[first.attribute]
        reversals = [place for place, finding in enumerate(findings) if _reverses(finding, first)]
        if reversals:
            return advise("review", "reverses_in_strata", attribute.name, finding=0, leads=reversals)
        place, fixes = choose(study, attribute)
        if place is not None and fixes:
            option = attribute.options[place]
            details = {"option": place, "rule": option.rule, "expected": option.expected}
            return advise(option.rule.kind, "rule_fixes_it", attribute.name, finding=0, **details)
        leads = [place for place, finding in enumerate(findings) if _is_lead(finding, first, attribute)]
        leads.sort(key=lambda place: _promise(findings[place]))
        return advise("revise_model", "no_rule_fixes_it", attribute.name, finding=0, option=place, leads=leads)
    if first and first.code in _REVIEW_GROUNDS:
        return advise("review", _REVIEW_GROUNDS[first.code], first.attribute, finding=0)
    for attribute in singles:
        if mostly_unjudged(attribute, attribute.verdicts(study.lead), study.rows.used):
            return advise("collect_more_data", "too_few", attribute.name)
    for place, finding in enumerate(findings):
        if finding.code == "stratum_gap" and "level" in finding.figures:
            return advise("review", "gap_in_a_stratum", finding.attribute, leads=[place])
    if study.settings.inferred:
        return advise("review", "inferred", study.settings.inferred[0])
    return advise("keep", "all_clear", first.attribute if first else attributes[0].name)


def _reverses(finding: Finding, gap: Finding) -> bool:
    same = all(getattr(finding, key) == getattr(gap, key) for key in ("attribute", "group", "against", "criterion"))
    return finding.code == "reversal" and same


def _promise(lead: Finding) -> float:
    """A weak proxy comes after the shadow model."""
    weak = lead.code == "proxy" and float(lead.figures["auc"] or 0) < STRONG_PROXY
    return _LEADS.index("shadow_model") + 0.5 if weak else _LEADS.index(lead.code)


def _is_lead(finding: Finding, gap: Finding, attribute: Attribute) -> bool:
    """Might it explain the gap? What concerns some other pair of the attribute's groups does not."""
    if finding.code not in _LEADS or finding.attribute not in attribute.columns:
        return False
    side = attribute.columns.index(finding.attribute)
    pair = {attribute.group(str(name)).values[side] for name in (gap.group, gap.against)}
    return finding.group is None or finding.group in pair
