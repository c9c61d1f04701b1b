"""Judge a finished Audit's groups again, at another limit or on another criterion, exactly as an audit would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product, starmap

import numpy as np

from fairreport.analysis.conclusions.verdict import (
    attribute_verdict,
    audit_verdict,
    stage_tables,
    with_periods,
    with_stages,
)
from fairreport.analysis.estimated.agreement import on_both
from fairreport.analysis.gaps.judgement import Gap, judge
from fairreport.analysis.gaps.tolerance import Tolerance, strain
from fairreport.analysis.measures.limits import tolerance_of
from fairreport.analysis.measures.restored import restored_judge
from fairreport.analysis.periods.tables import period_tests
from fairreport.analysis.stages import stage_tests
from fairreport.analysis.study import decisive_criteria
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute, Period, PeriodAttribute, Stage
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus, PairGap
from fairreport.results.strata import Level, Stratification, StratifiedGap
from fairreport.results.tables import (
    CRITERIA,
    FIELD_OF,
    Comparison,
    Estimate,
    GroupTable,
    Judgement,
    Scale,
    Verdict,
    parts_of,
)
from fairreport.settings import Criterion, LeadCriterion
from fairreport.stats.intervals import Interval


@dataclass(frozen=True)
class Standard:
    """What every model is held to. An audit that was made to it keeps its own judgements."""

    lead: LeadCriterion
    tolerance: Tolerance
    _judged: dict[int, tuple[Audit, Audit]] = field(default_factory=dict, repr=False)

    def applied(self, audit: Audit) -> Audit:
        """The audit with the judgements and verdicts that it would have had. Its findings are not touched."""
        if (audit.lead_criterion, tolerance_of(audit.settings)) == (self.lead, self.tolerance):
            return audit
        if id(audit) not in self._judged:
            criteria = decisive_criteria(self.lead, audit.settings, audit.outcomes)
            stages = tuple(self._restaged(audit, stage) for stage in audit.stages)
            attributes = tuple(
                one.model_copy(update={"verdict": with_stages(one.verdict, stage_tables(one.name, stages, criteria))})
                for one in (self._rejudged(audit, attribute, criteria) for attribute in audit.attributes)
            )
            periods = tuple(self._in_period(audit, period, criteria) for period in audit.periods)
            attributes = tuple(_over_time(one, periods, criteria) for one in attributes)
            update = {"attributes": attributes, "verdict": audit_verdict(attributes), "decisive_criteria": criteria}
            self._judged[id(audit)] = audit, audit.model_copy(update={"stages": stages, "periods": periods, **update})
        return self._judged[id(audit)][1]

    def gap(self, audit: Audit, pair: Focus) -> PairGap:
        attribute, names = self.applied(audit).attribute(pair.attribute), (pair.group, pair.reference)
        judgement = attribute.judgement(*names, pair.criterion)
        if judgement is None:
            pair_judge = restored_judge(audit, attribute, self.tolerance)
            judgement = pair_judge.comparison(*map(pair_judge.panel.names.index, names)).criteria[pair.criterion]
        value, reference_value = (attribute.group(name).measure(pair.criterion) for name in names)
        cited = {key: figure for key, figure in judgement if key in PairGap.model_fields}
        return PairGap(value=value, reference_value=reference_value, **cited)

    def strains(self, gap: PairGap | Judgement, criterion: Criterion) -> dict[Scale, float]:
        """The gap as a multiple of each limit that binds it."""
        sizes = {scale: interval.value for scale, interval in _intervals(gap).items()}
        limits = self.tolerance.limits(criterion).items()
        return {scale: float(strain(sizes, {scale: limit})) for scale, limit in limits if not np.isnan(sizes[scale])}

    def distance(self, gap: PairGap | Judgement, criterion: Criterion) -> float:
        """How far a gap is from parity, by the limit that binds first. Infinite if there is no telling."""
        return 0.0 if gap.difference.value == 0 else max(self.strains(gap, criterion).values(), default=math.inf)

    def widest(self, audit: Audit, pairs: Sequence[Focus]) -> float:
        """The greatest distance of these pairs, and of the real adjusted gaps that count in the verdict."""
        applied, distances = self.applied(audit), [self.distance(self.gap(audit, one), one.criterion) for one in pairs]
        adjusted = (gap for one in applied.attributes for gap in one.adjusted_gaps if gap.judgement.real)
        counted = (gap for gap in adjusted if gap.criterion in applied.decisive_criteria)
        return max([*distances, *(self.distance(gap.judgement, gap.criterion) for gap in counted)])

    def others_outside(self, audit: Audit) -> tuple[Criterion, ...]:
        compared = [one for attribute in self.applied(audit).attributes for one, *_ in attribute.compared()]
        others = (criterion for criterion in CRITERIA if criterion not in parts_of(self.lead))
        return tuple(name for name in others if any(one.criteria[name].verdict == "outside" for one in compared))

    def verdicts(self, audit: Audit) -> dict[str, Verdict]:
        return {attribute.name: attribute.verdict for attribute in self.applied(audit).attributes}

    def _restaged(self, audit: Audit, stage: Stage) -> Stage:
        step, tier = (
            tuple(self._rejudged(audit, one, ("demographic_parity",), stage_tests(audit.settings)) for one in tables)
            for tables in (stage.attributes, stage.among_everyone)
        )
        return Stage(name=stage.name, verdict=audit_verdict(step + tier), attributes=step, among_everyone=tier)

    def _in_period(self, audit: Audit, period: Period, criteria: tuple[Criterion, ...]) -> Period:
        def again(table: Attribute) -> PeriodAttribute:
            fresh = self._rejudged(audit, table, criteria, tests)
            # Its verdict also rested on what it may not show, and that doubt stays.
            unexplained = table.verdict != attribute_verdict(table, audit.decisive_criteria, 0, audit.checks)
            doubted = unexplained and fresh.verdict != "outside" and table.verdict != "within"
            verdict = table.verdict if doubted else fresh.verdict
            # A large group can be hidden to cover a small one, and then cannot be judged again.
            hides = len(table.shown_groups) < len(audit.attribute(table.name).shown_groups)
            return PeriodAttribute.of(fresh, "inconclusive" if hides and verdict == "within" else verdict)

        tests = period_tests(sum(bool(one.attributes) for one in audit.periods))
        tables = tuple(map(again, period.attributes))
        return period.model_copy(update={"attributes": tables, "verdict": audit_verdict(tables)}) if tables else period

    def _rejudged(
        self, audit: Audit, attribute: Attribute, criteria: tuple[Criterion, ...], tests: int | None = None
    ) -> Attribute:
        """A part of the audit, such as a stage, has its own people, and its p-values allow for `tests` such parts."""
        if attribute.reference is None:
            return attribute
        if attribute.estimated:
            attribute = attribute.model_copy(update=self._stored_again(attribute))
        else:
            fresh = attribute.model_copy(update=self._restored(audit, attribute, criteria, tests or 1))
            # Only the stored intervals allow for clusters that span two groups.
            attribute = fresh.model_copy(update=self._stored_again(fresh, attribute)) if audit.sampling else fresh
        used = attribute.missing + sum(row.n or 0 for row in attribute.rows) if tests else audit.rows.used
        verdict = attribute_verdict(attribute, criteria, used, audit.checks)
        return attribute.model_copy(update={"verdict": verdict})

    def _restored(
        self, audit: Audit, attribute: Attribute, criteria: tuple[Criterion, ...], tests: int
    ) -> dict[str, tuple]:
        pair_judge = restored_judge(audit, attribute, self.tolerance)
        pair_judge = replace(pair_judge, tables=pair_judge.tables * tests)
        row_of = pair_judge.panel.names.index
        cited = [(row_of(pair.group), row_of(pair.against)) for pair in attribute.pairs]
        # A hidden group has no figures to judge again, and at a stricter limit it is still outside.
        comparisons: list[Comparison] = [
            stored if attribute.group(stored.group).suppressed else fresh
            for stored, fresh in zip(attribute.comparisons, pair_judge.comparisons(), strict=True)
        ]
        return {
            "comparisons": tuple(comparisons),
            "pairs": pair_judge.pairs([*pair_judge.telling_pairs(criteria, settle=attribute.single), *cited]),
            "strata": tuple(map(self._restratified, attribute.strata)),
            "adjusted": tuple(map(self._readjusted, attribute.adjusted)),
            "adjusted_pairs": tuple(map(self._readjusted, attribute.adjusted_pairs)),
        }

    def _stored_again(self, table: GroupTable, source: GroupTable | None = None) -> dict[str, tuple]:
        """The table's comparisons and pairs, from their stored intervals, or from those that `source` has."""

        def judgement(one: Comparison, criterion: Criterion, names: tuple[str, str]) -> Judgement:
            stored = source and source.judgement(*names, criterion)
            return self._again(stored if stored and not stored.tipped else one.criteria[criterion], criterion, names)

        def comparison(one: Comparison, group: str, against: str) -> Comparison:
            criteria = {str(name): judgement(one, name, (group, against)) for name in CRITERIA}
            return one.model_copy(update={"criteria": one.criteria.model_copy(update=criteria)})

        again, first = tuple(starmap(comparison, table.compared())), len(table.comparisons)
        return {"comparisons": again[:first], "pairs": again[first:]}

    def _restratified(self, strata: Stratification) -> Stratification:
        def gap(one: StratifiedGap) -> StratifiedGap:
            again = one.judgement and self._again(one.judgement, one.criterion, (one.group, one.against))
            return one.model_copy(update={"judgement": again})

        def table(level: Level) -> Level:
            return level.model_copy(update=self._stored_again(level))

        parts = {"gaps": tuple(map(gap, strata.gaps)), "levels": tuple(map(table, strata.levels))}
        return strata.model_copy(update=parts | {"unrecorded": strata.unrecorded and table(strata.unrecorded)})

    def _readjusted(self, gap: AdjustedGap) -> AdjustedGap:
        again = self._again(gap.judgement, "demographic_parity", (gap.group, gap.against))
        return gap.model_copy(update={"judgement": again})

    def _again(self, stored: Judgement, criterion: Criterion, names: tuple[str, str]) -> Judgement:
        if stored.p_value is None or stored.tipped:
            return stored
        if stored.regression:
            return on_both(*(self._again(one, criterion, names) for one in stored.estimates))
        return judge(Gap(criterion, names, _intervals(stored), {}, (0, 0), 1, stored.p_value, 1, 0), self.tolerance)


