"""A closer look: intersections, like compared with like, and what the model's inputs show."""

from collections.abc import Iterator

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings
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
    for attribute in outline.intersections:
        yield from _intersection(outline, attribute)
    for name in audit.skipped_intersections:
        yield d.needs(say("intersection.skipped", columns=m.Column(name)))
    for attribute in outline.singles:
        for strata in attribute.strata:
            yield from _strata(outline, attribute, strata)
    yield from adjusted.blocks(outline)
    if audit.subgroups:
        yield from _proxies(outline)
        yield from _shadow_models(outline)
        yield from _subgroups(outline, audit.subgroups)
    yield estimated.left_out(audit, "closer")
    if not settings.recorded:
        return
    given = {"group": len(settings.groups) > 1, "within": settings.within or settings.controls}
    given |= {"control": settings.controls, "feature": settings.features}
    yield d.needs(*(say(f"closer.needs.{flag}") for flag, value in given.items() if not value))


def _intersection(outline: Outline, attribute: Attribute) -> d.Blocks:
    groups = outline.notable(attribute, 10)
    yield d.Heading(m.Capital(say("intersection", columns=m.columns(attribute.columns))))
    if len(groups) < 2:
        yield d.needs(say("intersection.too_few"))
    elif len(outline.intersections) < 3 or outline.findings(attribute):
        yield d.figure("intersection", attribute)
        yield from criteria.against_reference(outline, attribute, groups)
        yield from criteria.other_pairs(outline, attribute)
        yield parts.left_out(attribute, groups)
    else:
        yield d.paragraph(say("intersection.uneventful"))


def _strata(outline: Outline, attribute: Attribute, strata: Stratification) -> d.Blocks:
    audit, gap, column = outline.audit, outline.stratified_gap(attribute, strata), m.Column(strata.column)
    yield d.Heading(m.Capital(say("strata", attribute=m.Column(attribute.name), column=column)))
    if outline.void or not gap or not gap.levels:
        yield d.needs(say("criteria.void" if outline.void else "strata.no_overlap", column=column))
        return
    found = outline.findings(attribute, "gap_within_strata", "reversal", "stratum_gap", "small_levels_gap")
    found = [one for one in found if one.figures["column"] == strata.column]
    of_this_gap = (one for one in found if (one.group, one.against) == (gap.group, gap.against))
    yield d.paragraph(*_same_mix(audit, attribute, column, gap), *parts.told(audit, of_this_gap))
    if attribute is outline.main or found:
        able = outline.levels(strata, gap, len(strata.levels))
        levels = able if len(able) <= _MOST_LEVELS else outline.levels(strata, gap, _MOST_LEVELS // 4)
        yield d.figure("strata", attribute, strata)
        yield _levels(audit, attribute, strata, gap, levels)
        more = say("strata.more", n=m.Count(len(able) - len(levels))) if len(able) > len(levels) else None
        yield d.note(more, *_pooled(attribute, gap, hidden=len(strata.levels) + strata.unlisted_levels - len(able)))
        for other in [one for one in found if one.group != gap.group][:2]:
            yield d.paragraph(*findings.finding(audit, other))
        if attribute.scores:
            yield d.figure("strata_distributions", attribute, strata)


def _same_mix(audit: Audit, attribute: Attribute, column: m.Column, gap: StratifiedGap) -> Iterator[Message]:
    def size(difference: float | None) -> Message:
        return say(f"strata.size.{audit.kind}", gap=terms.gap(audit, gap.criterion, difference))

    yield say("strata.raw", gap=size(gap.raw.value), **m.sides(attribute.name, gap.group, gap.against))
    if gap.standardised.value is None:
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
    yield d.Heading(say("proxies"))
    yield d.paragraph(say("proxies.meaning"))
    for attribute in outline.singles:
        if not (proxies := attribute.proxies):
            continue
        found, column = outline.findings(attribute, "proxy"), m.Column(attribute.name)
        if proxies.detected is None:
            yield d.paragraph(say("proxies.untested", column=column, reason=why_not(proxies.reason)))
        elif found:
            yield d.paragraph(*findings.finding(outline.audit, found[0]), say("proxies.route"))
        else:
            yield d.paragraph(say(f"proxies.{proxies.link}", column=column, auc=m.Fixed(proxies.auc, 2, (PROXY,))))
        if found or attribute is outline.main:
            yield from (d.figure("proxies", attribute), _inputs_used(proxies))


def _shadow_models(outline: Outline) -> d.Blocks:
    yield d.Heading(say("shadow"))
    yield d.paragraph(say("shadow.meaning"))
    for attribute in outline.singles:
        for model in attribute.shadow_models:
            yield d.paragraph(*_shadow_result(outline, attribute, model))
            if any(term.matters for term in model.terms) or model is outline.main.shadow_model:
                yield from (d.figure("shadow_model", attribute, model), _inputs_used(model))


def _shadow_result(outline: Outline, attribute: Attribute, model: ShadowModel) -> Iterator[Message]:
    column, target = m.Column(attribute.name), findings.target(outline.audit, model.target)
    if model.p_value is None:
        yield say("shadow.unfitted", target=target, column=column, reason=why_not(model.reason))
        return
    unfound = say("shadow.slight" if model.real else "shadow.no_sign", target=target, column=column)
    found = [one for one in outline.findings(attribute, "shadow_model") if one.figures["target"] == model.target]
    yield from parts.told(outline.audit, found) or [unfound]
    yield say("shadow.test" + ".curved" * model.curved, n=m.People(model.n), p=parts.p_equals(model.p_value))
    for term in model.terms[:12]:
        if (estimate := term.difference or term.odds_ratio) and estimate.reason:
            yield say("shadow.no_estimate", group=m.Label(attribute.name, term.group), reason=why_not(estimate.reason))


def _inputs_used(fit: Proxies | ShadowModel) -> d.Paragraph | None:
    dropped = (say("inputs.dropped", column=m.Column(one.name), reason=why_not(one.reason)) for one in fit.dropped[:6])
    sample = say("inputs.sampled", used=m.Count(fit.sample.used), n=m.People(fit.sample.of)) if fit.sample else None
    return d.note(*dropped, sample)


def _subgroups(outline: Outline, search: SubgroupSearch) -> d.Blocks:
    audit = outline.audit
    yield d.Heading(say("subgroups"))
    if search.reason:
        yield d.needs(say("subgroups.no_search", reason=why_not(search.reason)))
        return
    yield d.paragraph(
        say("subgroups.method"),
        say("subgroups.confirmed" if search.found else "subgroups.none_confirmed"),
        *parts.told(audit, [found for found in audit.findings if found.code == "subgroup"][:1]),
        say("subgroups.caution") if search.found and audit.provenance.migrated_from else None,
    )
    yield d.figure("subgroups", outline.main)
