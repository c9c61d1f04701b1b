"""Audit each step of a funnel among those who reached the one before, and each tier among everyone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairreport.analysis.conclusions.findings import ranked, table_findings
from fairreport.analysis.conclusions.verdict import attribute_verdict, audit_verdict
from fairreport.analysis.strata import add_strata, strata_findings
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping, Subset
from fairreport.analysis.tables import build_attribute, table_of
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.results.attribute import Attribute, Stage
from fairreport.results.audit import OutcomeCoverage
from fairreport.results.checks import Check
from fairreport.results.tables import Finding
from fairreport.settings import Criterion, Settings
from fairreport.stats import Array

_SELECTION: Criterion = "demographic_parity"
_VERDICT_OF = {"gap": "outside", "widest_pair": "outside", "withheld_gap": "outside", "near_limit": "inconclusive"}


def stage_tests(settings: Settings) -> int:
    """The steps, and the tiers that are neither the first step nor the whole, share half as much as the whole has."""
    return 2 * (2 * len(settings.stages) - 4)


def study_at(study: Study, stage: int, after: int) -> Study:
    """The decision is reaching `stage`, and the people are those who reached `after`. Both are places in `stages`.

    It shows only rows that the whole audit shows, and only their decisions, so it gives nobody away.
    """
    settings, column = study.settings, str(study.settings.decision)
    tests = stage_tests(settings)

    def narrowed(tally: Tally) -> tuple[Tally, Array]:
        decision, reached = (tally.codes[column] >= stage).astype(np.int8), tally.codes[column] >= after
        unknown = np.full_like(tally.outcome, UNKNOWN)
        return replace(tally, decision=decision, outcome=unknown, runs=None).keep(reached), reached

    subset = Subset(study.groupings[0], narrowed, tests)

    def regrouped(whole: Grouping) -> Grouping:
        own = subset.of(whole)
        own = replace(own, suppressed=own.suppressed | (own.sizes < settings.min_group))
        stays = whole.reference is not None and not own.suppressed[whole.reference]
        return own if stays else replace(own, reference=own.largest(~own.suppressed))

    groupings = {one.name: regrouped(one) for one in study.groupings}
    return replace(
        study,
        settings=settings.model_copy(update={"outcome": None, "score": None, "threshold": None, "criterion": None}),
        tally=subset.tally,
        groupings=tuple(groupings.values()),
        sliced=tuple(one.among(groupings[one.grouping.name], tests) for one in study.sliced),
        outcomes=OutcomeCoverage(positive=False, negative=False),
        lead=_SELECTION,
    )


def audit_stages(
    study: Study, wholes: Sequence[Attribute], checks: Sequence[Check], told: Sequence[Finding]
) -> tuple[list[Stage], list[Finding]]:
    """`told` has the findings about the whole, which a tier's need not repeat."""
    names, stages, steps, tiers = study.settings.stages, [], list[Finding](), list[Finding]()

    def look(stage: int, after: int, found: list[Finding]) -> tuple[Attribute, ...]:
        own = study_at(study, stage, after)
        attributes = tuple(_attribute(own, whole, checks) for whole in wholes)
        where = {"stage": names[stage], "after": names[after] if after else None}
        behind: set[tuple[str, str | None]] = set()
        for attribute in attributes:
            for finding in _findings(own, attribute, where):
                # An intersection says nothing new where one of its own groups is named.
                if behind.isdisjoint(
                    zip(
                        attribute.columns, attribute.group(str(finding.worse_off or finding.group)).values, strict=False
                    )
                ):
                    found.append(finding)
                    behind |= {(attribute.name, finding.worse_off)} if finding.is_outside else set()
        return attributes

    for place in range(1, len(names)):
        step, tier = look(place, place - 1, steps), look(place, 0, tiers) if 1 < place < len(names) - 1 else ()
        stages.append(
            Stage(name=names[place], verdict=audit_verdict(step + tier), attributes=step, among_everyone=tier)
        )
    outside = {
        (one.attribute, one.worse_off) for one in (*told, *steps) if one.is_outside and one.criterion == _SELECTION
    }
    return stages, steps + [one for one in tiers if (one.attribute, one.worse_off) not in outside]


def _attribute(study: Study, whole: Attribute, checks: Sequence[Check]) -> Attribute:
    """It also judges the pairs that the whole does, so that each of those can be followed from step to step."""
    table = table_of(study, study.grouping(whole.name))
    row = {group.name: place for place, group in enumerate(whole.groups) if not group.suppressed}
    pairs = [(row[one], row[other]) for _, one, other in whole.compared() if one in row and other in row]
    attribute = add_strata(table, build_attribute(table, also=pairs))
    verdict = attribute_verdict(attribute, study.decisive, int(study.tally.count.sum()), checks)
    return attribute.model_copy(update={"verdict": verdict})


def _findings(study: Study, attribute: Attribute, where: dict[str, str | None]) -> Iterator[Finding]:
    """The most serious for each group that is worse off; for an intersection, only the first of those."""
    found, named = (
        ranked(study, table_findings(study, attribute) + strata_findings(study, attribute)),
        set[str | None](),
    )
    mixed = {
        frozenset((one.group, one.against)): one.figures["column"]
        for one in found
        if one.code == "reversal" or one.figures.get("kind") == "explained"
    }
    for one in found:
        verdict = _VERDICT_OF.get(one.code, one.figures.get("verdict"))
        matters = verdict or one.code in ("complement_gap", "small_levels_gap") or "level" in one.figures
        if not matters or (named and not attribute.single) or one.worse_off in named:
            continue
        named.add(one.worse_off)
        kept = ("value", "against_value", "p_value", "affected", "column", "level")
        figures = {key: one.figures[key] for key in kept if key in one.figures} | where | {"verdict": verdict}
        figures |= {"complement": one.code == "complement_gap", "small_levels": one.code == "small_levels_gap"}
        if "column" not in figures and (column := mixed.get(frozenset((one.group, one.against)))):
            figures["mixed_by"] = column
        yield one.model_copy(update={"code": "stage_gap", "figures": figures})
