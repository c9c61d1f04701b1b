"""The two groups that page one sets side by side, and the one judgement of them that it cites."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.strata import StratifiedGap
from fairreport.results.tables import Finding, Group, GroupTable, Judgement, Question
from fairreport.settings import Criterion

# The findings whose figures are two groups' answers to one question.
PAIRWISE = ("gap", "widest_pair", "near_limit", "complement_gap", "amount_gap", "error_gap")
_OF_KNOWN = ("mean_actual", "actual_to_predicted")


@dataclass(frozen=True)
class Spotlight:
    """`first` is the worse off, if either is.

    finding: the one that these figures are the subject of, if any.
    column, level: set if the figures are those with the same mix of a column, or in one level of it.
    adjusted: the figures are those among people who are alike in the controls.
    coverage: for those with the same mix, the share of people in levels that hold both groups.
    period: set if `attribute` is the table of one period.
    judgement: of these figures, as `first` ÷ `second`. An earlier release stored none for some.
    """

    attribute: Attribute
    first: Group
    second: Group
    question: Question
    values: tuple[float, float]
    judgement: Judgement | None
    finding: Finding | None = None
    column: str | None = None
    level: str | None = None
    coverage: float = 1
    adjusted: bool = False
    period: str | None = None

    @property
    def is_raw(self) -> bool:
        """Whether the figures are the groups' own, over all their people."""
        return self.column is None and not self.adjusted

    @property
    def is_near_limit(self) -> bool:
        return self.judgement is not None and self.judgement.doubt == "near_limit"

    @property
    def adjusted_gap(self) -> AdjustedGap | None:
        return self.attribute.adjusted_gap(self.first.name, self.second.name)

    @property
    def rest(self) -> bool:
        """Whether the story is about the people whom the rate leaves out."""
        return self.finding is not None and self.finding.is_of_complement

    @property
    def shortfall(self) -> float | None:
        stored = self.finding.figures.get("shortfall") if self.finding else None
        return float(stored) if stored else self.judgement.shortfall if self.judgement else None

    @property
    def known_ratios(self) -> tuple[float, float] | None:
        """The ratios of the mean amounts and of the mean outcomes, both among those whose outcome is known."""
        figures = [row.amounts for row in (self.first, self.second) if row.amounts]
        actual, fit = ([getattr(one, name).value or 0 for one in figures] for name in _OF_KNOWN)
        if len(figures) < 2 or min(*actual, *fit) <= 0:
            return None
        return actual[0] / fit[0] / (actual[1] / fit[1]), actual[0] / actual[1]

    @property
    def has_blank_outcomes(self) -> bool:
        return any(row.amounts and row.amounts.known != row.n for row in (self.first, self.second))

    @property
    def follows_actual(self) -> bool:
        """Whether the outcomes account for the gap in amounts: they fit, and hold at least half of it."""
        fit, ratios, price = self.on("predictive_parity"), self.known_ratios, self.on("demographic_parity")
        if not (fit and fit.verdict == "within" and ratios and price and price.ratio.value):
            return False
        gap = math.log(price.ratio.value)
        return math.log(ratios[1]) * gap >= gap**2 / 2

    def on(self, question: Question) -> Judgement | None:
        """The two groups' judgement on any question, over all their people."""
        return self.attribute.judgement(self.first.name, self.second.name, question)


def spotlight(audit: Audit, found: Finding | None, lead: Criterion) -> Spotlight | None:
    """The headline finding's pair. Without one, the least settled gap or, if all are settled, the widest."""
    attribute, latest = audit.attribute(), audit.latest_period
    if found is not None and found.code == "period_gap":
        table = audit.in_period(found)
        chosen = _in_table(table, table, (str(found.group), str(found.against)), found.question, found)
        return chosen and replace(chosen, period=str(found.figures["period"]))
    if audit.recommendation.ground == "too_few_in_period" and latest and (recent := latest.attribute(attribute.name)):
        chosen = max(_doubtful(_candidates(audit, recent)), key=_stake, default=None)
        return replace(chosen, period=latest.name) if chosen else widest_of(audit, attribute, lead)
    if found is not None and (chosen := _of_finding(attribute, found)):
        return chosen
    candidates = list(_candidates(audit, attribute))
    if found is not None:
        pair = {found.group, found.against}
        own = [one for one in candidates if {one.first.name, one.second.name} == pair and one.is_raw]
        return own[0] if own else None
    doubtful = _doubtful(candidates)
    if doubtful and audit.recommendation.ground == "too_few":
        return max(doubtful, key=lambda one: (one.is_raw, one.question == lead, *_stake(one)))
    return widest_of(audit, attribute, lead)


