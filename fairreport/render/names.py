"""Names in any script: kept apart from a sentence's direction, and broken into lines without being cut."""

import re
import textwrap
import unicodedata

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_OPEN, _CLOSE, _LEFT_TO_RIGHT = "\u2068", "\u2069", "\u200e"


def isolated(name: str) -> str:
    """Side by side, two right-to-left names would swap places, so that "A ÷ B" read as "B ÷ A"."""
    # The PDF sets each line by itself, so where a name runs over two, only the last mark keeps the next figure apart.
    return f"{_OPEN}{name}{_CLOSE}{_LEFT_TO_RIGHT}" if RIGHT_TO_LEFT.search(name) and _OPEN not in name else name


class Lines(str):
    """Text with line breaks, which remembers the `whole` so that it can be broken at another width."""

    whole: str


def wrapped(text: str, width: int = 28) -> str:
    """Long names wrap, and are never cut."""
    text = getattr(text, "whole", text)
    # A word that is only a little too long, as German ones often are, is better whole.
    width = max([width, *(len(word) for word in text.split() if word.isalpha() and places(word) <= 1.25 * width)])
    # A wide letter takes two places, and a word that is too long for a line breaks best after an underscore.
    marked = re.sub(rf"\S{{{width + 1},}}", lambda word: word[0].replace("_", "_\v"), re.sub(r"[\t-\r]", " ", text))
    marked = "".join(letter + "\0" * _is_wide(letter) for letter in marked)
    lines, depth = [], 0
    for line in textwrap.wrap(marked, width, replace_whitespace=False):
        line = _OPEN * depth + line.replace("\0", "").replace("\v", "")
        depth = max(0, line.count(_OPEN) - line.count(_CLOSE))
        lines.append(line + _CLOSE * depth)
    broken = Lines("\n".join(line for line in lines if line.strip(_OPEN + _CLOSE + _LEFT_TO_RIGHT)) or text)
    broken.whole = text
    return broken


def places(line: str) -> int:
    """How many ordinary letters would be as wide."""
    return len(line) + sum(map(_is_wide, line))


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"
