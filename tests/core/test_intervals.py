import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import multitest, proportion

from fairreport.stats.intervals import koopman, newcombe, wilson
from fairreport.stats.significance import fisher, holm


@pytest.mark.parametrize(
    ("interval", "low", "high", "digits"),
    [
        (
            wilson(81, 263),
            0.2553,
            0.3662,
            4,
        ),  # Newcombe 1998, "Two-sided confidence intervals for the single proportion"
        (wilson(0, 20), 0, 0.1611, 4),
        (newcombe(56, 70, 48, 80), 0.0524, 0.3339, 4),  # Newcombe 1998, on the difference between proportions
        (koopman(36, 40, 16, 80), 2.940, 7.152, 3),  # Koopman 1984
    ],
)
def test_published_intervals(interval, low, high, digits):
    assert (round(float(interval.low), digits), round(float(interval.high), digits)) == (low, high)


def random_tables(count, largest):
    random = np.random.default_rng(0)
    for _ in range(count):
        n1, n2 = random.integers(3, largest, 2)
        yield random.integers(1, n1), n1, random.integers(1, n2), n2


def test_intervals_agree_with_statsmodels_on_interior_counts():
    for table in random_tables(60, 400):
        ratio = proportion.confint_proportions_2indep(*table, compare="ratio", method="score", correction=False)
        assert koopman(*table)[1:] == pytest.approx(ratio, rel=1e-5)
        assert newcombe(*table)[1:] == pytest.approx(proportion.confint_proportions_2indep(*table, method="newcomb"))
        assert wilson(*table[:2])[1:] == pytest.approx(proportion.proportion_confint(*table[:2], method="wilson"))


def test_every_interval_holds_its_estimate_even_at_the_ends():
    sizes = [(k, n) for n in (1, 2, 7, 10**7) for k in {0, 1, n // 2, n - 1, n}]
    table = np.array([(*one, *other) for one, other in itertools.product(sizes, sizes)]).T
    for value, low, high in (wilson(*table[:2]), newcombe(*table), koopman(*table)):
        defined = ~np.isnan(value)
        assert (low[defined] <= value[defined]).all()
        assert (value[defined] <= high[defined]).all()
        assert (low[defined] < high[defined]).all()
    assert (np.isnan(koopman(*table).value) == ((table[0] == 0) & (table[2] == 0))).all()


def test_two_rates_of_100_percent_have_the_closed_form_interval():
    z2 = stats.norm.ppf(0.975) ** 2
    assert koopman(20, 20, 50, 50)[1:] == pytest.approx((20 / (20 + z2), (50 + z2) / 50))


def test_swapping_groups_inverts_the_ratio():
    for x1, n1, x2, n2 in random_tables(30, 100):
        assert koopman(x1, n1, x2, n2).low == pytest.approx(1 / koopman(x2, n2, x1, n1).high)


def test_fisher_agrees_with_scipy():
    ends = [(0, 20, 12, 25), (5, 5, 0, 9), (0, 4, 0, 4), (500_900, 10**6, 499_000, 10**6), (3, 10**7, 40, 10**7)]
    for x1, n1, x2, n2 in [*random_tables(150, 40), *random_tables(40, 3000), *ends]:
        expected = stats.fisher_exact([[x1, n1 - x1], [x2, n2 - x2]]).pvalue
        assert fisher(x1, n1, x2, n2) == pytest.approx(expected, rel=1e-6, abs=1e-290)


def test_holm_agrees_with_statsmodels_and_skips_what_was_not_tested():
    p_values = np.array([[0.01, np.nan, 0.04], [0.03, 0.005, 0.6]])
    tested = ~np.isnan(p_values)
    expected = multitest.multipletests(p_values[tested], method="holm")[1]
    assert holm(p_values, tables=3)[tested] == pytest.approx(np.minimum(3 * expected, 1))
    assert np.isnan(holm(p_values)[0, 1])


def test_koopman_keeps_its_digits_when_millions_all_hit():
    assert koopman(700_205, 700_205, 2, 2).low == pytest.approx(700_205 / (700_205 + 1.959963984540054**2), rel=1e-12)
