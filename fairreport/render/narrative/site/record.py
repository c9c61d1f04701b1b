"""All that the site takes from one audit. Nothing that its report leaves out gets past here."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import advice
from fairreport.render.narrative.messages import say
from fairreport.render.narrative.outline import Outline
from fairreport.render.report import Report
from fairreport.results.attribute import Attribute, trend_of
from fairreport.results.tables import Estimate, Question, Verdict
from fairreport.settings import Criterion, Language


class Ends(NamedTuple):
    value: float | None
    low: float | None
    high: float | None


class Gap(NamedTuple):
    attribute: str
    group: str
    against: str
    criterion: Criterion
    verdict: Verdict
    ratio: Ends
    difference: Ends


class Point(NamedTuple):
    """One period's result. Without a date, it is the whole audit's."""

    date: str | None
    verdict: Verdict
    gaps: tuple[Gap, ...]


class MainGap(NamedTuple):
    """In words: two groups' figures and what they are of, or else only page one's headline."""

    about: str
    sides: tuple[str, ...] = ()
    ratio: str | None = None
    closeness: float = 1
    question: Question | None = None


@dataclass(frozen=True)
class Record:
    """
    date: the end of the data, or its last full period; failing that, the day that the settings give for the audit.
    scope: what was audited. Of two audits of one date and scope, the later replaces the earlier.
    measure: what the figures are of. Only gaps of one measure are compared.
    settings: each as JSON, or None if the report does not list them.
    since, directions: the audit's own conclusions about its periods. Each direction has the period of its last change.
    followed: in words, the measure that the trend is of, unless it is that of `main_gap`.
    stamps: those that a page or a PDF of this audit can bear.
    """

    name: str | None
    owner: str | None
    version: str | None
    marking: str | None
    date: str | None
    created: str
    scope: str
    measure: str
    settings: dict[str, str] | None
    used: int
    verdict: Verdict
    action: str
    is_cleared: bool
    attributes: dict[str, Verdict]
    main_gap: MainGap
    decisive: tuple[Criterion, ...]
    points: tuple[Point, ...]
    since: str | None
    directions: dict[str, str | None]
    followed: str | None
    is_estimated: bool
    is_migrated: bool
    is_whole: bool
    stamps: tuple[str, ...]
    language: Language


def record_of(report: Report, stamps: Sequence[str]) -> Record:
    audit, outline = report.audit, report.outline
    details, settings = audit.presentation.model, audit.settings
    periods = audit.periods if outline.shows("periods") else ()
    # That section has each period's verdict, but only some of its figures.
    points = [
        Point(one.name, one.verdict, tuple(_gaps(outline, one.attributes if outline.is_whole else ())))
        for one in periods
    ]
    trends = (one for one in audit.trends if periods and one.criterion in audit.decisive_criteria)
    directions = {one.direction: one.changed for one in sorted(trends, key=lambda one: one.changed or "")}
    main_gap, measures = _main_gap(report), audit.decisive_criteria
    if periods and (drift := _drift(outline)) and ("widening" not in directions or drift[0] == main_gap.question):
        measures, directions["widening"] = drift[:1], drift[1]
    subjects = m.Capital(say("site.gap.plain", subject=m.listed(terms.subject(audit, one) for one in measures)))
    full = [one for one in audit.periods if not one.has_only_begun]
    listed = {key: json.dumps(one, ensure_ascii=False, sort_keys=True) for key, one in settings.model_dump().items()}
    return Record(
        name=details.name,
        owner=details.owner if outline.shows("people") else None,
        version=details.version,
        marking=audit.presentation.marking,
        date=details.data_to or (full[-1].name if full else details.date or details.data_from),
        created=audit.provenance.created,
        scope=json.dumps([sorted(settings.groups), sorted(settings.where)]),
        measure=json.dumps([audit.kind, settings.positive_is, settings.is_risk]),
        settings=listed if outline.shows("appendix") else None,
        used=audit.rows.used,
        verdict=audit.verdict,
        action=report.wording.text(m.Capital(advice.action(audit, audit.recommendation.action))),
        is_cleared=audit.recommendation.action == "keep",
        attributes={one.name: one.verdict for one in audit.attributes if one.single},
        main_gap=main_gap,
        decisive=audit.decisive_criteria,
        points=tuple(points or [Point(None, audit.verdict, tuple(_gaps(outline, audit.attributes)))]),
        since=audit.outside_since,
        directions={str(name): changed for name, changed in directions.items()},
        followed=None if main_gap.question in (None, *measures) else report.wording.text(subjects),
        is_estimated=any(one.estimated for one in audit.attributes),
        is_migrated=bool(audit.provenance.migrated_from),
        is_whole=outline.is_whole,
        stamps=tuple(stamps),
        language=report.language,
    )


def _drift(outline: Outline) -> tuple[Criterion, str] | None:
    """A gap that has opened on another measure than the lead, with when: in the latest decisions, or on page one."""
    audit = outline.audit
    found = next((one for one in audit.findings if one.awaits_outcomes), outline.headline_finding)
    if found is None or found.criterion is None or found.criterion in audit.decisive_criteria:
        return None
    trend = trend_of(audit.trends, found)
    if trend and trend.direction == "widening":
        return found.criterion, str(trend.changed)
    return (found.criterion, (trend and trend.since) or str(found.figures["period"])) if found.awaits_outcomes else None


def _gaps(outline: Outline, tables: Sequence[Attribute]) -> Iterator[Gap]:
    def ends(estimate: Estimate) -> Ends:
        # Every digit of a ratio would give away the counts behind it.
        exact = estimate.value, estimate.low, estimate.high
        return Ends(*(exact if is_whole else (one and round(one, 4) for one in exact)))

    is_whole, has_appendix = outline.is_whole, outline.shows("appendix")
    for table in tables if outline.shows("criteria", "appendix") else ():
        if not (table.single or outline.shows("closer", "appendix")):
            continue
        for comparison, group, against in table.compared():
            if against != table.reference and not (has_appendix or comparison in outline.other_pairs(table)):
                continue
            for criterion in outline.criteria if table.single else outline.audit.decisive_criteria:
                judged = comparison.criteria[criterion]
                if judged.difference.value is not None:
                    figures = map(ends, (judged.ratio, judged.difference))
                    yield Gap(table.name, group, against, criterion, judged.verdict, *figures)


def _main_gap(report: Report) -> MainGap:
    """The latest period's widest gap if it is outside, and otherwise the one that page one tells of."""
    audit, outline, text = report.audit, report.outline, report.wording.text

    def told(
        attribute: str,
        asked: Question,
        values: dict[str, float],
        ratio: float | None,
        date: str | None,
        is_raw: bool = True,
    ) -> MainGap:
        sides = (
            say("site.gap.side", group=m.Label(attribute, name), figure=terms.figure(audit, asked, values[name], other))
            for name, other in zip(values, reversed(values.values()), strict=True)
        )
        code = "period" if date else "plain" if is_raw else "alike"
        about = text(m.Capital(say(f"site.gap.{code}", subject=terms.subject(audit, asked), date=m.Day(date or ""))))
        if ratio is None or not outline.shows("criteria", "appendix"):
            return MainGap(about, tuple(map(text, sides)), question=asked)
        return MainGap(about, tuple(map(text, sides)), text(m.Ratio(ratio)), round(_closeness(ratio), 3), asked)

    period, pair = audit.latest_period if outline.is_whole else None, outline.pair
    gaps = _gaps(outline, period.attributes) if period and audit.recommendation.check is None else ()
    outside = [one for one in gaps if one.verdict == "outside" and one.criterion in audit.decisive_criteria]
    if period and outside and not any(one.estimated for one in period.attributes):
        gap = min(outside, key=lambda one: (one.attribute not in audit.settings.groups, _closeness(one.ratio.value)))
        table = next(one for one in period.attributes if one.name == gap.attribute)
        values = {name: table.group(name).measure(gap.criterion).value or 0 for name in (gap.group, gap.against)}
        return told(gap.attribute, gap.criterion, values, gap.ratio.value, period.name)
    judgement = pair and pair.judgement
    # Figures that look harmless beside a verdict of outside would mislead, as would those that a check undermines.
    agrees = judgement and (judgement.verdict == "outside" or audit.verdict != "outside")
    if not (pair and judgement and agrees) or audit.recommendation.check is not None or pair.attribute.estimated:
        return MainGap(report.wording.sentences([report.page_one.headline]))
    values = dict(zip((pair.first.name, pair.second.name), pair.values, strict=True))
    ratio = judgement.ratio.value if outline.is_whole or (pair.is_raw and not pair.period) else None
    return told(pair.attribute.name, pair.question, values, ratio, pair.period, pair.is_raw)


def _closeness(ratio: float | None) -> float:
    """1 for no gap, and 0 for the widest, whichever group is ahead."""
    return min(ratio, 1 / ratio) if ratio and ratio > 0 else 0
