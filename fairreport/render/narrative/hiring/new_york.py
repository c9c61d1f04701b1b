"""New York City's statements and tables, as the rule prescribes them, and for the annex a reading of ours apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fairreport.errors import OutputError
from fairreport.limits import MOST_PRINTED_JOBS
from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import prose, terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.reasons import why_excluded
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.compliance import Annex, Category, CategoryTable
from fairreport.settings import Presentation
from fairreport.settings.presentation import first_day, last_day

# A job's tables fill a page, so the annex has those of this many at most.
_MOST_JOBS = 4
_STAGES_A_TABLE = 3


@dataclass(frozen=True)
class Publication:
    """What the rule asks an employer to publish. A job of None is everyone."""

    audit: Audit
    annex: Annex

    @cached_property
    def by_job(self) -> dict[str | None, dict[str, list[CategoryTable]]]:
        """For each job and attribute, a table for each stage."""
        everyone = (
            CategoryTable(
                attribute=one.name,
                unknown=one.missing,
                categories=tuple(row for row in self.annex.categories if row.attribute == one.name),
            )
            for one in _published(self.audit)
        )
        found: dict[str | None, dict[str, list[CategoryTable]]] = {None: {}}
        for table in (*self.annex.tables, *everyone):
            found.setdefault(table.job, {}).setdefault(table.attribute, []).append(table)
        return found

    @property
    def jobs(self) -> list[str]:
        return [job for job in self.by_job if job is not None]

    @property
    def shares_a_median(self) -> bool:
        """Whether one median cuts every job's scores. Counts that came already split may have had their own."""
        return bool(self.annex.scoring_rates and self.audit.settings.score and self.jobs)

    def title(self, job: str | None) -> Argument:
        if not self.jobs:
            return say("nyc.results")
        column = self.audit.settings.within[0]
        if job:
            return m.Capital(say("nyc.job", column=m.Column(column), job=m.Label(column, job)))
        return say("nyc.all_jobs" if job is None else "nyc.other_jobs", column=m.Column(column))

    def statements(self, caption: Message) -> d.TableBlock | None:
        rows = ({"item": item, "statement": text or say("not_supplied")} for item, text in _statements(self.audit))
        return d.table(caption, rows, "prose")

    def meaning(self) -> d.Paragraph | None:
        rate = "scoring" if self.annex.scoring_rates else "selection"
        if self.audit.settings.stages:
            rate = "stages.harm" if self.audit.settings.harm else "stages"
        return d.paragraph(
            say(f"nyc.meaning.{rate}"),
            say("nyc.meaning.ratio"),
            say("nyc.meaning.median") if self.shares_a_median else None,
        )

    def tables(self, job: str | None) -> d.Blocks:
        for name, stages in self.by_job[job].items():
            attribute, last = self.audit.attribute(name), stages[-1]
            code = "nyc.scoring" if self.annex.scoring_rates else "nyc.selection"
            caption: Argument = say(code, columns=m.columns(attribute.columns))
            if self.jobs:
                caption = say("nyc.caption", table=caption, job=self._brief(job))
            if len(stages) == 1:
                yield d.table(caption, map(self._row, last.categories), "categories")
            for start in range(0, len(stages), _STAGES_A_TABLE) if len(stages) > 1 else ():
                some = stages[start : start + _STAGES_A_TABLE]
                rows = zip(*(table.categories for table in some), strict=True)
                yield d.table(caption, (self._stages_row(some, row) for row in rows), "categories dense")
            yield d.note(*self._notes(attribute, stages))

    def _brief(self, job: str | None) -> Argument:
        if job:
            return m.Label(self.audit.settings.within[0], job)
        return say("nyc.all_jobs.brief" if job is None else "nyc.other_jobs.brief")

    def _row(self, row: Category) -> d.Cells:
        settings, scoring = self.audit.settings, self.annex.scoring_rates
        above = settings.high_is_positive and not settings.harm
        return {
            "category": m.Label(row.attribute, row.name),
            "assessed": m.Count(row.assessed),
            "above_median" if scoring and above else "favoured": m.Count(row.favoured),
            "scoring_rate" if scoring else "selection_rate": m.Percent(row.rate),
            "impact_ratio": _ratio(row),
        }

    def _stages_row(self, tables: Sequence[CategoryTable], row: Sequence[Category]) -> d.Cells:
        settings = self.audit.settings
        cells: dict[Argument | str, Argument] = {
            "category": m.Label(row[0].attribute, row[0].name),
            "assessed": m.Count(row[0].assessed),
        }
        for table, one in zip(tables, row, strict=True):
            name = m.Verbatim(table.stage or settings.stages[-1])
            stage = say("nyc.stage.short", stage=name) if settings.harm else name
            rate = say("nyc.stage.cell", count=m.Count(one.favoured), rate=m.Percent(one.rate))
            cells[stage, m.small(say("nyc.stage.rate"))] = rate if one.assessed else m.Percent(None)
            cells[stage, m.small(say("nyc.stage.ratio"))] = _ratio(one)
        return cells

    def _notes(self, attribute: Attribute, stages: Sequence[CategoryTable]) -> Iterator[Message]:
        table = stages[-1]
        yield say("nyc.unknown.count", columns=m.columns(attribute.columns, "or"), n=m.Count(table.unknown))
        listed = {row.name for row in table.categories}
        if empty := [group.name for group in attribute.groups if group.name not in listed]:
            yield say("nyc.empty", groups=m.labels(attribute.name, empty, None))
        for reason in dict.fromkeys(filter(None, (row.left_out for row in table.categories))):
            names = [row.name for row in table.categories if row.left_out == reason]
            # In an intersection they are many, and each is marked in its row.
            groups = m.labels(attribute.name, names, None) if attribute.single else say("nyc.left_out.marked")
            yield say("nyc.left_out.why", groups=groups, reason=m.typed(reason))
        if any(row.impact_ratio.reason == "no_favourable_decisions" for one in stages for row in one.categories):
            yield say("nyc.no_ratio")


