"""A model's criteria over time, for the site."""

from collections.abc import Sequence
from itertools import product

from fairreport.render.charts.lines import drawn_groups, line_colours, line_name, over_time
from fairreport.render.charts.style import Plot, Row, tolerance_band
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Column, Count, Label, Ratio, Verbatim, say
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Estimate
from fairreport.settings import Criterion


def history(report: Report, attribute: Attribute, audits: Sequence[tuple[str, Audit]]) -> Plot | None:
    """`audits` are dated, oldest first."""
    others = [group.name for group in attribute.shown_groups if group.name != attribute.reference]
    groups, text = drawn_groups(report, attribute, others, 3), report.wording.text
    rows: list[Row] = []
    table: list[Cells] = []
    for criterion in report.outline.criteria:
        panel = terms.heading(report.audit, criterion)
        for (date, audit), group in product(audits, groups):
            ratio, name = _ratio(audit, attribute, group, criterion), line_name(report, attribute, group)
            if ratio and ratio.value is not None and audit.kind == report.audit.kind:
                ends = {"y": ratio.value, "low": ratio.low, "high": ratio.high}
                drawn = {end: min(max(10 if value is None else value, 0.1), 10) for end, value in ends.items()}
                rows.append({"kind": "line", "panel": text(panel), "group": name, "date": date.split()[0]} | drawn)
                about: Cells = {"criterion": panel, "date": Verbatim(date), "group": Label(attribute.name, group)}
                table.append({**about, "ratio.alone": Ratio(ratio.value), "range": terms.span(ratio, Ratio)})
    if not rows:
        return None
    colours, band = line_colours(report, attribute, groups), tolerance_band("y", report.audit.settings.min_ratio)
    past = [one for _, audit in audits for one in audit.attributes if one.name == attribute.name]
    outside = Count(sum(one.verdict == "outside" for one in past))
    title = say("chart.history", column=Column(attribute.name), outside=outside, n=Count(len(audits)))
    subtitle = (
        say("chart.history.about", reference=Label(attribute.name, str(attribute.reference))),
        say("chart.history.references") if len({one.reference for one in past}) > 1 else None,
        say("estimated.history") if any(one.estimated for one in past) else None,
    )
    return Plot(over_time(report, rows, colours, behind=[band], columns=2), rows, table, title, subtitle)


def _ratio(audit: Audit, latest: Attribute, group: str, criterion: Criterion) -> Estimate | None:
    """The group over the latest audit's reference, if this audit compared the two either way round."""
    for attribute in (one for one in audit.attributes if one.name == latest.name):
        for comparison in attribute.comparisons:
            ratio = comparison.criteria[criterion].ratio
            if (comparison.group, attribute.reference) == (group, latest.reference):
                return ratio
            if (comparison.group, attribute.reference) == (latest.reference, group) and ratio.value:
                return ratio.inverted()
    return None
