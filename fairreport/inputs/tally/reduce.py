"""A cleaned frame, reduced by one group-by to the Reading that an audit starts from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairreport.inputs.arrays import Combinations
from fairreport.inputs.reading import CleanedFrame, Reading
from fairreport.inputs.sampling import shares_of
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally import UNKNOWN, Tally
from fairreport.inputs.tally.amounts import find_extreme, sums_of_bins, sums_of_rows
from fairreport.inputs.tally.cutoffs import decide, resolve_cutoff
from fairreport.inputs.tally.expected import expected_of
from fairreport.inputs.tally.rows import PersonRows
from fairreport.inputs.tally.runs import Runs, SortedScores, are_few
from fairreport.settings import Settings
from fairreport.stats import Array


def reduce(frame: CleanedFrame, settings: Settings, ranked: Array | None = None) -> Reading:
    """The settings say which of the frame's columns are audited. `ranked` picks the rows that set a median or a top."""
    probabilities = frame.probabilities(settings)
    for name, one in probabilities.items():
        places = one.disclosure_codes(frame.count if frame.sampling.share is None else frame.sampling.share)
        sets = pd.Categorical.from_codes(places, [*settings.probabilities[name], ""], validate=False)
        frame = replace(frame, labels={**frame.labels, name: sets})
    people, size = frame.count, len(frame.labels[settings.groups[0]])
    named = {"x": settings.amount, "y": settings.amount and settings.outcome, "w": settings.exposure}
    amounts = {letter: frame.numbers[name].astype(np.float64, copy=False) for letter, name in named.items() if name}
    values = frame.numbers[settings.score] if settings.score else amounts.get("x")

    weight, cluster, share, person = frame.sampling
    mass = weight if weight is None or people is None else weight * people

    cutoff = resolve_cutoff(frame, settings, ranked)
    if recorded := settings.decision or settings.positives:
        decision = frame.answers[recorded]
    else:
        decision = decide(cutoff, values, frame.labels) if cutoff and values is not None else np.zeros(size, np.int8)
    if "y" in amounts:
        outcome = np.where(np.isnan(amounts["y"]), np.int8(UNKNOWN), np.int8(1))
    else:
        outcome = frame.answers[settings.outcome] if settings.outcome else np.full(size, UNKNOWN, np.int8)

    expected_from = None
    if settings.is_risk and values is not None:
        amounts["x"], expected_from = expected_of(values, outcome, people if mass is None else mass, settings)
        amounts["y"] = np.where(outcome == UNKNOWN, np.nan, outcome)
    elif settings.is_score_alone and values is not None:
        amounts["x"] = values.astype(np.float64, copy=False)

    # Codes start at UNKNOWN, which is -1.
    keys = [*(column.codes for column in frame.labels.values()), outcome, decision]
    cells = Combinations([key + 1 for key in keys], [*(len(one.categories) + 1 for one in frame.labels.values()), 3, 3])
    *codes, outcomes, decisions = (part - 1 for part in cells.codes)
    runs = sums = rows = extreme = None
    if values is not None:
        order = cells.order()
        runs = _runs(values, (people, mass, share), order, cells.sizes)
    if amounts:
        extreme = find_extreme(amounts["x"] if frame.sums is None else frame.sums["least"], people)
        # A sampling weight enters every sum just as an exposure does.
        weighted = {} if weight is None else {"w": weight * amounts.get("w", 1)}
        if frame.sums is None or people is None:
            sums = sums_of_rows(cells, order, amounts | weighted, people, extreme)
        else:
            sums = sums_of_bins(cells, frame.sums, people, extreme)
    if frame.features is not None or weight is not None or cluster is not None or probabilities:
        measured = amounts.get("x"), amounts.get("y"), amounts.get("w"), values if settings.score else None
        rows = PersonRows(cells.of_row.astype(np.intp), frame.features, people, *measured, weight, cluster)
        rows = replace(rows, share=share, person=person, probabilities=probabilities)
    tally = Tally(
        labels={name: tuple(column.categories.tolist()) for name, column in frame.labels.items()},
        codes=dict(zip(frame.labels, codes, strict=True)),
        outcome=outcomes,
        decision=decisions,
        count=cells.sizes if people is None else cells.total(people).astype(np.int64),
        runs=runs,
        sums=sums,
        rows=rows,
        expected_from=expected_from,
        mass=None if mass is None else cells.total(mass),
        heads=None if share is None else cells.total(share),
        period_heads=None
        if person is None or not settings.period
        else cells.total(_period_shares(frame, person, settings)),
    )
    reading = Reading(tally=tally, cutoff=cutoff, extreme_amount=extreme, **vars(frame.origin))
    if cutoff is None or not isinstance(settings.threshold, str) or ranked is not None:
        return reading
    return replace(reading, cut_without=lambda aside: reduce(frame, settings, ~aside[cells.of_row]))


def _period_shares(frame: CleanedFrame, person: Array, settings: Settings) -> Array:
    """How much of a person each row is, if a person counts once in each period."""
    periods = frame.labels[str(settings.period)]
    both = pd.factorize(person * np.int64(len(periods.categories) + 1) + periods.codes + 1)[0]
    return shares_of(np.where(person < 0, -1, both), frame.count)


def _runs(values: Array, people: Sequence[Array | None], order: Array, sizes: Array) -> Runs:
    """Each cell's values in order, without NaN. `people` has the rows' counts, mass and heads."""
    starts, is_plain = np.append(0, np.cumsum(sizes)), all(one is None for one in people)
    rows, rising = order if is_plain else order.copy(), np.empty(len(order), values.dtype)

    def sort(cells: Array) -> None:
        for own in (slice(*starts[cell : cell + 2]) for cell in cells):
            # -0.0 becomes 0.0, so that row order cannot pick between them.
            np.add(values[rows[own]], 0, out=rising[own])
            if is_plain:
                rising[own].sort()
            else:
                places = np.argsort(rising[own])
                rising[own], rows[own] = rising[own][places], rows[own][places]

    if are_few(len(sizes), len(values)):
        in_threads(sort, [np.arange(first, len(sizes), 4) for first in range(4)], len(values))
    else:
        rank = np.empty(len(order), np.int64)
        rank[np.argsort(values[order])] = np.arange(len(order))
        rows = order[np.argsort(np.repeat(np.arange(len(sizes)) * len(order), sizes) + rank)]
        rising = values[rows] + 0
    runs = Runs(SortedScores(rising, *(None if one is None else one[rows] for one in people)), starts)
    if np.isnan(rising[starts[1:] - 1]).any():
        runs = runs.where(~np.isnan(rising))
    return Runs.of_sorted(runs.flat, runs.starts)
