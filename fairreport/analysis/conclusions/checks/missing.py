"""The people whom the groups' figures miss: those with no group, and those lost to a blank."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures import Rate
from fairreport.analysis.measures.limits import RateTolerance
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import POOLS, RECORDED, SMALLER, UNRECORDED, Grouping
from fairreport.inputs.reading import Reading
from fairreport.results.checks import Check
from fairreport.results.source import Lost
from fairreport.results.tables import CRITERIA, Finding, Judgement, Question
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide

# The share lost to blanks may differ by 10 points, and by any ratio.
_EVEN_LOSSES = RateTolerance(min_ratio=0, max_gap=0.1, max_smd=1, max_amount_gap=None, harm=True)


class _Loss(NamedTuple):
    """One group's people lost to blanks.

    `discreet`: the people who are left belong to a suppressed group, whose size must not follow from this row."""

    group: str
    people: int
    lost: int
    discreet: bool


def _share_unrecorded(grouping: Grouping) -> float:
    lacking, known = grouping.everyone.weighted_counts[[UNRECORDED, RECORDED]].sum(axis=1).tolist()
    return lacking / (lacking + known) if lacking else 0.0


def mostly_unrecorded(grouping: Grouping) -> bool:
    return _share_unrecorded(grouping) > 0.5


def groups_recorded(table: MeasureTable) -> Check:
    missing, recorded = (int(table.grouping.everyone.row_counts[row].sum()) for row in (UNRECORDED, RECORDED))
    figures: dict[str, Any] = {"unrecorded": missing, "people": missing + recorded}
    if table.study.tally.mass is not None and missing >= table.study.settings.min_group:
        figures["share"] = round(_share_unrecorded(table.grouping), 2)
    cause, judged = "mostly_unrecorded" if mostly_unrecorded(table.grouping) else None, _against_recorded(table)
    if asked := _main_questions(table.study, judged):
        question = max(asked, key=lambda one: judged[one].verdict == "outside")
        judgement = judged[question]
        figures |= {"criterion": question, **_values(table, question), "verdict": judgement.verdict}
        figures |= {"low": judgement.difference.low, "high": judgement.difference.high}
        cause = cause or ("treated_differently" if judgement.verdict == "outside" else None)
    return Check.ran("groups_recorded", table.grouping.name, cause, **figures)


def unrecorded_findings(table: MeasureTable) -> list[Finding]:
    """A gap that the check lets pass, but that would call for a review if those people were a group."""
    study, judged = table.study, _against_recorded(table)
    main, outside = _main_questions(study, judged), [name for name, one in judged.items() if one.verdict == "outside"]
    asked = outside or [question for question in main if judged[question].notable]
    if not asked or set(main) & set(outside):
        return []
    question = max(asked, key=lambda one: judged[one].affected or 0)
    judgement = judged[question]
    figures = {"complement": not outside and bool(judgement.complement_ratio), "affected": judgement.affected}
    figures |= _values(table, question)
    return [Finding(code="unrecorded_gap", attribute=table.grouping.name, criterion=question, figures=figures)]


def _against_recorded(table: MeasureTable) -> dict[Criterion, Judgement]:
    """The people with no group against everyone else, on each criterion that can be judged."""
    study, panel = table.study, table.panel
    pair = len(panel.names) + UNRECORDED, len(panel.names) + RECORDED
    if not panel.headcounts[UNRECORDED]:
        return {}
    judged = PairJudge(panel, pair[1], study.tolerance, len(study.settings.groups)).comparison(*pair).criteria
    return {criterion: judged[criterion] for criterion in CRITERIA if judged[criterion].p_value is not None}


def _main_questions(study: Study, judged: dict[Criterion, Judgement]) -> list[Criterion]:
    """Without outcomes for those people, their decisions can still be compared."""
    return [one for one in study.decisive if one in judged] or [one for one in judged if one == "demographic_parity"]


def _values(table: MeasureTable, question: Question) -> dict[str, float | None]:
    value, against_value = (table.rows[row].measure(question).value for row in (UNRECORDED, RECORDED))
    return {"value": value, "against_value": against_value}


def lost_by_group(study: Study, reading: Reading) -> Iterator[Lost]:
    """Where a group lost only a few, one attribute's rows alone: two would give those people's other attributes."""
    singles, fewest = study.singles, study.settings.min_group
    if any(0 < people < fewest for lost in reading.lost.values() for people in lost.values()):
        singles = [max(singles, key=lambda one: exclusions_even(study, reading, one).failed)]
    for grouping in singles:
        for group, people, lost, discreet in _losses(study, reading, grouping):
            size, pooled = None if discreet else people, group == grouping.row_names[SMALLER]
            yield Lost(attribute=grouping.name, group=group, people=size, lost=lost, pooled=pooled)


def _losses(study: Study, reading: Reading, grouping: Grouping) -> list[_Loss]:
    """For each group that kept or lost enough people to be shown. The rest are together, if they are enough."""
    if grouping.name not in reading.lost:
        return []
    fewest, lost, smaller = study.settings.min_group, reading.lost[grouping.name], grouping.row_names[SMALLER]
    # Those of a suppressed group may be set aside, and are still not lost to a blank.
    sizes = np.where(grouping.suppressed, grouping.everyone.counts.sum(axis=1), grouping.counts.sum(axis=1)).tolist()
    kept, rows = dict(zip(grouping.names, sizes, strict=True)), []
    shown = {name for name, suppressed in zip(grouping.names, grouping.suppressed, strict=True) if not suppressed}
    for name in dict.fromkeys([*kept, *sorted(filter(None, lost))]):
        left, gone = kept.get(name, 0), lost.get(name, 0)
        is_named = name in shown or gone >= fewest
        rows.append(_Loss(name if is_named else smaller, left + gone, gone, name not in shown and name in kept))
    pooled, rows = [row for row in rows if row.group == smaller], [row for row in rows if row.group != smaller]
    people, gone = sum(row.people for row in pooled), sum(row.lost for row in pooled)
    rows.append(_Loss(smaller, people, gone, any(row.discreet for row in rows)))
    gone = lost.get(None, 0)
    rows.append(_Loss(grouping.row_names[UNRECORDED], int(grouping.row_counts[UNRECORDED].sum()) + gone, gone, False))
    return [row for row in rows if row.people >= fewest]


def exclusions_even(study: Study, reading: Reading, grouping: Grouping) -> Check:
    """A row with no group and no decision is most often no person at all, so those are not compared."""
    attribute, losses = grouping.name, _losses(study, reading, grouping)
    rows = [row for row in losses if row.group != grouping.row_names[UNRECORDED]]
    total = sum(row.lost for row in losses)
    if len(rows) < 2:
        return Check.ran("exclusions_even", attribute, lost=total)
    lost, people = np.pad([(row.lost, row.people) for row in rows], ((0, len(POOLS)), (0, 0))).T
    weights = reading.lost_weight.get(attribute, {})
    if attribute in study.settings.probabilities:
        # The reader sets these against everyone's mean weight, since it shares out only the rows that were lost.
        means = divide(grouping.weighted_counts.sum(axis=1), grouping.row_counts.sum(axis=1))
        weights = {
            name: weights[name] / mean
            for name, mean in zip(grouping.names, means, strict=False)
            if name in weights and 0 < mean < np.inf
        }
    heavier = np.pad([weights.get(row.group, 1) for row in rows], (0, len(POOLS)))
    found = _unevenness(study, rows, people, divide(lost, people))
    if not found and reading.lost_weight:
        found = _unevenness(study, rows, people, divide(lost * heavier, lost * heavier + people - lost))
        found = {key: round(one, 2) if isinstance(one, float) else one for key, one in found.items()}
    return Check.ran("exclusions_even", attribute, "uneven" if found else None, lost=total, **found)


def _unevenness(study: Study, rows: Sequence[_Loss], people: Array, shares: Array) -> dict[str, Any]:
    """The figures of two groups that lost clearly different shares, if there are any."""
    # The rows that were lost have no cluster to go by, so a cluster's are taken to be lost together.
    sizes = people / study.tally.rows_a_cluster
    panel = Panel(
        questions=("predictive_equality",),
        names=(*(row.group for row in rows), *[""] * len(POOLS)),
        measure=Rate.of(np.nan_to_num(shares) * sizes, sizes),
        headcounts=people,
        ordinary=people > 0,
        published=(people > 0)[None],
        reason=lambda *_: "undefined",
    )
    judge = PairJudge(panel, int(np.argmax(people)), _EVEN_LOSSES, len(study.settings.groups))
    uneven = judge.real_and_beyond(0)
    if not uneven:
        return {}
    pairs = (sorted((trial.one, trial.other), key=shares.__getitem__) for trial in uneven)
    fewer, more = max(pairs, key=lambda pair: (shares[pair[1]] - shares[pair[0]]) * people[pair[1]])
    named = {"group": rows[more].group, "against": rows[fewer].group}
    sides = {"value": more, "against_value": fewer}
    return named | {key: None if rows[row].discreet else float(shares[row]) for key, row in sides.items()}
