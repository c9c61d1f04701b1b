"""The user's `[words]`, completed from the catalogue, and the names of groups as they read in a sentence."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property

from babel.lists import format_list

from fairreport.errors import InputError
from fairreport.render.narrative.catalogue import Catalogue
from fairreport.render.narrative.grammar import Noun
from fairreport.results.audit import Audit

# How the groups of a column with `bins` are named in an audit, whatever the report's language.
_BANDS = {
    "band.first": re.compile(r"under (?P<high>\S+)"),
    "band": re.compile(r"(?P<low>\S+) to under (?P<high>\S+)"),
    "band.last": re.compile(r"(?P<low>\S+) and over"),
}
_ANSWERS = {"yes", "no", "true", "false", "ja", "nein", "oui", "non"}


def is_currency(unit: str | None) -> bool:
    """By its symbol, its three-letter code or its name."""
    symbol = any(unicodedata.category(letter) == "Sc" for letter in unit or "")
    return symbol or bool(
        re.fullmatch(
            r"[A-Z]{3}|(?i:dollars?|euros?|pounds|pfund|livres|francs|franken|yen|yuan|rupees|pesos)", unit or ""
        )
    )


class Vocabulary:
    """One audit's words for its people, decisions, columns and groups. The entries are in vocabulary.po."""

    def __init__(self, audit: Audit, catalogue: Catalogue, as_name: Callable[[str], str] = str) -> None:
        self.as_name = as_name
        self._audit, self._words, self._catalogue = audit, audit.presentation.words, catalogue
        self.counts_records = bool(audit.settings.repeats == "keep" and audit.sampling and audit.sampling.people)
        self._columns = {attribute.name: attribute.columns for attribute in audit.attributes}
        self._values = {(a.name, group.name): group.values for a in audit.attributes for group in a.groups}

    @cached_property
    def phrases(self) -> dict[str, str]:
        """What any message may use without being given it."""
        words, default, kind = self._words, self._catalogue.phrase, self._audit.settings.positive_is
        side = None if words.positive_decision else self._audit.settings.counted_beyond_median
        positive = words.positive_decision or default(f"words.positive.{side or kind}")
        negative = words.negative_decision or default(f"words.negative.{side or kind}", positive=positive)
        yes, no = ("bad", "good") if self._audit.settings.harm else ("good", "bad")
        phrases = {
            "people": words.people or default("words.people"),
            "person": words.person or default("words.person"),
            "positive": positive,
            "negative": negative,
            "favourable": negative if self._audit.settings.harm else positive,
            "yes": words.outcome_yes or default(f"words.outcome.{yes}"),
            "no": words.outcome_no or default(f"words.outcome.{'other' if words.outcome_yes else no}"),
        } | {name: noun.text for name, noun in self._nouns.items()}
        phrases["counted"] = default("words.records") if self.counts_records else phrases["people"]
        return phrases | {name.capitalize(): text[:1].upper() + text[1:] for name, text in phrases.items()}

    def phrase(self, name: str, form: str) -> str:
        """One of the phrases in a form, such as "dat"; or, of choices such as "der|die|das", that of its gender."""
        if "|" not in form:
            is_people = form and name.lower() in ("people", "counted")
            return self._catalogue.grammar.inflected(self.phrases[name], form) if is_people else self.phrases[name]
        noun, choices = self._nouns.get(name.lower()), form.split("|")
        if noun is None or noun.gender is None or noun.gender >= len(choices):
            raise InputError(
                f"The catalogue cannot use {{{name}:{form}}}. It needs a choice for each gender of a noun."
            )
        return choices[noun.gender]

    @cached_property
    def _nouns(self) -> dict[str, Noun]:
        """A word whose gender is not known is quoted after one whose gender is, as in "der Betrag „Prämie“"."""
        read, phrase, nouns = self._catalogue.grammar.noun, self._catalogue.phrase, {}
        for name, code in (("amount", "words.amount"), ("actual", f"words.actual.{self._audit.settings.positive_is}")):
            usual, own = read(phrase(code)), read(getattr(self._words, name) or phrase(code))
            quoted = Noun(f"{usual.text} {phrase('quoted', text=own.text)}", usual.gender)
            nouns[name] = quoted if own.gender is None else own
        return nouns

    def column(self, name: str) -> str:
        """A column's or an attribute's name for readers."""
        columns = self._columns.get(name, [name])
        return " × ".join(self.as_name(self._words.columns.get(one, one.replace("_", " "))) for one in columns)

    def label(self, attribute: str, group: str, alone: bool = True) -> str:
        """A group's or a stratum's name. `alone`, as in a table or a chart, a bare yes or no gets its column too."""
        if pool := self._pools.get((attribute, group)):
            name = self._catalogue.phrase(f"pool.{pool}")
            return self._catalogue.phrase("pool.renamed", name=name) if (attribute, name) in self._values else name
        parts = self._parts(attribute, group)
        renamed = [self._value(*part) for part in parts]
        for place, (column, _) in enumerate(parts):
            if alone and renamed[place].casefold() in _ANSWERS:
                renamed[place] = self._catalogue.phrase("who.answer", column=self.column(column), name=renamed[place])
        return group if renamed == [value for _, value in parts] else " × ".join(renamed)

    def who(self, attribute: str, group: str) -> str:
        """A group as a sentence's subject: "Asian applicants", "women", or for a code "people with region “2”"."""
        phrase, people = self._catalogue.phrase, self.phrases["people"]
        if pool := self._pools.get((attribute, group)):
            several = pool == "smaller" and len(self._audit.settings.groups) > 1
            return phrase(f"who.{pool}{'.by' * several}", people=people, column=self.column(attribute))
        nouns, sex_nouns = self._pairs("who.nouns"), self._pairs("who.sexes")
        plurals = {plural.casefold(): plural for plural in (*nouns.values(), *sex_nouns.values())}
        adjectives, sexes, clauses, noun = [], [], [], people
        for column, value in self._parts(attribute, group):
            name = self._value(column, value)
            folded = self._coded_sexes(column).get(name.casefold(), name.casefold())
            qualifier, _, last = folded.rpartition(" ")
            plural = nouns.get(last) or plurals.get(last)
            if plural and noun == people and (not qualifier or self._is_adjective(qualifier)):
                adjectives += [name.rpartition(" ")[0]] if qualifier else []
                noun = plural
            elif folded in sex_nouns and noun == phrase("words.people"):
                noun = sex_nouns[folded]
            elif folded in sex_nouns:
                sexes.append(self._pairs("who.sex_adjectives").get(folded, folded).replace("_", " "))
            elif folded.endswith(" " + people.casefold()) or folded.startswith(people.casefold() + " "):
                noun = name
            elif column not in self._audit.settings.bins and all(map(self._is_adjective, self._alike(column, name))):
                adjectives.append(name)
            else:
                clauses.append(self._clause(column, name))
        for adjective in reversed([*adjectives, *sexes]):
            noun = phrase("who.adjective", adjective=adjective, who=noun)
        described = format_list(clauses, locale=self._catalogue.locale)
        return phrase("who.described", who=noun, clauses=described) if clauses else noun

    def brief(self, attribute: str, group: str) -> str:
        """For a title: the group as a subject if that is short, and otherwise its label."""
        subject = self.who(attribute, group)
        is_short = len(subject.split()) <= 3
        label, people = self.label(attribute, group), self.phrases["people"]
        return subject if is_short else self._catalogue.phrase("who.brief", text=label, people=people)

    @cached_property
    def _pools(self) -> dict[tuple[str, str], str]:
        """The kind of each row that the audit made and named itself."""
        pools = {(row.attribute, row.group): "smaller" for row in self._audit.rows.lost if row.pooled}
        for one in self._audit.attributes:
            tables = (one, *(level for strata in one.strata for level in strata.tables))
            tables += tuple(own for period in self._audit.periods if (own := period.attribute(one.name)))
            pools |= {(one.name, table.smaller_groups.name): "smaller" for table in tables if table.smaller_groups}
            pools |= {(one.name, one.groups[-1].name): "unnamed"} if one.unnamed else {}
            blanks = [(one.name, one.unrecorded), *((strata.column, strata.unrecorded) for strata in one.strata)]
            pools |= {(column, row.name): "unrecorded" for column, row in blanks if row}
        return pools

    def _parts(self, attribute: str, group: str) -> list[tuple[str, str]]:
        """Each of a group's columns, with its value."""
        columns, values = self._columns.get(attribute, [attribute]), self._values.get((attribute, group))
        return list(zip(columns, values, strict=True)) if values else [(attribute, group)]

    def _value(self, column: str, value: str) -> str:
        for_column, anywhere = self._words.groups.get(column), self._words.groups.get(value)
        if own := (isinstance(for_column, dict) and for_column.get(value)) or (isinstance(anywhere, str) and anywhere):
            return self.as_name(own)
        return self.band(value) if column in self._audit.settings.bins else self.as_name(value)

    def band(self, name: str) -> str:
        """The stored name of a band of numbers, in the catalogue's words."""
        matches = ((code, pattern.fullmatch(name)) for code, pattern in _BANDS.items())
        return next((self._catalogue.phrase(code, **ends.groupdict()) for code, ends in matches if ends), name)

    def _clause(self, column: str, name: str) -> str:
        heading = self.column(column)
        if column in self._audit.settings.bins:
            code = "who.aged" if heading.casefold() in self._list("who.age_columns") else "who.in_band"
        else:
            code = "who.in" if heading.casefold().endswith(tuple(self._list("who.group_columns"))) else "who.with"
        return self._catalogue.phrase(code, column=heading, name=name)

    def _coded_sexes(self, column: str) -> dict[str, str]:
        """The letter M could stand for any word in any language. Beside F, in a column for sex, it is a sex."""
        if column.casefold() not in self._list("who.sex_columns"):
            return {}
        codes, values = self._pairs("who.sex_codes"), {name.casefold() for one, name in self._values if one == column}
        return codes if len({codes[code] for code in codes.keys() & values}) > 1 else {}

    def _alike(self, column: str, name: str) -> list[str]:
        """The names that must read the same way as this one: both of two, unless the other is a noun."""
        names = [self._value(column, value) for one, value in self._values if one == column]
        nouns = self._pairs("who.nouns") | self._pairs("who.sexes") | self._coded_sexes(column)
        words = {word.casefold() for word in (*nouns, *nouns.values(), self.phrases["people"])}
        return [name, *(one for one in names if len(names) == 2 and one.casefold().split(" ")[-1] not in words)]

    def _is_adjective(self, name: str) -> bool:
        words, adjectives = re.split("[ /-]+", name.casefold()), self._list("who.adjectives")
        others = set(words) - adjectives
        return "-".join(words) in adjectives or (others != set(words) and others <= self._list("who.qualifiers"))

    def _list(self, code: str) -> set[str]:
        return set(self._catalogue.sentence(code).split())

    def _pairs(self, code: str) -> dict[str, str]:
        return {label.casefold(): word for label, _, word in (pair.partition(":") for pair in self._list(code))}
