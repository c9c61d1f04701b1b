"""The line chart: a line a group, a panel a measure, and its form over time."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import altair as alt
from babel.dates import format_skeleton

from fairreport.render.charts.style import (
    WIDTH,
    Row,
    by_group,
    group_fill,
    layered,
    log_y,
    only,
    panel_width,
    side_by_side,
    wrapped,
)
from fairreport.render.narrative.messages import Label
from fairreport.render.narrative.outline import MOST_LINES
from fairreport.render.palette import MUTED
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.settings.presentation import last_day


def line_name(report: Report, attribute: Attribute, group: str) -> str:
    return wrapped(report.wording.text(Label(attribute.name, group)), 80)


def line_colours(report: Report, attribute: Attribute, groups: Sequence[str]) -> dict[str, str]:
    return {line_name(report, attribute, group): report.colour(attribute, group) for group in groups}


def drawn_groups(report: Report, attribute: Attribute, able: Sequence[str], most: int = MOST_LINES) -> list[str]:
    return [group.name for group in report.outline.notable(attribute, most, among=list(able))]


def lines(
    rows: Sequence[Row],
    colours: Mapping[str, str],
    x: alt.X,
    y: alt.Y,
    *,
    behind: Sequence[Any] = (),
    above: Sequence[Any] = (),
    height: int = 135,
    columns: int = 3,
    most_width: int = 560,
    legend_width: int = WIDTH,
    **mark: Any,
) -> Any:
    """Rows of kind "line" are joined; one of kind "now" draws a rule at its x, under its text."""
    for row in rows:
        row["colour"] = colours.get(row.get("group", ""))
    panels = list(dict.fromkeys(row["panel"] for row in rows))
    columns = min(len(panels), columns)
    layers = [
        *behind,
        only("line").mark_line(strokeWidth=1.9, **mark).encode(x=x, y=y, **by_group(colours, legend_width)),
        *above,
    ]
    if any(row["kind"] == "now" for row in rows):
        now = only("now").encode(x=x)
        layers += [
            now.mark_rule(color=MUTED, strokeWidth=0.8),
            now.mark_text(color=MUTED, y=-6).encode(text=alt.Text("text:N")),
        ]
    width = min(panel_width(columns, 58), most_width)
    return side_by_side(layered(*layers, width=width, height=height), panels, columns)


def ratio_y(field: str) -> alt.Y:
    return log_y(field, [0.1, 0.25, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 4, 10], padding=10)


def over_time(
    report: Report,
    rows: Sequence[Row],
    colours: Mapping[str, str],
    y: Callable[[str], alt.Y] = ratio_y,
    *,
    behind: Sequence[Any] = (),
    most_ticks: int = 4,
    **layout: Any,
) -> Any:
    """Lines with their intervals, on a true time axis. `y` makes a field's encoding, and `layout` is as for `lines`.

    Each row has a `panel`, `group`, `y`, `low`, `high` and `date`: a day, or a period such as 2026-03, 2026-Q1 or
    2026, which stands at its last day. A row that is `outside` gets a triangle, and a `y` of None breaks the line.
    """
    days = [date.fromisoformat(last_day(row["date"])) for row in rows]
    names, span = list(colours), (max(days) - min(days)).days
    for row, day in zip(rows, days, strict=True):
        # Groups stand a little apart, so that no interval hides another.
        aside = (names.index(row["group"]) - (len(names) - 1) / 2) * span / max(120, 6 * len(set(days)))
        row |= {
            "kind": "line",
            "x": day.toordinal() + aside,
            "shape": "triangle-up" if row.get("outside") else "circle",
        }
        row["size"] = 95 if row.get("outside") else 30
    ticks, margin = _ticks(report, min(days), max(days), most_ticks), max(span / 25, 1)
    axis = alt.Axis(title=None, values=list(ticks), labelExpr=f"{json.dumps(ticks)}[datum.value]", labelFlush=True)
    scale = alt.Scale(domain=[min(days).toordinal() - margin, max(days).toordinal() + margin], nice=False, zero=False)
    x, fill = alt.X("x:Q", scale=scale, axis=axis), group_fill()
    ranges = only("line").mark_bar(size=2, opacity=0.45).encode(x=x, y=y("low:Q"), y2=alt.Y2("high:Q"), fill=fill)
    look = {"shape": alt.Shape("shape:N", scale=None), "size": alt.Size("size:Q", scale=None)}
    points = only("line").mark_point(strokeWidth=0, opacity=1).encode(x=x, y=y("y:Q"), fill=fill, **look)
    return lines(rows, colours, x, y("y:Q"), behind=[*behind, ranges, points], **layout)


def _ticks(report: Report, first: date, last: date, most: int) -> dict[int, str]:
    """The ends of months, at even steps back from the last. Over a few weeks, the first and last days."""
    months = range(12 * first.year + first.month, 12 * last.year + last.month + ((last + timedelta(1)).day == 1))
    step = next((one for one in (1, 2, 3, 6) if len(months) <= one * most), 12 * -(-len(months) // (12 * most)))
    ends = [date(month // 12, month % 12 + 1, 1) - timedelta(1) for month in months[::-step]]
    days, skeleton = (ends, "yMMM") if len(ends) > 1 else ([first, last], "yMMMd")
    return {day.toordinal(): format_skeleton(skeleton, day, locale=report.wording.catalogue.locale) for day in days}
