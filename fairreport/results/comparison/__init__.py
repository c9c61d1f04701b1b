"""The ModelComparison: several whole Audits side by side, and the content of comparison.json.

Shares and relative changes are fractions: 0.05 is 5%. A model is referred to by its unique `name`.
"""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PrivateAttr

from fairreport.errors import InputError, nearest, shown
from fairreport.results.audit import Audit
from fairreport.results.comparison.search import Search, Unstored
from fairreport.results.tables import Abroca, Estimate, Judgement, Scale, Verdict
from fairreport.settings import Criterion, LeadCriterion, Presentation
from fairreport.settings.base import Frozen
from fairreport.settings.designs import Designs

if TYPE_CHECKING:
    import pandas as pd

DesignName = Literal["M0", "MU", "MDP", "MCDP", "MC"]
Relation = Literal["rivals", "periods", "different_data"]
Direction = Literal["better", "worse", "same", "unclear", "untested"]
# What a gap is taken over. Its `part` names the stage that a step or tier leads to, the period, or the `within` column.
Basis = Literal["overall", "step", "tier", "period", "controls", "within"]
ChoiceGround = Literal[
    "most_accurate",
    "only_one",
    "nearest_parity",
    "not_comparable",
    "unlike_attributes",
    "unlike_controls",
    "unlike_parts",
    "unsettled",
    "nearest",
    "latest",
    "none_permitted",
    "searched",
]


class ComparisonProvenance(Frozen):
    """Each audit keeps its own provenance. `file` and `data_sha256` are set only if all the audits share them."""

    created: str
    version: str
    file: str | None = None
    data_sha256: str | None = None


class Focus(Frozen):
    """The pair that the side-by-side table and the plot show. Every ratio is `group` ÷ `reference`.

    criterion: the plot's axis. It is the lead criterion, or for equalized_odds the half with the wider gap.
    """

    attribute: str
    group: str
    reference: str
    criterion: Criterion


class ToleranceBand(Frozen):
    """The tolerance that every model is held to: the strictest of the audits'. A limit that does not apply is None.

    A ratio inside the band can still be outside the tolerance, by its difference, so colour points by verdict.
    """

    low: float
    high: float
    max_gap: float | None = None
    max_smd: float | None = None
    max_amount_gap: float | None = None


class PairGap(Frozen):
    """One criterion for the focus pair, in the focus's direction whatever reference the audit chose.

    value, reference_value: the two groups' rates; for amounts, their means, or their actual ÷ predicted.
    real: the gap is more than chance. `worse_off` is one of the two groups, or None if they are level.
    regression: for estimated groups, the second estimate.
    """

    value: Estimate
    reference_value: Estimate
    ratio: Estimate
    difference: Estimate
    complement_ratio: Estimate | None = None
    standardised: Estimate | None = None
    verdict: Verdict
    real: bool = False
    worse_off: str | None = None
    regression: Judgement | None = Field(None, exclude_if=lambda judgement: judgement is None)


class WidestGap(Focus):
    """Of an attribute's gaps that count in a model's verdict, the widest of those with the worst verdict."""

    basis: Basis = "overall"
    part: str | None = None
    judgement: Judgement


class Change(Frozen):
    """One figure of a model (`after`) against the baseline's (`before`).

    measure: accuracy, rmse, or a criterion, whose figures are the gap of `group` against `reference` in `attribute`.
    scale: what a gap's figures are. It is the ratio, unless there is none or a nearer limit tells another story.
    direction: for a gap, better means further inside the limit that binds first.
        better, worse: more than chance, after correcting for all of the comparison's changes.
        same: the figures are equal.
        unclear: they differ by no more than chance could explain. Never call it a change.
        untested: they differ, but audits hold too little to say whether by chance (the RMSE, without the rows).
    reverses: both gaps are real, and a different group is worse off in each.
    verdict_before, verdict_after, worse_off: a gap's verdict under each model, and who is worse off under this one.
    paired: it was tested person by person. `difference` is then the change in accuracy or RMSE, with its interval.
    """

    measure: Literal[Criterion, "accuracy", "rmse"]
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    scale: Scale = "ratio"
    before: float
    after: float
    direction: Direction
    p_value: float | None = None
    reverses: bool = False
    basis: Basis = "overall"
    part: str | None = None
    verdict_before: Verdict | None = None
    verdict_after: Verdict | None = None
    worse_off: str | None = None
    paired: bool = False
    difference: Estimate | None = None

    @property
    def leaves_limit(self) -> bool:
        """The gap is outside the limit, and under the baseline was not, or was against the other group."""
        return self.verdict_after == "outside" and (self.verdict_before != "outside" or self.reverses)


