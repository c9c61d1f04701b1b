"""Charts that set models side by side."""

import altair as alt

from fairreport.render import numbers
from fairreport.render.charts.dots import ratio_dots, verdict_dot
from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, lines
from fairreport.render.charts.style import Plot, Row, mark_at, only, tolerance_band, whole, wrapped
from fairreport.render.palette import MUTED, VERDICT_COLOURS, VERDICT_SHAPES
from fairreport.render.report import ComparisonReport

_PLOT_WIDTH, _PLOT_HEIGHT = 560, 270


def trade_off(report: ComparisonReport) -> Plot | None:
    """The fairness-accuracy plot."""
    comparison = report.comparison
    by_accuracy = comparison.measure == "accuracy"
    written = numbers.percent if by_accuracy else report.words.money
    rows: list[Row] = []
    table = []
    for model in comparison.models:
        gap = model.gaps[comparison.focus.criterion]
        if gap.ratio.value and model.performance.value is not None:
            place = {"x": gap.ratio.value, "low": gap.ratio.low, "high": gap.ratio.high, "y": model.performance.value}
            rows.append(
                place
                | {
                    "kind": "model",
                    "name": model.name,
                    "colour": VERDICT_COLOURS[gap.verdict],
                    "shape": VERDICT_SHAPES[gap.verdict],
                }
            )
            table.append(
                {
                    "Model": model.name,
                    "Ratio": report.words.ratio(gap.ratio.value),
                    "Performance": written(model.performance.value),
                }
            )
    if not rows:
        return None
    ends = [end for row in rows for end in (row["low"], row["high"]) if end] + [
        comparison.band.low,
        comparison.band.high,
    ]
    margin = 0.12 * (max(ends) - min(ends))
    across = (max(0, min(ends) - margin / 3), max(ends) + margin)
    heights = [row["y"] for row in rows]
    room = max(0.12 * (max(heights) - min(heights)), 0.002 * max(heights), 1e-9)
    up = (min(heights) - room, max(heights) + room)
    _place_labels(rows, across, up)
    focus, attribute = comparison.focus, comparison.focus.attribute
    pair = " ÷ ".join(report.words.labels(attribute, [focus.group, focus.reference]))
    title = f"{report.text('terms', 'name', focus.criterion)}: {pair}"
    x_scale, x_axis = alt.Scale(domain=across, nice=False, zero=False), alt.Axis(title=title, tickCount=7, grid=False)
    y_axis = (
        alt.Axis(title="Accuracy", format=".3~p", tickCount=5)
        if by_accuracy
        else alt.Axis(title="Typical error, least at the top", tickCount=5)
    )
    y_scale = alt.Scale(domain=up, nice=False, zero=False, reverse=not by_accuracy)
    x, y = alt.X("x:Q", scale=x_scale, axis=x_axis), alt.Y("y:Q", scale=y_scale, axis=y_axis)
    colour = alt.Color("colour:N", scale=None)
    label_y = alt.Y("label_y:Q", scale=y_scale, axis=y_axis)
    label_x = alt.X("label_x:Q", scale=x_scale, axis=x_axis)
    chart = whole(
        tolerance_band("x", comparison.band.low),
        mark_at(1),
        only("model").mark_rule(color=MUTED, strokeWidth=0.4).encode(x=x, y=y, x2="label_x:Q", y2="label_y:Q"),
        only("model")
        .mark_rule(opacity=0.6)
        .encode(x=alt.X("low:Q", scale=x_scale, axis=x_axis), x2="high:Q", y=y, color=colour),
        only("model")
        .mark_point(filled=True, size=70, opacity=1)
        .encode(x=x, y=y, color=colour, shape=alt.Shape("shape:N", scale=None)),
        only("model").mark_text(align="left", dx=2).encode(x=label_x, y=label_y, text="name:N"),
    )
    return Plot(chart.properties(width=_PLOT_WIDTH, height=_PLOT_HEIGHT), rows, table)


def _place_labels(rows: list[Row], across: tuple[float, float], up: tuple[float, float]) -> None:
    """Put each name beside its point, at the nearest height where it covers no point and no other name."""
    per_x, per_y = (across[1] - across[0]) / _PLOT_WIDTH, (up[1] - up[0]) / _PLOT_HEIGHT
    taken = [((row["low"] or row["x"]) - 5 * per_x, (row["high"] or row["x"]) + 5 * per_x, row["y"], 8) for row in rows]
    for row in sorted(rows, key=lambda row: -row["x"]):
        left = row["x"] + 9 * per_x
        right = left + 6 * len(row["name"]) * per_x
        heights = [row["y"] + side * pixels * per_y for pixels in range(9, 120, 3) for side in (1, -1)]
        free = (
            y
            for y in heights
            if up[0] < y < up[1] and all(right < a or b < left or abs(y - at) >= gap * per_y for a, b, at, gap in taken)
        )
        row["label_x"], row["label_y"] = left, next(free, row["y"])
        taken.append((left, right, row["label_y"], 12))


def gaps(report: ComparisonReport) -> Plot | None:
    comparison, words, rows, table = report.comparison, report.words, [], []
    for criterion in comparison.criteria:
        panel = report.text("terms", "name", criterion)
        for model in comparison.models:
            gap = model.gaps[criterion]
            text = words.ratio(gap.ratio.value)
            rows.append(
                verdict_dot(
                    wrapped(panel, 56 // len(comparison.criteria)), wrapped(model.name), gap.ratio, text, gap.verdict
                )
            )
            table.append(
                {"Criterion": panel, "Model": model.name, "Ratio": text, "Range": words.ratio_range(gap.ratio)}
            )
    if all(row["low"] is None for row in rows):
        return None
    return Plot(ratio_dots(rows, comparison.band.low), rows, table)


def redistribution(report: ComparisonReport, learner: str | None = None) -> Plot | None:
    """One learner's designs against its MU, by group along the chosen column."""
    comparison, study = report.comparison, report.comparison.designs
    if study is None or not study.bands:
        return None
    attribute, learner = (
        report.audit.attribute(report.audit.attribute(comparison.focus.attribute).columns[0]),
        learner or study.learners[0],
    )
    groups = drawn_groups(report, attribute, [group.name for group in attribute.shown_groups])
    rows: list[Row] = [
        {
            "kind": "line",
            "panel": one.model,
            "group": line_name(report, attribute, shift.group),
            "x": shift.band,
            "y": shift.change,
        }
        for one in study.redistribution
        for shift in one.along
        if one.attribute == attribute.name
        and comparison.model(one.model).learner == learner
        and shift.group in groups
        and shift.change is not None
    ]
    if not rows:
        return None
    along = report.words.column(str(study.settings.along))
    table = [
        {"Model": row["panel"], "Group": row["group"], along: row["x"], "Change": numbers.change(row["y"])}
        for row in rows
    ]
    x = alt.X(
        "x:N",
        scale=alt.Scale(domain=study.bands),
        axis=alt.Axis(title=along, labelAngle=-40, labelFontSize=10, labelPadding=2),
    )
    y = alt.Y("y:Q", axis=alt.Axis(format="+.3~p", tickCount=5, title=None))
    return Plot(
        lines(rows, line_colours(report, attribute, groups), x, y, behind=[mark_at(0, "y")], height=105, columns=2),
        rows,
        table,
    )
