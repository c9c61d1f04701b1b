"""The checks on the latest periods alone, where the whole would dilute a fault. No figure of them is stored."""

from collections.abc import Sequence
from dataclasses import replace

from fairreport.analysis.conclusions.checks import exclusions_even, model_checks, mostly_unrecorded
from fairreport.analysis.scores import add_scores
from fairreport.analysis.study import Study
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.grouping import Grouping
from fairreport.analysis.tables import build_attribute, table_of
from fairreport.inputs.reading import Reading
from fairreport.results.attribute import Period
from fairreport.results.checks import CheckCode


def checked(period: Period, study: Study, singles: Sequence[Grouping], reading: Reading) -> Period:
    """`study` and `singles` are of the period's people. As in the whole, a failed check hides no `outside`."""
    recorded = [one for one in singles if not isinstance(one, EstimatedGrouping)]
    study = replace(
        study, groupings=(*recorded,), estimated=tuple(one for one in singles if isinstance(one, EstimatedGrouping))
    )
    first = study.partitions[0]
    ranked = [add_scores(study, first, build_attribute(table_of(study, first)))] if study.settings.is_risk else []
    reading = replace(reading, lost=reading.lost_in_period.get(period.name, {}), lost_weight={})
    checks = [*model_checks(study, ranked), *(exclusions_even(study, reading, one) for one in singles)]
    failed: list[CheckCode] = [one.code for one in checks if one.failed]
    failed += ["groups_recorded"] * any(map(mostly_unrecorded, singles))
    if not failed:
        return period
    unsure = {"verdict": "inconclusive"}
    tables = tuple(one.model_copy(update=unsure) if one.verdict == "within" else one for one in period.attributes)
    update = {"attributes": tables, "failed": tuple(dict.fromkeys(failed))}
    return period.model_copy(update=update | (unsure if period.verdict == "within" else {}))
