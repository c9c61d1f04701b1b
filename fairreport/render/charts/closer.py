"""Charts that look for where a gap comes from: intersections, strata, the shadow model, proxies and subgroups."""

from collections import Counter
from functools import partial

import altair as alt

from fairreport.render.charts import titles
from fairreport.render.charts.dots import dot, dots, heat, ratio_dots, verdict_dot
from fairreport.render.charts.style import RANGES, SHAPES, Plot, mark_at, percent_axis, points_axis, wrapped
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.sections import parts
from fairreport.render.palette import INK, MUTED, REFERENCE, SERIES
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.features import PROXY, ShadowModel
from fairreport.results.strata import Stratification
from fairreport.results.tables import Estimate, Verdict

_MOST_ROWS = 12
_MOST_COLUMNS = 6
_MOST_SUBGROUPS = 4


def intersection(report: Report, attribute: Attribute) -> Plot | None:
    audit, outline, text, lead = report.audit, report.outline, report.wording.text, report.outline.lead
    if len(attribute.columns) < 2 or all(group.measure(lead).value is None for group in attribute.groups):
        return None
    sides = []
    for place, column in enumerate(attribute.columns):
        people: Counter[str] = Counter()
        for group in attribute.shown_groups:
            people[group.values[place]] += group.n or 0
        sides.append((place, column, outline.notable(audit.attribute(column), _MOST_ROWS, list(people))))
    (down, down_column, downs), (across, across_column, acrosses) = sorted(sides, key=lambda side: -len(side[2]))
    cells = {(group.values[down], group.values[across]): group for group in attribute.groups}
    outside = {one.group for one in outline.findings(attribute, "gap", "withheld_gap") if one.criterion == lead}
    panel, rows, table = wrapped(text(terms.question(audit, lead)), 70), [], []
    for one in downs:
        for other in acrosses[:_MOST_COLUMNS]:
            cell = cells.get((one.name, other.name))
            value = cell.measure(lead).value if cell else None
            figure = terms.measure(audit, lead, value)
            if cell is None or cell.suppressed:
                figure = say("chart.suppressed" if cell else "nobody")
            if cell and cell.name in outside:
                figure = (figure, m.Mark("outside"))
            elif cell and cell.name == attribute.reference and len(acrosses) < 5:
                figure = say("as_reference", text=figure)
            names = text(m.Label(down_column, one.name)), text(m.Label(across_column, other.name))
            where = {"row": wrapped(names[0]), "column": wrapped(names[1], 70 // min(len(acrosses), _MOST_COLUMNS))}
            rows.append(where | {"panel": panel, "value": value, "text": text(figure)})
            table.append({"group": m.Verbatim(" × ".join(names)), "figure": figure})
    if not rows:
        return None
    about = say(
        "chart.intersection.about",
        metric=terms.metric(audit, lead),
        columns=m.columns(attribute.columns),
        reference=m.Brief(attribute.name, str(attribute.reference)),
    )
    chart = heat(rows, None, scale_from_zero=False, row_height=26)
    drawn = (cells.get((one.name, other.name)) for one in downs for other in acrosses[:_MOST_COLUMNS])
    some = (
        say("chart.intersection.some")
        if sum(bool(one and one.n) for one in drawn) < len(attribute.shown_groups)
        else None
    )
    return Plot(chart, rows, table, titles.intersection(outline, attribute), (about, some))


def strata(report: Report, attribute: Attribute, found: Stratification | None = None) -> Plot | None:
    """The gap inside each level, above the raw gap and the one with the mix held equal."""
    found, audit, text = found or next(iter(attribute.strata), None), report.audit, report.wording.text
    gap = report.outline.stratified_gap(attribute, found) if found else None
    if found is None or gap is None:
        return None
    panel = say("chart.minus", **m.sides(attribute.name, gap.group, gap.against, m.Label))
    entries: list[tuple[Argument, Estimate, Verdict | None]] = [
        (m.Label(found.column, level.name), judgement.difference, judgement.verdict)
        for level in report.outline.levels(found, gap, _MOST_ROWS)
        if level.reference == gap.against and (judgement := level.comparison(gap.group).criteria[gap.criterion])
    ]
    entries += [(say("chart.strata.raw"), gap.raw, None), (say("chart.strata.standardised"), gap.standardised, None)]
    written, rows, table = partial(terms.gap, audit, gap.criterion), [], []
    for name, estimate, verdict in entries:
        if estimate.value is not None:
            mark = wrapped(text(panel), 70), wrapped(text(name)), estimate, text(written(estimate.value))
            rows.append(verdict_dot(*mark, verdict) if verdict else dot(*mark, INK, "square"))
            table.append({"level": name, "gap": written(estimate.value), "range": terms.span(estimate, written)})
    if not rows:
        return None
    axis = alt.Axis(tickCount=6, title=None) if audit.kind == "amounts" and not audit.in_per_cent else points_axis()
    chart = dots(report, rows, alt.Scale(zero=True, padding=16, nice=False), axis, [mark_at(0)])
    metric = terms.metric(audit, gap.criterion)
    about = say(f"chart.strata.about.{audit.kind}", metric=metric, column=m.Column(found.column))
    return Plot(chart, rows, table, parts.with_same_mix(found.column, gap), (about, SHAPES))


def shadow_model(report: Report, attribute: Attribute, model: ShadowModel | None = None) -> Plot | None:
    model, text = model or attribute.shadow_model, report.wording.text
    if model is None:
        return None
    linear, wanted = model.kind == "linear", {group.name for group in report.outline.notable(attribute)}
    panel = say(f"chart.shadow_model.{model.kind}", reference=m.Label(attribute.name, str(model.reference)))
    written, rows, table = m.Money if linear else m.Ratio, [], []
    for term in model.terms:
        estimate = term.difference or term.odds_ratio
        if term.group in wanted and estimate and estimate.value is not None:
            name, figure = m.Label(attribute.name, term.group), written(estimate.value)
            where = wrapped(text(panel), 70), wrapped(text(name))
            rows.append(dot(*where, estimate, text(figure), report.colour(attribute, term.group)))
            table.append({"group": name, panel: figure, "range": terms.span(estimate, written)})
    if not rows:
        return None
    scale, axis = alt.Scale(zero=True, padding=16, nice=False), alt.Axis(tickCount=6, title=None)
    axis = percent_axis() if report.audit.settings.is_risk else points_axis() if report.audit.in_per_cent else axis
    chart = dots(report, rows, scale, axis, [mark_at(0)]) if linear else ratio_dots(report, rows, None)
    target = findings.target(report.audit, model.target)
    about = say(f"chart.shadow_model.about.{'linear' if linear else model.target}", target=target)
    return Plot(chart, rows, table, titles.shadow_model(report.outline, attribute, model), (about, RANGES))


def proxies(report: Report, attribute: Attribute) -> Plot | None:
    found, text = attribute.proxies, report.wording.text
    if found is None or found.auc is None:
        return None
    entries: list[tuple[Argument, float, bool | None]] = [(say("chart.proxies.all"), found.auc, found.detected)]
    entries += [(m.Column(one.name), one.strength, one.detected) for one in found.features[:8]]
    panel, rows, table = text(say("chart.proxies.panel")), [], []
    for name, auc, proxy in entries:
        bar, look = Estimate(value=auc, low=0.5, high=auc), (SERIES[0], "triangle-up") if proxy else (MUTED, "circle")
        rows.append(dot(panel, wrapped(text(name)), bar, text(m.Fixed(auc, 2, (PROXY,))), *look))
        table.append({"input": name, "auc": m.Fixed(auc, 3), "proxy": say("chart.yes" if proxy else "chart.no")})
    scale = alt.Scale(domain=[min(0.45, *(auc for _, auc, _ in entries)), 1], nice=False)
    axis = alt.Axis(values=[0.5, 0.6, 0.8, 1], format="~g", title=None)
    about = say("chart.proxies.about", **m.sides(attribute.name, found.group, found.reference, m.Brief))
    return Plot(dots(report, rows, scale, axis, [mark_at(0.5)]), rows, table, titles.proxies(attribute, found), about)


def subgroups(report: Report, attribute: Attribute) -> Plot | None:
    search, text = report.audit.subgroups, report.wording.text
    if search is None or not search.found:
        return None
    is_ratio = search.measure == "actual_to_predicted"
    rows, table = [], []
    for subgroup in search.found[:_MOST_SUBGROUPS]:
        cells: dict[str, Argument] = {"subgroup": findings.conditions(subgroup)}
        sides = ("here", subgroup.value, SERIES[0]), ("elsewhere", subgroup.against_value, REFERENCE)
        for side, estimate, colour in sides:
            cells[side] = m.Fixed(estimate.value, 2) if is_ratio else m.Percent(estimate.value)
            where = text(say(f"chart.subgroups.{side}")), wrapped(text(cells["subgroup"]), 46)
            rows.append(dot(*where, estimate, text(cells[side]), colour))
        table.append(cells)
    axis = alt.Axis(tickCount=4, title=None) if is_ratio else percent_axis()
    chart = dots(report, rows, alt.Scale(zero=True, padding=14, nice=False), axis)
    code = "chart.subgroups.about.first" if len(search.found) > _MOST_SUBGROUPS else "chart.subgroups.about"
    about = say(code, measure=say(f"chart.subgroups.{search.measure}"))
    return Plot(chart, rows, table, say("chart.subgroups", n=m.Count(len(search.found))), (about, RANGES))
