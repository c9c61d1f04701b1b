"""The chart that walks from a raw gap to the adjusted one, a control at a time."""

from functools import partial

import altair as alt

from fairreport.render.charts import style
from fairreport.render.charts.style import Plot, Row
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.palette import INK, MUTED, REFERENCE, SEQUENTIAL
from fairreport.render.report import Report
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Estimate

_MOST_STEPS = 9
_ROW_HEIGHT = 27


def walk(report: Report, attribute: Attribute) -> Plot | None:
    audit, text = report.audit, report.wording.text
    gap = next((gap for gap in report.outline.adjusted_gaps(attribute) if gap.drivers), None)
    if gap is None:
        return None
    written = partial(terms.gap, audit, gap.criterion)
    rows: list[Row] = []
    table: list[Cells] = []

    def add(name: Argument, start: float, size: float, whole: Estimate | None = None) -> None:
        figure, step = written(size), style.wrapped(text(m.Capital(name)))
        span = terms.span(whole, written) if whole else ()
        label = say("appendix.ranged", figure=figure, range=span) if span else figure
        low, high = (whole.low, whole.high) if whole else (None, None)
        if rows:
            rows[-1]["next"] = step
        place = {"step": step, "start": start, "end": start + size, "low": low, "high": high, "next": None}
        look = {"colour": SEQUENTIAL[1] if whole else REFERENCE, "text": text(label)}
        rows.append(place | look | {"edge": max(start, start + size, high or start)})
        table.append({"part": m.Capital(name), "gap": figure, "range": span})

    left = gap.raw.value or 0.0
    add(say("adjusted.overall"), 0, left, gap.raw)
    for name, amount in _steps(gap):
        add(say("chart.adjusted.step", control=name), left, -amount)
        left -= amount
    add(say("adjusted.left"), 0, gap.adjusted.value or 0.0, gap.adjusted)
    axis = (
        alt.Axis(tickCount=6, title=None) if audit.kind == "amounts" and not audit.in_per_cent else style.points_axis()
    )
    about = say(f"chart.adjusted.about.{audit.kind}", **m.sides(attribute.name, gap.group, gap.against, m.Brief))
    return Plot(_waterfall(rows, axis), rows, table, _title(gap), (about, style.RANGES))


def _steps(gap: AdjustedGap) -> list[tuple[Argument, float]]:
    """The largest parts, those that narrow the gap first, and then the others as one."""
    shown = gap.drivers if len(gap.drivers) <= _MOST_STEPS else gap.drivers[: _MOST_STEPS - 1]
    in_order = sorted(shown, key=lambda driver: -driver.amount * (gap.raw.value or 1))
    steps: list[tuple[Argument, float]] = [(m.Column(driver.name), driver.amount) for driver in in_order]
    if rest := gap.drivers[len(shown) :]:
        steps.append((say("chart.adjusted.others", n=m.Count(len(rest))), sum(driver.amount for driver in rest)))
    return steps


def _waterfall(rows: list[Row], axis: alt.Axis) -> alt.LayerChart:
    steps = [row["step"] for row in rows]
    ends = [row[end] for row in rows for end in ("start", "end", "low", "high") if row[end] is not None]
    width, reach = style.panel_width(1, style.label_width(steps) + 16), max(ends) - min(ends) or 1
    # The labels stand to the right of the bars.
    labels = min(style.label_width([row["text"] for row in rows]), width // 2)
    scale = alt.Scale(domain=[min(ends) - 0.02 * reach, max(ends) + reach * labels / (width - labels)], nice=False)
    start, end, low, edge = (alt.X(f"{field}:Q", scale=scale, axis=axis) for field in ("start", "end", "low", "edge"))
    drawn = style.base().encode(y=alt.Y("step:N", scale=alt.Scale(domain=steps, type="point", padding=0.5), title=None))
    joined = drawn.transform_filter("isValid(datum.next)").mark_rule(color=MUTED, strokeWidth=0.8)
    return style.whole(
        style.mark_at(0),
        joined.encode(x=end, y2=alt.Y2("next:N")),
        drawn.mark_bar(size=15).encode(x=start, x2=alt.X2("end:Q"), color=alt.Color("colour:N", scale=None)),
        drawn.transform_filter("isValid(datum.low)")
        .mark_rule(color=INK, strokeWidth=1.4)
        .encode(x=low, x2=alt.X2("high:Q")),
        drawn.mark_text(align="left", dx=6).encode(x=edge, text=alt.Text("text:N")),
        width=width,
        height=len(steps) * max(_ROW_HEIGHT, 13 * style.lines_in(steps) + 6),
    )


def _title(gap: AdjustedGap) -> Message:
    if gap.judgement.verdict == "outside":
        return say("chart.adjusted.outside" + ".reverses" * (gap.pattern == "reverses"))
    return say(f"chart.adjusted.{gap.pattern}")
