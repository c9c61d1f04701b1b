"""The data of the threshold explorer: a live chart, and the sweep's counts for its sliders."""

from typing import Any

from fairreport.render import numbers
from fairreport.render.charts.drawing import drawing_of
from fairreport.render.charts.thresholds import swept_groups
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute


def explorer_of(report: Report, attribute: Attribute) -> dict[str, Any] | None:
    sweep, settings = attribute.sweep, report.audit.settings
    groups = swept_groups(report, attribute)
    drawing = drawing_of(report, "explorer", attribute)
    if sweep is None or drawing is None or sweep.reference is None or len(groups) < 2:
        return None
    start = len(sweep.cutoffs) // 2 if sweep.current is None else sweep.current
    return {
        "chart": drawing.spec,
        "cutoffs": [numbers.exact(cutoff) for cutoff in sweep.cutoffs],
        "start": start,
        "lead": report.outline.lead if all(group.tp for group in groups) else "demographic_parity",
        "weighted": report.audit.provenance.migrated_from is None,
        "minRatio": settings.min_ratio,
        "groups": [
            group.model_dump(include={"name", "n", "selected", "tp", "fp", "fn", "tn"})
            | {
                "who": report.words.who(attribute.name, group.name),
                "reference": group.name == sweep.reference,
                "start": start if group.current is None else group.current,
            }
            for group in groups
        ],
    }
