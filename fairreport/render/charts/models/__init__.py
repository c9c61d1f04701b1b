"""Charts that set models side by side."""

import altair as alt

from fairreport.render.charts import style
from fairreport.render.charts.dots import ratio_dots, verdict_dot
from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, lines
from fairreport.render.charts.style import SHAPES, Plot, Row, only, wrapped
from fairreport.render.narrative import terms
from fairreport.render.narrative.comparison import story
from fairreport.render.narrative.comparison.gaps import placed, weightiest
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import (
    Argument,
    Capital,
    Column,
    Count,
    Label,
    PercentChange,
    Ratio,
    Verbatim,
    say,
    sides,
)
from fairreport.render.palette import MUTED, VERDICT_COLOURS, VERDICT_SHAPES
from fairreport.render.report import ComparisonReport

_PLOT_WIDTH, _NARROW_WIDTH, _PLOT_HEIGHT = 560, 220, 270


def trade_off(report: ComparisonReport) -> Plot | None:
    """The fairness-accuracy plot."""
    comparison, focus, text = report.comparison, report.comparison.focus, report.wording.text
    rows: list[Row] = []
    table: list[Cells] = []
    for model in comparison.models:
        gap = model.gaps[focus.criterion]
        if gap.ratio.value and model.performance.value is not None:
            place = {"x": gap.ratio.value, "low": gap.ratio.low, "high": gap.ratio.high, "y": model.performance.value}
            look = {"colour": VERDICT_COLOURS[gap.verdict], "shape": VERDICT_SHAPES[gap.verdict]}
            rows.append({"kind": "model", "name": model.name} | place | look)
            performance = story.performance(comparison, model.performance.value)
            name, ratio = Verbatim(model.name), Ratio(gap.ratio.value)
            table.append({"model": name, "ratio.alone": ratio, "performance": performance})
    if not rows:
        return None
    band = comparison.band
    ends = [band.low, band.high, *(end for row in rows for end in (row["low"], row["high"]) if end)]
    margin = 0.12 * (max(ends) - min(ends))
    across = (max(0, min(ends) - margin / 3), max(ends) + margin)
    heights = [row["y"] for row in rows]
    room = max(0.12 * (max(heights) - min(heights)), 0.002 * max(heights), 1e-9)
    up = (min(heights) - room, max(heights) + room)
    _place_labels(rows, across, up, _NARROW_WIDTH)
    rows = [row | {"narrow": {"label_x": row["label_x"], "label_y": row["label_y"]}} for row in rows]
    _place_labels(rows, across, up, _PLOT_WIDTH)
    pair = story.pair(comparison, Label)
    x_title = text(Capital(say("chart.trade_off.ratio", criterion=terms.name(report.audit, focus.criterion), **pair)))
    x_scale, x_axis = alt.Scale(domain=across, nice=False, zero=False), alt.Axis(title=x_title, tickCount=7, grid=False)
    by_accuracy = comparison.measure == "accuracy"
    y_title = text(say("heading.accuracy" if by_accuracy else "chart.trade_off.error"))
    y_axis = style.percent_axis(y_title, 5) if by_accuracy else alt.Axis(title=y_title, tickCount=5)
    y_scale = alt.Scale(domain=up, nice=False, zero=False, reverse=not by_accuracy)
    x, low, label_x = (alt.X(field, scale=x_scale, axis=x_axis) for field in ("x:Q", "low:Q", "label_x:Q"))
    y, label_y = (alt.Y(field, scale=y_scale, axis=y_axis) for field in ("y:Q", "label_y:Q"))
    colour, shape = alt.Color("colour:N", scale=None), alt.Shape("shape:N", scale=None)
    chart = style.whole(
        style.tolerance_band("x", band.low),
        style.mark_at(1),
        only("model")
        .mark_rule(color=MUTED, strokeWidth=0.4)
        .encode(x=x, y=y, x2=alt.X2("label_x:Q"), y2=alt.Y2("label_y:Q")),
        only("model").mark_rule(opacity=0.6).encode(x=low, x2=alt.X2("high:Q"), y=y, color=colour),
        only("model").mark_point(filled=True, size=70, opacity=1).encode(x=x, y=y, color=colour, shape=shape),
        only("model").mark_text(align="left", dx=2).encode(x=label_x, y=label_y, text=alt.Text("name:N")),
        width=_PLOT_WIDTH,
        height=_PLOT_HEIGHT,
    )
    total = len(comparison.models)
    inside = sum(model.gaps[focus.criterion].verdict == "within" for model in comparison.models)
    how_many = "some" if inside else "neither" if total == 2 else "none"
    code = f"chart.trade_off.{'audits' if comparison.relation == 'periods' else 'models'}.{how_many}"
    title = story.overall(comparison, say(code, n=Count(inside), total=Count(total)))
    return Plot(chart, rows, table, title, (say("chart.trade_off.about"), SHAPES))


