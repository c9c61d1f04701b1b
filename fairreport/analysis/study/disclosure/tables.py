"""Which rows of the cross tables and of the levels are shown, and which rows keep their outcomes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairreport.analysis.study.disclosure.exempt import beside_exempt
from fairreport.analysis.study.disclosure.people import own_rows
from fairreport.analysis.study.disclosure.rows import Rows, kinds_of, shown_rows
from fairreport.analysis.study.disclosure.weights import without_dominated
from fairreport.analysis.study.grouping import POOLS, SMALLER, Grouping, Withheld, whole_people
from fairreport.analysis.study.slices import PeriodSlices, Slices
from fairreport.inputs.tally import UNKNOWN
from fairreport.settings import Settings
from fairreport.stats import Array

# A row is worth its people. Without the reference's row, the others have nothing to be compared with.
_REFERENCE_WORTH, _LONE_WORTH = 4, 0.1
_LATEST_WORTH, _PAIR_WORTH = 40, 0.01


def with_rows_hidden(
    groupings: Sequence[Grouping], slicings: Sequence[Slices], people: Array, settings: Settings
) -> tuple[list[Grouping], list[Slices]]:
    """`people` is by cell: those whom the rows must not give away."""
    tally, fewest, split = groupings[0].tally, groupings[0].scope.min_group, len(groupings)
    periods = [one for one in slicings if isinstance(one, PeriodSlices)]
    tables = beside_exempt(_tables(groupings, slicings[: len(slicings) - len(periods)]), tally, settings)
    shown = shown_rows(tables, people, fewest) if len(tables) > 1 else [tables[0].worth > 0]
    shown = without_dominated(tables, shown, tally, people, fewest)
    if periods:
        wholes = [Rows(table.row_of, own * 1.0) for table, own in zip(tables, shown, strict=True)]
        shown += _shown_in_periods(periods, _fixed(wholes), people, settings)
    groupings = [
        one if one.single else replace(one, suppressed=~own) for one, own in zip(groupings, shown, strict=False)
    ]
    slicings = [
        replace(one, shown=own.reshape(one.sizes.shape)) for one, own in zip(slicings, shown[split:], strict=True)
    ]
    known = tally.outcome != UNKNOWN
    if tally.sums is None or known.all() or not known.any():
        return groupings, slicings
    withheld = _withheld_outcomes(_tables(groupings, slicings), people, known, fewest)
    return (
        [replace(one, withheld=_with_totals(one, own)) for one, own in zip(groupings, withheld, strict=False)],
        [
            replace(one, withheld=own.reshape(one.sizes.shape))
            for one, own in zip(slicings, withheld[split:], strict=True)
        ],
    )


def _shown_in_periods(periods: Sequence[Slices], fixed: list[Rows], people: Array, settings: Settings) -> list[Array]:
    """The whole's rows come first, so periods never change it. `fixed` starts with those of each one's grouping."""
    tables, fewest = [], settings.min_group
    for slices, whole in zip(periods, fixed, strict=False):
        rows, places = _level_rows(slices), slices.sizes.shape[1]
        worth = rows.worth.reshape(-1, places) * (whole.worth[: len(slices.sizes), None] > 0)
        # The latest periods matter most, and single attributes more than their pairs.
        worth *= (1 + 0.5 ** np.arange(places)[::-1] * _LATEST_WORTH) * (1 if slices.grouping.single else _PAIR_WORTH)
        tables.append(Rows(rows.row_of, worth.ravel()))
    if periods[0].grouping.tally.period_heads is not None:
        # People are shared between their periods, but cells that hold enough of them in one period are safe.
        own = periods[0].people * (people > 0)
        _, heads, kind_of = kinds_of([*fixed, *tables], own)
        people = np.where(whole_people(heads)[kind_of] >= fewest, own, people)
    tables = beside_exempt([*fixed, *tables], periods[0].grouping.tally, settings)
    shown = without_dominated(tables, shown_rows(tables, people, fewest), periods[0].grouping.tally, people, fewest)
    return shown[len(fixed) :]


def published_rows(groupings: Sequence[Grouping], slicings: Sequence[Slices]) -> list[Rows]:
    """The rows that an audit shows, as ones that cannot be hidden: any further table must be safe beside them."""
    return _fixed(_tables(groupings, slicings))


def _fixed(tables: Sequence[Rows]) -> list[Rows]:
    return [Rows(table.row_of, np.where(table.worth > 0, np.inf, 0)) for table in tables]


def _tables(groupings: Sequence[Grouping], slicings: Sequence[Slices]) -> list[Rows]:
    return [own_rows(one) if one.single else _cross_rows(one) for one in groupings] + [*map(_level_rows, slicings)]


def _cross_rows(pair: Grouping) -> Rows:
    worth = pair.sizes * ~pair.suppressed * 1.0
    if pair.reference is not None:
        worth[pair.reference] *= _REFERENCE_WORTH**2
    return Rows(pair.group_of, worth)


def _level_rows(slices: Slices) -> Rows:
    worth = slices.sizes * ~slices.hidden * np.where(slices.large.sum(axis=0) > 1, 1, _LONE_WORTH)
    if slices.grouping.reference is not None:
        worth[slices.grouping.reference] *= _REFERENCE_WORTH
    group_of = slices.grouping.group_of
    return Rows(np.where(group_of == UNKNOWN, -1, group_of * worth.shape[1] + slices.slice_of), worth.ravel())


def _withheld_outcomes(tables: Sequence[Rows], people: Array, known: Array, fewest: int) -> list[Array]:
    """For amounts whose outcomes are partly known, what each shown row must do without.

    A row's outcomes are a total over its known people, who may be few. Its actual over predicted also gives those
    people's amounts, and so those of the rest.
    """
    outcomes, pairs, sizes = [], [], []
    for table in tables:
        row_of = np.where(known, table.row_of, -1)
        seen, every = (np.bincount(rows + 1, people, len(table.worth) + 1)[1:] for rows in (row_of, table.row_of))
        enough = (table.worth > 0) & (seen >= fewest) & (2 * seen >= every)
        outcomes.append(Rows(row_of, seen * enough * np.where(np.isinf(table.worth), people.sum(), 1)))
        sizes.append((seen, every))
    with_outcomes = shown_rows(outcomes, people, fewest)
    for rows, own, (seen, every) in zip(outcomes, with_outcomes, sizes, strict=True):
        pairs.append(Rows(rows.row_of, rows.worth * own * (seen < every)))
    paired = shown_rows([*pairs, *_fixed(tables)], people, fewest)
    return [
        np.select([~own & (seen > 0), (rows.worth > 0) & ~exact], [Withheld.OUTCOMES, Withheld.PAIRING])
        for own, rows, exact, (seen, _) in zip(with_outcomes, pairs, paired, sizes, strict=False)
    ]


def _with_totals(grouping: Grouping, withheld: Array) -> Array:
    """A total that covers a row must do without whatever that row does."""
    rows = np.pad(withheld, (0, len(grouping.names) + len(POOLS) - len(withheld))) * ~grouping.hidden_rows
    shown = rows[:SMALLER].max(initial=0)
    rows[-2:] = shown, max(shown, rows[SMALLER])
    return rows