def _published(audit: Audit) -> list[Attribute]:
    return [one for one in audit.attributes if set(one.columns) <= set(audit.settings.exempt_groups)]


def _ratio(category: Category) -> Argument:
    return say("nyc.left_out") if category.left_out else m.Fixed(category.impact_ratio.value, 3, (0.8,))


def _statements(audit: Audit) -> Iterator[tuple[Message, Argument | None]]:
    model, filing = audit.presentation.model, audit.presentation.filing
    auditor = "nyc.auditor.independent" if filing.auditor_independent else "nyc.auditor.unstated"
    yield say("nyc.tool"), terms.model(audit.presentation) if model.name else None
    yield say("nyc.date"), m.Day(model.date) if model.date else None
    yield say("auditor"), say(auditor, name=m.Verbatim(filing.auditor)) if filing.auditor else None
    yield say("nyc.source"), terms.supplied(model.data_source)
    if model.data_from or model.data_to or audit.periods:
        yield say("nyc.period"), terms.covered(audit)
    yield say("nyc.explanation"), prose.statement(filing.data_explanation) if filing.data_explanation else None
    is_planned = (first_day(filing.in_use_since) or "") > last_day(model.date or audit.provenance.created[:10])
    yield say("nyc.in_use" + ".planned" * is_planned), m.Day(filing.in_use_since) if filing.in_use_since else None
    if filing.test_data:
        yield say("nyc.test_data.why"), prose.statement(filing.test_data_reason) if filing.test_data_reason else None
        yield say("nyc.test_data.how"), prose.statement(filing.test_data_method) if filing.test_data_method else None
    if audit.sampling and audit.sampling.people:
        counts = {"records": m.Count(audit.rows.used), "n": m.Persons(audit.sampling.people)}
        yield say("nyc.counted"), say("nyc.counted.applications", **counts)
    for attribute in _published(audit):
        yield say("nyc.unknown", columns=m.columns(attribute.columns, "or")), m.Count(attribute.missing)
    for one in audit.rows.excluded:
        if one.code == "repeat":
            yield say("nyc.merged"), m.Count(one.count)
        elif one.code != "totals_row":
            yield say("nyc.excluded", reason=why_excluded(one)), m.Count(one.count)


def annex_blocks(audit: Audit, annex: Annex) -> d.Blocks:
    publication = Publication(audit, annex)
    yield from (publication.statements(say("nyc.summary")), publication.meaning())
    shown = _that_matter(publication)
    if more := len(publication.jobs) - len(shown):
        yield d.paragraph(say("nyc.jobs.chosen", shown=m.Count(len(shown)), n=m.Count(more)))
    for job in (None, *shown):
        yield d.Heading(publication.title(job), 4)
        yield from publication.tables(job)
    yield d.note(say("nyc.small_categories"))
    yield from _reading(publication, shown)


