"""Weights and clusters, against statsmodels, against rows that are really repeated, and against known truth."""

import numpy as np
import pandas as pd
import pytest
import samples
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score
from support import page_one, run, simulated, text_in

import fairreport
from fairreport.analysis.apply.decisions import COLUMN
from fairreport.stats.intervals import Z

SCORED = samples.SCORED


def half_width(estimate):
    return (estimate.high - estimate.low) / 2


def regression(frame, column):
    """The second group's mean, and its gap, with errors that are robust and clustered."""
    weights, second = frame.get("weight", 1), frame.group == "B"
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": frame.unit}}
    gap = sm.WLS(frame[column] * 1.0, sm.add_constant(second * 1.0), weights).fit(**clustered)
    return gap.t_test([1, 1]), gap.t_test([0, 1])


@pytest.mark.parametrize("design", samples.DESIGNS)
def test_rates_and_means_have_the_errors_of_statsmodels(design):
    frame, settings = samples.sample(design, seed=1)
    frame["selected"], frame["error"] = frame.score >= 0.5, (frame.cost - frame.outcome * 2000).abs()
    scored = fairreport.audit(frame, **settings, **SCORED).attribute("group")
    priced = fairreport.audit(frame.assign(actual=frame.outcome * 2000), **settings, amount="cost", outcome="actual")
    priced = priced.attribute("group")
    for table, question, rows, column in [
        (scored, "demographic_parity", frame, "selected"),
        (scored, "equal_opportunity", frame[frame.outcome == 1], "selected"),
        (scored, "predictive_parity", frame[frame.selected], "outcome"),
        (priced, "demographic_parity", frame, "cost"),
        (priced, "absolute_error", frame, "error"),
    ]:
        found = table.group("B").measure(question), table.comparisons[0].on(question).difference
        for ours, theirs in zip(found, regression(rows, column), strict=True):
            assert ours.value == pytest.approx(theirs.effect.item(), rel=1e-9)
            # Ours are on Student's t, and a rate's is no narrower than its rows allow.
            assert 0.97 < half_width(ours) / Z / theirs.sd.item() < 1.2


def test_callbacks_are_surer_once_the_job_advertisement_is_allowed_for(data):
    settings = {
        "groups": "race",
        "reference": {"race": "white"},
        "decision": "received_callback",
        "positive_is": "benefit",
    }
    for cluster, error in [(None, 0.778), ("job_ad_id", 0.619)]:
        audit = fairreport.audit(data / "resume_callbacks.csv", **settings, cluster=cluster)
        gap = audit.attribute().comparisons[0].criteria.demographic_parity.difference
        assert (100 * gap.value, 100 * half_width(gap) / Z) == pytest.approx((-3.203, error), abs=0.004)
    assert "share one of the 1,323 values of “job ad id”" in page_one(audit)


def estimates(audit):
    """Every estimate's value, by its path."""

    def walk(path, part):
        if isinstance(part, dict) and "low" in part and "value" in part:
            yield path, part["value"]
        elif isinstance(part, dict | list):
            for key, inner in part.items() if isinstance(part, dict) else enumerate(part):
                yield from walk(f"{path}.{key}", inner)

    include = {"groups", "comparisons", "overall", "strata"}
    return dict(walk("", [one.model_dump(mode="json", include=include) for one in audit.attributes]))


@pytest.mark.parametrize("kind", ["decisions", "partly known", "amounts"])
def test_whole_weights_estimate_what_repeated_rows_do(kind):
    random = np.random.default_rng(2)
    frame = simulated(1500, {"A": 0, "B": -0.6, "C": 0.2}).rename(columns={"repaid": "outcome"})
    frame = frame.assign(sex=random.choice(["F", "M"], 1500), level=random.choice(["x", "y"], 1500))
    frame["w"] = random.integers(1, 4, 1500) * np.where(frame.score > 0.6, 3, 1)
    frame["outcome"] = frame.outcome.where(random.random(1500) > 0.2 * (kind == "partly known"))
    settings = {
        "groups": ["group", "sex"],
        "reference": {"group": "A", "sex": "F"},
        "within": "level",
        "positive_is": "benefit",
    }
    settings |= {"amount": "score", "outcome": "outcome"} if kind == "amounts" else SCORED
    weighted, counted = (fairreport.audit(frame, **settings, **{role: "w"}) for role in ("weight", "count"))
    ours, theirs = estimates(weighted), estimates(counted)
    # A standardised difference pools two spreads by the groups' sizes, and the Breslow-Day test is left out.
    same = [
        path
        for path in ours
        if ours[path] is not None and "standardised" not in path.rpartition(".")[2] and path in theirs
    ]
    assert len(same) > 150 and [ours[path] for path in same] == pytest.approx([theirs[path] for path in same], abs=1e-9)
    assert weighted.rows.used == 1500 and weighted.attribute("group").group("A").n == (frame.group == "A").sum()
    assert estimates(fairreport.audit(frame.assign(w=frame.w * 1e-7), **settings, weight="w")) == pytest.approx(ours)
    gaps = (audit.attribute("group").strata[0].gaps[0] for audit in (weighted, counted))
    assert len({round(gap.standardised.value, 9) for gap in gaps}) == 1


