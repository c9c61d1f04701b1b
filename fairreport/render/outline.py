"""Choose what a report dwells on: page one's pair of groups, its other findings, and the groups worth drawing."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.strata import Level, Stratification, StratifiedGap
from fairreport.results.tables import Comparison, Finding, Group, Table, parts_of
from fairreport.settings import Criterion
from fairreport.settings.presentation import Section

_PAIRWISE = ("gap", "widest_pair", "near_limit", "complement_gap", "amount_gap")
_DECISION_QUESTIONS: tuple[Criterion, ...] = (
    "demographic_parity",
    "equal_opportunity",
    "predictive_equality",
    "predictive_parity",
)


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
        """The lead criterion; of equalized odds' two halves, the one that the first finding concerns."""
        parts = parts_of(self.audit.lead_criterion)
        first = self.audit.findings[0].criterion if self.audit.findings else None
        return first if first is not None and first in parts else parts[-1 if self.audit.settings.harm else 0]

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
        chosen = [finding for finding in low if finding.attribute in singles][:2] or low[:1]
        chosen += sorted(rest, key=lambda finding: finding.attribute not in singles)
        chosen += [finding for finding in kinds.values() if finding.code == "subgroup"][: len(chosen) < 2]
        return [finding for finding in self.audit.findings if any(finding is one for one in chosen[:4])]

    def _said_already(self, place: int, finding: Finding) -> bool:
        """Is it in page one's table or recommendation, or an intersection's echo of the headline?"""
        pair = self.pair
        if finding.code == "proxy":
            return place in self.audit.recommendation.leads[:1]
        if pair is None or finding.code not in _PAIRWISE:
            return False
        if finding.attribute == pair.attribute.name:
            return {finding.group, finding.against} == {pair.first.name, pair.second.name}
        attribute = self.audit.attribute(finding.attribute)
        worse_off = dict(zip(attribute.columns, attribute.group(str(finding.worse_off)).values, strict=True))
        return pair.finding is not None and worse_off.get(pair.attribute.name) == pair.first.name

    @property
    def listed_findings(self) -> list[Finding]:
        """Page two's list: the single attributes' findings, each intersection's first, and the first subgroup."""
        listed, seen = [], set()
        for finding in self.audit.findings:
            kind = "subgroup" if finding.code == "subgroup" else finding.attribute
            if kind in self.audit.settings.groups or kind not in seen:
                listed.append(finding)
            seen.add(kind)
        return listed[:10]

    def findings(self, attribute: Attribute, *codes: str) -> list[Finding]:
        return [
            one for one in self.audit.findings if one.attribute == attribute.name and (not codes or one.code in codes)
        ]

    def by_priority(self, attribute: Attribute) -> list[str]:
        """The first finding's pair and the reference, then the groups in other findings, then the largest."""
        named = [name for finding in self.findings(attribute) for name in (finding.group, finding.against)]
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

    def extremes(self, table: Table, rate: str) -> tuple[Group, Group] | None:
        """The groups with the highest and the lowest rate, leaving out those whose interval is too wide to say."""
        known = [(getattr(group.rates, rate), group) for group in table.groups if group.rates]
        known = [(estimate, group) for estimate, group in known if estimate.value is not None]
        firm = [(estimate, group) for estimate, group in known if estimate.high - estimate.low < 0.25]
        ranked = sorted(firm if len(firm) > 1 else known, key=lambda entry: entry[0].value)
        return (ranked[-1][1], ranked[0][1]) if ranked and ranked[0][0].value < ranked[-1][0].value else None

    def stratified_gap(self, attribute: Attribute, strata: Stratification) -> StratifiedGap | None:
        """The lead criterion's gap for the group that matters most."""
        by_group = {gap.group: gap for gap in reversed(strata.gaps) if gap.criterion == self.lead}
        return next((by_group[name] for name in self.by_priority(attribute) if name in by_group), None)

    def levels(self, strata: Stratification, gap: StratifiedGap, most: int) -> list[Level]:
        """The largest levels that show both of a gap's groups, and any that stands out, in their own order."""
        both = [level for level in strata.levels if level.group(gap.group).n and level.group(gap.against).n]
        standout = gap.standout.level if gap.standout else None
        largest = sorted(both, key=lambda level: (level.name != standout, -(level.group(gap.group).n or 0)))
        names = {level.name for level in largest[:most]}
        return [level for level in both if level.name in names]
