"""The `[alternatives]` table: how far to search for a less discriminatory model."""

import hashlib
import json
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from fairreport.errors import InputError, shown
from fairreport.limits import MOST_STORED_BYTES, read_small_file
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


def uncited(given: Mapping[str, Any]) -> dict[str, Any]:
    """A search's own overrides. It shares the audit's file, which may cite the record that is about to be written."""
    filing = given.get("filing") or {}
    return {**given, "filing": {**filing, "search": None} if isinstance(filing, Mapping) else filing}


def with_search(values: dict[str, Any]) -> dict[str, Any]:
    """Read the search that `[filing] search` names now, so that a stored audit holds no path to follow."""
    filing = values.get("filing")
    if not isinstance(filing, dict) or not isinstance(filing.get("search"), str | PathLike):
        return values
    path = Path(filing["search"])
    content = read_small_file(path, MOST_STORED_BYTES, "the search")
    try:
        stored = json.loads(content)
        search, source = stored["search"], stored["provenance"]
        cited = {key: search[key] for key in ("result", "screened")} | {"fitted": len(search["trials"])}
        cited |= {"created": source["created"][:10], "data_sha256": source["data_sha256"]}
        cited |= {"attribute": stored["focus"]["attribute"], "sha256": hashlib.sha256(content).hexdigest()}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"filing.search names {path}, which is not a comparison.json from `fairreport alternatives`. To describe "
            "another search in words, use filing.alternative_search."
        ) from None
    return {**values, "filing": {**filing, "search": cited}}
