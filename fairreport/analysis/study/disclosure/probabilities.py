"""The few people whose probability of being in a group sets them apart from everyone else.

A group's weighted total, less its usual share of everyone's, would be theirs alone. So they get the usual probability.
"""

import numpy as np

from fairreport.stats import Array

_GLANCE = 4000
# The others hide someone if their squared deviations add up to this share of that person's.
_COVER = 0.1
_ROUNDING = 1e-18


def level_out(shares: list[Array], heads: list[Array | None], members: Array, fewest: int) -> bool:
    """In place, for the groups that a mask takes together. `shares` are groups × rows, in parts. Did any change?"""

    def column(rows: int | None) -> tuple[Array, Array]:
        values = [members @ part[:, :rows] for part in shares]
        people = [np.ones(len(one)) if own is None else own[:rows] for one, own in zip(values, heads, strict=True)]
        return np.concatenate(values), np.concatenate(people)

    values, people = column(_GLANCE)
    if not people.sum():
        return False
    # A glance nearly always finds cover enough for anyone, which spares a pass over the rest.
    squares = (values - np.average(values, weights=people)) ** 2
    if people @ squares > fewest * squares.max() + _COVER:
        return False
    values, people = column(None)
    order = np.argsort(values)
    usual = values[order[np.searchsorted(np.cumsum(people[order]), people.sum() / 2)]]
    squares = (values - usual) ** 2
    ranked, cover = _cover(squares, people, fewest)
    stand_out = squares > max(ranked[cover >= _COVER * ranked].max(initial=0), _ROUNDING)
    if not stand_out.any():
        return False
    totals = np.sum([part.sum(axis=1) for part in shares], axis=0)[:, None]
    for part, rows in zip(shares, np.split(stand_out, np.cumsum([part.shape[1] for part in shares])), strict=False):
        for side, total in ((members, usual), (~members, 1 - usual)):
            own = part[np.ix_(side, rows)]
            own = np.where(own.any(axis=0), own, totals[side] + _ROUNDING)
            part[np.ix_(side, rows)] = own / own.sum(axis=0) * total
    return True


def _cover(squares: Array, people: Array, fewest: int) -> tuple[Array, Array]:
    """The squares from the largest; and for each, the sum of those that are at least `fewest` - 1 people smaller."""
    order = np.argsort(squares)
    below, sums = (np.append(0, np.cumsum(one[order])) for one in (people, people * squares))
    return squares[order][::-1], np.interp(below[1:] - (fewest - 1), below, sums)[::-1]
