"""Figures that are no plain totals, but that could once be solved for a few people. All the data is simulated."""

import numpy as np
import pandas as pd
import pytest
from reader_of_reports import exposed, rows_of
from sklearn.metrics import roc_auc_score
from support import from_selections, text_in

import fairreport
from fairreport.render.report import report_of

PAY = {"amount": "pay", "positive_is": "benefit"}


@pytest.mark.parametrize("odd", [1, 3, 9])
@pytest.mark.parametrize("seed", range(2))
def test_people_who_stand_out_only_in_a_mix_of_probabilities_are_not_given_away(odd, seed):
    """For all but a few people, B is twice as likely as A. So twice A's total, less B's, is theirs."""
    random = np.random.default_rng(seed)
    a = random.uniform(0.02, 0.3, 1500)
    b = 2 * a - 0.2 * (np.arange(1500) < odd)
    a[:odd], b[:odd] = 0.2, 0.2
    frame = pd.DataFrame({"a": a, "b": b, "c": 1 - a - b, "pay": random.normal(50_000, 9000, 1500)})
    audit = fairreport.audit(frame, groups="race", probabilities={"race": {"A": "a", "B": "b", "C": "c"}}, **PAY)
    first, second, _ = (row.mean_amount.value * row.amounts.exposure for row in audit.attribute().groups)
    assert 2 * first - second == pytest.approx(0, abs=1e-3)


def weighted_staff(seed=0):
    """The first person, a woman of race Z in the small office, has most of the weight of both those cells."""
    random = np.random.default_rng(seed)
    shares = {"sex": {"F": 0.5, "M": 0.5}, "race": {"X": 0.47, "Y": 0.47, "Z": 0.06}}
    shares["office"] = {"large": 0.89, "next": 0.06, "small": 0.05}
    frame = pd.DataFrame({name: random.choice(list(own), 700, p=list(own.values())) for name, own in shares.items()})
    frame = frame.assign(pay=random.normal(50_000, 9000, 700), weight=random.uniform(0.5, 1.5, 700))
    frame.loc[frame.race.eq("Z") & frame.sex.eq("M"), "weight"] *= 15
    frame.loc[0] = "F", "Z", "small", 123_456.0, 200.0
    return frame


@pytest.mark.parametrize("tables", [{"groups": ["sex", "race"]}, {"groups": "sex", "within": "office"}])
@pytest.mark.parametrize("seed", range(3))
def test_no_cell_and_no_remainder_is_mostly_one_heavy_person(tables, seed):
    frame = weighted_staff(seed)
    audit = fairreport.audit(frame, weight="weight", **tables, **PAY)
    shown = [mask for _, mask in rows_of(audit, frame)]
    assert exposed(shown) is None and len(shown) > 4
    women = [mask for mask in shown if (frame.sex[mask] == "F").all() and mask.sum() < (frame.sex == "F").sum()]
    rest = (frame.sex == "F") & ~np.any(women, axis=0)
    for mask in (mask for mask in (*shown, rest) if mask[0]):
        assert frame.weight[0] <= frame.weight[mask].sum() / 2


def test_a_cell_is_not_mostly_one_persons_many_rows():
    frame = weighted_staff().drop(columns="weight").rename_axis("person").reset_index()
    frame = pd.concat([frame, *[frame[:1]] * 150], ignore_index=True)
    audit = fairreport.audit(frame, groups="sex", within="office", id="person", repeats="keep", **PAY)
    assert [level.group("F").suppressed for level in audit.attribute().strata[0].levels] == [True] * 3


def test_the_smaller_groups_together_are_not_one_heavy_person():
    frame = weighted_staff()
    frame.loc[:11, "sex"], frame.loc[1:11, "weight"] = ["U", "V"] * 6, 1.0
    with pytest.raises(fairreport.FairReportError, match="makes up 95% of the smaller groups in 'sex'"):
        fairreport.audit(frame, groups="sex", weight="weight", **PAY)


def hiring(levels, **settings):
    """`levels` maps a job to the women hired and assessed, then the men."""
    rows = [
        (job, sex, hired, people)
        for job, (a, women, c, men) in levels.items()
        for sex, hired, people in [("F", 1, a), ("F", 0, women - a), ("M", 1, c), ("M", 0, men - c)]
    ]
    frame = pd.DataFrame(rows, columns=["job", "sex", "hired", "n"])
    return fairreport.audit(
        frame, groups="sex", within="job", decision="hired", count="n", positive_is="benefit", **settings
    )


def published(audit):
    return audit.model_dump(exclude={"provenance"})


