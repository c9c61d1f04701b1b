"""Repeat the comparison inside each value of a `--within` column."""

from dataclasses import replace

import numpy as np

from fairreport.analysis.grouping import Grouping, by_column
from fairreport.analysis.scores import distributions_of
from fairreport.analysis.significance import ALPHA
from fairreport.analysis.stratified_gaps import stratified_gaps
from fairreport.analysis.study import Study
from fairreport.analysis.suppression import hidden_cells
from fairreport.analysis.tables import build_table
from fairreport.inputs.tally import Array
from fairreport.results.attribute import Attribute
from fairreport.results.strata import Level, Mix, Stratification, StratifiedGap
from fairreport.results.tables import Finding, higher_is_worse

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
    unpublished = np.append(strata.suppressed[listed], [True, False])
    hidden = hidden_cells(sizes, study.settings.min_group, grouping.suppressed, unpublished)
    closed = (hidden | (sizes == 0))[:, : len(listed)]

    inner = _suppressing(study)
    compared = int(np.count_nonzero((~closed).sum(axis=0) > 1))
    tables = max(compared, 1) * len(study.settings.groups) * len(study.settings.within)
    insides = [grouping.inside(level_of == level, closed[:, level]) for level in range(len(listed))]
    levels = []
    for code, inside in zip(listed, insides, strict=True):
        drawn = distributions_of(inner, inside, attribute.scores.bins) if attribute.scores else ()
        levels.append(Level(**dict(build_table(inner, inside, strata.names[code], tables)), distributions=drawn))
    return Stratification(
        column=column,
        levels=tuple(levels),
        mix=tuple(
            _mix(grouping.names[group], sizes[group], hidden[group, : len(listed)])
            for group in np.flatnonzero(~grouping.suppressed)
        ),
        gaps=stratified_gaps(inner, grouping, attribute, insides, levels),
        unlisted_levels=int(small.sum() - small[listed].sum()),
        has_missing=bool(sizes[:, -1].any()),
    )


def _suppressing(study: Study) -> Study:
    """New York City's rule publishes small categories as a whole. It asks for no breakdown of them."""
    profiles = tuple("us-employment" if profile == "nyc-ll144" else profile for profile in study.settings.profiles)
    return replace(study, settings=study.settings.model_copy(update={"profiles": profiles}))


def _mix(name: str, sizes: Array, hidden: Array) -> Mix:
    total, listed = int(sizes.sum()), sizes[: len(hidden)]
    shares = tuple(None if hide else size / total for size, hide in zip(listed.tolist(), hidden, strict=True))
    return Mix(group=name, shares=shares, rest=(total - int(listed[~hidden].sum())) / total)


def strata_findings(study: Study, attribute: Attribute) -> list[Finding]:
    return [
        finding
        for stratification in attribute.strata
        for gap in stratification.gaps
        if gap.criterion in study.lead_parts
        for finding in _findings(study, attribute.name, stratification.column, gap)
    ]


def _findings(study: Study, attribute: str, column: str, gap: StratifiedGap) -> list[Finding]:
    def finding(code: str, direction: float, **figures: bool | float | str | None) -> Finding:
        group_is_worse = (direction > 0) == higher_is_worse(gap.criterion, study.settings.harm)
        return Finding(
            code=code,
            attribute=attribute,
            group=gap.group,
            against=gap.against,
            worse_off=gap.group if group_is_worse else gap.against,
            criterion=gap.criterion,
            figures={"column": column, "raw_gap": gap.raw.value, "standardised_gap": gap.standardised.value, **figures},
        )

    found = []
    pooled = {
        "value": gap.value,
        "against_value": gap.against_value,
        "rate_ratio": gap.mantel_haenszel.rate_ratio.value if gap.mantel_haenszel else None,
        "affected": gap.affected,
    }
    if gap.pattern == "reverses":
        real = (gap.standardised.low or 0) * (gap.standardised.high or 0) > 0
        test = gap.mantel_haenszel.p_value if gap.mantel_haenszel else None
        real = real and (test is None or test < ALPHA)
        found.append(finding("reversal", gap.raw.value or 0, reversed_gap_is_real=real, **pooled))
    elif gap.pattern == "explained":
        share = min(gap.explained or 0, 1.0)
        found.append(finding("stratum_gap", gap.raw.value or 0, kind="explained", explained=share, **pooled))
    if level := gap.standout:
        difference = level.value - level.against_value
        figures = level.model_dump(exclude={"others"})
        found.append(finding("stratum_gap", difference, level_gap=difference, other_levels_gap=level.others, **figures))
    return found
