"""Funnels and tiers: each step is the plain audit of those who got that far."""

import math
from itertools import pairwise

import funnels
import numpy as np
import pandas as pd
import pytest
from funnels import SETTINGS, STAGES, applicants
from support import page_one, run, text_in

import fairreport


def selection(table, group):
    return table.comparison(group).criteria.demographic_parity


def counted(stopped, stages=("Applied", "Tested", "Hired"), settings=None, **more):
    """`stopped` maps a group, or a group and a job, to the people whose furthest stage each is."""
    rows = [
        (*np.atleast_1d(key), stage, people)
        for key, counts in stopped.items()
        for stage, people in zip(stages, counts, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=[*["group", "job"][: len(rows[0]) - 2], "stage", "n"])
    given = {"groups": "group", "reference": {"group": "A"}, "count": "n", "stages": list(stages)}
    return fairreport.audit(frame, **SETTINGS | given | more | (settings or {}))


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_ratios_multiply_to_the_whole(seed):
    random = np.random.default_rng(seed)
    frame = applicants(3000, seed, tuple(random.uniform(0.6, 1.3, 4))).assign(weight=random.lognormal(0, 0.5, 3000))
    audit = fairreport.audit(frame, groups=["sex", "race"], weight="weight" if seed % 2 else None, **SETTINGS)
    for whole in audit.attributes:
        for group in (one.group for one in whole.comparisons):
            steps = [selection(stage.attribute(whole.name), group).ratio.value for stage in audit.stages]
            if None not in steps:
                reached = [selection(audit.reaching(stage, whole.name), group).ratio.value for stage in audit.stages]
                assert reached == pytest.approx(np.cumprod(steps).tolist())
                assert math.prod(steps) == pytest.approx(selection(whole, group).ratio.value)
            assert None not in steps or not whole.single


@pytest.mark.parametrize("settings", [{}, {"cluster": "site"}])
def test_a_step_has_the_figures_of_a_plain_audit_of_those_who_got_there(settings):
    frame = applicants(4000, 1, (1, 0.6, 1, 1)).assign(site=np.arange(4000) % 40)
    settings = settings | {"groups": "sex", "within": "job", "reference": {"sex": "Men"}}
    audit, place = fairreport.audit(frame, **settings, **SETTINGS), frame.stage.map(STAGES.index)
    assert [stage.name for stage in audit.stages] == STAGES[1:]
    for stage, (after, to) in zip(audit.stages, pairwise(range(5)), strict=True):
        there = frame[place >= after].assign(on=place >= to)
        plain = fairreport.audit(there, decision="on", positive_is="benefit", **settings).attribute()
        ours = stage.attribute("sex")
        assert ours.groups == plain.groups
        assert selection(ours, "Women").ratio == selection(plain, "Women").ratio
        assert ours.strata[0].gaps[0].standardised == plain.strata[0].gaps[0].standardised
    assert [stage.verdict for stage in audit.stages][1] == "outside"


def test_page_one_names_the_step_where_the_gap_opens():
    audit = fairreport.audit(applicants(8000, 0, (1, 0.6, 1, 1)), groups=["sex", "race"], **SETTINGS)
    text = page_one(audit)
    assert "The gap opens mainly at the step from “Screened” to “Interviewed”." in text
    assert "Start with the step from “Screened” to “Interviewed”" in text
    assert [one.figures["stage"] for one in audit.findings if one.code == "stage_gap"] == ["Interviewed"]
    assert "One step is outside the limit: the step to “Interviewed”" in text_in(audit)
    steps = audit.table("sex", kind="stages").query("group == 'Women' and after == 'Screened'")
    assert steps.verdict.tolist() == ["outside"]


def test_a_gap_that_no_one_step_shows_names_none_to_start_with():
    stages = [f"S{place}" for place in range(5)]
    text = page_one(counted({"A": (200, 160, 128, 102, 410), "B": (240, 182, 139, 105, 334)}, stages))
    assert "No one step clearly accounts for the gap" in text and "Start with" not in text


def test_a_later_step_does_not_make_up_for_an_earlier_one():
    audit = counted({"A": (2000, 6000, 2000), "B": (6000, 2000, 2000)})
    assert selection(audit.attribute(), "B").verdict == "within"
    assert (audit.verdict, audit.recommendation.action) == ("outside", "revise_model")
    text = page_one(audit)
    assert "From start to end, their gap is within the limit" in text and "40 against 80 in 100" in text


def test_an_all_clear_needs_every_step():
    assert counted({"A": (5000, 2500, 2500), "B": (5000, 2500, 2500)}).recommendation.action == "keep"
    audit = counted({"A": (1500, 500, 500), "B": (1500, 500, 500)}, max_gap=0.03)
    assert selection(audit.attribute(), "B").verdict == "within"
    assert (audit.verdict, audit.recommendation.action) == ("inconclusive", "collect_more_data")
    assert "At the step from “Tested” to “Hired”, there are too few" in page_one(audit)


def test_a_middle_tier_is_judged_among_everyone():
    tiers = ("Low", "Fair", "Good", "Top")
    audit = counted({"A": (7000, 1000, 1000, 1000), "B": (7440, 1100, 610, 850)}, tiers)
    (found,) = (one for one in audit.findings if one.is_outside)
    assert (found.figures["stage"], found.figures["after"], found.figures["value"]) == ("Good", None, 0.146)
    assert audit.verdict == "outside" and "reached “Good” less often" in page_one(audit)


def test_a_step_gap_that_the_mix_of_jobs_makes_is_only_reviewed():
    stopped = {("A", "easy"): (180, 360, 360), ("A", "hard"): (80, 10, 10)}
    stopped |= {("B", "easy"): (12, 44, 44), ("B", "hard"): (660, 120, 120)}
    audit = counted(stopped, within="job")
    assert audit.recommendation.action == "review"
    assert [one.figures["mixed_by"] for one in audit.findings if one.code == "stage_gap"] == ["job"]


def test_a_stage_at_which_nobody_stopped_is_a_result():
    assert "Everyone went on from “Tested” to “Hired”." in text_in(counted({"A": (50, 0, 50), "B": (60, 0, 40)}))


def test_a_group_that_nobody_passed_has_no_later_step():
    audit = counted({"A": (50, 25, 25), "B": (90, 0, 0)})
    assert audit.stages[1].verdict == "not_assessable"
    assert "mainly at the step from “Applied” to “Tested”" in page_one(audit)


@pytest.mark.parametrize("seed", range(4))
def test_a_stage_shows_no_row_that_the_whole_hides(seed):
    random, frame = np.random.default_rng(seed), applicants(500, seed)
    frame["race"] = frame.race.mask(random.random(500) < 0.04, random.choice(["P", "Q", "R", None], 500))
    frame["job"] = frame.job.mask(random.random(500) < 0.05, "Rare")
    audit = fairreport.audit(frame, groups=["sex", "race"], within="job", **SETTINGS)

    def shown(attribute):
        tables = [attribute, *(level for strata in attribute.strata for level in strata.tables)]
        return {(table.name, row.name) for table in tables for row in table.groups if row.n}

    tables = [one for stage in audit.stages for one in (*stage.attributes, *stage.among_everyone)]
    assert all(shown(one) <= shown(audit.attribute(one.name)) for one in tables)
    assert all(row.n >= 10 for one in tables for row in one.rows if row.n)
    assert "Stage by stage" in text_in(audit)


def test_a_log_of_events_gives_each_persons_furthest_stage(engine):
    frame = applicants(400, 3).rename_axis("person").reset_index()
    reached = frame.stage.map(STAGES.index)
    log = pd.concat([frame[reached >= place].assign(stage=f" {name.upper()}") for place, name in enumerate(STAGES)])
    audit = fairreport.audit(engine(log), groups="sex", id="person", repeats="max", **SETTINGS)
    assert audit.stages == fairreport.audit(frame, groups="sex", **SETTINGS).stages


def test_verify_sees_one_person_moved_between_two_early_stages():
    frame = applicants(400, 3)
    audit = fairreport.audit(frame, groups="sex", **SETTINGS)
    assert fairreport.verify(audit, frame)
    frame.loc[frame.stage.eq("Applied").idxmax(), "stage"] = "Screened"
    assert not fairreport.verify(audit, frame)


@pytest.mark.parametrize(
    ("stages", "said"),
    [
        ("Applied Screened Offered Hired", "holds 'Interviewed', which --stage does not list (first at line"),
        (" ".join(STAGES) + " Kept", "reached 'Kept', the last --stage. End the stages at 'Hired'"),
        (" ".join(STAGES) + " hired", "names one stage twice"),
        ("Applied Hired", "For only two, use --decision-positive"),
    ],
)
def test_stages_that_do_not_fit_the_column_are_refused(tmp_path, stages, said):
    applicants(200, 0).to_csv(tmp_path / "in.csv", index=False)
    flags = ["--group", "sex", "--decision", "stage", "--positive-is", "benefit", "-o", tmp_path / "out"]
    result = run("audit", tmp_path / "in.csv", *flags, *(f"--stage={stage}" for stage in stages.split()))
    assert result.exit_code == 2 and said in " ".join(result.output.split())


@pytest.mark.slow
def test_a_funnel_with_no_gap_seldom_raises_an_alarm():
    """A short run of the benchmark."""
    assert pd.DataFrame(map(funnels.alarms, range(60))).mean().max() <= 0.05


def by_job(*small):
    """One large job with no gap, and others given as the selected and assessed of A and of B."""
    jobs = [((1500, 3000), (1500, 3000)), *small]
    stopped = {
        (group, f"J{place}"): (people - selected, 0, selected)
        for place, job in enumerate(jobs)
        for group, (selected, people) in zip("AB", job, strict=True)
    }
    plain = {"stages": (), "decision_positive": "Hired", "decision_negative": ["Applied", "Tested"]}
    return [counted(stopped, within="job", **settings) for settings in ({"settings": plain}, {})]


@pytest.mark.parametrize("small", [[((50, 60), (0, 9))], [((9, 9), (0, 9))] * 10])
def test_a_group_that_is_shut_out_of_small_jobs_bars_an_all_clear(small):
    for audit in by_job(*small):
        assert (audit.verdict, audit.recommendation.action) == ("inconclusive", "review")
        assert "Where a job holds only a few of one group, people in group “B”" in page_one(audit)


def test_an_all_clear_names_a_job_whose_gap_may_be_beyond_the_limit():
    audit, _ = by_job(((20, 40), (11, 40)))
    assert audit.recommendation.action == "keep" and "Where job is “J1”, a gap may be" in page_one(audit)


def test_the_advice_names_every_step_that_is_outside():
    text = page_one(counted({"A": (400, 300, 300), "B": (600, 300, 100)}))
    assert "Start with the step from “Tested”" in text and "also outside the limit from “Applied”" in text
