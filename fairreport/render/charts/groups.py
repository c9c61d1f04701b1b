"""Charts of the groups' rates and means, and of their ratios to the reference."""

from functools import partial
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
    some = titles.some_of(report.outline, len(groups), attribute)
    return Plot(chart, rows, table, title, (say(about, column=m.Column(attribute.name)), RANGES, some))


def others(report: Report, *attributes: Attribute) -> Plot | None:
    """The lead criterion's figure, for the attributes that have no finding."""
    audit, outline, text, rows = report.audit, report.outline, report.wording.text, []
    table: list[Cells] = []
    panel, most = wrapped(text(terms.question(audit, outline.lead)), 76), max(2, 8 // len(attributes))
    drawn = [(attribute, group) for attribute in attributes for group in outline.notable(attribute, most)]
    for attribute, group in drawn:
        estimate, written = group.measure(outline.lead), partial(terms.measure, audit, outline.lead)
        name, figure = m.Label(attribute.name, group.name), written(estimate.value)
        label = say("chart.others.group", column=m.Column(attribute.name), group=name) if attributes[1:] else name
        rows.append(dot(panel, wrapped(text(label)), estimate, text(figure), report.colour(attribute, group.name)))
        table.append({"group": label, "figure": figure, "range": terms.span(estimate, written)})
    # Two numbers need no chart, and an estimated group has two for each.
    if sum(row["value"] is not None for row in rows) < 3 or any(one.estimated for one in attributes):
        return None
    axis = percent_axis() if audit.kind == "decisions" else alt.Axis(tickCount=4, title=None)
    chart = dots(report, rows, alt.Scale(zero=True, padding=14, nice=False), axis)
    columns = m.columns(one.name for one in attributes)
    about = say("chart.others.about", metric=terms.metric(audit, outline.lead), columns=columns)
    title = say("chart.others.void" if outline.void else "chart.others")
    return Plot(chart, rows, table, title, (about, RANGES, titles.some_of(outline, len(drawn), *attributes)))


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
    axis = percent_axis() if report.audit.in_per_cent else axis
    if report.audit.settings.is_risk:
        axis, title = percent_axis(), titles.observed(report.outline, attribute)
    chart = dots(report, rows, alt.Scale(zero=True, padding=14, nice=False), axis)
    about = "chart.means.about.weighted" if report.audit.settings.exposure else "chart.means.about"
    some = titles.some_of(report.outline, len(report.outline.notable(attribute)), attribute)
    return Plot(chart, rows, table, title, (say(about, column=m.Column(attribute.name)), RANGES, some))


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
        # A name of one long word, as "Chancengleichheit" is, may take a little more room to stay whole.
        longest = min(68 // len(shown), max(map(len, text(panel).split())))
        where = wrapped(text(panel), max(56 // len(shown), longest)), wrapped(text(label))
        rows.append(verdict_dot(*where, ratio, text(figure), judgement.verdict))
        cells: Cells = {"criterion": panel, "group": label, "ratio.alone": figure}
        table.append({**cells, "range": terms.span(ratio, m.Ratio), "result": m.Badge(judgement.verdict).words})
    if all(row["low"] is None for row in rows):
        return None
    about = say(f"chart.criteria.about.{audit.kind}", reference=m.Brief(attribute.name, str(attribute.reference)))
    title = titles.criteria(report.outline, attribute)
    some = titles.some_of(report.outline, len(groups) + 1, attribute)
    return Plot(ratio_dots(report, rows, audit.settings.min_ratio), rows, table, title, (about, SHAPES, some))
