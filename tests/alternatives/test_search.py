"""The search for a less discriminatory model. benchmarks/alternatives.py has the long runs of the same simulations."""

import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from alternatives import SIMULATED, on_fresh_people, planted, search
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from support import FLAGS, run, text_in

import fairreport
from fairreport.demo import SETTINGS, simulated_lender
from fairreport.designs.alternatives.people import CHOOSE, FIT, REPORT, read_people
from fairreport.render.report import report_of
from fairreport.settings import resolve

FEATURES = ["x0", "x1", "x2", "x3"]
BASE = SIMULATED | {"features": FEATURES, "criterion": "demographic_parity"}
TABLE = planted(3000, 0, inputs=4)
QUICK = {"max_loss": 0.04, "fits": 6, "learners": "glm"}


def parts_of(table, **settings):
    data, part = read_people(table, resolve(None, BASE | settings))
    people = pd.concat([data.labels, data.columns], axis=1).assign(**data.frame.numbers).assign(outcome=data.actual)
    return [people[part == one] for one in (FIT, CHOOSE, REPORT)]


def figures_of(result):
    stored = json.loads(result.to_json())
    for holder in (stored, *(model["audit"] for model in stored["models"])):
        del holder["provenance"]
    return stored


def said(result):
    return " ".join(report_of(result).summary())


@pytest.fixture(scope="module")
def found():
    return search(TABLE, **QUICK)


def test_both_of_two_redundant_proxies_are_dropped(found):
    assert [model.name for model in found.models] == ["Current", "All inputs", "Candidate 1"]
    assert found.recommendation.model == "Candidate 1"
    assert found.model("Candidate 1").inputs == ("x2", "x3")
    assert found.table()["recommended"].tolist() == [False, False, True]
    assert fairreport.chart(found, "search").to_dict(validate=True)
    assert on_fresh_people(found, planted(20_000, 99, inputs=4))


def test_the_figures_are_the_estimators_own_on_the_last_part(found):
    last, finalist = parts_of(TABLE)[REPORT], found.search.finalists[-1]
    model = pickle.loads(pickle.dumps(found.estimator(finalist.model)))
    decided, today = model.predict(last), (last["score"] >= 0.5).to_numpy()
    rates = pd.Series(decided).groupby(last["group"].to_numpy()).mean()
    areas = [roc_auc_score(last["outcome"], one) for one in (last["score"], model.predict_proba(last)[:, 1])]
    assert decided.sum() == today.sum()
    assert found.model(finalist.model).gaps["demographic_parity"].ratio.value == pytest.approx(rates["B"] / rates["A"])
    assert finalist.loss.value == pytest.approx(areas[0] - areas[1])
    gained = ((decided > today) & (last["group"] == "B")).sum()
    assert next(one.gain for one in found.model(finalist.model).shifts["group"] if one.group == "B") == 10 * round(
        gained / 10
    )
    assert clone(model).fit(TABLE, TABLE["outcome"]).predict(last).mean() == pytest.approx(today.mean(), abs=0.05)


def test_neither_row_order_nor_cores_change_the_result(found):
    again = search(TABLE.sample(frac=1, random_state=1), **QUICK, cores=2)
    assert figures_of(again) == figures_of(found)


def test_nothing_that_is_stored_can_be_subtracted_down_to_a_few_people(found, tmp_path):
    (path,) = fairreport.write_report(found, tmp_path, format="json")
    stored = fairreport.load(path)
    assert stored == found
    assert all(not (one.scores or one.sweep) for model in stored.models for one in model.audit.attributes)
    counts = [n for model in stored.models[1:] for one in model.shifts["group"] for n in (one.gain, one.lose)]
    assert None in counts and all(n is None or (n >= 10 and n % 10 == 0) for n in counts)
    # Each trial's ratio is one that counts in tens give.
    sizes, tens = parts_of(TABLE)[CHOOSE]["group"].value_counts(), np.arange(10, 900, 10)
    possible = np.divide.outer(tens / sizes["B"], tens / sizes["A"])[abs(np.add.outer(tens, tens) - 400) < 100]
    assert {one.ratio for one in stored.search.trials} <= set(possible.round(2).tolist())
    with pytest.raises(fairreport.FairReportError, match="no file stores them"):
        stored.estimator("Candidate 1")


def test_too_small_an_allowance_finds_none_and_says_what_it_would_take():
    result = search(TABLE, **QUICK | {"max_loss": 0.001})
    assert (result.search.result, result.recommendation.model) == ("none_found", None)
    assert result.model(result.search.finalists[-1].model).inputs == ("x2", "x3")
    assert "found no acceptable model" in said(result) and "If a greater loss is acceptable" in said(result)


@pytest.mark.slow
def test_with_no_gap_no_change_is_recommended():
    results = [search(planted(1000, seed, 3, gap=False), fits=4, learners="glm") for seed in range(3)]
    assert [one.recommendation.model for one in results] == [None] * 3
    told = {(one.search.verdict, "This is not an all-clear" in said(one)) for one in results}
    assert told == {("within", False), ("inconclusive", True)}


