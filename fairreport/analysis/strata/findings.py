"""Findings about strata. fairreport/results/strata.py describes their figures."""

from collections.abc import Iterator
from itertools import product

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.strata import Stratification, StratifiedGap
from fairreport.results.tables import CRITERIA, QUESTIONS, Finding, higher_is_worse

_MOST_LEVELS = 3


def strata_findings(study: Study, attribute: Attribute) -> list[Finding]:
    found = []
    for strata in attribute.strata:
        pooled = [one for gap in strata.gaps for one in _of_gap(study, attribute, strata.column, gap)]
        found += [*pooled, *_untold_levels(study, attribute, strata, pooled)]
    return found


def _of_gap(study: Study, attribute: Attribute, column: str, gap: StratifiedGap) -> Iterator[Finding]:
    def finding(code: str, direction: float, **figures: bool | float | str | None) -> Finding:
        group_is_worse = (direction > 0) == higher_is_worse(gap.criterion, study.settings.harm)
        return Finding(
            code=code,
            attribute=attribute.name,
            group=gap.group,
            against=gap.against,
            worse_off=gap.group if group_is_worse else gap.against,
            criterion=gap.criterion,
            figures={"column": column, "raw_gap": gap.raw.value, "standardised_gap": gap.standardised.value, **figures},
        )

    judgement, raw = gap.judgement, attribute.judgement(gap.group, gap.against, gap.criterion)
    assert judgement is not None
    decisive, values = gap.criterion in study.decisive, {"value": gap.value, "against_value": gap.against_value}
    if decisive or study.tolerance.small_gap_finding:
        says_more = judgement.real and (judgement.verdict != "within" or judgement.notable)
    else:
        says_more = judgement.verdict == "outside"
    if raw and raw.real and raw.worse_off == judgement.worse_off:
        says_more &= raw.verdict != "outside" and (raw.verdict, raw.notable) != (judgement.verdict, judgement.notable)
    if says_more:
        sizes = {"affected": judgement.affected, "shortfall": judgement.shortfall, "p_value": judgement.p_value}
        sizes["coverage"] = gap.coverage
        found = finding("gap_within_strata", 0, verdict=judgement.verdict, **values, **sizes)
        yield found.model_copy(update={"worse_off": judgement.worse_off})
    if not decisive:
        return
    told = {one.worse_off for one in (raw, judgement) if one and one.verdict == "outside"}
    if gap.outside_among_few or gap.worse_off_in_small_levels not in (None, *told):
        update = {"worse_off": gap.worse_off_in_small_levels, "figures": {"column": column}}
        yield finding("small_levels_gap", 0).model_copy(update=update)
    rate_ratio = gap.mantel_haenszel.rate_ratio.value if gap.mantel_haenszel else None
    pooled = {**values, "rate_ratio": rate_ratio, "affected": gap.affected}
    if gap.pattern == "reverses":
        yield finding("reversal", gap.raw.value or 0, reversed_gap_is_real=judgement.real, **pooled)
    elif gap.pattern == "explained":
        share = min(gap.explained or 0, 1.0)
        yield finding("stratum_gap", gap.raw.value or 0, kind="explained", explained=share, **pooled)
    if level := gap.standout:
        difference = level.value - level.against_value
        figures = level.model_dump(exclude={"others"})
        yield finding("stratum_gap", difference, level_gap=difference, other_levels_gap=level.others, **figures)


def _untold_levels(study: Study, attribute: Attribute, strata: Stratification, told: list[Finding]) -> list[Finding]:
    """Gaps outside the limit in one level, so that none can pass unseen.

    On a decisive criterion, one for each group that nothing else names as worse off. On any other, one if nothing is.
    """
    named = {one.worse_off for one in told if "level" in one.figures or one.is_outside}
    overall = ((name, one.criteria[name]) for one, *_ in attribute.compared() for name in CRITERIA)
    outside = [(name, one.worse_off) for name, one in overall if one.verdict == "outside"]
    in_levels = sorted(_level_gaps(attribute, strata), key=lambda one: -float(one.figures["affected"] or 0))
    found = []
    for finding in (one for one in in_levels if one.criterion in study.decisive):
        # A hidden level cannot stand out by its figures, so it is told even where the whole is outside too.
        is_new = finding.figures["level_gap"] is None or (finding.criterion, finding.worse_off) not in outside
        if finding.worse_off not in named and is_new:
            named.add(finding.worse_off)
            found.append(finding)
    return found[:_MOST_LEVELS] if named or outside else in_levels[:1]


def _level_gaps(attribute: Attribute, strata: Stratification) -> Iterator[Finding]:
    compared = ((level, *pair) for level in strata.tables for pair in level.compared())
    for (level, comparison, group, against), question in product(compared, QUESTIONS):
        judgement = comparison.on(question)
        if judgement is None or judgement.verdict != "outside":
            continue
        value, against_value = (level.group(name).measure(question).value for name in (group, against))
        yield Finding(
            code="stratum_gap",
            attribute=attribute.name,
            group=group,
            against=against,
            worse_off=judgement.worse_off,
            criterion=None if question == "absolute_error" else question,
            figures={
                "column": strata.column,
                "kind": "only_in_level",
                "level": level.name,
                "value": None if against_value is None else value,
                "against_value": None if value is None else against_value,
                "level_gap": judgement.difference.value,
                "p_value": judgement.p_value,
                "affected": judgement.affected,
            },
        )
