"""Groups' mean amounts, how well they match the outcome, and the comparisons of both."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import Interval, Z, divide, finite
from fairreport.analysis.rates import NO_OUTCOME, SUPPRESSED
from fairreport.analysis.significance import holm
from fairreport.analysis.study import Study
from fairreport.analysis.verdicts import decide, unassessable
from fairreport.inputs.tally import UNKNOWN, Array
from fairreport.results.tables import AmountFigures, Comparison, Criteria, Estimate, Group, Judgement, higher_is_worse
from fairreport.settings import Criterion

NO_RATIO = "the reference group's figure is 0, or of the opposite sign"
AMOUNT_CRITERIA: tuple[Criterion, ...] = ("demographic_parity", "predictive_parity")

# Amounts whose standard deviation is over half their mean count as skewed. A group's own variance of them is trusted
# once its mean is expected to be within 5%, which for gamma-like amounts is four times the size in Cochran's rule.
_SKEWED, _STEADY = 0.5, 0.05


@dataclass(frozen=True)
class Means:
    """By group, a ratio of sums with its variance; NaN where it is undefined. `weight` is its denominator."""

    value: Array
    variance: Array
    people: Array
    weight: Array

    @classmethod
    def of(cls, top: Array, bottom: Array, squares: tuple[Array, Array, Array], people: Array) -> Self:
        """`squares` holds Σt², Σtb and Σb², over each person's terms t and b."""
        value = np.where(bottom > 0, divide(top, bottom), np.nan)
        residual = np.maximum(squares[0] - 2 * value * squares[1] + value**2 * squares[2], 0)
        variance = divide(residual * people, bottom**2 * np.where(people > 1, people - 1, np.nan))
        return cls(value, variance, people, bottom)

    def steadied(self, among: slice = slice(None)) -> Self:
        """Where amounts are skewed, give a small group no less variance than the groups `among` have, pooled.

        Fifty policies that happen to hold no large claim look cheap and steady at once, and Welch's test alone then
        calls the gap real in a fifth of shuffled audits.
        """
        able = np.zeros(len(self.value), bool)
        able[among] = ~np.isnan(self.variance[among])
        if not able.any():
            return self
        weight, people = self.weight[able], self.people[able]
        mean = abs(np.average(self.value[able], weights=weight))
        dispersion = np.average(self.variance[able] * weight, weights=people - 1)
        if dispersion * people.sum() / weight.sum() <= (_SKEWED * mean) ** 2:
            return self
        pooled = divide(dispersion, self.weight)
        unsteady = pooled > (_STEADY * mean) ** 2
        return replace(self, variance=np.where(unsteady, np.maximum(self.variance, pooled), self.variance))

    def interval(self) -> Interval:
        from scipy.special import stdtrit

        reach = stdtrit(np.maximum(self.people - 1, 1), 0.975) * np.sqrt(self.variance)
        return Interval(self.value, self.value - reach, self.value + reach)

    def against(self, one: Array | int, other: Array | int) -> tuple[Interval, Interval, Array, Array]:
        """The ratio (by the delta method on its logarithm) and difference, with Welch's t and its p-value."""
        from scipy.special import stdtr, stdtrit

        a, b, var_a, var_b = self.value[one], self.value[other], self.variance[one], self.variance[other]
        spread = divide(var_a**2, self.people[one] - 1) + divide(var_b**2, self.people[other] - 1)
        freedom = np.where(spread > 0, divide((var_a + var_b) ** 2, spread), 1)
        critical, error = stdtrit(freedom, 0.975), np.sqrt(var_a + var_b)
        # Equal flat amounts can differ in their last bit, with no variance to excuse it.
        gap = np.where(np.isclose(a, b, rtol=1e-12, atol=0), 0, a - b)
        t = np.where((gap == 0) & (error == 0), 0, divide(gap, error))
        ratio = np.where(a * b >= 0, np.abs(divide(a, b)), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            stretch = np.exp(critical * np.sqrt(divide(var_a, a**2) + divide(var_b, b**2)))
            ratios = Interval(ratio, ratio / stretch, ratio * stretch)
        return ratios, Interval(gap, gap - critical * error, gap + critical * error), t, 2 * stdtr(freedom, -np.abs(t))


@dataclass(frozen=True)
class Moments:
    """By group, and last for all the groups that are not suppressed. Suppressed groups are NaN."""

    amount: Means
    actual: Means
    actual_to_predicted: Means
    deviation: Array
    rmse: Array

    def of_criterion(self, criterion: Criterion) -> Means:
        return self.amount if criterion == "demographic_parity" else self.actual_to_predicted


def moments(study: Study, grouping: Grouping) -> Moments:
    tally = grouping.tally
    assert tally.sums is not None

    def totals(cells: Array) -> dict[str, Array]:
        by_group = {name: grouping.total(sums * cells) * ~grouping.suppressed for name, sums in by_cell.items()}
        return {name: np.append(sums, sums.sum()) for name, sums in by_group.items()}

    by_cell = {**tally.sums, "n": tally.count}
    every, known = totals(np.ones(len(tally.count), bool)), totals(tally.outcome != UNKNOWN)
    # Outcomes known for under half of a group say little about the group, and a handful would expose people.
    enough = (2 * known["n"] >= every["n"]) & (known["n"] >= study.settings.min_group)
    known = {name: sums * enough for name, sums in known.items()}
    amount = Means.of(every["wx"], every["w"], (every["wwxx"], every["wwx"], every["ww"]), every["n"])
    spread = np.maximum(divide(every["wxx"], every["w"]) - amount.value**2, 0)
    actual = Means.of(known["wy"], known["w"], (known["wwyy"], known["wwy"], known["ww"]), known["n"])
    fit = Means.of(known["wy"], known["wx"], (known["wwyy"], known["wwxy"], known["wwxx"]), known["n"])
    groups = slice(-1)
    return Moments(
        amount=amount.steadied(groups),
        actual=actual.steadied(groups),
        actual_to_predicted=fit.steadied(groups),
        deviation=np.sqrt(divide(spread * every["n"], np.maximum(every["n"] - 1, 0))),
        rmse=np.sqrt(divide(np.maximum(known["wxx"] - 2 * known["wxy"] + known["wyy"], 0), known["w"])),
    )


def describe_amounts(study: Study, grouping: Grouping) -> tuple[Group, ...]:
    """Each group, and last all the shown ones together."""
    found = moments(study, grouping)
    amount, actual, fit = (means.interval() for means in (found.amount, found.actual, found.actual_to_predicted))
    groups = []
    for place, (name, values) in enumerate(zip((*grouping.names, "All"), (*grouping.values, ()), strict=True)):
        if not found.amount.people[place]:
            groups.append(Group(name=name, values=values, suppressed=True))
            continue
        reason = _why_undefined(study, found, place)
        figures = AmountFigures(
            exposure=float(found.amount.weight[place]),
            standard_deviation=finite(found.deviation[place]),
            known=int(found.actual.people[place]),
            mean_actual=actual.at(place).estimate(reason),
            actual_to_predicted=fit.at(place).estimate(reason),
            rmse=finite(found.rmse[place]),
        )
        size, mean = int(found.amount.people[place]), amount.at(place).estimate()
        groups.append(Group(name=name, values=values, n=size, mean_amount=mean, amounts=figures))
    return tuple(groups)


def compare_amounts(study: Study, grouping: Grouping, tables: int) -> tuple[Comparison, ...]:
    reference, names, tolerance = grouping.reference, grouping.names, study.tolerance
    if reference is None:
        return ()
    found, places = moments(study, grouping), np.arange(len(names))
    gaps = [found.of_criterion(criterion).against(places, reference) for criterion in AMOUNT_CRITERIA]
    p_values = holm(np.where(places == reference, np.nan, [gap[3] for gap in gaps]), tables)
    tests = int(np.count_nonzero(~np.isnan(p_values))) * tables

    def judge(row: int, group: int) -> Judgement:
        criterion, (ratios, differences, t_scores, _) = AMOUNT_CRITERIA[row], gaps[row]
        means, ratio, difference = found.of_criterion(criterion), ratios.at(group), differences.at(group)
        if np.isnan(p_values[row, group]):
            return unassessable(_why_undefined(study, found, group if np.isnan(means.variance[group]) else reference))
        group_is_worse = (difference.value > 0) == higher_is_worse(criterion, study.settings.harm)
        return Judgement(
            ratio=ratio.estimate(NO_RATIO),
            difference=difference.estimate(),
            worse_off=names[group if group_is_worse else reference] if difference.value else None,
            affected=float(abs(difference.value) * means.weight[group]),
            **decide(
                tolerance,
                beyond=beyond_band(means.value[group], means.value[reference], tolerance.min_ratio),
                ratios=[ratio] if difference.low or difference.high else [],
                difference=None,
                p_value=p_values[row, group],
                z=float(t_scores[group]),
                tests=tests,
                size=int(found.amount.people[[group, reference]].min()),
            ),
        )

    for_decisions = unassessable("it applies to decisions, not amounts")
    return tuple(
        Comparison(
            group=name,
            criteria=Criteria(
                demographic_parity=judge(0, group),
                predictive_parity=judge(1, group),
                equal_opportunity=for_decisions,
                predictive_equality=for_decisions,
            ),
            standardised_difference=None if grouping.suppressed[group] else _standardised(found, group, reference),
        )
        for group, name in enumerate(names)
        if group != reference
    )


def beyond_band(one: float, other: float, min_ratio: float) -> bool:
    """Means on opposite sides of 0 are beyond any band. The edges are inside, so allow for rounding."""
    smaller, larger = sorted((abs(one), abs(other)))
    return bool(one * other < 0 or smaller < larger * min_ratio * (1 - 1e-12))


def _standardised(found: Moments, group: int, reference: int) -> Estimate:
    """The difference of means over the pooled standard deviation (Cohen's d)."""
    pair = [group, reference]
    freedom, means = found.amount.people[pair] - 1, found.amount.value[pair]
    if not freedom.all():
        return Estimate(reason=SUPPRESSED)
    pooled = np.sqrt(divide((freedom * found.deviation[pair] ** 2).sum(), freedom.sum()))
    if not pooled > 1e-7 * np.abs(means).max():
        return Estimate(reason="the amounts do not vary")
    d = (means[0] - means[1]) / pooled
    reach = Z * np.sqrt(found.amount.variance[pair].sum() / pooled**2 + d**2 / (2 * freedom.sum()))
    return Interval(d, d - reach, d + reach).estimate()


def _why_undefined(study: Study, found: Moments, group: int) -> str:
    if found.amount.people[group] < 2:
        return SUPPRESSED
    if not study.settings.outcome:
        return NO_OUTCOME
    return "the amounts add up to 0 or less" if found.actual.people[group] else "too few outcomes are known"
