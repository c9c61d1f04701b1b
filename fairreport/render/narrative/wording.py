"""Put messages into words, from a gettext catalogue and the user's own `[words]`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby, pairwise
from typing import TypeAlias

from babel.lists import format_list

from fairreport.errors import InputError
from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.catalogue import Catalogue, tokens
from fairreport.render.narrative.vocabulary import Vocabulary
from fairreport.results.audit import Audit

TextRun: TypeAlias = str | m.Styled | m.Link | m.LineBreak | m.Badge | m.Prose
# An entry that ends in a comma, as a German relative clause does, keeps it only where the sentence goes on.
_CLOSING_COMMA = "\x01"
# A name that ends in a full stop, as "Acme Inc." does, ends its sentence too. Marks of direction may follow it.
_STOP, _UNSEEN = re.compile(r"\.(\s|$)"), _CLOSING_COMMA + "\u2069\u202c\u200e"


class Wording:
    """One audit's messages in one language. Rounding goes by the audit's limits."""

    def __init__(self, audit: Audit, catalogue: Catalogue, as_name: Callable[[str], str] = str) -> None:
        # A score with no threshold is audited as an amount, and has words of its own for that.
        catalogue = catalogue.variant("score_alone") if audit.settings.is_score_alone else catalogue
        catalogue = catalogue.variant("as_risk") if audit.settings.is_risk else catalogue
        self.catalogue, self.words = catalogue, Vocabulary(audit, catalogue, as_name)
        self._format = numbers.NumberFormat(catalogue.locale)
        self._settings, self._unit = audit.settings, audit.presentation.words.unit
        self._unit, self._scale = ("%", 100) if audit.in_per_cent else (self._unit, 1)
        self._value = cache(self._worded)

    def sentences(self, messages: Iterable[m.Argument]) -> str:
        return self.text(tuple(map(m.Capital, messages)))

    def text(self, argument: m.Argument) -> str:
        """In words, with no styling."""
        return _closed(self._text(argument))

    def runs(self, argument: m.Argument) -> Iterator[TextRun]:
        """In words, leaving to the writer each run that is more than plain text."""
        for is_plain, group in groupby(self._runs(argument), lambda run: isinstance(run, str)):
            if is_plain:
                yield _closed("".join(map(str, group)))
            else:
                yield from group

    def _text(self, argument: m.Argument, form: str = "") -> str:
        return self._plain(self._runs(argument, form))

    def _plain(self, runs: Iterable[TextRun]) -> str:
        return "".join([run if isinstance(run, str) else self._unstyled(run) for run in runs])

    def _runs(self, argument: m.Argument, form: str = "") -> Iterator[TextRun]:
        match argument:
            case m.Verbatim(text):
                yield self.words.as_name(text)
            case m.Message(code, arguments):
                yield from self._filled(self.catalogue.sentence(code, _count(arguments.get("n")), form), arguments)
            case tuple():
                for before, part in pairwise([m.LineBreak(), *filter(None, argument)]):
                    yield from [] if m.LineBreak() in (before, part) else [" "]
                    yield from self._runs(part, form)
            case m.Capital(text):
                first, *rest = [*self._runs(text, form)] or [""]
                yield from [capitalised(first) if isinstance(first, str) else first, *rest]
            case m.Styled() | m.Link() | m.LineBreak() | m.Badge() | m.Prose():
                yield argument
            case m.Listed():
                yield self._listed(argument, form)
            case m.People(number) if self.words.counts_records:
                yield self._text(m.say("people.records", n=m.Count(number)), form)
            case m.People(number) | m.Persons(number):
                yield self._text(m.say("number.people", n=m.Count(number)), form)
            case m.Who():
                yield self.catalogue.grammar.inflected(self._value(argument), form)
            case _:
                yield self._value(argument)

    def _filled(self, sentence: str, arguments: Mapping[str, m.Argument]) -> list[TextRun]:
        runs: list[TextRun] = []
        marked = sentence[:-1] + _CLOSING_COMMA if sentence.endswith(",") else sentence
        for tag, held, placeholder, literal in tokens(marked):
            name, _, form = placeholder.partition(":")
            parts: Iterable[TextRun]
            if tag:
                inner = self._plain(self._filled(held, arguments))
                parts = [m.Styled(m.Verbatim(_closed(inner)), tag), *_CLOSING_COMMA * inner.endswith(_CLOSING_COMMA)]
            elif name in arguments and "|" not in form:
                parts = self._runs(arguments[name], form)
            elif name and name not in self.words.phrases:
                raise InputError(f"The catalogue's sentence {sentence!r} cannot use {{{placeholder}}}.")
            else:
                parts = [literal or self.words.phrase(name, form)]
            if _STOP.match(literal) and runs and self._plain(runs[-1:]).rstrip(_UNSEEN).endswith("."):
                parts = [literal[1:]]
            # Neighbours are joined, so that a capital goes by the whole first word.
            for part in parts:
                if isinstance(part, str) and runs and isinstance(last := runs[-1], str):
                    runs[-1] = self.catalogue.grammar.joined(last, part) if name else last + part
                else:
                    runs.append(part)
        return runs

    def _unstyled(self, run: m.Styled | m.Link | m.LineBreak | m.Badge | m.Prose) -> str:
        match run:
            case m.Mark():
                return run.symbol
            case m.Badge():
                return f"{run.symbol} {self.text(run.words)}"
            case m.LineBreak():
                return "\n"
            case m.Prose():
                return run.text
        return self.text(run.text)

    def _worded(self, argument: m.Argument) -> str:
        match argument:
            case m.Brief(attribute, group):
                return self.words.brief(attribute, group)
            case m.Who(attribute, group):
                return self.words.who(attribute, group)
            case m.Label(attribute, group):
                return self.words.label(attribute, group, alone=not isinstance(argument, m.Value))
            case m.Column(name):
                return self.words.column(name)
            case m.Day(moment):
                return self.catalogue.grammar.dated(self._format.day(moment))
        return self._number(argument)

    def _number(self, argument: m.Argument) -> str:
        written, phrase = self._format, self.catalogue.phrase
        if self._scale != 1 and isinstance(argument, m.Money) and not isinstance(argument, m.Quantity):
            amount, beside = (one and one * self._scale for one in (argument.value, argument.beside))
            argument = type(argument)(amount, beside, argument.signed)
        match argument:
            case m.Percent(share, digits):
                return written.percent(share, digits, bare=isinstance(argument, m.BarePercent))
            case m.Count(number):
                return written.fixed(number)
            case m.Fixed(number, digits, edges, signed):
                return written.fixed(number, digits, edges, signed)
            case m.Exact(number, True) if number and numbers.shortened(number) != number:
                return phrase("number.about", number=written.exact(numbers.shortened(number)))
            case m.Exact(number):
                return written.exact(number)
            case m.Ratio(value):
                return written.ratio(value, self._settings.min_ratio)
            case m.Points(difference, signed):
                return written.points(difference, self._settings.max_gap, signed)
            case m.PercentChange(share):
                return written.change(share)
            case m.PValue(value):
                return written.p_value(value)
            case m.OutOf(share, base):
                people, is_false = numbers.out_of(share, base)
                if is_false:
                    return phrase("number.nearly_all" if people else "number.nearly_none", n=written.fixed(base - 1))
                return written.fixed(people)
            case m.Number(None):
                return numbers.UNDEFINED
            case m.InEvery(share, base) if share is not None:
                base = base or (100 if 0.02 <= share <= 0.99 else numbers.denominator(share))
                return self.text(m.say("number.in_every", n=m.OutOf(share, base), base=m.Count(base)))
            case m.Money(float(share), _, signed) if self._settings.is_risk and type(argument) is not m.Quantity:
                n = m.Fixed(100 * share, 2 if 0 < abs(share) < 0.01 else 1, (0,), signed)
                return self.text(m.say("percentage_points" if isinstance(argument, m.MoneyGap) else "per_cent", n=n))
            case m.MoneyGap(amount, beside) if self._unit == "%":
                return self.text(m.say("percentage_points", n=m.Quantity(amount, beside)))
            case m.Quantity(amount, beside, signed):
                return written.quantity(amount, signed, beside)
            case m.Money(float(amount), float(beside), signed) if self._unit == "%":
                return self._with_unit(
                    written.fixed(amount, numbers.decimals_to_subtract(amount, beside), signed=signed)
                )
            case m.Money(amount, beside, signed):
                return self._with_unit(written.quantity(amount, signed, beside))
            case m.Rough(amount):
                return self._with_unit(written.exact(float(f"{amount:.2g}"), grouped=True))
        raise TypeError(f"{argument!r} is no part of a message")

    def _with_unit(self, number: str) -> str:
        if not (unit := self._unit):
            return number
        kind = "word" if unit[-1].isalpha() else "share" if unit[-1] in "%‰°" else "symbol"
        sign = number[0] if number[0] in (numbers.MINUS, "+") else ""
        return sign + self.catalogue.phrase(f"unit.{kind}", number=number.removeprefix(sign), unit=unit)

    def _listed(self, listed: m.Listed, form: str) -> str:
        items = list(listed.items)
        if listed.most is not None and len(items) > listed.most + 1:
            items = [*items[: listed.most], m.say("list.more", n=m.Count(len(items) - listed.most))]
        texts = [self._text(item, form) for item in items]
        if listed.joined_by == "comma":
            return ", ".join(texts)
        return format_list(texts, "or" if listed.joined_by == "or" else "standard", self.catalogue.locale)


def capitalised(text: str) -> str:
    """A first word that has capitals of its own, as "iOS" does, is left alone."""
    return text[:1].upper() + text[1:] if re.split("[ ’]", text, maxsplit=1)[0].islower() else text


def _closed(text: str) -> str:
    if _CLOSING_COMMA not in text:
        return text
    return re.sub(f"{_CLOSING_COMMA}+", ",", re.sub(rf"{_CLOSING_COMMA}+(?=[,.;:?!)“\n]|$)", "", text))


def _count(argument: m.Argument | None) -> int:
    match argument:
        case m.Count(number):
            return round(number or 0)
        case m.OutOf(share, base):
            return round(share * base)
        case m.Number(float(number)) if abs(number) < 2:
            # A small decimal goes as 0 does: plural in English and German, and singular in French.
            return 0
    return 2
