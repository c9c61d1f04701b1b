"""Groups' figures and their comparisons: the tables at the heart of an audit."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from fairreport.results.reasons import Reason
from fairreport.settings import Criterion, LeadCriterion
from fairreport.settings.base import Frozen
from fairreport.stats.intervals import finite

Verdict = Literal["outside", "inconclusive", "within", "not_assessable"]
RateName = Literal["base_rate", "selection_rate", "tpr", "fnr", "fpr", "ppv", "npv", "accuracy"]
# What two groups are compared on: a criterion or, for amounts, the mean absolute error.
Question = Literal[Criterion, "absolute_error"]
# The ways to size a gap, each of which can have a limit. `complement` is the ratio of one minus each rate.
Scale = Literal["ratio", "complement", "difference", "standardised"]

RATE_OF: dict[Criterion, RateName] = {
    "demographic_parity": "selection_rate",
    "equal_opportunity": "tpr",
    "predictive_parity": "ppv",
    "predictive_equality": "fpr",
}
# The field of a Judgement that holds each scale.
FIELD_OF: dict[Scale, str] = {scale: scale for scale in get_args(Scale)} | {"complement": "complement_ratio"}
CRITERIA = tuple(RATE_OF)
QUESTIONS: tuple[Question, ...] = (*CRITERIA, "absolute_error")
_WORST_FIRST: tuple[Verdict, ...] = ("outside", "inconclusive", "not_assessable", "within")


def parts_of(lead: LeadCriterion) -> tuple[Criterion, ...]:
    return ("equal_opportunity", "predictive_equality") if lead == "equalized_odds" else (lead,)


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


def higher_is_worse(question: Question, harm: bool) -> bool:
    """A higher PPV means being held to a higher bar for a benefit, so it runs against the other three."""
    return question == "absolute_error" or harm != (question == "predictive_parity")


class Estimate(Frozen):
    """A figure with its 95% interval. What is undefined or unbounded is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: Reason | None = Field(None, exclude_if=lambda reason: reason is None)

    @classmethod
    def of(cls, interval: Iterable[Any], reason: Reason = "undefined") -> "Estimate":
        """`reason` is kept only if the value is undefined or unbounded."""
        value, low, high = map(float, interval)
        if math.isfinite(value + low + high):
            return cls(value=value, low=low, high=high)
        return cls(
            value=finite(value), low=finite(low), high=finite(high), reason=None if math.isfinite(value) else reason
        )

    def at_least(self, least: float) -> "Estimate":
        """For a figure that cannot be lower, though its interval reaches further."""
        return self if self.low is None or self.low >= least else self.model_copy(update={"low": float(least)})

    def negated(self) -> "Estimate":
        value, low, high = (None if end is None else 0.0 - end for end in (self.value, self.high, self.low))
        return Estimate(value=value, low=low, high=high, reason=self.reason)

    def inverted(self) -> "Estimate":
        """One over a ratio. An unbounded ratio has a lower end and no value."""
        if self.value is None and self.low is None:
            return self
        value, low, high = (
            0.0 if end is None else 1 / end if end else None for end in (self.value, self.high, self.low)
        )
        if self.low is None:
            low = high = None
        return Estimate(value=value, low=low, high=high, reason="other_figure_0" if value is None else None)


class Confusion(Frozen):
    tp: int
    fp: int
    fn: int
    tn: int


class Rates(Frozen):
    base_rate: Estimate
    selection_rate: Estimate
    tpr: Estimate
    fnr: Estimate
    fpr: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate


class AmountFigures(Frozen):
    """Weighted by exposure. The outcome and the errors cover the `known` people, whose outcome is recorded.

    median: unweighted, and rounded. It is given only when the check `no_dominant_value` fails.
    """

    exposure: float
    standard_deviation: float | None
    known: int
    mean_actual: Estimate
    actual_to_predicted: Estimate
    rmse: float | None
    mean_absolute_error: Estimate | None = None
    median: float | None = None


