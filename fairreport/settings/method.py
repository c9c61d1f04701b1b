"""The settings that decide an audit's figures. Each description is also the flag's help."""

import math
import re
from itertools import chain, pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from fairreport.errors import listed, shown
from fairreport.limits import MOST_ESTIMATED_GROUPS, MOST_STAGES
from fairreport.settings.base import CommaSeparated, Frozen, Several, Text, Texts

Criterion = Literal["demographic_parity", "equal_opportunity", "predictive_parity", "predictive_equality"]
LeadCriterion = Literal[Criterion, "equalized_odds"]
PositiveWhen = Literal["at-least", "above", "at-most", "below"]
Repeats = Literal["first", "last", "max", "keep"]
Every = Literal["month", "quarter", "year"]
Profile = Literal["nyc-ll144", "us-employment", "us-lending", "insurance", "eu-ai-act"]
TOP_COUNT = re.compile(r"top:[1-9][0-9]{0,14}\Z")


class Settings(Frozen):
    groups: Texts = Field(min_length=1, description="Protected attribute. Each pair is also audited together.")
    positive_is: Literal["benefit", "harm"] = Field(
        description="Whether a positive decision, or a larger amount, helps or hurts the person."
    )
    score: Text | None = Field(None, description="Column of scores. With no threshold, it is audited as a risk.")
    threshold: float | str | None = Field(None, description="The cut-off: a number, median, top:5% or top:500.")
    positive_when: PositiveWhen = Field("at-least", description="How a score meets the cut-off.")
    decision: Text | None = Field(None, description="Column of decisions already made.")
    positives: Text | None = Field(None, description="Column of how many of a row's --count got the positive decision.")
    amount: Text | None = Field(None, description="Column of prices or other quantities, in place of a decision.")
    exposure: Text | None = Field(None, description="Column of weights that amount and outcome are per unit of.")
    outcome: Text | None = Field(None, description="Column of what really happened.")
    outcome_positive: Texts = Field((), description="Outcome value that a positive decision predicts.")
    outcome_negative: Texts = Field((), description="Any other outcome value, when there are more than two.")
    decision_positive: Texts = Field((), description="Value that means a positive decision.")
    decision_negative: Texts = Field((), description="Any other decision value, when there are more than two.")
    stages: Texts = Field((), description="A value of --decision that is a stage or tier. Give each, first to last.")
    reference: dict[Text, Text] = Field({}, description="Group that the others are compared with; else the largest.")
    where: Texts = Field((), description="Keep only these rows, as in 'age>=18' or 'state=NY|NJ'.")
    bins: dict[Text, Annotated[tuple[float, ...], Several, CommaSeparated]] = Field(
        {}, description="Bands for a numeric group, stratum or control."
    )
    within: Texts = Field((), description="Repeat the comparison inside each value of this column.")
    period: Text | None = Field(None, description="Column of dates: audit each period as well as the whole.")
    every: Every | None = Field(None, description="The length of a period; else a month, or as the column has it.")
    features: Texts = Field((), description="An input of the model, for proxies, shadow model and subgroups.")
    controls: Texts = Field((), description="A legitimate factor, such as income, to adjust each gap for.")
    categorical: Texts = Field((), description="A control or feature whose numbers are codes, not quantities.")
    criterion: LeadCriterion | None = Field(None, description="The criterion to lead with.")
    min_ratio: float = Field(0.8, gt=0, lt=1, description="Lowest tolerated ratio of two groups' rates.")
    max_gap: float = Field(0.1, gt=0, le=1, description="Widest tolerated difference of rates; 0.1 is 10 points.")
    max_smd: float = Field(0.3, gt=0, description="For amounts: widest tolerated gap, in standard deviations.")
    max_amount_gap: float | None = Field(None, gt=0, description="For amounts: widest tolerated gap, in their unit.")
    min_group: int = Field(10, ge=1, description="Groups with fewer people are suppressed.")
    allow_group_rules: bool = Field(False, description="Let the recommendation decide by protected group.")
    cost_ratio: float | None = Field(None, gt=0, description="Cost of a false positive over that of a false negative.")
    id: Text | None = Field(None, description="Column that identifies a person, to catch repeats.")
    repeats: Repeats | None = Field(None, description="Which of a person's rows to audit; keep is all of them.")
    order: Text | None = Field(None, description="Column of dates or numbers that says which row is first or last.")
    weight: Text | None = Field(None, description="Column of sampling weights.")
    cluster: Text | None = Field(None, description="Rows with one value in this column are not independent.")
    missing: Texts = Field((), description="A value that means 'not recorded'; COL=VALUE for one column.")
    profiles: Annotated[tuple[Profile, ...], Several] = Field((), description="Add a compliance annex.")
    inferred: Texts = Field((), description="An attribute that was estimated, not recorded.")
    probabilities: dict[Text, dict[Text, Text]] = {}
    recode: dict[Text, dict[Text, Text]] = {}
    thresholds: dict[Text, dict[Text, float]] = {}
    leave_out: dict[Text, Text] = {}
    leave_out_small: Text | None = Field(
        None, description="For nyc-ll144: a reason to leave every category under 2% out of the ratios."
    )

    @property
    def recorded(self) -> tuple[str, ...]:
        """The attributes that are columns, and are not known only as probabilities."""
        return tuple(name for name in self.groups if name not in self.probabilities)

    @property
    def probability_columns(self) -> list[str]:
        return [column for columns in self.probabilities.values() for column in columns.values()]

    @property
    def high_is_positive(self) -> bool:
        return self.positive_when in ("at-least", "above")

    @property
    def min_drawn(self) -> int:
        """A curve or a histogram says more about a group than a rate does, so it needs more people."""
        return 5 * self.min_group

    @property
    def clustered_by(self) -> str | None:
        """The column whose values hold rows that are not independent."""
        return self.cluster or (self.id if self.repeats == "keep" else None)

    @property
    def goes_by_file_order(self) -> bool:
        return self.repeats in ("first", "last") and not self.order

    @property
    def regressors(self) -> tuple[str, ...]:
        """The columns that models are fitted on."""
        return tuple(dict.fromkeys((*self.features, *self.controls)))

    @property
    def kind(self) -> Literal["decisions", "amounts"]:
        """A score with no threshold is an amount."""
        return "amounts" if self.amount is not None or self.is_score_alone else "decisions"

    @property
    def decided_by(self) -> str | None:
        """The column that gives each person's decision."""
        return self.decision or self.positives or self.score

    @property
    def counted_beyond_median(self) -> Literal["above", "below"] | None:
        """The side of the median that `positives` counts, if it was split there."""
        if not self.positives or self.threshold != "median":
            return None
        return "above" if self.high_is_positive else "below"

    @property
    def is_score_alone(self) -> bool:
        """Whether a score is audited with no threshold and no decision."""
        return self.score is not None and self.threshold is None and self.decision is None

    @property
    def is_risk(self) -> bool:
        """Whether it has outcomes too. Each person's amount is then the chance that their score stands for."""
        return self.is_score_alone and self.outcome is not None

    @property
    def judges_averages(self) -> bool:
        """A group whose risk is higher rightly has higher scores, so that gap is judged only if it is asked for."""
        return not self.is_risk or self.criterion == "demographic_parity" or self.selection_profile

    @property
    def correction(self) -> int:
        """The whole is tested at half the usual level, to make room for the tests of any stages or periods."""
        return 2 if self.stages or self.period else 1

    @property
    def harm(self) -> bool:
        return self.positive_is == "harm"

    @property
    def selection_profile(self) -> bool:
        """Whether a profile leads with the rate of favourable decisions, and bars rules that decide by group."""
        return self.hiring_profile or "us-lending" in self.profiles

    @property
    def may_decide_by_group(self) -> bool:
        """A stored file can have `allow_group_rules` beside the insurance profile, which overrules it."""
        return self.allow_group_rules and "insurance" not in self.profiles

    @property
    def hiring_profile(self) -> bool:
        return "nyc-ll144" in self.profiles or "us-employment" in self.profiles

    @property
    def exempt_groups(self) -> tuple[str, ...]:
        """The attributes whose every category New York City's rule publishes. The analysis puts sex and race first."""
        return tuple(self.groups[:2]) if "nyc-ll144" in self.profiles else ()

    @property
    def top_share(self) -> float | None:
        """0.05 for `top:5%`."""
        return _top_share(self.threshold) if isinstance(self.threshold, str) else None

    @property
    def top_count(self) -> int | None:
        """500 for `top:500`."""
        return int(self.threshold[4:]) if isinstance(self.threshold, str) and TOP_COUNT.match(self.threshold) else None

    @property
    def fixed_volume(self) -> bool:
        """Whether the threshold says how many are selected."""
        return bool(self.top_share or self.top_count)

    @model_validator(mode="before")
    @classmethod
    def _thresholds_default_to_the_first_attribute(cls, given: Any) -> Any:
        cutoffs, groups = (given.get("thresholds"), given.get("groups")) if isinstance(given, dict) else (None, None)
        if isinstance(cutoffs, dict) and cutoffs and groups and not any(isinstance(v, dict) for v in cutoffs.values()):
            return {**given, "thresholds": {groups if isinstance(groups, str) else groups[0]: cutoffs}}
        return given

    @field_validator("threshold")
    @classmethod
    def _read_threshold(cls, value: float | str | None) -> float | str | None:
        if not isinstance(value, str):
            return value
        text = value.strip().lower().replace(" ", "")
        try:
            if text == "median" or TOP_COUNT.match(text) or 0 < (_top_share(text) or 0) < 1:
                return text
            number = float(text[:-1] + "e-2" if text.endswith("%") else text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(
                "give a number such as 0.5, or median, or a share such as top:5%, or a number of people such as "
                f"top:500, not {shown(value)}"
            )
        return number

    @field_validator("missing", mode="before")
    @classmethod
    def _codes_by_column(cls, given: Any) -> Any:
        """{"sex": [9]} is stored as on the command line: "sex=9"."""
        if not isinstance(given, dict):
            return given
        by_column = TypeAdapter(dict[Text, Texts]).validate_python(given)
        return [f"{column}={code}" for column, codes in by_column.items() for code in codes]

    @field_validator("probabilities", mode="before")
    @classmethod
    def _probabilities_name_their_attribute(cls, given: Any) -> Any:
        if isinstance(given, dict) and not all(isinstance(columns, dict) for columns in given.values()):
            raise ValueError('name the attribute too, as in [probabilities.race], with White = "pr_white" under it')
        return given

    @field_validator("bins")
    @classmethod
    def _bins_rise(cls, bins: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        for column, edges in bins.items():
            if not edges or any(low >= high for low, high in pairwise(edges)):
                raise ValueError(f"the edges for {shown(column)} must rise, as in 25,45")
        return bins

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        rules = self._column_rules(), self._method_rules(), self._profile_rules(), self._probability_rules()
        for broken, message in chain(self._stage_rules(), *rules, self._control_rules()):
            if broken:
                raise ValueError(message)
        return self

    def _column_rules(self) -> list[tuple[object, str]]:
        labels = [*self.groups, *self.within]
        repeated = next((name for name in labels if labels.count(name) > 1), None)
        measured = [name for name in (self.score, self.decision, self.amount, self.outcome, self.weight) if name]
        reused = next((name for name in measured if [*labels, *measured, *self.features].count(name) > 1), None)
        group_feature = next((name for name in self.features if name in self.groups), None)
        rules: list[tuple[object, str]] = [
            (repeated, f"{shown(repeated)} is named twice in --group and --within. Name it once."),
            (reused, f"{shown(reused)} is given two roles. It needs a column of its own for each."),
            (
                group_feature,
                f"{shown(group_feature)} is a --group, so leave it out of --feature: an audit tests a protected "
                "attribute anyway, and no alternative model may use one.",
            ),
            (self.every and not self.period, "--every needs --period, the column of dates."),
            (
                self.period and self.period in (*labels, *measured, self.positives, *self.probability_columns),
                f"{shown(self.period)} is given two roles. --period needs a column of its own.",
            ),
        ]
        for flag, columns, known in [
            ("--reference", self.reference, self.groups),
            ("--inferred", self.inferred, self.groups),
            ("[thresholds]", self.thresholds, self.groups),
            ("[probabilities]", self.probabilities, self.groups),
            ("--bins", self.bins, [*labels, *self.controls]),
        ]:
            stray = next((column for column in columns if column not in known), None)
            offer = listed(known, len(known))
            rules.append((stray, f"{flag} names {shown(stray)}, which is not audited here. It can name {offer}."))
        return rules

    def _control_rules(self) -> list[tuple[object, str]]:
        """A score may be a control where the decisions are a column of their own, and need not follow it."""
        roles = {
            "named in --group, and a gap cannot be adjusted for what it compares": self.groups,
            "a column of [probabilities], and a gap cannot be adjusted for what it compares": self.probability_columns,
            "what is audited, and would explain any gap": (self.decided_by, self.amount),
            "the --outcome, which was not known when the decision was made": (self.outcome,),
            "the --id, and no two people are alike in that": (self.id,),
            "how much a row counts for, and no fact about a person": (self.weight, getattr(self, "count", None)),
        }
        rules: list[tuple[object, str]] = [
            (name in columns, f"{shown(name)} is {role}. Leave it out of --control.")
            for name in self.controls
            for role, columns in roles.items()
        ]
        twice = next((name for name in self.controls if self.controls.count(name) > 1), None)
        stray = next((name for name in self.categorical if name not in self.regressors), None)
        return [
            *rules,
            (
                self.controls and not self.judges_averages,
                "--control adjusts a gap in decisions or amounts, and a score with outcomes and no threshold is "
                "audited for its calibration. Add --threshold, or leave out --control.",
            ),
            (twice, f"{shown(twice)} is named twice in --control. Name it once."),
            (stray, f"--categorical names {shown(stray)}, so name it with --control or --feature too."),
        ]

    def _positives_rules(self) -> list[tuple[object, str]]:
        if not self.positives:
            return []
        # Stored settings have no count, which is with the provenance.
        count = getattr(self, "count", "")
        others = (*self.groups, *self.within, *self.regressors, self.outcome, self.weight, self.cluster, count)
        return [
            (count is None, "--positives needs --count, the column of how many people each row assessed."),
            (
                self.positives in others,
                f"{shown(self.positives)} is given two roles. --positives needs its own column.",
            ),
            (
                self.decision or self.decision_positive or self.decision_negative or self.score or self.amount,
                "--positives takes the place of --decision, --score and --amount. For counts of those above the "
                "median score, add --threshold median.",
            ),
            (
                self.threshold not in (None, "median"),
                "The counts in --positives are already cut. Leave out --threshold, or give --threshold median if "
                "they are of those above the median score.",
            ),
            (self.id, "With --positives, a row is many people, so it has no --id. Leave that out."),
            (getattr(self, "designs", None), "[designs] fits models on people's rows, so it cannot take --positives."),
        ]

    def _method_rules(self) -> list[tuple[object, str]]:
        refitted = getattr(self, "designs", None)  # Its fits supply the score or the amount.
        by_outcome = self.criterion not in (None, "demographic_parity")
        about_decisions = self.score or self.decision or self.threshold is not None or self.cost_ratio
        outcome_values = self.outcome_positive or self.outcome_negative
        decision_values = self.decision_positive or self.decision_negative
        return [
            *self._positives_rules(),
            (
                self.top_count and self.weight,
                f"With --weight, {self.threshold} could be of the sample or of those it stands for. Give a share, "
                "such as --threshold top:5%.",
            ),
            (self.amount and about_decisions, "--amount takes the place of --score, --threshold and --decision."),
            (self.amount and outcome_values, "With --amount, the outcome is a number."),
            (
                self.amount and by_outcome and self.criterion != "predictive_parity",
                "With --amount, --criterion is demographic_parity or predictive_parity.",
            ),
            (
                self.exposure and not self.amount and not refitted,
                "--exposure goes with --amount. For rows of counts, use --count.",
            ),
            (
                self.threshold is not None and not (self.score or self.positives or refitted),
                "--threshold needs --score, the column that it cuts.",
            ),
            (
                self.is_score_alone and (refitted or self.thresholds or self.cost_ratio),
                "With [designs], [thresholds] or --cost-ratio, --score needs --threshold, the cut-off at which a score "
                "becomes a decision.",
            ),
            (
                self.is_score_alone and by_outcome and self.criterion != "predictive_parity",
                f"--criterion {self.criterion} counts wrong decisions, so --score needs --threshold. Or leave it out, "
                "to audit the score's calibration.",
            ),
            (by_outcome and not self.outcome and not refitted, f"--criterion {self.criterion} needs --outcome."),
            (outcome_values and not self.outcome, "Name the column with --outcome."),
            (decision_values and not self.decision, "Name the column with --decision."),
            (self.weight and self.weight in (self.exposure, self.cluster), "--weight needs a column of its own."),
            (
                self.cluster in self.groups,
                "--cluster names a protected attribute, which leaves each group one cluster.",
            ),
            (self.repeats and not self.id, "--repeats needs --id, the column that identifies a person."),
            (
                self.order and self.repeats in (None, "keep"),
                f"--order {shown(self.order)} chooses one of a person's rows, so it needs --id and "
                "--repeats first, --repeats last or --repeats max.",
            ),
            (self.order and self.order == self.id, "--order names the --id, which is the same in all a person's rows."),
            (
                self.repeats == "max" and refitted and not (self.score or self.decision or self.amount),
                "--repeats max needs a score, a decision or an amount. Use --repeats first or --repeats last.",
            ),
            (self.thresholds and (self.decision or not self.score), "[thresholds] goes with --score, not --decision."),
            (len(self.thresholds) > 1, "[thresholds] takes cut-offs for one attribute only."),
            (self.thresholds and isinstance(self.threshold, str), "[thresholds] needs a number as --threshold."),
        ]

    def _stage_rules(self) -> list[tuple[object, str]]:
        if not self.stages:
            return []
        return [
            (not self.decision, "--stage needs --decision, the column that holds the furthest stage reached."),
            (
                not 3 <= len(self.stages) <= MOST_STAGES,
                f"Give --stage for each of 3 to {MOST_STAGES} stages, from the one where everyone starts to the last. "
                "For only two, use --decision-positive.",
            ),
            (
                self.decision_positive or self.decision_negative,
                "With --stage, the positive decision is the last stage, so leave out --decision-positive and "
                "--decision-negative.",
            ),
            (self.probabilities, "--stage needs each person's group, so it cannot take [probabilities]."),
        ]

    def _probability_rules(self) -> list[tuple[object, str]]:
        if not self.probabilities:
            return []
        columns, tables = self.probability_columns, self.probabilities.values()
        others = (*self.recorded, *self.within, self.score, self.decision, self.amount, self.outcome, self.weight)
        reused = next((name for name in columns if columns.count(name) > 1 or name in (*others, *self.features)), None)
        rules: list[tuple[object, str]] = [
            (
                not all(2 <= len(table) <= MOST_ESTIMATED_GROUPS for table in tables),
                f"[probabilities] needs a column for every group of an attribute, from 2 to {MOST_ESTIMATED_GROUPS}.",
            ),
            (not all(name.strip() for table in tables for name in table), "[probabilities] has a group with no name."),
            (reused, f"{shown(reused)} is given two roles. Each group's probabilities need a column of their own."),
            (
                "nyc-ll144" in self.profiles,
                "The nyc-ll144 profile refuses [probabilities]: that rule bars inferred demographics.",
            ),
            (getattr(self, "designs", None), "[designs] fits models by group, so it cannot take [probabilities]."),
        ]
        by_group = {"--bins": [*self.bins], "[recode]": [*self.recode], "[thresholds]": [*self.thresholds]}
        for flag, named in by_group.items():
            name = next((name for name in named if name in self.probabilities), None)
            rules.append((name, f"{flag} needs each person's group, and {shown(name)} is known only as probabilities."))
        for flag, given in [("--within", self.within), ("--control", self.controls)]:
            fault = f"{flag} needs a recorded --group, and every one here is known only as probabilities. Leave it out."
            rules.append((given and not self.recorded, fault))
        return rules

    def _profile_rules(self) -> list[tuple[object, str]]:
        nyc = "nyc-ll144" in self.profiles
        return [
            (
                self.selection_profile and self.allow_group_rules,
                "The hiring and lending profiles refuse --allow-group-rules: US law bars deciding by protected group.",
            ),
            (
                self.selection_profile and self.criterion not in (None, "demographic_parity"),
                "The hiring and lending profiles lead with demographic_parity, so leave out --criterion.",
            ),
            (nyc and self.inferred, "The nyc-ll144 profile refuses --inferred: that rule bars inferred demographics."),
            (
                self.kind == "amounts" and self.hiring_profile,
                "The hiring profiles audit decisions. For scores, give --score with --threshold median.",
            ),
            (nyc and self.weight, "The nyc-ll144 profile refuses --weight: that rule counts each applicant once."),
            (self.leave_out and not nyc, "[leave_out] belongs to the nyc-ll144 profile."),
            (not all(reason.strip() for reason in self.leave_out.values()), "[leave_out] needs a reason for each."),
            (self.leave_out_small and not nyc, "--leave-out-small belongs to the nyc-ll144 profile."),
            (
                self.leave_out_small is not None and self.leave_out_small.strip() in ("", "true", "false"),
                "--leave-out-small needs a reason, in words, which the summary prints.",
            ),
        ]


class Layout(Frozen):
    """How the file holds the people. These change no figure, so they are stored with the provenance."""

    count: Text | None = Field(None, description="Column of counts: each row stands for that many people.")
    sheet: Text | None = Field(None, description="Sheet of a workbook.")
    encoding: str | None = Field(None, description="Text encoding, if the guess is wrong.")
    decimal: Literal[".", ","] | None = Field(None, description="Decimal mark, if the file leaves it open.")


def _top_share(text: str) -> float | None:
    return float(text[4:-1] + "e-2") if text.startswith("top:") and text.endswith("%") else None
