"""A comparison as a Document: its first page, the models side by side, what changed, and the record."""

from collections.abc import Sequence
from typing import get_args

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.comparison.story import ComparisonStory, pair, performance
from fairreport.render.narrative.estimates import regression_of
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results import comparison as results
from fairreport.results.audit import Audit
from fairreport.results.comparison import ComparedModel, DesignName, DesignStudy, ModelComparison
from fairreport.results.tables import Abroca, Estimate


def document(story: ComparisonStory, screen: bool, is_whole: bool) -> d.Document:
    comparison, audit, study = story.comparison, story.audit, story.comparison.designs
    sections = [
        d.section("models", say("compare.section.models"), _models(comparison, audit)),
        d.section("changes", say("compare.section.changes"), _changes(comparison, audit)),
    ]
    if study:
        heading = say("compare.section.pays" if story.is_about_prices else "compare.section.gains")
        sections.append(d.section("redistribution", heading, _redistribution(study, Outline(audit))))
    record = d.box("together", _record(comparison, ("beside" if screen else "attached") if is_whole else "apart"))
    sections.append(d.section("record", say("compare.section.record"), [record]))
    return d.publication(title(comparison), comparison.presentation, d.cover(_first_page(story)), sections)


def title(comparison: ModelComparison) -> Message:
    name = comparison.presentation.model.name
    return say("compare.title.named", model=m.Verbatim(name)) if name else say("compare.title")


def _first_page(story: ComparisonStory) -> d.Blocks:
    comparison, audit, presentation = story.comparison, story.audit, story.comparison.presentation
    singles = [name for name in comparison.attributes if name in audit.settings.groups]
    compared = say("compare.fact.audits", n=m.Count(len(comparison.models)), columns=m.columns(singles))
    people = "same" if story.is_known_alike else "as_many" if comparison.relation == "rivals" else "different"
    covered = say(f"compare.fact.{people}", n=m.Count(audit.rows.used))
    signature = terms.signature(presentation, comparison.provenance.created)
    yield d.Facts({say("compare.fact.compared"): compared, say("heading.people"): covered, **signature})
    measure = say("compare.main_measure", subject=terms.subject(audit, comparison.lead_criterion))
    yield d.paragraph(terms.source(presentation), measure, *terms.limit(audit), style="reading")
    yield d.Heading(m.Capital(story.headline()), level=1)
    yield d.paragraph(*story.story(), style="story")
    yield d.figure("trade_off" if comparison.measure else "gaps")
    yield d.box("recommendation", [story.recommendation()])
    if comparison.differences:
        yield d.paragraph(lead=say("compare.not_alike"), style="lead-in")
        yield d.items(story.differences())
    if comparison.designs is None:
        yield _verdicts(say("compare.table.main_measure"), comparison, singles, short=False)
        return
    attributes = m.columns(audit.settings.groups)
    how = say("compare.heading.treats", columns=attributes)
    rows: list[d.Cells] = [
        {"design": m.Verbatim(code), how: say(f"design.{code}", columns=attributes)} for code in get_args(DesignName)
    ]
    yield d.table(say("compare.table.designs"), rows, "prose dense")


def _verdicts(caption: Message, comparison: ModelComparison, attributes: Sequence[str], short: bool) -> d.Block | None:
    def row(model: ComparedModel) -> d.Cells:
        verdicts = {m.Capital(m.Column(name)): m.Badge(model.verdicts[name], short) for name in attributes}
        return {"model": m.Verbatim(model.name), **verdicts}

    return d.table(caption, map(row, comparison.models))


def _models(comparison: ModelComparison, audit: Audit) -> d.Blocks:
    models, criterion = comparison.models, comparison.focus.criterion
    first, second = pair(comparison, m.Label).values()
    estimated = any(model.gaps[criterion].regression for model in models)

    def side_by_side(model: ComparedModel) -> d.Cells:
        gap, figure = model.gaps[criterion], performance(comparison, model.performance.value)
        return {
            "model": (m.Verbatim(model.name), m.small(say(f"compare.barred.{model.barred}")) if model.barred else None),
            first: terms.measure(audit, criterion, gap.value.value),
            second: terms.measure(audit, criterion, gap.reference_value.value),
            "ratio": terms.ratio(gap.ratio),
            "regression": terms.ratio(regression_of(gap)) if estimated else None,
            "accuracy": figure if comparison.measure == "accuracy" else None,
            "typical_error": figure if comparison.measure == "rmse" else None,
            "result": m.Badge(model.verdict, short=True),
        }

    def sorting(model: ComparedModel) -> d.Cells:
        auc, reference_auc, area = model.auc or Estimate(), model.reference_auc or Estimate(), model.abroca or Abroca()
        return {
            "model": m.Verbatim(model.name),
            (say("heading.auc"), m.small(first)): m.Fixed(auc.value, 3),
            (say("heading.auc"), m.small(second)): m.Fixed(reference_auc.value, 3),
            say("compare.heading.abroca"): m.Fixed(area.value, 3),
            "chance_level": m.Fixed(area.chance, 3),
        }

    chosen = {place: "chosen" for place, one in enumerate(models) if one.name == comparison.recommendation.model}
    caption = say("compare.table.models", metric=terms.metric(audit, criterion))
    yield d.table(caption, map(side_by_side, models), "criteria beside", chosen)
    if comparison.measure and len(comparison.criteria) > 1:
        yield d.figure("gaps")
    if len(comparison.attributes) > 1:
        yield _verdicts(say("compare.table.lead"), comparison, comparison.attributes, short=True)
    if any(model.auc and model.auc.value is not None for model in models):
        yield d.table(say("compare.table.sorting"), map(sorting, models))


