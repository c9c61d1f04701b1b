"""The Mantel-Haenszel ratios and test over strata, and Breslow and Day's test that the strata agree.

statsmodels has no interval for the rate ratio, and its import would slow every audit with strata. It is the oracle.
"""

import math

import numpy as np

from fairreport.results.strata import MantelHaenszel
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, divide
from fairreport.stats.pooling import excess_hits, normal_interval, two_sided


def mantel_haenszel(hits: Array, people: Array, sampled: float | None = None) -> MantelHaenszel:
    """The limits are Greenland and Robins's for the rate ratio, and Robins, Breslow and Greenland's for the odds.

    A stratum with only one of the groups says nothing, and counts alike in what is observed and what is expected.
    `sampled` is the variance of observed less expected under weights or clusters. The limits widen in step with it.
    """
    observed, shared = float(hits[0].sum()), (people > 0).all(axis=0)
    hits, people = hits[:, shared], people[:, shared]
    (a, c), (n1, n2) = hits.astype(float), people.astype(float)
    b, d, n = n1 - a, n2 - c, n1 + n2
    excess, variance = excess_hits(hits, people)
    inflation = sampled / (n1 * n2 * (a + c) * (b + d) / n**3).sum() if sampled and variance else 1
    variance = sampled if sampled and variance else variance
    top, bottom = (a * n2 / n).sum(), (c * n1 / n).sum()
    rate_ratio = _ratio(top, bottom, divide(((n1 * n2 * (a + c) - a * c * n) / n**2).sum() * inflation, top * bottom))
    r, s, agree = a * d / n, b * c / n, (a + d) / n
    spread = (agree * r * s.sum() ** 2 + (agree * s + (1 - agree) * r) * r.sum() * s.sum()).sum()
    spread += ((1 - agree) * s).sum() * r.sum() ** 2
    odds_ratio = _ratio(r.sum(), s.sum(), divide(spread * inflation, 2 * (r.sum() * s.sum()) ** 2))
    varied = (a + c > 0) & (b + d > 0)
    homogeneity = {}
    if odds_ratio.value and varied.sum() > 1 and sampled is None:
        homogeneity = _breslow_day(a[varied], (a + c)[varied], n1[varied], n2[varied], odds_ratio.value)
    z = excess / math.sqrt(variance) if variance else None
    return MantelHaenszel(
        rate_ratio=rate_ratio,
        odds_ratio=odds_ratio,
        observed=observed,
        expected=observed - excess,
        z=z,
        p_value=None if z is None else two_sided(z),
        **homogeneity,
    )


def _ratio(top: float, bottom: float, log_variance: Array) -> Estimate:
    if not bottom:
        return Estimate(reason="extreme_rates")
    if not top or not log_variance > 0:
        return Estimate(value=float(top / bottom))
    return Estimate.of(Interval(*np.exp(normal_interval(math.log(top / bottom), float(log_variance)))))


def _breslow_day(hits: Array, all_hits: Array, n1: Array, n2: Array, odds: float) -> dict:
    # The root of e(n2 - m + e) = odds (n1 - e)(m - e), in the form that also holds at odds = 1.
    linear, constant = n2 - all_hits + odds * (n1 + all_hits), odds * n1 * all_hits
    expected = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - odds) * constant))
    cells = np.array([expected, n1 - expected, all_hits - expected, n2 - all_hits + expected])
    # Cochran's rule. Over many thin strata the statistic is no chi-square, and finds differences that are not there.
    if (cells < 5).mean() > 0.2:
        return {}
    from scipy.special import chdtrc

    statistic, freedom = float(((hits - expected) ** 2 * (1 / cells).sum(axis=0)).sum()), len(hits) - 1
    p_value = float(chdtrc(freedom, statistic))
    return {"breslow_day": statistic, "degrees_of_freedom": freedom, "breslow_day_p_value": p_value}
