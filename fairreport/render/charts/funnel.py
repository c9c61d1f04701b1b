"""The funnel: the share of each group that is still in at each stage."""

import altair as alt

from fairreport.render.charts import style
from fairreport.render.charts.lines import drawn_groups, line_colours, line_name
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.front.findings import level, stage_judgement
from fairreport.render.narrative.front.funnel import opening_step
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute

_BAR = 14


def funnel(report: Report, attribute: Attribute) -> style.Plot | None:
    audit, text, rows = report.audit, report.wording.text, list[style.Row]()
    groups = drawn_groups(report, attribute, [group.name for group in attribute.shown_groups])
    if not audit.stages or not groups:
        return None
    table: list[Cells] = []
    for name, stage in zip(audit.settings.stages, (None, *audit.stages), strict=True):
        reached = audit.reaching(stage, attribute.name) if stage else None
        behind = _left_behind(stage.attribute(attribute.name)) if stage else set()
        for group in groups:
            share = reached.group(group).measure("demographic_parity").value if reached else 1
            figure: Argument = m.Percent(share, 1 if stage else 0)
            figure = say("chart.funnel.outside", share=figure) if group in behind else figure
            where = {"stage": style.wrapped(name, 20), "group": line_name(report, attribute, group)}
            rows.append({**where, "value": share, "text": text(figure)})
            table.append({"stage": m.Verbatim(name), "group": m.Label(attribute.name, group), "rate": figure})
    colours, stages = line_colours(report, attribute, groups), list(dict.fromkeys(row["stage"] for row in rows))
    bars = style.base().encode(
        x=alt.X("value:Q", scale=alt.Scale(domain=[0, 1]), axis=style.percent_axis()),
        y=alt.Y("stage:N", scale=alt.Scale(domain=stages, paddingInner=0.22), title=None),
        yOffset=alt.YOffset("group:N", scale=alt.Scale(domain=list(colours), paddingInner=0.12)),
    )
    legend = alt.Legend(symbolType="square", symbolSize=120, symbolStrokeWidth=0, columns=2 if len(groups) > 3 else 3)
    fill = alt.Color("group:N", scale=alt.Scale(domain=list(colours), range=[*colours.values()]), legend=legend)
    chart = style.whole(
        bars.mark_bar().encode(color=fill),
        bars.mark_text(align="left", dx=4).encode(text=alt.Text("text:N")),
        width=style.panel_width(1, style.label_width(stages) + 70),
        height=len(stages) * max(_BAR * len(groups) + 12, 13 * style.lines_in(stages) + 6),
    )
    fewer = say("chart.funnel.some") if len(groups) < len(attribute.shown_groups) else None
    about = say("chart.funnel.about", column=m.Column(attribute.name)), fewer
    return style.Plot(chart, rows, table, _title(report, attribute), about)


def _left_behind(step: Attribute) -> set[str | None]:
    judgements = (comparison.criteria.demographic_parity for comparison, *_ in step.compared())
    return {one.worse_off for one in judgements if one.verdict == "outside"}


def _title(report: Report, attribute: Attribute) -> Message:
    audit, pair = report.audit, report.outline.pair
    stages = [stage.name for stage in audit.stages if _left_behind(stage.attribute(attribute.name))]
    if report.outline.void:
        return say("chart.funnel.void")
    if stages:
        code = "chart.funnel.one" if len(stages) == 1 else "chart.funnel.several"
        return say(code, stage=terms.stage(stages[0]), steps=m.Count(len(stages)))
    for found in report.outline.findings(attribute, "stage_gap"):
        if (judgement := stage_judgement(audit, found)) and judgement.verdict == "outside":
            stage = terms.stage(str(found.figures["stage"]))
            if "level" in found.figures:
                return say("chart.funnel.in_level", stage=stage, **level(found))
            return say(
                "chart.funnel.same_mix" if "column" in found.figures else "chart.funnel.tier",
                stage=stage,
                column=m.Column(str(found.figures.get("column"))),
            )
    if pair and pair.attribute is attribute and (step := opening_step(audit, pair)) and step.is_real:
        return say("chart.funnel.opens", stage=terms.stage(step.name))
    return say("chart.funnel.none")
