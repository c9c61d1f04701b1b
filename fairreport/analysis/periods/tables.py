"""Each period's tables and verdict."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from fairreport.analysis.conclusions.checks import mostly_unrecorded
from fairreport.analysis.conclusions.verdict import attribute_verdict, audit_verdict
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.periods.checks import checked
from fairreport.analysis.periods.estimated import estimated_by_period
from fairreport.analysis.periods.parts import Part, PartTable, without_figures
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import RECORDED, SMALLER, Grouping
from fairreport.analysis.study.slices import Slices
from fairreport.analysis.tables import build_attribute, judged_pairs, prepared, table_of
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute, Period, PeriodAttribute, WhyNotJudged
from fairreport.results.checks import Check
from fairreport.results.tables import CRITERIA, Group, Judgement, Verdict
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import Interval

# The periods together have half of the whole's share of the 5%.
_SHARE = 2
# A period with under this share of the usual number of people is most often one that has only begun.
_THIN = 0.25
# An intersection's gap says more than that of one of its groups if it is this many times as wide.
FAR_WIDER = 1.5


@contextmanager
def _uncollected() -> Iterator[None]:
    """The results are thousands of small objects, all kept, which the garbage collector would walk again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_uncollected()
def audit_periods(study: Study, reading: Reading, wholes: Sequence[Attribute], checks: Sequence[Check]) -> list[Period]:
    if not study.periods:
        return []
    names, sliced = study.periods[0].names[:-2], {one.grouping.name: one for one in study.periods}
    people = np.bincount(study.tally.codes[str(study.settings.period)] + 1, study.tally.count, len(names) + 1)[1:]
    tests = period_tests(int(np.count_nonzero(people >= 2 * study.settings.min_group)))
    parts = [Part(study, chosen, tests) for chosen in np.eye(len(names), len(names) + 1, dtype=bool)]
    tables: list[list[PartTable]] = []
    for whole in wholes:
        slices = sliced[whole.name]
        if whole.estimated:
            tables.append(estimated_by_period(study, slices, parts))
            continue
        measured = [*prepared(_table(slices, part, place, slices.hidden) for place, part in enumerate(parts))]
        if whole.single or _tells_more(measured, wholes, tables):
            tables.append(_by_period(whole, slices, parts, measured))
    usual = float(np.median(people[people > 0] if people.any() else 0))
    thin = people < _THIN * usual
    periods = [
        _period(study, name, own, bool(is_thin), checks)
        if count or name not in reading.lost_in_period
        else Period(name=name, verdict="not_assessable", why_not="blank", thin=_lost(reading, name) < _THIN * usual)
        for name, count, is_thin, *own in zip(names, people, thin, *tables, strict=True)
    ]
    judged = [place for place, one in enumerate(periods) if not one.why_not]
    for place in {*judged[-1:], *[place for place in judged if not periods[place].has_only_begun][-1:]}:
        singles = [own[place].grouping for own in tables[: len(study.settings.groups)]]
        periods[place] = checked(periods[place], parts[place].study, singles, reading)
    return periods


def _lost(reading: Reading, period: str) -> int:
    return max(sum(by_group.values()) for by_group in reading.lost_in_period[period].values())


def period_tests(periods: int) -> int:
    return _SHARE * max(periods, 1)


def undated_share(study: Study) -> float | None:
    """Rounded, since the exact count would give that of the rows that are hidden."""
    tally, column = study.tally, study.settings.period
    undated = int(tally.count[tally.codes[column] == UNKNOWN].sum()) if column else 0
    return round(undated / int(tally.count.sum()), 2) if undated else None


def _table(slices: Slices, part: Part, place: int, suppressed: Array) -> MeasureTable:
    return table_of(part.study, part.grouping(slices.grouping, suppressed[:, place], slices.withheld_in(place)))


def _tells_more(
    cells: Sequence[MeasureTable], wholes: Sequence[Attribute], told: Sequence[Sequence[PartTable]]
) -> bool:
    """Whether a cell of this intersection is outside in some period, and neither of its groups accounts for that.

    A group does if it is outside, then or overall, is not within the limit then, and has a gap about as wide.
    """
    grouping, criteria = cells[0].grouping, cells[0].study.decisive

    def gaps(attributes: Iterable[Attribute]) -> list[tuple[tuple[str, str | None], Judgement]]:
        found = ((own.name, one.criteria[on]) for own in attributes for one, *_ in own.compared() for on in criteria)
        return [((name, gap.worse_off), gap) for name, gap in found if gap.verdict in ("outside", "inconclusive")]

    overall = {group for group, gap in gaps(wholes) if gap.verdict == "outside"}

    def is_news(place: int, row: int, cell: Interval) -> bool:
        groups = set(zip(grouping.columns, grouping.values[row], strict=True))
        return all(_is_far_wider(cell, gap.difference.value) for group, gap in wide[place] if group in groups)

    then = (gaps(one for own in period for one in (own.shown, own.full)) for period in zip(*told, strict=True))
    wide = [[(group, gap) for group, gap in own if gap.verdict == "outside" or group in overall] for own in then]
    judges = (table.judge for table in cells if not table.study.void)
    return any(judge and judge.any_outside(criteria, partial(is_news, place)) for place, judge in enumerate(judges))