@pytest.mark.parametrize(
    ("cover", "tiny"),
    [((12, 30, 25, 50), (2, 3)), ((12, 30, 25, 50), (4, 1)), ((12, 30, 0, 0), (2, 0)), ((12, 30, 25, 50), (3, 40))],
)
def test_a_tiny_levels_decisions_cannot_be_solved_for(cover, tiny):
    """The reader knows every level's size, and tries each count that agrees with the totals. All must fit."""
    (a, women, c, men), found = cover, []
    for hired in range(tiny[0] + 1):
        rare = (hired, tiny[0], tiny[1] // 2, tiny[1])
        audit = hiring({"big": (50, 200, 160, 310), "other": (a - hired, women, c, men), "rare": rare})
        assert audit.attribute().strata[0].gaps[0].mantel_haenszel.z is not None
        found.append(published(audit))
    assert all(one == found[0] for one in found)


@pytest.mark.parametrize("controls", [[], ["job"]])
def test_levels_that_cannot_be_joined_keep_their_verdict_and_lose_their_figures(controls):
    """Most of the rare job's nine women were hired, and a rounded figure would say how many."""

    def audited(hired):
        levels = {"big": (20, 100, 60, 100), "other": (12 - hired, 30, 3, 30), "rare": (hired, 9, 88, 90)}
        return hiring(levels, controls=controls)

    one, other = audited(8), audited(9)
    gap = one.attribute().strata[0].gaps[0]
    assert differences(published(one), published(other)) == set()
    assert (gap.value, gap.judgement.verdict, gap.judgement.worse_off) == (None, "outside", "F")
    assert "the gap is withheld, to protect a few people" in text_in(one)


def test_a_withheld_adjusted_gap_still_explains_the_raw_one():
    levels = {"a": (700, 1000, 2100, 3000), "b": (900, 3000, 300, 1000), "c": (9, 20, 9, 20), "rare": (1, 2, 2, 3)}
    audit = hiring(levels, controls="job")
    assert audit.attribute().adjusted[0].value is None and audit.recommendation.ground == "explained_by_controls"
    assert "is withheld, to protect a few people. Its result: ● Within the limit" in text_in(audit)


def test_a_dozen_lone_people_cannot_be_solved_for():
    def audited(hired):
        rare = {f"job {n}": (int(n in hired), 1, 5 + n // 2, 20 + n) for n in range(12)}
        return published(hiring(rare | {"big": (100, 200, 160, 310)}))

    assert differences(audited({0, 2, 3, 7, 8}), audited({1, 4, 5, 9, 11})) == set()


def test_people_who_are_set_aside_are_in_no_figure_with_the_mix_held_equal():
    def audited(hired):
        cells = {("W", sex, job): (50, 100) for sex in "FM" for job in "ab"}
        cells |= {("B", sex, job): (3, 15) for sex in "FM" for job in "ab"} | {("B", None, "a"): (hired, 9)}
        frame = pd.DataFrame([(*key, *own) for key, own in cells.items()], columns=["race", "sex", "job", "hired", "n"])
        settings = {"within": "job", "positives": "hired", "count": "n", "positive_is": "benefit"}
        return fairreport.audit(frame, groups=["race", "sex"], **settings).attribute("race").strata

    assert audited(6) == audited(7)


def test_hidden_people_leave_no_trace_where_the_verdict_is_the_same():
    """Without them the gap is real but too near the limit. With them, it can be chance."""

    def audited(selected):
        cells = {("W", "M"): (500, 1000), ("W", "F"): (500, 1000), ("B", "M"): (43, 100), ("B", "F"): (38, 100)}
        return published(from_selections(cells | {("B", None): (selected, 9)}))

    assert differences(audited(4), audited(9)) == set()


@pytest.mark.parametrize("staged", [{}, {"stages": ["no", "met", "yes"]}])
def test_no_file_says_which_few_people_fared_worse(staged):
    def audited(worse, each):
        rows = [("big", sex, stage, 1000) for sex in "FM" for stage in ("no", "met", "yes")]
        for job in "ab":
            rows += [(job, sex, "no" if sex == worse else "yes", each) for sex in "FM"]
        # The totals are the same whoever is worse off.
        rows += [("other", sex, "yes" if sex == worse else "no", 2 * each) for sex in "FM"]
        rows += [("other", sex, stage, 200) for sex in "FM" for stage in ("no", "met", "yes")]
        frame = pd.DataFrame(rows, columns=["job", "sex", "stage", "n"])
        frame["stage"] = frame.stage if staged else frame.stage == "yes"
        settings = {"decision": "stage", "count": "n", "positive_is": "benefit"}
        return fairreport.audit(frame, groups="sex", within="job", **settings, **staged)

    women, men = audited("F", 4), audited("M", 4)
    assert women.recommendation.ground == "gap_in_a_stratum" and published(women) == published(men)
    said = " ".join(report_of(women).summary())
    assert "differently" in said and "worse" not in said
    assert {one.worse_off for one in audited("M", 5).findings} == {"M"}


def deciles(people=300, seed=0):
    """The first person is the only one of group B with a 10. The second has a 9, and is otherwise like them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"group": ["A"] * 600 + ["B"] * people, "sex": random.choice(["F", "M"], 600 + people)})
    frame["score"] = random.permutation(600 + people) % np.where(frame.group == "A", 10, 9) + 1
    frame["outcome"] = (random.random(len(frame)) < frame.score / 12) * 1
    two = pd.DataFrame({"group": "B", "sex": "F", "score": [10, 9], "outcome": [1, 0]})
    return pd.concat([two, frame], ignore_index=True).assign(weight=lambda rows: 1 + (rows.sex == "M"))


def differences(one, other, path=""):
    """The fields in which two stored audits differ by more than the error of adding up."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {own for key in one | other for own in differences(one.get(key), other.get(key), f"{path}.{key}")}
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return {own for pair in zip(one, other, strict=True) for own in differences(*pair, path)}
    return (
        set()
        if one == other or (isinstance(one, float) and other and one == pytest.approx(other, rel=1e-11))
        else {path}
    )


@pytest.mark.parametrize(
    ("people", "scale", "settings"),
    [
        (300, 1, {}),
        (150, 1, {}),
        (300, 0.1, {}),
        (300, 1, {"groups": ["group", "sex"]}),
        (300, 1, {"weight": "weight"}),
    ],
)
def test_the_outcome_of_the_only_holder_of_a_coarse_score_is_in_no_figure(people, scale, settings):
    """They trade outcomes with someone in the same step of the curves, and nothing may change."""
    frame = deciles(people).assign(score=lambda rows: (rows.score * scale).round(1))
    usual = {"groups": "group", "score": "score", "threshold": 5 * scale, "outcome": "outcome", "positive_is": "harm"}
    one = fairreport.audit(frame, **usual | settings)
    frame.loc[:1, "outcome"] = 0, 1
    assert differences(published(one), published(fairreport.audit(frame, **usual | settings))) == set()
    own = frame[frame.group == "B"]
    ranks, yes = own.score.rank()[own.outcome == 1], own.outcome.sum()
    auc = (ranks.mean() - (yes + 1) / 2) / (len(own) - yes)
    stored = one.attribute("group").group("B").auc
    assert stored.value == pytest.approx(auc, abs=(stored.high - stored.low) / 8)


def swapped(frame, **settings):
    """The audit, and the fields that change when the first two people trade outcomes."""
    settings = {"groups": "group", "score": "score", "outcome": "outcome", "positive_is": "harm"} | settings
    one = fairreport.audit(frame, **settings)
    other = fairreport.audit(frame.assign(outcome=[0, 1, *frame.outcome[2:]]), **settings)
    return one, differences(published(one), published(other))


@pytest.mark.parametrize(("people", "scale"), [(29, 1), (55, 0.1)])
def test_a_group_too_small_for_narrow_steps_has_no_auc(people, scale):
    frame = deciles(people).assign(score=lambda rows: (rows.score * scale).round(1))
    audit, changed = swapped(frame, threshold=5 * scale)
    table, others = audit.attribute(), frame[frame.group == "A"]
    assert changed == set() and table.group("B").auc.reason == table.comparison("B").abroca.reason == "rare_scores"
    assert table.group("A").auc.value == pytest.approx(roc_auc_score(others.outcome, others.score))
    assert table.overall.auc.value == pytest.approx(roc_auc_score(frame.outcome, frame.score), abs=0.005)


def test_a_small_groups_reversed_ranking_is_still_a_finding():
    frame = deciles(40)
    frame.loc[frame.group == "B", "outcome"] = (frame.score < 5) * 1
    audit = swapped(frame, threshold=5)[0]
    assert next(one for one in audit.findings if one.code == "abroca").figures["against_auc"] in (0.7, 0.8)
    assert "The AUC is withheld for B" in text_in(audit)


@pytest.mark.parametrize(
    ("people", "scale", "settings"),
    [
        (300, 0.1, {}),
        (200, 1, {}),
        (29, 1, {}),
        (300, 0.1, {"groups": ["group", "sex"]}),
        (300, 1, {"weight": "weight"}),
        (300, 0.1, {"within": "sex"}),
        (300, 0.1, {"groups": ["group", "sex"], "period": "year"}),
    ],
)
def test_with_no_threshold_their_outcome_is_in_no_error_or_expected_rate(people, scale, settings):
    frame = deciles(people).assign(score=lambda rows: (rows.score * scale).round(1))
    audit, changed = swapped(frame.assign(year=2025 + (frame.sex == "M")), **settings)
    assert changed == set()
    weight = frame.weight if "weight" in settings else frame.weight * 0 + 1
    pooled = (frame.outcome * weight).groupby(frame.score).transform("sum") / weight.groupby(frame.score).transform(
        "sum"
    )
    expected = np.average(pooled if scale == 1 else frame.score, weights=weight * (frame.group == "B"))
    stored = audit.attribute("group").group("B").mean_amount.value
    assert stored == pytest.approx(expected, abs=0.002 if scale == 1 else 1e-12)


def test_many_hidden_levels_leave_no_fraction_to_decode():
    """The exact number expected is a sum of each level's hires over its size, which different sizes keep apart."""
    levels = {f"job {men}{site}": (1, 2, men // 2, men) for men in range(1, 10) for site in "abc"}
    expected = hiring(levels).attribute().strata[0].gaps[0].mantel_haenszel.expected
    assert expected == round(sum(2 * (a + c) / (2 + men) for a, _, c, men in levels.values()), 2)
