"""Bring a file that an earlier release stored up to today's format. A migration adds structure, and no conclusion."""

import re
from typing import Any

from fairreport.results.checks import CHECK_CODES
from fairreport.results.migrations.format_1_reasons import CODES
from fairreport.results.reasons import in_reference
from fairreport.results.tables import parts_of

Stored = dict[str, Any]
# Where a key named "reason" is a user's own, or is migrated apart.
_NOT_FIGURES = ("settings", "presentation", "recode", "rows", "audit")
_EXCLUSIONS = {
    "a totals row": "totals_row",
    "a repeat of the same person": "repeat",
    "an exposure of zero": "zero_exposure",
    "in a group too small to show": "too_small",
}


def from_format_1(stored: Stored) -> Stored:
    """Its checks were never run, and its verdict stays."""
    if "models" in stored:
        models = [_coded(model) | {"audit": from_format_1(model["audit"])} for model in stored["models"]]
        for model in models:
            model["verdict"] = model.pop("standing")
        return stored | {"format": 2, "models": models, "paired": stored.get("designs") is not None}
    return _coded(stored) | {
        "format": 2,
        "provenance": stored["provenance"] | {"migrated_from": 1},
        "rows": stored["rows"] | {"excluded": [_exclusion(**one) for one in stored["rows"].get("excluded", ())]},
        "decisive_criteria": list(parts_of(stored["lead_criterion"])),
        "checks": [{"code": code, "status": "not_checked", "figures": {"cause": "migrated"}} for code in CHECK_CODES],
    }


def _exclusion(reason: str, count: int) -> Stored:
    if (column := reason.removeprefix("no value for ")) != reason:
        return {"code": "no_value", "count": count, "column": column}
    if (condition := reason.removeprefix("did not meet ")) != reason:
        return {"code": "not_met", "count": count, "condition": condition}
    return {"code": _EXCLUSIONS.get(reason, reason.replace(" ", "_")), "count": count}


def _coded(part: Any) -> Any:
    """The same, with a code for every reason."""
    if isinstance(part, list):
        return [_coded(item) for item in part]
    if not isinstance(part, dict):
        return part
    part = {key: value if key in _NOT_FIGURES else _coded(value) for key, value in part.items()}
    if not isinstance(phrase := part.get("reason"), str):
        return part
    if pooled := re.fullmatch(r"([\d,]+) of its less common values were pooled", phrase):
        return part | {"reason": "rare_values_pooled", "pooled": int(pooled[1].replace(",", ""))}
    own = phrase.removesuffix(" in the reference group")
    return part | {"reason": CODES[own] if own == phrase else in_reference(CODES[own])}
