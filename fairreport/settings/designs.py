"""The `[designs]` table: what to fit, and how."""

from typing import Literal

from pydantic import Field

from fairreport.settings.base import Frozen, Text, Texts


class Designs(Frozen):
    task: Literal["binary", "amount", "frequency_severity"]
    claims: Text | None = None
    cost: Text | None = None
    exposure: Text | None = None
    legitimate: Texts = ()
    non_legitimate: Texts = ()
    categorical: Texts = ()
    flexible: Texts = ()
    learners: Texts = ("glm",)
    along: Text | None = None
    folds: int = Field(5, ge=0)
    repair: float = Field(1.0, ge=0, le=1)
