"""What a candidate does to everyone else: each gap that it opens or widens, and each group that loses by it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from fairreport.analysis.compare import Standard
from fairreport.analysis.study import Study
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.designs.alternatives.screen import basis
from fairreport.designs.alternatives.swaps import Carriers, least_favourable
from fairreport.designs.alternatives.yardstick import Part
from fairreport.designs.redistribution import Segments
from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus, PairGap, Shift
from fairreport.results.comparison.search import Harm
from fairreport.results.tables import CRITERIA, Judgement
from fairreport.settings import Criterion
from fairreport.stats import Array, paired

# A group loses much if its rate moves against it by 5 in 100 or by a tenth, or its mean amount by a twentieth.
_MANY_POINTS, _MUCH_OF_A_RATE, _MUCH_OF_AN_AMOUNT = 0.05, 0.1, 0.05


class Watch:
    """Some people under the current model. `part` has those in the figures, each in one of the `cells` of `study`."""

    def __init__(self, part: Part, study: Study, cells: Array, current: Audit, standard: Standard) -> None:
        self.part, self.study, self.cells, self.standard = part, study, cells, standard
        self.current = standard.applied(current)
        cluster = part.data.frame.sampling.cluster
        self.cluster = None if cluster is None else PersonRows(cells, cluster=cluster).unit

    def distance(self, audit: Audit, pair: Focus) -> float:
        """For estimated groups, the greater of the two."""
        return max(self.standard.distance(one, pair.criterion) for one in self._estimates(audit, pair))

    def mixed_widening(self, pair: Focus, received: Array) -> paired.Tested | None:
        """For estimated groups, the change with each input's share of it taken at its least favourable."""
        grouping = self.study.grouping(pair.attribute)
        if not isinstance(grouping, EstimatedGrouping):
            return None
        blocks = [basis(column, curved=False).T for _, column in self.part.data.columns.items()]
        places, owner = [*map(grouping.place_of, (pair.group, pair.reference))], np.arange(len(blocks))
        among = grouping.shares, places, np.vstack(blocks), owner.repeat([*map(len, blocks)])
        terms = (self.part.terms(one, pair.criterion) for one in (self.part.received, received))
        before, after = (Carriers(values, weights, *among) for values, weights in terms)
        return least_favourable(before, after, self.cluster)

    def shifts(self, received: Array) -> dict[str, tuple[Shift, ...]]:
        terms = self.part.received, received, self.part.weights, self.study.settings.harm
        return {
            one.name: tuple(_shared_shifts(one, *terms))
            if isinstance(one, EstimatedGrouping)
            else Segments.by_group(one, self.cells).shifts(*terms)
            for one in self.study.singles
        }

    def losers(self, received: Array) -> Iterator[tuple[str, str]]:
        """Each attribute and group that loses much."""
        for name, shifts in self.shifts(received).items():
            for one in (one for one in shifts if not one.suppressed):
                before, after = one.before or 0, one.after or 0
                much = _MUCH_OF_AN_AMOUNT * abs(before)
                if self.part.measure != "rmse":
                    much = min(_MANY_POINTS, _MUCH_OF_A_RATE * before)
                if (after - before if self.study.settings.harm else before - after) > much:
                    yield name, one.group

    def harms(self, audit: Audit, received: Array) -> Iterator[Harm]:
        """Each gap that is outside the limit, and is new, has changed sides, or is wider beyond chance."""
        audit = self.standard.applied(audit)
        for table in audit.attributes:
            today = self.current.attribute(table.name)
            found = [*self._overall(audit, table, today, received), *self._like_for_like(table, today)]
            yield from found
            if table.verdict == "outside" != today.verdict and not found:
                yield Harm(attribute=table.name)

    def _estimates(self, audit: Audit, pair: Focus) -> tuple[PairGap | Judgement, ...]:
        table = self.standard.applied(audit).attribute(pair.attribute)
        stored = table.judgement(pair.group, pair.reference, pair.criterion) if table.estimated else None
        return stored.estimates if stored else (self.standard.gap(audit, pair),)

    def gaps(self, pair: Focus, given: Array) -> list[paired.Figure]:
        """The difference; for estimated groups, the weighted one and then that by regression."""
        grouping, (values, weights) = self.study.grouping(pair.attribute), self.part.terms(given, pair.criterion)
        names = pair.group, pair.reference
        if not isinstance(grouping, EstimatedGrouping):
            sides = (grouping.group_of[self.cells] == grouping.names.index(name) for name in names)
            return [paired.difference(*(paired.mean(values, weights * side) for side in sides))]
        return paired.estimated_gaps(values, weights, grouping.shares, [*map(grouping.place_of, names)])

    def _overall(self, audit: Audit, table: Attribute, today: Attribute, received: Array) -> Iterator[Harm]:
        """Harm by either estimate counts, since the truth may be at either end."""
        named = {group.name for group in table.shown_groups} & {group.name for group in today.shown_groups}
        for (one, group, against), criterion in product(table.compared(), audit.decisive_criteria):
            pair = Focus(attribute=table.name, group=group, reference=against, criterion=criterion)
            is_named = named >= {group, against}
            for estimate, after in enumerate(one.criteria[criterion].estimates):
                if after.verdict == "outside" and not is_named:
                    stored = today.judgement(group, against, criterion)
                    is_worse = stored is None or stored.estimates[: estimate + 1][-1].verdict != "outside"
                elif after.verdict == "outside" or (after.beyond and table.single and is_named):
                    is_worse = self._is_worse(pair, estimate, after, received)
                else:
                    continue
                if is_worse:
                    yield Harm(attribute=table.name, group=after.worse_off or group)

    def _is_worse(self, pair: Focus, estimate: int, after: Judgement, received: Array) -> bool:
        before = self._estimates(self.current, pair)[: estimate + 1][-1]
        if self._is_no_wider(before, after, pair.criterion):
            return False
        was, gap = (self.gaps(pair, one)[estimate] for one in (self.part.received, received))
        if before.verdict == "outside" and before.worse_off == after.worse_off:
            return paired.widening(was, gap, self.cluster).low > 0
        if after.verdict == "outside":
            return True
        # A small group is seldom shown to be outside. It is enough that its gap, and the move to it, are not chance.
        move, ends = paired.change(was, gap, self.cluster), after.difference
        return min(np.sign(gap.value) * (end or 0) for end in (move.low, move.high, ends.low, ends.high)) > 0

    def _is_no_wider(self, before: PairGap | Judgement, after: Judgement, criterion: Criterion) -> bool:
        was, now = (self.standard.distance(one, criterion) for one in (before, after))
        return before.difference.value is not None and before.worse_off == after.worse_off and now <= was

    def _like_for_like(self, table: Attribute, today: Attribute) -> Iterator[Harm]:
        """These have no test person by person, so one that was outside is wider if it leaves today's interval."""
        stored = {(where, pair, criterion): gap for where, pair, criterion, gap in _parts(today)}
        for where, pair, criterion, after in _parts(table):
            if after.verdict != "outside" or criterion not in self.current.decisive_criteria:
                continue
            if before := stored.get((where, pair, criterion)):
                reach = max(abs(before.difference.low or 0), abs(before.difference.high or 0))
                stays = (before.verdict, before.worse_off) == ("outside", after.worse_off)
                if self._is_no_wider(before, after, criterion) or (stays and abs(after.difference.value or 0) <= reach):
                    continue
            yield where.model_copy(update={"group": after.worse_off})
        small = [list(_in_small_levels(one)) for one in (today, table)]
        yield from (one for one in small[1] if one not in small[0])


