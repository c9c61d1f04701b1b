"""What the cells mean: numbers, labels, yes and no, filters, counts and cut-offs."""

import numpy as np
import pandas as pd
import pytest
from input_checks import (
    CLEAN,
    DECIDED,
    PRICED,
    cells,
    clean_frame,
    config,
    confusion,
    ledger,
    reading,
    refusal,
    scores,
    selected,
    sizes,
    two_groups,
    written,
)

from fairreport.errors import InputError
from fairreport.inputs import read

pytestmark = pytest.mark.usefixtures("every_engine")


def prices(folder, values, separator):
    path = folder / "prices.csv"
    two_groups(price=values).to_csv(path, sep=separator, index=False)
    return path


@pytest.mark.parametrize(
    ("texts", "separator", "decimal", "expected"),
    [
        (["1,234", "5"], ",", None, [5, 1234]),
        (["1,234", "5"], ";", None, [1.234, 5]),
        (["1,234", "0,5"], ",", None, [0.5, 1.234]),
        (["1,234", "0.5"], ";", None, [0.5, 1234]),
        (["1,234", "1,234,567"], "\t", None, [1234, 1234567]),
        (["1.234", "0,5"], ";", None, [0.5, 1234]),
        (["1.234", "2.5"], ";", None, [1.234, 2.5]),
        (["1.234", "5"], "\t", None, [1.234, 5]),
        (["1.234", "5"], ",", ",", [5, 1234]),
        (["1,234", "5"], "\t", ",", [1.234, 5]),
        (["1,234", "5"], "\t", ".", [5, 1234]),
        (["1.234,5", "1 234,75", "2\u202f000"], ";", None, [1234.5, 1234.75, 2000]),
        (["$1,200.50", "($3)", "-£4", "12,34,567", "1'000", "7 €"], ",", None, [-4, -3, 7, 1000, 1200.5, 1234567]),
        (["０．５", "７５％"], ",", None, [0.5, 0.75]),
        (["57.3%", "7 %", "0.1"], ",", None, [0.07, 0.1, 0.573]),
        (["−2", " 1e3 ", "+.5", "n/a", "#DIV/0!", "-"], ",", None, [-2, 0.5, 1000]),
    ],
)
def test_number_spellings(texts, separator, decimal, expected, tmp_path):
    assert scores(reading(prices(tmp_path, texts, separator), decimal=decimal, **PRICED)) == expected


@pytest.mark.parametrize(
    ("texts", "separator", "said"),
    [
        (["5", "1,234"], "\t", "--decimal"),
        (["5", "1.234"], ";", "--decimal"),
        (["0.5", "1,234", "0,5"], ",", "--decimal"),
        (["5%", "75"], ",", "% sign"),
        (["5", "-inf"], ",", "infinite"),
        (["5", "1,2,3"], ",", "not a number"),
        (["5", "1 2"], ",", "not a number"),
        (["5", "1_000"], ",", "not a number"),
        (["5", "2024-01-02"], ",", "not a number"),
    ],
)
def test_doubtful_numbers_are_refused_by_line(texts, separator, said, tmp_path):
    message = refusal(prices(tmp_path, texts, separator), **PRICED)
    assert said in message
    assert "line 3" in message


def test_missing_codes_serve_every_column():
    frame = two_groups(price=[1, 2, -999, 4, 5], group=["A", "B", "A", "-999", "x"])
    found = reading(frame, missing=[-999, "X"], **PRICED)
    assert (ledger(found), sizes(found)) == ({"no_amount": 1}, {None: 2, "A": 1, "B": 1})
    assert scores(reading(two_groups(price=[1, 2, -np.inf]), missing="-inf", **PRICED)) == [1, 2]


def test_a_fault_in_an_excluded_row_does_not_matter():
    frame = two_groups(price=["1", "2", "pending"], year=[2024, 2024, 2025])
    assert scores(reading(frame, where="year<2025", **PRICED)) == [1, 2]


