"""Rows that stand for several people: `count`, and `positives`, how many of them got the positive decision."""

import narwhals as nw
import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.number_column import NumberColumn
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.scan import every, unless
from fairreport.settings import Config
from fairreport.stats import Array

_MOST_PEOPLE = 10**12
# Counts of those beyond a median may be this far over a half, as when ties or a wider sample's median were used.
_NEAR_HALF = 0.1


def count_flags(column: NumberColumn) -> tuple[nw.Expr, nw.Expr]:
    """The rows whose number is 0, and those whose number cannot be of people."""
    count = column.value.clip(-1.0, float(_MOST_PEOPLE))
    not_people = (count < 0) | (count.floor() != column.value)
    return column.flag("zero", column.value == 0), column.flag("not_people", not_people)


def count_people(reader: Reader, name: str, positives: str | None) -> None:
    whole = "but a --count is a whole number of people, 0 or more. For sampling weights, use --weight."
    reader.refuse_any(name, reader.numbers(name).percent, whole)
    column = reader.checked_numbers(name)
    zero, not_people = count_flags(column)
    reader.refuse_any(name, column.blank, "but --count needs a number of people in every row. Fill it in.")
    reader.refuse_any(name, not_people, whole)
    if positives:
        _refuse_excess(reader, positives, name, zero)
    reader.ledger.drop(zero)
    reader.ledger.count = column.name


def check_positives(reader: Reader, config: Config) -> None:
    name, count = str(config.positives), str(config.count)
    rate = f"but --positives is a number of people, not a rate. Multiply each rate by its row's {shown(count)}."
    reader.refuse_any(name, reader.numbers(name).percent, rate)
    column = reader.checked_numbers(name)
    way_out = f"Write 0 for nobody, or leave such rows out with --where {shown(name + '>=0')}."
    reader.refuse_any(name, column.blank, f"but --positives needs a number of people in every row. {way_out}")
    not_people = count_flags(column)[1]
    if reader.ledger.people_in(not_people):
        negative = column.flag("negative", column.value < 0)
        reader.refuse_any(name, negative, f"but a number of people cannot be negative. {way_out}")
        reader.refuse_any(name, every(not_people, unless(_excess(reader, name, count))), rate)
    _refuse_excess(reader, name, count, reader.ledger.kept)
    if side := config.counted_beyond_median:
        _check_halves(reader, name, side)


def _excess(reader: Reader, name: str, count: str) -> nw.Expr:
    column = reader.numbers(name)
    return column.flag("excess", column.value > reader.numbers(count).value)


def _refuse_excess(reader: Reader, name: str, count: str, among: nw.Expr) -> None:
    if reader.ledger.people_in(rows := every(among, _excess(reader, name, count))):
        reader.refuse_any(
            name,
            rows,
            f"but that row has only {shown(reader.example(count, rows)[0])} in {shown(count)}. --count is everyone "
            "who was assessed, and --positives is how many of them got the positive decision, as a number of people.",
        )


def _check_halves(reader: Reader, name: str, side: str) -> None:
    """At most half of any sample is beyond its median, and fewer only as far as people tie with it."""
    beyond, people = int(positives_by_row(reader, name).sum()), reader.ledger.used
    if beyond > (0.5 + _NEAR_HALF) * people + 0.5:
        raise InputError(
            f"The column {shown(name)} counts {beyond:,} of {people:,} people, but at most half can be {side} the "
            "median. If these are people who passed or were selected, leave out --threshold. If it is a wider "
            "sample's median, audit that whole sample."
        )
    if 2 * beyond > people + 1:
        reader.note("over_half", name)
    elif beyond < (0.5 - _NEAR_HALF) * people - 0.5:
        reader.note("far_under_half", name)


def positives_by_row(reader: Reader, name: str) -> Array:
    """For each row of the summary, how many of the people still in got the positive decision."""
    return np.where(reader.ledger.people() > 0, reader.scan.totals(reader.numbers(name).name), 0).astype(np.int64)


def split(people: Array, positives: Array) -> tuple[Array, Array, Array]:
    """The long form, with a row for each decision that somebody got: its source row, its count and its decision."""
    counts = np.column_stack([people - positives, positives])
    rows, decisions = np.nonzero(counts)
    return rows, counts[rows, decisions], decisions.astype(np.int8)
