"""Each page and PDF is stamped with its audit, so that one left by another audit is never taken for this one's."""

import hashlib
import json
import re

import numpy as np
from pydantic_core import to_json

from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison

_PROVENANCE = {"provenance": True, "models": {"__all__": {"audit": {"provenance"}}}}


def stamp_of(result: Audit | ModelComparison) -> str:
    """A hash of the people, settings and figures. It covers only what is stored, so it gives nothing else away."""
    dump = result.model_dump_json(exclude=_PROVENANCE, exclude_defaults=True)  # type: ignore[arg-type]
    figures: list[str] = []
    rest = json.loads(dump, parse_float=figures.append)
    # Engines differ in a figure's last digits, so about seven are kept. Adding 0 turns -0.0 into 0.0.
    with np.errstate(over="ignore"):
        rounded = (np.array(figures, float).round(9) + 0).astype("<f4")
    people = [one.provenance.people_sha256 for one in audits_in(result)]
    return "fairreport:" + hashlib.sha256(to_json([people, rest]) + rounded.tobytes()).hexdigest()[:32]


def format_1_stamp(result: Audit | ModelComparison) -> str | None:
    """The shorter stamp that release 0.1.0 gave the pages of a result that it stored."""
    audits = audits_in(result)
    identity = "".join(
        one.provenance.people_sha256 + one.settings.model_dump_json(exclude_defaults=True) for one in audits
    )
    is_migrated = all(one.provenance.migrated_from for one in audits)
    return "fairreport:" + hashlib.sha256(identity.encode()).hexdigest()[:16] if is_migrated else None


def stamp_in(content: bytes) -> str:
    found = re.search(rb"fairreport:[0-9a-f]{16,32}", content)
    return found[0].decode() if found else ""


def audits_in(result: Audit | ModelComparison) -> list[Audit]:
    return [result] if isinstance(result, Audit) else [model.audit for model in result.models]
