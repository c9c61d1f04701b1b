"""Groups' mean amounts, and how well they match the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures import Mean
from fairreport.analysis.measures.levels import OWN_VARIANCE, LevelMeans
from fairreport.analysis.measures.sampled import ACTUAL, AMOUNT, ERROR, EXPOSURE, SampledRows
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping, Withheld
from fairreport.analysis.study.slices import Slices
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.results.attribute import Attribute
from fairreport.results.reasons import Reason
from fairreport.results.tables import AmountFigures, Estimate, Group, Question
from fairreport.settings import Criterion, Settings
from fairreport.stats import Array
from fairreport.stats.intervals import divide, finite
from fairreport.stats.rounding import significant

# The terms whose totals each mean divides.
_TERMS = {
    "amount": (AMOUNT, EXPOSURE),
    "actual": (ACTUAL, EXPOSURE),
    "actual_to_predicted": (ACTUAL, AMOUNT),
    "absolute_error": (ERROR, EXPOSURE),
}


def amount_questions(settings: Settings) -> tuple[Question, ...]:
    """A risk's errors are not compared: they are rightly larger for a group whose risk is nearer a half."""
    asked: dict[Question, object] = {
        "demographic_parity": settings.judges_averages,
        "predictive_parity": True,
        "absolute_error": settings.outcome and not settings.is_risk,
    }
    return tuple(filter(asked.get, asked))


@dataclass(frozen=True)
class Moments:
    """The means of any sets of people. `known` counts those whose outcome is known, or is 0 if too few are."""

    amount: Mean
    actual: Mean
    actual_to_predicted: Mean
    absolute_error: Mean
    rmse: Array
    known: Array

    @classmethod
    def of(cls, study: Study, tally: Tally, total: Callable[[Array], Array], fewest_known: int) -> Self:
        """`total` adds up an array over the Tally's cells, for each set."""
        assert tally.sums is not None
        by_cell, has_outcome = {**tally.sums, "n": tally.count, "mass": tally.weighted}, tally.outcome != UNKNOWN
        every = {name: total(sums) for name, sums in by_cell.items()}
        known = {name: total(sums * has_outcome) for name, sums in by_cell.items()}
        # Outcomes known for under half of a group say little about the group, and a handful would expose people.
        enough = (2 * known["mass"] >= every["mass"]) & (known["n"] >= fewest_known)
        known = {name: sums * enough for name, sums in known.items()}
        amount = Mean.of(every["wx"], every["w"], (every["wwxx"], every["wwx"], every["ww"]), every["n"])
        spread = np.maximum(divide(every["wxx"], every["w"]) - amount.value**2, 0)
        deviation = np.sqrt(divide(spread * every["n"], np.where(every["n"] > 1, every["n"] - 1, np.nan)))
        one_sign = study.tolerance.notable_gap is None
        # Amounts of both signs can add up to nearly nothing, which no outcome can be divided by.
        predicted = known["wx"] * one_sign
        return cls(
            amount=replace(amount, deviation=deviation, has_ratio=amount.has_ratio & one_sign),
            actual=Mean.of(known["wy"], known["w"], (known["wwyy"], known["wwy"], known["ww"]), known["n"]),
            actual_to_predicted=Mean.of(
                known["wy"], predicted, (known["wwyy"], known["wwxy"], known["wwxx"]), known["n"]
            ),
            absolute_error=Mean.of(known["we"], known["w"], (known["wwee"], known["wwe"], known["ww"]), known["n"]),
            rmse=np.sqrt(divide(np.maximum(known["wxx"] - 2 * known["wxy"] + known["wyy"], 0), known["w"])),
            known=known["n"],
        )

    def sampled(self, grouping: Grouping) -> Self:
        """The sums already allow for weights, but for how few people those can leave a mean to rest on."""
        sample, sums = grouping.tally.sample, grouping.tally.sums
        assert sample is not None and sums is not None
        rows, kish = SampledRows(grouping), divide(grouping.row_totals(sums["w"]) ** 2, grouping.row_totals(sums["ww"]))

        def of(name: str) -> Any:
            mean = getattr(self, name)
            if sample.cluster is None:
                return rows.resting_on(kish, mean, mean.variance)
            return rows.mean(mean, *_TERMS[name], known_only=name != "amount")

        return replace(self, **{name: of(name) for name in _TERMS if name == "amount" or sample.actual is not None})

    def steadied(self, grouping: Grouping) -> Self:
        # A group that was sampled heavily has little weight, and is no less sure for that.
        unweighted = np.nan_to_num(divide(grouping.row_counts.sum(axis=1), grouping.weighted_counts.sum(axis=1)))
        means = {
            name: replace(
                replace(mean, weight=mean.weight * unweighted).steadied(grouping.group_rows), weight=mean.weight
            )
            for name, mean in vars(self).items()
            if isinstance(mean, Mean)
        }
        return replace(self, **means)  # type: ignore[arg-type]

    def without(self, withheld: Array) -> Self:
        """Without pairing, actual over predicted is the ratio of the two means, if that is near enough to be true."""
        fit, hidden = self.actual_to_predicted, withheld == Withheld.OUTCOMES
        of_means = divide(self.actual.value, self.amount.value)
        near = np.abs(of_means - fit.value) <= np.sqrt(fit.variance) / 2
        unpaired = withheld == Withheld.PAIRING

        def blank(mean: Mean, rows: Array) -> Mean:
            return replace(
                mean, value=np.where(rows, np.nan, mean.value), variance=np.where(rows, np.nan, mean.variance)
            )

        fit = replace(
            fit,
            value=np.where(unpaired, of_means, fit.value),
            weight=np.where(unpaired, self.amount.value * self.actual.weight, fit.weight),
        )
        return replace(
            self,
            actual=blank(self.actual, hidden),
            actual_to_predicted=blank(fit, hidden | (unpaired & ~near)),
            absolute_error=blank(self.absolute_error, hidden),
            rmse=np.where(hidden, np.nan, self.rmse),
        )

    def on(self, question: Question) -> Mean:
        others = {"predictive_parity": self.actual_to_predicted, "absolute_error": self.absolute_error}
        return others.get(question, self.amount)


