"""Compare each group's rates with the reference's, on the four criteria."""

import numpy as np

from fairreport.analysis.grouping import Grouping
from fairreport.analysis.intervals import koopman, newcombe
from fairreport.analysis.rates import open_fraction, why_undefined
from fairreport.analysis.significance import fisher, holm, pooled_z
from fairreport.analysis.study import Study
from fairreport.analysis.verdicts import decide, unassessable
from fairreport.results.tables import CRITERIA, RATE_OF, Comparison, Criteria, Judgement, higher_is_worse


def compare_rates(study: Study, grouping: Grouping, tables: int) -> tuple[Comparison, ...]:
    """`tables` is how many such tables share the 5% chance of a false alarm."""
    reference, names, counts, tolerance = grouping.reference, grouping.names, grouping.counts, study.tolerance
    if reference is None:
        return ()
    # Each array below is criteria × groups.
    hits, people = np.stack([open_fraction(study, counts, grouping.suppressed, RATE_OF[c]) for c in CRITERIA], axis=1)
    their_hits, their_people = hits[:, [reference]], people[:, [reference]]
    both_ways = koopman([hits, people - hits], people, [their_hits, their_people - their_hits], their_people)
    differences = newcombe(hits, people, their_hits, their_people)
    z_scores = np.nan_to_num(pooled_z(hits, people, their_hits, their_people))

    testable = (people > 0) & (their_people > 0) & (np.arange(len(names)) != reference)
    p_values = np.full(hits.shape, np.nan)
    for row, group in np.argwhere(testable):
        p_values[row, group] = fisher(
            hits[row, group], people[row, group], hits[row, reference], people[row, reference]
        )
    p_values = holm(p_values, tables)
    tests, sizes = int(testable.sum()) * tables, grouping.sizes

    def judge(row: int, group: int) -> Judgement:
        criterion = CRITERIA[row]
        if not testable[row, group]:
            lacking = reference if people[row, group] else group
            reason = why_undefined(study, counts[lacking], grouping.suppressed[lacking], RATE_OF[criterion])
            return unassessable(reason + (" in the reference group" if lacking == reference else ""))
        ratio, complement, difference = (
            both_ways.at(0, row, group),
            both_ways.at(1, row, group),
            differences.at(row, group),
        )
        binding = zip((ratio, complement), tolerance.ratio_applies_to(criterion), strict=True)
        gap = float(difference.value)
        group_is_worse = (gap > 0) == higher_is_worse(criterion, study.settings.harm)
        return Judgement(
            ratio=ratio.estimate("the reference group's rate is 0"),
            complement_ratio=complement.estimate("the reference group's rate is 100%"),
            difference=difference.estimate(),
            worse_off=names[group if group_is_worse else reference] if gap else None,
            affected=abs(gap) * int(people[row, group]),
            **decide(
                tolerance,
                beyond=tolerance.exceeded(
                    criterion, hits[row, group], people[row, group], hits[row, reference], people[row, reference]
                ),
                # Where both rates are 0 the ratio is undefined, and the difference alone decides.
                ratios=[interval for interval, binds in binding if binds and not np.isnan(interval.value)],
                difference=difference,
                p_value=p_values[row, group],
                z=z_scores[row, group],
                tests=tests,
                size=int(min(sizes[group], sizes[reference])),
            ),
        )

    return tuple(
        Comparison(group=name, criteria=Criteria(**{c: judge(row, group) for row, c in enumerate(CRITERIA)}))
        for group, name in enumerate(names)
        if group != reference
    )
