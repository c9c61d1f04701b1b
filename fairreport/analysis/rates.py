"""Each group's counts, rates and impact ratio."""

import numpy as np

from fairreport.analysis.counts import KNOWN, RATES, assessable, favourable, fraction
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.impact import below_four_fifths, benchmark_of
from fairreport.analysis.intervals import koopman, wilson
from fairreport.analysis.study import Study
from fairreport.inputs.tally import Array
from fairreport.results.tables import Confusion, Estimate, Group, RateName, Rates

SUPPRESSED = "too few people to show"
NO_OUTCOME = "no outcome was supplied"
_NOBODY: dict[RateName, str] = {
    "base_rate": "no outcome is known",
    "selection_rate": "nobody is in the group",
    "tpr": "nobody had the positive outcome",
    "fnr": "nobody had the positive outcome",
    "fpr": "nobody had the negative outcome",
    "ppv": "nobody got the positive decision",
    "npv": "nobody got the negative decision",
    "accuracy": "no outcome is known",
}


def open_fraction(study: Study, counts: Array, suppressed: Array, rate: RateName) -> tuple[Array, Array]:
    """A rate's numerator and denominator by group, both 0 wherever it may not be shown or cannot be assessed."""
    is_open = assessable(counts, rate, study.outcomes)
    if not (study.shows_small_groups and rate == "selection_rate"):
        is_open = is_open & ~suppressed
    hits, people = fraction(counts, rate)
    return hits * is_open, people * is_open


def why_undefined(study: Study, counts: Array, suppressed: bool, rate: RateName) -> str:
    """The reason to give if this one group's rate is undefined."""
    if suppressed and not (study.shows_small_groups and rate == "selection_rate"):
        return SUPPRESSED
    if assessable(counts, rate, study.outcomes):
        return _NOBODY[rate]
    return "too few outcomes are known" if study.settings.outcome else NO_OUTCOME


def describe_groups(study: Study, grouping: Grouping) -> tuple[tuple[Group, ...], str | None]:
    """The groups, and the name of the one that sets the benchmark for impact ratios."""
    counts, names = grouping.counts, grouping.names
    favoured, people = favourable(counts, study.settings.harm)
    best = benchmark_of(grouping, favoured, people, study.settings)
    ratios = koopman(favoured, people, favoured[best or 0], people[best or 0])
    groups = []
    for place, figures in enumerate(_figures(study, counts, grouping.suppressed)):
        if figures and best is not None:
            if names[place] in study.settings.leave_out:
                figures["impact_ratio"] = Estimate(reason="left out on request")
            elif not people[place] or not favoured[best]:
                reason = "nobody got the favourable decision" if people[place] else _NOBODY["selection_rate"]
                figures["impact_ratio"] = Estimate(reason=reason)
            else:
                itself = Estimate(value=1, low=1, high=1)
                figures["impact_ratio"] = itself if place == best else ratios.at(place).estimate()
                below = below_four_fifths(favoured[place], people[place], favoured[best], people[best])
                figures["below_four_fifths"] = below
        groups.append(Group(name=names[place], values=grouping.values[place], suppressed=not figures, **figures))
    return tuple(groups), None if best is None else names[best]


def describe_overall(study: Study, grouping: Grouping) -> Group:
    pooled = grouping.counts[~grouping.suppressed].sum(axis=0, keepdims=True)
    return Group(name="All", values=(), **_figures(study, pooled, np.zeros(1, bool))[0])


def _figures(study: Study, counts: Array, suppressed: Array) -> list[dict]:
    """The keywords of each Group; none for one that is suppressed."""
    intervals = {rate: wilson(*open_fraction(study, counts, suppressed, rate)) for rate in RATES}
    selected, people = fraction(counts, "selection_rate")
    described: list[dict] = []
    for place, hidden in enumerate(suppressed.tolist()):
        if hidden and not study.shows_small_groups:
            described.append({})
            continue
        rates = {
            rate: interval.at(place).estimate()
            if interval.value[place] >= 0
            else Estimate(reason=why_undefined(study, counts[place], hidden, rate))
            for rate, interval in intervals.items()
        }
        figures = {"n": int(people[place]), "selected": int(selected[place]), "rates": Rates(**rates)}
        if study.settings.outcome and hidden:
            figures["outcomes_hidden"] = True
        elif study.settings.outcome:
            tp, fp, fn, tn = counts[place, KNOWN].tolist()
            figures["confusion"] = Confusion(tp=tp, fp=fp, fn=fn, tn=tn)
            figures["unknown_outcomes"] = int(people[place]) - (tp + fp + fn + tn)
        described.append(figures)
    return described
