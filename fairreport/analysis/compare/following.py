"""Every gap that an audit judged, wherever in the audit it is, so that a comparison misses none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fairreport.analysis.compare.pairs import Standard
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import Basis, Focus, PairGap, WidestGap
from fairreport.results.tables import CRITERIA, Judgement, worst_of
from fairreport.settings import Criterion


class Place(NamedTuple):
    """Where a gap is. `basis` and `part` are as in a Change."""

    attribute: str
    group: str
    reference: str
    criterion: Criterion
    basis: Basis = "overall"
    part: str | None = None

    @classmethod
    def of(cls, pair: Focus) -> "Place":
        return cls(pair.attribute, pair.group, pair.reference, pair.criterion)

    def swapped(self) -> "Place":
        return self._replace(group=self.reference, reference=self.group)


class Gaps:
    """One audit's gaps, as judged by the standard."""

    def __init__(self, standard: Standard, audit: Audit) -> None:
        self.standard, self.audit, self.applied = standard, audit, standard.applied(audit)
        self.judged: Mapping[Place, Judgement] = dict(_judged(self.applied))

    def at(self, place: Place) -> Judgement | PairGap | None:
        """Any two shown groups can be judged overall. Elsewhere there is only what the audit stored."""
        if found := self.judged.get(place):
            return found
        if found := self.judged.get(place.swapped()):
            return found.swapped()
        shown = {row.name for row in self.audit.attribute(place.attribute).rows if not row.suppressed}
        if place.basis != "overall" or not shown >= {place.group, place.reference}:
            return None
        return self.standard.gap(self.audit, Focus(**{key: getattr(place, key) for key in Focus.model_fields}))

    def counts(self, place: Place) -> bool:
        """Whether the verdict rests on it."""
        return place.criterion in self.applied.decisive_criteria

    def widest(self) -> Iterator[WidestGap]:
        """For each attribute, the widest of its counted gaps that have the worst verdict."""
        by_attribute: dict[str, list[tuple[Place, Judgement]]] = {}
        for place, gap in self.judged.items():
            if self.counts(place) and gap.verdict != "not_assessable":
                by_attribute.setdefault(place.attribute, []).append((place, gap))
        for found in by_attribute.values():
            worst = worst_of(gap.verdict for _, gap in found)
            place, gap = max(
                ((place, gap) for place, gap in found if gap.verdict == worst),
                # The plain gap is the easiest to tell, and one with no figures is told last.
                key=lambda one: (
                    one[1].difference.value is not None,
                    one[0].basis == "overall",
                    self.standard.distance(one[1], one[0].criterion),
                ),
            )
            yield WidestGap(**place._asdict(), judgement=gap)


def followed(first: Sequence[Place], baseline: Gaps, model: Gaps, shared: Sequence[str]) -> list[Place]:
    """These places, and then each other that either audit judged, once. Intersections keep to the counted criteria."""
    settings = baseline.audit.settings, model.audit.settings
    unlike = {"controls"} if set(settings[0].controls) != set(settings[1].controls) else set()
    unlike |= {"step", "tier"} if settings[0].stages != settings[1].stages else set()
    places: dict[Place, None] = {}
    for place in (*first, *baseline.judged, *model.judged):
        wanted = place in first or baseline.counts(place) or place.attribute in settings[0].groups
        if wanted and place.attribute in shared and place.basis not in unlike and place.swapped() not in places:
            places[place] = None
    return list(places)


def _judged(audit: Audit) -> Iterator[tuple[Place, Judgement]]:
    tables: list[tuple[Basis, str | None, Sequence[Attribute]]] = [("overall", None, audit.attributes)]
    for stage in audit.stages:
        tables += [("step", stage.name, stage.attributes), ("tier", stage.name, stage.among_everyone)]
    if latest := audit.latest_period:
        tables.append(("period", latest.name, latest.attributes))
    for basis, part, attributes in tables:
        for table in attributes:
            for comparison, *names in table.compared():
                for criterion in CRITERIA:
                    if (gap := comparison.criteria[criterion]).verdict != "not_assessable" or gap.difference.value:
                        yield Place(table.name, names[0], names[1], criterion, basis, part), gap
    for table in audit.attributes:
        for one in table.adjusted_gaps:
            yield Place(table.name, one.group, one.against, one.criterion, "controls"), one.judgement
        for column, level in ((strata.column, gap) for strata in table.strata for gap in strata.gaps):
            if level.judgement:
                yield Place(table.name, level.group, level.against, level.criterion, "within", column), level.judgement
