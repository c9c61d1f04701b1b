"""Find the cheapest rule of one kind: with a margin if it can, else without, else the nearest."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, get_args

import numpy as np

from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.remedies.constraints import FEWEST_TUNED, SLACK, Constraints, gain_and_loss
from fairreport.analysis.remedies.cutoff_counts import CutoffCounts
from fairreport.analysis.remedies.windows import Span, share_a_window, span_of, winners
from fairreport.analysis.study.counts import fraction
from fairreport.results.remedies import Guard, NearestBy
from fairreport.results.tables import RATE_OF
from fairreport.stats import Array

# The search's stages. A shared margin has the large groups make up for a small one's capped margin, and so stay off
# the window's edges. The nearest rule is sought in a tolerance widened by these factors.
SHARED_MARGIN, OWN_MARGIN, NO_MARGIN, NEAREST = range(4)
_WIDENING = (1, 1, 1, 1.25, 1.6, 2.2, 3.5, 6)
# At a fixed volume the cheapest rule is each group's cheapest at some price of selecting; these scale that price.
_PRICES = (1, 0.6, 1.6)


class FoundRule(NamedTuple):
    """A rule that a search chose: each group's cut-off, the stage that found it, and its place among those tried."""

    picks: Array
    stage: int
    row: int = 0


class Shortfall(NamedTuple):
    """Why a search found no rule in tolerance; see `Option`."""

    blocked_by: tuple[Guard, ...] = ()
    ratio_binds: bool = False
    nearest_by: NearestBy | None = None


def _spans(constraints: Constraints, counts: Array, today: Array, stage: int, tolerance: Tolerance) -> list[Span]:
    """`counts` are effective ones."""
    spans = []
    for part in constraints.study.lead_parts:
        sizes = fraction(today[constraints.watched], RATE_OF[part])[1] * constraints.worth
        fewest = sizes.min(initial=np.inf) if stage == SHARED_MARGIN else np.inf
        spans.append(span_of(counts, part, tolerance, stage < NO_MARGIN, fewest))
    return spans


def _measurable(constraints: Constraints, counts: Array, today: Array) -> Array:
    """PPV's denominator moves with the cut-off, and a handful of people can match any rate by luck."""
    if constraints.study.lead != "predictive_parity":
        return np.ones(counts.shape[:-1], bool)
    return fraction(counts, "ppv")[1] >= np.minimum(FEWEST_TUNED / 2, fraction(today, "ppv")[1])


@dataclass(frozen=True)
class OneParameterSearch:
    """Rules with one dial: a common cut-off, or theta. `picks` is rules × groups; `resting` is the dial's place today.

    With `pinned`, the dial may not move.
    """

    constraints: Constraints
    picks: Array
    resting: int
    pinned: bool = False

    def unmoved(self) -> FoundRule:
        return FoundRule(self.picks[self.resting], NEAREST, self.resting)

    def best(self, by_cutoff: CutoffCounts, first_stage: int = SHARED_MARGIN) -> FoundRule:
        constraints, counts = self.constraints, by_cutoff.under(self.picks)
        watched = counts[:, constraints.watched] * constraints.worth[:, None]
        useful = ~np.any(self._faults(by_cutoff), axis=0)
        cost, tolerance = self._cost(counts), constraints.study.tolerance
        for stage in range(first_stage, NEAREST):
            fits = useful & share_a_window(_spans(constraints, watched, by_cutoff.today, stage, tolerance))
            if fits.any():
                row = int(np.argmin(np.where(fits, cost, np.inf)))
                return FoundRule(self.picks[row], stage, row)
        row = int(np.lexsort((cost, constraints.spread(counts).strain, ~useful))[0])
        return FoundRule(self.picks[row], NEAREST, row) if useful[row] else self.unmoved()

    def shortfall(self, by_cutoff: CutoffCounts, found: FoundRule) -> Shortfall:
        """Every rule is tried, so a guard is blamed only if no rule in tolerance gets past it."""
        faults, spread = self._faults(by_cutoff), self.constraints.spread(by_cutoff.under(self.picks))
        unmeasurable, useless = faults[:2]
        fitting = faults[1:, spread.in_tolerance & ~unmeasurable].T.tolist()
        blocked_by = tuple(compress(get_args(Guard), min(fitting, default=())))
        in_points = spread.gap / self.constraints.study.tolerance.max_gap <= 1 + SLACK
        useful = ~unmeasurable & ~useless
        narrower = ~faults.any(axis=0) & (spread.gap < spread.gap[found.row] - SLACK)
        return Shortfall(
            blocked_by,
            ratio_binds=bool((useful & in_points).any() and not (useful & spread.in_tolerance).any()),
            nearest_by="both_limits" if narrower.any() else "points",
        )

    def _faults(self, by_cutoff: CutoffCounts) -> Array:
        """Faults × rules: a rate that rests on too few people, and then each guard."""
        constraints, counts = self.constraints, by_cutoff.under(self.picks)
        watched, today = (
            one[..., constraints.watched, :] * constraints.worth[:, None] for one in (counts, by_cutoff.today)
        )
        failures = constraints.failures(counts, by_cutoff.today)
        if self.pinned:
            failures["volume"] |= np.arange(len(self.picks)) != self.resting
        unmeasurable = ~_measurable(constraints, watched, today).all(axis=1)
        return np.array([unmeasurable, *(failures[guard] for guard in get_args(Guard))])

    def _cost(self, counts: Array) -> Array:
        distance = np.abs(np.arange(len(self.picks)) - self.resting)
        return self.constraints.ranking_cost(counts.sum(axis=1)) + 1e-9 * distance


