"""What all charts share: the look, and the Plot that holds a chart with its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt

from fairreport.render.names import places
from fairreport.render.names import wrapped as wrapped
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.palette import BAND, INK, MUTED, RULE

WIDTH = 630
# Charts are laid out in Arial's widths, which are the wider; the PDF then sets them in the report's own face.
FONT = "'Source Sans Pro', Arial, 'Liberation Sans', sans-serif"
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [4, 4], [1, 3])
RANGES, SHAPES = say("chart.ranges"), say("chart.shapes")

Row = dict[str, Any]

_TEXT = {"labelColor": INK, "labelFontSize": 12, "labelLimit": 0, "titleColor": MUTED, "titleFontSize": 12}
CONFIG = {
    "font": FONT,
    "background": "transparent",
    "padding": 3,
    "lineBreak": "\n",
    "aria": False,
    "mark": {"aria": False},
    "view": {"stroke": None},
    "axis": _TEXT | {"titleFontWeight": "normal", "domain": False, "ticks": False, "gridColor": RULE, "gridWidth": 0.6},
    "axisQuantitative": {"labelColor": MUTED, "labelFontSize": 11, "labelPadding": 5, "labelFlush": True},
    "axisDiscrete": {"labelPadding": 8, "labelLineHeight": 13},
    # Vega centres only a label's first line on its row.
    "axisYDiscrete": {"labelOffset": {"expr": "-6.5 * (length(split(datum.value, '\\n')) - 1)"}},
    "header": _TEXT | {"labelFontWeight": "bold", "labelAnchor": "start", "labelPadding": 6, "labelLineHeight": 14},
    "legend": _TEXT | {"orient": "top", "title": None, "symbolStrokeWidth": 2, "symbolSize": 260, "offset": 8},
    "text": {"color": INK, "fontSize": 11},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "subtitleColor": MUTED, "offset": 12},
}


@dataclass(frozen=True)
class Plot:
    """A chart, with a title that states its finding and a subtitle that says what is plotted.

    `rows` are its only data, under fixed field names. `table` is the same for readers, by heading.
    """

    chart: Any
    rows: Sequence[Row]
    table: Sequence[Cells]
    title: Message
    subtitle: Argument


def base() -> alt.Chart:
    """A layer with no data of its own, so that it takes its panel's rows."""
    return alt.Chart()


def only(kind: str) -> alt.Chart:
    """A layer over the rows of one `kind`."""
    return base().transform_filter(alt.FieldEqualPredicate(field="kind", equal=kind))


def lines_in(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=1)


def label_width(labels: Sequence[str]) -> int:
    return 14 + round(6.4 * max((places(line) for label in labels for line in label.split("\n")), default=0))


def panel_width(panels: int, margin: int = 40, spacing: int = 22) -> int:
    return (WIDTH - margin - spacing * (panels - 1)) // panels


def layered(*layers: Any, **properties: Any) -> alt.LayerSpec:
    """The schema's plain class, since Altair's LayerChart copies its layers over and over."""
    return alt.LayerSpec(layer=list(layers), **properties)


def side_by_side(chart: Any, panels: Sequence[str], columns: int | None = None, spacing: int = 22) -> Any:
    """One panel for each value of the field `panel`."""
    facet: Any = alt.Facet("panel:N", sort=list(panels), title=None)
    return alt.FacetSpec(facet, chart, data=alt.NamedData("rows"), columns=columns or len(panels), spacing=spacing)


def by_group(colours: Mapping[str, str], width: int = WIDTH) -> dict[str, Any]:
    """The encodings that tell lines apart, by colour and by dash, with one legend for both."""
    names = list(colours)
    per_row = max(1, min(len(names), width // (label_width(names) + 34)))
    legend = alt.Legend(symbolType="stroke", columns=per_row, columnPadding=16)
    hues, dashes = (alt.Scale(domain=names, range=looks) for looks in ([*colours.values()], DASHES[: len(names)]))
    return {
        "color": alt.Color("group:N", scale=hues, legend=legend),
        "strokeDash": alt.StrokeDash("group:N", scale=dashes, legend=legend),
    }


def group_fill() -> alt.Fill:
    """For marks that go with those lines, and need no legend of their own."""
    return alt.Fill("colour:N", scale=None)


def whole(*layers: Any, width: float, height: float) -> Any:
    """Layers that make a chart with no panels."""
    return layered(*layers, data=alt.NamedData("rows"), width=width, height=height)


def once() -> alt.Chart:
    """A layer that is drawn one time in each panel."""
    return base().transform_aggregate(rows="count()", groupby=["panel"])


def tolerance_band(channel: str, min_ratio: float) -> alt.Chart:
    return once().mark_rect(color=BAND).encode(_at(channel, min_ratio), _at(f"{channel}2", 1 / min_ratio))


def mark_at(value: float, channel: str = "x") -> alt.Chart:
    return once().mark_rule(color=MUTED, strokeWidth=0.8, opacity=0.45).encode(_at(channel, value))


def _at(channel: str, value: float) -> Any:
    """Channels are given as objects, since Altair searches its whole schema for the class of a str or a dict."""
    return getattr(alt, f"{channel.upper()}Datum")(value)


def log_y(field: str, ticks: Sequence[float], padding: int) -> alt.Y:
    axis = alt.Axis(values=ticks, format="~g", title=None)
    return alt.Y(field, scale=alt.Scale(type="log", nice=False, padding=padding), axis=axis)


def points_axis(title: str | None = None) -> alt.Axis:
    return alt.Axis(title=title, labelExpr="format(100 * datum.value, '~r')", tickCount=6)


def percent_axis(title: str | None = None, ticks: int = 4, **more: Any) -> alt.Axis:
    return alt.Axis(format=".3~p", tickCount=ticks, title=title, **more)
