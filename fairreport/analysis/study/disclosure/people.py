"""The few people who must stay out of every figure, and the rare values that must not be named.

An attribute's own rows are what an audit is for, so none is hidden to protect someone. Where they would give a few
people away, those people are set aside instead, and count only in the verdicts.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from fairreport.analysis.study.disclosure.rows import Rows, exposed_cells
from fairreport.analysis.study.grouping import SMALLER, UNRECORDED, Grouping, by_column
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.results.source import Note
from fairreport.settings import Settings
from fairreport.stats import Array

# A value that fewer people hold may be a name, or a remark that only one of them would make.
FEWEST_NAMED = 3
_UNNAMED = "Rare values"


def without_rare_names(tally: Tally, settings: Settings) -> Tally:
    """Each attribute's rarest values become one last group, which is always suppressed."""
    labels, codes, unnamed = dict(tally.labels), dict(tally.codes), {}
    for column in (one for one in settings.recorded if one not in settings.exempt_groups):
        grouping = by_column(tally, column, settings.min_group)
        named = grouping.sizes >= min(FEWEST_NAMED, settings.min_group)
        names = tuple(name for name, is_named in zip(labels[column], named, strict=True) if is_named)
        place = np.append(np.where(named, np.cumsum(named) - 1, len(names)), UNKNOWN)
        if rare := int(np.count_nonzero(grouping.counts[~named].any(axis=1))):
            unnamed[column] = rare
            names += (f"{_UNNAMED} (pooled)" if _UNNAMED in names else _UNNAMED,)
        labels[column], codes[column] = names, place[codes[column]]
    return replace(tally, labels=labels, codes=codes, unnamed=unnamed)


def named_notes(notes: Iterable[Note], read: Tally, named: Tally) -> Iterator[Note]:
    """The notes on reading, without the values that are too rare to be named."""
    for note in notes:
        rare = set(read.labels.get(note.column or "", ())).difference(named.labels.get(note.column or "", ()))
        values = tuple(value for value in note.values if value not in rare)
        if note.name not in rare and (values or not note.values):
            yield note.model_copy(update={"values": values})


def own_rows(grouping: Grouping) -> Rows:
    """An attribute's groups, then the smaller ones together, then the people with no group."""
    groups = len(grouping.names)
    row_of = np.append(np.where(grouping.suppressed, groups, np.arange(groups)), groups + 1)[grouping.group_of]
    return Rows(row_of, np.where(grouping.hidden_rows[: UNRECORDED + 1], 0, np.inf))


def to_set_aside(tally: Tally, settings: Settings) -> Array:
    """A mask of the cells whose people the attributes' own rows would give away."""

    def exposed(singles: list[Grouping]) -> Array:
        few = too_few_to_pool(singles)
        return (
            few if few.any() else exposed_cells([*map(own_rows, singles)], singles[0].tally.people, settings.min_group)
        )

    return until_none(exposed, tally, settings)


def too_few_to_pool(singles: list[Grouping]) -> Array:
    """A mask of the cells in an attribute's suppressed groups, if even together they are too few to show."""
    few = [one for one in singles if one.hidden_rows[SMALLER]]
    masks = [np.append(one.suppressed, False)[one.group_of] for one in few]
    return np.any(masks, axis=0) & (singles[0].tally.count > 0)


def until_none(exposed: Callable[[list[Grouping]], Array], tally: Tally, settings: Settings) -> Array:
    """Taking some people out can make a group small, and so expose others."""
    gone = np.zeros(len(tally.count), bool)
    while True:
        left = replace(tally, count=tally.count * ~gone)
        more = exposed([by_column(left, column, settings.min_group) for column in settings.groups]) & ~gone
        if not more.any():
            return gone
        gone |= more


def without_exposed_scores(tally: Tally, settings: Settings) -> Tally:
    """Where only some people have a score, the groups' mean scores can give a few away though their counts do not."""
    if tally.runs is None or len(settings.groups) < 2 or np.array_equal(tally.runs.heads, tally.people):
        return tally
    scored = tally.runs.heads
    tables = [own_rows(by_column(tally, column, settings.min_group)) for column in settings.groups]
    while (exposed := exposed_cells(tables, scored, settings.min_group)).any():
        scored, tally = scored * ~exposed, without_scores(tally, exposed)
    return tally


def without_scores(tally: Tally, cells: Array) -> Tally:
    rows = tally.sample
    if rows is not None and rows.score is not None:
        tally = replace(tally, rows=replace(rows, score=np.where(cells[rows.cell], np.nan, rows.score)))
    return replace(tally, runs=tally.runs and tally.runs.where(tally.runs.spread(~cells)))
