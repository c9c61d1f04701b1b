"""Judge any two groups of a finished Audit, whatever reference and tolerance it was made with."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairreport.analysis.amounts import NO_RATIO, Means, beyond_band
from fairreport.analysis.counts import fraction
from fairreport.analysis.findings import GAPS
from fairreport.analysis.intervals import Interval, koopman, newcombe
from fairreport.analysis.significance import fisher
from fairreport.analysis.standing import attribute_verdict, mostly_unjudged
from fairreport.analysis.tolerance import Tolerance
from fairreport.analysis.verdicts import decide
from fairreport.analysis.widest import as_any_pair
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus, PairGap
from fairreport.results.tables import CRITERIA, RATE_OF, Estimate, Group, Verdict, higher_is_worse, parts_of, worst_of
from fairreport.settings import Criterion, LeadCriterion

# Pairs that leave out the reference are searched among this many of the largest groups.
_MOST_PAIRED = 12


@dataclass(frozen=True)
class Standard:
    """What every model is held to."""

    lead: LeadCriterion
    tolerance: Tolerance

    def gap(self, audit: Audit, pair: Focus) -> PairGap:
        attribute, criterion = audit.attribute(pair.attribute), pair.criterion
        one, other = attribute.group(pair.group), attribute.group(pair.reference)
        values = {"value": one.measure(criterion), "reference_value": other.measure(criterion)}
        if attribute.reference == other.name and Tolerance.of(audit.settings) == self.tolerance:
            judgement = attribute.comparison(one.name).criteria[criterion]
            return PairGap(**values, **{key: value for key, value in judgement if key in PairGap.model_fields})
        lacking = next((value for value in values.values() if value.low is None), None)
        if lacking:
            undefined = Estimate(reason=lacking.reason or "too few people")
            return PairGap(**values, ratio=undefined, difference=undefined, verdict="not_assessable")
        measure = self._amounts if audit.kind == "amounts" else self._rates
        ratio, difference, p_value, limits = measure(one, other, criterion)
        p_value = _corrected(audit, attribute, pair, p_value)
        decided = decide(self.tolerance, p_value=p_value, z=0, tests=1, size=1, **limits)
        group_is_worse = (difference.value > 0) == higher_is_worse(criterion, self.tolerance.harm)
        return PairGap(
            **values,
            ratio=ratio.estimate(NO_RATIO),
            difference=difference.estimate(),
            verdict=decided["verdict"],
            real=decided["real"],
            worse_off=(one if group_is_worse else other).name if difference.value else None,
        )

    def verdict(self, audit: Audit, attribute: Attribute) -> Verdict:
        if (audit.lead_criterion, Tolerance.of(audit.settings)) == (self.lead, self.tolerance):
            return attribute.verdict
        verdicts = self._by_group(audit, attribute, self.lead)
        largest = sorted(attribute.shown_groups, key=lambda group: -(group.n or 0))[:_MOST_PAIRED]
        outside = "outside" in verdicts.values() or any(
            self._pair_verdict(audit, attribute, one.name, other.name, self.lead) == "outside"
            for one, other in combinations(largest, 2)
        )
        return attribute_verdict(attribute, verdicts, audit.rows.used, outside)

    def standing(self, audit: Audit, verdicts: dict[str, Verdict]) -> Verdict:
        """As in an audit's own advice, a few small groups that cannot be judged do not hold a model back."""
        if "outside" in verdicts.values():
            return "outside"
        singles = [attribute for attribute in audit.attributes if len(attribute.columns) == 1]
        if all(verdicts[attribute.name] == "not_assessable" for attribute in singles):
            return "not_assessable"
        thin = (mostly_unjudged(one, self._by_group(audit, one, self.lead), audit.rows.used) for one in singles)
        return "inconclusive" if any(thin) else "within"

    def others_outside(self, audit: Audit) -> tuple[Criterion, ...]:
        others = [criterion for criterion in CRITERIA if criterion not in parts_of(self.lead)]
        if Tolerance.of(audit.settings) == self.tolerance:
            outside = {finding.criterion for finding in audit.findings if finding.code in GAPS}
            return tuple(criterion for criterion in others if criterion in outside)
        return tuple(
            criterion
            for criterion in others
            if any("outside" in self._by_group(audit, attribute, criterion).values() for attribute in audit.attributes)
        )

    def _by_group(self, audit: Audit, attribute: Attribute, lead: LeadCriterion) -> dict[str, Verdict]:
        if attribute.reference is None or Tolerance.of(audit.settings) == self.tolerance:
            return attribute.verdicts(lead)
        return {
            one.group: self._pair_verdict(audit, attribute, one.group, attribute.reference, lead)
            for one in attribute.comparisons
        }

    def _pair_verdict(self, audit: Audit, attribute: Attribute, one: str, other: str, lead: LeadCriterion) -> Verdict:
        pairs = [Focus(attribute=attribute.name, group=one, reference=other, criterion=part) for part in parts_of(lead)]
        return worst_of(self.gap(audit, pair).verdict for pair in pairs)

    def _rates(self, one: Group, other: Group, criterion: Criterion) -> tuple[Interval, Interval, float, dict]:
        (hits, people), (their_hits, their_people) = _fraction(one, criterion), _fraction(other, criterion)
        table = hits, people, their_hits, their_people
        both_ways = koopman([hits, people - hits], people, [their_hits, their_people - their_hits], their_people)
        difference = newcombe(*table)
        binding = zip((both_ways.at(0), both_ways.at(1)), self.tolerance.ratio_applies_to(criterion), strict=True)
        limits = {
            "beyond": self.tolerance.exceeded(criterion, *table),
            "ratios": [interval for interval, binds in binding if binds and not np.isnan(interval.value)],
            "difference": difference,
        }
        return both_ways.at(0), difference, fisher(*table), limits

    def _amounts(self, one: Group, other: Group, criterion: Criterion) -> tuple[Interval, Interval, float, dict]:
        from scipy.special import stdtrit

        people = np.array([denominator(group, criterion) for group in (one, other)])
        values, highs = np.array([[g.measure(criterion).value, g.measure(criterion).high] for g in (one, other)]).T
        variances = ((highs - values) / stdtrit(np.maximum(people - 1, 1), 0.975)) ** 2
        ratio, difference, _, p_value = Means(values, variances, people, people).against(0, 1)
        beyond = beyond_band(values[0], values[1], self.tolerance.min_ratio)
        return ratio, difference, float(p_value), {"beyond": beyond, "ratios": [ratio], "difference": None}


