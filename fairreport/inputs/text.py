"""How two spellings are told to be the same, and the words that stand for no value."""

import re
import unicodedata
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from fairreport.settings.base import UNPRINTABLE

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
# What pads a cell.
SPACES = " \t\r\n\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_LOOKALIKES = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)[.,](0{1,2}|0{4,})")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_MIDNIGHT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00(:00(\.0+)?)?")


def tidy(text: str) -> str:
    """A cell's text without what the file's form adds: padding, 1.0 for 1, TRUE for True, a date's midnight."""
    text = UNPRINTABLE.sub("", _COLOUR_CODE.sub("", text)).translate(_INVISIBLE)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if plain := _WHOLE_NUMBER.fullmatch(text) or _MIDNIGHT.fullmatch(text):
        return plain[1]
    return text.capitalize() if text.lower() in ("true", "false") else text


def printable(text: str) -> str:
    """A text as typed, for a note, but short and with a visible mark for each control character."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)
    return text if len(text) <= 200 else text[:199] + "…"


def key_of(text: str) -> str:
    """Equal for spellings that differ only in case, spacing, Unicode form or a word's final full stop."""
    key = "".join(unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_LOOKALIKES).split())
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def words_of(title: str) -> str:
    """A column's title as lower-case words: customerId and CUSTOMER_ID both give "customer id"."""
    return re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", title)).casefold().strip()


def text_of(value: Any) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if pd.isna(value) is True or (isinstance(value, np.floating) and np.isnan(value)):
        return ""
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, Decimal):
        return re.sub(r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1", format(value, "f"))
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value.replace(tzinfo=None))
    return str(value)


def _keys(words: str) -> frozenset[str]:
    return frozenset(key_of(word) for word in words.split(";"))


# What programs write in an empty cell. No person is in a group of that name.
BLANKS = _keys(
    r";#N/A;#NA;#DIV/0!;#VALUE!;#REF!;#NAME?;#NUM!;#NULL!;<NA>;NaT;\N;(blank);(null);-;--;---;.;..;?;"
    "__HIVE_DEFAULT_PARTITION__"
)
# No value where a number belongs, but possibly a real group: no religion, North America.
MAYBE_BLANKS = _keys("None;NA;N/A;N.A.;null;NaN;nil")
NON_ANSWERS = _keys(
    "unknown;unk;not known;missing;blank;no data;no answer;no response;not answered;unanswered;not stated;unstated;"
    "not specified;unspecified;not given;not provided;information not provided;not recorded;unrecorded;not reported;"
    "unreported;not disclosed;undisclosed;not declared;undeclared;not available;not collected;refused;"
    "unavailable;not asked;not obtained;not identified;not indicated;"
    "not provided by applicant;"
    "not provided by applicant in mail internet or telephone application;"
    "dont know;do not know;declined;decline;opt out;opted out;desconocido;onbekend;"
    "keine Angabe;keine Angaben;ohne Angabe;nicht angegeben;nicht erfasst;nicht bekannt;unbekannt;"
    "inconnu;inconnue;non renseigné;non renseignée;non communiqué;non précisé;sans réponse;ne souhaite pas répondre"
)
# Without its full stops, "k. A." could be a code.
_ABBREVIATED = _keys("k. A.;o. A.")
_DECLINING = re.compile(
    r"i?(d|would)?(prefer(s|red)?not|rathernot|(choose|chose)not|(donot|didnot|doesnot)(wish|want)?|dont(wish|want)"
    r"|declined?|declines|refused?)(to)?(say|answer|state|respond|disclose|specify|(self)?identify|provide|report)"
)
_TOTAL = re.compile(
    r"(?:(?:grand|overall|sub) ?-?)?totals?(?: général| general| \(.*\))?|.+ (?:sub)?total"
    r"|sum|(?:gesamt|zwischen)?summe|(?:gesamt|teil)ergebnis|(?:ins)?gesamt|sous-total|(?:sub)?tota(?:al|le)"
    r"|итого|всего|合計|合计|总计|小計|小计"
)
# Matches every label of a total, or of "all", in each engine's dialect. Java ignores case only in ASCII.
MAY_BE_TOTAL = r"(?i)tota|sum|gesamt|ergebnis|того|ТОГО|сего|СЕГО|計|计|^[^a-z]*(all|overall|both|every)"
# What a non-answer may be about, as in "Race Not Available" and "Unknown ethnicity".
_SUBJECT = (
    "race|ethnicity|ethnicgroup|ethnicorigin|sex|gender|age|religion|nationality|disability|origin|orientation|"
    "information|info|data|value|answer|status|and|or|/"
)


def is_non_answer(key: str) -> bool:
    """Whether the words say only that there is no answer. "Other/Unknown" also holds people who did answer."""
    letters = re.sub(r"[-_.,:'()]", "", key)
    if len(letters) > 100 or key in _ABBREVIATED:
        return key in _ABBREVIATED
    parts = [letters, re.sub(f"^({_SUBJECT})+(is|was)?|({_SUBJECT})+$", "", letters)]
    return any(all(map(_says_nothing, re.split("/|(?<=n)or|(?<=ed)or", part))) for part in parts)


def _says_nothing(letters: str) -> bool:
    return letters in NON_ANSWERS or _DECLINING.fullmatch(letters) is not None


def is_no_value(key: str) -> bool:
    """For a column of numbers, dates or yes and no, where none of these words can be a value."""
    return key in BLANKS or key in MAYBE_BLANKS or is_non_answer(key)


def is_total(text: str) -> bool:
    return _TOTAL.fullmatch(_bare(text)) is not None


def is_qualified_total(text: str) -> bool:
    """Whether a total's label is one such as "Arts Total", which could be a level, as "Permanent Total" is."""
    return re.match(r"(?!(grand|overall|sub)\b).+ total", _bare(text)) is not None


def name_like_total(text: str) -> str:
    """A total's label in lower case if it could as well be a name, and "" for one such as "Grand Total"."""
    return word if (word := _bare(text)) in ("sum", "summe", "total", "totale") else ""


def _bare(text: str) -> str:
    return tidy(text).casefold().strip(":* ")
