"""What an adjusted gap does to the verdict, the advice and the report; and controls that are refused."""

import numpy as np
import openpyxl
import pytest
from adjusted_cases import parts_of
from adjusted_gaps import AMOUNTS, CONTROLS, DECISIONS, applicants, audit, gap_of
from support import page_one, run, text_in, text_of

import fairreport

TWO = {"size": 12_000, "shares": (0.6, 0.4)}
SCORED = {"groups": "group", "score": "score", "threshold": 0.5, "positive_is": "benefit"}


@pytest.fixture(scope="module")
def hidden():
    """Group B is richer and is held to a higher bar, so that the two rates are equal."""
    return applicants(**TWO, penalty=0.96, poorer=-0.8)


def test_a_gap_that_equal_rates_hide_is_outside_and_trips_the_gate(hidden, tmp_path):
    assert audit(hidden, controls=[]).recommendation.action == "keep"
    result = audit(hidden)
    assert (result.verdict, result.recommendation.action) == ("outside", "revise_model")
    assert [(one.code, one.worse_off) for one in result.findings] == [("adjusted_gap", "B")]
    assert "Among otherwise similar people, people in group “B”" in page_one(result)
    hidden.to_csv(tmp_path / "in.csv", index=False)
    flags = "--group group --decision approved --positive-is benefit --control income --control purpose --format json"
    gated = run("audit", tmp_path / "in.csv", *flags.split(), "--fail-on", "outside", "-o", tmp_path / "out")
    assert gated.exit_code == 1
    assert run("verify", tmp_path / "out/audit.json", tmp_path / "in.csv").exit_code == 0


def test_a_gap_that_the_controls_account_for_is_said_to_be_so_and_is_no_all_clear():
    result = audit(applicants(**TWO))
    advice, said = result.recommendation, page_one(result)
    assert (result.verdict, advice.action, advice.ground) == ("outside", "review", "explained_by_controls")
    assert "but other factors account for most of the gap" in said
    assert "Of these, income accounts for the largest part of the overall gap" in said
    assert text_in(result.model_copy(update={"presentation": only("closer")})).count("bias of its own") == 1


def only(*sections):
    return fairreport.settings.Presentation(sections=sections)


def test_too_few_people_to_rule_a_gap_out_do_not_excuse_the_raw_one():
    result = audit(applicants(500, poorer=1.2, shares=(0.7, 0.3)))
    assert (gap_of(result).judgement.verdict, result.recommendation.action) == ("inconclusive", "revise_model")


def test_a_small_surcharge_calls_for_a_review_unless_it_is_accepted():
    frame = applicants(**TWO, penalty=0.3, poorer=-0.25)
    result = audit(frame, AMOUNTS)
    assert (result.verdict, result.recommendation.action) == ("within", "review")
    assert result.findings[result.recommendation.finding].code == "adjusted_gap"
    assert audit(frame, AMOUNTS, max_amount_gap=20).recommendation.action == "keep"


def test_a_gap_that_cannot_be_estimated_is_no_pass():
    frame = applicants(9000, poorer=0)
    result = audit(frame.assign(area=np.where(frame["group"] == "B", "east", "west")), controls=["area"])
    assert (gap_of(result).adjusted.reason, gap_of(result).drivers) == ("controls_give_group", ())
    assert (gap_of(result, "C").judgement.verdict, result.verdict) == ("within", "inconclusive")
    assert "cannot be estimated: the factors tell the groups apart" in (said := page_one(result))
    assert result.recommendation.action == "review" and "audit again without it" in said and "more data" not in said


def test_two_groups_on_either_side_of_the_reference_are_compared():
    frame = applicants(20_000, poorer=0)
    shift = frame["group"].map({"A": 0, "B": 1, "C": -1})
    result = audit(frame.assign(income=frame["income"] + 0.35 * shift))
    (pair,) = result.attribute().adjusted_pairs
    assert (pair.group, pair.against, pair.judgement.verdict, result.verdict) == ("B", "C", "outside", "outside")
    assert "people in group “B” were" in page_one(result)


