"""Bring a file that an earlier release stored up to today's format. A migration adds structure, and no conclusion."""

from typing import Any

from fairreport.results.checks import CHECK_CODES
from fairreport.results.tables import parts_of

Stored = dict[str, Any]


def from_format_1(stored: Stored) -> Stored:
    """Its checks were never run, and its verdict stays."""
    if "models" in stored:
        models = [model | {"audit": from_format_1(model["audit"])} for model in stored["models"]]
        return stored | {"format": 2, "models": models, "paired": stored.get("designs") is not None}
    return stored | {
        "format": 2,
        "provenance": stored["provenance"] | {"migrated_from": 1},
        "decisive_criteria": list(parts_of(stored["lead_criterion"])),
        "checks": [{"code": code, "status": "not_checked", "figures": {"cause": "migrated"}} for code in CHECK_CODES],
    }
