"""Controls that would explain any gap, since each is the group, the decision or the amount under another name."""

import numpy as np

from fairreport.analysis.adjusted.terms import ControlTerms
from fairreport.analysis.features.terms import standardise, varies
from fairreport.errors import InputError, shown
from fairreport.inputs.sampling import is_mixed

_GLANCE = 5000


def refuse_stand_ins(terms: ControlTerms, attribute: str) -> None:
    inside = terms.group >= 0
    for name, codes in terms.people.levels.items():
        if not is_mixed(codes[inside], terms.group[inside]).any():
            raise InputError(
                f"The control {shown(name)} gives {shown(attribute)} away: none of its values is shared by two groups, "
                "so there is nobody alike to compare. Leave it out of --control."
            )


def refuse_separating(terms: ControlTerms, suspect: bool) -> None:
    """`suspect`: the fit has shown that some decisions are certain, so it is worth a look at each number."""
    if not terms.binary or not suspect or not terms.answers.sum(axis=1).all():
        return
    people, inside = terms.people, terms.group >= 0
    names = [name for name, codes in people.levels.items() if terms.one_way(codes, inside)[codes[inside]].all()]
    sides = [(terms.weights > 0) & (terms.y == decision) for decision in (0, 1)]
    for name, values in zip(people.quantities, people.numbers, strict=True):
        lowest, highest = np.array([(values[side].min(), values[side].max()) for side in sides]).T
        names += [name] * bool(highest.min() < lowest.max())
    if names:
        raise InputError(
            f"The control {shown(names[0])} separates the decisions: its value alone tells who got which, so it would "
            "explain any gap. It may be the decision's own score, or be recorded afterwards. Leave it out of --control."
        )


def refuse_copied_amounts(terms: ControlTerms) -> None:
    rows = slice(None, None, len(terms.y) // _GLANCE + 1)
    if terms.binary or not varies(terms.y[rows]):
        return
    amounts = standardise(terms.y[rows].astype(float))
    for name, values in zip(terms.people.quantities, terms.people.numbers[:, rows], strict=True):
        if varies(values) and abs(standardise(values.copy()) @ amounts) / len(amounts) > 1 - 1e-12:
            raise InputError(
                f"The control {shown(name)} gives the amount exactly, so it would explain any gap. "
                "Leave it out of --control."
            )
