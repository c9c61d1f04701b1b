"""The checks on the data and the model, which an all-clear must pass."""

from typing import Any, Literal, Self, get_args

from fairreport.settings.base import Frozen

UsualCheck = Literal["direction", "decides", "groups_recorded", "exclusions_even", "no_dominant_value"]
CheckCode = Literal[UsualCheck, "scores_overlap", "controls_sound"]
CHECK_CODES: tuple[CheckCode, ...] = get_args(UsualCheck)
Status = Literal["passed", "failed", "not_checked"]


class Check(Frozen):
    """One check, of the whole audit or of one `attribute`. docs/audit-json.md lists each code's `figures`.

    `figures.cause` is a code for why it failed, or why it was not checked.
    """

    code: CheckCode
    status: Status
    attribute: str | None = None
    figures: dict[str, bool | int | float | str | None] = {}

    @classmethod
    def ran(cls, code: CheckCode, attribute: str | None = None, cause: str | None = None, /, **figures: Any) -> Self:
        """It has failed if there is a cause."""
        figures = {"cause": cause, **figures} if cause else figures
        return cls(code=code, status="failed" if cause else "passed", attribute=attribute, figures=figures)

    @classmethod
    def not_checked(cls, code: CheckCode, cause: str, attribute: str | None = None) -> Self:
        return cls(code=code, status="not_checked", attribute=attribute, figures={"cause": cause})

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def cause(self) -> str | None:
        cause = self.figures.get("cause")
        return None if cause is None else str(cause)

    @property
    def voids_audit(self) -> bool:
        """Whether it leaves no gap that can be judged: nobody is treated differently, or yes and no may be swapped."""
        return self.failed and self.cause in ("decisions_reversed", "scores_reversed", "all_alike")
