"""The disparate impact remover (Feldman, Friedler, Moeller, Scheidegger and Venkatasubramanian, 2015)."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from fairreport.designs.columns import (
    Columns,
    FitError,
    as_frame,
    is_number,
    is_ordered,
    names_in,
    numbers,
    ranks,
    row_hashes,
)
from fairreport.errors import shown
from fairreport.stats import Array


@dataclass(frozen=True)
class Steps:
    """A distribution: values[i] fills the quantiles from edges[i] to edges[i + 1]."""

    values: Array
    edges: Array

    @classmethod
    def of(cls, sample: Array) -> Self:
        values, people = np.unique(sample, return_counts=True)
        return cls(values, np.append(0, np.cumsum(people)) / len(sample))

    def quantile(self, shares: Array) -> Array:
        return self.values[np.minimum(np.searchsorted(self.edges, shares, "right"), len(self.values)) - 1]

    def share(self, values: Array, draws: Array) -> Array:
        """Each value's quantile. Tied people are spread over their range, or the groups would not end up alike."""
        low, high = (self.edges[np.searchsorted(self.values, values, side)] for side in ("left", "right"))
        return low + draws * (high - low)


@dataclass(frozen=True)
class FeatureRepair:
    """One feature's distribution in each group that is large enough, in everyone, and as it should be."""

    by_group: dict[int, Steps]
    pooled: Steps
    target: Steps

    @classmethod
    def fit(cls, values: Array, groups: Array, min_group: int) -> Self:
        values, groups = values[~np.isnan(values)], groups[~np.isnan(values)]
        names, sizes = np.unique(groups, return_counts=True)
        by_group = {int(name): Steps.of(values[groups == name]) for name in names[sizes >= min_group]}
        pooled = Steps.of(values)
        sources = list(by_group.values()) or [pooled]
        edges = np.unique(np.concatenate([steps.edges for steps in sources]))
        return cls(by_group, pooled, Steps(np.median([steps.quantile(edges[:-1]) for steps in sources], axis=0), edges))

    def repaired(self, values: Array, groups: Array, draws: Array) -> Array:
        shares, placed = np.empty(len(values)), np.zeros(len(values), bool)
        for name, steps in self.by_group.items():
            rows = groups == np.uint64(name)
            shares[rows] = steps.share(values[rows], draws[rows])
            placed |= rows
        shares[~placed] = self.pooled.share(values[~placed], draws[~placed])
        return self.target.quantile(shares)


@dataclass(eq=False, repr=False)
class Repair(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Move each value to the same quantile of the median of the groups' distributions.

    attribute: the protected column, or several, whose combinations are then the groups. It is passed on unchanged.
    features: the columns to repair; by default, all the others.
    categorical: numeric columns that hold ordered categories. Like an ordered pandas Categorical, they are
        repaired as ranks and rounded back. Other text has no order: it is left as it is, and listed in `unrepaired_`.
    strength: the fraction of the way to move, from 0 to 1.
    key: a column that identifies the person. Tied values are spread by a draw that depends on it alone; without
        one, on the whole row, so that identical rows move together. No draw depends on the rest of the batch.
    min_group: smaller groups, and new ones, are placed by everyone's distribution, and do not shape the target.
    """

    attribute: Columns
    _: KW_ONLY
    features: Columns | None = None
    categorical: Columns = ()
    strength: float = 1.0
    key: str | int | None = None
    min_group: int = 10
    random_state: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        if not 0 <= self.strength <= 1:
            raise FitError(f"strength must be from 0 to 1, not {shown(self.strength)}.")
        frame = as_frame(self, X, fitting=True)
        self.attribute_, self.key_ = names_in(frame, self.attribute), names_in(frame, self.key)
        wanted = frame.columns if self.features is None else names_in(frame, self.features)
        wanted = [name for name in wanted if name not in self.attribute_ + self.key_]
        groups, categorical = row_hashes(frame[self.attribute_]), names_in(frame, self.categorical)
        self.unrepaired_ = [name for name in wanted if not (is_number(frame[name]) or is_ordered(frame[name]))]
        self.levels_: dict[Hashable, pd.Index] = {}
        self.repairs_: dict[Hashable, FeatureRepair] = {}
        for name in wanted:
            column = frame[name]
            if name in self.unrepaired_ or column.isna().all():
                continue
            if is_ordered(column):
                self.levels_[name] = column.cat.categories
            elif name in categorical:
                self.levels_[name] = pd.Index(column.dropna().unique()).sort_values()
            self.repairs_[name] = FeatureRepair.fit(self._values(column), groups, self.min_group)
        return self

    def transform(self, X: Any) -> Any:
        """A frame for a frame, and an array for an array. Missing values and new categories stay as they are."""
        frame = as_frame(self, X, fitting=False)
        groups, people = row_hashes(frame[self.attribute_]), row_hashes(frame[self.key_] if self.key_ else frame)
        result = frame.copy()
        for name, repair in self.repairs_.items():
            salt = np.random.SeedSequence([self.random_state, frame.columns.get_loc(name)]).generate_state(1, np.uint64)
            draws = (pd.util.hash_array(people ^ salt) >> np.uint64(11)) / 2.0**53
            values = self._values(frame[name])
            moved = (1 - self.strength) * values + self.strength * repair.repaired(values, groups, draws)
            result[name] = self._rounded_back(frame[name], moved) if name in self.levels_ else moved
        return result if hasattr(X, "columns") else result.to_numpy()

    def _values(self, column: pd.Series) -> Array:
        return ranks(column, self.levels_[column.name]) if column.name in self.levels_ else numbers(column)

    def _rounded_back(self, column: pd.Series, moved: Array) -> Any:
        levels, known = self.levels_[column.name], ~np.isnan(moved)
        nearest = levels[np.rint(np.nan_to_num(moved)).astype(int)].to_numpy()
        if is_number(column):
            return np.where(known, nearest, numbers(column))
        new = [value for value in column[~known].dropna().unique() if value not in levels]
        return pd.Categorical(np.where(known, nearest, column.to_numpy(object)), [*levels, *new], ordered=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
