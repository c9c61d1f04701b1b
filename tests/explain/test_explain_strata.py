import numpy as np
import pandas as pd
import pytest
from explain_data import binormal, findings, scored
from statsmodels.stats.contingency_tables import StratifiedTable

import fairreport
from fairreport.analysis.measures.mantel_haenszel import mantel_haenszel

# Admitted and applied, men then women, by department (Bickel, Hammel and O'Connell 1975).
BERKELEY = {
    "A": {"Men": (512, 825), "Women": (89, 108)},
    "B": {"Men": (353, 560), "Women": (17, 25)},
    "C": {"Men": (120, 325), "Women": (202, 593)},
    "D": {"Men": (138, 417), "Women": (131, 375)},
    "E": {"Men": (53, 191), "Women": (94, 393)},
    "F": {"Men": (22, 373), "Women": (24, 341)},
}


def audit_of(cells, **settings):
    rows = [
        (level, group, chosen, people)
        for level, groups in cells.items()
        for group, (hits, n) in groups.items()
        for chosen, people in ((1, hits), (0, n - hits))
        if people
    ]
    frame = pd.DataFrame(rows, columns=["level", "group", "chosen", "people"])
    given = {"groups": "group", "decision": "chosen", "count": "people", "within": "level", "positive_is": "benefit"}
    return fairreport.audit(frame, **given, **settings)


def strata(audit):
    return audit.attributes[0].strata[0]


def kinds(audit):
    return [(one.figures["kind"], one.figures.get("level"), one.worse_off) for one in findings(audit, "stratum_gap")]


def test_berkeley_reverses():
    audit = audit_of(BERKELEY)
    (gap,), (reversal,), pooled = strata(audit).gaps, findings(audit, "reversal"), audit.findings[0]
    assert gap.mantel_haenszel.rate_ratio.value == pytest.approx(1.0583, abs=5e-5)
    assert 1 / gap.mantel_haenszel.odds_ratio.value == pytest.approx(0.9047, abs=5e-5)
    assert gap.mantel_haenszel.breslow_day == pytest.approx(18.83, abs=5e-3)
    assert reversal.figures["raw_gap"] < 0 < reversal.figures["standardised_gap"]
    assert (reversal.group, reversal.against, reversal.criterion) == (pooled.group, pooled.against, pooled.criterion)
    assert (audit.recommendation.action, audit.recommendation.ground) == ("review", "reverses_in_strata")
    assert kinds(audit) == [("only_in_level", "A", "Men")]
    assert strata(audit).mix[1].shares[0] == 108 / 1835


def test_compas_false_positives_by_age(data):
    where = ["days_b_screening_arrest>=-30", "days_b_screening_arrest<=30"]
    columns = {"groups": "race", "outcome": "is_recid", "score": "decile_score", "threshold": 5, "within": "age_cat"}
    audit = scored(data / "compas.csv", **columns, reference={"race": "Caucasian"}, where=where)
    levels = {level.name: level for level in strata(audit).levels}
    assert levels["Less than 25"].group("African-American").rates.fpr.value == 174 / 294
    assert levels["Less than 25"].group("Caucasian").rates.fpr.value == 81 / 167
    gaps = [one.comparison("African-American").criteria.predictive_equality.difference for one in levels.values()]
    assert sorted(gap.value for gap in gaps) == pytest.approx([0.107, 0.160, 0.172], abs=5e-4)
    gap = strata(audit).gaps[0]
    assert (gap.raw.value, gap.standardised.value) == pytest.approx((0.198, 0.154), abs=5e-4)
    assert gap.pattern == "remains" and not findings(audit, "reversal") and not kinds(audit)
    assert {gap.criterion for gap in strata(audit).gaps} == {"predictive_equality", "demographic_parity"}


@pytest.mark.parametrize("seed", range(5))
def test_pooled_figures_match_statsmodels(seed):
    rng = np.random.default_rng(seed)
    people = rng.integers(20, 200, (2, 6))
    hits = rng.binomial(people, rng.uniform(0.1, 0.9, (2, 6)))
    ours, theirs = mantel_haenszel(hits, people), StratifiedTable(np.stack([hits, people - hits], axis=1))
    assert ours.rate_ratio.value == pytest.approx(theirs.riskratio_pooled)
    assert (ours.odds_ratio.low, ours.odds_ratio.high) == pytest.approx(theirs.oddsratio_pooled_confint())
    assert ours.p_value == pytest.approx(theirs.test_null_odds().pvalue, abs=1e-12)
    assert ours.breslow_day == pytest.approx(theirs.test_equal_odds().statistic)


def test_one_stratum_gives_the_usual_interval_for_a_rate_ratio():
    ratio = mantel_haenszel(np.array([[30], [10]]), np.array([[100], [80]])).rate_ratio
    assert ratio.high == pytest.approx(2.4 * np.exp(1.959964 * np.sqrt(1 / 30 - 1 / 100 + 1 / 10 - 1 / 80)))


def test_a_gap_that_the_mix_explains():
    audit = audit_of({"x": {"a": (720, 900), "b": (80, 100)}, "y": {"a": (40, 200), "b": (160, 800)}})
    assert kinds(audit) == [("explained", None, "b")] and not findings(audit, "reversal")