@pytest.mark.parametrize("audited", [SCORED, {"amount": "cost"}])
def test_weights_of_one_and_one_row_a_cluster_change_nothing(audited):
    frame, settings = samples.sample("weights", seed=3)
    settings = {**settings, **audited, "weight": None, "within": "level"}
    plain = fairreport.audit(frame.drop(columns="unit"), **settings)
    same = fairreport.audit(frame.assign(weight=1), **settings | {"weight": "weight", "cluster": "unit"})
    assert (same.attributes, same.sampling) == (plain.attributes, None)
    # Nor do they by a leap, just short of that.
    nearly = frame.assign(weight=1 + 1e-9 * frame.score, unit=frame.unit.clip(1))
    near = fairreport.audit(nearly, **settings | {"weight": "weight", "cluster": "unit"})
    one, other = (
        audit.attribute("group").comparisons[0].criteria.demographic_parity.difference for audit in (plain, near)
    )
    assert near.sampling.clusters == 2999 and (other.low, other.high) == pytest.approx((one.low, one.high), rel=0.02)


def test_scores_are_weighted_in_every_curve():
    frame, settings = samples.sample("both", seed=4, people=600)
    table, own = fairreport.audit(frame, **settings, **SCORED).attribute("group"), frame[frame.group == "B"]
    assert table.group("B").auc.value == pytest.approx(roc_auc_score(own.outcome, own.score, sample_weight=own.weight))
    assert table.scores.means[1].mean.value == pytest.approx(np.average(own.score, weights=own.weight))
    histogram, swept = table.scores.distributions[1].everyone, table.sweep.groups[1]
    by_bin = np.histogram(own.score, table.scores.bins.edges, weights=own.weight)[0] / own.weight.sum()
    assert histogram.shares == pytest.approx(np.add.reduceat(by_bin, [start for start, _ in histogram.spans]), abs=1e-6)
    for step in swept.steps:
        selected = own.score >= table.sweep.cutoffs[step]
        assert swept.selected[step] == selected.sum()
        assert swept.rates["selection_rate"][step] == pytest.approx(np.average(selected, weights=own.weight), abs=1e-6)
    # A step holds the visits of ten people, and not just ten visits.
    edges = [table.sweep.cutoffs[step] for step in swept.steps]
    assert len(edges) > 8 and own.groupby(np.digitize(own.score, edges)).unit.nunique().min() >= 10


def test_a_top_share_is_of_the_weights():
    frame, settings = samples.sample("weights", seed=5)
    audit = fairreport.audit(frame, **settings, **SCORED | {"threshold": "top:20%"})
    assert audit.attribute("group").overall.rates.selection_rate.value == pytest.approx(0.2, abs=0.003)
    assert (frame.score >= audit.cutoff.value).mean() > 0.23


def test_a_remedy_is_judged_by_the_people_behind_the_rows():
    def audited(people, visits):
        frame = simulated(people, {"A": 0, "B": -0.9}, seed=1).rename(columns={"repaid": "outcome"})
        frame["w"] = np.where(frame.outcome == 1, 1, 2.5)
        frame = frame.loc[frame.index.repeat(visits)].rename_axis("person").reset_index()
        settings = {"groups": "group", "positive_is": "benefit", "weight": "w", "id": "person", "repeats": "keep"}
        return frame, settings, fairreport.audit(frame, **settings, **SCORED, allow_group_rules=True)

    frame, settings, audit = audited(6000, 2)
    rule = audit.recommendation.rule
    assert audit.recommendation.action in ("group_thresholds", "reject_option")
    decided = fairreport.apply_rule(rule, frame)
    after = fairreport.audit(decided, **settings, decision=COLUMN, outcome="outcome").attribute("group")
    measured = audit.attribute().options[audit.recommendation.option].measured.group("B")
    assert after.comparisons[0].criteria.equal_opportunity.verdict != "outside"
    assert (measured.selected, measured.rates["equal_opportunity"]) == pytest.approx(
        (after.group("B").selected, after.group("B").rates.tpr.value)
    )
    # Forty copies of each row make nobody surer.
    once, copied = (audited(360, visits)[2].attribute("group") for visits in (1, 40))
    assert copied.tuning.tuned == once.tuning.tuned == ()
    one, other = (table.comparisons[0].criteria.equal_opportunity.difference for table in (once, copied))
    assert (other.low, other.high) == pytest.approx((one.low, one.high), rel=0.05)


