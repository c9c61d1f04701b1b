import hashlib
import sys
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from designs_support import figures, policies, refit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.contingency_tables import mcnemar

from fairreport.designs.run import paired_test
from fairreport.errors import InputError
from fairreport.estimators import GLM, M0, MU, FrequencySeverity, Repair
from fairreport.results.comparison import ModelComparison

BOOK = policies()
FEATURES = ["group", "age", "region", "score"]


def ratio(comparison, name):
    return comparison.model(name).gaps["demographic_parity"].ratio.value


class Spy(RegressorMixin, BaseEstimator):
    """Its last column but one is a serial number."""

    calls: ClassVar[list] = []

    def fit(self, X, y):
        self.trained_, self.mean_ = frozenset(X[:, -2]), y.mean()
        return self

    def predict(self, X):
        self.calls.append((self.trained_, frozenset(X[:, -2])))
        return np.full(len(X), self.mean_)


@pytest.fixture
def spy():
    Spy.calls.clear()
    return {"spy": Spy()}


def test_nothing_fitted_sees_a_held_out_row(spy, monkeypatch):
    seen = {Repair: [], ColumnTransformer: []}
    for kind, original in ((Repair, Repair.fit), (ColumnTransformer, ColumnTransformer.fit_transform)):

        def watched(self, frame, *rest, kind=kind, original=original):
            seen[kind].append(frozenset(frame["serial"]))
            return original(self, frame, *rest)

        monkeypatch.setattr(kind, original.__name__, watched)
    # At strength 0 the repair is fitted as ever, and the serial numbers come through it.
    refit(BOOK.assign(serial=range(len(BOOK))), "amount", learners=spy, legitimate=["serial"], folds=4, repair=0)
    everyone = frozenset(range(len(BOOK)))
    assert all(trained == everyone - asked for trained, asked in Spy.calls)
    folds = {asked for _, asked in Spy.calls}
    assert sorted(row for fold in folds for row in fold) == sorted(everyone)
    assert (len(folds), len(seen[Repair]), len(seen[ColumnTransformer])) == (4, 8, 16)
    assert set(seen[Repair]) == set(seen[ColumnTransformer]) == {everyone - fold for fold in folds}


