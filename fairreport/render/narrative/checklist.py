"""A profile's checklist: each item, whether it is present, and where it is or how to supply it."""

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import parts
from fairreport.results.compliance import Annex, ChecklistItem
from fairreport.settings import Profile
from fairreport.settings.presentation import Section

# For a checklist item, the section that gives its evidence, or the field of [filing] that states it.
_EVIDENCE: dict[str, Section] = {
    "across_jobs": "closer",
    "alternative": "options",
    "marginal_effects": "closer",
    "drivers": "closer",
    "examined": "people",
    "accuracy": "appendix",
    "metrics": "criteria",
    "signed": "appendix",
    "purpose": "people",
}
_STATEMENTS = {
    "business_need": "business_need",
    "schedule": "testing_schedule",
    "mitigation": "mitigation",
    "representative": "representativeness",
    "risks": "foreseeable_risks",
    "test_data_described": "data_explanation",
}
_NEED_RECORDED_GROUPS = ("standardised", "marginal_effects", "drivers", "alternative", "across_jobs")
_NEED_TWO_GROUPS = ("four_fifths", "impact_ratio", "significance", "examined", "metrics")


def table(outline: Outline, annex: Annex) -> d.TableBlock | None:
    rows = (_checklist_row(outline, annex.profile, item) for item in annex.checklist)
    return d.table(say("annex.checklist", title=say(f"legal.{annex.profile}")), rows, "prose")


def _checklist_row(outline: Outline, profile: Profile, item: ChecklistItem) -> d.Cells:
    code, section = item.code, _EVIDENCE.get(item.code)
    if code in ("marginal_effects", "drivers") and any(gap.drivers for one in outline.singles for gap in one.adjusted):
        section = None
    where: Argument
    if not item.present and code in _NEED_RECORDED_GROUPS and outline.audit.settings.probabilities:
        where = say("supply.estimated")
    elif not item.present:
        where = m.Styled(say("supply.two_groups" if code in _NEED_TWO_GROUPS else f"supply.{code}"), "code")
    elif code in _STATEMENTS:
        where = terms.supplied(getattr(outline.audit.presentation.filing, _STATEMENTS[code]))
    elif section in outline.sections:
        where = m.Link(parts.title(outline.audit, section), f"#{section}")
    else:
        where = say("annex.in_json" if section else "annex.in_annex")
    status = say("annex.present" if item.present else "annex.to_supply")
    return {"item": say(f"checklist.{profile}.{code}"), "status": status, "where": where}
