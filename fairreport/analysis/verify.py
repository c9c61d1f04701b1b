"""Does a stored audit match one recomputed from the data?"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fairreport.inputs.text import is_non_answer, key_of
from fairreport.results.audit import Audit

_CLOSE = 1e-9
# What no change of rules can alter.
_GROUP_COUNTS: dict[str, Any] = {
    **dict.fromkeys(("name", "suppressed", "n", "selected", "confusion", "unknown_outcomes"), True),
    "rates": {"selection_rate", "ppv", "npv"},
    "mean_amount": {"value"},
    "amounts": {"exposure": True, "known": True, "mean_actual": {"value"}},
}
_COUNTS: dict[str, Any] = {
    "cutoff": True,
    "rows": {"read", "used", "excluded"},
    "attributes": {"__all__": {"name": True, "missing": True, "groups": {"__all__": _GROUP_COUNTS}}},
}


@dataclass(frozen=True)
class Verification:
    """`differences` make it fail. `notes` do not: another version, or another file that holds the same people.

    counts_only: the audit was stored under earlier rules, so its conclusions were noted and not compared.
    """

    differences: tuple[str, ...]
    notes: tuple[str, ...]
    counts_only: bool = False

    @property
    def matches(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.matches


def as_read_then(stored: Audit, columns: list[str]) -> dict[str, Any]:
    """Settings under which today's rules read a table as format 1's did, so that its counts can still be verified."""
    source, settings = stored.provenance, stored.settings
    changes: dict[str, Any] = {"missing": [f"{name}={code}" for name in columns for code in settings.missing]}
    if source.outcome_yes and not settings.outcome_positive:
        changes |= {"outcome_positive": source.outcome_yes, "outcome_negative": source.outcome_no}
    changes["recode"] = dict(settings.recode)
    for one in stored.attributes:
        if one.single and (kept := {row.name: row.name for row in one.groups if is_non_answer(key_of(row.name))}):
            changes["recode"][one.name] = kept | settings.recode.get(one.name, {})
    return changes


def check(stored: Audit, fresh: Audit) -> Verification:
    was, now = stored.provenance, fresh.provenance
    counts_only = was.migrated_from is not None
    dumps = [
        one.model_dump(mode="json", include=_COUNTS if counts_only else None, exclude={"provenance"})
        for one in (stored, fresh)
    ]
    # Earlier rules put ordered categories in another order.
    for attribute in (one for dump in dumps for one in dump["attributes"] if counts_only):
        attribute["groups"].sort(key=lambda group: group["name"])
    differences = list(_differences("", *dumps))
    notes = list(_changed_conclusions(stored, fresh)) if counts_only else []
    if was.people_sha256 != now.people_sha256:
        differences.insert(0, "the data: its people, scores or outcomes are not the ones that were audited")
    if was.file and now.file and was.data_sha256 != now.data_sha256:
        notes.append(f"The file's bytes are not those audited: SHA-256 {now.data_sha256}, not {was.data_sha256}.")
    if was.version != now.version:
        notes.append(f"The audit was made by fairreport version {json.dumps(was.version)}; this is {now.version}.")
    return Verification(tuple(differences), tuple(notes), counts_only)


def _changed_conclusions(stored: Audit, fresh: Audit) -> Iterator[str]:
    yield f"It was made under the rules of format {stored.provenance.migrated_from}, so only its counts are compared."
    for what, was, now in [
        ("verdict", stored.verdict, fresh.verdict),
        ("recommendation", stored.recommendation.action, fresh.recommendation.action),
    ]:
        if was != now:
            yield f"Today's rules would change its {what} from {was} to {now}. Run the audit again."
    for check in fresh.failed_checks:
        yield f"The check {check.code} was not run then, and would fail today."


def _differences(path: str, stored: Any, fresh: Any) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from _differences(f"{path}.{key}".lstrip("."), stored.get(key), fresh.get(key))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for place, (one, other) in enumerate(zip(stored, fresh, strict=True)):
            name = one.get("name") or one.get("group") if isinstance(one, dict) else None
            yield from _differences(f"{path}[{_brief(name) if name else place}]", one, other)
    elif isinstance(stored, float) and isinstance(fresh, float):
        if not math.isclose(stored, fresh, rel_tol=_CLOSE, abs_tol=_CLOSE):
            yield f"{path}: stored {stored!r}, recomputed {fresh!r}"
    elif stored != fresh:
        yield f"{path}: stored {_brief(stored)}, recomputed {_brief(fresh)}"


def _brief(value: Any) -> str:
    return f"{len(value)} entries" if isinstance(value, list | dict) else json.dumps(value, ensure_ascii=False)
