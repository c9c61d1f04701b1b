"""The five designs of Xin and Huang, each a wrapper round any scikit-learn classifier or regressor."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from fairreport.designs.columns import Columns, FitError, as_frame, is_number, names_in, ranks, row_hashes, usual_score
from fairreport.designs.repair import Repair
from fairreport.stats import Array

_MOST_VALUES = 1000


@dataclass(eq=False, repr=False)
class Design(MetaEstimatorMixin, BaseEstimator):
    """`attribute` is the protected column's name or position, or a list of them. `estimator_` is the fitted model.

    An estimator that cannot take the attribute as text is given indicators of its values.
    """

    estimator: Any
    attribute: Columns
    _needs_attribute_at_scoring = True

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """`fit_params`, such as sample_weight, go to the estimator."""
        frame = as_frame(self, X, fitting=True)
        self.attribute_ = names_in(frame, self.attribute)
        if len(self.attribute_) >= frame.shape[1]:
            raise FitError(f"The table needs a column besides the attribute, and has {frame.shape[1]} feature(s).")
        self._learn(frame)
        inputs = self._inputs(frame)
        self.indicators_: dict[Hashable, pd.Index] = {}
        try:
            self.estimator_ = clone(self.estimator).fit(self._as_given(inputs), y, **fit_params)
        except ValueError:
            # No tag says whether a pipeline takes text. One that does may want the column as it is.
            texts = [name for name in self.attribute_ if name in inputs and not is_number(inputs[name])]
            if not texts:
                raise
            self.indicators_ = {name: _levels(inputs[name]) for name in texts}
            self.estimator_ = clone(self.estimator).fit(self._as_given(inputs), y, **fit_params)
        return self

    def predict(self, X: Any) -> Array:
        return self._ask("predict", X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        return self._ask("predict_proba", X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function") and not isinstance(self, MC))
    def decision_function(self, X: Any) -> Array:
        return self._ask("decision_function", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier, and R² for a regressor."""
        return usual_score(self, X, y, sample_weight)

    @property
    def classes_(self) -> Array:
        return self.estimator_.classes_

    def _learn(self, frame: pd.DataFrame) -> None:
        """Fit whatever the design needs besides the estimator."""

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame

    def _scoring_frame(self, X: Any) -> pd.DataFrame:
        optional = () if self._needs_attribute_at_scoring else getattr(self, "attribute_", ())
        return as_frame(self, X, fitting=False, optional=optional)

    def _ask(self, method: str, X: Any) -> Array:
        inputs = self._inputs(self._scoring_frame(X))
        return getattr(self.estimator_, method)(self._as_given(inputs))

    def _as_given(self, frame: pd.DataFrame) -> Any:
        for name, levels in self.indicators_.items():
            # The first level, a blank and a level that training never met have no column of their own.
            places = ranks(frame[name], levels)
            marks = {f"{name}={levels[place]}": (places == place) * 1.0 for place in range(1, len(levels))}
            frame = frame.drop(columns=name).assign(**marks)
        unnamed_numbers = not hasattr(self, "feature_names_in_") and frame.select_dtypes(exclude="number").empty
        return frame.to_numpy() if unnamed_numbers else frame

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.estimator_type, tags.target_tags = inner.estimator_type, inner.target_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        # A fairer design gives up accuracy on purpose.
        for kind in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            kind.poor_score = True
        return tags


def _levels(column: pd.Series) -> pd.Index:
    """The most common first."""
    people = column.astype(object).value_counts()
    if len(people) > _MOST_VALUES:
        raise FitError(f"The attribute has {len(people):,} values, too many to fit. Combine them into groups.")
    return people.index


class M0(Design):
    """The full model: every feature and the protected attribute. It is a baseline, and decides by group."""


class MU(Design):
    """Unawareness: the model never sees the attribute, and does not need it at scoring."""

    _needs_attribute_at_scoring = False

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.drop(columns=self.attribute_, errors="ignore")


@dataclass(eq=False, repr=False)
class MDP(Design):
    """Demographic parity: MU on features that were all repaired. It needs the attribute at scoring.

    The keywords are those of Repair, and `repair_` is the fitted one. The `key` column is not used as a feature.
    """

    _: KW_ONLY
    categorical: Columns = ()
    strength: float = 1.0
    key: str | int | None = None
    min_group: int = 10
    random_state: int = 0

    def _learn(self, frame: pd.DataFrame) -> None:
        shared = {name: getattr(self, name) for name in ("categorical", "strength", "key", "min_group", "random_state")}
        repair = Repair(self.attribute, features=getattr(self, "non_legitimate", None), **shared)
        self.repair_ = repair.set_output(transform="default").fit(frame)

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.repair_.transform(frame).drop(columns=self.attribute_ + self.repair_.key_)


@dataclass(eq=False, repr=False)
class MCDP(MDP):
    """Conditional demographic parity: MU with only the `non_legitimate` features repaired."""

    non_legitimate: Columns


class MC(Design):
    """Controlling for the attribute: M0, averaged over the attribute's values by their shares of the training rows.

    No feature can then stand in for the attribute, and it is not needed at scoring.
    """

    _needs_attribute_at_scoring = False

    def _learn(self, frame: pd.DataFrame) -> None:
        _, first, people = np.unique(row_hashes(frame[self.attribute_]), return_index=True, return_counts=True)
        if len(first) > _MOST_VALUES:
            raise FitError(f"The attribute has {len(first):,} values, too many to average over. Cut it into bands.")
        self.columns_ = list(frame.columns)
        self.values_, self.shares_ = frame[self.attribute_].iloc[first].reset_index(drop=True), people / len(frame)

    def _ask(self, method: str, X: Any) -> Array:
        frame = self._scoring_frame(X).drop(columns=self.attribute_, errors="ignore")
        if method == "predict" and is_classifier(self):
            if not hasattr(self.estimator_, "predict_proba"):
                raise FitError("MC averages probabilities, so it needs a classifier with predict_proba.")
            return self.classes_[self._averaged("predict_proba", frame).argmax(axis=1)]
        return self._averaged(method, frame)

    def _averaged(self, method: str, frame: pd.DataFrame) -> Array:
        total: Any = 0.0
        for place, share in enumerate(self.shares_):
            everyone = self.values_.iloc[np.full(len(frame), place)].set_axis(frame.index)
            inputs = pd.concat([frame, everyone], axis=1)[self.columns_]
            total = total + share * getattr(self.estimator_, method)(self._as_given(inputs))
        return total
