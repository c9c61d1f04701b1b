"""Test two models person by person: each stored figure gets its rows' pulls, and a change is tested on those."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairreport.analysis.compare.following import Place
from fairreport.analysis.stages import study_at
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import FORMULAS, KINDS, KNOWN, TN, TP, kind_of, value_of
from fairreport.analysis.study.disclosure.rows import Rows, exposed_cells
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.grouping import SHOWN, SMALLER
from fairreport.errors import InputError, shown
from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.comparison import Shift
from fairreport.results.tables import RATE_OF, RateName, Scale
from fairreport.settings import Criterion
from fairreport.stats import Array, paired
from fairreport.stats.intervals import divide
from fairreport.stats.paired import Figure


def _rows_of(study: Study) -> tuple[PersonRows, Array]:
    rows = study.tally.rows
    assert rows is not None and rows.features is not None
    return rows, rows.features["row"].to_numpy()


@dataclass(frozen=True)
class Scored:
    """One model's people, overall or in a stage or period, laid out on the rows that a Pairing has picked.

    place: each picked row's place in the Study's rows, or -1 if it is not there.
    alike: how many of the table's rows each stands for.
    """

    study: Study
    place: Array
    alike: Array

    def column(self, name: str) -> Array:
        values = getattr(_rows_of(self.study)[0], name)
        return np.ones(len(self.place)) if values is None else values[self.place]

    @cached_property
    def cell(self) -> Array:
        return np.where(self.place < 0, -1, self.column("cell"))

    @cached_property
    def mass(self) -> Array:
        return self.column("mass") * self.column("exposure") * self.alike * (self.place >= 0)

    @cached_property
    def kind(self) -> Array:
        return kind_of(self.study.tally.outcome, self.study.tally.decision)[self.cell]

    @cached_property
    def received(self) -> Array:
        """The amount, or the decision as 1 or 0."""
        is_amount = self.study.settings.kind == "amounts"
        return self.column("amount") if is_amount else self.study.tally.decision[self.cell] * 1.0

    def weights(self, attribute: str, row: str | int) -> Array:
        """Each row's weight in a group, or in the pool SMALLER or SHOWN."""
        grouping = self.study.grouping(attribute)
        if isinstance(grouping, EstimatedGrouping):
            return self.mass * grouping.shares[grouping.place_of(str(row)), self.place]
        row = grouping.row_names.index(row) if isinstance(row, str) else row
        pools = {SMALLER: grouping.suppressed, SHOWN: ~grouping.suppressed}
        groups = pools.get(row if row < 0 else row - len(grouping.row_names), np.arange(len(grouping.names)) == row)
        return self.mass * np.append(groups, False)[grouping.group_of][self.cell]

    def rate(self, name: RateName, weights: Array) -> Figure:
        """By the audit's own formula, which fills in unknown outcomes. A kind's pull is the formula's slope in it."""
        counts = np.bincount(self.kind, weights, len(KINDS))
        steps = np.diag(counts * 1e-4)
        rise = value_of(counts + steps, name) - value_of(counts - steps, name)
        slopes = np.divide(rise, 2e-4 * counts, where=counts > 0, out=np.zeros(len(KINDS)))
        return Figure(float(value_of(counts, name)), slopes[self.kind] * weights)

    def figure(self, place: Place, weights: Array) -> Figure:
        if self.study.settings.kind == "decisions":
            return self.rate(RATE_OF[place.criterion], weights)
        if place.criterion == "demographic_parity":
            return paired.mean(self.received, weights)
        actual = self.column("actual")
        known = weights * ~np.isnan(actual)
        return _quotient(paired.mean(actual, known), paired.mean(self.received, known))

    def terms(self, criterion: Criterion) -> tuple[Array, Array]:
        """What each row adds to the top and the bottom of a criterion's figure, if no outcome is filled in."""
        if self.study.settings.kind == "decisions":
            top, bottom = (self.mass * np.isin(self.kind, kinds) for kinds in FORMULAS[RATE_OF[criterion]])
            return top, bottom
        if criterion == "demographic_parity":
            return self.mass * self.received, self.mass
        actual = self.column("actual")
        return self.mass * np.nan_to_num(actual), self.mass * self.received * ~np.isnan(actual)

    def gap(self, place: Place, scale: Scale, by_regression: bool = False) -> Figure:
        grouping, names = self.study.grouping(place.attribute), (place.group, place.reference)
        sides = [self.weights(place.attribute, name) for name in names]
        ends = means = [self.figure(place, weights) for weights in sides]
        if by_regression and isinstance(grouping, EstimatedGrouping):
            terms = *self.terms(place.criterion), grouping.shares[:, self.place]
            ends = [paired.coefficient(*terms, grouping.place_of(name)) for name in names]
        if scale in ("ratio", "complement"):
            # Two negative amounts have a ratio too.
            sign = -1 if scale == "complement" or ends[1].value < 0 else 1
            return paired.log_ratio(*(Figure((scale != "ratio") + sign * x, sign * pulls) for x, pulls in ends))
        if scale == "difference":
            return paired.difference(*ends)
        squares = sum(side * (self.received - one.value) ** 2 for side, one in zip(sides, means, strict=True))
        both = sides[0] + sides[1]
        return _quotient(paired.difference(*ends), paired.rmse(np.sqrt(divide(squares, both)), both))


