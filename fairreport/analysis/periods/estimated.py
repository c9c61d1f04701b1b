"""An attribute that is known only as probabilities, by period.

Every shown period pools the same groups and has nobody who stands out, and the same goes for all that they leave of
the whole. So no difference between them comes down to a few people.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairreport.analysis.estimated import estimated_groups, estimated_tables
from fairreport.analysis.periods.parts import Part, PartTable, without_figures
from fairreport.analysis.study import Study
from fairreport.analysis.study.estimated import EstimatedGrouping, estimate_groups
from fairreport.analysis.study.grouping import by_column
from fairreport.analysis.study.slices import Slices
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Group
from fairreport.stats import Array


def estimated_by_period(study: Study, slices: Slices, parts: Sequence[Part]) -> list[PartTable]:
    whole = study.grouping(slices.grouping.name)

    def estimated(part: Part, pooled: Array, place: int | None = None) -> EstimatedGrouping:
        small = by_column(part.study.tally, whole.name, whole.scope.min_group).suppressed
        own = part.grouping(slices.grouping, small, None if place is None else slices.withheld_in(place))
        return replace(estimate_groups(own, pooled=pooled), reference=whole.reference)

    def is_safe(one: EstimatedGrouping) -> bool:
        return not one.levelled and bool((one.suppressed == usual).all())

    groupings = [estimated(part, whole.suppressed, place) for place, part in enumerate(parts)]
    masks = Counter(tuple(one.suppressed) for one in groupings if not one.suppressed.all())
    usual = np.array(masks.most_common(1)[0][0] if masks else whole.suppressed)
    for place in (place for place, one in enumerate(groupings) if (usual & ~one.suppressed).any()):
        groupings[place] = estimated(parts[place], usual, place)
    is_whole = (slices.hidden * slices.sizes).sum(axis=0)[: len(parts)] == 0
    rest = np.append(~(is_whole & [*map(is_safe, groupings)]), True)
    while not rest.all():
        others = estimated(Part(study, rest, 1), usual)
        if is_safe(others) or not others.sizes.any():
            break
        rest[np.argmin(rest)] = True
    full = [
        estimated_groups(*estimated_tables(replace(part.study, estimated=(one,))))
        for part, one in zip(parts, groupings, strict=True)
    ]
    return [
        PartTable(_without_figures(table) if hidden else table, table, grouping)
        for table, grouping, hidden in zip(full, groupings, rest, strict=False)
    ]


def _without_figures(table: Attribute) -> Attribute:
    groups = tuple(Group(name=one.name, values=one.values, suppressed=True) for one in table.groups)
    compared = {name: tuple(map(without_figures, getattr(table, name))) for name in ("comparisons", "pairs")}
    return table.model_copy(update={"groups": groups, **compared})
