"""Turn one model's predictions into an ordinary Audit, whose ledger and provenance are those of the user's file."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairreport.analysis.audit import analyse
from fairreport.analysis.study import Study, prepare
from fairreport.designs.fitting import unused_name
from fairreport.designs.training_data import TrainingData
from fairreport.errors import InputError
from fairreport.inputs import Reading
from fairreport.inputs.tally.cutoffs import decide
from fairreport.inputs.tally.reduce import reduce
from fairreport.results.audit import Audit
from fairreport.settings import Config, Settings, validated
from fairreport.settings.designs import Designs
from fairreport.stats import Array


class Auditor:
    """Audits the cleaned frame with a model's predictions as one more column."""

    def __init__(self, data: TrainingData, config: Config, designs: Designs) -> None:
        self.data = data
        self.config = _audit_config(config, designs, data)

    def study(self) -> tuple[Study, Array]:
        """What every model's audit shows, and a cell of its Tally for each person: -1 for those set aside."""
        size = len(self.data.actual)
        study = prepare(self._reading(np.linspace(0, 1, size), np.arange(size)), self.config.part(Settings))
        rows, cells = study.tally.rows, np.full(size, -1)
        assert rows is not None and rows.features is not None
        cells[rows.features["row"]] = rows.cell
        return study, cells

    def check_threshold(self, predicted: Iterable[Array]) -> None:
        """One design whose scores never reach the cut-off must not stop the others."""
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

    def _reading(self, predicted: Array, places: Array | None = None) -> Reading:
        config, frame = self.config, self.data.frame
        frame = frame if places is None else replace(frame, features=pd.DataFrame({"row": places}))
        columns = {str(config.score or config.amount): predicted, str(config.outcome): self.data.actual}
        return reduce(frame.with_numbers(columns), config)


def _audit_config(config: Config, designs: Designs, data: TrainingData) -> Config:
    """The user's settings, with each design's prediction in place of any score, decision or amount of their own."""
    taken = [*data.labels.columns, *data.columns.columns]
    own = ("score", "threshold", "positive_when", "thresholds", "decision", "decision_positive", "decision_negative")
    values = config.model_dump(exclude={*own, "stages", "period", "every", "amount", "exposure"})
    prediction = unused_name("prediction", taken)
    if designs.task == "binary":
        # The model was fitted to this outcome, so it cannot be the wrong way round however poorly it predicts.
        positive = config.outcome_positive or data.frame.origin.outcome_yes
        threshold = 0.5 if designs.threshold is None else designs.threshold
        return validated(Config, values | {"score": prediction, "threshold": threshold, "outcome_positive": positive})
    values |= {"amount": prediction, "exposure": designs.exposure if designs.weighted else None, "cost_ratio": None}
    if designs.cost:
        values["outcome"] = (
            unused_name(f"{designs.cost} ÷ {designs.exposure}", taken) if designs.exposure else designs.cost
        )
    return validated(Config, values)
