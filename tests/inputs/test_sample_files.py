"""Files as users bring them."""

import pytest
from input_checks import CLEAN, FILES, cells, confusion, everything, ledger, reading, refusal, sizes

pytestmark = pytest.mark.usefixtures("every_engine")


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv",
        "excel_europe.csv",
        "unicode_text.txt",
        "title_and_blanks.csv",
        "workbook.xlsx",
        "typed_groups.csv",
        "typed_outcomes.csv",
        "percent_scores.csv",
        "repeated_header.csv",
    ],
)
def test_gives_the_clean_result(name):
    found = reading(FILES / name)
    assert confusion(found) == CLEAN
    assert everything(found) == everything(reading(FILES / "clean.csv"))
    assert (found.file, found.rows.read) == (name, 45)
    assert "P00" not in repr(found)


@pytest.mark.parametrize(
    ("name", "changes", "said"),
    [
        ("conflicting_header.csv", {}, ["Two different columns are called 'score'"]),
        ("outcomes_one_two.csv", {}, ["'1', '2'", "--outcome-positive"]),
        ("word_in_score.csv", {}, ["line 6", "'about 0.7'", "'score'"]),
        ("short_row.csv", {}, ["line 46", "2 cells"]),
        ("long_row.csv", {}, ["line 46", "5 cells"]),
        ("repeat_people.csv", {"id": "id"}, ["too narrow", "--repeats first", "line 2 and line 47"]),
        ("clean.csv", {"decision": "score", "score": None, "threshold": None}, ["scores", "--threshold"]),
        ("clean.csv", {"reference": {"group": "Whte"}}, ["Did you mean 'White'?"]),
        ("clean.csv", {"groups": "grup"}, ["Did you mean 'group'?"]),
        ("clean.csv", {"threshold": 50}, ["No score reaches", "0.25 to 0.75"]),
        ("clean.csv", {"threshold": 0.1}, ["Every score passes", "0.25 to 0.75"]),
        ("clean.csv", {"score": None, "threshold": None}, ["--decision", "--score", "--amount"]),
        ("clean.csv", {"where": "group=White"}, ["only one group, 'White'"]),
        ("clean.csv", {"where": "score>2"}, ["No rows are left", "0.25 to 0.75"]),
        ("clean.csv", {"sheet": "Loans"}, ["--sheet is for workbooks"]),
        ("workbook.xlsx", {"sheet": "Decision"}, ["Did you mean 'Decisions'?"]),
        ("clen.csv", {}, ["no file", "Did you mean 'clean.csv'?"]),
    ],
)
def test_is_refused_with_the_cause(name, changes, said):
    message = refusal(FILES / name, **changes)
    assert all(words in message for words in said), message
    assert "P00" not in message


@pytest.mark.parametrize(
    ("name", "changes", "excluded"),
    [
        ("totals_row.csv", {}, {"totals_row": 1}),
        ("outcomes_one_two.csv", {"outcome_positive": 2}, {}),
        ("outcomes_one_two.csv", {"outcome_negative": 1}, {}),
        ("reversed_outcome.csv", {"outcome": "defaulted", "outcome_positive": 0}, {}),
        ("repeat_people.csv", {"id": "id", "repeats": "first"}, {"repeat": 15}),
        ("repeat_people.csv", {"id": "id", "repeats": "last"}, {"repeat": 15}),
        ("blank_cells.csv", {}, {"no_score": 2}),
        ("declined_to_state.csv", {}, {}),
    ],
)
def test_gives_the_clean_counts_and_accounts_for_the_rest(name, changes, excluded):
    found = reading(FILES / name, **changes)
    assert confusion(found) == CLEAN
    assert ledger(found) == excluded


def test_a_blank_is_never_a_zero():
    found = reading(FILES / "blank_cells.csv")
    assert (found.rows.read, found.rows.used) == (49, 47)
    assert sizes(found) == {None: 1, "Métis": 20, "White": 26}
    assert cells(found)["White", -1, 1] == 1


def test_merges_and_encodings_are_noted():
    merges = {note.name: note.values for note in reading(FILES / "typed_groups.csv").notes if note.code == "merged"}
    assert merges == {"Métis": (" Métis ", "Me\u0301tis", "MÉTIS"), "White": (" White ", "WHITE")}
    assert [(note.code, note.name) for note in reading(FILES / "excel_europe.csv").notes] == [("encoding", "cp1252")]
    assert reading(FILES / "unicode_text.txt").notes == ()


def test_none_and_na_are_groups_until_named_as_missing():
    found = reading(FILES / "groups_named_none.csv")
    assert sizes(found) == {"NA": 20, "None": 20, "White": 25}
    assert [(note.code, note.values) for note in found.notes] == [("may_mean_missing", ("NA", "None"))]
    assert sizes(reading(FILES / "groups_named_none.csv", missing="na")) == {None: 20, "None": 20, "White": 25}


def test_a_non_answer_is_a_group_only_when_recoded():
    assert sizes(reading(FILES / "declined_to_state.csv"))[None] == 12
    recode = {"group": {"declined to state": "Declined to state"}}
    assert sizes(reading(FILES / "declined_to_state.csv", recode=recode))["Declined to state"] == 12


def test_people_with_unknown_outcomes_stay_in():
    counts = cells(reading(FILES / "approved_only_outcomes.csv"))
    assert (counts["Métis", -1, 0], counts["White", -1, 0], sum(counts.values())) == (11, 15, 45)


def test_every_stage_must_be_assigned():
    stages = {"decision": "stage", "score": None, "threshold": None, "outcome": None}
    assert "'Hired', 'Rejected', 'Withdrew' are unassigned" in refusal(
        FILES / "stages.csv", decision_positive="Interview", **stages
    )
    named = {"decision_positive": ["interview", "hired"], "decision_negative": "Rejected"}
    found = reading(FILES / "stages.csv", where="stage!=Withdrew", **named, **stages)
    stage = [line.split(",")[2] for line in (FILES / "stages.csv").read_text("utf-8").split()[1:]]
    assert ledger(found) == {"not_met stage!=Withdrew": stage.count("Withdrew")}
    assert found.tally.count[found.tally.decision == 0].sum() == stage.count("Rejected")
    assert found.decision_yes == ("Hired", "Interview")


def test_keeping_repeats_audits_records():
    found = reading(FILES / "repeat_people.csv", id="id", repeats="keep")
    assert found.rows.used == 60
    assert found.tally.rows_a_cluster > 1


@pytest.mark.parametrize(
    ("name", "group", "expected"),
    [
        ("no_positives.csv", "A", (0, 0, 0, 20)),
        ("never_selected.csv", "A", (0, 0, 20, 20)),
        ("exactly_four_fifths.csv", "A", (12, 0, 0, 8)),
        ("tiny_group.csv", "Other", (0, 2, 0, 0)),
    ],
)
def test_lopsided_groups_are_counted(name, group, expected):
    assert confusion(reading(FILES / name))[group] == expected


def test_markup_in_names_stays_as_typed():
    import csv

    with (FILES / "markup_names.csv").open(encoding="utf-8") as file:
        typed = {row["age [yrs]"] for row in csv.DictReader(file)}
    found = reading(FILES / "markup_names.csv", groups="age [yrs]", score="risk.score")
    assert found.tally.labels == {"age [yrs]": tuple(sorted(typed))}
    assert len(typed) == 5
