"""The learners that a design wraps. Each takes a frame as it comes, with text and gaps."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, has_fit_parameter

from fairreport.designs.columns import Columns, FitError, as_frame, is_ordered, names_in, usual_score
from fairreport.designs.encoding import encoder_for
from fairreport.errors import nearest, shown
from fairreport.stats import Array

Family = Literal["binomial", "poisson", "gamma", "gaussian"]

# Each family's loss, in scikit-learn and in XGBoost.
_LOSSES = {
    "binomial": ("log_loss", "binary:logistic"),
    "poisson": ("poisson", "count:poisson"),
    "gamma": ("gamma", "reg:gamma"),
    "gaussian": ("squared_error", "reg:squarederror"),
}


class Learner(BaseEstimator):
    """Encodes the table, and fits `model_` to the matrix. `family` says whether it is a classifier."""

    family: Family
    score = usual_score

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y = as_frame(self, X, fitting=True), np.asarray(y)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        check_consistent_length(frame, y, weights)
        if self.family not in _LOSSES:
            raise FitError(f"There is no family {shown(self.family)}. {nearest(str(self.family), _LOSSES)}")
        if self.family == "binomial":
            self.classes_, y = np.unique(y, return_inverse=True)
            if len(self.classes_) != 2:
                raise FitError(f"A binary model needs two outcomes, and its training rows have {len(self.classes_)}.")
        self.encoding_ = self._encoding(frame)
        with warnings.catch_warnings():
            warnings.simplefilter("error", ConvergenceWarning)
            try:
                self.model_ = self._fitted(self.encoding_.fit_transform(frame), y, weights)
            except ConvergenceWarning:
                raise FitError(
                    "The fit did not converge, so its figures would be wrong. Look for a feature that gives the "
                    "outcome away, for extreme values and for very rare categories; or allow more iterations."
                ) from None
        return self

    def predict(self, X: Any) -> Array:
        matrix = self._matrix(X)
        predicted = self.model_.predict(matrix)
        return self.classes_[predicted] if self.family == "binomial" else np.asarray(predicted, float)

    @available_if(lambda self: self.family == "binomial")
    def predict_proba(self, X: Any) -> Array:
        matrix = self._matrix(X)
        return np.asarray(self.model_.predict_proba(matrix), float)

    def _encoding(self, frame: pd.DataFrame) -> ColumnTransformer:
        return encoder_for(frame)

    def _fitted(self, matrix: Array, y: Array, weights: Array | None) -> Any:
        raise NotImplementedError

    def _matrix(self, X: Any) -> Array:
        frame = as_frame(self, X, fitting=False)
        return self.encoding_.transform(frame)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        if self.family == "binomial":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_class=False)
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


@dataclass(eq=False, repr=False)
class GLM(Learner):
    """An unpenalised generalised linear model: logit link for binomial, log for poisson and gamma, or least squares.

    categorical: numeric columns that are categories. Text always is.
    flexible: columns that enter as x, log x, x², x³ and x⁴.
    """

    family: Family
    _: KW_ONLY
    categorical: Columns = ()
    flexible: Columns = ()
    max_iter: int = 100

    def _encoding(self, frame: pd.DataFrame) -> ColumnTransformer:
        ordered = [name for name, column in frame.items() if is_ordered(column)]
        return encoder_for(frame, names_in(frame, self.categorical) + ordered, names_in(frame, self.flexible))

    def _fitted(self, matrix: Array, y: Array, weights: Array | None) -> Any:
        from sklearn.linear_model import GammaRegressor, LinearRegression, LogisticRegression, PoissonRegressor

        # Unscaled or collinear columns stall the solver far from the answer, so fit on an orthonormal basis of them.
        self.centre_ = matrix.mean(axis=0)
        varies = np.ptp(matrix, axis=0) > 0
        matrix -= self.centre_
        gram = matrix.T @ matrix / len(matrix)
        scale = np.divide(1, np.sqrt(gram.diagonal()), out=np.zeros(len(gram)), where=varies)
        spread, axes = np.linalg.eigh(gram * scale * scale[:, None])
        kept = spread > 1e-11
        if not kept.any():
            raise FitError("No feature varies among the training rows, so there is nothing to fit.")
        self.basis_ = scale[:, None] * axes[:, kept] / np.sqrt(spread[kept])
        matrix = matrix @ self.basis_

        newton = {"solver": "newton-cholesky", "tol": 1e-8, "max_iter": self.max_iter}
        # The solver's tolerance is absolute, so the outcome's unit must not matter to it.
        self.unit_ = float(np.abs(y).mean()) or 1.0
        with warnings.catch_warnings():
            # A level with one outcome only flattens the Hessian; the solver then finishes by another method.
            warnings.simplefilter("ignore", LinAlgWarning)
            warnings.filterwarnings("ignore", ".*resort to lbfgs", ConvergenceWarning)
            if self.family != "binomial":
                solvers = {"poisson": PoissonRegressor, "gamma": GammaRegressor}
                model = solvers[self.family](alpha=0, **newton) if self.family in solvers else LinearRegression()
                return model.fit(matrix, y / self.unit_, weights)
            warnings.filterwarnings("ignore", "Setting penalty=None")
            model = LogisticRegression(C=np.inf, **newton).fit(matrix, y, weights)
        if (model.predict(matrix) == y).all():
            raise FitError(
                "The fit cannot converge, because the features separate the two outcomes perfectly. "
                "Leave out the feature that gives the outcome away, or bring more rows."
            )
        return model

    def predict(self, X: Any) -> Array:
        predicted = super().predict(X)
        return predicted if self.family == "binomial" else predicted * self.unit_

    def _matrix(self, X: Any) -> Array:
        return (super()._matrix(X) - self.centre_) @ self.basis_


@dataclass(eq=False, repr=False)
class Boosting(Learner):
    """Shallow gradient-boosted trees, from scikit-learn or XGBoost.

    A fifth of the training rows is set aside, and no more trees are added once they stop helping there.
    """

    family: Family
    _: KW_ONLY
    xgboost: bool = False
    max_depth: int = 2
    learning_rate: float = 0.15
    max_iter: int = 500
    random_state: int = 0

    def _fitted(self, matrix: Array, y: Array, weights: Array | None) -> Any:
        shared = {"max_depth": self.max_depth, "learning_rate": self.learning_rate, "random_state": self.random_state}
        binary, (loss, objective), patience = self.family == "binomial", _LOSSES[self.family], 20
        self.edges_: dict[int, Array] = {}
        if not self.xgboost:
            from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

            stopping = {"early_stopping": True, "validation_fraction": 0.2, "n_iter_no_change": patience}
            trees = HistGradientBoostingClassifier if binary else HistGradientBoostingRegressor
            model = trees(loss=loss, max_iter=self.max_iter, **stopping, **shared)
            if weights is not None:
                self.edges_ = _edges(matrix, model.max_bins)
            return model.fit(self._binned(matrix), y, weights)

        from sklearn.model_selection import train_test_split

        library, weights = import_xgboost(), np.ones(len(y)) if weights is None else weights / weights.mean()
        fit, check = train_test_split(
            np.arange(len(y)), test_size=0.2, random_state=self.random_state, stratify=y if binary else None
        )
        model = (library.XGBClassifier if binary else library.XGBRegressor)(
            objective=objective,
            n_estimators=self.max_iter,
            early_stopping_rounds=patience,
            base_score=float(np.average(y, weights=weights)),
            **shared,
        )
        watched = {"eval_set": [(matrix[check], y[check])], "sample_weight_eval_set": [weights[check]]}
        return model.fit(matrix[fit], y[fit], sample_weight=weights[fit], verbose=False, **watched)

    def _matrix(self, X: Any) -> Array:
        return self._binned(super()._matrix(X))

    def _binned(self, matrix: Array) -> Array:
        for place, edges in self.edges_.items():
            matrix[:, place] = np.searchsorted(edges, matrix[:, place])
        return matrix


def _edges(matrix: Array, bins: int) -> dict[int, Array]:
    """For each column of more values than bins. Given weights, scikit-learn would sort it again for every edge."""
    shares = np.arange(1, bins) / bins
    return {place: np.quantile(one, shares) for place, one in enumerate(matrix.T) if len(pd.unique(one)) > bins}


@dataclass(eq=False, repr=False)
class Encoded(Learner):
    """Any scikit-learn estimator, given numbers only: categories become indicators, and gaps are filled."""

    estimator: Any
    categorical: Columns = ()

    @property
    def family(self) -> Family:  # type: ignore[override]
        return "binomial" if is_classifier(self.estimator) else "gaussian"

    def _encoding(self, frame: pd.DataFrame) -> ColumnTransformer:
        return encoder_for(frame, names_in(frame, self.categorical))

    def _fitted(self, matrix: Array, y: Array, weights: Array | None) -> Any:
        model = clone(self.estimator)
        unseeded = [name for name, seed in model.get_params().items() if name.endswith("random_state") and seed is None]
        return fit_weighted(model.set_params(**dict.fromkeys(unseeded, 0)), matrix, y, weights)


@dataclass(eq=False, repr=False)
class FrequencySeverity(BaseEstimator):
    """Expected cost for a unit of exposure: claims per unit, times cost per claim.

    `y` has two columns, each row's number of claims and their total cost. `sample_weight` is its exposure.
    A claim that cost nothing is not counted, since it would raise the frequency and not lower the severity.
    """

    frequency: Any
    severity: Any
    score = usual_score

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y = as_frame(self, X, fitting=True), np.asarray(y, float)
        exposure = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight, float)
        if y.shape != (len(frame), 2):
            raise FitError("y needs two columns: the number of claims, and their total cost.")
        claims, cost = y.T
        if not ((y >= 0).all() and (exposure > 0).all() and (claims[cost > 0] > 0).all()):
            raise FitError(
                "Each row needs an exposure above 0, claims and cost of 0 or more, and a claim for any cost."
            )
        paid = cost > 0
        if not paid.any():
            raise FitError("No training row has a claim with a cost, so there is nothing to fit.")
        self.frequency_ = fit_weighted(clone(self.frequency), frame, claims * paid / exposure, exposure)
        self.severity_ = fit_weighted(clone(self.severity), frame[paid], cost[paid] / claims[paid], claims[paid])
        return self

    def predict(self, X: Any) -> Array:
        frame = as_frame(self, X, fitting=False)
        return self.frequency_.predict(frame) * self.severity_.predict(frame)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


def fit_weighted(model: Any, X: Any, y: Array, weights: Array | None) -> Any:
    if weights is None or not np.ptp(weights):
        return model.fit(X, y)
    last, prefix = model, ""
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    if not has_fit_parameter(last, "sample_weight"):
        raise FitError(
            f"{type(last).__name__} takes no sample_weight, which exposures and claims need. Choose another."
        )
    return model.fit(X, y, **{f"{prefix}sample_weight": weights})


def import_xgboost() -> Any:
    try:
        import xgboost
    except ImportError:
        raise FitError(
            "The learner xgboost is an extra. Install it with pip install 'fairreport[xgboost]', or use boosting."
        ) from None
    return xgboost
