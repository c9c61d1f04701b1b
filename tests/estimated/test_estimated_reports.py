"""What a report shows of estimated groups, and what it holds back."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx
from support import page_one
from truth_estimated import GROUPS, SETTINGS, applicants

import fairreport
from fairreport.render.narrative.sections import annexes, closer, scores, thresholds
from fairreport.render.report import report_of
from fairreport.results.tables import Estimate

DECIDED = SETTINGS | {"decision": "approved"}
WITH_OTHER = DECIDED | {"probabilities": {"race": GROUPS | {"Other": "pr_other"}}}


def said(audit):
    return " ".join(report_of(audit).summary())


def test_page_one_gives_the_range_and_explains_it():
    audit = fairreport.audit(applicants(20_000), max_gap=0.16, min_ratio=0.78, **DECIDED)
    gap, text = audit.attribute().comparison("Black").criteria.demographic_parity, page_one(audit)
    assert f"an estimated {gap.regression.ratio.value:.0%} to {gap.ratio.value:.0%} as often as White people" in text
    assert "which is within the limit. By regression it is" in text and "which is outside the limit" in text
    assert "do not agree" in text and "Why a range" in text and "smaller" not in text


def test_a_rate_under_zero_is_no_headline():
    frame = applicants(5000).assign(approved=lambda it: (it["pr_black"] < 0.3) * 1)
    audit = fairreport.audit(frame, **DECIDED)
    black = audit.attribute().group("Black")
    assert black.regression["demographic_parity"].value < 0
    assert audit.attribute().comparison("Black").criteria.demographic_parity.regression.ratio.value == 0
    assert "By both estimates, Black people were selected less often than" in said(
        audit
    ) and f"0 to {100 * black.rates.selection_rate.value:.0f} were" in said(audit)


def test_recorded_attributes_keep_every_part_and_estimated_ones_say_why_not():
    frame = applicants(4000).assign(young=np.linspace(0, 1, 4000), unit=np.arange(4000) % 3)
    frame = frame.assign(old=1 - frame["young"], score=frame["limit"] * np.where(frame["sex"] == "Male", 1.5, 1))
    settings = {
        "score": "score",
        "threshold": 700,
        "within": "unit",
        "positive_is": "benefit",
        "profiles": "us-lending",
    }
    tables = {"race": GROUPS, "age": {"Young": "young", "Old": "old"}}
    audit = fairreport.audit(frame, groups=["race", "sex", "age"], probabilities=tables, **settings)
    assert [(one.name, one.estimated, bool(one.sweep), bool(one.strata)) for one in audit.attributes] == [
        ("race", True, False, False),
        ("sex", False, True, True),
        ("age", True, False, False),
    ]
    pd.testing.assert_frame_equal(audit.table("sex"), fairreport.audit(frame, groups="sex", **settings).table())
    outline = report_of(audit).outline
    for code, blocks in [
        ("estimated.left_out.scores", scores.blocks(outline)),
        ("estimated.left_out.closer", closer.blocks(outline)),
        ("estimated.left_out.thresholds", thresholds.blocks(outline, screen=False)),
        ("estimated.annex", annexes.blocks(outline)),
    ]:
        assert code in repr(list(blocks))
    test = next(one for one in audit.compliance[0].impact if one.group == "Black")
    assert test.ratio.value == approx(
        audit.attribute("race").comparison("Black").criteria.demographic_parity.ratio.value
    )


def test_a_group_with_too_little_probability_is_suppressed_but_stays_in_the_regression():
    frame = applicants(3000).assign(pr_other=np.linspace(0, 0.004, 3000))
    audit = fairreport.audit(frame, **WITH_OTHER)
    other = audit.attribute().group("Other")
    assert (other.suppressed, other.n, other.regression, audit.attribute().smaller_groups) == (True, None, {}, None)
    shares = frame[[*GROUPS.values(), "pr_other"]].pipe(lambda it: it.div(it.sum(axis=1), axis=0))
    fitted = np.linalg.lstsq(shares, frame["approved"])[0]
    assert audit.attribute().group("Black").regression["demographic_parity"].value == approx(fitted[1])
    assert audit.rows.used == 3000


@pytest.mark.parametrize("rows_each", [1, 20])
def test_a_group_that_is_in_effect_three_people_cannot_be_had_by_subtraction(rows_each):
    frame = applicants(2000).assign(pr_other=0.0, person=range(2000))
    frame.loc[:2, [*GROUPS.values(), "pr_other"]] = 0.03, 0, 0, 0, 0.97
    frame = frame.loc[frame.index.repeat(np.where(frame.index < 3, rows_each, 1))]
    settings = WITH_OTHER | {"groups": ["race", "sex"], "id": "person", "repeats": "keep"}
    one, other = (
        fairreport.audit(frame.assign(approved=frame["approved"].mask(frame["person"] < 3, value)), **settings)
        for value in (0, 1)
    )
    assert one.rows.used == 1997 and one.attribute("race").group("Other").suppressed
    assert [it.groups for it in one.attributes] == [it.groups for it in other.attributes]


def test_a_placeholder_amount_in_one_group_fails_a_check():
    frame = applicants(3000, "neither")
    frame.loc[frame["pr_asian"].idxmax(), "limit"] = 99_999
    audit = fairreport.audit(frame, amount="limit", **SETTINGS)
    assert [(one.code, one.figures["group"]) for one in audit.failed_checks] == [("no_dominant_value", "Asian")]


def test_stored_compared_and_tabled(tmp_path):
    frame = applicants(30_000)
    lenient, strict = (fairreport.audit(frame, min_ratio=0.6, max_gap=gap, **DECIDED) for gap in (0.3, 0.16))
    assert (lenient.verdict, strict.verdict) == ("within", "inconclusive")
    fairreport.write_report(strict, tmp_path, format="json,xlsx,md")
    assert fairreport.load(tmp_path / "audit.json") == strict and fairreport.verify(tmp_path / "audit.json", frame)
    assert not fairreport.verify(strict, frame.assign(pr_black=frame["pr_asian"], pr_asian=frame["pr_black"]))
    assert "Ratio by regression" in next(openpyxl.load_workbook(tmp_path / "tables.xlsx")["Criteria"].values)

    comparison = fairreport.compare({"Lenient": lenient, "Strict": strict})
    assert [model.verdict for model in comparison.models] == ["inconclusive"] * 2
    assert comparison.models[0].gaps["demographic_parity"].regression.verdict == "outside"
    assert "only if the regression agrees" in said(comparison)


@pytest.mark.parametrize("seed", range(4))
def test_certain_groups_are_protected_as_recorded_ones_are(seed):
    """Sex follows race but for a few people, whom the two tables together would give away."""
    random, frame = np.random.default_rng(seed), applicants(200, seed=seed)
    frame = frame.assign(**{title: (frame["true_race"] == name) * 1.0 for name, title in GROUPS.items()})
    frame["sex"] = (frame["true_race"] == "White") ^ (random.random(200) < 0.02)
    estimated = fairreport.audit(frame, **DECIDED | {"groups": ["race", "sex"]})
    plain = fairreport.audit(frame, groups=["true_race", "sex"], decision="approved", positive_is="benefit")
    ours, theirs = ({row.name: row.selected for row in one.attributes[0].rows} for one in (estimated, plain))
    assert estimated.rows == plain.rows and plain.rows.used < 200 and ours == theirs


def test_weights_give_no_total_of_people():
    frame = applicants(5000).assign(weight=1 + np.arange(5000) % 3)
    assert "would have been" in said(fairreport.audit(frame, **DECIDED))
    assert "would have been" not in said(fairreport.audit(frame, weight="weight", **DECIDED))


def with_other(frame, other):
    return frame.assign(**{name: frame[name] * (1 - other) for name in GROUPS.values()}, pr_other=other)


@pytest.mark.parametrize(
    ("few", "usual"), [([0.5] * 5, 0), ([0.99], 0.02), ([0.99], 0.03), ([0.9] * 3, 0.001), ([1, 0.4, 0.01], 0.1)]
)
def test_a_few_people_whose_probability_stands_out_cannot_be_had_from_the_totals(few, usual):
    frame = with_other(applicants(2000, "neither"), np.append(few, [usual] * (2000 - len(few))))
    frame["limit"] += 5000 * (frame.index < len(few))
    attribute = fairreport.audit(frame, **WITH_OTHER | {"decision": None, "amount": "limit"}).attribute()
    rows = [attribute.overall, *map(attribute.group, GROUPS)]
    whole, *shown = (row.measure("demographic_parity").value * row.amounts.exposure for row in rows)
    assert whole - sum(shown) == approx(usual * whole, abs=1e-3)
    assert not attribute.group("Other").regression.get("demographic_parity", Estimate()).value


@pytest.mark.parametrize("measured", [{}, {"decision": None, "amount": "limit"}])
@pytest.mark.parametrize(("carriers", "fitted"), [(3, False), (15, True)])
def test_a_coefficient_that_rests_on_a_few_people_is_not_given(measured, carriers, fitted):
    other = np.append([0.99] * carriers, np.random.default_rng(1).uniform(0, 0.05, 2000 - carriers))
    audit = fairreport.audit(with_other(applicants(2000, "neither"), other), **WITH_OTHER | measured)
    assert [one.name for one in audit.attribute().without_regression] == ["Other"] * (not fitted)


def test_constant_probabilities_call_for_better_ones_and_not_for_more_people():
    audit = fairreport.audit(applicants(4000).assign(**dict.fromkeys(GROUPS.values(), 1 / len(GROUPS))), **DECIDED)
    assert (audit.verdict, audit.recommendation.ground) == ("inconclusive", "alike_probabilities")
    assert "Get probabilities that tell people apart" in (text := page_one(audit)) and " few" not in text
    assert set(audit.table(kind="calibration")["reason"]) == {"estimated_groups"}
