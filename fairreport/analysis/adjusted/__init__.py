"""The gap among people who are alike in the `--control` columns, and each control's part of the rest."""

from collections.abc import Sequence

from fairreport.analysis.adjusted.findings import adjusted_findings
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check
from fairreport.stats import Array

__all__ = ["add_adjusted", "adjusted_findings", "control_checks", "outside_when_adjusted"]

_MOST_CELLS = 100


def add_adjusted(study: Study, tables: Sequence[MeasureTable], attributes: list[Attribute]) -> list[Attribute]:
    if not study.settings.controls or study.void:
        return attributes
    # This loads statsmodels, which is slow.
    from fairreport.analysis.adjusted.gaps import with_adjusted_gaps

    pairs = list(zip(tables, attributes, strict=True))
    done = {one.name: with_adjusted_gaps(table, one) for table, one in pairs if one.name in study.settings.recorded}
    # An intersection's raw gap must not lead the report where it only echoes one that the controls account for.
    if not any(gap.judgement.verdict == "outside" for one in done.values() for gap in one.adjusted_gaps):
        done |= {one.name: with_adjusted_gaps(table, one) for table, one in pairs if _may_lead(one)}
    return [done.get(one.name, one) for one in attributes]


def control_checks(attributes: Sequence[Attribute]) -> list[Check]:
    """A line that a few far-off values decide allows for next to nothing, so it earns no all-clear."""
    fit = next((one.adjustment for one in attributes if one.adjustment), None)
    return [Check.ran("controls_sound", None, "extreme_control" if fit.lopsided else None)] if fit else []


def _may_lead(attribute: Attribute) -> bool:
    """Whether it is an intersection with a raw gap outside the limit, and few enough cells to fit."""
    outside = any(one.criteria.demographic_parity.verdict == "outside" for one, *_ in attribute.compared())
    return outside and not attribute.single and len(attribute.shown_groups) <= _MOST_CELLS


def outside_when_adjusted(study: Study, grouping: Grouping, edges: Array | None) -> tuple[str, ...]:
    """Who is worse off in the adjusted gaps that would make the verdict `outside`.

    `edges` is a rule: by cell, the lowest score on the upper side. Without one, the decisions are today's.
    """
    settings = study.settings
    if not settings.controls or grouping.name not in settings.recorded or "demographic_parity" not in study.decisive:
        return ()
    from fairreport.analysis.adjusted.gaps import outside_under

    return outside_under(study, grouping, edges)
