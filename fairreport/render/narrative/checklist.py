"""A profile's checklist: each item, whether it is present, and where it is or how to supply it."""

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import prose, terms
from fairreport.render.narrative.alternatives.mentions import cited
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import parts
from fairreport.results.audit import Audit
from fairreport.results.compliance import Annex, ChecklistItem
from fairreport.settings import Profile, Settings
from fairreport.settings.presentation import Section, last_day

# For a checklist item, the section that gives its evidence, or the field of [filing] that states it.
_EVIDENCE: dict[str, Section] = {
    "alternative": "options",
    "marginal_effects": "closer",
    "drivers": "closer",
    "examined": "people",
    "accuracy": "appendix",
    "metrics": "criteria",
    "purpose": "people",
}
_STATEMENTS = {
    "business_need": "business_need",
    "alternative": "alternative_search",
    "metrics": "metrics_reason",
    "schedule": "testing_schedule",
    "mitigation": "mitigation",
    "representative": "representativeness",
    "risks": "foreseeable_risks",
    "test_data_described": "data_explanation",
}
# What format 1 called present was only this much.
_OVERSTATED = {"signed": "unsigned", "alternative": "cutoffs_only"}
_NEED_RECORDED_GROUPS = ("standardised", "marginal_effects", "drivers", "across_jobs")
_NEED_AVERAGES = ("impact_ratio", "standardised", "significance")
_NEED_TWO_GROUPS = ("four_fifths", "impact_ratio", "significance", "examined", "metrics")


def blocks(outline: Outline, annex: Annex) -> d.Blocks:
    rows = (_row(outline, annex.profile, item) for item in annex.checklist)
    yield d.table(say("annex.checklist", title=say(f"legal.{annex.profile}")), rows, "prose")
    yield d.note(say("annex.checklist.earlier_rules") if outline.audit.provenance.migrated_from else None)


def age(audit: Audit) -> d.Block | None:
    """When a New York City audit lapses. It is measured against the run, so that a stored audit always reads alike."""
    dated = audit.presentation.model.date
    if dated is None or dated != last_day(dated):
        return None
    lapses = f"{int(dated[:4]) + 1}{dated[4:]}".replace("-02-29", "-02-28")
    if (run := audit.provenance.created)[:10] > lapses:
        return d.box("recommendation", [d.paragraph(say("nyc.lapsed", day=m.Day(lapses), run=m.Day(run)))])
    return d.paragraph(say("nyc.lapses", day=m.Day(lapses)))


def _row(outline: Outline, profile: Profile, item: ChecklistItem) -> d.Cells:
    partly = _OVERSTATED.get(item.code) if item.present and outline.audit.provenance.migrated_from else item.partly
    where: Argument
    if partly:
        status, where = "partly", say(f"partly.{partly}", columns=m.columns(item.lacking, "or"))
        if partly.startswith("search_"):
            where = where, cited(outline.audit)
        elif partly == "no_source":
            where = _evidence(outline, item.code), m.LineBreak(), where
    elif item.present:
        status, where = "present", _evidence(outline, item.code)
    else:
        status, where = "to_supply", _how_to_supply(outline.audit.settings, item.code)
    return {"item": say(f"checklist.{profile}.{item.code}"), "status": say(f"annex.{status}"), "where": where}


def _evidence(outline: Outline, code: str) -> Argument:
    audit, section = outline.audit, _EVIDENCE.get(code)
    if code == "alternative" and audit.presentation.filing.search:
        return cited(audit)
    if code in _STATEMENTS and (statement := getattr(audit.presentation.filing, _STATEMENTS[code])):
        return prose.statement(statement)
    if code == "period":
        return m.Capital(terms.period(audit.presentation))
    if code in ("marginal_effects", "drivers") and any(gap.drivers for one in outline.singles for gap in one.adjusted):
        section = None
    if code == "accuracy" and audit.settings.is_risk:
        section = "scores"
    if section == "closer" and outline.shows(section) and audit.subgroups:
        return m.Link(say("shadow"), "#shadow")
    if section in outline.sections:
        return m.Link(parts.title(outline, section), f"#{section}")
    return say("annex.in_json" if section else "annex.in_annex")


def _how_to_supply(settings: Settings, code: str) -> Argument:
    if code in _NEED_RECORDED_GROUPS and not settings.recorded:
        return say("supply.estimated")
    if code in _NEED_AVERAGES and not settings.judges_averages:
        code = "averages"
    elif code == "across_jobs" and settings.within:
        code = "across_jobs.too_few"
    return m.Styled(say("supply.two_groups" if code in _NEED_TWO_GROUPS else f"supply.{code}"), "code")
