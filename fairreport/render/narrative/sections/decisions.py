"""What the model decided for each group: its mistakes and impact ratios, or its amounts."""

from collections.abc import Iterator

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.estimates import hull, regression_impact
from fairreport.render.narrative.front import entries, findings
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Confusion, Estimate, Group, RateName
from fairreport.settings import Criterion

_MISTAKES: dict[RateName, Criterion] = {"fpr": "predictive_equality", "fnr": "equal_opportunity"}


def blocks(outline: Outline) -> d.Blocks:
    audit = outline.audit
    yield d.paragraph(*(one for attribute in outline.eventful for one in _answer(outline, attribute)))
    if outline.counts_mistakes:
        yield d.paragraph(say("mistakes.kinds"), say(f"mistakes.hurts.{audit.settings.positive_is}"))
    for attribute in outline.singles:
        yield from (_amounts if audit.kind == "amounts" else _decisions)(outline, attribute)
    if others := [one for one in outline.singles if not outline.dwells_on(one)]:
        yield from (d.paragraph(*parts.uneventful(outline, others)), d.figure("others", *others))
    if audit.kind == "decisions" and not outline.counts_mistakes:
        yield d.needs(say("mistakes.needs_more" if audit.settings.outcome else "mistakes.needs_outcomes"))


def _answer(outline: Outline, attribute: Attribute) -> Iterator[Message]:
    """The real gaps in the mistakes. Failing those, the first finding, or the widest real gap in the decisions."""
    audit = outline.audit
    if outline.void:
        yield from [say("criteria.void")] * (attribute is outline.main)
        return
    if mistakes := list(_gaps_in_mistakes(outline, attribute, as_found=True)):
        yield from mistakes
        return
    found = [one for one in outline.findings(attribute, *entries.ABOUT_GAPS) if one.code != "below_four_fifths"]
    if found:
        yield from findings.finding(audit, found[0])
    elif not attribute.estimated and (pair := outline.widest_real(attribute, "selection_rate")):
        first, second = pair if audit.settings.harm else pair[::-1]
        one, other = (group.measure("demographic_parity").value or 0 for group in (first, second))
        who = m.Who(attribute.name, first.name), m.Who(attribute.name, second.name)
        yield say("sentence", clause=terms.contrast(audit, "demographic_parity", *who, one, other))
    else:
        yield from parts.uneventful(outline, [attribute])


def _gaps_in_mistakes(outline: Outline, attribute: Attribute, as_found: bool) -> Iterator[Message]:
    """The one that hurts comes first. Each is of the widest real gap or, `as_found`, of its first finding's pair."""
    if not outline.counts_mistakes or outline.void or (as_found and attribute.estimated):
        return
    for rate in list(_MISTAKES)[:: 1 if outline.audit.settings.harm else -1]:
        found = [one for one in outline.findings(attribute, "gap") if one.criterion == _MISTAKES[rate] and as_found]
        groups = [attribute.group(str(name)) for one in found[:1] for name in (one.group, one.against)]
        if pair := groups or outline.widest_real(attribute, rate):
            (low, second), (high, first) = sorted((getattr(one.rates, rate).value, one.name) for one in pair)
            yield say(f"mistakes.widest.{rate}", **m.sides(attribute.name, first, second), **terms.shares(high, low))


def _decisions(outline: Outline, attribute: Attribute) -> d.Blocks:
    ratios = list(_impact_ratios(outline, attribute)) if attribute.benchmark and not outline.void else []
    note = estimated.weighted_note(attribute)
    if outline.counts_mistakes:
        groups = outline.notable(attribute)
        told = list(_gaps_in_mistakes(outline, attribute, as_found=True)) if outline.dwells_on(attribute) else []
        gaps = [one for one in _gaps_in_mistakes(outline, attribute, as_found=False) if one not in told]
        if len(groups) == 2 and not outline.void:
            gaps = list(_only_gaps(attribute, groups))
        body = note, *_mistakes(outline, attribute)
        return parts.by_attribute(outline, attribute, body, (d.paragraph(*gaps), *ratios))
    return parts.by_attribute(outline, attribute, (note, d.figure("selection", attribute), *ratios))


def _mistakes(outline: Outline, attribute: Attribute) -> d.Blocks:
    audit, groups, drawn = outline.audit, outline.notable(attribute), outline.notable(attribute, 6)
    yield d.box("matrices", (_matrix(attribute, one.name, one.confusion) for one in drawn if one.confusion))
    total = len(outline.ordered(attribute))
    yield d.note(
        say("matrix.some", n=m.Count(len(drawn)), total=m.Count(total)) if len(drawn) < total else None,
        say("mistakes.known_only")
        if any(group.unknown_outcomes for group in groups) and not audit.provenance.migrated_from
        else None,
        say("mistakes.unweighted") if audit.sampling and audit.sampling.weighted else None,
    )
    yield d.figure("errors", attribute)


