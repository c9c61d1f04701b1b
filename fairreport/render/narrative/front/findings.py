"""The sentences that state each finding."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.estimates import EstimatedGap, regression_impact
from fairreport.render.narrative.front import adjusted, trend
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.attribute import Attribute, trend_of
from fairreport.results.audit import Audit
from fairreport.results.features import STRONG_PROXY, Condition, Subgroup
from fairreport.results.strata import ENOUGH_COVERAGE
from fairreport.results.tables import Finding, Judgement, Question


@dataclass(frozen=True)
class Sides:
    """A finding's two groups and their figures, the worse off first."""

    groups: Mapping[str, Argument]
    one: float
    other: float

    @classmethod
    def of(cls, found: Finding) -> "Sides":
        sides = [(found.group, number(found, "value")), (found.against, number(found, "against_value"))]
        (first, one), (second, other) = sides[::-1] if found.worse_off == found.against else sides
        return cls(m.sides(found.attribute, first, second), one, other)

    def contrast(self, audit: Audit, asked: Question, rest: bool = False) -> Message:
        one, other = (1 - self.one, 1 - self.other) if rest else (self.one, self.other)
        return terms.contrast(audit, asked, self.groups["first"], self.groups["second"], one, other, rest)


def finding(audit: Audit, found: Finding) -> list[Message]:
    return [*_TELLERS[found.code](audit, found), *trend.projects(audit, found)]


def is_plain_gap(audit: Audit, found: Finding) -> bool:
    """Whether it is two recorded groups' rates, outside the limit, with one of them the worse off."""
    is_counted = audit.kind == "decisions" and not audit.attribute(found.attribute).estimated
    return is_counted and found.code in ("gap", "widest_pair") and found.worse_off is not None


def number(found: Finding, key: str) -> float:
    return float(found.figures.get(key) or 0)


def four_fifths_sureness(attribute: Attribute, group: str) -> str:
    """The end of a message's code, for a group under four-fifths. It follows the pair's one judgement."""
    judgement = attribute.judgement(group, str(attribute.benchmark), "demographic_parity")
    return _sureness(attribute, group, real=bool(judgement and judgement.real))


def sureness_of(audit: Audit, found: Finding) -> str:
    """The same, for a finding. One from an earlier release keeps its own test."""
    return _sureness(audit.attribute(found.attribute), str(found.group), real=bool(found.figures["real"]))


def _sureness(attribute: Attribute, group: str, real: bool) -> str:
    ratio = attribute.group(group).impact_ratio
    return "chance" if not real else "clear" if ratio and ratio.high is not None and ratio.high < 0.8 else "near"


def target(audit: Audit, kind: object) -> Message:
    """What a shadow model regressed."""
    return say("target.actual" if kind == "outcome" and audit.kind == "amounts" else f"target.{kind}")


def proxy(found: Finding) -> tuple[str, dict[str, Argument]]:
    """The end of a message's code, for a proxy, and the arguments that name it."""
    kind = "weak" if number(found, "auc") < STRONG_PROXY else "alone" if found.figures["alone"] else "together"
    return kind, {"column": m.Column(found.attribute), "feature": m.quoted(m.Column(str(found.figures["feature"])))}


def level(found: Finding) -> dict[str, Argument]:
    column = str(found.figures["column"])
    return {"column": m.Column(column), "level": m.quoted(m.Label(column, str(found.figures["level"])))}


def subgroup_of(audit: Audit, found: Finding) -> Message:
    assert audit.subgroups is not None
    return say("subgroup.who", conditions=conditions(audit.subgroups.found[int(number(found, "subgroup"))]))


def conditions(subgroup: Subgroup) -> Argument:
    return m.listed(map(_condition, subgroup.conditions))


def _condition(condition: Condition) -> Message:
    column = m.Column(condition.column)
    values = m.listed((m.quoted(m.Label(condition.column, value)) for value in condition.values), joined_by="or")
    ends = {name: m.Exact(end) for name, end in (("low", condition.low), ("high", condition.high)) if end is not None}
    if condition.kind == "missing":
        return say("condition.missing", column=column)
    if condition.values:
        clause = say(f"condition.{condition.kind}", column=column, values=values)
    else:
        clause = say(f"condition.{'_'.join(ends) or 'recorded'}", column=column, **ends)
    return say("condition.or_missing", condition=clause) if condition.or_missing else clause


def _estimated(audit: Audit, table: Attribute, found: Finding) -> EstimatedGap:
    first, second = sorted((str(found.group), str(found.against)), key=lambda name: name != found.worse_off)
    return EstimatedGap(audit, table, first, second, found.question, found.is_of_complement)


