"""What a rule is held to: the tolerance between tuned groups, the guards, and the cost."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.remedies.cutoff_counts import DROPPED, RAISED, CutoffCounts, counts_today
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import FN, FP, KINDS, TN, TP, filled, fraction
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.remedies import Guard
from fairreport.results.tables import RATE_OF, RateName, higher_is_worse
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.rounding import significant

FEWEST_TUNED = 100
# Rates exactly on a limit are inside it, though 0.60 / 0.75 is under 0.8 in floating point.
SLACK = 1e-12
_DRAWS = 1000
_USEFULNESS_KEPT = 0.75
_MOST_VOLUME_CHANGE = 0.1
_FIXED_VOLUME_CHANGE = 0.02


def rate_of(counts: Array, rate: RateName) -> Array:
    return divide(*fraction(counts, rate))


def changed(counts: Array) -> Array:
    return counts[..., RAISED] + counts[..., DROPPED]


def gain_and_loss(counts: Array, harm: bool) -> tuple[Array, Array]:
    return (counts[..., DROPPED], counts[..., RAISED]) if harm else (counts[..., RAISED], counts[..., DROPPED])


def shown_groups(grouping: Grouping) -> Array:
    return np.append(~grouping.suppressed, False)


def worth_of(study: Study, grouping: Grouping) -> Array:
    """By group, how many plain people one unit of its weight is worth, going by the lead rate today."""
    if study.tally.sample is None:
        return np.ones(len(grouping.names) + 1)
    if (key := ("worth", grouping.name)) not in study.memo:
        table, names = RateTable(study, grouping), [RATE_OF[part] for part in study.lead_parts]
        worths = [
            divide(table.rate(name).effective_size, fraction(grouping.weighted_counts, name)[1]) for name in names
        ]
        study.memo[key] = np.append(np.nan_to_num(np.fmin.reduce(worths)[: len(grouping.names)]), 1)
    return study.memo[key]


def tuned_groups(study: Study, grouping: Grouping) -> Array:
    today, worth = counts_today(study, grouping), worth_of(study, grouping)
    enough = [fraction(today, RATE_OF[part])[1] * worth >= FEWEST_TUNED for part in study.lead_parts]
    return np.all(enough, axis=0) & shown_groups(grouping)


class RateSpread(NamedTuple):
    """How far apart groups' rates lie. `strain` is that as a multiple of the nearest limit. NaN is undefined."""

    gap: Array
    ratio: Array
    strain: Array

    @property
    def in_tolerance(self) -> Array:
        return self.strain <= 1 + SLACK


def spread_of(study: Study, counts: Array) -> RateSpread:
    """How far apart the lead rates lie, from counts that are … × groups × columns."""
    if counts.shape[-2] < 2:
        return RateSpread(*np.full((3, *counts.shape[:-2]), np.nan))
    tolerance, gaps, ratios, strains = study.tolerance, [], [], []
    for part in study.lead_parts:
        rates = rate_of(counts, RATE_OF[part])
        low, high = rates.min(axis=-1), rates.max(axis=-1)
        gaps.append(high - low)
        ratios.append(divide(low, high))
        strains.append(gaps[-1] / tolerance.max_gap)
        for ratio, binds in zip((ratios[-1], divide(1 - high, 1 - low)), tolerance.ratio_applies_to(part), strict=True):
            if binds:
                with np.errstate(divide="ignore"):
                    strains.append(np.where(low == high, 0, np.log(ratio) / math.log(tolerance.min_ratio)))
    return RateSpread(np.max(gaps, axis=0), np.min(ratios, axis=0), np.max(strains, axis=0))


