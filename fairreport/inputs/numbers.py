"""Numbers as people and spreadsheets spell them: 0,75 and 75% and $1,200 and (12)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.stats import Array

_CURRENCY = r"\p{Sc}|US\$|R\$|USD|EUR|GBP|CHF|CAD|AUD|kr\.?|zł"
_EXPONENT = r"([eE][-+]?[0-9]+)?"
_GROUPED = r"[1-9][0-9]{{0,2}}(({0}[0-9]{{3}})+|({0}[0-9]{{2}})+{0}[0-9]{{3}})"


def _pattern(decimal: str, thousands: str) -> str:
    whole = f"([0-9]+|{_GROUPED.format(thousands)}|{_GROUPED.format(' ')})"
    return f"^[-+]?({whole}({decimal}[0-9]*)?|{decimal}[0-9]+){_EXPONENT}$"


_WITH_POINT, _WITH_COMMA = _pattern(r"\.", ","), _pattern(",", r"\.")


@dataclass(frozen=True)
class Parsed:
    """`values` is NaN where a text is no number, or is `ambiguous`, as 1,234 is when nothing settles it."""

    values: Array
    ambiguous: Array
    percent: Array


def plain_numbers(texts: pa.ChunkedArray, decimal: str | None, separator: str | None) -> Array | None:
    """The fast path: None unless every text is a number as a program writes it, and its mark is beyond doubt."""
    expects_comma = decimal == "," or (decimal is None and separator == ";")
    if expects_comma and not pc.any(pc.match_substring(texts, ".")).as_py():
        return cast_or_none(pc.replace_substring(texts, ",", "."), pa.float64())
    values = None if decimal == "," else cast_or_none(texts, pa.float64())
    # A fraction shows that the point is no thousands mark, as 0.75 does and 1.250 does not.
    return None if values is None or (expects_comma and not ((values > 0) & (values < 1)).any()) else values


def cast_or_none(texts: pa.ChunkedArray, kind: pa.DataType) -> Array | None:
    try:
        # A failing cast is slow, so a few rows go first.
        texts[:1000].cast(kind)
        return texts.cast(kind).to_numpy()
    except pa.ArrowInvalid:
        return None


def parse_numbers(texts: pa.Array, decimal: str | None = None, separator: str | None = None) -> Parsed:
    """`decimal` is the user's word. Without it the column settles the mark, and failing that the file's separator."""
    texts = pc.utf8_trim_whitespace(texts.cast(pa.string()))
    percent = _matches(texts, "[%％]$")
    if _matches(texts, r"[^-0-9.,]").any():
        texts = pc.if_else(_matches(texts, "[０-９]"), pc.utf8_normalize(texts, "NFKC"), texts)
        texts = _undecorated(texts)
    point, comma = _matches(texts, _WITH_POINT), _matches(texts, _WITH_COMMA)
    either = point & comma & _matches(texts, "[.,]")
    if decimal:
        point, comma = point & (decimal == "."), comma & (decimal == ",")
        either[:] = False
    elif either.any():
        mark = _settled_mark(texts.filter(either), (point & ~comma).any(), (comma & ~point).any(), separator)
        point, comma = point & (~either | (mark == ".")), comma & (~either | (mark == ","))
    values = np.full(len(texts), np.nan)
    for rows, marks in ((point, {",": "", " ": ""}), (comma & ~point, {".": "", " ": "", ",": "."})):
        plain = texts.filter(rows)
        for old, new in marks.items():
            plain = pc.replace_substring(plain, old, new)
        if percent.any():
            # Moving the point in the text keeps 57.3% equal to 0.573, which dividing would not.
            plain = pc.if_else(percent[rows], pc.replace_substring_regex(plain, "^([^eE]*)$", r"\1e-2"), plain)
        values[rows] = plain.cast(pa.float64()).to_numpy()
    infinite = _matches(texts, r"^[-+]?((?i:inf|infinity)|∞)$")
    values[infinite] = np.where(_matches(texts.filter(infinite), "^-"), -np.inf, np.inf)
    return Parsed(values, either & ~point & ~comma, percent)


def _undecorated(texts: pa.Array) -> pa.Array:
    """Without currency, percent signs and brackets, and with a plain space for any space or apostrophe."""
    for pattern, replacement in (
        (r"[\x{200b}\x{200e}\x{200f}\x{feff}\x{1a}]|^'", ""),
        ("[−–]", "-"),
        (rf"^([-+(]?)(?:{_CURRENCY})[\s\p{{Zs}}]*", r"\1"),
        (rf"[\s\p{{Zs}}]*(?:{_CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^([0-9.,]+)-$", r"-\1"),
        (r"[\p{Zs}'’]", " "),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _settled_mark(unsettled: pa.Array, some_point: np.bool, some_comma: np.bool, separator: str | None) -> str | None:
    if some_point or some_comma:
        return None if some_point and some_comma else "." if some_point else ","
    has_point, has_comma = _matches(unsettled, r"\.").any(), _matches(unsettled, ",").any()
    if separator == ";":
        # Semicolons go with decimal commas, but programs also write them beside decimal points.
        return None if has_point else ","
    return "." if separator == "," or not has_comma else None


def _matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
