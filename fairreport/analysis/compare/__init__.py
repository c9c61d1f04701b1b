"""Put finished audits side by side: rival models, or one model over time."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from fairreport.analysis.compare import likeness
from fairreport.analysis.compare.changes import PerformanceTest, accuracy_test, direction, gap_change, settled
from fairreport.analysis.compare.choice import choose, frontier, uninformative
from fairreport.analysis.compare.focus import followed_pairs, shared_attributes
from fairreport.analysis.compare.pairs import Standard, ratio_distance
from fairreport.analysis.measures.limits import tolerance_of
from fairreport.results.audit import Audit
from fairreport.results.comparison import (
    Change,
    ComparedModel,
    ComparisonProvenance,
    Focus,
    ModelComparison,
    ToleranceBand,
)
from fairreport.results.tables import CRITERIA, Abroca, Estimate, Group
from fairreport.settings import Criterion
from fairreport.version import __version__

__all__ = ["Standard", "compare", "side_by_side", "standard_of"]

# Each audit fills in unknown outcomes by its own decisions, so with more of them, rivals' accuracies are not alike.
_FEW_UNKNOWN = 0.05


def compare(
    audits: Sequence[Audit],
    names: Sequence[str] | None = None,
    *,
    fallback_names: Sequence[str | None] | None = None,
    attribute: str | None = None,
) -> ModelComparison:
    """The first audit is the baseline, or the oldest if they are one model's periods.

    Without `names`, each is named from its `[model]` details; `fallback_names`, such as those of the files, serve
    where these do not tell it apart. `attribute` is the one to focus on, in place of the one with the worst gap.
    """
    given = list(audits)
    likeness.check_comparable(given, names)
    labels = likeness.made_unique(likeness.default_names(given, fallback_names) if names is None else names)
    over_time = likeness.relation_of(given, shared_attributes(given)) == "periods"
    order = likeness.in_time_order(given) if over_time else range(len(given))
    return side_by_side({labels[place]: given[place] for place in order}, labels[order[0]], attribute=attribute)


def standard_of(audits: Sequence[Audit]) -> Standard:
    """The strictest limit of any audit, on the first's lead criterion unless another lacks the outcomes for it."""
    lead = audits[0].lead_criterion
    if any(audit.lead_criterion != lead and not audit.outcomes.usable for audit in audits):
        lead = "demographic_parity"
    limits = [audit.settings for audit in audits]
    strictest = {
        "min_ratio": max(one.min_ratio for one in limits),
        "max_gap": min(one.max_gap for one in limits),
        "max_smd": min(one.max_smd for one in limits),
        "max_amount_gap": min(filter(None, (one.max_amount_gap for one in limits)), default=None),
    }
    return Standard(lead, tolerance_of(audits[0].settings.model_copy(update=strictest)))