def test_suppression_counts_people_and_not_their_rows_or_weights():
    frame, settings = samples.sample("both", seed=6)
    frame.loc[frame.unit < 4, ["group", "weight"]] = ["Few", 500.0]
    frame.loc[frame.unit.between(10, 21), ["group", "weight"]] = ["Light", 0.001]
    for how in (settings, settings | {"id": None, "repeats": None, "cluster": "unit"}):
        table = fairreport.audit(frame, **how, **SCORED).attribute("group")
        assert (frame.group == "Few").sum() > 30 and table.group("Few").suppressed
        assert (table.group("Light").distinct_people, table.group("Light").n) == (12, (frame.group == "Light").sum())


def test_a_group_in_one_cluster_is_never_sure():
    frame, settings = samples.sample("sites", seed=7)
    frame.loc[frame.unit == 0, ["group", "score", "cost"]] = ["C", 0.01, 300]
    frame.loc[frame.unit == 0, "cost"] += np.arange((frame.unit == 0).sum())
    for audited in (SCORED, {"amount": "cost"}):
        table = fairreport.audit(frame, **settings, **audited).attribute("group")
        assert table.comparison("C").criteria.demographic_parity.verdict == "inconclusive"


def test_features_are_left_out_with_a_reason():
    frame, settings = samples.sample("both", seed=8)
    audit = fairreport.audit(frame, **settings, **SCORED, features="cost")
    assert audit.attribute("group").shadow_model.reason == audit.subgroups.reason == "not_a_plain_sample"
    text = text_in(audit)
    assert "cannot allow for weights" in text and "are of 300 people" in text and "too narrow" not in text


@pytest.mark.parametrize("audited", [SCORED, {"amount": "cost", "outcome": "outcome"}], ids=["scores", "amounts"])
def test_every_engine_and_any_order_of_rows_gives_one_result(engine, audited):
    frame, settings = samples.sample("both", seed=9, people=120)
    frame["unit"] = frame.unit.map("p{}".format).where(frame.index % 50 > 0)
    audit = fairreport.audit(frame, **settings, **audited)
    assert (
        fairreport.verify(audit, engine(frame.sample(frac=1, random_state=0).reset_index(drop=True))).differences == ()
    )


@pytest.mark.parametrize(
    ("cell", "flags", "said"),
    [
        ("-1", "--weight w", "'w' holds '-1' at line 4, but a weight cannot be negative"),
        ("", "--weight w", "at line 4, but --weight needs a number in every row"),
        ("heavy", "--weight w", "'w' holds 'heavy' at line 4"),
        ("2", "--cluster site", "'site' has only 3 values, and it takes 10 clusters"),
        ("2", "--cluster group", "leaves each group one cluster"),
        ("2", "--weight w --profile nyc-ll144", "counts each applicant once"),
    ],
)
def test_bad_input_is_named(cell, flags, said, tmp_path):
    rows = [f"{'AB'[row % 2]},{row % 3 % 2},{cell if row == 2 else 1},s{row % 3}" for row in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["group,d,w,site", *rows]))
    audited = "--group group --decision d --positive-is benefit --format json"
    result = run("audit", tmp_path / "t.csv", *f"{audited} {flags}".split(), "-o", tmp_path / "out")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


def test_a_weight_of_zero_is_counted_in_the_ledger():
    frame = pd.DataFrame({"group": ["A", "B"] * 30, "d": [0, 0, 1] * 20, "w": [0, 0, 0, *[1, 2, 3] * 19]})
    audit = fairreport.audit(frame, groups="group", decision="d", weight="w", positive_is="benefit")
    assert [(one.code, one.count) for one in audit.rows.excluded] == [("zero_weight", 3)]


@pytest.mark.slow
def test_intervals_hold_the_truth():
    """A short run of the benchmark. Taken as independent, the rate's interval holds it about half the time."""
    found = samples.measured("both", (samples.one_run("both", seed) for seed in range(40)))
    assert found.pop("alarm: outside") <= 0.05
    assert all(share <= 0.15 if name.startswith("alarm") else share >= 0.85 for name, share in found.items())


def test_page_one_counts_no_people_that_are_only_weights_or_records():
    frame, settings = samples.sample("both", seed=2)
    frame["score"] **= np.where(frame.group == "B", 3, 1)
    assert "At the rate for" not in page_one(fairreport.audit(frame, **settings, **SCORED))
    assert "more times." in page_one(fairreport.audit(frame, **settings | {"weight": None}, **SCORED))


