"""The gap among people who are alike in the `--control` columns, and each control's part of the rest."""

from collections.abc import Sequence

from fairreport.analysis.adjusted.findings import adjusted_findings
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.stats import Array

__all__ = ["add_adjusted", "adjusted_findings", "outside_when_adjusted"]


def add_adjusted(study: Study, tables: Sequence[MeasureTable], attributes: list[Attribute]) -> list[Attribute]:
    if not study.settings.controls or study.void:
        return attributes
    # This loads statsmodels, which is slow.
    from fairreport.analysis.adjusted.gaps import with_adjusted_gaps

    return [
        with_adjusted_gaps(table, attribute) if attribute.name in study.settings.recorded else attribute
        for table, attribute in zip(tables, attributes, strict=True)
    ]


def outside_when_adjusted(study: Study, grouping: Grouping, edges: Array | None) -> tuple[str, ...]:
    """Who is worse off in the adjusted gaps that would make the verdict `outside`.

    `edges` is a rule: by cell, the lowest score on the upper side. Without one, the decisions are today's.
    """
    settings = study.settings
    if not settings.controls or grouping.name not in settings.recorded or "demographic_parity" not in study.decisive:
        return ()
    from fairreport.analysis.adjusted.gaps import outside_under

    return outside_under(study, grouping, edges)
