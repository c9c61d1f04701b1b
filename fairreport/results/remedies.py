"""The threshold sweep, and the rules that could replace the current one.

A *tuned* group has 100 or more people in the lead rate's denominator. A *gap* is the lead rate's highest minus its
lowest value among such groups (for equalized odds, the wider of two); `in_tolerance` also takes in the ratio limit.
Suppressed groups, and people with no recorded group, are in no figure here.
"""

from typing import Literal

from pydantic import Field

from fairreport.results.tables import Comparison, RateName
from fairreport.settings import Criterion, PositiveWhen
from fairreport.settings.base import Frozen

RuleKind = Literal["keep", "move_threshold", "group_thresholds", "reject_option"]
OptionName = Literal["keep", "move_threshold", "group_thresholds", "nobody_loses", "reject_option"]
Guard = Literal["usefulness", "volume", "worst_off"]
Assurance = Literal["assured", "capped", "none"]
Obstacle = Literal["too_small", "outcomes_unknown", "guards", "out_of_reach", "no_margin", "held_out", "leaves_a_group"]
NearestBy = Literal["points", "both_limits"]

# One entry a cut-off, or a theta. None is undefined, or left out so that no step holds just a few people.
Series = tuple[float | None, ...]
Counts = tuple[int | None, ...]


class SweepGroup(Frozen):
    """One group at each of the sweep's cut-offs.

    current: the place in `cutoffs` of this group's cut-off today, if it has one.
    tp, fp, fn, tn: of those with a known outcome; None if too few outcomes are known.
    rates: selection_rate always; tpr, fnr, fpr, ppv and accuracy when there are those four counts.
    ratios, differences: against the reference, for each criterion that can be assessed; empty for the reference.
    """

    name: str
    n: int
    tuned: bool
    current: int | None
    selected: Counts
    tp: Counts | None = None
    fp: Counts | None = None
    fn: Counts | None = None
    tn: Counts | None = None
    rates: dict[RateName, Series]
    ratios: dict[Criterion, Series] = Field({})
    differences: dict[Criterion, Series] = Field({})

    @property
    def steps(self) -> list[int]:
        """The places in `cutoffs` at which the group is counted."""
        return [step for step, selected in enumerate(self.selected) if selected is not None]


class FrontierPoint(Frozen):
    """The most accurate cut-offs by group that pass the guards and keep the gap this narrow, on the audited people.

    With no usable outcome, `accuracy` is None and they are the ones that change the fewest decisions.
    """

    gap: float
    in_tolerance: bool
    accuracy: float | None
    changed: float
    thresholds: dict[str, float]


class Sweep(Frozen):
    """One cut-off for everyone, at up to 101 rising values. It covers groups of five times `min_group` or more.

    spacing: hundredths of a probability, each value of a coarse score, or rounded quantiles.
    current: the place in `cutoffs` of the common cut-off; None for a score beside a decision with no threshold.
    reference: None if the attribute's reference is too small to be here; there are then no ratios.
    selection_rate, accuracy, changed: over `groups` together. `changed` is the share whose decision would differ
        from today's. `accuracy` is None throughout with no usable outcome. These, `gap` and `ratio` are None at a
        cut-off where one of their groups is left out; `in_tolerance` and `passes_guards` are given at every one.
    gap, ratio: the gap between the tuned groups, and their lowest rate over their highest; None with fewer than two.
    passes_guards: whether that cut-off passes all three guards; see Option.failed_guards.
    group_frontier: narrowest gap first; empty under a profile that leaves group rules out.
    """

    spacing: Literal["hundredths", "values", "quantiles"]
    positive_when: PositiveWhen
    cutoffs: tuple[float, ...]
    current: int | None
    reference: str | None
    groups: tuple[SweepGroup, ...]
    selection_rate: Series
    accuracy: Series
    changed: Series
    gap: Series
    ratio: Series
    in_tolerance: tuple[bool, ...]
    passes_guards: tuple[bool, ...]
    group_frontier: tuple[FrontierPoint, ...] = ()


