"""Each group's mean score, and the standardised difference of two."""

import math
from typing import NamedTuple, Self

from fairreport.analysis.scores.parts import ScoresByOutcome, mean_of, squares_about
from fairreport.results.scores import MeanScore
from fairreport.results.tables import Estimate
from fairreport.stats.pooling import normal_interval
from fairreport.stats.sampling import student_over_normal


class ScoreMoments(NamedTuple):
    """The mean and spread of some scores. `squares` is the sum of squared distances from the mean.

    sampled: the mean's variance under weights or clusters.
    """

    n: int
    mean: float
    squares: float
    sampled: float | None = None

    @classmethod
    def of(cls, parts: ScoresByOutcome, sampled: float | None) -> Self:
        mean, mass = mean_of(parts), sum(run.weighted.total for run in parts)
        return cls(parts.total, mean, sum(squares_about(run, mean) for run in parts) * (parts.total / mass), sampled)

    @property
    def variance_of_mean(self) -> float:
        return self.squares / (self.n - 1) / self.n if self.sampled is None else self.sampled

    def described(self, name: str) -> MeanScore:
        if self.n < 2:
            return MeanScore(group=name, n=self.n, mean=Estimate(value=self.mean), standard_deviation=None)
        mean = Estimate.of(
            normal_interval(self.mean, self.variance_of_mean * float(student_over_normal(self.n - 1)) ** 2)
        )
        return MeanScore(group=name, n=self.n, mean=mean, standard_deviation=math.sqrt(self.squares / (self.n - 1)))


def standardised_difference(one: ScoreMoments | None, other: ScoreMoments | None) -> Estimate:
    """The difference of means over the pooled standard deviation (Cohen's d)."""
    if one is None or other is None or min(one.n, other.n) < 2:
        return Estimate(reason="too_few_scores")
    freedom = one.n + other.n - 2
    pooled = math.sqrt((one.squares + other.squares) / freedom)
    if not pooled > 1e-12 * max(abs(one.mean), abs(other.mean)):
        return Estimate(reason="constant_scores")
    d = (one.mean - other.mean) / pooled
    variance = (one.variance_of_mean + other.variance_of_mean) / pooled**2 + d**2 / (2 * freedom)
    return Estimate.of(normal_interval(d, variance))