def alike(people=4000):
    """One row a person, in two groups that do not differ, with weights of 1."""
    frame, _ = samples.sample("weights", seed=4, people=people // 10)
    return frame.drop(columns="unit").assign(weight=1.0, selected=(frame.score >= 0.5) * 1.0)


def weighed(frame, **settings):
    return fairreport.audit(frame, **{"groups": "group", "positive_is": "benefit", "weight": "weight"} | settings)


@pytest.mark.parametrize("audited", [{"amount": "cost"}, {"score": "score", "outcome": "outcome"}])
def test_one_heavy_person_neither_makes_a_gap_nor_clears_one(audited):
    frame = alike()
    first = frame.index[frame.group == "B"][0]
    frame.loc[first, ["weight", "cost", "score", "outcome"]] = 1e6, 1900, 0.2, 1
    with pytest.raises(fairreport.FairReportError, match="One person makes up 100% of the group 'B'"):
        weighed(frame, **audited)
    for weight in (4000, 700):
        frame.loc[first, "weight"] = weight
        audit = weighed(frame, **audited)
        assert (audit.verdict, audit.recommendation.action, audit.findings) == ("inconclusive", "collect_more_data", ())


def test_one_persons_many_rows_make_no_finding():
    frame = alike(600).rename_axis("person").reset_index()
    often = frame[frame.group == "B"].head(1).assign(score=0.3, outcome=1)
    settings = {"id": "person", "repeats": "keep", "weight": None, "outcome": "outcome", "score": "score"}
    for threshold in (None, 0.5):
        found = weighed(pd.concat([frame, *[often] * 600]), threshold=threshold, **settings).findings
        assert [one.code for one in found if one.figures.get("real") is not False] == []
    with pytest.raises(fairreport.FairReportError, match="with repeats"):
        weighed(pd.concat([frame, *[often] * 1500]), **settings)


@pytest.mark.parametrize(
    ("blank", "code"), [("selected", "exclusions_even"), ("group", "groups_recorded"), ("outcome", None)]
)
def test_the_checks_weigh_the_blanks(blank, code):
    frame = alike()
    few = (frame.index % 40 == 0) & ((frame.group == "B") | (blank != "selected"))
    frame = frame.assign(weight=np.where(few, 120, 1.0), **{blank: frame[blank].mask(few)})
    audit = weighed(frame, decision="selected", outcome="outcome")
    assert [check.code for check in audit.failed_checks] == [code] * bool(code)
    assert audit.outcomes.usable == bool(code)


def test_no_total_depends_on_a_hidden_persons_weight():
    frame = alike().assign(weight=lambda rows: np.where(rows.outcome == 1, 1.0, 10.0))
    frame.loc[0, "group"] = "Rare"
    heavy, light = (
        weighed(frame.assign(weight=frame.weight.mask(frame.index == 0, weight)), amount="cost") for weight in (10, 1)
    )
    assert heavy.attributes == light.attributes


def test_a_few_people_with_many_rows_stay_hidden_whatever_the_cluster():
    frame, _ = samples.sample("people", seed=3)
    frame = frame.rename(columns={"unit": "patient_id"}).assign(site=frame.index % 40)
    frame["group"] = frame.group.mask(frame.patient_id.lt(4) & frame.patient_id.duplicated(), "Tiny")
    with pytest.raises(fairreport.FairReportError, match="'patient_id' seems to identify people"):
        weighed(frame, weight=None, cluster="site", amount="cost")
    audit = weighed(frame, weight=None, cluster="patient_id", amount="cost")
    assert all(group.suppressed for group in audit.attribute().groups[2:])
    assert "keeps to one group, as a person does" in page_one(audit)


def test_blank_clusters_are_told_or_refused():
    frame = alike(600).assign(site=np.arange(600) % 20)
    settings = {"weight": None, "cluster": "site", "amount": "cost"}
    audit = weighed(frame.assign(site=frame.site.mask(frame.index < 30)), **settings)
    assert ([note.code for note in audit.provenance.notes], audit.sampling.clusters) == (["blank_ids"], 20)
    for sites, said in [(np.nan, "blank in most rows"), ((frame.site % 3).mask(frame.index < 30), "only 3 values")]:
        with pytest.raises(fairreport.FairReportError, match=said):
            weighed(frame.assign(site=sites), **settings)


def test_records_are_not_called_people():
    frame, settings = samples.sample("people", seed=3)
    frame["score"] = frame.score.mask(frame.unit < 3)
    text = page_one(fairreport.audit(frame, **settings, **SCORED))
    assert f"{frame.score.isna().sum()} records had no score" in text and "are of 297 people" in text
