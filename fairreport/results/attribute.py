"""All that an audit found about one protected attribute, or one pair of them: in all, by stage and by period."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from fairreport.results.adjusted import AdjustedGap, Adjustment
from fairreport.results.checks import CheckCode
from fairreport.results.features import Proxies, ShadowModel
from fairreport.results.remedies import Option, RejectRow, Sweep, ThetaCurve, Tuning
from fairreport.results.scores import Scores
from fairreport.results.strata import Stratification
from fairreport.results.tables import Disagreement, Finding, Group, GroupTable, Verdict
from fairreport.settings import Criterion
from fairreport.settings.base import Frozen

WhyNotJudged = Literal[
    "nobody", "blank", "too_few", "no_outcomes", "same_decision", "one_group", "no_reference", "other"
]


class Attribute(GroupTable):
    """One protected attribute, or one pair of them.

    missing: how many people have no value. `unrecorded` is their row, which is not in `groups`.
    unnamed: how many values are held by too few people to be named. The last of `groups` then stands for them all.
    estimated: it is known only as probabilities. `pairs` then has every pair of its groups.
    overall: the groups that are not suppressed, together; if they are estimated, everyone who has probabilities.
    verdict: on the audit's `decisive_criteria`, over all groups, strata and stages, and allowing for its checks.
    adjusted: each row against the reference, given the controls. `adjusted_pairs` has other pairs that say more.
    output_model: where `shadow_model` is of the outcome, the same regression of the decision or amount.
    """

    columns: tuple[str, ...]
    estimated: bool = False
    missing: int
    unnamed: int = 0
    unrecorded: Group | None = None
    overall: Group | None = None
    verdict: Verdict = "not_assessable"
    disagreement: Disagreement | None = None
    scores: Scores | None = None
    strata: tuple[Stratification, ...] = ()
    adjustment: Adjustment | None = None
    adjusted: tuple[AdjustedGap, ...] = ()
    adjusted_pairs: tuple[AdjustedGap, ...] = ()
    shadow_model: ShadowModel | None = None
    output_model: ShadowModel | None = None
    proxies: Proxies | None = None
    sweep: Sweep | None = None
    tuning: Tuning | None = None
    options: tuple[Option, ...] = ()
    reject_option: tuple[RejectRow, ...] = ()
    theta_curve: ThetaCurve | None = None

    @property
    def single(self) -> bool:
        return len(self.columns) == 1

    @property
    def without_regression(self) -> tuple[Group, ...]:
        """The estimated groups whose selection rate or mean amount has only the weighted estimate."""
        fitted = ((group, group.regression.get("demographic_parity")) for group in self.shown_groups)
        return tuple(group for group, one in fitted if one and one.value is None)

    @property
    def adjusted_gaps(self) -> tuple[AdjustedGap, ...]:
        return self.adjusted + self.adjusted_pairs

    def adjusted_gap(self, one: str | None, other: str | None) -> AdjustedGap | None:
        """Of two groups, whichever is first."""
        return next((gap for gap in self.adjusted_gaps if {gap.group, gap.against} == {one, other}), None)

    @property
    def shadow_models(self) -> tuple[ShadowModel, ...]:
        return tuple(filter(None, (self.shadow_model, self.output_model)))

    @property
    def everyone(self) -> tuple[Group, ...]:
        """The pooled rows that between them hold all the people who can be shown."""
        rows: tuple[Group | None, ...] = (self.overall,) if self.estimated else (self.overall, self.smaller_groups)
        # New York City's tables list the small groups, which `overall` leaves out.
        if not self.estimated and self.overall and (self.overall.n or 0) < sum(group.n or 0 for group in self.groups):
            rows = self.groups
        return tuple(row for row in (*rows, self.unrecorded) if row and not row.suppressed)


class Stage(Frozen):
    """One step, named for the stage that it leads to. Its tables have selection rates only.

    attributes: who got there, among those who reached the stage before. A group with too few of those is suppressed.
    among_everyone: who got there or further, among everyone. For the first step, that is `attributes`, and for the
        last it is the audit's own; both are left empty here.
    verdict: the worst over both.
    """

    name: str
    verdict: Verdict
    attributes: tuple[Attribute, ...]
    among_everyone: tuple[Attribute, ...] = ()

    def attribute(self, name: str) -> Attribute:
        return next(one for one in self.attributes if one.name == name)


class PeriodAttribute(Attribute):
    """An attribute's table in one period. It stores no count of the rest, which could give a few people away."""

    missing: int = Field(0, exclude=True)

    @classmethod
    def of(cls, attribute: Attribute, verdict: Verdict) -> "PeriodAttribute":
        kept = (*GroupTable.model_fields, "columns", "estimated")
        return cls(**{name: getattr(attribute, name) for name in kept}, verdict=verdict)


