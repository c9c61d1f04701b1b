"""A search as a Document: its first page, the finalists, who gains and loses, all that was tried, and the method."""

from typing import Any, get_args

from fairreport.render.narrative import document as d
from fairreport.render.narrative import estimates, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.alternatives.story import SearchStory, about, name_of, subject_of
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.reasons import why_excluded
from fairreport.results.comparison import ComparedModel, ModelComparison, Shift
from fairreport.results.comparison.search import Condition, Finalist, Trial


def document(story: SearchStory) -> d.Document:
    sections = [d.section("finalists", say("search.section.finalists"), _finalists(story))]
    if finalist := story.featured or story.costlier:
        sections.append(d.section("moves", say("search.section.moves"), _moves(story, finalist)))
    sections.append(d.section("tried", say("search.section.tried"), _tried(story)))
    sections.append(d.section("record", say("search.section.record"), _record(story)))
    return d.publication(title(story.comparison), story.comparison.presentation, d.cover(_first_page(story)), sections)


def title(comparison: ModelComparison) -> Message:
    name = comparison.presentation.model.name
    return say("search.title.named", model=m.Verbatim(name)) if name else say("search.title")


def _first_page(story: SearchStory) -> d.Blocks:
    comparison, search, presentation = story.comparison, story.search, story.comparison.presentation
    tried = say("search.fact.models", n=m.Count(len(search.trials)))
    signature = terms.signature(presentation, comparison.provenance.created)
    yield d.Facts({say("search.fact.tried"): tried, say("heading.people"): m.Count(search.rows.used), **signature})
    measure = say("search.measure", subject=terms.subject(story.audit, comparison.focus.criterion))
    yield d.paragraph(terms.source(presentation), measure, *terms.limit(story.audit), style="reading")
    yield d.Heading(m.Capital(story.headline()), level=1)
    yield d.paragraph(*story.story(), style="story")
    yield d.box("recommendation", [story.recommendation()])
    yield from story.account()
    # With a further paragraph the chart seldom fits on page one, and must not take the cautions with it.
    chart, estimated = d.figure("search"), story.estimated()
    yield from (estimated, *story.cautions(), chart) if estimated else (chart, *story.cautions())


