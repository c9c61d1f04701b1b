"""The user's `[words]`, completed with defaults, and the names of groups as they read in a sentence."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from fairreport.render import numbers
from fairreport.results.audit import Audit
from fairreport.results.tables import Estimate, Group

_SEXES = {"f": "female", "m": "male"}
_PLURALS = {"man": "men", "woman": "women", "boy": "boys", "girl": "girls"}
_PLURALS |= {noun: f"{noun}s" for noun in ("veteran", "student", "citizen", "immigrant")}
_NOUNS = {*_PLURALS.values(), "males", "females"}
# A label made of these words can stand before a noun. Any other is quoted, which suits every label and language.
_ADJECTIVES = frozenset(
    """
    aboriginal african alaska alaskan american arab asian bangladeshi bisexual black british buddhist caribbean catholic
    caucasian chinese christian cis cisgender deaf disabled divorced eastern european filipino gay hawaiian heterosexual
    hindu hispanic indian indigenous intersex irish islander japanese jewish korean latina latino latinx lesbian married
    mexican middle mixed multiracial muslim native non binary nonbinary older pacific pakistani pregnant protestant roma
    rural sikh single south east southeast trans transgender unmarried urban vietnamese white widowed young younger
    """.split()  # noqa: SIM905
)
# These qualify another adjective, and are none alone.
_QUALIFIERS = frozenset(("alaska", "binary", "east", "eastern", "middle", "non", "or", "south", "southeast"))


def is_currency(unit: str | None) -> bool:
    """By its symbol, its three-letter code or its English name."""
    symbol = any(unicodedata.category(letter) == "Sc" for letter in unit or "")
    return symbol or bool(re.fullmatch(r"[A-Z]{3}|(?i:dollars|euros|pounds|francs|yen|yuan|rupees|pesos)", unit or ""))


class Vocabulary:
    def __init__(self, audit: Audit) -> None:
        words, harm = audit.presentation.words, audit.settings.harm
        good, bad = "had a good outcome", "had a bad outcome"
        self._words, self._settings = words, audit.settings
        self._columns = {attribute.name: attribute.columns for attribute in audit.attributes}
        self._values = {(a.name, group.name): group.values for a in audit.attributes for group in a.groups}
        # "M" alone could be any word in any language; beside "F", in a column of that name, it is a sex.
        self._coded_sexes = {
            attribute.name
            for attribute in audit.attributes
            if attribute.name.casefold() in ("sex", "gender")
            and set(_SEXES) <= {group.name.casefold() for group in attribute.groups}
        }
        self.people = words.people or "people"
        self.positive = words.positive_decision or ("flagged" if harm else "selected")
        self.negative = words.negative_decision or (f"not {self.positive}" if harm else "passed over")
        self.favourable = self.negative if harm else self.positive
        self.yes = words.outcome_yes or (bad if harm else good)
        self.no = words.outcome_no or ("had the other outcome" if words.outcome_yes else good if harm else bad)
        self.amount, self.unit = words.amount or "amount", words.unit
        self.actual = words.actual or ("cost" if harm else "outcome")
        self._pooled = {(a.name, a.smaller_groups.name) for a in audit.attributes if a.smaller_groups}
        self._pooled |= {(row.attribute, row.group) for row in audit.rows.lost if row.pooled}

    @cached_property
    def phrases(self) -> dict[str, str]:
        """What any message may use without being given it."""
        names = ("people", "positive", "negative", "favourable", "yes", "no", "amount", "actual")
        phrases = {name: getattr(self, name) for name in names} | {"person": self._words.person or "person"}
        return phrases | {name.capitalize(): text[:1].upper() + text[1:] for name, text in phrases.items()}

    def column(self, name: str) -> str:
        """A column's or an attribute's name for readers."""
        return " × ".join(
            self._words.columns.get(one, one.replace("_", " ")) for one in self._columns.get(name, [name])
        )

    def label(self, attribute: str, group: str) -> str:
        """A group's or a stratum's name, as it stands in a table or a chart."""
        values = self._values.get((attribute, group), (group,))
        renamed = [self._value(*pair) for pair in zip(self._columns.get(attribute, [attribute]), values, strict=True)]
        return group if tuple(renamed) == values else " × ".join(renamed)

    def columns(self, names: Iterable[str]) -> list[str]:
        return [self.column(name) for name in names]

    def labels(self, attribute: str, groups: Iterable[Group | str]) -> list[str]:
        return [self.label(attribute, group if isinstance(group, str) else group.name) for group in groups]

    def who(self, attribute: str, group: str) -> str:
        """A group as a sentence's subject: "Asian applicants", "women", or for a code "people with region “2”"."""
        columns = self._columns.get(attribute, [attribute])
        if (attribute, group) in self._pooled:
            by = f" by {self.column(attribute)}" if len(self._settings.groups) > 1 else ""
            return f"{self.people} in the smaller groups{by}"
        adjectives, sexes, clauses, noun = [], [], [], self.people
        for column, value in zip(columns, self._values.get((attribute, group), (group,)), strict=True):
            name, heading = self._value(column, value), self.column(column)
            folded = _SEXES.get(name.casefold(), name.casefold()) if column in self._coded_sexes else name.casefold()
            qualifier, _, last = folded.rpartition(" ")
            if (
                _PLURALS.get(last, last) in _NOUNS
                and noun == self.people
                and (not qualifier or _is_adjective(qualifier))
            ):
                adjectives += [name.rpartition(" ")[0]] if qualifier else []
                noun = _PLURALS.get(last, last)
            elif folded in _SEXES.values() and noun == "people":
                noun = f"{folded}s"
            elif folded in _SEXES.values():
                sexes.append(folded)
            elif folded.endswith(" " + self.people.casefold()):
                noun = name
            elif column in self._settings.bins:
                clauses.append(f"aged {name}" if heading.casefold() == "age" else f"with {heading} {name}")
            elif _is_adjective(name):
                adjectives.append(name)
            else:
                clauses.append(f"{'in' if heading.casefold().endswith('group') else 'with'} {heading} “{name}”")
        return " ".join([*adjectives, *sexes, noun, *([" and ".join(clauses)] if clauses else [])])

    def brief(self, attribute: str, group: str) -> str:
        """For a title: the group as a subject if that is short, and otherwise its label."""
        subject = self.who(attribute, group)
        return subject if len(subject.split()) <= 3 else f"“{self.label(attribute, group)}”"

    def counted(self, people: float) -> str:
        return f"1 {self._words.person or 'person'}" if round(people) == 1 else f"{numbers.count(people)} {self.people}"

    def money(self, amount: float | None, signed: bool = False, beside: float | None = None) -> str:
        text = numbers.quantity(amount, signed, beside)
        return text if amount is None else self.with_unit(text)

    def with_unit(self, text: str) -> str:
        if not (unit := self._words.unit):
            return text
        if unit[-1].isalpha():
            return f"{text} {unit}"
        if unit[-1] in "%‰°":
            return text + unit
        sign = text[0] if text[0] in (numbers.MINUS, "+") else ""
        return sign + unit + text.removeprefix(sign)

    def ratio(self, value: float | None) -> str:
        return numbers.ratio(value, self._settings.min_ratio)

    def points(self, difference: float | None, signed: bool = True) -> str:
        return numbers.points(difference, self._settings.max_gap, signed)

    def measure(self, criterion: str, value: float | None) -> str:
        """The figure that a criterion compares: a rate, a mean amount, or actual over predicted."""
        if not self._settings.amount:
            return numbers.percent(value)
        return self.money(value) if criterion != "predictive_parity" else numbers.fixed(value)

    def gap(self, criterion: str, difference: float | None) -> str:
        if not self._settings.amount:
            return self.points(difference)
        return (
            self.money(difference, True) if criterion != "predictive_parity" else numbers.fixed(difference, signed=True)
        )

    def ratio_range(self, estimate: Estimate) -> str:
        if estimate.low is None:
            return ""
        return f"{self.ratio(estimate.low)} " + (
            "or more" if estimate.high is None else f"to {self.ratio(estimate.high)}"
        )

    def _value(self, column: str, value: str) -> str:
        for_column = self._words.groups.get(column)
        name = for_column.get(value) if isinstance(for_column, dict) else None
        anywhere = self._words.groups.get(value)
        return name or (anywhere if isinstance(anywhere, str) else value)


def _is_adjective(name: str) -> bool:
    words = set(re.split("[ /-]+", name.casefold()))
    return words - {"or"} <= _ADJECTIVES and not words <= _QUALIFIERS - {"binary"} and words != {"binary"}


def series(items: Sequence[str], most: int = 8, last: str = "and") -> str:
    """a, b and c; past `most`, the rest are counted."""
    items = list(items)
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
