"""At which scores each group may be counted: in the sweep, and in its histogram, calibration and ROC curve.

All of a group's curves share one set of *edges*, with nobody or `min_group` people between each two. So no curve can be
set against another to make a smaller step. Then edges are dropped until no step can be had from other groups' curves.
"""

import bisect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.study.disclosure.rows import Rows, kinds_of
from fairreport.analysis.study.disclosure.subtraction import TooTangledError, leaks
from fairreport.inputs.arrays import examples_of, numbered
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally import Tally
from fairreport.stats import Array

# Past this it is better to show fewer edges than to go on searching.
_MOST_WORK = 200_000
# Only to write down this many terms takes longer than that search.
_MOST_TERMS = 2 * _MOST_WORK
# So many of a curve's roundest edges are held only to `min_group`.
_ROUNDEST = 24
# Shares of people, added up, can fall a hair short.
_SLACK = 1e-6


class Wish(NamedTuple):
    """The edges that one group's curves would use. An edge is the lowest score on its upper side.

    wanted, roundness: the edges and how round each is, the most wanted first.
    given: those at which a table already counts the group.
    """

    wanted: Array
    roundness: Array
    given: Array


class Chart(NamedTuple):
    """One attribute's groups. Where two charts' edges clash, the main one gives way last."""

    group_of: Array
    wishes: Mapping[int, Wish]
    is_main: bool


def spaced(ranks: Iterable[float], marks: list[Any], fewest: int) -> list[bool]:
    """Whether each rank in turn is one of the rising `marks`, or lies `fewest` from them all and so joins them."""
    taken = []
    for rank in ranks:
        at = bisect.bisect_left(marks, rank)
        is_new = marks[at] != rank
        taken.append(not is_new or min(rank - marks[at - 1], marks[at] - rank) > fewest - _SLACK)
        if is_new and taken[-1]:
            marks.insert(at, rank)
    return taken


class _Curve:
    """One group's edges, as ranks: the number of its people under each.

    marks: the ranks at which a reader can count the group, rising. Its steps lie between them.
    worth: the roundness of each mark that may still be dropped.
    unlisted: the marks that a table gives, but that no curve may use.
    fine: the fewest people in a step between the less round edges.
    closed: the first ranks of steps that the tables alone leave small, and that no curve divides.
    """

    def __init__(self, wish: Wish, is_main: bool, edges: Array, people: Array, fewest: int, fine: int) -> None:
        below = np.cumsum(people)
        self.wish, self.is_main, self.starts, self.size = wish, is_main, np.append(0, below[:-1]), below[-1].item()
        self.ranks, given = (below[np.searchsorted(edges, own)].tolist() for own in (wish.wanted, wish.given))
        self.unlisted = set(given).difference(np.compress(spaced(given, [0, self.size], fewest), given).tolist())
        fixed = {0, self.size, *given}
        self.marks = sorted(fixed)
        are_in = spaced(self.ranks[:_ROUNDEST], self.marks, fewest) + spaced(self.ranks[_ROUNDEST:], self.marks, fine)
        taken = zip(self.ranks, wish.roundness.tolist(), are_in, strict=True)
        self.worth = {rank: worth for rank, worth, is_in in reversed(list(taken)) if is_in and rank not in fixed}
        self.closed = set(np.compress(np.diff(self.marks) < fewest - _SLACK, self.marks[:-1]).tolist())

    def steps(self) -> Array:
        """The step that holds each band of scores, or -1."""
        step = np.searchsorted(self.marks[:-1], self.starts, side="right") - 1
        return np.where(np.isin(self.marks, list(self.closed))[step], -1, step)

    def drop(self, rank: int) -> None:
        del self.worth[rank]
        self.marks.remove(rank)

    def close(self, start: int) -> None:
        ends = {start, self.marks[self.marks.index(start) + 1]}
        self.closed.add(start)
        self.unlisted |= ends - {0, self.size}

    @property
    def shown(self) -> Array:
        return np.unique(self.wish.wanted[np.isin(self.ranks, list(set(self.marks) - self.unlisted))])