class MeanTable(MeasureTable):
    @cached_property
    def moments(self) -> Moments:
        grouping, min_group = self.grouping, self.study.settings.min_group
        judged = grouping.judged_rows
        found = Moments.of(self.study, grouping.tally, lambda sums: grouping.row_totals(sums) * judged, min_group)
        found = (
            found.steadied(grouping) if grouping.tally.sample is None else found.sampled(grouping).steadied(grouping)
        )
        return found if grouping.withheld is None else found.without(grouping.withheld)

    @cached_property
    def panel(self) -> Panel:
        questions = amount_questions(self.study.settings)
        return Panel(
            questions=questions,
            names=self.grouping.row_names,
            measure=Mean.joined([self.moments.on(question) for question in questions]),
            headcounts=self.grouping.headcounts,
            ordinary=self.grouping.ordinary_rows,
            published=np.tile(~self.grouping.hidden_rows, (len(questions), 1)),
            reason=lambda _, row: self._why_undefined(row),
        )

    @cached_property
    def rows(self) -> tuple[Group, ...]:
        found, grouping, rows = self.moments, self.grouping, []
        means = found.amount, found.actual, found.actual_to_predicted, found.absolute_error
        amount, actual, fit, error = (mean.estimates() for mean in means)
        for row, (name, hidden) in enumerate(zip(grouping.row_names, grouping.hidden_rows, strict=True)):
            values = grouping.values[row] if row < len(grouping.values) else ()
            if hidden:
                rows.append(Group(name=name, values=values, suppressed=True))
                continue
            reason = self._why_undefined(row)
            figures = AmountFigures(
                exposure=float(found.amount.weight[row]),
                standard_deviation=finite(found.amount.deviation[row]),
                known=int(found.known[row]),
                mean_actual=Estimate.of(actual.at(row), reason),
                actual_to_predicted=Estimate.of(fit.at(row), reason),
                rmse=finite(found.rmse[row]),
                mean_absolute_error=Estimate.of(error.at(row), reason),
            )
            if self.study.settings.is_risk:
                floored = {name: getattr(figures, name).at_least(0) for name in ("mean_actual", "actual_to_predicted")}
                figures = figures.model_copy(update=floored)
            size, mean = int(grouping.row_counts[row].sum()), Estimate.of(amount.at(row))
            rows.append(
                Group(
                    name=name,
                    values=values,
                    n=size,
                    distinct_people=self.people_of(row),
                    mean_amount=mean,
                    amounts=figures,
                )
            )
        return tuple(rows)

    def by_level(self, slices: Slices, criterion: Criterion) -> LevelMeans:
        cells = Moments.of(self.study, self.grouping.tally, slices.by_level, fewest_known=1).on(criterion)
        whole, groups = self.moments.on(criterion), len(self.grouping.names)
        able = ~np.isnan(cells.value) & whole.comparable[:groups, None]
        variance = cells.steadied(able).variance.copy()
        for group in np.flatnonzero(able.any(axis=1)):
            # A small cell takes its group's spread within levels or, with one person in each, over all of them.
            dispersion = cells.dispersion(able & (np.arange(groups) == group)[:, None])
            if np.isnan(dispersion):
                dispersion = whole.variance[group] * whole.weight[group]
            small = cells.effective_size[group] < OWN_VARIANCE
            variance[group, small] = np.fmax(variance[group, small], divide(dispersion, cells.weight[group, small]))
        own = (np.broadcast_to(array[:groups, None], able.shape) for array in (whole.deviation, whole.has_ratio))
        return LevelMeans(cells.value, variance, cells.weight * able, cells.effective_size * able, *own)

    def terms(self, criterion: Criterion) -> tuple[Array, Array]:
        rows = self.grouping.tally.rows
        assert rows is not None and rows.amount is not None
        exposure = np.ones(len(rows.cell)) if rows.exposure is None else rows.exposure
        if criterion == "demographic_parity" or rows.actual is None:
            return exposure * rows.amount, exposure
        return exposure * np.nan_to_num(rows.actual), exposure * rows.amount * ~np.isnan(rows.actual)

    def _why_undefined(self, row: int) -> Reason:
        if self.grouping.headcounts[row] < 2 or self.grouping.hidden_rows[row]:
            return "suppressed"
        if not self.study.settings.outcome:
            return "no_outcome"
        if not self.moments.known[row]:
            return "too_few_outcomes"
        if self.grouping.withheld is not None and self.grouping.withheld[row]:
            return "suppressed"
        return "both_signs" if self.study.tolerance.notable_gap else "total_not_positive"


def with_medians(grouping: Grouping, attribute: Attribute) -> Attribute:
    """A median is one person's amount, so it is rounded."""

    def described(group: Group, members: Array) -> Group:
        run = grouping.tally.pooled(np.append(members, False)[grouping.group_of])
        if group.amounts is None or not run.total:
            return group
        lower, upper = run.weighted.quantiles([0.5, (run.total // 2 + 0.5) / run.total]).tolist()
        figures = group.amounts.model_copy(update={"median": significant(lower / 2 + upper / 2, 3)})
        return group.model_copy(update={"amounts": figures})

    places = np.arange(len(grouping.names))
    update = {
        "groups": tuple(described(group, places == place) for place, group in enumerate(attribute.groups)),
        "smaller_groups": attribute.smaller_groups and described(attribute.smaller_groups, grouping.suppressed),
    }
    return attribute.model_copy(update=update)
