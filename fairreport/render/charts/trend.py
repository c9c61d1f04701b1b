"""Each group's gap with the reference, period by period."""

from itertools import product

import altair as alt

from fairreport.render.charts.lines import line_colours, line_name, over_time, ratio_y
from fairreport.render.charts.style import Plot, Row, mark_at, points_axis, tolerance_band
from fairreport.render.narrative import estimates, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.front.trend import followed
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.outline import MOST_LINES
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.settings import Criterion

_WIDEST_RATIO = 10


def trend(report: Report, attribute: Attribute, criterion: Criterion | None = None) -> Plot | None:
    """As a ratio or, for amounts that have none, as a difference."""
    audit, reference, criterion = report.audit, str(attribute.reference), criterion or report.outline.lead
    groups = [name for name in followed(report.outline, attribute, MOST_LINES) if name != reference]
    wholes = (one.criteria[criterion].ratio for one in attribute.comparisons)
    scale = "difference" if any(one.reason == "both_signs" for one in wholes) else "ratio"
    rows: list[Row] = []
    table: list[Cells] = []
    for period, group in product(audit.periods, groups):
        row: Row = {"panel": "", "group": line_name(report, attribute, group), "date": period.name, "y": None}
        own = period.attribute(attribute.name)
        judgement = own.judgement(group, reference, criterion) if own and period.why_not != "same_decision" else None
        if judgement and (value := getattr(judgement, scale).value) is not None:
            span = estimates.hull(getattr(one, scale) for one in judgement.estimates)
            ends = {"y": value, "low": span.low, "high": span.high}
            if scale == "ratio":
                ends = {
                    end: min(max(_WIDEST_RATIO if at is None else at, 1 / _WIDEST_RATIO), _WIDEST_RATIO)
                    for end, at in ends.items()
                }
            row |= ends | {"outside": judgement.verdict == "outside"}
            kind = m.Ratio if scale == "ratio" else m.MoneyGap
            about: Cells = {"period": m.Day(period.name), "group": m.Label(attribute.name, group)}
            table.append(
                {
                    **about,
                    say(f"chart.trend.{scale}"): kind(value),
                    "range": terms.span(span, kind),
                    "result": m.Badge(judgement.verdict),
                }
            )
        rows.append(row)
    if len({cells["period"] for cells in table}) < 2:
        return None
    if scale == "ratio":
        y, behind = ratio_y, [tolerance_band("y", audit.settings.min_ratio), mark_at(1, "y")]
    else:
        y, behind = _points_y if audit.in_per_cent else _difference_y, [mark_at(0, "y")]
    colours = line_colours(report, attribute, groups)
    chart = over_time(report, rows, colours, y, behind=behind, most_ticks=8, height=170, most_width=600)
    subtitle = (
        say(
            f"chart.trend.about.{scale}", subject=terms.subject(audit, criterion), who=m.Who(attribute.name, reference)
        ),
        say("chart.trend.marks"),
        say("chart.trend.some") if len(groups) < len(attribute.shown_groups) - 1 else None,
        say("chart.trend.estimated") if attribute.estimated else None,
    )
    title = _title(report, attribute, criterion)
    if criterion != report.outline.lead:
        title = say("chart.trend.other", criterion=terms.name(audit, criterion), title=title)
    return Plot(chart, rows, table, title, subtitle)


def _difference_y(field: str) -> alt.Y:
    return alt.Y(field, axis=alt.Axis(title=None))


def _points_y(field: str) -> alt.Y:
    return alt.Y(field, axis=points_axis())


def _title(report: Report, attribute: Attribute, criterion: Criterion) -> Message:
    audit, column = report.audit, m.Column(attribute.name)
    trends = [one for one in audit.trends if (one.attribute, one.criterion) == (attribute.name, criterion)]
    if since := min((one.since for one in trends if one.since), default=None):
        return say("chart.trend.since", column=column, period=m.Day(since))
    tables = filter(None, (period.attribute(attribute.name) for period in audit.periods))
    if n := sum(any(one.criteria[criterion].verdict == "outside" for one, *_ in own.compared()) for own in tables):
        return say("chart.trend.outside", column=column, n=m.Count(n), periods=m.Count(len(audit.periods)))
    if changed := next((one for one in trends if one.changed), None):
        return say(f"chart.trend.{changed.direction}", column=column, period=m.Day(str(changed.changed)))
    return say("chart.trend.none", column=column)