def in_the_whole(audit: Audit, pair: Spotlight) -> Spotlight | None:
    """A period's two groups, in the same order, over all the periods together."""
    whole, names = audit.attribute(pair.attribute.name), (pair.first.name, pair.second.name)
    first, second = map(whole.group, names)
    one, other = (row.measure(pair.question).value for row in (first, second))
    if one is None or other is None:
        return None
    return Spotlight(whole, first, second, pair.question, (one, other), whole.judgement(*names, pair.question))


def widest_of(audit: Audit, attribute: Attribute, lead: Criterion) -> Spotlight | None:
    """Of the gaps with the reference."""
    candidates = _candidates(audit, attribute)
    raw = [one for one in candidates if one.is_raw and attribute.reference in (one.first.name, one.second.name)]
    return max(raw, key=lambda one: (one.question == lead, abs(one.values[0] - one.values[1])), default=None)


def _doubtful(candidates: Iterable[Spotlight]) -> list[Spotlight]:
    return [one for one in candidates if one.judgement and one.judgement.verdict == "inconclusive"]


def _stake(one: Spotlight) -> tuple[bool, float, int]:
    """A gap that may be beyond the limit comes first, then the one that may affect the most people."""
    assert one.judgement is not None
    fewest = min(one.first.n or 0, one.second.n or 0)
    return bool(one.judgement.beyond), abs(one.values[0] - one.values[1]) * fewest, fewest


def _candidates(audit: Audit, attribute: Attribute) -> Iterator[Spotlight]:
    for comparison, group, against in attribute.compared():
        for criterion in audit.decisive_criteria:
            if comparison.criteria[criterion].verdict != "not_assessable":
                yield from filter(None, [_in_table(attribute, attribute, (group, against), criterion)])
    for strata in attribute.strata:
        for gap in (gap for gap in strata.gaps if gap.criterion in audit.decisive_criteria and gap.value is not None):
            yield _like_for_like(attribute, gap, column=strata.column, coverage=gap.coverage)
    for adjusted in attribute.adjusted_gaps if "demographic_parity" in audit.decisive_criteria else ():
        if adjusted.value is not None:
            yield _like_for_like(attribute, adjusted, adjusted=True)


def _of_finding(attribute: Attribute, found: Finding) -> Spotlight | None:
    names, column = (str(found.group), str(found.against)), found.figures.get("column")
    strata = next((one for one in attribute.strata if one.column == column), None)
    if found.code in (*PAIRWISE, "below_four_fifths"):
        return _in_table(attribute, attribute, names, found.question, found)
    if strata and found.code == "gap_within_strata":
        gap = next(one for one in strata.gaps if (one.group, one.against, one.criterion) == (*names, found.criterion))
        details = {"finding": found, "column": strata.column, "coverage": gap.coverage}
        return None if gap.value is None else _like_for_like(attribute, gap, **details)
    if found.code == "adjusted_gap" and (adjusted := attribute.adjusted_gap(*names)) and adjusted.value is not None:
        return _like_for_like(attribute, adjusted, finding=found, adjusted=True)
    if strata and found.code == "stratum_gap" and "level" in found.figures:
        level = next(one for one in strata.tables if one.name == found.figures["level"])
        return _in_table(attribute, level, names, found.question, found, strata.column)
    return None


def _in_table(
    attribute: Attribute,
    table: GroupTable,
    names: tuple[str, str],
    question: Question,
    found: Finding | None = None,
    column: str | None = None,
) -> Spotlight | None:
    stored = table.judgement(*names, question)
    worse_off = stored.worse_off if stored else found and found.worse_off
    first, second = names[::-1] if worse_off == names[1] else names
    one, other = (table.group(name).measure(question).value for name in (first, second))
    if one is None or other is None:
        return None
    groups, judgement = (attribute.group(first), attribute.group(second)), table.judgement(first, second, question)
    return Spotlight(attribute, *groups, question, (one, other), judgement, found, column, column and table.name)


def _like_for_like(attribute: Attribute, gap: StratifiedGap | AdjustedGap, **details: Any) -> Spotlight:
    sides, judgement = [(gap.group, gap.value or 0.0), (gap.against, gap.against_value or 0.0)], gap.judgement
    if judgement and judgement.worse_off == gap.against:
        sides, judgement = sides[::-1], judgement.swapped()
    (first, one), (second, other) = sides
    groups = attribute.group(first), attribute.group(second)
    return Spotlight(attribute, *groups, gap.criterion, (one, other), judgement, **details)
