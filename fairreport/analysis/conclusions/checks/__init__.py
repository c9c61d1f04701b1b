"""The checks that an all-clear must pass. Each asks whether the gaps mean what they seem to."""

from collections.abc import Sequence

from fairreport.analysis.conclusions.checks.extremes import no_dominant_value
from fairreport.analysis.conclusions.checks.missing import (
    exclusions_even,
    groups_recorded,
    lost_by_group,
    unrecorded_findings,
)
from fairreport.analysis.conclusions.checks.model import all_alike, decides, direction, refuse_reversed
from fairreport.analysis.study import Study
from fairreport.analysis.tables import Figures
from fairreport.inputs.reading import Reading
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check

__all__ = ["lost_by_group", "refuse_reversed", "run_checks", "unrecorded_findings"]


def run_checks(
    study: Study, reading: Reading, tables: Sequence[Figures], attributes: Sequence[Attribute]
) -> list[Check]:
    """`tables` and `attributes` are those of the single attributes."""
    alike = all_alike(study)
    checks = [direction(study, attributes, alike), decides(study, alike)]
    checks += [groups_recorded(table) for table in tables]
    checks += [exclusions_even(study, reading, table.grouping) for table in tables]
    return checks + [no_dominant_value(table, reading) for table in tables]
