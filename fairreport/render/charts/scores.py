"""Charts of scores: their distributions, their calibration and their ROC curves."""

from collections.abc import Mapping
from dataclasses import replace

import altair as alt

from fairreport.render.charts import titles
from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, lines
from fairreport.render.charts.style import Plot, Row, group_fill, only, percent_axis, wrapped
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Argument, Capital, Column, Count, Exact, Fixed, Label, Percent, say
from fairreport.render.palette import MUTED
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.scores import Bins, Histogram
from fairreport.results.strata import Stratification
from fairreport.results.tables import Abroca

_MOST_PANELS = 12


def distributions(report: Report, attribute: Attribute) -> Plot | None:
    found = attribute.scores.distributions if attribute.scores else ()
    panels: dict[Argument, dict[str, Histogram | None]] = {
        say("chart.distributions.everyone"): {one.group: one.everyone for one in found},
        say("those.yes"): {one.group: one.with_outcome for one in found},
        say("those.no"): {one.group: one.without_outcome for one in found},
    }
    return _histograms(report, attribute, panels)


def strata_distributions(report: Report, attribute: Attribute, strata: Stratification | None = None) -> Plot | None:
    strata = strata or next(iter(attribute.strata), None)
    if strata is None:
        return None
    levels = [level for level in strata.levels if len(level.distributions) > 1][:_MOST_PANELS]
    panels: dict[Argument, dict[str, Histogram | None]] = {
        Label(strata.column, level.name): {one.group: one.everyone for one in level.distributions} for level in levels
    }
    if (plot := _histograms(report, attribute, panels, 95)) is None:
        return None
    about = say("chart.strata_distributions.about", column=Column(strata.column))
    title = titles.strata_distributions(report.outline, attribute, strata)
    return replace(plot, title=title, subtitle=(plot.subtitle, about, say("chart.strata_distributions.rounded")))


def _histograms(
    report: Report, attribute: Attribute, panels: Mapping[Argument, Mapping[str, Histogram | None]], height: int = 125
) -> Plot | None:
    if attribute.scores is None:
        return None
    bins, cutoff, text = attribute.scores.bins, report.audit.cutoff, report.wording.text
    groups = drawn_groups(report, attribute, [one.group for one in attribute.scores.distributions], 3)
    rows: list[Row] = []
    table, is_joined = [], False
    for who, histograms in panels.items():
        panel = wrapped(text(who), 28)
        shown = {group: histogram for group in groups if (histogram := histograms.get(group))}
        for group, histogram in shown.items():
            name, label = line_name(report, attribute, group), Label(attribute.name, group)
            spans = list(zip(histogram.spans, histogram.shares, strict=True))
            spread = [share / (stop - start) for (start, stop), share in spans for _ in range(start, stop)]
            # A step needs a last point, at the far edge, to finish.
            steps = zip(bins.values or bins.edges, (*spread, spread[-1]), strict=False)
            rows += [{"kind": "line", "panel": panel, "group": name, "x": x, "y": y} for x, y in steps]
            table += [
                {"people": who, "group": label, "value": _bin_name(bins, *at), "share": Percent(y)} for at, y in spans
            ]
            is_joined |= bool(histogram.widths)
        if shown and cutoff and not cutoff.by_group and rows[0]["x"] <= cutoff.value <= rows[-1]["x"]:
            rows.append({"kind": "now", "panel": panel, "x": cutoff.value, "text": text(say("chart.cutoff"))})
    if not rows:
        return None
    ends = (bins.values or bins.edges)[0], (bins.values or bins.edges)[-1]
    scale = alt.Scale(type="log" if bins.logarithmic else "linear", domain=ends, nice=False, zero=False)
    value = say(f"chart.value.{report.audit.kind}")
    written = ".3~p" if report.audit.in_per_cent else ",~r"
    x = alt.X("x:Q", scale=scale, axis=alt.Axis(title=text(Capital(value)), tickCount=5, grid=False, format=written))
    colours, shape = line_colours(report, attribute, groups), "linear" if bins.values else "step-after"
    chart = lines(rows, colours, x, alt.Y("y:Q", axis=percent_axis()), height=height, interpolate=shape)
    about = f"chart.distributions.about.{'values' if bins.values else 'bands'}{'.log' * bins.logarithmic}"
    open_ended = say("chart.distributions.open") if bins.open_above or bins.open_below else None
    joined = say("chart.distributions.joined") if is_joined else None
    title = titles.distributions(report.outline, attribute, groups)
    some = titles.some_of(report.outline, len(groups), attribute)
    return Plot(chart, rows, table, title, (say(about, value=value), some, open_ended, joined))