def test_a_rule_that_opens_an_adjusted_gap_is_no_fix():
    frame = applicants(**TWO, poorer=1.5)
    plain, adjusted = (audit(frame, SCORED, allow_group_rules=True, controls=names) for names in ([], CONTROLS))
    before, after = ({one.name: one for one in result.attribute().options} for result in (plain, adjusted))
    assert before["group_thresholds"].fixes
    assert (after["group_thresholds"].fixes, after["group_thresholds"].left_outside) == (False, ("A",))
    rule = after["group_thresholds"].rule
    under_it = audit(frame, SCORED, threshold=rule.threshold, thresholds=rule.thresholds)
    assert (gap_of(under_it).judgement.verdict, gap_of(under_it).judgement.worse_off) == ("outside", "A")


def test_keeping_the_rule_is_no_fix_for_an_adjusted_gap(hidden):
    assert [option.fixes for option in audit(hidden, SCORED).attribute().options] == [False]


def test_compare_judges_adjusted_gaps_again_at_the_stricter_limit(hidden):
    lenient = audit(hidden, min_ratio=0.5, max_gap=0.4)
    fair = audit(hidden.assign(approved=applicants(**TWO, seed=1)["approved"]))
    compared = fairreport.compare([lenient, fair], names=["old", "new"])
    assert (lenient.verdict, [model.verdict for model in compared.models]) == ("within", ["outside", "within"])
    assert compared.recommendation.model == "new"


def test_compare_prefers_no_model_for_being_spared_the_controls_or_for_its_raw_gap_alone(hidden):
    worse = audit(hidden)
    spared = fairreport.compare([worse, audit(hidden, controls=[])], names=["old", "new"])
    assert (spared.recommendation.ground, spared.recommendation.model) == ("unlike_controls", None)
    assert "not audited with the same factors" in page_one(spared)
    milder = audit(applicants(**TWO, penalty=0.65, poorer=-0.8))
    assert abs(gap_of(milder).raw.value) > abs(gap_of(worse).raw.value)
    assert fairreport.compare([worse, milder], names=["old", "new"]).recommendation.model == "new"


def test_an_intersection_that_echoes_an_explained_gap_does_not_lead():
    result = audit(applicants(**TWO).assign(sex=np.resize(["F", "M"], TWO["size"])), groups=["group", "sex"])
    assert result.attribute("group × sex").verdict == "outside"
    assert (result.recommendation.attribute, result.recommendation.ground) == ("group", "explained_by_controls")


@pytest.mark.parametrize("codes", [[9999] * 9, [9999, 8888] * 10, [-99, 99] * 10, [9999] * 500, [99] * 7000, [1e6]])
def test_codes_among_a_controls_numbers_earn_no_all_clear(codes):
    frame = applicants(**TWO, poorer=0)
    frame.loc[: len(codes) - 1, "income"] = codes
    result = audit(frame)
    assert (result.verdict, result.recommendation.action) == ("inconclusive", "check_data")
    assert result.attribute().adjustment.lopsided == ("income",)


def test_a_failed_check_names_the_control_and_the_way_out_and_a_long_tail_passes():
    frame = applicants(**TWO, poorer=0)
    coded = frame.assign(debt=frame["debt"].mask(frame.index < 9, 9999))
    assert "A few values of debt lie far" in (said := page_one(result := audit(coded)))
    assert "mark them as missing" in said and "--" not in said and "(--missing)" in text_in(result)
    assert audit(coded, missing={"debt": ["9999"]}).recommendation.action == "keep"
    skewed = frame.assign(income=np.exp(frame["income"]), debt=frame["debt"] * (frame["years"] > 0.9))
    assert audit(skewed).recommendation.action == "keep"


def branches(frame, shared):
    """Group B has a branch of its own, but for `shared` of its people."""
    in_b = frame["group"] == "B"
    return frame.assign(branch=np.where(in_b & (in_b.cumsum() > shared), "east", "west"))


@pytest.mark.parametrize("kind", [DECISIONS, AMOUNTS], ids=["decisions", "amounts"])
@pytest.mark.parametrize(("shared", "sample"), [(1, {}), (9, {"weight": "weight"}), (30, {"cluster": "person"})])
def test_a_gap_that_rests_on_a_few_people_has_no_estimate(kind, shared, sample):
    frame = branches(applicants(3000, poorer=0, visits=10 if "cluster" in sample else 1), shared)
    result = audit(frame, kind, controls=["branch", "income"], **sample)
    assert (gap_of(result).adjusted.reason, gap_of(result).value) == ("few_alike", None)
    # One person would also decide the two figures that group C's gap lies between.
    assert shared > 1 or gap_of(result, "C").value is None
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("approved", [0, 1])
def test_a_dozen_people_who_fared_alike_make_no_gap_look_sure(approved):
    frame = branches(applicants(3000, poorer=0), 12)
    frame.loc[(frame["group"] == "B") & (frame["branch"] == "west"), ["approved", "price"]] = approved, 480
    decided, priced = (gap_of(audit(frame, kind, controls="branch")) for kind in (DECISIONS, AMOUNTS))
    assert decided.adjusted.high - decided.adjusted.low > 0.1 and decided.odds_ratio.value is None
    assert priced.adjusted.high - priced.adjusted.low > 2 * 1.96 * frame["price"].std() / 12**0.5


