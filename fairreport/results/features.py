"""What the `--feature` columns show: the shadow model, proxies and subgroups.

Findings, with no criterion:

`shadow_model`: the target depends on the group beyond the features. One a fit, for the term that `matters`
with the most evidence; `against` is the reference. `worse_off` has more of a harm, or less of a benefit. Figures:
    target (as in ShadowModel), column, higher (true if `group` has more of the target), odds_ratio (None for
    amounts, or if unbounded), difference (amounts only), p_value (the term's, corrected),
    affected (the group's people), unused (a feature that could not be used, and may account for it).
`proxy`: the features tell `group` from `against` (the reference). One an attribute; no `worse_off`. Figures:
    auc, feature (the strongest), strength (its AUC alone), alone (true if it is a proxy by itself; false if the
    features are one only together), p_value (corrected), affected (the group's people).
`subgroup`: one for each of Audit.subgroups.found; no `group` or `against`. Figures:
    subgroup (its place in `found`), measure (as in SubgroupSearch), value, against_value (everyone else's), people,
    p_value (corrected), affected.
"""

from statistics import NormalDist
from typing import Literal

from fairreport.results.reasons import Reason
from fairreport.results.tables import Estimate
from fairreport.settings.base import Frozen

# From this AUC, features that tell a group from the reference by more than chance are a proxy.
PROXY = 0.6
# From this AUC, a proxy is said to stand in for the group; under it, only to be linked to it.
STRONG_PROXY = 0.7


class Sample(Frozen):
    """A seeded sample of `used` out of `of` people. Only large groups were thinned."""

    used: int
    of: int


class FeatureNote(Frozen):
    """Why a feature was left out, or what was done to keep it. `pooled` counts the values that were put together."""

    name: str
    reason: Reason
    pooled: int | None = None


class ShadowTerm(Frozen):
    """One group against the reference, among people with the same features.

    odds_ratio, log_odds: for a yes-or-no target. Where the fit gives no finite figure they have only a reason.
    difference: for amounts, in their unit; the other two are then None.
    higher: whether the group has more of the target; known even when the odds ratio is unbounded.
    p_value: the Wald test, not corrected; `corrected_p_value` allows for every term in the audit.
    matters: the model's test and this term's are real after correction, and the term is large enough to report.
    """

    group: str
    n: int
    odds_ratio: Estimate | None = None
    log_odds: Estimate | None = None
    difference: Estimate | None = None
    higher: bool | None = None
    p_value: float | None = None
    corrected_p_value: float | None = None
    matters: bool = False


class ShadowModel(Frozen):
    """An unpenalised regression of the target on the features plus the group.

    target: what was regressed: the outcome if it is usable, or else the decision or amount. `column` is its name
        (the score's, for a decision made by a cut-off).
    p_value: the test of all group terms together (likelihood ratio; Wald for a linear model), not corrected.
        `statistic` is its chi-square, on `degrees_of_freedom`. `real` says that it holds after correction.
    curved: straight lines in the features misled, so the fit also allows for their curves and interactions.
    reason: why there is no test; `p_value` is then None.
    n: the people in the fit. `features`: those that took part.
    dropped: features left out, with the reason. `notes`: features kept, but with rare values pooled or gaps filled.
    """

    kind: Literal["logistic", "linear"]
    target: Literal["outcome", "decision", "amount"]
    column: str
    reference: str | None = None
    n: int = 0
    p_value: float | None = None
    statistic: float | None = None
    degrees_of_freedom: int | None = None
    real: bool = False
    curved: bool = False
    terms: tuple[ShadowTerm, ...] = ()
    features: tuple[str, ...] = ()
    dropped: tuple[FeatureNote, ...] = ()
    notes: tuple[FeatureNote, ...] = ()
    sample: Sample | None = None
    reason: Reason | None = None


class ProxyFeature(Frozen):
    """`strength`: its cross-validated AUC alone; 0.5 is chance. `detected`: above chance, and 0.6 or more."""

    name: str
    strength: float
    detected: bool = False


class GroupProxies(Frozen):
    """How well the features tell one group from the reference.

    auc: cross-validated, of all features together, or of the best alone if that is higher.
    chance: the AUC that it must pass to be more than chance, after correction; `p_value` is corrected too.
    features: strongest first.
    """

    group: str
    detected: bool
    auc: float
    chance: float
    p_value: float
    features: tuple[ProxyFeature, ...]


