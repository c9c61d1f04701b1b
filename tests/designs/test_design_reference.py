"""The examples against published figures: Xin and Huang for motor pricing, and Huang's Fairness Practice for COMPAS."""

from pathlib import Path

import pandas as pd
import pytest

from fairreport.designs import compare_designs
from fairreport.settings import resolve

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("motor")]
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def motor(data):
    return compare_designs(data / "motor.csv.gz", resolve(EXAMPLES / "motor/designs.toml", {"designs": {"folds": 0}}))


@pytest.mark.parametrize(
    ("design", "ratio", "allowed", "rmse"),
    [
        ("M0", 1.3639, 0.02, 484.29),
        ("MU", 0.9192, 0.02, 486.46),
        ("MDP", 1.0071, 0.03, 485.95),
        ("MCDP", 0.9453, 0.03, 486.38),
        ("MC", 0.9176, 0.02, 486.47),
    ],
)
def test_motor_glm_designs(motor, design, ratio, allowed, rmse):
    model = motor.model(f"glm/{design}")
    assert model.gaps["demographic_parity"].ratio.value == pytest.approx(ratio, abs=allowed)
    assert model.performance.value == pytest.approx(rmse, abs=0.5)


def test_motor_boosting_fits_no_closer_than_the_published_tuned_models(motor):
    for design, ratio, rmse in [("M0", 1.38, 478.0), ("MU", 0.93, 480.5), ("MC", 0.92, 480.8)]:
        model = motor.model(f"boosting/{design}")
        assert model.gaps["demographic_parity"].ratio.value == pytest.approx(ratio, abs=0.03)
        assert rmse - 1 < model.performance.value < motor.model(f"glm/{design}").performance.value


def test_removing_gender_reverses_who_pays_more(motor):
    said = [(one.learner, one.worse_off_with, one.worse_off_without) for one in motor.designs.reversals]
    assert said == [("glm", "Male", "Female"), ("boosting", "Male", "Female")]
    assert len(motor.models) == 10
    assert [model.mean for model in motor.models] == pytest.approx([motor.model("glm/MU").mean] * 10, rel=1e-12)
    assert motor.recommendation.model in ("boosting/MU", "boosting/MC")


def test_motor_redistribution_by_gender_and_age(motor, data):
    book = pd.read_csv(data / "motor.csv.gz")
    shifts = next(one for one in motor.designs.redistribution if one.model == "glm/M0")
    assert len(shifts.along) == 2 * len(motor.designs.bands) == 24
    young = [shift for shift in shifts.along if shift.band == "20 to under 25"]
    for cells, rows in ((shifts.groups, book), (young, book[book.Age.between(20, 24)])):
        for shift in cells:
            published = rows[rows.Gender == shift.group]
            assert shift.n == len(published)
            assert shift.change == pytest.approx(published.premium_m0.sum() / published.premium_mu.sum() - 1, abs=0.01)


def test_compas_m0_and_mu_from_the_raw_features(data):
    found = compare_designs(data / "compas_two_groups.csv", resolve(EXAMPLES / "compas-designs/designs.toml", {}))
    for name, row in {"glm/M0": (66.79, 2.110, 1.754, 1.113), "glm/MU": (66.54, 1.938, 1.665, 1.150)}.items():
        model = found.model(name)
        ratios = [model.gaps[c].ratio.value for c in ("demographic_parity", "equal_opportunity", "predictive_parity")]
        assert (round(100 * model.performance.value, 2), *(round(ratio, 3) for ratio in ratios)) == row

    people = pd.read_csv(data / "compas_two_groups.csv")
    full, unaware = people.score_m0 >= 0.5, people.score_mu >= 0.5
    for shift in found.designs.redistribution[0].groups:
        own = people.race == shift.group
        assert (shift.gain, shift.lose) == ((own & unaware & ~full).sum(), (own & full & ~unaware).sum())
    assert found.designs.reversals == ()
    assert found.recommendation.ground == "nearest"
