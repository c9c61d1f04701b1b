"""Find the cheapest rule of one kind on a ladder: with a margin if it can, else without, else the nearest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.remedies.aim import FEWEST_TUNED, Aim, gain_and_loss
from fairreport.analysis.remedies.ladder import Ladder
from fairreport.analysis.remedies.windows import Span, share_a_window, span_of, winners
from fairreport.analysis.study.counts import fraction
from fairreport.results.tables import RATE_OF
from fairreport.stats import Array

# The search's stages. A shared margin has the large groups make up for a small one's capped margin, and so stay off
# the window's edges. The nearest rule is sought in a tolerance widened by these factors.
SHARED_MARGIN, OWN_MARGIN, NO_MARGIN, NEAREST = range(4)
_WIDENING = (1, 1, 1, 1.25, 1.6, 2.2, 3.5, 6)
# At a fixed volume the cheapest rule is each group's cheapest at some price of selecting; these scale that price.
_PRICES = (1, 0.6, 1.6)


class Choice(NamedTuple):
    """`row` is the rule's place in a Family."""

    picks: Array
    stage: int
    row: int = 0


def spans_of(aim: Aim, counts: Array, today: Array, stage: int, tolerance: Tolerance | None = None) -> list[Span]:
    spans = []
    for part in aim.study.lead_parts:
        fewest = (
            fraction(today[aim.watched], RATE_OF[part])[1].min(initial=np.inf) if stage == SHARED_MARGIN else np.inf
        )
        spans.append(span_of(counts, part, tolerance or aim.study.tolerance, stage < NO_MARGIN, fewest))
    return spans


def _measurable(aim: Aim, counts: Array, today: Array) -> Array:
    """PPV's denominator moves with the cut-off, and a handful of people can match any rate by luck."""
    if aim.study.lead != "predictive_parity":
        return np.ones(counts.shape[:-1], bool)
    return fraction(counts, "ppv")[1] >= np.minimum(FEWEST_TUNED / 2, fraction(today, "ppv")[1])


@dataclass(frozen=True)
class Family:
    """Rules with one dial: a common cut-off, or theta. `picks` is rules × groups; `resting` is the dial's place today.

    With `pinned`, the dial may not move.
    """

    aim: Aim
    picks: Array
    resting: int
    pinned: bool = False

    def unmoved(self) -> Choice:
        return Choice(self.picks[self.resting], NEAREST, self.resting)

    def best(self, ladder: Ladder, first_stage: int = SHARED_MARGIN) -> Choice:
        aim, counts, rows = self.aim, ladder.under(self.picks), np.arange(len(self.picks))
        watched = counts[:, aim.watched]
        useful = aim.passes(counts, ladder.today) & _measurable(aim, watched, ladder.today[aim.watched]).all(axis=1)
        if self.pinned:
            useful &= rows == self.resting
        cost = self._cost(counts)
        for stage in range(first_stage, NEAREST):
            fits = useful & share_a_window(spans_of(aim, watched, ladder.today, stage))
            if fits.any():
                row = int(np.argmin(np.where(fits, cost, np.inf)))
                return Choice(self.picks[row], stage, row)
        row = int(np.lexsort((cost, aim.spread(counts).strain, ~useful))[0])
        return Choice(self.picks[row], NEAREST, row) if useful[row] else self.unmoved()

    def unguarded(self, ladder: Ladder) -> Array | None:
        """The cheapest rule in tolerance, whatever the guards say; but one that keeps the score useful comes first."""
        counts = ladder.under(self.picks)
        fits, useless = self.aim.spread(counts).in_tolerance, self.aim.failures(counts, ladder.today)["usefulness"]
        return self.picks[np.lexsort((self._cost(counts), useless, ~fits))[0]] if fits.any() else None

    def _cost(self, counts: Array) -> Array:
        distance = np.abs(np.arange(len(self.picks)) - self.resting)
        return self.aim.ranking_cost(counts.sum(axis=1)) + 1e-9 * distance


@dataclass(frozen=True)
class ByGroup:
    """One cut-off for each watched group, from among `places` on the ladder. The others stay at `resting`.

    price: at a fixed volume, the cost ratio that today's cut-off implies.
    """

    aim: Aim
    places: Array
    resting: Array
    nobody_loses: bool = False
    price: float | None = None

    def unmoved(self) -> Choice:
        return Choice(self.resting, len(_WIDENING))

    def best(self, ladder: Ladder, first_stage: int = SHARED_MARGIN) -> Choice:
        field = Field(self, ladder, guarded=True)
        tolerance, strain = self.aim.study.tolerance, self.aim.spread(ladder.under(self.resting)).strain
        for stage, factor in list(enumerate(_WIDENING))[first_stage:]:
            if stage >= NEAREST and factor >= strain:
                break
            wider = replace(tolerance, min_ratio=tolerance.min_ratio**factor, max_gap=tolerance.max_gap * factor)
            picks = field.cheapest(wider, stage)
            if picks is not None:
                return Choice(picks, stage)
        return self.unmoved()

    def unguarded(self, ladder: Ladder) -> Array | None:
        """The cheapest rule in tolerance, whatever the guards say."""
        return Field(self, ladder, guarded=False).cheapest(self.aim.study.tolerance, NO_MARGIN)


class Field:
    """The cut-offs that each watched group may take on one ladder, ready to be searched at any tolerance."""

    def __init__(self, search: ByGroup, ladder: Ladder, guarded: bool) -> None:
        aim, resting = search.aim, search.resting
        self.search, self.today, self.guarded = search, ladder.today, guarded
        self.counts = ladder.counts[np.ix_(aim.watched, search.places)]
        self.others = ladder.under(resting)[~aim.watched].sum(axis=0)
        steps = search.places - resting[aim.watched, None]
        self.allowed = _measurable(aim, self.counts, ladder.today[aim.watched, None])
        if guarded:
            self.allowed &= ~aim.worse_than_worst(self.counts, ladder.today)
        if search.nobody_loses:
            harm = aim.study.settings.harm
            # A harsher cut-off that happens to catch nobody here would catch somebody new.
            kinder = steps >= 0 if harm == ladder.upper_is_positive else steps <= 0
            self.allowed &= kinder & (gain_and_loss(self.counts, harm)[1] == 0)
        aims = [aim] if search.price is None else [replace(aim, cost_ratio=search.price * by) for by in _PRICES]
        self.costs = [each.ranking_cost(self.counts) + 1e-9 * np.abs(steps) for each in aims]

    def cheapest(self, tolerance: Tolerance, stage: int) -> Array | None:
        aim = self.search.aim
        spans = spans_of(aim, self.counts, self.today, stage, tolerance)
        found = np.concatenate([winners(spans, self.allowed, cost) for cost in self.costs])
        if not len(found):
            return None
        groups = np.arange(found.shape[1])
        cost = self.costs[0][groups, found].sum(axis=1)
        if self.guarded:
            totals = self.counts[groups[:, None], found.T].sum(axis=0) + self.others
            cost[np.any(list(aim.overall_failures(totals, self.today).values()), axis=0)] = np.inf
        if np.isinf(cost.min()):
            return None
        picks = self.search.resting.copy()
        picks[aim.watched] = self.search.places[found[np.argmin(cost)]]
        return picks