@pytest.mark.parametrize("dtype", [int, float, np.float32, str, "category", "Int8", object, "Sparse[int]"])
def test_group_codes_read_alike(dtype):
    frame = two_groups(group=pd.Series([1, 2, 2]).astype(dtype))
    found = reading(frame, reference={"group": 2.0}, **DECIDED)
    assert (sizes(found), found.reference) == ({"1": 1, "2": 2}, {"group": "2"})


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (pd.cut([1, 30, np.nan], [0, 25, 45]), ["(0, 25]", "(25, 45]"]),
        (pd.PeriodIndex(["2020", "2021", None], freq="Y"), ["2020", "2021"]),
        (pd.to_datetime(["2020-01-01", "2021-01-01", None]), ["2020-01-01", "2021-01-01"]),
        (pd.array([2**60, 2**60 + 1, None], "Int64"), [str(2**60), str(2**60 + 1)]),
        (pd.array([False, True, None]), ["False", "True"]),
        (pd.array([b"a", 1.5, pd.NA], object), ["1.5", "a"]),
    ],
)
def test_groups_of_any_dtype(values, names):
    assert sizes(reading(two_groups(group=values), **DECIDED)) == dict.fromkeys([None, *names], 1)


def test_codes_keep_their_zeros(tmp_path):
    path = written(tmp_path, "group,decision\n01,1\n1,0\n1.0,1\n1.10,1\n1.1,0\n")
    assert sizes(reading(path, **DECIDED)) == {"01": 1, "1": 2, "1.1": 1, "1.10": 1}
    assert ledger(reading(path, where="group!=01", **DECIDED)) == {"not_met group!=01": 1}


def test_pairs_of_labels_stay_apart():
    frame = two_groups(group=["a × b", "a"], other=["c", "b × c"])
    assert len(cells(reading(frame, groups=["group", "other"], **DECIDED))) == 2


def test_the_commonest_spelling_is_counted_in_people_and_ties_go_by_name():
    frame = two_groups(group=["white", "white.", "White", "non binary", "Nonbinary"], n=[1, 1, 3, 2, 2])
    assert sizes(reading(frame, count="n", **DECIDED)) == {"Nonbinary": 4, "White": 5}


@pytest.mark.parametrize(
    "text",
    [
        "Prefer not to say",
        "UNKNOWN",
        "I don’t wish to answer",
        "Not_stated",
        "?",
        " ",
        "Decline to self-identify",
        "Opt Out",
        "k. A.",
        "ohne Angabe",
        "Non communiqué",
    ],
)
def test_non_answers_are_no_group(text):
    assert sizes(reading(two_groups(group=["A", "B", text]), **DECIDED)) == {None: 1, "A": 1, "B": 1}


@pytest.mark.parametrize(("yes", "no"), [("ja", "Nein"), ("WAHR", "FALSCH"), ("Oui", "non"), ("VRAI", "FAUX")])
def test_yes_and_no_in_german_and_french(yes, no):
    assert selected(reading(two_groups(decision=[yes, no, yes, yes]), **DECIDED)) == 3


def test_recode_joins_renames_and_blanks():
    frame = two_groups(group=[1, 2, 3, 9], decision=["ja", "nein", "ja", "ja"])
    recode = {"Group": {1: "Men", 2: "Women", 3: "Women", 9: ""}, "decision": {"ja": 1, "nein": 0}}
    found = reading(frame, recode=recode, **DECIDED)
    assert (sizes(found), selected(found)) == ({None: 1, "Men": 1, "Women": 2}, 3)
    assert "Did you mean 'group'?" in refusal(frame, recode={"grup": {1: "Men"}}, **DECIDED)


def test_bands_are_in_numeric_order_and_closed_below():
    frame = two_groups(group=["100", "9", "25", "24.9", "45", "unknown"])
    found = reading(frame, bins={"group": "25,45,50,99.5"}, **DECIDED)
    assert found.tally.labels["group"] == ("under 25", "25 to under 45", "45 to under 50", "99.5 and over")
    assert list(sizes(found).values()) == [1, 2, 1, 1, 1]


@pytest.mark.parametrize("values", [np.arange(201), np.arange(300_000) / 7, [f"P{n}" for n in range(50_000)]])
def test_too_many_groups_are_refused_without_listing_them(values):
    message = refusal(two_groups(group=values), **DECIDED)
    assert f"{len(values):,} different values" in message
    assert "--bins" in message


