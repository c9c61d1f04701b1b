"""The recommendation: the first row of the decision table that applies. `keep` is the last, and has to be earned."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairreport.analysis.conclusions.findings import is_lead_gap
from fairreport.analysis.conclusions.verdict import unjudged, with_periods
from fairreport.analysis.remedies import choose
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute, Period, Stage, Trend, in_doubt, latest_of, trend_of
from fairreport.results.audit import Action, Ground, Recommendation
from fairreport.results.checks import Check
from fairreport.results.features import STRONG_PROXY
from fairreport.results.tables import Finding
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import AMPLE

_LEADS = ("adjusted_gap", "explained_gap", "proxy", "stratum_gap", "shadow_model", "subgroup")


def recommend(
    study: Study,
    attributes: Sequence[Attribute],
    findings: Sequence[Finding],
    checks: Sequence[Check],
    stages: Sequence[Stage],
    periods: Sequence[Period],
    trends: Sequence[Trend],
) -> Recommendation:
    singles = [attribute for attribute in attributes if attribute.single]
    now = {(one.attribute, one.worse_off) for one in findings if one.code == "period_gap" and one.is_outside}
    doubts = ((one.name, () if study.void else unjudged(one, study.decisive, stages)) for one in singles)
    unsettled = {name: left for name, groups in doubts if (left := tuple(g for g in groups if (name, g) not in now))}

    def advise(action: Action, ground: Ground, attribute: str, **details: Any) -> Recommendation:
        return Recommendation(action=action, ground=ground, attribute=attribute, unjudged=unsettled, **details)

    place = main_gap(study, findings)
    if (drift := _drift(findings, place, periods)) is not None and (
        place is not None or not any(one.failed for one in checks)
    ):
        action: Action = "review" if place is None else "revise_model"
        return advise(action, "gap_has_moved", findings[drift].attribute, finding=drift)
    if place is not None:
        gap = findings[place]
        attribute = next(one for one in attributes if one.name == gap.attribute)
        action, ground, details = _for_gap(study, attribute, gap, findings)
        if action != "review" and (moved := _over_time(gap, trend_of(trends, gap))):
            action, ground, details = *moved, {"leads": _leads(findings, gap, attribute)}
        return advise(action, ground, attribute.name, finding=place, **details)
    if failed := [place for place, check in enumerate(checks) if check.failed]:
        place = min(failed, key=lambda place: not checks[place].voids_audit)
        return advise("check_data", "failed_check", checks[place].attribute or attributes[0].name, check=place)
    # A gap in the decisions of a period that is waiting for its outcomes is more pressing.
    if in_doubt(periods) and not any(one.code == "period_gap" and one.is_outside for one in findings):
        return advise("check_data", "period_in_doubt", attributes[0].name)
    for place, finding in enumerate(findings):
        if review := _review_ground(study, finding):
            return advise("review", review, finding.attribute, finding=place)
    if doubtful := [attribute for attribute in singles if attribute.verdict != "within"]:
        for attribute in doubtful:
            if obstacle := _beyond_more_data(study, attribute):
                return advise("review", obstacle, attribute.name)
        return advise("collect_more_data", "too_few", doubtful[0].name)
    if doubtful := [attribute for attribute in singles if with_periods(attribute, periods, ()) != "within"]:
        return advise("collect_more_data", "too_few_in_period", doubtful[0].name)
    if study.settings.inferred:
        return advise("review", "inferred", study.settings.inferred[0])
    return advise("keep", "all_clear", findings[0].attribute if findings else attributes[0].name)


def _drift(findings: Sequence[Finding], main: int | None, periods: Sequence[Period]) -> int | None:
    """The place of a new gap in decisions that await their outcomes. Another attribute's proven gap comes first."""
    latest, other = latest_of(periods), None if main is None else findings[main].attribute
    is_proven = other and latest and (table := latest.attribute(other)) and table.verdict == "outside"
    drifts = (place for place, one in enumerate(findings) if one.awaits_outcomes)
    return next((place for place in drifts if not is_proven or findings[place].attribute == other), None)


def _beyond_more_data(study: Study, attribute: Attribute) -> Ground | None:
    """Why a gap has no estimate, where more of the same people would not give it one."""
    if "demographic_parity" in study.decisive and any(gap.controls_too_close for gap in attribute.adjusted):
        return "controls_too_close"
    unfitted, shown = attribute.without_regression, attribute.shown_groups
    is_large = any((group.n or 0) >= AMPLE * study.settings.min_group for group in unfitted)
    return "alike_probabilities" if is_large or 1 < len(unfitted) == len(shown) else None


def main_gap(study: Study, findings: Sequence[Finding]) -> int | None:
    """The place of the gap to act on: the first that decides the verdict, and that like for like is still there."""
    gaps = [place for place, one in enumerate(findings) if one.is_outside and one.criterion in study.decisive]
    return next((place for place in gaps if not _is_explained(findings[place], findings)), gaps[0] if gaps else None)


def _for_gap(
    study: Study, attribute: Attribute, gap: Finding, findings: Sequence[Finding]
) -> tuple[Action, Ground, dict[str, Any]]:
    if gap.code in ("stage_gap", "period_gap") and _is_explained(gap, findings):
        return "review", "other_finding", {}
    if reversals := _reversals(gap, findings):
        ground: Ground = "reverses_in_strata" if findings[reversals[0]].code == "reversal" else "explained_by_controls"
        return "review", ground, {"leads": reversals}
    leads = _leads(findings, gap, attribute)
    if not is_lead_gap(study, gap):
        return "revise_model", "no_rule_applies", {"leads": leads}
    place, fixes = choose(attribute)
    if place is None or not fixes:
        return "revise_model", "no_rule_fixes_it", {"option": place, "leads": leads}
    option = attribute.options[place]
    return option.rule.kind, "rule_fixes_it", {"option": place, "rule": option.rule, "expected": option.expected}


