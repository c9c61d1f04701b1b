"""Rules as results, and as the edges that CutoffCounts looks up."""

from typing import Any

import numpy as np

from fairreport.analysis.remedies.grid import band, grid_of
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.remedies import Rule, RuleKind
from fairreport.settings import PositiveWhen
from fairreport.stats import Array


def positive_when(study: Study) -> PositiveWhen:
    return study.settings.positive_when if study.cutoff is None else study.cutoff.positive_when


def cutoff_edges(study: Study, cutoffs: Any, when: PositiveWhen | None = None) -> Array:
    """The lowest score on the upper side of each cut-off. `when` is by default today's."""
    edges = np.asarray(cutoffs, grid_of(study).dtype)
    return np.nextafter(edges, np.inf) if (when or positive_when(study)) in ("above", "at-most") else edges


def own_cutoffs(study: Study, grouping: Grouping) -> dict[str, float]:
    """Today's `[thresholds]`, if they are for this attribute."""
    cutoff = study.cutoff
    return dict(cutoff.by_group) if cutoff is not None and cutoff.attribute == grouping.name else {}


def resting_cutoffs(study: Study, grouping: Grouping) -> Array:
    """The cut-off that each group keeps when a rule does not move it."""
    assert study.cutoff is not None
    own, common = own_cutoffs(study, grouping), study.cutoff.value
    return np.array([*(own.get(name, common) for name in grouping.names), common])


def reject_edges(study: Study, grouping: Grouping, favoured: int, disfavoured: int) -> Array:
    """thetas × groups. Inside the band one group all goes to the upper side, and the other to the lower."""
    grid, cutoffs = grid_of(study), resting_cutoffs(study, grouping)
    upper_is_favourable = study.settings.high_is_positive != study.settings.harm
    up, down = (favoured, disfavoured) if upper_is_favourable else (disfavoured, favoured)
    edges = np.tile(cutoff_edges(study, cutoffs), (len(grid.thetas), 1))
    edges[1:, up] = cutoff_edges(study, [band(cutoffs[up], theta)[0] for theta in grid.thetas[1:]], "above")
    edges[1:, down] = cutoff_edges(study, [band(cutoffs[down], theta)[1] for theta in grid.thetas[1:]], "at-least")
    return edges


def rule_of(study: Study, kind: RuleKind, grouping: Grouping | None = None, **details: Any) -> Rule:
    """`grouping` is given for a rule that looks at groups."""
    settings, cutoff = study.settings, study.cutoff
    assert cutoff is not None
    fields: dict[str, Any] = {"threshold": cutoff.value, "missing": settings.missing, **details}
    if grouping is not None:
        listed = zip(grouping.names, grouping.values, grouping.suppressed.tolist(), strict=True)
        named = fields.setdefault("thresholds", own_cutoffs(study, grouping))
        fields |= {
            "attribute": grouping.name,
            "columns": grouping.columns,
            "groups": {name: values for name, values, hidden in listed if name in named or not hidden},
            "bins": {column: edges for column, edges in settings.bins.items() if column in grouping.columns},
            "recode": {column: names for column, names in settings.recode.items() if column in grouping.columns},
        }
    common = {"score": settings.score, "positive_when": cutoff.positive_when, "positive_is": settings.positive_is}
    return Rule(kind=kind, **common, **fields)


def rule_today(study: Study) -> Rule:
    assert study.cutoff is not None
    attribute = study.cutoff.attribute
    return rule_of(study, "keep", study.grouping(attribute) if attribute and study.cutoff.by_group else None)
