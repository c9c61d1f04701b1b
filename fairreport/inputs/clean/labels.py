"""Groups and strata: one name for each, however it was typed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import BLANKS, MAYBE_BLANKS, is_non_answer, key_of, text_of, tidy
from fairreport.limits import check_lengths
from fairreport.stats import Array

# Merging spellings cannot bring more than this many for each allowed group under the limit.
_SPELLINGS_A_GROUP = 25


@dataclass(frozen=True)
class Labels:
    """A kept row's place in `names` is `lookup[raw[row]]`, or UNKNOWN."""

    names: tuple[str, ...]
    lookup: Array
    raw: Array

    def categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.lookup[self.raw], list(self.names))


def read_labels(cleaner: Cleaner, name: str, edges: Sequence[float] | None, most: int | None) -> Labels:
    """For the rows that are still in. `most` is the limit on the number of names."""
    if edges:
        return band_labels(cleaner, cleaner.numbers(name), edges)
    return named_labels(cleaner, name, most, is_attribute=True)


def band_names(edges: Sequence[float]) -> list[str]:
    texts = [text_of(float(edge)) for edge in edges]
    return [f"under {texts[0]}", *(f"{a} to under {b}" for a, b in pairwise(texts)), f"{texts[-1]} and over"]


def band_labels(cleaner: Cleaner, values: Array, edges: Sequence[float]) -> Labels:
    names = band_names(edges)
    raw = np.zeros(len(values), np.min_scalar_type(len(names)))
    for edge in np.array(edges, values.dtype):
        raw += values >= edge
    raw[np.isnan(values)] = len(names)
    present = np.flatnonzero(cleaner.ledger.people_by(raw, len(names) + 1)[:-1])
    lookup = np.full(len(names) + 1, UNKNOWN, np.int32)
    lookup[present] = range(len(present))
    return Labels(tuple(names[band] for band in present), lookup, cleaner.ledger.take(raw))


def named_labels(cleaner: Cleaner, name: str, most: int | None, *, is_attribute: bool) -> Labels:
    """A non-answer is no group, but it is a fair level of a feature."""
    distinct, recoding = cleaner.table.columns[name].distinct, cleaner.recoding(name)
    people = cleaner.ledger.people_by(distinct.codes, len(distinct.texts))
    present = np.flatnonzero(people)
    if most is not None and len(present) > most * _SPELLINGS_A_GROUP + len(recoding):
        raise _too_many(name, len(present), most)
    chosen = {key_of(new): tidy(new) for new in recoding.values() if tidy(new)}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    typed: dict[tuple[str, str], set[str]] = defaultdict(set)
    keys = []
    for text, count in zip(distinct.texts.take(present).to_pylist(), people[present].tolist(), strict=True):
        key, fate = _fate(key_of(text), recoding, chosen, cleaner.missing, is_attribute)
        keys.append(key)
        typed[fate, key].add(text)
        if key:
            spellings[key][tidy(text)] += count
    if most is not None and len(spellings) > most:
        raise _too_many(name, len(spellings), most)
    names = {key: chosen.get(key) or _commonest(counts) for key, counts in spellings.items()}
    check_lengths(names.values() if most else (), f"The column {shown(name)}")
    ordered = sorted(names, key=names.__getitem__)
    places = {key: place for place, key in enumerate(ordered)}
    lookup = np.full(len(people), UNKNOWN, np.int32)
    lookup[present] = [places.get(key, UNKNOWN) for key in keys]
    if is_attribute:
        _note_fates(cleaner, name, typed, names)
    return Labels(tuple(names[key] for key in ordered), lookup, cleaner.ledger.take(distinct.codes))


def _fate(
    key: str, recoding: dict[str, str], chosen: dict[str, str], missing: set[str], is_attribute: bool
) -> tuple[str, str]:
    """The key of a value's group, "" for none, and the code of the note that says why."""
    if key in recoding:
        new = key_of(recoding[key])
        return new, "recoded" if new else "non_answers"
    if key not in chosen and (key in BLANKS or key in missing or (is_attribute and is_non_answer(key))):
        return "", "non_answers"
    return key, "may_mean_missing" if key in MAYBE_BLANKS and key not in chosen else "merged"


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda spelling: (-counts[spelling], spelling))


def _note_fates(cleaner: Cleaner, column: str, typed: dict[tuple[str, str], set[str]], names: dict[str, str]) -> None:
    for (fate, key), texts in sorted(typed.items()):
        if fate == "recoded":
            cleaner.note(fate, column, names[key], map(tidy, texts))
        elif fate == "non_answers":
            if words := {tidy(text) for text in texts} - {""}:
                cleaner.note(fate, column, values=words)
        elif len(texts) > 1:
            cleaner.note("merged", column, names[key], texts - {names[key]})
    if doubtful := [names[key] for fate, key in typed if fate == "may_mean_missing"]:
        cleaner.note("may_mean_missing", column, values=doubtful)


def _too_many(name: str, count: int, most: int) -> InputError:
    return InputError(
        f"The column {shown(name)} has {count:,} different values, and the limit is {most:,}. If it holds numbers, "
        f"band them with --bins, as in --bins {shown(name + '=25,45')}; otherwise combine values with [recode]."
    )


def check_two_groups(column: str, names: Sequence[str], cause: str | None) -> None:
    if len(names) < 2:
        held = f"only one group, {shown(names[0])}" if names else "no recorded group"
        raise InputError(
            f"Among the rows that are audited, the column {shown(column)} has {held}, so there is nothing to "
            f"compare. {cause or 'Check --group, --where and --bins.'}"
        )


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that is the same apart from case, spacing and Unicode form."""
    key = key_of(wanted)
    return next((name for name in names if key_of(name) == key), None)


def resolve_name(setting: str, column: str, wanted: str, names: Sequence[str]) -> str:
    if (found := match_name(wanted, names)) is None:
        raise InputError(
            f"{setting}: the column {shown(column)} has no group {shown(wanted)}. {nearest(wanted, names)}"
        )
    return found
