"""Counts as auditors receive them: how many were assessed, and how many were selected."""

import numpy as np
import pandas as pd
import pytest
from support import AS_RACE_AND_SEX, page_one, run, text_in

import fairreport
from fairreport.analysis.verify import _differences
from fairreport.errors import InputError
from fairreport.inputs import read
from fairreport.settings import resolve

WIDE = {"groups": "group", "count": "n", "positives": "selected", "positive_is": "benefit"}
LONG = {"positives": None, "decision": "decision"}
# The scoring example of 6 RCNY 5-301: above the median, assessed, and the printed impact ratio.
SCORING = {
    "sex": {"Male": (50, 92, 1.00), "Female": (34, 76, 0.82)},
    "race": {
        "Hispanic or Latino": (18, 28, 1.00),
        "White": (15, 40, 0.58),
        "Black or African American": (16, 32, 0.78),
        "Native Hawaiian or Pacific Islander": (5, 8, 0.97),
        "Asian": (10, 24, 0.65),
        "Native American or Alaska Native": (10, 16, 0.97),
        "Two or More Races": (10, 20, 0.78),
    },
}


def wide(*rows):
    return pd.DataFrame(rows, columns=["group", "n", "selected"])


def random_counts(seed, rows=60):
    """With repeated rows, rows of nobody, and rows in which nobody or everybody is selected."""
    random = np.random.default_rng(seed)
    n = random.choice([0, 1, 7, 40, 90], rows)
    columns = {
        "group": random.choice(["A", "B", "b2", ""], rows, p=[0.4, 0.3, 0.25, 0.05]),
        "sex": random.choice(["F", "M"], rows),
        "job": random.choice(["Cook", "Driver", "Nurse"], rows),
        "site": random.integers(0, 14, rows),
        "stayed": random.choice(["yes", "no", ""], rows),
        "n": n,
        "selected": random.binomial(n, random.choice([0, 0.3, 0.5, 1], rows)),
    }
    frame = pd.DataFrame(columns)
    return pd.concat([frame, frame[:5]], ignore_index=True)


def long_form(frame):
    sides = frame.assign(decision=1, n=frame.selected), frame.assign(decision=0, n=frame.n - frame.selected)
    return pd.concat(sides, ignore_index=True).drop(columns="selected")


def differences(expected, found):
    """As `verify` sees them, but for the name of the decision's column."""
    dumps = (one.model_dump(mode="json", exclude={"provenance", "settings"}) for one in (expected, found))
    return [one for one in _differences("", *dumps) if not one.endswith('"decision", recomputed "selected"')]


@pytest.mark.parametrize(
    "settings",
    [
        {"groups": ["group", "sex"], "within": "job", "profiles": ["nyc-ll144", "us-employment"], **AS_RACE_AND_SEX},
        {"outcome": "stayed", "outcome_positive": "yes", "positive_is": "harm", "weight": "weight"},
        pytest.param({"controls": "job", "features": "site"}, marks=pytest.mark.slow),
    ],
    ids=["within", "outcome", "fitted"],
)
def test_wide_counts_give_the_audit_of_their_long_form(settings):
    frame = random_counts(len(str(settings))).assign(weight=lambda frame: 1 + frame.site % 3)
    expected = fairreport.audit(long_form(frame), **WIDE | settings | LONG)
    found = fairreport.audit(frame, **WIDE | settings)
    assert found.provenance.people_sha256 == expected.provenance.people_sha256
    assert differences(expected, found) == []


@pytest.mark.parametrize("settings", [{"outcome": "stayed"}, {"cluster": "site"}], ids=["summary", "rows"])
def test_every_engine_reads_the_people_of_the_long_form(engine, settings):
    def people(source, **changes):
        chosen = {"within": "job", "where": "sex=F|M", "recode": {"group": {"b2": "B"}}}
        found = read(source, resolve(None, WIDE | chosen | settings | changes))
        tally = found.tally
        cells = [*tally.codes.values(), tally.outcome, tally.decision, tally.count]
        return found.rows, tally.labels, [one.tolist() for one in cells]

    frame = random_counts(len(str(settings))).replace({"sex": {"M": "X"}})
    assert people(engine(frame)) == people(long_form(frame), **LONG)


@pytest.mark.parametrize("total", ["Total", "All", ""])
def test_a_totals_row_is_left_out_and_thousands_are_read(total):
    frame = wide(("A", "2,400", "1,200"), ("B", "2,000", "800"), ("C", "0", ""), (total, "4,400", "2,000"))
    audit = fairreport.audit(frame, **WIDE)
    assert [(one.name, one.n, one.selected) for one in audit.attribute().groups] == [
        ("A", 2400, 1200),
        ("B", 2000, 800),
    ]
    assert [one.code for one in audit.rows.excluded] == ["totals_row"]
    assert "The data holds 4,400 people, and the audit uses all of them." in text_in(audit)