class Group(Frozen):
    """A suppressed group has a name and nothing else. `outcomes_hidden` keeps its selection figures (nyc-ll144).

    n: its rows. distinct_people: how many people have them, where some have several.
    regression: for an estimated group, its figure on each question by regression. The rest are then the weighted
        estimates, and the counts are rounded.
    """

    name: str
    values: tuple[str, ...]
    suppressed: bool = False
    outcomes_hidden: bool = False
    n: int | None = None
    distinct_people: int | None = Field(None, exclude_if=lambda people: people is None)
    selected: int | None = None
    unknown_outcomes: int | None = None
    confusion: Confusion | None = None
    rates: Rates | None = None
    impact_ratio: Estimate | None = None
    below_four_fifths: bool | None = None
    auc: Estimate | None = None
    mean_amount: Estimate | None = None
    amounts: AmountFigures | None = None
    regression: dict[Question, Estimate] = Field({}, exclude_if=lambda figures: not figures)

    def measure(self, question: Question) -> Estimate:
        """The figure that a question compares."""
        if self.rates and question != "absolute_error":
            return getattr(self.rates, RATE_OF[question])
        if self.mean_amount and question == "demographic_parity":
            return self.mean_amount
        if self.amounts and question == "predictive_parity":
            return self.amounts.actual_to_predicted
        if self.amounts and question == "absolute_error":
            return self.amounts.mean_absolute_error or Estimate(reason="not_measured")
        return Estimate(reason="suppressed" if self.suppressed else "decisions_only")

    def sample_size(self, question: Question) -> int:
        """How many people that figure rests on."""
        cells = self.confusion
        if question == "demographic_parity" or not (cells or self.amounts):
            return self.n or 0
        if cells is None:
            return self.amounts.known if self.amounts else 0
        by_outcome = cells.tp + cells.fn if question == "equal_opportunity" else cells.fp + cells.tn
        return cells.tp + cells.fp if question == "predictive_parity" else by_outcome


class Judgement(Frozen):
    """The one verdict on a gap between two groups, which every part of a report cites.

    p_value: corrected for every comparison in the audit; `real` says that it is under 5%.
    beyond: the scales on which the estimate is past its limit.
    notable: the gap is real, and wide enough for a review whatever its verdict: for a rate, its complement is past
        the ratio limit; for an amount, it is 5% or 0.1 standard deviations.
    doubt: why the verdict is inconclusive. `people_needed` is roughly the size at which the smaller of the two
        groups would settle it, if the other grew in step.
    affected: the group's denominator times the difference: people, or for amounts a total.
    shortfall: the same, for the group that is worse off.
    complement_ratio: the ratio of one minus each rate.
    standardised: for mean amounts, the difference over the pooled standard deviation (Cohen's d).
    tipped: people who are set aside changed the verdict, or made it `real`. The figures are still without them.
    weighted, regression: for estimated groups, each estimate as judged alone. The figures here are the weighted ones,
        and the verdict, `p_value`, `real` and `notable` rest on both.
    """

    ratio: Estimate
    difference: Estimate
    p_value: float | None = None
    verdict: Verdict
    real: bool = False
    worse_off: str | None = None
    beyond: tuple[Scale, ...] = ()
    notable: bool = False
    doubt: Literal["too_few", "near_limit", "estimates_differ"] | None = None
    people_needed: int | None = None
    affected: float | None = None
    shortfall: float | None = None
    complement_ratio: Estimate | None = None
    standardised: Estimate | None = None
    tipped: bool = Field(False, exclude_if=lambda tipped: not tipped)
    weighted: "Judgement | None" = Field(None, exclude_if=lambda judgement: judgement is None)
    regression: "Judgement | None" = Field(None, exclude_if=lambda judgement: judgement is None)

    @property
    def estimates(self) -> tuple["Judgement", ...]:
        """The weighted one and the regression's, or for recorded groups just this one."""
        return (self.weighted, self.regression) if self.weighted and self.regression else (self,)

    def swapped(self) -> "Judgement":
        """The same judgement, with the other group on top of each ratio. `affected` belongs to the first, and goes."""
        return self.model_copy(
            update={
                "ratio": self.ratio.inverted(),
                "difference": self.difference.negated(),
                "complement_ratio": self.complement_ratio and self.complement_ratio.inverted(),
                "standardised": self.standardised and self.standardised.negated(),
                "affected": None,
                "weighted": self.weighted and self.weighted.swapped(),
                "regression": self.regression and self.regression.swapped(),
            }
        )


class Criteria(Frozen):
    demographic_parity: Judgement
    equal_opportunity: Judgement
    predictive_parity: Judgement
    predictive_equality: Judgement

    def __getitem__(self, criterion: Criterion) -> Judgement:
        return getattr(self, criterion)

    def verdict(self, lead: LeadCriterion) -> Verdict:
        return worst_of(self[criterion].verdict for criterion in parts_of(lead))


class Abroca(Frozen):
    """The area between two ROC curves, and its 95th percentile when both groups come from one curve."""

    value: float | None = None
    chance: float | None = None
    reason: Reason | None = Field(None, exclude_if=lambda reason: reason is None)