@dataclass(frozen=True)
class GroupCutoffSearch:
    """One cut-off for each watched group, from among `places`. The others stay at `resting`.

    price: at a fixed volume, the cost ratio that today's cut-off implies.
    """

    constraints: Constraints
    places: Array
    resting: Array
    nobody_loses: bool = False
    price: float | None = None

    def unmoved(self) -> FoundRule:
        return FoundRule(self.resting, NEAREST)

    def best(self, by_cutoff: CutoffCounts, first_stage: int = SHARED_MARGIN) -> FoundRule:
        candidates, tolerance = CutoffCandidates(self, by_cutoff, guarded=True), self.constraints.study.tolerance
        strain = self.constraints.spread(by_cutoff.under(self.resting)).strain
        for stage, factor in list(enumerate(_WIDENING))[first_stage:]:
            if stage >= NEAREST and factor >= strain:
                break
            wider = replace(tolerance, min_ratio=tolerance.min_ratio**factor, max_gap=tolerance.max_gap * factor)
            picks = candidates.cheapest(wider, stage)
            if picks is not None:
                return FoundRule(picks, stage)
        return self.unmoved()

    def shortfall(self, by_cutoff: CutoffCounts, found: FoundRule) -> Shortfall:
        picks = self.unguarded(by_cutoff)
        return Shortfall(() if picks is None else self.constraints.failed(by_cutoff.under(picks), by_cutoff.today))

    def unguarded(self, by_cutoff: CutoffCounts) -> Array | None:
        """The cheapest rule in tolerance, whatever the guards say."""
        return CutoffCandidates(self, by_cutoff, guarded=False).cheapest(self.constraints.study.tolerance, NO_MARGIN)


class CutoffCandidates:
    """The cut-offs that each watched group may take, ready to be searched at any tolerance."""

    def __init__(self, search: GroupCutoffSearch, by_cutoff: CutoffCounts, guarded: bool) -> None:
        constraints, resting = search.constraints, search.resting
        self.search, self.today, self.guarded = search, by_cutoff.today, guarded
        self.counts = by_cutoff.counts[np.ix_(constraints.watched, search.places)]
        self.others = by_cutoff.under(resting)[~constraints.watched].sum(axis=0)
        steps = search.places - resting[constraints.watched, None]
        self.effective, today = (
            one * constraints.worth[:, None, None] for one in (self.counts, by_cutoff.today[constraints.watched, None])
        )
        self.allowed = _measurable(constraints, self.effective, today)
        if guarded:
            self.allowed &= ~constraints.worse_than_worst(self.counts, by_cutoff.today)
        if search.nobody_loses:
            harm = constraints.study.settings.harm
            # A harsher cut-off that happens to catch nobody here would catch somebody new.
            kinder = steps >= 0 if harm == by_cutoff.upper_is_positive else steps <= 0
            self.allowed &= kinder & (gain_and_loss(self.counts, harm)[1] == 0)
        ratios = [constraints.cost_ratio] if search.price is None else [search.price * by for by in _PRICES]
        aims = [replace(constraints, cost_ratio=ratio) for ratio in ratios]
        self.costs = [each.ranking_cost(self.counts) + 1e-9 * np.abs(steps) for each in aims]

    def cheapest(self, tolerance: Tolerance, stage: int) -> Array | None:
        constraints = self.search.constraints
        spans = _spans(constraints, self.effective, self.today, stage, tolerance)
        found = np.concatenate([winners(spans, self.allowed, cost) for cost in self.costs])
        if not len(found):
            return None
        groups = np.arange(found.shape[1])
        cost = self.costs[0][groups, found].sum(axis=1)
        if self.guarded:
            totals = self.counts[groups[:, None], found.T].sum(axis=0) + self.others
            cost[np.any(list(constraints.overall_failures(totals, self.today).values()), axis=0)] = np.inf
        if np.isinf(cost.min()):
            return None
        picks = self.search.resting.copy()
        picks[constraints.watched] = self.search.places[found[np.argmin(cost)]]
        return picks