def _bin_name(bins: Bins, start: int, stop: int) -> Argument:
    """The name of the bins from `start` up to `stop`, together."""
    if bins.values:
        low, high = Exact(bins.values[start]), Exact(bins.values[stop - 1])
        return low if low == high else say("range", low=low, high=high)
    low, high = Exact(bins.edges[start]), Exact(bins.edges[stop])
    is_first, is_last = bins.open_below and not start, bins.open_above and stop == len(bins.edges) - 1
    if is_first or is_last:
        return say(
            "band.any" if is_first and is_last else "band.first" if is_first else "band.last", low=low, high=high
        )
    return say("range", low=low, high=high)


def calibration(report: Report, attribute: Attribute) -> Plot | None:
    found = attribute.scores.calibration if attribute.scores else None
    if found is None:
        return None
    groups = drawn_groups(report, attribute, [one.group for one in found.groups], 3)
    text = report.wording.text
    panel, score = text(Capital(terms.rate("base_rate"))), text(say("heading.score"))
    points = [
        (one.group, point)
        for one in found.groups
        for point in one.points
        if one.group in groups and point.rate.value is not None
    ]
    if len({point.mean_score for _, point in points}) < 2:
        return None
    rows: list[Row] = [
        {"kind": "line", "panel": panel, "group": line_name(report, attribute, name), "x": point.mean_score}
        | {"y": point.rate.value, "low": point.rate.low, "high": point.rate.high}
        for name, point in points
    ]
    if found.probability:
        rows += [{"kind": "diagonal", "panel": panel, "x": x, "y": 1 - x if found.inverted else x} for x in (0, 1)]
    table: list[Cells] = [
        {
            "group": Label(attribute.name, name),
            "score": Exact(point.mean_score),
            "people": Count(point.n),
            "rate": Percent(point.rate.value),
            "range": terms.span(point.rate, Percent),
        }
        for name, point in points
    ]
    colours = line_colours(report, attribute, groups)
    x = alt.X("x:Q", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(title=score, tickCount=8, grid=False))
    y, low = (alt.Y(field, axis=percent_axis()) for field in ("y:Q", "low:Q"))
    behind = [
        only("diagonal").mark_line(color=MUTED, strokeWidth=0.8).encode(x=x, y=y),
        only("line").mark_area(opacity=0.12).encode(x=x, y=low, y2=alt.Y2("high:Q"), fill=group_fill()),
    ]
    title = titles.score_test(report.outline, attribute, "calibration")
    diagonal = say("chart.calibration.diagonal") if found.probability else None
    about = say("chart.calibration.about"), diagonal, titles.some_of(report.outline, len(groups), attribute)
    return Plot(lines(rows, colours, x, y, behind=behind, height=165), rows, table, title, about)


def roc(report: Report, attribute: Attribute) -> Plot | None:
    """A slice plot for each group that matters: its curve beside the reference's, with the area between shaded."""
    found = attribute.scores.roc if attribute.scores else None
    curves = {curve.group: curve.tpr for curve in found.curves} if found else {}
    reference = str(attribute.reference)
    if found is None or reference not in curves or len(curves) < 2:
        return None
    groups, text = drawn_groups(report, attribute, list(curves)), report.wording.text
    rows: list[Row] = []
    for group in (group for group in groups if group != reference):
        area = attribute.comparison(group).abroca or Abroca()
        sizes = say("chart.abroca.area", area=Fixed(area.value, 3), chance=Fixed(area.chance, 3))
        panel = wrapped(text(Label(attribute.name, group)), 28) + f"\n{text(sizes)}" * (area.value is not None)
        between = zip(found.fpr, curves[group], curves[reference], strict=True)
        rows += [{"kind": "area", "panel": panel, "x": x, "y": y, "other": other} for x, y, other in between]
        for one in (group, reference):
            line = {"kind": "line", "panel": panel, "group": line_name(report, attribute, one)}
            rows += [line | {"x": x, "y": y} for x, y in zip(found.fpr, curves[one], strict=True)]
    headings = {one: say("chart.abroca.tpr", group=Label(attribute.name, one)) for one in groups}
    table = [
        {"fpr": Percent(x), **{headings[one]: Percent(curves[one][place]) for one in groups}}
        for place, x in enumerate(found.fpr)
    ]
    unit = alt.Scale(domain=[0, 1])
    x = alt.X("x:Q", scale=unit, axis=percent_axis(text(say("heading.fpr")), 2))
    y = alt.Y("y:Q", scale=unit, axis=percent_axis(text(say("heading.tpr")), 2))
    shade = only("area").mark_area(color=MUTED, opacity=0.3).encode(x=x, y=y, y2=alt.Y2("other:Q"))
    chart = lines(rows, line_colours(report, attribute, groups), x, y, behind=[shade], height=165, most_width=230)
    about = say("chart.abroca.about"), titles.some_of(report.outline, len(groups), attribute)
    return Plot(chart, rows, table, titles.score_test(report.outline, attribute, "abroca"), about)
