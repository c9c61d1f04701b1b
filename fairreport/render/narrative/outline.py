"""Choose what a report dwells on: page one's pair of groups, its other findings, and the groups worth drawing."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from fairreport.render.narrative.spotlight import PAIRWISE, Spotlight, spotlight
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.remedies import SweepGroup
from fairreport.results.strata import Level, Stratification, StratifiedGap
from fairreport.results.tables import RATE_OF, Estimate, Finding, Group, Judgement, Pair, Question, RateName, parts_of
from fairreport.settings import Criterion
from fairreport.settings.presentation import Section

# More groups than this cannot be told apart as lines in one chart.
MOST_LINES = 4
_CRITERION_OF: dict[RateName, Criterion] = {rate: name for name, rate in RATE_OF.items()} | {"fnr": "equal_opportunity"}


@dataclass(frozen=True)
class Outline:
    audit: Audit

    @property
    def sections(self) -> list[Section]:
        chosen = self.audit.presentation.sections
        return [one for one in self._possible_sections if chosen is None or one in chosen]

    @property
    def is_whole(self) -> bool:
        """Whether the setting `sections` leaves nothing out."""
        return self.sections == self._possible_sections

    @property
    def _possible_sections(self) -> list[Section]:
        """An annex appears only with a profile, and amounts have no cut-off to trade on."""
        absent = {"annexes": not self.audit.compliance, "thresholds": self.audit.kind == "amounts"}
        absent |= {"decisions": self.audit.settings.is_risk, "stages": not self.audit.stages}
        absent |= {"periods": not self.audit.periods}
        return [one for one in get_args(Section) if not absent.get(one)]

    def shows(self, *sections: Section) -> bool:
        """Whether any of these is in the report."""
        return any(one in self.sections for one in sections)

    @property
    def singles(self) -> list[Attribute]:
        """The main one comes first."""
        singles = (attribute for attribute in self.audit.attributes if attribute.single and attribute.overall)
        return sorted(singles, key=lambda one: one is not self.main)

    @cached_property
    def eventful(self) -> list[Attribute]:
        """The single attributes that the body dwells on: the main one, and any with a finding about a gap."""

        def has_gap(attribute: Attribute) -> bool:
            found = (one.criterion or one.code == "error_gap" for one in self.findings(attribute))
            return attribute.verdict == "outside" or any(found)

        return [one for one in self.singles if one is self.main or has_gap(one)]

    def dwells_on(self, attribute: Attribute) -> bool:
        return any(one is attribute for one in self.eventful)

    @property
    def intersections(self) -> list[Attribute]:
        return [attribute for attribute in self.audit.attributes if not attribute.single]

    @property
    def main(self) -> Attribute:
        """The single attribute that gets every chart."""
        return self.audit.attribute(self.audit.attribute().columns[0])

    @property
    def drawn(self) -> Attribute:
        """The one whose scores and cut-offs are drawn. An estimated attribute has none, and gives way to another."""
        return next((one for one in (self.main, *self.singles) if not one.estimated), self.main)

    @cached_property
    def criteria(self) -> tuple[Criterion, ...]:
        """The criteria that this audit's data can speak to, in the order that page one asks them."""
        audit = self.audit
        if audit.kind == "decisions" and audit.outcomes.usable:
            return ("demographic_parity", "equal_opportunity", "predictive_equality", "predictive_parity")
        if not audit.settings.judges_averages:
            return ("predictive_parity",)
        known = audit.settings.outcome if audit.kind == "amounts" else audit.outcomes.positive
        return ("demographic_parity", "predictive_parity") if known else ("demographic_parity",)

    @property
    def counts_mistakes(self) -> bool:
        """Whether there are decisions, and outcomes enough to tell which were wrong."""
        return "equal_opportunity" in self.criteria

    @property
    def checks_scores(self) -> bool:
        """Whether there are scores, and outcomes enough to tell how good they are."""
        return bool(self.audit.settings.score) and self.audit.outcomes.usable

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

    @property
    def void(self) -> bool:
        """Whether a check has left no gap that can be judged."""
        return any(check.voids_audit for check in self.audit.checks)

    @property
    def in_doubt(self) -> bool:
        """Whether the data must be checked, so that nothing may look like a pass."""
        return bool(self.audit.failed_checks) or self.audit.recommendation.action == "check_data"

    @property
    def headline_finding(self) -> Finding | None:
        advice = self.audit.recommendation
        place = advice.leads[0] if advice.ground == "gap_in_a_stratum" and advice.leads else advice.finding
        return None if place is None else self.audit.findings[place]

    @cached_property
    def pair(self) -> Spotlight | None:
        return spotlight(self.audit, self.headline_finding, self.lead)

    @cached_property
    def told_pair(self) -> Spotlight | None:
        """Page one's pair, if its story is about their figures over all their people."""
        pair, advice = self.pair, self.audit.recommendation
        if pair is None or not pair.is_raw or pair.period or advice.check is not None:
            return None
        return pair if self.headline_finding is None or pair.finding is not None else None

    @cached_property
    def told_adjusted(self) -> AdjustedGap | None:
        """The adjusted gap of page one's pair, if its story is about the same figure."""
        pair = self.told_pair or (self.pair if self.pair and self.pair.adjusted else None)
        return pair.adjusted_gap if pair and pair.question == "demographic_parity" else None

    @cached_property
    def low_ratio(self) -> Finding | None:
        """The ratio under four-fifths, if it is the headline's own gap."""
        pair = self.told_pair
        if pair is None or pair.question != "demographic_parity" or pair.rest:
            return None
        found = self.findings(pair.attribute, "below_four_fifths")
        return next((one for one in found if (one.group, one.against) == (pair.first.name, pair.second.name)), None)

    @cached_property
    def also_found(self) -> list[Finding]:
        """Up to four findings that say something new, in rank order. A ratio under four-fifths always has a place."""
        kinds: dict[tuple[str, object], Finding] = {}
        for place, finding in enumerate(self.audit.findings):
            if not (self._said_already(place, finding) or self.is_aside(finding)):
                kinds.setdefault((finding.attribute, finding.code in PAIRWISE or finding.code), finding)
        singles = self.audit.settings.groups
        low = [finding for finding in kinds.values() if finding.code == "below_four_fifths"]
        rest = [one for one in kinds.values() if one.code not in ("below_four_fifths", "subgroup", "abroca")]
        twins = [one for one in rest if any(self.is_twin(one, other) for other in rest)]
        rest = [one for one in rest if one not in twins]
        chosen = [finding for finding in low if finding.attribute in singles][:2] or low[: self.low_ratio is None]
        chosen += self._widest_untold(rest)
        chosen += sorted(rest, key=lambda finding: finding.attribute not in singles)
        chosen += [finding for finding in kinds.values() if finding.code == "subgroup"][: len(chosen) < 2]
        # The room that a twin or an aside leaves is not filled with an intersection's echo of it.
        room = 4 - len(twins) - any(map(self.is_aside, self.audit.findings))
        chosen = [one for place, one in enumerate(chosen[:4]) if place < room or one.attribute in singles]
        return [finding for finding in self.audit.findings if any(finding is one for one in chosen)]

    def is_twin(self, found: Finding, gap: Finding) -> bool:
        """Whether the scores only say again what a gap in precision says, of the same people's harm."""
        same = found.attribute == gap.attribute and (found.group, found.against) == (gap.group, gap.against)
        is_precision = gap.code == "gap" and gap.criterion == "predictive_parity" and self.audit.settings.harm
        return same and is_precision and found.code == "calibration" and found.worse_off == gap.worse_off

    def is_aside(self, found: Finding) -> bool:
        """Whether it sets page one's better-off group against a much smaller one, which fared better still."""
        pair = self.told_pair
        if not (pair and pair.finding and pair.finding.is_outside and found.attribute == pair.attribute.name):
            return False
        if found.code not in ("gap", "widest_pair") or found.worse_off != pair.second.name:
            return False
        other = pair.attribute.group(str(found.against if found.group == found.worse_off else found.group))
        return other.name != pair.first.name and 4 * (other.n or 0) < min(pair.first.n or 0, pair.second.n or 0)

    def restates_four_fifths(self, found: Finding) -> bool:
        """Whether it holds the group that the headline finds outside the limit to four-fifths of a third group."""
        pair = self.told_pair
        if not (pair and pair.finding and pair.finding.is_outside and found.code == "below_four_fifths"):
            return False
        is_own = (found.attribute, found.group) == (pair.attribute.name, pair.first.name)
        return is_own and found.against != pair.second.name and not pair.attribute.estimated

    @property
    def pooling_hides_it(self) -> bool:
        """Whether page one is about one period's gap, and all the periods together show none outside the limit."""
        is_dated = self.pair and self.pair.period and self.pair.finding
        return bool(is_dated) and not any(one.is_outside and "period" not in one.figures for one in self.audit.findings)

    def _widest_untold(self, told: list[Finding]) -> list[Finding]:
        """Gaps rank by people affected, which can leave out a small group that is the furthest behind."""
        head = self.headline_finding
        if head is None or head.code not in PAIRWISE:
            return []
        alike = [one for one in self.findings(self.audit.attribute(), *PAIRWISE) if one.criterion == head.criterion]
        widest = max([head, *(one for one in alike if one.is_outside)], key=lambda one: one.width)
        return [] if widest is head or widest in told else [widest]

    def _said_already(self, place: int, finding: Finding) -> bool:
        """Is it on page one already, an intersection's echo of the headline, or a detail about another pair?"""
        pair, names = self.told_pair, {finding.group, finding.against}
        if finding is self.headline_finding or finding is self.low_ratio:
            return True
        if self.pair and self.pair.period and (finding.question == self.pair.question or not finding.is_outside):
            # Page one's table sets the whole beside its period.
            pair = self.pair if finding.code in PAIRWISE else None
        if finding.code in ("adjusted_gap", "explained_gap"):
            return (
                self.audit.attribute(finding.attribute).adjusted_gap(finding.group, finding.against)
                is self.told_adjusted
            )
        if place in self.audit.recommendation.leads[:1] and finding.code != "shadow_model":
            return True
        if pair and pair.finding and finding.attribute == pair.attribute.name and finding.code == "stratum_gap":
            return names != {pair.first.name, pair.second.name}
        # Page one's table has its own pair's steps.
        is_step = finding.code == "stage_gap" and not {"column", "mixed_by"} & finding.figures.keys()
        if pair is None or not (finding.code in PAIRWISE or is_step):
            return False
        if finding.attribute == pair.attribute.name:
            return names == {pair.first.name, pair.second.name} and finding.code != "complement_gap"
        return pair.finding is not None and self.worse_off_by(finding, pair.attribute.name) == pair.first.name

    def worse_off_by(self, finding: Finding, column: str) -> str | None:
        """The value that an intersection's worse-off group has in one of its columns."""
        attribute = self.audit.attribute(finding.attribute)
        if finding.worse_off is None:
            return None
        return dict(zip(attribute.columns, attribute.group(finding.worse_off).values, strict=False)).get(column)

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
        leads = (self.audit.findings[place] for place in self.audit.recommendation.leads[:1])
        told = [self.headline_finding, self.low_ratio, *self.also_found, *leads]
        told += [one for one in listed if one.code in ("adjusted_gap", "explained_gap") and self._said_already(-1, one)]
        return listed[:10] if any(finding not in told for finding in listed) else []

    def findings(self, attribute: Attribute, *codes: str) -> list[Finding]:
        own = (one for one in self.audit.findings if one.attribute == attribute.name)
        return [one for one in own if not codes or one.code in codes]

    def by_priority(self, attribute: Attribute) -> list[str]:
        """The first finding's pair and the reference, then the groups in other findings, then the largest."""
        found = [one for one in self.findings(attribute) if one.code != "below_four_fifths" or one.figures["real"]]
        named = [name for finding in found for name in (finding.group, finding.against)]
        by_size = [group.name for group in sorted(attribute.rows, key=lambda group: -(group.n or 0)) if group.n]
        shown, ranked = set(by_size), dict.fromkeys([*named[:2], attribute.reference, *named, *by_size])
        return [name for name in ranked if name and name in shown]

    def notable(self, attribute: Attribute, most: int = 12, among: list[str] | None = None) -> list[Group]:
        """The groups that matter most, in the order that tables show them."""
        chosen = [name for name in self.by_priority(attribute) if among is None or name in among][:most]
        return self.ordered(attribute, [group for group in attribute.rows if group.name in chosen])

    def swept_groups(self, attribute: Attribute, most: int = MOST_LINES) -> list[SweepGroup]:
        """Of the groups in the sweep of cut-offs, those that matter most."""
        by_name = {one.name: one for one in attribute.sweep.groups if len(one.steps) > 1} if attribute.sweep else {}
        return [by_name[group.name] for group in self.notable(attribute, most, list(by_name))]

    @staticmethod
    def common_steps(groups: list[SweepGroup]) -> list[int]:
        """The places in the sweep at which all of these groups are counted."""
        return sorted(set(groups[0].steps).intersection(*(group.steps for group in groups)))

    def ordered(self, attribute: Attribute, groups: list[Group] | None = None) -> list[Group]:
        """Largest first, except that bands and numbered groups keep their own order. The pooled row comes last."""
        groups = [row for row in attribute.rows if not row.suppressed] if groups is None else groups
        pooled = [row for row in groups if row is attribute.smaller_groups]
        groups = [row for row in groups if row is not attribute.smaller_groups]
        banded = attribute.single and attribute.name in self.audit.settings.bins
        if banded or all(group.name.isdecimal() for group in groups):
            place = {group.name: place for place, group in enumerate(attribute.groups)}
            return sorted(groups, key=lambda group: place[group.name] if banded else int(group.name)) + pooled
        return sorted(groups, key=lambda group: -(group.n or 0)) + pooled

    def unrecorded(self, attribute: Attribute) -> list[Group]:
        """The row of people with no group, if it can be shown."""
        return [attribute.unrecorded] if attribute.unrecorded and not attribute.unrecorded.suppressed else []

    def other_pairs(self, attribute: Attribute) -> list[Pair]:
        """The pairs without the reference that a finding or page one cites."""
        named = [{found.group, found.against} for found in self.findings(attribute) if found.code in PAIRWISE]
        doubtful = self.pair and self.audit.recommendation.ground == "too_few" and self.pair.attribute is attribute
        named += [{self.pair.first.name, self.pair.second.name}] if self.pair and doubtful else []
        pairs = (one for one in attribute.pairs if one.against != attribute.reference)
        return [one for one in pairs if {one.group, one.against} in named]

    def real_gaps(self, attribute: Attribute, question: Question) -> list[tuple[Group, Group]]:
        """The pairs whose gap the audit judged real, each with the higher figure first."""
        pairs = [
            (group, against) if (judgement.difference.value or 0) > 0 else (against, group)
            for comparison, group, against in attribute.compared()
            if (judgement := comparison.on(question)) and judgement.real and judgement.difference.value
        ]
        # An earlier release stored its widest pair only as a finding.
        for found in (one for one in self.findings(attribute, "widest_pair") if one.criterion == question):
            names = str(found.group), str(found.against)
            is_higher = float(found.figures["value"] or 0) > float(found.figures["against_value"] or 0)
            pairs.append(names if is_higher else names[::-1])
        return [(attribute.group(high), attribute.group(low)) for high, low in pairs]

    def widest_real(self, attribute: Attribute, rate: RateName) -> tuple[Group, Group] | None:
        """Of those, the widest on a rate, or with "selection_rate" on the mean amount. The higher is first."""
        question = _CRITERION_OF[rate]
        pairs = self.real_gaps(attribute, question)
        widest = max(
            pairs,
            key=lambda pair: (pair[0].measure(question).value or 0) - (pair[1].measure(question).value or 0),
            default=None,
        )
        return widest[::-1] if widest and rate == "fnr" else widest

    def leading_real(self, attribute: Attribute, rate: RateName) -> tuple[Group, Group] | None:
        """The same, except that page one's two groups come before a wider pair."""
        pair = self.told_pair
        told = {pair.first.name, pair.second.name} if pair and pair.finding and pair.attribute is attribute else None
        for ends in self.real_gaps(attribute, _CRITERION_OF[rate]):
            if {one.name for one in ends} == told:
                return ends[::-1] if rate == "fnr" else ends
        return self.widest_real(attribute, rate)

    def judged(self, criterion: Criterion, judgement: Judgement) -> Estimate:
        """The ratio that the limit binds. For a harm it can be that of the shares spared."""
        settings, spared = self.audit.settings, judgement.complement_ratio
        if not (settings.harm and criterion == "demographic_parity" and spared):
            return judgement.ratio
        direct_holds, spared_holds = (
            settings.min_ratio <= (one.value or 0) <= 1 / settings.min_ratio for one in (judgement.ratio, spared)
        )
        # An earlier release held the hiring and lending profiles to the shares spared alone.
        spared_alone = settings.selection_profile and self.audit.provenance.migrated_from
        return spared if spared_alone or (direct_holds and not spared_holds) else judgement.ratio

    def both_judged(self, criterion: Criterion, judgement: Judgement) -> list[Estimate]:
        """That ratio by each estimate, of which recorded groups have one."""
        is_direct = self.judged(criterion, judgement) is judgement.ratio
        return [one.ratio if is_direct else one.complement_ratio or Estimate() for one in judgement.estimates]

    def stratified_gap(self, attribute: Attribute, strata: Stratification) -> StratifiedGap | None:
        """The lead criterion's gap for the group that matters most."""
        gaps = [gap for gap in strata.gaps if gap.criterion == self.lead]
        named = [(one.group, one.against) for one in self.findings(attribute) if one.criterion == self.lead]
        wanted = [*named, *((name, attribute.reference) for name in self.by_priority(attribute))]
        return next((gap for pair in wanted for gap in gaps if (gap.group, gap.against) == pair), None)

    def adjusted_gaps(self, attribute: Attribute) -> list[AdjustedGap]:
        """Page one's first, then those with a finding, then by the groups that matter most."""
        found = (one for one in self.findings(attribute) if one.criterion == "demographic_parity")
        pairs = [{one.group, one.against} for one in found if one.code != "below_four_fifths"]
        pairs += [{name, attribute.reference} for name in self.by_priority(attribute)]

        def rank(gap: AdjustedGap) -> tuple[bool, int]:
            pair: set[str | None] = {gap.group, gap.against}
            return gap is not self.told_adjusted, pairs.index(pair) if pair in pairs else len(pairs)

        return sorted(attribute.adjusted_gaps, key=rank)

    def levels(self, strata: Stratification, gap: StratifiedGap, most: int) -> list[Level]:
        """The largest levels that show both of a gap's groups, and any that stands out, in their own order."""
        both = [level for level in strata.levels if level.group(gap.group).n and level.group(gap.against).n]
        standout = gap.standout.level if gap.standout else None
        largest = sorted(both, key=lambda level: (level.name != standout, -(level.group(gap.group).n or 0)))
        names = {level.name for level in largest[:most]}
        return [level for level in both if level.name in names]
