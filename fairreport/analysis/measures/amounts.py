"""Groups' mean amounts, and how well they match the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairreport.analysis.gaps.judgement import BOTH_SIGNS
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures import Mean
from fairreport.analysis.measures.rates import NO_OUTCOME, SUPPRESSED
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SMALLER, Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.tables import AmountFigures, Estimate, Group, Question
from fairreport.stats import Array
from fairreport.stats.intervals import divide, finite
from fairreport.stats.rounding import significant


def amount_questions(has_outcome: bool) -> tuple[Question, ...]:
    return ("demographic_parity", "predictive_parity", *(("absolute_error",) if has_outcome else ()))


@dataclass(frozen=True)
class Moments:
    """The means of any sets of people."""

    amount: Mean
    actual: Mean
    actual_to_predicted: Mean
    absolute_error: Mean
    rmse: Array

    @classmethod
    def of(cls, study: Study, total: Callable[[Array], Array], fewest_known: int) -> Self:
        """`total` adds up an array over the Tally's cells, for each set."""
        tally = study.tally
        assert tally.sums is not None
        by_cell, has_outcome = {**tally.sums, "n": tally.count}, tally.outcome != UNKNOWN
        every = {name: total(sums) for name, sums in by_cell.items()}
        known = {name: total(sums * has_outcome) for name, sums in by_cell.items()}
        # Outcomes known for under half of a group say little about the group, and a handful would expose people.
        enough = (2 * known["n"] >= every["n"]) & (known["n"] >= fewest_known)
        known = {name: sums * enough for name, sums in known.items()}
        amount = Mean.of(every["wx"], every["w"], (every["wwxx"], every["wwx"], every["ww"]), every["n"])
        spread = np.maximum(divide(every["wxx"], every["w"]) - amount.value**2, 0)
        deviation = np.sqrt(divide(spread * every["n"], np.maximum(every["n"] - 1, 0)))
        # Amounts of both signs can add up to nearly nothing, which no outcome can be divided by.
        predicted = known["wx"] * (not study.both_signs)
        return cls(
            amount=replace(amount, deviation=deviation, has_ratio=amount.has_ratio & (not study.both_signs)),
            actual=Mean.of(known["wy"], known["w"], (known["wwyy"], known["wwy"], known["ww"]), known["n"]),
            actual_to_predicted=Mean.of(
                known["wy"], predicted, (known["wwyy"], known["wwxy"], known["wwxx"]), known["n"]
            ),
            absolute_error=Mean.of(known["we"], known["w"], (known["wwee"], known["wwe"], known["ww"]), known["n"]),
            rmse=np.sqrt(divide(np.maximum(known["wxx"] - 2 * known["wxy"] + known["wyy"], 0), known["w"])),
        )

    def steadied(self, among: Array) -> Self:
        means = {name: mean.steadied(among) for name, mean in vars(self).items() if isinstance(mean, Mean)}
        return replace(self, **means)  # type: ignore[arg-type]

    def on(self, question: Question) -> Mean:
        others = {"predictive_parity": self.actual_to_predicted, "absolute_error": self.absolute_error}
        return others.get(question, self.amount)


@dataclass(frozen=True)
class AmountTable:
    """The means of a grouping's rows: its groups, then its pooled rows."""

    study: Study
    grouping: Grouping
    benchmark = None

    @cached_property
    def moments(self) -> Moments:
        study, grouping = self.study, self.grouping
        people, shown = grouping.row_counts.sum(axis=1), ~study.hidden_rows(grouping)
        judged = shown | (people >= study.settings.min_group)
        found = Moments.of(study, lambda by_cell: grouping.row_totals(by_cell) * judged, study.settings.min_group)
        return found.steadied(shown & (np.arange(len(shown)) < len(shown) + SMALLER))

    @cached_property
    def panel(self) -> Panel:
        questions = amount_questions(self.study.settings.outcome is not None)
        return Panel(
            questions=questions,
            names=self.grouping.row_names,
            measure=Mean.joined([self.moments.on(question) for question in questions]),
            people=self.grouping.row_counts.sum(axis=1),
            ordinary=self.study.ordinary_rows(self.grouping),
            published=np.tile(~self.study.hidden_rows(self.grouping), (len(questions), 1)),
            reason=lambda _, row: self._why_undefined(row),
        )

    @cached_property
    def rows(self) -> tuple[Group, ...]:
        found, grouping, rows = self.moments, self.grouping, []
        means = found.amount, found.actual, found.actual_to_predicted, found.absolute_error
        amount, actual, fit, error = (mean.estimates() for mean in means)
        for row, (name, hidden) in enumerate(zip(grouping.row_names, self.study.hidden_rows(grouping), strict=True)):
            values = grouping.values[row] if row < len(grouping.values) else ()
            if hidden:
                rows.append(Group(name=name, values=values, suppressed=True))
                continue
            reason = self._why_undefined(row)
            figures = AmountFigures(
                exposure=float(found.amount.weight[row]),
                standard_deviation=finite(found.amount.deviation[row]),
                known=int(found.actual.people[row]),
                mean_actual=Estimate.of(actual.at(row), reason),
                actual_to_predicted=Estimate.of(fit.at(row), reason),
                rmse=finite(found.rmse[row]),
                mean_absolute_error=Estimate.of(error.at(row), reason),
            )
            size, mean = int(found.amount.people[row]), Estimate.of(amount.at(row))
            rows.append(Group(name=name, values=values, n=size, mean_amount=mean, amounts=figures))
        return tuple(rows)

    def _why_undefined(self, row: int) -> str:
        if self.moments.amount.people[row] < 2 or self.study.hidden_rows(self.grouping)[row]:
            return SUPPRESSED
        if not self.study.settings.outcome:
            return NO_OUTCOME
        if not self.moments.actual.people[row]:
            return "too few outcomes are known"
        return BOTH_SIGNS if self.study.both_signs else "the amounts add up to 0 or less"


def with_medians(grouping: Grouping, attribute: Attribute) -> Attribute:
    """A median is one person's amount, so it is rounded."""

    def described(group: Group, members: Array) -> Group:
        run = grouping.tally.pooled(np.append(members, False)[grouping.group_of])
        if group.amounts is None or not run.total:
            return group
        lower, upper = run.quantiles([0.5, (run.total // 2 + 0.5) / run.total]).tolist()
        figures = group.amounts.model_copy(update={"median": significant(lower / 2 + upper / 2, 3)})
        return group.model_copy(update={"amounts": figures})

    places = np.arange(len(grouping.names))
    update = {
        "groups": tuple(described(group, places == place) for place, group in enumerate(attribute.groups)),
        "smaller_groups": attribute.smaller_groups and described(attribute.smaller_groups, grouping.suppressed),
    }
    return attribute.model_copy(update=update)
