"""Turn `--threshold` into a number, and scores into decisions."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import pandas as pd

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.labels import resolve_name
from fairreport.inputs.reading import CleanedFrame, Reading
from fairreport.results.source import Cutoff
from fairreport.settings import PositiveWhen, Settings
from fairreport.stats import Array
from fairreport.stats.rounding import round_numbers_between

_MEETS = {"at-least": operator.ge, "above": operator.gt, "at-most": operator.le, "below": operator.lt}


def positive_when_of(settings: Settings) -> PositiveWhen:
    """The median is never positive itself, and a top share takes all of a tie."""
    is_high = settings.high_is_positive
    if settings.threshold == "median":
        return "above" if is_high else "below"
    if settings.fixed_volume:
        return "at-least" if is_high else "at-most"
    return settings.positive_when


def resolve_cutoff(frame: CleanedFrame, settings: Settings, among: Array | None = None) -> Cutoff | None:
    """The threshold as a number, if there is one. A median or a top is that of the rows that `among` picks."""
    if settings.threshold is None or settings.score is None:
        return None
    when = positive_when_of(settings)
    if isinstance(settings.threshold, str):
        scored = ~np.isnan(frame.numbers[settings.score]) if settings.decision else slice(None)
        scored = scored if among is None else among & ~np.isnan(frame.numbers[settings.score])
        scores, people = frame.numbers[settings.score][scored], None if frame.count is None else frame.count[scored]
        if (weight := frame.sampling.weight) is None:
            exact = _ranked_cutoff(settings, when, scores, people)
        else:
            exact = _weighted_cutoff(
                settings.top_share, when, scores, weight[scored] * (1 if people is None else people)
            )
        people = people if frame.sampling.share is None else frame.sampling.share[scored]
        return Cutoff(value=_roundest(exact, when, scores, people, settings.min_group), positive_when=when)
    attribute, by_group = None, {}
    for attribute, cutoffs in settings.thresholds.items():
        names = frame.labels[attribute].categories.tolist()
        by_group = {resolve_name("[thresholds]", attribute, name, names): value for name, value in cutoffs.items()}
        if len(by_group) < len(cutoffs):
            raise InputError(f"[thresholds] names one group of {shown(attribute)} twice. Give it one cut-off.")
    by_group = dict(sorted(by_group.items()))
    return Cutoff(value=settings.threshold, positive_when=when, attribute=attribute, by_group=by_group)


def decide(cutoff: Cutoff, scores: Array, labels: Mapping[str, pd.Categorical]) -> Array:
    """Each score's decision, as 1 or 0."""
    limit = _like(scores, cutoff.value)
    if cutoff.attribute is not None:
        groups = labels[cutoff.attribute]
        # The last entry serves people with no recorded group.
        limits = _like(scores, [*(cutoff.by_group.get(name, cutoff.value) for name in groups.categories), cutoff.value])
        limit = limits[groups.codes]
    return _MEETS[cutoff.positive_when](scores, limit).view(np.int8)


def _like(scores: Array, values: float | list[float]) -> Array:
    with np.errstate(over="ignore"):
        return np.array(values, scores.dtype)


def check_reach(settings: Settings, reading: Reading) -> None:
    """A cut-off beyond all the scores is on another scale."""
    if reading.cutoff is None or isinstance(settings.threshold, str):
        return
    cutoffs = [reading.cutoff.value, *reading.cutoff.by_group.values()]
    scores = reading.tally.scores.ends
    low, high, limits = scores.min(), scores.max(), _like(scores, cutoffs)
    if (limits > high).all() or (limits < low).all():
        nobody = (limits[0] > high) == settings.high_is_positive
        raise InputError(
            f"{'No score reaches' if nobody else 'Every score passes'} --threshold {cutoffs[0]:g}: the scores in "
            f"{shown(settings.score)} run from {low:g} to {high:g}. Give a cut-off on that scale."
        )


def _ranked_cutoff(settings: Settings, when: PositiveWhen, scores: Array, people: Array | None) -> float:
    total = len(scores) if people is None else int(people.sum())
    if (settings.top_count or 0) >= total:
        raise InputError(
            f"--threshold {settings.threshold} takes everyone: only {total:,} of the people audited have a score in "
            f"{shown(settings.score)}. Give a smaller number, or check --where."
        )
    if not settings.fixed_volume:
        ranks = [(total - 1) // 2, total // 2]
    else:
        # In fractions, since 0.07 * 100 is over 7 in floating point.
        wanted = settings.top_count or math.ceil(Fraction(repr(settings.top_share)) * total)
        ranks = [total - wanted if when == "at-least" else wanted - 1] * 2
    if people is None:
        low, high = np.partition(scores, ranks)[ranks]
    else:
        order = np.argsort(scores)
        low, high = scores[order[np.searchsorted(np.cumsum(people[order]), ranks, side="right")]]
    middle = low / 2 + high / 2
    if not low < middle < high:
        middle = low if when == "above" else high
    # A float32 is given by its shortest digits, which read back as the same float32.
    return float(str(middle)) + 0.0


def _weighted_cutoff(share: float | None, when: PositiveWhen, scores: Array, mass: Array) -> float:
    """The score at which the weights, counted from the positive end or for a median from the other, reach the share."""
    order = np.argsort(-scores if when in ("at-least", "below") else scores)
    reached = np.cumsum(mass[order])
    return float(str(scores[order[np.searchsorted(reached, (share or 0.5) * reached[-1] * (1 - 1e-12))]])) + 0.0


def _roundest(cutoff: float, when: PositiveWhen, scores: Array, people: Array | None, fewest: int) -> float:
    """The roundest cut-off that gives the same decisions, and that is not the exact score of just a few people."""
    meets, tie_is_upper = _MEETS[when], when in ("at-least", "below")
    upper = (operator.ge if tie_is_upper else operator.gt)(scores, _like(scores, cutoff))
    below, above = np.where(upper, -np.inf, scores).max(), np.where(upper, scores, np.inf).min()
    ends, tied = _like(scores, [below, above]), above if tie_is_upper else below
    holders = np.count_nonzero(scores == tied) if people is None else people[scores == tied].sum()
    reach = abs(cutoff) / 10 or 0.1
    low, high = (float(str(end)) if np.isfinite(end) else cutoff + math.copysign(reach, end) for end in ends)
    if holders >= fewest and not np.isfinite(ends).all():
        return cutoff
    for value in round_numbers_between(low, high):
        limit = _like(scores, value)
        if (meets(ends, limit) == meets(ends, _like(scores, cutoff))).all() and (holders >= fewest or limit != tied):
            return value
    return cutoff
