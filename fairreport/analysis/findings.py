"""Turn an attribute's verdicts into findings, and rank all findings, most serious first."""

from collections.abc import Iterable, Iterator

from fairreport.analysis.counts import favourable
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.significance import ALPHA, fisher
from fairreport.analysis.study import Study
from fairreport.analysis.widest import widest_pair
from fairreport.results.attribute import Attribute
from fairreport.results.tables import CRITERIA, Finding

# These say that a criterion is outside the tolerance.
GAPS = ("gap", "widest_pair")
_AFTER_GAPS = (
    "complement_gap",
    "near_limit",
    "reversal",
    "amount_gap",
    "stratum_gap",
    "proxy",
    "shadow_model",
    "subgroup",
    "below_four_fifths",
    "calibration",
    "abroca",
)


def table_findings(study: Study, grouping: Grouping, attribute: Attribute) -> list[Finding]:
    found = list(_against_reference(study, attribute))
    for criterion in study.lead_parts:
        if not any(finding.code == "gap" and finding.criterion == criterion for finding in found):
            found += filter(None, [widest_pair(study, grouping, criterion)])
    return found + list(filter(None, [_adverse_impact(study, grouping, attribute)]))


def ranked(study: Study, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Gaps on the lead criterion, then on the others, each by people affected; then what qualifies or explains them."""

    def seriousness(finding: Finding) -> tuple[int, bool, float]:
        tier = 0 if finding.code in GAPS else 1 + _AFTER_GAPS.index(finding.code)
        if finding.figures.get("real") is False:
            tier += len(_AFTER_GAPS)
        return tier, finding.criterion not in study.lead_parts, -float(finding.figures.get("affected") or 0)

    return tuple(sorted(findings, key=seriousness))


def is_lead_gap(study: Study, finding: Finding) -> bool:
    return finding.code in GAPS and finding.criterion in study.lead_parts


def _against_reference(study: Study, attribute: Attribute) -> Iterator[Finding]:
    groups = {group.name: group for group in attribute.groups}
    for comparison in attribute.comparisons:
        for criterion in CRITERIA:
            judgement = comparison.criteria[criterion]
            if not judgement.real or attribute.reference is None:
                continue
            complement = judgement.complement_ratio
            # An unbounded ratio has a lower limit and no value.
            twofold = complement is not None and complement.low is not None and not 0.5 < (complement.value or 0) < 2
            if judgement.verdict == "outside":
                code = "gap"
            elif twofold and criterion in study.lead_parts:
                code = "complement_gap"
            elif judgement.verdict == "inconclusive":
                code = "near_limit"
            elif study.amounts:
                code = "amount_gap"
            else:
                continue
            yield Finding(
                code=code,
                attribute=attribute.name,
                group=comparison.group,
                against=attribute.reference,
                worse_off=judgement.worse_off,
                criterion=criterion,
                figures={
                    "value": groups[comparison.group].measure(criterion).value,
                    "against_value": groups[attribute.reference].measure(criterion).value,
                    "ratio": judgement.ratio.value,
                    "affected": judgement.affected,
                    "shortfall": abs(judgement.difference.value or 0)
                    * groups[str(judgement.worse_off)].base(criterion),
                    "p_value": judgement.p_value,
                },
            )


def _adverse_impact(study: Study, grouping: Grouping, attribute: Attribute) -> Finding | None:
    """The impact ratio under four-fifths that affects the most people, a real one before one that may be chance."""
    if attribute.benchmark is None:
        return None
    favoured, people = favourable(grouping.counts, study.settings.harm)
    best, shown = grouping.names.index(attribute.benchmark), len(attribute.shown_groups)
    # The benchmark is the highest of all, so every pair counts as tested.
    tests = shown * (shown - 1) // 2 * len(study.groupings)
    below = [
        (min(1.0, tests * fisher(favoured[place], people[place], favoured[best], people[best])), place, group)
        for place, group in enumerate(attribute.groups)
        if group.below_four_fifths
    ]
    if not below:
        return None
    shortfalls = favoured[best] / people[best] * people - favoured
    p_value, place, group = min(below, key=lambda row: (row[0] >= ALPHA, -shortfalls[row[1]]))
    if p_value >= ALPHA and not (grouping.single or study.shows_small_groups):
        return None
    assert group.impact_ratio is not None
    return Finding(
        code="below_four_fifths",
        attribute=attribute.name,
        group=group.name,
        against=attribute.benchmark,
        worse_off=group.name,
        criterion="demographic_parity",
        figures={
            "value": float(favoured[place] / people[place]),
            "against_value": float(favoured[best] / people[best]),
            "ratio": group.impact_ratio.value,
            "affected": float(shortfalls[place]),
            "p_value": p_value,
            "real": p_value < ALPHA,
        },
    )
