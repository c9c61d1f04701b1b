"""The gap among people who are alike in the `--control` columns.

It is in the selection rate, or the mean amount. A gap is group minus against, as a share (0.1 is 10 points) or in
money. Both findings have the figures raw_gap, adjusted_gap, value and against_value (adjusted),
and affected (people, or for amounts a total).

`adjusted_gap`: the adjusted gap is real, and is outside the limit, near it or notable.
    Also: verdict, shortfall and p_value.
`explained_gap`: the controls account for half or more of a real raw gap, whose `worse_off` this has. Also: explained
    (its share, up to 1), and gone: what is left is shown to be within the limit, or is real and reversed.
"""

from typing import ClassVar

from fairreport.results.features import FeatureNote
from fairreport.results.strata import GapPattern
from fairreport.results.tables import Estimate, Judgement
from fairreport.settings import Criterion
from fairreport.settings.base import Frozen


class Driver(Frozen):
    """A control, and the part of the raw gap that comes from the two groups' difference in it."""

    name: str
    amount: float


class AdjustedGap(Frozen):
    """One group against another. Where no fit can tell them apart, `adjusted` has only a reason.

    adjusted: `value` minus `against_value`, which are everyone's rate or mean if treated as each group is.
    odds_ratio: of a positive decision, for decisions.
    drivers: one for each control, largest first. They add up to `raw` minus `adjusted`.
    explained, pattern: as in a StratifiedGap, except that only a real gap "reverses".
    """

    group: str
    against: str
    raw: Estimate
    adjusted: Estimate
    judgement: Judgement
    value: float | None = None
    against_value: float | None = None
    odds_ratio: Estimate | None = None
    drivers: tuple[Driver, ...] = ()
    explained: float | None = None
    pattern: GapPattern = "unclear"

    criterion: ClassVar[Criterion] = "demographic_parity"

    @property
    def controls_too_close(self) -> bool:
        """Whether it has no estimate because the controls follow the groups or the decisions."""
        return self.adjusted.reason in ("controls_give_group", "few_alike", "controls_give_decisions")


class Adjustment(Frozen):
    """How the controls entered an attribute's fit.

    categories: those that were taken as categories. The rest are straight lines.
    dropped: those that took no part. notes: what was done to keep the others.
    lopsided: numbers in which a few far-off values outweigh the others.
    separated: some people's decision follows from the controls, so the drivers rest on least squares.
    """

    categories: tuple[str, ...] = ()
    dropped: tuple[FeatureNote, ...] = ()
    notes: tuple[FeatureNote, ...] = ()
    lopsided: tuple[str, ...] = ()
    separated: bool = False
