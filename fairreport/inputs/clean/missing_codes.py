"""Refuse a bare `--missing` code that is a group in one column and an ordinary number in another."""

from collections.abc import Sequence

import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.number_column import NumberColumn
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.text import key_of


def codes_among_groups(reader: Reader, labels: Sequence[str]) -> dict[str, str]:
    """Each bare code that someone has as a group or stratum, with the first such column."""
    found: dict[str, str] = {}
    for name in reversed(labels):
        found |= {code: name for code in reader.cell_rules.bare_codes if _occurs(reader, name, code)}
    return found


def _occurs(reader: Reader, name: str, code: str) -> bool:
    keys = reader.rules(name).keys_of(code) - set(reader.rules(name).recoding)
    rows = reader.rows_where(name, "", lambda text: key_of(text) in keys)
    return bool(reader.ledger.people_in(rows))


def check_missing_codes(
    reader: Reader, in_groups: dict[str, str], labels: Sequence[str], yes_no: Sequence[str]
) -> None:
    """`in_groups` comes from `codes_among_groups`. Any other watched column that holds numbers is checked."""
    for code, group in in_groups.items():
        for name, column in reader.watched.items():
            if isinstance(column, NumberColumn):
                if code in column.coded and reader.ledger.people_in(column.coded[code]):
                    check_code(code, group, name, column.rules.missing_numbers[code], *column.span(reader.ledger.kept))
            elif name in yes_no and name not in labels and key_of(code) in ("0", "1") and _occurs(reader, name, code):
                check_code(code, group, name, 0, 0, 1)


def check_code(code: str, group: str, name: str, number: float, low: float, high: float) -> None:
    """A number is ordinary among the column's others, or just beyond them: 9 after 1 to 8, but not -1 or 999."""
    margin = (high - low) / 4
    if np.isfinite(number) and low - margin <= number <= high + margin and not number < 0 <= low:
        raise InputError(
            f"--missing {shown(code)} is ambiguous: it is a value of {shown(group)}, and an ordinary number in "
            f"{shown(name)}. Name each column in which it means 'not recorded': --missing {shown(f'{group}={code}')}."
        )
