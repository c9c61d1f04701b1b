"""Fit the five designs with each learner, and predict for every person."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from fairreport.designs.columns import row_hashes, value_hashes
from fairreport.designs.learners import GLM, Boosting, Encoded, Family, FrequencySeverity, import_xgboost
from fairreport.designs.models import MC, MCDP, MDP, MU
from fairreport.designs.training_data import TrainingData
from fairreport.errors import InputError, nearest, shown
from fairreport.results.comparison import DesignName
from fairreport.settings import Config
from fairreport.settings.designs import Designs
from fairreport.stats import Array

DESIGNS: tuple[DesignName, ...] = ("M0", "MU", "MDP", "MCDP", "MC")
# MC is M0 averaged, so one fit serves both.
FITS_A_FOLD = 4
_BUILT_IN = ("glm", "boosting", "xgboost")
# Under this many rows, boosting's threads spend longer waiting for each other than working.
_ROWS_FOR_THREADS = 500_000


def learners_of(given: Mapping[str, Any] | Sequence[str] | None, designs: Designs) -> dict[str, Any]:
    """Each learner as an unfitted estimator for the task."""
    given = designs.learners if given is None else [given] if isinstance(given, str) else given
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        given = {name: name for name in given}
    if not isinstance(given, Mapping):
        raise InputError("Give `learners` as names, or name each estimator, as in {'forest': RandomForestRegressor()}.")
    if not given:
        raise InputError("Name at least one learner, such as glm.")
    if designs.task != "frequency_severity":
        family = "binomial" if designs.task == "binary" else designs.family or "gaussian"
        return {str(name): _learner(name, learner, family, designs) for name, learner in given.items()}
    pairs = {name: learner if isinstance(learner, tuple) else (learner, learner) for name, learner in given.items()}
    return {
        str(name): FrequencySeverity(
            _learner(name, pair[0], "poisson", designs), _learner(name, pair[-1], "gamma", designs)
        )
        for name, pair in pairs.items()
    }


def _learner(name: str, learner: Any, family: Family, designs: Designs) -> Any:
    if isinstance(learner, str):
        if learner not in _BUILT_IN:
            raise InputError(f"There is no learner {shown(learner)}. {nearest(learner, _BUILT_IN)}")
        if learner == "glm":
            return GLM(family, categorical=designs.categorical, flexible=designs.flexible)
        if learner == "xgboost":
            import_xgboost()
        return Boosting(family, xgboost=learner == "xgboost")
    if isinstance(learner, type) or not (hasattr(learner, "fit") and hasattr(learner, "get_params")):
        raise InputError(
            f"The learner {shown(name)} must be a scikit-learn estimator, or one of {', '.join(_BUILT_IN)}."
        )
    binary = family == "binomial"
    if is_classifier(learner) != binary or (binary and not hasattr(learner, "predict_proba")):
        needed = "a classifier with predict_proba" if binary else "a regressor"
        raise InputError(f"The task {designs.task} needs {needed}, which the learner {shown(name)} is not.")
    return learner if isinstance(learner, GLM | Boosting) else Encoded(learner, categorical=designs.categorical)


def family_of(designs: Designs, data: TrainingData) -> Designs:
    """Settle an amount's family: a log link keeps predictions positive, and suits an outcome that is never negative."""
    if designs.task != "amount":
        return designs
    lowest = np.nanmin(data.actual)
    if (designs.family == "poisson" and lowest < 0) or (designs.family == "gamma" and lowest <= 0):
        needs = "above 0" if designs.family == "gamma" else "of 0 or more"
        raise InputError(f"The family {designs.family} needs outcomes {needs}. Leave `family` out, or use gaussian.")
    return designs.model_copy(update={"family": designs.family or ("gaussian" if lowest < 0 else "poisson")})


def folds_of(data: TrainingData, config: Config, folds: int) -> Array:
    """Each person's fold. Every fold gets its share of each group, and of those with a claim or a positive outcome."""
    size = len(data.actual)
    if folds > np.count_nonzero(data.known):
        raise InputError(f"`folds` is {folds}, which is more than the rows with an outcome. Use fewer, such as 5.")
    strata = (row_hashes(data.labels[sorted(config.groups)]), data.actual > 0, data.known)
    fold = np.empty(size, np.intp)
    fold[np.lexsort((np.random.default_rng(0).permutation(size), *strata))] = np.arange(size) % max(folds, 1)
    if config.id and config.id in data.columns:
        # One person's other rows would give a held-out row away.
        people = data.columns[config.id]
        fold = np.where(people.isna(), fold, pd.Series(fold).groupby(value_hashes(people)).transform("first"))
    return fold


def predict_designs(
    data: TrainingData, config: Config, designs: Designs, learners: Mapping[str, Any], step: Callable[[str], None]
) -> dict[str, Array]:
    """By "<learner>/<design>", each person's probability or amount. `step` is told of each fit as it starts."""
    groups, size = list(config.groups), len(data.actual)
    table = pd.concat([data.labels[groups], data.columns[list(designs.features)]], axis=1)
    key = unused_name("person", table.columns)
    keyed, fold = table.assign(**{key: np.arange(size)}), folds_of(data, config, designs.folds)
    repair: dict[str, Any] = {
        "categorical": designs.categorical,
        "strength": designs.repair,
        "key": key,
        "min_group": config.min_group,
    }
    predicted = {f"{name}/{design}": np.empty(size) for name in learners for design in DESIGNS}

    def ask(model: Any, rows: pd.DataFrame) -> Array:
        return model.predict_proba(rows)[:, 1] if designs.task == "binary" else model.predict(rows)

    for name, learner in learners.items():
        for turn in range(max(designs.folds, 1)):
            held = fold == turn
            if not held.any():
                raise InputError(f"There are too few people for {designs.folds} folds. Use fewer.")
            train = data.known & (~held if designs.folds else held)
            weights = {} if data.exposure is None else {"sample_weight": data.exposure[train]}
            for design, model, rows in (
                ("M0", MC(learner, groups), table),
                ("MU", MU(learner, groups), table),
                ("MDP", MDP(learner, groups, **repair), keyed),
                ("MCDP", MCDP(learner, groups, designs.non_legitimate, **repair), keyed),
            ):
                label = f"{name}/{design}"
                step(label + (f", fold {turn + 1} of {designs.folds}" if designs.folds else ""))
                try:
                    with threadpool_limits(1 if size < _ROWS_FOR_THREADS else None), warnings.catch_warnings():
                        # An overflow is caught below, by its result.
                        warnings.simplefilter("ignore", RuntimeWarning)
                        model.fit(rows[train], data.target[train], **weights)
                        predicted[label][held] = ask(model.estimator_ if design == "M0" else model, rows[held])
                        if design == "M0":
                            predicted[f"{name}/MC"][held] = ask(model, rows[held])
                except ValueError as error:
                    raise InputError(f"{label} could not be fitted. {error}") from error
    for label, values in predicted.items():
        if not (np.abs(values) < 1e6 * np.nanmax(np.abs(data.actual))).all():
            raise InputError(
                f"{label} predicts an impossibly large amount for someone. Look for an extreme value in a feature, "
                "and correct it or leave its row out with `where`. With few rows or claims, use fewer features."
            )
    return predicted


def unused_name(name: str, taken: Any) -> str:
    while name.casefold() in {other.casefold() for other in taken}:
        name += "_"
    return name
