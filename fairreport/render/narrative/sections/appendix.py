"""Every count and comparison, the methods, a glossary, and the record of the audit."""

from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import reading
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import estimated, parts
from fairreport.render.narrative.sections.criteria import judged_ratio
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import Group, Judgement
from fairreport.settings import Criterion, Presentation, Settings

# On paper, a longer table keeps the rows that matter most.
_MOST_PRINTED = 40


def blocks(outline: Outline, screen: bool) -> d.Blocks:
    audit = outline.audit
    yield d.Heading(say("appendix.all_counts"), anchor="counts")
    for attribute in audit.attributes:
        if attribute.shown_groups:
            yield from _tables(outline, attribute, screen)
    yield d.note(say(f"appendix.key.{audit.kind}"))
    yield d.Heading(say("methods"), anchor="methods")
    yield d.items(_methods(outline, screen))
    yield d.Heading(say("glossary"), anchor="glossary")
    headings = say("heading.term"), say("heading.meaning")
    yield d.TableBlock(say("glossary.table"), headings, tuple(_glossary(outline)), "prose dense")
    record = d.table(say("record.table"), _record(audit), "prose dense")
    yield d.box("together", [d.Heading(say("record"), anchor="record"), record, _sign_off(audit.presentation)])


def _tables(outline: Outline, attribute: Attribute, screen: bool) -> d.Blocks:
    shortened = not screen and len(attribute.shown_groups) > _MOST_PRINTED
    printed = outline.notable(attribute, _MOST_PRINTED) if shortened else outline.ordered(attribute)
    hidden = reading.suppressed(attribute)
    yield _counts(outline, attribute, outline.ordered(attribute) if attribute.single else printed)
    yield estimated.weighted_note(attribute)
    yield d.note(
        say("appendix.shortened", n=m.Count(len(printed))) if shortened else None,
        say("appendix.suppressed", groups=m.labels(attribute.name, hidden, 200)) if hidden else None,
    )
    if attribute.comparisons:
        yield _comparisons(outline, attribute, [one for one in printed if one.n and one.name != attribute.reference])


def _counts(outline: Outline, attribute: Attribute, groups: Sequence[Group]) -> d.TableBlock | None:
    """The groups, their total, and then the rows that are no part of that total."""
    own = [group for group in groups if group is not attribute.smaller_groups]
    total = [attribute.overall] if attribute.overall and attribute.single else []
    beside = [group for group in groups if group is attribute.smaller_groups] + outline.unrecorded(attribute)
    is_part = attribute.missing or reading.suppressed(attribute)
    total_name = say(
        "appendix.all" if not is_part else "estimated.all" if attribute.estimated else "appendix.all_of_these"
    )
    # New York City's tables list the small groups, which the total leaves out.
    if total and not attribute.estimated and (total[0].n or 0) < sum(group.n or 0 for group in attribute.groups):
        total_name = say("appendix.all_but_small")
    any_unknown = any(group.unknown_outcomes for group in groups)
    rows = (
        {
            "group": total_name if group is attribute.overall else m.Label(attribute.name, group.name),
            "people": m.Count(group.n),
            **_figures(outline.audit.settings, group, any_unknown),
        }
        for group in (*own, *total, *beside)
    )
    caption = say("appendix.counts", column=m.Column(attribute.name))
    return d.table(caption, rows, "dense", {len(own): "total"} if total else None)


def _figures(settings: Settings, group: Group, any_unknown: bool) -> d.Cells:
    if amounts := group.amounts:
        return {
            "mean_amount": m.Money(group.measure("demographic_parity").value),
            "exposure": m.Quantity(amounts.exposure) if settings.exposure else None,
            "mean_actual": m.Money(amounts.mean_actual.value) if settings.outcome else None,
            "rmse": m.Money(amounts.rmse) if settings.outcome and settings.amount else None,
        }
    outcomes: d.Cells = {
        **{cell: m.Count(getattr(group.confusion, cell, None)) for cell in ("tp", "fp", "fn", "tn")},
        parts.unknown_heading(settings): m.Count(group.unknown_outcomes) if any_unknown else None,
        "accuracy": m.Percent(group.rates.accuracy.value if group.rates else None),
    }
    return {
        "selected": m.Count(group.selected),
        **(outcomes if settings.outcome else {}),
        "impact_ratio": m.Ratio(group.impact_ratio.value if group.impact_ratio else None),
    }


def _comparisons(outline: Outline, attribute: Attribute, groups: Sequence[Group]) -> d.TableBlock | None:
    """A column for each criterion, with its test on three lines. One criterion alone has a column for each line."""
    audit, criteria = outline.audit, outline.criteria

    def row(group: Group) -> d.Cells:
        judged = attribute.comparison(group.name).criteria
        cells: dict[Argument | str, Argument] = {"group": m.Label(attribute.name, group.name)}
        for criterion in criteria:
            name, (ratio, *rest) = terms.heading(audit, criterion), _test(outline, criterion, judged[criterion])
            if len(criteria) > 1:
                cells[name] = (ratio, *(part for line in rest for part in (m.LineBreak(), line)))
            else:
                gap, p_value = rest or (m.Ratio(None), m.Ratio(None))
                cells |= {name: ratio, "gap": gap, say("glossary.p_value"): p_value}
        return cells

    caption = say("appendix.comparisons", reference=m.Label(attribute.name, str(attribute.reference)))
    return d.table(caption, map(row, groups), "dense narrow" if len(criteria) == 2 else "dense")


