"""What is stored of a figure that is pooled over hidden levels. Exact, it could be solved for each of them."""

import math
from dataclasses import replace
from typing import Any

from fairreport.analysis.gaps.judgement import with_figures_of
from fairreport.analysis.strata.standardised import StandardisedPair, Strata, blurred
from fairreport.results.strata import MantelHaenszel
from fairreport.results.tables import Estimate
from fairreport.stats.pooling import two_sided
from fairreport.stats.rounding import significant

# In standard errors, how far joining hidden levels may move a figure.
_NEAR = 0.5


def without_hidden(strata: Strata, pair: tuple[int, int], exact: StandardisedPair, is_cited: bool) -> StandardisedPair:
    """The same verdict. The figures take a group's few hidden levels as one if that does no harm, or else are rounded.

    is_cited: a finding rests on the size of the gap.
    """
    within, judgement, test = exact.standardised, exact.judgement, exact.mantel_haenszel
    hidden = strata.slices.hidden_levels[list(pair)]
    if within is None or not hidden[:, exact.levels].any():
        return exact
    is_few = bool(strata.slices.joins[list(pair)].any())
    joined = strata.joined.as_counted(*pair) if is_few else exact
    if is_few and joined.standardised:
        near, own = _NEAR * math.sqrt(within.variance), with_figures_of(joined.judgement, judgement)
        moved = abs(joined.agreed_gap - exact.agreed_gap), abs(joined.standardised.gap - within.gap) * is_cited
        agrees = (own.verdict, own.real) == (judgement.verdict, judgement.real) and joined.judgement.real >= own.real
        if agrees and max(moved) <= near and own.difference.value is not None:
            within, judgement = joined.standardised, own.model_copy(update={"tipped": judgement.tipped})
            exact = replace(exact, coverage=joined.coverage)
    other = joined.mantel_haenszel if is_few else None
    if test and other and test.z is not None and other.z is not None and _same_answer(test.z, other.z):
        test = other
    elif test:
        test = _rounded(test, coarsely=is_few)
    within, judgement = blurred(within, judgement)
    return replace(exact, standardised=within, judgement=judgement, mantel_haenszel=test)


def _same_answer(z: float, other: float) -> bool:
    return abs(z - other) <= _NEAR and (two_sided(z) < 0.05) == (two_sided(other) < 0.05)


def _rounded(test: MantelHaenszel, coarsely: bool) -> MantelHaenszel:
    def short(figure: Any) -> Any:
        if isinstance(figure, Estimate):
            return figure.model_copy(update={end: short(one) for end, one in figure})
        return significant(figure, 3 - coarsely) if isinstance(figure, float) else figure

    counts = {name: getattr(test, name) for name in ("observed", "expected", "z")}
    update = {name: one and round(one, 2 - coarsely) for name, one in counts.items()}
    return test.model_copy(update={name: short(one) for name, one in test} | update)