def test_nobody_selected_is_told_as_nobody():
    frame = applicants(1000)
    result = audit(frame.assign(approved=frame["approved"] * (frame["group"] != "B")))
    assert gap_of(result).value == 0 and "10,000" not in page_one(result)


def test_a_strong_factor_is_no_reason_for_denial():
    frame = applicants(3000)
    frame["approved"] = frame["income"] + np.random.default_rng(1).normal(0, 0.1, 3000) > 0
    for bins in ({}, {"income": [-0.5, 0, 0.5]}):
        assert gap_of(audit(frame, bins=bins)).value is not None


@pytest.mark.parametrize(("profile", "kind"), [("us-lending", DECISIONS), ("insurance", AMOUNTS)])
def test_the_annex_and_the_tables_carry_it(profile, kind, tmp_path):
    result = audit(applicants(1000), kind, profiles=profile, sections=["annexes", "closer"])
    checklist = {item.code: item.present for item in result.compliance[0].checklist}
    assert checklist["marginal_effects"] and checklist.get("drivers", True)
    fairreport.write_report(result, tmp_path, format="html,xlsx")
    annex = text_of((tmp_path / "index.html").read_text(encoding="utf-8").partition('id="annexes"')[2])
    assert "What makes up each gap" in annex and "Adjusted gap" in annex
    assert {"Adjusted gaps", "Drivers"} <= set(openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames)
    drivers = result.table(kind="drivers").groupby(["group", "against"])["amount"].sum()
    table = result.table(kind="adjusted").set_index(["group", "against"])
    assert dict(drivers) == pytest.approx(dict(table["raw"] - table["adjusted"]))


@pytest.mark.parametrize("positive_is", ["benefit", "harm"])
def test_the_annex_says_where_its_signs_turn_round(positive_is):
    result = audit(applicants(1000), positive_is=positive_is, profiles="us-lending", sections=["annexes"])
    assert ("The signs turn round" in text_in(result)) == (positive_is == "harm")


def test_the_chart_walks_from_the_raw_gap_to_the_adjusted_one():
    result = audit(applicants(1000))
    (raw, *steps, adjusted), gap = fairreport.chart(result, "adjusted").to_dict()["datasets"]["rows"], gap_of(result)
    assert [step["start"] for step in steps] == pytest.approx([one["end"] for one in (raw, *steps[:-1])])
    assert (raw["end"], steps[-1]["end"], adjusted["end"]) == pytest.approx((gap.raw.value, *[gap.adjusted.value] * 2))


def test_an_attribute_known_as_probabilities_is_left_out_and_said_to_be():
    frame = applicants(1000).assign(rest=lambda rows: 1 - rows["years"])
    estimated = {"probabilities": {"race": {"X": "years", "Y": "rest"}}, "profiles": "us-lending"}
    result = audit(frame, groups=["group", "race"], **estimated)
    assert [len(one.adjusted) for one in result.attributes] == [2, 0]
    assert "No factor is allowed for in the gaps by race" in page_one(result)
    assert not next(item.present for item in result.compliance[0].checklist if item.code == "marginal_effects")
    with pytest.raises(fairreport.FairReportError, match="needs a recorded"):
        audit(frame, groups="race", **estimated, reference={})


def test_small_groups_and_a_few_people_get_no_figure_of_their_own():
    frame = applicants(1000)
    frame.loc[:17, "group"] = np.repeat(["X", "Y", "Z"], 6)
    result = audit(frame.assign(flag=frame.index == 500), AMOUNTS, controls=["income", "flag"])
    assert [gap.group for gap in result.attribute().adjusted] == ["B", "C", "Smaller groups"]
    assert parts_of(gap_of(result))["flag"] == 0
    assert [(note.name, note.reason) for note in result.attribute().adjustment.dropped] == [("flag", "nearly_constant")]


