"""Groups and strata: one name for each, however it was typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.arrays import take
from fairreport.inputs.clean.reader import AMBIGUOUS_NUMBER, Reader
from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.scan import Distinct, every, some, unless
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import BLANKS, MAYBE_BLANKS, is_non_answer, key_of, text_of, tidy
from fairreport.limits import check_lengths
from fairreport.results.source import NoteCode
from fairreport.stats import Array

# Merging spellings cannot bring more than this many for each allowed group under the limit.
_SPELLINGS_A_GROUP = 25
# As pandas, Polars and R write a band: (25, 45]
_INTERVAL = re.compile(r"[(\[]([-+]?(?:[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?|inf)), ?\S+[)\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Coding:
    """What each of a column's values means: its place in `names`, or 1 or 0 for yes or no, or UNKNOWN."""

    values: Distinct
    lookup: Array
    names: tuple[str, ...] = ()

    def codes(self, table: pa.Table) -> Array:
        return take(self.lookup, self.values.codes(table))

    def categorical(self, table: pa.Table) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes(table), list(self.names), validate=False)


class Naming:
    """One name for the spellings of each value that people have. `lookup` gives each text's place in `names`.

    A non-answer is no group of an attribute, but it is a fair level of a feature.
    """

    def __init__(
        self, texts: pa.Array, people: Array, rules: ColumnRules, *, is_attribute: bool, order: Sequence[str] = ()
    ) -> None:
        present = np.flatnonzero(people)
        chosen = {key_of(new): tidy(new) for new in rules.recoding.values() if tidy(new)}
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self.typed: dict[tuple[NoteCode, str], set[str]] = defaultdict(set)
        keys = []
        for text, count in zip(texts.take(present).to_pylist(), people[present].tolist(), strict=True):
            key, fate = _fate(key_of(text), rules, chosen, is_attribute)
            keys.append(key)
            self.typed[fate, key].add(text)
            if key:
                spellings[key][tidy(text)] += count
        self.by_key = {key: chosen.get(key) or _commonest(counts) for key, counts in spellings.items()}
        ordered = _in_order(self.by_key, order) if is_attribute else sorted(self.by_key, key=self.by_key.__getitem__)
        places = {key: place for place, key in enumerate(ordered)}
        self.names = tuple(self.by_key[key] for key in ordered)
        self.lookup = np.full(len(people), UNKNOWN, np.min_scalar_type(-len(places) - 2))
        self.lookup[present] = [places.get(key, UNKNOWN) for key in keys]


def _fate(key: str, rules: ColumnRules, chosen: Mapping[str, str], is_attribute: bool) -> tuple[str, NoteCode]:
    """The key of a value's group, "" for none, and the code of the note that says why."""
    if key in rules.recoding:
        new = key_of(rules.recoding[key])
        return new, "recoded" if new else "non_answers"
    if key not in chosen and (key in BLANKS or key in rules.missing_keys or (is_attribute and is_non_answer(key))):
        return "", "non_answers"
    return key, "may_mean_missing" if key in MAYBE_BLANKS and key not in chosen else "merged"


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda spelling: (-counts[spelling], spelling))


def _in_order(names: Mapping[str, str], order: Sequence[str]) -> list[str]:
    """The keys in the column's own order, then bands by their lower edge, then the rest by name."""
    places = {key_of(text): place for place, text in enumerate(order)}

    def rank(key: str) -> tuple[int, float, str]:
        band = _INTERVAL.fullmatch(names[key])
        return places.get(key, len(order)), float(band[1]) if band else np.inf, names[key]

    return sorted(names, key=rank)


def label_key(reader: Reader, name: str, edges: Sequence[float] | None) -> Distinct:
    return reader.numbers(name).bands(edges) if edges else reader.values(name)


def read_labels(reader: Reader, name: str, edges: Sequence[float] | None, most: int | None) -> Coding:
    """For the rows that are still in. `most` is the limit on the number of names."""
    if edges:
        reader.checked_numbers(name)
        return _bands(reader, name, edges, None)
    values, rules = reader.values(name), reader.rules(name)
    if codes := {*rules.recoding, *rules.missing_keys}:
        # The code 9 may be meant for 9.000, if nothing says what that mark is.
        padded = {f"{code}{mark}000" for code in codes for mark in ".,"} - codes
        if (doubtful := values.passing("[.,]000", lambda text: key_of(text) in padded)).any():
            reader.refuse_any(name, values.where(doubtful & rules.numbers(values.texts).ambiguous), AMBIGUOUS_NUMBER)
    people = reader.ledger.people_by(values)
    if most is not None and (size := np.count_nonzero(people)) > most * _SPELLINGS_A_GROUP + len(rules.recoding):
        raise _too_many(name, int(size), most)
    naming = Naming(values.texts, people, rules, is_attribute=True, order=values.order)
    if most is not None and len(naming.names) > most:
        raise _too_many(name, len(naming.names), most)
    check_lengths(naming.names if most else (), f"The column {shown(name)}")
    _note_fates(reader, name, naming)
    return Coding(values, naming.lookup, naming.names)


