"""A model's criteria over time, for the site."""

from collections.abc import Sequence

import altair as alt

from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, lines
from fairreport.render.charts.style import Plot, Row, group_fill, only, tolerance_band
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit

_MOST_TICKS = 6


def history(report: Report, attribute: Attribute, audits: Sequence[tuple[str, Audit]]) -> Plot | None:
    """`audits` are dated, oldest first. One with another reference is left out: its ratios mean something else."""
    others = [group.name for group in attribute.shown_groups if group.name != attribute.reference]
    groups, words = drawn_groups(report, attribute, others, 3), report.words
    rows: list[Row] = []
    table = []
    for criterion in report.outline.criteria:
        panel = report.text("terms", "name", criterion)
        for date, audit in audits:
            same = [
                one
                for one in audit.attributes
                if (one.name, one.reference, audit.kind) == (attribute.name, attribute.reference, report.audit.kind)
            ]
            for comparison in (
                comparison for one in same for comparison in one.comparisons if comparison.group in groups
            ):
                ratio, name = comparison.criteria[criterion].ratio, line_name(report, attribute, comparison.group)
                if ratio.value is not None:
                    ends = {"y": ratio.value, "low": ratio.low, "high": ratio.high}
                    drawn = {end: min(max(10 if value is None else value, 0.1), 10) for end, value in ends.items()}
                    rows.append({"kind": "line", "panel": panel, "group": name, "x": date} | drawn)
                    table.append(
                        {
                            "Criterion": panel,
                            "Date": date,
                            "Group": name,
                            "Ratio": words.ratio(ratio.value),
                            "Range": words.ratio_range(ratio),
                        }
                    )
    if not rows:
        return None
    dates, limit, colours = (
        [date for date, _ in audits],
        report.audit.settings.min_ratio,
        line_colours(report, attribute, groups),
    )
    ticks = dates[::-1][:: -(-len(dates) // _MOST_TICKS)]
    x = alt.X(
        "x:N", scale=alt.Scale(domain=dates), axis=alt.Axis(title=None, values=ticks, labelAngle=-35, labelFontSize=10)
    )
    scale, axis = (
        alt.Scale(type="log", nice=False, padding=10),
        alt.Axis(values=[0.1, 0.25, 0.5, 0.8, 1, 1.25, 2, 4, 10], format="~g", title=None),
    )
    y, fill = alt.Y("y:Q", scale=scale, axis=axis), group_fill()
    behind = [
        tolerance_band("y", limit),
        only("line")
        .mark_bar(size=2, opacity=0.5)
        .encode(x=x, y=alt.Y("low:Q", scale=scale, axis=axis), y2="high:Q", fill=fill),
        only("line").mark_circle(size=36, opacity=1).encode(x=x, y=y, fill=fill),
    ]
    return Plot(lines(rows, colours, x, y, behind=behind, columns=2), rows, table)
