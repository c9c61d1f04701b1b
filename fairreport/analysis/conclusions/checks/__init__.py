"""The checks that an all-clear must pass. Each asks whether the gaps mean what they seem to."""

from collections.abc import Sequence
from types import ModuleType

from fairreport.analysis.conclusions.checks import amounts, decisions, risks
from fairreport.analysis.conclusions.checks.direction import refuse_reversed
from fairreport.analysis.conclusions.checks.missing import (
    exclusions_even,
    groups_recorded,
    lost_by_group,
    mostly_unrecorded,
    unrecorded_findings,
)
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.inputs.reading import Reading
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check

__all__ = [
    "exclusions_even",
    "lost_by_group",
    "model_checks",
    "mostly_unrecorded",
    "refuse_reversed",
    "run_checks",
    "unrecorded_findings",
]


def run_checks(
    study: Study, reading: Reading, tables: Sequence[MeasureTable], attributes: Sequence[Attribute]
) -> list[Check]:
    """`tables` and `attributes` are those of the single attributes."""
    return [
        *model_checks(study, attributes),
        *(groups_recorded(table.whole) for table in tables),
        *(exclusions_even(study, reading, table.grouping) for table in tables),
        *(_of_kind(study).no_dominant_value(table, reading) for table in tables),
        *(risks.scores_overlap(table.grouping) for table in tables if study.tally.expected_from == "pooled"),
    ]


def model_checks(study: Study, attributes: Sequence[Attribute]) -> tuple[Check, Check]:
    """`direction` and `decides`."""
    return _of_kind(study).model_checks(study, attributes)


def _of_kind(study: Study) -> ModuleType:
    return risks if study.settings.is_risk else {"decisions": decisions, "amounts": amounts}[study.settings.kind]
