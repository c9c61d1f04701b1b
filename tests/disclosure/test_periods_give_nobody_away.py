"""No sum or difference of the periods' rows and the whole's comes down to a few people."""

import numpy as np
import pandas as pd
import pytest
from reader_of_reports import exposed, in_the_figures, rows_of
from test_no_exposed_set import random_table

import fairreport


@pytest.mark.parametrize("seed", range(6))
def test_no_sum_of_rows_comes_down_to_a_few_people(seed):
    frame, settings = random_table(seed)
    years = np.array([2023, 2024, 2025, 2026, None])
    frame["year"] = np.random.default_rng(seed).choice(years, len(frame), p=[0.01, 0.4, 0.38, 0.2, 0.01])
    settings |= {"amount": "pay"} if seed % 3 else {"decision": "decision"}
    audit = fairreport.audit(frame, period="year", **settings)
    kept = in_the_figures(audit, frame)
    masks = [mask for _, mask in rows_of(audit, kept)]
    assert len(masks) == len(list(rows_of(fairreport.audit(frame, **settings), kept)))
    for period in audit.periods:
        for table, row in ((one, row) for one in period.attributes for row in one.shown_groups):
            masks.append((kept[list(table.columns)] == list(row.values)).all(axis=1) & (kept.year == int(period.name)))
            assert masks[-1].sum() == row.n
    assert any(table.shown_groups for period in audit.periods for table in period.attributes)
    assert exposed(masks) is None and '"missing"' not in audit.periods[1].model_dump_json()


def test_a_few_people_who_return_each_month_are_still_few():
    """Forty people are there in the first month, and three of them stay. Their months add up to 33 rows."""
    rows = [("B", person, month) for person in range(40) for month in range(1, 13 if person < 3 else 2)]
    rows += [("A", person, month) for person in range(100, 160) for month in range(1, 13)]
    frame = pd.DataFrame(rows, columns=["group", "id", "month"]).assign(yes=lambda rows: rows.index % 2)
    frame["month"] = frame.month.map("2026-{:02}".format)
    given = {"groups": "group", "decision": "yes", "positive_is": "benefit", "id": "id", "repeats": "keep"}
    audit = fairreport.audit(frame, period="month", **given)
    assert [[row.name for row in one.attributes[0].shown_groups] for one in audit.periods] == [["A"]] * 12


def test_someone_who_stands_out_in_one_period_is_not_left_over_from_the_others():
    random = np.random.default_rng(0)
    year = np.repeat([2023, 2024, 2025, 2026], 400)
    share = np.where(year == 2025, 0.5, random.random(1600))
    share[800] = 1
    frame = pd.DataFrame({"year": year, "a": share, "b": 1 - share, "yes": random.integers(0, 2, 1600)})
    given = {"groups": "race", "probabilities": {"race": {"A": "a", "B": "b"}}, "positive_is": "benefit"}
    audit = fairreport.audit(frame, decision="yes", period="year", **given)
    assert [bool(one.attributes[0].shown_groups) for one in audit.periods] == [False, True, False, True]
