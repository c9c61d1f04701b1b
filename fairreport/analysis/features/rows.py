"""The rows behind the features, in one form whatever their order, and whether or not they came as counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fairreport.inputs.tally.rows import PersonRows
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.features import FeatureNote, Sample
from fairreport.results.reasons import Reason
from fairreport.settings import Settings
from fairreport.stats import Array
from fairreport.stats.rounding import round_cuts

MOST_ROWS = 200_000
_MOST_LEVELS = 30
_MARKS = np.concatenate(([0, 0.005, 0.02], np.arange(1, 20) / 20, [0.98, 0.995]))


@dataclass(frozen=True)
class Feature:
    """Numbers with NaN for gaps; or, with `labels`, places in those, with -1 for gaps."""

    name: str
    values: Array
    labels: "pd.Index | None" = None


@dataclass(frozen=True)
class BinnedColumn:
    """A column as a few codes: bands between `cuts`, or `levels` and then all rare values. The last code is a gap."""

    name: str
    codes: Array
    cuts: Array | None = None
    levels: tuple[str, ...] = ()
    protected: bool = False

    @property
    def width(self) -> int:
        return 2 + len(self.levels if self.cuts is None else self.cuts)


@dataclass(frozen=True)
class DistinctRows:
    """One row for each distinct combination of cell, features and amounts, in the order of their hashes."""

    features: tuple[Feature, ...]
    cell: Array
    count: Array
    amount: Array | None
    actual: Array | None
    exposure: Array | None
    score: Array | None
    min_group: int

    @classmethod
    def of(cls, rows: PersonRows, settings: Settings, by_score: bool = False) -> Self:
        """Scores part the rows only if asked to, so that a fit that has no use for them does not depend on them."""
        assert rows.features is not None
        features = [
            Feature(name, column.cat.codes.to_numpy(), column.cat.categories)
            if isinstance(column.dtype, pd.CategoricalDtype)
            else Feature(name, _plain(column.to_numpy()))
            for name, column in rows.features[list(settings.features)].items()
        ]
        arrays = rows.amount, rows.actual, rows.exposure, rows.score if by_score else None
        amounts = [None if array is None else _plain(array) for array in arrays]
        hashes = pd.util.hash_array(rows.cell.astype(np.int64))
        for feature in (*features, *(Feature("", array) for array in amounts if array is not None)):
            hashes = pd.util.hash_array(hashes ^ _bits(feature))
        order = np.argsort(hashes)
        count = np.ones(len(order), np.int64) if rows.count is None else rows.count.astype(np.int64)
        order = order[count[order] > 0]
        hashes = hashes[order]
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        first = order[starts]
        amount, actual, exposure, score = (None if array is None else array[first] for array in amounts)
        kept = tuple(Feature(one.name, one.values[first], one.labels) for one in features)
        count = np.add.reduceat(count[order], starts)
        return cls(kept, rows.cell[first], count, amount, actual, exposure, score, settings.min_group)

    @cached_property
    def binned(self) -> tuple[BinnedColumn, ...]:
        """The features that still vary once rare values are pooled."""
        return tuple(one for one in map(self._bin, self.features) if one.codes.min() < one.codes.max())

    @cached_property
    def unusable(self) -> tuple[FeatureNote, ...]:
        usable = {one.name for one in self.binned}
        return tuple(
            FeatureNote(name=feature.name, reason=why_flat(feature, feature.values))
            for feature in self.features
            if feature.name not in usable
        )

    def run_of(self, values: Array, among: Array) -> SortedScores:
        # The rows are in a random order, so the first of them are a fair sample.
        rows = np.flatnonzero(among)[:MOST_ROWS]
        rows = rows[np.argsort(values[rows])]
        return SortedScores.of_sorted(values[rows], self.count[rows])

    def _bin(self, feature: Feature) -> BinnedColumn:
        if feature.labels is not None:
            codes, kept = pool_rare(feature.values, self.count, self.min_group, _MOST_LEVELS)
            return BinnedColumn(feature.name, codes.astype(np.uint8), levels=tuple(map(str, feature.labels[kept])))
        gaps = np.isnan(feature.values)
        run, cuts = self.run_of(feature.values, ~gaps), np.empty(0)
        if run.total:
            cuts = round_cuts(run.values if len(run.values) <= len(_MARKS) else run.quantiles(_MARKS))
            below = run.before(np.searchsorted(run.values, cuts))
            cuts = cuts[np.minimum(below, run.total - below) >= self.min_group]
        codes = gaps.astype(np.uint8) * np.uint8(len(cuts) + 1)
        for cut in cuts:
            codes += feature.values >= cut
        return BinnedColumn(feature.name, codes, cuts=cuts)


def why_flat(feature: Feature, values: Array) -> Reason:
    distinct = pd.unique(values)
    if len(distinct) == 1:
        is_gap = np.isnan(distinct[0]) if feature.labels is None else distinct[0] < 0
        return "all_blank" if is_gap else "constant"
    return "nearly_constant" if feature.labels is None else "like_an_id"


def pool_rare(codes: Array, count: Array, fewest: int, most_levels: int) -> tuple[Array, Array]:
    """New codes, and the levels that keep one of their own. After those come the rare values, then the gaps."""
    sizes = np.bincount(codes.astype(np.intp) + 1, count)[1:]
    kept = np.sort(np.argsort(-sizes, kind="stable")[: min(most_levels, np.count_nonzero(sizes >= fewest))])
    recoded = np.append(np.full(len(sizes), len(kept)), len(kept) + 1)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], kept


def thinned(group: Array, count: Array, most_rows: int = MOST_ROWS) -> tuple[Array, Sample | None]:
    """How many of each row's people to use; none where `group` is negative. Small groups stay whole."""
    count = count * (group >= 0)
    rows = np.bincount(group[count > 0])
    if rows.sum() <= most_rows:
        return count, None
    rising = np.sort(rows)
    fair_shares = (most_rows - np.cumsum(rising) + rising) / np.arange(len(rising), 0, -1)
    chance = np.minimum(1, fair_shares[np.argmax(rising > fair_shares)] / np.maximum(rows, 1))
    kept = draw(count, np.append(chance, 0)[np.minimum(group, len(chance))], seed=1)
    return kept, Sample(used=int(kept.sum()), of=int(count.sum()))


def draw(count: Array, chance: Array | float, seed: int) -> Array:
    """How many of each row's people a seeded draw takes."""
    rng = np.random.default_rng(seed)
    taken = (rng.random(len(count)) < chance) * count
    several = np.flatnonzero(count > 1)
    taken[several] = rng.binomial(count[several], np.broadcast_to(chance, count.shape)[several])
    return taken


def _plain(values: Array) -> Array:
    """One bit pattern for a gap, and one for zero."""
    return np.where(np.isfinite(values), values.astype(float) + 0.0, np.nan)


def _bits(feature: Feature) -> Array:
    if feature.labels is None:
        return feature.values.view(np.uint64)
    # By name, since a label that only excluded rows use would shift the codes.
    by_name = pd.util.hash_array(feature.labels.to_numpy(object), categorize=False)
    return np.append(by_name, np.uint64(0))[feature.values]
