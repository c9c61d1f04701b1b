"""An audit's report as a Document. Each module here gives one section's blocks."""

from fairreport.render.narrative import document as d
from fairreport.render.narrative import terms
from fairreport.render.narrative.front.page_one import PageOne
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import (
    annexes,
    appendix,
    closer,
    criteria,
    decisions,
    front,
    options,
    parts,
    people,
    periods,
    scores,
    stages,
    thresholds,
)
from fairreport.settings.presentation import Section


def audit_document(outline: Outline, page: PageOne, density: str, screen: bool) -> d.Document:
    """The whole report, for a screen or for paper."""
    # These are generators, so a section that is not asked for costs nothing.
    bodies: dict[Section, d.Blocks] = {
        "people": people.blocks(outline),
        "decisions": decisions.blocks(outline),
        "stages": stages.blocks(outline),
        "periods": periods.blocks(outline),
        "criteria": criteria.blocks(outline),
        "scores": scores.blocks(outline),
        "closer": closer.blocks(outline),
        "thresholds": thresholds.blocks(outline, screen),
        "options": options.blocks(outline, page.recommendation),
        "annexes": annexes.blocks(outline),
        "appendix": appendix.blocks(outline, screen),
    }
    presentation, first_page = outline.audit.presentation, front.first_page(page, density)
    sections = (d.section(name, parts.title(outline.audit, name), bodies[name]) for name in outline.sections)
    return d.publication(terms.title(presentation), presentation, first_page, sections, front.blocks(outline))
