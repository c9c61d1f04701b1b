"""The heat map: a grid of shaded cells, each with its figure printed."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from fairreport.render.charts.style import WIDTH, Row, base, label_width, lines_in, side_by_side
from fairreport.render.palette import SEQUENTIAL


def heat(rows: Sequence[Row], x_title: str | None, scale_from_zero: bool = True, row_height: int = 20) -> Any:
    """Each row has a `panel`, a `row`, a `column`, a `value` (None leaves the cell unshaded) and its `text`."""
    panels, downs, acrosses = (list(dict.fromkeys(row[field] for row in rows)) for field in ("panel", "row", "column"))
    axis = alt.Axis(title=x_title, labelAngle=0, labelPadding=4)
    cells = base().encode(
        x=alt.X("column:N", scale=alt.Scale(domain=acrosses), axis=axis),
        y=alt.Y("row:N", scale=alt.Scale(domain=downs), title=None),
    )
    scale = alt.Scale(range=SEQUENTIAL, zero=scale_from_zero, interpolate="rgb")
    shade = alt.Color("value:Q", scale=scale, legend=None)
    chart = alt.layer(
        cells.transform_filter("isValid(datum.value)").mark_rect(stroke="white", strokeWidth=1.5).encode(color=shade),
        cells.mark_text().encode(text="text:N"),
    ).properties(
        width=min(WIDTH - label_width(downs) - 10, 130 * len(acrosses)),
        height=len(downs) * max(row_height, 13 * lines_in(downs) + 4),
    )
    return side_by_side(chart, panels, columns=1, spacing=8)
