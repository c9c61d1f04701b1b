"""Write applications.csv: simulated applications for car loans, with each applicant's probabilities of race."""

import numpy as np
import pandas as pd

PEOPLE, NEIGHBOURHOODS = 20_000, 600
COLUMNS = ["pr_white", "pr_black", "pr_hispanic", "pr_asian", "pr_other"]
random = np.random.default_rng(15)


def drawn(chances: np.ndarray) -> np.ndarray:
    return (random.random(PEOPLE)[:, None] > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


# Each has a race, which the lender never sees, and one of five kinds of surname, which hints at it.
around = random.dirichlet([1.5, 0.35, 0.45, 0.2, 0.1], NEIGHBOURHOODS)[random.integers(NEIGHBOURHOODS, size=PEOPLE)]
race, surnames = drawn(around), 0.07 + 0.65 * np.eye(len(COLUMNS))
shares = around * surnames[drawn(surnames[race])]
applications = pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), columns=COLUMNS).round(4)
applications[random.random(PEOPLE) < 0.02] = np.nan  # An address that could not be placed.

# Two of the score's inputs say little about repaying. One marks down Black applicants, and the other their neighbours.
income, debt, history, area, dealer = random.normal(0, 1, (5, PEOPLE))
area, dealer = 0.6 * area - 3 * around[:, 1], dealer - 1.3 * (race == 1)
merit = 0.9 * income - 0.8 * debt + 0.7 * history
applications.assign(
    sex=random.choice(["Female", "Male"], PEOPLE),
    income=(55_000 * np.exp(0.25 * income)).round(-2),
    debt_ratio=(0.35 + 0.07 * debt).round(3),
    months_of_credit=(120 + 25 * history).round(),
    area_rating=(70 + 8 * area).round(),
    dealer_rating=(60 + 8 * dealer).round(),
    score=(695 + 40 * merit + 14 * area + 12 * dealer).round().astype(int),
    repaid=(random.logistic(1.5 + merit + 0.15 * area + 0.15 * dealer) > 0).astype(int),
).to_csv("applications.csv", index=False)