def _changes(comparison: ModelComparison, audit: Audit) -> d.Blocks:
    def cell(model: ComparedModel, direction: str) -> Argument:
        told = [m.Capital(_change(comparison, audit, one)) for one in model.changes if one.direction == direction]
        lines = tuple(part for one in told for part in (m.LineBreak(), one))[1:]
        return lines or m.Styled(say("compare.no_change"), "quiet")

    baseline, tested = m.Verbatim(comparison.baseline), "paired" if comparison.paired else "unpaired"
    caveat = say(f"compare.changes.{tested}") if comparison.relation == "rivals" else None
    yield d.paragraph(say("compare.changes", baseline=baseline), caveat)
    rows = (
        {"model": m.Verbatim(model.name), "better": cell(model, "better"), "worse": cell(model, "worse")}
        for model in comparison.models
        if model.name != comparison.baseline
    )
    yield d.table(say("compare.table.changes", baseline=baseline), rows, "prose")
    if any(one.direction == "untested" for model in comparison.models for one in model.changes):
        yield d.note(say("compare.changes.untested"))


def _change(comparison: ModelComparison, audit: Audit, one: results.Change) -> Message:
    def figure(value: float) -> Argument:
        if one.scale in ("ratio", "complement"):
            return m.Ratio(value)
        if one.scale == "standardised":
            return m.Fixed(abs(value), 2)
        return m.Points(abs(value), signed=False) if audit.kind == "decisions" else m.Money(abs(value))

    if one.measure == "accuracy" or one.measure == "rmse":
        before, after = performance(comparison, one.before), performance(comparison, one.after)
        return say(f"compare.change.{one.measure}", before=before, after=after)
    groups = m.sides(str(one.attribute), one.group, one.reference)
    code: str = one.scale
    if code == "ratio" and groups == pair(comparison, m.Who):
        code = "focus"
    elif code not in ("ratio", "complement", "standardised"):
        code = audit.kind
    names = {"criterion": terms.name(audit, one.measure), "subject": terms.subject(audit, one.measure)}
    change = say(f"compare.change.{code}", before=figure(one.before), after=figure(one.after), **groups, **names)
    return say("compare.change.reversed", change=change) if one.reverses else change


def _redistribution(study: DesignStudy, outline: Outline) -> d.Blocks:
    def row(one: results.Redistribution, groups: list[str]) -> d.Cells:
        shifts, cells = {shift.group: shift for shift in one.groups}, {}
        for shift in (shifts.get(name, results.Shift(group=name)) for name in groups):
            heading = say("compare.heading.shift", group=m.Label(one.attribute, shift.group))
            people = {"gain": m.Count(shift.gain), "lose": m.Count(shift.lose)}
            cells[heading] = say("compare.shift", change=m.PercentChange(shift.change), **people)
        return {"model": m.Verbatim(one.model), **cells}

    scaled = say("compare.scaled", model=m.Verbatim(study.scaled_to)) if study.scaled_to else None
    yield d.paragraph(say("compare.against_mu"), scaled)
    for attribute in outline.singles:
        groups = [group.name for group in outline.notable(attribute, 4)]
        rows = (row(one, groups) for one in study.redistribution if one.attribute == attribute.name)
        caption = say(f"compare.table.shifts.{outline.audit.kind}", column=m.Column(attribute.name))
        yield d.table(caption, rows, "beside wide")
    yield from (d.figure("redistribution", learner) for learner in study.learners)
    if not study.bands:
        yield d.needs(say("compare.needs_along"))


def _record(comparison: ModelComparison, json_is: str) -> d.Blocks:
    def row(model: ComparedModel) -> d.Cells:
        rows, source = model.audit.rows, model.audit.provenance
        return {
            "model": say("compare.all") if study else m.Verbatim(model.name),
            "used": say("compare.used", used=m.Count(rows.used), read=m.Count(rows.read)),
            "data": m.Verbatim(source.file) if source.file else say("record.in_memory"),
            "sha256": m.Styled(m.Verbatim(source.data_sha256), "hash"),
        }

    study, version = comparison.designs, m.Verbatim(comparison.provenance.version)
    stored = say(f"compare.record.{json_is}", version=version)
    yield d.items([*(_methods(study) if study else ()), say("compare.record.results"), stored])
    yield d.table(say("compare.table.data"), map(row, comparison.models[: 1 if study else None]), "prose dense")


def _methods(study: DesignStudy) -> list[d.Paragraph | None]:
    def inputs(names: Sequence[str]) -> Argument:
        return m.listed(map(m.Column, names), 20) if names else say("none")

    settings = study.settings
    fitting = say("compare.record.folds" if settings.folds else "compare.record.in_sample", n=m.Count(settings.folds))
    legitimate, others = inputs(settings.legitimate), inputs(settings.non_legitimate)
    unrepaired = (
        say("compare.record.unrepaired", design=m.Verbatim(design), columns=m.columns(names))
        for design, names in study.unrepaired.items()
        if names
    )
    return [
        d.paragraph(fitting, say("compare.record.weighted") if study.weighted else None),
        d.paragraph(say("compare.record.inputs", legitimate=legitimate, others=others), *unrepaired),
        d.paragraph(say("compare.record.permitted"), say("legal.group_rules")),
    ]
