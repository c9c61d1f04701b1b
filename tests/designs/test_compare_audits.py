import numpy as np
import pandas as pd
import pytest
from designs_support import audited, policies
from sklearn.metrics import roc_auc_score
from support import SCORED, from_counts, from_selections, simulated, text_in

import fairreport
from fairreport.analysis.compare import compare
from fairreport.errors import InputError
from fairreport.render.report import report_of
from fairreport.results.comparison import ModelComparison


def applicants(size=30_000, seed=0):
    """Scores that are fair, fair but noisy, and biased against B, for people whose risk is alike in every group."""
    rng = np.random.default_rng(seed)
    group, risk = rng.choice(list("ABC"), size, p=[0.5, 0.3, 0.2]), rng.normal(size=size)
    noise = rng.normal(size=size)
    return pd.DataFrame(
        {
            "group": group,
            "sex": rng.choice(list("FM"), size),
            "outcome": (risk + rng.normal(size=size) > 0).astype(int),
            "fair": risk + 0.8 * noise,
            "noisy": risk + 2 * noise,
            "biased": risk + 0.5 * (group == "B"),
            "worse": risk + 1.0 * (group == "B"),
            "opposite": risk - 0.5 * (group == "B"),
        }
    )


PEOPLE = applicants()


def model(score, data=PEOPLE, **settings):
    return audited(data, **{"score": score, "threshold": 0, "outcome": "outcome", **settings})


@pytest.fixture(scope="module")
def rivals():
    return {score: model(score) for score in ("biased", "fair", "noisy", "worse", "opposite")}


def said(comparison, name):
    """The focus pair's changes, and that of the accuracy."""
    own = (change for change in comparison.model(name).changes if change.group in (None, comparison.focus.group))
    return {change.measure: change.direction for change in own}


def test_the_most_accurate_model_in_tolerance_is_recommended(rivals):
    found = compare([rivals[name] for name in ("biased", "noisy", "fair", "worse")])
    assert (found.relation, found.baseline, found.differences) == ("rivals", "biased", ())
    assert (found.focus.group, found.focus.reference, found.focus.criterion) == ("B", "A", "predictive_equality")
    accuracy = {name: ((PEOPLE[name] >= 0) == PEOPLE.outcome).mean() for name in rivals}
    for one in found.models:
        flagged = (PEOPLE[one.name] >= 0)[PEOPLE.outcome == 0].groupby(PEOPLE.group).mean()
        own = PEOPLE[PEOPLE.group == "B"]
        assert one.performance.value == pytest.approx(accuracy[one.name])
        assert one.gaps["predictive_equality"].ratio.value == pytest.approx(flagged.B / flagged.A)
        assert one.auc.value == pytest.approx(roc_auc_score(own.outcome, own[one.name]))
        stored = one.audit.attribute("group").comparison("B")
        assert one.abroca == stored.abroca
        assert all(gap.verdict == stored.criteria[criterion].verdict for criterion, gap in one.gaps.items())
    choice = found.recommendation
    assert (choice.ground, choice.candidates, choice.most_accurate) == ("most_accurate", ("fair", "noisy"), "biased")
    assert (choice.model, choice.as_good) == ("fair", ())
    assert choice.cost == pytest.approx(accuracy["biased"] - accuracy["fair"])
    assert (found.model("biased").frontier, found.model("worse").frontier) == (True, False)
    assert (said(found, "fair")["accuracy"], said(found, "fair")["predictive_equality"]) == ("worse", "better")
    assert said(found, "worse")["predictive_equality"] == "worse"
    assert ModelComparison.model_validate_json(found.to_json()) == found


def test_with_no_model_in_tolerance_the_nearest_is_named(rivals):
    choice = compare([rivals["worse"], rivals["biased"]]).recommendation
    assert (choice.ground, choice.model, choice.candidates) == ("nearest", "biased", ())
    few = PEOPLE[:400]
    choice = compare([model("worse", few), model("fair", few)]).recommendation
    assert (choice.ground, choice.model) == ("unsettled", "fair")


def test_a_model_must_be_in_tolerance_for_every_attribute():
    people = PEOPLE.assign(sexist=PEOPLE.biased - 0.5 * (PEOPLE.group == "B") + 0.5 * (PEOPLE.sex == "F"))
    found = compare([model(score, people, groups=["group", "sex"]) for score in ("sexist", "noisy")], attribute="group")
    assert found.model("sexist").verdicts["group"] == "within"
    assert (found.recommendation.ground, found.recommendation.model) == ("only_one", "noisy")
    by_sex = {c.measure: c.direction for c in found.model("noisy").changes if c.attribute == "sex"}
    assert by_sex["predictive_equality"] == "better"


