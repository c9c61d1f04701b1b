import doctest
import json
import subprocess
import sys

import jsonschema
import pandas as pd
import pytest
from support import SCORED, from_counts, simulated

import fairreport
from fairreport.results.frames import TABLES
from fairreport.settings import Config, resolve
from fairreport.settings.keywords import Keywords

FRAME = simulated(3000, {"A": 0, "B": -0.9})


def test_every_setting_is_a_typed_keyword():
    assert set(Keywords.__annotations__) == set(Config.model_fields) - {"data", "format", "fail_on"}


def test_every_public_name_resolves():
    assert all(getattr(fairreport, name) for name in fairreport.__all__)
    assert not hasattr(fairreport, "analyse")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"treshold": 1}, "no setting 'treshold'. Did you mean 'threshold'"),
        ({"words": {"peple": "x"}}, "no setting 'words.peple'. Did you mean 'people'"),
        ({"words": {"within": "x"}}, "Move it above the first"),
        ({"sign_off": [{"name": "x", "rol": "y"}]}, "Did you mean 'role'"),
        ({"positive_is": None}, "positive_is='benefit' or positive_is='harm'"),
        ({"positive_is": "good"}, "must be 'benefit' or 'harm', not 'good'"),
        ({"groups": []}, "groups=COLUMN"),
        ({"threshold": None, "cost_ratio": 2}, "`score` needs `threshold`"),
        ({"threshold": "top:500%"}, "top:5%"),
        ({"threshold": float("nan")}, "threshold"),
        ({"min_ratio": 80}, "min_ratio: must be less than 1"),
        ({"reference": {"sex": "M"}}, "`reference` names 'sex'"),
        ({"bins": {"group": [45, 25]}}, "must rise"),
        ({"features": ["repaid"]}, "two roles"),
        ({"criterion": "equal_opportunity", "outcome": None}, "needs `outcome`"),
        ({"brand": {"accent": "red; } body { display: none"}}, "must be a colour"),
        ({"brand": {"logo": "notes.txt"}}, "PNG, JPEG or SVG"),
        ({"name": "Loans"}, r"belongs under \[model\]"),
        ({"model": {"date": "03/04/2026"}}, "write a date such as"),
        ({"groups": "group,score"}, "repeat the flag"),
        ({"features": FRAME}, "names of columns"),
        ({"profiles": "us-employment", "criterion": "equal_opportunity"}, "leave out `criterion`"),
        ({"templates": "folder"}, "no setting 'templates'"),
    ],
)
def test_a_bad_setting_is_named_with_the_way_out(settings, message):
    with pytest.raises(fairreport.FairReportError, match=message):
        fairreport.audit(FRAME, **SCORED | settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_settings_file_with_keywords_over_it(tmp_path, encoding):
    text = 'data = "in.csv"\r\ngroups = "région"\r\npositive_is = "harm"\r\n'
    text += '[model]\r\nname = "Crédit à la carte"\r\nversion = 2\r\ndate = 2026-05-01\r\n'
    (tmp_path / "audit.toml").write_bytes(text.encode(encoding))
    config = resolve(tmp_path / "audit.toml", {"positive_is": "benefit", "model": {"owner": "Us"}})
    assert (config.data, config.groups, config.positive_is) == (str(tmp_path / "in.csv"), ("région",), "benefit")
    assert config.model.model_dump(exclude_none=True) == {
        "name": "Crédit à la carte",
        "version": "2",
        "owner": "Us",
        "date": "2026-05-01",
    }


def test_arrays_stand_in_for_columns():
    by_array = fairreport.audit(
        FRAME[["group"]], **SCORED | {"score": FRAME["score"].to_numpy(), "outcome": list(FRAME["repaid"])}
    )
    assert by_array.attributes == fairreport.audit(FRAME, **SCORED).attributes


def test_a_stored_audit_is_equal_strict_and_valid(demo, tmp_path):
    fairreport.write_report(demo, tmp_path, format="json")
    assert fairreport.load(tmp_path / "audit.json") == demo
    content = json.loads(demo.to_json(), parse_constant=pytest.fail)
    jsonschema.validate(content, fairreport.json_schema())
    assert set(content["attributes"][0]["groups"][0]["rates"]["tpr"]) == {"value", "low", "high"}
    with pytest.raises(ValueError, match="frozen"):
        demo.rows.used = 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "damaged or is not JSON"),
        (lambda text: text.replace('"format": 2', '"format": 3', 1), "format 3, newer"),
        (lambda text: text.replace('"used": 3000', '"used": "many"', 1), "damaged at rows.used"),
        (lambda text: text.replace('"reference": "', '"reference": "Z', 1), "damaged"),
        (
            lambda text: text.replace('"logo": null', '"logo": "file:///logo.png"', 1),
            "damaged at presentation.brand.logo",
        ),
        (lambda text: "[1]", "no format number"),
    ],
)
def test_a_damaged_or_newer_audit_is_named(tmp_path, damage, message):
    (tmp_path / "audit.json").write_text(damage(fairreport.audit(FRAME, **SCORED).to_json()), encoding="utf-8")
    with pytest.raises(fairreport.FairReportError, match=message):
        fairreport.load(tmp_path / "audit.json")


