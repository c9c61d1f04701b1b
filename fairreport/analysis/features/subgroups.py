"""Search for subgroups that the model fails: grow a tree on half of the people, and test its leaves on the rest."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.amounts import Means, beyond_band
from fairreport.analysis.counts import assessable
from fairreport.analysis.features.people import Binned, People, draw
from fairreport.analysis.features.tree import Tree, condition, members
from fairreport.analysis.intervals import Interval, finite, wilson
from fairreport.analysis.pooling import two_sided
from fairreport.analysis.rates import NO_OUTCOME
from fairreport.analysis.rounding import significant
from fairreport.analysis.significance import ALPHA, fisher, holm
from fairreport.analysis.study import Study
from fairreport.inputs.tally import UNKNOWN, Array
from fairreport.results.features import Subgroup, SubgroupSearch

_FEWEST_IN_LEAF = 20


class Contrast(NamedTuple):
    """A leaf against everyone else, in one half. `worse` says that it is worse off, by more than the limit."""

    n: int
    value: Interval
    others: Interval
    p_value: float
    worse: bool
    affected: float


@dataclass(frozen=True)
class Errors:
    """The measure, as a ratio of sums: each person in these `rows` adds `top` above the line, and `bottom` below."""

    study: Study
    rows: Array
    top: Array
    bottom: Array

    def noise(self, count: Array) -> float:
        below = (count * self.bottom).sum()
        if not below > 0:
            return 0.0
        return float((count * (self.top - self.bottom * (count * self.top).sum() / below) ** 2).sum() / below)

    def contrast(self, inside: Array, count: Array) -> Contrast | None:
        def sums(by_row: Array | float) -> Array:
            return np.bincount(~inside, count * by_row, 2)

        people, top, bottom = sums(1), sums(self.top), sums(self.bottom)
        if people.min() < max(self.study.settings.min_group, 2) or not bottom.min() > 0:
            return None
        if self.study.amounts:
            means = Means.of(
                top, bottom, (sums(self.top**2), sums(self.top * self.bottom), sums(self.bottom**2)), people
            )
            both, gap = means.interval(), means.value[0] - means.value[1]
            # A leaf that happens to have no large claim looks certain by its own variance, so everyone's is a floor.
            variance = np.maximum(means.variance, self.noise(count) / bottom).sum()
            p_value = two_sided(gap / math.sqrt(variance)) if variance > 0 else 1.0
            lower, higher = sorted(means.value)
            wide = higher > 0 and beyond_band(lower, higher, self.study.tolerance.min_ratio)
            worse = wide and (gap < 0) == self.study.settings.harm
        else:
            table = int(top[0]), int(people[0]), int(top[1]), int(people[1])
            both, p_value = wilson(top, people), fisher(*table)
            gap = both.value[0] - both.value[1]
            worse = gap > 0 and self.study.tolerance.exceeded("predictive_equality", *table)
        return Contrast(int(people[0]), both.at(0), both.at(1), p_value, bool(worse), float(abs(gap) * bottom[0]))


def search_subgroups(study: Study, people: People) -> SubgroupSearch:
    if not study.outcomes.usable:
        return SubgroupSearch(reason="too few outcomes are known" if study.settings.outcome else NO_OUTCOME)
    measure, errors = _errors(study, people)
    columns, rows = [*_group_columns(study, people), *people.binned], errors.rows
    first = draw(people.count, 0.5, seed=2)[rows]
    second = people.count[rows] - first
    about: dict[str, Any] = {"measure": measure, "columns": tuple(column.name for column in columns)}
    fewest, noise = max(study.settings.min_group, _FEWEST_IN_LEAF), errors.noise(first)
    if min(first.sum(), second.sum()) < 2 * fewest:
        return SubgroupSearch(**about, reason="there are too few people to search")
    if not noise > 0:
        return SubgroupSearch(**about, reason="the errors do not vary from person to person")

    def by_row(values: Array) -> Array:
        spread = np.zeros(len(people.count))
        spread[rows] = values * first
        return spread

    tree = Tree(columns, by_row(errors.top), by_row(errors.bottom), by_row(np.ones(len(rows))), noise, fewest)
    tested = []
    for grown in filter(None, tree.leaves(rows[first > 0], {})):
        leaf = tree.trimmed(grown, rows, fewest // 2)
        inside = members(columns, leaf, rows)
        seen = errors.contrast(inside, first)
        if not seen or not seen.worse or _is_hidden(study, people.cell[rows[inside]]):
            continue
        if check := errors.contrast(inside, second):
            tested.append((leaf, inside, check))
    found = []
    corrected = holm(np.array([check.p_value for *_, check in tested]))
    for (leaf, inside, check), p_value in zip(tested, corrected.tolist(), strict=True):
        if check.worse and p_value < ALPHA:
            conditions = tuple(condition(columns[place], side) for place, side in leaf.items())
            named = [one.column for one in conditions if one.protected]
            ratio = check.value.value / check.others.value if check.others.value else math.nan
            # Exact totals could be subtracted from the tables, so these two are scaled up from the held-out half.
            found.append(
                Subgroup(
                    conditions=conditions,
                    attribute=named[0] if named else _most_unusual(columns, rows, inside, people.count[rows]),
                    n=check.n,
                    people=int(significant(2 * check.n, 2)),
                    value=check.value.estimate(),
                    against_value=check.others.estimate(),
                    ratio=finite(ratio),
                    affected=significant(2 * check.affected, 2),
                    p_value=p_value,
                )
            )
    found.sort(key=lambda subgroup: -subgroup.affected)
    halves = {"searched": int(first.sum()), "held_out": int(second.sum())}
    return SubgroupSearch(**about, **halves, tested=len(tested), found=tuple(found))


def _errors(study: Study, people: People) -> tuple[str, Errors]:
    """The mistake behind the lead criterion; where that names no one mistake, the one that hurts the person."""
    tally = study.tally
    cells = tally.outcome != UNKNOWN
    for grouping in (grouping for grouping in study.groupings if grouping.single):
        able = ~grouping.suppressed & (study.amounts | assessable(grouping.counts, "tpr", study.outcomes))
        cells &= np.append(able, True)[grouping.group_of]
    if study.amounts:
        assert people.actual is not None and people.amount is not None
        rows = np.flatnonzero(cells[people.cell])
        exposure = 1.0 if people.exposure is None else people.exposure[rows]
        return "actual_to_predicted", Errors(
            study, rows, people.actual[rows] * exposure, people.amount[rows] * exposure
        )
    measures = {"predictive_equality": "fpr", "equal_opportunity": "fnr", "predictive_parity": "false_discovery_rate"}
    measure = measures.get(study.lead, "fpr" if study.settings.harm else "fnr")
    covered = {"fpr": tally.outcome == 0, "fnr": tally.outcome == 1, "false_discovery_rate": tally.decision == 1}
    rows = np.flatnonzero((cells & covered[measure])[people.cell])
    wrong = (tally.outcome != tally.decision)[people.cell[rows]]
    return measure, Errors(study, rows, wrong.astype(float), np.ones(len(rows)))


def _group_columns(study: Study, people: People) -> list[Binned]:
    """Only those in a suppressed group could give it a place in a condition, and they are not searched."""
    columns = []
    for grouping in (grouping for grouping in study.groupings if grouping.single):
        shown = np.flatnonzero(~grouping.suppressed)
        code = np.append(np.full(len(grouping.names), shown[0] if len(shown) else 0), len(shown) + 1)
        code[shown] = np.arange(len(shown))
        levels = tuple(grouping.names[group] for group in shown)
        columns.append(Binned(grouping.name, code[grouping.group_of][people.cell], levels=levels, protected=True))
    return columns


def _is_hidden(study: Study, cells: Array) -> bool:
    """Do these people all lie in cells that an intersection's table hides?"""
    cells = np.flatnonzero(np.bincount(cells))
    return any(np.append(one.suppressed, False)[one.group_of[cells]].all() for one in study.groupings)


def _most_unusual(columns: list[Binned], rows: Array, inside: Array, count: Array) -> str:
    def distance(column: Binned) -> float:
        here, everywhere = (np.bincount(column.codes[rows], people) for people in (count * inside, count))
        return float(np.abs(here / here.sum() - everywhere / everywhere.sum()).sum())

    return max((column for column in columns if column.protected), key=distance).name
