"""Where an audit's people came from, and how each row was accounted for."""

from typing import Literal

from fairreport.settings import Layout, PositiveWhen
from fairreport.settings.base import Frozen


class Exclusion(Frozen):
    """`reason` is a phrase for readers, such as "no score" or "did not meet age>=18"."""

    reason: str
    count: int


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
    """In people: read = used + the excluded counts. `lost` splits the blanks by group, if there are any."""

    read: int
    used: int
    excluded: tuple[Exclusion, ...] = ()
    lost: tuple[Lost, ...] = ()


class Note(Frozen):
    """Something that was done, or noticed, while reading.

    merged: `values` of `column` were read as the group `name`.
    recoded: `[recode]` turned `values` of `column` into `name`.
    non_answers: `values` of `column` were read as "not recorded".
    may_mean_missing: `values` of `column` were kept as groups, but could mean "not recorded".
    encoding: the file was not Unicode, and was read as `name`.
    other: `name` is a whole sentence.
    """

    code: Literal["merged", "recoded", "non_answers", "may_mean_missing", "encoding", "other"]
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