def _place_labels(rows: list[Row], across: tuple[float, float], up: tuple[float, float], width: int) -> None:
    """Put each name beside its point, at the nearest height where it covers no point and no other name."""
    per_x, per_y = (across[1] - across[0]) / width, (up[1] - up[0]) / _PLOT_HEIGHT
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
    comparison, text, rows = report.comparison, report.wording.text, []
    table: list[Cells] = []
    for criterion in comparison.criteria:
        panel = terms.heading(report.audit, criterion)
        for model in comparison.models:
            gap, heading = model.gaps[criterion], wrapped(text(panel), 56 // len(comparison.criteria))
            ratio, span = Ratio(gap.ratio.value), terms.span(gap.ratio, Ratio)
            rows.append(verdict_dot(heading, wrapped(model.name), gap.ratio, text(ratio), gap.verdict))
            table.append({"criterion": panel, "model": Verbatim(model.name), "ratio.alone": ratio, "range": span})
    if all(row["low"] is None for row in rows):
        return None
    title = say("chart.gaps.none", n=Count(len(comparison.criteria)))
    if clear := [one.name for one in comparison.models if all(gap.verdict == "within" for gap in one.gaps.values())]:
        title = story.overall(comparison, say("chart.gaps.clear", **story.named(clear, 2)))
    about = say("chart.gaps.about", **story.pair(comparison, Label))
    return Plot(ratio_dots(report, rows, comparison.band.low), rows, table, title, (about, SHAPES))


def widest(report: ComparisonReport) -> Plot | None:
    """Each model's own worst gap, which can be between other groups than its rival's."""
    comparison, text, rows = report.comparison, report.wording.text, []
    table: list[Cells] = []
    for model in comparison.models:
        for gap in weightiest(model)[: 2 if len(comparison.models) < 5 else 1]:
            ratio, groups = gap.judgement.ratio, sides(gap.attribute, gap.group, gap.reference, Label)
            name = placed(model.audit, gap, say("chart.widest.pair", **groups))
            label = text(say("chart.widest.row", model=Verbatim(model.name), pair=name))
            rows.append(verdict_dot("", wrapped(label, 40), ratio, text(Ratio(ratio.value)), gap.judgement.verdict))
            table.append({"model": Verbatim(model.name), "group": name, "ratio.alone": Ratio(ratio.value)})
    if all(row["low"] is None for row in rows):
        return None
    inside = sum(model.verdict == "within" for model in comparison.models)
    title = say(f"chart.widest.{'some' if inside else 'none'}", n=Count(inside), total=Count(len(comparison.models)))
    return Plot(ratio_dots(report, rows, comparison.band.low), rows, table, title, (say("chart.widest.about"), SHAPES))


def redistribution(report: ComparisonReport, learner: str | None = None) -> Plot | None:
    """One learner's designs against its MU, by group along the chosen column."""
    comparison, study = report.comparison, report.comparison.designs
    if study is None or not study.bands:
        return None
    attribute = report.audit.attribute(report.audit.attribute(comparison.focus.attribute).columns[0])
    learner, along = learner or study.learners[0], Column(str(study.settings.along))
    groups = drawn_groups(report, attribute, [group.name for group in attribute.shown_groups])
    rows: list[Row] = []
    table: list[Cells] = []
    named, largest = report.wording.words.band, []
    own = {model.name for model in comparison.models if model.learner == learner}
    for one in (one for one in study.redistribution if own >= {one.model, one.against}):
        for shift in (shift for shift in one.along if shift.change is not None):
            group, band = Label(one.attribute, shift.group), Verbatim(named(str(shift.band)))
            cells: dict[str, Argument] = {"model": Verbatim(one.model), "group": group}
            largest.append((shift.change or 0, cells | {"band": band}))
            if one.attribute == attribute.name and shift.group in groups:
                line = {"kind": "line", "panel": one.model, "group": line_name(report, attribute, shift.group)}
                rows.append(line | {"x": band.text, "y": shift.change})
                table.append({**cells, along: band, "change": PercentChange(shift.change)})
    if not rows:
        return None
    axis = alt.Axis(title=report.wording.text(along), labelAngle=-40, labelFontSize=10, labelPadding=2)
    x = alt.X("x:N", scale=alt.Scale(domain=[named(band) for band in study.bands]), axis=axis)
    y = alt.Y("y:Q", axis=alt.Axis(format="+.3~p", tickCount=5, title=None))
    chart = lines(
        rows, line_colours(report, attribute, groups), x, y, behind=[style.mark_at(0, "y")], height=105, columns=2
    )
    change, where = max(largest, key=lambda one: one[0])
    code = "chart.redistribution.rise" if change > 0 else "chart.redistribution.no_rise"
    about = say(f"chart.redistribution.about.{comparison.kind}", learner=Verbatim(learner), column=along)
    return Plot(chart, rows, table, say(code, change=PercentChange(change), column=along, **where), about)
