"""The parts of a `where` condition, which is applied to the data and told in the report."""

import re

_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<>|==|=|<|>|≤|≥|≠)(.*)", re.DOTALL)
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}


def split_condition(text: str) -> tuple[str, str, tuple[str, ...]] | None:
    """The column, the sign and the values; None if the text is no condition."""
    parts = _CONDITION.fullmatch(text.strip())
    if parts is None or not parts[3].strip():
        return None
    return _unquoted(parts[1]), _SYNONYMS.get(parts[2], parts[2]), tuple(map(_unquoted, parts[3].split("|")))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text
