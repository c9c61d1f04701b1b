"""Try sets of inputs by the thousand, without fitting the learner to any.

One additive model is fitted to all the inputs. Near that fit the likelihood is quadratic, so the fit to any subset is
one small linear solve. That only says which subsets are worth a real fit.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from fairreport.designs.alternatives.members import Members
from fairreport.designs.alternatives.yardstick import Point, Yardstick
from fairreport.designs.columns import is_number
from fairreport.designs.learners import Family
from fairreport.designs.training_data import TrainingData
from fairreport.stats import Array, paired

# The places of some inputs.
Subset = frozenset[int]

_MOST_ROWS, _FEWEST_OF_A_GROUP = 20_000, 500
_MOST_LEVELS, _STEPS = 30, 6
# Up to this many subsets, all are screened. Beyond it, about this many for each input.
_ALL_UP_TO, _TRIES_AN_INPUT = 1024, 60
_RIDGE = 1e-6


class Screen:
    """`curved`: the learner can follow a curve in a number, so this must too."""

    def __init__(self, fit: TrainingData, pair: Members, yardstick: Yardstick, family: Family, curved: bool) -> None:
        self.yardstick, self.family, size = yardstick, family, len(fit.actual)
        columns = pd.concat([fit.columns, yardstick.part.data.columns])
        blocks = [basis(column, curved) for _, column in columns.items()]
        self.telling = [_telling(block, pair.sides, yardstick.pair.sides) for block in blocks]
        y, weights = fit.actual, np.ones(size) if fit.exposure is None else fit.exposure / fit.exposure.mean()
        y = y if family == "binomial" else y / (np.abs(y).mean() or 1)
        one = np.ones((len(columns), 1))
        matrix = np.hstack([one[:size], *(block[:size] for block in blocks)])
        whole = self._fitted(matrix, y, weights)
        owner = np.repeat(np.arange(-1, len(blocks)), [1, *(block.shape[1] for block in blocks)])
        # An input's shape in the whole model and its shape alone, between them, give its shape in nearly any subset.
        for place, block in enumerate(blocks):
            if block.shape[1] > 2:
                alone = self._fitted(np.hstack([one[:size], block[:size]]), y, weights)[1:]
                blocks[place] = _standardised(block @ np.column_stack([whole[owner == place], alone]))
        self.owner = np.repeat(np.arange(-1, len(blocks)), [1, *(block.shape[1] for block in blocks)])
        small = np.hstack([one, *blocks])
        linear = matrix @ whole
        weighted = small[:size].T * (weights * self._variance(self._mean(linear))) / size
        self.gram, self.moments = weighted @ small[:size], weighted @ linear
        self.matrix = np.asfortranarray(small[size:])

    def point(self, subset: Subset) -> Point:
        used = np.isin(self.owner, [-1, *subset])
        coefficients = np.zeros(len(used))
        gram = self.gram[np.ix_(used, used)] + _RIDGE * np.eye(used.sum())
        coefficients[used] = np.linalg.solve(gram, self.moments[used])
        # Rounding keeps alike people tied.
        return self.yardstick.point(self._mean((self.matrix @ coefficients).round(10)))

    def explore(
        self, keep: Subset, promising: Callable[[Mapping[Subset, Point], set[Subset]], list[Subset]], tick: Callable
    ) -> dict[Subset, Point]:
        """Every subset that has `keep`, or if they are too many, the neighbours of the most promising in turn."""
        free = [place for place in range(len(self.telling)) if place not in keep]
        everything = keep.union(free)
        if 2 ** len(free) <= _ALL_UP_TO:
            return {subset: self.point(subset) for subset in _subsets(keep, free)}
        # Dropping one of two proxies changes nothing, so start from dropping the most telling inputs together.
        telling = sorted(free, key=lambda place: -self.telling[place])
        waiting = [everything.difference(telling[:count]) for count in range(len(free) + 1)]
        points, opened, most = dict[Subset, Point](), set[Subset](), max(_ALL_UP_TO, _TRIES_AN_INPUT * len(free))
        while waiting:
            for subset in (one for one in waiting if one and one not in points):
                points[subset] = self.point(subset)
                tick(min(len(points) / most, 1))
            best = promising(points, opened) if len(points) < most else []
            opened.update(best)
            waiting = [subset ^ {place} for subset in best for place in free]
        return points

    def _mean(self, linear: Array) -> Array:
        if self.family == "gaussian":
            return linear
        return expit(linear) if self.family == "binomial" else np.exp(linear.clip(-30, 30))

    def _variance(self, mean: Array) -> Array:
        return (
            mean * (1 - mean)
            if self.family == "binomial"
            else np.ones(len(mean))
            if self.family == "gaussian"
            else mean
        )

    def _fitted(self, matrix: Array, y: Array, weights: Array) -> Array:
        """Newton's method, with a light penalty and short steps, so that no data can stop it."""
        coefficients, penalty = np.zeros(matrix.shape[1]), np.eye(matrix.shape[1])
        for _ in range(12):
            mean = self._mean(matrix @ coefficients)
            rooted = matrix * np.sqrt(weights * self._variance(mean))[:, None]
            step = np.linalg.solve(rooted.T @ rooted + penalty, matrix.T @ (weights * (y - mean)) - coefficients)
            change = np.abs(matrix @ step)
            coefficients += step * (1 if self.family != "poisson" else min(1, 3 / max(change.max(), 1e-9)))
            if change.mean() < 1e-3:
                break
        return coefficients


def sample_of(rows: Array, pair: Members) -> Array:
    """Enough of these rows to screen on, evenly spread, with enough of the focus's smaller group."""
    if len(rows) <= _MOST_ROWS:
        return rows
    few = min((rows[side > 0.5] for side in pair.take(rows).sides), key=len)
    spread = rows[np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int)]
    return np.union1d(spread, few[:: max(len(few) // _FEWEST_OF_A_GROUP, 1)])


def _subsets(keep: Subset, free: Sequence[int]) -> Iterator[Subset]:
    sets = (keep.union(chosen) for size in range(len(free), -1, -1) for chosen in combinations(free, size))
    return filter(None, sets)


def basis(column: pd.Series, curved: bool) -> Array:
    if not is_number(column):
        codes = column.cat.codes.to_numpy() + 1
        common = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]
        return _standardised(codes[:, None] == common)
    values, blank = column.fillna(column.mean()).fillna(0).to_numpy(float), column.isna().to_numpy()
    shares = np.arange(1, _STEPS) / _STEPS
    edges = np.unique([np.quantile(one, shares) for one in (values, np.unique(values))]) if curved else ()
    return _standardised(np.column_stack([values, blank, *(values > edge for edge in edges)]))


def _standardised(matrix: Array) -> Array:
    varying = matrix[:, (matrix != matrix[0]).any(axis=0)].astype(float)
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _telling(block: Array, fitted: Array, tested: Array) -> float:
    """The AUC with which one input tells the two groups apart. `block` has the fitted people, then the tested."""
    size, weights = fitted.shape[1], fitted.sum(axis=0)
    rows = block[:size] - np.average(block[:size], axis=0, weights=weights)
    slopes = np.linalg.solve(rows.T * weights @ rows + np.eye(block.shape[1]), rows.T @ fitted[1])
    side, person = np.nonzero(tested)
    return paired.auc((block[size:] @ slopes).round(10)[person], side, tested[side, person]).value
