"""The round cut-offs and thetas that are tried, chosen once a study from how its scores are spread."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from fairreport.analysis.study import Study
from fairreport.inputs.tally.runs import SortedScores
from fairreport.stats import Array
from fairreport.stats.rounding import as_written, round_numbers_between

MOST_POINTS = 101
_TABLE_THETAS = (0.0, 0.05, 0.1, 0.15, 0.2)
# A cell with more distinct scores than this is summarised by as many, closer together in the tails.
_SKETCH = 512
_SKETCH_SHARES = 1 / (1 + np.exp(-np.linspace(-9, 9, _SKETCH)))


@dataclass(frozen=True)
class TrialValues:
    """The values to try. `sweep` is published; `search` is finer, most of all near today's. Both hold today's."""

    spacing: Literal["hundredths", "values", "quantiles"]
    probability: bool
    dtype: np.dtype
    sweep: Array
    search: Array
    thetas: Array

    @property
    def table_rows(self) -> list[int]:
        """The places in `thetas` of the reject option's table, whose fixed thetas suit probabilities only."""
        return np.flatnonzero(np.isin(self.thetas, _TABLE_THETAS) & self.probability).tolist()


def grid_of(study: Study) -> TrialValues:
    if "grid" not in study.memo:
        study.memo["grid"] = _build(study)
    return study.memo["grid"]


def band(cutoff: float, theta: float) -> tuple[float, float]:
    """cutoff ± theta in decimal, since 0.3 - 0.1 is under 0.2 in floating point."""
    middle, reach = Decimal(str(cutoff)), Decimal(str(theta))
    return float(middle - reach), float(middle + reach)


def _build(study: Study) -> TrialValues:
    runs = study.tally.scores
    long = [_sketch(runs[cell].by_head) for cell in np.flatnonzero(runs.lengths > _SKETCH).tolist()]
    short = study.tally.pooled(runs.lengths <= _SKETCH).by_head
    scores = SortedScores.merge([SortedScores(short.values, short.weights), *long])
    values, cutoff = scores.values, study.cutoff
    today = [] if cutoff is None else [cutoff.value, *cutoff.by_group.values()]
    probability = bool(values[0] >= 0 and values[-1] <= 1 and len(values) > 2)
    lower_quartile, upper_quartile = scores.quantiles([0.25, 0.75])
    # Values that few people share are those people's own data, so they are never published as they are.
    repeated = 5 * len(values) <= scores.total
    exact = as_written(values) if repeated and len(values) <= 3 * MOST_POINTS else None

    steps = min(100, max(2, int(scores.total // study.settings.min_group)))
    spacing: Literal["hundredths", "values", "quantiles"]
    if probability and upper_quartile - lower_quartile >= 0.1 and (exact is None or len(exact) > 30):
        spacing, sweep = "hundredths", np.arange(101) / 100
    elif exact is not None and len(exact) <= MOST_POINTS:
        spacing, sweep = "values", _common_values(exact, scores.people >= study.settings.min_group)
    else:
        spacing, sweep = "quantiles", _rounded(scores.quantiles(np.arange(0.5, steps) / steps))
    sweep = _including(sweep, today, values.dtype)

    selected = study.tally.count[study.tally.decision == 1].sum()
    odds = (selected + 1) / (study.tally.count.sum() - selected + 1)
    odds_below = odds if cutoff is not None and cutoff.positive_when in ("at-most", "below") else 1 / odds
    near = 1 / (1 + np.exp(-np.linspace(-2.5, 2.5, 200)) / odds_below)
    fine = sweep if spacing == "values" else _rounded(scores.quantiles(near))
    search = np.unique(np.concatenate([sweep, fine, today]))
    thetas = np.zeros(1) if cutoff is None else _thetas(scores, sweep, spacing, probability, cutoff.value)
    return TrialValues(spacing, probability, values.dtype, sweep, search, thetas)


def _common_values(values: Array, common: Array) -> Array:
    """Each point of a short scale of whole numbers. Otherwise a value that few people have gives way to a round cut."""
    if (values % 1 == 0).all() and values[-1] - values[0] < MOST_POINTS and not common.all():
        return np.arange(values[0], values[-1] + 1)
    cuts = [
        value if is_common else _between(lower, value)
        for lower, value, is_common in zip(values, values[1:], common[1:], strict=False)
    ]
    return np.array([*values[:1][common[:1]], *cuts])


def _between(low: float, high: float) -> float:
    return next((value for value in round_numbers_between(float(low), float(high)) if low < value < high), high)


def _sketch(run: SortedScores) -> SortedScores:
    """The run at a bounded size, with its lowest and highest scores, so that pooling needs no sort of the rows."""
    last = len(run.values) - 1
    places = np.unique(np.concatenate(([0, last], (_SKETCH_SHARES * last).astype(np.intp))))
    return SortedScores(run.values[places], np.diff(run.before(places + 1), prepend=0))


def _rounded(quantiles: Array) -> Array:
    """Each with as few digits as tell it from its neighbours."""
    distinct = np.unique(quantiles).astype(float)
    steps = np.gradient(distinct) if len(distinct) > 1 else np.abs(distinct) / 100 + (distinct == 0)
    digits = np.ceil(-np.log10(steps) - 1e-6).astype(int)
    return np.unique([round(value, n) + 0.0 for value, n in zip(distinct.tolist(), digits.tolist(), strict=True)])


def _including(cutoffs: Array, wanted: list[float], dtype: np.dtype) -> Array:
    """Add today's cut-offs, and drop their nearest neighbours if that makes too many."""
    kept = np.array(list(dict.fromkeys(wanted))[: MOST_POINTS // 2])
    if not len(kept):
        return cutoffs
    others = cutoffs[~np.isin(cutoffs.astype(dtype), kept.astype(dtype))]
    farthest_first = np.argsort(-np.abs(others[:, None] - kept).min(axis=1), kind="stable")
    return np.union1d(others[farthest_first[: MOST_POINTS - len(kept)]], kept)


def _thetas(scores: SortedScores, sweep: Array, spacing: str, probability: bool, cutoff: float) -> Array:
    if spacing == "hundredths":
        return np.arange(101) / 500
    if spacing == "values":
        thetas = np.unique([0.0, *(abs(band(value, cutoff)[0]) for value in sweep.tolist())])
    else:
        low, high = scores.quantiles([0.1, 0.9]).tolist()
        reach = max(high - cutoff, cutoff - low) or 1.0
        power = int(np.floor(np.log10(reach / 100)))
        step = next(size for size in (1, 2, 5, 10) if size * 10.0**power >= reach / 100)
        thetas = np.array([float(f"{place * step}e{power}") for place in range(MOST_POINTS)])
        thetas = thetas[thetas <= reach]
    table = _TABLE_THETAS if probability else ()
    return np.union1d(thetas[: MOST_POINTS - len(table)], table)
