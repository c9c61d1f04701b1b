"""Reading probabilities: settings, bad rows, engines and `init`."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from support import run
from truth_estimated import GROUPS, SETTINGS, applicants

import fairreport
from fairreport.errors import InputError, RepeatedPeopleError

COLUMNS = list(GROUPS.values())
DECIDED = SETTINGS | {"decision": "approved"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"groups": "sex"}, "names 'race', which is not audited here"),
        ({"probabilities": GROUPS}, "name the attribute too"),
        ({"probabilities": {"race": {"White": "pr_white"}}}, "a column for every group"),
        ({"probabilities": {"race": GROUPS | {"Other": "pr_white"}}}, "'pr_white' is given two roles"),
        ({"probabilities": {"race": GROUPS | {"Asian": "pr_asain"}}}, "Did you mean 'pr_asian'"),
        ({"profiles": "nyc-ll144"}, "bars inferred demographics"),
        ({"within": "sex"}, "needs a recorded"),
        ({"features": "pr_black"}, "'pr_black' is given two roles"),
        ({"recode": {"race": {"Asian": "White"}}}, "known only as probabilities"),
        ({"designs": {"task": "binary", "legitimate": ["limit"]}}, "cannot take .probabilities"),
        ({"reference": {"race": "Whyte"}}, "Did you mean 'White'"),
        ({"min_group": 90}, "Every group has fewer than 90"),
    ],
)
def test_what_cannot_honour_probabilities_is_refused(settings, said):
    with pytest.raises(InputError, match=said):
        fairreport.audit(applicants(100), **DECIDED | settings)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (
            "0.5,0.2,0.1,0.1",
            "'race' in 'pr_white', 'pr_black', 'pr_hispanic', 'pr_asian' add up to 0.9 at line 7, and not to 1",
        ),
        ("50,30,10,10", "add up to 100 at line 7, and not to 1"),
        ("0,0,0,0", "add up to 0 at line 7"),
        ("0.5,,,", "add up to 0.5 at line 7"),
        ("1.2,-0.2,0,0", "'pr_black' holds '-0.2' at line 7, but a probability cannot be negative"),
        ("0.5,half,0,0", "'pr_black' holds 'half' at line 7, which is not a number"),
    ],
)
def test_a_bad_row_is_named(cells, said, tmp_path):
    lines = applicants(100)[[*COLUMNS, "approved"]].to_csv(index=False).splitlines()
    lines[6] = f"{cells},1"
    (tmp_path / "in.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=said):
        fairreport.audit(tmp_path / "in.csv", **DECIDED)


def test_rounded_percentages_and_blanks():
    frame = applicants(2000)
    frame[COLUMNS] = (100 * frame[COLUMNS]).round()
    frame.loc[:49, COLUMNS] = np.nan
    expected = fairreport.audit(frame, **DECIDED)
    assert (expected.attribute().missing, expected.attribute().unrecorded.n, expected.attribute().overall.n) == (
        50,
        50,
        1950,
    )
    written = frame.assign(**frame[COLUMNS].map(lambda share: f"{share:.0f}%" if share > 0 else ""))
    pd.testing.assert_frame_equal(fairreport.audit(written, **DECIDED).table(), expected.table())


def test_engines_agree_with_memory(engine):
    random, frame = np.random.default_rng(0), applicants(600)
    frame = frame.assign(**frame[COLUMNS].round(2), customer_id=range(600), weight=random.integers(1, 4, 600))
    frame.loc[:29, COLUMNS] = np.nan
    frame.loc[20:59, "limit"] = np.nan
    settings = SETTINGS | {"groups": ["race", "sex"], "score": "limit", "threshold": 600, "weight": "weight"}
    assert fairreport.verify(fairreport.audit(frame, **settings), engine(frame)).differences == ()
    frame.loc[99, COLUMNS] = 0.1
    with pytest.raises(InputError, match=r"add up to 0\.4 "):
        fairreport.audit(engine(frame), **settings)


def test_repeated_people_are_noticed_and_branches_are_not():
    frame = applicants(300).assign(customer_id=range(300), branch_id=np.arange(300) % 30)
    assert fairreport.audit(frame, cluster="branch_id", **DECIDED).attribute().group("White").distinct_people is None
    assert fairreport.audit(frame, **DECIDED).rows.used == 300
    with pytest.raises(RepeatedPeopleError, match="customer_id"):
        fairreport.audit(pd.concat([frame, frame]), **DECIDED)


def test_blank_decisions_that_fall_on_one_group_fail_a_check():
    frame = applicants(20_000, "neither")
    audit = fairreport.audit(frame.assign(approved=frame["approved"].mask(frame["pr_black"] > 0.8)), **DECIDED)
    assert [(one.code, one.figures["group"]) for one in audit.failed_checks] == [("exclusions_even", "Black")]


def test_init_writes_the_table_for_real_values(data, tmp_path):
    frame = pd.read_csv(data / "bisg_probabilities.csv")
    frame = frame.join(frame.iloc[::-1].reset_index(drop=True).add_prefix("geo_")).assign(approved=np.arange(100) % 2)
    frame.assign(prob_0=0.25, prob_1=0.75).to_csv(tmp_path / "in.csv", index=False)
    assert run("init", tmp_path / "in.csv", "-o", tmp_path / "audit.toml").exit_code == 0
    written = tomllib.loads((tmp_path / "audit.toml").read_text())
    assert written["groups"] == ["race"] and list(written["probabilities"]["race"].values()) == list(frame)[:6]
    assert written["probabilities"]["race"]["Asian or Pacific Islander"] == "pr_api"
    audit = fairreport.audit(config=tmp_path / "audit.toml", positive_is="benefit")
    assert audit.attribute().reference == "White"


def test_init_takes_no_probability_for_a_group_or_a_score(tmp_path):
    frame = applicants(200)[["approved"]].assign(male_probability=np.arange(200) % 101)
    frame.assign(female_probability=100 - frame["male_probability"], pct_white=0.4, pct_black=0.2).to_csv(
        tmp_path / "in.csv"
    )
    run("init", tmp_path / "in.csv", "-o", tmp_path / "audit.toml")
    written = tomllib.loads((tmp_path / "audit.toml").read_text())
    assert written["probabilities"] == {"sex": {"Male": "male_probability", "Female": "female_probability"}}
    assert (written["groups"], written["decision"], written.get("score")) == (["sex"], "approved", None)


def test_a_few_heavy_blanks_in_one_group_fail_the_check():
    frame = applicants(20_000, "neither")
    lost = (frame["pr_black"] > 0.8) & (frame.index % 10 == 0)
    frame = frame.assign(approved=frame["approved"].mask(lost), weight=np.where(lost, 90, 3))
    assert not fairreport.audit(frame, **DECIDED).failed_checks
    failed = fairreport.audit(frame, weight="weight", **DECIDED).failed_checks
    assert [(one.code, one.figures["group"]) for one in failed] == [("exclusions_even", "Black")]


@pytest.mark.parametrize("columns", [["pr_white", "pr_black"], ["pr_black"]])
def test_init_says_why_it_leaves_out_probabilities_that_do_not_add_up(columns, tmp_path):
    applicants(200)[["approved", *columns]].assign(sex=["F", "M"] * 100).to_csv(tmp_path / "in.csv", index=False)
    run("init", tmp_path / "in.csv", "-o", tmp_path / "audit.toml")
    text = (tmp_path / "audit.toml").read_text()
    assert "NOT AUDITED: race" in text and "add a column for the rest" in text and text.count("pr_black") == 1