class Rule(Frozen):
    """All that is needed to decide new rows.

    threshold: the common cut-off, for everyone whose group is not in `thresholds`.
    theta: for a reject option. Strictly within theta of their cut-off, people in the group `favoured` get the
        favourable decision, and people in `disfavoured` the unfavourable one.
    attribute, columns: what the groups are groups of; None and empty if the rule does not look at groups.
    groups: the values in `columns` of each group that the rule knows.
    bins, recode, missing: the audit's settings, so that new rows are read as the audited ones were.
    """

    kind: RuleKind
    score: str
    positive_when: PositiveWhen
    positive_is: Literal["benefit", "harm"]
    threshold: float
    thresholds: dict[str, float] = Field({})
    theta: float | None = None
    favoured: str | None = None
    disfavoured: str | None = None
    attribute: str | None = None
    columns: tuple[str, ...] = ()
    groups: dict[str, tuple[str, ...]] = Field({})
    bins: dict[str, tuple[float, ...]] = Field({})
    recode: dict[str, dict[str, str]] = Field({})
    missing: tuple[str, ...] = ()


class GroupFigures(Frozen):
    """One group under a rule. `rates` has the rate that each criterion compares, None where it is undefined.

    gain, lose: people who would get the favourable decision and do not today, and the reverse.
    """

    name: str
    n: int
    selected: int
    gain: int
    lose: int
    rates: dict[Criterion, float | None]


class Figures(Frozen):
    """What a rule does to an attribute's shown groups, together and one by one.

    cost: what the search minimises, per person: cost_ratio × false positives + false negatives, or changed decisions.
    gap, ratio: the gap, and the lowest lead rate over the highest, among the tuned groups and the finding's pair.
    """

    n: int
    selected: int
    selection_rate: float
    accuracy: float | None
    cost: float
    gain: int
    lose: int
    gap: float | None
    ratio: float | None
    in_tolerance: bool
    groups: tuple[GroupFigures, ...]

    def group(self, name: str) -> GroupFigures:
        return next(group for group in self.groups if group.name == name)


class Expected(Figures):
    """Held-out figures: everyone is decided by the rule that the search chose without their fold.

    folds: 0 if nothing was chosen, as for Keep, so that these are the plain figures.
    comparison: every criterion for Tuning.group against Tuning.against, with intervals and verdicts.
    The figures *before* are those of the Keep option, which is always the first.
    """

    folds: int
    comparison: Comparison | None = None


class SideEffect(Frozen):
    """What a rule does to the lead criterion of another attribute, or of an intersection, on the audited people.

    The gaps are None if it has fewer than two tuned groups. `outside` is the verdict that an audit would give.
    """

    attribute: str
    gap_before: float | None
    gap_after: float | None
    outside_before: bool
    outside_after: bool

    @property
    def puts_outside(self) -> bool:
        return self.outside_after and not self.outside_before