@pytest.mark.slow
def test_the_screen_finds_what_trying_every_subset_finds():
    """The inputs stand in for the group to different degrees, so the best subset depends on the allowance."""
    table, names = planted(4000, 3, inputs=7, gap=False), [f"x{place}" for place in range(7)]
    table[names[2:]] -= np.outer(table["group"] == "B", [0.8, 0.1, 0.5, 0, 0.3])
    table["score"] = 1 / (1 + np.exp(-table[names] @ [0.2, 0.2, 0.6, 1.2, 0.7, 1, 0.5]))
    table["outcome"] = (np.random.default_rng(0).random(4000) < table["score"]).astype(int)
    fit, choose, _ = parts_of(table, features=names)
    wanted, today, ratios = (choose["score"] >= 0.5).sum(), roc_auc_score(choose["outcome"], choose["score"]), {}
    for inputs in (list(one) for size in range(4, 8) for one in combinations(names, size)):
        scores = LogisticRegression().fit(fit[inputs], fit["outcome"]).decision_function(choose[inputs])
        rates = pd.Series(scores >= np.sort(scores)[-wanted]).groupby(choose["group"].to_numpy()).mean()
        if today - roc_auc_score(choose["outcome"], scores) <= 0.05:
            ratios[tuple(inputs)] = rates["B"] / rates["A"]
    result = search(table, max_loss=0.05, fits=12, learners="glm")
    best = next(one.model for one in result.search.finalists if one.role == "best")
    assert np.ptp(list(ratios.values())) > 0.1
    assert ratios[result.model(best).inputs] > max(ratios.values()) - 0.03


@pytest.mark.slow
def test_among_too_many_inputs_to_screen_all_it_finds_the_pair_and_keeps_what_it_must():
    result = search(planted(5000, 0, inputs=12), **QUICK, keep="x11")
    assert result.search.screened < 2**11 - 1
    assert not {"x0", "x1"} & set(result.model(result.recommendation.model).inputs)
    assert all("x11" in one.inputs for one in result.search.trials)


def test_a_candidate_that_harms_another_group_is_not_recommended():
    """In the other attribute, x1 and x2 cancel out, so dropping the proxy x1 opens a gap there."""
    random = np.random.default_rng(0)
    behind, other = random.random((2, 4000)) < 0.45
    x1, x2 = random.normal(size=(2, 4000)) * [[0.4], [1.5]] + [other - 1.0 * behind, -1.0 * other]
    score = 1 / (1 + np.exp(-x1 - x2))
    table = pd.DataFrame({"group": behind, "other": other, "x1": x1, "x2": x2, "score": score})
    table["outcome"] = random.random(4000) < score
    settings = BASE | {"features": ["x1", "x2"], "alternatives": {"max_loss": 0.1, "learners": "glm"}}
    alone, both = (
        fairreport.find_alternatives(table, **settings | {"groups": one}) for one in ("group", ["group", "other"])
    )
    assert alone.model(alone.recommendation.model).inputs == ("x2",)
    assert ("x2",) not in [one.inputs for one in both.models]
    assert next(one.barred for one in both.search.trials if one.inputs == ("x2",)) == "other_group"


def test_amounts_keep_their_total_by_exposure():
    random = np.random.default_rng(0)
    price = np.exp(5 + 0.3 * TABLE["x2"] + 0.3 * TABLE["x3"] - 0.15 * TABLE["x0"])
    table = TABLE.assign(
        price=1.2 * price, outcome=random.gamma(4, price / 4), years=random.uniform(0.2, 1, len(TABLE))
    )
    settings = {"amount": "price", "exposure": "years", "positive_is": "harm", "score": None, "threshold": None}
    result = fairreport.find_alternatives(table, **BASE | settings, alternatives=QUICK | {"max_loss": 0.12})
    last, name = parts_of(table, **settings)[REPORT], result.recommendation.model
    prices = result.estimator(name).predict(last)
    level = (one * (last["outcome"] @ last["years"]) / (one @ last["years"]) for one in (last["price"], prices))
    errors = [np.average((one - last["outcome"]) ** 2, weights=last["years"]) for one in level]
    assert result.model(name).inputs == ("x2", "x3")
    assert prices @ last["years"] == pytest.approx(last["price"] @ last["years"])
    assert result.search.finalists[-1].loss.value == pytest.approx((errors[1] / errors[0]) ** 0.5 - 1)
    assert "The total amount is the same as today" in said(result)


