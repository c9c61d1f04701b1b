"""From a table's rows to the people who are audited: counts, totals, `--where` and repeats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.filters import Filter, apply_filter
from fairreport.inputs.clean.identifiers import read_ids
from fairreport.inputs.clean.labels import Labels, check_two_groups, read_labels, resolve_name
from fairreport.inputs.clean.lost import Lost, count_lost, vanished_groups
from fairreport.inputs.clean.repeated_people import check_repeated_people
from fairreport.inputs.clean.stray_rows import drop_empty_rows, find_totals
from fairreport.inputs.table import Table, in_threads
from fairreport.limits import MOST_GROUPS, MOST_STRATA
from fairreport.settings import Config
from fairreport.stats import Array

_MOST_PEOPLE = 10**12


def columns_named(config: Config, *others: str | None) -> list[str]:
    """The columns that choosing and labelling the people needs, and any others."""
    filtered = [Filter.parse(text).column for text in config.where]
    names = [*config.groups, *config.within, *others, *filtered, config.count, config.id]
    return list(dict.fromkeys(name for name in names if name is not None))


def choose_people(table: Table, config: Config, yes_no: Sequence[str | None]) -> Cleaner:
    """`yes_no` are the outcome and decision, where they hold labels and not numbers."""
    if not table.size:
        raise InputError("The table has no rows.")
    labels = [*config.groups, *config.within, *filter(None, yes_no)]
    columns = {id(column): column for name in labels if (column := table.columns[name]).numeric is None}
    in_threads(lambda column: column.distinct, list(columns.values()), table.size)
    cleaner = Cleaner(table, config.decimal, config.recode, config.missing, config.count)
    ledger = cleaner.ledger
    drop_empty_rows(cleaner, labels)
    totals = find_totals(cleaner, config.groups, labels)
    if totals is not None:
        # It holds no people, so it counts once, whatever its own count says.
        ledger.exclude(totals, "a totals row")
    if config.count:
        ledger.people = _counts(cleaner, config.count)
        ledger.drop(ledger.people == 0)
    if not ledger.used:
        raise InputError("The table has no people in it: every row is empty, a total, or has a count of 0.")
    for text in config.where:
        apply_filter(cleaner, Filter.parse(text))
    if config.id:
        _handle_repeats(cleaner, config.id, config.repeats)
    return cleaner


def _counts(cleaner: Cleaner, name: str) -> Array:
    counts = cleaner.numbers(name)
    cleaner.refuse_any(name, np.isnan(counts), "but --count needs a number of people in every row. Fill it in.")
    with np.errstate(invalid="ignore"):
        faulty = (counts < 0) | (counts % 1 != 0) | (counts > _MOST_PEOPLE)
    cleaner.refuse_any(name, faulty, "but a --count is a whole number of people, 0 or more. Weights are not supported.")
    people = np.where(faulty, 0, counts).astype(np.int64)
    return people if cleaner.table.count_factor is None else people * cleaner.table.count_factor


def _handle_repeats(cleaner: Cleaner, name: str, repeats: str | None) -> None:
    ledger = cleaner.ledger
    ids, known = read_ids(cleaner, cleaner.table.columns[name])
    rows = np.flatnonzero(ledger.among_kept(known))
    if cleaner.table.times is not None:
        rows = np.repeat(rows, np.minimum(cleaner.table.times[rows], 2))
    repeated = rows[pd.Series(ids[rows]).duplicated("last" if repeats == "last" else "first").to_numpy()]
    if not len(repeated):
        return
    if repeats is None:
        first, second = (cleaner.table.locate(int(row)) for row in rows[ids[rows] == ids[repeated[0]]][:2])
        raise repeats_error(name, len(repeated), f" (first at {first} and {second})" if first else "")
    if repeats == "keep":
        cleaner.note("other", name, REPEATS_KEPT)
    else:
        ledger.exclude(np.isin(np.arange(ledger.size), repeated), "a repeat of the same person")


REPEATS_KEPT = "Some people have several rows, and all were kept: the figures count records, not people."


def repeats_error(name: str, count: int, place: str = "") -> InputError:
    return InputError(
        f"The ids in {shown(name)} repeat in {count:,} row{'s' * (count != 1)}{place}, so the intervals would be too "
        "narrow. Use --repeats first or --repeats last for one row a person, or --repeats keep to audit records."
    )


def label_people(cleaner: Cleaner, config: Config) -> tuple[dict[str, Labels], dict[str, str], dict[str, Lost]]:
    """The kept rows' groups and strata, the `--reference` groups as the data spells them, and who was lost."""
    labels, lost, reasons = {}, {}, list(cleaner.ledger.lost)
    for column in (*config.groups, *config.within):
        is_group = column in config.groups
        labels[column] = read_labels(cleaner, column, config.bins.get(column), MOST_GROUPS if is_group else MOST_STRATA)
        if is_group:
            names = labels[column].names
            if reasons:
                lost[column] = count_lost(cleaner, column, config.bins.get(column), names)
            check_two_groups(column, names, vanished_groups(lost.get(column, {}), names, reasons))
        elif not labels[column].names:
            raise InputError(f"The column {shown(column)} is blank in every row that is audited. Check --within.")
    reference = {
        column: resolve_name("--reference", column, wanted, labels[column].names)
        for column, wanted in config.reference.items()
    }
    check_repeated_people(cleaner, [labels[column] for column in config.groups])
    return labels, reference, lost


def origin_of(cleaner: Cleaner) -> dict[str, Any]:
    """The fields that every result of reading has."""
    table = cleaner.table
    return {
        "rows": cleaner.ledger.rows(),
        "notes": tuple(cleaner.notes),
        "file": table.file,
        "file_sha256": table.sha256(),
        "encoding": table.encoding,
    }
