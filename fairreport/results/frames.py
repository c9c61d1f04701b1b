"""An attribute's or a comparison's results as flat tables, for `table` and the workbook."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from fairreport.errors import InputError, nearest, shown
from fairreport.results.attribute import Attribute
from fairreport.results.tables import CRITERIA, Comparison, Estimate, Group, GroupTable, Judgement
from fairreport.settings.base import Frozen

if TYPE_CHECKING:
    import pandas as pd

    from fairreport.results.audit import Audit
    from fairreport.results.comparison import ModelComparison

Record = dict[str, Any]
# The columns that each of an estimated gap's two judgements adds.
_OF_ESTIMATE = {"weighted": ("verdict",), "regression": ("verdict", "ratio", "difference")}
_OF_STAGE = ("suppressed", "select", "impact_ratio")


def flat(result: Frozen | None, *skip: str) -> Record:
    """A result's plain fields. An estimate gives `name`, `name_low` and `name_high`; other parts give theirs."""
    record: Record = {}
    for name, value in result or ():
        if name in skip or (name == "tipped" and not value) or isinstance(value, tuple | dict) or value is None:
            continue
        if isinstance(value, Estimate):
            record |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
        elif name in ("weighted", "regression") and isinstance(value, Judgement):
            figures = flat(value).items()
            record |= {f"{name}_{key}": figure for key, figure in figures if key.startswith(_OF_ESTIMATE[name])}
        else:
            record |= flat(value) if isinstance(value, Frozen) else {name: value}
    return record


def _figures(group: Group) -> Record:
    record = flat(group, "name", "outcomes_hidden")
    return record | {f"regression_{question}": one.value for question, one in group.regression.items()}


def _groups(table: GroupTable) -> Iterator[Record]:
    for group in table.groups:
        yield {"group": group.name, "reference": group.name == table.reference} | _figures(group)


def _judgements(comparisons: tuple[Comparison, ...]) -> Iterator[Record]:
    for comparison in comparisons:
        for criterion in CRITERIA:
            judgement = comparison.criteria[criterion]
            named = {"group": comparison.group, "criterion": criterion, "verdict": judgement.verdict}
            yield (named | flat(judgement, "complement_ratio", "standardised") | {"reason": judgement.ratio.reason})


def _pooled(attribute: Attribute) -> Iterator[Record]:
    for row in filter(None, (attribute.smaller_groups, attribute.unrecorded)):
        yield {"group": row.name} | _figures(row)


def _pairs(attribute: Attribute) -> Iterator[Record]:
    for pair in attribute.pairs:
        yield from ({"group": pair.group, "against": pair.against} | record for record in _judgements((pair,)))


def _sweep(attribute: Attribute) -> Iterator[Record]:
    sweep = attribute.sweep
    for group in sweep.groups if sweep else ():
        series = {name: getattr(group, name) for name in ("selected", "tp", "fp", "fn", "tn")} | dict(
            group.rates.items()
        )
        series |= {f"{criterion}_ratio": ratios for criterion, ratios in group.ratios.items()}
        for step in group.steps:
            yield {"group": group.name, "threshold": sweep and sweep.cutoffs[step]} | {
                name: all_[step] for name, all_ in series.items() if all_
            }


def _options(attribute: Attribute) -> Iterator[Record]:
    for option in attribute.options:
        held_out = flat(option.expected, "comparison", "n", "selected", "gain", "lose")
        moved = {"gain": option.measured.gain, "lose": option.measured.lose}
        rule: Record = {"threshold": option.rule.threshold, "theta": option.rule.theta}
        rule |= {
            "group_thresholds": "; ".join(f"{name}: {cut:g}" for name, cut in option.rule.thresholds.items()) or None
        }
        yield flat(option, "rule", "measured", "expected") | rule | held_out | moved


def _reject_option(attribute: Attribute) -> Iterator[Record]:
    for row in attribute.reject_option:
        yield from (flat(row) | record for record in _judgements(row.comparisons))


def _strata(attribute: Attribute) -> Iterator[Record]:
    for strata in attribute.strata:
        for level in strata.levels:
            yield from ({"column": strata.column, "level": level.name} | record for record in _groups(level))


def _adjusted(attribute: Attribute) -> Iterator[Record]:
    for gap in attribute.adjusted_gaps:
        judged = gap.judgement.model_dump(include={"verdict", "real", "p_value"})
        yield flat(gap, "judgement") | judged | {"reason": gap.adjusted.reason}


def _drivers(attribute: Attribute) -> Iterator[Record]:
    for gap in attribute.adjusted_gaps:
        named = {"group": gap.group, "against": gap.against}
        yield from (named | {"control": driver.name, "amount": driver.amount} for driver in gap.drivers)


def _abroca(attribute: Attribute) -> Iterator[Record]:
    return (
        {"group": one.group, "abroca": one.abroca.value, "chance": one.abroca.chance}
        for one in attribute.comparisons
        if one.abroca
    )


def _calibration(attribute: Attribute) -> Iterator[Record]:
    for one in attribute.scores.observed_expected if attribute.scores else ():
        record = {"group": one.group, "observed": one.observed, "expected": one.expected}
        record |= {f"observed_expected{end}": getattr(one.ratio, end[1:] or "value") for end in ("", "_low", "_high")}
        yield record | flat(one.judgement) | {"reason": one.ratio.reason}


