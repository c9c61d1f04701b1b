"""What reading a table hands to the analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fairreport.inputs.tally import Tally
from fairreport.results.source import Cutoff, Note, Rows


@dataclass(frozen=True)
class Reading:
    """
    reference: the user's `--reference` groups, spelled as in `tally.labels`.
    cutoff: set whenever there is a `--threshold`.
    file, file_sha256: a file's name without its folder, and the hash of its bytes; None for a frame.
    outcome_yes, outcome_no, decision_yes: the values in the data that were read as such.
    score_bins: how many bins an engine reduced the scores to; None when they are exact.
    extreme_amount: for amounts, the lowest or the highest, whichever is farther from the median person's.
    lost: for each group column, the people left out for a blank decision, score, amount or exposure, by group
        (None for no recorded group). It includes groups that lost everyone, and is empty if nobody was lost.
    """

    tally: Tally
    rows: Rows
    cutoff: Cutoff | None = None
    reference: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    file: str | None = None
    file_sha256: str | None = None
    encoding: str | None = None
    outcome_yes: tuple[str, ...] = ()
    outcome_no: tuple[str, ...] = ()
    decision_yes: tuple[str, ...] = ()
    score_bins: int | None = None
    extreme_amount: float | None = None
    lost: Mapping[str, Mapping[str | None, int]] = field(default_factory=dict)