def _finalists(story: SearchStory) -> d.Blocks:
    comparison, search, audit = story.comparison, story.search, story.audit
    criterion, (first, second) = comparison.focus.criterion, story.pair(m.Label).values()
    finalists = {one.model: one for one in search.finalists}

    def gap(model: ComparedModel) -> d.Cells:
        own = model.gaps[criterion]
        cells: dict[Any, Argument] = {
            "model": (name_of(model.name), m.small(_inputs(story, model)) if story.dropped(model) else None),
            first: terms.measure(audit, criterion, own.value.value),
            second: terms.measure(audit, criterion, own.reference_value.value),
            "ratio": terms.ratio(own.ratio),
        }
        if story.is_estimated:
            focus, table = comparison.focus, model.audit.attribute(comparison.focus.attribute)
            for heading, name in ((first, focus.group), (second, focus.reference)):
                cells[heading] = estimates.measure(audit, table.group(name), criterion)
            cells[say("heading.weighted")] = cells.pop("ratio")
            cells[say("heading.regression")] = terms.ratio(estimates.regression_of(own))
        return cells | {"result": m.Badge(own.verdict, short=True)}

    def cost(model: ComparedModel) -> d.Cells:
        own, measure = finalists.get(model.name), search.measure
        skill = own.skill if own else search.skill
        loss: Argument = m.Fixed(None)
        if own:
            loss = story.loss(own.loss.value), m.small(terms.span(own.loss, lambda end: m.Fixed(100 * end, 1)))
        return {
            "model": name_of(model.name),
            say(f"search.heading.volume.{audit.kind}"): terms.measure(audit, "demographic_parity", model.mean),
            "accuracy": m.Percent(model.performance.value) if audit.kind == "decisions" else None,
            "auc.scale": m.Fixed(skill, 3) if measure == "auc" else None,
            "typical_error": m.Money(skill) if measure == "rmse" else None,
            say(f"search.heading.loss.{measure}"): loss,
        }

    def verdicts(model: ComparedModel) -> d.Cells:
        cells = {m.Capital(m.Column(name)): m.Badge(verdict, short=True) for name, verdict in model.verdicts.items()}
        return {"model": name_of(model.name), **cells}

    def met(condition: Condition) -> d.Cells:
        cells = {name_of(one.model): say("answer.no" if condition in one.unmet else "answer.yes") for one in tested}
        return {say("search.heading.condition"): say(f"search.condition.{condition}", allowed=allowed), **cells}

    tested, allowed = (
        [one for one in search.finalists if one.role in ("best", "safer") or one is story.featured],
        story.allowance(),
    )
    chosen = {
        place: "chosen" for place, one in enumerate(comparison.models) if one.name == comparison.recommendation.model
    }
    roles = (say(f"search.role.{one.role}", model=subject_of(one.model)) for one in search.finalists)
    yield d.paragraph(say("search.finalists", n=m.People(audit.rows.used)), *roles)
    caption = say("search.table.gap", subject=terms.subject(audit, criterion))
    yield d.table(caption, map(gap, comparison.models), "criteria" if story.is_estimated else "criteria beside", chosen)
    if story.is_estimated:
        yield d.note(say("estimated.ranges"), say("search.note.ratios", **story.pair()))
    unknown = say("search.unknown", share=m.Percent(search.unknown_outcomes, 0)) if search.unknown_outcomes else None
    yield d.table(say("search.table.cost"), map(cost, comparison.models), "criteria beside", chosen)
    yield d.note(say(f"search.note.{search.measure}"), say("search.note.gain"), unknown)
    yield d.table(say("search.table.verdicts"), map(verdicts, comparison.models), "", chosen)
    if any("inconclusive" in model.verdicts.values() for model in comparison.models):
        yield d.note(say("search.note.inconclusive"))
    if tested:
        applies = {"mixed": story.is_estimated, "measured": tested[0].untested is not None}
        conditions = (one for one in get_args(Condition) if applies.get(one, True))
        yield d.table(say("search.table.conditions"), map(met, conditions), "prose")


def _moves(story: SearchStory, finalist: Finalist) -> d.Blocks:
    audit = story.audit

    def row(attribute: str, one: Shift) -> d.Cells:
        today, then = (terms.measure(audit, "demographic_parity", value) for value in (one.before, one.after))
        return {
            "group": m.Label(attribute, one.group),
            "people": m.Count(one.n),
            say(f"search.heading.today.{audit.kind}"): today,
            say(f"search.heading.then.{audit.kind}", model=model): then,
            say("search.heading.gain"): about(one.gain, audit),
            say("search.heading.lose"): about(one.lose, audit),
        }

    model = subject_of(finalist.model)
    yield d.paragraph(say("search.trade", model=model), story.volume(finalist))
    for name, shifts in story.comparison.model(finalist.model).shifts.items():
        rows = (row(name, one) for one in shifts if not one.suppressed)
        yield d.table(say("search.table.moves", column=m.Column(name)), rows)
        if name in audit.settings.probabilities:
            yield d.note(say("estimated.weighted_figures"))
    yield d.note(say("search.note.rounded", n=m.Count(audit.settings.min_group)))


def _inputs(story: SearchStory, model: ComparedModel | Trial) -> Message:
    """Whichever list is the shorter."""
    dropped, kept = story.dropped(model), model.inputs or ()
    if not dropped:
        return say("search.inputs.all")
    code, names = ("without", dropped) if len(dropped) <= len(kept) else ("only", kept)
    return say(f"search.inputs.{code}", columns=m.listed(map(m.Column, names), 8))