class Period(Frozen):
    """One month, quarter or year, named as 2026-03, 2026-Q1 or 2026, with the audit's criterion, reference and cut-off.

    attributes: a table for each single attribute, and for any intersection that in some period is outside the limit
        where its own groups do not account for that. It is empty if the period has too few people to show.
    why_not: for a period that is `not_assessable`, the cause.
    thin: it has under a quarter of the usual number of people.
    failed: the checks that fail on its people alone. They are made only for the latest period that can be judged
        and, if that has only begun, the one before.
    """

    name: str
    verdict: Verdict
    attributes: tuple[PeriodAttribute, ...] = ()
    why_not: WhyNotJudged | None = None
    thin: bool = False
    failed: tuple[CheckCode, ...] = ()

    @property
    def has_only_begun(self) -> bool:
        """Whether it is too small to say anything."""
        return self.thin and self.verdict in ("inconclusive", "not_assessable")

    def attribute(self, name: str) -> PeriodAttribute | None:
        return next((one for one in self.attributes if one.name == name), None)


class Trend(Frozen):
    """How the gap between two groups has moved over the periods that can be judged.

    direction: `widening` or `narrowing` only if a change is more than chance, which `p_value` gives, corrected.
    changed: the first period after the latest such change. `before` and `after` are the mean differences, as
        `group` minus `against`, and `worse_off` goes by the second.
    ratios: before and after, where only they show the widening. `turned`: the gap has clearly changed sides.
    average: the mean difference within periods. `from_mix`: it is clearly under half of the whole's, which therefore
        comes from the groups' being spread differently over the periods.
    since: if the gap is outside the limit in the latest period that can judge it, the one from which it has been.
    """

    attribute: str
    group: str
    against: str
    criterion: Criterion
    direction: Literal["widening", "narrowing", "unclear"]
    p_value: float | None = None
    changed: str | None = None
    before: float | None = None
    after: float | None = None
    ratios: tuple[float, float] | None = None
    turned: bool = False
    worse_off: str | None = None
    average: float | None = None
    from_mix: bool = False
    since: str | None = None

    @property
    def has_eased(self) -> bool:
        return self.direction == "narrowing" and self.since is None


def latest_of(periods: Sequence[Period]) -> Period | None:
    """The latest period that can be judged. One that is thin and inconclusive does not clear a gap in the last."""
    judged = [one for one in reversed(periods) if one.verdict != "not_assessable"]
    telling = next((one for one in judged if not one.has_only_begun), None)
    return telling if telling and telling.verdict == "outside" else next(iter(judged), None)


def in_doubt(periods: Sequence[Period]) -> Period | None:
    """The latest period to fail a check, or the last full one if more than its outcomes keep it from being judged."""
    full = [one for one in periods if one.failed or not (one.has_only_begun or one.why_not == "no_outcomes")]
    return full[-1] if latest_of(periods) and full and (full[-1].failed or full[-1].why_not) else None


def projected(periods: Sequence[Period]) -> list[Period]:
    """The full periods with too few outcomes of their own. Any pooled rate that needs them borrows from the rest."""

    def lacks(period: Period) -> bool:
        rates = [row.rates.base_rate for table in period.attributes for row in table.shown_groups if row.rates]
        return any(one.reason == "too_few_outcomes" for one in rates) and all(one.value is None for one in rates)

    return [one for one in periods if not one.thin and lacks(one)]


def trend_of(trends: Sequence[Trend], gap: Finding) -> Trend | None:
    same = gap.attribute, {gap.group, gap.against}, gap.criterion
    return next((one for one in trends if (one.attribute, {one.group, one.against}, one.criterion) == same), None)
