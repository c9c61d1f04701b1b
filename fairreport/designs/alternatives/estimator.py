"""A model that a search found, ready for rows as they stand in the user's table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from fairreport.designs.alternatives.trials import predictions
from fairreport.errors import InputError, shown
from fairreport.inputs.clean.features import FeatureColumn
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.clean.rules import CellRules
from fairreport.inputs.sources import load
from fairreport.inputs.text import key_of
from fairreport.settings import Layout
from fairreport.stats import Array


@dataclass(eq=False, repr=False)
class Alternative(MetaEstimatorMixin, BaseEstimator):
    """It reads its `inputs` as the search did, and ignores other columns. `estimator_` is the fitted learner.

    inputs: each one's categories, or None for a number.
    cutoff: the probability from which `predict` gives 1. For amounts, `scale` and then `shift` are applied.
    """

    estimator: Any
    inputs: Mapping[str, Sequence[str] | None]
    rules: CellRules
    cutoff: float | None = None
    scale: float = 1.0
    shift: float = 0.0

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fit again, with 1 for the positive outcome. The cut-off or scale stays, so check the volume."""
        self.estimator_ = clone(self.estimator).fit(self._read(X), y, **fit_params)
        return self

    def predict(self, X: Any) -> Array:
        values = predictions(self.estimator_, self._read(X))
        return values * self.scale + self.shift if self.cutoff is None else (values >= self.cutoff).astype(int)

    @available_if(lambda self: is_classifier(self.estimator))
    def predict_proba(self, X: Any) -> Array:
        positive = predictions(self.estimator_, self._read(X))
        return np.column_stack([1 - positive, positive])

    @property
    def classes_(self) -> Array:
        return self.estimator_.classes_.astype(int)

    @property
    def feature_names_in_(self) -> Array:
        return np.array(list(self.inputs), object)

    def _read(self, X: Any) -> pd.DataFrame:
        names = list(self.inputs)
        scan = load(X, Layout(decimal=self.rules.decimal), names)
        reader, columns = Reader(scan, self.rules, names), dict[str, Any]()
        for name, levels in self.inputs.items():
            column = FeatureColumn(reader, name, np.ones(len(scan.array(reader.places[name])), bool))
            if levels is not None:
                spelling, read = {key_of(level): level for level in levels}, column.as_categories()
                columns[name] = pd.Series(read).map(lambda text, own=spelling: own.get(key_of(text), text), "ignore")
            elif (values := column.as_numbers({})) is not None:
                columns[name] = values
            else:
                raise InputError(f"{shown(name)} held numbers in the search, and now holds text. Correct it.")
        return pd.DataFrame(columns)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
