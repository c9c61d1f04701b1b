"""Score distributions, calibration and ROC curves.

Findings, each with `group`, `against` (the reference) and `worse_off`, and no criterion:

`abroca`: the score ranks the two groups differently. `worse_off` has the lower AUC. Figures:
    abroca, chance, auc, against_auc, p_value (corrected), and crossing: true when the curves cross, so that
    under half of the area shows in the AUCs.
`calibration`: at the same score, the outcome is more common in one group. `worse_off` is the group whose scores
overstate a harm or understate a benefit. Figures:
    value, against_value (the outcome rates at the same scores), difference, scores ("all", "low" or "high", as in
    CalibrationGap), p_value (corrected), affected (the group's people there, times the difference). If the pair's
    observed over expected is outside the limit too, also observed_expected and against_observed_expected.
`observed_expected`: the groups' observed over expected is outside the limit, and no other finding says so. Figures:
    value, against_value (the two ratios), complement (they are of those without the outcome), p_value, affected.
"""

from itertools import accumulate, pairwise
from typing import Literal

from fairreport.results.reasons import Reason
from fairreport.results.tables import Estimate, Judgement
from fairreport.settings.base import Frozen

# What gives a person's expected chance: the score itself, or everyone's outcome rate at the same score.
ExpectedFrom = Literal["score", "pooled"]


class Bins(Frozen):
    """The axis that an attribute's distributions share. Either `values` or `edges` is filled.

    values: each value of a coarse score, rising; a distribution has one share for each.
    edges: round numbers, rising; share i covers edges[i] up to, but not including, edges[i + 1]. The last bin
        includes its upper edge.
    open_below, open_above: the first (last) bin also holds everyone beyond it, so it reads "under edges[1]"
        ("edges[-2] and over").
    logarithmic: the edges grow by a near-constant factor, for a long right tail; draw them on a log scale.
    """

    values: tuple[float, ...] = ()
    edges: tuple[float, ...] = ()
    open_below: bool = False
    open_above: bool = False
    logarithmic: bool = False


class Histogram(Frozen):
    """`shares` of these `n` people in each bin, adding up to 1.

    widths: where bins were joined so that none holds just a few people, how many of them each share covers.
    mean: for a whole group only. It is not weighted by exposure.
    """

    n: int
    mean: float | None = None
    shares: tuple[float, ...]
    widths: tuple[int, ...] = ()

    @property
    def spans(self) -> list[tuple[int, int]]:
        """For each share, the place of its first bin and of the one after its last."""
        return list(pairwise(accumulate(self.widths or [1] * len(self.shares), initial=0)))


class Distribution(Frozen):
    """One group's scores or amounts. The two parts are None for amounts, or if either has too few known outcomes."""

    group: str
    everyone: Histogram
    with_outcome: Histogram | None = None
    without_outcome: Histogram | None = None

    @property
    def mean(self) -> float:
        assert self.everyone.mean is not None
        return self.everyone.mean


class MeanScore(Frozen):
    """`n` is the people who have a score."""

    group: str
    n: int
    mean: Estimate
    standard_deviation: float | None


class Band(Frozen):
    """Scores from `low` up to, but not including, `high`; None is unbounded. A single value has low = high."""

    low: float | None
    high: float | None


class CalibrationPoint(Frozen):
    """One group in one band. Under `min_group` people, `n` and `mean_score` are None and `rate` has only a reason.

    mean_score: where to plot the point, rounded.
    rate: the share with the outcome, with its Wilson interval.
    band: the point's own band, where the common ones would hold too few of this group.
    """

    n: int | None = None
    mean_score: float | None = None
    rate: Estimate
    band: Band | None = None


class GroupCalibration(Frozen):
    """`points` has one entry a band, or bands of their own. `brier`, the mean squared error, is for probabilities."""

    group: str
    points: tuple[CalibrationPoint, ...]
    brier: float | None = None


class CalibrationGap(Frozen):
    """A group's outcome rate beside the reference's, among people matched on narrow slices of the score.

    scores: "all"; or "low" or "high", the half of the scores with the clearer gap, when only a half shows one.
    value, against_value: the two rates, over the same mix of scores. `difference` is the first minus the second.
    n: the group's people who could be matched.
    p_value: corrected for every such comparison. `matters` says that the gap is real and large enough to report.
    """

    group: str
    scores: Literal["all", "low", "high"]
    n: int
    value: float
    against_value: float
    difference: Estimate
    p_value: float
    matters: bool


class Calibration(Frozen):
    """
    probability: the score reads as a chance, so the diagonal and the Brier score apply.
    inverted: low scores predict the outcome, as with a chance of default. The ideal line is then 1 - score.
    """

    probability: bool
    inverted: bool = False
    bands: tuple[Band, ...]
    groups: tuple[GroupCalibration, ...]
    gaps: tuple[CalibrationGap, ...] = ()


class ObservedExpected(Frozen):
    """One group's share with the outcome, the share that its scores expect, and the first over the second.

    judgement: of `ratio` against the reference's. For a score with no threshold it is the group's `predictive_parity`.
    complement: where most people have the outcome, the same judgement for those who do not, if that is outside.
    """

    group: str
    observed: float | None = None
    expected: float | None = None
    ratio: Estimate
    judgement: Judgement | None = None
    complement: Judgement | None = None

    @property
    def is_judged_on_complement(self) -> bool:
        """Whether only the figure for those without the outcome is outside, so that the verdict rests on it."""
        return self.complement is not None and not (self.judgement and self.judgement.verdict == "outside")

    @property
    def complement_ratio(self) -> float | None:
        """Observed over expected, of those without the outcome."""
        if self.observed is None or self.expected is None or self.expected >= 1:
            return None
        return (1 - self.observed) / (1 - self.expected)


class RocCurve(Frozen):
    """`tpr` at each of Roc.fpr; the top of the step where the curve is vertical, so tpr[0] may be above 0.

    It runs straight between the cut-offs at which the group may be counted. The AUC and ABROCA use every score.

    current_fpr, current_tpr: where today's decisions put the group.
    """

    group: str
    tpr: tuple[float, ...]
    current_fpr: float | None = None
    current_tpr: float | None = None


class Roc(Frozen):
    """Curves on one grid of false positive rates from 0 to 1, so that the area between any two can be shaded."""

    fpr: tuple[float, ...]
    curves: tuple[RocCurve, ...]


class AbrocaTest(Frozen):
    """The test of a Comparison's `abroca`. `p_value` is corrected; `matters`: real, and large enough to report."""

    group: str
    p_value: float
    matters: bool


class Scores(Frozen):
    """One single attribute's scores, or its amounts (then only `bins`, `distributions` and `too_small` are filled).

    Distributions, calibration and curves cover groups of five times `min_group`. Each AUC is in Group.auc, and
    each ABROCA and standardised difference in its Comparison.

    too_small: groups that are in the tables, but have too few people to draw.
    means: for every group that is not suppressed.
    observed_expected: for the same groups, if there are outcomes and the score is a probability or has no threshold.
    reason: why `calibration` and `roc` are None, for scores.
    """

    bins: Bins
    distributions: tuple[Distribution, ...]
    too_small: tuple[str, ...] = ()
    means: tuple[MeanScore, ...] = ()
    calibration: Calibration | None = None
    roc: Roc | None = None
    expected_from: ExpectedFrom | None = None
    observed_expected: tuple[ObservedExpected, ...] = ()
    abroca_tests: tuple[AbrocaTest, ...] = ()
    reason: Reason | None = None
