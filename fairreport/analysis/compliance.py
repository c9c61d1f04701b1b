"""Each profile's annex, with its figures."""

import math
from collections.abc import Iterator, Sequence

from fairreport.analysis.checklists import checklist_of
from fairreport.analysis.estimated.rates import EstimatedRates
from fairreport.analysis.measures import contrast
from fairreport.analysis.measures.rate_table import RateTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import favourable
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.impact import below_four_fifths, is_small
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import AdverseImpact, Annex, Category
from fairreport.results.tables import Estimate
from fairreport.settings import Presentation
from fairreport.stats.intervals import Z, divide, finite


def annexes(study: Study, attributes: Sequence[Attribute], presentation: Presentation) -> Iterator[Annex]:
    for profile in dict.fromkeys(study.settings.profiles):
        checklist = checklist_of(study, attributes, presentation, profile)
        if profile == "nyc-ll144":
            yield Annex(
                profile=profile,
                draft=not all(item.present for item in checklist),
                scoring_rates=study.settings.threshold == "median" and not study.settings.decision,
                categories=tuple(row for attribute in attributes for row in _categories(study, attribute)),
                checklist=checklist,
            )
            continue
        tested = [one for one in attributes if one.single and one.benchmark is not None and profile != "eu-ai-act"]
        impact = [row for one in tested for row in _impact(study, one, highest=profile == "us-employment")]
        yield Annex(profile=profile, impact=tuple(impact), checklist=checklist)


def _categories(study: Study, attribute: Attribute) -> Iterator[Category]:
    grouping = study.grouping(attribute.name)
    favoured, people = favourable(grouping.counts, study.settings.harm)
    best = grouping.names.index(str(attribute.benchmark))
    for place, group in enumerate(attribute.groups):
        reason = study.settings.leave_out.get(group.name)
        low = below_four_fifths(favoured[place], people[place], favoured[best], people[best])
        assert group.impact_ratio is not None
        yield Category(
            attribute=attribute.name,
            name=group.name,
            assessed=int(people[place]),
            favoured=int(favoured[place]),
            rate=finite(divide(favoured[place], people[place])),
            impact_ratio=group.impact_ratio,
            left_out=reason,
            hides_low_ratio=reason is not None and low,
        )


def _impact(study: Study, attribute: Attribute, highest: bool) -> Iterator[AdverseImpact]:
    against = attribute.benchmark if highest else attribute.reference
    if against is None:
        return
    grouping = study.grouping(attribute.name)
    favoured, people = (part.tolist() for part in favourable(grouping.weighted_counts, study.settings.harm))
    own = EstimatedRates(study, grouping) if isinstance(grouping, EstimatedGrouping) else RateTable(study, grouping)
    other, rates = grouping.names.index(against), own.favourable
    for place, group in enumerate(attribute.groups):
        if place == other or not group.n:
            continue
        table = x1, n1, x2, n2 = favoured[place], people[place], favoured[other], people[other]
        pair = rates.of_rows([place, other])
        gap, (hits, their_hits), (size, their_size) = contrast(pair), pair.hits.tolist(), pair.effective_size.tolist()
        yield AdverseImpact(
            attribute=attribute.name,
            group=group.name,
            against=against,
            rate=x1 / n1,
            against_rate=x2 / n2,
            ratio=Estimate.of(gap.intervals["ratio"], "other_never_favoured"),
            difference=Estimate.of(gap.intervals["difference"]),
            below_four_fifths=below_four_fifths(*table),
            z=gap.z if 0 < x1 + x2 < n1 + n2 else None,
            fisher_p=gap.p_value,
            shortfall_at_pooled_rate=n1 * (x1 + x2) / (n1 + n2) - x1,
            shortfall_at_reference_rate=n1 * x2 / n2 - x1,
            against_is_small=bool(is_small(grouping.sizes)[other]),
            one_selection_reverses=x1 * n2 < x2 * n1 and (x1 + 1) * n2 > (x2 - 1) * n1,
            denial_odds_ratio=_odds_ratio(size - hits, hits, their_size - their_hits, their_hits),
        )


def _odds_ratio(*cells: float) -> Estimate:
    """With Woolf's interval."""
    if 0 in cells:
        return Estimate(reason="one_kind_of_decision")
    value, stretch = cells[0] * cells[3] / (cells[1] * cells[2]), math.exp(Z * math.sqrt(sum(1 / n for n in cells)))
    return Estimate(value=value, low=value / stretch, high=value * stretch)
