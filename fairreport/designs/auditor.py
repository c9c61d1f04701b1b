"""Turn one model's predictions into an ordinary Audit, whose ledger and provenance are those of the user's file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairreport.analysis.audit import analyse
from fairreport.analysis.study import prepare
from fairreport.designs.fitting import unused_name
from fairreport.designs.sample import Sample
from fairreport.errors import InputError
from fairreport.inputs import Reading, read
from fairreport.inputs.clean.cutoffs import decide
from fairreport.inputs.clean.labels import resolve_name
from fairreport.results.audit import Audit
from fairreport.results.source import Cutoff
from fairreport.settings import Config, Layout, Settings, validated
from fairreport.settings.designs import Designs
from fairreport.stats import Array

# These were applied when the file was read, and must not be applied to the clean rows again.
_APPLIED = ("where", "bins", "recode", "missing", "id", "repeats", "reference", "outcome_positive", "outcome_negative")


class Auditor:
    def __init__(self, sample: Sample, config: Config, designs: Designs) -> None:
        self.sample = sample
        self.config = _audit_config(config, designs, sample)
        cleared = {key: Config.model_fields[key].default for key in (*_APPLIED, *Layout.model_fields)}
        self._rereading = self.config.model_copy(update=cleared)
        self._names = {name: tuple(column.cat.categories) for name, column in sample.labels.items()}
        self._reference = {
            name: resolve_name("--reference", name, wanted, self._names[name])
            for name, wanted in sample.origin.reference.items()
        }
        # Labels go in as codes, so that their names and order come through a second reading untouched.
        columns: dict[Any, Any] = {name: sample.columns[name] for name in config.features}
        for name, column in sample.labels.items():
            columns[name] = column.cat.rename_categories([f"g{code:06}" for code in range(len(self._names[name]))])
        columns[self.config.outcome] = sample.actual
        if self.config.exposure:
            columns[self.config.exposure] = sample.exposure
        self._frame = pd.DataFrame(columns)

    def audited_people(self) -> Array:
        """A mask of those who stay in every audit: a group too small to show can leave altogether."""
        tally = prepare(self._reading(np.linspace(0, 1, len(self._frame))), self.config.part(Settings)).tally
        stays = [np.isin(self.sample.labels[name].cat.codes, tally.codes[name]) for name in self.config.groups]
        return np.logical_and.reduce(stays)

    def check_threshold(self, predicted: Iterable[Array]) -> None:
        threshold, ranges = self.config.threshold, [(values.min(), values.max()) for values in predicted]
        if isinstance(threshold, float) and not any(low < threshold <= high for low, high in ranges):
            raise InputError(
                f"The models' probabilities run from {np.min(ranges):.2g} to {np.max(ranges):.2g}, "
                f"so a threshold of {threshold:g} gives everyone the same decision. "
                'Set `threshold` under [designs], to a number or a share such as "top:10%".'
            )

    def audit(self, name: str, predicted: Array) -> Audit:
        title = f"{self.config.model.name}, {name}" if self.config.model.name else name
        details = self.config.model.model_copy(update={"name": title})
        return analyse(self._reading(predicted), self.config.model_copy(update={"model": details}))

    def received(self, audit: Audit, predicted: Array) -> Array:
        """What each person gets from the model: the amount, or the decision as 1 or 0."""
        return decide(audit.cutoff, predicted, {}).astype(float) if audit.cutoff else predicted

    def _reading(self, predicted: Array) -> Reading:
        column = self.config.score or self.config.amount
        assert column is not None
        frame, threshold = self._frame.assign(**{column: predicted}), self.config.threshold
        if isinstance(threshold, float):
            # Reading would refuse a cut-off that no score reaches, and one such design must not stop the others.
            cutoff, decision = Cutoff(value=threshold, positive_when="at-least"), unused_name("decision", frame)
            config = self._rereading.model_copy(update={"threshold": None, "decision": decision})
            reading = replace(
                read(frame, config, {decision: decide(cutoff, predicted, {})}, cleaned=True), cutoff=cutoff
            )
        else:
            reading = read(frame, self._rereading, cleaned=True)
        kept = ("rows", "notes", "file", "file_sha256", "encoding", "outcome_yes", "outcome_no")
        origin = {key: getattr(self.sample.origin, key) for key in kept}
        return replace(
            reading,
            tally=replace(reading.tally, labels=self._names),
            reference=self._reference,
            decision_yes=(),
            **origin,
        )


def _audit_config(config: Config, designs: Designs, sample: Sample) -> Config:
    """The user's settings, with each design's prediction in place of any score, decision or amount of their own."""
    taken = [*sample.labels.columns, *sample.columns.columns]
    own = ("score", "threshold", "positive_when", "thresholds", "decision", "decision_positive", "decision_negative")
    values = config.model_dump(exclude={*own, "amount", "exposure"})
    prediction = unused_name("prediction", taken)
    if designs.task == "binary":
        # The model was fitted to this outcome, so it cannot be the wrong way round however poorly it predicts.
        positive = config.outcome_positive or sample.origin.outcome_yes
        threshold = 0.5 if designs.threshold is None else designs.threshold
        return validated(Config, values | {"score": prediction, "threshold": threshold, "outcome_positive": positive})
    values |= {"amount": prediction, "exposure": designs.exposure if designs.weighted else None, "cost_ratio": None}
    if designs.cost:
        values["outcome"] = (
            unused_name(f"{designs.cost} ÷ {designs.exposure}", taken) if designs.exposure else designs.cost
        )
    return validated(Config, values)