@pytest.mark.parametrize(
    ("values", "changes", "expected"),
    [
        ([True, False, None], {}, [1, 0, -1]),
        (["TRUE", "n", "1.0", "NA", "unknown", "None"], {}, [1, 0, 1, -1, -1, -1]),
        (["Arrest", "None"], {"outcome_positive": "arrest"}, [1, 0]),
        (["Paid", "Declined"], {"outcome_positive": "paid"}, [1, 0]),
        (["Called", "No response"], {"outcome_positive": "called"}, [1, 0]),
        (["Y", "yes", "N"], {"outcome_positive": "no"}, [0, 0, 1]),
        ([0, 0], {"outcome_positive": 1}, [0, 0]),
        ([0, 1, 2], {"outcome_positive": [1, 2], "outcome_negative": 0}, [0, 1, 1]),
        (["x", ""], {"outcome_positive": "x", "outcome_negative": ""}, [1, 0]),
    ],
)
def test_outcome_values(values, changes, expected):
    frame = two_groups(group=list("abcdef")[: len(values)], repaid=values)
    assert reading(frame, **DECIDED | {"outcome": "repaid"} | changes).tally.outcome.tolist() == expected


@pytest.mark.parametrize(
    ("values", "changes", "said"),
    [
        (["Hired", "Rejected"], {"decision_positive": "Hird"}, "Did you mean 'Hired'?"),
        (["Hired", "Interview"], {"decision_positive": ["Hired", "Intervew"]}, "Did you mean 'Interview'?"),
        (["Hired", "Interview", "No"], {"decision_positive": ["Hired", "Interview"]}, "'No' is unassigned"),
        ([1, 0, "maybe"], {}, "row 2"),
        ([1, None], {}, "A blank is never read as no"),
        (["Hired", "N/A"], {"decision_positive": "Hired"}, "--decision-negative 'N/A'"),
        ([None, None], {}, "blank in every row"),
        ([1, 0], {"decision_positive": "yes", "decision_negative": 1}, "the same value"),
        (np.linspace(0, 1, 500), {}, "--threshold"),
    ],
)
def test_doubtful_decisions_are_refused(values, changes, said):
    assert said in refusal(two_groups(decision=values), **DECIDED | changes)


@pytest.mark.parametrize(
    ("values", "condition", "kept"),
    [
        ([-31, -30, 5, None], "x >= -30", "bc"),
        (np.float32([0.1, 0.2, 0.1, 0.05]), "x<=0.1", "acd"),
        (["0.50", "0.5", "1", ""], "x=.5", "ab"),
        (["NY", "nj ", "CT", None], "x=ny|NJ", "ab"),
        (["NY", "NJ", "CT", None], "x!=NY", "bc"),
        (["<=50K", ">50K", "<=50K", ""], "x=<=50K", "ac"),
        ([True, False, True, None], "x==yes", "ac"),
        (["A1", "B1", "C1", "D1"], "x<='B1'", "ab"),
        (["N", "NO", "N", "S"], "x=N", "ac"),
        (["2024-01-31 23:59", "2024-02-01", "2023-05-05T10:00:00+09:00", "n/a"], "x<=2024-01-31", "ac"),
        (["2024-01-31 08:00", "2024-01-31 09:30", "2024-01-31 10:00", ""], "x>2024-01-31 09:00", "bc"),
        (["31/01/2024", "01/02/2024", "02/01/2024", ""], "x<2024-02-01", "ac"),
        (["1/31/2024", "1/2/2024", "2/1/2024", "5 Jan 2024"], "x<2024-02-01", "abd"),
        (["__import__('os')", "1; DROP", "1; DROP", ""], "x=1; DROP", "bc"),
    ],
)
def test_where(values, condition, kept):
    found = reading(two_groups(group=list("abcd"), x=values), where=condition, **DECIDED)
    assert "".join(sizes(found)) == kept
    assert sum(ledger(found).values()) == 4 - len(kept)


