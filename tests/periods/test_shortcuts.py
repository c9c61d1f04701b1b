"""The shortcuts that make many tables and many dates quick change no figure."""

from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from fairreport.analysis.gaps.pairs import _least_z
from fairreport.analysis.measures import Rate
from fairreport.inputs.arrays import encode, to_arrow
from fairreport.inputs.text import text_of


def test_a_gap_too_weak_to_be_tested_would_have_been_corrected_to_1():
    random = np.random.default_rng(0)
    people = np.rint(10 ** random.uniform(0.5, 4.5, (2, 3000)))
    rate = Rate.of(random.binomial(people.astype(int), 10 ** random.uniform(-3, 0, 3000)).ravel(), people.ravel())
    pairs = np.arange(6000).reshape(2, -1)
    z, p_values = np.abs(rate.z(*pairs)), rate.p_values(*pairs)
    for tables in (20, 48, 2000):
        assert p_values[z <= _least_z(1 / tables)].min() * tables >= 1


def test_intervals_that_are_solved_together_are_those_solved_alone():
    random = np.random.default_rng(1)
    people = random.integers(0, 30, (20, 6))
    hits, one = random.binomial(people, random.random(people.shape)), np.arange(6)
    rates = list(map(Rate.of, hits, people))
    Rate.solve([(rate, one * 0) for rate in rates])
    for rate in rates:
        for own, against in ((one[rate.comparable], 0), (one, 0), (one, 1)):
            alone = Rate.of(rate.hits, rate.effective_size).intervals(own, own * 0 + against)
            for scale, interval in rate.intervals(own, own * 0 + against).items():
                np.testing.assert_allclose(interval, alone[scale], rtol=1e-12)


NOON, EAST = datetime(2026, 1, 31, 12), timezone(timedelta(hours=13))


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *((date(1969, 12, 30), odd) for odd in (date(1970, 1, 3), date(9999, 12, 31), None, np.nan, NOON, 7, "x")),
        *((NOON, odd) for odd in (pd.NaT, date(2026, 2, 1), datetime(9999, 12, 31), NOON.replace(tzinfo=EAST), "1/2")),
        (NOON.replace(tzinfo=EAST), NOON.replace(tzinfo=timezone(timedelta(hours=-5)))),
        (NOON.replace(tzinfo=EAST), None),
    ],
)
def test_one_odd_value_among_many_date_objects_is_read_as_it_is(usual, odd):
    values = np.full(3000, usual, object)
    values[1] = odd
    codes, texts = encode(to_arrow(values))
    assert texts.take(codes).to_pylist() == [*map(text_of, values)]
