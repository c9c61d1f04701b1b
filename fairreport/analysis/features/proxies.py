"""Proxies: how well the features tell each group from the reference, on people that the fit has not seen."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fairreport.analysis.features.rows import MOST_ROWS, BinnedColumn, DistinctRows, draw, thinned
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.features import PROXY, GroupProxies, Proxies, ProxyFeature
from fairreport.stats import Array
from fairreport.stats.significance import ALPHA

_FOLDS = 3
_FEWEST_PEOPLE = 30
_MOST_GROUPS = 20
_TREES = {"max_iter": 20, "learning_rate": 0.3, "max_leaf_nodes": 8, "l2_regularization": 5.0}
# An AUC from this many rows of each side is good to about 0.003, and more would only cost time.
_MOST_IN_PAIR = MOST_ROWS // 5


def find_proxies(study: Study, grouping: Grouping, people: DistinctRows) -> Proxies:
    reference, sizes, names = grouping.reference, grouping.sizes, grouping.names
    others = [group for group in np.flatnonzero(~grouping.suppressed).tolist() if group != reference]
    large = sorted((group for group in others if sizes[group] >= _FEWEST_PEOPLE), key=lambda group: -sizes[group])
    if reference is None or sizes[reference] < _FEWEST_PEOPLE or not large:
        return Proxies(reason="too_few_groups")
    if not people.binned:
        return Proxies(dropped=people.unusable, reason="no_usable_feature")
    chosen = large[:_MOST_GROUPS]
    place = np.full(len(names) + 1, UNKNOWN)
    place[[reference, *chosen]] = np.arange(len(chosen) + 1)
    group = place[grouping.group_of[people.cell]]
    count, sample = thinned(group, people.count, min(_MOST_IN_PAIR // 2 * (len(chosen) + 1), MOST_ROWS // 2))
    tests = len(chosen) * len(study.settings.groups) * (len(people.binned) + 1)
    found = []
    for side, one in enumerate(chosen, 1):
        rows = np.flatnonzero((count > 0) & ((group == 0) | (group == side)))
        found.append(_against_reference(names[one], people.binned, rows, group[rows] == side, count[rows], tests))
    found.sort(key=lambda one: (not one.detected, -one.auc if one.detected else one.chance - one.auc))
    return Proxies(
        **{name: getattr(found[0], name) for name in ("group", "detected", "auc", "chance", "features")},
        reference=names[reference],
        groups=tuple(found),
        untested=tuple(names[group] for group in others if group not in chosen),
        dropped=people.unusable,
        sample=sample,
    )


def _against_reference(
    name: str, features: Sequence[BinnedColumn], rows: Array, member: Array, count: Array, tests: int
) -> GroupProxies:
    codes = [feature.codes[rows] for feature in features]
    folds, left = [], count
    for remaining in range(_FOLDS, 0, -1):
        folds.append(draw(left, 1 / remaining, seed=10 + remaining))
        left = left - folds[-1]
    wins, pairs = np.zeros(len(features) + 1), 0.0
    for held_out in folds:
        train = count - held_out
        if not (train[member].any() and train[~member].any()):
            continue
        shares = [share_by_code(codes[place], member, train, one.width) for place, one in enumerate(features)]
        for place, share in enumerate(shares):
            wins[place] += _wins(np.unique(share, return_inverse=True)[1][codes[place]], member, held_out)
        if len(features) > 1 and (scored := held_out > 0).any():
            # Boosted trees also catch features that give the group away only jointly.
            inputs, fitted = tree_inputs(features, codes, shares), train > 0
            trees = boosted_trees(inputs[fitted], member[fitted], train[fitted], _TREES)
            ranks = np.unique(trees.decision_function(inputs[scored]), return_inverse=True)[1]
            wins[-1] += _wins(ranks, member[scored], held_out[scored])
        pairs += float(held_out[member].sum()) * float(held_out[~member].sum())
    aucs = wins / pairs
    # Folds learn from each other's people, which can double the variance that independent people would give.
    error = math.sqrt(2 * (1 / count[member].sum() + 1 / count[~member].sum()) / 12)
    normal, best = NormalDist(), float(aucs.max())
    chance = 0.5 - normal.inv_cdf(ALPHA / tests) * error

    def detected(auc: float) -> bool:
        return auc > chance and auc >= PROXY

    ranking = sorted(zip(features, aucs.tolist(), strict=False), key=lambda pair: -pair[1])
    return GroupProxies(
        group=name,
        detected=detected(best),
        auc=best,
        chance=min(chance, 1.0),
        p_value=min(1.0, normal.cdf((0.5 - best) / error) * tests),
        features=tuple(ProxyFeature(name=one.name, strength=auc, detected=detected(auc)) for one, auc in ranking),
    )


def share_by_code(codes: Array, member: Array, count: Array, width: int) -> Array:
    """The group's share of each band or level, pulled towards its overall share where there are few people."""
    members, everyone = np.bincount(codes, count * member, width), np.bincount(codes, count, width)
    return (members + 5 * members.sum() / everyone.sum()) / (everyone + 5)


def tree_inputs(columns: Sequence[BinnedColumn], codes: Sequence[Array], shares: Sequence[Array]) -> Array:
    """Bands keep their codes. Levels have no order, so each is replaced by its share."""
    parts = zip(columns, codes, shares, strict=True)
    return np.stack([share[own] if one.cuts is None else own for one, own, share in parts], axis=1, dtype=float)


def boosted_trees(inputs: Array, event: Array, count: Array, settings: dict[str, Any]) -> Any:
    # Rows that stand for many people are enough for a leaf.
    leaf = math.ceil(20 / count.mean())
    trees = HistGradientBoostingClassifier(min_samples_leaf=leaf, early_stopping=False, random_state=0, **settings)
    return trees.fit(inputs, event, sample_weight=count if count.max() > 1 else None)


def _wins(ranks: Array, member: Array, count: Array) -> float:
    """The pairs of a member and a non-member in which the member ranks higher; a tie counts half."""
    members, others = np.bincount(ranks, count * member), np.bincount(ranks, count * ~member)
    return float((members * (np.cumsum(others) - others / 2)).sum())
