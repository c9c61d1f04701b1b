"""Two groups' adjusted figures: their gap on each scale, the verdict on it, and each control's part of the rest."""

import math
from typing import NamedTuple

import numpy as np

from fairreport.analysis.adjusted.fit import Fit
from fairreport.analysis.measures import Mean, contrast
from fairreport.analysis.measures.base import Contrast
from fairreport.results.adjusted import Driver
from fairreport.results.tables import Estimate, Scale
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, Z, divide
from fairreport.stats.pooling import Standardised, normal_interval, two_sided

# The parts are stretched to fit by at most this factor, since parts that nearly cancel would be stretched without end.
_MOST_STRETCH = 3


class AdjustedPair(NamedTuple):
    figures: Standardised
    contrast: Contrast
    odds_ratio: Estimate | None = None


def rates_of(fit: Fit, pair: list[int]) -> AdjustedPair:
    """The test is of the odds ratio, since the error of a difference shrinks as either rate nears 0 or 1."""
    rates, gradients = np.clip(fit.margins[pair], 1e-15, 1 - 1e-15), fit.gradients[pair]
    term = np.subtract(*fit.terms.indicators[pair])
    log_odds, variance = float(term @ fit.coefficients), fit.variance(term, pair)
    z, spread = log_odds / math.sqrt(variance), fit.variance(gradients[0] - gradients[1], pair)
    # For that reason too, a range can leave out 0 though the test finds nothing. It then follows the test.
    surer = float(divide((rates[0] - rates[1]) ** 2, spread))
    stretch = surer / max(z**2, 1e-12) if z**2 < Z**2 < surer else 1
    # The half person steadies the ranges, and must not show as someone who was selected.
    told = rates if fit.limits is None else np.where(np.isnan(fit.limits[pair]), rates, fit.limits[pair])

    def interval(values: Array, slopes: Array) -> Interval:
        return normal_interval(values[0] - values[1], stretch * fit.variance(slopes[0] - slopes[1], pair))

    def ratio(logarithm: Interval) -> Interval:
        with np.errstate(over="ignore"):
            return Interval(*np.exp(logarithm))

    def around(value: Array, found: Interval) -> Interval:
        value = np.where(np.isfinite(value), value, found.value)[()]
        return Interval(value, np.minimum(found.low, value), np.maximum(found.high, value))

    difference = normal_interval(rates[0] - rates[1], stretch * spread)
    figures = Standardised(float(told[0]), float(told[1]), stretch * spread)
    intervals: dict[Scale, Interval] = {
        "difference": around(told[0] - told[1], Interval(*np.clip(difference, -1, 1))),
        "ratio": around(divide(*told), ratio(interval(np.log(rates), gradients / rates[:, None]))),
        "complement": around(divide(*1 - told), ratio(interval(np.log1p(-rates), -gradients / (1 - rates[:, None])))),
    }
    odds = Estimate.of(ratio(normal_interval(log_odds, variance)))
    odds = Estimate(reason="some_decisions_certain") if fit.unbounded[pair].any() or odds.high is None else odds
    return AdjustedPair(figures, Contrast(intervals, z, two_sided(z)), odds)


def means_of(fit: Fit, pair: list[int], raw: Mean, rows: list[int]) -> AdjustedPair:
    """`raw` has the groups' own spread, at `rows`, so that both gaps are sized in the same standard deviation."""
    means, weight = fit.margins[pair], fit.terms.group_totals[pair, fit.terms.constant]
    # Where the controls give the amounts exactly, all that is left of the gap and its variance is rounding.
    rounding = 1e-9 * max(np.abs(means).max(), raw.deviation[rows].max())
    variance = max(fit.variance(np.subtract(*fit.gradients[pair]), pair), rounding**2)
    if abs(means[0] - means[1]) < rounding:
        means = means[[1, 1]]
    # The smaller group has the larger share of the variance, and so sets the degrees of freedom.
    units = fit.units[pair]
    shares = variance * units[::-1] / units.sum()
    # A clustered variance has been widened for its degrees of freedom already.
    sizes = (
        units
        if fit.terms.people.rows.cluster is None
        else np.bincount(fit.terms.group + 1, fit.terms.headcounts)[1:][pair]
    )
    measure = Mean(means, shares, sizes, weight, raw.deviation[rows], raw.has_ratio[rows]).steadied(np.ones(2, bool))
    return AdjustedPair(
        Standardised(float(means[0]), float(means[1]), float(measure.variance.sum())), contrast(measure)
    )


def drivers_of(fit: Fit, pair: list[int], total: float) -> tuple[Driver, ...]:
    """Gelbach's parts: each control's effect times the groups' difference in it. They add up to `total`.

    Least squares makes that so. A logistic model's are scaled to fit, and anything left is shared by their sizes.
    """
    terms = fit.terms
    names = [control.name for control in terms.people.controls]
    by_column = fit.effects * np.subtract(*terms.means[pair])
    parts = np.array([by_column[terms.owners == name].sum() for name in names])
    if abs(parts.sum()) > 1e-12 * np.abs(parts).sum():
        parts *= np.clip(total / parts.sum(), 1 / _MOST_STRETCH, _MOST_STRETCH)
    sizes = np.abs(parts) if parts.any() else np.ones(len(parts))
    parts += (total - parts.sum()) * sizes / sizes.sum()
    drivers = (Driver(name=name, amount=amount) for name, amount in zip(names, parts.tolist(), strict=True))
    return tuple(sorted(drivers, key=lambda driver: -float(f"{abs(driver.amount):.6g}")))