@pytest.mark.parametrize(
    ("values", "condition", "said"),
    [
        ([1, 2], "x", "not a condition"),
        ([1, 2], "x>1|2", "only = and !="),
        ([1, 2], "x>1 and x<5", "its own --where"),
        ([1, 2], "x>high", "not a plain number"),
        (["a", "2"], "x>1", "not a number"),
        (["01/02/2024", "03/04/2024"], "x>2024-01-01", "day-first or month-first"),
        (["2024-01-01", "soon"], "x>2023-01-01", "not a date"),
        (["2024-01-01", "2024-01-02"], "x>2024-02-30", "no such date"),
        (["2024-01-01", "2024-01-02"], "x>01/02/2024", "YYYY-MM-DD"),
        (["Ohio", "Iowa"], "x=Ohoi", "Did you mean 'Ohio'?"),
    ],
)
def test_doubtful_filters_are_refused(values, condition, said):
    assert said in refusal(two_groups(x=values), where=condition, **DECIDED)


@pytest.mark.parametrize("count", [-1, 2.5, None, np.inf, "many"])
def test_a_count_is_a_whole_number_of_people(count):
    assert "row 1" in refusal(two_groups(n=[3, count]), count="n", **DECIDED)


@pytest.mark.parametrize(
    "totals",
    [
        ["Total,,,20"],
        [",Total,,20"],
        [",,,20"],
        ["Grand total:,All,All,20"],
        ["Arts Total,,,10", "Law Total,,,10", "Grand Total,,,20"],
        ["Arts,All,yes,4", "Arts,All,no,6", "Law,All,yes,6", "Law,All,no,4"],
        ["Total,A,yes,5", "Total,A,no,5", "Total,B,yes,5", "Total,B,no,5"],
    ],
)
def test_totals_in_a_table_of_counts_are_not_people(totals, tmp_path):
    rows = ["Arts,A,yes,1", "Arts,A,no,2", "Arts,B,yes,3", "Arts,B,no,4"]
    rows += ["Law,A,yes,4", "Law,A,no,3", "Law,B,yes,2", "Law,B,no,1"]
    found = reading(written(tmp_path, "\n".join(["school,group,decision,n", *rows, *totals])), count="n", **DECIDED)
    assert (sizes(found), ledger(found)) == ({"A": 10, "B": 10}, {"totals_row": len(totals)})


def test_a_total_that_does_not_add_up_is_refused_unless_recoded():
    frame = two_groups(group=["Partial", "Total", "None"], n=[5, 7, 9])
    assert "'Total' at row 1" in refusal(frame, count="n", **DECIDED)
    assert sizes(reading(frame, count="n", recode={"group": {"Total": "Total"}}, **DECIDED))["Total"] == 7


@pytest.mark.parametrize(("separator", "count"), [(";", "1.950"), ("\t", "1,950")])
def test_a_mark_in_a_count_is_for_thousands(separator, count, tmp_path):
    two_groups(n=[count, "5"]).to_csv(tmp_path / "counts.csv", sep=separator)
    assert reading(tmp_path / "counts.csv", count="n", **DECIDED).rows.used == 1955


def test_total_as_an_ordinary_value_is_kept():
    assert sizes(reading(two_groups(group=["Total", "Partial"] * 10), **DECIDED)) == {"Partial": 10, "Total": 10}
    claims = two_groups(group=["A", "B", None, "A"], loss=["Total", "Part", "Total", "Part"])
    assert ledger(reading(claims, **DECIDED)) == {}
    assert reading(claims.dropna().assign(n=[1, 5, 9]), count="n", **DECIDED).rows.used == 15


def test_repeats_are_judged_after_where_and_blank_ids_are_different_people():
    frame = two_groups(id=["a", "b", "a ", None, None, "A"], year=[1, 1, 2, 1, 1, 1], decision=[1, 0, 0, 0, 0, 0])
    assert reading(frame, id="id", where="year=1", **DECIDED).rows.used == 5
    assert [selected(reading(frame, id="id", repeats=keep, **DECIDED)) for keep in ("first", "last")] == [1, 0]


