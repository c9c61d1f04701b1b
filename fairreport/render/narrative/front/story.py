"""The top of page one when it is about two groups: who, how much, and how sure."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Picture
from fairreport.render.narrative.front import adjusted, findings, funnel
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.spotlight import Spotlight
from fairreport.render.narrative.vocabulary import is_currency
from fairreport.results.audit import Audit
from fairreport.results.strata import ENOUGH_COVERAGE
from fairreport.results.tables import Estimate, Question

# Under this many people, "of every 100" would suggest more than there are.
_FEW = 30


@dataclass(frozen=True)
class PairStory:
    outline: Outline
    pair: Spotlight

    @property
    def audit(self) -> Audit:
        return self.outline.audit

    @cached_property
    def groups(self) -> dict[str, Argument]:
        return m.sides(self.pair.attribute.name, self.pair.first.name, self.pair.second.name)

    @cached_property
    def values(self) -> tuple[float, float]:
        """The two figures as they are told: for a gap in the complement, the shares that the rate leaves out."""
        one, other = self.pair.values
        return (1 - one, 1 - other) if self.pair.rest else (one, other)

    @cached_property
    def base(self) -> int:
        return numbers.denominator(*self.values) if self.audit.kind == "decisions" else 100

    def claim(self) -> Message:
        """The gap as a clause, for a headline."""
        (one, other), asked, groups = self.values, self.pair.question, self.groups
        way = "higher" if one > other else "lower"
        if self.audit.kind == "amounts" and asked == "demographic_parity":
            return say(f"claim.amount.{way}", gap=m.MoneyGap(abs(one - other)), **groups)
        if asked == "absolute_error" and (times := terms.multiple(one, other)):
            return say("claim.absolute_error.times", times=times, **groups)
        if self.audit.kind == "amounts":
            return say(f"claim.{asked}.{way}", **groups)
        parts = {"first": terms.among(asked, groups["first"]), "event": terms.event(asked, self.pair.rest)}
        if one == 0:
            return say("claim.none", second=groups["second"], other=m.InEvery(other), **parts)
        if times := terms.multiple(one, other):
            return say("claim.times", second=groups["second"], times=times, **parts)
        return say("claim.more" if one > other else "claim.less", second=groups["second"], **parts)

    def headline(self) -> Message:
        pair, advice = self.pair, self.audit.recommendation
        if pair.level is not None:
            return say("headline.in_level", claim=self.claim(), **self.where)
        if pair.column is not None:
            return say("headline.same_mix", claim=self.claim(), **self.where)
        if pair.adjusted:
            return say("headline.adjusted", claim=self.claim())
        if advice.ground == "explained_by_controls":
            gap = self.outline.told_adjusted
            return say("headline.explained" + ".reverses" * bool(gap and gap.pattern == "reverses"), claim=self.claim())
        if advice.ground == "reverses_in_strata":
            column = m.Column(str(self.audit.findings[advice.leads[0]].figures["column"]))
            return say("headline.overall_only", claim=self.claim(), column=column)
        return say("sentence", clause=self.claim())

    @property
    def where(self) -> dict[str, Argument]:
        column, level = self.pair.column, self.pair.level
        named: dict[str, Argument] = {"column": m.Column(column)} if column else {}
        return named | ({"level": m.quoted(m.Label(column, level))} if column and level is not None else {})

    def sentences(self) -> Iterator[Message]:
        pair, advice = self.pair, self.audit.recommendation
        if pair.column is not None:
            yield say("story.in_level" if pair.level is not None else "story.same_mix", **self.where)
        if pair.adjusted:
            yield say("story.adjusted", controls=adjusted.controls(self.audit, pair.attribute))
        if pair.coverage < ENOUGH_COVERAGE:
            yield say("story.thin_overlap", share=m.Percent(pair.coverage, 0), **self.where)
        yield from self._amounts() if self.audit.kind == "amounts" else self._rates()
        yield from self._sureness()
        if pair.is_near_limit and (limit := amount_limit(self.audit, pair)):
            yield limit
        if advice.ground not in ("reverses_in_strata", "explained_by_controls", "mix_of_periods"):
            yield from self._consequence()
        if (low := self.outline.low_ratio) is not None:
            yield say(f"story.four_fifths.{findings.sureness_of(self.audit, low)}")
            yield from findings.others_under_four_fifths(self.audit, low)
        if advice.ground not in ("reverses_in_strata", "explained_by_controls"):
            yield from funnel.where_it_opens(self.audit, pair, self.base)
        if pair.is_raw and (gap := self.outline.told_adjusted):
            yield from adjusted.told(self.audit, pair.attribute, gap, pair.first.name, self.base)
        if advice.ground == "reverses_in_strata":
            yield from findings.finding(self.audit, self.audit.findings[advice.leads[0]])

    def pictures(self) -> tuple[Picture, ...]:
        pair, values, name = self.pair, self.values, self.pair.attribute.name
        longest, pictures = max(map(abs, values)), []
        for group, value, beside in zip((pair.first, pair.second), values, values[::-1], strict=True):
            label, colour = m.Label(name, group.name), (name, group.name)
            if self.audit.kind == "amounts":
                figure = terms.figure(self.audit, pair.question, value, beside)
                share = abs(value) / longest if longest else 0
                pictures.append(Picture("bar", share, label, figure, say(f"picture.amounts.{pair.question}"), colour))
            else:
                caption = say(f"picture.{pair.question}{'.rest' * pair.rest}", base=m.Count(self.base))
                # The crowd shows the whole number that is printed beside it.
                share = round(value, 2) if self.base == 100 and 0.01 <= value <= 0.99 else value
                pictures.append(Picture("crowd", share, label, m.OutOf(value, self.base), caption, colour))
        return tuple(pictures)

    def _rates(self) -> Iterator[Message]:
        asked, rest, base = self.pair.question, self.pair.rest, m.Count(self.base)
        one, other = (m.OutOf(value, self.base) for value in self.values)
        first = terms.among(asked, self.groups["first"])
        happened = terms.event(asked, rest, one)
        yield say("story.first" + ".none" * (not one.share), base=base, who=first, n=one, event=happened)
        kind = {"demographic_parity": "all", "predictive_parity": "outcome"}.get(asked, "such")
        second = {"who": self.groups["second"], "n": other, "event": terms.event(asked, rest)}
        yield say(f"story.second.{kind}{'.none' * (not other.share)}", base=base, **second)
        for row in (self.pair.first, self.pair.second) if self.pair.is_raw else ():
            if (people := row.sample_size(asked)) < _FEW:
                yield say("story.few", n=m.People(people), who=m.Who(self.pair.attribute.name, row.name))

    def _amounts(self) -> Iterator[Message]:
        pair, (one, other) = self.pair, self.values
        if pair.question != "demographic_parity":
            first, second = self.groups.values()
            yield say("sentence", clause=terms.contrast(self.audit, pair.question, first, second, one, other))
        if pair.question == "absolute_error" or (pair.column is not None and pair.question != "demographic_parity"):
            return
        rows = (pair.first, pair.second)
        if pair.question != "demographic_parity":
            one, other = (row.measure("demographic_parity").value or 0 for row in rows)
        is_worse = pair.finding and pair.finding.worse_off and pair.question == "demographic_parity"
        yield say("story.amounts" + ".worse" * bool(is_worse), **terms.amounts(one, other), **self.groups)
        cost, theirs = (row.amounts.mean_actual.value if row.amounts else None for row in rows)
        if cost is not None and theirs is not None and pair.is_raw:
            yield say("story.actual" + ".known" * pair.has_blank_outcomes, **terms.amounts(cost, theirs))

    def _consequence(self) -> Iterator[Message]:
        """What a real gap comes to, in people or in money."""
        pair, (one, other), amounts = self.pair, self.values, self.audit.kind == "amounts"
        sampling = self.audit.sampling
        if pair.finding is None or not pair.shortfall or pair.question == "absolute_error":
            return
        if pair.question == "predictive_parity" and self.audit.settings.is_risk:
            yield say("observed.harms", **self.groups)
        elif pair.question == "predictive_parity":
            yield from () if amounts else [say(f"story.precision.{self.audit.settings.positive_is}", **self.groups)]
        elif sampling and sampling.weighted:
            # Weights need not add up to a population, so there is no total to give.
            return
        elif amounts:
            # A total of points or rates means nothing.
            if is_currency(self.audit.presentation.words.unit):
                yield say("story.total", total=m.Rough(pair.shortfall), **self.groups)
        elif people := numbers.rough(pair.shortfall):
            wrongly = pair.question == "predictive_equality" and self.audit.settings.harm
            decision = say("decision.negative" if pair.rest else "decision.wrongly" if wrongly else "decision.positive")
            code = ("story.fewer" if one > other else "story.more") + ".records" * bool(sampling and sampling.people)
            yield say(code, n=m.Count(people), decision=decision, **self.groups)

    def _sureness(self) -> Iterator[Message]:
        judgement = self.pair.judgement
        if judgement is None or judgement.difference.low is None or judgement.difference.high is None:
            return
        difference = judgement.difference
        yield from how_sure(self.audit, self.pair.question, difference, judgement.real, self.base)
        if judgement.verdict == "within" and not self.pair.rest:
            yield say("sure.within")
        elif judgement.doubt == "too_few" and _ends(difference)[0] < 0:
            yield say("sure.too_few" if difference.value else "sure.unseen")


def amount_limit(audit: Audit, pair: Spotlight, code: str = "limit.in_units") -> Message | None:
    """The narrowest of the limits on two averages, in the amount's own units."""
    settings, judgement = audit.settings, pair.judgement
    spread = judgement and judgement.standardised and judgement.standardised.value
    is_plain = pair.is_raw and not pair.attribute.estimated and not audit.provenance.migrated_from
    if not (spread and is_plain and pair.question == "demographic_parity" and min(pair.values) > 0):
        return None
    gap = abs(pair.values[0] - pair.values[1])
    limits = [settings.max_smd * gap / abs(spread), (1 - settings.min_ratio) * max(pair.values)]
    limits += [] if settings.max_amount_gap is None else [settings.max_amount_gap]
    return say(code, gap=m.MoneyGap(min(limits), gap))


