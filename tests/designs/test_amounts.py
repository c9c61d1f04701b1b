import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from designs_support import audited
from scipy import stats


def prices(size, seed=0, shape=20):
    rng = np.random.default_rng(seed)
    group = rng.choice(["a", "b"], size, p=[0.7, 0.3])
    price = rng.gamma(shape, np.where(group == "b", 110, 100) / shape)
    cost = price * rng.gamma(shape, 1 / shape, size)
    return pd.DataFrame({"group": group, "price": price, "cost": cost, "years": rng.uniform(0.1, 1, size)})


def claims(sizes, rng):
    """One policy in eight has a claim, and the claims have a long tail. No group differs from another."""
    size = sum(sizes)
    price = rng.lognormal(4.5, 0.7, size)
    cost = rng.binomial(1, 0.125, size) * price * rng.lognormal(1.6, 1, size)
    return pd.DataFrame({"group": np.repeat(list("abcde")[: len(sizes)], sizes), "price": price, "cost": cost})


@pytest.mark.parametrize(("size", "shape"), [(60, 20), (5000, 1)])
def test_means_and_their_difference_match_scipy(size, shape):
    book = prices(size, shape=shape)
    table = audited(book, amount="price").attribute("group")
    a, b = (book.price[book.group == name] for name in "ab")
    welch, group, comparison = stats.ttest_ind(b, a, equal_var=False), table.group("b"), table.comparison("b")
    gap = comparison.criteria.demographic_parity
    assert (group.mean_amount.low, group.mean_amount.high) == pytest.approx(
        stats.ttest_1samp(b, 0).confidence_interval()
    )
    assert group.amounts.standard_deviation == pytest.approx(b.std())
    assert (gap.difference.low, gap.difference.high) == pytest.approx(welch.confidence_interval())
    assert (gap.p_value, gap.ratio.value) == pytest.approx((welch.pvalue, b.mean() / a.mean()))
    cohen = stats.ttest_ind(b, a).statistic * np.sqrt(1 / len(a) + 1 / len(b))
    assert comparison.standardised_difference.value == pytest.approx(cohen)


def test_weighted_figures_match_statsmodels():
    book = prices(4000)
    table = audited(book, amount="price", outcome="cost", exposure="years").attribute("group")
    own, group = book[book.group == "b"], table.group("b")
    mean = sm.WLS(own.price, np.ones(len(own)), own.years).fit(cov_type="HC1", use_t=True)
    fit = sm.WLS(own.cost / own.price, np.ones(len(own)), own.years * own.price).fit(cov_type="HC1", use_t=True)
    for estimate, oracle in ((group.mean_amount, mean), (group.amounts.actual_to_predicted, fit)):
        assert (estimate.value, estimate.low, estimate.high) == pytest.approx(
            (*oracle.params, *oracle.conf_int().iloc[0])
        )
    assert group.amounts.rmse == pytest.approx(np.sqrt(np.average((own.price - own.cost) ** 2, weights=own.years)))

    is_b = sm.add_constant((book.group == "b").astype(float))
    log_ratio = sm.GLM(book.price, is_b, sm.families.Poisson(), var_weights=book.years).fit(cov_type="HC0")
    ratio = table.comparison("b").criteria.demographic_parity.ratio
    assert (ratio.low, ratio.high) == pytest.approx(tuple(np.exp(log_ratio.conf_int().iloc[1])), rel=1e-4)


@pytest.mark.parametrize(
    ("column", "men", "women", "rmse", "verdicts"),
    [
        ("premium_m0", 130.47, 95.66, 484.29, ("outside", "within")),
        ("premium_mu", 114.03, 124.05, 486.46, ("within", "outside")),
    ],
)
def test_published_motor_premiums(data, column, men, women, rmse, verdicts):
    settings = {"groups": ["Gender"], "reference": {"Gender": "Female"}, "outcome": "annual_cost"}
    table = audited(data / "motor.csv.gz", amount=column, **settings).attribute("Gender")
    assert [round(table.group(name).mean_amount.value, 2) for name in ("Male", "Female")] == [men, women]
    assert round(table.overall.amounts.rmse, 2) == rmse
    criteria = table.comparison("Male").criteria
    assert (criteria.demographic_parity.verdict, criteria.predictive_parity.verdict) == verdicts


@pytest.mark.parametrize("sizes", [(1000, 40), (1500, 300, 100, 40, 15)])
@pytest.mark.parametrize("columns", [{"amount": "price", "outcome": "cost"}, {"amount": "cost"}], ids=["price", "cost"])
def test_skewed_claims_raise_few_false_alarms(sizes, columns):
    rng = np.random.default_rng(4)
    assert sum(bool(audited(claims(sizes, rng), **columns).findings) for _ in range(100)) <= 5


def test_a_small_group_with_no_claims_is_uncertain_and_a_real_gap_is_still_found():
    book = claims((4000, 20, 2000), np.random.default_rng(5))
    book["cost"] *= book.group.map({"a": 1, "b": 0, "c": 0.4})
    table = audited(book, amount="price", outcome="cost").attribute("group")
    assert table.group("b").amounts.actual_to_predicted.high > 1
    small, large = (table.comparison(name).criteria.predictive_parity for name in "bc")
    assert (small.verdict, large.verdict, large.worse_off) == ("inconclusive", "outside", "c")
