"""Choose which candidates to fit, fit them on every core, and pick the finalists."""

import time
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.base import clone, is_classifier
from threadpoolctl import threadpool_limits

from fairreport.designs.alternatives.screen import Subset
from fairreport.designs.alternatives.yardstick import Point, Yardstick
from fairreport.designs.learners import Boosting, Encoded, fit_weighted
from fairreport.designs.training_data import TrainingData
from fairreport.errors import InputError, nearest, shown
from fairreport.settings.alternatives import Alternatives, Parameter
from fairreport.stats import Array

_ROUNDS = 3
# Losses beyond that of the model on all inputs, at which the frontier is drawn whatever the allowance.
_FURTHER = (0.002, 0.01, 0.03, 0.05, 0.02, 0.1)
# Each further process takes about this long to start.
_WORTH_PROCESSES_SECONDS = 6
# Of two candidates that are as good, the one with more inputs wins. But a proxy must earn its place: from the AUC
# at which an input counts as one, each further 0.1 weighs as much as a loss of 0.0005.
_PROXY, _COST_OF_TELLING = 0.55, 0.005
_UNFITTED = Point(np.inf, np.inf, "not_fitted")


class Candidate(NamedTuple):
    learner: str
    inputs: Subset
    parameters: tuple[tuple[str, Parameter], ...] = ()


