"""Groups' figures and their comparisons: the tables at the heart of an audit."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from fairreport.settings import Criterion, LeadCriterion
from fairreport.settings.base import Frozen

Verdict = Literal["outside", "inconclusive", "within", "not_assessable"]
RateName = Literal["base_rate", "selection_rate", "tpr", "fnr", "fpr", "ppv", "npv", "accuracy"]

RATE_OF: dict[Criterion, RateName] = {
    "demographic_parity": "selection_rate",
    "equal_opportunity": "tpr",
    "predictive_parity": "ppv",
    "predictive_equality": "fpr",
}
CRITERIA = tuple(RATE_OF)
_WORST_FIRST: tuple[Verdict, ...] = ("outside", "inconclusive", "not_assessable", "within")


def parts_of(lead: LeadCriterion) -> tuple[Criterion, ...]:
    return ("equal_opportunity", "predictive_equality") if lead == "equalized_odds" else (lead,)


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


def higher_is_worse(criterion: Criterion, harm: bool) -> bool:
    """A higher PPV means being held to a higher bar for a benefit, so it runs against the other three."""
    return harm != (criterion == "predictive_parity")


class Estimate(Frozen):
    """A figure with its 95% interval. What is undefined or unbounded is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = Field(None, exclude_if=lambda reason: reason is None)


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
    """Weighted by exposure. The last three cover the `known` people, whose outcome is recorded."""

    exposure: float
    standard_deviation: float | None
    known: int
    mean_actual: Estimate
    actual_to_predicted: Estimate
    rmse: float | None


class Group(Frozen):
    """A suppressed group has a name and nothing else. `outcomes_hidden` keeps its selection figures (nyc-ll144)."""

    name: str
    values: tuple[str, ...]
    suppressed: bool = False
    outcomes_hidden: bool = False
    n: int | None = None
    selected: int | None = None
    unknown_outcomes: int | None = None
    confusion: Confusion | None = None
    rates: Rates | None = None
    impact_ratio: Estimate | None = None
    below_four_fifths: bool | None = None
    auc: Estimate | None = None
    mean_amount: Estimate | None = None
    amounts: AmountFigures | None = None

    def measure(self, criterion: Criterion) -> Estimate:
        """The figure that a criterion compares."""
        if self.rates:
            return getattr(self.rates, RATE_OF[criterion])
        if self.mean_amount and criterion == "demographic_parity":
            return self.mean_amount
        if self.amounts and criterion == "predictive_parity":
            return self.amounts.actual_to_predicted
        return Estimate(reason="too few people to show" if self.suppressed else "it applies to decisions, not amounts")

    def base(self, criterion: Criterion) -> float:
        """What that figure is out of: people, or for amounts the exposure or the total amount."""
        if self.amounts and self.mean_amount:
            return self.amounts.exposure * (1 if criterion == "demographic_parity" else self.mean_amount.value or 0)
        cells = self.confusion
        if criterion == "demographic_parity" or cells is None:
            return self.n or 0
        by_outcome = cells.tp + cells.fn if criterion == "equal_opportunity" else cells.fp + cells.tn
        return cells.tp + cells.fp if criterion == "predictive_parity" else by_outcome


class Judgement(Frozen):
    """One criterion, for one group against the reference.

    p_value: corrected for every comparison in the audit; `real` says that it is under 5%.
    doubt: why the verdict is inconclusive. `people_needed` is roughly the size at which the smaller of the two
        groups would settle it, if the other grew in step.
    affected: the group's denominator times the difference: people, or for amounts a total.
    complement_ratio: the ratio of one minus each rate.
    """

    ratio: Estimate
    difference: Estimate
    p_value: float | None = None
    verdict: Verdict
    real: bool = False
    worse_off: str | None = None
    doubt: Literal["too_few", "near_limit"] | None = None
    people_needed: int | None = None
    affected: float | None = None
    complement_ratio: Estimate | None = None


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
    reason: str | None = Field(None, exclude_if=lambda reason: reason is None)


class Comparison(Frozen):
    group: str
    criteria: Criteria
    abroca: Abroca | None = None
    standardised_difference: Estimate | None = None


class Table(Frozen):
    """`benchmark` is the group whose favourable rate the impact ratios divide by."""

    name: str
    reference: str | None
    benchmark: str | None = None
    groups: tuple[Group, ...]
    comparisons: tuple[Comparison, ...]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        named = {self.reference, self.benchmark, *(comparison.group for comparison in self.comparisons)}
        if not named <= {None, *(group.name for group in self.groups)}:
            raise ValueError("it refers to a group that it does not list")
        return self

    def group(self, name: str) -> Group:
        return next(group for group in self.groups if group.name == name)

    def comparison(self, name: str) -> Comparison:
        return next(comparison for comparison in self.comparisons if comparison.group == name)

    def verdicts(self, lead: LeadCriterion) -> dict[str, Verdict]:
        return {comparison.group: comparison.criteria.verdict(lead) for comparison in self.comparisons}

    @property
    def shown_groups(self) -> tuple[Group, ...]:
        return tuple(group for group in self.groups if not group.suppressed)


class Disagreement(Frozen):
    """Among people with a known outcome, ppv_ratio × selection_ratio ÷ tpr_ratio = base_rate_ratio, exactly."""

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