@pytest.mark.parametrize(
    ("values", "threshold", "when", "cutoff", "positives"),
    [
        ([1, 2, 3, 4], "median", "at-least", (2.5, "above"), 2),
        ([1, 2, 2, 2, 3], "median", "at-least", (2.5, "above"), 1),
        ([1, 2, 2, 2, 3], "median", "at-most", (1.5, "below"), 1),
        (range(100), "top:7%", "above", (92.5, "at-least"), 7),
        ([1, 2, 3, 3, 3], "top:20%", "at-least", (2.5, "at-least"), 3),
        (range(100), "top:7%", "below", (6.5, "at-most"), 7),
        (np.float32([0.1, 0.7, 0.9]), 0.7, "at-least", (0.7, "at-least"), 2),
        (np.float32([0.05, 0.1, 0.9]), 0.1, "above", (0.1, "above"), 1),
        (np.float32([0.05, 0.1, 0.9]), "median", "above", (0.5, "above"), 1),
    ],
)
def test_cutoffs(values, threshold, when, cutoff, positives):
    """A cut-off by rank is round, and is not a score that just a few people have."""
    found = reading(two_groups(score=values), outcome=None, threshold=threshold, positive_when=when)
    assert ((found.cutoff.value, found.cutoff.positive_when), selected(found)) == (cutoff, positives)
    assert found.tally.pooled(found.tally.count > 0).meeting(*cutoff) == positives


def test_a_cutoff_for_each_group():
    frame = two_groups(group=["Ann", "Bo", None, "Ann"], score=[0.4, 0.4, 0.5, 0.1])
    found = reading(frame, outcome=None, thresholds={"group": {"ANN": 0.3}})
    assert found.cutoff.by_group == {"Ann": 0.3}
    assert cells(found) == {(None, -1, 1): 1, ("Ann", -1, 0): 1, ("Ann", -1, 1): 1, ("Bo", -1, 0): 1}
    assert "Did you mean 'Ann'?" in refusal(frame, outcome=None, thresholds={"group": {"An": 0.3}})


def test_a_decision_without_a_score_still_counts():
    frame = two_groups(score=[0.9, np.nan, 0.2, 0.3, 0.4], decision=[1, 1, 0, None, 1])
    found = reading(frame, outcome=None, decision="decision")
    assert (ledger(found), selected(found), scores(found)) == ({"no_decision": 1}, 3, [0.2, 0.4, 0.9])


def test_exposures():
    frame = two_groups(price=[1, 2, 3, 4, None], years=[1, 0.5, 0, None, 1])
    assert ledger(reading(frame, exposure="years", **PRICED)) == {
        "no_amount": 1,
        "no_exposure": 1,
        "zero_exposure": 1,
    }
    assert "cannot be negative" in refusal(frame.assign(years=-1), exposure="years", **PRICED)


def test_features_are_numbers_or_categories_by_their_values():
    frame = two_groups(
        income=[*map(str, range(100, 118)), "", "see notes"],
        children=["0", "1", "2", "3+"] * 5,
        zip=["01234", "90210"] * 10,
        job=["Nurse", "nurse ", "Unknown", None] * 5,
        since=["1970-01-03", None] * 10,
    )
    found = reading(frame, features=list(frame)[2:], **DECIDED)
    features = found.tally.rows.features
    np.testing.assert_array_equal(features["income"], [*range(100, 118), np.nan, np.nan])
    np.testing.assert_array_equal(features["since"][:2], [2, np.nan])
    levels = {name: list(features[name].cat.categories) for name in ("children", "zip", "job")}
    assert levels == {"children": ["0", "1", "2", "3+"], "zip": ["01234", "90210"], "job": ["Nurse", "Unknown"]}
    assert found.tally.decision[found.tally.rows.cell].tolist() == frame["decision"].tolist()
    assert (found.notes[0].code, found.notes[0].column) == ("words_in_feature", "income")


@pytest.mark.parametrize("convert", [lambda s: s, np.asarray, list, lambda s: s.to_numpy()[:, None]])
def test_arrays_supply_columns_and_are_left_unchanged(convert):
    frame = clean_frame().sample(frac=1, random_state=0)
    before = frame.copy()
    found = read(frame[["group"]], config(), {name: convert(frame[name]) for name in ("score", "repaid")})
    assert confusion(found) == CLEAN
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("values", "said"),
    [(np.ones(44), "44 values"), (clean_frame()["score"][::-1], "index"), (np.ones((45, 2)), r"\[:, 1\]")],
)
def test_arrays_that_do_not_line_up_are_refused(values, said):
    with pytest.raises(InputError, match=said):
        read(clean_frame(), config(), {"score": values})