def _that_matter(publication: Publication) -> list[str]:
    """The jobs with a gap that is outside the limit, and then the largest."""
    audit = publication.audit
    outside = {
        level.name
        for attribute in audit.attributes
        for strata in attribute.strata[:1]
        for level in strata.levels
        if any(one.is_outside for one, *_ in level.compared())
    }

    def rank(job: str) -> tuple[bool, bool, int]:
        table = next(iter(publication.by_job[job].values()))[-1]
        return job not in outside, not job, -table.unknown - sum(row.assessed for row in table.categories)

    chosen = sorted(publication.jobs, key=rank)[:_MOST_JOBS]
    return [job for job in publication.jobs if job in chosen]


def _reading(publication: Publication, jobs: Sequence[str]) -> d.Blocks:
    """No verdict is given here: page one's rests on a limit that the rule does not have."""
    audit, annex = publication.audit, publication.annex
    yield d.Heading(say("nyc.reading"), 4)
    has_bounds = any(row.lowest_rate is not None for row in annex.categories)
    yield d.paragraph(
        say("nyc.reading.apart"),
        say("nyc.reading.range"),
        say("nyc.reading.bounds") if has_bounds else None,
        say("nyc.reading.median") if publication.shares_a_median else None,
    )
    rows: Iterator[d.Cells] = (
        {
            "category": m.Label(row.attribute, row.name),
            "impact_ratio": _ratio(row),
            "ratio_range": say("nyc.highest")
            if row.name == audit.attribute(row.attribute).benchmark
            else terms.span(row.impact_ratio, m.Ratio),
            "rate": m.Percent(row.rate),
            "rate_bounds": _bounds(row) if has_bounds else None,
        }
        for row in annex.categories
        if row.assessed and row.attribute in publication.by_job[None]
    )
    yield d.table(say("nyc.reading.table"), rows, "dense")
    for job in (None, *jobs):
        tables = (table for stages in publication.by_job[job].values() for table in stages)
        low = (m.Label(row.attribute, row.name) for one in tables for row in one.categories if row.hides_low_ratio)
        if hidden := dict.fromkeys(low):
            lead = say("lead_in", text=publication.title(job)) if jobs else None
            yield d.paragraph(say("nyc.left_out.hides", groups=m.listed(hidden, None)), lead=lead, style="note")


def _bounds(row: Category) -> Argument:
    return (
        ()
        if row.lowest_rate is None
        else say("range", low=m.Percent(row.lowest_rate), high=m.Percent(row.highest_rate))
    )


def summary(audit: Audit, screen: bool) -> d.Document:
    """The public summary. The report's marking and author are not the public's concern."""
    annex = next(one for one in audit.compliance if one.profile == "nyc-ll144")
    publication, presentation = Publication(audit, annex), audit.presentation
    if not screen and len(publication.jobs) > MOST_PRINTED_JOBS:
        raise OutputError(
            f"summary.pdf would have {len(publication.jobs):,} jobs, at a page or more each, and the most is "
            f"{MOST_PRINTED_JOBS}. Post summary.html, which has them all, or give --within a column of fewer jobs."
        )
    title = (
        say("summary.title.named", model=terms.model(presentation)) if presentation.model.name else say("summary.title")
    )
    title = say("annex.draft_title", title=title) if annex.draft else title
    missing = (say(f"checklist.nyc-ll144.{item.code}") for item in annex.checklist if not item.present)
    draft = d.box("recommendation", [d.paragraph(say("summary.draft")), d.items(missing)]) if annex.draft else None
    opening = [
        d.Heading(say("summary.title"), 1),
        d.paragraph(say("summary.law")),
        draft,
        publication.statements(say("summary.about")),
        publication.meaning(),
    ]
    sections = [
        d.section(f"results-{place}", publication.title(job), publication.tables(job))
        for place, job in enumerate(publication.by_job)
    ]
    contents = d.box("jobs", [d.Contents(tuple(sections))] if publication.jobs else [])
    house = Presentation(brand=presentation.brand, archive=presentation.archive)
    return d.Document(title, house, (d.box("public", [*opening, contents, *sections]),))
