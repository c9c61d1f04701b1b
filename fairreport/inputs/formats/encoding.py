"""Bytes to UTF-8 text."""

import codecs
import re

import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.formats.content import BLOCK_BYTES, Content, spooled

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "cp932", "gb18030"]
# Some bytes are valid in these whatever they mean, so each counts only if it yields its own script's usual letters.
_SCRIPTS = {"cp932": "[\u3000-\u9fff\uff01-\uff5e]", "cp1251": "[А-яЁё]"}
_LETTER = r"[^\W\d_\x00-\xbf]"


def encoding_of(content: Content) -> str:
    """The encoding that charset-normalizer finds cleanest. A near tie is refused, since either could garble names."""
    from charset_normalizer import from_bytes

    # The high threshold keeps valid UTF-8 in the running, however odd its text.
    matches = from_bytes(_sample(content), 1, 1 << 16, threshold=2, cp_isolation=_ENCODINGS, enable_fallback=False)
    named = {min(match.could_be_from_charset, key=_ENCODINGS.index): match for match in matches}
    fits = {name: match for name, match in named.items() if re.search(_SCRIPTS.get(name, ""), str(match))}
    if "utf_8" in fits:
        return "utf-8"
    best = {name for name, match in fits.items() if match.chaos <= 1.25 * min(one.chaos for one in fits.values())}
    if any(_has_only_lone_letters(str(fits[name])) for name in best & {"cp1251", "cp1252"}):
        best |= {"cp1251", "cp1252"}
    if len(best) != 1:
        raise InputError(
            f"The file's encoding {'could be ' + ' or '.join(sorted(best)) if best else 'cannot be recognised'}. Name "
            "it with --encoding, as in --encoding cp1252, or save the table as UTF-8 CSV, Excel or Parquet."
        )
    return codecs.lookup(best.pop()).name


def _has_only_lone_letters(text: str) -> bool:
    """Outside a word, nothing tells Cyrillic М and Ж from Ì and Æ, and the library's scores are noise."""
    return bool(re.search(_LETTER, text)) and not re.search(rf"{_LETTER}[^\W\d_]|[^\W\d_]{_LETTER}", text)


def _sample(content: Content) -> bytes:
    """A few whole lines from where the highest byte is, so that an accent counts however late it comes."""
    array, starts = np.frombuffer(content or b" ", np.uint8), range(0, len(content) or 1, BLOCK_BYTES)
    block = max(starts, key=lambda start: array[start : start + BLOCK_BYTES].max())
    highest = block + int(array[block : block + BLOCK_BYTES].argmax())
    # A very long line is cut at a comma, which is never part of a character in these encodings.
    low, high = max(0, highest - 5000), highest + 5000
    start = content.rfind(b"\n", low, highest) + 1 or (low and (content.find(b",", low, highest) + 1 or low))
    end = content.find(b"\n", highest + 1000, high) + 1 or content.find(b",", high, high + BLOCK_BYTES) + 1
    return content[start : end - (end - start) % 2 if end else high + BLOCK_BYTES]  # UTF-16 comes in pairs of bytes.


def as_utf8(content: Content, given: str | None) -> tuple[Content, str]:
    """The text as UTF-8, and the encoding that it was in. UTF-8 is not copied, and its parser must check it."""
    try:
        "".encode(encoding := codecs.lookup(given).name if given else encoding_of(content))
    except (LookupError, ValueError):
        raise InputError(f"--encoding {shown(given)} is not known. Try utf-8, utf-16 or cp1252.") from None
    if encoding == "utf-8" and not given:
        return content, encoding
    blocks = (content[start : start + BLOCK_BYTES] for start in range(0, len(content), BLOCK_BYTES))
    return spooled(text.encode() for text in codecs.iterdecode(blocks, encoding)), encoding