TABLES: dict[str, Callable[[Attribute], Iterator[Record]]] = {
    "groups": _groups,
    "criteria": lambda attribute: _judgements(attribute.comparisons),
    "pooled": _pooled,
    "pairs": _pairs,
    "calibration": _calibration,
    "abroca": _abroca,
    "strata": _strata,
    "adjusted": _adjusted,
    "drivers": _drivers,
    "shadow_model": lambda attribute: map(flat, attribute.shadow_model.terms if attribute.shadow_model else ()),
    "output_model": lambda attribute: map(flat, attribute.output_model.terms if attribute.output_model else ()),
    "proxies": lambda attribute: map(flat, attribute.proxies.features if attribute.proxies else ()),
    "sweep": _sweep,
    "options": _options,
    "reject_option": _reject_option,
}


def stage_records(audit: "Audit", attribute: Attribute) -> Iterator[Record]:
    """Each step, and then each later stage among everyone."""
    names, stages = audit.settings.stages, audit.stages
    steps = [(one.name, after, one.attribute(attribute.name)) for one, after in zip(stages, names, strict=False)]
    for name, after, table in steps + [(one.name, names[0], audit.reaching(one, attribute.name)) for one in stages[1:]]:
        for group in table.groups:
            judgement = table.judgement(group.name, str(table.reference), "demographic_parity")
            record = {"stage": name, "after": after, "group": group.name, "against": table.reference}
            record |= {
                key: value for key, value in flat(group, "name").items() if key == "n" or key.startswith(_OF_STAGE)
            }
            yield record | flat(judgement, "complement_ratio", "standardised")


def period_records(audit: "Audit", attribute: Attribute) -> Iterator[Record]:
    """Each group on each criterion in each period. A period with no table has one line, which says why."""
    for period in audit.periods:
        about: Record = {"period": period.name, "period_verdict": period.verdict, "why_not": period.why_not}
        if (table := period.attribute(attribute.name)) is None:
            yield about
            continue
        for group, criterion in product(table.groups, CRITERIA):
            if any(row.measure(criterion).value is not None for row in attribute.groups):
                record = {"group": group.name, "against": table.reference, "criterion": criterion, "n": group.n}
                judgement = table.judgement(group.name, str(table.reference), criterion)
                yield about | record | flat(group.measure(criterion), "reason") | flat(judgement)


def frame_of(audit: "Audit", attribute: Attribute, kind: str) -> "pd.DataFrame":
    tables = TABLES | {"stages": partial(stage_records, audit), "periods": partial(period_records, audit)}
    if kind not in tables:
        raise InputError(f"There is no table {shown(kind)}. {nearest(kind, tables)}")
    records = list(tables[kind](attribute))
    if attribute.estimated and kind == "calibration" and not records:
        records = [{"group": group.name, "reason": "estimated_groups"} for group in attribute.shown_groups]
    frame = _typed(records)
    return frame.set_index(frame["group"].rename(None)) if kind == "groups" else frame


def shift_records(comparison: "ModelComparison") -> Iterator[Record]:
    """What each model does to each group, and under `designs` to each band of it."""
    for model in comparison.models:
        named = {"model": model.name, "against": comparison.baseline}
        yield from (named | {"attribute": name} | flat(one) for name, own in model.shifts.items() for one in own)
    for one in comparison.designs.redistribution if comparison.designs else ():
        yield from (flat(one) | flat(shift) for shift in (*one.groups, *one.along))


def comparison_frame(comparison: "ModelComparison", kind: str) -> "pd.DataFrame":
    tables: dict[str, list[Record]] = {
        "models": [],
        "widest": [],
        "changes": [],
        "groups": [*shift_records(comparison)],
    }
    if kind not in tables:
        raise InputError(f"There is no table {shown(kind)}. {nearest(kind, tables)}")
    focus = comparison.focus
    for model in comparison.models:
        named, gap = {"model": model.name}, model.gaps[focus.criterion]
        record = named | flat(model, "name", "audit", "abroca") | {"recommended": comparison.recommends == model.name}
        record = {key.replace("performance", comparison.measure or "accuracy"): one for key, one in record.items()}
        pair = flat(gap, "verdict", "complement_ratio", "standardised") | {"gap_verdict": gap.verdict}
        tables["models"].append(record | flat(focus) | pair)
        tables["widest"] += (named | flat(one, "complement_ratio", "standardised") for one in model.widest)
        tables["changes"] += (named | flat(one) for one in model.changes)
    frame = _typed(tables[kind])
    return frame.set_index(frame["model"].rename(None)) if kind == "models" else frame


def _typed(records: list[Record]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(records)
    # A suppressed group's gaps would otherwise turn counts into floats.
    kinds = {name: type(value) for record in records for name, value in record.items() if value is not None}
    dtypes = {
        name: "Int64" if kinds.get(name) is int else float for name in frame if kinds.get(name, float) in (int, float)
    }
    return frame.astype({name: dtype for name, dtype in dtypes.items() if name != "reason"})
