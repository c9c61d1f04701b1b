"""People who have several rows, by the ids in the `--id` column, and which of those rows is kept."""

import re
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow.compute as pc

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.dates import SORTABLE_DATE, date_as_digits, offsets_of, parse_dates
from fairreport.inputs.clean.identifiers import ids_in, no_ids
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.clean.yes_no import YesNo, read_decision, read_yes_no
from fairreport.inputs.scan import to_table, unless
from fairreport.inputs.scan.memory import MemoryScan
from fairreport.inputs.text import SPACES
from fairreport.settings import Config

_WAYS_OUT = (
    "--repeats keep to audit every row, with intervals that allow for the repeats. For one row a person, use "
    "--repeats first or --repeats last (by the dates or numbers in --order COLUMN), or --repeats max for their highest."
)
_WAYS_OUT_OF_STAGES = (
    "--repeats max to count each person once, at their furthest stage. Only if each row is a separate application, "
    "use --repeats keep."
)
_NUMBER = r"^([-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?|[0-9]{1,3}([.,][0-9]{3})+)$"
_NO_ORDER = "but --order needs a date or a number in every row. Fill it in, or leave such rows out with --where."
_NOT_A_DATE = "but --order needs dates in every row, or numbers in every row. Write a date as YYYY-MM-DD."


def ways_out(config: Config) -> str:
    return _WAYS_OUT_OF_STAGES if config.stages else _WAYS_OUT


def handle_repeats(reader: Reader, config: Config, others: Sequence[str]) -> None:
    """Among the rows that are still in. `others` are the columns whose values settle the last ties."""
    if config.repeats == "keep":
        return
    scan, name = reader.scan, str(config.id)
    person = ids_in(scan, reader.places[name], reader.rules(name))
    if config.order or config.repeats == "max":
        _keep_highest_ranked(reader, config, person, others)
        return
    ids = scan.select(reader.ledger.kept, [f"c{reader.places[name]}"]).select(id=person)
    if config.repeats in ("first", "last"):
        assert isinstance(scan, MemoryScan)
        rows = scan.row_mask(reader.ledger.kept).copy()
        rows[rows] = _is_repeat(ids, config.repeats)
        reader.ledger.exclude(scan.flag("repeat", scan.store("is_repeat", rows)), "repeat")
    elif extra := to_table(ids.drop_nulls().select(extra=nw.len() - nw.col("id").n_unique()))["extra"][0].as_py():
        raise InputError(
            f"The ids in {shown(name)} repeat in {extra:,} row{'s' * (extra != 1)}{_first_pair(reader, ids)}, so the "
            f"intervals would be too narrow. Use {ways_out(config)}"
        )


def _keep_highest_ranked(reader: Reader, config: Config, person: nw.Expr, others: Sequence[str]) -> None:
    """Rank a person's rows on every column that is audited, so that the order of the table cannot matter."""
    measures = _measures(reader, config)
    order = [_order(reader, config.order) * (-1 if config.repeats == "first" else 1)] if config.order else []
    leading, rest = ([*measures, *order], []) if config.repeats == "max" else (order, measures)
    if config.outcome and not config.audits_amounts:
        sides = config.outcome_positive, config.outcome_negative
        rest.append(_yes_first(read_yes_no(reader, config.outcome, "outcome", *sides)))
    rest += [_any_order(reader, name) for name in others if not reader.scan.dtype(reader.places[name]).is_nested()]
    repeat, tied = reader.scan.flag_repeats(reader.ledger.kept, person, leading, rest)
    reader.ledger.exclude(repeat, "repeat")
    if reader.ledger.people_in(tied):
        reader.note("repeats_tied", config.order or config.score or config.decision or config.amount)


def _measures(reader: Reader, config: Config) -> list[nw.Expr]:
    """What is audited, as numbers that rise towards a positive decision or a larger amount. A blank is lowest."""
    measures = []
    if config.decision:
        measures.append(_yes_first(read_decision(reader, config)))
    if name := config.score or config.amount:
        sign = 1 if config.amount or config.high_is_positive else -1
        measures.append((reader.checked_numbers(name).value * sign).fill_null(-np.inf))
    return measures


def _yes_first(answers: YesNo) -> nw.Expr:
    return answers.coding.values.as_numbers((answers.stages or answers.coding).lookup.astype(float))


def _any_order(reader: Reader, name: str) -> nw.Expr:
    """A column in an order that every engine shares, with blanks lowest."""
    place = reader.places[name]
    numbers = reader.scan.plain_numbers(place, None) if reader.scan.dtype(place).is_numeric() else None
    return reader.scan.text(place).fill_null("") if numbers is None else numbers.fill_null(-np.inf)


def _order(reader: Reader, name: str) -> nw.Expr:
    """The `--order` column as numbers that rise with it."""
    scan, place, ledger = reader.scan, reader.places[name], reader.ledger
    if not scan.dtype(place).is_numeric():
        text = scan.text(place).str.strip_chars(SPACES)
        blank = scan.flag("order_blank", text.fill_null("").str.to_lowercase().is_in(no_ids(reader.rules(name))))
        is_number = scan.flag("order_number", text.str.contains(_NUMBER))
        is_sortable = scan.flag("order_sortable", text.str.contains(SORTABLE_DATE))
        reader.refuse_any(name, blank, _NO_ORDER)
        if not reader.rules(name).recoding and 2 * ledger.people_in(is_number) <= ledger.used:
            return _spelled_dates(reader, name) if ledger.people_in(unless(is_sortable)) else date_as_digits(text)
    column = reader.checked_numbers(name)
    reader.refuse_any(name, column.blank, _NO_ORDER)
    return column.value


def _spelled_dates(reader: Reader, name: str) -> nw.Expr:
    """The rank of each date, for those that have to be read in Python."""
    values = reader.values(name)
    present = reader.ledger.people_by(values) > 0
    texts = [
        re.sub(r"^\s*([0-9]{4}-[0-9]{2})\s*$", r"\1-01", text) for text in values.texts.filter(present).to_pylist()
    ]
    dates, doubts = parse_dates(texts)
    for fault, chosen in {_NOT_A_DATE: np.isnat(dates), **doubts}.items():
        faulty = present.copy()
        faulty[present] = chosen
        reader.refuse_any(name, values.where(faulty), fault)
    ranks = np.zeros(len(present))
    ranks[present] = np.unique(dates - offsets_of(texts), return_inverse=True)[1]
    return reader.scan.look_up(values, ranks)


def _is_repeat(ids: Any, keep: str) -> Any:
    codes = ids.to_native()["id"].dictionary_encode().combine_chunks().indices
    return (codes.to_pandas().duplicated(keep) & pc.is_valid(codes).to_pandas()).to_numpy()


def _first_pair(reader: Reader, ids: Any) -> str:
    """Where the first repeat is, if rows have an order."""
    if not isinstance(reader.scan, MemoryScan):
        return ""
    same = (ids["id"] == ids["id"][int(_is_repeat(ids, "first").argmax())]).fill_null(False).to_numpy()
    rows = np.flatnonzero(reader.scan.row_mask(reader.ledger.kept))[same][:2].tolist()
    return f" (first at {' and '.join(map(reader.scan.table.locate, rows))})"
