"""The steps of a funnel, or the tiers of a tool.

A finding `stage_gap` says that a gap at one `stage` is real, and outside the limit or cause for a review. Its `value`
and `against_value` are the shares who got there, of those who reached the stage `after`, or with none of everyone. With
a `column`, they are those with the same mix of it, or in one `level` of it. `verdict` is the gap's own, but is null for
a level, and where the gap is in the `complement`. `mixed_by` names a column whose mix explains or reverses the gap.
"""

from fairreport.results.attribute import Attribute
from fairreport.results.tables import Verdict
from fairreport.settings.base import Frozen


class Stage(Frozen):
    """One step, named for the stage that it leads to. Its tables have selection rates only.

    attributes: who got there, among those who reached the stage before. A group with too few of those is suppressed.
    among_everyone: who got there or further, among everyone. For the first step, that is `attributes`, and for the
        last it is the audit's own; both are left empty here.
    verdict: the worst over both.
    """

    name: str
    verdict: Verdict
    attributes: tuple[Attribute, ...]
    among_everyone: tuple[Attribute, ...] = ()

    def attribute(self, name: str) -> Attribute:
        return next(one for one in self.attributes if one.name == name)
