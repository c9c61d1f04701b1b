"""Page one says what the table held: percentages, no outcomes at all, and two groups of one kind."""

import pandas as pd
import pytest

import fairreport
from fairreport.render.narrative import messages as m
from fairreport.render.report import report_of


def test_percentages_are_shown_as_such_and_stored_as_shares():
    table = pd.DataFrame({"sex": ["F", "M"] * 100, "apr": ["8.50%", "8.00%", "8.70%", "8.20%"] * 50})
    audit = fairreport.audit(table, groups=["sex"], amount="apr", positive_is="harm")
    assert audit.attribute("sex").group("F").measure("demographic_parity").value == pytest.approx(0.086)
    said = " ".join(report_of(audit).summary())
    assert "8.60%" in said
    assert "0.50 percentage points" in said
    assert "0.086" not in said


@pytest.mark.parametrize(("known", "none_known"), [(0, True), (40, False)])
def test_no_outcomes_are_told_from_few(known, none_known):
    table = pd.DataFrame({"sex": ["F", "M"] * 200, "d": [0] * 200 + [1] * 200, "y": [1, 1, 0, 0] * 100})
    table["y"] = table.y.where((table.d == 1) | (table.index < known))
    audit = fairreport.audit(table, groups=["sex"], decision="d", outcome="y", positive_is="benefit")
    assert audit.outcomes.none_known == none_known


@pytest.mark.parametrize(("other", "said"), [("old", "young people"), ("retired", "people with age “young”")])
def test_two_groups_are_named_in_one_way(other, said):
    table = pd.DataFrame({"age": ["young", other] * 100, "d": [0, 0, 1, 1] * 50})
    audit = fairreport.audit(table, groups=["age"], decision="d", positive_is="benefit")
    assert report_of(audit).wording.text(m.Who("age", "young")) == said
