"""Turn a table of numbers and categories into a matrix that a learner can fit."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairreport.designs.columns import FitError, is_number, is_ordered, numbers, ranks, value_hashes
from fairreport.errors import shown
from fairreport.stats import Array

# A category keeps its most common levels, and the rest are pooled: a column of identifiers would fill the memory.
MOST_LEVELS = 100


@dataclass(frozen=True)
class Indicators:
    """A column of 0s and 1s for each level. A level that training never met gets the average of them all."""

    seen: pd.Index
    place: Array
    shares: Array

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        seen, people = np.unique(value_hashes(column), return_counts=True)
        place = np.minimum(np.argsort(np.argsort(-people, kind="stable")), MOST_LEVELS)
        return cls(pd.Index(seen), place, np.bincount(place, people) / people.sum())

    def terms(self, column: pd.Series) -> Array:
        rows = np.vstack([np.eye(len(self.shares)), self.shares])
        return rows[np.append(self.place, -1)[self.seen.get_indexer(value_hashes(column))]]


@dataclass(frozen=True)
class Quantity:
    """A number, or an ordered category's rank. A gap gets the mean, and a column that marks it if training had any.

    `curve` is the training range of a flexible feature, beyond which a polynomial would run wild.
    """

    levels: pd.Index | None
    mean: float
    gaps: bool
    curve: tuple[float, float] | None

    @classmethod
    def fit(cls, column: pd.Series, flexible: bool) -> Self:
        levels = column.cat.categories if is_ordered(column) else None
        values = numbers(column) if levels is None else ranks(column, levels)
        known = values[~np.isnan(values)]
        if flexible and (known <= 0).any():
            raise FitError(
                f"{shown(column.name)} is `flexible`, which takes its logarithm, but it has values of 0 or less. "
                "Take it out of `flexible`, or add a constant to it."
            )
        curve = (float(known.min()), float(known.max())) if flexible and len(known) else None
        return cls(levels, float(known.mean()) if len(known) else 0.0, len(known) < len(values), curve)

    def terms(self, column: pd.Series) -> Array:
        values = numbers(column) if self.levels is None else ranks(column, self.levels)
        x = np.where(np.isnan(values), self.mean, values)
        terms = [x]
        if self.curve:
            x = np.clip(x, *self.curve)
            # Centred powers span the same curves as x, x², x³ and x⁴, and lose far fewer digits.
            centred = (x - self.mean) / (self.curve[1] - self.curve[0] or 1)
            terms = [np.log(x), *np.vander(centred, 5, increasing=True).T[1:]]
        return np.column_stack([*terms, np.isnan(values)] if self.gaps else terms)


class Encoding:
    """Text is a category, and so is each column in `categorical`. Other ordered categories become ranks."""

    def __init__(
        self, frame: pd.DataFrame, categorical: Collection[Hashable] = (), flexible: Collection[Hashable] = ()
    ) -> None:
        self.by_column: dict[Hashable, Indicators | Quantity] = {}
        for name, column in frame.items():
            is_quantity = name not in categorical and (is_number(column) or is_ordered(column))
            if name in flexible and not is_quantity:
                raise FitError(f"{shown(name)} is not a column of numbers, so it cannot be `flexible`.")
            self.by_column[name] = Quantity.fit(column, name in flexible) if is_quantity else Indicators.fit(column)

    def matrix(self, frame: pd.DataFrame) -> Array:
        return np.hstack([coder.terms(frame[name]) for name, coder in self.by_column.items()])
