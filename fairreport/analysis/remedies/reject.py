"""The reject option's table and curve, on the audited people."""

import numpy as np

from fairreport.analysis.remedies.constraints import changed, rate_of, shown_groups
from fairreport.analysis.remedies.figures import comparisons_under, contrasts, series
from fairreport.analysis.remedies.grid import TABLE_THETAS, grid_of
from fairreport.analysis.remedies.sweep import curve_groups
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import filled
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.remedies import RejectRow, Series, ThetaCurve
from fairreport.stats import Array
from fairreport.stats.intervals import finite


def theta_table(study: Study, grouping: Grouping, counts: Array) -> tuple[RejectRow, ...]:
    """`counts` is thetas × groups × columns. The fixed thetas mean something for probabilities only."""
    grid = grid_of(study)
    if not grid.probability:
        return ()
    together = filled(counts)[:, shown_groups(grouping)].sum(axis=1)
    return tuple(
        RejectRow(
            theta=theta,
            accuracy=finite(rate_of(together[row], "accuracy")),
            changed=int(changed(together[row])),
            comparisons=comparisons_under(study, grouping, counts[row]),
        )
        for theta, row in zip(TABLE_THETAS, np.searchsorted(grid.thetas, TABLE_THETAS), strict=True)
    )


def theta_curve(
    study: Study, grouping: Grouping, counts: Array, group: int, against: int, favoured: int
) -> ThetaCurve | None:
    if not curve_groups(study, grouping)[[group, against]].all():
        return None
    thetas, apart = grid_of(study).thetas.tolist(), contrasts(counts[:, group], counts[:, against])
    return ThetaCurve(
        group=grouping.names[group],
        against=grouping.names[against],
        favoured=grouping.names[favoured],
        thetas=thetas,
        accuracy=series(rate_of(filled(counts)[:, shown_groups(grouping)].sum(axis=1), "accuracy")),
        reverses_at={criterion: _reversal(thetas, gaps) for criterion, gaps in apart["differences"].items()},
        **apart,
    )


def _reversal(thetas: list[float], gaps: Series) -> float | None:
    return next((theta for theta, gap in zip(thetas, gaps, strict=True) if (gap or 0) * (gaps[0] or 0) < 0), None)
