"""Metrics for a tracker, the scorer, and the estimators in scikit-learn's own tools. The people are simulated."""

import math
import pickle
import posixpath
import re

import numpy as np
import pandas as pd
import pytest
from designs_support import audited, policies
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from support import from_selections

import fairreport
from fairreport.estimators import GLM, M0, MC, MCDP, MDP, MU, FrequencySeverity

BOOK = policies(900, groups=("F", "M", "X"))
X, Y = BOOK[["group", "age", "score"]], BOOK.claimed
MODEL = MU(LogisticRegression(), "group").fit(X, Y)


def ratio(values, among=slice(None)):
    means = pd.Series(values)[among].groupby(BOOK.group).mean()
    return means.min() / means.max()


def test_metrics_are_the_audits_own_figures():
    decided = MODEL.predict(X)
    audit = audited(BOOK.assign(decided=decided), decision="decided", outcome="claimed", reference={"group": "M"})
    metrics, rates = audit.metrics(), pd.Series(decided).groupby(BOOK.group).mean()
    assert all(type(value) is float and math.isfinite(value) for value in metrics.values())
    assert (metrics["people"], metrics["outside"], metrics["within"]) == (900, 1, 0)
    assert metrics["group.X.selection_rate"] == pytest.approx(rates.X)
    assert metrics["group.X.demographic_parity_ratio"] == pytest.approx(rates.X / rates.M)
    assert metrics["group.equal_opportunity_parity"] == pytest.approx(ratio(decided, Y == 1))


def test_what_is_undefined_or_hidden_has_no_metric_and_is_no_pass():
    metrics = from_selections({"A": (0, 500), "B": (0, 500), "Few": (0, 4)}).metrics()
    assert (metrics["within"], metrics["outside"]) == (0, 0)
    assert [key for key in metrics if re.search("Few|_ratio|_parity$|_range|tpr", key)] == []


def test_keys_are_names_that_mlflow_takes_whatever_the_groups_are_called():
    names = ["<25", ">25", "../..", "a/b", "a.b", "女性" * 90, "x" * 300, "x" * 301, "a:b\tc", "Côte d’Ivoire", "🙂"]
    people = pd.DataFrame({"/âge (ans)": np.repeat(names, 40), "s" * 300: np.resize(["é" * 200, "%"], 440)})
    audit = audited(people.assign(hired=np.arange(440) % 3 == 0), groups=list(people), decision="hired")
    keys = list(audit.metrics())
    # The rules of mlflow.utils.validation, and of a file's name.
    assert all(re.fullmatch(r"[\w.\- ]+", key) and posixpath.normpath(key) == key for key in keys)
    assert max(len(key.encode()) for key in keys) <= 250 and not any(key.startswith("..") for key in keys)
    assert sum(key.endswith(".n") for key in keys) == 11 + 2 + 22


@pytest.mark.parametrize("criterion", ["demographic_parity", "equal_opportunity", "equalized_odds"])
def test_the_scorer_is_the_lowest_rate_over_the_highest(criterion):
    among = {"demographic_parity": [slice(None)], "equal_opportunity": [Y == 1], "equalized_odds": [Y == 1, Y == 0]}
    decided = MODEL.predict_proba(X)[:, 1] >= 0.3
    scorer = pickle.loads(pickle.dumps(fairreport.scorer("group", criterion=criterion, threshold=0.3)))
    assert scorer(MODEL, X, Y) == pytest.approx(min(ratio(decided, rows) for rows in among[criterion]))


@pytest.mark.parametrize("blank", [np.nan, None, pd.NA, "", "lost"])
def test_the_scorer_takes_a_blank_outcome_as_an_audit_does(blank):
    known = (BOOK.group != "F") | (BOOK.index % 3 > 0)
    y = pd.Series([one if is_known else blank for one, is_known in zip(Y, known, strict=True)], dtype=object)
    decided = MODEL.predict_proba(X)[:, 1] >= 0.3
    expected = ratio(Y, decided & known)
    assert fairreport.scorer("group", "predictive_parity", threshold=0.3, missing=["lost"])(
        MODEL, X, y
    ) == pytest.approx(expected)


