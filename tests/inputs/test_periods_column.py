"""The column of dates that `period` names, however it is written."""

import pandas as pd
import pytest
from input_checks import reading, refusal

pytestmark = pytest.mark.usefixtures("every_engine")
DAYS = pd.to_datetime(["2025-11-30 23:30", "2025-12-01 00:30", "2025-12-31 23:59", "2026-02-13 12:00"])
MONTHS = {"2025-11": 1, "2025-12": 2, "2026-01": 0, "2026-02": 1}
GIVEN = {"groups": "sex", "decision": "hired", "period": "date", "score": None, "threshold": None, "outcome": None}


def table(dates):
    dates = pd.Series(dates)
    return pd.DataFrame({"sex": (["F", "M"] * len(dates))[: len(dates)], "hired": dates.index % 2, "date": dates})


def periods(dates, **settings):
    tally = reading(table(dates), **GIVEN | settings).tally
    return {name: tally.count[tally.codes["date"] == code].sum() for code, name in enumerate(tally.labels["date"])}


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.date,
        DAYS.tz_localize("Asia/Tokyo").astype(str),
        DAYS.strftime("%Y-%m-%dT%H:%M:%S"),
        DAYS.strftime("%d/%m/%Y"),
        DAYS.strftime("%m/%d/%Y %I:%M %p"),
        DAYS.strftime("%Y%m%d").astype(int),
        DAYS.strftime("%Y%m").astype(int),
        ["2025-11", "Dec 2025", " december 2025", "02/2026"],
    ],
    ids=range(9),
)
def test_every_spelling_gives_the_same_months(dates):
    assert periods(dates) == MONTHS


def test_a_period_is_as_long_as_asked_or_as_the_column_has_it():
    assert periods(DAYS, every="quarter") == {"2025-Q4": 3, "2026-Q1": 1}
    assert periods(["2025Q4", "Q4 2025", "2025-q4", "2026-Q1"]) == {"2025-Q4": 3, "2026-Q1": 1}
    assert periods([2024, 2026, 2026]) == {"2024": 1, "2025": 0, "2026": 2}


def test_people_with_no_date_are_in_no_period():
    assert periods(["2026-01-05", None, "n/a", "9999-12-31"], missing="date=9999-12-31") == {"2026-01": 1}


@pytest.mark.parametrize(
    ("dates", "settings", "message"),
    [
        (["2026-01-05", "soon"], {}, "'soon'.*not a date"),
        ([46023, 46054], {}, "not a date"),
        (["01/02/2026", "01/03/2026"], {}, "day-first or month-first"),
        (["2026Q1", "2026Q2"], {"every": "month"}, "a whole quarter. Give --every quarter"),
        (["2026-01-05", "2026-02-05", "1900-01-01"], {}, "1900-01-01.*over ten years from the rest"),
        ([f"{year}-01-05" for year in range(1990, 2027)], {}, "433 periods, and the limit is 360"),
        (["", "n/a"], {}, "blank in every row"),
    ],
)
def test_what_is_no_period_is_refused_by_name(dates, settings, message):
    assert pd.Series([str(refusal(table(dates), **GIVEN | settings))]).str.contains(message).all()