def _shared_shifts(
    grouping: EstimatedGrouping, before: Array, after: Array, weights: Array, harm: bool
) -> Iterator[Shift]:
    """Each person counts in each group by their probability."""
    moved = np.where(np.isclose(after, before, rtol=1e-7, atol=0), 0, after - before) * (-1 if harm else 1)
    terms = np.ones(len(moved)), weights, weights * before, weights * after, moved > 0, moved < 0
    for name, is_hidden in zip(grouping.names, grouping.suppressed, strict=True):
        if is_hidden:
            yield Shift(group=name, suppressed=True)
            continue
        people, weight, old, new, gain, lose = np.array(terms) @ grouping.shares[grouping.place_of(name)]
        figures = {"before": old / weight, "after": new / weight, "change": new / old - 1 if old > 0 else None}
        yield Shift(group=name, n=round(people), gain=round(gain), lose=round(lose), **figures)


def _parts(table: Attribute) -> Iterator[tuple[Harm, frozenset[str], Criterion, Judgement]]:
    """Each adjusted gap, standardised gap and gap in one level, with where it is and its two groups."""

    def where(**place: Any) -> Harm:
        return Harm(attribute=table.name, **place)

    for one in table.adjusted_gaps:
        yield where(basis="controls"), frozenset((one.group, one.against)), one.criterion, one.judgement
    for strata in table.strata:
        for gap in strata.gaps:
            if gap.judgement:
                pair = frozenset((gap.group, gap.against))
                yield where(basis="within", column=strata.column), pair, gap.criterion, gap.judgement
        for level in strata.tables:
            name = None if level is strata.unrecorded else level.name
            place = where(basis="level" if name else "no_level", column=strata.column, level=name)
            for comparison, *names in level.compared():
                yield from ((place, frozenset(names), on, comparison.criteria[on]) for on in CRITERIA)


def _in_small_levels(table: Attribute) -> Iterator[Harm]:
    for column, gap in ((strata.column, gap) for strata in table.strata for gap in strata.gaps):
        if gap.worse_off_in_small_levels or gap.outside_among_few:
            yield Harm(attribute=table.name, group=gap.worse_off_in_small_levels, basis="small_levels", column=column)
