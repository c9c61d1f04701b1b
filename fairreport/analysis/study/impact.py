"""Impact ratios: each group's favourable rate over the highest."""

from fractions import Fraction

import numpy as np

from fairreport.analysis.study.counts import favourable
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.settings import Settings
from fairreport.stats import Array


def benchmark_of(grouping: Grouping, settings: Settings) -> int | None:
    """The group with the highest favourable rate.

    A small one's may be luck, so it serves only if no other can, or if a hiring rule asks for the highest of all.
    """
    (favoured, weight), people = favourable(grouping.weighted_counts[:SMALLER], settings.harm), grouping.sizes
    able = ~grouping.suppressed
    if grouping.scope.lists_small_groups:
        able = (weight > 0) & np.array([name not in settings.leave_out for name in grouping.names], bool)
    elif not settings.hiring_profile:
        large = able & ~is_small(people)
        able = large if favoured[large].any() else able
    return min(
        np.flatnonzero(able).tolist(),
        key=lambda group: (
            -Fraction(favoured[group].item()) / Fraction(weight[group].item()),
            -people[group],
            grouping.names[group],
        ),
        default=None,
    )


def is_small(people: Array) -> Array:
    """A mask of the groups under 30 people, or under 2% of all."""
    return (people < 30) | (50 * people < people.sum())


def below_four_fifths(favoured: float, people: float, best_favoured: float, best_people: float) -> bool:
    """Exactly, since a ratio of just four-fifths is not under it."""
    top, bottom, best_top, best_bottom = (
        Fraction(float(one)) for one in (favoured, people, best_favoured, best_people)
    )
    return 5 * top * best_bottom < 4 * best_top * bottom