def test_a_gap_that_changes_sides_is_a_reversal(rivals):
    changes = compare([rivals["biased"], rivals["opposite"], rivals["fair"]])
    assert [changes.model(name).changes[1].reverses for name in ("opposite", "fair")] == [True, False]


@pytest.mark.parametrize("reference", ["B", "C"])
def test_ratios_run_one_way_whatever_reference_each_audit_chose(rivals, reference):
    found = compare([rivals["biased"], model("biased", reference={"group": reference})], ["one", "other"])
    for criterion, gap in found.model("one").gaps.items():
        other = found.model("other").gaps[criterion]
        assert (other.verdict, other.real, other.worse_off) == (gap.verdict, gap.real, gap.worse_off)
        assert other.ratio.model_dump() == pytest.approx(gap.ratio.model_dump())
        assert other.difference.model_dump() == pytest.approx(gap.difference.model_dump())
    assert set(said(found, "other").values()) == {"same"}
    assert [(one.about, one.name) for one in found.differences] == [("settings", "reference")]
    assert (found.model("other").abroca.value is None) == (reference == "C")


def test_amounts_run_one_way_too_and_an_rmse_is_not_called_a_change():
    book = policies(groups=("A", "B", "C")).assign(price=lambda rows: 400 * np.exp(-0.3 * rows.score))
    book["flat"] = 400 + book.age
    prices = [audited(book, amount="price", outcome="cost", reference={"group": name}) for name in "ABC"]
    found = compare([*prices, audited(book, amount="flat", outcome="cost")], list("ABCD"))
    stored = prices[0].attribute("group").comparison(found.focus.group).criteria
    for one in found.models[:3]:
        for criterion, gap in one.gaps.items():
            assert gap.ratio.model_dump() == pytest.approx(stored[criterion].ratio.model_dump())
    assert (found.measure, found.band.max_gap, said(found, "D")["rmse"]) == ("rmse", None, "untested")
    assert found.recommendation.model == "D"


def test_every_model_is_held_to_the_baselines_standard(rivals):
    lax = model("biased", min_ratio=0.3, max_gap=0.5, criterion="predictive_parity")
    assert lax.verdict == "within"
    found = compare([rivals["fair"], lax])
    assert (found.model("biased").verdict, found.recommendation.model) == ("outside", "fair")
    assert {one.name for one in found.differences} == {"criterion", "min_ratio", "max_gap"}
    assert found.model("biased").others_outside == compare([rivals["fair"], rivals["biased"]]).models[1].others_outside


def test_without_an_outcome_only_selection_is_compared(rivals):
    found = compare([rivals["fair"], model("noisy", outcome=None)])
    assert (found.lead_criterion, found.measure, found.relation) == ("demographic_parity", None, "rivals")
    assert found.recommendation.ground == "nearest_parity"


def test_cut_offs_by_group_are_not_recommended_unless_allowed(rivals):
    for allowed, chosen in ((False, "noisy"), (True, "biased")):
        by_group = model("biased", thresholds={"group": {"B": 0.5}}, allow_group_rules=allowed)
        assert compare([rivals["noisy"], by_group]).recommendation.model == chosen


def test_accuracy_on_different_people_is_not_ranked():
    found = compare([model("fair", PEOPLE[:15_000]), model("noisy", PEOPLE[15_000:])])
    assert (found.relation, found.recommendation.ground, found.recommendation.model) == (
        "different_data",
        "not_comparable",
        None,
    )
    assert "accuracy" not in said(found, "noisy")
    assert [one.name for one in found.differences] == ["mix"]
    assert not any(one.frontier for one in found.models)


def test_periods_are_put_in_order_and_judged_by_the_latest():
    def year(score, rows, when):
        return model(score, rows, model={"name": "Risk", "data_from": when, "data_to": when})

    found = compare([year("worse", PEOPLE[:9000], "2025"), year("fair", PEOPLE[9000:], "2024")])
    assert ([one.name for one in found.models], found.relation) == (["2024", "2025"], "periods")
    assert (found.recommendation.ground, found.recommendation.model) == ("latest", "2025")
    assert said(found, "2025")["predictive_equality"] == "worse"
    assert (found.presentation.model.name, found.presentation.model.data_to) == ("Risk", None)


