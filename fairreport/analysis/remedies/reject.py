"""The reject option's table and curve, on the audited people."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairreport.analysis.remedies.constraints import changed, rate_of, shown_groups
from fairreport.analysis.remedies.figures import contrasts, judge_under, series
from fairreport.analysis.remedies.grid import grid_of
from fairreport.analysis.remedies.options import RemedySearch
from fairreport.analysis.study.counts import filled
from fairreport.results.remedies import RejectRow, Series, ThetaCurve
from fairreport.stats import Array
from fairreport.stats.intervals import finite


def reject_figures(search: RemedySearch, edges: Mapping[int, Array]) -> dict[str, Any]:
    """An Attribute's `reject_option` and `theta_curve`, at the thetas where both groups may be counted."""
    if search.pair is None or search.reject is None or not edges.keys() >= set(search.pair):
        return {}
    study, grouping, (group, against, favoured) = search.study, search.grouping, search.pair
    grid, counts, at = grid_of(study), search.by_cutoff.under(search.reject), search.by_cutoff.edges[search.reject]
    shown = np.isin(at[:, group], edges[group]) & np.isin(at[:, against], edges[against])
    together = filled(counts)[:, shown_groups(grouping)].sum(axis=1)
    people = changed(search.by_cutoff.people.under(search.reject)[:, shown_groups(grouping)])
    thetas, accuracy = grid.thetas.tolist(), rate_of(together, "accuracy")
    hidden = {name for name, suppressed in zip(grouping.names, grouping.suppressed, strict=True) if suppressed}

    def table_row(row: int) -> RejectRow:
        compared = [one for one in judge_under(study, grouping, counts[row]).comparisons() if one.group not in hidden]
        moved = int(people[row].sum())
        return RejectRow(theta=thetas[row], accuracy=finite(accuracy[row]), changed=moved, comparisons=compared)

    gaps = contrasts(counts[:, group], counts[:, against], shown)
    curve = ThetaCurve(
        group=grouping.names[group],
        against=grouping.names[against],
        favoured=grouping.names[favoured],
        thetas=thetas,
        accuracy=series(accuracy, shown),
        reverses_at={criterion: _reversal(thetas, own) for criterion, own in gaps["differences"].items()},
        **gaps,
    )
    return {"reject_option": tuple(table_row(row) for row in grid.table_rows if shown[row]), "theta_curve": curve}


def _reversal(thetas: list[float], gaps: Series) -> float | None:
    return next((theta for theta, gap in zip(thetas, gaps, strict=True) if (gap or 0) * (gaps[0] or 0) < 0), None)
