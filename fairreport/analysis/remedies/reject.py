"""The reject option's table and curve, on the audited people."""

from typing import Any

from fairreport.analysis.remedies.constraints import changed, rate_of, shown_groups
from fairreport.analysis.remedies.figures import contrasts, judge_under, series
from fairreport.analysis.remedies.grid import TABLE_THETAS, grid_of
from fairreport.analysis.remedies.sweep import curve_groups
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import filled
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.remedies import RejectRow, Series, ThetaCurve
from fairreport.stats import Array
from fairreport.stats.intervals import finite


def reject_figures(
    study: Study, grouping: Grouping, counts: Array, group: int, against: int, favoured: int
) -> dict[str, Any]:
    """An Attribute's `reject_option` and `theta_curve`, from counts that are thetas × groups × columns."""
    grid, together = grid_of(study), filled(counts)[:, shown_groups(grouping)].sum(axis=1)
    thetas, accuracy, curve = grid.thetas.tolist(), rate_of(together, "accuracy"), None
    hidden = {name for name, suppressed in zip(grouping.names, grouping.suppressed, strict=True) if suppressed}

    def table_row(theta: float) -> RejectRow:
        row = thetas.index(theta)
        shown = [one for one in judge_under(study, grouping, counts[row]).comparisons() if one.group not in hidden]
        moved = int(changed(together[row]))
        return RejectRow(theta=theta, accuracy=finite(accuracy[row]), changed=moved, comparisons=shown)

    if curve_groups(study, grouping)[[group, against]].all():
        apart = contrasts(counts[:, group], counts[:, against])
        curve = ThetaCurve(
            group=grouping.names[group],
            against=grouping.names[against],
            favoured=grouping.names[favoured],
            thetas=thetas,
            accuracy=series(accuracy),
            reverses_at={criterion: _reversal(thetas, gaps) for criterion, gaps in apart["differences"].items()},
            **apart,
        )
    # The table's fixed thetas mean something for probabilities only.
    return {"reject_option": tuple(map(table_row, TABLE_THETAS)) if grid.probability else (), "theta_curve": curve}


def _reversal(thetas: list[float], gaps: Series) -> float | None:
    return next((theta for theta, gap in zip(thetas, gaps, strict=True) if (gap or 0) * (gaps[0] or 0) < 0), None)
