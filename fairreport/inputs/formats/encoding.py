"""Bytes to UTF-8 text."""

import codecs
from mmap import mmap

import numpy as np

from fairreport.errors import InputError, shown

# A large file is mapped, not copied.
Content = bytes | mmap

ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "cp932", "gb18030"]


def encoding_of(content: Content) -> str:
    """The encoding that charset-normalizer finds cleanest. A tie is refused, since either choice could garble names."""
    from charset_normalizer import from_bytes

    # The high threshold keeps valid UTF-8 in the running, however odd its text.
    matches = from_bytes(_sample(content), 1, 1 << 16, threshold=2, cp_isolation=ENCODINGS, enable_fallback=False)
    ranks = {
        min(match.could_be_from_charset, key=ENCODINGS.index): (match.encoding != "utf_8", match.chaos)
        for match in matches
        if match.encoding != "cp932" or match.multi_byte_usage  # Any Cyrillic capital is also a half-width katakana.
    }
    best = [codecs.lookup(name).name for name, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) != 1:
        raise InputError(
            f"The file's encoding {'could be ' + ' or '.join(sorted(best)) if best else 'cannot be recognised'}. Name "
            "it with --encoding, as in --encoding cp1252, or save the table as UTF-8 CSV, Excel or Parquet."
        )
    return best[0]


def _sample(content: Content) -> bytes:
    """A few whole lines from where the highest byte is, so that an accent counts however late it comes."""
    highest = int(np.frombuffer(content or b" ", np.uint8).argmax())
    start, end = content.rfind(b"\n", 0, highest) + 1, content.find(b"\n", highest + 1000) + 1
    return content[start : end - (end - start) % 2 if end else None]  # UTF-16 comes in pairs of bytes.


def as_utf8(content: Content, given: str | None) -> tuple[Content, str]:
    """The text as UTF-8, and the encoding that it was in. UTF-8 is not copied, and its parser must check it."""
    try:
        encoding = codecs.lookup(given).name if given else encoding_of(content)
        return content if encoding == "utf-8" and not given else str(content, encoding).encode(), encoding
    except LookupError:
        raise InputError(f"--encoding {shown(given)} is not known. Try utf-8, utf-16 or cp1252.") from None
