"""From each comparison's verdict to the attribute's, and to the audit's."""

from collections.abc import Mapping, Sequence

from fairreport.results.attribute import Attribute
from fairreport.results.tables import Verdict


def unjudged(attribute: Attribute, verdicts: Mapping[str, Verdict]) -> tuple[str, ...]:
    """`verdicts` has each group's against the reference, here and below."""
    if attribute.reference is None:
        return tuple(group.name for group in attribute.groups)
    return tuple(name for name, verdict in verdicts.items() if verdict in ("inconclusive", "not_assessable"))


def mostly_unjudged(attribute: Attribute, verdicts: Mapping[str, Verdict], used: int) -> bool:
    """Do such groups hold over a tenth of the attribute's people? Or was no group judged at all?"""
    left = set(unjudged(attribute, verdicts))
    judged = sum(group.n or 0 for group in attribute.groups if group.name not in left)
    return left >= set(verdicts) or 10 * judged < 9 * (used - attribute.missing)


def attribute_verdict(attribute: Attribute, verdicts: Mapping[str, Verdict], used: int, outside: bool) -> Verdict:
    said = set(verdicts.values())
    if outside:
        return "outside"
    if said <= {"not_assessable"}:
        return "not_assessable"
    return "inconclusive" if "inconclusive" in said or mostly_unjudged(attribute, verdicts, used) else "within"


def audit_verdict(attributes: Sequence[Attribute]) -> Verdict:
    """An intersection's thin cells are nearly always inconclusive, so it counts only when it is outside."""
    if any(attribute.verdict == "outside" for attribute in attributes):
        return "outside"
    verdicts = {attribute.verdict for attribute in attributes if len(attribute.columns) == 1}
    return verdicts.pop() if len(verdicts) == 1 else "inconclusive"
