"""Why the three criteria disagree: the base-rate identity, in this data's own numbers."""

import math

from fairreport.analysis.counts import FP, KNOWN, TP, fraction
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import koopman
from fairreport.analysis.significance import ALPHA, fisher
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Disagreement
from fairreport.settings import Criterion

# Base rates whose ratio is surely in this band leave ample room for all three criteria.
_ALIKE = (0.9, 1 / 0.9)


def explain(study: Study, grouping: Grouping, attribute: Attribute, wanted: str | None) -> Disagreement | None:
    """For the group of the attribute's first finding; without one, for the largest that can be compared."""
    if study.amounts or grouping.reference is None:
        return None
    able = [
        grouping.names.index(comparison.group)
        for comparison in attribute.comparisons
        if comparison.criteria.equal_opportunity.ratio.value and comparison.criteria.predictive_parity.ratio.value
    ]
    if wanted is not None:
        able = [group for group in able if grouping.names[group] == wanted]
    if not able:
        return None
    group = max(able, key=grouping.sizes.__getitem__)
    pair = grouping.counts[[group, grouping.reference]]

    def ratio(hits: list[int], people: list[int]) -> float:
        return (hits[0] * people[1]) / (hits[1] * people[0])

    ratios: dict[Criterion, float] = {
        "demographic_parity": ratio(pair[:, [TP, FP]].sum(axis=1).tolist(), pair[:, KNOWN].sum(axis=1).tolist()),
        "equal_opportunity": ratio(*(part.tolist() for part in fraction(pair, "tpr"))),
        "predictive_parity": ratio(*(part.tolist() for part in fraction(pair, "ppv"))),
    }
    hits, people = fraction(pair, "base_rate")
    base = koopman(hits[0], people[0], hits[1], people[1])
    alike = _ALIKE[0] <= base.low and base.high <= _ALIKE[1]
    real = fisher(hits[0], people[0], hits[1], people[1]) < ALPHA
    # The logarithms of the three add up to that of the base-rate ratio; the largest share in its direction absorbs it.
    direction = 1 if base.value >= 1 else -1
    shares = {
        name: math.log(r) * (-direction if name == "equal_opportunity" else direction) for name, r in ratios.items()
    }
    return Disagreement(
        group=grouping.names[group],
        base_rates="alike" if alike else "differ" if real else "unclear",
        base_rate_ratio=base.estimate(),
        selection_ratio=ratios["demographic_parity"],
        tpr_ratio=ratios["equal_opportunity"],
        ppv_ratio=ratios["predictive_parity"],
        absorbed_by=max(shares, key=shares.__getitem__),
    )
