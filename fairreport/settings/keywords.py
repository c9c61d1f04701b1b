"""The settings as typed keywords, so that editors complete them. A test holds this to the fields of Config."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from fairreport.settings.method import LeadCriterion, PositiveWhen, Profile

Names = str | Sequence[str]
Value = str | int | float | bool
Values = Value | Sequence[Value]
ColumnOrArray = Any


class Keywords(TypedDict, total=False):
    groups: Names
    positive_is: Literal["benefit", "harm"]
    score: ColumnOrArray
    threshold: float | str
    positive_when: PositiveWhen
    decision: ColumnOrArray
    amount: ColumnOrArray
    exposure: str
    outcome: ColumnOrArray
    outcome_positive: Values
    outcome_negative: Values
    decision_positive: Values
    decision_negative: Values
    reference: Mapping[str, Value]
    where: Names
    bins: Mapping[str, Sequence[float]]
    within: Names
    features: Names
    criterion: LeadCriterion
    min_ratio: float
    max_gap: float
    max_smd: float
    max_amount_gap: float
    min_group: int
    allow_group_rules: bool
    cost_ratio: float
    id: str
    repeats: Literal["first", "last", "keep"]
    missing: Values
    profiles: Profile | Sequence[Profile]
    inferred: Names
    recode: Mapping[str, Mapping[Any, Value]]
    thresholds: Mapping[Any, Any]
    leave_out: Mapping[str, str]
    count: str
    sheet: str
    encoding: str
    decimal: Literal[".", ","]
    model: Mapping[str, Any]
    words: Mapping[str, Any]
    brand: Mapping[str, Any]
    filing: Mapping[str, Any]
    sign_off: Sequence[Mapping[str, Any]]
    marking: str
    notes: str
    sections: Names
    archive: bool
    designs: Mapping[str, Any]
