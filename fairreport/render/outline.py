"""Choose what a report dwells on: page one's pair of groups, its other findings, and the groups worth drawing."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.strata import Level, Stratification, StratifiedGap
from fairreport.results.tables import RATE_OF, Comparison, Estimate, Finding, Group, Judgement, RateName, parts_of
from fairreport.settings import Criterion
from fairreport.settings.presentation import Section

_PAIRWISE = ("gap", "widest_pair", "near_limit", "complement_gap", "amount_gap")
_DECISION_QUESTIONS: tuple[Criterion, ...] = (
    "demographic_parity",
    "equal_opportunity",
    "predictive_equality",
    "predictive_parity",
)
_CRITERION_OF: dict[RateName, Criterion] = {rate: name for name, rate in RATE_OF.items()} | {"fnr": "equal_opportunity"}


@dataclass(frozen=True)
class Pair:
    """Two groups on one criterion. `first` is the worse off, if either is. No comparison joins a widest pair."""

    attribute: Attribute
    first: Group
    second: Group
    criterion: Criterion
    comparison: Comparison | None
    finding: Finding | None


@dataclass(frozen=True)
class Outline:
    audit: Audit

    @property
    def sections(self) -> list[Section]:
        """An annex appears only with a profile, and amounts have no cut-off to trade on."""
        audit = self.audit
        absent = {"annexes": not audit.compliance, "thresholds": audit.kind == "amounts"}
        chosen = audit.presentation.sections
        return [one for one in get_args(Section) if not absent.get(one) and (chosen is None or one in chosen)]

    @property
    def singles(self) -> list[Attribute]:
        return [attribute for attribute in self.audit.attributes if len(attribute.columns) == 1 and attribute.overall]

    @property
    def intersections(self) -> list[Attribute]:
        return [attribute for attribute in self.audit.attributes if len(attribute.columns) > 1]

    @property
    def main(self) -> Attribute:
        """The single attribute that gets every chart."""
        return self.audit.attribute(self.audit.attribute().columns[0])

    @cached_property
    def criteria(self) -> tuple[Criterion, ...]:
        """The criteria that this audit's data can speak to, in the order that page one asks them."""
        outcomes = self.audit.outcomes
        if self.audit.kind == "amounts":
            return (
                ("demographic_parity", "predictive_parity") if self.audit.settings.outcome else ("demographic_parity",)
            )
        if outcomes.usable:
            return _DECISION_QUESTIONS
        return ("demographic_parity", "predictive_parity") if outcomes.positive else ("demographic_parity",)

    @property
    def lead(self) -> Criterion:
        """The lead criterion; of equalized odds' two halves, the first finding's, or else the less settled."""
        parts = parts_of(self.audit.lead_criterion)
        first = self.audit.findings[0].criterion if self.audit.findings else None
        if first is not None and first in parts:
            return first
        comparisons = self.audit.attribute().comparisons
        hurting_first = parts[::-1] if self.audit.settings.harm else parts
        return min(hurting_first, key=lambda part: sum(one.criteria[part].verdict == "within" for one in comparisons))

    @cached_property
    def pair(self) -> Pair | None:
        """The two groups that page one sets side by side."""
        recommendation, attribute = self.audit.recommendation, self.audit.attribute()
        if recommendation.finding is not None:
            return self.pair_of(self.audit.findings[recommendation.finding])
        able = [one for one in attribute.comparisons if one.criteria[self.lead].verdict != "not_assessable"]
        wanted = "inconclusive" if recommendation.action == "collect_more_data" else "within"
        able = [one for one in able if one.criteria[self.lead].verdict == wanted] or able
        if not able:
            return None
        # An all-clear shows its widest gap, and a call for more data the one that may affect the most people.
        if wanted == "within":
            chosen = max(able, key=lambda one: abs(one.criteria[self.lead].difference.value or 0))
        else:
            chosen = max(able, key=lambda one: (one.criteria[self.lead].affected, attribute.group(one.group).n))
        return self.pair_for(attribute, chosen.group, self.lead)

    def pair_for(self, attribute: Attribute, group: str, criterion: Criterion, finding: Finding | None = None) -> Pair:
        comparison = attribute.comparison(group)
        names = [group, str(attribute.reference)]
        if comparison.criteria[criterion].worse_off == attribute.reference:
            names.reverse()
        return Pair(attribute, attribute.group(names[0]), attribute.group(names[1]), criterion, comparison, finding)

    def pair_of(self, finding: Finding) -> Pair:
        attribute, group = self.audit.attribute(finding.attribute), str(finding.group)
        assert finding.criterion is not None
        if finding.against == attribute.reference:
            return self.pair_for(attribute, group, finding.criterion, finding)
        first, second = attribute.group(group), attribute.group(str(finding.against))
        return Pair(attribute, first, second, finding.criterion, None, finding)

    @cached_property
    def low_ratio(self) -> Finding | None:
        """The ratio under four-fifths, if it is the headline's own gap."""
        pair = self.pair
        if pair is None or pair.criterion != "demographic_parity":
            return None
        found = self.findings(pair.attribute, "below_four_fifths")
        return next((one for one in found if (one.group, one.against) == (pair.first.name, pair.second.name)), None)

    @cached_property
    def also_found(self) -> list[Finding]:
        """Up to four findings that say something new, in rank order. A ratio under four-fifths always has a place."""
        kinds: dict[tuple[str, object], Finding] = {}
        for place, finding in enumerate(self.audit.findings):
            if not self._said_already(place, finding):
                kinds.setdefault((finding.attribute, finding.code in _PAIRWISE or finding.code), finding)
        singles = self.audit.settings.groups
        low = [finding for finding in kinds.values() if finding.code == "below_four_fifths"]
        rest = [
            finding for finding in kinds.values() if finding.code not in ("below_four_fifths", "subgroup", "abroca")
        ]
        chosen = [finding for finding in low if finding.attribute in singles][:2] or low[: self.low_ratio is None]
        chosen += sorted(rest, key=lambda finding: finding.attribute not in singles)
        chosen += [finding for finding in kinds.values() if finding.code == "subgroup"][: len(chosen) < 2]
        return [finding for finding in self.audit.findings if any(finding is one for one in chosen[:4])]

    def _said_already(self, place: int, finding: Finding) -> bool:
        """Is it on page one already, an intersection's echo of the headline, or a detail about another pair?"""
        pair = self.pair
        if place in self.audit.recommendation.leads[:1] and finding.code != "shadow_model":
            return True
        if pair and pair.finding and finding.attribute == pair.attribute.name and finding.code == "stratum_gap":
            return {finding.group, finding.against} != {pair.first.name, pair.second.name}
        if finding.code == "below_four_fifths":
            return finding is self.low_ratio
        if pair is None or finding.code not in _PAIRWISE:
            return False
        if finding.attribute == pair.attribute.name:
            return {finding.group, finding.against} == {pair.first.name, pair.second.name}
        attribute = self.audit.attribute(finding.attribute)
        worse_off = dict(zip(attribute.columns, attribute.group(str(finding.worse_off)).values, strict=True))
        return pair.finding is not None and worse_off.get(pair.attribute.name) == pair.first.name

    @property
    def listed_findings(self) -> list[Finding]:
        """Page two's list: the single attributes' findings, each intersection's first, and the first subgroup.

        It is empty if page one has them all.
        """
        listed, seen = [], set()
        for finding in self.audit.findings:
            kind = "subgroup" if finding.code == "subgroup" else finding.attribute
            if kind in self.audit.settings.groups or kind not in seen:
                listed.append(finding)
            seen.add(kind)
        first = self.pair.finding if self.pair else None
        told = [
            first,
            self.low_ratio,
            *self.also_found,
            *(self.audit.findings[n] for n in self.audit.recommendation.leads[:1]),
        ]
        return listed[:10] if any(finding not in told for finding in listed) else []

    def findings(self, attribute: Attribute, *codes: str) -> list[Finding]:
        return [
            one for one in self.audit.findings if one.attribute == attribute.name and (not codes or one.code in codes)
        ]

    def by_priority(self, attribute: Attribute) -> list[str]:
        """The first finding's pair and the reference, then the groups in other findings, then the largest."""
        found = [one for one in self.findings(attribute) if one.code != "below_four_fifths" or one.figures["real"]]
        named = [name for finding in found for name in (finding.group, finding.against)]
        by_size = [group.name for group in sorted(attribute.shown_groups, key=lambda group: -(group.n or 0)) if group.n]
        shown = set(by_size)
        return [
            name
            for name in dict.fromkeys([*named[:2], attribute.reference, *named, *by_size])
            if name and name in shown
        ]

    def notable(self, attribute: Attribute, most: int = 12, among: list[str] | None = None) -> list[Group]:
        """The groups that matter most, in the order that tables show them."""
        chosen = [name for name in self.by_priority(attribute) if among is None or name in among][:most]
        return self.ordered(attribute, [group for group in attribute.groups if group.name in chosen])

    def ordered(self, attribute: Attribute, groups: list[Group] | None = None) -> list[Group]:
        """Largest first, except that bands and numbered groups keep their own order."""
        groups = list(attribute.shown_groups) if groups is None else groups
        banded = len(attribute.columns) == 1 and attribute.name in self.audit.settings.bins
        if banded or all(group.name.isdecimal() for group in groups):
            place = {group.name: place for place, group in enumerate(attribute.groups)}
            return sorted(groups, key=lambda group: place[group.name] if banded else int(group.name))
        return sorted(groups, key=lambda group: -(group.n or 0))

    def extremes(self, attribute: Attribute, rate: RateName) -> tuple[Group, Group, bool] | None:
        """The groups with the highest and lowest rate, and whether a more extreme one was passed over as too small."""
        criterion = _CRITERION_OF[rate]
        value = {one.name: getattr(one.rates, rate).value for one in attribute.groups if one.rates}
        known = sorted(
            (one for one in attribute.groups if value.get(one.name) is not None), key=lambda one: value[one.name]
        )
        real = {one.group for one in attribute.comparisons if one.criteria[criterion].real} | {attribute.reference}
        firm = [one for one in known if one.base(criterion) >= 30 or one.name in real]
        firm = firm if len(firm) > 1 else known
        if not firm or value[firm[0].name] == value[firm[-1].name]:
            return None
        return firm[-1], firm[0], (firm[0], firm[-1]) != (known[0], known[-1])

    def judged(self, criterion: Criterion, judgement: Judgement) -> Estimate:
        """The ratio that the limit binds. For a harm it can be that of the shares spared."""
        settings, spared = self.audit.settings, judgement.complement_ratio
        if not (settings.harm and criterion == "demographic_parity" and spared):
            return judgement.ratio
        direct_holds, spared_holds = (
            settings.min_ratio <= (one.value or 0) <= 1 / settings.min_ratio for one in (judgement.ratio, spared)
        )
        return spared if settings.selection_profile or (direct_holds and not spared_holds) else judgement.ratio

    def stratified_gap(self, attribute: Attribute, strata: Stratification) -> StratifiedGap | None:
        """The lead criterion's gap for the group that matters most."""
        gaps = [gap for gap in strata.gaps if gap.criterion == self.lead]
        named = [(one.group, one.against) for one in self.findings(attribute) if one.criterion == self.lead]
        wanted = [*named, *((name, attribute.reference) for name in self.by_priority(attribute))]
        return next((gap for pair in wanted for gap in gaps if (gap.group, gap.against) == pair), None)

    def levels(self, strata: Stratification, gap: StratifiedGap, most: int) -> list[Level]:
        """The largest levels that show both of a gap's groups, and any that stands out, in their own order."""
        both = [level for level in strata.levels if level.group(gap.group).n and level.group(gap.against).n]
        standout = gap.standout.level if gap.standout else None
        largest = sorted(both, key=lambda level: (level.name != standout, -(level.group(gap.group).n or 0)))
        names = {level.name for level in largest[:most]}
        return [level for level in both if level.name in names]
