"""The titles of an audit's charts. Each states a finding in 15 words or fewer, and claims nothing untested."""

from collections.abc import Sequence

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results.attribute import Attribute
from fairreport.results.features import STRONG_PROXY, Proxies, ShadowModel
from fairreport.results.remedies import Sweep
from fairreport.results.strata import Stratification
from fairreport.results.tables import Group, RateName


def some_of(outline: Outline, drawn: int, *attributes: Attribute) -> Message | None:
    """For the subtitle of a chart that leaves groups out."""
    total = sum(bool(group.n) for one in attributes for group in outline.ordered(one))
    return say("chart.some_groups", n=m.Count(drawn), total=m.Count(total)) if drawn < total else None


def spread(outline: Outline, attribute: Attribute, rate: RateName, figure: str) -> Message:
    """Names page one's gap if the audit judged it real, and otherwise the widest that it did."""
    name, what = attribute.name, say(f"chart.figure.{figure}")
    if outline.void:
        return say("chart.spread.void", figure=what)
    if ends := outline.leading_real(attribute, rate):
        return say("chart.spread.real", figure=what, high=m.Brief(name, ends[0].name), low=m.Brief(name, ends[1].name))
    if outline.findings(attribute, "withheld_gap"):
        return say("chart.spread.withheld", figure=what)
    if len(attribute.shown_groups) > 2:
        return say("chart.spread.several", figure=what, reference=m.Brief(name, str(attribute.reference)))
    if figure in ("fpr", "fnr"):
        return say(f"chart.spread.none.{figure}")
    return say("chart.spread.none", figure=what)


def observed(outline: Outline, attribute: Attribute) -> Message:
    if outline.void:
        return say("chart.observed.void")
    if not (pairs := outline.real_gaps(attribute, "predictive_parity")):
        return say("chart.observed.none")
    high, low = max(pairs, key=lambda pair: _fit(pair[0]) - _fit(pair[1]))
    return say("chart.observed.real", **m.sides(attribute.name, high.name, low.name, m.Brief))


def _fit(group: Group) -> float:
    return group.measure("predictive_parity").value or 0


def criteria(outline: Outline, attribute: Attribute) -> Message:
    found = outline.findings(attribute, "gap") or outline.findings(attribute, "withheld_gap")
    differing = [one for one in outline.findings(attribute) if one.figures.get("doubt") == "estimates_differ"]
    if differing and not found:
        return say("chart.criteria.differ", who=m.Brief(attribute.name, str(differing[0].group)))
    if outline.void or not found:
        return say("chart.criteria.void" if outline.void else "chart.criteria.none")
    outside, measures = len({one.criterion for one in found}), len(outline.criteria)
    return say(
        f"chart.criteria.{'group' if len({one.group for one in found}) == 1 else 'groups'}"
        f".{'every' if outside == measures else 'some'}",
        who=m.Brief(attribute.name, str(found[0].group)),
        n=m.Count(outside),
        outside=say(f"number.{outside}"),
        measures=say(f"number.{measures}"),
    )


def distributions(outline: Outline, attribute: Attribute, drawn: Sequence[str]) -> Message:
    assert attribute.scores is not None
    means = {one.group: one.mean for one in attribute.scores.distributions if one.group in drawn}
    ranked, kind = sorted(means, key=means.__getitem__), outline.audit.kind
    low, high = ranked[0], ranked[-1]
    if len({round(mean, numbers.decimals_of(mean)) for mean in means.values()}) == 1:
        return say(f"chart.distributions.same.{kind}", n=m.Count(len(means)), mean=m.Quantity(means[low]))
    written, groups = (
        m.Money if outline.audit.settings.amount else m.Quantity,
        m.sides(attribute.name, high, low, m.Brief),
    )
    code = f"chart.distributions.{'unweighted' if outline.audit.settings.exposure else kind}"
    return say(code, high=written(means[high]), low=written(means[low]), **groups)


def score_test(outline: Outline, attribute: Attribute, code: str) -> Message:
    """For the test of calibration or of ABROCA, by the code of its finding."""
    groups = [found.group for found in outline.findings(attribute, code)]
    # A finding on the criterion can stand in for this one.
    if code == "calibration" and attribute.scores and attribute.scores.calibration and not outline.void:
        groups += [gap.group for gap in attribute.scores.calibration.gaps if gap.matters]
    if groups:
        return say(f"chart.{code}.found", **m.sides(attribute.name, groups[0], attribute.reference, m.Brief))
    return say(f"chart.{code}.{'void' if outline.void else 'none'}", column=m.Column(attribute.name))


