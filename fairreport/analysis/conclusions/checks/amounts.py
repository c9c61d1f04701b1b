"""The checks on a model that gives amounts."""

import math
from collections.abc import Sequence

from fairreport.analysis.conclusions.checks.direction import pointing, without_outcomes
from fairreport.analysis.conclusions.checks.extremes import no_dominant_value
from fairreport.analysis.study import Study
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.checks import Check

__all__ = ["model_checks", "no_dominant_value"]


def model_checks(study: Study, attributes: Sequence[Attribute]) -> tuple[Check, Check]:
    """`direction` and `decides`."""
    ends = study.tally.scores.ends
    if ends.min() == ends.max():
        return Check.not_checked("direction", "all_alike"), Check.ran("decides", None, "all_alike")
    return _direction(study) if study.outcomes.usable else without_outcomes(study), Check.ran("decides")


def _direction(study: Study) -> Check:
    """An amount is a prediction of its outcome, so the two should rise together."""
    tally = study.tally
    assert tally.sums is not None
    if not (known := tally.outcome != UNKNOWN).any():
        return without_outcomes(study)
    total = {name: sums[known].sum() for name, sums in tally.sums.items()}
    mean = {name: value / total["w"] for name, value in total.items()}
    spreads = mean["wxx"] - mean["wx"] ** 2, mean["wyy"] - mean["wy"] ** 2
    if not (spreads[0] > 1e-12 * mean["wxx"] and spreads[1] > 1e-12 * mean["wyy"]):
        return Check.not_checked("direction", "too_few_outcomes")
    correlation = float((mean["wxy"] - mean["wx"] * mean["wy"]) / math.sqrt(spreads[0] * spreads[1]))
    z = correlation * math.sqrt(total["w"] ** 2 / total["ww"] / tally.rows_a_cluster)
    return pointing(z, "amounts_reversed", {"correlation": round(correlation, 3)})
