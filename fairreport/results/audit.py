"""The Audit: frozen, aggregates only, and the whole content of audit.json."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from fairreport.errors import InputError, nearest, shown
from fairreport.results.attribute import Attribute, Period, Stage, Trend, latest_of
from fairreport.results.checks import Check
from fairreport.results.compliance import Annex
from fairreport.results.features import SubgroupSearch
from fairreport.results.remedies import Expected, Rule
from fairreport.results.source import Cutoff, Provenance, Rows, Sampling
from fairreport.results.tables import Finding, Verdict
from fairreport.settings import Criterion, LeadCriterion, Presentation, Settings
from fairreport.settings.base import Frozen

if TYPE_CHECKING:
    import pandas as pd

Action = Literal[
    "keep",
    "check_data",
    "collect_more_data",
    "review",
    "revise_model",
    "move_threshold",
    "group_thresholds",
    "reject_option",
]
Ground = Literal[
    "reverses_in_strata",
    "explained_by_controls",
    "rule_fixes_it",
    "no_rule_fixes_it",
    "no_rule_applies",
    "gap_has_moved",
    "past_gap",
    "mix_of_periods",
    "period_in_doubt",
    "failed_check",
    "other_criterion",
    "complement",
    "near_limit",
    "estimates_differ",
    "gap_in_a_stratum",
    "other_finding",
    "inferred",
    "too_few",
    "too_few_in_period",
    "controls_too_close",
    "alike_probabilities",
    "all_clear",
]


class Recommendation(Frozen):
    """
    ground: which step of the decision table gave the action. `finding` is its place in `findings`.
    check: for `check_data`, the place in `checks` of the most serious that failed.
    option: the place in the attribute's `options` of the recommended one, or of the nearest if none will do.
    leads: the places in `findings` of what may explain the gap.
    unjudged: by single attribute, the groups whose lead criterion could not be settled.
    """

    action: Action
    ground: Ground
    attribute: str
    finding: int | None = None
    check: int | None = None
    rule: Rule | None = None
    expected: Expected | None = None
    option: int | None = None
    leads: tuple[int, ...] = ()
    unjudged: dict[str, tuple[str, ...]] = {}


class OutcomeCoverage(Frozen):
    """Whether outcomes are known for at least half of the people with each decision.

    none_known: where they are not, no outcome is known at all.
    """

    positive: bool
    negative: bool
    none_known: bool = False

    @property
    def usable(self) -> bool:
        return self.positive and self.negative


class Audit(Frozen):
    """One model's audit.

    decisive_criteria: those that `verdict` rests on: the lead, and under a profile the one that would lead without it.
    verdict: the worst over every attribute.
    stages: one for each step of a funnel. `attributes` is then about reaching the last stage, among everyone.
    periods: every one from the first to the last, oldest first. `attributes` is then about all of them together.
    """

    format: Literal[2] = 2
    kind: Literal["decisions", "amounts"]
    provenance: Provenance
    settings: Settings
    presentation: Presentation
    rows: Rows
    sampling: Sampling | None = None
    cutoff: Cutoff | None = None
    outcomes: OutcomeCoverage
    lead_criterion: LeadCriterion
    decisive_criteria: tuple[Criterion, ...]
    verdict: Verdict
    checks: tuple[Check, ...]
    attributes: tuple[Attribute, ...]
    stages: tuple[Stage, ...] = ()
    periods: tuple[Period, ...] = ()
    trends: tuple[Trend, ...] = ()
    skipped_intersections: tuple[str, ...] = ()
    subgroups: SubgroupSearch | None = None
    findings: tuple[Finding, ...]
    recommendation: Recommendation
    compliance: tuple[Annex, ...] = ()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        groups = {one.name: {None, *(group.name for group in one.rows)} for one in self.attributes}
        for table in (table for period in self.periods for table in period.attributes if table.smaller_groups):
            groups.get(table.name, set()).add(table.rows[-1].name)
        gaps: tuple[Finding | Trend, ...] = (*self.findings, *self.trends)
        stray = any(
            not {one.group, one.against, one.worse_off} <= groups.get(one.attribute, set()) for one in gaps
        ) or any(check.attribute not in (None, *groups) for check in self.checks)
        advice = self.recommendation
        places = [(advice.check, self.checks), *((place, self.findings) for place in (advice.finding, *advice.leads))]
        if stray or advice.attribute not in groups or any(n is not None and not 0 <= n < len(of) for n, of in places):
            raise ValueError("its findings, checks or recommendation refer to something that it does not hold")
        return self

    @property
    def in_per_cent(self) -> bool:
        """Whether the amounts were written as percentages. They are held as shares."""
        return any(one.code == "percentages" for one in self.provenance.notes)

    @property
    def failed_checks(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.failed)

    @property
    def latest_period(self) -> Period | None:
        """The latest that can be judged."""
        return latest_of(self.periods)

    @property
    def outside_since(self) -> str | None:
        """The earliest period since which a gap that decides the verdict has been outside the limit, and still is."""
        decisive = (one for one in self.trends if one.criterion in self.decisive_criteria)
        return min((one.since for one in decisive if one.since), default=None)

    def attribute(self, name: str | None = None) -> Attribute:
        """The attribute of this name; by default, the one that the recommendation concerns."""
        by_name = {attribute.name: attribute for attribute in self.attributes}
        name = self.recommendation.attribute if name is None else name
        if name not in by_name:
            raise InputError(f"This audit has no attribute {shown(name)}. {nearest(name, by_name)}")
        return by_name[name]

    def in_period(self, found: Finding) -> Attribute:
        """The table that a `period_gap` is about."""
        period = next(one for one in self.periods if one.name == found.figures["period"])
        return next(one for one in period.attributes if one.name == found.attribute)

    def reaching(self, stage: Stage, attribute: str) -> Attribute:
        """An attribute's table of who got to this stage or further, among everyone."""
        tables = self.attributes if stage.name == self.stages[-1].name else stage.among_everyone or stage.attributes
        return next(one for one in tables if one.name == attribute)

    def table(self, attribute: str | None = None, kind: str = "groups") -> "pd.DataFrame":
        """One of an attribute's tables: groups, criteria, sweep, options, strata and so on."""
        from fairreport.results.frames import frame_of

        return frame_of(self, self.attribute(attribute), kind)

    def metrics(self) -> dict[str, float]:
        """The main figures as a flat dict, for an experiment tracker. What is undefined or suppressed is left out."""
        from fairreport.results.metrics import metrics_of

        return metrics_of(self)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def _repr_html_(self) -> str:
        from fairreport.render.notebook import display

        return display(self)

    def __repr__(self) -> str:
        names = ", ".join(self.settings.groups)
        return f"<Audit of {self.rows.used:,} people by {names}: {self.verdict}, {self.recommendation.action}>"

    __str__ = __repr__
