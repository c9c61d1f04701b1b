"""Put messages into words, from a gettext catalogue and the user's own `[words]`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

from fairreport.errors import InputError
from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.catalogue import Catalogue, tokens
from fairreport.render.narrative.vocabulary import Vocabulary

Run: TypeAlias = str | m.Styled | m.Link | m.LineBreak | m.Badge


@dataclass(frozen=True)
class Wording:
    catalogue: Catalogue
    words: Vocabulary

    def sentences(self, messages: Iterable[m.Argument]) -> str:
        return self.text(tuple(map(m.Capital, messages)))

    def text(self, argument: m.Argument) -> str:
        """In words, with no styling."""
        return "".join([run if isinstance(run, str) else self._unstyled(run) for run in self.runs(argument)])

    def runs(self, argument: m.Argument) -> Iterator[Run]:
        """In words, leaving to the writer each run that is more than plain text."""
        match argument:
            case m.Verbatim(text):
                yield text
            case m.Message(code, arguments):
                yield from self._filled(self.catalogue.sentence(code, _count(arguments.get("n"))), arguments)
            case tuple():
                for place, part in enumerate(filter(None, argument)):
                    yield from [" "] * bool(place)
                    yield from self.runs(part)
            case m.Capital(text):
                first, *rest = [*self.runs(text)] or [""]
                yield from [capitalised(first) if isinstance(first, str) else first, *rest]
            case m.Styled() | m.Link() | m.LineBreak() | m.Badge():
                yield argument
            case _:
                yield self._value(argument)

    def _filled(self, sentence: str, arguments: Mapping[str, m.Argument]) -> list[Run]:
        runs: list[Run] = []
        for tag, held, name, literal in tokens(sentence):
            if tag:
                inner = (one if isinstance(one, str) else self._unstyled(one) for one in self._filled(held, arguments))
                runs.append(m.Styled(m.Verbatim("".join(inner)), tag))
            elif name in arguments:
                runs += self.runs(arguments[name])
            elif name and name not in self.words.phrases:
                raise InputError(f"The catalogue's sentence {sentence!r} cannot use {{{name}}}.")
            else:
                runs.append(literal or self.words.phrases[name])
        # Neighbours are joined, so that a capital goes by the whole first word.
        grouped = groupby(runs, lambda run: isinstance(run, str))
        return [run for plain, group in grouped for run in (["".join(map(str, group))] if plain else group)]

    def _unstyled(self, run: m.Styled | m.Link | m.LineBreak | m.Badge) -> str:
        match run:
            case m.Mark():
                return run.symbol
            case m.Badge():
                return f"{run.symbol} {self.text(run.words)}"
            case m.LineBreak():
                return "\n"
        return self.text(run.text)

    def _value(self, argument: m.Argument) -> str:
        words = self.words
        match argument:
            case m.Count(number):
                return numbers.count(number)
            case m.BarePercent(share, digits):
                return numbers.percent(share, digits).removesuffix("%")
            case m.Percent(share, digits):
                return numbers.percent(share, digits)
            case m.Ratio(value):
                return words.ratio(value)
            case m.Brief(attribute, group):
                return words.brief(attribute, group)
            case m.Who(attribute, group):
                return words.who(attribute, group)
            case m.Label(attribute, group):
                return words.label(attribute, group)
            case m.Column(name):
                return words.column(name)
            case m.People(number):
                return words.counted(number)
            case m.OutOf(share, base):
                return numbers.out_of(share, base)
            case m.InEvery(share, base):
                return numbers.in_every(share, base)
            case m.Change(share):
                return numbers.change(share)
            case m.Points(difference, signed):
                return words.points(difference, signed)
            case m.PValue(value):
                return numbers.p_value(value)
            case m.MoneyGap(amount, beside) if words.unit == "%":
                return self.text(m.say("percentage_points", n=m.Quantity(amount, beside)))
            case m.Quantity(amount, beside, signed):
                return numbers.quantity(amount, signed, beside)
            case m.Money(amount, beside, signed):
                return words.money(amount, signed, beside)
            case m.Rough(amount):
                return words.with_unit(numbers.exact(float(f"{amount:.2g}"), grouped=True))
            case m.Fixed(number, digits, edges, signed):
                return numbers.fixed(number, digits, edges, signed)
            case m.Exact(number, shortened):
                return numbers.about(number) if number and shortened else numbers.exact(number)
            case m.Day(moment):
                return numbers.day(moment)
            case m.Listed():
                return self._listed(argument)
        raise TypeError(f"{argument!r} is no part of a message")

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
            return round(number or 0)
        case m.OutOf(share, base):
            return round(share * base)
    return 2
