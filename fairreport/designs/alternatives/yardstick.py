"""Measure a model's predictions against the current model's, quickly enough to do it for thousands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance, strain
from fairreport.designs.alternatives.members import Members
from fairreport.designs.alternatives.unknown import Unknown
from fairreport.designs.training_data import TrainingData
from fairreport.results.comparison import Focus
from fairreport.results.comparison.search import Bar
from fairreport.results.tables import Scale
from fairreport.settings import Criterion, Settings
from fairreport.stats import Array
from fairreport.stats.intervals import divide

Measure = Literal["auc", "accuracy", "rmse"]
_LEAST_RANKING_KEPT = 0.75
# Among many pairs of groups, a gap of fewer standard errors than this turns up by chance.
_SURELY = 3
# Of those with the rarer decision, the share that may change for people unlike any with an outcome.
_MOST_UNLIKE = 0.01
# How much more AUC a candidate may be expected to lose among everyone than among those with an outcome.
_MOST_HIDDEN = 0.01


class Held(NamedTuple):
    """What each person gets at the current volume, and the cut-off, or the scale and shift, that gives it."""

    received: Array
    cutoff: float | None = None
    scale: float = 1.0
    shift: float = 0.0

    def given(self, predicted: Array) -> Array:
        """What other people get, by the same rule."""
        return predicted * self.scale + self.shift if self.cutoff is None else (predicted >= self.cutoff) * 1.0


class Point(NamedTuple):
    """`gap` is the focus pair's, as a multiple of the limit. `harms` is the attribute of another that it widens."""

    gap: float
    loss: float
    barred: Bar | None = None
    harms: str | None = None
    miss: float = 0.0


@dataclass(frozen=True)
class Part:
    """Some people, with what the current model gave each, and the `score` that it ranked them by."""

    data: TrainingData
    received: Array
    score: Array
    measure: Measure
    unknown: Unknown | None = None

    @cached_property
    def weights(self) -> Array:
        return np.ones(len(self.received)) if self.data.exposure is None else self.data.exposure

    def hold(self, predicted: Array) -> Held:
        """As many positive decisions as today, or as near as ties allow; or the same total amount."""
        if self.measure == "rmse":
            today, own = (float(np.average(one, weights=self.weights)) for one in (self.received, predicted))
            if today > 0 and predicted.min() > 0:
                return Held(predicted * (today / own), scale=today / own)
            return Held(predicted + (today - own), shift=today - own)
        weights, wanted = self.weights, float(self.weights @ self.received)
        if self.data.exposure is None:
            last = np.partition(predicted, -max(round(wanted), 1))[-max(round(wanted), 1)]
        else:
            order = np.argsort(-predicted)
            last = predicted[order[np.searchsorted(np.cumsum(weights[order])[:-1], wanted)]]
        above, reached = predicted > last, predicted >= last
        taken = above if above.any() and wanted - weights @ above < weights @ reached - wanted else reached
        lowest = predicted[taken].min()
        return Held(taken.astype(float), cutoff=float((lowest + predicted[~taken].max(initial=0)) / 2))

    def errors(self, received: Array) -> Array:
        """NaN with no outcome. Amounts lose any loading first, or it would favour whichever model is the flattest."""
        actual, known = self.data.actual, self.data.known
        if self.measure != "rmse":
            return received - actual
        wanted, own = (np.average(one[known], weights=self.weights[known]) for one in (actual, received))
        return (received * (wanted / own) if min(wanted, own) > 0 else received + (wanted - own)) - actual

    def miss(self, received: Array) -> float:
        """By how much the volume is off, where 1 is 1% of the people, or 5% of those with the rarer decision."""
        today, size = self.weights @ self.received, self.weights.sum()
        slack = max(size / len(received), min(0.01 * size, 0.05 * min(today, size - today)))
        return 0.0 if self.measure == "rmse" else float(abs(self.weights @ received - today) / slack)

    def is_measured(self, predicted: Array, received: Array) -> bool:
        """Whether the loss among those with an outcome can stand for the loss among everyone."""
        if self.unknown is None:
            return True
        weights, today = self.weights, self.weights @ self.received
        changed = weights @ (self.unknown.unlike & (received != self.received))
        if changed > _MOST_UNLIKE * min(today, weights.sum() - today):
            return False
        if self.measure != "auc":
            return True
        everyone, known = (self._expected_loss(predicted, rows) for rows in (np.isfinite(self.score), self.data.known))
        return everyone <= max(known, 0) + _MOST_HIDDEN

    def _expected_loss(self, predicted: Array, rows: Array) -> float:
        """In AUC, if outcomes followed the fit to all the inputs."""
        assert self.unknown is not None
        weights, expected = self.weights[rows], self.unknown.expected[rows]
        yes, no = weights @ expected, weights @ (1 - expected)
        fall = _ranks(self.score[rows], weights) - _ranks(predicted[rows], weights)
        return float(weights * expected @ fall / (yes * no))

    def terms(self, received: Array, criterion: Criterion) -> tuple[Array, Array]:
        """Each person's value and weight in the mean that a criterion compares."""
        actual = self.data.actual
        if criterion == "demographic_parity":
            return received, self.weights
        if criterion != "predictive_parity":
            return received, self.weights * (actual == (criterion == "equal_opportunity"))
        counted = self.data.known & (received != 0)
        return np.where(counted, divide(actual, received), 0), self.weights * received * counted