class Comparison(Frozen):
    """One group against the reference. `absolute_error` compares mean absolute errors, for amounts with outcomes."""

    group: str
    criteria: Criteria
    abroca: Abroca | None = None
    standardised_difference: Estimate | None = None
    absolute_error: Judgement | None = None

    def on(self, question: Question) -> Judgement | None:
        return self.absolute_error if question == "absolute_error" else self.criteria[question]

    @property
    def is_outside(self) -> bool:
        return any(judgement.verdict == "outside" for judgement in filter(None, map(self.on, QUESTIONS)))


class Pair(Comparison):
    """One group against another, where that is no ordinary comparison with the reference."""

    against: str


class GroupTable(Frozen):
    """The groups of one attribute, and their comparisons.

    benchmark: the group whose favourable rate the impact ratios divide by.
    smaller_groups: the suppressed groups together, if they hold `min_group` people. It is not in `groups`.
    pairs: that row against the reference, and each other pair that a verdict, a finding or an annex cites.
    """

    name: str
    reference: str | None
    benchmark: str | None = None
    groups: tuple[Group, ...]
    comparisons: tuple[Comparison, ...]
    smaller_groups: Group | None = None
    pairs: tuple[Pair, ...] = ()

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        named = {self.reference, self.benchmark, *(name for _, *names in self.compared() for name in names)}
        if not named <= {None, *(group.name for group in self.rows)}:
            raise ValueError("it refers to a group that it does not list")
        return self

    @property
    def rows(self) -> tuple[Group, ...]:
        """All that can be compared: the groups, then the smaller ones together."""
        return self.groups if self.smaller_groups is None else (*self.groups, self.smaller_groups)

    @property
    def shown_groups(self) -> tuple[Group, ...]:
        return tuple(group for group in self.groups if not group.suppressed)

    def group(self, name: str) -> Group:
        return next(group for group in self.rows if group.name == name)

    def compared(self) -> Iterator[tuple[Comparison, str, str]]:
        """Every comparison that the table holds, with its two groups' names."""
        yield from ((one, one.group, str(self.reference)) for one in self.comparisons)
        yield from ((pair, pair.group, pair.against) for pair in self.pairs)

    def comparison(self, name: str) -> Comparison:
        """A group, or the smaller groups together, against the reference."""
        return next(one for one, *names in self.compared() if names == [name, self.reference])

    def judgement(self, group: str, against: str, question: Question) -> Judgement | None:
        """The judgement of two groups, as `group` ÷ `against`; None if the audit had no cause to store one."""
        wanted = (group, against), (against, group)
        for comparison, first, second in self.compared():
            if (first, second) in wanted and (judgement := comparison.on(question)):
                return judgement if first == group else judgement.swapped()
        return None


class Disagreement(Frozen):
    """The base-rate identity: ppv_ratio × selection_ratio ÷ tpr_ratio = base_rate_ratio, exactly."""

    group: str
    base_rates: Literal["differ", "alike", "unclear"]
    base_rate_ratio: Estimate
    selection_ratio: float
    tpr_ratio: float
    ppv_ratio: float
    absorbed_by: Criterion


class Finding(Frozen):
    """`group` was compared with `against`; `worse_off` is one of the two. docs/audit-json.md lists the codes."""

    code: str
    attribute: str
    group: str | None = None
    against: str | None = None
    worse_off: str | None = None
    criterion: Criterion | None = None
    figures: dict[str, bool | int | float | str | None] = {}

    @property
    def question(self) -> Question:
        """What a finding about a gap compares. Errors are no criterion."""
        return self.criterion or "absolute_error"

    @property
    def width(self) -> float:
        return abs(float(self.figures.get("value") or 0) - float(self.figures.get("against_value") or 0))

    @property
    def is_of_complement(self) -> bool:
        """Whether its gap is among the people whom a rate leaves out."""
        return self.code == "complement_gap" or self.figures.get("complement") is True

    @property
    def awaits_outcomes(self) -> bool:
        """Whether it is a new gap in the decisions of a period that the lead criterion cannot judge yet."""
        return self.figures.get("awaits_outcomes") is True

    @property
    def is_like_for_like(self) -> bool:
        """Whether its gap is a standardised or an adjusted one."""
        return self.code in ("gap_within_strata", "adjusted_gap")

    @property
    def is_outside(self) -> bool:
        """Whether it says that a gap between two groups, over all their people, is outside the limit."""
        return self.code in ("gap", "widest_pair", "withheld_gap") or self.figures.get("verdict") == "outside"