@dataclass
class Trials:
    """Every candidate that has been fitted. `tick` is told how many there are."""

    fit: TrainingData
    yardstick: Yardstick
    learners: Mapping[str, Any]
    settings: Alternatives
    tick: Callable[[int], None] | None = None
    points: dict[Candidate, Point] = field(default_factory=dict)
    coarse: dict[Candidate, tuple[float | None, float | None]] = field(default_factory=dict)
    errors: dict[Candidate, str] = field(default_factory=dict)
    cores: int = 1

    @property
    def everything(self) -> Subset:
        return frozenset(range(self.fit.columns.shape[1]))

    @property
    def tried(self) -> tuple[str, ...]:
        """The learners that have been fitted."""
        return tuple(dict.fromkeys(one.learner for one in self.points))

    @property
    def floor(self) -> float:
        """Narrower gaps than this are all as good, since chance would decide between them."""
        return min(2 * self.yardstick.chance, 0.4)

    def names(self, inputs: Subset) -> list[str]:
        return list(self.fit.columns.columns[sorted(inputs)])

    def refit(self, learner: str) -> Point:
        """Fit a learner to all the inputs. The time that takes says whether more processes would pay."""
        candidate, start = Candidate(learner, self.everything), time.perf_counter()
        self.run([candidate])
        if candidate in self.errors:
            raise InputError(f"{learner} could not be fitted to all the inputs. {self.errors[candidate]}")
        fits = min(self.settings.fits, 2 ** len(self.everything))
        if self.settings.cores or (time.perf_counter() - start) * fits > _WORTH_PROCESSES_SECONDS:
            self.cores = self.settings.cores or cpu_count()
        return self.points[candidate]

    def run(self, candidates: Sequence[Candidate]) -> None:
        new = [one for one in dict.fromkeys(candidates) if one not in self.points]
        part = self.yardstick.part
        jobs = (delayed(_predictions)(*self._job(one), part.data.columns[self.names(one.inputs)]) for one in new)
        for one, found in zip(new, Parallel(self.cores, return_as="generator")(jobs), strict=True):
            if isinstance(found, str):
                self.points[one], self.errors[one] = _UNFITTED, found
            else:
                self.points[one] = self.yardstick.point(found)
                self.coarse[one] = self.yardstick.coarse(part.hold(found).received)
            if self.tick:
                self.tick(len(self.points))

    def fitted(self, candidate: Candidate) -> Any:
        return _fitted(*self._job(candidate))

    def promising(self, points: Mapping[Subset, Point], tried: Collection[Subset], most: int = 6) -> list[Subset]:
        """For each of several losses, the untried subset with the narrowest gap. Most are near the allowance."""
        subsets = [one for one in points if one not in tried]
        gap, loss = np.array([points[one][:2] for one in subsets]).reshape(-1, 2).T
        barred = [points[one].barred is not None for one in subsets]
        order = np.lexsort((loss, np.maximum(gap, self.floor), barred))
        allowed, base = self.settings.max_loss, points[self.everything].loss
        near = allowed, allowed, allowed / 2, allowed + 0.002, allowed, allowed
        levels = [level for pair in zip(near, (base + one for one in _FURTHER), strict=True) for level in pair]
        picked: list[Subset] = []
        for level in levels * most:
            if len(picked) < most and len(within := order[loss[order] <= level]):
                picked.append(subsets[within[0]])
                order = order[order != within[0]]
        return picked + [
            subsets[place] for place in order[np.argsort(loss[order], kind="stable")][: most - len(picked)]
        ]

    def search(self, learner: str, screened: Mapping[Subset, Point]) -> None:
        """Fit the promising subsets in rounds, each of which learns how far off the screen was; then try the grid."""
        for rounds_left in range(_ROUNDS, 0, -1):
            own = {one.inputs: point for one, point in self.points.items() if one.learner == learner}
            expected = _corrected(screened, own, len(self.everything))
            subsets = self.promising(expected, own, -(-(self.settings.fits - len(own)) // rounds_left))
            self.run([Candidate(learner, subset) for subset in subsets])
        own = {one.inputs: point for one, point in self.points.items() if one.learner == learner}
        subsets = [self.everything, *self.promising(own, (), 3)]
        grid = grid_of(learner, self.learners[learner], self.settings)
        self.run([Candidate(learner, subset, parameters) for parameters in grid for subset in subsets])

    def best(self, allowed: float, telling: Array, miss: float = 1) -> Candidate | None:
        """The most accurate of those that are within half a standard error of the narrowest gap at that loss."""
        points = {one: it for one, it in self.points.items() if not it.barred and it.gap < self.yardstick.gap}
        points = {one: point for one, point in points.items() if point.loss <= allowed and point.miss <= miss}
        if not points:
            return None
        narrowest = min(point.gap for point in points.values())
        enough = max(self.floor, narrowest + self.yardstick.chance / 2)
        near = [one for one, point in points.items() if point.gap <= (min(enough, 1) if narrowest <= 1 else enough)]
        costs = _COST_OF_TELLING * (telling - _PROXY)
        return min(near, key=lambda one: points[one].loss + sum(costs[place] for place in sorted(one.inputs)))

    def costlier(self) -> Candidate | None:
        """The cheapest that is well inside the limit, or near the narrowest gap, if that is beyond the allowance."""
        points = {one: it for one, it in self.points.items() if not it.barred and it.gap < self.yardstick.gap}
        if not points:
            return None
        chance, narrowest = self.yardstick.chance, min(point.gap for point in points.values())
        inside = max(1 - chance, self.floor, narrowest + chance / 2)
        found = min(points, key=lambda one: (max(points[one].gap, inside), points[one].loss))
        return found if points[found].loss > self.settings.max_loss else None

    def frontier(self) -> set[Candidate]:
        found, narrowest = set(), np.inf
        for one, point in sorted(self.points.items(), key=lambda item: (item[1].loss, item[1].gap)):
            if not point.barred and point.gap < narrowest:
                found.add(one)
                narrowest = point.gap
        return found

    def _job(self, candidate: Candidate) -> tuple[Any, pd.DataFrame, Array, Array | None]:
        learner, names = clone(self.learners[candidate.learner]), self.names(candidate.inputs)
        (learner.estimator if isinstance(learner, Encoded) else learner).set_params(**dict(candidate.parameters))
        for key in {"categorical", "flexible"} & learner.get_params(deep=False).keys():
            columns = getattr(learner, key)
            setattr(
                learner, key, [name for name in names if name in ([columns] if isinstance(columns, str) else columns)]
            )
        return learner, self.fit.columns[names], self.fit.actual, self.fit.exposure


def grid_of(name: str, learner: Any, settings: Alternatives) -> list[tuple[tuple[str, Parameter], ...]]:
    """Each other combination of a learner's parameters. Boosting tries two more depths, unless it is told otherwise."""
    grid = settings.grid.get(name, {"max_depth": (1, 4)} if isinstance(learner, Boosting) else {})
    own = (learner.estimator if isinstance(learner, Encoded) else learner).get_params()
    for key in grid.keys() - own.keys():
        raise InputError(f"alternatives.grid: {name} has no parameter {shown(key)}. {nearest(key, own)}")
    others = (values for values in product(*grid.values()) if list(values) != [own[key] for key in grid])
    return [tuple(zip(grid, values, strict=True)) for values in others]


def predictions(model: Any, rows: pd.DataFrame) -> Array:
    """Rounded, so that alike people tie wherever their rows stand in the table."""
    values = model.predict_proba(rows)[:, 1] if is_classifier(model) else model.predict(rows)
    mantissa, exponent = np.frexp(values)
    return np.ldexp(mantissa.round(11), exponent)


def _fitted(learner: Any, rows: pd.DataFrame, y: Array, weights: Array | None) -> Any:
    # One thread gives the same sums on any number of cores.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return fit_weighted(learner, rows, y, weights)


def _predictions(
    learner: Any, rows: pd.DataFrame, y: Array, weights: Array | None, others: pd.DataFrame
) -> Array | str:
    """For the `others`; or why there are none."""
    try:
        with threadpool_limits(1), np.errstate(all="ignore"):
            values = predictions(_fitted(learner, rows, y, weights), others)
    except (ValueError, TypeError) as error:
        return str(error)
    if not (np.abs(values) < 1e6 * np.abs(y).max()).all():
        return "It predicts an impossibly large amount for someone. Look for an extreme value in a feature."
    return values


def _corrected(screened: Mapping[Subset, Point], fitted: Mapping[Subset, Point], size: int) -> dict[Subset, Point]:
    """The screen's figures, plus its errors on the fitted subsets that are most like each (kernel ridge regression)."""
    subsets = list(screened)
    has = np.array([[place in one for place in range(size)] for one in subsets], float)
    figures = np.array([screened[one][:2] for one in subsets]).clip(max=50)
    seen = [place for place, one in enumerate(subsets) if fitted.get(one, _UNFITTED) != _UNFITTED]
    errors = np.array([fitted[subsets[place]][:2] for place in seen]).clip(max=50) - figures[seen]
    kernel = 1 + np.exp(-(has @ (1 - has[seen]).T + (1 - has) @ has[seen].T) / 3)
    figures += kernel @ np.linalg.solve(kernel[seen] + 0.01 * np.eye(len(seen)), errors)
    return {one: Point(gap, loss, screened[one].barred) for one, (gap, loss) in zip(subsets, figures, strict=True)}
