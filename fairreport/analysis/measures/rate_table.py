"""Each group's counts, rates and impact ratio."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np

from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.measures import Rate
from fairreport.analysis.measures.levels import LevelRates
from fairreport.analysis.measures.sampled import SampledRows
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import (
    FORMULAS,
    KINDS,
    KNOWN,
    RATES,
    assessable,
    denominator,
    favourable,
    fraction,
    kind_of,
    weighted_fraction,
    weighted_terms,
)
from fairreport.analysis.study.grouping import POOLS, RECORDED, SHOWN, SMALLER, UNRECORDED
from fairreport.analysis.study.impact import below_four_fifths, benchmark_of, left_out
from fairreport.analysis.study.slices import Slices
from fairreport.results.reasons import Reason
from fairreport.results.tables import CRITERIA, RATE_OF, Confusion, Estimate, Group, RateName, Rates
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide, wilson
from fairreport.stats.pooling import rate_variance

_NOBODY: dict[RateName, Reason] = {
    "base_rate": "no_outcome_known",
    "selection_rate": "nobody_in_group",
    "tpr": "no_positive_outcomes",
    "fnr": "no_positive_outcomes",
    "fpr": "no_negative_outcomes",
    "ppv": "no_positive_decisions",
    "npv": "no_negative_decisions",
    "accuracy": "no_outcome_known",
}


def why_undefined(study: Study, counts: Array, rate: RateName) -> Reason:
    """The reason to give if this one group's rate is undefined."""
    if not study.settings.outcome:
        return _NOBODY[rate] if rate == "selection_rate" else "no_outcome"
    return _NOBODY[rate] if assessable(counts, rate, study.outcomes) else "too_few_outcomes"


@lru_cache(4096)
def _suppressed(name: str, values: tuple[str, ...]) -> Group:
    return Group(name=name, values=values, suppressed=True)


@cache
def _undefined(reason: Reason) -> Estimate:
    return Estimate(reason=reason)