class Yardstick:
    """In `pair`, the focus's group comes first and its reference second. Estimated groups count by their wider gap."""

    def __init__(
        self, part: Part, pair: Members, focus: Focus, criteria: Sequence[Criterion], tolerance: Tolerance, by: Settings
    ) -> None:
        self.part, self.pair, self.focus, self.tolerance, self.fewest = part, pair, focus, tolerance, by.min_group
        self.known = part.data.known
        self.actual, self.weights = part.data.actual[self.known], part.weights[self.known]
        self.pulls = self.weights * (self.actual - np.average(self.actual, weights=self.weights))
        self.perfect = self.pulls @ _ranks(self.actual, self.weights)
        self.ranking = self.auc(part.score)
        self.skill = self._skill(part.received, self.ranking)
        # Each other gap may grow by a standard error, from the limit or from today's.
        self.watched: list[tuple[str, Members, Criterion, Array]] = []
        for name, criterion in product(by.groups, criteria):
            members = pair if name == focus.attribute and pair.is_estimated else Members.of(part.data, name, by)
            today, chance = self._gaps(part.received, members, criterion)
            most = np.fmax(np.fmax(today, 1) + chance, _SURELY * chance)
            if (name, criterion) == (focus.attribute, focus.criterion) and (places := members.places_of(pair)):
                most[:, places, places[::-1]] = np.inf
            self.watched.append((name, members, criterion, most))
        self.gap, self.chance = map(_of_focus, self._gaps(part.received, pair, focus.criterion))

    def auc(self, predicted: Array) -> float:
        """For amounts it is half of one plus the normalised Gini coefficient, which for yes and no is the AUC."""
        return float(0.5 + 0.5 * self.pulls @ _ranks(predicted[self.known], self.weights) / self.perfect)

    def point(self, predicted: Array) -> Point:
        part, received = self.part, self.part.hold(predicted).received
        ranking = self.auc(received if part.measure == "accuracy" else predicted)
        skill = self._skill(received, ranking)
        loss = float(divide(skill, self.skill)) - 1 if part.measure == "rmse" else self.skill - skill
        wider = (name for name, who, on, most in self.watched if (self._gaps(received, who, on)[0] > most).any())
        barred: Bar | None = None
        harms = None
        if (miss := part.miss(received)) > 1:
            barred = "volume"
        elif part.measure != "auc" and ranking - 0.5 < _LEAST_RANKING_KEPT * (self.ranking - 0.5):
            # A flat price, or flagging nobody who matters, can cost very little in RMSE or accuracy.
            barred = "blunt"
        elif harms := next(wider, None):
            barred = "other_group"
        elif not part.is_measured(predicted, received):
            barred = "unmeasured"
        return Point(_of_focus(self._gaps(received, self.pair, self.focus.criterion)[0]), loss, barred, harms, miss)

    def coarse(self, received: Array) -> tuple[float | None, float | None]:
        """The focus pair's ratio and gap, as they may be published."""
        sizes = self._sizes(received, self.pair, self.focus.criterion, self.fewest)[0]
        figures = sizes["ratio"][0, 0, 1], _of_focus(strain(sizes, self.tolerance.limits(self.focus.criterion)))
        ratio, gap = (round(float(one), 2) if math.isfinite(one) else None for one in figures)
        return ratio, gap

    def _skill(self, received: Array, ranking: float) -> float:
        if self.part.measure == "auc":
            return ranking
        square = float(np.average(self.part.errors(received)[self.known] ** 2, weights=self.weights))
        return math.sqrt(square) if self.part.measure == "rmse" else 1 - square

    def _gaps(self, received: Array, members: Members, criterion: Criterion) -> tuple[Array, Array]:
        """By estimate and pair of groups, the gap and about one standard error of it, as multiples of the limit."""
        sizes, errors = self._sizes(received, members, criterion)
        limits = self.tolerance.limits(criterion)
        return strain(sizes, limits), strain(errors, limits)

    def _sizes(
        self, received: Array, members: Members, criterion: Criterion, step: float = 0
    ) -> tuple[dict[Scale, Array], dict[Scale, Array]]:
        values, weights = self.part.terms(received, criterion)
        people, weight, total, squares = map(
            members.total, (weights != 0, weights, weights * values, weights * values**2)
        )
        is_rate = self.part.measure != "rmse"
        if step and is_rate:
            # One heavy person must not move a total by a whole step.
            step = max(step, 2 * weights.max()) if self.part.data.exposure is not None else step
            weight = np.maximum(step * np.round(weight / step), step) if criterion == "predictive_parity" else weight
            total = np.minimum(step * np.round(total / step), weight)
        means, overlap = members.means(total, weight, weights)
        mean = np.where(people >= self.fewest, means.clip(0, 1) if is_rate else means, np.nan)
        variance = np.maximum(divide(squares, weight) - mean[0] ** 2, 0)
        spread = np.sqrt(divide(np.add.outer(*[variance * people] * 2), np.add.outer(people, people)))

        def error(unit: Array) -> Array:
            deviation = divide(np.sqrt(variance), np.abs(unit))
            covariance = overlap * deviation[:, None] * deviation[..., None]
            own = np.diagonal(covariance, axis1=1, axis2=2)
            return np.sqrt(np.maximum(own[:, None] + own[..., None] - 2 * covariance, 0))

        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            level = np.where(mean >= 0, mean, np.nan)
            ratio, complement = (one[..., None] / one[:, None] for one in (level, np.abs(1 - level)))
            difference, plain = mean[..., None] - mean[:, None], error(np.ones_like(mean))
            sizes = ratio, complement, difference, difference / spread
            errors = np.exp(error(level)), np.exp(error(1 - level)), plain, plain / spread
        return dict(zip(get_args(Scale), sizes, strict=True)), dict(zip(get_args(Scale), errors, strict=True))


def _of_focus(gaps: Array) -> float:
    return float(gaps[:, 0, 1].max())


def _ranks(values: Array, weights: Array) -> Array:
    """The weight below each value, with half of that which ties with it."""
    place = np.unique(values, return_inverse=True)[1]
    at = np.bincount(place, weights)
    return (np.cumsum(at) - at / 2)[place]