def test_one_persons_rows_stay_in_one_fold(spy):
    book = BOOK.assign(serial=np.arange(len(BOOK)) // 4).assign(holder=lambda rows: "h" + rows.serial.astype(str))
    top = {"id": "holder", "repeats": "keep"}
    refit(book, "amount", top, learners=spy, legitimate=["serial"], folds=3, repair=0)
    assert Spy.calls
    assert not any(trained & asked for trained, asked in Spy.calls)


def test_a_learner_that_memorises_gains_nothing_out_of_fold():
    memory = {"nearest": KNeighborsRegressor(1)}
    assert refit(BOOK, "amount", learners=memory).model("nearest/MU").performance.value < 1e-3
    assert all(m.performance.value > BOOK.cost.std() for m in refit(BOOK, "amount", learners=memory, folds=5).models)


@pytest.mark.parametrize("weighted", [False, True])
def test_every_total_is_that_of_glm_mu_and_the_figures_match_a_direct_fit(weighted):
    found = refit(BOOK, learners=["boosting", "xgboost", "glm"], weighted=weighted)
    pricer = FrequencySeverity(GLM("poisson"), GLM("gamma"))
    full, unaware = (
        design(pricer, "group").fit(BOOK[FEATURES], BOOK[["claims", "cost"]], sample_weight=BOOK.years).predict(BOOK)
        for design in (M0, MU)
    )
    weights = BOOK.years.to_numpy() if weighted else np.ones(len(BOOK))
    assert (found.baseline, found.designs.scaled_to, found.relation) == ("glm/MU", "glm/MU", "rivals")
    assert [model.mean for model in found.models] == pytest.approx([np.average(unaware, weights=weights)] * 15)
    error = np.sqrt(np.average((unaware - BOOK.cost / BOOK.years) ** 2, weights=weights))
    assert found.model("glm/MU").performance.value == pytest.approx(error)
    full *= (weights @ unaware) / (weights @ full)
    for shift in next(one for one in found.designs.redistribution if one.model == "glm/M0").groups:
        own = (BOOK.group == shift.group).to_numpy()
        assert shift.change == pytest.approx((weights @ (full * own)) / (weights @ (unaware * own)) - 1)
        assert (shift.gain, shift.lose) == ((own & (full < unaware)).sum(), (own & (full > unaware)).sum())
    for learner in found.designs.learners:
        gaps = [abs(np.log(ratio(found, f"{learner}/{design}"))) for design in ("MDP", "MU", "M0")]
        assert gaps[0] < 0.06 < gaps[1] < gaps[2]
    assert ModelComparison.model_validate_json(found.to_json()) == found


@pytest.mark.parametrize("task", ["binary", "amount", "frequency_severity"])
def test_row_order_file_type_and_counts_change_nothing(task, tmp_path):
    counted = policies(400).assign(people=np.tile([1, 3, 0, 2], 100), score=lambda rows: rows.score.round(1))
    spelled = counted.loc[counted.index.repeat(counted.people)].sample(frac=1, random_state=1)
    spelled.to_csv(tmp_path / "book.csv", index=False)
    recipe = {"folds": 2, "along": "age", "learners": ["glm", "boosting"] if task == "binary" else ["glm"]}
    from_file = refit(tmp_path / "book.csv", task, **recipe)
    assert figures(from_file) == figures(refit(counted, task, {"count": "people"}, **recipe))
    provenance = from_file.models[0].audit.provenance
    assert provenance.file == from_file.provenance.file == "book.csv"
    assert provenance.data_sha256 == hashlib.sha256((tmp_path / "book.csv").read_bytes()).hexdigest()


def test_the_ledger_accounts_for_every_row_of_the_file():
    book = BOOK.copy()
    book.loc[:6, "years"], book.loc[7:9, "years"], book.loc[10:13, "group"] = 0, np.nan, "X"
    book.loc[:13, "age"] = 50
    found = refit(book, top={"where": ["age>=20"]}, along="age")
    young = int((book.age < 20).sum())
    for model in found.models:
        rows = model.audit.rows
        assert (rows.read, rows.used) == (len(book), len(book) - young - 14)
        assert [one.count for one in rows.excluded] == [young, 3, 7, 4]
        assert model.audit.settings.where == ("age>=20",)
        assert model.mean == pytest.approx(found.model("glm/MU").mean, rel=1e-12)
    shifts = found.designs.redistribution[0]
    assert [(shift.group, shift.n) for shift in shifts.groups if shift.suppressed] == [("X", None)]
    assert sum(shift.n for shift in shifts.along) == found.models[0].audit.rows.used


def test_a_claim_with_no_cost_is_no_claim_and_a_blank_cost_beside_none_is_zero():
    book = BOOK.assign(cost=BOOK.cost.mask(BOOK.index % 5 == 0, 0))
    tidy = refit(book.assign(claims=book.claims * (book.cost > 0)))
    found = refit(book.assign(cost=book.cost.mask(book.claims == 0)))
    assert [model.mean for model in found.models] == pytest.approx([model.mean for model in tidy.models])
    assert ratio(found, "glm/M0") == pytest.approx(ratio(tidy, "glm/M0"))
    assert found.models[0].audit.provenance.notes[0].code == "nil_claims"


def test_three_groups_and_a_second_attribute():
    book = policies(6000, groups=("A", "B", "C"))
    book["holder_age"] = np.where(book.index % 50 == 0, np.nan, book.index % 60 + 18)
    top = {"groups": ["group", "holder_age"], "bins": {"holder_age": [25, 45]}, "allow_group_rules": True}
    found = refit(book, top=top, along="region")
    assert found.attributes == ("group", "holder_age", "group × holder_age")
    assert found.model("glm/MU").verdict == "outside"
    repaired = found.model("glm/MDP").audit
    means = [group.mean_amount.value for group in repaired.attribute("group").groups]
    assert max(means) / min(means) < 1.04
    names = [group.name for group in repaired.attribute("holder_age").groups]
    assert (names, repaired.attribute("holder_age").missing) == (["under 25", "25 to under 45", "45 and over"], 120)
    assert found.recommendation.model in ("glm/MDP", "glm/MCDP")
    assert found.designs.unrepaired == {"MDP": ("region",)}


def test_designs_that_need_the_attribute_are_recommended_only_if_allowed():
    found = refit(policies(12_000))
    assert [model.barred for model in found.models] == ["baseline_only", None, "group_rule", "group_rule", None]
    choice = found.recommendation
    assert (choice.ground, choice.model, choice.passed_over) == ("nearest", "glm/MC", ("glm/MDP", "glm/MCDP"))


def test_small_cells_cannot_be_had_by_subtraction():
    book = policies(3000, groups=("A", "B", "C"))
    book["branch"] = np.array(["x", "y", "z"])[book.index % 3]
    book.loc[book.index[(book.group == "A") & (book.branch == "x")][3:], "branch"] = "y"
    cells = refit(book, along="branch").designs.redistribution[0].along
    hidden = [cell for cell in cells if cell.suppressed]
    assert all(cell.model_dump(exclude_none=True).keys() == {"group", "band", "suppressed"} for cell in hidden)
    assert all(cell.n >= 10 for cell in cells if not cell.suppressed)
    # With one attribute, the groups' totals are published and the bands' are not.
    margins = [[name == cell.group for cell in hidden] for name in "ABC"]
    small = [(cell.group, cell.band) == ("A", "x") for cell in hidden]
    assert np.linalg.matrix_rank(np.array([*margins, small], float)) > np.linalg.matrix_rank(np.array(margins, float))


def test_gaps_rare_levels_ordered_text_and_unknown_outcomes():
    book = BOOK.assign(
        age=BOOK.age.mask(BOOK.index % 9 == 0),
        region=BOOK.region.mask(BOOK.index == 5, "island").mask(BOOK.index % 13 == 0),
        score=pd.cut(BOOK.score, [-9, -1, 0, 9], labels=["Low", "Mid", "High"]).astype(str),
        claimed=BOOK.claimed.map({1: "yes", 0: "no"}).mask(BOOK.index % 7 == 0),
    )
    found = refit(book, "binary", folds=3, along="age", ordered={"score": ["low", "mid", "high"]}, threshold="top:40%")
    overall = found.model("glm/MU").audit.attribute("group").overall
    assert (overall.n, overall.unknown_outcomes) == (len(book), book.claimed.isna().sum())
    assert found.model("glm/MU").mean == pytest.approx(0.4, abs=0.02)
    assert abs(np.log(ratio(found, "glm/MCDP"))) < 0.15 < abs(np.log(ratio(found, "glm/MU")))
    assert found.designs.bands[-1] == "not recorded"


def test_a_feature_that_is_also_a_stratum_is_fitted_as_it_is():
    banded = refit(BOOK, top={"within": ["age"], "bins": {"age": [40]}}, along="age")
    assert banded.model("glm/MU").performance.value == pytest.approx(refit(BOOK).model("glm/MU").performance.value)
    assert banded.designs.bands == ("under 40", "40 and over")


def test_any_estimator_serves_and_progress_is_told():
    steps = []
    learners = {
        "forest": RandomForestClassifier(5, max_depth=3),
        "logit": make_pipeline(StandardScaler(), LogisticRegression(C=1e9, tol=1e-9)),
        "glm": "glm",
        "xgboost": "xgboost",
    }
    found = refit(BOOK, "binary", learners=learners, progress=lambda *step: steps.append(step))
    assert ratio(found, "logit/M0") == ratio(found, "glm/M0")
    assert found.model("xgboost/M0").gaps["demographic_parity"].worse_off == "M"
    assert [step[:2] for step in steps] == [(done, 36) for done in range(37)]
    again = refit(BOOK, "binary", learners={"forest": learners["forest"]})
    assert ratio(again, "forest/MU") == ratio(found, "forest/MU")


def test_accuracy_is_compared_person_by_person():
    actual = BOOK.claimed.to_numpy(float)
    decided = {"one": (BOOK.score < -0.8).to_numpy(float), "other": (BOOK.score < 0).to_numpy(float)}
    oracle = mcnemar(pd.crosstab(decided["one"] == actual, decided["other"] == actual), exact=False, correction=False)
    assert paired_test(decided, actual, np.ones(len(BOOK)), None)("one", "other") == pytest.approx(oracle.pvalue)


def with_first(**values):
    return BOOK.assign(**{name: BOOK[name].mask(BOOK.index == 0, value) for name, value in values.items()})


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (with_first(cost=-5, claims=1), {}, r"1 row has a negative 'cost'.*where = \['cost>=0'\]"),
        (with_first(years=-1), {}, "'years' holds '-1' at row 0.*cannot be negative"),
        (BOOK.assign(years=0), {}, "'years' is 0 in every row"),
        (with_first(cost=5, claims=0), {}, "a 'cost' above 0 and no 'claims'"),
        (with_first(cost=np.nan, claims=1), {}, "a blank 'cost'"),
        (BOOK.assign(cost=0), {}, "nothing to predict"),
        (with_first(age=0), {"flexible": ["age"], "folds": 2}, "'age' is `flexible`, which takes its logarithm"),
        (with_first(score=-1e5), {"folds": 5}, "extreme value"),
        (BOOK, {"flexible": ["region"]}, "not a column of numbers"),
        (BOOK.assign(age=BOOK.claims), {"task": "binary"}, "glm/M0 could not be fitted.*converge"),
        (BOOK, {"task": "binary", "threshold": 0.999}, r"Set `threshold` under \[designs\]"),
        (BOOK, {"task": "binary", "threshold": 5}, "a probability"),
        (BOOK, {"task": "amount", "family": "gamma"}, "needs outcomes above 0"),
        (BOOK, {"task": "amount", "top": {"outcome": None}}, "needs `outcome`"),
        (BOOK, {"task": "amount", "legitimate": ["cost"]}, "cannot be a feature"),
        (BOOK, {"legitimate": ["Group"]}, "protected attribute"),
        (BOOK, {"legitimate": ["agee"]}, "Did you mean 'age'"),
        (BOOK, {"legitimate": ["score"]}, "named twice"),
        (BOOK, {"categorical": ["years"]}, "not a feature"),
        (BOOK, {"ordered": {"region": ["north", "south"]}}, "does not place 'east'"),
        (BOOK, {"folds": 1}, "2 or more"),
        (BOOK, {"learners": ["bosting"]}, "Did you mean 'boosting'"),
        (BOOK, {"learners": [Ridge()]}, "name each estimator"),
        (BOOK, {"learners": {"logit": LogisticRegression()}}, "needs a regressor"),
        (BOOK, {"learners": {"nearest": KNeighborsRegressor()}}, "takes no sample_weight"),
        (BOOK.assign(n=10_000), {"top": {"count": "n"}}, "add up to 20,000,000 people"),
    ],
)
def test_bad_input_gets_its_cause_and_a_way_out(data, keywords, message):
    with pytest.raises(InputError, match=message):
        refit(data, **keywords)


def test_negative_amounts_are_fitted_by_least_squares():
    book = BOOK.assign(cost=BOOK.cost - 100)
    found = refit(book, "amount")
    matrix = pd.get_dummies(book[["age", "score", "region"]]).to_numpy(float)
    residuals = book.cost - matrix @ np.linalg.lstsq(matrix, book.cost)[0]
    assert found.designs.settings.family == "gaussian"
    assert found.model("glm/MU").performance.value == pytest.approx(np.sqrt((residuals**2).mean()))


def test_missing_xgboost_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"fairreport\[xgboost\]"):
        refit(BOOK, learners=["xgboost"])


def test_a_design_that_flags_nobody_does_not_stop_the_others():
    found = refit(BOOK, "binary", learners={"glm": "glm", "flat": DummyClassifier()})
    assert (found.model("flat/MU").mean, found.model("flat/MU").barred) == (0, "uninformative")
    assert found.recommendation.model.startswith("glm/")
