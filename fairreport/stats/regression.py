"""Unpenalised logistic and linear regression on rows that each stand for `count` people."""

import warnings
from typing import NamedTuple

import numpy as np
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from fairreport.stats import Array

# One person on the wrong side adds 2 log 2 to the deviance, so under this the separation is complete.
SEPARATED = 1.0
# A coefficient that would still move this far once the fit has stopped improving has no finite best value.
DRIFT = 0.02


def independent_columns(gram: Array) -> Array:
    """From X'X, a mask of the columns that those before them do not already give, by Cholesky's method."""
    factor, kept = np.zeros_like(gram), np.zeros(len(gram), bool)
    for column in range(len(gram)):
        left = gram[column:, column] - factor[column:, :column] @ factor[column, :column]
        if left[0] > 1e-9 * gram[column, column]:
            factor[column:, column], kept[column] = left / np.sqrt(left[0]), True
    return kept


def identified(gram: Array, used: Array, is_group: Array) -> Array:
    """A mask of the `used` columns. A group that the others give leaves each coefficient in that sum no meaning."""
    recipes = np.linalg.solve(gram[used][:, used], gram[used][:, is_group & ~used])
    meaningful = used.copy()
    meaningful[used] = ~(np.abs(recipes) > 1e-4).any(axis=1)
    return meaningful


class LogisticFit(NamedTuple):
    """`drifting` marks coefficients still growing when the fit stopped improving: their best value is infinite."""

    coefficients: Array
    variances: Array
    deviance: float
    drifting: Array
    converged: bool


def logistic(inputs: Array, y: Array, count: Array) -> LogisticFit:
    """The columns must be independent."""
    model = GLM(y, inputs, Binomial(), freq_weights=count, hasconst=True)
    # Newton's method is four to eight times as fast as IRLS, but can stall or overflow under separation.
    newton = {"start_params": np.zeros(inputs.shape[1]), "method": "newton", "max_start_irls": 0, "tol": 1e-6}
    for options in (newton | {"maxiter": 25, "disp": False}, {"maxiter": 60, "atol": 1e-7}):
        # There the deviance settles and the coefficients never do, which statsmodels warns of.
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(**options)
            covariance, slope = fit.cov_params(), model.score(fit.params)
            step, deviance = covariance @ slope, float(fit.deviance)
        if converged := bool(step @ slope < 1e-6):
            break
    return LogisticFit(fit.params, np.diag(covariance), deviance, np.abs(step) > DRIFT, converged)


class LinearFit(NamedTuple):
    """`usual` and `robust` (HC1) are the coefficients' covariances."""

    coefficients: Array
    usual: Array
    robust: Array
    mean_square_error: float


def linear(inputs: Array, y: Array, count: Array, exposure: Array) -> LinearFit:
    """The columns must be independent. WLS would take a row's people as one, so the covariances are scaled here."""
    fit = WLS(y, inputs, count * exposure, hasconst=True).fit(method="qr")
    bread, squares = fit.normalized_cov_params, fit.wresid**2
    freedom = count.sum() - inputs.shape[1]
    robust = bread @ (inputs.T * (squares * exposure)) @ inputs @ bread * (count.sum() / freedom)
    return LinearFit(fit.params, bread * fit.ssr / freedom, robust, float(fit.ssr / (count * exposure).sum()))
