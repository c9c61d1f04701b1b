"""The settings as typed keywords, so that editors complete them. A test holds this to the fields of Config."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypedDict, get_args, get_origin

from fairreport.errors import FairReportError
from fairreport.settings.config import Config, flag_of
from fairreport.settings.method import Every, LeadCriterion, PositiveWhen, Profile, Repeats
from fairreport.settings.presentation import Language

Names = str | Sequence[str]
Value = str | int | float | bool
Values = Value | Sequence[Value]
ColumnOrArray = Any


class Keywords(TypedDict, total=False):
    groups: Names | Mapping[str, Any] | ColumnOrArray
    positive_is: Literal["benefit", "harm"]
    score: ColumnOrArray
    threshold: float | str
    positive_when: PositiveWhen
    decision: ColumnOrArray
    positives: str
    amount: ColumnOrArray
    exposure: str
    outcome: ColumnOrArray
    outcome_positive: Values
    outcome_negative: Values
    decision_positive: Values
    decision_negative: Values
    stages: Values
    reference: Mapping[str, Value]
    where: Names
    bins: Mapping[str, Sequence[float]]
    within: Names
    period: str
    every: Every
    features: Names
    controls: Names
    categorical: Names
    criterion: LeadCriterion
    min_ratio: float
    max_gap: float
    max_smd: float
    max_amount_gap: float
    min_group: int
    allow_group_rules: bool
    cost_ratio: float
    id: str
    repeats: Repeats
    order: str
    weight: ColumnOrArray
    cluster: ColumnOrArray
    missing: Values | Mapping[str, Values]
    profiles: Profile | Sequence[Profile]
    inferred: Names
    probabilities: Mapping[str, Mapping[Any, str]]
    recode: Mapping[str, Mapping[Any, Value]]
    thresholds: Mapping[Any, Any]
    leave_out: Mapping[str, str]
    leave_out_small: str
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
    language: Language
    designs: Mapping[str, Any]
    alternatives: Mapping[str, Any]


# The settings that have no flag, and so no description of their own.
_TABLES = {
    "probabilities": 'For an attribute that is no column, a column a group: {"race": {"White": "pr_white", …}}.',
    "recode": 'Renames or merges values, by column: {"sex": {"F": "Female"}}.',
    "thresholds": 'Cut-offs that some groups have today: {"Women": 0.65}.',
    "leave_out": "For nyc-ll144: each small category to leave out of the ratios, with its reason.",
    "model": "name, version, owner, purpose, data_source, data_from, data_to, author and date.",
    "words": 'The report\'s vocabulary: {"people": "applicants", "positive_decision": "approved"}.',
    "brand": "The report's logo, colour and paper size.",
    "filing": "The facts that a compliance annex asks for.",
    "sign_off": "Who signs the report.",
    "designs": "The models that `compare_designs` fits.",
    "alternatives": 'How `find_alternatives` searches: {"max_loss": 0.02}.',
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


_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
# A user's text in quotes, which stays as it is; or a flag, with what may be its value.
_FLAG = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<![\w-])(--[a-z]+(?:-[a-z]+)*)(?: ({_QUOTED}|[.,]|[\w:%+-]+(?:\.\d+)?))?")


@contextmanager
def errors_name_keywords() -> Iterator[None]:
    """For the public functions. Messages are written with flags, which mean nothing to a caller in Python."""
    try:
        yield
    except FairReportError as error:
        if error.with_flags is None:
            error.with_flags, error.args = str(error), (_FLAG.sub(_as_keyword, str(error)),)
        raise


def _as_keyword(found: re.Match[str]) -> str:
    """`--repeats first` becomes repeats='first', and a flag with no value becomes `repeats`."""
    flag, value = found.groups()
    name = next((name for name in (*Config.model_fields, "config") if flag_of(name) == flag), None)
    if name is None:
        return found[0]
    if value and name == "bins" and (bins := re.fullmatch(r"(.)(.*)=([\d,]+).", value)):
        return f"bins={{{bins[1]}{bins[2]}{bins[1]}: [{bins[3]}]}}"
    if value and (value[0] in "'\"" or value.isupper() or re.fullmatch(r"-?\d[\d.e+-]*", value)):
        return f"{name}={value}"
    kind = Keywords.__annotations__.get(name)
    choices = {choice for one in (kind, *get_args(kind)) for choice in get_args(one)} | {"median"}
    return f"{name}={value!r}" if value in choices else f"`{name}`{f' {value}' if value else ''}"
