"""One attribute's gaps on one criterion over time, for the site. It is narrow enough for a phone."""

from collections.abc import Iterator, Sequence
from functools import partial

from fairreport.render.charts.lines import over_time
from fairreport.render.charts.style import Plot, Row, log_y, tolerance_band, wrapped
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Cells
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import MOST_LINES
from fairreport.render.narrative.site.standing import Result
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Estimate, Verdict
from fairreport.settings import Criterion

_WIDTH = 290
# By a group and the one that it is set against, the ratio and its verdict at each date.
Series = dict[tuple[str, str], dict[str, tuple[Estimate, Verdict]]]


def history(report: Report, attribute: Attribute, criterion: Criterion, results: Sequence[Result]) -> Plot | None:
    """`results` are oldest first."""
    series, text = _series(attribute, criterion, results), report.wording.text
    pairs = list(_worth_drawing(report, attribute, series))
    if not pairs:
        return None
    rows: list[Row] = []
    table: list[Cells] = []
    colours, panel = {}, text(terms.heading(report.audit, criterion))
    for group, against in pairs[:MOST_LINES]:
        sides = m.sides(attribute.name, group, against, m.Label)
        label: Argument = say("chart.history.pair", **sides)
        colours[name := wrapped(text(label), 42)] = report.colour(attribute, group)
        for date, (ratio, verdict) in series[group, against].items():
            ends = {"y": ratio.value, "low": ratio.value if ratio.low is None else ratio.low, "high": ratio.high}
            ends["high"] = ratio.value if ratio.low is None else ratio.high
            drawn = {end: min(max(10 if value is None else value, 0.1), 10) for end, value in ends.items()}
            rows.append({"panel": panel, "group": name, "date": date, "outside": verdict == "outside"} | drawn)
            figures: Cells = {"ratio.alone": terms.ratio(ratio), "result": m.Badge(verdict, short=True)}
            table.append({"date": m.Day(date), "group": label, **figures})
    judged = {date for one in series.values() for date in one}
    outside = {date for one in series.values() for date, (_, verdict) in one.items() if verdict == "outside"}
    title = say(
        "chart.history" if outside else "chart.history.never",
        column=m.Column(attribute.name),
        outside=m.Count(len(outside)),
        n=m.Count(len(judged)),
    )
    subtitle = (
        say("chart.history.about", subject=terms.subject(report.audit, criterion)),
        say("chart.history.more", n=m.Count(len(pairs) - MOST_LINES)) if len(pairs) > MOST_LINES else None,
    )
    limit = report.audit.settings.min_ratio
    close = (0.67, 1.5) if all(0.4 < row[end] < 2.5 for row in rows for end in ("low", "high")) else ()
    ticks = [one for one in (0.1, 0.25, 0.5, 2, 4, 10, *close) if not 0.9 * limit < one < 1.1 / limit]
    y, band = (
        partial(log_y, ticks=sorted([*ticks, limit, 1, round(1 / limit, 2)]), padding=10),
        tolerance_band("y", limit),
    )
    chart = over_time(report, rows, colours, y, behind=[band], most_width=_WIDTH, legend_width=_WIDTH, height=160)
    return Plot(chart, rows, table, title, subtitle)


def _series(attribute: Attribute, criterion: Criterion, results: Sequence[Result]) -> Series:
    """Each pair stands as it does in the latest result, so that a change of reference does not flip its line."""
    series: Series = {}
    for result in reversed(results):
        gaps = [gap for gap in result.gaps if (gap.attribute, gap.criterion) == (attribute.name, criterion)]
        # Two groups that an audit set only against its reference still have a ratio, with no range or verdict.
        level = {gap.group: gap.ratio.value for gap in gaps if gap.against == gaps[0].against}
        for (group, against), points in series.items():
            if (one := level.get(group)) and (other := level.get(against)):
                points[result.date] = Estimate(value=one / other), "not_assessable"
        for gap in (gap for gap in gaps if gap.ratio.value is not None or gap.ratio.low is not None):
            ratio, pair = Estimate(**gap.ratio._asdict()), (gap.group, gap.against)
            pair, ratio = (pair[::-1], ratio.inverted()) if pair[::-1] in series else (pair, ratio)
            series.setdefault(pair, {})[result.date] = ratio, gap.verdict
    return series


def _worth_drawing(report: Report, attribute: Attribute, series: Series) -> Iterator[tuple[str, str]]:
    """Those that are outside now, then those that have been, then the other groups against the reference."""
    priority = {name: place for place, name in enumerate(report.outline.by_priority(attribute))}
    failed = {pair: [verdict == "outside" for _, verdict in one.values()] for pair, one in series.items()}

    def rank(pair: tuple[str, str]) -> tuple[bool, bool, bool, int]:
        return not failed[pair][0], not any(failed[pair]), pair[1] != attribute.reference, priority.get(pair[0], 999)

    told: set[str] = set()
    for pair in sorted(series, key=rank):
        # A group that is behind the reference is behind most others too, and one line says so.
        is_usual = pair[1] == attribute.reference
        if (is_usual and attribute.single) or (any(failed[pair]) and (is_usual or told.isdisjoint(pair))):
            told |= set(pair) - {str(attribute.reference)} if any(failed[pair]) else set()
            yield pair
