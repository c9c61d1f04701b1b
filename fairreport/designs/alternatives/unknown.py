"""People with no outcome, such as the declined. A loss that is measured without them can miss most of a cost."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fairreport.designs.columns import is_number
from fairreport.designs.learners import GLM, fit_weighted
from fairreport.designs.training_data import TrainingData
from fairreport.stats import Array

# A value is unseen if it has under a twentieth of its share of the outcomes, and that share is too large for chance.
_BARELY, _FEWEST_EXPECTED, _BANDS = 0.05, 10, 50
# In standard deviations, with the ranks of the score put on a normal curve.
_FAR, _FAR_UNEXPLAINED = 1.5, 0.5


class Unknown(NamedTuple):
    """unlike: has no outcome, and an input or a score that hardly anyone with an outcome has.

    expected: the chance of the outcome, by a fit to all the inputs. It can only rule a candidate out.
    """

    unlike: Array
    expected: Array

    def take(self, rows: Array) -> "Unknown":
        return Unknown(self.unlike[rows], self.expected[rows])


def unknown_of(data: TrainingData, score: Array) -> Unknown:
    known, scored = data.known, np.isfinite(score)
    normal = ndtri(pd.Series(score).rank().to_numpy() / (scored.sum() + 1))
    # The current model may decline people for a reason that is not among the inputs.
    unexplained = normal - GLM("gaussian").fit(data.columns[scored], normal[scored]).predict(data.columns)
    unlike = _beyond(normal, known, _FAR) | _beyond(unexplained, known, _FAR_UNEXPLAINED)
    for _, column in data.columns.items():
        band = _bands(column)
        share = np.bincount(band) * known.mean()
        unlike |= ((np.bincount(band, known) < _BARELY * share) & (share >= _FEWEST_EXPECTED))[band]
    weights = None if data.exposure is None else data.exposure[known]
    model = fit_weighted(GLM("binomial"), data.columns[known], data.actual[known], weights)
    return Unknown(unlike & ~known, model.predict_proba(data.columns)[:, 1])


def _beyond(values: Array, known: Array, margin: float) -> Array:
    low, high = np.quantile(values[known], (0.05, 0.95))
    return (values < low - margin) | (values > high + margin)


def _bands(column: pd.Series) -> Array:
    """A blank has a band to itself, and so has any common value."""
    if not is_number(column):
        return column.cat.codes.to_numpy(int) + 1
    values = column.to_numpy(float, na_value=np.nan)
    edges = np.unique(column.quantile(np.arange(1, _BANDS) / _BANDS, interpolation="lower").to_numpy(float))
    return np.where(np.isnan(values), 0, 1 + edges.searchsorted(values) + edges.searchsorted(values, "right"))