class Shift(Frozen):
    """What a model does to one group, or to one group in one band, against another. A suppressed cell has names only.

    before, after: the mean amount, or the share with a positive decision, under the other model and under this one.
    change: (after − before) ÷ before; None if before is not above 0.
    gain, lose: people who are better and worse off than under the other, given `positive_is`. They need the rows.
        A search rounds them to multiples of `min_group`, and has None for fewer.
    """

    group: str
    band: str | None = None
    suppressed: bool = False
    n: int | None = None
    before: float | None = None
    after: float | None = None
    change: float | None = None
    gain: int | None = None
    lose: int | None = None


class ComparedModel(Frozen):
    """One model, with its whole audit. Its point in the plot is `performance` against `gaps[focus.criterion].ratio`.

    learner, design: from `designs` only; the name is then "<learner>/<design>".
    inputs: from `alternatives` only, which gives `learner` too.
    period: the dates of its data, as "2024-01 – 2024-06", if `[model]` gives any.
    barred: why it cannot be recommended. baseline_only is M0. group_rule needs the attribute to score someone.
        uninformative gives everyone the same decision, or keeps under a quarter of the best rival's TPR − FPR.
    performance: overall accuracy with its interval, or for amounts the RMSE (no interval). No value without an outcome.
    mean: the share of everyone with a positive decision, or the mean amount.
    auc, reference_auc, abroca: for the focus pair; None without scores.
    gaps: the focus pair on each of the comparison's `criteria`.
    verdicts: the lead criterion's verdict in each of its attributes, shared or not.
    verdict: the verdict that an audit of it would have, at this lead criterion and limit.
    others_outside: the criteria other than the lead that are outside in some attribute.
    frontier: no other model is both more accurate and nearer to parity. False if accuracy is not comparable.
    widest: one for each attribute that could be judged.
    changes: against the baseline: performance, the focus pair's criteria, then every other gap that both audits
        judged; for intersections, only on the criteria that decide the verdict. Empty for the baseline itself.
    shifts: from `compare`, by single attribute: each group that both audits show, against the baseline. There
        are none for `different_data`.
    every_group: among rivals, all those groups lose, or all gain, and the overall change is more than chance.
    """

    name: str
    learner: str | None = None
    design: DesignName | None = None
    inputs: tuple[str, ...] | None = Field(None, exclude_if=lambda inputs: inputs is None)
    period: str | None = None
    barred: Literal["baseline_only", "group_rule", "uninformative"] | None = None
    performance: Estimate
    mean: float | None = None
    auc: Estimate | None = None
    reference_auc: Estimate | None = None
    abroca: Abroca | None = None
    gaps: dict[Criterion, PairGap]
    verdicts: dict[str, Verdict]
    verdict: Verdict
    others_outside: tuple[Criterion, ...] = ()
    frontier: bool = False
    widest: tuple[WidestGap, ...] = ()
    changes: tuple[Change, ...] = ()
    shifts: dict[str, tuple[Shift, ...]] = Field({})
    every_group: Literal["loses", "gains"] | None = None
    audit: Audit


class Difference(Frozen):
    """Something that is not the same in every audit. `values` has an entry a model, as text, or None where unset.

    about "data": `name` is people (how many), mix (as many people, with other groups or outcomes; values are short
        fingerprints), file, or period.
    about "settings": `name` is the setting's key, such as threshold or min_ratio. The columns that hold the model's
        own output (score, decision, amount) are expected to differ, and are not listed.
    """

    about: Literal["data", "settings"]
    name: str
    values: dict[str, str | None]


class Choice(Frozen):
    """The recommendation. `candidates` are the permitted models whose verdict is within, the best first.

    ground:
        most_accurate: `model` is the most accurate of several candidates.
        only_one: `model` is the only candidate.
        nearest_parity: accuracy cannot be ranked; `model` is the candidate with the least gap.
        not_comparable: the audits cover different people, so none is chosen; `model` is None.
        unlike_attributes: the best model was not audited by an attribute that another was, so none is chosen.
        unlike_controls: another model was audited with other controls than the best one, so none is chosen.
        unlike_parts: another model was audited by stages, strata or periods that the best one was not.
        unsettled: no candidate. `model` is the nearest of those not shown to be outside; more data would settle it.
        nearest: every permitted model is outside; `model` is the nearest, and is not endorsed.
        latest: one model over time; `model` is the last period, and its `verdict` is the message.
        none_permitted: every model is barred; `model` is None.
        searched: from `alternatives`. `model` met every condition of the search, and is None if none did.
    as_good: other candidates whose accuracy is within chance of the model's, person by person. That needs the rows.
    most_accurate: the most accurate of all the models, barred or not, if accuracy is comparable.
    cost: what `model` gives up against it: a difference of accuracies, or the relative rise in RMSE.
    passed_over: barred models that are within, and more accurate than `model` or within when it is not.
    """

    ground: ChoiceGround
    model: str | None = None
    candidates: tuple[str, ...] = ()
    as_good: tuple[str, ...] = ()
    most_accurate: str | None = None
    cost: float | None = None
    passed_over: tuple[str, ...] = ()