def distance(gap: PairGap) -> float:
    """How far a gap is from parity, the same whichever group is on top. Infinite if there is no telling."""
    if gap.difference.value == 0:
        return 0.0
    return abs(math.log(gap.ratio.value)) if gap.ratio.value else math.inf


def denominator(group: Group, criterion: Criterion) -> int:
    """How many people a group's figure rests on."""
    if group.amounts:
        return (group.n or 0) if criterion == "demographic_parity" else group.amounts.known
    return _fraction(group, criterion)[1]


def _fraction(group: Group, criterion: Criterion) -> tuple[int, int]:
    if criterion == "demographic_parity" or group.confusion is None:
        return group.selected or 0, group.n or 0
    hits, people = fraction(np.array(list(group.confusion.model_dump().values())), RATE_OF[criterion])
    return int(hits), int(people)


def _corrected(audit: Audit, attribute: Attribute, pair: Focus, p_value: float) -> float:
    """The audit's own p-value if it tested this pair; otherwise corrected as for its widest pair."""
    names = {pair.group, pair.reference}
    if attribute.reference in names:
        (group,) = names - {attribute.reference}
        stored = attribute.comparison(group).criteria[pair.criterion].p_value
        return 1.0 if stored is None else stored
    groups = sum(group.measure(pair.criterion).low is not None for group in attribute.shown_groups)
    return as_any_pair(p_value, groups, len(audit.attributes))
