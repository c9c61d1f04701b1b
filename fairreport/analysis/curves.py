"""The last step of an audit: every figure that counts a group by score, at the cut-offs that disclosure allows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairreport.analysis.remedies.grid import grid_of
from fairreport.analysis.remedies.options import RemedySearch
from fairreport.analysis.remedies.reject import reject_figures
from fairreport.analysis.remedies.rules import cutoff_edges, resting_cutoffs
from fairreport.analysis.remedies.sweep import sweep_of
from fairreport.analysis.scores import drawn_groups, with_curves
from fairreport.analysis.scores.calibration import band_cuts
from fairreport.analysis.scores.coarse import in_steps
from fairreport.analysis.scores.distributions import cuts_of
from fairreport.analysis.scores.steps import coarse_values, with_risks_in_steps
from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.curves import Chart, Wish, shown_edges
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.scores import Scores
from fairreport.stats import Array
from fairreport.stats.rounding import roundness

_TODAY = roundness(0) + 1


def add_curves(study: Study, attributes: Sequence[Attribute], main: str) -> list[Attribute]:
    """`main` is the attribute that the report is about, whose curves give way last."""
    edges = _edges(study, attributes, main) if study.edges is None else study.edges
    attributes = [_drawn(study, one, edges[one.name]) if one.name in edges else one for one in attributes]
    return [in_steps(study, one, edges.get(one.name, {})) for one in attributes]


def with_coarse_risks_tied(study: Study, attributes: Sequence[Attribute]) -> Study:
    """With no threshold, every table pairs scores with outcomes. So a coarse score's steps must be settled first."""
    if not study.settings.is_risk or (values := coarse_values(study)) is None:
        return study
    main = max(attributes, key=lambda one: one.verdict == "outside")
    return with_risks_in_steps(study, values, _edges(study, attributes, main.name))


def _edges(study: Study, attributes: Sequence[Attribute], main: str) -> Mapping[str, Mapping[int, Array]]:
    charts = {}
    for attribute in attributes:
        grouping, scores = study.grouping(attribute.name), attribute.scores
        if scores and (drawn := drawn_groups(study, grouping)):
            is_main = attribute.name in study.grouping(main).columns
            charts[attribute.name] = Chart(grouping.group_of, _wishes(study, grouping, scores, drawn), is_main)
    shown = shown_edges(study.tally, list(charts.values()), study.settings.min_group) if charts else []
    return dict(zip(charts, shown, strict=True))


def _wishes(study: Study, grouping: Grouping, scores: Scores, drawn: Sequence[int]) -> dict[int, Wish]:
    common = [_with_roundness(cuts_of(scores.bins))]
    if scores.calibration:
        common.append(_with_roundness(band_cuts(scores.calibration.bands)))
    if study.settings.kind == "decisions":
        cutoffs, round_ = _with_roundness(grid_of(study).sweep)
        common.insert(0, (cutoff_edges(study, cutoffs), round_))
    if study.cutoff is None:
        return dict.fromkeys(drawn, _wish(study, common, given=[]))
    today = cutoff_edges(study, resting_cutoffs(study, grouping))
    # Recorded decisions, and cut-offs by another attribute, need not follow this group's cut-off.
    follows = not study.settings.decision and study.cutoff.attribute in (None, grouping.name)
    search: RemedySearch | None = study.memo.get(("search", grouping.name))
    thetas = _with_roundness(grid_of(study).thetas)[1]

    def wish(group: int) -> Wish:
        wanted, given = [(today[[group, -1]], np.full(2, _TODAY)), *common], [today[group]] * follows
        if search and search.reject is not None and group in (search.pair or ()):
            by_theta = search.by_cutoff.edges[search.reject[:, group]]
            wanted.append((by_theta, thetas))
            given += by_theta[grid_of(study).table_rows].tolist()
        given += [search.by_cutoff.edges[picks[group]] for picks in search.counted] if search else []
        return _wish(study, wanted, given)

    return {group: wish(group) for group in drawn}


def _with_roundness(values: Array) -> tuple[Array, Array]:
    return values, np.array([roundness(value) for value in values.tolist()], int)


def _wish(study: Study, wanted: Sequence[tuple[Array, Array]], given: Sequence[float]) -> Wish:
    dtype = study.tally.scores.flat.values.dtype
    edges, round_ = (np.concatenate(part) for part in zip(*wanted, strict=True))
    order = np.argsort(-round_, kind="stable")
    return Wish(edges[order].astype(dtype), round_[order], np.array(given, dtype))


def _drawn(study: Study, attribute: Attribute, edges: Mapping[int, Array]) -> Attribute:
    grouping = study.grouping(attribute.name)
    update: dict[str, Any] = {"scores": with_curves(study, grouping, attribute, edges)}
    if study.settings.kind == "decisions":
        update["sweep"] = sweep_of(study, grouping, edges)
    if search := study.memo.get(("search", attribute.name)):
        update |= reject_figures(search, edges)
    return attribute.model_copy(update=update)