def _is_far_wider(gap: Interval, other: float | None) -> bool:
    """And clearly so. `other` is None where its figures are withheld."""
    return other is not None and bool(abs(gap.value) > FAR_WIDER * abs(other) and max(gap.low, -gap.high) > abs(other))


def _by_period(
    whole: Attribute, slices: Slices, parts: Sequence[Part], tables: Sequence[MeasureTable]
) -> list[PartTable]:
    shown = [build_attribute(one, brief=True) for one in tables]
    # Any other pair that is outside somewhere is judged in every period, so that it can be followed.
    if pairs := _pairs_outside([whole, *shown]):
        shown = [
            one.model_copy(update={"pairs": judged_pairs(table, pairs, brief=True)})
            for one, table in zip(shown, tables, strict=True)
        ]
    small = (slices.sizes * ~slices.large).sum(axis=0) >= slices.grouping.scope.min_group
    # An intersection counts only where it is outside, which hiding its figures does not hide.
    hides = ((slices.hidden & slices.large).sum(axis=0) + small) * whole.single
    return [
        _with_hidden(shown[place], _table(slices, parts[place], place, ~slices.large))
        if hides[place]
        else PartTable(shown[place], shown[place], one.grouping)
        for place, one in enumerate(tables)
    ]


def _with_hidden(shown: Attribute, table: MeasureTable) -> PartTable:
    """The groups that are too small in this period are judged together. All that is stored is a verdict of outside."""
    grouping = replace(table.grouping, scope=replace(table.grouping.scope, pools_rest=True))
    full = build_attribute(replace(table, grouping=grouping))
    pool = full.smaller_groups
    pooled = [without_figures(one) for one in full.pairs if pool and pool.name in (one.group, one.against)]
    if pool and (outside := [one for one in pooled if one.is_outside]):
        row = Group(name=pool.name, values=(), suppressed=True)
        shown = shown.model_copy(update={"smaller_groups": row, "pairs": (*shown.pairs, *outside)})
    return PartTable(shown, full, grouping)


def other_pairs_outside(table: Attribute, criterion: Criterion) -> list[tuple[str, str]]:
    """The pairs without the reference that are outside the limit, if none with it is."""
    if any(one.criteria[criterion].verdict == "outside" for one in table.comparisons):
        return []
    return [(one.group, one.against) for one in table.pairs if one.criteria[criterion].verdict == "outside"]


def _pairs_outside(tables: Sequence[Attribute]) -> list[tuple[int, int]]:
    row = {group.name: place for place, group in enumerate(tables[0].groups) if not group.suppressed}
    pairs = (pair for table in tables for criterion in CRITERIA for pair in other_pairs_outside(table, criterion))
    return [(row[one], row[other]) for one, other in dict.fromkeys(pairs) if one in row and other in row]


def _period(study: Study, name: str, tables: Sequence[PartTable], thin: bool, checks: Sequence[Check]) -> Period:
    singles = [one for one in tables if one.full.single]
    if not any(one.grouping.everyone.judged_rows[:SMALLER].any() for one in singles):
        nobody = not any(one.grouping.everyone.tally.count.any() for one in singles)
        return Period(name=name, verdict="not_assessable", why_not="nobody" if nobody else "too_few", thin=thin)
    alike = _all_alike([one.shown for one in singles])
    attributes = tuple(PeriodAttribute.of(one.shown, _verdict(study, one, checks, alike)) for one in tables)
    verdict = audit_verdict(attributes)
    why_not = _why_not(study, [one.grouping for one in singles], alike) if verdict == "not_assessable" else None
    return Period(name=name, verdict=verdict, attributes=attributes, why_not=why_not, thin=thin)


def _all_alike(singles: Sequence[Attribute]) -> bool:
    """Whether everyone who is shown has the same decision, or the same amount."""
    rows = [row for one in singles for row in one.shown_groups]
    figures = {row.measure("demographic_parity").value for row in rows}
    varies = any(
        row.amounts.standard_deviation if row.amounts else 0 < (row.selected or 0) < (row.n or 0) for row in rows
    )
    return len(figures) == 1 and not varies


def _verdict(study: Study, table: PartTable, checks: Sequence[Check], alike: bool) -> Verdict:
    people = int(table.grouping.row_counts[RECORDED].sum()) + table.full.missing
    verdict = attribute_verdict(table.full, study.decisive, people, checks)
    if alike and verdict != "outside":
        return "not_assessable"
    return "inconclusive" if verdict == "within" and mostly_unrecorded(table.grouping) else verdict


def _why_not(study: Study, singles: Sequence[Grouping], alike: bool) -> WhyNotJudged:
    if study.void:
        return "other"
    if alike:
        return "same_decision"
    if all(np.count_nonzero(~one.suppressed) < 2 for one in singles):
        return "one_group"
    if all(one.reference is None or one.suppressed[one.reference] for one in singles):
        return "no_reference"
    return "other" if study.decisive == ("demographic_parity",) else "no_outcomes"