def test_tables(demo):
    groups = demo.table("gender")
    assert groups.loc["Women", "tpr"] == demo.attribute("gender").group("Women").rates.tpr.value
    assert (groups["tp"] + groups["fp"] + groups["fn"] + groups["tn"]).sum() == demo.rows.used
    assert all(
        len(demo.table("gender", kind=kind)) for kind in TABLES.keys() - {"pooled", "pairs", "adjusted", "drivers"}
    )
    with pytest.raises(fairreport.FairReportError, match="Did you mean 'gender'"):
        demo.table("gendr")


def test_a_suppressed_group_is_a_row_of_gaps():
    table = from_counts({"A": (60, 10, 20, 70), "B": (50, 15, 25, 60), "C": (1, 1, 0, 1)}).table()
    assert table.loc["C", "suppressed"]
    assert pd.isna(table.loc["C", ["n", "tp", "tpr"]]).all()
    assert table["n"].dtype == "Int64"


def test_verify_passes_in_any_row_order_and_names_a_changed_figure_or_row():
    audit = fairreport.audit(FRAME, **SCORED)
    assert fairreport.verify(audit, FRAME.iloc[::-1])

    content = json.loads(audit.to_json())
    content["attributes"][0]["groups"][1]["rates"]["tpr"]["value"] += 1e-8
    content["provenance"]["version"] = "0.0.1"
    result = fairreport.verify(fairreport.Audit.model_validate(content), FRAME)
    assert [line.partition(":")[0] for line in result.differences] == [
        'attributes["group"].groups["B"].rates.tpr.value'
    ]
    assert "0.0.1" in result.notes[0]

    nudged = FRAME.copy()
    nudged.loc[7, "score"] += 1e-12
    assert "not the ones that were audited" in fairreport.verify(audit, nudged).differences[0]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import fairreport.cli", {"pandas", "numpy", "jinja2"}),
        (
            "import fairreport, fairreport.demo as d;"
            "fairreport.audit(d.simulated_lender(), **d.SETTINGS | {'features': [], 'within': []})",
            {"scipy", "sklearn", "altair", "weasyprint"},
        ),
    ],
)
def test_slow_libraries_load_only_where_they_are_used(code, unwanted):
    loaded = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    assert not unwanted & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("3 March 2025", "2025-03-03"), ("June 2026", "2026-06"), ("Q2 2026", "2026Q2"), (2013, "2013")],
)
def test_dates_are_stored_in_a_form_that_sorts(typed, stored):
    assert resolve(None, SCORED | {"model": {"data_to": typed}}).model.data_to == stored


def test_choosing_other_attributes_leaves_the_files_bands_behind(tmp_path):
    (tmp_path / "a.toml").write_text('groups = ["sex", "age"]\nbins = { age = [25] }\nreference = { sex = "M" }')
    config = resolve(tmp_path / "a.toml", SCORED | {"groups": ["sex"]})
    assert (config.bins, config.reference) == ({}, {"sex": "M"})


def test_an_unused_column_of_counts_is_pointed_out():
    frame = pd.DataFrame({"sex": ["F", "M"] * 12, "admitted": [0, 0, 1, 1] * 6, "Applicants": 50})
    audit = fairreport.audit(frame, groups="sex", decision="admitted", positive_is="benefit")
    assert [(note.code, note.column) for note in audit.provenance.notes] == [("unused_count", "Applicants")]


def test_the_docstring_is_enough_for_a_first_audit(tmp_path, monkeypatch):
    assert all(f"\n    {name}" in fairreport.audit.__doc__ for name in Keywords.__annotations__)
    monkeypatch.chdir(tmp_path)
    FRAME.rename(columns={"group": "gender"}).to_csv("loans.csv", index=False)
    names = {"fairreport": fairreport}
    for example in doctest.DocTestParser().get_examples(fairreport.audit.__doc__)[:-1]:
        exec(example.source, names)
    assert (names["verdict"], list(names["by_group"].index)) == ("outside", ["A", "B"])
