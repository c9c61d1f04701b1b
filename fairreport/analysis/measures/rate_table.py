"""Each group's counts, rates and impact ratio."""

from functools import cache, cached_property, lru_cache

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
from fairreport.stats.intervals import Interval, divide, wilson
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
            rate: Estimate.of(intervals[rate].at(row))
            if rate in intervals and intervals[rate].value[row] >= 0
            else _undefined(self._why_undefined(row, rate))
            for rate in RATES
        }
        selected, people = (int(sum(counts[kind] for kind in kinds)) for kinds in FORMULAS["selection_rate"])
        figures = {"n": people, "selected": selected, "rates": Rates(**rates), **self._impacts[row]}
        if self.study.settings.outcome and grouping.hidden_rows[row]:
            figures["outcomes_hidden"] = True
        elif self.study.settings.outcome:
            tp, fp, fn, tn = (counts[kind] for kind in KNOWN)
            figures["confusion"] = Confusion(tp=tp, fp=fp, fn=fn, tn=tn)
            figures["unknown_outcomes"] = people - (tp + fp + fn + tn)
        return Group(name=name, values=values, distinct_people=self.people_of(row), **figures)

    @cached_property
    def _intervals(self) -> dict[RateName, Interval]:
        asked = RATES if self.study.settings.outcome else ("selection_rate",)
        rates = [self.rate(name).where(self._published(name)) for name in asked]
        together = wilson([rate.hits for rate in rates], [rate.effective_size for rate in rates])
        return {name: together.at(place) for place, name in enumerate(asked)}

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
        if name != "selection_rate" and not self.study.settings.outcome:
            return Rate.of(*np.zeros((2, len(self.grouping.row_names))))
        if name not in self._rates:
            counts, weighted = self.grouping.row_counts, self.grouping.weighted_counts
            hits, size = np.array(fraction(weighted, name), float)
            if self._pooled_terms is not None and name != "selection_rate":
                hits[[SHOWN, RECORDED]], size[[SHOWN, RECORDED]] = weighted_fraction(self._pooled_terms, name)
            rate = Rate(hits, size, denominator(weighted, name)).where(assessable(weighted, name, self.study.outcomes))
            self._rates[name] = self._sampled.rate(name, rate, fraction(counts, name)[1]) if self._sampled else rate
        return self._rates[name]

    @property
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
        favoured, people = favourable(self.grouping.weighted_counts, self.study.settings.harm)
        listed = np.flatnonzero(self._listed[:UNRECORDED])
        others = listed[listed != best].tolist()
        ratios = {best: Estimate(value=1, low=1, high=1)}
        if others:
            intervals = self.favourable.ratios(np.array(others), np.full(len(others), best))
            ratios |= {row: Estimate.of(intervals.at(n)) for n, row in enumerate(others)}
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
