"""Whether a model points the same way as its outcomes, given the evidence in standard errors."""

from collections.abc import Sequence

from fairreport.analysis.study import Study
from fairreport.errors import InputError, listed
from fairreport.inputs.reading import Reading
from fairreport.results.checks import Check

# Standard errors by which a model must run against the outcomes, or with them.
CLEARLY = 2.5


def pointing(z: float, if_reversed: str | None, figures: dict[str, float]) -> Check:
    """To pass it must clearly point the right way, and not merely fail to point the wrong one."""
    if not abs(z) > CLEARLY:
        return Check.not_checked("direction", "unclear")
    return Check.ran("direction", None, if_reversed if z < 0 else None, **figures)


def without_outcomes(study: Study) -> Check:
    return Check.not_checked("direction", "too_few_outcomes" if study.settings.outcome else "no_outcome")


def refuse_reversed(checks: Sequence[Check], study: Study, reading: Reading) -> None:
    """Unless the user has said which outcome is the positive one, reversed columns are far more likely a slip."""
    settings, figures = study.settings, checks[0].figures
    if settings.outcome_positive or checks[0].cause not in ("decisions_reversed", "scores_reversed"):
        return
    yes, no = listed(reading.outcome_yes), (reading.outcome_no or ("VALUE",))[0]
    other_way = "lower scores are the positive ones, give --positive-when at-most or below"
    if not settings.high_is_positive:
        other_way = "higher scores are the positive ones, give --positive-when at-least or above"
    if checks[0].cause == "scores_reversed":
        seen = f"the score ranks people with {settings.outcome} = {yes} behind the rest (AUC {figures['auc']:.2f})"
    else:
        seen = (
            f"{figures['tpr']:.0%} of people with {settings.outcome} = {yes} got a positive decision, "
            f"against {figures['fpr']:.0%} of the rest"
        )
        other_way = "the decision is the wrong way round, give --decision-positive" if settings.decision else other_way
        other_way = "--positives counts the others, correct that column" if settings.positives else other_way
    raise InputError(
        f"The columns look reversed: {seen}. If a positive decision predicts the other value, give "
        f"--outcome-positive {no}. If {other_way}. If the reading is right, state it with --outcome-positive."
    )