@dataclass(frozen=True)
class Constraints:
    """What a rule must meet, and what it costs.

    `watched` masks the groups that must be in tolerance. With no `cost_ratio`, each changed decision costs 1.
    `worth` is as in `worth_of`, for the watched groups.
    """

    study: Study
    watched: Array
    cost_ratio: float | None
    worth: Array

    def cost(self, counts: Array) -> Array:
        if self.cost_ratio is None:
            return changed(counts)
        estimated = filled(counts)
        return self.cost_ratio * estimated[..., FP] + estimated[..., FN]

    def ranking_cost(self, counts: Array) -> Array:
        """Of two rules that cost the same, the one that changes fewer decisions is better."""
        return self.cost(counts) + 1e-6 * changed(counts)

    def spread(self, counts: Array) -> RateSpread:
        return spread_of(self.study, counts[..., self.watched, :])

    def chance_of_holding(self, counts: Array) -> float:
        """Fitting hides each group's sampling error, so draw that error afresh around the fitted rates."""
        watched = counts[self.watched, : len(KINDS)] * self.worth[:, None]
        draws = np.random.default_rng(0).standard_gamma(watched, (_DRAWS, *watched.shape))
        return round(float(spread_of(self.study, draws).in_tolerance.mean()), 2)

    def failures(self, counts: Array, today: Array) -> dict[Guard, Array]:
        """Which guards each rule fails, from counts that are … × groups × columns."""
        failures = self.overall_failures(counts.sum(axis=-2), today)
        failures["worst_off"] = np.asarray(self.worse_than_worst(counts[..., self.watched, :], today).any(axis=-1))
        return failures

    def failed(self, counts: Array, today: Array) -> tuple[Guard, ...]:
        return tuple(guard for guard, fails in self.failures(counts, today).items() if fails)

    def passes(self, counts: Array, today: Array) -> Array:
        return ~np.any(list(self.failures(counts, today).values()), axis=0)

    def overall_failures(self, totals: Array, today: Array) -> dict[Guard, Array]:
        """The guards that look at everyone together. With no usable outcome, usefulness is NaN and never fails."""
        before = today.sum(axis=0)
        selected, people = fraction(before, "selection_rate")
        fewer = min(selected, people - selected)
        room = min(_MOST_VOLUME_CHANGE * people, fewer / 3)
        if self.study.settings.fixed_volume:
            room = max(1, _FIXED_VOLUME_CHANGE * fewer)
        now = _usefulness(before)
        return {
            "usefulness": _usefulness(totals) < min(now, _USEFULNESS_KEPT * now) - SLACK,
            "volume": np.abs(totals[..., RAISED] - totals[..., DROPPED]) > room * (1 + SLACK),
        }

    def worse_than_worst(self, counts: Array, today: Array) -> Array:
        """Whether each lead rate is worse than that of the watched group that is worst off today."""
        worse = np.zeros(counts.shape[:-1], bool)
        for part in self.study.lead_parts:
            if part != "predictive_parity" and self.watched.any():
                sign = 1 if higher_is_worse(part, self.study.settings.harm) else -1
                worst = np.fmax.reduce(sign * rate_of(today[self.watched], RATE_OF[part]))
                worse |= sign * rate_of(counts, RATE_OF[part]) > worst + SLACK
        return worse


def _usefulness(counts: Array) -> Array:
    return rate_of(counts, "tpr") - rate_of(counts, "fpr")


def implied_cost_ratio(by_cutoff: CutoffCounts, resting: Array) -> float:
    """p ÷ (1 − p), for the outcome rate p among equally many people on each side of today's cut-off.

    At that ratio today's cut-off is the cheapest, so a proposed change is due to fairness alone. Taking as many
    from each side matters for coarse scores, where the cut-off sits on the edge of a large tie.
    `resting` has each group's pick for that cut-off, which recorded decisions may not follow.
    """
    bins = by_cutoff.bins[:, :-1].sum(axis=0)
    lower = np.cumsum(by_cutoff.bins, axis=1)[np.arange(len(resting)), resting]
    yes = np.cumsum(np.append(0, bins[:, TP] + bins[:, FN]))
    known = yes + np.cumsum(np.append(0, bins[:, FP] + bins[:, TN]))
    below = lower[:, [TP, FP, FN, TN]].sum()
    side = min(below, known[-1] - below)
    reach = min(side, max(100, min(known[-1] / 20, side / 2)))
    first, last = np.interp([below - reach, below + reach], known, yes)
    share = (last - first + 0.5) / (2 * reach + 1)
    return significant(share / (1 - share), 3)
