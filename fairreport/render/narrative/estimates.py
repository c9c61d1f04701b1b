"""Phrases for a gap between estimated groups, which has a weighted estimate and one by regression."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import PairGap
from fairreport.results.tables import Estimate, Group, Judgement, Question

Written = Callable[[float], Argument]


def between(values: Iterable[float | None], written: Written, digits: int, last: Written | None = None) -> Argument:
    """The lower to the higher, or one figure if they are alike to so many decimals. `last` adds the unit."""
    known = sorted(value for value in values if value is not None)
    if not known:
        return m.Ratio(None)
    if round(known[0], digits) == round(known[-1], digits):
        return (last or written)(known[-1])
    return say("range", low=written(known[0]), high=(last or written)(known[-1]))


def hull(estimates: Iterable[Estimate | None]) -> Estimate:
    """The first's value, in a range that holds each one's."""
    first, *others = (one or Estimate() for one in estimates)
    if not (ranged := [one for one in (first, *others) if one.low is not None]):
        return first
    high = None if any(one.high is None for one in ranged) else max(one.high or 0 for one in ranged)
    return first.model_copy(update={"low": min(one.low or 0 for one in ranged), "high": high})


def figures(audit: Audit, group: Group, asked: Question, rest: bool = False) -> list[float]:
    """A group's weighted figure, then any by regression. A rate is kept from 0 to 1."""
    known = (one.value for one in (group.measure(asked), group.regression.get(asked)) if one and one.value is not None)
    return [min(max(1 - value if rest else value, 0), 1) if audit.kind == "decisions" else value for value in known]


def measure(audit: Audit, group: Group, asked: Question) -> Argument:
    """Those figures for a table."""
    values = figures(audit, group, asked)
    if audit.kind == "decisions":
        return between(values, m.BarePercent, 3, m.Percent)
    return between(values, lambda value: terms.measure(audit, asked, value), _digits(values))


def regression_of(gap: Judgement | PairGap) -> Estimate:
    """The ratio by regression."""
    return gap.regression.ratio if gap.regression else Estimate()


def regression_impact(audit: Audit, attribute: Attribute, group: str, against: str) -> Estimate:
    """The ratio of the shares favoured, by regression."""
    judgement = attribute.judgement(group, against, "demographic_parity")
    if judgement is None or judgement.regression is None:
        return Estimate()
    return (judgement.regression.complement_ratio if audit.settings.harm else judgement.regression.ratio) or Estimate()


@dataclass(frozen=True)
class EstimatedGap:
    """Two estimated groups on one question. With `rest`, the rates are of the people whom it leaves out."""

    audit: Audit
    attribute: Attribute
    first: str
    second: str
    asked: Question
    rest: bool = False

    @property
    def sides(self) -> list[list[float]]:
        return [
            figures(self.audit, self.attribute.group(name), self.asked, self.rest) for name in (self.first, self.second)
        ]

    @property
    def gaps(self) -> list[float]:
        """The first minus the second: weighted, then by regression if both groups have that."""
        return [one - other for one, other in zip(*self.sides, strict=False)]

    @property
    def base(self) -> int:
        return numbers.denominator(*(side[0] for side in self.sides if side)) if self.audit.kind == "decisions" else 100

    @property
    def is_out_of_range(self) -> bool:
        fitted = (self.attribute.group(name).regression.get(self.asked) for name in (self.first, self.second))
        return self.audit.kind == "decisions" and any(one and not 0 <= (one.value or 0) <= 1 for one in fitted)

    def told(self, side: int, unit: bool = True) -> Argument:
        """One group's figures, such as "46 to 54 in 100"."""
        values, base = self.sides[side], self.base
        if self.audit.kind == "decisions":
            last = (lambda value: m.InEvery(value, base)) if unit else None
            return between(values, lambda value: m.OutOf(value, base), len(str(base)) - 1, last)
        beside = next(iter(self.sides[1 - side]), None)
        digits = 2 if self.asked == "predictive_parity" else _digits(values)
        return between(values, lambda value: terms.figure(self.audit, self.asked, value, beside), digits)

    def contrast(self) -> Message:
        """As `terms.contrast`, with ranges."""
        groups = m.sides(self.attribute.name, self.first, self.second)
        told = {"one": self.told(0, unit=False), "other": self.told(1)}
        if self.audit.kind == "amounts":
            return say(f"contrast.{self.asked}", **groups, **told)
        way = "more" if self.gaps[0] > 0 else "less"
        clause = say(f"contrast.{way}", event=terms.event(self.asked, self.rest), **groups, **told)
        return clause if self.asked == "demographic_parity" else say(f"contrast.among.{self.asked}", contrast=clause)

    def verdicts(self) -> list[Message]:
        """Which estimate is which, and how each stands against the limit."""
        judgement, gaps = self.attribute.judgement(self.first, self.second, self.asked), self.gaps
        assert judgement is not None
        weighted, regression = judgement.estimates[0].verdict, judgement.estimates[-1].verdict
        first = say(f"estimated.weighted.{weighted}", gap=self.size(gaps[0]))
        if len(gaps) < 2:
            return [first, say("estimated.no_regression")]
        fitted = self.size(gaps[1]) if gaps[0] * gaps[1] >= 0 else say("estimated.other_way", gap=self.size(gaps[1]))
        doubt = [say("estimated.out_of_range")] * self.is_out_of_range
        if weighted == regression:
            return [say(f"estimated.both.{weighted}", weighted=self.size(gaps[0]), regression=fitted), *doubt]
        return [first, say(f"estimated.regression.{regression}", gap=fitted), *doubt]

    def size(self, gap: float) -> Argument:
        if self.audit.kind == "decisions":
            return m.InEvery(abs(gap), self.base)
        if self.asked == "predictive_parity":
            return say("in_100", n=m.Fixed(100 * abs(gap), 0, (0,)))
        return m.MoneyGap(abs(gap))


def _digits(amounts: list[float]) -> int:
    return numbers.decimals_of(max(map(abs, amounts), default=0))