class Redistribution(Frozen):
    """`model` against the same learner's MU (`against`), or an MU against the baseline, for one single attribute.

    along: a cell for each group in each of `DesignStudy.bands` that has people, by group and then band. A suppressed
        group has none, and a few more cells are suppressed so that no small one can be had by subtraction.
    """

    model: str
    against: str
    attribute: str
    groups: tuple[Shift, ...]
    along: tuple[Shift, ...] = ()


class Reversal(Frozen):
    """Removing the attribute reverses who is worse off, for one learner. Both gaps are real.

    The ratios are `group` ÷ `reference` on `criterion`; `with` is M0 and `without` is MU.
    """

    learner: str
    attribute: str
    criterion: Criterion
    group: str
    reference: str
    ratio_with: float
    ratio_without: float
    worse_off_with: str
    worse_off_without: str


class DesignStudy(Frozen):
    """What `designs` adds to a comparison.

    settings: the `[designs]` table. `folds` is 0 for in-sample figures, which flatter boosting.
    learners: their names, in order.
    weighted: the audits weight people by exposure; if not, each counts once.
    scaled_to: the model whose total every model's amounts were scaled to; None for decisions.
    scales: the factor that did it, by model.
    unrepaired: by design (MDP, MCDP), the features that it should repair and could not, as they have no order.
    bands: the bands or values of `settings.along`, in order.
    redistribution: for every model but the baseline, and every single attribute.
    """

    settings: Designs
    learners: tuple[str, ...]
    weighted: bool = False
    scaled_to: str | None = None
    scales: dict[str, float] = Field({})
    unrepaired: dict[DesignName, tuple[str, ...]] = Field({})
    bands: tuple[str, ...] = ()
    redistribution: tuple[Redistribution, ...] = ()
    reversals: tuple[Reversal, ...] = ()


class ModelComparison(Frozen):
    """Two or more models, or one over time, held to one standard: the baseline's lead criterion, and `band`.

    presentation: the baseline's, less any `[model]` detail that the audits do not share.
    unknown_outcomes: the share of people with no outcome, if it is too large for accuracy to be compared.
    paired: accuracy was tested person by person, from the rows.
    relation: rivals cover the same people. periods are one model on successive data, listed oldest first.
        different_data is anything else. Only rivals' accuracy can be ranked.
    baseline: the model that changes are measured from: the first, or from `designs` the first learner's MU.
    attributes: those that every audit has, single ones first.
    criteria: those that some model could be assessed on for the focus pair, the plot's first.
    measure: what `performance` is; None if some audit has no outcome, so that there is no plot.
    """

    format: Literal[2] = 2
    kind: Literal["decisions", "amounts"]
    provenance: ComparisonProvenance
    presentation: Presentation
    positive_is: Literal["benefit", "harm"]
    relation: Relation
    paired: bool = False
    unknown_outcomes: float | None = None
    baseline: str
    lead_criterion: LeadCriterion
    attributes: tuple[str, ...]
    criteria: tuple[Criterion, ...]
    focus: Focus
    band: ToleranceBand
    measure: Literal["accuracy", "rmse"] | None
    differences: tuple[Difference, ...] = ()
    recommendation: Choice
    designs: DesignStudy | None = None
    search: Search | None = Field(None, exclude_if=lambda search: search is None)
    models: tuple[ComparedModel, ...]
    _estimators: Unstored = PrivateAttr(default_factory=Unstored)

    @property
    def recommends(self) -> str | None:
        """The model to use. The recommendation can name one that it does not endorse."""
        choice = self.recommendation
        return choice.model if choice.ground in ("most_accurate", "only_one", "nearest_parity", "searched") else None

    def model(self, name: str) -> ComparedModel:
        by_name = {model.name: model for model in self.models}
        if name not in by_name:
            raise InputError(f"This comparison has no model {shown(name)}. {nearest(name, by_name)}")
        return by_name[name]

    def estimator(self, name: str | None) -> Any:
        """A model that `find_alternatives` fitted, as a scikit-learn estimator that takes the table's columns."""
        if name is None:
            raise InputError("No model was recommended, so there is no estimator for it. Name one of `models`.")
        if self.model(name).name not in self._estimators:
            raise InputError(
                f"There is no estimator for {shown(name)}. Only the models that `find_alternatives` fitted have one, "
                "and no file stores them: run it again, and it fits the same ones."
            )
        return self._estimators[name]

    def table(self, kind: str = "models") -> "pd.DataFrame":
        """A flat table: of the models, their widest gaps, their changes, or who gains and loses (groups)."""
        from fairreport.results.frames import comparison_frame

        return comparison_frame(self, kind)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def __repr__(self) -> str:
        choice = self.recommendation
        advice = f"{choice.model} ({choice.ground})" if choice.model else choice.ground
        return f"<ModelComparison of {len(self.models)} models by {self.focus.attribute}: {advice}>"

    __str__ = __repr__
