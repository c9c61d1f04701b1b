import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from designs_support import policies
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from fairreport.errors import InputError
from fairreport.estimators import GLM, M0, MC, MCDP, MDP, MU, Boosting, FrequencySeverity, Repair

BOOK = policies(3000, groups=("A", "B", "C"))
X = BOOK[["group", "age", "score", "region"]]


def five(estimator, attribute, proxy):
    plain = [design(estimator, attribute) for design in (M0, MU, MDP, MC)]
    return [*plain, MCDP(estimator, attribute, [proxy])]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [Repair(-1), *five(Ridge(), -1, 0), *five(GaussianNB(), -1, 0)], ids=repr)
def test_scikit_learn_accepts_the_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    assert len(results) > 40


def test_repair_moves_each_value_to_the_median_of_the_groups_quantiles():
    rng = np.random.default_rng(1)
    columns = np.sort([rng.normal(0, 1, 50), rng.normal(3, 2, 50), rng.exponential(2, 50)])
    frame = pd.DataFrame({"group": np.repeat(list("abc"), 50), "x": columns.ravel()})
    full = np.tile(np.median(columns, axis=0), 3)
    for strength in (0, 0.4, 1):
        repaired = Repair("group", strength=strength).fit_transform(frame)
        np.testing.assert_allclose(repaired.x, (1 - strength) * frame.x + strength * full)
        assert repaired.group.equals(frame.group)


def test_repair_spreads_ties_so_that_coarse_features_end_up_alike():
    rng = np.random.default_rng(2)
    group = np.repeat([0, 1], 10_000)
    step = rng.binomial(3, 0.3 + 0.3 * group)
    grade = pd.Categorical.from_codes(step, ["poor", "fair", "good", "best"], ordered=True)
    frame = pd.DataFrame({"group": group, "id": range(len(group)), "level": 10**step, "grade": grade, "town": "x"})
    repair = Repair("group", categorical=["level"], key="id").fit(frame)
    repaired = repair.transform(frame)
    assert repair.unrepaired_ == ["town"]
    assert set(repaired.level) <= {1, 10, 100, 1000}
    assert repaired.id.equals(frame.id)
    for name in ("level", "grade"):
        assert stats.chi2_contingency(pd.crosstab(group, frame[name])).pvalue < 1e-100
        assert stats.chi2_contingency(pd.crosstab(group, repaired[name])).pvalue > 0.01


def test_repair_keeps_gaps_and_new_levels_and_places_a_new_group_by_everyone():
    frame = pd.DataFrame({"group": np.repeat(["a", "b"], 50), "x": np.arange(100.0), "level": np.tile([1, 2], 50)})
    new = pd.DataFrame({"group": ["a", "z", None], "x": [np.nan, 49.5, 49.5], "level": [7, np.nan, 2]})
    repaired = Repair("group", categorical="level").fit(frame).transform(new)
    np.testing.assert_array_equal(repaired.x, [np.nan, 50, 50])
    np.testing.assert_array_equal(repaired.level, [7, np.nan, 2])


@pytest.mark.parametrize(
    "design", five(GLM("poisson", flexible="age"), "group", "score"), ids=lambda d: type(d).__name__
)
def test_a_pickled_pipeline_prices_a_row_the_same_in_any_batch(design):
    pipeline = make_pipeline(FunctionTransformer(), design).fit(X, BOOK.cost)
    together = pipeline.predict(X)
    loaded = pickle.loads(pickle.dumps(pipeline))
    np.testing.assert_allclose(loaded.predict(X[::-1])[::-1], together, rtol=1e-10)
    retyped = X.astype({"age": float, "group": "category", "region": object})
    alone = [loaded.predict(retyped.iloc[[row]])[0] for row in range(15)]
    np.testing.assert_allclose(alone, together[:15], rtol=1e-10)


def test_designs_can_be_tuned_and_follow_a_repair_in_a_pipeline():
    numeric = X[["group", "age", "score"]]
    search = GridSearchCV(MDP(LinearRegression(), "group"), {"strength": [0, 1]}, cv=3).fit(numeric, BOOK.claims)
    assert search.best_params_ == {"strength": 0}
    in_steps = make_pipeline(Repair("group"), MU(LinearRegression(), "group")).fit(numeric, BOOK.claims)
    in_one = MDP(LinearRegression(), "group").fit(numeric, BOOK.claims)
    np.testing.assert_allclose(in_steps.predict(numeric), in_one.predict(numeric))


