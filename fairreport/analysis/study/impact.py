"""Impact ratios: each group's favourable rate over the highest."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from fairreport.analysis.study.counts import favourable
from fairreport.analysis.study.grouping import SMALLER, Grouping, whole_people
from fairreport.settings import Settings
from fairreport.stats import Array


def benchmark_of(grouping: Grouping, settings: Settings) -> int | None:
    """The group with the highest favourable rate.

    A small one's may be luck, so it serves only if no other can, or if a hiring rule asks for the highest of all.
    """
    (favoured, weight), people = favourable(grouping.weighted_counts[:SMALLER], settings.harm), grouping.sizes
    able = ~grouping.suppressed
    if grouping.scope.lists_small_groups:
        able = (weight > 0) & ~left_out(grouping, settings).astype(bool)
    elif not settings.hiring_profile:
        large = able & ~is_small(people)
        able = large if favoured[large].any() else able
    return highest(favoured, weight, people, grouping.names, able)


def highest(favoured: Array, weight: Array, people: Array, names: Sequence[str], able: Array) -> int | None:
    """Of the groups that a mask picks, the one with the highest rate, and of equals the largest."""
    groups = np.flatnonzero(able)
    rates = (favoured[groups] / weight[groups]).tolist()
    ranked = ((-rate, -people[group], names[group], group) for rate, group in zip(rates, groups.tolist(), strict=True))
    return min(ranked, default=(None,))[-1]


def left_out(grouping: Grouping, settings: Settings) -> Array:
    """Each group's reason for being left out of New York City's ratios, or None."""
    if not grouping.scope.lists_small_groups:
        return np.full(len(grouping.names), None)
    return left_out_by_part(grouping, settings, np.zeros(len(grouping.group_of), int), 1)[0]


def left_out_by_part(grouping: Grouping, settings: Settings, part_of: Array, parts: int) -> Array:
    """The same as parts × groups, where each cell is in one part, such as a job, which has its own 2%.

    A category that is left out takes its intersections with it.
    """
    tally = grouping.tally

    def reasons(names: Sequence[str], group_of: Array) -> Array:
        sizes = whole_people(totals_by_part(tally.people, group_of, len(names), part_of, parts)[:, :-1])
        given = np.array([settings.leave_out.get(name, settings.leave_out_small) for name in names], object)
        return np.where((sizes > 0) & (50 * sizes < sizes.sum(axis=1, keepdims=True)), given, np.array(None))

    found = reasons(grouping.names, grouping.group_of)
    for side, column in enumerate(() if grouping.single else grouping.columns):
        names = tally.labels[column]
        inherited = reasons(names, tally.codes[column])[:, [names.index(pair[side]) for pair in grouping.values]]
        found = np.where(found.astype(bool), found, inherited)
    return found


def totals_by_part(by_cell: Array, group_of: Array, groups: int, part_of: Array, parts: int) -> Array:
    """Parts × groups, with a last column for the people who are in no group."""
    totals = np.zeros((parts, groups + 1), by_cell.dtype)
    np.add.at(totals, (part_of, group_of), by_cell)
    return totals


def is_small(people: Array) -> Array:
    """A mask of the groups under 30 people, or under 2% of all."""
    return (people < 30) | (50 * people < people.sum())


def below_four_fifths(favoured: float, people: float, best_favoured: float, best_people: float) -> bool:
    """Exactly, since a ratio of just four-fifths is not under it."""
    counts = map(float, (favoured, people, best_favoured, best_people))
    top, bottom, best_top, best_bottom = (int(one) if one.is_integer() else Fraction(one) for one in counts)
    return 5 * top * best_bottom < 4 * best_top * bottom
