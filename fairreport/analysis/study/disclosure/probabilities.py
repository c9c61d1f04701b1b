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
    stand_out = _uncovered(squares, people, fewest)
    if not stand_out.any():
        return False
    totals = np.sum([part.sum(axis=1) for part in shares], axis=0)[:, None]
    for part, rows in zip(shares, np.split(stand_out, np.cumsum([part.shape[1] for part in shares])), strict=False):
        for side, total in ((members, usual), (~members, 1 - usual)):
            own = part[np.ix_(side, rows)]
            own = np.where(own.any(axis=0), own, totals[side] + _ROUNDING)
            part[np.ix_(side, rows)] = own / own.sum(axis=0) * total
    return True


def level_out_mixes(shares: list[Array], heads: list[Array | None], published: Array, fewest: int) -> bool:
    """The same, for any sum or difference of the `published` masks' columns. Such people get everyone else's mean.

    They have a high leverage, and the mix that sets each furthest apart is the one that fits them by least squares.
    """
    people = [np.ones(part.shape[1]) if own is None else own for part, own in zip(shares, heads, strict=True)]
    for rows in (_GLANCE, None):
        glance = [(part[:, :rows], own[:rows]) for part, own in zip(shares, people, strict=True)]
        products = published @ sum(((part * own) @ part.T for part, own in glance), 0.0) @ published.T
        if np.linalg.eigvalsh(products)[0] > 2 * fewest:
            return False
    every, weight = np.hstack(shares), np.concatenate(people)
    columns = published @ every
    mixes = np.linalg.pinv(products, 1e-14, hermitian=True) @ columns
    leverage, stand_out = (mixes * columns).sum(axis=0), np.zeros(len(weight), bool)
    for mix in np.unique(mixes[:, leverage * (fewest - 1 + _COVER) > 1], axis=1).T:
        stand_out |= _uncovered((mix @ columns) ** 2, weight, fewest)
    if not stand_out.any() or stand_out.all():
        return False
    usual = np.average(every, axis=1, weights=weight * ~stand_out)[:, None]
    for part, own in zip(shares, np.split(stand_out, np.cumsum([part.shape[1] for part in shares])), strict=False):
        part[:, own] = usual
    return True


def _uncovered(squares: Array, people: Array, fewest: int) -> Array:
    """A mask of the largest squares, which those that are at least `fewest` - 1 people smaller do not hide."""
    order = np.argsort(squares)
    below, sums = (np.append(0, np.cumsum(one[order])) for one in (people, people * squares))
    ranked, cover = squares[order], np.interp(below[1:] - (fewest - 1), below, sums)
    return squares > max(ranked[cover >= _COVER * ranked].max(initial=0), _ROUNDING)
