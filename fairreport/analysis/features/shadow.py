"""The shadow model: does the outcome, or the model's output, depend on the group beyond the features?"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from fairreport.analysis.features.curvature import with_curvature
from fairreport.analysis.features.rows import DistinctRows, thinned
from fairreport.analysis.features.terms import PEOPLE_A_TERM, RegressionRows, Terms, build_terms
from fairreport.analysis.scores.parts import outcome_weights
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import assessable
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.features import ShadowModel, ShadowTerm
from fairreport.results.reasons import Reason
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import Interval, finite
from fairreport.stats.pooling import normal_interval, two_sided
from fairreport.stats.regression import SEPARATED, LogisticFit, linear, logistic
from fairreport.stats.significance import ALPHA, holm

# A standard error over this gives an interval whose ends are 18,000 times apart.
_WIDEST_ERROR = 2.5
# A difference in amounts matters from this share of their mean, or of their standard deviation.
_SHARE_OF_MEAN = 0.05
_SHARE_OF_DEVIATION = 0.1
# Amounts have both signs when the rarer sign holds this share of their total magnitude.
_RARER_SIGN = 0.01
# A fall in the deviance that one more column gives by chance less than once in ten million fits.
_FAR_WORSE = 30


class GroupTests(NamedTuple):
    """One fit's tests.

    statistic: the chi-square of the group terms together. `terms` has each term's keywords.
    sizes: each term as a multiple of the smallest that matters; NaN if it has no figure.
    misfit: minus twice the log likelihood, but for a constant.
    """

    statistic: float
    terms: list[dict[str, Any]]
    sizes: Array
    misfit: float


class Target(NamedTuple):
    """What is regressed. `enough_known` masks the groups that can take part, and other arrays are by row."""

    kind: str
    name: str
    column: str | None
    values: Array
    known: Array | bool = True
    enough_known: Array | bool = True
    weight: Array | None = None


def shadow_models(study: Study, grouping: Grouping, people: DistinctRows) -> dict[str, ShadowModel]:
    """By their fields in an Attribute: the fit of the outcome, if enough are known, and of the model's own output."""
    settings, tally = study.settings, study.tally
    known = tally.outcome != UNKNOWN
    weight: Array | None
    if people.amount is None:
        output = Target("logistic", "decision", settings.decided_by, tally.decision[people.cell])
        actual, enough = tally.outcome[people.cell], assessable(grouping.counts, "tpr", study.outcomes)
        weight = _evening_weights(grouping)[people.cell]
    else:
        output = Target("linear", "amount", settings.amount or settings.score, people.amount, weight=people.exposure)
        weight = people.exposure
        actual, enough = np.asarray(people.actual), 2 * grouping.total(tally.count * known) >= grouping.sizes
    outcome = Target(output.kind, "outcome", settings.outcome, actual, known[people.cell], enough, weight)
    targets = {"shadow_model": outcome, "output_model": output} if study.outcomes.usable else {"shadow_model": output}
    return {field: _shadow_model(study, grouping, people, target) for field, target in targets.items()}


def _evening_weights(grouping: Grouping) -> Array:
    """By cell, weights that give a group's known outcomes its mix of decisions. None is over 1, to add no certainty."""
    weights, largest = outcome_weights(grouping), np.ones(len(grouping.names) + 1)
    np.maximum.at(largest, grouping.group_of, weights)
    return weights / largest[grouping.group_of]


