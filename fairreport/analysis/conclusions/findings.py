"""Turn an attribute's judgements into findings, and rank all findings, most serious first."""

from collections.abc import Iterable, Iterator

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.tables import QUESTIONS, Finding, Group, Judgement, Question

# What ranks after the gaps that are outside the limit.
_LESSER = (
    "error_gap",
    "complement_gap",
    "near_limit",
    "unrecorded_gap",
    "gap_within_strata",
    "adjusted_gap",
    "stage_gap",
    "period_gap",
    "widening_gap",
    "reversal",
    "observed_expected",
    "explained_gap",
    "amount_gap",
    "stratum_gap",
    "small_levels_gap",
    "proxy",
    "shadow_model",
    "subgroup",
    "below_four_fifths",
    "calibration",
    "abroca",
)


def table_findings(study: Study, attribute: Attribute) -> list[Finding]:
    """Every finding against the reference; and of the other pairs, the widest of each kind that none of those is."""
    found: list[Finding] = []
    others: dict[tuple[str, Question, object], Finding] = {}
    for finding in _gaps(study, attribute):
        if attribute.reference in (finding.group, finding.against):
            found.append(finding)
        elif _kind(finding) not in others or finding.width > others[_kind(finding)].width:
            others[_kind(finding)] = finding
    told = {_kind(finding) for finding in found}
    outside = {finding.question for finding in (*found, *others.values()) if finding.is_outside}
    found += [
        one for kind, one in others.items() if kind not in told and (one.is_outside or one.question not in outside)
    ]
    return found + list(filter(None, [_adverse_impact(study, attribute)]))


def ranked(study: Study, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Gaps outside the limit, on the lead criterion first, by people affected; then what qualifies or explains them."""

    def seriousness(finding: Finding) -> tuple[int, bool, bool, int, float]:
        tier = 0 if finding.is_outside else 1 + _LESSER.index(finding.code)
        if finding.figures.get("real") is False:
            tier += len(_LESSER)
        minor: int = finding.is_like_for_like or finding.figures.get("notable") is False
        minor = 2 if finding.code in ("stage_gap", "period_gap") else minor
        on_lead, decisive = finding.criterion in study.lead_parts, finding.criterion in study.decisive
        return tier, not decisive, not on_lead, minor, -float(finding.figures.get("affected") or 0)

    return tuple(sorted(findings, key=seriousness))


def is_lead_gap(study: Study, finding: Finding) -> bool:
    """Whether it is a gap that another decision rule might close."""
    return finding.code in ("gap", "widest_pair") and finding.criterion in study.lead_parts


def _kind(finding: Finding) -> tuple[str, Question, object]:
    return "gap" if finding.is_outside else finding.code, finding.question, finding.figures.get("notable")


def _code(study: Study, question: Question, judgement: Judgement) -> str | None:
    if not judgement.real:
        return None
    if question == "absolute_error":
        return "error_gap" if judgement.verdict == "outside" else None
    if judgement.verdict == "outside":
        return "withheld_gap" if judgement.difference.value is None else "gap"
    if judgement.doubt == "estimates_differ":
        return "near_limit"
    if judgement.notable and judgement.complement_ratio and question in study.decisive:
        return "complement_gap"
    if judgement.verdict == "inconclusive":
        return "near_limit"
    return study.tolerance.small_gap_finding


def _gaps(study: Study, attribute: Attribute) -> Iterator[Finding]:
    rows = {group.name: group for group in attribute.rows}
    for comparison, group, against in attribute.compared():
        for question in QUESTIONS:
            judgement = comparison.on(question)
            if judgement is None or (code := _code(study, question, judgement)) is None:
                continue
            one, other, affected = rows[group], rows[against], judgement.affected
            if against != attribute.reference:
                code, affected = "widest_pair" if code == "gap" else code, judgement.shortfall
                if judgement.worse_off == against:
                    one, other, judgement = other, one, judgement.swapped()
            figures = {} if code == "withheld_gap" else _figures(one, other, question, judgement, affected)
            yield Finding(
                code=code,
                attribute=attribute.name,
                group=one.name,
                against=other.name,
                worse_off=judgement.worse_off,
                criterion=None if question == "absolute_error" else question,
                figures=figures | ({"notable": judgement.notable} if code == "amount_gap" else {}),
            )


def _figures(one: Group, other: Group, question: Question, judgement: Judgement, affected: float | None) -> dict:
    return {
        "value": one.measure(question).value,
        "against_value": other.measure(question).value,
        "ratio": judgement.ratio.value,
        "affected": affected,
        "shortfall": judgement.shortfall,
        "p_value": judgement.p_value,
    } | (
        {"regression_ratio": judgement.regression.ratio.value, "doubt": judgement.doubt} if judgement.regression else {}
    )


def _adverse_impact(study: Study, attribute: Attribute) -> Finding | None:
    """The impact ratio under four-fifths that affects the most people, a real one before one that may be chance."""
    if attribute.benchmark is None or study.void:
        return None
    benchmark = attribute.group(attribute.benchmark)
    below = [
        (group, judgement)
        for group in attribute.rows
        if group.below_four_fifths
        and (judgement := attribute.judgement(group.name, benchmark.name, "demographic_parity"))
    ]
    if not below:
        return None
    group, judgement = max(below, key=lambda pair: (pair[1].real, pair[1].shortfall or 0))
    if not judgement.real and not (attribute.single or study.grouping(attribute.name).scope.lists_small_groups):
        return None
    selected = (float(one.measure("demographic_parity").value or 0) for one in (group, benchmark))
    value, against_value = (1 - share if study.settings.harm else share for share in selected)
    assert group.impact_ratio is not None
    return Finding(
        code="below_four_fifths",
        attribute=attribute.name,
        group=group.name,
        against=benchmark.name,
        worse_off=group.name,
        criterion="demographic_parity",
        figures={
            "value": value,
            "against_value": against_value,
            "ratio": group.impact_ratio.value,
            "affected": judgement.shortfall,
            "p_value": judgement.p_value,
            "real": judgement.real,
        },
    )
