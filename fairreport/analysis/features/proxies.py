"""Proxies: how well the features tell each group from the reference, on people that the fit has not seen."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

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
        detected=found[0].detected,
        auc=found[0].auc,
        chance=found[0].chance,
        features=found[0].features,
        group=found[0].group,
        reference=names[reference],
        groups=tuple(found),
        untested=tuple(names[group] for group in others if group not in chosen),
        dropped=people.unusable,
        sample=sample,
    )


def _against_reference(
    name: str, features: Sequence[BinnedColumn], rows: Array, member: Array, count: Array, tests: int
) -> GroupProxies:
    codes = np.column_stack([feature.codes[rows] for feature in features])
    folds, left = [], count
    for remaining in range(_FOLDS, 0, -1):
        folds.append(draw(left, 1 / remaining, seed=10 + remaining))
        left = left - folds[-1]
    wins, pairs = np.zeros(len(features) + 1), 0.0
    for held_out in folds:
        train = count - held_out
        if not (train[member].any() and train[~member].any()):
            continue
        shares = [share_by_code(codes[:, place], member, train, one.width) for place, one in enumerate(features)]
        for place, share in enumerate(shares):
            wins[place] += _wins(np.unique(share, return_inverse=True)[1][codes[:, place]], member, held_out)
        if len(features) > 1:
            wins[-1] += _wins(_together(features, codes, shares, member, train, held_out), member, held_out)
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


def _together(
    features: Sequence[BinnedColumn],
    codes: Array,
    shares: Sequence[Array],
    member: Array,
    train: Array,
    held_out: Array,
) -> Array:
    """Each held-out row's rank by boosted trees, which also catch features that give the group away only jointly."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    inputs = codes.astype(float)
    for place, feature in enumerate(features):
        if feature.cuts is None:
            inputs[:, place] = shares[place][codes[:, place]]
    fitted, scored = train > 0, held_out > 0
    weights = train[fitted]
    model = HistGradientBoostingClassifier(
        max_iter=20,
        learning_rate=0.3,
        max_leaf_nodes=8,
        l2_regularization=5.0,
        # Rows that stand for many people are enough for a leaf.
        min_samples_leaf=math.ceil(20 / weights.mean()),
        early_stopping=False,
        random_state=0,
    ).fit(inputs[fitted], member[fitted], sample_weight=weights if weights.max() > 1 else None)
    ranks = np.zeros(len(codes), np.intp)
    if scored.any():
        ranks[scored] = np.unique(model.decision_function(inputs[scored]), return_inverse=True)[1]
    return ranks


def _wins(ranks: Array, member: Array, count: Array) -> float:
    """The pairs of a member and a non-member in which the member ranks higher; a tie counts half."""
    members, others = np.bincount(ranks, count * member), np.bincount(ranks, count * ~member)
    return float((members * (np.cumsum(others) - others / 2)).sum())
