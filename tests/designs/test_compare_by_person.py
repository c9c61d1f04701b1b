"""Comparisons that miss no group, and that test person by person. The people are simulated."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from designs_support import policies, refit
from statsmodels.stats.contingency_tables import mcnemar
from support import from_selections, text_in

import fairreport
from fairreport.analysis.compare.following import Place
from fairreport.analysis.compare.pairing import Pairing
from fairreport.analysis.compare.table import studies_of
from fairreport.errors import InputError
from fairreport.render.report import ComparisonReport
from fairreport.results.comparison import ModelComparison
from fairreport.results.tables import FIELD_OF
from fairreport.stats import paired


def applicants(n, seed=0):
    rng = np.random.default_rng(seed)
    race, merit = rng.choice(["White", "Black", "Asian"], n, p=[0.5, 0.3, 0.2]), rng.normal(size=n)
    people = pd.DataFrame(
        {"race": race, "sex": rng.choice(["Men", "Women"], n), "branch": rng.integers(n // 8, size=n)}
    )
    return people.assign(
        repaid=(merit + rng.normal(size=n) > -0.8) * 1,
        weight=rng.lognormal(0, 0.5, n),
        cost=100 + 10 * merit + rng.normal(0, 5, n),
        old=merit - 0.7 * (race == "Black"),
        nudged=merit - 0.62 * (race == "Black"),
        traded=merit - 0.9 * (race == "Asian"),
        noisy=merit + rng.normal(0, 0.3, n),
        fair=merit,
        strict=merit - 0.9,
    )


def decided(people):
    models = people.columns[list(people).index("old") :]
    return people.assign(**{name: (people[name] >= -0.85) * 1 for name in models})


SCORES = applicants(6000)
PEOPLE = decided(SCORES)


def audits(*columns, data=PEOPLE, role="decision", **settings):
    usual = {"groups": ["race"], "positive_is": "benefit", "outcome": "repaid" if "repaid" in data else None}
    return {name: fairreport.audit(data, **usual | settings | {role: name}) for name in columns}


def told(comparison):
    return " ".join(" ".join(ComparisonReport(comparison).summary()).split())


def change(comparison, model, measure, group=None, basis="overall"):
    own = (one for one in comparison.model(model).changes if one.basis == basis and one.reference in (None, "White"))
    return next(one for one in own if (one.measure, one.group) == (measure, group))


@pytest.fixture(scope="module")
def rivals():
    return audits("old", "nudged", "traded", "noisy", "fair", "strict", groups=["race", "sex"])


def compared(rivals, *names, **keywords):
    return fairreport.compare({name: rivals[name] for name in names}, **keywords)


def test_mending_one_gap_at_a_third_groups_cost_is_on_page_one(rivals):
    found = compared(rivals, "old", "traded")
    assert change(found, "traded", "equal_opportunity", "Black").direction == "better"
    assert change(found, "traded", "equal_opportunity", "Asian").direction == "worse"
    assert "Asian people were selected less often than White people" in told(found)
    assert "That is outside the limit, and under old it was within." in told(found)
    page = text_in(found)
    assert "No model is shown to be within the limit for every group" in page and "now outside the limit" in page
    assert ModelComparison.model_validate_json(found.to_json()) == found


def test_a_verdict_stands_beside_its_own_figures(rivals):
    line = next(
        one for one in ComparisonReport(compared(rivals, "old", "fair", attribute="sex")).summary() if "old:" in one
    )
    assert "within the limit" in line and "over all groups, outside the limit by race" in line


def test_harm_to_an_intersection_alone_is_named():
    people = SCORES.assign(race=SCORES.race.replace("Asian", "Black"))
    people["crossed"] = people.fair + np.where((people.race == "Black") == (people.sex == "Men"), -0.5, 0.5)
    found = fairreport.compare(audits("fair", "crossed", data=decided(people), groups=["race", "sex"]))
    assert found.model("crossed").verdicts == {"race": "within", "sex": "within", "race × sex": "outside"}
    assert {one.attribute for one in found.model("crossed").changes if one.direction == "worse"} >= {"race × sex"}
    assert "That is outside the limit, and under fair it was" in told(found)


def test_it_says_when_every_group_loses(rivals):
    found = compared(rivals, "old", "strict", "traded")
    assert [one.every_group for one in found.models] == [None, "loses", None]
    assert "Every group loses under strict" in told(found)
    assert compared(rivals, "strict", "fair").model("fair").every_group == "gains"


@pytest.mark.parametrize("absent", ["row", "score"])
def test_one_missing_person_leaves_them_rivals_and_is_not_given_away(rivals, absent):
    people = PEOPLE[1:] if absent == "row" else PEOPLE.assign(fair=PEOPLE.fair.mask(PEOPLE.index == 0))
    both = {"old": rivals["old"]} | audits("fair", data=people, groups=["race", "sex"])
    found = fairreport.compare(both, data=people if absent == "score" else None)
    assert (found.relation, found.recommends) == ("rivals", "fair")
    assert [shift.gain for shifts in found.model("fair").shifts.values() for shift in shifts] == [None] * 5


def test_another_sample_of_nearly_the_same_size_is_no_rival(rivals):
    other = audits("fair", data=decided(applicants(5990, seed=1)), groups=["race", "sex"])
    assert fairreport.compare({"old": rivals["old"]} | other).relation == "different_data"


def test_accuracy_is_tested_by_mcnemar_and_a_sure_lead_is_not_put_down_to_chance(rivals):
    right = [PEOPLE[name] == PEOPLE.repaid for name in ("fair", "noisy")]
    expected = mcnemar(pd.crosstab(*right), exact=True).pvalue
    pairing = Pairing(studies_of({name: rivals[name] for name in ("fair", "noisy")}, PEOPLE))
    assert pairing.performance("fair", "noisy", "race").p_value == pytest.approx(expected)
    found = compared(rivals, "fair", "noisy", data=PEOPLE)
    accuracy = change(found, "noisy", "accuracy")
    assert expected < accuracy.p_value < 0.05 and accuracy.direction == "worse" and not found.recommendation.as_good
    assert accuracy.difference.value == pytest.approx(accuracy.after - accuracy.before)
    assert change(compared(rivals, "fair", "noisy"), "noisy", "accuracy").direction == "unclear"


def test_the_rows_show_a_small_change_and_count_who_gains(rivals):
    found, without = (compared(rivals, "old", "nudged", data=data) for data in (pl.from_pandas(PEOPLE[::-1]), None))
    said = [change(one, "nudged", "equal_opportunity", "Black").direction for one in (found, without)]
    assert said == ["better", "unclear"]
    gained = (PEOPLE.nudged > PEOPLE.old).groupby(PEOPLE.sex).sum()
    groups = found.table("groups").query("attribute == 'sex'").set_index("group")
    assert (groups.gain.to_dict(), groups.lose.sum()) == (gained.to_dict(), 0)
    assert found.table().loc["old", "accuracy"] == found.model("old").performance.value
    assert len(found.table("changes")) == len(found.model("nudged").changes)
    assert found.table("widest").query("attribute == 'race'").verdict.tolist() == ["outside"] * 2


def test_a_table_of_counts_gives_what_its_rows_would():
    rows = PEOPLE[["race", "repaid", "old", "noisy"]]
    counts = rows.value_counts().reset_index()
    one, other = (
        fairreport.compare(audits("old", "noisy", data=data, count=count), data=data)
        for data, count in ((rows, None), (counts, "count"))
    )
    for kind in ("changes", "groups"):
        pd.testing.assert_frame_equal(one.table(kind), other.table(kind))


PRICES = PEOPLE.assign(old=100 + 10 * SCORES.old, noisy=100 + 10 * SCORES.noisy)
PARTLY_KNOWN = PEOPLE.assign(repaid=PEOPLE.repaid.mask((PEOPLE.old == 0) & (PEOPLE.index % 3 == 0)))


@pytest.mark.parametrize(
    "settings",
    [
        {"data": PARTLY_KNOWN, "weight": "weight", "cluster": "branch", "positive_is": "harm"},
        {"data": PRICES, "role": "amount", "outcome": "cost", "exposure": "weight"},
        {"data": SCORES[:2000], "role": "score"},
        {"data": SCORES[:2000], "role": "score", "threshold": "top:70%"},
    ],
    ids=["sampled decisions", "amounts", "risks", "scores"],
)
def test_the_figures_that_are_tested_are_the_audits_own(settings):
    both = audits("old", "noisy", **settings)
    pairing, checked = Pairing(studies_of(both, settings["data"])), 0
    for criterion, gap in both["old"].attribute("race").comparison("Black").criteria:
        for scale, field in FIELD_OF.items():
            if (stored := getattr(gap, field)) and stored.value is not None:
                figure = pairing.scored("old").gap(Place("race", "Black", "White", criterion), scale)
                ends = np.array([stored.value, stored.low, stored.high])
                value, low, high = np.log(ends) if scale in ("ratio", "complement") else ends
                nothing = paired.Figure(0, figure.pulls * 0)
                alone = paired.change(nothing, figure, pairing.cluster, pairing.people)
                assert (alone.value, alone.high - alone.low) == (
                    pytest.approx(value, rel=0.01),
                    pytest.approx(high - low, rel=0.12),
                )
                checked += 1
    assert checked >= 2
    performance = fairreport.compare(both, data=settings["data"]).model("noisy").changes[0]
    assert performance.attribute or performance.difference.value == pytest.approx(
        performance.after - performance.before
    )


def test_repeating_each_person_makes_no_change_surer_if_they_are_clustered():
    once = PEOPLE[:1500].assign(person=range(1500))
    p_values = [
        Pairing(studies_of(audits("old", "nudged", data=data, cluster=cluster), data)).widening(
            "old", "nudged", Place("race", "Black", "White", "demographic_parity"), "ratio"
        )
        for data, cluster in ((once, None), (pd.concat([once] * 4), "person"))
    ]
    assert p_values[0] == pytest.approx(p_values[1], rel=1e-3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (PEOPLE[1:], "not the table that the audit 'old' read"),
        (PEOPLE.assign(fair=1 - PEOPLE.fair), "not the table that the audit 'fair' read"),
        (PEOPLE.drop(columns="fair"), "could not be read as the audit 'fair' read it"),
    ],
)
def test_a_table_that_is_not_theirs_is_refused(rivals, data, message):
    with pytest.raises(InputError, match=message):
        compared(rivals, "old", "fair", data=data)


def test_other_weights_or_clusters_are_refused():
    few = PEOPLE[:800]
    both = audits("old", "fair", data=few, weight="weight")
    with pytest.raises(InputError, match="not the table"):
        fairreport.compare(both, data=few.assign(weight=few.weight**2))
    with pytest.raises(InputError, match="which rows belong together"):
        fairreport.compare(both | audits("fair", data=few, cluster="branch"), data=few)


def test_a_step_is_held_to_the_strictest_limit_and_its_change_is_told():
    stages, ranks = ["Applied", "Screened", "Hired"], np.arange(4000) % 100
    people = pd.DataFrame({"race": np.repeat(["White", "Black"], 2000)})
    people["old"] = np.select([ranks < 30, ranks < 60], stages[:0:-1], "Applied")
    people["new"] = people.old.mask((people.race == "Black") & (people.old == "Screened") & (ranks >= 40), "Applied")
    settings = {"data": people, "stages": stages, "reference": {"race": "White"}}
    both = audits("old", **settings) | audits("new", min_ratio=0.5, max_gap=0.4, **settings)
    found = fairreport.compare(both, data=people)
    assert (both["new"].verdict, found.model("new").verdict) == ("within", "outside")
    assert change(found, "new", "demographic_parity", "Black").direction == "same"
    step = change(found, "new", "demographic_parity", "Black", "step")
    assert (step.direction, step.part, step.paired) == ("worse", "Screened", True)
    assert "Black people went on to “Screened” less often than White people: 40 against 60 in 100" in told(found)
    unstaged = audits("hired", data=people.assign(hired=people.new == "Hired"))
    assert fairreport.compare(audits("new", **settings) | unstaged).recommendation.ground == "unlike_parts"


def test_a_gap_that_only_the_controls_show_is_followed():
    people = SCORES.assign(income=SCORES.noisy + 0.6 * (SCORES.race == "Asian"))
    people = people.assign(
        old=people.fair + 0.5 * (people.race == "Asian"), new=people.fair - 0.1 * (people.race == "Asian")
    )
    people = people.assign(old=people.old > -0.85, new=people.new > -0.85)
    found = fairreport.compare(audits("old", "new", data=people, outcome=None, controls=["income"]), data=people)
    adjusted = change(found, "new", "demographic_parity", "Asian", "controls")
    assert (adjusted.direction, adjusted.paired) == ("worse", False)
    assert "Under new, among people who are alike in income, Asian people were selected less often" in told(found)


def test_a_period_with_only_an_end_is_named_by_it():
    dated = [from_selections({"A": (50, 99), "B": (50, 99)}, model={"data_to": f"{y}-12-31"}) for y in (2025, 2026)]
    assert "the audit of 2026-12-31, the latest" in told(fairreport.compare(dated))


def test_every_design_but_the_baseline_has_its_gains_and_losses():
    found = refit(policies(600), "amount", learners={"glm": "glm", "other": "glm"})
    against = {one.model: one.against for one in found.designs.redistribution}
    assert set(against) == {one.name for one in found.models} - {"glm/MU"}
    assert (against["other/MU"], against["other/MC"]) == ("glm/MU", "other/MU")


@pytest.mark.parametrize(("month", "verdict"), [("2026-03", "outside"), ("2026-01", "within")])
def test_the_latest_period_is_held_to_the_strictest_limit_and_its_change_is_told(month, verdict):
    people = PEOPLE.assign(month=np.resize(["2026-01-15", "2026-02-15", "2026-03-15"], len(PEOPLE)))
    people["new"] = people.fair.mask(people.month.str.startswith(month), people.old)
    settings = {"data": people, "period": "month", "every": "month", "outcome": None, "max_gap": 0.15}
    both = audits("fair", **settings) | audits("new", **settings | {"min_ratio": 0.5, "max_gap": 0.4})
    found = fairreport.compare(both, data=people)
    assert (both["new"].verdict, found.model("new").verdict) == ("within", verdict)
    assert audits("new", **settings)["new"].verdict == verdict
    latest = change(found, "new", "demographic_parity", "Black", "period")
    assert (latest.part, latest.paired, latest.direction) == (
        "2026-03",
        True,
        "worse" if month == latest.part else "same",
    )
    assert ("Under new, in March 2026, the latest period, Black people" in told(found)) == (verdict == "outside")
    undated = audits("fair", outcome=None)
    assert fairreport.compare(undated | {"new": both["new"]}).recommends != "fair"


def test_a_clustered_gap_keeps_its_interval_at_another_limit():
    both = audits("fair", cluster="branch") | audits("old", cluster="branch", max_gap=0.3)
    stored = both["old"].attribute("race").comparison("Black").criteria.equal_opportunity
    assert fairreport.compare(both).model("old").gaps["equal_opportunity"].difference == stored.difference


def test_a_group_that_a_period_hides_is_not_passed_at_a_stricter_limit():
    cells = [("January", "D", 3000, 2100), ("March", "D", 4, 3), ("March", "B", 500, 350)]
    cells += [(month, race, 3000, 2100) for month, race in (("January", "A"), ("January", "B"), ("March", "A"))]
    cells += [("January", "C", 3000, 2100), ("March", "C", 3000, 1700)]
    counts = pd.DataFrame(cells, columns=["month", "race", "n", "hired"])
    counts["month"] = counts.month.map({"January": "2026-01-01", "March": "2026-03-01"})
    counts = pd.concat([counts.assign(sex=sex) for sex in ("Men", "Women")])
    settings = {"data": counts, "role": "positives", "count": "n", "period": "month", "every": "month"}
    settings["groups"] = ["race", "sex"]
    strict, lax = (audits("hired", **settings | limit)["hired"] for limit in ({}, {"min_ratio": 0.5, "max_gap": 0.4}))
    assert lax.latest_period.attribute("race").group("C").suppressed
    assert (strict.verdict, lax.verdict) == ("outside", "within")
    assert fairreport.compare({"strict": strict, "lax": lax}).model("lax").verdict == "inconclusive"