@pytest.mark.slow
def test_one_model_on_fresh_people_is_rarely_said_to_change():
    def quarter(seed):
        return model("biased", applicants(1500, seed), model={"data_to": 2000 + seed})

    audits = [quarter(seed) for seed in range(80)]
    pairs = (compare(audits[start : start + 2]) for start in range(0, 80, 2))
    assert sum(any(change.direction in ("better", "worse") for change in one.models[1].changes) for one in pairs) <= 2


def test_names(rivals):
    def names(details, **keywords):
        base = rivals["fair"]
        made = [base.presentation.model_copy(update={"model": type(base.presentation.model)(**one)}) for one in details]
        return [m.name for m in compare([base.model_copy(update={"presentation": p}) for p in made], **keywords).models]

    assert names([{"name": "Risk", "version": 1}, {"name": "Risk", "version": 2}]) == ["Risk 1", "Risk 2"]
    assert names([{"name": "Risk"}, {"name": "Risk"}], fallback_names=["old", "new"]) == ["old", "new"]
    assert names([{"name": "A"}, {"name": "A"}, {}], fallback_names=["x", "y", None]) == ["A (x)", "A (y)", "fair"]
    assert names([{}, {}, {}], names=["a", "a", "a (2)"]) == ["a", "a (2)", "a (2) (2)"]


def test_what_cannot_be_compared_is_refused(rivals):
    renamed = PEOPLE.assign(group=PEOPLE.group.map({"A": "x", "B": "y", "C": "z"}))
    for others, message in [
        ([], "two audits or more"),
        ([audited(PEOPLE, amount="fair")], "decisions and some of amounts"),
        ([model("fair", groups=["sex"])], "share no protected attribute"),
        ([model("fair", positive_is="benefit")], "opposite things"),
        ([model("fair", renamed)], "No two groups of 'group'"),
    ]:
        with pytest.raises(InputError, match=message):
            compare([rivals["fair"], *others])
    with pytest.raises(InputError, match="a list of 2 names"):
        compare([rivals["fair"], rivals["noisy"]], ["one"])


def test_a_model_that_is_equal_because_it_is_useless_is_not_recommended(rivals):
    people = PEOPLE.assign(coin=np.random.default_rng(9).normal(size=len(PEOPLE)), nobody=0)
    found = compare([rivals["biased"], model("coin", people), audited(people, decision="nobody", outcome="outcome")])
    assert [one.verdict for one in found.models[1:]] == ["inconclusive", "not_assessable"]
    assert [one.barred for one in found.models[1:]] == ["uninformative"] * 2
    assert (found.recommendation.ground, found.recommendation.model) == ("nearest", "biased")


@pytest.mark.parametrize(("low", "high", "outside"), [(40, 60, False), (38, 63, True)])
def test_a_pair_without_the_reference_is_judged_as_an_audit_judges_it(low, high, outside):
    groups = {"Ref": (500, 1000), "Low": (low, 100), "High": (high, 100)}
    strict, lax = from_selections(groups), from_selections(groups, min_ratio=0.5, max_gap=0.4)
    assert (strict.verdict == "outside") == outside
    assert compare([strict, lax], ["strict", "lax"]).model("lax").verdicts == {"group": strict.verdict}


def test_every_group_is_followed():
    people = PEOPLE.assign(traded=PEOPLE.biased - 0.5 * (PEOPLE.group == "B") + 0.4 * (PEOPLE.group == "C"))
    found = compare([model("biased"), model("traded", people)])
    own = [one for one in found.models[1].changes if (one.measure, one.reference) == ("predictive_equality", "A")]
    changes = {one.group: one.direction for one in own}
    assert changes == {"B": "better", "C": "worse"}
    assert "ratio of people in group “C” to people in group “A”" in text_in(found)


def test_a_model_with_an_unsettled_group_is_not_called_within():
    groups = {"A": (7000, 10000), "B": (6950, 10000), "C": (8, 12)}
    found = compare([from_selections(groups), from_selections(groups | {"B": (4000, 10000)})], ["new", "old"])
    assert (found.model("new").verdict, found.recommendation.ground) == ("inconclusive", "unsettled")


