"""Charts of the groups' rates and means, and of their ratios to the reference."""

import altair as alt

from fairreport.render import numbers
from fairreport.render.charts.dots import dot, dots, ratio_dots, verdict_dot
from fairreport.render.charts.style import Plot, percent_axis, wrapped
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.tables import RateName


def selection(report: Report, attribute: Attribute) -> Plot | None:
    return _rates(report, attribute, "selection_rate")


def errors(report: Report, attribute: Attribute) -> Plot | None:
    return _rates(report, attribute, "fpr", "fnr")


def _rates(report: Report, attribute: Attribute, *rates: RateName) -> Plot | None:
    rows, table = [], []
    for rate in rates:
        panel = report.text("terms", "rate", rate)
        for group in report.outline.notable(attribute):
            if group.rates:
                estimate, label = getattr(group.rates, rate), report.words.label(attribute.name, group.name)
                text = numbers.percent(estimate.value)
                heading = wrapped(panel, 76 // len(rates))
                rows.append(dot(heading, wrapped(label), estimate, text, report.colour(attribute, group.name)))
                table.append(
                    {"Measure": panel, "Group": label, "Rate": text, "Range": report.text("terms", "span", estimate)}
                )
    if len({row["panel"] for row in rows if row["value"] is not None}) < len(rates):
        return None
    top = min(1.0, 1.1 * max(row["high"] or 0 for row in rows))
    return Plot(dots(rows, alt.Scale(domain=[0, top], nice=False), percent_axis()), rows, table)


def means(report: Report, attribute: Attribute) -> Plot | None:
    """Mean amounts, beside the mean outcomes where those are known."""
    words, rows, table = report.words, [], []
    for panel, actual in ((f"Average {words.amount}", False), (f"Average actual {words.actual}", True)):
        for group in report.outline.notable(attribute):
            estimate = group.amounts and (group.amounts.mean_actual if actual else group.mean_amount)
            if estimate and estimate.value is not None:
                label, text = words.label(attribute.name, group.name), words.money(estimate.value)
                rows.append(
                    dot(wrapped(panel, 38), wrapped(label), estimate, text, report.colour(attribute, group.name))
                )
                span = f"{words.money(estimate.low)} to {words.money(estimate.high)}"
                table.append({"Measure": panel, "Group": label, "Average": text, "Range": span})
    axis = alt.Axis(tickCount=4, title=None)
    return Plot(dots(rows, alt.Scale(zero=True, padding=14, nice=False), axis), rows, table) if rows else None


def criteria(report: Report, attribute: Attribute) -> Plot | None:
    words, shown, rows, table = report.words, report.outline.criteria, [], []
    for criterion in shown:
        panel = report.text("terms", "name", criterion)
        for group in report.outline.notable(attribute):
            if group.name != attribute.reference and attribute.comparisons:
                judgement, label = (
                    attribute.comparison(group.name).criteria[criterion],
                    words.label(attribute.name, group.name),
                )
                ratio = report.outline.judged(criterion, judgement)
                text = "no bound" if ratio.value is None and ratio.low is not None else words.ratio(ratio.value)
                text += "" if ratio is judgement.ratio else "*"
                rows.append(
                    verdict_dot(wrapped(panel, 56 // len(shown)), wrapped(label), ratio, text, judgement.verdict)
                )
                result = report.text("terms", "verdict", judgement.verdict)
                table.append(
                    {
                        "Criterion": panel,
                        "Group": label,
                        "Ratio": text,
                        "Range": words.ratio_range(ratio),
                        "Result": result,
                    }
                )
    if all(row["low"] is None for row in rows):
        return None
    return Plot(ratio_dots(rows, report.audit.settings.min_ratio), rows, table)
