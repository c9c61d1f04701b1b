"""Controls that would explain any gap, since each is the group, the decision or the amount under another name."""

import re
from collections.abc import Collection

import numpy as np

from fairreport.analysis.adjusted.terms import ControlTerms
from fairreport.analysis.features.terms import standardise, varies
from fairreport.errors import InputError, shown
from fairreport.inputs.sampling import is_mixed
from fairreport.inputs.text import words_of
from fairreport.stats import Array

_GLANCE, _MARGIN = 5000, 0.15
# A control separates the decisions if it gets no more wrong than this share of the people with the rarer one.
_STRAYS_OF_NUMBER, _STRAYS_OF_CATEGORY = 0.02, 0.05
# A reason for denial is often left blank, so one that is named so needs to tell much less.
_REASON, _STRAYS_OF_REASON = re.compile(r"\b(deni|deny|declin|reject|adverse)"), 0.5


def refuse_stand_ins(terms: ControlTerms, attribute: str) -> None:
    inside = terms.group >= 0
    for name, codes in terms.people.levels.items():
        if not is_mixed(codes[inside], terms.group[inside]).any():
            raise InputError(
                f"The control {shown(name)} gives {shown(attribute)} away: none of its values is shared by two groups, "
                "so there is nobody alike to compare. Leave it out of --control."
            )


def refuse_separating(terms: ControlTerms, banded: Collection[str]) -> None:
    """A few stray rows do not make a reason for denial a legitimate factor."""
    if not terms.binary or not terms.information:
        return
    people, names = terms.people, []

    def allowed(name: str, share: float) -> float:
        share = _STRAYS_OF_REASON if _REASON.search(words_of(name)) else share
        return max(share * terms.information, min(2, terms.information // 10))

    for name, codes in people.levels.items():
        wrong = np.min([np.bincount(codes, side) for side in terms.answers], axis=0).sum()
        names += [name] * bool(wrong <= allowed(name, _STRAYS_OF_NUMBER if name in banded else _STRAYS_OF_CATEGORY))
    for name, values in zip(people.quantities, people.numbers, strict=True):
        most = allowed(name, _STRAYS_OF_NUMBER) / terms.information
        # A glance nearly always finds far too many wrong, which spares a sort.
        if _share_wrong(terms, values, slice(None, None, len(values) // _GLANCE + 1)) <= most + _MARGIN:
            names += [name] * (_share_wrong(terms, values, slice(None)) <= most)
    if names:
        raise InputError(
            f"The control {shown(names[0])} separates the decisions: its value alone tells who got which, or very "
            "nearly, so it would explain any gap. It may be the decision's own score, or be recorded afterwards. "
            "Leave it out of --control."
        )


def _share_wrong(terms: ControlTerms, values: Array, rows: slice) -> float:
    """Whom the best cut-off gets wrong, as a share of the people with the rarer decision."""
    count = terms.people.rows.count
    heads = (terms.weights[rows] > 0) * (1.0 if count is None else count[terms.people.order[rows]])
    place = np.unique(values[rows], return_inverse=True)[1]
    negative, positive = (np.cumsum(np.bincount(place, heads * (terms.y[rows] == side))) for side in (0, 1))
    wrong = positive + negative[-1] - negative
    return float(min(wrong.min(), heads.sum() - wrong.max()) / max(min(negative[-1], positive[-1]), 1))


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
