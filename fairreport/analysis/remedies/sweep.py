"""The sweep: what one cut-off for everyone would do at each round value, and the fairness-accuracy frontier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fairreport.analysis.remedies.constraints import Constraints, changed, rate_of, tuned_groups, worth_of
from fairreport.analysis.remedies.cutoff_counts import CutoffCounts, outcomes_known
from fairreport.analysis.remedies.figures import contrasts, series
from fairreport.analysis.remedies.grid import grid_of
from fairreport.analysis.remedies.rules import cutoff_edges, positive_when, resting_cutoffs
from fairreport.analysis.remedies.search import NO_MARGIN, CutoffCandidates, GroupCutoffSearch
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KNOWN, filled, fraction
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.remedies import Counts, FrontierPoint, Sweep, SweepGroup
from fairreport.results.tables import RateName
from fairreport.stats import Array
from fairreport.stats.intervals import finite

_CELLS = "tp", "fp", "fn", "tn"
_OUTCOME_RATES: tuple[RateName, ...] = ("tpr", "fnr", "fpr", "ppv", "accuracy")
# The frontier is traced at these shares of today's gap.
_FRONTIER_SHARES = (0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1)


def sweep_of(study: Study, grouping: Grouping, edges: Mapping[int, Array]) -> Sweep:
    """`edges` has those at which each drawn group may be counted."""
    listed = np.isin(np.arange(len(grouping.names) + 1), list(edges))
    grid = grid_of(study)
    resting = np.empty(0) if study.cutoff is None else resting_cutoffs(study, grouping)
    by_cutoff = CutoffCounts.of(study, grouping, cutoff_edges(study, np.append(grid.sweep, resting)))
    places, resting_places = (by_cutoff.places(cutoff_edges(study, cutoffs)) for cutoffs in (grid.sweep, resting))
    counts, known = by_cutoff.counts[:, places], outcomes_known(study, grouping)
    shown = np.array([np.isin(by_cutoff.edges[places], edges.get(group, ())) for group in range(len(listed))])
    tuned = tuned_groups(study, grouping) & listed
    constraints = Constraints(study, tuned, 1.0 if known[tuned].all() else None, worth_of(study, grouping)[tuned])
    reference = grouping.reference if grouping.reference is not None and listed[grouping.reference] else None
    place_of = {cutoff: place for place, cutoff in enumerate(grid.sweep.tolist())}
    current = [place_of.get(cutoff) for cutoff in resting.tolist()] or [None] * len(listed)

    def describe(group: int) -> SweepGroup:
        own, steps = counts[group], shown[group]
        selected, people = fraction(heads := by_cutoff.people.counts[group, places], "selection_rate")
        details: dict[str, Any] = {}
        if reference not in (None, group):
            details |= contrasts(own, counts[reference], steps & shown[reference])
        if known[group]:
            details |= {name: _where(steps, heads[:, kind]) for name, kind in zip(_CELLS, KNOWN, strict=True)}
        rates: tuple[RateName, ...] = ("selection_rate", *(_OUTCOME_RATES if known[group] else ()))
        return SweepGroup(
            name=grouping.names[group],
            n=int(people[0]),
            tuned=bool(tuned[group]),
            current=current[group],
            selected=_where(steps, selected),
            rates={rate: series(rate_of(own, rate), steps) for rate in rates},
            **details,
        )

    each_cutoff, together = counts.swapaxes(0, 1), filled(counts)[listed].sum(axis=0)
    spread = constraints.spread(each_cutoff)
    by_group = len(resting) > 0 and tuned.sum() >= 2 and not study.settings.selection_profile
    # The frontier counts the other groups at today's cut-off.
    by_group &= all(
        current[group] is not None and shown[group, current[group]] for group in np.flatnonzero(listed & ~tuned)
    )
    search = GroupCutoffSearch(constraints, places, resting_places)
    all_shown, tuned_shown = (np.logical_and.reduce(shown[groups]) for groups in (listed, tuned))
    return Sweep(
        spacing=grid.spacing,
        positive_when=positive_when(study),
        cutoffs=grid.sweep.tolist(),
        current=current[-1],
        reference=None if reference is None else grouping.names[reference],
        groups=tuple(map(describe, np.flatnonzero(listed).tolist())),
        selection_rate=series(rate_of(together, "selection_rate"), all_shown),
        accuracy=series(rate_of(together, "accuracy"), all_shown),
        changed=series(changed(together) / fraction(together, "selection_rate")[1], all_shown),
        gap=series(spread.gap, tuned_shown),
        ratio=series(spread.ratio, tuned_shown),
        in_tolerance=spread.in_tolerance.tolist(),
        passes_guards=constraints.passes(each_cutoff, by_cutoff.today).tolist(),
        group_frontier=_frontier(search, grouping, by_cutoff, listed, shown) if by_group else (),
    )


def _where(shown: Array, people: Array) -> Counts:
    return tuple(int(count) if is_shown else None for count, is_shown in zip(people.tolist(), shown, strict=True))


def _frontier(
    search: GroupCutoffSearch, grouping: Grouping, by_cutoff: CutoffCounts, listed: Array, shown: Array
) -> list[FrontierPoint]:
    """The best cut-offs by group at each gap. They are the sweep's own, so they tell nothing that it does not."""
    constraints, study = search.constraints, search.constraints.study
    candidates = CutoffCandidates(search, by_cutoff, guarded=True)
    candidates.allowed &= shown[constraints.watched]
    cutoff_at = dict(zip(search.places.tolist(), grid_of(study).sweep.tolist(), strict=True))
    widest = max(float(constraints.spread(by_cutoff.today).gap), study.tolerance.max_gap)
    points: list[FrontierPoint] = []
    for share in _FRONTIER_SHARES:
        picks = candidates.cheapest(replace(study.tolerance, min_ratio=1e-9, max_gap=share * widest), NO_MARGIN)
        if picks is None:
            continue
        counts = by_cutoff.under(picks)
        spread, together = constraints.spread(counts), filled(counts)[listed].sum(axis=0)
        point = FrontierPoint(
            gap=float(spread.gap),
            in_tolerance=bool(spread.in_tolerance),
            accuracy=None if constraints.cost_ratio is None else finite(rate_of(together, "accuracy")),
            changed=float(changed(together) / fraction(together, "selection_rate")[1]),
            thresholds={
                grouping.names[group]: cutoff_at[picks[group]] for group in np.flatnonzero(constraints.watched)
            },
        )
        if not points or point.gap > points[-1].gap:
            points.append(point)
    return points
