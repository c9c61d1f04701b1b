"""Does a stored audit match one recomputed from the data?"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fairreport.results.audit import Audit

_CLOSE = 1e-9


@dataclass(frozen=True)
class Verification:
    """`differences` make it fail. `notes` do not: another version, or another file that holds the same people."""

    differences: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def matches(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.matches


def check(stored: Audit, fresh: Audit) -> Verification:
    was, now = stored.provenance, fresh.provenance
    dumps = (audit.model_dump(mode="json", exclude={"provenance"}) for audit in (stored, fresh))
    differences, notes = list(_differences("", *dumps)), []
    if was.people_sha256 != now.people_sha256:
        differences.insert(0, "the data: its people, scores or outcomes are not the ones that were audited")
    if was.file and now.file and was.data_sha256 != now.data_sha256:
        notes.append(f"The file's bytes are not those audited: SHA-256 {now.data_sha256}, not {was.data_sha256}.")
    if was.version != now.version:
        notes.append(f"The audit was made by fairreport version {json.dumps(was.version)}; this is {now.version}.")
    return Verification(tuple(differences), tuple(notes))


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
