"""A quick proof that nothing leaks, for tables over so many kinds of cell that the search would take minutes.

Deal some people into `fewest` folds. If each fold's totals span everyone's, a sum of totals that is 0 for a whole fold
is 0 for everyone. So any other sum counts someone from every fold, which is too many people to be a leak.
"""

import numpy as np

from fairreport.stats import Array

_MOST_TOTALS = 2000
# The people that each total gives to a fold, if it is their smallest.
_DEALT = 6
# The matrices hold small whole numbers, so rounding leaves an eigenvalue of 0 far under this.
_NOT_ZERO = 1e-6


def cannot_leak(totals: Array, people: Array, fewest: int) -> bool:
    """The arguments are those of `leaks`. False proves nothing."""
    size = int(totals.max()) + 1
    if size > _MOST_TOTALS:
        return False
    generator, unseen = np.random.default_rng(0), None
    for fold in _folds(totals, people, fewest, generator):
        holds = np.zeros((len(fold), size + 1), np.float32)
        np.put_along_axis(holds, totals[fold], 1, axis=1)
        products = (holds.T @ holds)[:-1, :-1].astype(float)
        if unseen is None:
            values, vectors = np.linalg.eigh(products)
            unseen = vectors[:, values < _NOT_ZERO]
            rest = unseen @ unseen.T - _NOT_ZERO * np.eye(size)
            multipliers = np.append(unseen @ generator.normal(size=unseen.shape[1]), 0)
            counted = sum((multipliers.take(table) for table in totals.T), np.zeros(len(people)))
            if (np.abs(counted[people > 0]) > 1e-9).any():
                return False
        try:
            np.linalg.cholesky(products + rest)
        except np.linalg.LinAlgError:
            return False
    return True


def _folds(totals: Array, people: Array, fewest: int, generator: np.random.Generator) -> list[Array]:
    """Each fold's cells, with nobody in two folds. Each is dealt with its smallest total, or set of hidden rows."""
    least, owner = np.full(len(people), np.inf), np.zeros(len(people), np.int16)
    people = people.astype(float)
    for number, table in enumerate(totals.T):
        sizes = np.bincount(places := np.add(table, 1, dtype=np.intp), people).take(places)
        smaller = np.flatnonzero(sizes < least)
        least[smaller], owner[smaller] = sizes[smaller], np.where(table[smaller] < 0, -1 - number, table[smaller])
    order = generator.permutation(len(people))
    order = order[np.argsort(owner[order], kind="stable")]
    hand = np.repeat(order, np.minimum(people[order] + 1e-6, fewest).astype(np.intp))
    owners = owner[hand]
    # With few totals, more people cost little.
    most = fewest * max(_DEALT, 1000 // (int(totals.max()) + 2))
    hand = hand[np.arange(len(hand)) - np.searchsorted(owners, owners) < most]
    return [hand[fold::fewest] for fold in range(fewest)]