def _test(outline: Outline, criterion: Criterion, judgement: Judgement) -> list[Argument]:
    """The verdict and the ratio; then, if there was a test, the gap and the p-value."""
    ratio = judged_ratio(outline, criterion, judgement.weighted or judgement)
    span = terms.span(outline.judged(criterion, judgement), m.Ratio)
    first = m.Mark(judgement.verdict), say("appendix.ranged", figure=ratio, range=span) if span else ratio
    if judgement.p_value is None:
        return [first]
    audit, gap = outline.audit, judgement.difference
    size, span = terms.gap(audit, criterion, gap.value), parts.gap_range(audit, criterion, gap)
    return [first, say("appendix.ranged", figure=size, range=span), say("p", p=m.PValue(judgement.p_value))]


def _methods(outline: Outline, screen: bool) -> Iterator[d.Paragraph | Message | None]:
    audit, settings = outline.audit, outline.audit.settings
    decisions, migrated = audit.kind == "decisions", audit.provenance.migrated_from
    yield say("methods.ranges.auc" if settings.score and outline.counts_mistakes else f"methods.ranges.{audit.kind}")
    outside = say("methods.outside.ratio_alone" if migrated and not decisions else f"methods.outside.{audit.kind}")
    correction = say("methods.correction", tables=m.Count(len(audit.attributes)))
    yield d.paragraph(outside, correction, say("methods.stages") if audit.stages else None)
    if audit.periods:
        yield d.paragraph(say("methods.periods"), say("methods.trend"), say("methods.since"))
    spared = say("methods.spared.alone" if settings.selection_profile and migrated else "methods.spared")
    yield d.paragraph(say("methods.within"), spared if settings.harm and decisions else None)
    partly_known = any(one.overall and one.overall.unknown_outcomes for one in outline.singles)
    if outline.counts_mistakes and partly_known and not migrated:
        yield say("methods.partly_known")
    if audit.sampling:
        yield say("methods.sampling")
    if decisions and any(one.scores and one.scores.observed_expected for one in outline.singles):
        yield say("methods.observed")
    if settings.probabilities:
        yield say("methods.estimated")
    if settings.controls:
        yield d.paragraph(say(f"methods.adjusted.{audit.kind}"), say(f"methods.drivers.{audit.kind}"))
    suppression = "methods.suppression.nyc" if "nyc-ll144" in settings.profiles else "methods.suppression"
    yield d.paragraph(say(suppression, n=m.Persons(settings.min_group)), say("methods.further_cells"))
    if len(audit.attribute().options) > 1:
        yield say("methods.options")
    json_is = ("stored" if screen else "attached") if outline.is_whole else "apart"
    yield d.paragraph(say(f"methods.{json_is}"), say("methods.verify"))


def _glossary(outline: Outline) -> Iterator[d.Row]:
    audit, decisions = outline.audit, outline.audit.kind == "decisions"
    for criterion in outline.criteria:
        compares = say("glossary.compares", metric=terms.metric(audit, criterion)) if decisions else None
        meaning = compares, terms.question(audit, criterion)
        yield d.Row((terms.heading(audit, criterion), meaning), anchor=f"term-{criterion}")
    mistakes = outline.counts_mistakes
    sorting = outline.checks_scores or any(
        group.auc and group.auc.value for one in outline.singles for group in one.rows
    )
    used = {"impact_ratio": decisions, "base_rate": mistakes, "accuracy": mistakes, "auc": sorting, "abroca": sorting}
    for term in (*filter(used.get, used), "p_value"):
        yield d.Row((say(f"glossary.{term}"), say(f"glossary.{term}.meaning")), anchor=f"term-{term}")


def _record(audit: Audit) -> Iterator[d.Cells]:
    source = audit.provenance
    moment: dict[str, Argument] = {"day": m.Day(source.created), "time": m.Verbatim(source.created[11:16])}
    yield {"item": say("record.made"), "value": say("record.moment", version=m.Verbatim(source.version), **moment)}
    yield {"item": say("heading.data"), "value": m.Verbatim(source.file) if source.file else say("record.in_memory")}
    yield {"item": say("heading.sha256"), "value": m.Styled(m.Verbatim(source.data_sha256), "hash")}
    given = [
        (m.Styled(m.Styled(m.Verbatim(key), "code"), "b"), m.Styled(m.Verbatim(_as_typed(value)), "code"))
        for key, value in (audit.settings.model_dump() | source.layout.model_dump()).items()
        if value or isinstance(value, float)
    ]
    dotted = tuple(part for setting in given for part in (m.Verbatim("·"), setting))[1:]
    yield {"item": say("record.settings"), "value": dotted}


def _as_typed(setting: object) -> str:
    """A setting's value, much as a settings file has it, which is the same in every language."""
    match setting:
        case dict():
            return "; ".join(f"{key}: {_as_typed(value)}" for key, value in setting.items())
        case tuple():
            return ", ".join(map(_as_typed, setting))
        case float():
            return f"{setting:.12g}"
    return "true" if setting is True else str(setting)


def _sign_off(presentation: Presentation) -> d.TableBlock:
    named = [
        (m.Verbatim(one.name), m.Verbatim(one.role or ""), m.Day(one.date or ""), ()) for one in presentation.sign_off
    ]
    blank = [((), role, (), ()) for role in (say("auditor"), say("sign_off.owner"))]
    headings = (say("heading.name"), say("heading.role"), say("heading.date"), say("heading.signature"))
    return d.TableBlock(say("sign_off"), headings, tuple(map(d.Row, named or blank)), "prose blank", row_names=False)
