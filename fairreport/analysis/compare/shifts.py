"""What a model gives each group, against the baseline. A gap can narrow just because everyone is worse off."""

from collections.abc import Sequence
from typing import Any

from fairreport.analysis.compare.changes import unpaired
from fairreport.analysis.compare.pairing import Pairing
from fairreport.results.audit import Audit
from fairreport.results.comparison import ComparedModel, Shift
from fairreport.stats.significance import ALPHA


def shifts_of(
    baseline: ComparedModel, model: ComparedModel, attributes: Sequence[str], pairing: Pairing | None, tests: int
) -> dict[str, Any]:
    """The model's `shifts` and `every_group`, over these single attributes. The first is the fullest."""
    shifts = {name: _by_group(baseline.audit, model.audit, name) for name in attributes}
    moves = {_sign((one.after or 0) - (one.before or 0)) for own in shifts.values() for one in own.values()}
    if pairing:
        p_value: float | None = pairing.level(baseline.name, model.name, attributes[0])
    else:
        everyone = (one.audit.attribute(attributes[0]).overall for one in (baseline, model))
        p_value = unpaired(*(row.measure("demographic_parity") for row in everyone if row))
    every_group = None
    if moves in ({1}, {-1}) and p_value is not None and p_value * tests < ALPHA:
        every_group = "loses" if (moves == {1}) == model.audit.settings.harm else "gains"
    return {
        "every_group": every_group,
        "shifts": {
            name: tuple(pairing.counted(baseline.name, model.name, name, own) if pairing else own.values())
            for name, own in shifts.items()
        },
    }


def _sign(change: float) -> int:
    return (change > 0) - (change < 0)


def _by_group(baseline: Audit, audit: Audit, attribute: str) -> dict[str, Shift]:
    """The groups that both audits show, with the audits' own figures."""
    later, shifts = {group.name: group for group in audit.attribute(attribute).shown_groups}, {}
    fewest = max(baseline.settings.min_group, audit.settings.min_group)
    for group in baseline.attribute(attribute).shown_groups:
        if group.name in later and (group.distinct_people or group.n or 0) >= fewest:
            before, after = (one.measure("demographic_parity").value for one in (group, later[group.name]))
            if before is not None and after is not None:
                change = after / before - 1 if before > 0 else None
                shifts[group.name] = Shift(group=group.name, n=group.n, before=before, after=after, change=change)
    return shifts