def test_a_fit_on_a_column_with_hidden_cells_is_rounded():
    frame = applicants(1000)
    frame.loc[frame.index[(frame["group"] == "B") & (frame["purpose"] == 31)][1:], "purpose"] = 1
    frame["noise"], controls = np.random.default_rng(0).normal(size=len(frame)), ["purpose", "noise"]
    exact, rounded = (gap_of(audit(frame, AMOUNTS, controls=controls, within=names)) for names in ([], ["purpose"]))
    assert rounded.adjusted.value == round(exact.adjusted.value) != exact.adjusted.value
    assert sum(parts_of(rounded).values()) == pytest.approx(rounded.raw.value - rounded.adjusted.value)
    # With no other control, the hidden cells would be the fit's only unknowns.
    alone = gap_of(audit(frame, AMOUNTS, controls="purpose", within="purpose"))
    assert (alone.adjusted.value, alone.drivers, alone.judgement.verdict) == (None, (), exact.judgement.verdict)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls": "group"}, "'group' is named in `groups`"),
        ({"controls": "approved"}, "'approved' is what is audited"),
        ({"controls": "repaid", "outcome": "repaid"}, "'repaid' is the `outcome`"),
        ({"controls": "person", "id": "person"}, "'person' is the `id`"),
        ({"controls": "weight", "weight": "weight"}, "how much a row counts for"),
        ({"decision": None, "score": "score", "outcome": "repaid"}, "audited for its calibration"),
        ({"controls": ["debt", "debt"]}, "named twice"),
        ({"categorical": "years"}, "names 'years', so name it with"),
        ({"controls": "salary"}, "no column 'salary'"),
        ({"controls": "person"}, "'person' is named like an identifier"),
        ({"controls": "note"}, "'note' has 600 different values"),
        ({"controls": "empty"}, "'empty' is blank in every row"),
        ({"controls": "purpose", "where": "purpose=2"}, "nothing to adjust for"),
        ({"controls": "twice", "decision": None, "amount": "price"}, "'twice' gives the amount exactly"),
        ({"controls": "coded"}, "'coded' gives 'group' away"),
        ({"controls": ["debt", "reason"]}, "'reason' separates the decisions"),
        ({"controls": ["debt", "rate"]}, "'rate' separates the decisions"),
        ({"controls": ["debt", "points"]}, "'points' separates the decisions"),
        ({"controls": ["debt", "strayed"]}, "'strayed' separates the decisions"),
        ({"controls": ["debt", "near"]}, "'near' separates the decisions"),
        ({"controls": "denial_code"}, "'denial_code' separates the decisions"),
        (
            {"controls": "years", "groups": ["group", "race"], "probabilities": {"race": {"X": "years", "Y": "debt"}}},
            "'years' is a column of",
        ),
        ({"controls": "endless"}, "'endless' holds 'inf' at row 3"),
        ({"controls": "reason", "bins": {"reason": [1]}}, "needs numbers"),
    ],
)
def test_a_control_that_cannot_serve_is_refused(settings, message):
    frame = applicants(600)
    frame = frame.assign(
        repaid=frame["approved"],
        note="case " + frame["person"].astype(str),
        empty=np.nan,
        twice=2 * frame["price"],
        coded=frame["group"].map({"A": 1, "B": 2, "C": 3}),
        reason=np.where(frame["approved"], "none given", np.where(frame["debt"] > 2, "debt", "income")),
        rate=frame["years"].where(frame["approved"] == 1),
        points=frame["approved"] + frame["years"] / 2,
        strayed=np.where(frame["approved"] | (frame.index < 12), "none given", "debt"),
        near=(frame["approved"] + frame["years"] / 2).mask(frame.index < 4, 0.8 - frame["approved"]),
        denial_code=np.where(frame["approved"] | (frame.index < 200), "none given", "debt"),
        endless=frame["debt"].mask(frame.index == 3, np.inf),
    )
    with pytest.raises(fairreport.FairReportError, match=message):
        audit(frame, **settings)


def test_page_one_says_whose_each_adjusted_amount_is():
    told = page_one(audit(applicants(4000, penalty=0.4), AMOUNTS)).partition("who are alike in")[2].partition(". ")[0]
    assert "“A”" in told and "“B”" in told
