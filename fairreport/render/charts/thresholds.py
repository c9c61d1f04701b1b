"""Charts of what other cut-offs would do."""

from collections.abc import Sequence

import altair as alt

from fairreport.render import numbers
from fairreport.render.charts import style, titles
from fairreport.render.charts.dots import heat
from fairreport.render.charts.lines import line_colours, line_name, lines
from fairreport.render.charts.style import Plot, Row, only, wrapped
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.palette import INK, MUTED, REFERENCE, SERIES
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.remedies import Sweep, SweepGroup
from fairreport.results.tables import RateName

_HEAT_COLUMNS = 11
_NOW, _CUTOFF = say("chart.now"), say("heading.cutoff")


def sweep(report: Report, attribute: Attribute) -> Plot | None:
    found, groups, text = attribute.sweep, report.outline.swept_groups(attribute), report.wording.text
    if found is None or not groups or len(found.cutoffs) < 2:
        return None
    wanted: Sequence[RateName] = ("selection_rate", "fpr", "fnr")
    rates = {rate: m.Capital(terms.rate(rate)) for rate in wanted if any(rate in group.rates for group in groups)}
    rows: list[Row] = []
    for rate, heading in rates.items():
        panel = wrapped(text(heading), 28)
        for group in groups:
            line = {"kind": "line", "panel": panel, "group": line_name(report, attribute, group.name)}
            values = ((step, group.rates[rate][step]) for step in group.steps if rate in group.rates)
            rows += [line | {"x": found.cutoffs[step], "y": y and round(y, 4)} for step, y in values]
        if found.current is not None:
            rows.append({"kind": "now", "panel": panel, "x": found.cutoffs[found.current], "text": text(_NOW)})
    table = [
        {
            "group": m.Label(attribute.name, group.name),
            "cutoff": m.Exact(found.cutoffs[step]),
            **{name: m.Percent(group.rates[one][step] if one in group.rates else None) for one, name in rates.items()},
        }
        for group in groups
        for step in group.steps
    ]
    colours = line_colours(report, attribute, [group.name for group in groups])
    axis = alt.Axis(title=text(_CUTOFF), tickCount=4, grid=False)
    x = alt.X("x:Q", scale=alt.Scale(zero=False, nice=False), axis=axis)
    y = alt.Y("y:Q", scale=alt.Scale(domain=[0, 1]), axis=style.percent_axis())
    title = titles.sweep(report.outline, attribute, found)
    return Plot(
        lines(rows, colours, x, y),
        rows,
        table,
        title,
        (say("chart.sweep.about"), titles.some_of(report.outline, len(groups), attribute), _thinned(found, groups)),
    )


def _thinned(found: Sweep, groups: Sequence[SweepGroup]) -> Argument | None:
    return say("chart.thinned") if any(len(group.steps) < len(found.cutoffs) for group in groups) else None


