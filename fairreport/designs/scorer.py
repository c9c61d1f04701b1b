"""A scikit-learn scorer of how alike a model treats groups."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

import narwhals as nw
import numpy as np
import pandas as pd

from fairreport.analysis.study import prepare
from fairreport.analysis.study.grouping import SMALLER
from fairreport.analysis.tables import table_of
from fairreport.errors import InputError, listed, nearest, shown
from fairreport.inputs import read
from fairreport.results.metrics import parity
from fairreport.results.tables import parts_of
from fairreport.settings import Config, LeadCriterion, Settings, resolve

_SETTINGS = ("threshold", "min_group", "bins", "recode", "missing")
_OUTPUT, _OUTCOME = "the model's output", "the outcome"


@dataclass(frozen=True, eq=False)
class Scorer:
    """See `fairreport.scorer`."""

    group: Any
    criterion: LeadCriterion
    positive: Any
    settings: Mapping[str, Any]

    def __post_init__(self) -> None:
        """A search turns a scorer's errors into warnings, so all that can be is checked before it starts."""
        if self.criterion not in (criteria := get_args(LeadCriterion)):
            raise InputError(f"There is no criterion {shown(self.criterion)}. {nearest(str(self.criterion), criteria)}")
        if stray := [key for key in self.settings if key not in _SETTINGS]:
            raise InputError(f"A scorer does not take {listed(stray)}. It takes {listed(_SETTINGS)}.")
        if not self._several or not all(isinstance(one, str | pd.Series) for one in self._several):
            raise InputError(
                "`group` is a column's name, a pandas Series with the index of X, or a list of them. A plain array "
                "cannot be matched to the rows of a fold."
            )
        if any(isinstance(one, pd.Series) and not one.index.is_unique for one in self._several):
            raise InputError("The index of `group` repeats, so it cannot be matched to X. Use reset_index on both.")
        self._config("score" if "threshold" in self.settings else "decision", True)

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        role, output, outcome = self._columns(estimator, X, None if y is None else np.asarray(y))
        if self.criterion == "demographic_parity":
            outcome = None
        elif outcome is None or (role == "amount" and self.criterion != "predictive_parity"):
            raise InputError(f"{self.criterion} needs {'y' if outcome is None else 'a classifier'}.")
        if not np.ptp(output):
            return math.nan
        config = self._config(role, outcome is not None)
        columns = dict(zip(self._names, (_values(one, X) for one in self._several), strict=True))
        columns |= {_OUTPUT: output} | ({} if outcome is None else {_OUTCOME: outcome})
        study = prepare(read(pd.DataFrame(columns), config), config.part(Settings))
        if role != "amount" and not np.ptp(study.tally.decision):
            return math.nan
        tables = ((table_of(study, one).rows, len(one.names)) for one in study.singles)
        groups = [[row for row in (*rows[:count], rows[SMALLER]) if not row.suppressed] for rows, count in tables]
        ratios = [parity(own, part).get("parity", math.nan) for own in groups for part in parts_of(self.criterion)]
        return float(np.min(ratios))

    @property
    def _several(self) -> list[Any]:
        return list(self.group) if isinstance(self.group, list | tuple) else [self.group]

    @property
    def _names(self) -> list[str]:
        return [one if isinstance(one, str) else str(one.name or "group") for one in self._several]

    def _config(self, role: str, has_outcome: bool) -> Config:
        roles = {"groups": self._names, role: _OUTPUT, "outcome": _OUTCOME if has_outcome else None}
        return resolve(None, {**self.settings, **roles, "positive_is": "benefit"})

    def _columns(self, estimator: Any, X: Any, y: Any) -> tuple[str, Any, Any]:
        """What the model's output is to an audit, that output, and the outcome."""
        if not hasattr(estimator, "classes_"):
            return "amount", np.asarray(estimator.predict(X), float), y
        classes = np.asarray(estimator.classes_).tolist()
        if (self.positive is None and len(classes) > 2) or self.positive not in (None, *classes):
            raise InputError(f"Give `positive`, the class that is a positive decision: one of {classes}.")
        positive = classes[-1] if self.positive is None else self.positive
        outcome = None
        if y is not None:
            # What is not a class is left to the reader, which knows a blank or a code for one from a stray value.
            given = pd.Series(y, dtype=object)
            coded = np.where(given.isin([positive]), "1", np.where(given.isin(classes), "0", given.map(str)))
            outcome = np.where(given.isna(), "", coded)
        if "threshold" in self.settings:
            return "score", estimator.predict_proba(X)[:, classes.index(positive)], outcome
        return "decision", (np.asarray(estimator.predict(X)) == positive) * 1, outcome


def _values(group: str | pd.Series, X: Any) -> Any:
    if isinstance(group, pd.Series):
        if not isinstance(X, pd.DataFrame) or not X.index.isin(group.index).all():
            raise InputError("With a Series as `group`, X must be a pandas frame whose index is in that Series.")
        return group.loc[X.index].reset_index(drop=True)
    names = nw.from_native(X).columns if nw.dependencies.is_into_dataframe(X) else []
    if group not in names:
        raise InputError(f"X has no column {shown(group)}. To keep the group out of X, give it as a pandas Series.")
    return nw.from_native(X)[group].to_pandas().reset_index(drop=True)
