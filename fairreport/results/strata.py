"""The comparison repeated inside each value of a `--within` column.

Findings, each with `group`, `against` and `criterion` as on the pooled gap. A gap is group minus against, as a share
(0.1 is 10 points) or in money. All have these figures: column, raw_gap, standardised_gap (None if no level holds
both groups), affected (people, or for amounts a total).

`gap_within_strata`: the standardised gap is real, and is outside the limit or notable (`verdict` says which), where
    the raw gap is not. Also: value and against_value (standardised), and shortfall.
`reversal`: a real gap points the other way within the levels. `worse_off` is the side worse off in the raw gap. Also:
    value, against_value (standardised), rate_ratio (Mantel-Haenszel; None for amounts), and reversed_gap_is_real:
    false when the gap within levels may be 0.
`small_levels_gap`: the levels that are too small to judge are together outside the limit. It has only `column`,
    and no `worse_off` if those levels hold under `min_group` people of either group.
`stratum_gap`, by the figure `kind`:
    "explained": the groups' different mix of levels accounts for half or more of a real gap. Also: value,
        against_value, rate_ratio, as above, and explained (the share of the raw gap, from 0.5 to 1).
    "concentrated": a real gap is outside the limit in one level, and under half as wide in the others together.
    "only_in_level": a level is outside the limit, though the pooled comparison is not, or points the other way.
    These two also have: level, value and against_value (in that level), level_gap, other_levels_gap (may be None),
        levels_outside (how many levels are outside the limit on this side), p_value. `worse_off` is for that level.
"""

from typing import Literal

from pydantic import Field

from fairreport.results.scores import Distribution
from fairreport.results.tables import Estimate, GroupTable, Judgement
from fairreport.settings import Criterion
from fairreport.settings.base import Frozen

# With less of either group in levels that hold both, the standardised gap describes other people than the raw one.
ENOUGH_COVERAGE = 0.75

GapPattern = Literal["reverses", "explained", "remains", "appears", "none", "unclear"]


class Level(GroupTable):
    """One value of the column. A group with nobody here is listed as suppressed.

    comparisons: only those of two groups that are shown, and any other that is outside the limit.
    distributions: on the attribute's `scores.bins`, for groups with five times `min_group` people here. Their counts
        are rounded to multiples of `min_group`.
    """

    distributions: tuple[Distribution, ...] = ()


class Mix(Frozen):
    """The share of a group's people in each of `levels`: None where the cell is hidden, small or empty.

    rest: the share in hidden cells, in unlisted levels or with no value, so that the whole adds up to 1.
    """

    group: str
    shares: tuple[float | None, ...]
    rest: float


class MantelHaenszel(Frozen):
    """Group over against, pooled over the levels.

    observed, expected: the group's hits, and those expected if the two groups had one rate in each level.
    z, p_value: the Cochran-Mantel-Haenszel test that the odds ratio is 1, not corrected.
    breslow_day: the statistic for one odds ratio in every level, on `degrees_of_freedom`. A `breslow_day_p_value`
        under 5% says that the levels differ, so that no one pooled figure describes them. None with a single level,
        or if over a fifth of the expected counts are under 5.
    """

    rate_ratio: Estimate
    odds_ratio: Estimate
    observed: float | None = None
    expected: float | None = None
    z: float | None = None
    p_value: float | None = None
    breslow_day: float | None = None
    degrees_of_freedom: int | None = None
    breslow_day_p_value: float | None = None


class LevelGap(Frozen):
    """The level that stands out, as in a `stratum_gap` finding. `others` is the other levels' standardised gap."""

    kind: Literal["concentrated", "only_in_level"]
    level: str
    value: float
    against_value: float
    others: float | None
    levels_outside: int
    p_value: float
    affected: float


class StratifiedGap(Frozen):
    """One group against another on one criterion, with the mix of levels held equal.

    against: the reference, or the other side of another pair.
    raw: group minus against over everyone, as in the attribute's table. `raw_is_real` is that table's test.
    standardised: the same gap if both groups had the mix of the two together; `value` minus `against_value`.
        Every level that holds both takes part, however small; with none, it has only a reason. So has one
        that could be solved for a few hidden people, whose `judgement` keeps its verdict.
    judgement: the verdict on that standardised gap.
    coverage: the share of people in those levels, for the group with the lower share.
    explained: 1 - standardised / raw, for a real raw gap. Over 1 is a reversal; under 0 the mix hides part of the gap.
    pattern: "reverses"; "explained" (half or more); "remains" (a real gap within levels, on the raw gap's side);
        "appears" (a real gap within levels, and none in the raw figures); "none" (no real gap either way);
        "unclear" (too few people, or too little overlap, to say).
    mantel_haenszel: None for amounts, and where it could be solved for a few hidden people.
    worse_off_in_small_levels: who is, if the levels that are too small to judge are together outside the limit.
    outside_among_few: they are, but hold under `min_group` people of one group, so who is worse off is not told.
    """

    group: str
    against: str
    criterion: Criterion
    raw: Estimate
    raw_is_real: bool
    standardised: Estimate
    judgement: Judgement | None = None
    value: float | None = None
    against_value: float | None = None
    levels: int
    coverage: float
    explained: float | None = None
    pattern: GapPattern
    affected: float
    mantel_haenszel: MantelHaenszel | None = None
    standout: LevelGap | None = None
    worse_off_in_small_levels: str | None = None
    outside_among_few: bool = Field(False, exclude_if=lambda outside: not outside)


class Stratification(Frozen):
    """
    mix: one for each group that is not suppressed.
    gaps: for each decisive criterion, then for selection if that is not one.
    unlisted_levels: levels under `min_group` people are listed, wholly suppressed, unless there are very many, as
        with an id. Then they are only counted here.
    has_missing: some people have no value in the column. `unrecorded` is their table, if it can show two groups.
    """

    column: str
    levels: tuple[Level, ...]
    mix: tuple[Mix, ...] = ()
    gaps: tuple[StratifiedGap, ...] = ()
    unlisted_levels: int = 0
    has_missing: bool = False
    unrecorded: Level | None = None

    @property
    def tables(self) -> tuple[Level, ...]:
        return self.levels if self.unrecorded is None else (*self.levels, self.unrecorded)
