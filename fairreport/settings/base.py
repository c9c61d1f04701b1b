"""The strict, frozen base of every settings and result model, and the field types that settings share."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

# Control characters other than white space, and non-characters. No chart or PDF can hold them.
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufffe\uffff]")


class Frozen(BaseModel):
    # Validators are built on first use, which keeps `--help` and imports quick.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _as_text(value: Any) -> Any:
    """Labels are text, though TOML and Python let people write 1, 1.0 or true."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_label = isinstance(value, int | float) or type(value).__name__ in ("Period", "Interval", "Decimal")
    return str(value) if is_label or hasattr(value, "isoformat") else value


def _as_several(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, str | int | float):
        return (value,)
    listed = value.tolist() if hasattr(value, "tolist") else value
    return listed if isinstance(listed, list | tuple | dict) or listed is None else (listed,)


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Several = BeforeValidator(_as_several)
CommaSeparated = BeforeValidator(_split_commas)
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], Several]