def band_names(edges: Sequence[float]) -> list[str]:
    texts = [text_of(float(edge)) for edge in edges]
    return [f"under {texts[0]}", *(f"{a} to under {b}" for a, b in pairwise(texts)), f"{texts[-1]} and over"]


def _bands(reader: Reader, name: str, edges: Sequence[float], rows: nw.Expr | None) -> Coding:
    values, names = label_key(reader, name, edges), band_names(edges)
    bands = np.array([int(text or UNKNOWN) for text in values.texts.to_pylist()])
    present = np.unique(bands[(reader.ledger.people_by(values, rows) > 0) & (bands != UNKNOWN)])
    lookup = np.where(np.isin(bands, present), np.searchsorted(present, bands), UNKNOWN).astype(np.int16)
    return Coding(values, lookup, tuple(names[band] for band in present))


def count_lost(
    reader: Reader, name: str, edges: Sequence[float] | None, kept: Sequence[str], among: Array | int = 1
) -> dict[str | None, int]:
    """The people who were lost to a blank, by group, spelled as in `kept`. None stands for no recorded group.

    `among` is a mask over the summary.
    """
    everyone = int((reader.ledger.people(some(*reader.ledger.lost.values())) * among).sum())
    counts = {label: int(count) for label, count in _lost_totals(reader, name, edges, kept, among).items()}
    return {label: count for label, count in [(None, everyone - sum(counts.values())), *counts.items()] if count}


def weigh_lost(reader: Reader, name: str, edges: Sequence[float] | None, kept: Coding, weight: str) -> dict[str, float]:
    """For each group, the mean weight of the people who were lost to a blank, over that of the rest."""
    scan, people = reader.scan, reader.ledger.people()
    each = np.nan_to_num(scan.totals(reader.numbers(weight).name) / scan.sizes, posinf=0).clip(0)
    lost, theirs = (_lost_totals(reader, name, edges, kept.names, one) for one in (1, each))
    rest, own = (np.bincount(kept.codes(scan.summary) + 1, people * one)[1:] for one in (1, each))
    means = zip(kept.names, own / rest, strict=True)
    return {label: theirs[label] / lost[label] / mean for label, mean in means if lost.get(label)}


def _lost_totals(
    reader: Reader, name: str, edges: Sequence[float] | None, kept: Sequence[str], each: Array | float
) -> dict[str, float]:
    """`each` is what one person adds, by row of the summary."""
    ledger, values = reader.ledger, label_key(reader, name, edges)
    rows = some(*ledger.lost.values())
    # A value that would be refused in an audited row is no group here.
    rows = every(rows, unless(reader.numbers(name).faulty)) if edges else rows
    found = (
        _bands(reader, name, edges, rows)
        if edges
        else Naming(values.texts, ledger.people_by(values, rows), reader.rules(name), is_attribute=True)
    )
    groups = found.lookup[values.codes(reader.scan.summary)] + 1
    totals = np.bincount(groups, ledger.people(rows) * each, len(found.names) + 1)[1:].tolist()
    return {match_name(label, kept) or label: total for label, total in zip(found.names, totals, strict=True)}


def _note_fates(reader: Reader, column: str, naming: Naming) -> None:
    names = naming.by_key
    for (fate, key), texts in sorted(naming.typed.items()):
        if fate == "recoded":
            reader.note(fate, column, names[key], map(tidy, texts))
        elif fate == "non_answers":
            if words := {tidy(text) for text in texts} - {""}:
                reader.note(fate, column, values=words)
        elif len(texts) > 1:
            reader.note("merged", column, names[key], texts - {names[key]})
    if doubtful := [names[key] for fate, key in naming.typed if fate == "may_mean_missing"]:
        reader.note("may_mean_missing", column, values=doubtful)


def _too_many(name: str, count: int, most: int) -> InputError:
    return InputError(
        f"The column {shown(name)} has {count:,} different values, and the limit is {most:,}. If it holds numbers, "
        f"band them with --bins, as in --bins {shown(name + '=25,45')}; otherwise combine values with [recode]."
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
