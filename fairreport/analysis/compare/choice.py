"""Which model to recommend."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairreport.analysis.compare.changes import PerformanceTest
from fairreport.results.comparison import Choice, ChoiceGround, ComparedModel, Relation
from fairreport.results.tables import Group
from fairreport.settings import Settings
from fairreport.stats.significance import ALPHA


def choose(
    models: Sequence[ComparedModel],
    relation: Relation,
    measure: str | None,
    errors: Mapping[str, float] | None,
    distances: Mapping[str, float],
    paired_test: PerformanceTest | None,
) -> Choice:
    """`errors` ranks the models, lowest first; it is None unless they can be ranked. `distances` are from parity."""
    order = errors or distances
    permitted = [model for model in models if not model.barred]
    candidates = sorted(
        (model.name for model in permitted if model.verdict == "within"),
        key=lambda name: (order[name], distances[name]),
    )
    if relation == "periods":
        return Choice(ground="latest", model=models[-1].name, candidates=tuple(candidates))
    if relation == "different_data":
        return Choice(ground="not_comparable", candidates=tuple(candidates))

    ground: ChoiceGround
    if candidates:
        ground = "only_one" if len(candidates) == 1 else "most_accurate" if errors else "nearest_parity"
        chosen = candidates[0]
    elif permitted:
        unsettled = [model for model in permitted if model.verdict == "inconclusive"]
        ground = "unsettled" if unsettled else "nearest"
        chosen = min(
            unsettled or permitted, key=lambda one: (_failures(one), distances[one.name], order[one.name])
        ).name
    else:
        return Choice(ground="none_permitted")
    audited_by = {model.name: set(model.audit.settings.groups) for model in models}
    if audited_by[chosen] != set.union(*audited_by.values()):
        return Choice(ground="unlike_attributes")
    adjusted_for = {model.name: set(model.audit.settings.controls) for model in models}
    if any(controls and controls != adjusted_for[chosen] for controls in adjusted_for.values()):
        return Choice(ground="unlike_controls")
    parts = {model.name: _parts(model.audit.settings) for model in models}
    if parts[chosen] != set.union(*parts.values()):
        return Choice(ground="unlike_parts")
    passed_over = [
        model.name
        for model in models
        if model.barred in ("baseline_only", "group_rule")
        and model.verdict == "within"
        and (not candidates or (errors and errors[model.name] < errors[chosen]))
    ]
    choice = Choice(ground=ground, model=chosen, candidates=tuple(candidates), passed_over=tuple(passed_over))
    if not errors:
        return choice
    best = min(errors, key=lambda name: (errors[name], name != chosen))
    cost: float | None = errors[chosen] - errors[best]
    if cost and measure == "rmse":
        cost = cost / errors[best] if errors[best] else None
    # Only a test person by person can put a lead down to chance. A correction would make that easier, so it has none.
    tested = {name: paired_test(chosen, name) for name in candidates[1:]} if paired_test else {}
    as_good = tuple(name for name, p_value in tested.items() if p_value is not None and p_value >= ALPHA)
    return choice.model_copy(update={"as_good": as_good, "most_accurate": best, "cost": cost})


def _parts(settings: Settings) -> set[Any]:
    """The ways in which an audit looked below the whole."""
    return {*settings.within, settings.stages, (settings.period, settings.every) if settings.period else ()} - {()}


def _failures(model: ComparedModel) -> int:
    return sum(model.verdicts.get(column) == "outside" for column in model.audit.settings.groups)


def uninformative(overall: Mapping[str, Group | None], rivals: bool) -> set[str]:
    """Flagging everyone, no one or people at random is equal between groups, and worthless."""
    rates = {name: group.rates for name, group in overall.items() if group and group.rates}
    skill = {
        name: one.tpr.value - one.fpr.value
        for name, one in rates.items()
        if rivals and one.tpr.value is not None and one.fpr.value is not None
    }
    alike = {name for name, one in rates.items() if one.selection_rate.value in (0, 1)}
    return alike | {name for name in skill if skill[name] < max(skill.values()) / 4}


def frontier(errors: Mapping[str, float], distances: Mapping[str, float]) -> set[str]:
    """The models that no other beats on one count while matching it on the other."""
    points = {name: (errors[name], distances[name]) for name in errors}
    return {
        name
        for name, point in points.items()
        if not any(other != point and other[0] <= point[0] and other[1] <= point[1] for other in points.values())
    }
