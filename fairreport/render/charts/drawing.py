"""Give a chart its data, its look and its title, for a page or for the Python API."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
from altair.utils.schemapi import debug_mode
from babel import Locale
from babel.numbers import get_decimal_symbol, get_group_symbol

from fairreport.errors import InputError, nearest, shown
from fairreport.render.charts import ALL_CHARTS, AUDIT_CHARTS, COMPARISON_CHARTS, SEARCH_CHARTS
from fairreport.render.charts.style import CONFIG
from fairreport.render.narrative.document import TableBlock, table
from fairreport.render.narrative.messages import Capital, say
from fairreport.render.report import Report, report_of
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison

# Otherwise Altair would take each layer for a chart of its own, and give it data and a theme.
_NESTED = {"top_level": False, "data": None}


@dataclass(frozen=True)
class Drawing:
    """A chart as a Vega-Lite specification, with its title in words and its data as a table."""

    title: str
    subtitle: str
    spec: dict[str, Any]
    table: TableBlock | None


def drawing_of(report: Report, name: str, *subject: Any) -> Drawing | None:
    """None where the audit has nothing for this chart to show."""
    # Altair would check every object against its schema, which takes longer than drawing. The tests do check.
    with debug_mode(False):
        plot = ALL_CHARTS[name](report, *subject)
        if plot is None:
            return None
        spec = plot.chart.to_dict(validate=False, context=_NESTED)
    spec |= {
        "$schema": alt.SCHEMA_URL,
        "config": CONFIG | {"locale": {"number": _axis_symbols(report.wording.catalogue.locale)}},
        "datasets": {"rows": list(plot.rows)},
    }
    title, subtitle = Capital(plot.title), Capital(plot.subtitle)
    data = table(say("figure.data", title=title), plot.table, "data")
    text = report.wording.text
    return Drawing(text(title), text(subtitle), spec, data and replace(data, row_names=False))


def _axis_symbols(locale: Locale) -> dict[str, Any]:
    """Vega writes the numbers on an axis itself, from a d3-format locale."""
    separators = {"decimal": get_decimal_symbol(locale), "thousands": get_group_symbol(locale)}
    return separators | {"grouping": [3], "currency": ["", ""], "percent": locale.percent_formats[None].suffix[0]}


def titled_chart(result: Audit | ModelComparison, name: str, attribute: str | None) -> Any:
    report = report_of(result)
    names = AUDIT_CHARTS if isinstance(result, Audit) else SEARCH_CHARTS if result.search else COMPARISON_CHARTS
    if name not in names:
        raise InputError(f"There is no chart {shown(name)}. {nearest(name, names)}")
    subject = []
    if isinstance(result, Audit):
        default = report.outline.intersections[:1] if name == "intersection" else []
        subject = [result.attribute(attribute) if attribute else (*default, report.outline.main)[0]]
    drawing = drawing_of(report, name, *subject)
    if drawing is None:
        raise InputError(
            f"This audit has nothing for the chart {shown(name)} to show. docs/python.md says what each needs."
        )
    title = {"text": textwrap.wrap(drawing.title, 75), "subtitle": textwrap.wrap(drawing.subtitle, 105)}
    return alt.Chart.from_dict(drawing.spec | {"title": title, "background": "white"})
