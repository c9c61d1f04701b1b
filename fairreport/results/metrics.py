"""An audit as a flat dict of numbers, for an experiment tracker."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fairreport.results.attribute import Attribute
from fairreport.results.frames import flat
from fairreport.results.tables import CRITERIA, Group, Verdict
from fairreport.settings import Criterion

if TYPE_CHECKING:
    from fairreport.results.audit import Audit

# MLflow takes 250 characters, and can make a file of each key. An intersection's has four names.
_LONGEST_NAME = 40
_OF_GROUP = (
    "n",
    "selection_rate",
    "tpr",
    "fpr",
    "ppv",
    "accuracy",
    "auc",
    "mean_amount",
    "actual_to_predicted",
    "rmse",
)


def parity(groups: Sequence[Group], criterion: Criterion) -> dict[str, float]:
    """The lowest group's figure over the highest's, and the highest less the lowest, where they are defined.

    One group with no figure leaves both undefined, since it could be the worst.
    """
    values = [value for group in groups if (value := group.measure(criterion).value) is not None]
    if len(values) < max(len(groups), 2):
        return {}
    low, high = min(values), max(values)
    return {"range": high - low} | ({"parity": low / high} if low >= 0 < high else {})


def metrics_of(audit: "Audit") -> dict[str, float]:
    found = {"people": audit.rows.used, "failed_checks": len(audit.failed_checks), **_flags(audit.verdict)}
    for attribute in audit.attributes:
        found |= {".".join([*map(_name, attribute.columns), *key]): one for key, one in _of_attribute(attribute)}
    return {key: float(value) for key, value in found.items() if value is not None}


def _flags(verdict: Verdict) -> dict[str, float]:
    return {"within": verdict == "within", "outside": verdict == "outside"}


def _of_attribute(attribute: Attribute) -> Iterator[tuple[tuple[str, ...], float]]:
    yield from (((key,), flag) for key, flag in _flags(attribute.verdict).items())
    # Groups that all get one decision, or that are only estimated, can look level without being shown to be.
    for criterion in CRITERIA if attribute.verdict != "not_assessable" and not attribute.estimated else ():
        shown = [row for row in attribute.rows if not row.suppressed]
        yield from (((f"{criterion}_{key}",), one) for key, one in parity(shown, criterion).items())
    against_reference = {one.group: one.criteria for one in attribute.comparisons}
    for group in attribute.shown_groups:
        figures = {key: one for key, one in flat(group).items() if key in _OF_GROUP}
        for criterion in CRITERIA if group.name in against_reference else ():
            gap = flat(against_reference[group.name][criterion]).items()
            wanted = ("ratio", "difference", "regression_ratio")
            figures |= {f"{criterion}_{key}": one for key, one in gap if key.startswith(wanted)}
        yield from (((*map(_name, group.values), key), one) for key, one in figures.items())


def _name(text: str) -> str:
    """As typed if trackers take it. Otherwise a checksum keeps "<25" and ">25" apart, and the same in every audit."""
    safe = re.sub(r"[^\w\- ]+", "_", text).encode()[:_LONGEST_NAME].decode(errors="ignore").strip()
    return safe if safe == text else f"{safe}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
