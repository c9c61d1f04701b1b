"""How a set of audits are related: their names, their order, and where their data or settings differ."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any

from fairreport.errors import InputError
from fairreport.results.audit import Audit
from fairreport.results.comparison import Difference, Relation
from fairreport.results.tables import Group
from fairreport.settings import Presentation, Settings
from fairreport.settings.presentation import ModelDetails, last_day

_MODEL_OUTPUT = ("score", "decision", "positives", "amount")
# Audits that differ by no more than this share of their people are still rivals.
_FEW_MISSING = 0.005
_LOST = ("no_score", "no_decision", "no_amount", "too_small")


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


def relation_of(audits: Sequence[Audit], shared: Sequence[str], paired: float = 1.0) -> Relation:
    """Data of different dates is of different people, even where the groups are as large.

    `paired` is the share of the people whom every audit has, if the rows are there to tell.
    """
    periods = [period_of(audit) for audit in audits]
    alike = _alike([_mix(audit, audits, shared) for audit in audits]) or _few_missing(audits, shared)
    if len(set(filter(None, periods))) < 2 and alike and paired >= 1 - _FEW_MISSING:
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
    facts: list[Any] = [audit.rows.used]
    for group in chain(*_groups(audit, audits, shared)):
        facts += _sizes(group, audits)
        if group.amounts and all(other.settings.outcome for other in audits):
            facts.append(f"{group.amounts.mean_actual.value or 0:.6g}")
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:8]


def _few_missing(audits: Sequence[Audit], shared: Sequence[str]) -> bool:
    """Whether a few absent rows or blank outputs account for all that differs. Two samples would differ by more."""
    fullest = max(audits, key=lambda audit: audit.rows.used)
    for audit in audits:
        lost = [sum(one.count for one in each.rows.excluded if one.code in _LOST) for each in (fullest, audit)]
        # Both may have lost the same people, or each its own.
        missing = fullest.rows.used - audit.rows.used + 2 * min(lost)
        for ours, theirs in zip(_groups(fullest, audits, shared), _groups(audit, audits, shared), strict=True):
            sizes = (chain(*(_sizes(group, audits) for group in groups)) for groups in (ours, theirs))
            apart = max(sum(abs(a - b) for a, b in zip(*sizes, strict=True)), fullest.rows.used - audit.rows.used)
            if apart > min(missing, _FEW_MISSING * fullest.rows.used):
                return False
    # Equal counts with unequal outcomes are other people.
    return not _alike([(audit.rows.used, audit.rows.excluded) for audit in audits]) or fullest.kind == "decisions"


def _groups(audit: Audit, audits: Sequence[Audit], shared: Sequence[str]) -> Iterator[list[Group]]:
    """For each single attribute, the groups that every audit shows."""
    for name in (name for name in shared if name in audit.settings.groups):
        everywhere = set.intersection(*({group.name for group in one.attribute(name).shown_groups} for one in audits))
        yield [*map(audit.attribute(name).group, sorted(everywhere))]


def _sizes(group: Group, audits: Sequence[Audit]) -> list[int]:
    """Its people: those with the outcome, those without it, and the rest. An amount's outcome is only known or not."""
    counts, known = group.confusion, [0, 0]
    if all(audit.settings.outcome for audit in audits):
        known = [counts.tp + counts.fn, counts.fp + counts.tn] if counts else [getattr(group.amounts, "known", 0), 0]
    return [*known, (group.n or 0) - sum(known)]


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
