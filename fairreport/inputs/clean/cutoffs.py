"""Turn `--threshold` into a number, and scores into decisions."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.labels import Labels, resolve_name
from fairreport.results.source import Cutoff
from fairreport.settings import PositiveWhen, Settings
from fairreport.stats import Array

_MEETS = {"at-least": operator.ge, "above": operator.gt, "at-most": operator.le, "below": operator.lt}


def positive_when_of(settings: Settings) -> PositiveWhen:
    """The median is never positive itself, and a top share takes all of a tie."""
    is_high = settings.high_is_positive
    if settings.threshold == "median":
        return "above" if is_high else "below"
    if settings.top_share is not None:
        return "at-least" if is_high else "at-most"
    return settings.positive_when


def resolve_cutoff(settings: Settings, scores: Array, people: Array | None, labels: Mapping[str, Labels]) -> Cutoff:
    """`scores` holds no NaN."""
    when = positive_when_of(settings)
    if isinstance(settings.threshold, str):
        return Cutoff(value=_ranked_cutoff(settings.top_share, when, scores, people), positive_when=when)
    assert settings.threshold is not None
    attribute, by_group = None, {}
    for attribute, cutoffs in settings.thresholds.items():
        names = labels[attribute].names
        by_group = {resolve_name("[thresholds]", attribute, name, names): value for name, value in cutoffs.items()}
        if len(by_group) < len(cutoffs):
            raise InputError(f"[thresholds] names one group of {shown(attribute)} twice. Give it one cut-off.")
    _check_reach(settings, [settings.threshold, *by_group.values()], scores)
    by_group = dict(sorted(by_group.items()))
    return Cutoff(value=settings.threshold, positive_when=when, attribute=attribute, by_group=by_group)


def decide(cutoff: Cutoff, scores: Array, labels: Mapping[str, Labels]) -> Array:
    limit = _like(scores, cutoff.value)
    if cutoff.attribute is not None:
        groups = labels[cutoff.attribute]
        # The last entry serves people with no recorded group.
        limits = _like(scores, [*(cutoff.by_group.get(name, cutoff.value) for name in groups.names), cutoff.value])
        limit = limits[groups.lookup][groups.raw]
    return _MEETS[cutoff.positive_when](scores, limit).view(np.int8)


def _like(scores: Array, values: float | list[float]) -> Array:
    with np.errstate(over="ignore"):
        return np.array(values, scores.dtype)


def _check_reach(settings: Settings, cutoffs: list[float], scores: Array) -> None:
    low, high, limits = scores.min(), scores.max(), _like(scores, cutoffs)
    if (limits > high).all() or (limits < low).all():
        nobody = (limits[0] > high) == settings.high_is_positive
        raise InputError(
            f"{'No score reaches' if nobody else 'Every score passes'} --threshold {cutoffs[0]:g}: the scores in "
            f"{shown(settings.score)} run from {low:g} to {high:g}. Give a cut-off on that scale."
        )


def _ranked_cutoff(share: float | None, when: PositiveWhen, scores: Array, people: Array | None) -> float:
    total = len(scores) if people is None else int(people.sum())
    if share is None:
        ranks = [(total - 1) // 2, total // 2]
    else:
        # In fractions, since 0.07 * 100 is over 7 in floating point.
        wanted = math.ceil(Fraction(repr(share)) * total)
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
