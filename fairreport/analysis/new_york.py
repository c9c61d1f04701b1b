"""New York City's tables: every category, however small, among everyone, in each job and at each stage.

They are the one exception to the promise of docs/disclosure.md, so they count decisions and nothing else.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.people import FEWEST_NAMED
from fairreport.analysis.study.grouping import Grouping, by_column
from fairreport.analysis.study.impact import below_four_fifths, highest, left_out_by_part, totals_by_part
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import Category, CategoryTable
from fairreport.results.tables import Estimate
from fairreport.stats import Array


def categories(study: Study, attributes: Sequence[Attribute]) -> Iterator[Category]:
    """Everyone's rows, with the audit's own ratios, and bounds for the people whose category is unknown."""
    for attribute in (one for one in attributes if study.grouping(one.name).scope.lists_small_groups):
        (table,) = _tables(study, study.grouping(attribute.name), study.tally.decision, *_everyone(study))
        for row, group in zip(table.categories, attribute.groups, strict=True):
            update: dict[str, Any] = {"impact_ratio": group.impact_ratio or row.impact_ratio}
            if table.unknown and row.assessed:
                most = row.assessed + table.unknown
                update |= {"lowest_rate": row.favoured / most, "highest_rate": (row.favoured + table.unknown) / most}
            yield row.model_copy(update=update)


def further_tables(study: Study) -> Iterator[CategoryTable]:
    """Each job's, and each earlier stage's. The rule asks for two attributes and their intersection, and no other."""
    settings, everyone, jobs = study.settings, _everyone(study), _jobs(study) if study.settings.within else None
    for grouping in (one for one in study.groupings if one.scope.lists_small_groups):
        for place, stage in enumerate(settings.stages[1:-1], 1):
            reached = study.tally.codes[str(settings.decision)] >= place
            for parts in filter(None, (everyone, jobs)):
                yield from _tables(study, grouping, reached, *parts, stage)
        if jobs:
            yield from _tables(study, grouping, study.tally.decision, *jobs)


def _everyone(study: Study) -> tuple[Array, list[str | None]]:
    return np.zeros(len(study.tally.count), int), [None]


def _jobs(study: Study) -> tuple[Array, list[str | None]]:
    """Each cell's place among the jobs. The last, with no name, has people with none or with one too rare to name."""
    levels = by_column(study.tally, study.settings.within[0], min(FEWEST_NAMED, study.settings.min_group))
    named = ~levels.suppressed
    place = np.append(np.where(named, np.cumsum(named) - 1, named.sum()), named.sum())
    return place[levels.group_of], [*(levels.names[code] for code in np.flatnonzero(named)), ""]


def _tables(
    study: Study,
    grouping: Grouping,
    decision: Array,
    job_of: Array,
    jobs: Sequence[str | None],
    stage: str | None = None,
) -> Iterator[CategoryTable]:
    count, names = study.tally.count, grouping.names
    everyone, chosen = (
        totals_by_part(by_cell, grouping.group_of, len(names), job_of, len(jobs))
        for by_cell in (count, count * (decision != study.settings.harm))
    )
    reasons = left_out_by_part(grouping, study.settings, job_of, len(jobs))
    for job, people, favoured, left in zip(jobs, everyone, chosen, reasons, strict=True):
        if not people.any():
            continue
        best = highest(favoured, people, people, names, (people[:-1] > 0) & ~left.astype(bool))
        top = (0, 0) if best is None else (int(favoured[best]), int(people[best]))
        rows = list(zip(names, favoured.tolist(), people.tolist(), left.tolist(), strict=False))
        passing = [
            (hits, n) for _, hits, n, reason in rows if n and not reason and not below_four_fifths(hits, n, *top)
        ]
        yield CategoryTable(
            attribute=grouping.name,
            job=job,
            stage=stage,
            unknown=int(people[-1]),
            categories=tuple(_category(grouping.name, *row, top, passing) for row in rows if row[2] or job is None),
        )


def _category(
    attribute: str,
    name: str,
    hits: int,
    people: int,
    reason: str | None,
    top: tuple[int, int],
    passing: Sequence[tuple[int, int]],
) -> Category:
    """Leaving it out can hide its own low ratio or, if its rate is the highest, those of the `passing` categories."""
    if reason or not people or not top[0]:
        ratio = Estimate(reason="left_out" if reason else "no_favourable_decisions" if people else "nobody_in_group")
    else:
        ratio = Estimate(value=hits * top[1] / (people * top[0]))
    return Category(
        attribute=attribute,
        name=name,
        assessed=people,
        favoured=hits,
        rate=hits / people if people else None,
        impact_ratio=ratio,
        left_out=reason,
        hides_low_ratio=reason is not None
        and (below_four_fifths(hits, people, *top) or any(below_four_fifths(*one, hits, people) for one in passing)),
    )
