"""The threshold explorer's data: a live chart, the sweep's counts for its sliders, and the words for its script."""

from typing import Any

from fairreport.render.charts.drawing import drawing_of
from fairreport.render.narrative.messages import Exact, Styled, Who, say
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.tables import RATE_OF


def explorer_of(report: Report, attribute: Attribute) -> dict[str, Any]:
    sweep, settings, text = attribute.sweep, report.audit.settings, report.wording.text
    groups = report.outline.swept_groups(attribute)
    drawing = drawing_of(report, "explorer", attribute)
    assert sweep is not None and drawing is not None
    start = len(sweep.cutoffs) // 2 if sweep.current is None else sweep.current
    lead = report.outline.lead if all(group.tp for group in groups) else "demographic_parity"
    return {
        "chart": drawing.spec,
        "label": drawing.subtitle,
        "words": {
            "sentence": _pattern(report, f"chart.explorer.{lead}", "first", "second", "high", "low", "gap"),
            "ratio": _pattern(report, "ratio", "ratio"),
            "noRatio": text(say("chart.explorer.no_ratio")),
            "tooFew": text(say("chart.explorer.too_few")),
        },
        "cutoffs": [text(Exact(cutoff)) for cutoff in sweep.cutoffs],
        "start": start,
        "lead": lead,
        "minRatio": settings.min_ratio,
        "groups": [
            group.model_dump(include={"name", "selected", "tp", "fp", "fn", "tn"})
            | {
                "who": text(Who(attribute.name, group.name)),
                "rates": {criterion: group.rates.get(rate) for criterion, rate in RATE_OF.items()},
                "reference": group.name == sweep.reference,
                "start": start if group.current is None else group.current,
            }
            for group in groups
        ],
    }


def _pattern(report: Report, code: str, *slots: str) -> list[object]:
    """A sentence as a list of text and of slots for the script to fill, so that it never parses a user's words."""
    runs = report.wording.runs(say(code, **{name: Styled((), name) for name in slots}))
    return [{"slot": run.style} if isinstance(run, Styled) else run for run in runs]
