"""Refuse an input that is a protected attribute under another name. One that only follows it closely is a proxy."""

import re

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fairreport.designs.columns import is_number
from fairreport.designs.training_data import TrainingData
from fairreport.errors import InputError, shown
from fairreport.settings import Config
from fairreport.stats import Array

# A copy leaves no more than this share of the mistakes that always guessing the commonest value would make.
_MISMATCHES = 0.04
# With fewer people behind a match, it could be chance.
_ENOUGH = 20
_SPELLINGS = 3
# A copy of the probabilities has no more than this share of its variance left over.
_UNEXPLAINED = 0.02
_BAND = re.compile(r"\d\s*(-|–|to\b|\+)|([<>≤≥]|under|over)\W*\d", re.IGNORECASE)


def refuse_copies(data: TrainingData, config: Config) -> None:
    for attribute, probabilities in data.frame.probabilities(config).items():
        shares = probabilities.of().T
        for name, column in data.columns.items():
            if is_number(column) and _is_probability(column.to_numpy(float), shares):
                raise InputError(
                    f"{shown(name)} is made from the probabilities of {shown(attribute)}, which no candidate may use. "
                    "Drop it from --feature."
                )
    for attribute in config.groups:
        labels = data.labels[attribute].cat
        group = labels.codes.to_numpy()
        banded = attribute in config.bins or any(_BAND.search(str(name)) for name in labels.categories)
        # The column behind merged groups has many values for each.
        most = len(group) // _ENOUGH if banded or attribute in config.recode else _SPELLINGS * len(labels.categories)
        for name, column in data.columns.items():
            value = pd.factorize(column, sort=True)[0]
            # A blank can be a value left out, or one of the codes.
            for rows, fewest in (((group >= 0) & (value >= 0), _ENOUGH), (group >= 0, 1)):
                if _is_copy(value[rows] + 1, group[rows], fewest, most, banded and is_number(column)):
                    raise InputError(
                        f"{shown(name)} is the protected attribute {shown(attribute)} under another name, in whole or "
                        "in part, which no candidate may use. Drop it from --feature."
                    )


def _is_probability(value: Array, shares: Array) -> bool:
    """Whether it is nearly a weighted sum of the probabilities, or ranks people as one of them does."""
    rows = ~np.isnan(value) & shares.any(axis=1)
    value, shares = value[rows], shares[rows]
    if len(value) < _ENOUGH or not np.ptp(value):
        return False
    misses, ranks = value - shares @ np.linalg.lstsq(shares, value)[0], rankdata(value)
    follows = (np.corrcoef(ranks, rankdata(one))[0, 1] ** 2 for one in shares.T if np.ptp(one))
    return bool(misses.var() <= _UNEXPLAINED * value.var() or max(follows, default=0) >= 1 - _UNEXPLAINED)


def _is_copy(value: Array, group: Array, fewest: int, most_values: int, ordered: bool) -> bool:
    """Whether the group gives the value, or one of a few values gives the group, or cuts in the value do."""
    if not len(value):
        return False
    cells = pd.DataFrame({"value": value, "group": group}).value_counts()

    def is_given(what: Array, mistakes: float) -> bool:
        guessing = len(what) - np.bincount(what).max()
        return bool(guessing >= fewest and mistakes <= _MISMATCHES * guessing)

    by_group, by_value = (cells.groupby(level=key).max() for key in ("group", "value"))
    return (
        is_given(value, len(value) - by_group.sum())
        or (len(by_value) <= most_values and is_given(group, len(value) - by_value.sum()))
        or (ordered and is_given(group, _misplaced(value, group)))
    )


def _misplaced(value: Array, group: Array) -> int:
    """The people on the wrong side of the best cut between each band and the next."""
    order, people = pd.Series(value).groupby(group).median().sort_values().index, np.bincount(value).cumsum()
    lower = (
        np.bincount(value[np.isin(group, order[:end])], None, len(people)).cumsum() for end in range(1, len(order))
    )
    return sum(int((below[-1] - below + people - below).min()) for below in lower)
