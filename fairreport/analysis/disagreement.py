"""Why the three criteria disagree: the base-rate identity, in this data's own numbers."""

import math

import numpy as np

from fairreport.analysis.measures import contrast
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.tables import RATE_OF, Disagreement, Estimate
from fairreport.settings import Criterion
from fairreport.stats.significance import ALPHA

# Base rates whose ratio is surely in this band leave ample room for all three criteria.
_ALIKE = (0.9, 1 / 0.9)
_TIED: tuple[Criterion, ...] = ("demographic_parity", "equal_opportunity", "predictive_parity")


def explain(study: Study, grouping: Grouping, attribute: Attribute, wanted: str | None) -> Disagreement | None:
    """For the group of the attribute's first finding; without one, for the largest that can be compared."""
    if study.void or grouping.reference is None:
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
    table, pair = RateTable(study, grouping), [group, grouping.reference]
    sides = np.array([group]), np.array([grouping.reference])
    ratios = {criterion: table.rate(RATE_OF[criterion]).gaps(*sides)["ratio"].item() for criterion in _TIED}
    base_rates = contrast(table.rate("base_rate").of_rows(pair))
    base, real = base_rates.intervals["ratio"], base_rates.p_value < ALPHA
    # Either outcome could have been called positive: 90% and 97% are 10% and 3%.
    alike = all(_ALIKE[0] <= one.low and one.high <= _ALIKE[1] for one in (base, base_rates.intervals["complement"]))
    # The logarithms of the three add up to that of the base-rate ratio; the largest share in its direction absorbs it.
    direction = 1 if base.value >= 1 else -1
    shares = {
        name: math.log(r) * (-direction if name == "equal_opportunity" else direction) for name, r in ratios.items()
    }
    return Disagreement(
        group=grouping.names[group],
        base_rates="alike" if alike else "differ" if real else "unclear",
        base_rate_ratio=Estimate.of(base),
        selection_ratio=ratios["demographic_parity"],
        tpr_ratio=ratios["equal_opportunity"],
        ppv_ratio=ratios["predictive_parity"],
        absorbed_by=max(shares, key=shares.__getitem__),
    )
