"""Each level's own table, and how each group is spread over the levels."""

from dataclasses import replace

import numpy as np

from fairreport.analysis.grouping import Grouping, by_column
from fairreport.analysis.scores import distributions_of
from fairreport.analysis.strata.patterns import stratified_gaps
from fairreport.analysis.study import Study
from fairreport.analysis.suppression import hidden_cells
from fairreport.analysis.tables import build_table, figures_of, judge_of
from fairreport.inputs.tally import Array
from fairreport.results.attribute import Attribute
from fairreport.results.strata import Level, Mix, Stratification

# Past this many tiny levels the column is something like an id, whose values must not be listed.
_MOST_SMALL_LEVELS = 20


def add_strata(study: Study, grouping: Grouping, attribute: Attribute) -> Attribute:
    if not grouping.single or not study.settings.within:
        return attribute
    strata = tuple(_stratify(study, grouping, attribute, column) for column in study.settings.within)
    return attribute.model_copy(update={"strata": strata})


def _stratify(study: Study, grouping: Grouping, attribute: Attribute, column: str) -> Stratification:
    strata = by_column(study.tally, column, study.settings.min_group)
    small = strata.suppressed & (strata.sizes > 0)
    listed = np.flatnonzero(~strata.suppressed | (small & (small.sum() <= _MOST_SMALL_LEVELS)))
    # After the listed levels come all the unlisted ones together, then the people with no value.
    place = np.append(np.full(len(strata.names), len(listed)), len(listed) + 1)
    place[listed] = np.arange(len(listed))
    level_of = place[strata.group_of]
    sizes = np.zeros((len(grouping.names) + 1, len(listed) + 2), np.int64)
    np.add.at(sizes, (grouping.group_of, level_of), study.tally.count)
    sizes = sizes[:-1]
    unpublished = _unpublished(sizes.sum(axis=0), strata.suppressed[listed], study.settings.min_group)
    hidden = hidden_cells(sizes, study.settings.min_group, grouping.suppressed, unpublished)
    closed = (hidden | (sizes == 0))[:, : len(listed)]

    inner = _suppressing(study)
    compared = int(np.count_nonzero((~closed).sum(axis=0) > 1))
    tables = max(compared, 1) * len(study.settings.groups) * len(study.settings.within)
    levels = []
    for level, code in enumerate(listed):
        inside = grouping.inside(level_of == level, closed[:, level])
        drawn = distributions_of(inner, inside, attribute.scores.bins) if attribute.scores else ()
        figures = figures_of(inner, inside)
        table = build_table(figures, judge_of(figures, tables), strata.names[code])
        levels.append(Level(**dict(table), distributions=drawn))
    return Stratification(
        column=column,
        levels=tuple(levels),
        mix=tuple(
            _mix(grouping.names[group], sizes[group], hidden[group, : len(listed)])
            for group in np.flatnonzero(~grouping.suppressed)
        ),
        gaps=stratified_gaps(study, grouping, attribute, column, levels),
        unlisted_levels=int(small.sum() - small[listed].sum()),
        has_missing=bool(sizes[:, -1].any()),
    )


def _unpublished(people: Array, small: Array, min_group: int) -> Array:
    """A mask of the levels that show nothing: the small ones, the unlisted ones, and a few people with no value.

    If together they are still only a few, the smallest other level joins them. One odd row then costs one level, where
    cell-by-cell suppression would go on until it had hidden them all.
    """
    unpublished = np.append(small, [True, 0 < people[-1] < min_group])
    others = np.flatnonzero(~unpublished & (people > 0))
    if 0 < people[unpublished].sum() < min_group and len(others):
        unpublished[others[np.argmin(people[others])]] = True
    return unpublished


def _suppressing(study: Study) -> Study:
    """New York City's rule publishes small categories as a whole. It asks for no breakdown of them."""
    profiles = tuple("us-employment" if profile == "nyc-ll144" else profile for profile in study.settings.profiles)
    return replace(study, settings=study.settings.model_copy(update={"profiles": profiles}))


def _mix(name: str, sizes: Array, hidden: Array) -> Mix:
    total, listed = int(sizes.sum()), sizes[: len(hidden)]
    shares = tuple(None if hide else size / total for size, hide in zip(listed.tolist(), hidden, strict=True))
    return Mix(group=name, shares=shares, rest=(total - int(listed[~hidden].sum())) / total)
