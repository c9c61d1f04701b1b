"""Unpenalised logistic and linear regression, on a design whose categories are never spread into a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array

_MOST_STEPS = 60
# One person on the wrong side adds 2 log 2 to the deviance, so under this the separation is complete.
SEPARATED = 1.0


@dataclass(frozen=True)
class Design:
    """The columns are the rows of `dense`, then one for each code of each factor."""

    dense: Array
    factors: Sequence[Array]

    @cached_property
    def spans(self) -> list[slice]:
        ends = list(accumulate((int(codes.max()) + 1 for codes in self.factors), initial=len(self.dense)))
        return [slice(ends[place], ends[place + 1]) for place in range(len(self.factors))]

    @property
    def width(self) -> int:
        return self.spans[-1].stop if self.factors else len(self.dense)

    def times(self, coefficients: Array) -> Array:
        total = coefficients[: len(self.dense)] @ self.dense
        for codes, span in zip(self.factors, self.spans, strict=True):
            total += coefficients[span][codes]
        return total

    def sums(self, weights: Array) -> Array:
        return np.concatenate([self.dense @ weights, *(np.bincount(codes, weights) for codes in self.factors)])

    def gram(self, weights: Array) -> Array:
        """X'WX."""
        gram, numeric = np.zeros((self.width, self.width)), len(self.dense)
        weighted = self.dense * weights
        gram[:numeric, :numeric] = weighted @ self.dense.T
        for place, (codes, span) in enumerate(zip(self.factors, self.spans, strict=True)):
            gram[:numeric, span] = [np.bincount(codes, column) for column in weighted]
            gram[span, span] = np.diag(np.bincount(codes, weights))
            for other, across in zip(self.factors[:place], self.spans, strict=False):
                block = gram[across, span]
                block[:] = np.bincount(other * block.shape[1] + codes, weights, block.size).reshape(block.shape)
        return np.triu(gram) + np.triu(gram, 1).T


def independent_columns(gram: Array) -> Array:
    """A mask of the columns that those before them do not already give, by Cholesky's method."""
    factor, kept = np.zeros_like(gram), np.zeros(len(gram), bool)
    for column in range(len(gram)):
        left = gram[column:, column] - factor[column:, :column] @ factor[column, :column]
        if left[0] > 1e-9 * gram[column, column]:
            factor[column:, column], kept[column] = left / np.sqrt(left[0]), True
    return kept


def inverse(gram: Array, used: Array) -> Array:
    """Zero outside the used columns. The ridge is at the level of rounding: it keeps a separated fit from failing."""
    part, scale = gram[np.ix_(used, used)], np.sqrt(np.maximum(np.diag(gram)[used], 1e-100))
    scales, full = np.outer(scale, scale), np.zeros_like(gram)
    full[np.ix_(used, used)] = np.linalg.inv(part / scales + 1e-13 * np.eye(len(part))) / scales
    return full


class Fit(NamedTuple):
    """`drifting` marks coefficients still growing when the fit stopped improving: their best value is infinite."""

    coefficients: Array
    covariance: Array
    deviance: float
    drifting: Array
    converged: bool = True


def logistic(design: Design, used: Array, y: Array, count: Array, start: Array) -> Fit:
    """Newton's method, halving any step that makes the fit worse. The deviance settles even under separation."""
    sign = 1 - 2.0 * y

    def assess(coefficients: Array) -> tuple[float, Array]:
        """The deviance, and the chance that the model gives to what did not happen."""
        wrongness = sign * design.times(coefficients)
        small = np.exp(-np.minimum(np.abs(wrongness), 500))
        deviance = 2 * float((count * (np.maximum(wrongness, 0) + np.log1p(small))).sum())
        return deviance, np.where(wrongness > 0, 1, small) / (1 + small)

    coefficients = start
    deviance, miss = assess(coefficients)
    for _ in range(_MOST_STEPS):
        covariance, slope = inverse(design.gram(count * miss * (1 - miss)), used), design.sums(-count * sign * miss)
        step = covariance @ slope
        if step @ slope < 1e-7 or deviance < SEPARATED / 2:
            return Fit(coefficients + step, covariance, max(deviance - float(step @ slope), 0), np.abs(step) > 0.02)
        for shrink in 0.5 ** np.arange(40):
            tried, tried_miss = assess(coefficients + shrink * step)
            if tried <= deviance * (1 + 1e-13):
                coefficients, deviance, miss = coefficients + shrink * step, tried, tried_miss
                break
        else:
            break
    return Fit(coefficients, covariance, deviance, used, converged=False)


def linear(design: Design, used: Array, y: Array, count: Array, exposure: Array) -> tuple[Array, Array, Array, float]:
    """Weighted least squares: the coefficients, their usual and robust (HC1) covariances, and the mean square error."""
    bread = inverse(design.gram(count * exposure), used)
    coefficients = bread @ design.sums(count * exposure * y)
    errors = y - design.times(coefficients)
    people, squares = count.sum(), count * exposure * errors**2
    freedom = people - used.sum()
    robust = bread @ design.gram(squares * exposure) @ bread * (people / freedom)
    return coefficients, bread * squares.sum() / freedom, robust, float(squares.sum() / (count * exposure).sum())
