"""Which pairs of groups a comparison follows from model to model."""

from collections.abc import Sequence

from fairreport.analysis.compare.pairs import Standard
from fairreport.errors import InputError, listed, nearest, shown
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus
from fairreport.results.tables import parts_of


def shared_attributes(audits: Sequence[Audit]) -> tuple[str, ...]:
    names = [[attribute.name for attribute in audit.attributes] for audit in audits]
    shared = tuple(name for name in names[0] if all(name in others for others in names))
    if not shared:
        each = "; ".join(listed(audit.settings.groups) for audit in audits)
        raise InputError(f"The audits share no protected attribute ({each}). Audit each model with the same --group.")
    return shared


def followed_pairs(audits: Sequence[Audit], standard: Standard, wanted: str | None) -> list[Focus]:
    """The focus, then every other group of the single attributes. The first audit is the baseline."""
    shared = shared_attributes(audits)
    if wanted is not None and wanted not in shared:
        raise InputError(f"The audits do not all have the attribute {shown(wanted)}. {nearest(wanted, shared)}")
    singles = audits[0].settings.groups

    def rank(pair: Focus) -> tuple[bool, bool, float]:
        """By people affected, after those outside in any audit. An intersection leads only if it alone is outside."""
        gaps, table = [standard.gap(audit, pair) for audit in audits], audits[0].attribute(pair.attribute)
        # The smaller group's size, so that the choice does not depend on which is the reference.
        people = min(table.group(side).sample_size(pair.criterion) for side in (pair.group, pair.reference))
        widest = max(abs(gap.difference.value or 0) for gap in gaps)
        return all(gap.verdict != "outside" for gap in gaps), pair.attribute not in singles, -widest * people

    found = sorted((pair for name in shared for pair in _pairs_of(audits, standard, name)), key=rank)
    focus = next((one for one in found if wanted in (None, one.attribute)), None)
    if focus is None:
        raise InputError(
            f"No two groups of {listed([wanted] if wanted else shared)} are shown in every audit. "
            "Two must have --min-group people, and the same names in each: use [recode], or the same --bins."
        )
    return [focus, *(one for one in found if one is not focus and one.attribute in singles)]


def _pairs_of(audits: Sequence[Audit], standard: Standard, name: str) -> list[Focus]:
    """Each group that every audit shows against the reference, and any other pair that an audit found outside."""
    tables = [audit.attribute(name) for audit in audits]
    everywhere = set.intersection(*({row.name for row in table.rows if not row.suppressed} for table in tables))
    groups = [group for group in tables[0].rows if group.name in everywhere]
    if len(groups) < 2:
        return []
    reference = min(groups, key=lambda group: (group.name != tables[0].reference, -(group.n or 0))).name
    pairs = [(group.name, reference) for group in groups if group.name != reference]
    for finding in (finding for audit in audits for finding in audit.findings):
        pair = (finding.group or "", finding.against or "")
        is_new = reference not in pair and pair not in pairs and pair[::-1] not in pairs
        if finding.attribute == name and finding.is_outside and is_new and everywhere.issuperset(pair):
            pairs.append(pair)

    return [
        Focus(attribute=name, group=group, reference=against, criterion=criterion)
        for group, against in pairs
        for criterion in parts_of(standard.lead)
    ]
