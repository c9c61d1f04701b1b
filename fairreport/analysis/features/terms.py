"""Turn the features and the group into a regression's columns."""

from dataclasses import dataclass

import numpy as np

from fairreport.analysis.features.people import People, pool_rare, why_flat
from fairreport.results.features import FeatureNote
from fairreport.stats import Array
from fairreport.stats.regression import Design, independent_columns, inverse

# A coefficient for each of many tiny levels would bias the group's.
_FEWEST_IN_LEVEL = 20
_MOST_LEVELS = 100


@dataclass(frozen=True)
class Terms:
    """
    used: a mask of the columns that the others do not repeat. `groups` has each group's column, in the order given.
    entangled: for each of those, whether the features give it, so that it has no coefficient of its own.
    """

    design: Design
    used: Array
    groups: Array
    entangled: Array
    features: tuple[str, ...]
    dropped: tuple[FeatureNote, ...]
    notes: tuple[FeatureNote, ...]

    @property
    def without_groups(self) -> Array:
        return self.used & (np.arange(len(self.used)) < self.groups[0])


def build_terms(people: People, rows: Array, count: Array, group: Array, information: float) -> Terms:
    """`group` numbers the compared groups from 0, with the reference last. `information` bounds the levels kept."""
    dense, factors, dropped, notes = [np.ones(len(rows))], [], [], []
    dense_owners, factor_owners = [""], []
    categorical = sum(feature.labels is not None for feature in people.features)
    most_levels = int(np.clip(information / 10 / max(categorical, 1), 5, _MOST_LEVELS))
    for feature in people.features:
        values, said = feature.values[rows], None
        if feature.labels is None:
            gaps = np.isnan(values)
            columns = _numeric_columns(values, gaps)
            dense += columns
            dense_owners += [feature.name] * len(columns)
            varies, said = bool(columns), "its gaps have a term of their own" if gaps.any() else None
        else:
            codes, kept = pool_rare(values, count, max(people.min_group, _FEWEST_IN_LEVEL), most_levels)
            if varies := codes.min() < codes.max():
                factors.append(codes)
                factor_owners.append(feature.name)
            if (pooled := len(np.unique(values[codes == len(kept)]))) > 1:
                said = f"{pooled:,} of its less common values were pooled"
        if not varies:
            dropped.append(FeatureNote(name=feature.name, reason=why_flat(feature, values)))
        elif said:
            notes.append(FeatureNote(name=feature.name, reason=said))
    design = Design(np.array(dense), [*factors, group])
    gram = design.gram(count)
    used = independent_columns(gram)
    groups = np.arange(design.spans[-1].start, design.width - 1)
    used[-1] = False
    # A group that the other columns give leaves every coefficient in that sum without a meaning.
    recipes = inverse(gram, used) @ gram[:, groups[~used[groups]]]
    entangled = ~used[groups] | (np.abs(recipes[groups]) > 1e-4).any(axis=1)
    owners = dense_owners + [
        name for name, span in zip(factor_owners, design.spans, strict=False) for _ in range(span.start, span.stop)
    ]
    taking_part = {name for name, is_used in zip(owners, used, strict=False) if is_used}
    repeats = [name for name in dict.fromkeys(owners[1:]) if name not in taking_part]
    dropped += [FeatureNote(name=name, reason="the other features already give it") for name in repeats]
    return Terms(
        design=design,
        used=used,
        groups=groups,
        entangled=entangled,
        features=tuple(feature.name for feature in people.features if feature.name in taking_part),
        dropped=tuple(dropped),
        notes=tuple(note for note in notes if note.name in taking_part),
    )


def _numeric_columns(values: Array, gaps: Array) -> list[Array]:
    """The values, centred and scaled, and a flag for gaps; each only if it varies."""
    known, columns = values[~gaps], []
    if len(known) and known.min() < known.max():
        scaled = known / np.abs(known).max()
        columns.append(np.zeros(len(values)))
        columns[0][~gaps] = (scaled - scaled.mean()) / scaled.std()
    if len(known) and gaps.any():
        columns.append(gaps.astype(float))
    return columns
