"""A table on its way to being people: its columns under the settings' names, the ledger, and the notes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NoReturn

import narwhals as nw

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.ledger import Ledger
from fairreport.inputs.clean.number_column import NumberColumn
from fairreport.inputs.clean.rules import CellRules, ColumnRules
from fairreport.inputs.scan import ALL_ROWS, NO_ROWS, Distinct, Scan, every, to_table
from fairreport.inputs.text import printable, tidy
from fairreport.results.source import Note, NoteCode

NOT_A_NUMBER = "which is not a number. Correct it or, if it means that there is no value, name it with --missing."
AMBIGUOUS_NUMBER = (
    "which could be a number in the thousands or one with decimals. "
    "Say which mark is the decimal one, with --decimal . or --decimal ,"
)
LACKS_PERCENT = "among values with a % sign. Write them all the same way."
INFINITE = "which is infinite. Correct it, or name it with --missing."


class Reader:
    """`names` are the columns to read, of which `only_numbers` have no other use. `extra` are further places to load.

    `watched` holds each column that has a key in the scan's summary.
    """

    def __init__(
        self,
        scan: Scan,
        rules: CellRules,
        names: Sequence[str],
        only_numbers: Collection[str | None] = (),
        extra: Collection[int] = (),
    ) -> None:
        self.scan, self.cell_rules, self.ledger = scan, rules, Ledger(scan)
        self.notes: list[Note] = []
        self.watched: dict[str, Distinct | NumberColumn] = {}
        self._numbers: dict[int, NumberColumn] = {}
        found = {name: scan.places(name) for name in names}
        self.places = {name: places[0] for name, places in found.items()}
        self._rules = {name: rules.of(name, scan.table.separator) for name in names}
        as_text = {at for name, places in found.items() if name not in only_numbers or places[1:] for at in places}
        needed = {*extra, *(at for places in found.values() for at in places)}
        scan.load(needed, needed - as_text - {*extra})
        self._twins = {name: places for name, places in found.items() if places[1:]}
        if scan.table.encoding and not scan.table.encoding.startswith("utf"):
            self.note("encoding", name=scan.table.encoding)
        for name, place in self.places.items():
            if place in scan.table.in_utc:
                self.note("read_in_utc", name)

    def check_twins(self) -> None:
        """Two columns of one name must be equal."""
        for name, places in self._twins.items():
            first, *others = (self.scan.text(at).str.strip_chars().fill_null("") for at in places)
            differs = nw.any_horizontal(*(first != other for other in others), ignore_nulls=True)
            frame = self.scan.select(ALL_ROWS, [f"c{at}" for at in places])
            if len(to_table(frame.filter(differs).head(1))):
                numbers = " and ".join(str(at + 1) for at in places)
                raise InputError(
                    f"Two different columns are called {shown(name)} (columns {numbers}). Rename or remove one."
                )

    def rules(self, name: str) -> ColumnRules:
        return self._rules[name]

    def values(self, name: str) -> Distinct:
        """The column as labels."""
        values = self.watched[name] = self.scan.values(self.places[name])
        return values

    def numbers(self, name: str) -> NumberColumn:
        """The column as numbers, not yet checked."""
        place = self.places[name]
        if place not in self._numbers:
            self._numbers[place] = NumberColumn(self.scan, place, self.rules(name))
        self.watched.setdefault(name, self._numbers[place])
        return self._numbers[place]

    def settle(self) -> bool:
        """Read the numbers that are not written plainly. True if their keys must then be registered again."""
        return bool([column for column in self._numbers.values() if column.settle()])

    def checked_numbers(self, name: str) -> NumberColumn:
        column, decimal = self.numbers(name), self.cell_rules.decimal
        column.settle()
        if self.ledger.people_in(column.faulty):
            mark = f" The decimal mark was set to {shown(decimal)} by --decimal." if decimal else ""
            self.refuse_any(name, column.words, NOT_A_NUMBER + mark)
            self.refuse_any(name, column.ambiguous, AMBIGUOUS_NUMBER)
            self.refuse_any(name, column.lacks_percent, LACKS_PERCENT)
            self.refuse_any(name, column.infinite, INFINITE)
        return column

    def texts(self, name: str) -> Distinct | None:
        """A watched column's texts: all its values, or those that are not plain numbers."""
        column = self.watched[name]
        return column.others if isinstance(column, NumberColumn) else column

    def rows_where(self, name: str, pattern: str, test: Callable[[str], bool]) -> nw.Expr:
        """The rows whose text in a watched column passes the test. See `Distinct.passing`."""
        texts = self.texts(name)
        return NO_ROWS if texts is None else texts.where(texts.passing(pattern, test))

    def empty(self, name: str) -> nw.Expr:
        """The rows that have nothing in a watched column."""
        column, rows = self.watched[name], self.rows_where(name, r"^[^\pL\pN]*$", lambda text: not tidy(text))
        if isinstance(column, NumberColumn):
            return column.blank if column.others is None else every(column.blank, rows)
        return rows

    def note(
        self, code: NoteCode, column: str | None = None, name: str | None = None, values: Iterable[str] = ()
    ) -> None:
        note = Note(code=code, column=column, name=name, values=tuple(sorted(set(map(printable, values)))))
        if note not in self.notes:
            self.notes.append(note)

    def example(self, name: str, rows: nw.Expr) -> tuple[str, str]:
        return self.scan.example(every(self.ledger.kept, rows), self.places[name])

    def refuse_any(self, name: str, rows: nw.Expr, fault: str) -> None:
        """Only rows that are still in can be at fault, so `--where` is always a way out."""
        if self.ledger.people_in(rows):
            refuse_cell(name, *self.example(name, rows), fault)


def refuse_cell(name: str, text: str, place: str, fault: str) -> NoReturn:
    raise InputError(f"The column {shown(name)} holds {shown(text)}{f' at {place}' if place else ''}, {fault}")


def all_blank(name: str, flag: str) -> InputError:
    return InputError(f"The column {shown(name)} is blank in every row that is audited. Check {flag}.")
