"""New York City's exemption is for two attributes. Any other is protected, even beside their tables."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from support import page_one

import fairreport

SETTINGS = {"groups": ["sex", "race", "health"], "decision": "hired", "positive_is": "benefit", "profiles": "nyc-ll144"}


def simulated(seed, people, health=(0.75, 0.25, 0)):
    random = np.random.default_rng(seed)
    shares = {
        "sex": {"Female": 0.48, "Male": 0.51, "Other": 0.01},
        "race": {"White": 0.6, "Black": 0.3, "Asian": 0.09, "Native": 0.01},
        "health": dict(zip(("Well", "Mobility", "HIV"), health, strict=True)),
        "job": {"Cook": 0.6, "Clerk": 0.33, "Driver": 0.07},
        "hired": {0: 0.6, 1: 0.4},
    }
    return pd.DataFrame({name: random.choice([*own], people, p=[*own.values()]) for name, own in shares.items()})


@pytest.mark.parametrize("rare", ["HIV", None])
def test_one_persons_third_attribute_leaves_no_trace(rare):
    frame = simulated(0, 1500).assign(good=np.arange(1500) % 2)
    person = frame.index[(frame.race == "Asian") & (frame.health == "Well")][0]
    plain = fairreport.audit(frame, outcome="good", **SETTINGS)
    frame.loc[person, "health"] = rare
    audit = fairreport.audit(frame, outcome="good", **SETTINGS)
    assert (audit.attributes, audit.compliance) == (plain.attributes, plain.compliance)
    assert "HIV" not in audit.model_dump_json()
    assert "are counted in its largest group" in page_one(audit)
    assert {row.attribute for row in audit.compliance[0].categories} == {"sex", "race", "sex × race"}
    assert sum(row.n for row in audit.attribute("sex").groups) == 1500


def test_sex_race_and_the_job_are_found_in_any_order():
    frame = simulated(0, 600, (0.75, 0.24, 0.01)).assign(veteran=np.arange(600) % 40 == 0)
    usual = fairreport.audit(frame, within=["job", "veteran"], **SETTINGS)
    audit = fairreport.audit(frame, within=["veteran", "job"], **SETTINGS | {"groups": ["health", "sex", "race"]})
    assert (audit.attributes, audit.compliance) == (usual.attributes, usual.compliance)
    assert {row.attribute for row in audit.compliance[0].categories} == {"sex", "race", "sex × race"}
    assert fairreport.verify(audit, frame)


@pytest.mark.parametrize(
    "settings",
    [
        {"groups": ["sex", "health"]},
        {"groups": "health"},
        {"groups": ["sex_offender", "race"]},
        {"groups": ["sex", "race"], "within": "health"},
    ],
)
def test_no_other_column_is_published_in_their_place(settings):
    frame = simulated(0, 300, (0.75, 0.24, 0.01)).assign(sex_offender=np.arange(300) < 3)
    with pytest.raises(fairreport.FairReportError, match=r"'(health|sex_offender)' is not recognised.*words.columns"):
        fairreport.audit(frame, **SETTINGS | settings)


def test_columns_are_recognised_by_their_groups_or_by_the_names_that_the_user_gives():
    frame = simulated(0, 300).rename(columns={"sex": "q1", "race": "q2", "job": "q3"})
    frame["q2"] = frame.q2.str[0]
    words = {"columns": {"q2": "Race or ethnicity", "q3": "Job"}}
    audit = fairreport.audit(frame, **SETTINGS | {"groups": ["health", "q2", "q1"]}, within="q3", words=words)
    assert audit.settings.exempt_groups == ("q2", "q1") and fairreport.verify(audit, frame)


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_no_few_people_follow_from_the_rows_who_do_not_from_the_citys_alone(seed):
    frame = simulated(seed, 400 + 100 * seed, (0.8, 0.16, 0.04))
    audit = fairreport.audit(frame, within="job", **SETTINGS)
    assert not audit.provenance.notes and len(audit.attribute("health").shown_groups) > 1

    def those(columns, values):
        return (frame[list(columns)] == list(values)).all(axis=1).to_numpy(float)

    def follow(rows, sets):
        rows, sets = np.array(rows).T, np.array(sets).T
        return np.abs(rows @ np.linalg.lstsq(rows, sets, rcond=1e-9)[0] - sets).max(axis=0) < 1e-6

    def cells(*columns):
        return [those(columns, values) for values in frame[list(columns)].drop_duplicates().to_numpy()]

    exempt, shown = cells("sex", "race", "job"), []
    for one in audit.attributes:
        shown += [those(one.columns, row.values) for row in one.groups if row.n]
        for level in (level for strata in one.strata for level in strata.levels):
            shown += [those((one.name, "job"), (row.name, level.name)) for row in level.groups if row.n]
    others = (columns for size in range(4) for columns in combinations(("sex", "race", "job"), size))
    few = [cell for columns in others for cell in cells("health", *columns) if cell.sum() < 10]
    assert few and (follow(exempt + shown, few) == follow(exempt, few)).all()