def heat_map(report: Report, attribute: Attribute) -> Plot | None:
    found, groups = attribute.sweep, [group for group in report.outline.swept_groups(attribute) if "fpr" in group.rates]
    if found is None or not groups:
        return None
    stride = -(-(len(found.cutoffs) - 1) // (_HEAT_COLUMNS - 1)) or 1
    able = report.outline.common_steps(groups[:2])
    even = range((found.current or 0) % stride, len(found.cutoffs), stride)
    steps = sorted({min(able, key=lambda step: abs(step - wanted)) for wanted in even} if able else ())
    if len(steps) < 2:
        return None
    headings: dict[int, Argument] = {step: m.Exact(found.cutoffs[step]) for step in steps}
    if found.current in steps:
        now = found.cutoffs[found.current]
        short = numbers.shortened(now)
        code = "chart.heat_map.now" if short == now else "chart.heat_map.near"
        headings[found.current] = say(code, cutoff=m.Exact(short), newline=m.LineBreak())
    rates: Sequence[RateName] = ("fpr", "fnr", "accuracy")
    text, rows = report.wording.text, []
    table: list[Cells] = []
    for rate in rates:
        panel = m.Capital(terms.rate(rate))
        for group in groups:
            name = m.Label(attribute.name, group.name)
            cells = {headings[step]: m.Percent(group.rates[rate][step], 0) for step in steps}
            where = {"panel": wrapped(text(panel), 70), "row": wrapped(text(name))}
            rows += [where | {"column": text(at), "value": one.value, "text": text(one)} for at, one in cells.items()]
            table.append({"measure": panel, "group": name, **cells})
    gaps = say("chart.heat_map.gaps") if any(not set(steps) <= set(group.steps) for group in groups) else None
    chart = heat(rows, text(_CUTOFF), row_height=18)
    return Plot(
        chart,
        rows,
        table,
        say("chart.heat_map"),
        (say("chart.heat_map.about"), titles.some_of(report.outline, len(groups), attribute), gaps),
    )


def frontier(report: Report, attribute: Attribute) -> Plot | None:
    """Accuracy against the lead gap, for each single cut-off and for the best cut-offs by group."""
    found, text = attribute.sweep, report.wording.text
    if found is None:
        return None
    codes = "chart.rule.single", "chart.rule.useless", "option.group_thresholds"
    single, useless, by_groups = (text(say(code)) for code in codes)
    looks = {single: (REFERENCE, "circle"), useless: ("#aab2bd", "cross"), by_groups: (SERIES[0], "diamond")}
    points = zip(found.cutoffs, found.gap, found.accuracy, found.passes_guards, strict=True)
    rows: list[Row] = [
        {"kind": "point", "rule": single if useful else useless, "cutoff": cutoff, "x": gap, "y": accuracy}
        for cutoff, gap, accuracy, useful in points
    ]
    if found.current is not None and not any(group.current != found.current for group in found.groups):
        rows.append(rows[found.current] | {"kind": "now"})
    rows += [{"kind": "point", "rule": by_groups, "x": one.gap, "y": one.accuracy} for one in found.group_frontier]
    rows = [row for row in rows if row["x"] is not None and row["y"] is not None]
    if not rows:
        return None
    table: list[Cells] = [
        {
            "rule": m.Verbatim(row["rule"]),
            "cutoff": m.Exact(row["cutoff"]) if "cutoff" in row else say("chart.by_group"),
            "gap": m.Points(row["x"], signed=False),
            "accuracy": m.Percent(row["y"]),
        }
        for row in rows
        if row["kind"] == "point"
    ]
    # Rules far less accurate than today's would squeeze the useful ones into a line.
    floor = min((row["y"] for row in rows if row["rule"] != useless), default=0) - 0.1
    rows = [row for row in rows if row["y"] >= floor]
    present = [kind for kind in looks if any(row["rule"] == kind for row in rows)]
    legend = alt.Legend(symbolSize=60, symbolStrokeWidth=0)
    colour = alt.Color("rule:N", scale=alt.Scale(domain=present, range=[looks[k][0] for k in present]), legend=legend)
    shape = alt.Shape("rule:N", scale=alt.Scale(domain=present, range=[looks[k][1] for k in present]), legend=legend)
    accuracy_axis = style.percent_axis(text(say("heading.accuracy")))
    at = {
        "x": alt.X("x:Q", axis=style.points_axis(text(say("chart.frontier.gap")))),
        "y": alt.Y("y:Q", scale=alt.Scale(zero=False, padding=16, nice=False), axis=accuracy_axis),
    }
    chart = style.whole(
        style.mark_at(report.audit.settings.max_gap),
        only("point").mark_point(filled=True, size=38, opacity=0.9).encode(color=colour, shape=shape, **at),
        only("now").mark_point(size=190, color=INK, strokeWidth=1.2).encode(**at),
        only("now").mark_text(text=text(_NOW), dy=-14, fontWeight="bold").encode(**at),
        width=560,
        height=165,
    )
    about = say("chart.frontier.about", metric=terms.metric(report.audit, report.audit.lead_criterion))
    steps, limit = zip(found.gap, found.in_tolerance, strict=True), report.audit.settings.max_gap
    by_ratio = any(gap is not None and gap < limit and not inside for gap, inside in steps)
    return Plot(
        chart,
        rows,
        table,
        titles.frontier(attribute, found),
        (about, say("chart.frontier.ratio") if by_ratio else None),
    )


def theta(report: Report, attribute: Attribute) -> Plot | None:
    curve, text = attribute.theta_curve, report.wording.text
    if curve is None:
        return None
    names = {one: terms.heading(report.audit, one) for one in report.outline.criteria if one in curve.ratios}
    panel = wrapped(" ÷ ".join(text(m.Label(attribute.name, group)) for group in (curve.group, curve.against)), 70)
    rows: list[Row] = [
        {"kind": "line", "panel": panel, "group": text(name), "x": x, "y": y if y and 0.2 <= y <= 5 else None}
        for criterion, name in names.items()
        for x, y in ((curve.thetas[step], curve.ratios[criterion][step]) for step in curve.steps)
    ]
    if len({row["x"] for row in rows if row["y"]}) < 2:
        return None
    table = [
        {
            "theta": m.Exact(curve.thetas[step]),
            **{name: m.Ratio(curve.ratios[one][step]) for one, name in names.items()},
        }
        for step in curve.steps
    ]
    band = style.tolerance_band("y", report.audit.settings.min_ratio)
    axis = alt.Axis(title=text(say("chart.theta.axis")), tickCount=5, grid=False)
    x, y = alt.X("x:Q", scale=alt.Scale(nice=False), axis=axis), style.log_y("y:Q", [0.25, 0.5, 1, 2, 4], padding=8)
    # These lines are criteria, so they take none of the groups' colours.
    colours = dict(zip(map(text, names.values()), (INK, MUTED, INK, MUTED), strict=False))
    reverses_at = curve.reverses_at.get(report.outline.lead)
    title = say("chart.theta.never" if reverses_at is None else "chart.theta.reverses", theta=m.Exact(reverses_at))
    return Plot(lines(rows, colours, x, y, behind=[band], height=160), rows, table, title, say("chart.theta.about"))
