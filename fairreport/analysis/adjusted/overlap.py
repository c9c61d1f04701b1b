"""How many people an adjusted figure really rests on. Where a control nearly gives the group, that is very few."""

import math
from typing import NamedTuple

import numpy as np

from fairreport.analysis.adjusted.terms import ControlTerms
from fairreport.stats import Array
from fairreport.stats.sampling import PLENTY, in_effect


class Carriers(NamedTuple):
    """In effect: so many people, and so many independent ones or clusters of equal weight. Infinite for plenty."""

    people: float
    units: float


def pulls(terms: ControlTerms, contrast: Array) -> Array:
    """By row, the square of its pull on a least-squares contrast. A settled decision has none."""
    counted = terms.people.spread((terms.settled == 0) & (terms.group >= 0))
    return np.square(terms.matrix.times(terms.undecided_bread @ contrast)) * counted


def carriers(terms: ControlTerms, contrast: Array, fewest: int) -> Carriers:
    people, rows, direction = terms.people, terms.people.rows, terms.undecided_bread @ contrast
    slopes, steps = np.split(direction, [terms.constant])
    # No row pulls harder than this, which nearly always spares a pass over them.
    most = np.abs(terms.matrix.flags @ steps)[terms.group >= 0].max() + np.abs(slopes) @ people.furthest
    if contrast @ direction >= max(PLENTY, fewest) * most**2 * people.heaviest:
        return Carriers(math.inf, math.inf)
    pull = np.empty(len(people.order))
    pull[people.order] = pulls(terms, contrast)
    reach = rows.reach * pull if rows.cluster is None else np.bincount(rows.unit, rows.reach * pull)
    heads = rows.count if rows.share is None else rows.share
    return Carriers(in_effect(pull, heads), float((rows.mass @ pull) ** 2 / (reach @ reach)))
