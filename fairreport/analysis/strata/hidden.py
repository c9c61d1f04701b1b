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
    """The same verdict. Few hidden levels are taken as one, and a figure that this would spoil is withheld.

    Over many, the figures are rounded. is_cited: a finding rests on the size of the gap.
    """
    within, judgement, test = exact.standardised, exact.judgement, exact.mantel_haenszel
    hidden = strata.slices.hidden_levels[list(pair)]
    if within is None or not hidden[:, exact.levels].any():
        return exact
    if not strata.slices.joins[list(pair)].any():
        within, judgement = blurred(within, judgement)
        return replace(exact, standardised=within, judgement=judgement, mantel_haenszel=test and _rounded(test))
    joined = strata.joined.as_counted(*pair)
    other = joined.mantel_haenszel
    if other and ((hidden.sum(axis=1) > 1) & ~strata.slices.joins[list(pair)]).any():
        other = _rounded(other)
    is_same = test and other and test.z is not None and other.z is not None and _same_answer(test.z, other.z)
    exact = replace(exact, mantel_haenszel=other if is_same else None)
    if joined.standardised:
        near, own = _NEAR * math.sqrt(within.variance), with_figures_of(joined.judgement, judgement)
        moved = abs(joined.agreed_gap - exact.agreed_gap), abs(joined.standardised.gap - within.gap) * is_cited
        agrees = own.verdict == judgement.verdict and joined.judgement.real >= judgement.real
        if agrees and max(moved) <= near and own.difference.value is not None:
            within, judgement = blurred(joined.standardised, own.model_copy(update={"tipped": judgement.tipped}))
            return replace(exact, standardised=within, judgement=judgement, coverage=joined.coverage)
    return replace(exact, is_secret=True)


def _same_answer(z: float, other: float) -> bool:
    return abs(z - other) <= _NEAR and (two_sided(z) < 0.05) == (two_sided(other) < 0.05)


def _rounded(test: MantelHaenszel) -> MantelHaenszel:
    def short(figure: Any) -> Any:
        if isinstance(figure, Estimate):
            return figure.model_copy(update={end: short(one) for end, one in figure})
        return significant(figure, 3) if isinstance(figure, float) else figure

    counts = {name: getattr(test, name) for name in ("observed", "expected", "z")}
    update = {name: one and round(one, 2) for name, one in counts.items()}
    return test.model_copy(update={name: short(one) for name, one in test} | update)