def test_a_tie_in_accuracy_goes_to_the_smaller_gap_and_no_model_is_called_as_accurate():
    wide = from_counts({"A": (7300, 1000, 2700, 9000), "B": (6700, 1000, 3300, 9000)})
    even = from_counts({"A": (7000, 1000, 3000, 9000), "B": (7000, 1000, 3000, 9000)})
    found = compare([wide, even], ["wide", "even"])
    assert (found.recommendation.model, found.recommendation.as_good) == ("even", ())
    text = text_in(found)
    assert "as accurate" not in text and "Without the rows" in text and "not shown to be absent" in text


def test_dates_of_any_length_are_put_in_order():
    dated = {"2026-09-30": 500, "2026Q1": 300, "2025": 400, "2026-10": 450}
    audits = [
        from_selections({"A": (500, 1000), "B": (chosen, 1000)}, model={"name": "Risk", "data_to": date})
        for date, chosen in dated.items()
    ]
    found = compare(audits, list(dated))
    assert found.relation == "periods", "equal groups on different dates are not the same people"
    assert [one.name for one in found.models] == ["2025", "2026Q1", "2026-09-30", "2026-10"]


def test_the_nearest_model_is_found_for_amounts_with_no_ratio():
    random, group = np.random.default_rng(0), np.resize(["A", "B"], 4000)
    frames = [
        pd.DataFrame({"group": group, "z": random.normal(np.where(group == "A", gap, -gap))}) for gap in (0.6, 0.3)
    ]
    found = compare([audited(frame, amount="z") for frame in frames], ["wide", "narrow"])
    assert (found.recommendation.ground, found.recommendation.model) == ("nearest", "narrow")
    assert [(one.scale, one.direction) for one in found.model("narrow").changes] == [("standardised", "better")]


def test_a_gap_that_leaves_the_limit_is_worse_though_its_ratio_nears_1():
    audits = [from_selections({"A": (a, 100_000), "B": (b, 100_000)}) for a, b in ((19_000, 16_000), (92_000, 81_000))]
    found = compare(audits, ["old", "new"])
    assert [(one.scale, one.direction) for one in found.model("new").changes] == [("difference", "worse")]
    assert "from 3.0 to 11.0 points" in text_in(found)


def test_a_model_is_not_preferred_for_having_been_tested_less():
    old = from_counts({"A": (800, 200, 200, 800), "B": (800, 200, 200, 800)})
    cells = {(group, "x"): (480, 100, 20, 400) for group in "AB"} | {
        (group, "y"): (320, 100, 180, 400) for group in "AB"
    }
    found = compare([old, from_counts(cells)], ["old", "new"])
    assert (found.relation, found.recommendation.ground) == ("rivals", "unlike_attributes")
    assert "audit each model by the same attributes" in text_in(found)


def test_accuracy_is_not_ranked_where_many_outcomes_are_unknown():
    people = simulated(20_000, {"A": 0, "B": 0})
    people["repaid"] = people.repaid.where((people.score > 0.5) | (people.index % 5 < 3))
    found = compare([fairreport.audit(people, **SCORED | {"threshold": cut}) for cut in (0.3, 0.7)], ["lax", "strict"])
    assert (found.recommendation.ground, found.recommendation.most_accurate) == ("nearest_parity", None)
    assert "Accuracy is not ranked, because the outcome is not known for 20%" in text_in(found)


def test_a_comparison_says_what_it_assumes_and_what_may_be_chance():
    audits = [from_selections({"A": (a, 5000), "B": (b, 5000)}) for a, b in ((1500, 1550), (2500, 3500))]
    page = text_in(compare(audits, ["north", "south"]))
    assert "are taken to cover the same people" in page and "30 against 31 in 100, which could be chance" in page


def test_the_page_claims_no_more_about_the_people_than_it_knows():
    few = PEOPLE[:2000]

    def page(*audits):
        return " ".join(report_of(compare(audits, ["Old", "New"])).summary())

    apart = page(*(model("fair", few, where=[rule]) for rule in ("noisy>0", "noisy<=0")))
    assert "cover different people" in apart and "Every group loses" not in apart
    first = model("fair", few)
    revised = model("fair", few.assign(revised=few.outcome ^ (few.index < 50)), outcome="revised")
    assert page(first, revised).startswith("These audits have different settings for outcome, so")
    assert "different settings for recode" in page(first, model("fair", few, recode={"group": {"C": "A"}}))
    even = PEOPLE.groupby(["group", "outcome"]).head(300).sort_values(["group", "outcome"])
    halves = text_in(compare([model("fair", even[::2]), model("noisy", even[1::2])]))
    assert "900 in each" in halves and "the same for all" not in halves
