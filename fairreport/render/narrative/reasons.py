"""Why a figure is undefined, or a row or an input was left out, as messages."""

import re

from fairreport.render.narrative.messages import Argument, Column, Day, Verbatim, Who, listed, quoted, say
from fairreport.results.reasons import IN_REFERENCE
from fairreport.results.source import Exclusion
from fairreport.settings.conditions import split_condition

# What is true of a row that fails a condition with this sign.
_FAILS = {"=": "is_not", "!=": "is", "<": "at_least", "<=": "over", ">": "at_most", ">=": "under"}


def why_not(reason: str | None, attribute: str = "", reference: str | None = None) -> Argument:
    """The message for a stored `reason`. It names the reference group if that is the one with no figure."""
    cause = (reason or "undefined").removesuffix(IN_REFERENCE)
    if cause == (reason or cause):
        return say(f"reason.{cause}")
    who = Who(attribute, reference) if reference else say("reason.the_reference")
    return say("reason.among", reason=say(f"reason.{cause}"), who=who)


def why_excluded(exclusion: Exclusion) -> Argument:
    if exclusion.condition and (parts := split_condition(exclusion.condition)):
        return _fails(*parts)
    typed = {"column": exclusion.column, "condition": exclusion.condition}
    return say(f"excluded.{exclusion.code}", **{name: Verbatim(text) for name, text in typed.items() if text})


def _fails(column: str, sign: str, values: tuple[str, ...]) -> Argument:
    code, first = f"excluded.where.{_FAILS[sign]}", values[0]
    if sign in ("=", "!="):
        return say(code, column=Column(column), value=listed((quoted(Verbatim(one)) for one in values), None, "or"))
    if dated := re.fullmatch(r"\d{4}-\d\d-\d\d(.*)", first):
        return say(f"{code}.date", column=Column(column), value=Verbatim(first) if dated[1] else Day(first))
    return say(code, column=Column(column), value=Verbatim(first))