def _ends(difference: Estimate) -> tuple[float, float]:
    """A gap's range, turned so that the gap is not negative."""
    turned = difference if (difference.value or 0) >= 0 else difference.negated()
    return turned.low or 0, turned.high or 0


def how_sure(audit: Audit, asked: Question, difference: Estimate, real: bool, base: int) -> Iterator[Message]:
    """The range is the judgement's own, and is never worded so as to contradict its test."""

    def size(gap: float, beside: float, unit: bool, upper: bool = False) -> Argument:
        if audit.kind == "decisions":
            # "Up to under 1" is no English, and 1 is still an upper bound.
            gap = max(gap, 1 / base) if upper else gap
            if unit:
                return m.InEvery(gap, base)
            return m.Count(round(gap * base)) if gap * base >= 0.5 else m.OutOf(gap, base)
        if asked != "predictive_parity":
            return m.MoneyGap(gap, beside)
        whole = m.Fixed(100 * gap, 0, (0,))
        return say("in_100", n=whole) if unit else whole

    if difference.low is None or difference.high is None:
        return
    near, far = _ends(difference)
    ends = {
        "near": size(abs(near), far, unit=False, upper=near < 0),
        "far": size(far, abs(near), unit=True, upper=near <= 0 or not real),
    }
    if real:
        tight = size(near, far, unit=False) == size(far, near, unit=False) or math.isclose(near, far, rel_tol=1e-3)
        yield say("sure.size_unknown" if near <= 0 else "sure.tight" if tight else "sure.between", **ends)
    elif far:
        yield say("sure.or_chance" if near >= 0 else "sure.either_way", **ends)
