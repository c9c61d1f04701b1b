"""From a table and a `[designs]` recipe to the comparison of the five designs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from fairreport.analysis.compare import side_by_side, standard_of
from fairreport.analysis.compare.changes import PerformanceTest
from fairreport.analysis.study import Study
from fairreport.designs.auditor import Auditor
from fairreport.designs.columns import is_number, is_ordered
from fairreport.designs.fitting import DESIGNS, FITS_A_FOLD, family_of, learners_of, predict_designs
from fairreport.designs.redistribution import Bands, Segments
from fairreport.designs.training_data import read_training_data
from fairreport.errors import InputError
from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.audit import Audit
from fairreport.results.comparison import DesignName, DesignStudy, Focus, ModelComparison, Redistribution, Reversal
from fairreport.results.tables import parts_of
from fairreport.settings import Config, Presentation, validated
from fairreport.settings.designs import Designs
from fairreport.stats import Array

Progress = Callable[[int, int, str], None]


def compare_designs(
    source: Any,
    config: Config,
    *,
    learners: Mapping[str, Any] | Sequence[str] | None = None,
    progress: Progress | None = None,
) -> ModelComparison:
    """Fit M0, MU, MDP, MCDP and MC with each learner, audit each, and compare them.

    learners: in place of `designs.learners`. A mapping's values are scikit-learn estimators or built-in names; for
        frequency × severity, one for both parts or a (frequency, severity) pair.
    progress: called with (done, total, label) as each step starts, and with done = total at the end.
    """
    designs = _recipe(config)
    learners_of(learners, designs)  # A misnamed learner should not wait for the file to be read.
    data = read_training_data(source, config, designs)
    designs = family_of(designs, data)
    estimators = learners_of(learners, designs)
    designs = designs.model_copy(update={"learners": tuple(estimators)})
    auditor = Auditor(data, config, designs)
    shown, cells = auditor.study()
    audited = cells >= 0
    data = replace(data, set_aside=~audited)
    bands = None
    if designs.along:
        along = (data.labels if designs.along in data.labels else data.columns)[designs.along]
        bands = Bands.of(along[audited], designs.bands)

    done, total = count(), len(estimators) * (FITS_A_FOLD * max(designs.folds, 1) + len(DESIGNS))

    def step(label: str) -> None:
        if progress:
            progress(next(done), total, label)

    predicted = predict_designs(data, config, designs, estimators, lambda label: step(f"Fitting {label}"))
    auditor.check_threshold(predicted.values())
    weights = (data.exposure if designs.weighted and data.exposure is not None else np.ones(len(audited)))[audited]
    baseline = f"{'glm' if 'glm' in estimators else next(iter(estimators))}/MU"
    scales = {} if designs.task == "binary" else _scales(predicted, audited, weights, baseline)
    audits, received = {}, {}
    for name, values in predicted.items():
        step(f"Auditing {name}")
        values = values * scales.get(name, 1)
        audits[name] = auditor.audit(name, values)
        received[name] = auditor.received(audits[name], values)[audited]

    details = {
        f"{learner}/{design}": {"learner": learner, "design": design, "barred": _barred(design, config)}
        for learner in estimators
        for design in DESIGNS
    }
    test = paired_test(received, data.actual[audited], weights, data.frame.sampling.take(audited).cluster)
    comparison = side_by_side(audits, baseline, details=details, test=test)
    unordered = [name for name in designs.features if not (is_number(c := data.columns[name]) or is_ordered(c))]
    unrepaired = {"MDP": unordered, "MCDP": [name for name in unordered if name in designs.non_legitimate]}
    shifts = tuple(_redistribution(shown, cells[audited], designs, bands, received, weights, baseline))
    named = {shift.band for one in shifts for shift in one.along}
    study = DesignStudy(
        settings=designs,
        learners=designs.learners,
        weighted=bool(designs.weighted),
        scaled_to=baseline if scales else None,
        scales=scales,
        unrepaired={design: names for design, names in unrepaired.items() if names},
        bands=tuple(name for name in bands.names if name in named) if bands else (),
        redistribution=shifts,
        reversals=tuple(_reversals(audits, designs.learners)),
    )
    step("Done")
    return comparison.model_copy(update={"designs": study, "presentation": config.part(Presentation)})


def _recipe(config: Config) -> Designs:
    if config.designs is None:
        raise InputError(
            "The settings have no [designs] table. Add one with `task` (binary, amount or frequency_severity) and the "
            "model's features, in `legitimate` and `non_legitimate`."
        )
    if config.weight or config.cluster:
        raise InputError("`designs` cannot fit its models with --weight or --cluster. Leave that setting out.")
    designs = config.designs
    exposure = designs.exposure or (None if designs.task == "binary" else config.exposure)
    if designs.weighted and not exposure:
        raise InputError("designs.weighted needs `exposure`, the column to weight by.")
    weighted = bool(exposure and config.exposure) if designs.weighted is None else designs.weighted
    settled: dict[str, Any] = {"exposure": exposure, "weighted": weighted}
    # Beside a `score`, the top-level threshold is on that score's scale, not a probability's.
    if designs.task == "binary" and config.threshold is not None and not config.score:
        settled["threshold"] = config.threshold
    return validated(Designs, dict(designs) | settled)


def _barred(design: DesignName, config: Config) -> str | None:
    if design == "M0":
        return "baseline_only"
    return "group_rule" if design in ("MDP", "MCDP") and not config.may_decide_by_group else None


def _scales(predicted: Mapping[str, Array], audited: Array, weights: Array, baseline: str) -> dict[str, float]:
    totals = {name: float(weights @ values[audited]) for name, values in predicted.items()}
    scales = {name: totals[baseline] / total if total else math.inf for name, total in totals.items()}
    if stray := next((name for name, scale in scales.items() if not 0.5 <= scale <= 2), None):
        raise InputError(
            f"The amounts of {stray} add up to {totals[stray]:,.4g}, and those of {baseline} to "
            f"{totals[baseline]:,.4g}: too far apart to scale one to the other. That happens when the outcome averages "
            "about 0, when a feature has an extreme value, or when there are too few rows for so many features."
        )
    return scales


def paired_test(received: Mapping[str, Array], actual: Array, weights: Array, person: Array | None) -> PerformanceTest:
    """Compare two models' squared errors person by person. For decisions, this is McNemar's test."""
    known = ~np.isnan(actual)
    unit = PersonRows(actual, cluster=person).unit[known]

    def test(one: str, other: str) -> float:
        gaps = np.bincount(unit, (((received[one] - actual) ** 2 - (received[other] - actual) ** 2) * weights)[known])
        spread = math.sqrt(2 * (gaps @ gaps))
        return math.erfc(abs(gaps.sum()) / spread) if spread else 1.0

    return test


def _redistribution(
    study: Study,
    cells: Array,
    designs: Designs,
    bands: Bands | None,
    received: Mapping[str, Array],
    weights: Array,
    baseline: str,
) -> Iterator[Redistribution]:
    settings = study.settings
    others = [attribute for attribute in settings.groups if attribute != designs.along]
    banded = Segments.by_band(study, others, cells, bands) if bands and others else {}
    for attribute in settings.groups:
        by_group, by_band = Segments.by_group(study.grouping(attribute), cells), banded.get(attribute)
        for learner in designs.learners:
            for model in (f"{learner}/{design}" for design in DESIGNS if f"{learner}/{design}" != baseline):
                against = baseline if model == f"{learner}/MU" else f"{learner}/MU"
                figures = received[against], received[model], weights, settings.harm
                along = by_band.shifts(*figures) if by_band else ()
                yield Redistribution(
                    model=model, against=against, attribute=attribute, groups=by_group.shifts(*figures), along=along
                )


def _reversals(audits: Mapping[str, Audit], learners: Sequence[str]) -> Iterator[Reversal]:
    for learner in learners:
        full, unaware = audits[f"{learner}/M0"], audits[f"{learner}/MU"]
        standard = standard_of([unaware, full])
        for table in map(unaware.attribute, unaware.settings.groups):
            for group, criterion in (
                (one.group, part) for one in table.comparisons for part in parts_of(standard.lead)
            ):
                pair = Focus(attribute=table.name, group=group, reference=table.reference, criterion=criterion)
                before, after = standard.gap(full, pair), standard.gap(unaware, pair)
                defined = before.ratio.value is not None and after.ratio.value is not None
                if defined and before.real and after.real and before.worse_off != after.worse_off:
                    yield Reversal(
                        learner=learner,
                        **dict(pair),
                        ratio_with=before.ratio.value,
                        ratio_without=after.ratio.value,
                        worse_off_with=before.worse_off,
                        worse_off_without=after.worse_off,
                    )
