"""The latest months have decisions but no outcomes yet."""

import pandas as pd
import pytest
from monitoring import MONTHS, SETTINGS
from support import page_one, run, text_in, text_of

import fairreport

# For a group: how many had a good outcome and were approved or not, then the same for a bad outcome.
USUAL, FEWER_GOOD = (480, 120, 120, 280), (240, 60, 120, 580)
EVEN, STEADY = {"A": USUAL, "B": USUAL}, {"A": USUAL, "B": FEWER_GOOD}


def frame_of(judged, waiting, size=1000):
    """`waiting` has the shares of A and B who were approved in each later month."""
    kinds = [(1, 1), (1, 0), (0, 1), (0, 0)]
    months = [[(name, *kind, n) for name in one for kind, n in zip(kinds, one[name], strict=True)] for one in judged]
    for shares in waiting:
        counts = zip("AB", (round(size * one) for one in shares), strict=True)
        months.append([(name, None, yes, n if yes else size - n) for name, n in counts for yes in (0, 1)])
    rows = [(str(month), *row) for month, own in zip(MONTHS, months, strict=False) for row in own if row[-1]]
    return pd.DataFrame(rows, columns=["date", "group", "repaid", "approved", "n"])


def audited(*given, **settings):
    roles = {"groups": "group", "decision": "approved", "outcome": "repaid", "count": "n", "reference": {"group": "A"}}
    return fairreport.audit(frame_of(*given), **SETTINGS | roles | settings)


@pytest.mark.parametrize(
    ("judged", "waiting", "size"),
    [
        ([EVEN] * 11, [(0.6, 0)], 1000),
        ([EVEN] * 11, [(0.6, 0)], 50),
        ([EVEN] * 11, [(0.6, 0.6), (0.6, 0.35)], 1000),
        ([STEADY] * 11, [(0.6, 0.2)], 1000),
        ([STEADY] * 11, [(0.36, 0.6)], 1000),
        ([STEADY] * 20, [(0.25, 0.01)], 1000),
    ],
    ids=["nobody", "only begun", "second month", "wider", "other side", "only the ratio"],
)
def test_a_new_gap_in_decisions_is_no_pass_and_leads_page_one(judged, waiting, size):
    audit = audited(judged, waiting, size)
    assert (audit.verdict, audit.recommendation.action) == ("inconclusive", "review")
    assert audit.findings[audit.recommendation.finding].awaits_outcomes
    text = page_one(audit)
    assert "so the verdict is inconclusive" in text and text.count("latest period that can be judged") == 1


@pytest.mark.parametrize(
    ("judged", "waiting"),
    [
        ([STEADY] * 11, [(0.6, 0.34)]),
        ([EVEN] * 8 + [STEADY] * 3, [(0.6, 0.36)] * 2),
        ([EVEN] * 11, [(0.6, 0.58)]),
        ([EVEN] * 11, [(0.6, 0.4), (0.6, 0.6)]),
    ],
    ids=["steady", "steady of late", "no gap", "closed"],
)
def test_a_gap_that_is_steady_or_gone_is_not_news(judged, waiting):
    audit = audited(judged, waiting)
    assert audit.verdict == "within" and not any(one.awaits_outcomes for one in audit.findings)


def test_the_strict_gate_trips_and_says_why(tmp_path):
    frame_of([EVEN] * 11, [(0.6, 0)]).to_csv(data := tmp_path / "data.csv", index=False)
    flags = "--group group --decision approved --outcome repaid --count n --positive-is benefit --period date"
    tripped = run("audit", data, *flags.split(), "--fail-on", "inconclusive", "--format", "json", "-o", tmp_path)
    assert tripped.exit_code == 1 and "In 2025-12, which awaits its outcomes" in tripped.output


def test_a_drift_is_neither_timing_nor_a_gap_in_base_rates():
    audit = audited([EVEN] * 5, [(0.98, 0.36)] * 3)
    assert audit.recommendation.ground == "gap_has_moved" and not any(one.from_mix for one in audit.trends)
    assert audit.attribute().disagreement is None
    text = page_one(audit)
    assert "outside the limit since June 2025" in text and "These figures are a projection" in text
    assert text_in(audit).count("Outcomes are lacking for June 2025 to August 2025") > 2


def test_pooled_rates_are_called_projections_under_any_lead_criterion():
    audit = audited([EVEN] * 5, [(0.98, 0.36)] * 3, criterion="demographic_parity")
    assert audit.attribute().disagreement is None and "Outcomes are lacking" in page_one(audit)


@pytest.mark.parametrize(
    ("judged", "shares", "size", "told"),
    [
        (EVEN, (0.6, 0), 1000, "Getting worse from December 2025"),
        (EVEN, (0.6, 0), 50, "Getting worse from December 2025"),
        (STEADY, (0.6, 0.36), 1000, "No clear change How many"),
    ],
)
def test_the_sites_trend_is_of_the_gap_beside_it_or_names_its_measure(tmp_path, judged, shares, size, told):
    audit = audited([judged] * 11, [shares], size, model={"name": "Cards"})
    fairreport.write_report(audit, tmp_path / "audits" / "cards", format=["json"])
    fairreport.build_site(tmp_path / "audits", tmp_path / "site")
    assert told in text_of((tmp_path / "site" / "index.html").read_text(encoding="utf-8"))
