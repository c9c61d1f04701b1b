"""On random tables with rare, nested, unrecorded and stratified groups, no few people can be worked out."""

import itertools

import numpy as np
import pandas as pd
import pytest
from reader_of_reports import curves_of, exposed, in_the_figures, rows_of, steps_of

import fairreport
from fairreport.analysis.study.disclosure import curves, rows
from fairreport.analysis.study.disclosure.subtraction import leaks

pytestmark = pytest.mark.slow
BENEFIT = {"positive_is": "benefit"}


def random_table(seed):
    random = np.random.default_rng(seed)
    size = int(random.choice([150, 400, 900]))

    def column(prefix, large):
        shares = np.append(random.dirichlet(np.full(large, 2.0)), random.choice([0, 1, 2, 4, 12, 25], 4) / size)
        names = [*(f"{prefix}{place}" for place in range(large + 3)), None]
        return pd.Series(random.choice(np.array(names, object), size, p=shares / shares.sum()))

    frame = pd.DataFrame(
        {"sex": column("s", 2), "race": column("r", 4), "team": column("t", 5), "site": column("p", 2)}
    )
    frame["origin"] = frame.race.map(lambda name: f"o{int(name[1]) % 2}", na_action="ignore")
    frame["division"] = frame.team.map(lambda name: f"d{int(name[1]) % 2}", na_action="ignore")
    frame["score"] = random.beta(3, 3, size) ** np.where(frame.sex == "s0", random.choice([1, 1.6]), 1)
    frame["outcome"] = (random.random(size) < frame.score).astype(int)
    frame["decision"] = (frame.score + random.normal(0, 0.05, size) > 0.5).astype(int)
    frame["pay"] = 30_000 + 40_000 * frame.score
    groups = [["sex", "race"], ["race", "origin"], ["sex"], ["sex", "race", "origin"]][seed % 4]
    within = [[], ["team"], ["division", "team"], ["team", "site"]][seed // 4 % 4]
    return frame, {"groups": groups, "within": within, **BENEFIT}


@pytest.mark.parametrize("seed", range(32))
def test_no_sum_of_rows_comes_down_to_a_few_people(seed):
    frame, settings = random_table(seed)
    audit = fairreport.audit(frame, **settings, **({"amount": "pay"} if seed % 3 else {"decision": "decision"}))
    kept = in_the_figures(audit, frame)
    assert exposed([mask for _, mask in rows_of(audit, kept)]) is None
    # Nor does that cost the audit its tables.
    for attribute in (one for one in audit.attributes if one.single):
        large = frame[attribute.name].value_counts().loc[lambda people: people >= 40]
        assert all(attribute.group(name).n >= 0.7 * people for name, people in large.items())


def test_the_reader_finds_what_plain_suppression_leaves():
    found = 0
    for seed in range(12):
        frame, settings = random_table(seed)
        rows = rows_of(fairreport.audit(frame, **settings, amount="pay", min_group=1), frame)
        found += exposed([mask for row, mask in rows if row.n >= 10]) is not None
    assert found >= 9


@pytest.mark.parametrize("seed", range(16))
def test_partly_known_outcomes_give_away_no_amount_and_no_outcome(seed):
    frame, settings = random_table(seed)
    random = np.random.default_rng(seed)
    frame["cost"] = (frame.pay * random.lognormal(0, 0.3, len(frame))).where(
        random.random(len(frame)) > 0.01 + seed % 3 / 6
    )
    audit = fairreport.audit(frame, **settings, amount="pay", outcome="cost")
    kept = in_the_figures(audit, frame)
    amounts, outcomes = [], []
    for row, mask in rows_of(audit, kept):
        known, fit = mask & kept.cost.notna(), row.amounts.actual_to_predicted.value
        outcomes += [known] if row.amounts.mean_actual.value else []
        is_paired = fit == pytest.approx(kept.cost[known].sum() / (kept.pay[known].sum() or 1), rel=1e-12)
        amounts += [mask, known] if is_paired else [mask]
    assert outcomes and (exposed(amounts), exposed(outcomes)) == (None, None)


@pytest.mark.parametrize("seed", range(16))
def test_no_curve_and_no_difference_of_curves_has_a_step_of_a_few_people(seed):
    frame, settings = random_table(seed)
    frame["score"] = (frame.score * 10).round() if seed % 5 == 4 else frame.score
    audit = fairreport.audit(frame, **settings, score="score", decision="decision", outcome="outcome")
    steps = steps_of(curves_of(audit, in_the_figures(audit, frame)))
    assert len(steps) > 4 and exposed(steps) is None


@pytest.mark.parametrize("seed", range(16))
def test_a_sweep_keeps_its_distance_from_the_cut_offs_of_today_and_of_the_options(seed):
    frame, settings = random_table(seed)
    audit = fairreport.audit(frame, **settings, score="score", threshold=0.55, outcome="outcome")
    assert min(step.sum() for step in steps_of(curves_of(audit, in_the_figures(audit, frame)))) >= 10
    for attribute in (one for one in audit.attributes if one.sweep):
        for group in attribute.sweep.groups:
            given = {option.measured.group(group.name).selected for option in attribute.options}
            # The reject option's table gives those of its own rows.
            cuts = {round(0.55 + sign * row.theta, 9) for row in attribute.reject_option for sign in (1, -1)}
            own = {group.selected[step] for step in group.steps if attribute.sweep.cutoffs[step] not in cuts}
            tabled = {group.selected[step] for step in group.steps if attribute.sweep.cutoffs[step] in cuts}
            assert all(abs(one - other) >= 10 for one in own - given - tabled - {0, group.n} for other in given)


@pytest.mark.parametrize("seed", range(16))
def test_verdicts_are_those_of_everyone(seed):
    """With only one attribute nobody in a shown group is set aside, so only the correction for many tests differs."""
    frame, _ = random_table(seed)
    rare = frame.race.map(frame.race.value_counts()) < 10
    frame.loc[rare, "race"] = None
    filled = frame.assign(race=frame.race.fillna(frame.race.mode()[0]))
    audits = (fairreport.audit(one, groups=["sex", "race"], decision="decision", **BENEFIT) for one in (frame, filled))
    one, other = (
        [found.criteria.demographic_parity.verdict for found in audit.attribute("sex").comparisons] for audit in audits
    )
    assert one == other


def test_the_search_finds_a_leak_exactly_when_there_is_one():
    random, found = np.random.default_rng(0), 0
    for _ in range(150):
        cells, fewest = random.integers(5, 10), random.choice([3, 5, 10])
        totals = random.integers(-1, 2, (cells, random.integers(2, 5)))
        totals = np.where(totals < 0, -1, totals + 2 * np.arange(totals.shape[1]))
        people = random.choice([1, 2, 3, 4, 6, 8, 30], cells)
        held = (totals[:, :, None] == np.arange(8)).any(axis=1) * 1.0
        sets = (np.array(mask) for mask in itertools.product([True, False], repeat=cells))
        ranks = (np.linalg.matrix_rank(held * ~mask[:, None]) for mask in sets if people[mask].sum() < fewest)
        truth = min(ranks) < np.linalg.matrix_rank(held)
        assert bool(leaks(totals, people, fewest, 10**7)) == truth
        found += truth
    assert 40 < found < 110


def test_what_cannot_be_searched_in_time_is_hidden_and_not_passed(monkeypatch):
    frame, settings = random_table(12)
    usual = fairreport.audit(frame, **settings, amount="pay")
    monkeypatch.setattr(rows, "_MOST_WORK", 600)
    audit = fairreport.audit(frame, **settings, amount="pay")
    kept = in_the_figures(audit, frame)
    shown = [mask for _, mask in rows_of(audit, kept)]
    assert len(shown) < len(list(rows_of(usual, frame))) and exposed(shown) is None
    for work in (1, 500):
        monkeypatch.setattr(curves, "_MOST_WORK", work)
        assert exposed(steps_of(curves_of(fairreport.audit(frame, **settings, amount="pay"), kept, "pay"))) is None
    monkeypatch.setattr(rows, "_MOST_WORK", 1)
    with pytest.raises(fairreport.FairReportError, match="so many small groups"):
        fairreport.audit(frame, **settings, amount="pay")
