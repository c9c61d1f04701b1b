"""Clean rows for fitting, whole tables for applying a rule, and first settings."""

import tomllib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from input_checks import CLEAN, DECIDED, FILES, clean_frame, config, confusion, rule, written

from fairreport.analysis.apply import apply_rule, apply_to_file
from fairreport.errors import InputError
from fairreport.inputs import read, starter_settings
from fairreport.inputs.clean.people import clean
from fairreport.inputs.sources import load
from fairreport.settings import Layout, resolve


def test_the_cleaned_frame_for_a_model(tmp_path):
    text = 'group,repaid,zone,income,n\nA,yes,1,"1,200",2\na ,,2,,1\nB,no,1,5,3\nB,no,9,5,4\nTotal,,,,10\n'
    settings = config(
        **DECIDED | {"decision": None, "outcome": "repaid"}, count="n", where="zone<9", reference={"group": "b"}
    )
    table = clean(load(written(tmp_path, text), settings, ["group"]), settings, ["income"], ["zone"])
    frame = table.collect_rows()
    assert (frame.labels["group"].tolist(), frame.count.tolist()) == (["A", "A", "B"], [2, 1, 3])
    assert frame.answers["repaid"].tolist() == [1, -1, 0]
    np.testing.assert_array_equal(frame.numbers["income"], [1200, np.nan, 5])
    assert table.features(["zone"], ["zone"], frame.count)["zone"].tolist() == ["1", "2", "1"]
    found = frame.origin
    assert (found.rows.read, found.rows.used, found.reference, found.outcome_yes) == (11, 6, {"group": "B"}, ("yes",))


def test_a_file_is_written_back_as_typed(tmp_path):
    lines = ["zip; Group ;score;note", '01;MÉTIS;0,40;"a;""b""\nc"', "1.0;métis ;;NA", "Total;;9;"]
    own = rule(attribute="group", columns=["group"], groups={"Métis": ["Me\u0301tis"]}, thresholds={"Métis": 0.3})
    source = written(tmp_path, "\n".join(lines))
    apply_to_file(own, source, tmp_path / "decided.csv")
    expected = "".join(f"{line};{added}\n" for line, added in zip(lines, ["new_decision", 1, "", ""], strict=True))
    assert (tmp_path / "decided.csv").read_text("utf-8") == expected
    assert apply_rule(own, source)["zip"].tolist() == ["01", "1.0", "Total"]
    with pytest.raises(InputError, match="already has a column"):
        apply_rule(own, tmp_path / "decided.csv")


def test_a_carriage_return_stays_inside_its_cell(tmp_path):
    apply_to_file(rule(), written(tmp_path, 'score,note\n0.7,"a\rb"\n0.2,c\n'), tmp_path / "decided.csv")
    assert pd.read_csv(tmp_path / "decided.csv").to_numpy().tolist() == [[0.7, "a\rb", 1], [0.2, "c", 0]]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_comes_back_in_its_own_library(convert):
    frame = convert(clean_frame().astype({"score": "f4"}))
    result = apply_rule(rule(), frame)
    assert (type(result), result.shape, frame.shape) == (type(frame), (45, 5), (45, 4))
    assert np.sum(np.asarray(result["new_decision"])) == 19


def started(path, folder):
    text = starter_settings(path, Layout(), folder)
    return written(folder, text, "audit.toml"), tomllib.loads(text), text


@pytest.mark.parametrize(
    "name",
    ["clean.csv", "excel_europe.csv", "workbook.xlsx", "title_and_blanks.csv", "totals_row.csv", "percent_scores.csv"],
)
def test_a_starter_needs_only_positive_is(name, tmp_path):
    file, values, text = started(FILES / name, tmp_path)
    assert "positive_is" not in values
    assert "P00" not in text
    settings = resolve(file, {"positive_is": "benefit"})
    assert confusion(read(settings.data, settings)) == CLEAN


def test_a_starter_notices_repeats(tmp_path):
    assert started(FILES / "repeat_people.csv", tmp_path)[1]["id"] == "id"


@pytest.mark.parametrize("about", ["credit_score_type", "ScoreVersion", "risk_model_2", "type_of_rating"])
def test_a_column_about_the_score_is_not_the_score(about, tmp_path):
    frame = pd.DataFrame({"ethnicity": ["a", "b"] * 6, "race": ["c", "d"] * 6, about: [1, 2, 9] * 4, "risk": range(12)})
    frame.to_csv(tmp_path / "table.csv", index=False)
    values = started(tmp_path / "table.csv", tmp_path)[1]
    assert (values["groups"], values["score"]) == (["race", "ethnicity"], "risk")


def test_a_starter_keeps_users_text_as_text(tmp_path):
    odd = 'x"\\\npositive_is = "harm"\x7f😀'
    frame = pd.DataFrame({f"sex {odd}": [odd, "b"] * 3, "approved": [0, 1] * 3, odd: [f"secret {n}" for n in range(6)]})
    frame.to_csv(tmp_path / "odd.csv", index=False)
    _, values, text = started(tmp_path / "odd.csv", tmp_path)
    assert values == {"data": "odd.csv", "groups": [f"sex {odd}"], "decision": "approved"}
    assert "secret" not in text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("compas.csv", {"groups": ["race", "sex", "age_cat"], "score": "decile_score", "outcome": "two_year_recid"}),
        (
            "hmda_2024.csv.gz",
            {
                "groups": ["derived_race", "derived_ethnicity", "derived_sex", "applicant_age"],
                "decision": "action_taken",
            },
        ),
        ("berkeley_counts.csv", {"groups": ["sex"], "decision": "admitted", "count": "applicants"}),
        ("resume_callbacks.csv", {"groups": ["race", "gender"], "decision": "received_callback"}),
        (
            "motor.csv.gz",
            {"amount": "premium_m0", "exposure": "years", "outcome": "annual_cost", "bins": {"Age": [25, 45]}},
        ),
    ],
)
def test_guesses_on_public_data(name, expected, data, tmp_path):
    assert started(data / name, tmp_path)[1].items() >= expected.items()


def test_a_german_insurers_columns_are_recognised(tmp_path):
    rows = (f"{'mw'[n % 2]};{300 + n},5;{n * n},25;0,{n + 11}" for n in range(60))
    (tmp_path / "a.csv").write_text(
        "\n".join(["Geschlecht;Jahresprämie;Schadenaufwand;Jahreseinheiten", *rows]), "utf-8"
    )
    expected = {"amount": "Jahresprämie", "outcome": "Schadenaufwand", "exposure": "Jahreseinheiten"}
    assert started(tmp_path / "a.csv", tmp_path)[1].items() >= expected.items()


def test_hmda_has_no_score_and_its_features_leave_out_codes_for_race_and_for_the_decision(data, tmp_path):
    _, values, text = started(data / "hmda_2024.csv.gz", tmp_path)
    features = tomllib.loads(text.partition("\n# features")[2].partition("\n")[0].replace("=", "a =", 1))["a"]
    assert "Not Available" not in text and '"derived_ethnicity" = "Not Hispanic or Latino"' in text
    assert "score" not in values and {"income", "loan_amount"} <= set(features)
    assert not {"applicant_race-1", "applicant_sex_observed", "denial_reason-1", "activity_year"} & set(features)
