"""Search for subgroups that the model fails: grow trees on half of the people, and test their leaves on the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.features.error_rates import AmountErrorRate, ErrorRate
from fairreport.analysis.features.rows import BinnedColumn, DistinctRows, draw
from fairreport.analysis.features.subgroup_tests import SubgroupTests, Test
from fairreport.analysis.features.tree import Leaf, condition, members
from fairreport.analysis.scores.parts import stands_for
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import assessable
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.features import Subgroup, SubgroupSearch
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import divide, finite
from fairreport.stats.rounding import significant
from fairreport.stats.significance import ALPHA, holm

_FEWEST_IN_LEAF = 20


class Candidate(NamedTuple):
    """A leaf that looks like a failure. `inside` masks its rows, and `test` is what the second half must confirm."""

    leaf: Leaf
    inside: Array
    test: Test | None


def search_subgroups(study: Study, people: DistinctRows) -> SubgroupSearch:
    if not study.outcomes.usable:
        return SubgroupSearch(reason="too_few_outcomes" if study.settings.outcome else "no_outcome")
    columns, half = [*_group_columns(study, people), *people.binned], draw(people.count, 0.5, seed=2)
    if people.amount is None:
        measure, errors, checks = _mistakes(study, people, columns, half)
    else:
        # Amounts have no cut-off for a subgroup to redraw, so they need no checks.
        measure, errors, checks = "actual_to_predicted", _amount_errors(study, people), None
    rows = errors.rows
    first = half[rows]
    second = people.count[rows] - first
    about: dict[str, Any] = {"measure": measure, "columns": tuple(column.name for column in columns)}
    fewest, noise = max(study.settings.min_group, _FEWEST_IN_LEAF), errors.noise(first)
    if min(first.sum(), second.sum()) < 2 * fewest:
        return SubgroupSearch(**about, reason="too_few_to_search")
    if not noise > 0:
        return SubgroupSearch(**about, reason="constant_errors")

    tested = []
    for leaf, everyone, test in _candidates(people, columns, errors, checks, half):
        if check := errors.contrast(everyone[rows], second):
            p_value = max(check.p_value, test(everyone, people.count - half)) if test else check.p_value
            tested.append((leaf, everyone[rows], check._replace(p_value=p_value)))
    found = []
    corrected = holm(np.array([check.p_value for *_, check in tested]))
    for (leaf, inside, check), p_value in zip(tested, corrected.tolist(), strict=True):
        if check.worse and p_value < ALPHA:
            conditions = tuple(condition(columns[place], side) for place, side in leaf.items())
            named = [one.column for one in conditions if one.protected]
            # Exact totals could be subtracted from the tables, so these two are scaled up from the held-out half.
            found.append(
                Subgroup(
                    conditions=conditions,
                    attribute=named[0] if named else _most_unusual(columns, rows, inside, people.count[rows]),
                    n=check.n,
                    people=int(significant(2 * check.n, 2)),
                    value=Estimate.of(check.value),
                    against_value=Estimate.of(check.others),
                    ratio=finite(divide(check.value.value, check.others.value)),
                    affected=significant(2 * check.affected, 2),
                    p_value=p_value,
                )
            )
    found.sort(key=lambda subgroup: -subgroup.affected)
    halves = {"searched": int(first.sum()), "held_out": int(second.sum())}
    return SubgroupSearch(**about, **halves, tested=len(tested), found=tuple(found))


def _candidates(
    people: DistinctRows, columns: list[BinnedColumn], errors: ErrorRate, checks: SubgroupTests | None, half: Array
) -> list[Candidate]:
    """The leaves that look like failures in the first half. Of two that are mostly the same people, the clearer."""
    study, rows = errors.study, errors.rows
    fewest = max(study.settings.min_group, _FEWEST_IN_LEAF)
    first, ranked = half[rows], []
    for target in [*(checks.targets() if checks else ()), errors]:
        tree = target.tree(columns, half, fewest)
        for grown in filter(None, tree.leaves(target.rows[half[target.rows] > 0], {}) if tree.noise > 0 else ()):
            leaf = tree.trimmed(grown, target.rows, fewest // 2)
            inside = members(columns, leaf, slice(None))
            seen = errors.contrast(inside[rows], first)
            if not seen or not seen.worse or _is_hidden(study, people.cell[rows[inside[rows]]]):
                continue
            p_value, test = checks.clearest(inside) if checks else (0.0, None)
            if p_value < ALPHA:
                ranked.append((max(p_value, seen.p_value), Candidate(leaf, inside, test)))
    kept: list[Candidate] = []
    for _, one in sorted(ranked, key=lambda pair: pair[0]):
        own = half[one.inside].sum()
        if all(2 * half[one.inside & other.inside].sum() <= min(own, half[other.inside].sum()) for other in kept):
            kept.append(one)
    return kept


def _in_groups(study: Study, able: Callable[[Grouping], Array | bool]) -> Array:
    """The cells whose groups are all shown, and `able`."""
    singles = (one for one in study.groupings if one.single)
    return np.all([np.append(~one.suppressed & able(one), True)[one.group_of] for one in singles], axis=0)


def _weights(study: Study) -> Array:
    """By cell, how many people with the same groups and decision each one stands for; 0 if the outcome is unknown."""
    tally = study.tally
    known = tally.outcome != UNKNOWN
    if known.all():
        return known.astype(float)
    keys = np.column_stack([*(tally.codes[column] for column in study.settings.recorded), tally.decision])
    return known * stands_for(np.unique(keys, axis=0, return_inverse=True)[1].ravel(), tally.count, known)


def _mistakes(
    study: Study, people: DistinctRows, columns: list[BinnedColumn], half: Array
) -> tuple[str, ErrorRate, SubgroupTests]:
    """The mistake behind the lead criterion; where that names no one mistake, the one that hurts the person."""
    tally, weight = study.tally, _weights(study)[people.cell]
    searched = _in_groups(study, lambda grouping: assessable(grouping.counts, "tpr", study.outcomes))[people.cell]
    measures = {"predictive_equality": "fpr", "equal_opportunity": "fnr", "predictive_parity": "false_discovery_rate"}
    measure = measures.get(study.lead, "fpr" if study.settings.harm else "fnr")
    covered = {"fpr": tally.outcome == 0, "fnr": tally.outcome == 1, "false_discovery_rate": tally.decision == 1}
    rows = np.flatnonzero(searched & (weight > 0) & covered[measure][people.cell])
    wrong = (tally.outcome != tally.decision)[people.cell[rows]]
    checks = SubgroupTests(study, people, columns, searched, half, weight, positive=measure != "fnr")
    return measure, ErrorRate(study, rows, wrong * weight[rows], weight[rows]), checks


def _amount_errors(study: Study, people: DistinctRows) -> ErrorRate:
    assert people.actual is not None and people.amount is not None
    rows = np.flatnonzero((_in_groups(study, lambda _: True) & (study.tally.outcome != UNKNOWN))[people.cell])
    exposure = 1.0 if people.exposure is None else people.exposure[rows]
    return AmountErrorRate(study, rows, people.actual[rows] * exposure, people.amount[rows] * exposure)


def _group_columns(study: Study, people: DistinctRows) -> list[BinnedColumn]:
    """Only those in a suppressed group could give it a place in a condition, and they are not searched."""
    columns = []
    for grouping in (grouping for grouping in study.groupings if grouping.single):
        shown = np.flatnonzero(~grouping.suppressed)
        code = np.append(np.full(len(grouping.names), shown[0] if len(shown) else 0), len(shown) + 1)
        code[shown] = np.arange(len(shown))
        levels = tuple(grouping.names[group] for group in shown)
        columns.append(BinnedColumn(grouping.name, code[grouping.group_of][people.cell], levels=levels, protected=True))
    return columns


def _is_hidden(study: Study, cells: Array) -> bool:
    """Do these people all lie in cells that an intersection's table hides?"""
    cells = np.flatnonzero(np.bincount(cells))
    return any(np.append(one.suppressed, False)[one.group_of[cells]].all() for one in study.groupings)


def _most_unusual(columns: list[BinnedColumn], rows: Array, inside: Array, count: Array) -> str:
    def distance(column: BinnedColumn) -> float:
        here, everywhere = (np.bincount(column.codes[rows], people) for people in (count * inside, count))
        return float(np.abs(here / here.sum() - everywhere / everywhere.sum()).sum())

    return max((column for column in columns if column.protected), key=distance).name
