"""The ColumnTransformer that turns a table of numbers and categories into a matrix for a learner."""

from collections.abc import Collection, Hashable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from fairreport.designs.columns import FitError, is_number, is_ordered, numbers, ranks, value_hashes
from fairreport.errors import shown
from fairreport.stats import Array

# A category keeps its most common levels, and the rest are pooled: a column of identifiers would fill the memory.
MOST_LEVELS = 100


def encoder_for(
    frame: pd.DataFrame, categorical: Collection[Hashable] = (), flexible: Collection[Hashable] = ()
) -> ColumnTransformer:
    """Text is a category, and so is each column in `categorical`. Other ordered categories become ranks."""
    steps = []
    for place, (name, column) in enumerate(frame.items()):
        is_quantity = name not in categorical and (is_number(column) or is_ordered(column))
        if name in flexible and not is_quantity:
            raise FitError(f"{shown(name)} is not a column of numbers, so it cannot be `flexible`.")
        steps.append((str(place), _quantity(column, name in flexible) if is_quantity else Indicators(), place))
    return ColumnTransformer(steps).set_output(transform="default")


class Indicators(TransformerMixin, BaseEstimator):
    """A column of 0s and 1s for each level. A level that training never met gets the average of them all."""

    def fit(self, column: pd.Series, y: Any = None) -> Self:
        hashes = value_hashes(column).view(np.int64)
        levels, people = np.unique(hashes, return_counts=True)
        encoder = OneHotEncoder(max_categories=MOST_LEVELS + 1, sparse_output=False).set_output(transform="default")
        # Each level is encoded once, and its people look that up.
        rows = encoder.fit(hashes[:, None]).transform(levels[:, None])
        self.levels_, self.rows_ = pd.Index(levels), np.vstack([rows, people @ rows / len(hashes)])
        return self

    def transform(self, column: pd.Series) -> Array:
        return self.rows_[self.levels_.get_indexer(value_hashes(column).view(np.int64))]

    def set_output(self, *, transform: str | None = None) -> Self:
        """It is always an array."""
        return self


def _quantity(column: pd.Series, flexible: bool) -> Pipeline:
    """A gap gets the mean, and a column that marks it if training had any."""
    read = partial(_values, levels=column.cat.categories if is_ordered(column) else None)
    filled, values = make_pipeline(SimpleImputer(keep_empty_features=True)), read(column)
    if flexible and (values <= 0).any():
        raise FitError(
            f"{shown(column.name)} is `flexible`, which takes its logarithm, but it has values of 0 or less. "
            "Take it out of `flexible`, or add a constant to it."
        )
    if flexible and not np.isnan(values).all():
        training = {"low": np.nanmin(values), "high": np.nanmax(values), "mean": np.nanmean(values)}
        filled = make_pipeline(filled, FunctionTransformer(_curve, kw_args=training))
    return make_pipeline(FunctionTransformer(read), make_union(filled, MissingIndicator(error_on_new=False)))


def _values(column: pd.Series, levels: pd.Index | None) -> Array:
    return (numbers(column) if levels is None else ranks(column, levels))[:, None]


def _curve(values: Array, low: float, high: float, mean: float) -> Array:
    """log x and four powers, within the training range, beyond which a polynomial would run wild."""
    x = values.clip(low, high)
    # Centred powers span the same curves as x, x², x³ and x⁴, and lose far fewer digits.
    return np.hstack([np.log(x), np.vander((x[:, 0] - mean) / (high - low or 1), 5, increasing=True)[:, 1:]])
