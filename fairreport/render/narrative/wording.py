"""Put messages into words, from a gettext catalogue and the user's own `[words]`."""

import gettext
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from fairreport.errors import InputError
from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.vocabulary import Vocabulary


@dataclass(frozen=True)
class Catalogue:
    """Each code's sentence, in each plural form."""

    forms: dict[str, tuple[str, ...]]
    plural: Callable[[int], int]

    def sentence(self, code: str, count: int) -> str:
        if code not in self.forms:
            raise InputError(f"The message catalogue has no entry {code!r}. If it is your own, copy that from ours.")
        forms = self.forms[code]
        return forms[self.plural(count) if len(forms) > 1 else 0]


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


@dataclass(frozen=True)
class Wording:
    catalogue: Catalogue
    words: Vocabulary

    def sentences(self, messages: Iterable[m.Argument]) -> str:
        return " ".join(capitalised(self.text(message)) for message in messages)

    def text(self, argument: m.Argument) -> str:
        words = self.words
        match argument:
            case m.Message(code, arguments):
                filled = {name: self.text(one) for name, one in arguments.items()}
                return self.catalogue.sentence(code, _count(arguments.get("n"))).format_map(words.phrases | filled)
            case m.Who(attribute, group):
                return words.who(attribute, group)
            case m.Label(attribute, group):
                return words.label(attribute, group)
            case m.Column(name):
                return words.column(name)
            case m.Verbatim(text):
                return text
            case m.Count(number):
                return numbers.count(number)
            case m.People(number):
                return words.counted(number)
            case m.OutOf(share, base):
                return numbers.out_of(share, base)
            case m.InEvery(share, base):
                return numbers.in_every(share, base)
            case m.Percent(share, digits):
                return numbers.percent(share, digits)
            case m.MoneyGap(amount, beside) if words.unit == "%":
                return self.text(m.say("percentage_points", n=m.Verbatim(numbers.quantity(amount, beside=beside))))
            case m.Money(amount, beside):
                return words.money(amount, beside=beside)
            case m.Rough(amount):
                return words.with_unit(numbers.exact(float(f"{amount:.2g}"), grouped=True))
            case m.Fixed(number, digits, edges):
                return numbers.fixed(number, digits, edges)
            case m.Exact(number, shortened):
                return numbers.about(number) if shortened else numbers.exact(number)
            case m.Day(moment):
                return numbers.day(moment)
            case m.Listed():
                return self._listed(argument)

    def _listed(self, listed: m.Listed) -> str:
        items = list(listed.items)
        if listed.most is not None and len(items) > listed.most + 1:
            items = [*items[: listed.most], m.say("list.more", n=m.Count(len(items) - listed.most))]
        texts = [self.text(item) for item in items]
        if len(texts) < 2:
            return "".join(texts)
        return self.text(m.say(f"list.{listed.joined_by}", first=m.Verbatim(", ".join(texts[:-1])), last=items[-1]))


def capitalised(text: str) -> str:
    """A first word that has capitals of its own, as "iOS" does, is left alone."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def _count(argument: m.Argument | None) -> int:
    match argument:
        case m.Count(number) | m.People(number):
            return round(number)
        case m.OutOf(share, base):
            return round(share * base)
    return 2
