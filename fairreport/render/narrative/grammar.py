"""What a catalogue cannot hold: how a language bends the words that are only known when a sentence is filled in."""

import re
from typing import NamedTuple

from babel import Locale


class Noun(NamedTuple):
    """`gender` is the place of its choice in `{amount:der|die|das}`, or None if its form does not tell."""

    text: str
    gender: int | None


class Grammar:
    """English needs none of this."""

    def noun(self, typed: str) -> Noun:
        return Noun(typed, 0)

    def inflected(self, people: str, form: str) -> str:
        """A plural phrase such as "female applicants", in a form that an entry asks for."""
        return people

    def joined(self, before: str, filled: str) -> str:
        """A sentence so far, with the text of its next placeholder."""
        return before + filled

    def dated(self, day: str) -> str:
        """A date as Babel wrote it."""
        return day


class German(Grammar):
    _GENDERS = {"der": 0, "die": 1, "das": 2}

    def noun(self, typed: str) -> Noun:
        article, _, rest = typed.partition(" ")
        if not rest or (gender := self._GENDERS.get(article.lower())) is None:
            return Noun(typed, None)
        # An adjective would change with the case, and "die Kosten" is a plural.
        if rest[0].islower():
            return Noun(typed, None)
        return Noun(rest, None if gender == 1 and rest.partition(" ")[0].endswith("en") else gender)

    def inflected(self, people: str, form: str) -> str:
        """The dative plural adds an n to each word of the phrase's head that ends in -e, -er or -el."""
        if form != "dat":
            return people
        words, has_noun = people.split(" "), False
        for place, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=True)):
            if word in ("und", "oder", "bzw."):
                has_noun = False
            elif (
                word in ("mit", "ohne", "in", "im")
                or word.startswith(("„", "("))
                or (has_noun and not word[:1].isupper())
            ):
                break
            else:
                has_noun = has_noun or word[:1].isupper()
                # In "Berliner Mieter" the first word stays as it is.
                ending = "e" if following[:1].isupper() and word[-1:] != "," else "e|er|el"
                words[place] = re.sub(rf"(\w\w(?:{ending}))(,?)$", r"\1n\2", word)
        return " ".join(words)


class French(Grammar):
    _GENDERS = {"un": 0, "le": 0, "une": 1, "la": 1}
    _LAST_WORD = re.compile(r"(?<![\w’-])(le|la|de|du|au|à|ce|(?:lors|puis|jus)?que) $", re.IGNORECASE)
    _VOWEL = re.compile(r"[aeiouàâéèêîôœ]|h(?:omm|abit|eur|onor|ôpi|ôte|ospi|isto|ypo|ébe|érit|ori|ora)", re.IGNORECASE)
    _ELIDED = {"du": "de l’", "au": "à l’", "ce": "cet ", "à": "à "}
    _CONTRACTED = {("de", "le"): "du", ("de", "les"): "des", ("à", "le"): "au", ("à", "les"): "aux"}

    def noun(self, typed: str) -> Noun:
        article, _, rest = typed.partition(" ")
        if rest and article.lower() in self._GENDERS:
            return Noun(rest, self._GENDERS[article.lower()])
        return Noun(re.sub(r"^(?:[lL]['’]|[lLdD]es )", "", typed), None)

    def joined(self, before: str, filled: str) -> str:
        if not (last := self._LAST_WORD.search(before, max(0, len(before) - 9))):
            return before + filled
        word, (first, space, rest) = last[1].lower(), filled.partition(" ")
        if (word, first) in self._CONTRACTED:
            merged = self._CONTRACTED[word, first] + space + rest
        elif self._VOWEL.match(filled):
            merged = self._ELIDED.get(word, f"{word[:-1]}’") + filled
        else:
            return before + filled
        return before[: last.start()] + (merged[0].upper() if last[1][0].isupper() else merged[0]) + merged[1:]

    def dated(self, day: str) -> str:
        return re.sub(r"^1(?= [^\W\d]+ \d{4}$)", "1er", day)


def grammar_of(locale: Locale) -> Grammar:
    return {"de": German, "fr": French}.get(locale.language, Grammar)()
