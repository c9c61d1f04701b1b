"""The frontier of a search for alternatives."""

import altair as alt

from fairreport.render.charts import style
from fairreport.render.charts.style import Plot, Row, only
from fairreport.render.narrative.alternatives.story import name_of
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Count, Fixed, People, say
from fairreport.render.palette import BAND, INK, MUTED, SERIES
from fairreport.render.report import SearchReport
from fairreport.results.comparison.search import CURRENT

_WIDTH, _HEIGHT = 570, 190
_LABEL_HEIGHT = 13
_CROSS = "M-1,-1L1,1M-1,1L1,-1"


def frontier(report: SearchReport) -> Plot | None:
    """Each candidate's gap against what it gives up, on the people who were used for choosing."""
    story, search, text = report.search, report.search.search, report.wording.text
    allowed, trials = 100 * search.settings.max_loss, search.trials
    points = [(100 * one.loss, one.gap, one) for one in trials if one.loss is not None and one.gap is not None]
    named = [(x, y, one.model) for x, y, one in points if one.model]
    named += [] if search.gap is None else [(0, search.gap, CURRENT)]
    if not points or not named:
        return None
    # Candidates that are far worse than any that matters would squeeze the rest into a corner.
    least = min(0, *(x for x, _, _ in points))
    reach = max(allowed + 3, *(1.5 * x for x, _, _ in named), *(x for x, _, one in points if one.frontier and x < 10))
    drawn = [point for point in points if point[0] <= reach and point[1] <= 1.5 * max(1, *(y for _, y, _ in named))]
    most = max([allowed, *(x for x, _, _ in drawn)])
    across = (least - 0.04 * (most - least or 1), most + 0.14 * (most - least or 1))
    top = 1.15 * max(1, *(y for _, y, _ in (*drawn, *named)))
    rows: list[Row] = [
        {"kind": "edge" if one.frontier else "barred" if one.barred else "other", "x": x, "y": y} for x, y, one in drawn
    ]
    chosen = report.comparison.recommendation.model
    marks: list[Row] = [
        {"kind": "named", "x": x, "y": y, "name": text(name_of(name)), "colour": SERIES[0] if name == chosen else INK}
        for x, y, name in sorted(named, key=lambda one: one[1])
    ]
    for place, mark in enumerate(marks):
        near = [one["at"] for one in marks[:place] if abs(one["x"] - mark["x"]) < 0.14 * (across[1] - across[0])]
        mark["at"] = max([mark["y"] + 0.06 * top, *(at + _LABEL_HEIGHT * top / _HEIGHT for at in near)])
    rows += [*marks, {"kind": "allowed", "x": allowed, "y": top, "name": text(say("search.chart.allowed"))}]
    rows.append({"kind": "limit", "x": across[1], "y": 1, "name": text(say("search.chart.within"))})

    x_axis = alt.Axis(title=text(say(f"search.chart.loss.{search.measure}")), tickCount=8, grid=False)
    x = alt.X("x:Q", scale=alt.Scale(domain=across, nice=False, zero=False), axis=x_axis)
    y_scale, y_axis = alt.Scale(domain=(0, top), nice=False), alt.Axis(title=text(say("search.chart.gap")), tickCount=4)
    y, at = (alt.Y(field, scale=y_scale, axis=y_axis) for field in ("y:Q", "at:Q"))
    colour = alt.Color("colour:N", scale=None)
    chart = style.whole(
        only("limit").mark_rect(color=BAND).encode(y=y, y2=alt.Y2Datum(0)),
        only("limit").mark_text(align="right", dx=-4, dy=9, color=MUTED).encode(x=x, y=y, text=alt.Text("name:N")),
        only("allowed").mark_rule(color=MUTED, strokeDash=[4, 3]).encode(x=x),
        only("allowed").mark_text(align="left", dx=4, dy=6, color=MUTED).encode(x=x, y=y, text=alt.Text("name:N")),
        only("edge").mark_line(color=MUTED, strokeWidth=1.2, interpolate="step-after").encode(x=x, y=y),
        only("edge").mark_point(filled=True, size=28, color=MUTED, opacity=1).encode(x=x, y=y),
        only("other").mark_point(size=22, color=MUTED, strokeWidth=0.8, opacity=0.7).encode(x=x, y=y),
        only("barred").mark_point(size=26, color=MUTED, strokeWidth=0.8, shape=_CROSS).encode(x=x, y=y),
        only("named").mark_point(filled=True, size=90, shape="diamond", opacity=1).encode(x=x, y=y, color=colour),
        only("named")
        .mark_text(align="left", dx=5, fontWeight="bold")
        .encode(x=x, y=at, text=alt.Text("name:N"), color=colour),
        width=_WIDTH,
        height=_HEIGHT,
    )
    table: list[Cells] = [
        {
            "model": name_of(one.model) if one.model else say("search.frontier"),
            say(f"search.heading.lost.{search.measure}"): Fixed(x, 1),
            say("search.heading.gap"): Fixed(y, 2),
        }
        for x, y, one in points
        if one.frontier or one.model
    ]
    inside = [x for x, y, one in points if y <= 1 and not one.barred]
    code = "none" if not inside else "cheap" if min(inside) <= allowed else "costly"
    title = say(f"search.chart.{code}", n=Count(sum(x <= allowed for x in inside)))
    about = say("search.chart.about", n=People(search.parts[1]), **story.pair())
    wider = say("search.chart.estimated") if story.is_estimated else None
    left_out = len(search.trials) - len(drawn)
    return Plot(
        chart, rows, table, title, (about, wider, say("search.chart.left_out", n=Count(left_out)) if left_out else None)
    )
