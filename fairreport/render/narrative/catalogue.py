"""A gettext catalogue: one language's sentence for each code."""

import gettext
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from babel import Locale
from babel.messages.pofile import PoFileError, read_po

from fairreport.errors import InputError
from fairreport.render.narrative.grammar import Grammar, grammar_of

OUR_TEMPLATES = Path(__file__).parents[2] / "templates"
# The only marks in a sentence. They are read before its arguments are filled in, so a user's text is never parsed.
_TOKEN = re.compile(r"<(b|small|code)>(.*?)</\1>|\{(\w+(?::[^{}]+)?)\}|(.[^<{]*)", re.DOTALL)


@dataclass(frozen=True)
class Catalogue:
    """Each code's sentence, in each plural form. Its header gives the `locale`, for numbers, dates and lists."""

    forms: Mapping[str, tuple[str, ...]]
    plural: Callable[[int], int]
    locale: Locale

    def sentence(self, code: str, count: int = 2, form: str = "") -> str:
        """A `form`, such as a grammatical case, is the `msgctxt` of another entry for the code, if there is one."""
        code = f"{code}@{form}" if form and f"{code}@{form}" in self.forms else code
        if code not in self.forms:
            raise InputError(f"The message catalogue has no entry {code!r}.")
        forms = self.forms[code]
        return forms[self.plural(count) if len(forms) > 1 else 0]

    def variant(self, name: str) -> "Catalogue":
        """In which an entry whose code starts with the name and a dot takes the place of the one without."""
        own = {
            code.removeprefix(f"{name}."): forms for code, forms in self.forms.items() if code.startswith(f"{name}.")
        }
        return replace(self, forms={**self.forms, **own})

    def phrase(self, code: str, /, **texts: str) -> str:
        """An entry that holds no marks, filled with text that is already in words."""
        text = ""
        for _, held, name, literal in tokens(self.sentence(code)):
            if name and name not in texts:
                raise InputError(f"The catalogue's entry {code!r} cannot use {{{name}}}.")
            text = self.grammar.joined(text, texts[name]) if name else text + held + literal
        return text

    @cached_property
    def grammar(self) -> Grammar:
        return grammar_of(self.locale)


@cache
def tokens(sentence: str) -> list[tuple[str, str, str, str]]:
    """A sentence's parts: a tag and what it holds, or a placeholder's name with any form, or plain text."""
    return _TOKEN.findall(sentence)


def load_catalogue(overrides: Path | None = None, language: str = "en") -> Catalogue:
    """The files of locales/<language>. An entry or a header in a user's folder of templates replaces ours."""
    folders = (folder / "locales" / language for folder in (OUR_TEMPLATES, overrides) if folder)
    try:
        return _parsed(*(path.read_text("utf-8-sig") for folder in folders for path in sorted(folder.glob("*.po"))))
    except (OSError, ValueError, PoFileError) as error:
        raise InputError(f"The message catalogue in {overrides or OUR_TEMPLATES} cannot be read: {error}") from None


@lru_cache(maxsize=4)
def _parsed(*sources: str) -> Catalogue:
    forms: dict[str, tuple[str, ...]] = {}
    catalogue = Catalogue(forms, gettext.c2py("n != 1"), Locale("en"))
    for file in (read_po(io.StringIO(source), abort_invalid=True) for source in sources):
        for entry in (entry for entry in file if entry.id and entry.string):
            code = entry.id if isinstance(entry.id, str) else entry.id[0]
            code += f"@{entry.context}" if entry.context else ""
            forms[code] = (entry.string,) if isinstance(entry.string, str) else tuple(entry.string or ())
        if file.locale:
            catalogue = replace(catalogue, plural=gettext.c2py(file.plural_expr), locale=file.locale)
    return catalogue
