"""A comparison as a Document: its first page, the models side by side, what changed, and the record."""

from collections.abc import Sequence
from functools import partial
from itertools import starmap, zip_longest
from typing import Any, get_args

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.comparison import gaps
from fairreport.render.narrative.comparison.story import ComparisonStory, named, pair, performance
from fairreport.render.narrative.estimates import regression_of
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results import comparison as results
from fairreport.results.audit import Audit
from fairreport.results.comparison import ComparedModel, DesignName, DesignStudy, ModelComparison
from fairreport.results.tables import Abroca, Estimate, parts_of

# Of a report's changes in each direction, and of an attribute's groups.
_MOST_LISTED, _MOST_GROUPS = 24, 20


def document(story: ComparisonStory, screen: bool, is_whole: bool) -> d.Document:
    comparison, audit, study = story.comparison, story.audit, story.comparison.designs
    sections = [
        d.section("models", say("compare.section.models"), _models(story)),
        d.section("changes", say("compare.section.changes"), _changes(comparison, audit)),
    ]
    heading = say("compare.section.pays" if story.is_about_prices else "compare.section.gains")
    if study:
        sections.append(d.section("redistribution", heading, _redistribution(comparison, study, Outline(audit))))
    elif any(model.shifts for model in comparison.models):
        sections.append(d.section("redistribution", heading, _shifts(comparison, audit)))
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
    covered = say(f"compare.fact.{story.coverage}", n=m.Count(audit.rows.used))
    signature = terms.signature(presentation, comparison.provenance.created)
    yield d.Facts({say("compare.fact.compared"): compared, say("heading.people"): covered, **signature})
    measure = say("compare.main_measure", subject=terms.subject(audit, comparison.lead_criterion))
    yield d.paragraph(terms.source(presentation), measure, *terms.limit(audit), style="reading")
    yield d.Heading(m.Capital(story.headline()), level=1)
    yield d.paragraph(*story.story(), style="story")
    yield d.box("recommendation", [story.recommendation()])
    yield d.figure("widest" if story.misleads_by_pair else "trade_off" if comparison.measure else "gaps")
    if comparison.differences:
        yield d.paragraph(lead=say("compare.not_alike"), style="lead-in")
        yield d.items(story.differences())
    if comparison.designs is None:
        yield _verdicts(say("compare.table.main_measure"), comparison, _telling(comparison, singles), short=False)
        return
    attributes = m.columns(audit.settings.groups)
    how = say("compare.heading.treats", columns=attributes)
    rows: list[d.Cells] = [
        {"design": m.Verbatim(code), how: say(f"design.{code}", columns=attributes)} for code in get_args(DesignName)
    ]
    yield d.table(say("compare.table.designs"), rows, "prose dense")


def _telling(comparison: ModelComparison, singles: Sequence[str]) -> list[str]:
    """The single attributes, and up to two intersections that alone put a model outside the limit."""
    outside = ([name for name, verdict in one.verdicts.items() if verdict == "outside"] for one in comparison.models)
    alone = (names[0] for names in outside if names and names[0] in comparison.attributes)
    return list(dict.fromkeys([*singles, *alone]))[: len(singles) + 2]


def _verdicts(caption: Message, comparison: ModelComparison, attributes: Sequence[str], short: bool) -> d.Block | None:
    def row(model: ComparedModel) -> d.Cells:
        verdicts = {m.Capital(m.Column(name)): m.Badge(model.verdicts[name], short) for name in attributes}
        return {"model": m.Verbatim(model.name), **verdicts}

    return d.table(caption, map(row, comparison.models))


