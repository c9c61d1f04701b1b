"""The groups of the people who were left out for a blank decision, score, amount or exposure."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairreport.errors import listed
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.labels import Labels, band_labels, named_labels
from fairreport.inputs.text import key_of

Lost = Mapping[str | None, int]


def count_lost(cleaner: Cleaner, column: str, edges: Sequence[float] | None, kept: Sequence[str]) -> Lost:
    """People by group, spelled as in `kept` if the group is there. None stands for no recorded group."""
    aside = cleaner.aside(cleaner.ledger.of_lost())
    labels = _bands(aside, column, edges) if edges else named_labels(aside, column, None, is_attribute=True)
    spelled = {key_of(name): name for name in kept}
    names = [None, *(spelled.get(key_of(name), name) for name in labels.names)]
    people = np.bincount(labels.lookup[labels.raw] + 1, aside.ledger.take(aside.ledger.people), len(names))
    return {name: int(count) for name, count in zip(names, people, strict=True) if count}


def _bands(cleaner: Cleaner, column: str, edges: Sequence[float]) -> Labels:
    """A value that would be refused in an audited row is no group here."""
    numbers = cleaner.try_numbers(column)
    faulty = np.isinf(numbers.values)
    if numbers.lacks_percent is not None:
        faulty |= numbers.lacks_percent
    return band_labels(cleaner, np.where(faulty, np.nan, numbers.values), edges)


def vanished_groups(lost: Lost, kept: Sequence[str], reasons: Sequence[str]) -> str | None:
    """Sentences on the groups that lost everyone, if there are any."""
    if gone := [name for name in lost if name is not None and name not in kept]:
        return f"Everyone in {listed(gone)} was left out for having {' or '.join(reasons)}. Fill in those blanks."
    return None
