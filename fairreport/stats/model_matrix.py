"""A regression's columns for millions of rows, which are never written out, and logistic regression on them.

statsmodels needs the whole matrix, and copies it at each step. So it fits a sample, and Newton's method goes on from
there, over blocks that stay in the processor's cache.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fairreport.stats import Array
from fairreport.stats.regression import DRIFT, independent_columns, logistic

_BLOCK = 1 << 14
_SAMPLE = 4000
_MOST_STEPS = 60
# The square of a step in standard errors, under which the order of the rows no longer shows in any figure.
_SETTLED = 1e-11
_RUN_OFF = 1e-9


class Block(NamedTuple):
    """Some consecutive rows of a ModelMatrix. Its cells begin at `starts`, and have `sizes` rows."""

    rows: slice
    numbers: Array
    flags: Array
    starts: Array
    sizes: Array

    def times(self, coefficients: Array) -> Array:
        """Xb."""
        product = np.repeat(self.flags @ coefficients[len(self.numbers) :], self.sizes)
        product += coefficients[: len(self.numbers)] @ self.numbers
        return product

    def odds_against(self, coefficients: Array) -> Array:
        """exp(-Xb), which is infinite where there is no chance at all."""
        with np.errstate(over="ignore"):
            return np.exp(self.times(-coefficients))

    def totals(self, values: Array) -> Array:
        """X'v."""
        return np.concatenate([self.numbers @ values, np.add.reduceat(values, self.starts) @ self.flags])

    def gram(self, weights: Array) -> Array:
        """X'WX."""
        top = np.reshape([self.totals(column * weights) for column in self.numbers], (-1, self.width))
        bottom = (self.flags.T * np.add.reduceat(weights, self.starts)) @ self.flags
        return np.vstack([top, np.hstack([top[:, len(top) :].T, bottom])])

    @property
    def width(self) -> int:
        return len(self.numbers) + self.flags.shape[1]


@dataclass(frozen=True)
class ModelMatrix:
    """Columns of numbers, then columns of 0 and 1. The rows are sorted into cells, within which the flags are alike.

    numbers: columns × rows. flags: cells × columns. starts: each cell's first row.
    """

    numbers: Array
    flags: Array
    starts: Array
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, numbers: Array, flags: Array, starts: Array) -> Self:
        def block(first: int) -> Block:
            last = min(first + _BLOCK, numbers.shape[1])
            cells = slice(np.searchsorted(starts, first, "right") - 1, np.searchsorted(starts, last))
            own = np.maximum(starts[cells] - first, 0)
            return Block(
                slice(first, last), numbers[:, first:last], flags[cells], own, np.diff(own, append=last - first)
            )

        return cls(numbers, flags, starts, tuple(map(block, range(0, numbers.shape[1], _BLOCK))))

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def times(self, coefficients: Array) -> Array:
        return np.concatenate([block.times(coefficients) for block in self])

    def totals(self, values: Array) -> Array:
        return np.asarray(sum(block.totals(values[block.rows]) for block in self))

    def gram(self, weights: Array) -> Array:
        return np.asarray(sum(block.gram(weights[block.rows]) for block in self))

    def written_out(self, rows: Array) -> Array:
        return np.hstack([self.numbers[:, rows].T, self.flags[np.searchsorted(self.starts, rows, "right") - 1]])


def inverse(gram: Array, free: Array) -> Array:
    """The inverse over the columns that a mask picks, and 0 elsewhere."""
    whole = np.zeros_like(gram)
    whole[np.ix_(free, free)] = np.linalg.pinv(gram[np.ix_(free, free)], hermitian=True)
    return whole


def large_logistic(
    matrix: ModelMatrix, y: Array, weights: Array, free: Array, fixed: Array
) -> tuple[Array, Array] | None:
    """The coefficients and their usual covariance; None if some have no finite best value.

    `free` masks independent columns. The other coefficients stay as they are in `fixed`.
    """
    coefficients, step, gain = fixed + _from_sample(matrix, y, weights, free, fixed), np.zeros(len(free)), np.inf
    for _ in range(_MOST_STEPS):
        score, information = _derivatives(matrix, y, weights, coefficients)
        if score @ step < -gain / 2:  # The last step went far past the peak.
            step, gain = step / 2, gain / 2
            coefficients = coefficients - step
            continue
        covariance = inverse(information, free)
        step = covariance @ score
        if step @ score < _SETTLED:
            drifts = np.abs(step).max() > DRIFT or _has_run_off(matrix, weights, information, free)
            return None if drifts else (coefficients + step, covariance)
        step *= min(1, (2 + np.abs(coefficients[free]).max()) / np.abs(step).max())
        coefficients, gain = coefficients + step, float(step @ score)
    return None


def _has_run_off(matrix: ModelMatrix, weights: Array, information: Array, free: Array) -> bool:
    """Whether some direction has so little of the information its rows could give that rounding hides its slope."""
    information = information[np.ix_(free, free)]
    if np.linalg.eigvalsh(information)[0] > _RUN_OFF * information.max():
        return False
    possible = matrix.gram(weights)[np.ix_(free, free)]
    return bool(np.linalg.eigvals(np.linalg.solve(possible, information)).real.min() < _RUN_OFF)


def _derivatives(matrix: ModelMatrix, y: Array, weights: Array, coefficients: Array) -> tuple[Array, Array]:
    score, information = np.zeros(len(coefficients)), np.zeros((len(coefficients),) * 2)
    for block in matrix:
        chance, own = 1 / (1 + block.odds_against(coefficients)), weights[block.rows]
        score += block.totals((y[block.rows] - chance) * own)
        own = own * chance
        own -= own * chance
        information += block.gram(own)
    return score, information


def _from_sample(matrix: ModelMatrix, y: Array, weights: Array, free: Array, fixed: Array) -> Array:
    """Where to start. The sample's results are drawn towards a half, so that none of its coefficients runs off."""
    rows = np.arange(0, len(y), len(y) // _SAMPLE + 1)
    inputs, start = matrix.written_out(rows), np.zeros(len(free))
    counted = (weights[rows] > 0) & (inputs @ fixed == 0)
    rows, inputs = rows[counted], inputs[counted] * free
    if (used := independent_columns(inputs.T @ inputs)).any():
        fit = logistic(
            inputs[:, used], (y[rows] * len(rows) + 0.5) / (len(rows) + 1), weights[rows] / weights[rows].mean()
        )
        start[used] = fit.coefficients if fit.converged else 0
    return start
