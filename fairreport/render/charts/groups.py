"""Charts of the groups' rates and means, and of their ratios to the reference."""

from itertools import product

import altair as alt

from fairreport.render.charts import titles
from fairreport.render.charts.dots import dot, dots, ratio_dots, verdict_dot
from fairreport.render.charts.style import RANGES, SHAPES, Plot, percent_axis, wrapped
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.sections import parts
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.tables import RateName


def selection(report: Report, attribute: Attribute) -> Plot | None:
    title = titles.spread(report.outline, attribute, "selection_rate", "selection_rate")
    return _rates(report, attribute, title, "chart.selection.about", "selection_rate")


def errors(report: Report, attribute: Attribute) -> Plot | None:
    hurts: RateName = "fpr" if report.audit.settings.harm else "fnr"
    title = titles.spread(report.outline, attribute, hurts, hurts)
    return _rates(report, attribute, title, "chart.errors.about", "fpr", "fnr")


def _rates(report: Report, attribute: Attribute, title: Message, about: str, *rates: RateName) -> Plot | None:
    groups, text, rows = [one for one in report.outline.notable(attribute) if one.rates], report.wording.text, []
    table: list[Cells] = []
    for rate, group in product(rates, groups):
        panel, label = m.Capital(terms.rate(rate)), m.Label(attribute.name, group.name)
        estimate, colour = getattr(group.rates, rate), report.colour(attribute, group.name)
        figure, span = m.Percent(estimate.value), terms.span(estimate, m.Percent)
        rows.append(dot(wrapped(text(panel), 76 // len(rates)), wrapped(text(label)), estimate, text(figure), colour))
        table.append({"measure": panel, "group": label, "rate": figure, "range": span})
    if len({row["panel"] for row in rows if row["value"] is not None}) < len(rates):
        return None
    top = min(1.0, 1.1 * max(row["high"] or 0 for row in rows))
    chart = dots(report, rows, alt.Scale(domain=[0, top], nice=False), percent_axis())
    return Plot(chart, rows, table, title, (say(about, column=m.Column(attribute.name)), RANGES))


def means(report: Report, attribute: Attribute) -> Plot | None:
    """Mean amounts, beside the mean outcomes where those are known."""
    text, rows = report.wording.text, []
    table: list[Cells] = []
    for panel, actual in ((say("heading.mean_amount"), False), (say("heading.mean_actual"), True)):
        for group in report.outline.notable(attribute):
            mean = group.amounts and (group.amounts.mean_actual if actual else group.mean_amount)
            if mean and mean.value is not None:
                label, figure = m.Label(attribute.name, group.name), m.Money(mean.value)
                where = wrapped(text(panel), 38), wrapped(text(label))
                rows.append(dot(*where, mean, text(figure), report.colour(attribute, group.name)))
                table.append({"measure": panel, "group": label, "average": figure, "range": terms.span(mean, m.Money)})
    if not rows:
        return None
    axis, title = alt.Axis(tickCount=4, title=None), titles.spread(report.outline, attribute, "selection_rate", "mean")
    if report.audit.settings.is_risk:
        axis, title = percent_axis(), titles.observed(report.outline, attribute)
    chart = dots(report, rows, alt.Scale(zero=True, padding=14, nice=False), axis)
    about = "chart.means.about.weighted" if report.audit.settings.exposure else "chart.means.about"
    return Plot(chart, rows, table, title, (say(about, column=m.Column(attribute.name)), RANGES))


def criteria(report: Report, attribute: Attribute) -> Plot | None:
    audit, text, shown, rows = report.audit, report.wording.text, report.outline.criteria, []
    table: list[Cells] = []
    groups = parts.compared(attribute, report.outline.notable(attribute, 6 if attribute.estimated else 12))
    for criterion, group, method in product(shown, groups, ("weighted", "regression") if attribute.estimated else [""]):
        panel, name = terms.heading(audit, criterion), m.Label(attribute.name, group.name)
        label = say(f"estimated.line.{method}", group=name) if method else name
        judgement = attribute.comparison(group.name).criteria[criterion]
        judgement = getattr(judgement, method, None) or judgement
        ratio = report.outline.judged(criterion, judgement)
        figure = say("chart.no_bound") if ratio.value is None and ratio.low is not None else m.Ratio(ratio.value)
        figure = figure if ratio is judgement.ratio else say("criteria.starred", ratio=figure)
        where = wrapped(text(panel), 56 // len(shown)), wrapped(text(label))
        rows.append(verdict_dot(*where, ratio, text(figure), judgement.verdict))
        cells: Cells = {"criterion": panel, "group": label, "ratio.alone": figure}
        table.append({**cells, "range": terms.span(ratio, m.Ratio), "result": m.Badge(judgement.verdict).words})
    if all(row["low"] is None for row in rows):
        return None
    about = say(f"chart.criteria.about.{audit.kind}", reference=m.Brief(attribute.name, str(attribute.reference)))
    title = titles.criteria(report.outline, attribute)
    return Plot(ratio_dots(report, rows, audit.settings.min_ratio), rows, table, title, (about, SHAPES))
