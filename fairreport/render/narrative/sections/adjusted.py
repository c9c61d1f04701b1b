"""The gaps given the controls: in the closer look, and in the lending and insurance annexes."""

from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import adjusted, entries
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.reasons import why_not
from fairreport.render.narrative.sections import parts
from fairreport.results.adjusted import AdjustedGap
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit

_MOST_ROWS = 12
_MOST_COLUMNS = 5


def blocks(outline: Outline) -> d.Blocks:
    audit = outline.audit
    attributes = sorted((one for one in audit.attributes if one.adjusted), key=lambda one: one is not outline.main)
    for attribute in attributes:
        gaps = outline.adjusted_gaps(attribute)
        first = next((gap for gap in gaps if gap.drivers), gaps[0])
        more = [say("adjusted.more", n=m.Count(len(gaps) - _MOST_ROWS))] * (len(gaps) > _MOST_ROWS)
        unfitted = [adjusted.unfitted(attribute, gap) for gap in gaps if gap.value is None and gap is not first]
        is_drawn = _is_drawn(outline, attribute)
        told = (
            d.paragraph(*adjusted.told(audit, attribute, first, first.group)),
            d.figure("adjusted", attribute) if is_drawn else None,
            _gaps(audit, attribute, gaps[:_MOST_ROWS], with_tests=False),
            d.note(*more, *unfitted[:3], *(_entered(attribute) if attribute is attributes[0] else ())),
        )
        title = say("adjusted.heading", columns=m.columns(attribute.columns))
        heading = d.Heading(title, anchor=entries.anchor(audit, "adjusted", attribute.name))
        yield from parts.topic(heading, told, ()) if is_drawn else parts.topic(heading, (), told)


def for_annex(outline: Outline, attribute: Attribute) -> d.Blocks:
    """Every group's figures, and the chart if the report has it nowhere else."""
    audit, gaps = outline.audit, outline.adjusted_gaps(attribute)
    if gaps and audit.kind == "decisions" and audit.settings.harm:
        yield d.paragraph(say("adjusted.other_way"))
    yield _gaps(audit, attribute, gaps, with_tests=True)
    fitted = [gap for gap in gaps if gap.drivers]
    for start in range(0, len(fitted), _MOST_COLUMNS):
        yield _drivers(audit, attribute, fitted[start : start + _MOST_COLUMNS])
    if not (outline.shows("closer") and _is_drawn(outline, attribute)):
        yield d.figure("adjusted", attribute)


def _is_drawn(outline: Outline, attribute: Attribute) -> bool:
    """Whether the closer look has its chart."""
    has_finding = attribute.single and bool(outline.findings(attribute, "adjusted_gap", "explained_gap"))
    return has_finding or attribute is outline.main or attribute is outline.audit.attribute()


def _name(attribute: Attribute, gap: AdjustedGap) -> Argument:
    if gap.against == attribute.reference:
        return m.Label(attribute.name, gap.group)
    return say("chart.minus", **m.sides(attribute.name, gap.group, gap.against, m.Label))


def _gaps(audit: Audit, attribute: Attribute, gaps: Sequence[AdjustedGap], with_tests: bool) -> d.TableBlock | None:
    def row(gap: AdjustedGap) -> d.Cells:
        raw, after = (
            parts.with_range(
                terms.gap(audit, gap.criterion, one.value),
                () if one.low is None else parts.gap_range(audit, gap.criterion, one),
            )
            for one in (gap.raw, gap.adjusted)
        )
        cells: dict[Argument | str, Argument | None] = {"group": _name(attribute, gap), "raw": raw, "adjusted": after}
        if with_tests and audit.kind == "decisions":
            cells["odds_ratio"] = terms.ratio(gap.odds_ratio) if gap.odds_ratio else m.Ratio(None)
        if with_tests:
            cells["corrected_p"] = m.PValue(gap.judgement.p_value)
        return cells | {"adjusted_result": m.Badge(gap.judgement.verdict, short=True)}

    return d.table(say(f"adjusted.table.{audit.kind}", who=parts.reference(attribute)), map(row, gaps))


def _drivers(audit: Audit, attribute: Attribute, gaps: Sequence[AdjustedGap]) -> d.TableBlock | None:
    def row(name: Argument, amounts: Sequence[float | None]) -> d.Cells:
        figures = zip(gaps, amounts, strict=True)
        return {"part": name, **{_name(attribute, gap): terms.gap(audit, gap.criterion, one) for gap, one in figures}}

    parts_by_name = [{driver.name: driver.amount for driver in gap.drivers} for gap in gaps]
    rows = [
        *(row(m.Capital(m.Column(name)), [one[name] for one in parts_by_name]) for name in parts_by_name[0]),
        row(say("adjusted.left"), [gap.adjusted.value for gap in gaps]),
        row(say("adjusted.overall"), [gap.raw.value for gap in gaps]),
    ]
    caption = say(f"adjusted.drivers.{audit.kind}", who=parts.reference(attribute))
    return d.table(caption, rows, "dense unbroken", {len(rows) - 1: "total"})


def _entered(attribute: Attribute) -> Iterator[Message]:
    """How the controls were taken."""
    if (fit := attribute.adjustment) is None:
        return
    if fit.categories:
        yield say("adjusted.categories", controls=m.columns(fit.categories))
    for reason in ("blanks_flagged", "rare_values_pooled", "banded"):
        if names := [note.name for note in fit.notes if note.reason == reason]:
            yield say(f"adjusted.{reason}", controls=m.columns(names, "or" if reason == "blanks_flagged" else "and"))
    yield from (say("inputs.dropped", column=m.Column(one.name), reason=why_not(one.reason)) for one in fit.dropped)
    if fit.separated:
        yield say("adjusted.separated")
