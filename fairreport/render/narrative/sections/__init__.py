"""An audit's report as a Document. Each module here gives one section's blocks.

A section marks what most readers can skip with `parts.detail`, and what it could not compute with `d.needs`. Both go
to the appendix, and a section that has nothing else leaves the body. Without an appendix they stay in their section.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import trend
from fairreport.render.narrative.front.page_one import PageOne
from fairreport.render.narrative.messages import Argument, say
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

# Each of these is the end of another section, if that is in the body.
_HOSTS: dict[Section, Section] = {"scores": "closer", "thresholds": "options"}
# In the body, these would argue against a gap that shows only in recent periods.
_ARGUES_FROM_ALL = ("decisions", "stages", "criteria", "thresholds")
_OF_ALL_PERIODS = (*_ARGUES_FROM_ALL, "scores", "closer")


@dataclass(frozen=True)
class _Part:
    """One of `sections`, sorted by where its blocks go."""

    name: Section
    title: Argument
    body: list[d.Block]
    detail: list[d.Block]
    needs: list[d.Paragraph]

    @property
    def detail_anchor(self) -> str:
        return f"{self.name}-detail" if self.body else self.name


def audit_document(outline: Outline, page: PageOne, density: str, screen: bool) -> d.Document:
    """The whole report, for a screen or for paper."""
    # These are generators, so a section that is not asked for costs nothing.
    bodies: dict[Section, d.Blocks] = {
        "people": people.blocks(outline),
        "periods": periods.blocks(outline),
        "decisions": decisions.blocks(outline),
        "stages": stages.blocks(outline),
        "criteria": criteria.blocks(outline),
        "closer": closer.blocks(outline),
        "scores": scores.blocks(outline),
        "options": options.blocks(outline),
        "thresholds": thresholds.blocks(outline, screen),
        "annexes": annexes.blocks(outline),
    }
    shown = {name: _sorted(outline, name, blocks) for name, blocks in bodies.items() if outline.shows(name)}
    sections = list(_body(outline, shown))
    if outline.shows("appendix"):
        blocks = (*_moved(outline, list(shown.values())), *appendix.blocks(outline, screen))
        sections.append(d.section("appendix", parts.title(outline, "appendix"), blocks))
    places = {one.anchor: one.title for one in sections}
    headings = (one for section in sections for one in section.blocks if isinstance(one, d.Heading))
    places |= {one.anchor: one.text for one in headings if one.anchor}
    presentation, first_page = outline.audit.presentation, front.first_page(page, density)
    return d.publication(terms.title(presentation), presentation, first_page, sections, front.blocks(outline, places))


def _sorted(outline: Outline, name: Section, blocks: d.Blocks) -> _Part:
    part = _Part(name, parts.title(outline, name), [], [], [])
    for block in filter(None, blocks):
        if isinstance(block, d.Box) and block.style == "detail":
            part.detail.extend(block.blocks)
        elif isinstance(block, d.Paragraph) and block.style == "needs":
            part.needs.append(block)
        else:
            part.body.append(block)
    if outline.pooling_hides_it and name in _ARGUES_FROM_ALL:
        part = _Part(name, part.title, [], part.body + part.detail, part.needs)
    return part if outline.shows("appendix") else _Part(name, part.title, part.body + part.detail + part.needs, [], [])


def _body(outline: Outline, shown: Mapping[Section, _Part]) -> Iterator[d.Section]:
    present = {name: part for name, part in shown.items() if part.body}
    for part in (one for one in present.values() if _HOSTS.get(one.name) not in present):
        pooled = _all_periods(outline, part)
        blocks = [pooled, *part.body]
        guests = [one for one in present.values() if _HOSTS.get(one.name) == part.name]
        for guest in guests:
            blocks += [d.Heading(guest.title, anchor=guest.name), None if pooled else _all_periods(outline, guest)]
            blocks += map(_lowered, guest.body)
        if more := next((one for one in (part, *guests) if one.detail), None):
            blocks.append(d.paragraph(m.Link(say("detail.see"), f"#{more.detail_anchor}"), style="note more"))
        yield d.section(part.name, part.title, blocks)


def _all_periods(outline: Outline, part: _Part) -> d.Paragraph | None:
    """A pass over all the periods together must not read as a pass today."""
    latest = outline.audit.latest_period
    if not outline.audit.periods or outline.void or part.name not in _OF_ALL_PERIODS:
        return None
    if latest and latest.verdict == "within" and not outline.in_doubt:
        return d.note(say("trend.figures.whole"), trend.projection(outline.audit))
    return d.paragraph(trend.latest(outline.audit), trend.projection(outline.audit), lead=say("periods.pooled"))


def _moved(outline: Outline, shown: Sequence[_Part]) -> d.Blocks:
    """The start of the appendix."""
    needs = dict.fromkeys(sentence for part in shown for one in part.needs for sentence in one.sentences)
    if needs:
        yield from (d.Heading(say("needs"), anchor="needs"), d.items(needs))
    for part in (one for one in shown if one.detail):
        yield d.Heading(say("detail", section=part.title), anchor=part.detail_anchor)
        yield from (_all_periods(outline, part), *map(_lowered, part.detail))


def _lowered(block: d.Block) -> d.Block:
    return replace(block, level=block.level + 1) if isinstance(block, d.Heading) else block
