"""The groups of an attribute that is known only as probabilities, between which each person is shared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairreport.analysis.study.counts import KINDS, kind_of
from fairreport.analysis.study.disclosure.probabilities import level_out, level_out_mixes
from fairreport.analysis.study.grouping import POOLS, UNRECORDED, Grouping, whole_people
from fairreport.inputs.arrays import take
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.stats import Array
from fairreport.stats.uncertain_groups import Batch

_OUTCOME_OF, _DECISION_OF = np.array([1, 0, 1, 0, UNKNOWN, UNKNOWN]), np.array([1, 1, 0, 0, 1, 0])


@dataclass(frozen=True, kw_only=True)
class EstimatedGrouping(Grouping):
    """Its Tally has a cell for each group and kind, which holds the people expected there. Only `count` is rounded.

    whole: the study's own cells, by their `disclosure_codes`. It gives the totals, and the people with no group.
    places, batches: the study's rows of each kind. A batch has the shown groups, and then all the others as one.
    levelled: a few people who stood out were given the usual probabilities.
    """

    whole: Grouping
    places: Mapping[int, Array]
    batches: Mapping[int, Batch]
    levelled: bool = False

    @cached_property
    def everyone(self) -> "EstimatedGrouping":
        if self.whole.everyone is self.whole:
            return self
        return replace(estimate_groups(self.whole.everyone, self.suppressed), reference=self.reference)

    @cached_property
    def batch_rows(self) -> Array:
        """The row of a table that each of a batch's groups is."""
        return np.flatnonzero(np.append(~self.suppressed, self.suppressed.any()))

    @cached_property
    def shares(self) -> Array:
        """A batch's groups × all of the study's rows. They are 0 for someone with no probabilities."""
        assert self.whole.tally.rows is not None
        shares = np.zeros((len(self.batch_rows), len(self.whole.tally.rows.cell)))
        for kind, own in self.places.items():
            shares[:, own] = self.batches[kind].shares
        return shares

    def place_of(self, row_name: str) -> int:
        """Among a batch's groups."""
        return self.batch_rows.tolist().index(self.row_names.index(row_name))

    def spread(self, figures: Array, absent: float = 0) -> Array:
        """From a batch's groups to a table's rows, on every axis."""
        rows = np.full((len(self.row_names),) * figures.ndim, float(absent))
        rows[np.ix_(*[self.batch_rows] * figures.ndim)] = figures
        return rows


def estimate_groups(
    whole: Grouping, suppressed: Array | None = None, pooled: Array | bool = False
) -> EstimatedGrouping:
    """A group is suppressed if it is `pooled`, if its probabilities add up to few people, or if they pick out few."""
    tally, rows, names = whole.tally, whole.tally.rows, whole.names[:-1]
    assert rows is not None
    kinds = np.where(whole.group_of == UNKNOWN, UNKNOWN, kind_of(tally.outcome, tally.decision)).astype(np.int8)
    of_row = take(kinds, rows.cell)
    places = {kind: np.flatnonzero(of_row == kind) for kind in KINDS if kind in kinds}
    shares = {kind: rows.probabilities[whole.name].of(own) for kind, own in places.items()}

    def expected(by_row: Array | None, by_cell: Array) -> Array:
        """Groups × kinds, and last the people with no group."""
        totals = np.zeros((len(names) + 1, len(KINDS)))
        for kind, own in places.items():
            totals[:-1, kind] = shares[kind].sum(axis=1) if by_row is None else shares[kind] @ by_row[own]
        totals[-1] = np.bincount(kind_of(tally.outcome, tally.decision), by_cell * (kinds == UNKNOWN), len(KINDS))
        return totals

    by_head = rows.count if rows.share is None else rows.share
    people = {kind: None if by_head is None else by_head[own] for kind, own in places.items()}
    heads = unlevelled = expected(by_head, tally.people)
    if suppressed is None:
        fewest, is_few_people = whole.scope.min_group, (whole.suppressed & (whole.counts.sum(axis=1) > 0))[:-1]
        # Levelling one group can leave another too small, or make someone stand out in it.
        for _ in range(len(names) + 1):
            suppressed = (whole_people(heads[:-1].sum(axis=1)) < fewest) | is_few_people | pooled
            published = [*[suppressed] * bool(suppressed.any()), *np.eye(len(names), dtype=bool)[~suppressed]]
            parts = [*shares.values()], [*people.values()]
            levelled = shares and sum(level_out(*parts, one, fewest) for one in published)
            if not levelled and not (shares and level_out_mixes(*parts, np.array(published, float), fewest)):
                break
            heads = expected(by_head, tally.people)
    assert suppressed is not None
    count = heads if tally.heads is None and rows.share is None else expected(rows.count, tally.count)
    mass = count if rows.weight is None else expected(rows.mass, tally.weighted)

    def batch(kind: int) -> Batch:
        own, parts = places[kind], shares[kind]
        if suppressed.any():
            parts = np.vstack([parts[~suppressed], parts[suppressed].sum(axis=0)])
        found = Batch(parts, heads=people[kind])
        if rows.count is not None or rows.weight is not None:
            found = replace(found, mass=rows.mass[own], reach=rows.reach[own])
        return found if rows.cluster is None else replace(found, cluster=rows.unit[own], clusters=rows.unit.max() + 1)

    group_of = np.repeat([*range(len(names)), UNKNOWN], len(KINDS))
    outcome, decision = (np.tile(one, len(count)) for one in (_OUTCOME_OF, _DECISION_OF))
    cells = Tally({whole.name: names}, {whole.name: group_of}, outcome, decision, _rounded(count).ravel())
    withheld = None if whole.withheld is None else np.full(len(names) + len(POOLS), whole.withheld[:UNRECORDED].max())
    return EstimatedGrouping(
        tally=replace(cells, mass=mass.ravel(), heads=heads.ravel()),
        columns=whole.columns,
        names=names,
        values=whole.values[:-1],
        group_of=group_of,
        suppressed=suppressed,
        scope=whole.scope,
        withheld=withheld,
        whole=whole,
        places=places,
        levelled=heads is not unlevelled,
        batches={kind: batch(kind) for kind in places},
    )


def _rounded(counts: Array) -> Array:
    """To whole people, by largest remainder, so that each group's kinds add up to its own rounded size."""
    floors = np.floor(counts)
    spare = np.rint(counts.sum(axis=1)) - floors.sum(axis=1)
    ranks = np.argsort(np.argsort(np.round(floors - counts, 6), kind="stable"))
    return (floors + (ranks < spare[:, None])).astype(np.int64)
