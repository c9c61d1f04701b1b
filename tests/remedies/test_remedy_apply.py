"""Deciding new rows."""

import pandas as pd
import polars as pl
import pytest
from remedy_cases import audit, options, people

from fairreport.analysis.apply import apply_rule, apply_to_file
from fairreport.errors import InputError
from fairreport.results.remedies import Rule

RULE = Rule(
    kind="group_thresholds",
    score="score",
    positive_when="at-least",
    positive_is="benefit",
    threshold=0.5,
    thresholds={"North": 0.3},
    attribute="region",
    columns=("region",),
    groups={"North": ("North",), "South": ("South",)},
)
ROWS = [
    "id,region,score,note",
    '007,north ,0.30,"a, b"',
    "008,South,0.3,1.50",
    "009,Moon,0.5,NA",
    "010,,0.4,",
    "011,North,,x",
]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("\n".join(ROWS) + "\n")
    return path


def test_a_file_passes_through_with_one_more_column(source, tmp_path):
    applied = apply_to_file(RULE, source, tmp_path / "out.csv")
    added = ["new_decision", "1", "0", "1", "0", ""]
    assert (tmp_path / "out.csv").read_text().splitlines() == [f"{a},{b}" for a, b in zip(ROWS, added, strict=True)]
    assert (applied.rows, applied.positive, applied.negative) == (5, 2, 2)
    assert (applied.unseen_groups, applied.missing_groups, applied.blank_scores) == (1, 1, 1)


def test_a_frame_keeps_its_library_index_and_columns():
    columns = {"region": ["North", "South", None], "score": [0.4, 0.4, None]}
    frame = pd.DataFrame(columns, index=[9, 9, 2])
    decided = apply_rule(RULE, frame)
    pd.testing.assert_frame_equal(decided.drop(columns="new_decision"), frame)
    assert decided.new_decision.tolist() == [1, 0, pd.NA] and "new_decision" not in frame
    assert apply_rule(RULE, pl.DataFrame(columns))["new_decision"].to_list() == [1, 0, None]


def test_one_cutoff_needs_no_group_column():
    rule = Rule(kind="move_threshold", score="score", positive_when="below", positive_is="harm", threshold=2)
    assert apply_rule(rule, pd.DataFrame({"score": [1, 2, 3]})).new_decision.tolist() == [1, 0, 0]


def test_the_reject_band_is_strict():
    sides = {"kind": "reject_option", "thresholds": {}, "threshold": 0.3, "favoured": "North", "disfavoured": "South"}
    rule = RULE.model_copy(update=sides | {"theta": 0.1})
    frame = pd.DataFrame({"region": ["North", "North", "South", "South", "Moon"], "score": [0.2, 0.21, 0.39, 0.4, 0.3]})
    assert apply_rule(rule, frame).new_decision.tolist() == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        ({"a": 50, "b": 20}, {"bins": {"group": [25]}}),
        ({"a": "x", "b": "y"}, {"recode": {"group": {"x": "First", "y": "Second"}}}),
    ],
)
def test_new_rows_are_banded_and_recoded_as_the_audited_ones_were(values, settings):
    frame = people(shifts=(0, -1))
    frame["group"] = frame.group.map(values)
    option = options(audit(frame, **settings))["group_thresholds"]
    assert not option.unchanged
    assert apply_rule(option.rule, frame).new_decision.sum() == option.measured.selected


def test_an_audit_that_recommends_no_rule_is_refused(source, tmp_path):
    with pytest.raises(InputError, match="recommends no new rule"):
        apply_to_file(audit(people(shifts=(0, 0))), source, tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_the_input_is_never_overwritten(source, tmp_path):
    (tmp_path / "link.csv").symlink_to(source)
    for output in (source, tmp_path / "link.csv"):
        with pytest.raises(InputError, match="overwrite the input"):
            apply_to_file(RULE, source, output)
    assert source.read_text().splitlines() == ROWS


def test_a_column_is_never_overwritten(source, tmp_path):
    apply_to_file(RULE, source, tmp_path / "once.csv")
    with pytest.raises(InputError, match="already has a column"):
        apply_to_file(RULE, tmp_path / "once.csv", tmp_path / "twice.csv")


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="region"):
        apply_rule(RULE, pd.DataFrame({"score": [0.4]}))


def test_typed_columns_pass_through_and_everyone_is_decided(tmp_path):
    columns = {"id": pd.array([None, 2**60 + 1], "Int64"), "name": ["Ann", "Sum"], "region": ["North", None]}
    times = {"month": pd.Period("2026-01", "M"), "at": pd.Timestamp("2026-01-01 23:30", tz="America/New_York")}
    frame = pd.DataFrame(columns | times | {"score": [0.1, 0.9]})
    frame.to_parquet(path := tmp_path / "new.parquet")
    kept = ["id", "month", "at"]
    assert apply_rule(RULE, path)[kept].astype(str).equals(frame[kept].astype(str))
    apply_to_file(RULE, path, tmp_path / "out.csv")
    last = (tmp_path / "out.csv").read_text().splitlines()[-1]
    assert last == f"{2**60 + 1},Sum,,2026-01,2026-01-01 23:30:00-05:00,0.9,1"


@pytest.mark.parametrize(("audited", "given"), [(1, 100), (100, 1)])
def test_scores_on_another_scale_are_refused_and_a_one_sided_batch_is_not(audited, given):
    frame = people(shifts=(0, -1))
    own = frame.assign(score=frame.score * audited)
    found = audit(own, threshold=0.5 * audited, allow_group_rules=True)
    with pytest.raises(InputError, match="audit's scale"):
        apply_rule(found, frame.assign(score=frame.score * given))
    for size in (1, 30):
        assert apply_rule(found, own.nlargest(size, "score")).new_decision.all()
        assert not apply_rule(found, own.nsmallest(size, "score")).new_decision.any()


def test_a_rule_alone_refuses_percentages():
    with pytest.raises(InputError, match="audit's scale"):
        apply_rule(RULE, pd.DataFrame({"region": "North", "score": [20, 85]}))
