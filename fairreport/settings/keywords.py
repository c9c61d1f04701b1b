"""The settings as typed keywords, so that editors complete them. A test holds this to the fields of Config."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args, get_origin

from fairreport.settings.config import Config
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


# The settings that have no flag, and so no description of their own.
_TABLES = {
    "recode": 'Renames or merges values, by column: {"sex": {"F": "Female"}}.',
    "thresholds": 'Cut-offs that some groups have today: {"Women": 0.65}.',
    "leave_out": "For nyc-ll144: each small category to leave out of the ratios, with its reason.",
    "model": "name, version, owner, purpose, data_source, data_from, data_to, author and date.",
    "words": 'The report\'s vocabulary: {"people": "applicants", "positive_decision": "approved"}.',
    "brand": "The report's logo, colour and paper size.",
    "filing": "The facts that a compliance annex asks for.",
    "sign_off": "Who signs the report.",
    "designs": "The models that `compare_designs` fits.",
}


def described_keywords() -> str:
    """Each keyword with its choices, its default and what it does, for a docstring."""
    entries = []
    for name, kind in Keywords.__annotations__.items():
        field = Config.model_fields[name]
        choices = next((get_args(one) for one in (kind, *get_args(kind)) if get_origin(one) is Literal), ())
        default = f"default {field.default!r}" if isinstance(field.default, str | int | float) else None
        about = "; ".join(filter(None, [", ".join(map(repr, choices)), "required" if field.is_required() else default]))
        entries.append(f"    {name}{' : ' * bool(about)}{about}\n        {field.description or _TABLES[name]}\n")
    return "".join(entries)
