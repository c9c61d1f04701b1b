"""Each profile's checklist of what is present, and what the user must still supply."""

from collections.abc import Sequence

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import ChecklistItem
from fairreport.settings import Presentation, Profile


def checklist_of(
    study: Study, attributes: Sequence[Attribute], presentation: Presentation, profile: Profile
) -> tuple[ChecklistItem, ...]:
    items = _checklist(study, attributes, presentation, profile)
    return tuple(ChecklistItem(code=code, present=bool(present)) for code, present in items.items())


def _checklist(
    study: Study, attributes: Sequence[Attribute], presentation: Presentation, profile: Profile
) -> dict[str, object]:
    """Each item's code, as in templates/locales/en/legal.po, and what shows it to be present."""
    settings, model, filing = study.settings, presentation.model, presentation.filing
    compared = any(attribute.verdict != "not_assessable" for attribute in attributes)
    has_rates = any(group.rates for attribute in attributes for group in attribute.groups)
    standardised = any(one.standardised_difference for attribute in attributes for one in attribute.comparisons)
    adjusted = compared and all(any(gap.drivers for gap in one.adjusted) for one in attributes if one.single)
    regressed = any(one.shadow_model and one.shadow_model.kind == "linear" for one in attributes)
    if settings.probabilities and settings.kind == "decisions":
        standardised = False
    test_data = {"test_data": filing.test_data_reason and filing.test_data_method} if filing.test_data else {}
    checklists: dict[Profile, dict[str, object]] = {
        "nyc-ll144": {
            "three_tables": len(attributes) >= 3,
            "auditor": filing.auditor and filing.auditor_independent,
            "audit_date": model.date,
            "data_source": model.data_source,
            "data_explanation": filing.data_explanation,
            "in_use_since": filing.in_use_since,
            **test_data,
        },
        "us-employment": {
            "four_fifths": compared,
            "across_jobs": settings.within and not settings.probabilities,
            "period": model.data_from and model.data_to,
            "business_need": filing.business_need,
        },
        "us-lending": {
            "control_group": all(column in settings.reference for column in settings.groups),
            "impact_ratio": compared,
            "standardised": standardised,
            "marginal_effects": adjusted,
            "alternative": any(len(attribute.options) > 1 for attribute in attributes),
            "business_need": filing.business_need,
        },
        "insurance": {
            "impact_ratio": compared,
            "denial_odds": compared and has_rates,
            "marginal_effects": adjusted or regressed,
            "standardised": standardised,
            "significance": compared,
            "drivers": adjusted or any(attribute.proxies for attribute in attributes),
            "schedule": filing.testing_schedule,
        },
        "eu-ai-act": {
            "examined": compared,
            "mitigation": filing.mitigation,
            "representative": filing.representativeness,
            "accuracy": study.outcomes.usable,
            "test_data_described": model.data_source and filing.data_explanation,
            "metrics": compared,
            "signed": presentation.sign_off and all(one.date for one in presentation.sign_off),
            "purpose": model.purpose,
            "risks": filing.foreseeable_risks,
        },
    }
    return checklists[profile]