def test_mc_is_m0_averaged_by_the_groups_shares_and_needs_no_attribute():
    full = M0(GLM("binomial"), "group").fit(X, BOOK.claimed)
    shares = X.group.value_counts(normalize=True)
    expected = sum(share * full.predict_proba(X.assign(group=name)) for name, share in shares.items())
    blind = X.drop(columns="group")
    controlled = MC(GLM("binomial"), "group").fit(X, BOOK.claimed)
    np.testing.assert_allclose(controlled.predict_proba(blind), expected)
    np.testing.assert_array_equal(controlled.predict(blind), expected[:, 1] > 0.5)
    unaware = MU(GLM("binomial"), "group").fit(X, BOOK.claimed)
    np.testing.assert_array_equal(unaware.predict_proba(blind), unaware.predict_proba(X))
    with pytest.raises(InputError, match="fitted with 'group'"):
        MDP(GLM("binomial"), "group").fit(X, BOOK.claimed).predict(blind)


def test_frequency_times_severity_matches_statsmodels_whatever_the_units():
    age = BOOK.age / 40
    terms = [np.ones(len(X)), age, np.log(age), age**2, age**3, age**4, BOOK.score]
    matrix = np.column_stack([*terms, pd.get_dummies(X[["group", "region"]], drop_first=True)]).astype(float)
    paid = (BOOK.claims > 0).to_numpy()
    frequency = sm.GLM(BOOK.claims, matrix, sm.families.Poisson(), exposure=BOOK.years).fit()
    gamma = sm.families.Gamma(sm.families.links.Log())
    severity = sm.GLM((BOOK.cost / BOOK.claims)[paid], matrix[paid], gamma, var_weights=BOOK.claims[paid]).fit()
    awkward = X.assign(score=1e9 + 1e6 * X.score, copy=X.age * 3, constant=0.1)
    model = FrequencySeverity(GLM("poisson", flexible="age"), GLM("gamma", flexible="age"))
    model.fit(awkward, BOOK[["claims", "cost"]] * [1, 1e6], sample_weight=BOOK.years)
    np.testing.assert_allclose(model.predict(awkward) / 1e6, frequency.predict(matrix) * severity.predict(matrix), 1e-5)


def test_an_unseen_category_gets_the_average_effect():
    model = GLM("gaussian").fit(X, BOOK.cost)
    shares = X.region.value_counts(normalize=True)
    average = sum(share * model.predict(X.assign(region=name)) for name, share in shares.items())
    np.testing.assert_allclose(model.predict(X.assign(region="west")), average)


def test_a_level_with_one_outcome_only_reaches_its_limit():
    rare = X.assign(region=X.region.mask((BOOK.claims == 0) & (X.age > 73), "island"))
    on_island = (rare.region == "island").to_numpy()
    for family, y in (("poisson", BOOK.claims), ("binomial", BOOK.claimed)):
        models = GLM(family).fit(rare, y), GLM(family).fit(rare[~on_island], y[~on_island])
        full, rest = (m.predict_proba(rare)[:, 1] if family == "binomial" else m.predict(rare) for m in models)
        assert full[on_island].max() < 1e-4
        np.testing.assert_allclose(full[~on_island], rest[~on_island], rtol=1e-4)


def test_a_fit_that_does_not_converge_is_an_error():
    with pytest.raises(InputError, match="did not converge"):
        GLM("poisson", max_iter=1).fit(X, BOOK.claims)
    with pytest.raises(InputError, match="converge"):
        GLM("binomial").fit(X.assign(giveaway=BOOK.claimed + 0.01 * BOOK.score), BOOK.claimed)


@pytest.mark.parametrize("xgboost", [False, True])
def test_boosting_does_not_learn_noise(xgboost):
    noise = np.random.default_rng(3).poisson(1, len(X))
    assert Boosting("poisson", xgboost=xgboost).fit(X, noise).predict(X).std() < 0.1
