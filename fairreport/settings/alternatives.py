"""The `[alternatives]` table: how far to search for a less discriminatory model."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from fairreport.errors import shown
from fairreport.settings.base import Frozen, Several, Text, Texts

Parameter = bool | int | float | str | None
_MOST_COMBINATIONS = 100


class Alternatives(Frozen):
    """
    max_loss: what a candidate may give up against the current model: of AUC; of accuracy, if there are no scores; or
        for amounts, as a share of the RMSE.
    keep: inputs that every candidate has.
    learners: by default glm, and boosting too if glm cannot match the current model.
    grid: by learner, the values to try for each of its parameters.
    attribute: the one whose gap is to be narrowed; by default, that of the worst gap.
    fits: how many sets of inputs each learner is fitted to.
    cores: by default, all. It changes no result, and is not stored.
    """

    max_loss: float = Field(0.01, ge=0, lt=0.5)
    keep: Texts = ()
    learners: Texts = ()
    grid: dict[Text, dict[Text, Annotated[tuple[Parameter, ...], Several, Field(min_length=1)]]] = Field({})
    attribute: Text | None = None
    fits: int = Field(36, ge=4, le=5000)
    cores: int | None = Field(None, ge=1, le=1024, exclude=True)

    @model_validator(mode="after")
    def _grids_are_small(self) -> Self:
        for learner, grid in self.grid.items():
            if math.prod(map(len, grid.values())) > _MOST_COMBINATIONS:
                raise ValueError(f"the grid of {shown(learner)} has over {_MOST_COMBINATIONS} combinations. Try fewer")
        return self
