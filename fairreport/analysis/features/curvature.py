"""A control for what straight lines miss in the features: their curves, steps and interactions."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from fairreport.analysis.features.rows import DistinctRows, draw
from fairreport.analysis.features.terms import RegressionRows, Terms

_MOST_TRAINED_ON = 25_000
_MOST_CODES = 250


def with_curvature(
    people: DistinctRows, rows: RegressionRows, terms: Terms, binary: bool
) -> tuple[RegressionRows, Terms] | None:
    """Add a column: what boosted trees, fitted to the other half of the people, expect in the reference group.

    Every row is split between the halves, so the rows change too. None if the trees find nothing.
    """
    numbers = {one.name: one.values for one in people.features if one.labels is None}
    columns = [numbers.get(one.name, one.codes)[rows.places] for one in people.binned]
    levels = [one.cuts is None for one in people.binned]
    # Whole numbers may be codes, such as a branch's, so they are offered as categories too.
    for values in (values[rows.places] for values in numbers.values()):
        codes, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
        if 2 < len(distinct) <= _MOST_CODES and not np.nansum(distinct % 1):
            columns, levels = [*columns, codes], [*levels, True]
    # Gaps go to one end, since the trees fail on a column that is blank for a whole half.
    inputs = np.nan_to_num(np.column_stack([*columns, rows.group]).astype(float), nan=-1e300)
    first = draw(rows.people.astype(np.int64), 0.5, seed=3)
    halves = first, rows.people - first
    held = [np.flatnonzero(half) for half in halves]
    expected = []
    for train, count, others in zip((one[:_MOST_TRAINED_ON] for one in held), halves, held[::-1], strict=True):
        if len(np.unique(rows.y[train])) < 2:
            return None
        weight = count[train] * rows.weight[train]
        trees = (HistGradientBoostingClassifier if binary else HistGradientBoostingRegressor)(
            max_iter=int(np.clip(np.sqrt(count.sum()) / 2, 10, 60)),
            learning_rate=0.25,
            max_leaf_nodes=8,
            l2_regularization=1.0,
            min_samples_leaf=int(np.ceil(20 / count[train].mean())),
            categorical_features=[*levels, False],
            early_stopping=False,
            random_state=0,
        ).fit(inputs[train], rows.y[train], sample_weight=weight / rows.weight.mean() if np.ptp(weight) else None)
        blind = np.column_stack([inputs[others, :-1], np.full(len(others), rows.group.max())])
        expected.append(trees.decision_function(blind) if binary else trees.predict(blind))
    if not all(np.ptp(half) for half in expected):
        return None
    order, control = np.concatenate(held[::-1]), np.concatenate(expected)
    split = RegressionRows(*(array[order] for array in rows))
    split = split._replace(people=np.concatenate([half[half > 0] for half in halves[::-1]]).astype(float))
    inputs = np.insert(terms.inputs[order], 1, (control - control.mean()) / control.std(), axis=1)
    places = tuple(place and place + 1 for place in terms.places)
    return split, replace(terms, inputs=inputs, first_group=terms.first_group + 1, places=places)
