"""Put finished audits side by side: rival models, or one model over time."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from fairreport.analysis.compare import likeness
from fairreport.analysis.compare.changes import PerformanceTest, direction, gap_change, settled, unpaired
from fairreport.analysis.compare.choice import choose, frontier, uninformative
from fairreport.analysis.compare.focus import followed_pairs, shared_attributes
from fairreport.analysis.compare.following import Gaps, Place, followed
from fairreport.analysis.compare.pairing import Pairing
from fairreport.analysis.compare.pairs import Standard, ratio_distance
from fairreport.analysis.compare.shifts import shifts_of
from fairreport.analysis.compare.table import studies_of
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
from fairreport.stats.intervals import finite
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
    data: Any = None,
) -> ModelComparison:
    """The first audit is the baseline, or the oldest if they are one model's periods.

    Without `names`, each is named from its `[model]` details; `fallback_names`, such as those of the files, serve
    where these do not tell it apart. `attribute` is the one to focus on, in place of the one with the worst gap.
    `data` is the table that they all read, for tests person by person.
    """
    given = list(audits)
    likeness.check_comparable(given, names)
    labels = likeness.made_unique(likeness.default_names(given, fallback_names) if names is None else names)
    over_time = likeness.relation_of(given, shared_attributes(given)) == "periods"
    order = likeness.in_time_order(given) if over_time else range(len(given))
    named = {labels[place]: given[place] for place in order}
    pairing = None if data is None else Pairing(studies_of(named, data))
    found = side_by_side(named, labels[order[0]], attribute=attribute, pairing=pairing)
    if found.relation == "different_data":
        return found
    baseline, *others = found.models
    singles = [name for name in _fullest_first(baseline.audit, found.attributes) if name in given[0].settings.groups]
    # In another period there are other people, so nobody has gained or lost.
    unsaid = {} if found.relation == "rivals" else {"every_group": None}
    shifted = (
        one.model_copy(update=shifts_of(baseline, one, singles, pairing, len(others)) | unsaid) for one in others
    )
    return found.model_copy(update={"models": (baseline, *shifted)})


def _fullest_first(audit: Audit, attributes: Sequence[str]) -> list[str]:
    """Overall figures leave out people with no recorded group, so they are taken from the fullest attribute."""
    return sorted(attributes, key=lambda name: -(getattr(audit.attribute(name).overall, "n", 0) or 0))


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
    pairing: Pairing | None = None,
) -> ModelComparison:
    """`details` adds fields to each ComparedModel.

    From the rows, `test` compares two models' performance, or `pairing` compares that and their gaps.
    """
    first = audits[baseline]
    every = [first, *(audit for name, audit in audits.items() if name != baseline)]
    shared, standard = shared_attributes(every), standard_of(every)
    relation = likeness.relation_of(every, shared, pairing.shared if pairing else 1)
    pairs = followed_pairs(every, standard, attribute)
    focus, fullest = pairs[0], _fullest_first(first, shared)[0]
    criteria = _assessable(every, standard, focus)
    gaps = {name: Gaps(standard, audit) for name, audit in audits.items()}
    models = {
        name: _described(name, gaps[name], focus, criteria, fullest, (details or {}).get(name, {})) for name in audits
    }
    overall = {name: audit.attribute(fullest).overall for name, audit in audits.items()}
    for name in uninformative(overall, relation == "rivals"):
        models[name] = models[name].model_copy(update={"barred": "uninformative"})
    performance = {name: model.performance for name, model in models.items()}
    measure: Literal["accuracy", "rmse"] | None = "rmse" if first.kind == "amounts" else "accuracy"
    if any(estimate.value is None for estimate in performance.values()):
        measure = None
    sign = -1 if measure == "accuracy" else 1
    errors = {name: sign * _tieable(one.value or 0) for name, one in performance.items()}
    unknown = max(map(_unknown_share, overall.values()))
    comparable = measure and relation != "different_data" and (relation == "periods" or unknown <= _FEW_UNKNOWN)
    ranked = errors if comparable and relation == "rivals" else None
    if pairing:
        test = lambda one, other: finite(pairing.performance(one, other, fullest).p_value)  # noqa: E731

    drafts: dict[str, list[Change]] = {name: [] for name in audits}
    leading = [Place.of(pair) for pair in (*(_on(focus, criterion) for criterion in criteria), *pairs)]
    for name in (name for name in audits if name != baseline):
        if measure and comparable:
            before, after = performance[baseline], performance[name]
            figures: dict[str, Any] = {"before": before.value, "after": after.value, "paired": test is not None}
            figures["direction"] = direction(errors[baseline], errors[name], improved=errors[name] < errors[baseline])
            figures["p_value"] = test(baseline, name) if test else unpaired(before, after)
            if pairing:
                value, low, high, _ = map(finite, pairing.performance(baseline, name, fullest))
                figures["difference"] = Estimate(value=value, low=low, high=high)
            drafts[name].append(Change(measure=measure, **figures))
        for place in followed(leading, gaps[baseline], gaps[name], shared):
            by_rows = pairing and pairing.covers(place)
            paired = partial(pairing.widening, baseline, name) if pairing and by_rows else None
            drafts[name] += filter(None, [gap_change(gaps[baseline], gaps[name], place, paired)])

    def is_main(one: Change) -> bool:
        counts = one.measure in gaps[baseline].applied.decisive_criteria and one.attribute in first.settings.groups
        return one.attribute is None or (counts and one.basis == "overall")

    changes = settled(drafts, is_main)
    on_plot = {name: ratio_distance(model.gaps[focus.criterion]) for name, model in models.items()}
    if all(model.gaps[focus.criterion].ratio.value is None for model in models.values()):
        on_plot = {name: standard.distance(one.gaps[focus.criterion], focus.criterion) for name, one in models.items()}
    best = frontier(ranked, on_plot) if ranked else set()
    finished = tuple(
        model.model_copy(update={"changes": changes[name], "frontier": name in best}) for name, model in models.items()
    )
    widest = {name: _tieable(_distance(standard, model, pairs)) for name, model in models.items()}
    tolerance = standard.tolerance
    limits = {key: getattr(tolerance, key) for key in tolerance.own_settings}
    return ModelComparison(
        kind=first.kind,
        provenance=_provenance(every),
        presentation=likeness.shared_presentation(every),
        positive_is=first.settings.positive_is,
        relation=relation,
        paired=test is not None,
        unknown_outcomes=unknown if measure and relation == "rivals" and not comparable else None,
        baseline=baseline,
        lead_criterion=standard.lead,
        attributes=shared,
        criteria=criteria,
        focus=focus,
        band=ToleranceBand(low=tolerance.min_ratio, high=1 / tolerance.min_ratio, **limits),
        measure=measure,
        differences=likeness.differences_of(list(audits.values()), list(audits), shared),
        recommendation=choose(finished, relation, measure, ranked, widest, test),
        models=finished,
    )


def _tieable(figure: float) -> float:
    """Rounded, so that a tie is not lost in the last digits."""
    return float(f"{figure:.10g}")


def _distance(standard: Standard, model: ComparedModel, pairs: Sequence[Focus]) -> float:
    """From parity. A thin intersection or stage is often wide by chance, so it counts only if it is outside."""
    outside = (one for one in model.widest if one.judgement.verdict == "outside" and one.judgement.difference.value)
    return max([standard.widest(model.audit, pairs), *(standard.distance(o.judgement, o.criterion) for o in outside)])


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
    gaps: Gaps,
    focus: Focus,
    criteria: Sequence[Criterion],
    fullest: str,
    details: Mapping[str, Any],
) -> ComparedModel:
    audit, standard = gaps.audit, gaps.standard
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
        widest=tuple(gaps.widest()),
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