def shown_edges(tally: Tally, charts: Sequence[Chart], fewest: int) -> list[dict[int, Array]]:
    """For each chart, each group's wanted edges that can be shown, rising."""
    every = [wish for chart in charts for wish in chart.wishes.values()]
    edges = np.unique(np.concatenate([own for wish in every for own in (wish.wanted, wish.given)]))
    cells, bands, people = tally.scores.in_bands(edges, "by_head")
    width = len(edges) + 1

    def draw(chart: Chart) -> tuple[Array, dict[int, _Curve]]:
        place = np.zeros(max(chart.group_of.max(), *chart.wishes) + 2, np.int32)
        place[list(chart.wishes)] = np.add(list(chart.wishes), 1)
        own = place[chart.group_of]
        # Fine steps in several charts at once are slow to search, and the report draws only the main one's.
        fine, size = fewest if chart.is_main else fewest * (len(charts) + 1), (max(chart.wishes) + 2) * width
        rows = np.bincount((own * width)[cells] + bands, people, size).reshape(-1, width)[1:]
        wishes = chart.wishes.items()
        return own, {group: _Curve(wish, chart.is_main, edges, rows[group], fewest, fine) for group, wish in wishes}

    # In `drawn`, a cell has its group + 1, or 0 if that has no curve.
    drawn, curves = zip(*in_threads(draw, charts, len(tally.count)), strict=True)
    if len(charts) > 1:
        kind_of = numbered(drawn, (max(chart.wishes) + 2 for chart in charts))
        both, entry = np.unique(kind_of[cells] * width + bands, return_inverse=True)
        cells, bands = examples_of(kind_of)[both // width], (both % width).astype(np.int32)
        slots = np.array([(own * width)[cells] + bands for own in drawn])
        _thin(curves, slots, np.bincount(entry, people), width, fewest)
    return [{group: curve.shown for group, curve in own.items()} for own in curves]


def _thin(curves: Sequence[Mapping[int, _Curve]], slots: Array, people: Array, width: int, fewest: int) -> None:
    """Drop edges until nothing leaks.

    `slots` is charts × entries: (group + 1) × width + band. The entries of one kind of cell follow each other by band.
    """
    every = [curve for own in curves for curve in own.values()]
    while True:
        tables, steps = [], list[tuple[_Curve, int, int]]()
        for own in curves:
            row_of, first = np.full((max(own) + 2, width), -1, np.int32), len(steps)
            for group, curve in own.items():
                row_of[group + 1] = np.where((step := curve.steps()) < 0, -1, step + len(steps) - first)
                steps += [(curve, *ends) for ends in zip(curve.marks, curve.marks[1:], strict=False)]
            tables.append(Rows(row_of.ravel(), np.empty(len(steps) - first)))
        try:
            # The first entries alone are often too tangled. Their last may join the next, so it is never small.
            for end in (end for end in (_MOST_TERMS // 4, _MOST_TERMS) if 2 * end < len(people)):
                _joined(tables, slots[:, :end], np.append(people[: end - 1], np.inf), fewest)
            found = leaks(*kinds_of(*_joined(tables, slots, people, fewest))[:2], fewest, _MOST_WORK)
        except TooTangledError:
            _coarsen(every)
            continue
        if not found:
            return
        touched: set[int] = set()
        for leak in sorted(found, key=lambda leak: len(leak.multipliers)):
            if touched.isdisjoint(leak.multipliers):
                touched.update(_give_way(leak.multipliers, steps))


def _joined(by_slot: Sequence[Rows], slots: Array, people: Array, fewest: int) -> tuple[list[Rows], Array]:
    """The charts' rows and the people, with the neighbours joined that no chart tells apart. This needs no sort."""
    tables = [Rows(rows.take(slot), worth) for (rows, worth), slot in zip(by_slot, slots, strict=True)]
    is_new = np.ones(len(people), bool)
    is_new[1:] = np.logical_or.reduce([rows[1:] != rows[:-1] for rows, _ in tables])
    firsts = np.flatnonzero(is_new)
    merged = np.add.reduceat(people, firsts)
    terms = sum(np.count_nonzero((rows >= 0) & is_new) for rows, _ in tables)
    if terms > _MOST_TERMS and merged.min() < fewest - _SLACK:
        raise TooTangledError
    return [Rows(rows[firsts], worth) for rows, worth in tables], merged


def _coarsen(curves: Sequence[_Curve]) -> None:
    """Halve the other charts' edges; with none left, the main one's; and then close every step."""
    others = [curve for curve in curves if curve.worth and not curve.is_main] or [one for one in curves if one.worth]
    for curve in others:
        for rank in sorted(curve.worth, key=curve.worth.__getitem__)[: -(-len(curve.worth) // 2)]:
            curve.drop(rank)
    for curve in () if others else curves:
        for start in curve.marks[:-1]:
            curve.close(start)


def _give_way(multipliers: Mapping[int, int], steps: Sequence[tuple[_Curve, int, int]]) -> tuple[int, ...]:
    """Drop the least edge that a leak uses, or close a step if it uses only the tables'. Returns those steps."""
    used = [
        ((curve.is_main, curve.worth[end], curve.size, step), step)
        for step in {near for step in multipliers for near in (step - 1, step) if near >= 0}
        for curve, _, end in [steps[step]]
        if end in curve.worth and multipliers.get(step) != multipliers.get(step + 1)
    ]
    if used:
        curve, _, end = steps[step := min(used)[1]]
        curve.drop(end)
        return step, step + 1
    step = min(multipliers, key=lambda step: (steps[step][0].is_main, steps[step][0].size, step))
    steps[step][0].close(steps[step][1])
    return (step,)