def _tried(story: SearchStory) -> d.Blocks:
    search, comparison = story.search, story.comparison
    others = [one for one in comparison.models if story.dropped(one)]

    def use(name: str) -> d.Cells:
        cells = {
            name_of(one.name): say("search.left_out" if name in story.dropped(one) else "search.used") for one in others
        }
        telling = say("search.heading.telling", **story.pair())
        return {say("search.heading.input"): m.Capital(m.Column(name)), telling: m.OutOf(search.telling[name]), **cells}

    def trial(one: Trial) -> d.Cells:
        parameters = ", ".join(f"{key}={value}" for key, value in one.parameters.items())
        standing = say("search.frontier") if one.frontier else None
        if one.barred:
            standing = say(f"search.barred.{one.barred}", column=m.Column(one.harms or ""))
        learner = m.Verbatim(one.learner), m.small(m.Verbatim(parameters)) if parameters else None
        return {
            say("search.heading.inputs"): m.Capital(_inputs(story, one)),
            say("search.heading.learner"): learner,
            "ratio.alone": m.Ratio(one.ratio),
            say("search.heading.gap"): m.Fixed(one.gap, 2),
            say(f"search.heading.lost.{search.measure}"): m.Fixed(one.loss and 100 * one.loss, 1),
            say("search.heading.note"): (
                m.Styled(name_of(one.model), "b") if one.model else None,
                m.small(standing) if standing and one.model else standing,
            ),
        }

    free = len(search.inputs) - len(set(search.settings.keep))
    code = "search.tried.all" if search.screened >= 2**free - 1 else "search.tried.some"
    counts = {"sets": m.Count(search.screened), "n": m.Count(len(search.inputs)), "fits": m.Count(len(search.trials))}
    kept = say("search.kept", columns=m.columns(search.settings.keep)) if search.settings.keep else None
    yield d.paragraph(
        say(code, **counts), kept, say("search.blind", columns=m.columns(story.audit.settings.groups, "or"))
    )
    yield d.table(say("search.table.inputs"), map(use, sorted(search.inputs, key=lambda name: -search.telling[name])))
    trials = sorted(search.trials, key=lambda one: (one.loss is None, one.loss))
    chosen = {
        place: "chosen"
        for place, one in enumerate(trials)
        if one.model and one.model == comparison.recommendation.model
    }
    yield d.table(
        say("search.table.trials", n=m.People(search.parts[1])), map(trial, trials), "prose dense long-names", chosen
    )
    yield d.note(say("search.note.trials"), say("search.note.trials.estimated") if story.is_estimated else None)


def _record(story: SearchStory) -> d.Blocks:
    search, provenance = story.search, story.comparison.provenance
    fit, choose, report = map(m.Count, search.parts)
    left_out = (
        say("search.record.excluded", n=m.Count(one.count), reason=why_excluded(one)) for one in search.rows.excluded
    )
    cluster, weight = story.audit.settings.clustered_by, story.audit.settings.weight
    data = m.Verbatim(provenance.file) if provenance.file else say("record.in_memory")
    fingerprint = m.Styled(m.Verbatim(str(provenance.data_sha256)), "hash")
    learners = m.listed(
        say(f"search.learner.{one}") if one in ("glm", "boosting") else m.Verbatim(one) for one in search.learners
    )
    yield d.items(
        [
            d.paragraph(
                say("search.record.rows", used=m.Count(search.rows.used), read=m.Count(search.rows.read)), *left_out
            ),
            d.paragraph(
                say("search.record.parts", fit=fit, choose=choose, report=report),
                say("search.record.together", column=m.Column(cluster)) if cluster else None,
                say("search.record.weighted", column=m.Column(weight)) if weight else None,
            ),
            d.paragraph(say("search.record.learners", learners=learners), say("search.record.only_those")),
            d.paragraph(
                say("search.record.choice"),
                say("search.record.test"),
                say("search.record.turned"),
                say("search.record.others"),
            ),
            *(_estimated_method() if story.audit.settings.probabilities else ()),
            d.paragraph(say("search.record.flattered")),
            d.paragraph(say("search.record.deploy"), say("search.record.cite")),
            d.paragraph(say("search.record.data", version=m.Verbatim(provenance.version), data=data), fingerprint),
        ]
    )


def _estimated_method() -> list[d.Paragraph | None]:
    codes = "estimated.why.weighted", "estimated.why.regression", "search.record.estimated"
    return [d.paragraph(say("methods.estimated")), d.paragraph(*map(say, codes))]
