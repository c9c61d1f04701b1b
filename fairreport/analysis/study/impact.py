"""Impact ratios: each group's favourable rate over the highest."""

from fractions import Fraction

import numpy as np

from fairreport.analysis.study.counts import favourable
from fairreport.analysis.study.grouping import Grouping
from fairreport.settings import Settings
from fairreport.stats import Array


def benchmark_of(grouping: Grouping, settings: Settings) -> int | None:
    """The group with the highest favourable rate.

    A small one's may be luck, so it serves only if no other can, or if a hiring rule asks for the highest of all.
    """
    favoured, people = favourable(grouping.counts, settings.harm)
    able = ~grouping.suppressed
    if grouping.scope.lists_small_groups:
        able = (people > 0) & np.array([name not in settings.leave_out for name in grouping.names], bool)
    elif not settings.hiring_profile:
        large = able & ~is_small(people)
        able = large if favoured[large].any() else able
    return min(
        np.flatnonzero(able).tolist(),
        key=lambda group: (-Fraction(int(favoured[group]), int(people[group])), -people[group], grouping.names[group]),
        default=None,
    )


def is_small(people: Array) -> Array:
    """A mask of the groups under 30 people, or under 2% of all."""
    return (people < 30) | (50 * people < people.sum())


def below_four_fifths(favoured: int, people: int, best_favoured: int, best_people: int) -> bool:
    return 5 * int(favoured) * int(best_people) < 4 * int(best_favoured) * int(people)
