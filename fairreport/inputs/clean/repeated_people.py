"""Notice people who have several rows, when no `--id` was given.

A person keeps their groups from row to row, and a job or a branch does not.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairreport.errors import RepeatedPeopleError, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.id_sample import sample_ids
from fairreport.inputs.clean.identifiers import read_ids
from fairreport.inputs.clean.labels import Labels
from fairreport.inputs.columns import Column
from fairreport.inputs.tally import UNKNOWN
from fairreport.stats import Array

_FEWEST_REPEATED = 20
# Ids with mixed groups are slips if they are under this share of what chance would give, and that is this many.
_SLIP_SHARE, _FEWEST_BY_CHANCE = 0.1, 20


def check_repeated_people(cleaner: Cleaner, groups: Sequence[Labels]) -> None:
    """Refuse the rows that are still in, if one of the table's suspects identifies people who repeat."""
    for place, column in cleaner.table.suspects.items():
        if _identifies_people(cleaner, column, groups):
            title = cleaner.table.header[place].strip()
            raise RepeatedPeopleError(
                f"The column {shown(title)} seems to identify people, and many of them have several rows, so the "
                f"intervals would be too narrow. Use --id {shown(title)} with --repeats first or --repeats last for "
                "one row a person, or with --repeats keep to audit records. Or choose one period with --where.",
                title,
            )


def _identifies_people(cleaner: Cleaner, column: Column, groups: Sequence[Labels]) -> bool:
    ledger = cleaner.ledger
    if cleaner.table.times is None:
        column, chosen = sample_ids(column, ledger.kept)
        rows = np.flatnonzero(ledger.take(chosen))
    else:
        # An engine has drawn the sample.
        rows = np.arange(len(groups[0].raw))
        column = column.take(ledger.take(np.arange(ledger.size)))
    ids, known = read_ids(cleaner, column)
    codes = np.array([labels.lookup[labels.raw[rows]] for labels in groups])
    times = None if ledger.people is None else ledger.take(ledger.people)
    weights = None if times is None else times[rows][known]
    ids, codes = pd.factorize(ids[known])[0], codes[:, known]
    sizes = np.bincount(ids, weights)
    # An id that never has a group shows nothing, and may be the code for "not recorded".
    sizes = sizes[np.bincount(ids, (codes != UNKNOWN).any(axis=0)) > 0]
    if np.count_nonzero(sizes > 1) < _FEWEST_REPEATED or len(sizes) <= _group_count(groups, codes):
        return False
    return _keep_their_groups(ids, codes, weights, groups, times)


def _keep_their_groups(
    ids: Array, codes: Array, weights: Array | None, groups: Sequence[Labels], times: Array | None
) -> bool:
    """`ids`, `codes` and `weights` describe the sampled rows; `groups` and `times` describe all the audited ones."""
    size = int(ids.max()) + 1
    is_mixed, alike_by_chance = np.zeros(size, bool), np.ones(size)
    for labels, code in zip(groups, codes, strict=True):
        recorded = code != UNKNOWN
        is_mixed |= _is_mixed(ids[recorded], code[recorded], size)
        draws = np.bincount(ids, recorded if weights is None else recorded * weights)
        alike_by_chance *= _chance_of_one_group(labels, times, draws)
    mixed, by_chance = np.count_nonzero(is_mixed), (1 - alike_by_chance).sum()
    return bool(not mixed or (by_chance >= _FEWEST_BY_CHANCE and mixed < _SLIP_SHARE * by_chance))


def _group_count(groups: Sequence[Labels], codes: Array) -> int:
    """A column with no more values than this may be a code for the groups, or for their intersections."""
    complete = codes.T[(codes != UNKNOWN).all(axis=0)]
    return max(len(pd.DataFrame(complete).drop_duplicates()), *(len(labels.names) for labels in groups))


def _is_mixed(ids: Array, codes: Array, size: int) -> Array:
    """A mask of the ids that have more than one code."""
    any_one = np.zeros(size, codes.dtype)
    any_one[ids] = codes
    return np.bincount(ids[codes != any_one[ids]], minlength=size) > 0


def _chance_of_one_group(labels: Labels, times: Array | None, draws: Array) -> Array:
    """For each number of rows drawn at random from those with a group, the chance that all have the same one."""
    by_spelling = np.bincount(labels.raw, times, len(labels.lookup))
    people = np.bincount(labels.lookup + 1, by_spelling)[1:]
    counts, places = np.unique(draws.clip(1), return_inverse=True)
    return ((people / people.sum()) ** counts[:, None]).sum(axis=1)[places]
