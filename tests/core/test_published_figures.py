"""Figures from ProPublica's COMPAS analysis and from later studies of the same file."""

import pytest

import fairreport

B, W, H = "African-American", "Caucasian", "Hispanic"
FILTERED = ["days_b_screening_arrest>=-30", "days_b_screening_arrest<=30"]
COMPAS = {"groups": "race", "reference": {"race": W}, "positive_is": "harm"}


def cells(group):
    return tuple(group.confusion.model_dump().values())


def test_propublica_counts(data):
    audit = fairreport.audit(data / "compas.csv", score="decile_score", threshold=5, outcome="two_year_recid", **COMPAS)
    assert cells(audit.attribute().group(B)) == (1369, 805, 532, 990)
    assert cells(audit.attribute().group(W)) == (505, 349, 461, 1139)


def test_filtered_counts_ratios_and_verdicts(compas):
    race = compas.attribute("race")
    assert (compas.rows.read, compas.rows.used) == (7214, 6172)
    assert (cells(race.group(B)), cells(race.group(W))) == ((1188, 641, 473, 873), (414, 282, 408, 999))
    assert [round(race.group(name).rates.base_rate.value, 3) for name in (B, W)] == [0.523, 0.391]
    criteria = race.comparison(B).criteria
    for judgement, expected, verdict in [
        (criteria.demographic_parity, (1.7406, 1.6277, 1.8636), "outside"),
        (criteria.predictive_equality, (1.9232, 1.7096, 2.1671), "outside"),
        (criteria.predictive_parity, (1.0920, 1.0201, 1.1733), "within"),
    ]:
        assert (judgement.ratio.value, judgement.ratio.low, judgement.ratio.high) == pytest.approx(expected, abs=6e-5)
        assert judgement.verdict == verdict
    assert (round(criteria.equal_opportunity.ratio.value, 4), criteria.equal_opportunity.verdict) == (1.4201, "outside")
    difference = criteria.predictive_parity.difference
    assert (difference.low, difference.high) == pytest.approx((0.0126, 0.0974), abs=6e-5)
    women = compas.attribute("sex").comparison("Female").criteria.predictive_parity
    assert (round(women.ratio.value, 4), women.verdict, women.worse_off) == (0.7907, "outside", "Female")


def test_first_finding_and_recommendation(compas):
    first = compas.findings[0]
    assert (first.attribute, first.worse_off, first.criterion) == ("race", B, "predictive_equality")
    assert first.figures["affected"] == pytest.approx(641 - 1514 * 282 / 1281)
    assert (compas.recommendation.action, compas.recommendation.rule) == ("revise_model", None)


def test_the_base_rate_identity(compas):
    why = compas.attribute("race").disagreement
    assert why.ppv_ratio * why.selection_ratio / why.tpr_ratio == pytest.approx(why.base_rate_ratio.value, rel=1e-12)
    assert (why.group, why.base_rates, why.absorbed_by) == (B, "differ", "demographic_parity")


def test_cut_off_six(data):
    race = fairreport.audit(
        data / "compas.csv", score="decile_score", threshold=6, outcome="two_year_recid", where=FILTERED, **COMPAS
    ).attribute()
    assert race.overall.rates.accuracy.value == pytest.approx(0.6642903, abs=1e-7)
    rates = [round(getattr(race.group(name).rates, rate).value, 3) for rate in ("fpr", "fnr") for name in (B, W)]
    assert rates == [0.314, 0.135, 0.380, 0.607]


@pytest.mark.parametrize(("threshold", "false_positives"), [(5, [581, 266, 57]), (7, [311, 96, 31])])
def test_false_positives_on_any_recidivism(data, threshold, false_positives):
    race = fairreport.audit(
        data / "compas.csv", score="decile_score", threshold=threshold, outcome="is_recid", where=FILTERED, **COMPAS
    ).attribute("race")
    confusions = [race.group(name).confusion for name in (B, W, H)]
    assert [one.fp for one in confusions] == false_positives
    assert [one.fp + one.tn for one in confusions] == [1402, 1229, 312]


@pytest.mark.parametrize(
    ("score", "accuracy", "ratios"),
    [("score_m0", 0.6679, [2.110, 1.754, 1.113]), ("score_mu", 0.6654, [1.938, 1.665, 1.150])],
)
def test_three_criteria_with_and_without_race(data, score, accuracy, ratios):
    path = data / "compas_two_groups.csv"
    race = fairreport.audit(path, score=score, threshold=0.5, outcome="two_year_recid", **COMPAS).attribute()
    criteria = race.comparison(B).criteria
    assert round(race.overall.rates.accuracy.value, 4) == accuracy
    three = (criteria.demographic_parity, criteria.equal_opportunity, criteria.predictive_parity)
    assert [round(one.ratio.value, 3) for one in three] == ratios
