"""A closer look: intersections, like compared with like, and what the model's inputs show."""

from collections.abc import Iterator

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import entries, findings
from fairreport.render.narrative.front.adjusted import main_driver
from fairreport.render.narrative.front.advice import Advice
from fairreport.render.narrative.front.funnel import step_to_look_at
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import adjusted, criteria, estimated, parts
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.features import PROXY, Proxies, ShadowModel, SubgroupSearch
from fairreport.results.strata import Level, Stratification, StratifiedGap

# A table of more levels would not be read, so it keeps only the largest and any that stands out.
_MOST_LEVELS = 60


def blocks(outline: Outline) -> d.Blocks:
    audit, settings = outline.audit, outline.audit.settings
    topics = list(filter(None, _topics(outline)))
    if any(isinstance(one, d.Heading) for one in topics):
        yield d.paragraph(*_answer(outline))
    yield from topics
    for name in audit.skipped_intersections:
        yield d.needs(say("intersection.skipped", columns=m.Column(name)))
    yield estimated.left_out(audit, "closer")
    if not settings.recorded:
        return
    given = {"group": len(settings.groups) > 1, "within": settings.within or settings.controls}
    given |= {"control": settings.controls, "feature": settings.features}
    yield d.needs(*(say(f"closer.needs.{flag}") for flag, value in given.items() if not value))


def _topics(outline: Outline) -> d.Blocks:
    yield from adjusted.blocks(outline)
    for attribute in outline.singles:
        for strata in attribute.strata:
            yield from _strata(outline, attribute, strata)
    if search := outline.audit.subgroups:
        yield from (*_proxies(outline), *_shadow_models(outline), *_subgroups(outline, search))
    for attribute in outline.intersections:
        yield from _intersection(outline, attribute)


def _answer(outline: Outline) -> Iterator[Message]:
    """Where to look for the cause. The topics below give the evidence."""
    audit = outline.audit
    attribute, step = audit.attribute(), step_to_look_at(outline)
    found = [audit.findings[place] for place in audit.recommendation.leads]
    found += outline.findings(attribute, "proxy", "shadow_model")
    leads = [say("closer.lead.step", step=terms.step(audit, step))] if step else []
    for one in outline.findings(attribute, "explained_gap")[:1]:
        if (gap := attribute.adjusted_gap(one.group, one.against)) and gap.drivers:
            leads.append(say("closer.lead.control", control=main_driver(gap)))
    leads += [Advice(outline).lead(one) for one in found if one.code in ("proxy", "shadow_model", "stratum_gap")]
    for one in outline.findings(attribute, "reversal")[:1]:
        leads.append(say("lead.mix", column=m.Column(str(one.figures["column"]))))
    for one in outline.findings(attribute, "calibration")[:1]:
        leads.append(say("closer.lead.score", **findings.Sides.of(one).groups))
    if named := dict(zip(("first", "second"), dict.fromkeys(leads), strict=False)):
        yield say(f"closer.points.{len(named)}", **named)
    elif audit.verdict == "outside":
        yield say("closer.no_lead")
    yield say("closer.caution")


def _intersection(outline: Outline, attribute: Attribute) -> d.Blocks:
    """It is in the body only for a gap that no attribute shows by itself."""
    audit, groups = outline.audit, outline.notable(attribute, 10)
    title = m.Capital(say("intersection", columns=m.columns(attribute.columns)))
    heading = d.Heading(title, anchor=entries.anchor(audit, "intersection", attribute.name))
    if len(groups) < 2:
        return parts.topic(heading, (), [d.paragraph(say("intersection.too_few"))])
    if len(outline.intersections) > 2 and not outline.findings(attribute):
        return parts.topic(heading, (), [d.paragraph(say("intersection.uneventful"))])
    gaps = [one for one in outline.findings(attribute, *entries.ABOUT_GAPS) if one.is_outside]
    known = [one for one in audit.findings if one.is_outside and one.attribute in attribute.columns]
    new = [one for one in gaps if all(outline.worse_off_by(one, old.attribute) != old.worse_off for old in known)]
    chart, tables = d.figure("intersection", attribute), criteria.against_reference(outline, attribute, groups)
    rest = *tables, *criteria.other_pairs(outline, attribute), parts.left_out(attribute, groups)
    if new:
        return parts.topic(heading, (d.paragraph(*findings.finding(audit, new[0])), chart), rest)
    return parts.topic(heading, (), (chart, *rest))