def _pairwise(audit: Audit, found: Finding) -> list[Message]:
    if (attribute := audit.attribute(found.attribute)).estimated:
        gap = _estimated(audit, attribute, found)
        return [say("sentence", clause=gap.contrast()), *gap.verdicts()]
    stated = say("sentence", clause=Sides.of(found).contrast(audit, found.question, found.code == "complement_gap"))
    verdict = {"near_limit": "inconclusive", "amount_gap": "within"}.get(found.code)
    return [stated, say(f"finding.gap.{verdict}")] if verdict else [stated]


def _withheld(audit: Audit, found: Finding) -> list[Message]:
    stated = say("finding.withheld", subject=terms.subject(audit, found.question), **Sides.of(found).groups)
    return [stated, _why_withheld(audit, found)]


def _why_withheld(audit: Audit, found: Finding) -> Message:
    """New York City's tables publish the decisions in each job, however few its people are."""
    column, job = found.figures.get("column"), found.figures.get("level")
    of_decisions = "stage" in found.figures or found.question == "demographic_parity"
    tables = (table for annex in audit.compliance for table in annex.tables if table.attribute == found.attribute)
    if of_decisions and job and column == audit.settings.within[0] and any(table.job == job for table in tables):
        return say("finding.withheld.in_annex", column=m.Column(str(column)))
    return say("finding.withheld.why")


def _unrecorded(audit: Audit, found: Finding) -> list[Message]:
    who = {"first": say("who.unrecorded", column=m.Column(found.attribute)), "second": say("who.everyone_else")}
    sides = Sides(who, number(found, "value"), number(found, "against_value"))
    return [say("sentence", clause=sides.contrast(audit, found.question, bool(found.figures["complement"])))]


def _four_fifths(audit: Audit, found: Finding) -> list[Message]:
    sides, code = Sides.of(found), f"finding.four_fifths.{sureness_of(audit, found)}"
    stated = say(code, **sides.groups, **terms.in_every(one=sides.one, other=sides.other))
    if (attribute := audit.attribute(found.attribute)).estimated:
        ratio = regression_impact(audit, attribute, str(found.group), str(found.against))
        return [stated, say("estimated.four_fifths.finding", ratio=m.Ratio(ratio.value))]
    return [stated, *others_under_four_fifths(audit, found)]


def others_under_four_fifths(audit: Audit, found: Finding) -> list[Message]:
    """The finding names the group with the most people affected, and a smaller one may be far lower."""
    attribute, ratio = audit.attribute(found.attribute), number(found, "ratio")
    others = sorted(
        (row.impact_ratio.value or 0, row.name)
        for row in attribute.rows
        if row.below_four_fifths and row.impact_ratio and row.name != found.group
        if not found.figures["real"] or four_fifths_sureness(attribute, row.name) != "chance"
    )
    if not others:
        return []
    (lowest, name), who = others[0], m.listed((m.Who(attribute.name, name) for _, name in others), 3)
    kind = "others" if lowest >= ratio else "lower" if len(others) == 1 else "lowest"
    return [say(f"finding.four_fifths.{kind}", who=who, lowest=m.Who(attribute.name, name), ratio=m.Ratio(lowest))]


def _within_strata(audit: Audit, found: Finding) -> list[Message]:
    column, coverage = m.Column(str(found.figures["column"])), number(found, "coverage")
    is_hidden = found.figures["value"] is None
    contrast = _worse_off(audit, found) if is_hidden else Sides.of(found).contrast(audit, found.question)
    return [
        say("finding.same_mix", column=column, contrast=contrast),
        say(f"finding.gap.{found.figures['verdict']}"),
        *[say("finding.withheld.why")] * is_hidden,
        *[say("story.thin_overlap", column=column, share=m.Percent(coverage, 0))] * (coverage < ENOUGH_COVERAGE),
    ]


def _worse_off(audit: Audit, found: Finding) -> Message:
    return say("finding.worse_off", subject=terms.subject(audit, found.question), **Sides.of(found).groups)


def _adjusted(audit: Audit, found: Finding) -> list[Message]:
    attribute = audit.attribute(found.attribute)
    gap = attribute.adjusted_gap(found.group, found.against)
    if gap is None or (gap.value is None and found.code == "adjusted_gap"):
        stated = say("adjusted.among", controls=adjusted.controls(audit, attribute), contrast=_worse_off(audit, found))
        return [stated, say(f"finding.gap.{found.figures['verdict']}"), say("finding.withheld.why")]
    return list(adjusted.told(audit, attribute, gap, str(found.worse_off)))