@pytest.mark.parametrize(
    ("people", "selected", "fault"),
    [
        (50, 51, "only '50' in 'n'"),
        (0, 3, "only '0' in 'n'"),
        (50, 10**13, "only '50' in 'n'"),
        (50, "", "needs a number of people in every row"),
        (50, -1, "cannot be negative"),
        (50, 0.48, "not a rate"),
        (50, "48%", "not a rate"),
        (50, "100%", "not a rate"),
        (50, "few", "not a number"),
    ],
)
def test_a_cell_that_is_no_number_of_its_people_is_refused_with_its_line(tmp_path, people, selected, fault):
    wide(("A", 60, 30), ("B", 40, 20), ("C", people, selected)).to_csv(tmp_path / "counts.csv", index=False)
    with pytest.raises(InputError, match=f"column 'selected' holds .* at line 4, .*{fault}"):
        fairreport.audit(tmp_path / "counts.csv", **WIDE)


def test_an_engine_refuses_the_same_cells_and_the_way_out_works(engine):
    frame = wide(("A", "60", "30"), ("B", "40", "20"), ("C", "50", ""))
    with pytest.raises(InputError, match="where='selected>=0'"):
        fairreport.audit(engine(frame), **WIDE)
    assert read(engine(frame), resolve(None, WIDE | {"where": "selected>=0"})).rows.used == 100
    with pytest.raises(InputError, match=r"holds '41'.* has only '40'"):
        fairreport.audit(engine(wide(("A", 60, 30), ("B", 40, 41))), **WIDE)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"count": None}, "needs `count`"),
        ({"count": "selected"}, "two roles"),
        ({"within": "selected"}, "two roles"),
        ({"decision": "d"}, "takes the place of"),
        ({"score": "s", "threshold": "median"}, "takes the place of"),
        ({"amount": "a"}, "takes the place of"),
        ({"threshold": 0.5}, "already cut"),
        ({"threshold": "top:20"}, "already cut"),
        ({"id": "person"}, "has no `id`"),
        ({"positives": None, "decision": "selected"}, "name the column with `positives`"),
        ({"outcome": "stayed"}, "give each outcome a row of its own"),
    ],
)
def test_settings_that_make_no_sense_for_counts_are_refused(settings, fault):
    frame = wide(("A", 60, 30), ("B", 40, 20), ("C", 50, 9)).assign(stayed=[20, 12, 5])
    with pytest.raises(InputError, match=fault):
        fairreport.audit(frame, **WIDE | settings)


def test_the_command_line_audits_and_verifies_counts_and_has_no_rule_to_apply(tmp_path):
    data, stored = tmp_path / "counts.csv", tmp_path / "out/audit.json"
    wide(("A", 600, 300), ("B", 400, 100)).to_csv(data, index=False)
    flags = ["--group", "group", "--count", "n", "--positives", "selected", "--positive-is", "benefit"]
    done = run("audit", data, *flags, "--format", "json", "-o", stored.parent)
    assert "Selected means being counted in “selected” (40 in 100)" in " ".join(done.output.split())
    assert run("verify", stored, data).exit_code == 0
    assert "nothing to apply" in run("apply", stored, data, "-o", tmp_path / "new.csv").output
    assert not fairreport.verify(stored, wide(("A", 600, 300), ("B", 400, 101)))


@pytest.mark.parametrize("attribute", SCORING)
def test_the_rules_own_scoring_example_is_reproduced_from_its_counts(attribute):
    frame = wide(*((name, n, above) for name, (above, n, _) in SCORING[attribute].items()))
    audit = fairreport.audit(frame, **WIDE, threshold="median", profiles="nyc-ll144", **AS_RACE_AND_SEX)
    (annex,) = audit.compliance
    assert annex.scoring_rates
    found = {one.name: (one.favoured, one.assessed, round(one.impact_ratio.value, 2)) for one in annex.categories}
    assert found == SCORING[attribute]
    assert "Scored above the median means being counted in “selected” (50 in 100)" in page_one(audit)
    assert "Above the median Scoring rate" in text_in(audit)
    assert not audit.provenance.notes


def test_counts_that_cannot_be_a_split_at_the_median_are_refused_or_flagged():
    def split(above, **settings):
        return fairreport.audit(wide(("A", 500, 150), ("B", 500, above - 150)), **WIDE, threshold="median", **settings)

    with pytest.raises(InputError, match="counts 620 of 1,000 people, but at most half can be above the median"):
        split(620)
    assert "over half beyond the median" in page_one(split(501))
    assert "far under half beyond the median" in page_one(split(300))
    assert not split(450).provenance.notes
    low = split(500, positive_when="below", words={"positive_decision": "cleared"})
    assert "Cleared means a score below the median, as counted in “selected”" in page_one(low)
