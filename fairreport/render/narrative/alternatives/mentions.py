"""Where an audit mentions a search: the way to one, and one that its checklists cite."""

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import prose
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Audit


def pointer(audit: Audit) -> Message | None:
    """For an audit that says to revise the model, unless it has a setting that a search refuses."""
    settings = audit.settings
    refused = settings.stages or settings.positives
    if audit.recommendation.action != "revise_model" or refused or audit.presentation.filing.search:
        return None
    other = settings.is_score_alone or "nyc-ll144" in settings.profiles
    return say("search.pointer" if settings.features and settings.outcome and not other else "search.pointer.needs")


def cited(audit: Audit) -> Argument:
    filing = audit.presentation.filing
    search, statement = filing.search, filing.alternative_search
    assert search is not None
    counts = {"sets": m.Count(search.screened), "fits": m.Count(search.fitted)}
    return (
        say("search.cited", day=m.Day(search.created), column=m.Column(search.attribute), **counts),
        say(f"search.cited.{search.result}"),
        say("search.cited.estimated") if search.attribute in audit.settings.probabilities else None,
        say(
            "search.cited.same_data"
            if search.data_sha256 == audit.provenance.data_sha256
            else "search.cited.other_data"
        ),
        say("search.cited.record", hash=m.Verbatim(search.sha256[:12])),
        prose.statement(statement) if statement else None,
    )
