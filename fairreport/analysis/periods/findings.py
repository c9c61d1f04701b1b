"""What the periods find that the whole does not: a gap that is new, has widened, or has come and gone."""

from collections.abc import Iterable, Iterator, Sequence

from fairreport.analysis.conclusions.findings import ranked, table_findings
from fairreport.analysis.periods.tables import FAR_WIDER
from fairreport.analysis.periods.waiting import is_news
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute, Period, Trend, latest_of, trend_of
from fairreport.results.tables import QUESTIONS, Finding, Question

_KEPT = ("value", "against_value", "p_value", "affected", "shortfall")


def period_findings(
    study: Study, periods: Sequence[Period], trends: Sequence[Trend], told: Sequence[Finding]
) -> list[Finding]:
    """For each group that is worse off, one finding. `told` has those about the whole, which need not be repeated."""
    latest, found = latest_of(periods), list[Finding]()
    said = {(one.attribute, one.worse_off, one.criterion) for one in told if one.is_outside}
    named: set[tuple[str, str | None]] = set()
    seen: set[tuple[str, str | None, Question]] = set()
    last: dict[tuple[object, ...], Finding] = {}
    for period in reversed(periods):
        for table in period.attributes:
            gaps = ((name, one.on(name)) for one, *_ in table.compared() for name in QUESTIONS)
            outside = {(table.name, gap.worse_off, name) for name, gap in gaps if gap and gap.verdict == "outside"}
            # Only the last period in which each is outside is told.
            for one in (
                _gaps(study, table, period is latest) if (period is latest and table.single) or outside - seen else ()
            ):
                key = one.attribute, one.worse_off, one.question, one.is_outside
                last[key] = last.get(key) or _placed(study, one, period, periods, trends)
            seen |= outside
    tables = {(period.name, table.name): table for period in periods for table in period.attributes}
    for one in sorted(last.values(), key=lambda one: (not one.is_outside, one.criterion not in study.decisive)):
        table, is_new = (
            tables[str(one.figures["period"]), one.attribute],
            (one.attribute, one.worse_off, one.criterion) not in said,
        )
        own = set(zip(table.columns, table.group(str(one.worse_off)).values, strict=False))
        # An intersection says nothing new where one of its own groups is named, or another of its cells, unless
        # its gap is far wider.
        parents = [other for other in (*told, *found) if other.is_outside or other.code == "period_gap"]
        echoes = not table.single and any(
            other.attribute == table.name or (other.attribute, other.worse_off) in own
            for other in parents
            if one.width <= FAR_WIDER * other.width or (other.attribute == table.name and other in found)
        )
        if (is_new or one.figures["widened"]) and (one.attribute, one.worse_off) not in named and not echoes:
            found.append(one)
            named.add((one.attribute, one.worse_off))
    named |= {(attribute, group) for attribute, group, criterion in said if criterion in study.decisive}
    main = (one for one in trends if one.attribute in study.settings.groups and one.criterion in study.decisive)
    widening = _widening(main, latest)
    return found + [one for one in widening if (one.attribute, one.worse_off) not in named]


def _gaps(study: Study, table: Attribute, is_latest: bool) -> Iterator[Finding]:
    """Those that are outside the limit; and in the latest period, also those that would call for a review."""
    for one in ranked(study, table_findings(study, table)):
        for_review = one.code in ("complement_gap", "near_limit") or one.figures.get("notable")
        if one.is_outside or one.code == "error_gap" or (is_latest and for_review and one.criterion in study.decisive):
            yield one


def _placed(study: Study, gap: Finding, period: Period, periods: Sequence[Period], trends: Sequence[Trend]) -> Finding:
    """`status` says what became of the gap: it is `current`, was shown to be `closed`, or is `unsettled`.

    `awaits_outcomes` marks a new gap in decisions, after the latest period that the lead criterion can judge.
    """
    tables = ((one, one.attribute(gap.attribute)) for one in periods if one.name > period.name)
    later = [
        (one, judgement.verdict)
        for one, table in tables
        if table and (judgement := table.judgement(str(gap.group), str(gap.against), gap.question))
    ]
    latest = latest_of(periods)
    closed = next((one.name for one, verdict in later if verdict == "within"), None)
    is_later = (latest is None or period.name > latest.name) and not closed
    is_current = (
        period is latest
        or is_later
        or (gap.criterion not in study.decisive and all(verdict == "not_assessable" for _, verdict in later))
    )
    trend = trend_of(trends, gap) if is_current else None
    was_within = any(one.verdict == "within" for one in periods if one.name < period.name)
    verdict = (
        "outside" if gap.is_outside or gap.code == "error_gap" else "inconclusive" if gap.code == "near_limit" else None
    )
    figures = {key: gap.figures[key] for key in _KEPT if key in gap.figures} | {
        "period": period.name,
        "status": "current" if is_current else "closed" if closed else "unsettled",
        "closed": None if is_current else closed,
        "verdict": verdict if is_current else None,
        "complement": gap.code == "complement_gap",
        "widened": bool(
            trend and trend.since and (trend.direction == "widening" or (trend.p_value is None and was_within))
        ),
    }
    waits = is_later and period.why_not == "no_outcomes" and gap.criterion == "demographic_parity"
    if waits and gap.is_outside and is_news(gap, period, periods, trend):
        figures |= {"awaits_outcomes": True, "widened": True}
    return gap.model_copy(update={"code": "period_gap", "figures": figures})


def _widening(trends: Iterable[Trend], latest: Period | None) -> Iterator[Finding]:
    """Small periods can each be inconclusive, while together they show that a gap has opened."""
    for trend in (one for one in trends if one.direction == "widening"):
        table = latest and latest.attribute(trend.attribute)
        judgement = table and table.judgement(trend.group, trend.against, trend.criterion)
        yield Finding(
            code="widening_gap",
            attribute=trend.attribute,
            group=trend.group,
            against=trend.against,
            worse_off=trend.worse_off,
            criterion=trend.criterion,
            figures={"period": trend.changed, "settled": bool(judgement and judgement.verdict == "within")},
        )


def recent_first(study: Study, findings: Sequence[Finding], trends: Sequence[Trend]) -> tuple[Finding, ...]:
    """A group's gap that has widened comes first. Any gap of the latest period comes before those that have eased."""
    order = list(findings)

    def gives_way(other: Finding, recent: Finding) -> bool:
        if other.criterion in study.decisive and recent.criterion not in study.decisive and not recent.awaits_outcomes:
            return False
        trend, is_single = trend_of(trends, other), recent.attribute in study.settings.groups
        overtakes = recent.figures["widened"] and (is_single or other.attribute == recent.attribute)
        return other is recent or bool(other.code != "period_gap" and (overtakes or (trend and trend.has_eased)))

    for recent in (one for one in findings if one.code == "period_gap" and one.is_outside):
        place = next((place for place, other in enumerate(order) if gives_way(other, recent)), 0)
        order.insert(place, order.pop(order.index(recent)))
    return tuple(order)