def _shadow_model(study: Study, grouping: Grouping, people: DistinctRows, target: Target) -> ShadowModel:
    sizes = np.bincount(grouping.group_of[people.cell] + 1, people.count * target.known, len(grouping.names) + 1)[1:]
    about: dict[str, Any] = {"kind": target.kind, "target": target.name, "column": target.column}
    able = ~grouping.suppressed & (sizes >= study.settings.min_group) & target.enough_known
    if grouping.reference is None or not able[grouping.reference] or able.sum() < 2:
        return ShadowModel(**about, reason="too_few_groups")
    order = [*(group for group in np.flatnonzero(able).tolist() if group != grouping.reference), grouping.reference]
    place = np.full(len(grouping.names) + 1, UNKNOWN)
    place[order] = np.arange(len(order))
    group = np.where(target.known, place[grouping.group_of[people.cell]], UNKNOWN)
    count, sample = thinned(group, people.count)
    used = np.flatnonzero(count)
    weight = np.ones(len(used)) if target.weight is None else target.weight[used]
    rows = RegressionRows(used, target.values[used].astype(float), group[used], count[used].astype(float), weight)
    about |= {"reference": grouping.names[grouping.reference], "n": int(count.sum()), "sample": sample}
    if not np.ptp(rows.y):
        return ShadowModel(**about, reason="constant_target")
    binary = target.kind == "logistic"
    information = float(np.bincount(rows.y > 0, rows.people).min() if binary else rows.people.sum())
    terms = build_terms(people, used, rows.people, rows.group, information)
    about |= {"features": terms.features, "dropped": terms.dropped, "notes": terms.notes}
    if not terms.features:
        return ShadowModel(**about, reason="no_usable_feature")
    if not (freedom := terms.inputs.shape[1] - terms.first_group):
        return ShadowModel(**about, reason="group_entangled")
    if information < PEOPLE_A_TERM * terms.inputs.shape[1]:
        return ShadowModel(**about, reason="too_few_for_terms")
    fit = _logistic if binary else _linear
    tested = fit(study, rows, terms)
    if not isinstance(tested, str) and (curved := with_curvature(people, rows, terms, binary)):
        again = fit(study, *curved)
        if _misleads(tested, again):
            tested, about["curved"] = again, True
    if isinstance(tested, str):
        return ShadowModel(**about, reason=tested)
    names, sizes = [grouping.names[group] for group in order[:-1]], np.bincount(rows.group, rows.people)[:-1]
    return ShadowModel(**about, degrees_of_freedom=freedom, **_judged(study, tested, freedom, names, sizes))


def _misleads(straight: GroupTests, curved: GroupTests | Reason) -> bool:
    """Whether straight lines fit far worse, and so put on a group what belongs to the features, or hide its effect."""
    if isinstance(curved, str):
        return curved != "not_converged"
    moved = ~np.isclose(straight.sizes, curved.sizes, rtol=0.1, atol=0.5, equal_nan=True)
    moved |= (np.abs(straight.sizes) > 1) != (np.abs(curved.sizes) > 1)
    return bool(straight.misfit - curved.misfit > _FAR_WORSE and moved.any())


def _logistic(study: Study, rows: RegressionRows, terms: Terms) -> GroupTests | Reason:
    y, count, large_from = rows.y, rows.people * rows.weight, -math.log(study.tolerance.min_ratio)
    blind = logistic(terms.without_groups, y, count)
    if blind.deviance < SEPARATED:
        return "features_separate"
    full = logistic(terms.inputs, y, count)
    if not blind.converged or not (full.converged or full.deviance < SEPARATED):
        return "not_converged"
    described = [_odds_term(full, place, large_from) for place in terms.places]
    # Wald's test fails just where the effect is greatest, so the likeliest such terms get a likelihood-ratio test.
    placed = zip(terms.places, described, strict=True)
    untested = {place: term for place, term in placed if place and term["large"] and "p_value" not in term}
    for place in sorted(untested, key=lambda place: -abs(full.coefficients[place]))[:5]:
        rest = blind if len(described) == 1 else logistic(np.delete(terms.inputs, place, axis=1), y, count)
        if rest.converged:
            untested[place]["p_value"] = two_sided(math.sqrt(max(rest.deviance - full.deviance, 0)))
    sizes = np.array([term["log_odds"].value for term in described], float) / large_from
    return GroupTests(max(blind.deviance - full.deviance, 0), described, sizes, full.deviance)


