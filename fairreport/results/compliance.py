"""The figures and the checklist that each `--profile` adds."""

from typing import Literal

from fairreport.results.tables import Estimate
from fairreport.settings import Profile
from fairreport.settings.base import Frozen


class Category(Frozen):
    """A row of New York City's table. `rate` is of the favourable decision."""

    attribute: str
    name: str
    assessed: int
    favoured: int
    rate: float | None
    impact_ratio: Estimate
    left_out: str | None = None
    hides_low_ratio: bool = False


class AdverseImpact(Frozen):
    """One group's favourable rate against another's. The p-value is uncorrected, as practitioners report it.

    against_is_small: the other group has under 30 people, or under 2% of all, so its rate may be luck.
    """

    attribute: str
    group: str
    against: str
    rate: float
    against_rate: float
    ratio: Estimate
    difference: Estimate
    below_four_fifths: bool
    z: float | None
    fisher_p: float
    shortfall_at_pooled_rate: float
    shortfall_at_reference_rate: float
    against_is_small: bool = False
    one_selection_reverses: bool
    denial_odds_ratio: Estimate


class ChecklistItem(Frozen):
    """`partly` says how an item that is not present falls short, if some of it is there.

    lacking: for "some_attributes", the attributes that do not have it.
    """

    code: str
    present: bool
    partly: Literal["some_attributes", "cutoffs_only", "unexplained", "unsigned"] | None = None
    lacking: tuple[str, ...] = ()


class Annex(Frozen):
    """`draft` is set while an item that the rule requires is missing (nyc-ll144)."""

    profile: Profile
    draft: bool = False
    scoring_rates: bool = False
    categories: tuple[Category, ...] = ()
    impact: tuple[AdverseImpact, ...] = ()
    checklist: tuple[ChecklistItem, ...]
