"""Every chart, by name. Each is a function that gives a Plot, or None where there is nothing to show."""

from collections.abc import Callable

from fairreport.render.charts import adjusted, closer, funnel, groups, history, models, scores, thresholds, trend
from fairreport.render.charts.models import search
from fairreport.render.charts.style import Plot

Charts = dict[str, Callable[..., Plot | None]]

AUDIT_CHARTS: Charts = {
    "selection": groups.selection,
    "errors": groups.errors,
    "means": groups.means,
    "funnel": funnel.funnel,
    "trend": trend.trend,
    "criteria": groups.criteria,
    "distributions": scores.distributions,
    "calibration": scores.calibration,
    "roc": scores.roc,
    "intersection": closer.intersection,
    "strata": closer.strata,
    "strata_distributions": scores.strata_distributions,
    "adjusted": adjusted.walk,
    "shadow_model": closer.shadow_model,
    "proxies": closer.proxies,
    "subgroups": closer.subgroups,
    "sweep": thresholds.sweep,
    "heat_map": thresholds.heat_map,
    "frontier": thresholds.frontier,
    "theta": thresholds.theta,
    "explorer": thresholds.sweep,
}
COMPARISON_CHARTS: Charts = {
    "trade_off": models.trade_off,
    "gaps": models.gaps,
    "widest": models.widest,
    "redistribution": models.redistribution,
}
SEARCH_CHARTS: Charts = {"search": search.frontier}
ALL_CHARTS: Charts = (
    AUDIT_CHARTS | COMPARISON_CHARTS | SEARCH_CHARTS | {"history": history.history, "others": groups.others}
)
