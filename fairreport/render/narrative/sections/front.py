"""Page one as blocks, and what stands between it and the table of contents."""

import math
from collections.abc import Mapping
from dataclasses import replace

from fairreport.render.narrative import document as d
from fairreport.render.narrative import prose
from fairreport.render.narrative.front import entries
from fairreport.render.narrative.front.page_one import PageOne
from fairreport.render.narrative.messages import Argument, Capital, Count, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.wording import Wording


def first_page(page: PageOne, style: str) -> d.Cover:
    blocks = (
        page.facts,
        replace(page.reading, style="reading"),
        d.Heading(Capital(page.headline), level=1),
        replace(page.story, style="story"),
        d.box("pictures", page.pictures) if page.pictures else None,
        d.box("recommendation", [page.recommendation]),
        *(page.questions or ()),
        page.over_time,
        *page.explanations,
        d.paragraph(lead=say("also_found"), style="lead-in") if page.also_found else None,
        d.items(page.also_found),
        *page.limits,
    )
    return d.cover(blocks, style)


def density(page: PageOne, wording: Wording, paper: str) -> str:
    """How page one is set so as to fill one sheet: roomy, usual or tight. It goes by the lines that it needs."""
    paragraphs = (page.story, page.recommendation, *page.explanations, *page.also_found, *page.limits, page.over_time)
    lengths = (len(wording.text(one.sentences) + wording.text(one.lead or ())) for one in paragraphs if one)
    lines = 2.2 * math.ceil(len(wording.text(page.headline)) / 52) + 5 * bool(page.pictures) + 3 * (paper == "Letter")
    lines += sum(math.ceil(length / 108) + 0.5 for length in lengths)
    if page.questions:
        table = page.questions[0]
        # Long group names leave the questions less room.
        room = 80 - sum(max(9, len(wording.text(name))) for name in table.headings[1:3])
        lines += 4 + sum(1.4 + (len(wording.text(row.cells[0])) > room) for row in table.rows)
    return "roomy" if lines < 30 else "usual" if lines < 39 else "tight"


def blocks(outline: Outline, places: Mapping[str, Argument]) -> d.Blocks:
    """The auditor's notes, and the list of findings. `places` has the title of each anchor that follows."""
    audit, listed = outline.audit, outline.listed_findings
    if notes := audit.presentation.notes:
        yield d.section("notes", say("section.notes"), prose.blocks(notes))
    if listed:
        told = d.items(entries.entries(outline, places), numbered=True)
        more = len(audit.findings) - len(listed)
        rest = d.note(say("findings.more", n=Count(more)) if more else None)
        yield d.section("findings", say("section.findings"), [d.box("findings", [told]), rest])