def intersection(outline: Outline, attribute: Attribute) -> Message:
    gaps = outline.findings(attribute, "gap", "widest_pair", "withheld_gap")
    found = next((one for one in gaps if one.criterion == outline.lead), None)
    if outline.void or found is None:
        return say("chart.intersection.void" if outline.void else "chart.intersection.none")
    return say("chart.intersection.found", who=m.Brief(attribute.name, str(found.worse_off)))


def strata_distributions(outline: Outline, attribute: Attribute, found: Stratification) -> Message:
    gap, value = outline.stratified_gap(attribute, found), say(f"chart.value.{outline.audit.kind}")
    levels = [{one.group: one.mean for one in level.distributions} for level in found.levels]
    pairs = [(one[gap.group], one[gap.against]) for one in levels if gap and gap.group in one and gap.against in one]
    above, below = sum(one > other for one, other in pairs), sum(one < other for one, other in pairs)
    if gap is None or not above + below:
        return say("chart.strata_distributions.none", value=value)
    code = f"chart.strata_distributions.{'higher' if above >= below else 'lower'}"
    groups = m.sides(attribute.name, gap.group, gap.against, m.Brief)
    return say(code, value=value, most=m.Count(max(above, below)), n=m.Count(above + below), **groups)


def shadow_model(outline: Outline, attribute: Attribute, model: ShadowModel) -> Message:
    code = "found" if any(term.matters for term in model.terms) else "none"
    target = findings.target(outline.audit, model.target)
    return say(f"chart.shadow_model.{code}", target=target, column=m.Column(attribute.name))


def proxies(attribute: Attribute, found: Proxies) -> Message:
    column = m.Column(attribute.name)
    if found.link in ("none", "weak"):
        return say(f"chart.proxies.link.{found.link}", column=column)
    if not found.detected or (found.auc or 0) < STRONG_PROXY:
        return say("chart.proxies.weak" if found.detected else "chart.proxies.unclear", column=column)
    strongest = found.features[0]
    code = "alone" if strongest.detected else "together"
    return say(f"chart.proxies.{code}", column=column, input=m.Column(strongest.name))


def sweep(outline: Outline, attribute: Attribute, found: Sweep) -> Message:
    audit, lead = outline.audit, outline.audit.lead_criterion
    measure = (terms.name if lead == "equalized_odds" else terms.metric)(audit, lead)
    return say(
        "chart.sweep.title", measure=measure, column=m.Column(attribute.name), title=_swept(outline, attribute, found)
    )


def _swept(outline: Outline, attribute: Attribute, found: Sweep) -> Message:
    cutoff = outline.audit.cutoff
    if sum(group.tuned for group in found.groups) < 2:
        return say("chart.sweep.too_small")
    if found.current is not None and found.in_tolerance[found.current] and not (cutoff and cutoff.by_group):
        follows = not outline.audit.settings.decision or found.changed[found.current] == 0
        return say("chart.sweep.inside" if follows else "chart.sweep.not_followed")
    fits = _has_single_cutoff(attribute, found)
    return _why_not(attribute) or say("chart.sweep.others" if fits else "chart.sweep.none_near")


def _why_not(attribute: Attribute) -> Message | None:
    """Page one's reason for recommending no single cut-off."""
    why = next((one.why_not for one in attribute.options if one.name == "move_threshold"), None)
    return say(f"chart.why_not.{why}") if why else None


def frontier(attribute: Attribute, found: Sweep) -> Message:
    if why := _why_not(attribute):
        return say("chart.frontier.title", title=why)
    steps = zip(found.accuracy, found.in_tolerance, found.passes_guards, strict=True)
    single = max((accuracy for accuracy, *passes in steps if all(passes) and accuracy is not None), default=None)
    inside = (one.accuracy for one in found.group_frontier if one.in_tolerance and one.accuracy is not None)
    by_group = max(inside, default=None)
    if single is not None:
        differs = by_group is not None and round(single, 3) != round(by_group, 3)
        code = "chart.frontier.both" if differs else "chart.frontier.single"
        return say(code, single=m.Percent(single), by_group=m.Percent(by_group))
    if by_group is not None and not _has_single_cutoff(attribute, found):
        return say("chart.frontier.only_by_group")
    undrawn = _has_single_cutoff(attribute, found) or _has_option(attribute, "group_thresholds", "reject_option")
    return say("chart.frontier.undrawn" if undrawn else "chart.frontier.none_near")


def _has_single_cutoff(attribute: Attribute, found: Sweep) -> bool:
    useful = any(map(all, zip(found.in_tolerance, found.passes_guards, strict=True)))
    return useful or _has_option(attribute, "move_threshold")


def _has_option(attribute: Attribute, *kinds: str) -> bool:
    """The options are searched on finer steps than the charts draw, and can hold a rule that the charts lack."""
    return any(
        one.rule.kind in kinds and one.measured.in_tolerance and not one.failed_guards and not one.unchanged
        for one in attribute.options
    )
