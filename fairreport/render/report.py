"""An audit or a comparison, ready to be written in any format."""

import traceback
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from fairreport.errors import InputError
from fairreport.render.environment import catalogue_in, environment
from fairreport.render.narrative import summary
from fairreport.render.narrative.comparison import sections as comparison_sections
from fairreport.render.narrative.comparison.story import ComparisonStory
from fairreport.render.narrative.document import Document, PageOne
from fairreport.render.narrative.front.page_one import page_one
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import audit_document, front
from fairreport.render.narrative.vocabulary import Vocabulary
from fairreport.render.narrative.wording import Wording
from fairreport.render.palette import REFERENCE, SERIES
from fairreport.render.writers import text
from fairreport.render.writers.html import Html
from fairreport.render.writers.stamp import stamp_of
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.version import __version__


class Report:
    """An audit, its wording and its colours: what every writer and chart starts from."""

    def __init__(self, audit: Audit, templates: Path | None = None) -> None:
        self.audit = audit
        self.stamp = stamp_of(audit)
        self.outline = Outline(audit)
        self.jinja = environment(templates)
        self.wording = Wording(catalogue_in(self.jinja), Vocabulary(audit))
        self._overrides = templates
        self._colours: dict[str, dict[str, str]] = {}

    @cached_property
    def page_one(self) -> PageOne:
        return page_one(self.outline)

    def document(self, screen: bool) -> Document:
        """The whole report, for a screen or for paper."""
        density = front.density(self.page_one, self.wording, self.audit.presentation.brand.paper)
        return audit_document(self.outline, self.page_one, density, screen)

    def render(self, template: str, **values: Any) -> str:
        """A template, filled in. A fault in one of the user's own is reported with its file and line."""
        context = {"version": __version__, "audit": self.audit, "stamp": self.stamp, "shade": self.shade} | values
        try:
            return self.jinja.get_template(template).render(Html(self.jinja, self.wording, context).context)
        except TemplateError as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [
                frame for frame in frames if self._overrides and Path(frame.filename).is_relative_to(self._overrides)
            ]
            if not theirs:
                raise
            raise InputError(f"The template {theirs[-1].filename}, line {theirs[-1].lineno}: {error}.") from None

    def summary(self) -> list[str]:
        """A few lines of plain text, for the terminal."""
        return text.lines(summary.for_terminal(self.outline, self.page_one), self.wording)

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

    def __init__(self, comparison: ModelComparison, templates: Path | None = None) -> None:
        baseline, band = comparison.model(comparison.baseline).audit, comparison.band
        limit = {"min_ratio": band.low} | band.model_dump(exclude={"low", "high"}, exclude_none=True)
        super().__init__(
            baseline.model_copy(update={"settings": baseline.settings.model_copy(update=limit)}), templates
        )
        self.comparison = comparison
        self.stamp = stamp_of(*(model.audit for model in comparison.models))
        self.story = ComparisonStory(comparison, self.audit, self._headline_of)

    def document(self, screen: bool) -> Document:
        return comparison_sections.document(self.story, screen)

    def summary(self) -> list[str]:
        return text.lines(self.story.summary(), self.wording)

    def _headline_of(self, audit: Audit) -> str:
        return Wording(self.wording.catalogue, Vocabulary(audit)).sentences([page_one(Outline(audit)).headline])


def report_of(result: Audit | ModelComparison, templates: Path | None = None) -> Report:
    return Report(result, templates) if isinstance(result, Audit) else ComparisonReport(result, templates)