class Proxies(Frozen):
    """`detected`, `auc`, `chance` and `features` are those of `group`, the one that the features give away most.

    groups: every group that was tested against `reference`, the most predictable first.
    untested: groups that are in the tables, but too small to test, or beyond the twenty largest.
    reason: why nothing was tested. `detected` and `auc` are then None: that is not "no proxy".
    """

    detected: bool | None = None
    auc: float | None = None
    chance: float | None = None
    features: tuple[ProxyFeature, ...] = ()
    group: str | None = None
    reference: str | None = None
    groups: tuple[GroupProxies, ...] = ()
    untested: tuple[str, ...] = ()
    dropped: tuple[FeatureNote, ...] = ()
    sample: Sample | None = None
    reason: Reason | None = None

    @property
    def link(self) -> Literal["proxy", "weak", "none", "unclear"] | None:
        """How closely the features are tied to the tested groups; None if nothing was tested.

        "proxy": detected. "weak": beyond chance for some group, but under 0.6.
        "none": for every group, not beyond chance, and under 0.6 even at the AUC's upper 95% limit.
        "unclear": not beyond chance, but there are too few people to rule a proxy out.
        """
        if self.detected is None:
            return None
        if self.detected:
            return "proxy"
        if any(one.auc > one.chance for one in self.groups):
            return "weak"
        return "none" if max(map(self._upper_limit, self.groups), default=1.0) < PROXY else "unclear"

    def _upper_limit(self, group: GroupProxies) -> float:
        """The AUC's one-sided 95% limit. Ruling out every group at once needs no correction, so `chance`'s is undone.

        The number of attributes is not known here. Taking it as one can only widen the limit.
        """
        z, tests = NormalDist().inv_cdf, len(self.groups) * (len(group.features) + 1)
        # An AUC under 0.5 is noise, and no reason to be surer.
        return max(group.auc, 0.5) + (group.chance - 0.5) * z(0.05) / z(0.05 / tests)


class Condition(Frozen):
    """What a subgroup's people have in one column; `protected` says that it is a `--group` column.

    kind "range": at least `low` and under `high`; None is unbounded, so with neither it reads "is recorded".
    kind "one_of": one of `values`. kind "none_of": recorded, and none of `values` (with no values, "is recorded").
    kind "missing": no value is recorded.
    or_missing: people with no value belong too.
    """

    column: str
    protected: bool
    kind: Literal["range", "one_of", "none_of", "missing"]
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] = ()
    or_missing: bool = False


class Subgroup(Frozen):
    """People who meet all of `conditions`. Figures come from the held-out half, which did not choose them.

    attribute: the protected column among the conditions, or else the one whose mix here is most unusual.
    n: the held-out people behind `value`. `people`: roughly how many there are in all, among those the measure covers.
    value, against_value: the measure here, and for everyone else. `ratio` is the first over the second.
    affected: roughly how many more errors that makes in all; for amounts, the total over- or undercharged.
    p_value: the larger of the error rate's and the check's that the model is wrong, corrected for the leaves tested.
    """

    conditions: tuple[Condition, ...]
    attribute: str
    n: int
    people: int
    value: Estimate
    against_value: Estimate
    ratio: float | None
    affected: float
    p_value: float


class SubgroupSearch(Frozen):
    """Shallow trees grown on half of the people, and checked on the other half.

    A leaf is confirmed only if the model is wrong about its people: a high error rate that comes from where a
    calibrated score puts them is not enough.

    measure: the error searched on. "fpr" covers people without the outcome, "fnr" those with it, and
        "false_discovery_rate" those with a positive decision. For amounts it is "actual_to_predicted", and the
        search is for people whom the amounts treat worse.
    searched, held_out: the people in each half. `tested`: the leaves put to the held-out half.
    found: the confirmed leaves, by people affected.
    reason: why there was no search.
    """

    measure: Literal["fpr", "fnr", "false_discovery_rate", "actual_to_predicted"] | None = None
    columns: tuple[str, ...] = ()
    searched: int = 0
    held_out: int = 0
    tested: int = 0
    found: tuple[Subgroup, ...] = ()
    reason: Reason | None = None
