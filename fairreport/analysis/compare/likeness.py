"""How a set of audits are related: their names, their order, and where their data or settings differ."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from fairreport.errors import InputError
from fairreport.results.audit import Audit
from fairreport.results.comparison import Difference, Relation
from fairreport.settings import Presentation, Settings
from fairreport.settings.presentation import ModelDetails, last_day

_MODEL_OUTPUT = ("score", "decision", "positives", "amount")


def check_comparable(audits: Sequence[Audit], names: Sequence[str] | None) -> None:
    if len(audits) < 2:
        raise InputError(f"A comparison needs two audits or more, and was given {len(audits)}.")
    if names is not None and (isinstance(names, str) or len(names) != len(audits) or not all(map(str, names))):
        raise InputError(f"There are {len(audits)} audits, so give a list of {len(audits)} names, or none.")
    if len({audit.kind for audit in audits}) > 1:
        raise InputError("Some of these audits are of decisions and some of amounts. Compare each kind on its own.")
    if len({(audit.settings.is_score_alone, audit.settings.is_risk) for audit in audits}) > 1:
        raise InputError(
            "A score with no threshold can be compared only with other such scores, all with outcomes or all without."
        )
    if len({audit.settings.positive_is for audit in audits}) > 1:
        raise InputError(
            "In some of these audits a positive decision is a benefit, and in others a harm, so their rates mean "
            "opposite things. Audit each model with the same --positive-is, and the decision read the same way."
        )


def period_of(audit: Audit) -> str | None:
    """It has no words, since it can become a model's name in a report of any language."""
    details = audit.presentation.model
    return _joined(" – ", *dict.fromkeys([details.data_from, details.data_to])) or None


def default_names(audits: Sequence[Audit], fallbacks: Sequence[str | None] | None) -> list[str]:
    """Each audit's name and version, and its period if that is needed to tell it apart; else its fallback or column."""
    columns = [one.score or one.amount or one.decision or one.positives or "" for one in (a.settings for a in audits)]
    spares = [given or column for given, column in zip(fallbacks or columns, columns, strict=True)]
    titles = [_joined(" ", audit.presentation.model.name, audit.presentation.model.version) for audit in audits]
    if _alike(titles):
        titles = [""] * len(audits)
    if not _distinct(titles) and not _alike(periods := [period_of(audit) for audit in audits]):
        titles = [_joined(", ", title, period) for title, period in zip(titles, periods, strict=True)]
    return [
        f"{title} ({spare})" if title and titles.count(title) > 1 else title or spare
        for title, spare in zip(titles, spares, strict=True)
    ]


def made_unique(wanted: Sequence[object]) -> list[str]:
    names: list[str] = []
    for stem in map(str, wanted):
        numbered = (f"{stem} ({number})" for number in count(2))
        names.append(next(name for name in chain([stem], numbered) if name not in names))
    return names


def relation_of(audits: Sequence[Audit], shared: Sequence[str]) -> Relation:
    """Data of different dates is of different people, even where the groups are as large."""
    periods = [period_of(audit) for audit in audits]
    if len(set(filter(None, periods))) < 2 and _alike([_mix(audit, audits, shared) for audit in audits]):
        return "rivals"
    one_model = _alike([audit.presentation.model.name for audit in audits])
    return "periods" if one_model and all(periods) and _distinct(periods) else "different_data"


def in_time_order(audits: Sequence[Audit]) -> list[int]:
    """Oldest first, by the day on which each one's data ends."""
    ends = [last_day(str(audit.presentation.model.data_to or audit.presentation.model.data_from)) for audit in audits]
    return sorted(range(len(audits)), key=ends.__getitem__)


def differences_of(audits: Sequence[Audit], names: Sequence[str], shared: Sequence[str]) -> tuple[Difference, ...]:
    people = [f"{audit.rows.used:,}" for audit in audits]
    data: dict[str, Sequence[Any]] = {"people": people}
    if _alike(people):
        data["mix"] = [_mix(audit, audits, shared) for audit in audits]
    data |= {"file": [audit.provenance.file for audit in audits], "period": [period_of(audit) for audit in audits]}
    keys = [key for key in Settings.model_fields if key not in _MODEL_OUTPUT]
    settings = {key: [getattr(audit.settings, key) for audit in audits] for key in keys}
    return tuple(
        Difference(about=about, name=key, values=dict(zip(names, map(_text, values), strict=True)))
        for about, table in (("data", data), ("settings", settings))
        for key, values in table.items()
        if not _alike([set(value) if isinstance(value, tuple) else value for value in values])
    )


def shared_presentation(audits: Sequence[Audit]) -> Presentation:
    first = audits[0].presentation
    details = {key: value for key, value in first.model if _alike([getattr(a.presentation.model, key) for a in audits])}
    # A signature was given for one audit, and a marking on any of them covers what is made from it.
    marking = _joined("; ", *dict.fromkeys(audit.presentation.marking for audit in audits)) or None
    notes = first.notes if _alike([audit.presentation.notes for audit in audits]) else None
    return first.model_copy(
        update={"model": ModelDetails(**details), "sign_off": (), "marking": marking, "notes": notes}
    )


def _mix(audit: Audit, audits: Sequence[Audit], shared: Sequence[str]) -> str:
    """A fingerprint of what no model can change: the groups' sizes and, if every audit has them, their outcomes."""
    with_outcomes = all(other.settings.outcome for other in audits)
    facts: list[Any] = [audit.rows.used]
    for name in (name for name in shared if name in audit.settings.groups):
        everywhere = set.intersection(*({group.name for group in one.attribute(name).shown_groups} for one in audits))
        for group in map(audit.attribute(name).group, sorted(everywhere)):
            facts.append(group.n)
            if with_outcomes and (counts := group.confusion):
                facts += [counts.tp + counts.fn, counts.fp + counts.tn]
            elif with_outcomes and group.amounts:
                facts += [group.amounts.known, f"{group.amounts.mean_actual.value or 0:.6g}"]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:8]


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_text(item)}" for key, item in value.items()) or None
    if isinstance(value, tuple):
        return _joined(", ", *map(_text, value)) or None
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))


def _alike(values: Sequence[Any]) -> bool:
    return all(value == values[0] for value in values)


def _distinct(values: Sequence[Any]) -> bool:
    return len(set(values)) == len(values)
