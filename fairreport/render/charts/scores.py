"""Charts of scores: their distributions, their calibration and their ROC curves."""

from collections.abc import Mapping
from itertools import pairwise

import altair as alt

from fairreport.render import numbers
from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, lines
from fairreport.render.charts.style import Plot, Row, group_fill, only, percent_axis, wrapped
from fairreport.render.palette import MUTED
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.scores import Bins, Histogram
from fairreport.results.strata import Stratification
from fairreport.results.tables import Abroca

_MOST_PANELS = 12


def distributions(report: Report, attribute: Attribute) -> Plot | None:
    found, words = attribute.scores.distributions if attribute.scores else (), report.words
    panels: dict[str, dict[str, Histogram | None]] = {
        "Everyone": {one.group: one.everyone for one in found},
        f"Those who {words.yes}": {one.group: one.with_outcome for one in found},
        f"Those who {words.no}": {one.group: one.without_outcome for one in found},
    }
    return _histograms(report, attribute, panels)


def strata_distributions(report: Report, attribute: Attribute, strata: Stratification | None = None) -> Plot | None:
    strata = strata or next(iter(attribute.strata), None)
    if strata is None:
        return None
    levels = [level for level in strata.levels if len(level.distributions) > 1][:_MOST_PANELS]
    named = {report.words.label(strata.column, level.name): level.distributions for level in levels}
    return _histograms(
        report, attribute, {name: {one.group: one.everyone for one in found} for name, found in named.items()}, 95
    )


def _histograms(
    report: Report, attribute: Attribute, panels: Mapping[str, Mapping[str, Histogram | None]], height: int = 125
) -> Plot | None:
    if attribute.scores is None:
        return None
    bins, cutoff = attribute.scores.bins, report.audit.cutoff
    groups = drawn_groups(report, attribute, [one.group for one in attribute.scores.distributions], 3)
    rows: list[Row] = []
    table = []
    for panel, histograms in panels.items():
        shown = {group: histogram for group in groups if (histogram := histograms.get(group))}
        for group, histogram in shown.items():
            name = line_name(report, attribute, group)
            # A step needs a last point, at the far edge, to finish.
            steps = zip(bins.values or bins.edges, (*histogram.shares, histogram.shares[-1]), strict=False)
            rows += [{"kind": "line", "panel": wrapped(panel, 28), "group": name, "x": x, "y": y} for x, y in steps]
            shares = zip(_bin_names(bins), histogram.shares, strict=True)
            table += [{"People": panel, "Group": name, "Value": at, "Share": numbers.percent(y)} for at, y in shares]
        if shown and cutoff and not cutoff.by_group and rows[0]["x"] <= cutoff.value <= rows[-1]["x"]:
            rows.append({"kind": "now", "panel": wrapped(panel, 28), "x": cutoff.value, "text": "cut-off"})
    if not rows:
        return None
    ends = (bins.values or bins.edges)[0], (bins.values or bins.edges)[-1]
    scale = alt.Scale(type="log" if bins.logarithmic else "linear", domain=ends, nice=False, zero=False)
    title = report.words.amount.capitalize() if report.audit.kind == "amounts" else "Score"
    x = alt.X("x:Q", scale=scale, axis=alt.Axis(title=title, tickCount=5, grid=False, format=",~r"))
    colours, shape = line_colours(report, attribute, groups), "linear" if bins.values else "step-after"
    return Plot(
        lines(rows, colours, x, alt.Y("y:Q", axis=percent_axis()), height=height, interpolate=shape), rows, table
    )


def _bin_names(bins: Bins) -> list[str]:
    if bins.values:
        return [numbers.exact(value) for value in bins.values]
    names = [f"{numbers.exact(low)} to {numbers.exact(high)}" for low, high in pairwise(bins.edges)]
    if bins.open_below:
        names[0] = f"under {numbers.exact(bins.edges[1])}"
    if bins.open_above:
        names[-1] = f"{numbers.exact(bins.edges[-2])} and over"
    return names


def calibration(report: Report, attribute: Attribute) -> Plot | None:
    found = attribute.scores.calibration if attribute.scores else None
    if found is None:
        return None
    groups = drawn_groups(report, attribute, [one.group for one in found.groups], 3)
    panel = report.text("terms", "rate", "base_rate")
    points = [
        (line_name(report, attribute, one.group), point)
        for one in found.groups
        for point in one.points
        if one.group in groups and point.rate.value is not None
    ]
    if len({point.mean_score for _, point in points}) < 2:
        return None
    rows: list[Row] = [
        {"kind": "line", "panel": panel, "group": name, "x": point.mean_score, "y": point.rate.value}
        | {"low": point.rate.low, "high": point.rate.high}
        for name, point in points
    ]
    if found.probability:
        rows += [
            {"kind": "diagonal", "panel": panel, "x": end, "y": 1 - end if found.inverted else end} for end in (0, 1)
        ]
    table = [
        {"Group": name, "Score": numbers.exact(point.mean_score), "People": numbers.count(point.n)}
        | {"Rate": numbers.percent(point.rate.value), "Range": report.text("terms", "span", point.rate)}
        for name, point in points
    ]
    colours = line_colours(report, attribute, groups)
    x = alt.X("x:Q", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(title="Score", tickCount=8, grid=False))
    y = alt.Y("y:Q", axis=percent_axis())
    behind = [
        only("diagonal").mark_line(color=MUTED, strokeWidth=0.8).encode(x=x, y=y),
        only("line")
        .mark_area(opacity=0.12)
        .encode(x=x, y=alt.Y("low:Q", axis=percent_axis()), y2="high:Q", fill=group_fill()),
    ]
    return Plot(lines(rows, colours, x, y, behind=behind, height=165), rows, table)


def roc(report: Report, attribute: Attribute) -> Plot | None:
    """A slice plot for each group that matters: its curve beside the reference's, with the area between shaded."""
    found = attribute.scores.roc if attribute.scores else None
    curves = {curve.group: curve.tpr for curve in found.curves} if found else {}
    reference = str(attribute.reference)
    if found is None or reference not in curves or len(curves) < 2:
        return None
    groups = drawn_groups(report, attribute, list(curves))
    rows: list[Row] = []
    for group in (group for group in groups if group != reference):
        area = attribute.comparison(group).abroca or Abroca()
        name = report.words.label(attribute.name, group)
        panel = f"{wrapped(name, 28)}\nArea {numbers.fixed(area.value, 3)}; chance {numbers.fixed(area.chance, 3)}"
        between = zip(found.fpr, curves[group], curves[reference], strict=True)
        rows += [{"kind": "area", "panel": panel, "x": x, "y": y, "other": other} for x, y, other in between]
        for one in (group, reference):
            line = {"kind": "line", "panel": panel, "group": line_name(report, attribute, one)}
            rows += [line | {"x": x, "y": y} for x, y in zip(found.fpr, curves[one], strict=True)]
    table = [
        {"False positive rate": numbers.percent(x)}
        | {
            f"True positive rate, {line_name(report, attribute, one)}": numbers.percent(curves[one][place])
            for one in groups
        }
        for place, x in enumerate(found.fpr)
    ]
    unit = alt.Scale(domain=[0, 1])
    x = alt.X("x:Q", scale=unit, axis=percent_axis("False positive rate", 2))
    y = alt.Y("y:Q", scale=unit, axis=percent_axis("True positive rate", 2))
    shade = only("area").mark_area(color=MUTED, opacity=0.3).encode(x=x, y=y, y2="other:Q")
    chart = lines(rows, line_colours(report, attribute, groups), x, y, behind=[shade], height=165, most_width=230)
    return Plot(chart, rows, table)
