"""The line chart: a line a group, a panel a measure."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from fairreport.render.charts.style import Row, by_group, only, panel_width, side_by_side, wrapped
from fairreport.render.narrative.messages import Label
from fairreport.render.narrative.outline import MOST_LINES
from fairreport.render.palette import MUTED
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute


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
    **mark: Any,
) -> Any:
    """Rows of kind "line" are joined; one of kind "now" draws a rule at its x, under its text."""
    for row in rows:
        row["colour"] = colours.get(row.get("group", ""))
    panels = list(dict.fromkeys(row["panel"] for row in rows))
    columns = min(len(panels), columns)
    layers = [*behind, only("line").mark_line(strokeWidth=1.9, **mark).encode(x=x, y=y, **by_group(colours)), *above]
    if any(row["kind"] == "now" for row in rows):
        now = only("now").encode(x=x)
        layers += [now.mark_rule(color=MUTED, strokeWidth=0.8), now.mark_text(color=MUTED, y=-6).encode(text="text:N")]
    width = min(panel_width(columns, 58), most_width)
    return side_by_side(alt.layer(*layers).properties(width=width, height=height), panels, columns)
