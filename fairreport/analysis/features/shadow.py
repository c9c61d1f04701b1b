"""The shadow model: does the outcome depend on the group, among people with the same features?"""

import math
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.features.people import People, thinned
from fairreport.analysis.features.terms import Terms, build_terms
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import assessable
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.features import ShadowModel, ShadowTerm
from fairreport.results.reasons import Reason
from fairreport.results.tables import Estimate
from fairreport.stats import Array
from fairreport.stats.intervals import Interval
from fairreport.stats.pooling import normal_interval, two_sided
from fairreport.stats.regression import SEPARATED, LogisticFit, linear, logistic
from fairreport.stats.significance import ALPHA, holm

# People with the rarer result (for amounts, people) needed for each coefficient.
_PEOPLE_A_TERM = 5
# A standard error over this gives an interval whose ends are 18,000 times apart.
_WIDEST_ERROR = 2.5
# A difference in amounts matters from this share of their mean, or of their standard deviation.
_SHARE_OF_MEAN = 0.05
_SHARE_OF_DEVIATION = 0.1
# Amounts have both signs when the rarer sign holds this share of their total magnitude.
_RARER_SIGN = 0.01


class Tested(NamedTuple):
    """The chi-square of the group terms together, and each term's keywords, with `large` for its size."""

    statistic: float
    terms: list[dict[str, Any]]


class Target(NamedTuple):
    """What is regressed. `values` is by row, and `enough_known` a mask of the groups that can take part."""

    kind: str
    name: str
    column: str | None
    values: Array
    enough_known: Array | bool = True


def shadow_model(study: Study, grouping: Grouping, people: People) -> ShadowModel:
    known = (study.tally.outcome[people.cell] != UNKNOWN) | (not study.outcomes.usable)
    sizes = np.bincount(grouping.group_of[people.cell] + 1, people.count * known, len(grouping.names) + 1)[1:]
    target = _target(study, grouping, people, sizes)
    about: dict[str, Any] = {"kind": target.kind, "target": target.name, "column": target.column}
    able = ~grouping.suppressed & (sizes >= study.settings.min_group) & target.enough_known
    if grouping.reference is None or not able[grouping.reference] or able.sum() < 2:
        return ShadowModel(**about, reason="too_few_groups")
    order = [*(group for group in np.flatnonzero(able).tolist() if group != grouping.reference), grouping.reference]
    place = np.full(len(grouping.names) + 1, UNKNOWN)
    place[order] = np.arange(len(order))
    group = np.where(known, place[grouping.group_of[people.cell]], UNKNOWN)
    count, sample = thinned(group, people.count)
    rows = np.flatnonzero(count)
    y, group, count = target.values[rows].astype(float), group[rows], count[rows].astype(float)
    about |= {"reference": grouping.names[grouping.reference], "n": int(count.sum()), "sample": sample}
    if y.min() == y.max():
        return ShadowModel(**about, reason="constant_target")
    information = count.sum() if target.kind == "linear" else min((count * y).sum(), (count * (1 - y)).sum())
    terms = build_terms(people, rows, count, group, information)
    about |= {"features": terms.features, "dropped": terms.dropped, "notes": terms.notes}
    exposure = np.ones(len(rows)) if people.exposure is None else people.exposure[rows]
    if not terms.features:
        tested: Tested | Reason = "no_usable_feature"
    elif not (freedom := terms.inputs.shape[1] - terms.first_group):
        tested = "group_entangled"
    elif information < _PEOPLE_A_TERM * terms.inputs.shape[1]:
        tested = "too_few_for_terms"
    else:
        tested = _linear(terms, y, count, exposure) if target.kind == "linear" else _logistic(study, terms, y, count)
    if isinstance(tested, str):
        return ShadowModel(**about, reason=tested)
    names, sizes = [grouping.names[group] for group in order[:-1]], np.bincount(group, count)[:-1]
    return ShadowModel(**about, **_judged(study, tested, freedom, names, sizes))


def _target(study: Study, grouping: Grouping, people: People, known_by_group: Array) -> Target:
    """The outcome if enough are known, and otherwise the model's own output."""
    settings, tally = study.settings, study.tally
    if people.amount is not None:
        if study.outcomes.usable and people.actual is not None:
            return Target("linear", "outcome", settings.outcome, people.actual, 2 * known_by_group >= grouping.sizes)
        return Target("linear", "amount", settings.amount, people.amount)
    if study.outcomes.usable:
        enough = assessable(grouping.counts, "tpr", study.outcomes)
        return Target("logistic", "outcome", settings.outcome, tally.outcome[people.cell], enough)
    return Target("logistic", "decision", settings.decision or settings.score, tally.decision[people.cell])


def _logistic(study: Study, terms: Terms, y: Array, count: Array) -> Tested | Reason:
    blind = logistic(terms.without_groups, y, count)
    if blind.deviance < SEPARATED:
        return "features_separate"
    full = logistic(terms.inputs, y, count)
    if not blind.converged or not (full.converged or full.deviance < SEPARATED):
        return "not_converged"
    described = [_odds_term(full, place, -math.log(study.tolerance.min_ratio)) for place in terms.places]
    # Wald's test fails just where the effect is greatest, so the likeliest such terms get a likelihood-ratio test.
    placed = zip(terms.places, described, strict=True)
    untested = {place: term for place, term in placed if place and term["large"] and "p_value" not in term}
    for place in sorted(untested, key=lambda place: -abs(full.coefficients[place]))[:5]:
        rest = blind if len(described) == 1 else logistic(np.delete(terms.inputs, place, axis=1), y, count)
        if rest.converged:
            untested[place]["p_value"] = two_sided(math.sqrt(max(rest.deviance - full.deviance, 0)))
    return Tested(max(blind.deviance - full.deviance, 0), described)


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


def _linear(terms: Terms, y: Array, count: Array, exposure: Array) -> Tested | Reason:
    """Tests take the larger of the usual and robust errors: to the robust one, a group with no claims looks certain."""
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
    return Tested(float(wald), list(map(term, terms.places)))


def _smallest_large_difference(y: Array, weights: Array) -> float:
    """Gains and losses cancel in a mean, so it is no yardstick for amounts of both signs."""
    mean, magnitude = np.average(y, weights=weights), np.average(np.abs(y), weights=weights)
    by_spread = _SHARE_OF_DEVIATION * math.sqrt(np.average((y - mean) ** 2, weights=weights))
    both_signs = (magnitude - abs(mean)) / 2 >= _RARER_SIGN * magnitude
    return by_spread if both_signs else min(by_spread, _SHARE_OF_MEAN * float(abs(mean)))


def _judged(study: Study, tested: Tested, freedom: int, names: list[str], sizes: Array) -> dict[str, Any]:
    from scipy.special import chdtrc

    attributes, p_value = len(study.settings.groups), float(chdtrc(freedom, tested.statistic))
    real = p_value * attributes < ALPHA
    corrected = holm(np.array([term.get("p_value", np.nan) for term in tested.terms]), attributes)
    terms = []
    for name, size, term, adjusted in zip(names, sizes, tested.terms, corrected.tolist(), strict=True):
        matters = bool(term.pop("large") and real and adjusted < ALPHA)
        known = None if math.isnan(adjusted) else adjusted
        terms.append(ShadowTerm(group=name, n=int(size), corrected_p_value=known, matters=matters, **term))
    return {
        "p_value": p_value,
        "statistic": tested.statistic,
        "degrees_of_freedom": freedom,
        "real": real,
        "terms": tuple(terms),
    }