def side_by_side(
    audits: Mapping[str, Audit],
    baseline: str,
    *,
    attribute: str | None = None,
    details: Mapping[str, Mapping[str, Any]] | None = None,
    test: PerformanceTest | None = None,
) -> ModelComparison:
    """`details` adds fields to each ComparedModel. `test` compares two models' performance, from their rows."""
    first = audits[baseline]
    every = [first, *(audit for name, audit in audits.items() if name != baseline)]
    shared, standard = shared_attributes(every), standard_of(every)
    relation, followed = likeness.relation_of(every, shared), followed_pairs(every, standard, attribute)
    focus = followed[0]
    criteria = _assessable(every, standard, focus)
    # Overall figures leave out people with no recorded group, so take them from the fullest attribute.
    fullest = max(shared, key=lambda name: getattr(first.attribute(name).overall, "n", 0))
    models = {
        name: _described(name, audit, standard, focus, criteria, fullest, (details or {}).get(name, {}))
        for name, audit in audits.items()
    }
    overall = {name: audit.attribute(fullest).overall for name, audit in audits.items()}
    for name in uninformative(overall, relation == "rivals"):
        models[name] = models[name].model_copy(update={"barred": "uninformative"})
    performance = {name: model.performance for name, model in models.items()}
    measure: Literal["accuracy", "rmse"] | None = "rmse" if first.kind == "amounts" else "accuracy"
    if any(estimate.value is None for estimate in performance.values()):
        measure = None
    sign = -1 if measure == "accuracy" else 1
    errors = {name: sign * (one.value or 0) for name, one in performance.items()}
    unknown = max(map(_unknown_share, overall.values()))
    comparable = measure and relation != "different_data" and (relation == "periods" or unknown <= _FEW_UNKNOWN)
    ranked = errors if comparable and relation == "rivals" else None
    paired, test = test, test or accuracy_test(performance)

    drafts: dict[str, list[Change]] = {name: [] for name in audits}
    tracked = dict.fromkeys([*(_on(focus, criterion) for criterion in criteria), *followed])
    for name in (name for name in audits if name != baseline):
        if measure and comparable:
            before, after = performance[baseline].value or 0, performance[name].value or 0
            said = direction(before, after, improved=errors[name] < errors[baseline])
            change = Change(measure=measure, before=before, after=after, direction=said, p_value=test(baseline, name))
            drafts[name].append(change)
        drafts[name] += filter(None, (gap_change(standard, pair, first, audits[name]) for pair in tracked))
    changes = settled(drafts)
    on_plot = {name: ratio_distance(model.gaps[focus.criterion]) for name, model in models.items()}
    if all(model.gaps[focus.criterion].ratio.value is None for model in models.values()):
        on_plot = {name: standard.distance(one.gaps[focus.criterion], focus.criterion) for name, one in models.items()}
    best = frontier(ranked, on_plot) if ranked else set()
    finished = tuple(
        model.model_copy(update={"changes": changes[name], "frontier": name in best}) for name, model in models.items()
    )
    widest = {name: standard.widest(audit, followed) for name, audit in audits.items()}
    tolerance = standard.tolerance
    limits = {key: getattr(tolerance, key) for key in tolerance.own_settings}
    return ModelComparison(
        kind=first.kind,
        provenance=_provenance(every),
        presentation=likeness.shared_presentation(every),
        positive_is=first.settings.positive_is,
        relation=relation,
        paired=paired is not None,
        unknown_outcomes=unknown if measure and relation == "rivals" and not comparable else None,
        baseline=baseline,
        lead_criterion=standard.lead,
        attributes=shared,
        criteria=criteria,
        focus=focus,
        band=ToleranceBand(low=tolerance.min_ratio, high=1 / tolerance.min_ratio, **limits),
        measure=measure,
        differences=likeness.differences_of(list(audits.values()), list(audits), shared),
        recommendation=choose(finished, relation, measure, ranked, widest, paired),
        models=finished,
    )


def _unknown_share(everyone: Group | None) -> float:
    return (everyone.unknown_outcomes or 0) / everyone.n if everyone and everyone.n else 0.0


def _assessable(audits: Sequence[Audit], standard: Standard, focus: Focus) -> tuple[Criterion, ...]:
    others = [
        criterion
        for criterion in CRITERIA
        if criterion != focus.criterion
        and any(standard.gap(audit, _on(focus, criterion)).verdict != "not_assessable" for audit in audits)
    ]
    return focus.criterion, *others


def _on(pair: Focus, criterion: Criterion) -> Focus:
    return pair.model_copy(update={"criterion": criterion})


def _described(
    name: str,
    audit: Audit,
    standard: Standard,
    focus: Focus,
    criteria: Sequence[Criterion],
    fullest: str,
    details: Mapping[str, Any],
) -> ComparedModel:
    table, overall = audit.attribute(focus.attribute), audit.attribute(fullest).overall
    performance = overall.rates.accuracy if overall and overall.rates else Estimate(reason="no_outcome")
    if overall and overall.amounts and overall.amounts.rmse is not None:
        performance = Estimate(value=overall.amounts.rmse)
    by_group = audit.cutoff and set(audit.cutoff.by_group.values()) - {audit.cutoff.value}
    return ComparedModel(
        name=name,
        period=likeness.period_of(audit),
        performance=performance,
        mean=overall.measure("demographic_parity").value if overall else None,
        auc=table.group(focus.group).auc,
        reference_auc=table.group(focus.reference).auc,
        abroca=_abroca(audit, focus),
        gaps={criterion: standard.gap(audit, _on(focus, criterion)) for criterion in criteria},
        verdicts=standard.verdicts(audit),
        verdict=standard.applied(audit).verdict,
        others_outside=standard.others_outside(audit),
        audit=audit,
        **{"barred": "group_rule" if by_group and not audit.settings.may_decide_by_group else None, **details},
    )


def _abroca(audit: Audit, focus: Focus) -> Abroca | None:
    """The area is the same either way round, but an audit holds it only against its own reference."""
    table, pair = audit.attribute(focus.attribute), {focus.group, focus.reference}
    if table.reference in pair:
        (group,) = pair - {table.reference}
        return table.comparison(group).abroca
    has_any = any(comparison.abroca for comparison in table.comparisons)
    return Abroca(reason="other_reference") if has_any else None


def _provenance(audits: Sequence[Audit]) -> ComparisonProvenance:
    first = audits[0].provenance
    one_file = all(audit.provenance.data_sha256 == first.data_sha256 for audit in audits)
    return ComparisonProvenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        version=__version__,
        file=first.file if one_file else None,
        data_sha256=first.data_sha256 if one_file else None,
    )