def test_the_scorer_takes_a_regressor_and_classes_with_names():
    prices = MU(LinearRegression(), "group").fit(X, BOOK.cost)
    assert fairreport.scorer("group")(prices, X) == pytest.approx(ratio(prices.predict(X)))
    named = MU(LogisticRegression(), "group").fit(X, Y.map({1: "claim", 0: "none"}))
    assert fairreport.scorer("group", positive="claim")(named, X) == pytest.approx(ratio(MODEL.predict(X)))


@pytest.mark.filterwarnings("ignore:One or more of the test scores are non-finite")
def test_a_search_finds_the_fairer_model_and_never_one_that_treats_everyone_alike():
    shuffled = X.sample(frac=1, random_state=0)
    inputs = [make_column_transformer(("passthrough", names)) for names in (["age", "score"], ["age"])]
    grid = {"inputs": inputs, "model": [LogisticRegression(), DummyClassifier(strategy="constant", constant=1)]}
    scoring = {"fair": fairreport.scorer(BOOK.group, threshold="top:40%"), "accuracy": "accuracy"}
    pipeline = Pipeline([("inputs", None), ("model", grid["model"][0])])
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="fair", cv=2, error_score="raise")
    search.fit(shuffled.drop(columns="group"), Y[shuffled.index])
    assert search.best_index_ == 2
    assert np.isnan(search.cv_results_["mean_test_fair"]).tolist() == [False, True, False, True]


def test_a_group_with_no_rate_leaves_the_score_undefined():
    assert math.isnan(fairreport.scorer("group", "equal_opportunity", threshold=0.3)(MODEL, X, Y * (X.group != "X")))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fairreport.scorer("group", "equal_oportunity"), "equal_opportunity"),
        (lambda: fairreport.scorer(BOOK.group.to_numpy()), "pandas Series"),
        (lambda: fairreport.scorer("group", weight="years"), "does not take"),
        (lambda: fairreport.scorer("group", threshold="top"), "threshold"),
        (lambda: fairreport.scorer("sex")(MODEL, X, Y), "X has no column 'sex'"),
        (lambda: fairreport.scorer(BOOK.group[:9])(MODEL, X, Y), "index"),
    ],
)
def test_a_scorer_that_cannot_work_says_why(call, message):
    with pytest.raises(fairreport.FairReportError, match=message):
        call()


@pytest.mark.parametrize("design", [M0, MU, MDP, MC, lambda model, name: MCDP(model, name, [2])])
def test_each_design_is_cross_validated_with_a_text_attribute(design):
    model, options = make_pipeline(StandardScaler(), LogisticRegression()), {"cv": 2, "error_score": "raise"}
    scores = cross_val_score(design(model, "group"), X, Y, scoring="roc_auc", **options)
    assert scores.min() > 0.55
    if design in (M0, MU, MC):
        assert cross_val_score(design(model, 0), X.to_numpy(), Y, scoring="roc_auc", **options) == pytest.approx(scores)


def test_a_text_attribute_is_fitted_as_its_indicators_would_be():
    encoder = make_column_transformer((OneHotEncoder(drop="first"), ["group"]), remainder="passthrough")
    for design in (M0, MC):
        own = design(make_pipeline(encoder, LinearRegression()), "group").fit(X, BOOK.cost)
        assert design(LinearRegression(), "group").fit(X, BOOK.cost).predict(X[:1]) == pytest.approx(own.predict(X[:1]))
    assert cross_val_score(M0(LinearSVC(), "group"), X, Y, scoring="roc_auc", cv=2).min() > 0.55


def test_the_built_in_learners_have_a_score():
    assert cross_val_score(GLM("binomial"), X, Y, cv=2) == pytest.approx(
        cross_val_score(GLM("binomial"), X, Y, cv=2, scoring="accuracy")
    )
    pricer, claims = MU(FrequencySeverity(GLM("poisson"), GLM("gamma")), "group"), BOOK[["claims", "cost"]]
    first = cross_val_score(pricer, X, claims, cv=KFold(2), error_score="raise")[0]
    assert first == pytest.approx(r2_score(BOOK.cost[:450], pricer.fit(X[450:], claims[450:]).predict(X[:450])))
