"""Where an audit's people came from, and how each row was accounted for."""

from typing import Literal

from fairreport.settings import Layout, PositiveWhen
from fairreport.settings.base import Frozen

ExclusionCode = Literal[
    "totals_row",
    "no_value",
    "not_met",
    "repeat",
    "no_decision",
    "no_score",
    "no_amount",
    "no_exposure",
    "zero_exposure",
    "zero_weight",
    "too_small",
]
NoteCode = Literal[
    "merged",
    "recoded",
    "non_answers",
    "may_mean_missing",
    "encoding",
    "repeated_header",
    "unmatched_filter",
    "blank_ids",
    "repeats_tied",
    "unscored",
    "words_in_feature",
    "unused_count",
    "over_half",
    "far_under_half",
    "nil_claims",
    "read_in_utc",
    "blended",
    "filtered_on_result",
    "percentages",
    "other",
]


class Exclusion(Frozen):
    """The people who were left out for one reason.

    Two reasons come from `where`: "no_value" has the `column` that was blank, and "not_met" the `condition` as typed.
    """

    code: ExclusionCode
    count: int
    column: str | None = None
    condition: str | None = None


class Lost(Frozen):
    """Of one group's `people`, those excluded for a blank decision, score, amount or exposure.

    `people` is None where it would give away the size of a suppressed group. A `pooled` row has the smaller groups.
    """

    attribute: str
    group: str
    people: int | None
    lost: int
    pooled: bool = False

    @property
    def share(self) -> float | None:
        return self.lost / self.people if self.people else None


class Rows(Frozen):
    """In people: read = used + the excluded counts. `lost` splits the blanks by group, if there are any.

    undated: the share of those used who are in no period, to the nearest per cent; None if there are none.
    """

    read: int
    used: int
    excluded: tuple[Exclusion, ...] = ()
    lost: tuple[Lost, ...] = ()
    undated: float | None = None

    @property
    def held(self) -> int:
        """Those read, without any row of totals."""
        return self.read - sum(one.count for one in self.excluded if one.code == "totals_row")

    @property
    def merged(self) -> int:
        """The further rows of people who are counted once."""
        return sum(one.count for one in self.excluded if one.code == "repeat")

    @property
    def left_out(self) -> int:
        return sum(one.count for one in self.excluded if one.code not in ("repeat", "totals_row"))


class Sampling(Frozen):
    """How the rows differ from one independent row a person. Counts are of rows, and every estimate allows for this.

    weighted: estimates are weighted. Weights average about 1, so totals are those of a sample this size.
    clusters: how many are named. people: how many people have them, if some have several.
    """

    weighted: bool
    clusters: int | None = None
    people: int | None = None


class Note(Frozen):
    """Something that was done, or noticed, while reading.

    merged: `values` of `column` were read as the group `name`.
    recoded: `[recode]` turned `values` of `column` into `name`.
    non_answers: `values` of `column` were read as "not recorded".
    may_mean_missing: `values` of `column` were kept as groups, but could mean "not recorded".
    encoding: the file was not Unicode, and was read as `name`.
    repeated_header: rows that repeat the header were skipped.
    unmatched_filter: `where` names the value `name`, which no row has in `column`.
    blank_ids: some rows have no id or cluster in `column`, and each stands alone.
    repeats_tied: some people's rows tie in `column`, which chooses the one to keep.
    unscored: some people have a decision, and no score in `column`.
    words_in_feature: a few words among the numbers of the feature `column` were read as gaps.
    blended: a few people are counted in the largest group of `column`, to protect them.
    filtered_on_result: `where` left people out by `column`, which is what is audited.
    percentages: the amounts in `column` have a % sign. They are stored as shares, and shown in per cent.
    unused_count: `column` is named like a count, and each row was read as one person.
    over_half, far_under_half: `column` counts that share of the people as beyond the median.
    nil_claims: claims with a cost of 0 in `column` were not counted.
    read_in_utc: the engine keeps no time zone with `column`, so its times were read in UTC.
    other: `name` is a whole sentence, as format 1 stored it.
    """

    code: NoteCode
    column: str | None = None
    name: str | None = None
    values: tuple[str, ...] = ()


class Provenance(Frozen):
    """All that may differ between two audits of the same people with the same settings."""

    created: str
    version: str
    data_sha256: str
    people_sha256: str
    file: str | None = None
    encoding: str | None = None
    layout: Layout
    notes: tuple[Note, ...] = ()
    outcome_yes: tuple[str, ...] = ()
    outcome_no: tuple[str, ...] = ()
    decision_yes: tuple[str, ...] = ()
    # Set when an engine binned the scores or amounts: curves are then resolved to this many bins.
    score_bins: int | None = None
    # The format that an earlier release stored this audit in. Its conclusions are those of that release's rules.
    migrated_from: int | None = None


class Cutoff(Frozen):
    """The threshold as a number, with `median` and `top:5%` worked out, and `[thresholds]` by group name."""

    value: float
    positive_when: PositiveWhen
    attribute: str | None = None
    by_group: dict[str, float] = {}
