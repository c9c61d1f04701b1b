"""Turn the features and the group into a regression's columns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairreport.analysis.features.rows import DistinctRows, pool_rare, why_flat
from fairreport.results.features import FeatureNote
from fairreport.stats import Array
from fairreport.stats.regression import identified, independent_columns

# A coefficient for each of many tiny levels would bias the group's.
_FEWEST_IN_LEVEL = 20
_MOST_LEVELS = 100
# People with the rarer result (for amounts, people) needed for each coefficient.
PEOPLE_A_TERM = 5


class RegressionRows(NamedTuple):
    """The rows of a fit, by their `places` among the DistinctRows. `group` counts from 0, with the reference last."""

    places: Array
    y: Array
    group: Array
    people: Array
    weight: Array


@dataclass(frozen=True)
class Terms:
    """A regression's columns, none of which repeats the others: the features', then from `first_group` the groups'.

    places: each group's column, in the order given; None if the features give the group, so it has no coefficient.
    """

    inputs: Array
    first_group: int
    places: tuple[int | None, ...]
    features: tuple[str, ...]
    dropped: tuple[FeatureNote, ...]
    notes: tuple[FeatureNote, ...]

    @property
    def without_groups(self) -> Array:
        return self.inputs[:, : self.first_group]


def build_terms(people: DistinctRows, rows: Array, count: Array, group: Array, information: float) -> Terms:
    """`group` numbers the compared groups from 0, with the reference last. `information` bounds the levels kept."""
    columns, owners, dropped, notes = [np.ones(len(rows))], [""], [], []
    categorical = sum(feature.labels is not None for feature in people.features)
    most_levels = int(np.clip(information / 10 / max(categorical, 1), 5, _MOST_LEVELS))
    # Numbers come first, so that of a number and its bands, it is the number that stays.
    for feature in sorted(people.features, key=lambda feature: feature.labels is not None):
        values, name = feature.values[rows], feature.name
        if feature.labels is None:
            gaps, own = np.isnan(values), [standardise(values.copy())] if varies(values) else []
            own += [gaps] * bool(gaps.any() and not gaps.all())
            notes += [FeatureNote(name=name, reason="blanks_flagged")] * bool(gaps.any())
        else:
            codes, kept = pool_rare(values, count, max(people.min_group, _FEWEST_IN_LEVEL), most_levels)
            own = [codes == code for code in np.unique(codes)[:-1]]
            pooled = len(np.unique(values[codes == len(kept)]))
            notes += [FeatureNote(name=name, reason="rare_values_pooled", pooled=pooled)] * (pooled > 1)
        columns, owners = columns + own, owners + [name] * len(own)
        dropped += [] if own else [FeatureNote(name=name, reason=why_flat(feature, values))]
    inputs = np.array([*columns, *(group == code for code in range(group.max()))], float)
    gram = (inputs * count) @ inputs.T
    used, is_group = independent_columns(gram), np.arange(len(gram)) >= len(columns)
    places = np.where(identified(gram, used, is_group), np.cumsum(used) - 1, np.full(len(gram), None))
    taking_part = {name for name, is_used in zip(owners, used, strict=False) if is_used}
    dropped += [FeatureNote(name=name, reason="redundant") for name in dict.fromkeys(owners) if name not in taking_part]
    return Terms(
        inputs=inputs[used].T,
        first_group=int(used[~is_group].sum()),
        places=tuple(places[is_group]),
        features=tuple(feature.name for feature in people.features if feature.name in taking_part),
        dropped=tuple(dropped),
        notes=tuple(note for note in notes if note.name in taking_part),
    )


def varies(values: Array) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def standardise(values: Array) -> Array:
    """Centre and scale values that vary, in place, with 0 for a gap."""
    gaps = np.flatnonzero(np.isnan(values))
    values[gaps] = 0
    values /= max(-values.min(), values.max())
    values -= values.sum() / (len(values) - len(gaps))
    values[gaps] = 0
    values /= np.sqrt(values @ values / (len(values) - len(gaps)))
    return values