def _reversal(audit: Audit, found: Finding) -> list[Message]:
    column, contrast = m.Column(str(found.figures["column"])), Sides.of(found).contrast(audit, found.question)
    doubt = [] if found.figures["reversed_gap_is_real"] else [say("finding.reversal.chance")]
    return [say("finding.reversal", column=column), say("sentence", clause=contrast), *doubt]


def _stratum(audit: Audit, found: Finding) -> list[Message]:
    figures, sides = found.figures, Sides.of(found)
    if figures["kind"] == "explained":
        share = m.Percent(number(found, "explained"), 0)
        return [say("finding.explained", column=m.Column(str(figures["column"])), share=share, **sides.groups)]
    where = say(f"finding.{figures['kind']}", **level(found))
    if figures["value"] is None:
        return [where, *_withheld(audit, found)]
    return [where, say("finding.there", contrast=sides.contrast(audit, found.question))]


def _small_levels(audit: Audit, found: Finding) -> list[Message]:
    code = "finding.worse_off" if found.worse_off else "finding.differ"
    clause = say(code, subject=terms.subject(audit, found.question), **Sides.of(found).groups)
    column = m.Column(str(found.figures["column"]))
    return [say("finding.small_levels", column=column, clause=clause), say("finding.small_levels.why")]


def stage_judgement(audit: Audit, found: Finding) -> Judgement | None:
    """Of a stage's finding, in the table that it comes from: the step's or the tier's, or one level of that."""
    figures, names = found.figures, (str(found.group), str(found.against))
    stage = next(one for one in audit.stages if one.name == figures["stage"])
    table = stage.attribute(found.attribute) if figures["after"] else audit.reaching(stage, found.attribute)
    strata = next((one for one in table.strata if one.column == figures.get("column")), None)
    if figures.get("value") is None or figures["small_levels"]:
        return None
    if strata is None:
        return table.judgement(*names, "demographic_parity")
    if "level" in figures:
        return next(one for one in strata.tables if one.name == figures["level"]).judgement(
            *names, "demographic_parity"
        )
    return next((gap.judgement for gap in strata.gaps if (gap.group, gap.against) == names), None)


def _stage(audit: Audit, found: Finding) -> list[Message]:
    figures, sides, stage = found.figures, Sides.of(found), terms.stage(str(found.figures["stage"]))
    is_hidden = figures.get("value") is None
    if is_hidden:
        contrast = say(
            "finding.stage.hidden" if found.worse_off else "finding.stage.differ", stage=stage, **sides.groups
        )
    elif figures["complement"]:
        contrast = terms.how_often(say("event.fell_short", stage=stage), 1 - sides.one, 1 - sides.other, **sides.groups)
    else:
        event = say("event.went_on" if figures["after"] else "event.got_to", stage=stage)
        contrast = terms.how_often(event, sides.one, sides.other, **sides.groups)
    if figures["after"]:
        contrast = say("finding.stage.after", after=terms.stage(str(figures["after"])), contrast=contrast)
    if "level" in figures:
        told = [say("finding.stage.in_level", contrast=contrast, **level(found))]
    elif figures["small_levels"]:
        told = [say("finding.small_levels", column=m.Column(str(figures["column"])), clause=contrast)]
    elif "column" in figures:
        told = [say("finding.same_mix", column=m.Column(str(figures["column"])), contrast=contrast)]
    else:
        told = [say("sentence", clause=contrast)]
    judgement = stage_judgement(audit, found)
    verdict = figures["verdict"] or (judgement and judgement.verdict == "outside" and "outside")
    told += [say(f"finding.gap.{verdict}")] * bool(verdict)
    told += [say("finding.stage.mixed", column=m.Column(str(figures.get("mixed_by"))))] * ("mixed_by" in figures)
    return told + [_why_withheld(audit, found)] * is_hidden


def _period(audit: Audit, found: Finding) -> list[Message]:
    table, sides, is_hidden = audit.in_period(found), Sides.of(found), found.figures.get("value") is None
    if is_hidden:
        contrast = say("finding.worse_off", subject=terms.subject(audit, found.question), **sides.groups)
    elif table.estimated:
        contrast = _estimated(audit, table, found).contrast()
    else:
        contrast = sides.contrast(audit, found.question, found.is_of_complement)
    stated = say("trend.finding", period=m.Day(str(found.figures["period"])), contrast=contrast)
    return [stated, *trend.what_became(audit, found), *[say("finding.withheld.why")] * is_hidden]


