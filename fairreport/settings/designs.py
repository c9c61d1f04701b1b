"""The `[designs]` table: what to fit, and how."""

import re
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from fairreport.errors import shown
from fairreport.settings.base import CommaSeparated, Frozen, Several, Text, Texts


class Designs(Frozen):
    task: Literal["binary", "amount", "frequency_severity"]
    claims: Text | None = None
    cost: Text | None = None
    exposure: Text | None = None
    weighted: bool | None = None
    threshold: float | str | None = None
    family: Literal["poisson", "gamma", "gaussian"] | None = None
    legitimate: Texts = ()
    non_legitimate: Texts = ()
    categorical: Texts = ()
    ordered: dict[Text, Texts] = Field({})
    flexible: Texts = ()
    learners: Texts = Field(("glm",), min_length=1)
    along: Text | None = None
    bands: Annotated[tuple[float, ...], Several, CommaSeparated] = ()
    folds: int = Field(5, ge=0)
    repair: float = Field(1.0, ge=0, le=1)

    @property
    def features(self) -> tuple[str, ...]:
        return self.legitimate + self.non_legitimate

    @field_validator("threshold")
    @classmethod
    def _cuts_a_probability(cls, value: float | str | None) -> float | str | None:
        by_volume = isinstance(value, str) and re.fullmatch(r"median|top:(\d{1,2}(\.\d+)?%|[1-9][0-9]*)", value)
        if value is None or by_volume or (isinstance(value, float) and 0 < value < 1):
            return value
        raise ValueError(f"give a probability such as 0.5, or median, top:5% or top:500, not {shown(value)}")

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for broken, message in [*self._task_rules(), *self._feature_rules()]:
            if broken:
                raise ValueError(message)
        return self

    def _task_rules(self) -> list[tuple[object, str]]:
        claims = self.task == "frequency_severity"
        return [
            (claims and not (self.claims and self.cost), "frequency_severity needs the columns `claims` and `cost`"),
            (not claims and (self.claims or self.cost), "`claims` and `cost` go with the task frequency_severity"),
            (self.task == "binary" and (self.exposure or self.weighted), "the task binary takes no exposure"),
            (self.task != "binary" and self.threshold is not None, "`threshold` goes with the task binary"),
            (self.task != "amount" and self.family, "`family` goes with the task amount"),
            (self.folds == 1, "`folds` is 2 or more, or 0 to measure each model on its own training rows"),
            (len(set(self.learners)) < len(self.learners), "`learners` names one twice"),
            (self.bands and not self.along, "`bands` needs `along`, the column that it cuts"),
            (any(low >= high for low, high in pairwise(self.bands)), "the edges in `bands` must rise, as in [25, 45]"),
        ]

    def _feature_rules(self) -> list[tuple[object, str]]:
        named = [*self.features, *filter(None, (self.claims, self.cost, self.exposure))]
        twice = next((name for name in named if named.count(name) > 1), None)
        stray = next(
            (name for name in (*self.categorical, *self.ordered, *self.flexible) if name not in self.features), None
        )
        curved = next((name for name in self.flexible if name in (*self.categorical, *self.ordered)), None)
        muddled = next((name for name, levels in self.ordered.items() if len(set(levels)) < len(levels)), None)
        return [
            (not self.features, "name the model's features in `legitimate` and `non_legitimate`"),
            (twice, f"{shown(twice)} is named twice. Give each column one role"),
            (stray, f"{shown(stray)} is not a feature. Add it to `legitimate` or `non_legitimate`"),
            (curved, f"{shown(curved)} is a category, so it cannot be `flexible`"),
            (muddled, f"`ordered` repeats a level of {shown(muddled)}"),
        ]
