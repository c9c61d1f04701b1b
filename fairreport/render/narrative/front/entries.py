"""The list of findings: one entry for each story, with its supporting figures and a link to its evidence."""

from collections.abc import Iterator, Mapping, Sequence

from fairreport.render import numbers
from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import findings
from fairreport.render.narrative.front.story import how_sure
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.spotlight import PAIRWISE
from fairreport.results.audit import Audit
from fairreport.results.tables import Finding

ABOUT_GAPS = (*PAIRWISE, "withheld_gap", "below_four_fifths")
ABOUT_SCORES = ("calibration", "observed_expected", "abroca")
ABOUT_STRATA = ("gap_within_strata", "reversal", "stratum_gap", "small_levels_gap")
# The section with a finding's evidence, and the topic in it. Any other is a gap, under the criteria.
_EVIDENCE = {
    **dict.fromkeys(ABOUT_SCORES, ("scores", "")),
    **dict.fromkeys(ABOUT_STRATA, ("closer", "strata")),
    **dict.fromkeys(("adjusted_gap", "explained_gap"), ("closer", "adjusted")),
    **dict.fromkeys(("period_gap", "widening_gap"), ("periods", "")),
    **dict.fromkeys(("below_four_fifths", "error_gap"), ("decisions", "")),
    "stage_gap": ("stages", ""),
    "unrecorded_gap": ("appendix", ""),
    "proxy": ("closer", "proxies"),
    "shadow_model": ("closer", "shadow"),
    "subgroup": ("closer", "subgroups"),
}


def entries(outline: Outline, places: Mapping[str, Argument]) -> Iterator[d.Paragraph]:
    """`places` has the title of each anchor in the report."""
    audit = outline.audit
    for number, story in enumerate(stories(outline), 1):
        (lead, *first), *others = _lines(outline, story)
        place = next(filter(None, (_evidence(audit, found, places) for found in story)), None)
        link = place and say("findings.evidence", place=m.Link(places[place], f"#{place}"))
        lines: list[Sequence[Argument]] = [*others, [m.Styled(link, "quiet")]] if link else [*others]
        support = (one for line in lines for one in (m.LineBreak(), *line))
        yield d.Paragraph((*first, *support), m.Capital(lead), anchor=f"finding-{number}")


def stories(outline: Outline) -> list[list[Finding]]:
    """The listed findings, grouped. In each story, those about its first pair come first, and intersections last."""
    grouped: list[list[Finding]] = []
    listed, singles = outline.listed_findings, outline.audit.settings.groups
    for found in listed:
        if story := next((one for one in grouped if _supports(outline, found, one[0])), None):
            story.append(found)
        else:
            grouped.append([found])

    def ordered(story: list[Finding]) -> list[Finding]:
        return sorted(story, key=lambda one: (one.attribute not in singles, _pair(one) != _pair(story[0])))

    def rank(story: list[Finding]) -> tuple[bool, bool]:
        """The stories about page one's worse-off group come first, and the asides last."""
        head, first = outline.headline_finding, story[0]
        is_own = head and (first.attribute, first.worse_off) == (head.attribute, head.worse_off)
        return outline.is_aside(first), not (is_own and first.code in (*ABOUT_GAPS, "adjusted_gap", "explained_gap"))

    return list(map(ordered, grouped[:1] + sorted(grouped[1:], key=rank)))


def _pair(found: Finding) -> tuple[str, set[str | None]]:
    return found.attribute, {found.group, found.against}


def _supports(outline: Outline, found: Finding, first: Finding) -> bool:
    """Whether it is more about the same people's disadvantage."""
    if found.attribute != first.attribute:
        both_gaps = found.code in ABOUT_GAPS and first.code in ABOUT_GAPS and first.worse_off is not None
        return both_gaps and outline.worse_off_by(found, first.attribute) == first.worse_off
    same_pair = _pair(found) == _pair(first)
    if outline.is_twin(found, first):
        return True
    if first.code in ABOUT_SCORES:
        return found.code in ABOUT_SCORES and same_pair
    if first.code not in ABOUT_GAPS or found.worse_off != first.worse_off:
        return False
    return found.code in ("below_four_fifths", "gap_within_strata") or (found.code in ABOUT_GAPS and same_pair)


def _lines(outline: Outline, story: Sequence[Finding]) -> list[list[Message]]:
    """A line for each finding. One that only holds an earlier line's shares to four-fifths ends that line.

    A story about two groups' rates names them once, and then gives each of their gaps as a question and its answer.
    """
    audit, head = outline.audit, story[0]
    is_named = findings.is_plain_gap(audit, head)
    lines = [[say("findings.worse_off", **findings.Sides.of(head).groups)]] if is_named else []
    shares: tuple[object, list[Message]] | None = None
    for found in story:
        told, is_gap = findings.finding(audit, found), findings.is_plain_gap(audit, found)
        if shares and found.code == "below_four_fifths" and _pair(found) == shares[0]:
            shares[1].insert(2 if is_named else 1, say(f"findings.four_fifths.{findings.sureness_of(audit, found)}"))
            shares[1].extend(told[1:])
            continue
        if is_named and is_gap and _pair(found) == _pair(head):
            told = _answered(audit, found, with_range=found is head)
        if is_gap and found.criterion == "demographic_parity" and not audit.settings.harm:
            shares = _pair(found), told
        if is_gap and found.criterion == "predictive_parity":
            told.append(say(f"story.precision.{audit.settings.positive_is}", **findings.Sides.of(found).groups))
        lines.append(told)
    return lines


def _answered(audit: Audit, found: Finding, with_range: bool) -> list[Message]:
    sides = findings.Sides.of(found)
    told = [terms.question(audit, found.question), say("findings.answer", **terms.shares(sides.one, sides.other))]
    judged = audit.attribute(found.attribute).judgement(str(found.group), str(found.against), found.question)
    if judged and with_range:
        told += how_sure(
            audit, found.question, judged.difference, judged.real, numbers.denominator(sides.one, sides.other)
        )
    return told


def anchor(audit: Audit, topic: str, attribute: str, column: object = None) -> str:
    """Of a topic that comes once for each attribute, or for each column to compare within. It holds no user's text."""
    place = [one.name for one in audit.attributes].index(attribute) + 1
    within = [one.column for one in audit.attribute(attribute).strata]
    return f"{topic}-{place}" + (f"-{within.index(str(column)) + 1}" if column in within else "")


def _evidence(audit: Audit, found: Finding, places: Mapping[str, Argument]) -> str | None:
    is_single = found.attribute in audit.settings.groups
    section, topic = _EVIDENCE.get(found.code, ("criteria", ""))
    if not is_single and found.code in ABOUT_GAPS:
        section, topic = "closer", "intersection"
    wanted = anchor(audit, topic, found.attribute, found.figures.get("column")), topic, section
    return next((one for one in wanted if one in places), None)
