"""The charts that have a row a group: dots with their intervals, and the heat map."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import altair as alt

from fairreport.render.charts.style import (
    WIDTH,
    Row,
    base,
    label_width,
    layered,
    lines_in,
    mark_at,
    panel_width,
    side_by_side,
    tolerance_band,
)
from fairreport.render.narrative.messages import say
from fairreport.render.palette import MUTED, SEQUENTIAL, VERDICT_COLOURS, VERDICT_SHAPES
from fairreport.render.report import Report
from fairreport.results.tables import Estimate, Verdict

_ROUND_RATIOS = (1.25, 2, 4, 10)


def dot(panel: str, group: str, estimate: Estimate, text: str, colour: str, shape: str = "circle") -> Row:
    ends = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return {"panel": panel, "group": group, "text": text, "colour": colour, "shape": shape} | ends


def verdict_dot(panel: str, group: str, estimate: Estimate, text: str, verdict: Verdict) -> Row:
    return dot(panel, group, estimate, text, VERDICT_COLOURS[verdict], VERDICT_SHAPES[verdict])


def dots(report: Report, rows: Sequence[Row], scale: alt.Scale, axis: alt.Axis, behind: Sequence[Any] = ()) -> Any:
    groups, panels = (list(dict.fromkeys(row[field] for row in rows)) for field in ("group", "panel"))
    x, low = (alt.X(field, scale=scale, axis=axis) for field in ("value:Q", "low:Q"))
    y = alt.Y("group:N", scale=alt.Scale(domain=groups), title=None)
    colour, shape = alt.Color("colour:N", scale=None), alt.Shape("shape:N", scale=None)
    drawn = base().transform_filter("isValid(datum.value)").encode(y=y)
    absent = report.wording.text(say("chart.undefined"))
    undefined = base().transform_filter("!isValid(datum.value)").mark_text(text=absent, color=MUTED)
    chart = layered(
        *behind,
        *([undefined.encode(y=y)] if any(row["value"] is None for row in rows) else []),
        drawn.mark_rule(strokeWidth=1.6, opacity=0.75, yOffset=4).encode(x=low, x2=alt.X2("high:Q"), color=colour),
        drawn.mark_point(filled=True, size=62, opacity=1, yOffset=4).encode(x=x, color=colour, shape=shape),
        drawn.mark_text(dy=-7).encode(x=x, text=alt.Text("text:N")),
        width=panel_width(len(panels), label_width(groups) + 16),
        height=len(groups) * max(29, 13 * lines_in(groups) + 6),
    )
    return side_by_side(chart, panels)


def ratio_dots(report: Report, rows: Sequence[Row], min_ratio: float | None) -> Any:
    """Ratios on a log scale, so that half and double lie equally far from 1. What runs off it is drawn at its edge."""
    values = [row["value"] for row in rows if row["value"] is not None]
    reach = min(10.0, max([1.6, *(1.35 * max(value, 1 / max(value, 0.01)) for value in values)]))
    for row, end in product((row for row in rows if row["low"] is not None), ("value", "low", "high")):
        row[end] = min(max(reach if row[end] is None else row[end], 1 / reach), reach)
    outer = max(tick for tick in _ROUND_RATIOS if tick <= reach)
    ticks = [1 / outer, 1, outer]
    behind = [tolerance_band("x", min_ratio), mark_at(1)] if min_ratio else [mark_at(1)]
    axis = alt.Axis(values=ticks, format="~g", title=None, grid=False, labelFlush=False, labelOverlap=False)
    return dots(report, rows, alt.Scale(type="log", domain=[1 / reach, reach], nice=False), axis, behind)


def heat(rows: Sequence[Row], x_title: str | None, scale_from_zero: bool = True, row_height: int = 20) -> Any:
    """Shaded cells. Each row has a `panel`, a `row`, a `column`, a `value` (None for no shade) and its `text`."""
    panels, downs, acrosses = (list(dict.fromkeys(row[field] for row in rows)) for field in ("panel", "row", "column"))
    axis = alt.Axis(title=x_title, labelAngle=0, labelPadding=4)
    cells = base().encode(
        x=alt.X("column:N", scale=alt.Scale(domain=acrosses), axis=axis),
        y=alt.Y("row:N", scale=alt.Scale(domain=downs), title=None),
    )
    scale = alt.Scale(range=SEQUENTIAL, zero=scale_from_zero, interpolate="rgb")
    shade = alt.Color("value:Q", scale=scale, legend=None)
    chart = layered(
        cells.transform_filter("isValid(datum.value)").mark_rect(stroke="white", strokeWidth=1.5).encode(color=shade),
        cells.mark_text().encode(text=alt.Text("text:N")),
        width=min(WIDTH - label_width(downs) - 10, 130 * len(acrosses)),
        height=len(downs) * max(row_height, 13 * lines_in(downs) + 4),
    )
    return side_by_side(chart, panels, columns=1, spacing=8)
