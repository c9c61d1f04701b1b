"""Is the model wrong about a subgroup, or does the subgroup only redraw the cut-off?

People whom a calibrated score puts under the cut-off have a false negative rate of 100%, and no complaint. So a high
error rate must be backed by one of the tests here, none of which a calibrated score with one cut-off would fail.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairreport.analysis.features.error_rates import ErrorRate
from fairreport.analysis.features.proxies import boosted_trees, share_by_code, tree_inputs
from fairreport.analysis.features.rows import MOST_ROWS, BinnedColumn, DistinctRows
from fairreport.analysis.scores.calibration import is_large_gap, slice_shares
from fairreport.analysis.study import Study
from fairreport.stats import Array
from fairreport.stats.pooling import excess_hits

# From a mask of the subgroup's rows and each row's people in one half, a one-sided p-value.
Test = Callable[[Array, Array], float]

# With no score, this share of the people on each side of the implied cut-off are taken to be at it.
_MARGIN = 0.1


@dataclass
class SubgroupTests:
    """The tests of whether the model is wrong about a subgroup.

    Arrays are by row. Scores are signed so that the decision in question suits those with a low one.

    given: the row got the decision that the error concerns: the negative one for FNR, and otherwise the positive.
    undeserved: its outcome is known, and makes that decision a mistake.
    searched: its groups take part. first: its people in the first half. weight: 0 if its outcome is unknown.
    score: NaN where there is none. positive: the error concerns positive decisions.
    """

    study: Study
    people: DistinctRows
    columns: Sequence[BinnedColumn]
    searched: Array
    first: Array
    weight: Array
    positive: bool

    def __post_init__(self) -> None:
        self.given = self.study.tally.decision[self.people.cell] == self.positive
        self.undeserved = self.study.tally.outcome[self.people.cell] == (not self.positive)
        score = np.full(len(self.first), np.nan) if self.people.score is None else self.people.score
        self.score = -score if self.positive == self.study.settings.high_is_positive else score
        self._scored = self.searched & ~np.isnan(self.score)
        self._judged = self.searched & self.given & (self.weight > 0)

    @cached_property
    def risk(self) -> Array | None:
        """The log odds of `undeserved` by the features, as a stand-in for the score; None if none is needed."""
        if self.people.count[self.searched & ~self._scored].sum() < 2 * self.study.settings.min_group:
            return None
        # On both halves: the fit never sees a decision, and a noisier one both hides failures and invents them.
        return _fitted_risk(self.columns, self.undeserved, self.people.count * self.weight * self.searched)

    def targets(self) -> list[ErrorRate]:
        """What to grow trees on, net of the score, so that no split is spent on redrawing the cut-off."""
        known, targets = self.searched & (self.weight > 0), []
        if self._scored.any():
            targets.append(self._excess(self.undeserved, known & self.given & self._scored, self._by_judged_score))
            if self.study.settings.decision:
                targets.append(self._excess(self.given, known & self.undeserved & self._comparable, self._by_score))
        if self.risk is not None:
            targets.append(self._excess(self.given, known & self.undeserved, self._by_risk))
        return targets

    def clearest(self, inside: Array) -> tuple[float, Test | None]:
        """The test with the most evidence in the first half. Choosing it there spares the second a correction."""
        tests: list[Test] = []
        if self._scored.any():
            tests += [self._misjudged, self._overruled] if self.study.settings.decision else [self._misjudged]
        if self.risk is not None:
            tests += [self._misjudged_at_risk, self._past_the_margin]
        return min(((test(inside, self.first), test) for test in tests), key=lambda one: one[0], default=(1.0, None))

    def _misjudged(self, inside: Array, count: Array) -> float:
        """With the same decision and score, the decision was a mistake more often."""
        return self._more_often(self.undeserved, inside, count * (self._judged & self._scored), self._by_judged_score)

    def _overruled(self, inside: Array, count: Array) -> float:
        """At the same scores they got the decision more often, and it was a mistake more often than for others."""
        decided = self._more_often(self.given, inside, count * self._comparable, self._by_score)
        return max(decided, self._more_often(self.undeserved, inside, count * self._judged))

    def _misjudged_at_risk(self, inside: Array, count: Array) -> float:
        """With the same decision, it was a mistake more often, and at the same fitted risk too.

        The first alone is not enough: those just short of a cut-off always do better than those far from it.
        """
        count = count * (self._judged & ~(inside & self._scored))
        people, mistakes = (np.bincount(inside, n, 2) for n in (count, count * self.undeserved))
        if mistakes[1] * people[0] <= mistakes[0] * people[1]:
            return 1.0
        return self._more_often(self.undeserved, inside, count, self._by_risk)

    def _past_the_margin(self, inside: Array, count: Array) -> float:
        """For those whom the features put on the other side, it was a mistake more often than at the cut-off."""
        assert self.risk is not None
        low, cutoff, high = self._margin
        at_margin = self.searched & (self.weight > 0) & (self.risk >= low) & (self.risk <= high)
        among = np.where(inside, self._judged & ~self._scored & (self.risk >= cutoff), at_margin)
        return self._more_often(self.undeserved, inside, count * among)

    def _more_often(self, event: Array, inside: Array, count: Array, slices: Array | None = None) -> float:
        """Mantel-Haenszel's one-sided p-value; or 1 if the gap is too small to matter, or to tell from the slicing."""
        rows = np.flatnonzero(count)
        place = ~inside[rows] + (0 if slices is None else 2 * slices[rows])
        width = 2 * (int(place.max(initial=0)) // 2 + 1)
        hits, people = (np.bincount(place, n, width).reshape(-1, 2).T for n in (count[rows] * event[rows], count[rows]))
        matched = people.all(axis=0)
        hits, people = hits[:, matched], people[:, matched]
        if people.sum(axis=1).min() < self.study.settings.min_group:
            return 1.0
        excess, variance = excess_hits(hits, people)
        own, others = np.average(hits / people, axis=1, weights=people.prod(axis=0) / people.sum(axis=0))
        if not variance > 0 or not is_large_gap(self.study, others, own):
            return 1.0
        return math.erfc((excess - 0.5) / math.sqrt(2 * variance)) / 2

    def _excess(self, event: Array, among: Array, slices: Array) -> ErrorRate:
        """Each person's event, less its rate in their slice in the first half."""
        rows = np.flatnonzero(among & (self.first > 0))
        weight, place = self.weight[rows], slices[rows]
        people = self.first[rows] * weight
        expected = np.bincount(place, people * event[rows])[place] / np.bincount(place, people)[place]
        return ErrorRate(self.study, rows, (event[rows] - expected) * weight, weight)

    @cached_property
    def _by_judged_score(self) -> Array:
        return self._slices(self.score, self._scored & self._judged)

    @cached_property
    def _by_risk(self) -> Array:
        assert self.risk is not None
        return self._slices(self.risk, self._judged)

    @cached_property
    def _by_score(self) -> Array:
        return self._slices(self.score, self._scored)

    @cached_property
    def _comparable(self) -> Array:
        """Those with a score, bar any slice that a cut-off runs through: there, decisions differ by the rule itself."""
        slices, count = self._by_score, self.people.count * self._scored
        people, given = np.bincount(slices, count), np.bincount(slices, count * self.given)
        held = np.flatnonzero(people)
        mostly = 2 * given[held] > people[held]
        turns = np.flatnonzero(mostly[:-1] & ~mostly[1:])
        beside = np.concatenate([held[turns], held[turns + 1]])
        return self._scored & ~np.isin(slices, beside[(given[beside] > 0) & (given[beside] < people[beside])])

    @cached_property
    def _margin(self) -> Array:
        """The risk at which a cut-off would give the decision to as many people as got it, between two near it."""
        assert self.risk is not None
        share = np.average(self.given, weights=self.people.count * self.searched)
        reach = min(_MARGIN, share, 1 - share)
        return self.people.run_of(self.risk, self.searched).quantiles([share - reach, share, share + reach])

    def _slices(self, values: Array, among: Array) -> Array:
        """Each row's slice: one for each value of a coarse score, or else quantiles that are closest in the tails."""
        run = self.people.run_of(values, among)
        shares = slice_shares(run.total)
        count = len(shares) - 1
        marks = run.values if len(run.values) <= count else run.quantiles(shares)
        # A mark that many people share is a slice to itself.
        tied = marks[run.people[np.searchsorted(run.values, marks)] * count > run.total]
        return np.searchsorted(np.unique(np.concatenate([marks, np.nextafter(tied, np.inf)])), values, side="right")


def _fitted_risk(columns: Sequence[BinnedColumn], event: Array, weight: Array) -> Array | None:
    """Every row's log odds of the event, by boosted trees fitted to the rows with a weight."""
    rows = np.flatnonzero(weight)[: MOST_ROWS // 4]
    event, weight = event[rows], weight[rows]
    if event.all() or not event.any():
        return None
    shares = [share_by_code(one.codes[rows], event, weight, one.width) for one in columns]
    inputs = tree_inputs(columns, [one.codes for one in columns], shares)
    rounds = int(np.clip(math.sqrt(weight.sum()) / 3, 10, 60))
    settings = {"max_iter": rounds, "learning_rate": 0.2, "max_leaf_nodes": 4, "l2_regularization": 10.0}
    return boosted_trees(inputs[rows], event, weight, settings).decision_function(inputs)
