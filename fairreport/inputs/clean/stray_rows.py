"""Rows that are not people: empty ones, repeats of the header, and totals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import isclose

import narwhals as nw
import numpy as np

from fairreport.inputs.clean.number_column import NumberColumn
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.scan import NO_ROWS, Distinct, every, some, unless
from fairreport.inputs.table import same_column
from fairreport.inputs.text import MAY_BE_TOTAL, SPACES, is_qualified_total, is_total, key_of, name_like_total
from fairreport.stats import Array
from fairreport.stats.intervals import divide

# Without counts, a label that this many rows carry is a real one, such as a "Total" disability.
_FEWEST_IN_A_GROUP = 10
# In a longer table, the columns that are not audited are read only if some row looks like a total.
SHORT_TABLE = 100_000
# A total may differ from the true figure by this share.
_ROUNDING = 1e-3
_MEANS_ALL = frozenset(("all", "overall", "both", "everyone", "allgroups", "bothsexes", "allraces", "allages"))


def drop_empty_rows(reader: Reader) -> None:
    """Also drops the header where joining files has repeated it. Neither is a person, so neither is in the ledger."""
    scan, ledger = reader.scan, reader.ledger
    if scan.holds(empty := every(*map(reader.empty, reader.watched))):
        others = [_is_empty(reader, place) for place in _other_places(reader)]
        ledger.drop(every(empty, scan.flag("empty", every(*others))) if others else empty)
    if len(reader.watched) > 1 and scan.holds(titles := every(*(_titled(reader, name) for name in reader.watched))):
        ledger.drop(titles)
        reader.note("repeated_header")


def _other_places(reader: Reader) -> list[int]:
    """The columns that have no key yet, loaded."""
    watched = {place for name in reader.watched for place in reader.scan.places(name)}
    places = [place for place in range(len(reader.scan.table.header)) if place not in watched]
    reader.scan.load(places)
    return places


def _holds_text(reader: Reader, place: int) -> bool:
    return reader.scan.dtype(place) in (nw.String, nw.Categorical, nw.Enum)


def _is_empty(reader: Reader, place: int) -> nw.Expr:
    column = reader.scan.column(place)
    if _holds_text(reader, place):
        return reader.scan.text(place).str.strip_chars(SPACES).fill_null("") == ""
    return (column.fill_nan(None) if reader.scan.dtype(place).is_float() else column).is_null()


def _titled(reader: Reader, name: str) -> nw.Expr:
    initial = next((letter for letter in name if letter.isalnum()), "")
    return reader.rows_where(name, rf"(?i)^[^\pL\pN]*{initial}", lambda text: same_column(text, name))


def find_totals(reader: Reader, groups: Sequence[str], labels: Sequence[str]) -> nw.Expr:
    """The totals rows. `labels` are the audited columns that hold text, the groups among them."""
    scan, count = reader.scan, reader.cell_rules.count
    called_total = {name: _labelled(reader, name, is_total, name in groups) for name in labels}
    if count:
        # With a blank beside it, it is a total whatever its count.
        totals = every(some(*called_total.values()), some(*map(reader.empty, reader.watched)))
    else:
        totals = some(*(called_total[name] for name in groups))
        for name in (name for name in labels if name not in groups):
            totals = some(totals, _confirmed(reader, reader.texts(name), called_total[name], totals, groups, labels))
    ungrouped = every(reader.ledger.kept, *map(reader.empty, groups))
    is_short = scan.sizes.sum() <= SHORT_TABLE
    has_ungrouped = scan.holds(ungrouped) and (is_short or _stands_out(reader, ungrouped))
    others = _other_texts(reader, labels) if has_ungrouped or (count and is_short) else []
    for texts in others if has_ungrouped else ():
        chosen = texts.passing(MAY_BE_TOTAL, is_total)
        if groups and not count:
            # What someone with a group is called is an ordinary value of that column.
            chosen &= reader.ledger.people_by(texts, every(unless(ungrouped), unless(totals))) == 0
        totals = some(totals, _confirmed(reader, texts, every(texts.where(chosen), ungrouped), totals, groups, labels))
    if count:
        marks = [_labelled(reader, name, _may_mean_all, name in groups) for name in labels]
        marks += [texts.where(texts.passing(MAY_BE_TOTAL, _may_mean_all)) for texts in others]
        counts = count, reader.cell_rules.positives
        marks.append(every(*(reader.empty(name) for name in reader.watched if name not in counts)))
        totals = some(totals, *_adding_up(reader, marks, reader.numbers(count), totals))
        for name, rows in called_total.items():
            fault = "but its count is not the total of the others. Remove the row or, if it holds people, use [recode]."
            reader.refuse_any(name, every(rows, unless(totals)), fault)
    return totals


def _labelled(reader: Reader, name: str, test: Callable[[str], bool], is_group: bool) -> nw.Expr:
    """The rows whose text passes the test. A value that `[recode]` names is the user's own."""
    if (texts := reader.texts(name)) is None:
        return NO_ROWS
    chosen = texts.passing(MAY_BE_TOTAL, lambda text: test(text) and key_of(text) not in reader.rules(name).recoding)
    if not reader.cell_rules.count and chosen.any():
        # A label on complete rows is a real one, unless it says only "Total" and its row could hold sums.
        complete = reader.ledger.people_by(texts, unless(some(*map(reader.empty, reader.watched))))
        has_sums = is_group or any(isinstance(column, NumberColumn) for column in reader.watched.values())
        may_be_real = texts.passing(MAY_BE_TOTAL, is_qualified_total) | (not has_sums)
        chosen &= ~(may_be_real & (complete >= (2 if is_group else 1)))
        chosen &= reader.ledger.people_by(texts) < _FEWEST_IN_A_GROUP
    return texts.where(chosen)


