"""Does a stored audit match one recomputed from the data?"""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairreport.analysis.fingerprint import people_sha256
from fairreport.analysis.study import Study, study_of, without_people
from fairreport.analysis.study.disclosure.people import too_few_to_pool, until_none, without_scores
from fairreport.analysis.study.grouping import by_column
from fairreport.analysis.tables import build_attribute, table_of
from fairreport.inputs.reading import Reading
from fairreport.inputs.text import is_non_answer, key_of
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.settings import Settings

_CLOSE = 1e-9
# What no change of rules can alter.
_GROUP_COUNTS: dict[str, Any] = {
    **dict.fromkeys(("name", "suppressed", "n", "selected", "confusion", "unknown_outcomes"), True),
    "rates": {"selection_rate", "ppv", "npv"},
    "mean_amount": {"value"},
    "amounts": {"exposure": True, "known": True, "mean_actual": {"value"}},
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


def check(stored: Audit, fresh: Audit, reading: Reading) -> Verification:
    was, now = stored.provenance, fresh.provenance
    counts_only, people = was.migrated_from is not None, now.people_sha256
    if counts_only:
        study = _as_shown_then(reading, fresh.settings)
        differences, people = list(_count_differences(stored, study)), people_sha256(study)
    else:
        differences = list(
            _differences("", *(one.model_dump(mode="json", exclude={"provenance"}) for one in (stored, fresh)))
        )
    notes = list(_changed_conclusions(stored, fresh)) if counts_only else []
    if was.people_sha256 != people:
        differences.insert(0, "the data: its people, scores or outcomes are not the ones that were audited")
    if was.file and now.file and was.data_sha256 != now.data_sha256:
        notes.append(f"The file's bytes are not those audited: SHA-256 {now.data_sha256}, not {was.data_sha256}.")
    if was.version != now.version:
        notes.append(f"The audit was made by fairreport version {json.dumps(was.version)}; this is {now.version}.")
    return Verification(tuple(differences), tuple(notes), counts_only)


def _as_shown_then(reading: Reading, settings: Settings) -> Study:
    """Format 1 set fewer people aside, and left other scores out, so its counts are of other people than today's."""
    # It took each record of a person who repeats for a person.
    tally = replace(reading.tally, rows=None, heads=None)
    aside = until_none(too_few_to_pool, tally, settings)
    tally, rows = without_people(tally, aside, reading.rows, settings)
    for column in settings.groups if len(settings.groups) > 1 else ():
        grouping = by_column(tally, column, settings.min_drawn)
        undrawn = np.append(grouping.suppressed, True)[grouping.group_of]
        if tally.count[undrawn].sum() < settings.min_group:
            tally = without_scores(tally, undrawn)
    return study_of(replace(reading, tally=tally, rows=rows), settings)


def _count_differences(stored: Audit, study: Study) -> Iterator[str]:
    """A cut-off by rank was stored unrounded. The counts show whether it gives the same decisions."""

    def counts(source: Audit | Study, attributes: Iterable[Attribute]) -> dict[str, Any]:
        cutoff = None if isinstance(source.settings.threshold, str) else source.cutoff
        shown = [
            {
                "name": one.name,
                "missing": one.missing,
                "groups": [
                    group.model_dump(mode="json", include=_GROUP_COUNTS)
                    for group in sorted(one.groups, key=lambda group: group.name)
                    if (one.name, group.name) in listed
                ],
            }
            for one in attributes
            if one.single or any(name == one.name for name, _ in listed)
        ]
        rows = source.rows.model_dump(mode="json", include={"read", "used", "excluded"})
        return {"cutoff": cutoff and cutoff.model_dump(mode="json"), "rows": rows, "attributes": shown}

    listed = {(one.name, group.name) for one in stored.attributes for group in one.groups if group.n}
    fresh = (build_attribute(table_of(study, grouping)) for grouping in study.groupings)
    return _differences("", counts(stored, stored.attributes), counts(study, fresh))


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
