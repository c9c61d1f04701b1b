"""The codes that say why a figure is undefined, a test was not run, or a feature was left out."""

from typing import Annotated, Literal, NewType, get_args

from pydantic import Field

Cause = Literal[
    # A group's own figure
    "suppressed", "nobody_in_group", "no_outcome", "no_outcome_known", "too_few_outcomes", "no_positive_outcomes",
    "no_negative_outcomes", "no_positive_decisions", "no_negative_decisions", "no_favourable_decisions", "left_out",
    "decisions_only", "total_not_positive", "both_signs", "not_measured", "undefined",
    # A gap
    "reference_rate_0", "reference_rate_100", "reference_0_or_opposite", "other_figure_0", "other_never_favoured",
    "one_kind_of_decision", "constant_amounts", "extreme_rates", "no_shared_level", "no_large_shared_level",
    "other_reference", "may_follow_risk", "alike_probabilities", "fitted_out_of_range",
    # Scores
    "no_scored_outcomes", "too_few_scored_outcomes", "no_scored_positives", "no_scored_negatives", "too_few_to_draw",
    "too_few_scores", "constant_scores", "rare_scores",
    # A feature
    "all_blank", "constant", "nearly_constant", "like_an_id", "redundant", "blanks_flagged", "rare_values_pooled",
    # A fitted model, or a search
    "too_few_groups", "no_usable_feature", "constant_target", "too_few_for_terms", "group_entangled", "group_separates",
    "too_little_overlap", "features_separate", "features_give_amounts", "not_converged", "too_few_to_search",
    "constant_errors", "not_a_plain_sample",
    # An adjusted gap
    "too_few_for_controls", "controls_give_group", "controls_give_decisions", "few_clusters_in_group",
    "same_as_controls", "some_decisions_certain", "few_alike", "banded",
]  # fmt: skip
IN_REFERENCE = "_in_reference"
InReference = NewType("InReference", str)
Reason = Cause | Annotated[InReference, Field(pattern=f"^({'|'.join(get_args(Cause))}){IN_REFERENCE}$")]


def in_reference(cause: Reason) -> Reason:
    """Why a comparison is undefined, when it is the reference group that has no figure."""
    return InReference(cause + IN_REFERENCE)