class RateTable(MeasureTable):
    @classmethod
    def prepare(cls, tables: Sequence[Self]) -> None:
        every = [*tables, *(one.everyone for one in tables if one.everyone is not one)]
        asked = []
        for name in every[0]._asked if every else ():
            cls._add_rate(every, name)
        for table in every:
            rows, reference = len(table.grouping.row_names), table.grouping.reference
            if reference is not None and isinstance(measure := table.panel.measure, Rate):
                asked.append((measure, np.repeat(np.arange(len(CRITERIA)) * rows + reference, rows)))
            if table.benchmark is not None:
                asked.append((table.favourable, np.full(rows, table.benchmark)))
        if asked:
            Rate.solve(asked)

    @cached_property
    def benchmark(self) -> int | None:
        return benchmark_of(self.grouping, self.study.settings)

    @cached_property
    def panel(self) -> Panel:
        people, rates = self.grouping.headcounts, [RATE_OF[criterion] for criterion in CRITERIA]
        published = np.array([self._published(rate) for rate in rates])
        judged = published | self.grouping.judged_rows
        return Panel(
            questions=CRITERIA,
            names=self.grouping.row_names,
            measure=Rate.joined([self.rate(rate) for rate in rates]).where(judged.ravel()),
            headcounts=people,
            ordinary=self.grouping.ordinary_rows,
            published=published,
            reason=lambda question, row: self._why_undefined(row, RATE_OF[question]),  # type: ignore[index]
        )

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return tuple(map(self._row, range(len(self.grouping.names))))

    @cached_property
    def rows(self) -> tuple[Group, ...]:
        return (*self.groups, *map(self._row, POOLS))

    def _row(self, row: int) -> Group:
        grouping = self.grouping
        name, values = grouping.row_names[row], grouping.values[row] if row >= 0 else ()
        if not self._listed[row]:
            return _suppressed(name, values)
        counts, intervals = grouping.row_counts[row].tolist(), self._intervals
        rates = {
            rate: Estimate.of(intervals[rate][row])
            if rate in intervals and intervals[rate][row][0] >= 0
            else _undefined(self._why_undefined(row, rate))
            for rate in RATES
        }
        selected, people = (int(sum(map(counts.__getitem__, kinds))) for kinds in FORMULAS["selection_rate"])
        figures = {"n": people, "selected": selected, "rates": Rates(**rates), **self._impacts[row]}
        if self.study.settings.outcome and grouping.hidden_rows[row]:
            figures["outcomes_hidden"] = True
        elif self.study.settings.outcome:
            tp, fp, fn, tn = (counts[kind] for kind in KNOWN)
            figures["confusion"] = Confusion(tp=tp, fp=fp, fn=fn, tn=tn)
            figures["unknown_outcomes"] = people - (tp + fp + fn + tn)
        return Group(name=name, values=values, distinct_people=self.people_of(row), **figures)

    @cached_property
    def _intervals(self) -> dict[RateName, list[list[float]]]:
        """By row, each rate and its two limits."""
        rates, kept = [*map(self.rate, self._asked)], np.array([*map(self._published, self._asked)])
        ends = wilson(kept * [rate.hits for rate in rates], kept * [rate.effective_size for rate in rates])
        return dict(zip(self._asked, np.array(ends).transpose(1, 2, 0).tolist(), strict=True))

    @property
    def _asked(self) -> tuple[RateName, ...]:
        return RATES if self.study.settings.outcome else ("selection_rate",)

    def by_level(self, slices: Slices, criterion: Criterion) -> LevelRates:
        tally, rate, outcomes = self.grouping.tally, RATE_OF[criterion], self.study.outcomes
        kinds = np.eye(len(KINDS), dtype=int)[kind_of(tally.outcome, tally.decision)]
        weighted = slices.by_level(kinds * tally.weighted[:, None])
        able = (
            assessable(weighted, rate, outcomes)
            & assessable(self.grouping.weighted_counts[:SMALLER], rate, outcomes)[:, None]
        )
        hits, size = np.array(fraction(weighted, rate), float) * able
        weight = denominator(weighted, rate) * (size > 0)
        return LevelRates(divide(hits, size), rate_variance(hits, size), weight.astype(float), size, hits)

    def _why_undefined(self, row: int, rate: RateName) -> Reason:
        if self.grouping.hidden_rows[row] and not self._published(rate)[row]:
            return "suppressed"
        return why_undefined(self.study, self.grouping.weighted_counts[row], rate)

    def _published(self, rate: RateName) -> Array:
        return self._listed if rate == "selection_rate" else ~self.grouping.hidden_rows

    @cached_property
    def _listed(self) -> Array:
        """A mask of the rows whose decisions are published."""
        listed = ~self.grouping.hidden_rows
        listed[:SMALLER] |= self.grouping.scope.lists_small_groups
        return listed

    def terms(self, criterion: Criterion) -> tuple[Array, Array]:
        tally, (top, bottom) = self.grouping.tally, FORMULAS[RATE_OF[criterion]]
        assert tally.rows is not None
        kinds = kind_of(tally.outcome, tally.decision)
        return np.isin(kinds, top)[tally.rows.cell], np.isin(kinds, bottom)[tally.rows.cell]

    def rate(self, name: RateName) -> Rate:
        """By row, and 0 out of 0 where too few outcomes are known. A total weights each group's people apart."""
        if name not in self._asked:
            return Rate.of(*np.zeros((2, len(self.grouping.row_names))))
        if name not in self._rates:
            self._add_rate([self], name)
        return self._rates[name]

    @staticmethod
    def _add_rate(tables: "Sequence[RateTable]", name: RateName) -> None:
        weighted = np.array([table.grouping.weighted_counts for table in tables])
        able, weight = assessable(weighted, name, tables[0].study.outcomes), denominator(weighted, name)
        fractions = np.array(fraction(weighted, name), float)
        for place, table in enumerate(tables):
            if name != "selection_rate" and table._pooled_terms is not None:
                fractions[:, place, [SHOWN, RECORDED]] = weighted_fraction(table._pooled_terms, name)
        for table, rate in zip(tables, map(Rate, *fractions * able, weight), strict=True):
            sampled, counts = table._sampled, table.grouping.row_counts
            table._rates[name] = sampled.rate(name, rate, fraction(counts, name)[1]) if sampled else rate

    @cached_property
    def favourable(self) -> Rate:
        """The share who got the decision that helps them."""
        return self.rate("selection_rate").complement() if self.study.settings.harm else self.rate("selection_rate")

    @cached_property
    def _rates(self) -> dict[RateName, Rate]:
        return {}

    @cached_property
    def _sampled(self) -> SampledRows | None:
        return SampledRows(self.grouping) if self.grouping.tally.sample else None

    @cached_property
    def _pooled_terms(self) -> Array | None:
        if self.grouping.row_counts[RECORDED, KNOWN].sum() in (0, self.grouping.row_counts[RECORDED].sum()):
            return None
        counts = self.grouping.weighted_counts
        terms = weighted_terms(counts)
        shown = terms[:SMALLER][~self.grouping.suppressed].sum(axis=0)
        return np.stack([shown, shown + terms[SMALLER]])

    @cached_property
    def _impacts(self) -> list[dict]:
        """Each row's keywords for its impact ratio. The totals have none, nor do people with no group."""
        names, best = self.grouping.row_names, self.benchmark
        impacts: list[dict] = [{} for _ in names]
        if best is None:
            return impacts
        favoured, people = (one.tolist() for one in favourable(self.grouping.weighted_counts, self.study.settings.harm))
        listed = np.flatnonzero(self._listed[:UNRECORDED])
        others = listed[listed != best].tolist()
        ratios = {best: Estimate(value=1, low=1, high=1)}
        if others:
            intervals = self.favourable.intervals(np.array(others), np.full(len(others), best))["ratio"]
            ratios |= dict(zip(others, map(Estimate.of, np.transpose(intervals).tolist()), strict=True))
        left = [*left_out(self.grouping, self.study.settings), None]
        for row in listed.tolist():
            if left[row]:
                impacts[row] = {"impact_ratio": Estimate(reason="left_out")}
            elif not people[row] or not favoured[best]:
                reason = "no_favourable_decisions" if people[row] else _NOBODY["selection_rate"]
                impacts[row] = {"impact_ratio": Estimate(reason=reason)}
            else:
                impacts[row] = {
                    "impact_ratio": ratios[row],
                    "below_four_fifths": below_four_fifths(favoured[row], people[row], favoured[best], people[best]),
                }
        return impacts
