"""Findings about adjusted gaps. fairreport/results/adjusted.py describes their figures."""

from collections.abc import Iterator

from fairreport.analysis.study import Study
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Finding


def adjusted_findings(study: Study, attribute: Attribute) -> list[Finding]:
    return [finding for gap in attribute.adjusted_gaps for finding in _of_gap(study, attribute, gap)]


def _of_gap(study: Study, attribute: Attribute, gap: AdjustedGap) -> Iterator[Finding]:
    def finding(code: str, worse_off: str | None, **figures: bool | float | str | None) -> Finding:
        names = {"attribute": attribute.name, "group": gap.group, "against": gap.against, "worse_off": worse_off}
        return Finding(code=code, **names, criterion="demographic_parity", figures=sizes | figures)

    judgement, raw = gap.judgement, attribute.judgement(gap.group, gap.against, "demographic_parity")
    sizes = {"raw_gap": gap.raw.value, "adjusted_gap": gap.adjusted.value, "value": gap.value}
    sizes |= {"against_value": gap.against_value}
    if "demographic_parity" in study.decisive or study.tolerance.small_gap_finding:
        matters = judgement.real and (judgement.verdict != "within" or judgement.notable)
    else:
        matters = judgement.verdict == "outside"
    if matters:
        cited = judgement.model_dump(include={"verdict", "affected", "shortfall", "p_value"})
        yield finding("adjusted_gap", judgement.worse_off, **cited)
    # Where what is left still matters to the same group, that is the finding.
    if raw and gap.pattern in ("explained", "reverses") and not (matters and gap.pattern == "explained"):
        gone = judgement.verdict == "within" or gap.pattern == "reverses"
        yield finding(
            "explained_gap",
            raw.worse_off,
            explained=gap.explained and min(gap.explained, 1),
            gone=gone,
            affected=raw.affected,
        )