def test_a_gap_in_one_level():
    even = {"a": (500, 1000), "b": (495, 990)}
    assert kinds(audit_of({"x": {"a": (800, 1000), "b": (200, 990)}, "y": even})) == [("concentrated", "x", "b")]
    cancelling = {"x": {"a": (700, 1000), "b": (400, 990)}, "y": {"a": (400, 1000), "b": (680, 990)}}
    assert [kind[:2] for kind in kinds(audit_of(cancelling))] == [("only_in_level", "x"), ("only_in_level", "y")]
    uneven = {"a": (700, 1000), "b": (400, 990)}
    assert not kinds(audit_of({"x": uneven, "y": uneven}))


def test_groups_that_barely_share_a_level_explain_nothing():
    audit = audit_of({"x": {"a": (800, 1000)}, "y": {"b": (100, 900)}, "z": {"a": (10, 40), "b": (30, 40)}})
    assert strata(audit).gaps[0].pattern == "unclear" and not findings(audit, "reversal")
    apart = strata(audit_of({"x": {"a": (800, 1000)}, "y": {"b": (100, 900)}}))
    assert apart.gaps[0].standardised.reason and apart.mix[0].shares == (1, None)


def test_the_widest_pair_is_standardised_too():
    middle = (3500, 5000)
    easy, hard = {"a": (1430, 1800), "b": (170, 200), "r": middle}, {"a": (90, 200), "b": (1080, 1800), "r": middle}
    audit = audit_of({"easy": easy, "hard": hard})
    assert audit.findings[0].code == "widest_pair"
    assert ("b", "a") in [(one.group, one.against) for one in findings(audit, "reversal")]


@pytest.mark.parametrize("profiles", [[], ["nyc-ll144"]])
def test_no_table_depends_on_a_hidden_cell_and_the_pooled_figures_use_every_level(profiles):
    def cells(moved):
        return {
            "county": {"a": (20, 60), "b": (moved, 5)},
            "town": {"a": (30, 70), "b": (20 - moved, 40)},
            "city": {"a": (300, 500), "b": (150, 400)},
        }

    words = {"columns": {"group": "Race", "level": "Job"}}
    one, other = (strata(audit_of(cells(moved), profiles=profiles, words=words)) for moved in (0, 4))
    assert (one.levels, one.mix) == (other.levels, other.mix)
    assert one.mix[1].shares == (400 / 445, None, None) and one.gaps[0].levels == 3


def test_people_with_no_level_cannot_be_had_by_subtraction():
    big = {"a": (300, 500), "b": (150, 400)}
    found = strata(audit_of({"x": big, "y": {"a": (30, 50), "b": (15, 40)}, None: {"a": (20, 40), "b": (1, 2)}}))
    assert found.has_missing and [level.name for level in found.levels] == ["x", "y"]
    assert found.levels[1].group("b").suppressed and found.mix[1].rest == 42 / 442


def test_a_tiny_county_is_named_and_an_id_is_not():
    big = {"a": (300, 500), "b": (150, 400)}
    county = strata(audit_of({"x": big, "y": big, "z": big, "tiny": {"a": (0, 3), "b": (0, 2)}})).levels[0]
    assert county.name == "tiny" and all(group.suppressed for group in county.groups)
    audit = audit_of({f"id-{number}": {"ab"[number % 2]: (number % 3 // 2, 1)} for number in range(300)})
    assert strata(audit).unlisted_levels == 300 and "id-1" not in audit.to_json()


def test_every_level_has_its_score_distributions():
    frame = binormal(np.random.default_rng(0), (900, 600))
    frame["level"] = np.where(frame.index % 20, "most", "few")
    attribute = scored(frame, within="level").attributes[0]
    few, most = attribute.strata[0].levels
    scores = frame.score[(frame.level == "most") & (frame.group == "b")]
    drawn = most.distributions[1].everyone
    exact = np.cumsum(np.histogram(scores, attribute.scores.bins.edges)[0])[[stop - 1 for _, stop in drawn.spans]]
    below = np.rint(np.cumsum(drawn.shares) * drawn.n)
    assert len(below) > 10 and below[-1] == len(scores) and not (below % 10).any() and np.abs(below - exact).max() <= 5
    assert few.distributions == ()


def test_amounts_reverse_too():
    rng = np.random.default_rng(1)
    b = rng.random(4000) < 0.4
    young = rng.random(4000) < np.where(b, 0.8, 0.2)
    frame = pd.DataFrame({"group": np.where(b, "b", "a"), "young": young})
    frame["price"] = rng.normal(100 + 100 * young - 10 * b, 10)
    audit = fairreport.audit(frame, groups="group", amount="price", within="young", positive_is="harm")
    means = frame.groupby(["young", "group"]).price.mean().unstack()
    expected = np.average(means.b - means.a, weights=frame.groupby("young").size())
    assert findings(audit, "reversal")[0].figures["standardised_gap"] == pytest.approx(expected)
    assert strata(audit).gaps[0].standardised.low < -10 < strata(audit).gaps[0].standardised.high
