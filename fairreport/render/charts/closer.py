"""Charts that look for where a gap comes from: intersections, strata, the shadow model, proxies and subgroups."""

from collections import Counter
from typing import Any

import altair as alt

from fairreport.render import numbers
from fairreport.render.charts.dots import dot, dots, ratio_dots, verdict_dot
from fairreport.render.charts.heat import heat
from fairreport.render.charts.style import Plot, mark_at, percent_axis, points_axis, wrapped
from fairreport.render.environment import plain
from fairreport.render.palette import INK, MUTED, REFERENCE, SERIES
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.strata import Stratification
from fairreport.results.tables import Estimate

_MOST_ROWS = 12
_MOST_COLUMNS = 6


def intersection(report: Report, attribute: Attribute) -> Plot | None:
    words, lead = report.words, report.outline.lead
    if len(attribute.columns) < 2 or all(group.measure(lead).value is None for group in attribute.groups):
        return None
    sides = []
    for place, column in enumerate(attribute.columns):
        people: Counter[str] = Counter()
        for group in attribute.shown_groups:
            people[group.values[place]] += group.n or 0
        sides.append((place, column, report.outline.notable(report.audit.attribute(column), _MOST_ROWS, list(people))))
    (down, down_column, downs), (across, across_column, acrosses) = sorted(sides, key=lambda side: -len(side[2]))
    cells = {(group.values[down], group.values[across]): group for group in attribute.groups}
    outside = {
        finding.group
        for finding in report.outline.findings(attribute, "gap", "withheld_gap")
        if finding.criterion == lead
    }
    panel, rows, table = plain(report.tell.question(lead)), [], []
    for one in downs:
        for other in acrosses[:_MOST_COLUMNS]:
            cell = cells.get((one.name, other.name))
            value = cell.measure(lead).value if cell else None
            text = "nobody" if cell is None else "suppressed" if cell.suppressed else words.measure(lead, value)
            text += (
                " ▲"
                if cell and cell.name in outside
                else " (reference)"
                if cell and cell.name == attribute.reference and len(acrosses) < 5
                else ""
            )
            names = words.label(down_column, one.name), words.label(across_column, other.name)
            place_of = {
                "panel": wrapped(panel, 70),
                "row": wrapped(names[0]),
                "column": wrapped(names[1], 70 // min(len(acrosses), _MOST_COLUMNS)),
            }
            rows.append(place_of | {"value": value, "text": text})
            table.append({"Group": " × ".join(names), "Figure": text})
    return Plot(heat(rows, None, scale_from_zero=False, row_height=26), rows, table) if rows else None


def strata(report: Report, attribute: Attribute, found: Stratification | None = None) -> Plot | None:
    """The gap inside each level, above the raw gap and the one with the mix held equal."""
    found, words = found or next(iter(attribute.strata), None), report.words
    gap = report.outline.stratified_gap(attribute, found) if found else None
    if found is None or gap is None:
        return None
    panel = f"{words.label(attribute.name, gap.group)} minus {words.label(attribute.name, gap.against)}"
    entries: list[tuple[str, Estimate, Any]] = [
        (words.label(found.column, level.name), judgement.difference, judgement.verdict)
        for level in report.outline.levels(found, gap, _MOST_ROWS)
        if level.reference == gap.against and (judgement := level.comparison(gap.group).criteria[gap.criterion])
    ]
    entries += [("All, as they are", gap.raw, None), ("All, with the same mix", gap.standardised, None)]
    rows, table = [], []
    for name, estimate, verdict in entries:
        if estimate.value is not None:
            text, where = words.gap(gap.criterion, estimate.value), (wrapped(panel, 70), wrapped(name))
            rows.append(
                verdict_dot(*where, estimate, text, verdict) if verdict else dot(*where, estimate, text, INK, "square")
            )
            span = f"{words.gap(gap.criterion, estimate.low)} to {words.gap(gap.criterion, estimate.high)}"
            table.append({"Level": name, "Gap": text, "Range": span})
    axis = alt.Axis(tickCount=6, title=None) if report.audit.kind == "amounts" else points_axis()
    return (
        Plot(dots(rows, alt.Scale(zero=True, padding=16, nice=False), axis, [mark_at(0)]), rows, table)
        if rows
        else None
    )


def shadow_model(report: Report, attribute: Attribute) -> Plot | None:
    model, words = attribute.shadow_model, report.words
    if model is None:
        return None
    linear, wanted = model.kind == "linear", {group.name for group in report.outline.notable(attribute)}
    panel = f"{'Difference from' if linear else 'Odds ratio to'} {words.label(attribute.name, str(model.reference))}"
    written, rows, table = words.money if linear else numbers.ratio, [], []
    for term in model.terms:
        estimate = term.difference or term.odds_ratio
        if term.group in wanted and estimate and estimate.value is not None:
            name, text = words.label(attribute.name, term.group), written(estimate.value)
            rows.append(dot(wrapped(panel, 70), wrapped(name), estimate, text, report.colour(attribute, term.group)))
            table.append({"Group": name, panel: text, "Range": f"{written(estimate.low)} to {written(estimate.high)}"})
    if not rows:
        return None
    scale, axis = alt.Scale(zero=True, padding=16, nice=False), alt.Axis(tickCount=6, title=None)
    return Plot(dots(rows, scale, axis, [mark_at(0)]) if linear else ratio_dots(rows, None), rows, table)


def proxies(report: Report, attribute: Attribute) -> Plot | None:
    found = attribute.proxies
    if found is None or found.auc is None:
        return None
    entries = [("All inputs together", found.auc, found.detected)]
    entries += [(report.words.column(one.name), one.strength, one.detected) for one in found.features[:8]]
    panel = "How well the inputs give the group away (AUC)"
    rows = [
        dot(
            panel,
            wrapped(name),
            Estimate(value=auc, low=0.5, high=auc),
            numbers.fixed(auc, 2, [0.6]),
            *(SERIES[0], "triangle-up") if proxy else (MUTED, "circle"),
        )
        for name, auc, proxy in entries
    ]
    table = [
        {"Input": name, "AUC": numbers.fixed(auc, 3), "Proxy": "yes" if proxy else "no"} for name, auc, proxy in entries
    ]
    scale = alt.Scale(domain=[min(0.45, *(auc for _, auc, _ in entries)), 1], nice=False)
    axis = alt.Axis(values=[0.5, 0.6, 0.8, 1], format="~g", title=None)
    return Plot(dots(rows, scale, axis, [mark_at(0.5)]), rows, table)


def subgroups(report: Report, attribute: Attribute) -> Plot | None:
    search = report.audit.subgroups
    if search is None or not search.found:
        return None
    amounts = search.measure == "actual_to_predicted"
    written, rows, table = numbers.fixed if amounts else numbers.percent, [], []
    for subgroup in search.found[:4]:
        name = plain(report.tell.conditions(subgroup))
        for panel, estimate, colour in (
            ("In the subgroup", subgroup.value, SERIES[0]),
            ("Everyone else", subgroup.against_value, REFERENCE),
        ):
            rows.append(dot(panel, wrapped(name, 46), estimate, written(estimate.value), colour))
        table.append(
            {
                "Subgroup": name,
                "Here": written(subgroup.value.value),
                "Elsewhere": written(subgroup.against_value.value),
            }
        )
    axis = alt.Axis(tickCount=4, title=None) if amounts else percent_axis()
    return Plot(dots(rows, alt.Scale(zero=True, padding=14, nice=False), axis), rows, table)
