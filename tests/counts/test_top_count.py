"""A threshold that is a number of people."""

import numpy as np
import pandas as pd
import pytest
from support import SCORED, page_one, simulated

import fairreport
from fairreport.errors import InputError
from fairreport.inputs import read
from fairreport.settings import resolve

TOP = {"groups": "group", "score": "score", "positive_is": "benefit"}


def selected(source, **settings):
    tally = read(source, resolve(None, TOP | settings)).tally
    return tally.count[tally.decision == 1].sum()


@pytest.mark.parametrize("seed", range(8))
def test_the_top_people_are_taken_with_all_who_tie_with_the_last(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"group": ["A", "B"] * 30, "score": random.normal(size=60).round(seed % 3)})
    frame["n"] = random.integers(1, 5, 60)
    scores, top = np.sort(frame.score.repeat(frame.n)), int(random.integers(1, 100))
    settings = {"threshold": f"top:{top}", "count": "n"}
    assert selected(frame, **settings) == (scores >= scores[-top]).sum()
    assert selected(frame, **settings, positive_when="at-most") == (scores <= scores[top - 1]).sum()


def test_an_engine_that_bins_the_scores_takes_exactly_the_number(engine, monkeypatch):
    monkeypatch.setattr("fairreport.inputs.tally.binned.MOST_EXACT_ROWS", 100)
    frame = pd.DataFrame({"group": ["A", "B"] * 1500, "score": np.random.default_rng(0).normal(size=3000)})
    assert selected(engine(frame), threshold="top:500") == 500


def test_page_one_gives_the_number_and_what_ties_make_of_it():
    frame = pd.DataFrame({"group": ["A", "B"] * 100, "score": np.arange(200)})
    assert "at least 149.5, the top 50 with ties (25 in 100)" in page_one(
        fairreport.audit(frame, **TOP, threshold="Top: 50")
    )
    tied = fairreport.audit(frame.assign(score=frame.score // 40), **TOP, threshold="top:50")
    assert "at least 3, the top 50, which ties make 80 (40 in 100)" in page_one(tied)


@pytest.mark.slow
def test_it_is_the_audit_of_the_same_share_with_its_remedies_and_can_be_verified_and_compared():
    frame = simulated(4000, {"A": 0, "B": -0.8})
    settings = SCORED | {"allow_group_rules": True}
    number, share = (fairreport.audit(frame, **settings | {"threshold": top}) for top in ("top:1000", "top:25%"))
    assert number.attribute().tuning.fixed_volume
    assert (number.cutoff, number.attributes) == (share.cutoff, share.attributes)
    assert fairreport.verify(number, frame)
    assert fairreport.apply_rule(number, frame).new_decision.sum() == pytest.approx(1000, rel=0.025)
    (difference,) = fairreport.compare({"number": number, "share": share}).differences
    assert difference.values == {"number": "top:1000", "share": "top:25%"}


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"threshold": "top:200"}, "takes everyone: only 200"),
        ({"threshold": "top:150", "where": "score<100"}, "takes everyone: only 100"),
        ({"threshold": "top:50", "weight": "weight"}, "Give a share"),
        *(({"threshold": text}, "such as top:500") for text in ("top:0", "top:-5", "top:0.05", "top:", "top:٥")),
    ],
)
def test_a_number_that_cannot_be_taken_is_refused(settings, fault):
    frame = pd.DataFrame({"group": ["A", "B"] * 100, "score": np.arange(200), "weight": 1})
    with pytest.raises(InputError, match=fault):
        fairreport.audit(frame, **TOP | settings)
