"""An audit in a few lines, for the terminal and for a notebook."""

from collections.abc import Iterator
from typing import get_args

from fairreport.render.narrative import document as d
from fairreport.render.narrative import terms
from fairreport.render.narrative.alternatives.mentions import pointer
from fairreport.render.narrative.front import reading
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.page_one import PageOne
from fairreport.render.narrative.messages import Argument, Capital, Column, Count, People, Verbatim, labels, say, small
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_excluded
from fairreport.settings import Language, Settings
from fairreport.settings.presentation import SHARED_WORDS


def for_terminal(outline: Outline, page: PageOne) -> list[d.Box]:
    audit = outline.audit
    result = say("summary.result", name=terms.name(audit, audit.lead_criterion), verdict=terms.verdict(audit.verdict))
    failed = (
        d.paragraph(say("summary.failed", code=Verbatim(check.code)), *CheckStory(audit, check).seen)
        for check in audit.failed_checks
    )
    advice = page.recommendation, d.paragraph(pointer(audit))
    used = say("summary.used", used=Count(audit.rows.used), read=Count(audit.rows.read))
    return [
        d.box("", [d.paragraph(page.headline), page.story, page.over_time]),
        d.box("", [d.paragraph(result), *advice, d.items([*failed, *page.also_found])]),
        d.box("", [d.paragraph(used, *reading.columns_read(audit)), d.items(_how_read(outline))]),
    ]


def for_notebook(page: PageOne) -> d.Blocks:
    yield from (d.Heading(Capital(page.headline)), page.story, page.recommendation, page.over_time)
    yield d.items(page.also_found)
    yield d.paragraph(small(page.reading.text))


def _how_read(outline: Outline) -> Iterator[Argument]:
    audit = outline.audit
    yield from (say("summary.excluded", n=Count(one.count), reason=why_excluded(one)) for one in audit.rows.excluded)
    yield from (reading.note(one) for one in audit.provenance.notes[:8] if one.code not in reading.UNEVEN_SPLIT)
    for one in outline.singles:
        code = "summary.groups.unrecorded" if one.missing else "summary.groups"
        groups = labels(one.name, (group.name for group in one.groups))
        yield say(code, column=Column(one.name), groups=groups, n=People(one.missing))
    if audit.kind == "amounts" and audit.settings.max_gap != Settings.model_fields["max_gap"].default:
        yield say("summary.idle_gap")
    yield from (say("summary.skipped", name=Verbatim(name)) for name in audit.skipped_intersections)
    words = audit.presentation.words.model_dump(exclude_defaults=True)
    if not words:
        yield say("summary.own_words")
    elif words.keys() & get_args(Language) and not words.keys() - {*SHARED_WORDS, *get_args(Language)}:
        yield say("summary.other_words", language=Verbatim(audit.presentation.language))
