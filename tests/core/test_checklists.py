"""A checklist says that an item is present only if it is."""

import pandas as pd
import pytest
from conftest import ROOT
from support import AS_RACE_AND_SEX, SCORED, from_counts, from_selections, simulated, text_in

import fairreport
from fairreport.analysis.checklists import _stated
from fairreport.errors import InputError

GAP = {"A": (30, 100), "B": (60, 100)}
CROSSED = {(one, other): (50, 100) for one in "AB" for other in "XY"}


def standing(audit):
    return {item.code: item.partly or item.present for annex in audit.compliance for item in annex.checklist}


def test_a_placeholder_is_not_supplied():
    placeholders = [
        "",
        " ",
        "?",
        "-",
        "…",
        "TBD",
        "t.b.d.",
        "tbc",
        "TODO",
        "Todo: ask legal",
        "Firm TBD",
        "n/a",
        "N.A.",
    ]
    placeholders += ["xxx", "None yet.", "to be confirmed", "Not supplied", "<name>", "[auditor]", "Insert name here"]
    placeholders += ["noch offen", "k. A.", "folgt", "Wird nachgereicht", "À compléter", "non renseigné", "sans objet"]
    assert [text for text in placeholders if _stated(text)] == []
    statements = [
        "All.",
        "Yearly",
        "Nava LLC",
        "Not needed for gaps under 2%",
        "To rank applicants",
        "年に一度",
        "Todos",
    ]
    assert [text for text in statements if not _stated(text)] == []
    filing = {"auditor": "TBD", "auditor_independent": True, "data_explanation": "?", "in_use_since": "soon"}
    audit = from_selections(
        GAP, profiles="nyc-ll144", **AS_RACE_AND_SEX, filing=filing, model={"data_source": "n/a", "date": "2026"}
    )
    assert not any(standing(audit).values())


def test_an_explanation_of_the_data_is_printed_though_its_source_is_lacking():
    audit = from_selections(GAP, profiles="eu-ai-act", filing={"data_explanation": "Every policy of the year."})
    assert standing(audit)["test_data_described"] == "no_source"
    assert "In part Every policy of the year. Name the data’s source" in text_in(audit)


def test_a_report_is_never_called_signed():
    def signed(**signer):
        return from_selections(GAP, profiles="eu-ai-act", sign_off=[{"name": "The committee", **signer}])

    assert not standing(signed())["signed"] and not standing(signed(date="TBD"))["signed"]
    for audit in (signed(date="2027-01-02"), fairreport.load(ROOT / "tests/stored/format-1/audit.json")):
        assert "dated and signed In part Signers and dates are named, but this file" in text_in(audit)


@pytest.mark.parametrize(
    ("run", "told"),
    [("2025-02-28", "and this one until 28 February 2025"), ("2025-03-01", "Over a year old.")],
)
def test_an_audit_is_marked_as_old_by_the_day_of_its_run(run, told):
    audit = from_selections(GAP, profiles="nyc-ll144", **AS_RACE_AND_SEX, model={"date": "2024-02-29"})
    stored = audit.model_copy(update={"provenance": audit.provenance.model_copy(update={"created": f"{run}T09:00:00"})})
    assert told in text_in(stored)


@pytest.mark.parametrize(
    ("groups", "names", "present"),
    [
        (CROSSED, {"group": "Gender", "other": "race/ethnicity"}, True),
        ({(race, sex): (50, 100) for race in ("White", "Asian") for sex in ("Women", "Men")}, {}, True),
        (GAP, {"group": "sex"}, False),
    ],
)
def test_the_three_tables_are_of_sex_and_race(groups, names, present):
    assert standing(from_selections(groups, profiles="nyc-ll144", words={"columns": names}))["three_tables"] is present


def test_across_jobs_needs_a_pooled_test():
    def across(cells):
        return from_selections(cells, groups=["group"], within="other", profiles="us-employment")

    assert standing(across(CROSSED))["across_jobs"] is True
    apart = across({("A", "X"): (30, 100), ("B", "Y"): (60, 100)})
    assert "across jobs or periods To supply Needs jobs or periods that hold two groups" in text_in(apart)


def test_a_figure_that_some_attribute_lacks_is_there_in_part():
    frame = pd.DataFrame({"sex": [*"FM"], "race": ["A", "B"], "job": "X", "n": 100, "hired": [30, 60]})
    frame = pd.concat([frame, frame.assign(job="Y")]).assign(race=[*"AABB"])
    counts = {"count": "n", "positives": "hired", "positive_is": "benefit"}
    audit = fairreport.audit(frame, groups=["sex", "race"], within="job", profiles="us-employment", **counts)
    assert "across jobs or periods In part Missing for race" in text_in(audit)


def test_figures_that_could_not_be_worked_out_are_not_present():
    items = standing(from_selections({"A": (100, 100), "B": (60, 100)}, profiles="insurance"))
    assert items["impact_ratio"] and items["significance"] and not items["denial_odds"]
    risk = fairreport.audit(simulated(600, {"A": 0, "B": 0}), **SCORED | {"threshold": None}, profiles="insurance")
    assert not any(standing(risk).values())
    assert "Give --threshold, or --criterion demographic_parity" in text_in(risk)


def test_the_metrics_need_their_reason():
    cells = {"A": (40, 10, 10, 40), "B": (30, 10, 20, 40)}
    items = standing(from_counts(cells, profiles="eu-ai-act"))
    assert (items["accuracy"], items["metrics"]) == (True, "unexplained")
    filing = {"metrics_reason": "A missed good applicant is the main harm."}
    assert standing(from_counts(cells, profiles="eu-ai-act", filing=filing))["metrics"] is True


@pytest.mark.slow
def test_insurance_recommends_no_rule_by_group_and_cut_offs_are_only_part_of_a_search(tmp_path):
    frame = simulated(4000, {"Men": 0, "Women": -0.8})
    assert fairreport.audit(frame, **SCORED, allow_group_rules=True).recommendation.rule.columns == ("group",)
    with pytest.raises(InputError, match="insurance profile recommends no rule by protected group"):
        fairreport.audit(frame, **SCORED, allow_group_rules=True, profiles="insurance")
    (tmp_path / "audit.toml").write_text('allow_group_rules = true\nprofiles = ["insurance"]')
    audit = fairreport.audit(frame, config=tmp_path / "audit.toml", **SCORED)
    assert {one.name for one in audit.attribute().options if one.permitted} == {"keep", "move_threshold"}
    assert audit.recommendation.rule is None
    assert standing(audit)["alternative"] == "cutoffs_only"
    filing = {"alternative_search": "We refitted it without postcode, and the gap stayed."}
    assert standing(from_selections(GAP, profiles="insurance", filing=filing))["alternative"] is True
