"""Recognise a column's values as the stages of hiring, or as tiers, and put them in order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairreport.inputs.text import is_non_answer, key_of, words_of

# Whole words of a value, from first to last. The last pattern that matches gives its place.
_HIRING = (
    "applied|applications?|applicants?|new|submitted|sourced",
    "review(ed)?",
    "screen(ed|ing)?",
    "assess(ed|ment)|test(ed)?",
    "shortlist(ed)?",
    "interview(ed|ing)?",
    "(second|2nd) (round|interview)|interview 2|on ?site",
    "(final|third|3rd) (round|interview)|interview 3|finalist",
    "references?|background",
    "offer(ed)?",
    "hired?|started|offer accepted|accepted offer",
)
_TIERS = ("very low|lowest", "low|bottom", "medium|med|moderate|middle|mid|average", "high|top", "very high|highest")
_STOPPED = "reject(ed)?|fail(ed)?|unsuccessful|not|no|out"
_WITHDREW, _BY_EMPLOYER = "withdr[ae]w(n|al)?", "offer(ed)?|employer|company|recruiter"
_LEFT = f"{_WITHDREW}|declined"
_NUMBERED = r"(?:(tier|band|stage|round|level|step) ?)?([0-9]{1,2})"
_FIRST = "Applied"


@dataclass(frozen=True)
class Stages:
    """recode: values that say where someone stopped, with that stage. unplaced: those that only the user can place.

    withdrawn: those of people who left of their own accord, who alone may be left out.
    """

    order: list[str]
    recode: dict[str, str] = field(default_factory=dict)
    unplaced: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)


def hiring_stages(values: Sequence[str]) -> Stages | None:
    values = sorted(value for value in values if not is_non_answer(key_of(value)) or _says(value, _LEFT))
    places = {value: at for value in values for at, words in enumerate(_HIRING) if _says(value, words)}
    stopped = [value for value in values if _says(value, _STOPPED) and not _says(value, _LEFT)]
    named = {value: at for value, at in places.items() if not _says(value, f"{_STOPPED}|{_LEFT}")}
    if len(set(named.values())) < 2 or 2 * len(named.keys() | stopped) <= len(values):
        return None
    order, by_place = sorted(named, key=named.__getitem__), {at: value for value, at in named.items()}
    # "Not hired" names the stage that was not reached, and "Rejected at interview" the one that was.
    recode = {one: by_place[places[one]] for one in stopped if places.get(one) in by_place and not _says(one, "not|no")}
    if 0 not in by_place and (at_once := [value for value in stopped if value not in places]):
        order, recode = [_FIRST, *order], recode | dict.fromkeys(at_once, _FIRST)
    unplaced = [value for value in values if value not in named and value not in recode]
    withdrawn = [one for one in unplaced if _says(one, _WITHDREW) and not _says(one, f"{_STOPPED}|{_BY_EMPLOYER}")]
    return (
        Stages(order, recode, [one for one in unplaced if one not in withdrawn], withdrawn) if len(order) > 2 else None
    )


def tiers(values: Sequence[str], title: str) -> Stages | None:
    """From the lowest to the highest. Tier 1 and band 1 are taken for the highest, and stage 1 for the first."""
    values = [value for value in values if not is_non_answer(key_of(value))]
    places = {value: at for value in values for at, words in enumerate(_TIERS) if _is(value, rf"({words})( \w+)?")}
    numbered = {value: found for value in values if (found := _is(value, _NUMBERED))}
    if len(numbered) == len(values) and all(found[1] or _says(title, "tier|stage") for found in numbered.values()):
        places = {
            value: int(found[2]) * (-1 if _says(found[1] or title, "tier|band") else 1)
            for value, found in numbered.items()
        }
    return Stages(sorted(places, key=places.__getitem__)) if len(set(places.values())) == len(values) > 2 else None


def _says(text: str, words: str) -> bool:
    return re.search(rf"\b({words})\b", words_of(text)) is not None


def _is(text: str, pattern: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, words_of(text))
