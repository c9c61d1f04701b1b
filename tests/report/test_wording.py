"""Numbers, dates, lists and the names of groups, as they are put into words."""

from dataclasses import replace

import pytest
from babel import Locale
from support import from_selections

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.render.narrative.reasons import why_excluded
from fairreport.render.narrative.wording import Wording
from fairreport.results.source import Exclusion

AUDIT = from_selections({"A": (30, 100), "B": (60, 100)}, words={"unit": "€"})
LETTERS = tuple(map(m.Verbatim, "abc"))


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (m.Percent(0.0004), "<0.1%"),
        (m.Percent(0.9996), ">99.9%"),
        (m.Percent(0.996, 0), ">99%"),
        (m.Percent(0), "0%"),
        (m.Percent(1), "100%"),
        (m.Percent(None), "—"),
        (m.Ratio(0.7996), "0.7996"),
        (m.Ratio(0.6 / 0.75), "0.80"),
        (m.Ratio(1.2504), "1.2504"),
        (m.Points(-0.1003), "−10.03"),
        (m.Points(-0.00001), "0.0"),
        (m.PValue(0.04996), "0.04996"),
        (m.InEvery(0.998), "998 in 1,000"),
        (m.InEvery(0.004, 100), "under 1 in 100"),
        (m.InEvery(0.996, 100), "over 99 in 100"),
        (m.InEvery(None), "—"),
        (m.Exact(1e-7), "0.0000001"),
        (m.Exact(5.0, shortened=True), "5"),
        (m.Exact(0.12345, shortened=True), "0.12345"),
        (m.Exact(0.45756749786, shortened=True), "about 0.4576"),
        (m.Money(-0.00043), "−€0.00043"),
        (m.Money(None), "—"),
        (m.Count(2.0**100), f"{2**100:,}"),
    ],
)
def test_rounding_is_honest(argument, expected):
    assert Wording(AUDIT, load_catalogue()).text(argument) == expected


@pytest.mark.parametrize(
    ("argument", "english", "german"),
    [
        (m.Fixed(-1234.5, 2), "−1,234.50", "−1.234,50"),
        (m.Percent(0.125), "12.5%", "12,5\N{NO-BREAK SPACE}%"),
        (m.PercentChange(0.031), "+3.1%", "+3,1\N{NO-BREAK SPACE}%"),
        (m.PValue(0.0001), "<0.001", "<0,001"),
        (m.Day("2026-03-04T23:30:00+00:00"), "4 March 2026", "4. März 2026"),
        (m.Day("2026-03"), "March 2026", "März 2026"),
        (m.Day("2026Q1"), "Q1 2026", "Q1 2026"),
        (m.Day("2026"), "2026", "2026"),
        (m.Listed(LETTERS), "a, b and c", "a, b und c"),
        (m.Listed(LETTERS, joined_by="or"), "a, b or c", "a, b oder c"),
    ],
)
def test_the_catalogues_locale_sets_the_form(argument, english, german):
    catalogues = load_catalogue(), replace(load_catalogue(), locale=Locale("de"))
    assert [Wording(AUDIT, one).text(argument) for one in catalogues] == [english, german]


@pytest.mark.parametrize(
    ("label", "subject"),
    [
        ("Woman", "women"),
        ("Trans men", "Trans men"),
        ("Female", "females"),
        ("Non-binary", "Non-binary people"),
        ("Binary", "people in group “Binary”"),
        ("South East", "people in group “South East”"),
        ("Black or African American", "Black or African American people"),
        ("Older people", "Older people"),
        ("F", "people in group “F”"),
    ],
)
def test_a_label_stands_before_a_noun_only_if_it_is_known_to_be_an_adjective(label, subject):
    audit = from_selections({label: (30, 100), "White": (60, 100)})
    assert Wording(audit, load_catalogue()).text(m.Who("group", label)) == subject


@pytest.mark.parametrize("language", ["en", "de", "fr"])
@pytest.mark.parametrize("name", [m.Verbatim("k. A."), m.Styled(m.Verbatim("k. A."), "b")])
def test_a_name_that_ends_in_a_full_stop_gets_no_second(language, name):
    assert Wording(AUDIT, load_catalogue(language=language)).text(m.say("sentence", clause=name)) == "k. A."


@pytest.mark.parametrize(
    ("condition", "language", "expected"),
    [
        ("furthest_stage!=Withdrew", "en", "furthest stage is “Withdrew”"),
        ("job == a|'b'", "en", "job is not “a” or “b”"),
        ("age>=18", "en", "age is under 18"),
        ("age>18", "en", "age is 18 or less"),
        ("age<65", "de", "age ist mindestens 65"),
        ("day≤2026-03-01", "fr", "day tombe après le 1er mars 2026"),
    ],
)
def test_a_filter_is_told_by_what_is_true_of_those_it_leaves_out(condition, language, expected):
    reason = why_excluded(Exclusion(code="not_met", count=1, condition=condition))
    assert Wording(AUDIT, load_catalogue(language=language)).text(reason) == expected


def test_two_percentages_get_the_digit_that_makes_them_subtract_to_their_gap():
    assert numbers.decimals_to_subtract(7.316, 6.953) == numbers.decimals_to_subtract(6.953, 7.316) == 3
    assert numbers.decimals_to_subtract(7.312, 6.953) == 2