def _leads(findings: Sequence[Finding], gap: Finding, attribute: Attribute) -> list[int]:
    leads = (place for place, finding in enumerate(findings) if _is_lead(finding, gap, attribute))
    return sorted(leads, key=lambda place: _promise(findings[place]))


def _over_time(gap: Finding, trend: Trend | None) -> tuple[Action, Ground] | None:
    """A rule that is fitted to all the periods would not fit a gap that has changed since."""
    is_plain = not gap.is_like_for_like and gap.code != "stage_gap"
    if gap.code == "period_gap":
        return "revise_model", "gap_has_moved"
    if trend and trend.from_mix and is_plain:
        return "review", "mix_of_periods"
    if not (trend and trend.changed) or not is_plain:
        return None
    return ("review", "past_gap") if trend.has_eased else ("revise_model", "gap_has_moved")


def _review_ground(study: Study, finding: Finding) -> Ground | None:
    """Why a finding rules out an all-clear, if it does."""
    figures = finding.figures
    if finding.is_of_complement and finding.code != "unrecorded_gap":
        return "complement"
    if finding.code == "period_gap" and not finding.is_outside:
        is_near = figures["verdict"] == "inconclusive"
        return "past_gap" if figures["status"] != "current" else "near_limit" if is_near else "other_finding"
    if finding.code == "widening_gap":
        return None if figures["settled"] else "gap_has_moved"
    if finding.code == "small_levels_gap" or figures.get("small_levels"):
        return "gap_in_a_stratum"
    if finding.code == "stage_gap" and not finding.is_outside:
        return "gap_in_a_stratum" if "level" in figures else "other_finding"
    if finding.code == "near_limit":
        return "estimates_differ" if figures.get("doubt") == "estimates_differ" else "near_limit"
    if finding.code == "stratum_gap":
        return "gap_in_a_stratum" if "level" in figures else None
    if finding.is_like_for_like:
        return "other_finding"
    if finding.is_outside:
        return "other_criterion"
    matters = {
        "error_gap": True,
        "unrecorded_gap": True,
        "subgroup": True,
        "observed_expected": True,
        "amount_gap": figures.get("notable"),
        "below_four_fifths": figures.get("real") and study.settings.selection_profile,
        "shadow_model": finding.code == "shadow_model" and _is_adjusted_gap(study, finding),
        "calibration": finding.code == "calibration" and _is_beyond(study, finding),
    }
    return "other_finding" if matters.get(finding.code) else None


def _is_adjusted_gap(study: Study, finding: Finding) -> bool:
    """Whether the model itself treats people with the same inputs differently, by more than the user accepts."""
    accepted, difference = study.tolerance.max_amount_gap, finding.figures["difference"]
    return finding.figures["target"] != "outcome" and not (accepted and abs(float(difference or 0)) <= accepted)


def _is_beyond(study: Study, finding: Finding) -> bool:
    if study.settings.is_risk or "observed_expected" in finding.figures:
        return True
    value, against_value = (float(finding.figures[key] or 0) for key in ("value", "against_value"))
    gaps = {"ratio": divide(value, against_value), "difference": np.subtract(value, against_value)}
    return bool(study.tolerance.is_beyond("predictive_parity", gaps))  # type: ignore[arg-type]


def _is_explained(gap: Finding, findings: Sequence[Finding]) -> bool:
    return "mixed_by" in gap.figures or bool(_reversals(gap, findings))


def _reversals(gap: Finding, findings: Sequence[Finding]) -> list[int]:
    """The places of the findings that say that this raw gap reverses within strata, or goes given the controls."""
    same = (gap.attribute, {gap.group, gap.against}, gap.criterion)
    return [
        place
        for place, one in enumerate(findings)
        # A stage has its own comparison within strata, but is not adjusted for the controls.
        if (
            (one.code == "reversal" and gap.code != "stage_gap")
            or (one.code == "explained_gap" and one.figures["gone"])
        )
        and not (gap.is_like_for_like or gap.figures.get("widened"))
        and (one.attribute, {one.group, one.against}, one.criterion) == same
    ]


def _promise(lead: Finding) -> float:
    """A weak proxy comes after the shadow model."""
    weak = lead.code == "proxy" and float(lead.figures["auc"] or 0) < STRONG_PROXY
    return _LEADS.index("shadow_model") + 0.5 if weak else _LEADS.index(lead.code)


def _is_lead(finding: Finding, gap: Finding, attribute: Attribute) -> bool:
    """Might it explain the gap? What concerns another pair of groups, or points the other way, does not."""
    if finding.code not in _LEADS or finding.attribute not in attribute.columns:
        return False
    if finding.code in ("adjusted_gap", "explained_gap"):
        same = (finding.attribute, finding.criterion, finding.worse_off) == (
            gap.attribute,
            gap.criterion,
            gap.worse_off,
        )
        return same and finding is not gap and {finding.group, finding.against} == {gap.group, gap.against}
    side = attribute.columns.index(finding.attribute)
    pair = {
        value for row in attribute.rows if row.name in (gap.group, gap.against) for value in row.values[side : side + 1]
    }
    if "level" in finding.figures and finding.attribute == gap.attribute and finding.worse_off != gap.worse_off:
        return False
    return finding.group is None or finding.group in pair
