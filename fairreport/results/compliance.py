"""The figures and the checklist that each `--profile` adds."""

from typing import Literal

from pydantic import Field

from fairreport.results.tables import Estimate
from fairreport.settings import Profile
from fairreport.settings.base import Frozen


class Category(Frozen):
    """A row of New York City's table. `rate` is of the favourable decision.

    lowest_rate, highest_rate: its bounds, were everyone of unknown category in this one, with any decision.
    """

    attribute: str
    name: str
    assessed: int
    favoured: int
    rate: float | None
    impact_ratio: Estimate
    left_out: str | None = None
    hides_low_ratio: bool = False
    lowest_rate: float | None = Field(None, exclude_if=lambda rate: rate is None)
    highest_rate: float | None = Field(None, exclude_if=lambda rate: rate is None)


class CategoryTable(Frozen):
    """New York City's table of one attribute in one job, with its own benchmark and its own 2%.

    job: a value of the first `within` column, or None for everyone. It is "" for the people with no value, or with one
        too rare to name. A job's empty categories have no row.
    stage: the people favoured are those who reached it or went further. None is the audit's own decision.
    unknown: the people assessed who are in no category.
    """

    attribute: str
    job: str | None = None
    stage: str | None = None
    unknown: int
    categories: tuple[Category, ...]


class AdverseImpact(Frozen):
    """One group's favourable rate against another's. The p-value is uncorrected, as practitioners report it.

    against_is_small: the other group has under 30 people, or under 2% of all, so its rate may be luck.
    column, level: the job, if the test is of one. `stage`: the step, among those who reached the stage before.
    """

    attribute: str
    column: str | None = None
    level: str | None = None
    stage: str | None = None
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


Shortfall = Literal[
    "some_attributes",
    "cutoffs_only",
    "search_of_other_attribute",
    "search_of_other_data",
    "unexplained",
    "unsigned",
    "no_source",
]


class ChecklistItem(Frozen):
    """`partly` says how an item that is not present falls short, if some of it is there.

    lacking: for "some_attributes" and "search_of_other_attribute", the attributes that do not have it.
    """

    code: str
    present: bool
    partly: Shortfall | None = None
    lacking: tuple[str, ...] = ()


class Annex(Frozen):
    """`draft` is set while an item that the rule requires is missing (nyc-ll144).

    `categories` and `impact` are of everyone. `tables` and `impact_by_part` have the same for each job and stage.
    """

    profile: Profile
    draft: bool = False
    scoring_rates: bool = False
    categories: tuple[Category, ...] = ()
    tables: tuple[CategoryTable, ...] = ()
    impact: tuple[AdverseImpact, ...] = ()
    impact_by_part: tuple[AdverseImpact, ...] = ()
    checklist: tuple[ChecklistItem, ...]
