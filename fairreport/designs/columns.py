"""What the estimators share: taking in a table, and telling values apart whatever type a batch gives them."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.stats import Array

# A column's name in a frame, or its position; or several of them.
Columns = str | int | Sequence[str | int]
MISSING = np.uint64(0)


class FitError(InputError, ValueError):
    """An estimator cannot use what it was given. scikit-learn's tools expect a ValueError."""


def as_frame(estimator: Any, X: Any, *, fitting: bool, optional: Iterable[Hashable] = ()) -> pd.DataFrame:
    """X with the training columns in their order. An array's columns are named by position."""
    if not fitting:
        check_is_fitted(estimator)
    if not isinstance(X, pd.DataFrame) and nw.dependencies.is_into_dataframe(X):
        X = nw.from_native(X, eager_only=True).to_pandas()
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == object and any(isinstance(x, str) for x in X[:99].flat):
        X = pd.DataFrame(X).infer_objects()
    named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    if named and not fitting and hasattr(estimator, "feature_names_in_"):
        absent = [name for name in estimator.feature_names_in_ if name not in X and name not in optional]
        if absent:
            raise FitError(f"The model was fitted with {listed(absent)}, which this table lacks.")
        return X[[name for name in estimator.feature_names_in_ if name in X]]
    if isinstance(X, pd.DataFrame):
        validate_data(estimator, X, reset=fitting, skip_check_array=True)
    else:
        X = pd.DataFrame(validate_data(estimator, X, reset=fitting, ensure_all_finite="allow-nan"))
    return X.set_axis(getattr(estimator, "feature_names_in_", range(X.shape[1])), axis=1)


def names_in(frame: pd.DataFrame, wanted: Columns | None) -> list[Hashable]:
    several = [] if wanted is None else [wanted] if isinstance(wanted, str | int) else list(wanted)
    for column in several:
        if isinstance(column, str) and column not in frame:
            raise FitError(f"There is no column {shown(column)}. {nearest(column, map(str, frame.columns))}")
        if not isinstance(column, str) and not -frame.shape[1] <= column < frame.shape[1]:
            raise FitError(f"There is no column {column}: the table has {frame.shape[1]} feature(s).")
    return [column if isinstance(column, str) else frame.columns[column] for column in several]


def usual_score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Accuracy for a classifier, and R² for a regressor. With claims and their cost, it is of cost per exposure."""
    predicted = model.predict(X)
    if np.ndim(predicted) == 1 and np.shape(y)[1:] == (2,):
        y = np.asarray(y, float)[:, 1] / (1 if sample_weight is None else np.asarray(sample_weight))
    return float((accuracy_score if is_classifier(model) else r2_score)(y, predicted, sample_weight=sample_weight))


def is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column.infer_objects()))


def is_ordered(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def numbers(column: pd.Series) -> Array:
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise FitError(f"{shown(column.name)} held numbers in training, and now holds text.") from None
    if np.isinf(values).any():
        raise FitError(f"{shown(column.name)} holds an infinite value. Correct it, or leave it blank.")
    return values


def ranks(column: pd.Series, levels: pd.Index) -> Array:
    """Each value's place in `levels`; NaN if it is missing or new."""
    places = pd.Index(value_hashes(pd.Series(levels))).get_indexer(value_hashes(column))
    return np.where(places < 0, np.nan, places)


def value_hashes(column: pd.Series) -> Array:
    """Equal for equal values, be they integers, floats, text or categories. A missing value's is MISSING."""
    if pd.api.types.is_numeric_dtype(column):
        hashes = _number_hashes(column.to_numpy(float, na_value=np.nan))
        return np.where(column.isna().to_numpy(), MISSING, hashes)
    codes, distinct = pd.factorize(column)
    as_numbers = np.array([float(value) if isinstance(value, Real | np.bool_) else np.nan for value in distinct])
    as_text = pd.util.hash_array(np.array([str(value) for value in distinct], object))
    return np.append(np.where(np.isnan(as_numbers), as_text, _number_hashes(as_numbers)), MISSING)[codes]


def row_hashes(frame: pd.DataFrame) -> Array:
    hashes = np.zeros(len(frame), np.uint64)
    for _, column in frame.items():
        hashes = pd.util.hash_array(hashes + np.uint64(1)) ^ value_hashes(column)
    return hashes


def _number_hashes(values: Array) -> Array:
    # Adding 0 turns -0.0 into 0.0. The bits are flipped because pandas hashes 0 to 0, which is MISSING.
    return pd.util.hash_array(~(values + 0.0).view(np.uint64))
