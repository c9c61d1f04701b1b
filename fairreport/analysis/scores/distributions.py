"""Common round bins, and each group's distribution over them."""

import math
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

import numpy as np

from fairreport.analysis.scores.parts import ScoresByOutcome, mean_of, people_between, sketch
from fairreport.analysis.study.disclosure.curves import spaced
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.scores import Bins, Distribution, Histogram
from fairreport.stats import Array
from fairreport.stats.rounding import as_written, roundness, significant

_MOST_BINS = 40
_TENTHS_OF_A_DECADE = ("1", "1.25", "1.6", "2", "2.5", "3.2", "4", "5", "6.3", "8")


def range_of(groups: Iterable[ScoresByOutcome]) -> tuple[float, float]:
    ends = as_written(np.concatenate([run.values[[0, -1]] for parts in groups for run in parts if len(run.values)]))
    return float(ends.min()), float(ends.max())


def choose_bins(groups: Collection[ScoresByOutcome], min_group: int) -> Bins:
    runs = [run for parts in groups for run in parts]
    pooled, (lowest, highest) = sketch(runs), range_of(groups)
    # In a sketch of a long run, one person's score stands for many.
    if max(len(run.values) for run in runs) <= _MOST_BINS and (values := _coarse_values(pooled, min_group)):
        return Bins(values=values)
    # The range leaves out the most extreme people, so that it points at nobody and one outlier cannot squash the rest.
    tail = min(max(0.005, min_group / pooled.total), 0.1)
    low, lower, median, upper, high = as_written(pooled.quantiles([tail, 0.25, 0.5, 0.75, 1 - tail])).tolist()
    logarithmic = lower > 0 and high > 15 * median
    if logarithmic:
        edges = _growing_edges(max(low, lower / 100), high)
    elif 0 <= lowest <= highest <= 1 and high - low > 0.5:
        edges = [step / 20 for step in range(21)]
    else:
        fence = 8 * (upper - lower) or math.inf
        whole = bool((pooled.values == np.round(pooled.values)).all())
        edges = _even_edges(max(low, lower - fence), min(high, upper + fence), whole)
    return Bins(
        edges=tuple(edges), open_below=lowest < edges[0], open_above=highest > edges[-1], logarithmic=logarithmic
    )


def _coarse_values(pooled: SortedScores, min_group: int) -> tuple[float, ...]:
    """Every point of a short scale; or the few values that there are, if none belongs to just a few people."""
    if len(pooled.values) > _MOST_BINS:
        return ()
    values = as_written(pooled.values)
    if (pooled.people >= min_group).all():
        rounded = tuple(significant(value, 6) for value in values.tolist())
        if len(set(rounded)) == len(rounded):
            return rounded
    for parts in (1, 2, 10, 20):
        points = np.round(values * parts)
        if (points / parts == values).all() and points[-1] - points[0] < _MOST_BINS:
            return tuple((np.arange(points[0], points[-1] + 1) / parts).tolist())
    return ()


def _even_edges(low: float, high: float, whole: bool) -> list[float]:
    span = max(high - low, 1e-9 * abs(high)) if high > low else abs(high) or 1.0
    unit = Decimal(1).scaleb(Decimal(span / _MOST_BINS).adjusted())
    steps = [unit * Decimal(size) for size in ("1", "2", "2.5", "5", "10", "20")]
    steps = [step for step in steps if not whole or step % 1 == 0] or [Decimal(1)]
    for step in steps:
        first, last = math.floor(Decimal(repr(low)) / step), math.floor(Decimal(repr(low + span)) / step) + 1
        if last - first <= _MOST_BINS:
            break
    return [float(place * step) for place in range(first, last + 1)]


def _growing_edges(low: float, high: float) -> list[float]:
    first, last = math.floor(10 * math.log10(low)), math.ceil(10 * math.log10(high))
    stride = math.ceil((last - first) / (_MOST_BINS - 2))
    places = range(first - first % stride, last + stride, stride)
    return [float(f"{_TENTHS_OF_A_DECADE[place % 10]}e{place // 10}") for place in places]


def cuts_of(bins: Bins) -> Array:
    values = np.array(bins.values)
    return (values[1:] + values[:-1]) / 2 if bins.values else np.array(bins.edges[1:-1])


def distribution(
    name: str, parts: ScoresByOutcome, bins: Bins, edges: Array, by_outcome: bool, min_group: int
) -> Distribution:
    """Bins are joined where the cut between them is not among the `edges` that may be shown."""
    cuts = cuts_of(bins)
    allowed = np.isin(cuts.astype(edges.dtype), edges)
    # A part with few people could be had by subtracting the others from everyone.
    no_heads, yes_heads, unknown_heads = (run.by_head.total for run in parts)
    is_split = by_outcome and min(no_heads, yes_heads, unknown_heads or min_group) >= min_group
    yes, no = (
        _histogram(*_joined([run], cuts, allowed, min_group), run.total) if is_split else None
        for run in (parts.yes, parts.no)
    )
    everyone = _histogram(*_joined(parts, cuts, allowed, min_group), parts.total, mean_of(parts))
    return Distribution(group=name, everyone=everyone, with_outcome=yes, without_outcome=no)


def rounded_distribution(name: str, parts: ScoresByOutcome, bins: Bins, min_group: int) -> Distribution:
    """Counted in multiples of `min_group`, so that levels cannot be subtracted from their group to leave a few."""
    cuts, people = cuts_of(bins), parts.heads
    last, below = _joined(parts, cuts, np.ones(len(cuts), bool), min_group)
    is_inner, below = below < below[-1], below * people / below[-1]
    rounded = np.minimum((below + min_group // 2) // min_group, people // min_group - 1) * min_group
    everyone = _histogram(last, np.where(is_inner, rounded, people), parts.total, mean_of(parts))
    return Distribution(group=name, everyone=everyone)


def _joined(runs: Sequence[SortedScores], cuts: Array, allowed: Array, min_group: int) -> tuple[Array, Array]:
    """The last bin of each span that holds nobody or enough people, and the weight up to its end."""
    heads, below = (
        np.cumsum(np.sum([people_between(run, cuts) for run in view], axis=0))
        for view in ([run.by_head for run in runs], [run.weighted for run in runs])
    )
    places = sorted(np.flatnonzero(allowed).tolist(), key=lambda place: -roundness(float(cuts[place])))
    kept = np.compress(spaced(heads[places].tolist(), [0, heads[-1].item()], min_group), places)
    last = np.append(np.sort(kept), len(cuts)).astype(int)
    return last, below[last]


def _histogram(last: Array, below: Array, n: int, mean: float | None = None) -> Histogram:
    shares, widths = np.round(np.diff(below, prepend=0) / below[-1], 6), np.diff(last, prepend=-1)
    return Histogram(n=n, mean=mean, shares=shares.tolist(), widths=widths.tolist() if widths.max() > 1 else ())