def _quotient(top: Figure, bottom: Figure) -> Figure:
    by = bottom.value or math.nan
    return Figure(top.value / by, (top.pulls - top.value / by * bottom.pulls) / by)


class Pairing:
    """Models' Studies of one table. A row that only some of them have counts in those alone."""

    def __init__(self, studies: Mapping[str, Study]) -> None:
        self.studies, self._scored = studies, dict[tuple, Scored]()
        found = [_rows_of(study) for study in studies.values()]
        self.size = max(places.max() for _, places in found) + 1
        people, cells = np.zeros(self.size), np.full((len(found), self.size), -1)
        for own, (rows, places) in zip(cells, found, strict=True):
            own[places], people[places] = rows.cell, 1 if rows.count is None else rows.count
        self.shared = float(people[(cells >= 0).all(axis=0)].sum() / people.sum())
        first = next(iter(studies.values())).settings
        if self.shared < 1 and first.repeats == "max":
            raise InputError(
                f"With --repeats max, each model has its own row for a person in {shown(first.id)}, so they cannot be "
                "paired. Use --repeats keep, first or last, or compare the audits without --data."
            )
        self.picked = np.flatnonzero(people)
        self.alike, self.people, self.cluster = np.ones(len(self.picked)), people[self.picked], self._clusters(found)
        is_plain = all(rows.is_plain and rows.count is None and not rows.probabilities for rows, _ in found)
        if first.kind == "decisions" and is_plain:
            # People who are in the same cell of every audit are alike, so one row can stand for them.
            kind = np.zeros(len(self.picked), np.int64)
            for own in cells[:, self.picked]:
                _, one, kind = np.unique(kind * (own.max() + 2) + own + 1, return_index=True, return_inverse=True)
            self.picked, self.alike = self.picked[one], np.bincount(kind).astype(float)
            self.people = self.alike

    def _clusters(self, found: list[tuple[PersonRows, Array]]) -> Array | None:
        """Each audit numbers its own clusters. The rows that they share tie the numbers together."""
        cluster = np.full(self.size, -1)
        for rows, places in sorted(found, key=lambda one: one[0].cluster is None):
            numbers, seen = np.arange(rows.unit.max() + 1) + cluster.max() + 1, cluster[places] >= 0
            numbers[rows.unit[seen]] = cluster[places[seen]]
            cluster[places[~seen]] = numbers[rows.unit[~seen]]
        return None if all(rows.cluster is None for rows, _ in found) else cluster[self.picked]

    def scored(self, name: str, basis: str = "overall", part: str | None = None) -> Scored:
        if (name, basis, part) not in self._scored:
            study = self.studies[name]
            if basis in ("step", "tier"):
                stage = study.settings.stages.index(str(part))
                study = study_at(study, stage, stage - 1 if basis == "step" else 0)
            place, places = np.full(self.size, -1), _rows_of(study)[1]
            place[places] = np.arange(len(places))
            if basis == "period":
                tally, column = study.tally, str(study.settings.period)
                place[
                    places[tally.codes[column][_rows_of(study)[0].cell] != tally.labels[column].index(str(part))]
                ] = -1
            self._scored[name, basis, part] = Scored(study, place[self.picked], self.alike)
        return self._scored[name, basis, part]

    def covers(self, place: Place) -> bool:
        """Not a fitted or standardised gap, nor an estimated one that is of a period or fills in unknown outcomes."""
        if self._is_recorded(place.attribute):
            return place.basis in ("overall", "step", "tier", "period")
        fills = place.criterion in ("equal_opportunity", "predictive_equality")
        is_known = all(np.isin(one.kind, KNOWN).all() for one in map(self.scored, self.studies if fills else ()))
        return place.basis == "overall" and is_known

    def _is_recorded(self, attribute: str) -> bool:
        return all(attribute not in study.settings.probabilities for study in self.studies.values())

    def widening(self, one: str, other: str, place: Place, scale: Scale, by_regression: bool = False) -> float:
        """The p-value of a change in a gap's width."""
        models = (self.scored(name, place.basis, place.part) for name in (one, other))
        before, after = (model.gap(place, scale, by_regression) for model in models)
        return paired.widening(before, after, self.cluster, self.people).p_value

    def performance(self, one: str, other: str, attribute: str) -> paired.Tested:
        """The change in accuracy or RMSE, among the attribute's shown groups, as the audits' own figures are."""
        models = self.scored(one), self.scored(other)
        weights = [self._everyone(model, attribute) for model in models]
        if models[0].study.settings.kind == "amounts":
            errors = (model.received - model.column("actual") for model in models)
            before, after = map(paired.rmse, errors, weights)
        elif np.array_equal(weights[0], weights[1]) and all(
            np.isin(model.kind[weights[0] > 0], KNOWN).all() for model in models
        ):
            right = [np.isin(model.kind, (TP, TN)) for model in models]
            return paired.mean_change(right[0], right[1], weights[0], self.cluster, self.people)
        else:
            before, after = (model.rate("accuracy", own) for model, own in zip(models, weights, strict=True))
        return paired.change(before, after, self.cluster, self.people)

    def level(self, one: str, other: str, attribute: str) -> float:
        """The p-value of a change in the share with a positive decision, or in the mean amount."""
        models = self.scored(one), self.scored(other)
        before, after = (paired.mean(model.received, self._everyone(model, attribute)) for model in models)
        return paired.change(before, after, self.cluster, self.people).p_value

    def _everyone(self, model: Scored, attribute: str) -> Array:
        return model.weights(attribute, SHOWN) if self._is_recorded(attribute) else model.mass

    def counted(self, one: str, other: str, attribute: str, shifts: Mapping[str, Shift]) -> Iterator[Shift]:
        """The shifts, with how many gain and lose, if those counts give nobody away.

        They are of groups that both audits show, and only if each has the very same people in both. With one person
        more in one audit, gains less losses would give that person's decision.
        """
        before, after = self.scored(one), self.scored(other)
        settings, safe = before.study.settings, self._is_recorded(attribute)
        members = {name: before.weights(attribute, name) > 0 for name in shifts if safe}
        safe = safe and all(np.array_equal(own, after.weights(attribute, name) > 0) for name, own in members.items())
        if safe and "nyc-ll144" in settings.profiles:
            # That profile sets nobody aside, so its rows are not yet known to be safe together.
            singles = [one for one in before.study.groupings if one.single]
            tables = [Rows(one.group_of, np.where(one.suppressed, 0, np.inf)) for one in singles]
            safe = not exposed_cells(tables, before.study.tally.people, settings.min_group).any()
        # Equal amounts can differ in their last digits.
        moved = np.where(np.isclose(after.received, before.received, 1e-7, 0), 0, after.received - before.received)
        moved *= -1 if settings.harm else 1
        for name, shift in shifts.items():
            gain, lose = (
                int(self.people[members[name] & way].sum()) if safe else None for way in (moved > 0, moved < 0)
            )
            yield shift.model_copy(update={"gain": gain, "lose": lose})
