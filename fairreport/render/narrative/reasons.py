"""What a stored audit holds in English, as messages: why a figure is undefined, or a row or an input was left out."""

from fairreport.render.narrative.messages import Argument, Verbatim, Who, say
from fairreport.results.source import Exclusion

_OF_REFERENCE = " in the reference group"
_REASONS = {
    "nobody got the positive decision": "reason.none_positive",
    "nobody had the positive outcome": "reason.none_yes",
    "nobody had the negative outcome": "reason.none_no",
}


def why_not(reason: str | None, attribute: str = "", reference: str | None = None) -> Argument:
    """Any stored `reason` for a figure, a test or an input that is missing, in the report's own words."""
    plain = (reason or "").removesuffix(_OF_REFERENCE if reference else "")
    cause: Argument = say(_REASONS[plain]) if plain in _REASONS else Verbatim(plain)
    return say("reason.among", reason=cause, who=Who(attribute, reference)) if reference and plain != reason else cause


def why_excluded(exclusion: Exclusion) -> Argument:
    return Verbatim(exclusion.reason)
