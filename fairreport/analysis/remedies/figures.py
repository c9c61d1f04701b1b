"""From counts under a rule to the figures that an Audit holds."""

import math
from typing import Any

import numpy as np

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.remedies.constraints import Constraints, gain_and_loss, rate_of, shown_groups, worth_of
from fairreport.analysis.remedies.cutoff_counts import regrouped
from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import filled, fraction
from fairreport.analysis.study.grouping import Grouping
from fairreport.analysis.tables import table_of
from fairreport.results.remedies import GroupFigures, Series
from fairreport.results.tables import CRITERIA, RATE_OF
from fairreport.settings import Criterion
from fairreport.stats import Array
from fairreport.stats.intervals import divide, finite


def series(values: Array, shown: Array) -> Series:
    """Six decimals are more than any chart shows, and keep audit.json small."""
    values = np.where(shown, np.round(values, 6), np.nan)
    return tuple(value if math.isfinite(value) else None for value in values.tolist())


def contrasts(counts: Array, other: Array, shown: Array) -> dict[str, dict[Criterion, Series]]:
    """The `ratios` and `differences` of two groups' counts, for each criterion that both have somewhere."""
    pairs = {name: (rate_of(counts, RATE_OF[name]), rate_of(other, RATE_OF[name])) for name in CRITERIA}
    pairs = {name: (one, two) for name, (one, two) in pairs.items() if np.isfinite(one - two).any()}
    return {
        "ratios": {name: series(divide(one, two), shown) for name, (one, two) in pairs.items()},
        "differences": {name: series(one - two, shown) for name, (one, two) in pairs.items()},
    }


def figures_of(constraints: Constraints, grouping: Grouping, counts: Array, heads: Array) -> dict[str, Any]:
    """The keywords of Figures, from counts that are groups × columns. Its numbers of people come from `heads`."""
    harm, shown, spread = constraints.study.settings.harm, shown_groups(grouping), constraints.spread(counts)
    selected, people = fraction(counts, "selection_rate")
    counted = np.rint([*fraction(heads, "selection_rate"), *gain_and_loss(heads, harm)])
    whole = dict(zip(("selected", "n", "gain", "lose"), counted, strict=True))
    rates = {criterion: rate_of(counts, RATE_OF[criterion]) for criterion in CRITERIA}
    total = filled(counts)[shown].sum(axis=0)
    return {name: int(by_group[shown].sum()) for name, by_group in whole.items()} | {
        "selection_rate": float(selected[shown].sum() / people[shown].sum()),
        "accuracy": finite(rate_of(total, "accuracy")),
        "cost": float(constraints.cost(total) / people[shown].sum()),
        "gap": finite(spread.gap),
        "ratio": finite(spread.ratio),
        "in_tolerance": bool(spread.in_tolerance),
        "groups": tuple(
            GroupFigures(
                name=grouping.names[group],
                rates={criterion: finite(by_group[group]) for criterion, by_group in rates.items()},
                **{name: int(by_group[group]) for name, by_group in whole.items()},
            )
            for group in np.flatnonzero(shown)
        ),
    }


def judge_under(study: Study, grouping: Grouping, counts: Array) -> PairJudge:
    """The judge that an audit of these counts would use."""
    judge = table_of(study, regrouped(grouping, counts * worth_of(study, grouping)[:, None])).judge
    assert judge is not None
    return judge
