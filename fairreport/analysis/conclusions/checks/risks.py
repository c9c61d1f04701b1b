"""The checks on a score that has outcomes and no threshold."""

from collections.abc import Sequence

import numpy as np

from fairreport.analysis.conclusions.checks.decisions import LEAST_SEPARATION, overall_auc, ranking_evidence
from fairreport.analysis.conclusions.checks.direction import pointing, without_outcomes
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.inputs.reading import Reading
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check

_MOST_APART = 0.5
_QUANTILES = np.linspace(0.02, 0.98, 49)


def model_checks(study: Study, attributes: Sequence[Attribute]) -> tuple[Check, Check]:
    """`direction` and `decides`."""
    ends = study.tally.scores.ends
    if ends.min() == ends.max():
        return Check.not_checked("direction", "all_alike"), Check.ran("decides", None, "all_alike")
    auc = overall_auc(attributes)
    if auc.value is None:
        outcomes = set(study.tally.outcome.tolist()) - {UNKNOWN}
        return without_outcomes(study), Check.ran("decides", None, "one_outcome" if len(outcomes) == 1 else None)
    direction = pointing(ranking_evidence(study, auc), "scores_reversed", {"auc": auc.value})
    # A decision's TPR less its FPR is twice its AUC, less 1.
    is_random = auc.high is not None and 2 * auc.high - 1 < LEAST_SEPARATION and not direction.failed
    return direction, Check.ran("decides", None, "uninformative_scores" if is_random else None, auc=auc.value)


def no_dominant_value(table: MeasureTable, reading: Reading) -> Check:
    return Check.not_checked("no_dominant_value", "not_amounts", table.grouping.name)


def scores_overlap(grouping: Grouping) -> Check:
    """Where a group has a range of scores to itself, the pooled rate there is its own, and it cannot differ from it.

    It fails if some score has over half more of one group under it than of the reference, beyond chance (Kolmogorov
    and Smirnov).
    """
    if isinstance(grouping, EstimatedGrouping):
        return Check.not_checked("scores_overlap", "estimated", grouping.name)
    if grouping.reference is None or np.count_nonzero(~grouping.suppressed) < 2:
        return Check.not_checked("scores_overlap", "too_few_groups", grouping.name)
    reference, people = grouping.tally.pooled(grouping.group_of == grouping.reference), grouping.headcounts[:SMALLER]
    for group in np.flatnonzero(~grouping.suppressed).tolist():
        runs = grouping.tally.pooled(grouping.group_of == group).weighted, reference.weighted
        if not all(run.total for run in runs):
            continue
        cuts = np.concatenate([run.quantiles(_QUANTILES) for run in runs])
        own, theirs = (run.meeting(cuts, "at-most") / run.total for run in runs)
        if (
            np.abs(own - theirs).max() - 1.36 * np.sqrt(1 / people[group] + 1 / people[grouping.reference])
            > _MOST_APART
        ):
            names = {"group": grouping.names[group], "against": grouping.names[grouping.reference]}
            return Check.ran("scores_overlap", grouping.name, "scores_apart", **names)
    return Check.ran("scores_overlap", grouping.name)