def _strata(outline: Outline, attribute: Attribute, strata: Stratification) -> d.Blocks:
    audit, gap, column = outline.audit, outline.stratified_gap(attribute, strata), m.Column(strata.column)
    title = m.Capital(say("strata", attribute=m.Column(attribute.name), column=column))
    heading = d.Heading(title, anchor=entries.anchor(audit, "strata", attribute.name, strata.column))
    if outline.void or not gap or not gap.levels:
        why = say("criteria.void" if outline.void else "strata.no_overlap", column=column)
        return parts.topic(heading, (), [d.paragraph(why)])
    found = outline.findings(attribute, *entries.ABOUT_STRATA)
    found = [one for one in found if one.figures["column"] == strata.column]
    of_this_gap = (one for one in found if (one.group, one.against) == (gap.group, gap.against))
    figures = *_same_mix(audit, attribute, column, gap), *parts.told(audit, of_this_gap)
    if attribute is not outline.main and not found:
        return parts.topic(heading, (), [d.paragraph(*figures)])
    able = outline.levels(strata, gap, len(strata.levels))
    levels = able if len(able) <= _MOST_LEVELS else outline.levels(strata, gap, _MOST_LEVELS // 4)
    more = say("strata.more", n=m.Count(len(able) - len(levels))) if len(able) > len(levels) else None
    chart = d.figure("strata", attribute, strata)
    rest = (
        _levels(audit, attribute, strata, gap, levels),
        d.note(more, *_pooled(attribute, gap, hidden=len(strata.levels) + strata.unlisted_levels - len(able))),
        d.figure("strata_distributions", attribute, strata) if attribute.scores else None,
    )
    if not found:
        answer = say("sentence", clause=parts.with_same_mix(strata.column, gap))
        return parts.topic(heading, [d.paragraph(answer, *figures)], (chart, *rest))
    others = [d.paragraph(*findings.finding(audit, one)) for one in found if one.group != gap.group][:2]
    return parts.topic(heading, (d.paragraph(*figures), chart, *others), rest)


def _same_mix(audit: Audit, attribute: Attribute, column: m.Column, gap: StratifiedGap) -> Iterator[Message]:
    def size(difference: float | None) -> Message:
        return say(f"strata.size.{audit.kind}", gap=terms.gap(audit, gap.criterion, difference))

    yield say("strata.raw", gap=size(gap.raw.value), **m.sides(attribute.name, gap.group, gap.against))
    if gap.standardised.value is None:
        if gap.levels and gap.judgement:
            yield say("strata.withheld", column=column, verdict=m.Badge(gap.judgement.verdict))
        return
    verdict = {"verdict": m.Badge(gap.judgement.verdict)} if gap.judgement else {}
    figures = {"gap": size(gap.standardised.value), "range": parts.gap_range(audit, gap.criterion, gap.standardised)}
    yield say("strata.same_mix.judged" if verdict else "strata.same_mix", column=column, **figures, **verdict)
    if gap.coverage < 0.95:
        yield say("strata.coverage", share=m.Percent(gap.coverage, 0))


def _levels(
    audit: Audit, attribute: Attribute, strata: Stratification, gap: StratifiedGap, levels: list[Level]
) -> d.TableBlock | None:
    column, metric, pair = m.Column(strata.column), terms.metric(audit, gap.criterion), (gap.group, gap.against)
    names = [level.name for level in strata.levels]
    shares = {mix.group: dict(zip(names, mix.shares, strict=True)) for mix in strata.mix}

    def row(level: Level) -> d.Cells:
        cells: dict[Argument | str, Argument] = {m.Capital(column): m.Label(strata.column, level.name)}
        for group in pair:
            heading = m.Label(attribute.name, group), m.small(say("strata.share"))
            cells[heading] = m.Percent(shares[group][level.name], 0)
        for group in pair:
            heading = m.Label(attribute.name, group), m.small(metric)
            cells[heading] = terms.measure(audit, gap.criterion, level.group(group).measure(gap.criterion).value)
        judgement = level.judgement(*pair, gap.criterion)
        return cells | {"result": m.Badge(judgement.verdict if judgement else "not_assessable", short=True)}

    return d.table(say("strata.levels", column=column, metric=metric), map(row, levels))


def _pooled(attribute: Attribute, gap: StratifiedGap, hidden: int) -> Iterator[Message]:
    pooled = gap.mantel_haenszel
    if pooled and pooled.rate_ratio.value is not None:
        ratio, span = m.Ratio(pooled.rate_ratio.value), terms.span(pooled.rate_ratio, m.Ratio)
        yield say("strata.pooled.range" if span else "strata.pooled", ratio=ratio, range=span)
    if pooled and pooled.z is not None and gap.criterion == "demographic_parity":
        counts = {"n": m.Count(pooled.observed), "expected": m.Count(pooled.expected)}
        yield say("strata.expected", who=m.Who(attribute.name, gap.group), z=m.Fixed(pooled.z, 2), **counts)
    if pooled and (p_value := pooled.breslow_day_p_value) is not None:
        yield say("strata.differ" if p_value < 0.05 else "strata.alike", p=parts.p_equals(p_value))
    if hidden:
        yield say("strata.hidden.covered" if gap.judgement else "strata.hidden", n=m.Count(hidden))
    if len(attribute.comparisons) > 1:
        yield say("strata.other_groups")


def _proxies(outline: Outline) -> d.Blocks:
    body: list[d.Block | None] = []
    rest: list[d.Block | None] = []
    for attribute in outline.singles:
        if not (proxies := attribute.proxies):
            continue
        found, column = outline.findings(attribute, "proxy"), m.Column(attribute.name)
        if proxies.detected is None:
            rest.append(d.paragraph(say("proxies.untested", column=column, reason=why_not(proxies.reason))))
        elif found:
            meaning = () if body else (say("proxies.meaning"), say("proxies.route"))
            body.append(d.paragraph(*findings.finding(outline.audit, found[0]), *meaning))
        else:
            auc = m.Fixed(proxies.auc, 2, (PROXY,))
            rest.append(d.paragraph(say(f"proxies.{proxies.link}", column=column, auc=auc)))
        if found or attribute is outline.main:
            (body if found else rest).extend((d.figure("proxies", attribute), _inputs_used(proxies)))
    meaning_first = None if body else d.paragraph(say("proxies.meaning"))
    return parts.topic(d.Heading(say("proxies"), anchor="proxies"), body, (meaning_first, *rest))


def _shadow_models(outline: Outline) -> d.Blocks:
    audit, meaning = outline.audit, d.paragraph(say("shadow.meaning"))
    body: list[d.Block | None] = []
    rest: list[d.Block | None] = []
    for attribute in outline.singles:
        for model in attribute.shadow_models:
            found = outline.findings(attribute, "shadow_model")
            told = parts.told(audit, (one for one in found if one.figures["target"] == model.target))
            body.append(d.paragraph(*told))
            rest.append(d.paragraph(*_shadow_result(audit, attribute, model, told[:1])))
            if any(term.matters for term in model.terms) or model is outline.main.shadow_model:
                (body if told else rest).extend((d.figure("shadow_model", attribute, model), _inputs_used(model)))
    body, rest = ([*body, meaning], rest) if any(body) else (body, [meaning, *rest])
    return parts.topic(d.Heading(say("shadow"), anchor="shadow"), body, rest)


def _shadow_result(audit: Audit, attribute: Attribute, model: ShadowModel, found: list[Message]) -> Iterator[Message]:
    column, target = m.Column(attribute.name), findings.target(audit, model.target)
    if model.p_value is None:
        yield say("shadow.unfitted", target=target, column=column, reason=why_not(model.reason))
        return
    yield from found or [say("shadow.slight" if model.real else "shadow.no_sign", target=target, column=column)]
    yield say("shadow.test" + ".curved" * model.curved, n=m.People(model.n), p=parts.p_equals(model.p_value))
    for term in model.terms[:12]:
        if (estimate := term.difference or term.odds_ratio) and estimate.reason:
            yield say("shadow.no_estimate", group=m.Label(attribute.name, term.group), reason=why_not(estimate.reason))


def _inputs_used(fit: Proxies | ShadowModel) -> d.Paragraph | None:
    dropped = (say("inputs.dropped", column=m.Column(one.name), reason=why_not(one.reason)) for one in fit.dropped[:6])
    sample = say("inputs.sampled", used=m.Count(fit.sample.used), n=m.People(fit.sample.of)) if fit.sample else None
    return d.note(*dropped, sample)


def _subgroups(outline: Outline, search: SubgroupSearch) -> d.Blocks:
    audit, heading = outline.audit, d.Heading(say("subgroups"), anchor="subgroups")
    if search.reason:
        return parts.topic(heading, (), [d.paragraph(say("subgroups.no_search", reason=why_not(search.reason)))])
    told = parts.told(audit, [found for found in audit.findings if found.code == "subgroup"][:1])
    method = d.paragraph(
        *told,
        say("subgroups.method"),
        say("subgroups.confirmed" if search.found else "subgroups.none_confirmed"),
        say("subgroups.caution") if search.found and audit.provenance.migrated_from else None,
    )
    chart = d.figure("subgroups", outline.main)
    return parts.topic(heading, [method], [chart]) if told else parts.topic(heading, (), (method, chart))