def _widening(audit: Audit, found: Finding) -> list[Message]:
    stated = say("trend.finding.widening", subject=terms.subject(audit, found.question), **Sides.of(found).groups)
    unsure = [] if found.figures["settled"] else [say("trend.finding.unsettled")]
    return [stated, *trend.change(audit, trend_of(audit.trends, found)), *unsure]


def _proxy(audit: Audit, found: Finding) -> list[Message]:
    kind, names = proxy(found)
    return [say(f"finding.proxy.{kind}", **Sides.of(found).groups, **names)]


def _shadow_model(audit: Audit, found: Finding) -> list[Message]:
    figures, groups = found.figures, m.sides(found.attribute, found.group, found.against)
    if audit.kind == "amounts":
        gap = m.MoneyGap(abs(number(found, "difference")))
        detail = say(f"finding.shadow.{'higher' if figures['higher'] else 'lower'}", gap=gap, **groups)
    else:
        happened = terms.event("predictive_parity" if figures["target"] == "outcome" else "demographic_parity")
        detail = say(f"finding.shadow.{'more' if figures['higher'] else 'less'}", event=happened, **groups)
    about: dict[str, m.Argument] = {"target": target(audit, figures["target"]), "column": m.Column(found.attribute)}
    if unused := figures.get("unused"):
        return [
            say("finding.shadow.partial", **about),
            detail,
            say("finding.shadow.unused", input=m.Column(str(unused))),
        ]
    return [say("finding.shadow", **about), detail]


def _subgroup(audit: Audit, found: Finding) -> list[Message]:
    who, values = subgroup_of(audit, found), (number(found, "value"), number(found, "against_value"))
    if audit.kind == "amounts":
        return [say("sentence", clause=terms.contrast(audit, "predictive_parity", who, say("subgroup.rest"), *values))]
    code = "finding.subgroup.missed" if found.figures["measure"] == "fnr" else "finding.subgroup.chosen"
    return [say(code, who=who, **terms.shares(*values))]


def _calibration(audit: Audit, found: Finding) -> list[Message]:
    sides, scores = Sides.of(found), found.figures["scores"]
    clause = terms.how_often(terms.event("predictive_parity"), sides.one, sides.other, **sides.groups)
    harmed = say(f"finding.calibration.{audit.settings.positive_is}{'.part' * (scores != 'all')}", **sides.groups)
    told = [say(f"finding.calibration.{scores}", contrast=clause), harmed]
    if "observed_expected" not in found.figures:
        return told
    ratios = [number(found, key) for key in ("observed_expected", "against_observed_expected")]
    return [*told, _for_every_100(Sides(sides.groups, *ratios[:: 1 if found.worse_off == found.group else -1]))]


def _observed_expected(audit: Audit, found: Finding) -> list[Message]:
    scores = audit.attribute(found.attribute).scores
    gaps = scores.calibration.gaps if scores and scores.calibration else ()
    is_complement, is_alike = (
        found.figures["complement"],
        any(one.group == found.group and not one.matters for one in gaps),
    )
    told = [_for_every_100(Sides.of(found), bool(is_complement)), say("finding.gap.outside")]
    return [*told, say("observed.not_at_same_scores")] if is_alike else told


def _for_every_100(sides: Sides, complement: bool = False) -> Message:
    figures = {"one": m.Fixed(100 * sides.one, 0), "other": m.Fixed(100 * sides.other, 0)}
    return say("observed.for_every_100", event=terms.event("predictive_parity", complement), **figures, **sides.groups)


def _abroca(audit: Audit, found: Finding) -> list[Message]:
    return [say("finding.abroca" + ".crossing" * bool(found.figures["crossing"]), **Sides.of(found).groups)]


_TELLERS: dict[str, Callable[[Audit, Finding], list[Message]]] = {
    **dict.fromkeys(("gap", "widest_pair", "near_limit", "amount_gap", "complement_gap", "error_gap"), _pairwise),
    "withheld_gap": _withheld,
    "unrecorded_gap": _unrecorded,
    "below_four_fifths": _four_fifths,
    "gap_within_strata": _within_strata,
    **dict.fromkeys(("adjusted_gap", "explained_gap"), _adjusted),
    "reversal": _reversal,
    "stratum_gap": _stratum,
    "small_levels_gap": _small_levels,
    "stage_gap": _stage,
    "period_gap": _period,
    "widening_gap": _widening,
    "proxy": _proxy,
    "shadow_model": _shadow_model,
    "subgroup": _subgroup,
    "calibration": _calibration,
    "observed_expected": _observed_expected,
    "abroca": _abroca,
}