def test_any_estimator_with_a_grid_takes_the_tables_own_codes():
    table = TABLE.assign(x2=np.digitize(TABLE["x2"], [-1, -0.3, 0.3, 1]), declined=1 - (TABLE["score"] >= 0.5))
    settings = {"score": None, "threshold": None, "decision": "declined", "decision_positive": 0, "categorical": "x2"}
    result = fairreport.find_alternatives(
        table,
        **BASE | settings,
        learners={"tree": DecisionTreeClassifier(max_depth=5)},
        alternatives={"fits": 4, "grid": {"tree": {"max_depth": [5, 6]}}},
    )
    last = parts_of(table, **settings)[REPORT].astype({"x2": int})
    assert result.search.measure == "accuracy"
    assert {str(one.parameters) for one in result.search.trials} == {"{}", "{'max_depth': 6}"}
    right = result.estimator("All inputs").predict(last) == last["outcome"]
    assert right.mean() == pytest.approx(result.model("All inputs").performance.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"id": "person", "repeats": "keep"},
        {"cluster": "person"},
        {"id": "person", "repeats": "keep", "cluster": "home"},
    ],
)
def test_rows_that_belong_together_stay_in_one_part(settings):
    person = np.arange(len(TABLE)) // 3
    # One row of every other person is at the next one's home.
    table = TABLE.assign(person=person, home=person + (np.arange(len(TABLE)) % 6 == 0), x3=person)
    table["group"] = table.groupby("person")["group"].transform("first")
    parts, shuffled = parts_of(table, **settings), parts_of(table.sample(frac=1, random_state=0), **settings)
    assert sum(part["x3"].nunique() for part in parts) == 1000
    assert all(one.equals(other) for one, other in zip(parts, shuffled, strict=True))
    assert [len(part) for part in parts] == pytest.approx([1200, 900, 900], abs=12)


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (TABLE[:250], {}, "too few people to split three ways.*250 have an outcome"),
        (TABLE.assign(outcome=TABLE.index < 20), {}, "Nearly everyone has the same 'outcome'"),
        (TABLE.assign(group=np.where(TABLE.index < 45, "B", "A")), {}, "To compare 'B' and 'A' by 'group'"),
        (TABLE.assign(town=TABLE.index % 50), {"cluster": "town"}, "Rows with one 'town' stay together"),
        (TABLE, {"outcome": None}, "needs `outcome`"),
        (TABLE, {"features": ()}, "Name each input"),
        (TABLE, {"score": None, "threshold": None}, "measured against the current model"),
        (TABLE, {"threshold": None}, "held to the current volume"),
        (TABLE, {"features": ["x0", "group"]}, "no alternative model may use one"),
        (TABLE, {"features": ["x0", "Group"]}, "'Group' is a protected attribute"),
        (TABLE.assign(x3=TABLE["group"] == "B"), {}, "'x3' is the protected attribute 'group' under another name"),
        (TABLE, {"weight": "x0"}, "'x0' is given two roles"),
        (TABLE, {"profiles": "nyc-ll144"}, "publishes tables of everyone"),
        (TABLE, {"alternatives": {"keep": "x9"}}, "keep names 'x9'"),
        (TABLE, {"alternatives": {"attribute": "sex"}}, "attribute names 'sex'"),
        (TABLE, {"alternatives": {"grid": {"boosting": {"depth": 3}}}}, "boosting has no parameter 'depth'"),
        (TABLE, {"alternatives": {"max_los": 0.1}}, "max_loss"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_searched_is_refused_with_a_reason(table, settings, message):
    with pytest.raises(fairreport.FairReportError, match=message):
        fairreport.find_alternatives(table, **BASE | settings)


def test_an_audit_points_to_the_search_and_its_checklist_cites_it(tmp_path):
    TABLE[:1500].to_csv(tmp_path / "loans.csv", index=False)
    settings = tmp_path / "audit.toml"
    shared = f'data = "loans.csv"\nfeatures = {FEATURES}\nprofiles = ["us-lending"]\nformat = "json"\n'
    settings.write_text(shared)
    flags = ["--config", settings, *("outcome" if flag == "repaid" else flag for flag in FLAGS)]
    assert "the command fairreport alternatives" in run("audit", *flags, "-o", tmp_path / "audit").output
    settings.write_text(f'{shared}alternatives.fits = 4\nfiling.search = "search/comparison.json"\n')
    assert "Cannot read the search" in run("audit", *flags, "-o", tmp_path / "audit").output
    assert run("alternatives", *flags, "-o", tmp_path / "search").exit_code == 0
    assert run("audit", *flags, "--sections", "annexes", "-o", tmp_path / "audit").exit_code == 0
    page = text_in(fairreport.load(tmp_path / "audit/audit.json"))
    assert "alternative Present On" in page and "screened 15 sets" in page and "the same data as this audit" in page
    with pytest.raises(fairreport.FairReportError, match=r"not a comparison\.json from"):
        fairreport.audit(TABLE, **BASE, filing={"search": tmp_path / "audit/audit.json"})


def test_on_the_demo_it_finds_the_proxy():
    steps = []
    result = fairreport.find_alternatives(simulated_lender(), **SETTINGS, progress=lambda *step: steps.append(step))
    assert said(result).startswith("A model without “months out of work” brings the gap between women and men within")
    assert [step[0] for step in steps] == sorted(step[0] for step in steps) and steps[-1][:2] == (100, 100)


def test_a_candidate_whose_ties_would_change_the_volume_is_ruled_out():
    result = search(TABLE[:1500].assign(x3=TABLE["x3"] > 1.5).drop(columns=["x1", "x2"]), learners="glm")
    assert {one.inputs: one.barred for one in result.search.trials} == {
        ("x0", "x3"): None,
        ("x0",): None,
        ("x3",): "volume",
    }
