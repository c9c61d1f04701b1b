"""The sweep: what one cut-off for everyone would do at each round value, and the fairness-accuracy frontier."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.remedies.constraints import Constraints, changed, rate_of, shown_groups, tuned_groups
from fairreport.analysis.remedies.cutoff_counts import CutoffCounts, outcomes_known
from fairreport.analysis.remedies.figures import contrasts, series
from fairreport.analysis.remedies.grid import grid_of
from fairreport.analysis.remedies.rules import cutoff_edges, positive_when, resting_cutoffs
from fairreport.analysis.remedies.search import NO_MARGIN, CutoffCandidates, GroupCutoffSearch
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import KNOWN, filled, fraction
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.remedies import FrontierPoint, Sweep, SweepGroup
from fairreport.results.tables import RateName
from fairreport.stats import Array
from fairreport.stats.intervals import finite

_OUTCOME_RATES: tuple[RateName, ...] = ("tpr", "fnr", "fpr", "ppv", "accuracy")
# The frontier is traced at these shares of today's gap.
_FRONTIER_SHARES = (0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1)


def curve_groups(study: Study, grouping: Grouping) -> Array:
    """The groups large enough for a curve, each step of which tells of fewer people than a table does."""
    return shown_groups(grouping) & np.append(grouping.sizes >= study.settings.min_drawn, False) & grouping.single


def add_sweep(table: MeasureTable, attribute: Attribute) -> Attribute:
    study, grouping = table.study, table.grouping
    listed = curve_groups(study, grouping)
    if study.settings.score is None or not listed.any():
        return attribute
    grid = grid_of(study)
    resting = np.empty(0) if study.cutoff is None else resting_cutoffs(study, grouping)
    by_cutoff = CutoffCounts.of(study, grouping, cutoff_edges(study, np.append(grid.sweep, resting)))
    places, resting_places = (by_cutoff.places(cutoff_edges(study, cutoffs)) for cutoffs in (grid.sweep, resting))
    counts, known = by_cutoff.counts[:, places], outcomes_known(study, grouping)
    tuned = tuned_groups(study, grouping) & listed
    constraints = Constraints(study, tuned, cost_ratio=1.0 if known[tuned].all() else None)
    reference = grouping.reference if grouping.reference is not None and listed[grouping.reference] else None
    place_of = {cutoff: place for place, cutoff in enumerate(grid.sweep.tolist())}
    current = [place_of.get(cutoff) for cutoff in resting.tolist()] or [None] * len(listed)

    def describe(group: int) -> SweepGroup:
        own = counts[group]
        selected, people = fraction(own.astype(np.int64), "selection_rate")
        details: dict[str, Any] = {} if reference in (None, group) else contrasts(own, counts[reference])
        if known[group]:
            details |= zip(("tp", "fp", "fn", "tn"), own[:, KNOWN].T.astype(np.int64).tolist(), strict=True)
        rates: tuple[RateName, ...] = ("selection_rate", *(_OUTCOME_RATES if known[group] else ()))
        return SweepGroup(
            name=grouping.names[group],
            n=int(people[0]),
            tuned=bool(tuned[group]),
            current=current[group],
            selected=selected.tolist(),
            rates={rate: series(rate_of(own, rate)) for rate in rates},
            **details,
        )

    each_cutoff, together = counts.swapaxes(0, 1), filled(counts)[listed].sum(axis=0)
    spread = constraints.spread(each_cutoff)
    by_group = len(resting) and tuned.sum() >= 2 and not study.settings.selection_profile
    search = GroupCutoffSearch(constraints, places, resting_places)
    sweep = Sweep(
        spacing=grid.spacing,
        positive_when=positive_when(study),
        cutoffs=grid.sweep.tolist(),
        current=current[-1],
        reference=None if reference is None else grouping.names[reference],
        groups=tuple(map(describe, np.flatnonzero(listed).tolist())),
        selection_rate=series(rate_of(together, "selection_rate")),
        accuracy=series(rate_of(together, "accuracy")),
        changed=series(changed(together) / fraction(together, "selection_rate")[1]),
        gap=series(spread.gap),
        ratio=series(spread.ratio),
        in_tolerance=spread.in_tolerance.tolist(),
        passes_guards=constraints.passes(each_cutoff, by_cutoff.today).tolist(),
        group_frontier=_frontier(search, grouping, by_cutoff, listed) if by_group else (),
    )
    return attribute.model_copy(update={"sweep": sweep})


def _frontier(
    search: GroupCutoffSearch, grouping: Grouping, by_cutoff: CutoffCounts, listed: Array
) -> list[FrontierPoint]:
    """The best cut-offs by group at each gap. They are the sweep's own, so they tell nothing that it does not."""
    constraints, study = search.constraints, search.constraints.study
    candidates = CutoffCandidates(search, by_cutoff, guarded=True)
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
