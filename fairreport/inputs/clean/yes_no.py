"""Outcomes and decisions: which values mean yes, and which no."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

import numpy as np

from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs.clean.labels import Coding
from fairreport.inputs.clean.reader import Reader, all_blank
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import BLANKS, MAYBE_BLANKS, key_of, tidy
from fairreport.limits import check_lengths
from fairreport.settings import Settings
from fairreport.stats import Array

Role = Literal["outcome", "decision"]

_MEANINGS = dict.fromkeys(("true", "yes", "y", "1.000", "ja", "wahr", "oui", "vrai"), "1")
_MEANINGS |= dict.fromkeys(("false", "no", "n", "0.000", "nein", "falsch", "non", "faux"), "0")
# Fewer words than for a group: "Declined" and "No response" are things that happen to an application.
_NOT_KNOWN = frozenset(("unknown", "unk", "notknown", "missing", "notrecorded", "nodata", "notavailable"))
_MOST_VALUES = 200
_FOR_COUNTS = {
    "decision": "name the column with --positives in place of --decision",
    "outcome": "give each outcome a row of its own, since a row's people all share its outcome",
}


def meaning_of(key: str) -> str:
    """One key for all the ways to say yes, and one for no."""
    return _MEANINGS.get(key, key)


@dataclass(frozen=True)
class YesNo:
    """A column's coding as 1, 0 or UNKNOWN, and the spellings that were read as yes and as no.

    stages: for a funnel, the same column's coding as places among its stages, of which the last is yes.
    """

    column: str
    coding: Coding
    yes: tuple[str, ...]
    no: tuple[str, ...]
    stages: Coding | None = None


def read_decision(reader: Reader, settings: Settings) -> YesNo:
    name = str(settings.decision)
    if settings.stages:
        return _read_stages(reader, name, settings.stages)
    return read_yes_no(reader, name, "decision", settings.decision_positive, settings.decision_negative)


def _answers(reader: Reader, name: str, role: Role) -> tuple[Array, list[str], list[str]]:
    """The places of the values that people still have, their spellings, and their keys."""
    distinct, recoding = reader.values(name), reader.rules(name).recoding
    present = np.flatnonzero(reader.ledger.people_by(distinct))
    if len(present) > _MOST_VALUES:
        _refuse_numbers(reader, name, role)
        raise InputError(f"The column {shown(name)} has {len(present):,} different values, so it is no --{role}.")
    spellings = [tidy(recoding.get(key_of(text), text)) for text in distinct.texts.take(present).to_pylist()]
    check_lengths(spellings, f"The column {shown(name)}")
    return present, spellings, [meaning_of(key_of(spelling)) for spelling in spellings]


def _read_stages(reader: Reader, name: str, stages: Sequence[str]) -> YesNo:
    distinct, missing = reader.values(name), reader.rules(name).missing_keys
    present, spellings, keys = _answers(reader, name, "decision")
    places = {meaning_of(key_of(stage)): place for place, stage in enumerate(stages)}
    if len(places) < len(stages) or "" in places:
        raise InputError(f"--stage has a blank, or names one stage twice, in {listed(stages, len(stages))}.")
    unlisted = np.array([key not in places for key in keys])
    stray = unlisted & [not _is_unknown(key, set(keys), missing) for key in keys]
    values = np.array(spellings, object)
    if stray.any():
        place = reader.example(name, distinct.where(np.isin(np.arange(len(distinct.texts)), present[stray])))[1]
        raise InputError(
            f"The column {shown(name)} holds {listed(sorted(set(values[stray])))}, which --stage does not list"
            f"{f' (first at {place})' * bool(place)}. List every stage, in order. Use [recode] to turn a value such as "
            "'Rejected at interview' into the stage that was reached. Leave out only people who withdrew, with --where."
        )
    lookup = np.full(len(distinct.texts), UNKNOWN, np.int8)
    lookup[present] = [places.get(key, UNKNOWN) for key in keys]
    if (lookup == UNKNOWN).all():
        raise all_blank(name, "--decision")
    if lookup.max() < len(stages) - 1:
        raise InputError(
            f"Nobody in the column {shown(name)} reached {shown(stages[-1])}, the last --stage. "
            f"End the stages at {shown(stages[lookup.max()])}, the furthest that anyone did."
        )
    if words := set(values[unlisted]) - {""}:
        reader.note("non_answers", name, values=words)
    reached = np.where(lookup == UNKNOWN, lookup, lookup == len(stages) - 1)
    return YesNo(name, Coding(distinct, reached), (stages[-1],), (), Coding(distinct, lookup, tuple(stages)))


def read_yes_no(reader: Reader, name: str, role: Role, positive: Sequence[str], negative: Sequence[str]) -> YesNo:
    """For the rows that are still in."""
    distinct, missing = reader.values(name), reader.rules(name).missing_keys
    present, spellings, keys = _answers(reader, name, role)
    yes, no = ({meaning_of(key_of(value)) for value in values} for values in (positive, negative))
    if yes & no:
        raise InputError(f"--{role}-positive and --{role}-negative name the same value. Name it in one of them.")
    found = {key for key in keys if key in yes | no or not _is_unknown(key, set(keys), missing)}
    spelled = dict(sorted(zip(keys, spellings, strict=True), reverse=True))
    if not found:
        raise all_blank(name, f"--{role}")
    if not yes and not no and found <= {"0", "1"}:
        yes, no = {"1"}, {"0"}
    elif bool(yes) != bool(no) and len(found) <= 2:
        _check_named_values(reader, name, role, positive or negative, found)
        yes, no = (yes, found - yes) if yes else (found - no, no)
    if unassigned := found - yes - no:
        if not yes and not no and len(found) > 2:
            _refuse_numbers(reader, name, role, {spelled[key] for key in found - {"0", "1"}})
        odd = [at for at, key in zip(present, keys, strict=True) if key in unassigned - {"0", "1"}]
        place = reader.example(name, distinct.where(np.isin(np.arange(len(distinct.texts)), odd)))[1] if odd else ""
        values = sorted(spelled[key] for key in unassigned)
        _refuse_unassigned(name, role, values, bool(yes or no), place, bool(reader.cell_rules.count))
    lookup = np.full(len(distinct.texts), UNKNOWN, np.int8)
    lookup[present] = [1 if key in yes else 0 if key in no else UNKNOWN for key in keys]
    unknown = {key: spelled[key] for key in set(keys) - found}
    if role == "decision" and not found & no and (doubtful := sorted(unknown.keys() - missing)):
        raise InputError(
            f"The column {shown(name)} holds only positive decisions and blanks. A blank is never read as no: "
            f"fill those cells in, or say so with --decision-negative {shown(unknown[doubtful[0]])}."
        )
    if words := set(unknown.values()) - {""}:
        reader.note("non_answers", name, values=words)
    sides = [tuple(sorted({s for s, key in zip(spellings, keys, strict=True) if key in side})) for side in (yes, no)]
    return YesNo(name, Coding(distinct, lookup), sides[0], sides[1])


def _is_unknown(key: str, keys: set[str], missing: set[str]) -> bool:
    if key in BLANKS or key in missing:
        return True
    if key in ("none", "nil"):
        # Beside one other value, as in None and Arrest, it is an answer.
        return {"0", "1"} <= keys
    return key in MAYBE_BLANKS or key in _NOT_KNOWN


def _check_named_values(reader: Reader, name: str, role: Role, named: Sequence[str], found: set[str]) -> None:
    """A mistyped value would make everyone a no."""
    texts = reader.values(name).texts[:10_000].to_pylist()
    spellings = {tidy(text) for text in (*texts, *reader.rules(name).recoding.values())}
    keys = {meaning_of(key_of(spelling)) for spelling in spellings}
    for value in named:
        key = meaning_of(key_of(value))
        is_yes_or_no = found | {key} <= {"0", "1"}
        if not is_yes_or_no and (key not in keys or (key not in found and len(found) == 2)):
            choices = sorted(spelling for spelling in spellings if meaning_of(key_of(spelling)) in found)
            raise InputError(
                f"No {role} in the column {shown(name)} is {shown(value)}. {nearest(value, choices)} "
                f"Correct --{role}-positive or --{role}-negative."
            )


def _refuse_numbers(reader: Reader, name: str, role: Role, odd: set[str] | None = None) -> None:
    """Fractions, or a great many numbers, are scores or amounts."""
    distinct = reader.values(name)
    numbers = reader.rules(name).numbers(distinct.texts.filter(reader.ledger.people_by(distinct) > 0))
    values = numbers.values[np.isfinite(numbers.values)]
    if not numbers.words.any() and len(values) and (odd is None or (len(odd) > 1 and (values % 1).any())):
        raise InputError(_not_yes_or_no(name, role, f"numbers from {values.min():g} to {values.max():g}"))


def _not_yes_or_no(name: str, role: Role, held: str) -> str:
    if role == "decision":
        return (
            f"The column {shown(name)} holds {held}. These look like scores, not decisions: "
            "give the column as --score, with a --threshold."
        )
    return (
        f"The column {shown(name)} holds {held}, but the outcome of a decision is yes or no. "
        "To audit a quantity against its outcome, use --amount."
    )


def _refuse_unassigned(
    name: str, role: Role, values: list[str], some_named: bool, place: str, counted: bool
) -> NoReturn:
    if not some_named and all("." in value and value.replace(".", "", 1).isdigit() for value in values):
        raise InputError(_not_yes_or_no(name, role, listed(values)))
    where = f" (first at {place})" if place and (some_named or len(values) > 2) else ""
    way_out = "leave rows out with --where, or name a value that means 'not known' with --missing"
    if some_named:
        raise InputError(
            f"In the column {shown(name)}, {listed(values)} {'is' if len(values) == 1 else 'are'} unassigned{where}. "
            f"Name each with --{role}-positive or --{role}-negative, {way_out}."
        )
    rest = f", and the rest with --{role}-negative; or {way_out}" if len(values) > 2 else ""
    hint = f" If these are numbers of people, {_FOR_COUNTS[role]}." * (counted and all(map(str.isdigit, values)))
    raise InputError(
        f"The column {shown(name)} holds {listed(values)}{where}. "
        f"Say which is the positive {role} with --{role}-positive{rest}.{hint}"
    )
