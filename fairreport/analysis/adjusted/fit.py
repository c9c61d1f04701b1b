"""Fit decisions or amounts to the controls and the group, and predict everyone's as if they were in each group."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairreport.analysis.adjusted.overlap import Carriers, carriers, pulls
from fairreport.analysis.adjusted.terms import ControlTerms
from fairreport.analysis.features.terms import PEOPLE_A_TERM
from fairreport.results.reasons import Reason
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.model_matrix import inverse, large_logistic
from fairreport.stats.sampling import widening

# Log odds that stand for certainty.
_CERTAIN = 200.0
# A gap's overlap is thin if it rests on under this share of the smaller group.
_THIN = 0.5


@dataclass(frozen=True)
class Fit:
    """One attribute's model.

    bread: the inverse of the information matrix. residuals: gives them by row, which a plain logistic fit can spare.
    margins: by group, the mean prediction for everyone. `gradients` has their derivatives by the coefficients.
    effects: by column, what one unit of it adds to the rate or the mean.
    unbounded: a mask of the groups whose odds would have no bound but for Haldane's correction.
    separated: some people's decisions are certain, so the `effects` are those of least squares.
    limits: by group, the rate without that correction if all its people had one decision, and otherwise NaN.
    """

    terms: ControlTerms
    coefficients: Array
    bread: Array
    residuals: Callable[[], Array]
    margins: Array
    gradients: Array
    effects: Array
    unbounded: Array
    separated: bool = False
    limits: Array | None = None
    _carriers: dict[tuple[int, ...], Carriers] = field(default_factory=dict)

    @cached_property
    def units(self) -> Array:
        """By group, how many independent people or clusters its rows are worth."""
        return _units(self.terms)

    def carriers(self, pair: list[int], fewest: int = 0) -> Carriers:
        """Of the gap between two groups."""
        if (key := (*pair, fewest)) not in self._carriers:
            self._carriers[key] = carriers(self.terms, np.subtract(*self.terms.indicators[pair]), fewest)
        return self._carriers[key]

    def variance(self, gradient: Array, pair: list[int]) -> float:
        """Of a figure about two groups, by the delta method."""
        terms, rows, direction = self.terms, self.terms.people.rows, self.bread @ gradient
        usual = float(gradient @ direction)
        if terms.binary and rows.is_plain:
            return usual
        if rows.cluster is None:
            robust = float(direction @ self._meat @ direction)
        else:
            # `variance` allows for the number of all the clusters, and it is the smaller group's that limits a gap.
            robust = rows.variance(self._scores * terms.matrix.times(direction), terms.people.order)
            robust *= float(widening(self.units[pair].min()) / widening(self._all_clusters))
        # To a robust variance, a group whose odds have no bound looks certain.
        crowding = divide(terms.group_totals[pair, terms.constant], self.units[pair]).max()
        if (units := self.carriers(pair).units) < _THIN * self.units[pair].min():
            # So few residuals can be small by chance, so everyone's set a floor.
            dispersion = 1 if terms.binary else np.average(self.residuals() ** 2, weights=terms.weights)
            return float(max(robust, usual * crowding * dispersion) * widening(units))
        return max(robust, usual * float(crowding)) if self.unbounded[pair].any() else robust

    @cached_property
    def _scores(self) -> Array:
        """By row, the residual, times what the row counts for beyond its people and their sampling weight."""
        terms, exposure = self.terms, self.terms.people.rows.exposure
        return self.residuals() * (terms.weights > 0) * (1 if exposure is None else exposure[terms.people.order])

    @cached_property
    def _meat(self) -> Array:
        """With the correction known as HC1."""
        terms, people = self.terms, self.terms.headcounts.sum()
        rows = terms.people.rows
        scores = (
            self._scores
            if rows.count is None and rows.weight is None
            else self._scores * rows.reach[terms.people.order]
        )
        return np.asarray(terms.matrix.gram(scores**2) * people / (people - terms.free.sum()))

    @cached_property
    def _all_clusters(self) -> float:
        return _clusters_in(self.terms, slice(None))


def fit_of(terms: ControlTerms) -> Fit | Reason:
    if not terms.free.any():
        return "controls_give_decisions"
    if terms.information < PEOPLE_A_TERM * terms.free.sum():
        return "too_few_for_controls"
    return _logistic(terms) if terms.binary else _linear(terms)


def _linear(terms: ControlTerms) -> Fit:
    gradients = terms.levels
    coefficients, bread = _least_squares(terms)
    return Fit(
        terms=terms,
        coefficients=coefficients,
        bread=bread,
        residuals=lambda: terms.y - terms.matrix.times(coefficients),
        margins=gradients @ coefficients,
        gradients=gradients,
        effects=coefficients,
        unbounded=np.zeros(terms.groups, bool),
    )


def _least_squares(terms: ControlTerms) -> tuple[Array, Array]:
    bread = inverse(terms.gram, terms.used)
    return bread @ terms.matrix.totals(terms.weights * terms.y), bread


def _logistic(terms: ControlTerms) -> Fit | Reason:
    """Where the odds would have no bound, a group gets half a person more with each decision (Haldane's correction)."""
    fixed, undecided = np.zeros(len(terms.free)), (terms.settled == 0) & (terms.group >= 0)
    fixed[terms.constant + 1 : terms.constant + 3] = _CERTAIN, -_CERTAIN
    way = terms.one_way(terms.group, undecided)
    one_way = way != 0
    for corrected in (one_way, np.ones_like(one_way)):
        y = terms.y
        if corrected.any():
            share = (corrected / (_units(terms) + 1))[terms.group] * undecided
            y = y + np.maximum(terms.people.spread(share), _where_thin(terms, corrected)) * (0.5 - y)
        if found := large_logistic(terms.matrix, y, terms.weights, terms.free, fixed):
            break
    else:
        return "not_converged"
    coefficients, bread = found
    margins, gradients = _margins(terms, coefficients)
    separated = corrected is not one_way or bool(terms.settled.any())
    approved, denied = (
        terms.gram[terms.constant, terms.constant + 1 : terms.constant + 3]
        / terms.group_totals[:, terms.constant].sum()
    )
    slope = gradients[:, terms.constant].mean()
    return Fit(
        terms=terms,
        coefficients=coefficients,
        bread=bread,
        residuals=lambda: y - np.concatenate([1 / (1 + block.odds_against(coefficients)) for block in terms.matrix]),
        margins=margins,
        gradients=gradients,
        effects=_least_squares(terms)[0] if separated else slope * coefficients,
        unbounded=corrected,
        separated=separated,
        limits=np.select([way < 0, way > 0], [approved, 1 - denied], np.nan),
    )


def _where_thin(terms: ControlTerms, corrected: Array) -> Array | float:
    """By row: where a few people carry a group's term, the half person must go to them to have any effect."""
    shares: Array | float = 0.0
    units = _units(terms)
    for group in np.flatnonzero((corrected[:-1] | corrected[-1]) & terms.comparable[:-1]).tolist():
        few = carriers(terms, terms.indicators[group], 0).units
        if few < _THIN * units[[group, -1]].min():
            pull = pulls(terms, terms.indicators[group])
            typical = np.average(pull, weights=pull * terms.weights)
            shares = np.maximum(shares, pull / (pull + few * typical))
    return shares


def _margins(terms: ControlTerms, coefficients: Array) -> tuple[Array, Array]:
    is_group = terms.is_group
    margins, gradients = np.zeros(terms.groups), np.zeros(terms.indicators.shape)
    odds_ratios = np.exp(np.clip(terms.indicators @ coefficients, -_CERTAIN, _CERTAIN))
    for block in terms.matrix:
        against, weights = block.odds_against(coefficients * ~is_group), terms.weights[block.rows]
        for group, odds_ratio in enumerate(odds_ratios):
            chance = odds_ratio / (odds_ratio + against)
            expected = weights * chance
            margins[group] += expected.sum()
            gradients[group] += block.totals(expected - expected * chance)
    gradients = gradients * ~is_group + terms.indicators * gradients[:, [terms.constant]]
    everyone = terms.gram[terms.constant, terms.constant]
    return margins / everyone, gradients / everyone


def _units(terms: ControlTerms) -> Array:
    if terms.people.rows.is_plain:
        return np.bincount(terms.group + 1, terms.headcounts)[1:]
    group = terms.people.spread(terms.group)
    return np.array([_clusters_in(terms, group == place) for place in range(terms.groups)])


def _clusters_in(terms: ControlTerms, among: Array | slice) -> float:
    """Kish's effective number."""
    rows, places = terms.people.rows, terms.people.order[among]
    reach = rows.reach[places] if rows.cluster is None else np.bincount(rows.unit[places], rows.reach[places])
    return float(rows.mass[places].sum() ** 2 / (reach @ reach))
