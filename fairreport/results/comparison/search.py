"""What `alternatives` adds to a comparison: all that was tried, and how the few finalists did on fresh people."""

from typing import Any, Literal

from pydantic import Field

from fairreport.results.checks import CheckCode
from fairreport.results.source import Rows
from fairreport.results.tables import Estimate, Verdict
from fairreport.settings.alternatives import Alternatives, Parameter
from fairreport.settings.base import Frozen

CURRENT, ALL_INPUTS = "Current", "All inputs"
Bar = Literal["not_fitted", "volume", "blunt", "other_group", "unmeasured"]
Condition = Literal["narrower", "mixed", "other_group", "loss", "measured", "volume", "checks"]
Role = Literal["refit", "best", "safer", "costlier"]


class Trial(Frozen):
    """One fitted candidate, as measured on the people who are used for choosing.

    Many trials share those people, so the figures are coarse: counts are rounded to multiples of `min_group` first.

    ratio: of the comparison's focus pair. gap: theirs, as a multiple of the limit; None if it is unbounded.
        For estimated groups the ratio is the weighted one, and the gap is the wider of the two.
    barred: it could not be fitted; too many people tie at its cut-off to hold the volume; it keeps under three
        quarters of the current model's power to rank people; it widens another gap beyond the limit, in the
        attribute that it `harms`; or much of its cost would fall among people with no outcome.
    frontier: no other trial that is not barred has both a narrower gap and a smaller loss.
    model: its name among the comparison's models, if it is one.
    """

    learner: str
    parameters: dict[str, Parameter] = Field({})
    inputs: tuple[str, ...]
    ratio: float | None = None
    gap: float | None = None
    loss: float | None = None
    barred: Bar | None = None
    harms: str | None = None
    frontier: bool = False
    model: str | None = None


class Harm(Frozen):
    """A gap that a finalist puts outside the limit, or widens there. `group` is worse off in it, if that may be told.

    basis: the gap is over everyone; given the controls; with the mix of `column` held equal; in its `level`; among
        those with no value in it; or in its small levels together.
    """

    attribute: str
    group: str | None = None
    basis: Literal["overall", "controls", "within", "level", "no_level", "small_levels"] = "overall"
    column: str | None = None
    level: str | None = None


class Loser(Frozen):
    """A group that loses much under a finalist. `too_few`: the last part cannot settle whether its gap is within."""

    attribute: str
    group: str
    too_few: bool


class Finalist(Frozen):
    """A model against the current one, person by person, on the people who played no part in choosing it.

    role: the best is the one that was chosen. A safer one is tested only if the best lost too much or missed the
        volume. The costlier one shows what a narrower gap would take, and like a mere refit is never recommended.
    widening: the change in the focus pair's difference, as a distance from 0, with its `p_value`. For estimated
        groups it is the weighted estimate's, `regression_widening` is the other's, and the p-value is the greatest.
    mixed_widening: with each input's share of the change counted by whichever estimate is less favourable.
    skill: its AUC, accuracy or RMSE. `loss` is what it gives up, and is below 0 for a gain.
    untested: in the last part, those with no outcome who newly get the favourable decision. It is rounded to a
        multiple of `min_group`, and is 0 for fewer. None for amounts, or if every outcome is known.
    harms, losers: in the last part, or in the last two together.
    unmet: the conditions for a recommendation that it fails.
    """

    model: str
    role: Role
    widening: Estimate
    regression_widening: Estimate | None = None
    mixed_widening: Estimate | None = None
    p_value: float | None
    skill: float
    loss: Estimate
    untested: int | None = None
    harms: tuple[Harm, ...] = ()
    losers: tuple[Loser, ...] = ()
    unmet: tuple[Condition, ...] = ()


class Search(Frozen):
    """The record of one search. The comparison's audits cover only the last of the three `parts`.

    result: `no_gap` if the focus pair's gap in the first two parts could be chance. It is no all-clear.
        `unsettled` if none is recommended, though a finalist that was not the choice met every condition.
    parts: the rows that were used to fit, to choose and to report.
    rows, verdict, failed_checks: from an audit of the current model on everyone.
    gap_verdict: that audit's verdict on the focus pair.
    period: the settings' column of dates. That audit has it, and the search pools the periods.
    unknown_outcomes: the share of people with no outcome, to two decimals.
    favoured_only: outcomes are known only for people who get the favourable decision today.
    skill: the current model's `measure`, in the last part. `gap` is its gap in the second, as a Trial has it.
    telling: for each input, how well it alone tells the focus pair apart, as an AUC.
    screened: how many sets of inputs were tried by a quick approximation, before the most promising were fitted.
    """

    settings: Alternatives
    result: Literal["found", "unsettled", "none_found", "no_gap"]
    inputs: tuple[str, ...]
    learners: tuple[str, ...]
    parts: tuple[int, int, int]
    rows: Rows
    verdict: Verdict
    gap_verdict: Verdict | None = None
    period: str | None = None
    failed_checks: tuple[CheckCode, ...] = ()
    unknown_outcomes: float = 0
    favoured_only: bool = False
    measure: Literal["auc", "accuracy", "rmse"]
    skill: float
    gap: float | None
    telling: dict[str, float]
    screened: int
    trials: tuple[Trial, ...]
    finalists: tuple[Finalist, ...]


class Unstored(dict[str, Any]):
    """What a result holds in memory only. It plays no part in whether two results are equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unstored)