def _confirmed(
    reader: Reader,
    texts: Distinct | None,
    marked: nw.Expr,
    known: nw.Expr,
    groups: Sequence[str],
    labels: Sequence[str],
) -> nw.Expr:
    """The totals among the rows that `texts` marks as such. A person can be called Sum, so that needs more evidence."""
    if texts is None or not reader.scan.holds(marked):
        return NO_ROWS
    places = np.flatnonzero(reader.ledger.people_by(texts, marked))
    # Subtotals, such as "Arts Total" and "Law Total", stand or fall together.
    kinds: dict[str, Array] = defaultdict(lambda: np.zeros(len(texts.texts), bool))
    for place, text in zip(places, texts.texts.take(places).to_pylist(), strict=True):
        kinds["subtotal" if is_qualified_total(text) else name_like_total(text)][place] = True
    certain = every(marked, texts.where(kinds.pop(""))) if "" in kinds else NO_ROWS
    people = every(reader.ledger.kept, unless(marked), unless(known))
    cells = [name for name in reader.watched if name not in groups and reader.texts(name) is not texts]
    doubtful = (every(marked, texts.where(chosen)) for chosen in kinds.values())
    return some(certain, *(rows for rows in doubtful if _hold_sums(reader, rows, people, cells, labels)))


def _hold_sums(reader: Reader, rows: nw.Expr, people: nw.Expr, names: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether, in these columns, one of the rows is empty or has a number that is no person's."""
    scan = reader.scan
    if scan.holds(every(rows, *(reader.empty(name) for name in names if name != reader.cell_rules.count))):
        return True
    for name in names:
        if isinstance(column := reader.watched[name], NumberColumn):
            if _sums_up(column, rows, people) or _is_far_above(column, rows, people):
                return True
        elif name in labels:
            unique = (reader.ledger.people_by(column, rows) > 0) & (reader.ledger.people_by(column, people) == 0)
            numbers = reader.rules(name).numbers(column.texts.filter(unique)).values
            if not np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
                return True
    return False


def _sums_up(column: NumberColumn, rows: nw.Expr, others: nw.Expr) -> bool:
    """Whether the rows hold the others' sum or, if those differ, their average."""
    scan, (low, high) = column.scan, column.span(others)
    masks = [scan.mask(every(side, unless(column.blank), unless(column.infinite))) for side in (rows, others)]
    sums = np.array([scan.totals(column.name)[mask].sum() for mask in masks])
    means = divide(sums, [scan.sizes[mask].sum() for mask in masks])
    return bool(sums[0]) and (isclose(*sums, rel_tol=_ROUNDING) or (low < high and isclose(*means, rel_tol=_ROUNDING)))


def _is_far_above(column: NumberColumn, rows: nw.Expr, others: nw.Expr) -> bool:
    return column.span(rows)[1] > 2 * abs(column.span(others)[1])


def _stands_out(reader: Reader, ungrouped: nw.Expr) -> bool:
    """Whether any of these rows is like few others, or has a column's highest number, as a sum would."""
    if (reader.scan.sizes[reader.scan.mask(ungrouped)] < _FEWEST_IN_A_GROUP).any():
        return True
    if not reader.scan.holds(unless(ungrouped)):
        return False
    numbers = [column for column in reader.watched.values() if isinstance(column, NumberColumn)]
    return any(_is_far_above(column, ungrouped, unless(ungrouped)) for column in numbers)


def _other_texts(reader: Reader, labels: Sequence[str]) -> list[Distinct]:
    """The texts that could label a total, in every column but `labels`."""
    scan = reader.scan
    found = [reader.texts(name) for name in reader.watched if name not in labels]
    for place in _other_places(reader):
        if _holds_text(reader, place):
            text = scan.text(place)
            found.append(scan.distinct(f"t{place}", nw.when(text.str.contains(MAY_BE_TOTAL)).then(text), nw.String()))
    return [texts for texts in found if texts is not None]


def _adding_up(reader: Reader, marks: list[nw.Expr], count: NumberColumn, known: nw.Expr) -> list[nw.Expr]:
    """Rows that could be people, such as those marked "All", are totals if the counts say so."""
    scan = reader.scan
    if not (marks := [rows for rows in marks if scan.holds(rows)]):
        return []
    counts = np.where(
        scan.mask(every(reader.ledger.kept, unless(known), unless(count.infinite))), scan.totals(count.name), 0
    )
    masks = [scan.mask(rows) for rows in marks]
    times_marked = np.sum(masks, axis=0)
    people = counts[times_marked == 0].sum()
    # The margins of a cross table, a grand total alone, or subtotals under a grand total.
    return [
        rows
        for rows, mask in zip(marks, masks, strict=True)
        if counts[mask].sum() in (counts[~mask].sum(), people) or counts[mask & (times_marked == 1)].sum() == people
    ]


def _may_mean_all(text: str) -> bool:
    return is_total(text) or key_of(text) in _MEANS_ALL
