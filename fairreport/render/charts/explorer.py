"""The threshold explorer's data: the sweep's counts and rates for every group, and the words for its script."""

from typing import Any

from fairreport.render.charts.style import DASHES
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Capital, Exact, Label, Styled, Who, say
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.tables import RATE_OF, RateName

_PANELS: tuple[RateName, ...] = ("selection_rate", "fpr", "fnr")


def explorer_of(report: Report, attribute: Attribute) -> dict[str, Any]:
    sweep, settings, text = attribute.sweep, report.audit.settings, report.wording.text
    groups = report.outline.swept_groups(attribute, len(attribute.rows))
    assert sweep is not None
    start = len(sweep.cutoffs) // 2 if sweep.current is None else sweep.current
    outcomes = all(group.tp for group in report.outline.swept_groups(attribute))
    lead = report.outline.lead if outcomes else "demographic_parity"
    swept = {group.name for group in groups}
    return {
        "panels": [[rate, text(Capital(terms.rate(rate)))] for rate in _PANELS if any(rate in g.rates for g in groups)],
        "rateOf": RATE_OF,
        "places": sweep.cutoffs,
        "unswept": [text(Label(attribute.name, one.name)) for one in attribute.shown_groups if one.name not in swept],
        "words": {
            "sentence": _pattern(report, f"chart.explorer.{lead}", "first", "second", "high", "low", "gap"),
            "ratio": _pattern(report, "ratio", "ratio"),
            "leftOut": _pattern(report, "chart.explorer.left_out", "groups"),
            "cutoff": text(say("heading.cutoff")),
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
                "label": text(Label(attribute.name, group.name)),
                "colour": report.colour(attribute, group.name),
                "dash": DASHES[place % len(DASHES)],
                "rates": {rate: group.rates.get(rate) for rate in (*RATE_OF.values(), *_PANELS)},
                "reference": group.name == sweep.reference,
                "start": start if group.current is None else group.current,
            }
            for place, group in enumerate(groups)
        ],
    }


def _pattern(report: Report, code: str, *slots: str) -> list[object]:
    """A sentence as a list of text and of slots for the script to fill, so that it never parses a user's words."""
    runs = report.wording.runs(say(code, **{name: Styled((), name) for name in slots}))
    return [{"slot": run.style} if isinstance(run, Styled) else run for run in runs]
