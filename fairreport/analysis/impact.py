"""Impact ratios: each group's favourable rate over the highest."""

from fractions import Fraction

import numpy as np

from fairreport.analysis.grouping import Grouping
from fairreport.inputs.tally import Array
from fairreport.settings import Settings


def benchmark_of(grouping: Grouping, favoured: Array, people: Array, settings: Settings) -> int | None:
    """The group with the highest favourable rate. A small one's may be luck, so it serves only if no other can."""
    if "nyc-ll144" in settings.profiles:
        able = (people > 0) & np.array([name not in settings.leave_out for name in grouping.names], bool)
    else:
        able = ~grouping.suppressed
        large = able & (people >= 30) & (50 * people >= people.sum())
        able = large if favoured[large].any() else able
    return min(
        np.flatnonzero(able).tolist(),
        key=lambda group: (-Fraction(int(favoured[group]), int(people[group])), -people[group], grouping.names[group]),
        default=None,
    )


def below_four_fifths(favoured: int, people: int, best_favoured: int, best_people: int) -> bool:
    return 5 * int(favoured) * int(best_people) < 4 * int(best_favoured) * int(people)