def _odds_term(fit: LogisticFit, place: int | None, large_from: float) -> dict[str, Any]:
    if place is None:
        return dict.fromkeys(("odds_ratio", "log_odds"), Estimate(reason="group_entangled")) | {"large": False}
    value, variance = float(fit.coefficients[place]), float(fit.variances[place])
    unbounded = fit.drifting[place] or fit.deviance < SEPARATED
    if unbounded or not 0 < variance < _WIDEST_ERROR**2 or abs(value) > 20:
        none = Estimate(reason="group_separates" if unbounded else "too_little_overlap")
        return {"odds_ratio": none, "log_odds": none, "higher": value > 0, "large": True}
    log_odds = normal_interval(value, variance)
    sizes = {"log_odds": Estimate.of(log_odds), "odds_ratio": Estimate.of(Interval(*np.exp(log_odds)))}
    return sizes | _signed(value, variance) | {"large": abs(value) > large_from}


def _signed(value: float, variance: float) -> dict[str, Any]:
    return {"higher": value > 0, "p_value": two_sided(value / math.sqrt(variance))}


def _linear(study: Study, rows: RegressionRows, terms: Terms) -> GroupTests | Reason:
    """Tests take the larger of the usual and robust errors: to the robust one, a group with no claims looks certain."""
    y, count, exposure = rows.y, rows.people, rows.weight
    mean = np.average(y, weights=count * exposure)
    rounding = 1e-14 * np.average((y - mean) ** 2, weights=count * exposure)
    coefficients, usual, robust, error = linear(terms.inputs, y - mean, count, exposure)
    if error < rounding:
        if linear(terms.without_groups, y - mean, count, exposure).mean_square_error < rounding:
            return "features_give_amounts"
        usual = robust = np.eye(len(usual)) * rounding
    large_from = _smallest_large_difference(y, count * exposure)

    def term(place: int | None) -> dict[str, Any]:
        if place is None:
            return {"difference": Estimate(reason="group_entangled"), "large": False}
        value, variance = float(coefficients[place]), max(usual[place, place], robust[place, place])
        difference = Estimate.of(normal_interval(value, variance))
        return _signed(value, variance) | {"difference": difference, "large": abs(value) >= large_from}

    groups = slice(terms.first_group, None)
    effects = coefficients[groups]
    wald = min(effects @ np.linalg.pinv(one[groups, groups], hermitian=True) @ effects for one in (usual, robust))
    described = list(map(term, terms.places))
    sizes = np.array([one["difference"].value for one in described], float) / large_from
    return GroupTests(float(wald), described, sizes, count.sum() * math.log(max(error, rounding)))


def _smallest_large_difference(y: Array, weights: Array) -> float:
    """Gains and losses cancel in a mean, so it is no yardstick for amounts of both signs."""
    mean, magnitude = np.average(y, weights=weights), np.average(np.abs(y), weights=weights)
    by_spread = _SHARE_OF_DEVIATION * math.sqrt(np.average((y - mean) ** 2, weights=weights))
    both_signs = (magnitude - abs(mean)) / 2 >= _RARER_SIGN * magnitude
    return by_spread if both_signs else min(by_spread, _SHARE_OF_MEAN * float(abs(mean)))


def _judged(study: Study, tested: GroupTests, freedom: int, names: list[str], sizes: Array) -> dict[str, Any]:
    fits, p_value = len(study.settings.groups) * (1 + study.outcomes.usable), float(chdtrc(freedom, tested.statistic))
    real = p_value * fits < ALPHA
    corrected = holm(np.array([term.get("p_value", np.nan) for term in tested.terms]), fits)
    terms = []
    for name, size, term, adjusted in zip(names, sizes, tested.terms, corrected.tolist(), strict=True):
        matters = bool(term.pop("large") and real and adjusted < ALPHA)
        terms.append(ShadowTerm(group=name, n=int(size), corrected_p_value=finite(adjusted), matters=matters, **term))
    return {"p_value": p_value, "statistic": tested.statistic, "real": real, "terms": tuple(terms)}