def _models(story: ComparisonStory) -> d.Blocks:
    comparison, audit = story.comparison, story.audit
    models, criterion = comparison.models, comparison.focus.criterion
    first, second = pair(comparison, m.Label).values()
    estimated = any(model.gaps[criterion].regression for model in models)

    differ = any(model.verdict != model.gaps[criterion].verdict for model in models)

    def side_by_side(model: ComparedModel) -> d.Cells:
        gap, figure = model.gaps[criterion], performance(comparison, model.performance.value)
        return {
            "model": (m.Verbatim(model.name), m.small(say(f"compare.barred.{model.barred}")) if model.barred else None),
            first: terms.measure(audit, criterion, gap.value.value),
            second: terms.measure(audit, criterion, gap.reference_value.value),
            "ratio": terms.ratio(gap.ratio),
            "regression": terms.ratio(regression_of(gap)) if estimated else None,
            say("compare.heading.these_two"): m.Badge(gap.verdict, short=True) if differ else None,
            "accuracy": figure if comparison.measure == "accuracy" else None,
            "typical_error": figure if comparison.measure == "rmse" else None,
            say("compare.heading.all_groups") if differ else "result": m.Badge(model.verdict, short=True),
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
    if comparison.measure and story.misleads_by_pair:
        yield d.figure("trade_off")
    if (comparison.measure or story.misleads_by_pair) and len(comparison.criteria) > 1:
        yield d.figure("gaps")
    if len(comparison.attributes) > 1:
        yield _verdicts(say("compare.table.lead"), comparison, comparison.attributes, short=True)
    yield _widest(comparison, audit)
    if any(model.auc and model.auc.value is not None for model in models):
        yield d.table(say("compare.table.sorting"), map(sorting, models))


def _widest(comparison: ModelComparison, audit: Audit) -> d.Block | None:
    """Where the two groups in focus are not the whole story."""

    def row(model: ComparedModel, gap: results.WidestGap) -> d.Cells:
        values = gaps.figures(model.audit, gap)
        sides = {
            key: say(
                "compare.side",
                group=m.Label(gap.attribute, name),
                value=terms.measure(audit, gap.criterion, values[name]),
            )
            for key, name in (("first", gap.group), ("second", gap.reference))
        }
        both = say("compare.sides", metric=terms.metric(audit, gap.criterion), **sides)
        return {
            "model": m.Verbatim(model.name),
            say("compare.heading.widest"): m.Capital(gaps.placed(model.audit, gap, both)),
            "ratio": terms.ratio(gap.judgement.ratio),
            "result": m.Badge(gap.judgement.verdict, short=True),
        }

    found = [(model, gap) for model in comparison.models for gap in gaps.weightiest(model)]
    if all(gaps.is_pair(gap, comparison.focus) for _, gap in found):
        return None
    return d.table(say("compare.table.widest"), starmap(row, found), "prose dense")


def _listed(comparison: ModelComparison, model: ComparedModel, direction: str) -> list[results.Change]:
    """Those that say something new, the gravest first. Other criteria matter in focus, or beyond the limit."""
    decisive, named = {*parts_of(comparison.lead_criterion), *(one.criterion for one in model.widest)}, set[tuple]()
    kept = []
    for one in (one for one in model.changes if one.direction == direction):
        beyond = "outside" in (one.verdict_before, one.verdict_after)
        if one.attribute is None or gaps.is_pair(one, comparison.focus) or one.measure in decisive or beyond:
            table = model.audit.attribute(one.attribute)
            # An intersection's change repeats that of a single attribute on the same criterion.
            if one.attribute is None or table.single or named.isdisjoint((c, one.measure) for c in table.columns):
                kept.append(one)
                named.add((one.attribute, one.measure))
    return sorted(kept, key=lambda one: (bool(one.attribute), one.measure not in decisive, not one.leaves_limit))


def _changes(comparison: ModelComparison, audit: Audit) -> d.Blocks:
    def cells(model: ComparedModel, direction: str) -> list[Argument]:
        listed = _listed(comparison, model, direction)
        told = [_change(comparison, audit, one) for one in listed[:most]]
        told += [say("compare.more", n=m.Count(len(listed) - most))] * (len(listed) > most)
        if model.every_group == ("loses" if direction == "worse" else "gains"):
            told.insert(0, say(f"compare.every_group.{model.every_group}"))
        return [*map(m.Capital, told)] or [m.Styled(say("compare.no_change"), "quiet")]

    most = max(_MOST_LISTED // len(comparison.models), 3)
    baseline, tested = m.Verbatim(comparison.baseline), "paired" if comparison.paired else "unpaired"
    by_person = [one.paired for model in comparison.models for one in model.changes if one.attribute]
    if any(by_person):
        tested = "by_person" if all(by_person) else "partly_by_person"
    caveat = say(f"compare.changes.{tested}") if comparison.relation == "rivals" or any(by_person) else None
    yield d.paragraph(say("compare.changes", baseline=baseline), caveat)
    rows = (
        {"model": m.Verbatim(model.name), "better": better, "worse": worse}
        for model in comparison.models
        if model.name != comparison.baseline
        for better, worse in zip_longest(cells(model, "better"), cells(model, "worse"), fillvalue=())
    )
    yield d.table(say("compare.table.changes", baseline=baseline), rows, "prose")
    if any(one.direction == "untested" for model in comparison.models for one in model.changes):
        yield d.note(say("compare.changes.untested"))


def _change(comparison: ModelComparison, audit: Audit, one: results.Change) -> Argument:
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
    is_one_pair = len(comparison.attributes) == 1 and len(audit.attribute(one.attribute).shown_groups) == 2
    if code == "ratio" and groups == pair(comparison, m.Who) and is_one_pair:
        code = "focus"
    elif code not in ("ratio", "complement", "standardised"):
        code = audit.kind
    names = {"criterion": terms.name(audit, one.measure), "subject": terms.subject(audit, one.measure)}
    change = say(f"compare.change.{code}", before=figure(one.before), after=figure(one.after), **groups, **names)
    change = say("compare.change.reversed", change=change) if one.reverses else change
    return gaps.placed(audit, one, say("compare.change.now_outside", change=change) if one.leaves_limit else change)


def _shifts(comparison: ModelComparison, audit: Audit) -> d.Blocks:
    """Each group's own figure under each model, since a gap can narrow without anybody's gaining."""

    def row(attribute: str, group: str, models: Sequence[ComparedModel]) -> d.Cells:
        first = shifts[others[0].name, attribute, group]
        cells: dict[Any, Argument] = {
            "group": m.Label(attribute, group),
            under(comparison.baseline): figure(first.before),
        }
        for model in models:
            shift = shifts.get((model.name, attribute, group), results.Shift(group=group))
            cells[under(model.name)] = figure(shift.after)
            if counted:
                cells[say("compare.heading.gain")] = m.Count(shift.gain)
                cells[say("compare.heading.lose")] = m.Count(shift.lose)
        return cells

    def under(name: str) -> Message:
        return say("compare.heading.under", model=m.Verbatim(name))

    figure = partial(terms.measure, audit, "demographic_parity")
    others = [model for model in comparison.models if model.shifts]
    shifts = {(o.name, name, shift.group): shift for o in others for name, own in o.shifts.items() for shift in own}
    counted = any(shift.gain is not None for shift in shifts.values())
    uncounted = any(shift.gain is None for shift in shifts.values()) and comparison.relation == "rivals"
    yield d.paragraph(say("compare.shifts"), say("compare.shifts.uncounted") if uncounted else None)
    for name in (name for name in comparison.attributes if name in others[0].shifts):
        groups = [shift.group for shift in sorted(others[0].shifts[name], key=lambda shift: -(shift.n or 0))]
        caption, width = say(f"compare.table.groups.{audit.kind}", column=m.Column(name)), 1 if counted else 4
        for start in range(0, len(others), width):
            some = others[start : start + width]
            own = say("compare.table.groups.of", caption=caption, **named([one.name for one in some]))
            yield d.table(
                own if len(others) > width else caption, (row(name, one, some) for one in groups[:_MOST_GROUPS])
            )
        if len(groups) > _MOST_GROUPS:
            yield d.note(say("compare.shifts.largest", n=m.Count(_MOST_GROUPS)))


def _redistribution(comparison: ModelComparison, study: DesignStudy, outline: Outline) -> d.Blocks:
    def row(one: results.Redistribution, groups: list[str]) -> d.Cells:
        shifts, cells = {shift.group: shift for shift in one.groups}, {}
        for shift in (shifts.get(name, results.Shift(group=name)) for name in groups):
            heading = say("compare.heading.shift", group=m.Label(one.attribute, shift.group))
            people = {"gain": m.Count(shift.gain), "lose": m.Count(shift.lose)}
            cells[heading] = say("compare.shift", change=m.PercentChange(shift.change), **people)
        other = m.small(say("compare.against", model=m.Verbatim(one.against))) if len(study.learners) > 1 else None
        return {"model": (m.Verbatim(one.model), other), **cells}

    scaled = say("compare.scaled", model=m.Verbatim(study.scaled_to)) if study.scaled_to else None
    is_chosen = comparison.recommendation.model == comparison.baseline
    chosen = say("compare.chosen_is_baseline", model=m.Verbatim(comparison.baseline)) if is_chosen else None
    yield d.paragraph(say("compare.against_mu"), chosen, scaled)
    for attribute in outline.singles:
        groups = [group.name for group in outline.notable(attribute, 4)]
        own = [one for one in study.redistribution if one.attribute == attribute.name]
        marked = {place: "chosen" for place, one in enumerate(own) if one.model == comparison.recommendation.model}
        caption = say(f"compare.table.shifts.{outline.audit.kind}", column=m.Column(attribute.name))
        yield d.table(caption, (row(one, groups) for one in own), "beside wide", marked)
    yield from (d.figure("redistribution", learner) for learner in study.learners)
    if not study.bands:
        yield d.needs(say("compare.needs_along"))


def _record(comparison: ModelComparison, json_is: str) -> d.Blocks:
    def row(model: ComparedModel) -> d.Cells:
        rows, source = model.audit.rows, model.audit.provenance
        return {
            "model": say("compare.all") if study else m.Verbatim(model.name),
            "used": say("compare.used", used=m.Count(rows.used), read=m.Count(rows.held)),
            "data": m.Verbatim(source.file) if source.file else say("record.in_memory"),
            "sha256": m.Styled(m.Verbatim(source.data_sha256), "hash"),
        }

    study, version = comparison.designs, m.Verbatim(comparison.provenance.version)
    stored = say(f"compare.record.{json_is}", version=version)
    by_person = any(one.paired and one.attribute for model in comparison.models for one in model.changes)
    tests = d.paragraph(say("compare.record.corrected"), say("compare.record.paired") if by_person else None)
    # A comparison that was stored without `widest` shared the 5% in another way.
    told = tests if any(model.widest for model in comparison.models) else None
    yield d.items([*(_methods(study) if study else ()), say("compare.record.results"), told, stored])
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
