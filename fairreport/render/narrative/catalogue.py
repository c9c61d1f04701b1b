"""A gettext catalogue: one language's sentence for each code."""

import gettext
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from fairreport.errors import InputError

# The only marks in a sentence. They are read before its arguments are filled in, so a user's text is never parsed.
_TOKEN = re.compile(r"<(b|small|code)>(.*?)</\1>|\{(\w+)\}|(.[^<{]*)", re.DOTALL)


@dataclass(frozen=True)
class Catalogue:
    """Each code's sentence, in each plural form."""

    forms: Mapping[str, tuple[str, ...]]
    plural: Callable[[int], int]

    def sentence(self, code: str, count: int = 2) -> str:
        if code not in self.forms:
            raise InputError(f"The message catalogue has no entry {code!r}. If it is your own, copy that from ours.")
        forms = self.forms[code]
        return forms[self.plural(count) if len(forms) > 1 else 0]

    def phrase(self, code: str, /, **texts: str) -> str:
        """An entry that holds no marks, filled with text that is already in words."""
        return self.sentence(code).format_map(texts)


@cache
def tokens(sentence: str) -> list[tuple[str, str, str, str]]:
    """A sentence's parts: a tag and what it holds, or a placeholder's name, or plain text."""
    return _TOKEN.findall(sentence)


@cache
def catalogue_of(source: str) -> Catalogue:
    """From the text of a .po file."""
    from babel.messages.pofile import read_po

    catalogue = read_po(io.StringIO(source))
    forms = {
        str(entry.id[0] if entry.pluralizable else entry.id): tuple(entry.string)
        if entry.pluralizable
        else (str(entry.string),)
        for entry in catalogue
        if entry.id and entry.string
    }
    return Catalogue(forms, gettext.c2py(catalogue.plural_expr))