def _over_time(whole: Attribute, periods: Sequence[Period], criteria: Sequence[Criterion]) -> Attribute:
    """As in an audit, the latest period counts, and a gap that was once outside must be shown to have closed."""
    unclosed: set[tuple] = set()
    for table in filter(None, (period.attribute(whole.name) for period in periods)):
        for (comparison, *names), criterion in product(table.compared(), criteria):
            if (said := comparison.criteria[criterion].verdict) in ("outside", "within"):
                (unclosed.add if said == "outside" else unclosed.discard)((frozenset(names), criterion))
        # A table that is within says so of every pair, stored or not.
        unclosed = set() if table.verdict == "within" else unclosed
    verdict = with_periods(whole, periods, ())
    return whole.model_copy(update={"verdict": "inconclusive" if verdict == "within" and unclosed else verdict})


def _intervals(judgement: Judgement | PairGap) -> dict[Scale, Interval]:
    def interval(estimate: Estimate | None) -> Interval:
        estimate = estimate or Estimate()
        absent = np.nan if estimate.low is None else np.inf
        return Interval(
            *np.array([absent if end is None else end for end in (estimate.value, estimate.low, estimate.high)])
        )

    return {scale: interval(getattr(judgement, name)) for scale, name in FIELD_OF.items()}


def ratio_distance(gap: PairGap | Judgement) -> float:
    """How far a ratio is from 1, the same whichever group is on top. Infinite if there is no telling."""
    if gap.difference.value == 0:
        return 0.0
    return abs(math.log(gap.ratio.value)) if gap.ratio.value else math.inf
