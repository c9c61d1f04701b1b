"""One table of groups and comparisons, for decisions or amounts."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from fairreport.analysis.measures.mean_table import MeanTable
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SHOWN, SMALLER, UNRECORDED, Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.tables import GroupTable, Pair
from fairreport.stats import Array

_TABLES: dict[str, type[MeasureTable]] = {"decisions": RateTable, "amounts": MeanTable}

# Of an intersection's cells under four-fifths, this many are judged against the benchmark: those furthest short of it.
_MOST_CELLS_CITED = 12
_BATCH = 40


def table_of(study: Study, grouping: Grouping) -> MeasureTable:
    return _TABLES[study.settings.kind](study, grouping)


def prepared(tables: Iterable[MeasureTable]) -> Iterator[MeasureTable]:
    """The same tables, all of the same groups, prepared some at a time."""
    waiting = iter(tables)
    while batch := list(islice(waiting, _BATCH)):
        batch[0].prepare(batch)
        yield from batch


def build_table(table: MeasureTable, name: str, compared: Array | None = None) -> GroupTable:
    """`compared` is a mask of the groups to set against the reference, if not all."""
    names, reference = table.grouping.names, table.grouping.reference
    return GroupTable(
        name=name,
        reference=None if reference is None else names[reference],
        benchmark=None if table.benchmark is None else names[table.benchmark],
        groups=table.groups,
        comparisons=table.judge.comparisons(compared) if (compared is None or compared.any()) and table.judge else (),
    )


def build_attribute(table: MeasureTable, also: Iterable[tuple[int, int]] = (), brief: bool = False) -> Attribute:
    """`also` has further pairs of rows to judge. A `brief` table has only those that decide, and no pooled row."""
    grouping, tally, pairs = table.grouping, table.grouping.tally, judged_pairs(table, also, brief)
    missing = int(tally.count[np.any([tally.codes[column] == UNKNOWN for column in grouping.columns], axis=0)].sum())
    if brief:
        own = dict(build_table(table, grouping.name)) | {"pairs": pairs}
        return Attribute(**own, columns=grouping.columns, missing=missing)
    rows = table.rows
    pool = rows[SMALLER]
    # With their people set aside, the smaller groups are named only to say that they are outside the limit.
    hidden = {row.name for row in rows[:UNRECORDED] if row.suppressed}
    pairs = tuple(one for one in pairs if hidden.isdisjoint((one.group, one.against)) or one.is_outside)
    if pool.suppressed and grouping.everyone.headcounts[SMALLER] in grouping.everyone.sizes[grouping.suppressed]:
        # They are one group, which has a verdict of its own unless it is unnamed.
        pairs = tuple(one for one in pairs if grouping.unnamed or pool.name not in (one.group, one.against))
    is_cited = not pool.suppressed or any(pool.name in (one.group, one.against) for one in pairs)
    return Attribute(
        **dict(build_table(table, grouping.name)) | {"smaller_groups": pool if is_cited else None, "pairs": pairs},
        columns=grouping.columns,
        missing=missing,
        unnamed=grouping.unnamed,
        unrecorded=rows[UNRECORDED] if missing and grouping.single else None,
        overall=None if grouping.suppressed.all() else rows[SHOWN],
    )


def judged_pairs(table: MeasureTable, also: Iterable[tuple[int, int]], brief: bool) -> tuple[Pair, ...]:
    """The `pairs` of `build_attribute`."""
    study, judge = table.study, table.judge
    if judge is None:
        return ()
    wanted = [*judge.telling_pairs(study.decisive, settle=table.grouping.single, only=brief)]
    wanted += [*(() if brief and not study.settings.hiring_profile else _with_benchmark(table)), *also]
    shown = {row.name for row in table.groups if not row.suppressed}
    return tuple(one for one in judge.pairs(wanted) if not brief or {one.group, one.against} <= shown or one.is_outside)


def _with_benchmark(table: MeasureTable) -> Iterator[tuple[int, int]]:
    """The pairs that impact ratios cite: every group under a hiring rule, and otherwise those under four-fifths."""
    best, rows = table.benchmark, table.rows[:UNRECORDED]
    if best is None:
        return
    cited = [row for row, group in enumerate(rows) if group.below_four_fifths]
    if table.study.settings.hiring_profile:
        cited += [row for row, group in enumerate(table.groups) if group.n]
    elif not table.grouping.single:
        cited = sorted(cited, key=lambda row: rows[row].impact_ratio.high or 0)[:_MOST_CELLS_CITED]  # type: ignore[union-attr]
    # The smaller groups together may hold a benchmark that only a profile shows.
    holds_best = len(rows) - 1 if table.grouping.suppressed[best] else None
    yield from ((row, best) for row in cited if row != holds_best)
