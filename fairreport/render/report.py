"""An audit or a comparison, ready to be written in any format."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

from fairreport.errors import InputError
from fairreport.render.names import isolated
from fairreport.render.narrative import summary
from fairreport.render.narrative.alternatives.story import SearchStory
from fairreport.render.narrative.catalogue import OUR_TEMPLATES, load_catalogue
from fairreport.render.narrative.comparison.story import ComparisonStory
from fairreport.render.narrative.document import Document
from fairreport.render.narrative.front.page_one import PageOne, page_one
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.wording import Wording
from fairreport.render.palette import REFERENCE, SERIES
from fairreport.render.writers import text
from fairreport.render.writers.stamp import audits_in, stamp_of
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.settings import Language


class Report:
    """An audit, its wording and its colours: what every writer and chart starts from."""

    def __init__(self, audit: Audit, templates: Path | None = None, language: Language | None = None) -> None:
        if templates is not None:
            _check_overrides(templates)
        self.language = language or audit.presentation.language
        self._stored, self.audit, self.templates = audit, _in_language(audit, self.language), templates
        self.outline = Outline(self.audit)
        self._catalogue = load_catalogue(templates, self.language)
        self.wording = Wording(self.audit, self._catalogue)
        self._colours: dict[str, dict[str, str]] = {}

    @property
    def result(self) -> Audit | ModelComparison:
        return self._stored

    @cached_property
    def stamp(self) -> str:
        return stamp_of(self.result)

    @property
    def is_whole(self) -> bool:
        """Whether `sections` leaves nothing out, so that the stored result may travel with the report."""
        return all(Outline(audit).is_whole for audit in audits_in(self.result))

    @cached_property
    def page_one(self) -> PageOne:
        return page_one(self.outline)

    def document(self, screen: bool) -> Document:
        """The whole report, for a screen or for paper."""
        # Imported here, since an audit that writes only JSON needs none of the sections.
        from fairreport.render.narrative.sections import audit_document, front

        density = front.density(self.page_one, self.wording, self.audit.presentation.brand.paper)
        return audit_document(self.outline, self.page_one, density, screen)

    def summary(self) -> list[str]:
        """A few lines of plain text, for the terminal."""
        return text.lines(summary.for_terminal(self.outline, self.page_one), self.wording)

    def isolating(self) -> Self:
        """The same report for a page, where right-to-left names need invisible marks that a cell must not have."""
        report = copy(self)
        report.wording = Wording(self.audit, self._catalogue, as_name=isolated)
        return report

    def shade(self, group: tuple[str, str] | None) -> str:
        """The colour of an attribute's group, by their names; for None, a neutral one."""
        return SERIES[-1] if group is None else self.colour(self.audit.attribute(group[0]), group[1])

    def colour(self, attribute: Attribute, group: str) -> str:
        """A group's colour, the same in every chart. Those that matter most come first, and the rest share a grey."""
        if attribute.name not in self._colours:
            others = [name for name in self.outline.by_priority(attribute) if name != attribute.reference]
            self._colours[attribute.name] = dict(zip(others, SERIES, strict=False))
        return REFERENCE if group == attribute.reference else self._colours[attribute.name].get(group, SERIES[-1])


class ComparisonReport(Report):
    """A comparison of models. It borrows the baseline audit's words and colours, with the limit for every model."""

    def __init__(
        self, comparison: ModelComparison, templates: Path | None = None, language: Language | None = None
    ) -> None:
        baseline, band = comparison.model(comparison.baseline).audit, comparison.band
        limit = {"min_ratio": band.low} | band.model_dump(exclude={"low", "high"}, exclude_none=True)
        limited = baseline.model_copy(update={"settings": baseline.settings.model_copy(update=limit)})
        super().__init__(limited, templates, language or comparison.presentation.language)
        self.comparison = comparison
        self.story = ComparisonStory(comparison, self.audit, self._headline_of)

    @property
    def result(self) -> ModelComparison:
        return self.comparison

    def document(self, screen: bool) -> Document:
        from fairreport.render.narrative.comparison.sections import document

        return document(self.story, screen, self.is_whole)

    def summary(self) -> list[str]:
        return text.lines(self.story.summary(), self.wording)

    def _headline_of(self, audit: Audit) -> str:
        audit = _in_language(audit, self.language)
        return Wording(audit, self._catalogue).sentences([page_one(Outline(audit)).headline])


class SearchReport(ComparisonReport):
    """A search for a less discriminatory alternative."""

    def __init__(
        self, comparison: ModelComparison, templates: Path | None = None, language: Language | None = None
    ) -> None:
        super().__init__(comparison, templates, language)
        assert comparison.search is not None
        self.search = SearchStory(comparison, comparison.search, self.audit)

    def document(self, screen: bool) -> Document:
        from fairreport.render.narrative.alternatives.sections import document

        return document(self.search)

    def summary(self) -> list[str]:
        return text.lines(self.search.summary(), self.wording)


def _in_language(audit: Audit, language: Language) -> Audit:
    return audit.model_copy(update={"presentation": audit.presentation.in_language(language)})


def _check_overrides(folder: Path) -> None:
    """A template that replaces none of ours, and that no other includes, would silently change nothing."""
    if not folder.is_dir():
        raise InputError(f"There is no folder of templates at {folder}.")
    theirs = [path for path in sorted(folder.rglob("*")) if path.suffix in (".html", ".jinja", ".toml", ".txt")]
    included = b"".join(path.read_bytes() for path in theirs)
    for name in (path.relative_to(folder).as_posix() for path in theirs):
        if not (OUR_TEMPLATES / name).exists() and name.encode() not in included:
            raise InputError(f"{folder / name} replaces none of our templates. Wording goes in locales/en/*.po.")


def report_of(
    result: Audit | ModelComparison, templates: Path | None = None, language: Language | None = None
) -> Report:
    if isinstance(result, Audit):
        return Report(result, templates, language)
    return (SearchReport if result.search else ComparisonReport)(result, templates, language)