class Option(Frozen):
    """The best rule of one kind or, if `fixes` is false, the nearest that passes the guards.

    name: as `rule.kind`, but `nobody_loses` is the group_thresholds variant in which no decision gets worse.
    permitted: false for a rule that decides by group, without --allow-group-rules. It is then analysis only.
    fixes: it meets the tolerance with a margin, on held-out people too, passes the guards, and an audit of the same
        people under it has no group outside.
    left_outside: the groups that such an audit would find worse off, outside the limit.
    left_like_for_like: none of them is outside overall, but only in strata or given the controls.
    left_in: the columns in whose single levels they are outside, if they are nowhere else.
    reliable: it is a fix, of a kind that held on new people nine times in ten in simulation.
    obstacle: why it does not fix the gap; None if it does, and for Keep.
        too_small: one of the finding's two groups is too small to tune.
        outcomes_unknown: too few outcomes are known to tell what another cut-off would do.
        guards: every rule of this kind in tolerance fails a guard. `blocked_by` has those of the rule that passes
            the most, in the order of `Guard`; for cut-offs by group, those of the cheapest.
        out_of_reach: no rule of this kind is in tolerance at all.
        no_margin: this rule is in tolerance on the audited people, but too near the limit to hold on new ones.
        held_out: it has a margin, but was out of tolerance on held-out people.
        leaves_a_group: it closes the tuned groups' gap, but an audit under it is still outside, for `left_outside`.
    ratio_binds: no rule that keeps the score useful is in tolerance, though some meet the limit in points.
    nearest_by: for a rule out of tolerance, `points` if none that passes the guards has a smaller gap, and
        `both_limits` if some have, with a worse ratio. None where not every rule was tried, as for cut-offs by group.
    assurance: `assured` has a margin of 1.4 standard errors in every tuned group; `capped` has a smaller one, and
        reads "not assured"; `none` has no margin, and is never recommended.
    chance: roughly how likely this rule is to be in tolerance on many new people like these, given the sampling
        error in each tuned group's rate; None unless it is in tolerance on the audited people. It is what tells a
        capped margin that is nearly enough from one that is not.
    failed_guards: those that this very rule fails. usefulness: it keeps under three quarters of today's TPR − FPR.
        volume: the share selected moves too far. worst_off: a group ends up worse off than any is today.
    unchanged: it decides everyone as today, because no rule of this kind that passes the guards comes nearer.
    levelling_down: some people lose, and the worse-off group gains nothing on balance.
    measured: this very rule on the audited people. Take who gains and who loses from here.
    expected: held-out figures. Take the criteria and accuracy from here.
    """

    name: OptionName
    rule: Rule
    permitted: bool
    fixes: bool
    reliable: bool | None = None
    left_outside: tuple[str, ...] = ()
    left_like_for_like: bool = False
    left_in: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    blocked_by: tuple[Guard, ...] = ()
    ratio_binds: bool = False
    nearest_by: NearestBy | None = None
    assurance: Assurance = "none"
    chance: float | None = None
    failed_guards: tuple[Guard, ...] = ()
    unchanged: bool
    levelling_down: bool = False
    measured: Figures
    expected: Expected
    side_effects: tuple[SideEffect, ...] = ()

    @property
    def puts_outside(self) -> tuple[str, ...]:
        return tuple(effect.attribute for effect in self.side_effects if effect.puts_outside)

    @property
    def is_reliable(self) -> bool:
        """An audit from an earlier release has no `reliable`."""
        return self.assurance == "assured" if self.reliable is None else self.reliable

    @property
    def why_not(self) -> str | None:
        """The one reason that a report gives for not recommending a rule that is permitted; None if there is none."""
        if self.fixes:
            return "opens_another" if self.puts_outside else None if self.is_reliable else "unreliable"
        if self.ratio_binds:
            return "ratio"
        if self.obstacle == "guards":
            return self.blocked_by[0] if self.blocked_by else "usefulness"
        return "unreliable" if self.obstacle in ("no_margin", "held_out") else self.obstacle


class Tuning(Frozen):
    """What an attribute's options were searched for.

    group, against, worse_off: the finding's pair; without a finding, the only two groups there are, or None.
    tuned, untuned: the shown groups. Untuned ones keep their cut-off under a group rule.
    objective: `changes`, the fewest changed decisions, when outcomes cannot be used; `cost_ratio` is then None.
    cost_ratio: a false positive's cost over a false negative's; `cost_implied` if today's cut-off gave it.
    fixed_volume: the threshold is a top share or number, so a rule must select as many people, to within 2%.
    """

    group: str | None
    against: str | None
    worse_off: str | None
    tuned: tuple[str, ...]
    untuned: tuple[str, ...]
    objective: Literal["cost", "changes"]
    cost_ratio: float | None
    cost_implied: bool
    fixed_volume: bool


class RejectRow(Frozen):
    """The audit's comparisons under the reject option at one theta. `changed` is a number of people."""

    theta: float
    accuracy: float | None
    changed: int
    comparisons: tuple[Comparison, ...]


class ThetaCurve(Frozen):
    """`group` against `against` under the reject option, at up to 101 rising thetas. `favoured` is one of the two.

    ratios, differences: for each criterion that can be assessed.
    reverses_at: for each of those, the first theta at which the gap has the other sign; None if it never has.
    """

    group: str
    against: str
    favoured: str
    thetas: tuple[float, ...]
    accuracy: Series
    ratios: dict[Criterion, Series]
    differences: dict[Criterion, Series]
    reverses_at: dict[Criterion, float | None]

    @property
    def steps(self) -> list[int]:
        """The places in `thetas` at which both groups are counted."""
        return [step for step, gap in enumerate(self.differences["demographic_parity"]) if gap is not None]