def _matrix(attribute: Attribute, group: str, cells: Confusion) -> d.TableBlock:
    def cell(people: int, right: bool) -> Message:
        return say("matrix.rightly" if right else "matrix.wrongly", n=m.Count(people))

    label = m.Label(attribute.name, group)
    headings = (label, say("heading.selected"), say("heading.not_selected"))
    rows = (
        d.Row((say("matrix.yes"), cell(cells.tp, True), cell(cells.fn, False))),
        d.Row((say("matrix.no"), cell(cells.fp, False), cell(cells.tn, True))),
    )
    caption = say("matrix", who=m.Who(attribute.name, group))
    return d.TableBlock(caption, headings, rows, "matrix", shows_caption=False, group=(attribute.name, group))


def _only_gaps(attribute: Attribute, two: list[Group]) -> Iterator[Message]:
    criteria = attribute.comparison(next(one.name for one in two if one.name != attribute.reference)).criteria
    for rate, criterion in _MISTAKES.items():
        if gap := criteria[criterion].difference.value:
            sureness = "real" if criteria[criterion].real else "chance"
            yield say(f"mistakes.gap.{rate}.{sureness}", gap=m.Points(abs(gap), signed=False))


def _impact_ratios(outline: Outline, attribute: Attribute) -> d.Blocks:
    audit, groups = outline.audit, outline.notable(attribute)
    heading = parts.term(outline, "impact_ratio", say("heading.impact_ratio.range"))

    def row(group: Group) -> d.Cells:
        share, ratio = group.measure("demographic_parity").value, group.impact_ratio or Estimate()
        benchmark = m.Ratio(1), m.small(say("impact.benchmark"))
        fitted = terms.ratio(regression_impact(audit, attribute, group.name, str(attribute.benchmark)))
        fitted = m.Ratio(1) if group.name == attribute.benchmark else fitted
        return {
            "group": m.Label(attribute.name, group.name),
            "favoured": m.Percent(1 - share if audit.settings.harm and share is not None else share),
            heading: benchmark if group.name == attribute.benchmark else terms.ratio(ratio),
            "regression": fitted if attribute.estimated else None,
            "four_fifths": _under_four_fifths(audit, attribute, group, ratio),
        }

    caption = say("impact", column=m.Column(attribute.name), who=m.Who(attribute.name, str(attribute.benchmark)))
    yield d.table(caption, map(row, groups), "beside")
    if any(group.impact_ratio and (group.impact_ratio.value or 0) > 1 for group in groups):
        yield d.note(say("impact.over_one"))


def _under_four_fifths(audit: Audit, attribute: Attribute, group: Group, ratio: Estimate) -> Argument:
    if group.below_four_fifths is None:
        return m.Capital(why_not(ratio.reason))
    if attribute.estimated and group.name != attribute.benchmark:
        fitted = regression_impact(audit, attribute, group.name, str(attribute.benchmark))
        if (fitted.value is not None and fitted.value < 0.8) != group.below_four_fifths:
            return say("four_fifths.one_estimate")
        ratio = hull([ratio, fitted])
    if not group.below_four_fifths:
        return say("four_fifths.probably_not" if (ratio.low or 0) < 0.8 else "answer.no")
    if audit.provenance.migrated_from:
        return say("four_fifths.estimated")
    return say(f"four_fifths.{findings.four_fifths_sureness(attribute, group.name)}")


def _amounts(outline: Outline, attribute: Attribute) -> d.Blocks:
    audit = outline.audit
    blocks = [estimated.weighted_note(attribute), d.figure("means", attribute), _amounts_table(outline, attribute)]
    if audit.settings.outcome and attribute is outline.main:
        blocks.append(d.paragraph(say("amounts.fit"), say(f"amounts.fit.{audit.settings.positive_is}")))
    errors = (d.paragraph(*findings.finding(audit, one)) for one in outline.findings(attribute, "error_gap")[:3])
    return parts.by_attribute(outline, attribute, (*blocks, *errors))


def _amounts_table(outline: Outline, attribute: Attribute) -> d.TableBlock | None:
    groups, outcome = outline.notable(attribute), outline.audit.settings.outcome
    any_median = any(group.amounts and group.amounts.median is not None for group in groups)
    any_miss = outcome and any(group.amounts and group.amounts.mean_absolute_error for group in groups)
    rows: Iterator[d.Cells] = (
        {
            "group": parts.group_name(attribute, group.name),
            "average.range": _mean(group.measure("demographic_parity"), outline.audit),
            "median": m.Money(group.amounts.median) if any_median else None,
            "spread": m.Money(group.amounts.standard_deviation),
            "fit": terms.ratio(group.amounts.actual_to_predicted) if outcome else None,
            "typical_error": m.Money(group.amounts.rmse) if outcome else None,
            "average_miss": _mean(group.measure("absolute_error"), outline.audit) if any_miss else None,
        }
        for group in groups + outline.unrecorded(attribute)
        if group.amounts
    )
    return d.table(say("amounts", column=m.Column(attribute.name)), rows)


def _mean(mean: Estimate, audit: Audit) -> Argument:
    end = m.Money if audit.in_per_cent else m.Quantity
    span = say("range", low=end(mean.low, mean.high), high=end(mean.high, mean.low))
    return parts.with_range(m.Money(mean.value), () if mean.low is None else span)
