"""What reading a table yields: the cleaned frame, and the Reading that an analysis starts from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from fairreport.inputs.tally import Tally
from fairreport.inputs.tally.probabilities import Probabilities
from fairreport.results.source import Cutoff, Note, Rows
from fairreport.settings import Settings
from fairreport.stats import Array

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where the people came from, and what was done to the table on the way.

    reference: the user's `--reference` groups, spelled as in the labels.
    file, file_sha256: a file's name without its folder, and the hash of its bytes; None for a frame.
    outcome_yes, outcome_no, decision_yes: the values in the data that were read as such.
    score_bins: how many bins an engine reduced the scores to; None when they are exact.
    lost: for each group column, the people left out for a blank decision, score, amount or exposure, by group
        (None for no recorded group). It includes groups that lost everyone, and is empty if nobody was lost.
    lost_in_period: `lost`, for each period that lost anyone.
    lost_weight: likewise, the mean weight of a group's lost people over that of the rest.
    """

    rows: Rows
    reference: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    file: str | None = None
    file_sha256: str | None = None
    encoding: str | None = None
    outcome_yes: tuple[str, ...] = ()
    outcome_no: tuple[str, ...] = ()
    decision_yes: tuple[str, ...] = ()
    score_bins: int | None = None
    lost: Mapping[str, Mapping[str | None, int]] = field(default_factory=dict)
    lost_in_period: Mapping[str, Mapping[str, Mapping[str | None, int]]] = field(default_factory=dict)
    lost_weight: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Reading(Origin):
    """The Tally, with its origin.

    cutoff: set whenever there is a `--threshold`.
    extreme_amount: for amounts, the lowest or the highest, whichever is farther from the median person's.
    cut_without: for a median or a top, the Reading in which the people in some cells play no part in setting it.
    """

    tally: Tally
    cutoff: Cutoff | None = None
    extreme_amount: float | None = None
    cut_without: Callable[[Array], "Reading"] | None = field(default=None, compare=False)


class Sampling(NamedTuple):
    """By row; each is None where it would change nothing.

    weight: scaled to a mean of about 1. cluster: a code from 0, or -1 for none.
    share: where people have several rows, how many people each row makes up, so that one person's add up to 1.
    person: with `share`, a code from 0, or -1 for none.
    """

    weight: Array | None = None
    cluster: Array | None = None
    share: Array | None = None
    person: Array | None = None

    def take(self, rows: Array) -> "Sampling":
        return Sampling(*(None if part is None else part[rows] for part in self))


@dataclass(frozen=True)
class CleanedFrame:
    """The audited people in memory, under the settings' names for the columns.

    labels: the groups and strata. answers: the outcome and decision as 1, 0 or UNKNOWN. numbers: NaN for a blank.
    count: the people in each row; None if each is one.
    sums: if an engine binned the amounts, each row's AMOUNT_SUMS, and its `least` amount.
    """

    origin: Origin
    labels: Mapping[str, "pd.Categorical"]
    answers: Mapping[str, Array]
    numbers: Mapping[str, Array]
    count: Array | None = None
    features: "pd.DataFrame | None" = None
    sums: Mapping[str, Array] | None = None
    sampling: Sampling = Sampling()  # noqa: RUF009 (a tuple)

    def probabilities(self, settings: Settings) -> dict[str, Probabilities]:
        return {
            name: Probabilities(tuple(self.numbers[title] for title in titles.values()))
            for name, titles in settings.probabilities.items()
        }

    def with_numbers(self, columns: Mapping[str, Array]) -> Self:
        """The same people with further columns, such as a model's predictions."""
        return replace(self, numbers={**self.numbers, **columns})

    def take(self, rows: Array) -> "CleanedFrame":
        """These rows in this order, each as one person."""
        parts = (
            {name: column[rows] for name, column in part.items()} for part in (self.labels, self.answers, self.numbers)
        )
        features = None if self.features is None else self.features.iloc[rows].reset_index(drop=True)
        return CleanedFrame(
            self.origin, next(parts), next(parts), next(parts), features=features, sampling=self.sampling.take(rows)
        )
