"""Why a figure is undefined, or a row or an input was left out, as messages."""

from fairreport.render.narrative.messages import Argument, Verbatim, Who, say
from fairreport.results.reasons import IN_REFERENCE
from fairreport.results.source import Exclusion


def why_not(reason: str | None, attribute: str = "", reference: str | None = None) -> Argument:
    """The message for a stored `reason`. It names the reference group if that is the one with no figure."""
    cause = (reason or "undefined").removesuffix(IN_REFERENCE)
    if cause == (reason or cause):
        return say(f"reason.{cause}")
    who = Who(attribute, reference) if reference else say("reason.the_reference")
    return say("reason.among", reason=say(f"reason.{cause}"), who=who)


def why_excluded(exclusion: Exclusion) -> Argument:
    typed = {"column": exclusion.column, "condition": exclusion.condition}
    return say(f"excluded.{exclusion.code}", **{name: Verbatim(text) for name, text in typed.items() if text})
