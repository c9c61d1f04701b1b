"""Blocks and messages as HTML, by way of the macros in templates/macros/blocks.html."""

import re
import traceback
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined, TemplateError
from jinja2.environment import TemplateModule
from markupsafe import Markup

from fairreport.errors import InputError
from fairreport.render.narrative.catalogue import tokens
from fairreport.render.narrative.document import Block, TableBlock
from fairreport.render.narrative.messages import Argument, Verbatim, say
from fairreport.render.narrative.wording import TextRun, Wording
from fairreport.render.report import Report
from fairreport.version import __version__


def render(report: Report, template: str, **values: Any) -> str:
    """A template, filled in. A fault in one of the user's own is reported with its file and line."""
    jinja = _environment_of(report)
    language = str(report.wording.catalogue.locale).replace("_", "-")
    context = {"version": __version__, "language": language, "audit": report.audit, "stamp": report.stamp}
    context |= {"shade": report.shade, **values}
    try:
        return jinja.get_template(template).render(Html(jinja, report.wording, context).context)
    except TemplateError as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [one for one in frames if report.templates and Path(one.filename).is_relative_to(report.templates)]
        if not theirs:
            raise
        raise InputError(f"The template {theirs[-1].filename}, line {theirs[-1].lineno}: {error}.") from None


def fragments(report: Report) -> Callable[[Block], str]:
    """A function that gives one block's markup, for a page that is already made."""
    html = Html(_environment_of(report), report.wording, {})
    return lambda block: str(html.show_blocks(block))


def _environment_of(report: Report) -> Environment:
    # A user's folder is read afresh each time, since a file may have been added to it.
    return _environment(report.templates) if report.templates else _our_environment()


def _environment(*overrides: Path) -> Environment:
    loader = ChoiceLoader([FileSystemLoader(overrides), PackageLoader("fairreport")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


_our_environment = cache(_environment)


def _hyphenated(language: str, found: re.Match[str]) -> str:
    """Soft hyphens, since a browser may have no dictionary."""
    import pyphen

    known = pyphen.language_fallback(language)
    return pyphen.Pyphen(lang=known, left=4, right=4).inserted(found[1], "\xad") if found[1] and known else found[0]


class Html:
    """`context` is what templates can use, with the public methods here added."""

    def __init__(self, jinja: Environment, wording: Wording, context: dict[str, Any]) -> None:
        self._jinja, self._wording = jinja, wording
        methods = (self.tell, self.show, self.show_blocks, self.css_content, self.card_labels, self.show_heading)
        self.context = context | {method.__name__: method for method in methods}

    def tell(self, text: Argument | str, /, **arguments: Argument | str) -> str:
        """A message, or a catalogue's code, as plain text. An argument that is a str is printed as it is."""
        typed = {name: Verbatim(one) if isinstance(one, str) else one for name, one in arguments.items()}
        return self._wording.text(say(text, **typed) if isinstance(text, str) else text)

    def show(self, text: Argument) -> Markup:
        """A message with its bold, its links and the rest."""
        return self._marked_up(self._wording.runs(text))

    def show_heading(self, heading: Argument, table: TableBlock | None = None) -> Markup:
        """A column's heading. In a wide table or the explorer, long words may break, as German ones must to fit."""
        language = self._wording.catalogue.locale.language
        if (table and len(table.headings) <= 5) or language == "en":
            return self.show(heading)
        return Markup(re.sub(r"<[^>]*>|([^\W\d_]{10,})", partial(_hyphenated, language), self.show(heading)))

    def show_blocks(self, *blocks: Block) -> Markup:
        return self._marked_up(blocks)

    def card_labels(self, table: TableBlock) -> list[str]:
        """The headings, if the columns are too many or too wordy to stand side by side on a phone."""
        most = 2 if "prose" in table.style else 5
        is_crowded = self.context.get("screen") and table.row_names and len(table.headings) > most
        shown = (self.show(heading) for heading in table.headings if is_crowded)
        return ["\n".join(part.striptags() for part in one.split("<small>")) for one in shown]

    def css_content(self, code: str) -> Markup:
        """A catalogue's entry as the value of a CSS `content`. Each placeholder is the counter of that name."""
        parts = (
            f"counter({name})" if name else '"' + "".join(f"\\{ord(letter):06x}" for letter in text) + '"'
            for *_, name, text in tokens(self._wording.catalogue.sentence(code))
        )
        return Markup(" ".join(parts))

    def _marked_up(self, parts: Iterable[Block | TextRun]) -> Markup:
        """Each block, and each run that is more than text, goes to the macro that is named after its class."""
        return Markup().join(
            part if isinstance(part, str) else getattr(self._macros, type(part).__name__)(part) for part in parts
        )

    @cached_property
    def _macros(self) -> TemplateModule:
        return self._jinja.get_template("macros/blocks.html").make_module(self.context)
