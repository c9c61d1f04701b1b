"""Write applications.csv: simulated applications for car loans, with each applicant's probabilities of race."""

import numpy as np
import pandas as pd

PEOPLE, NEIGHBOURHOODS = 40_000, 600
COLUMNS = ["pr_white", "pr_black", "pr_hispanic", "pr_asian", "pr_other"]
random = np.random.default_rng(15)


def drawn(chances: np.ndarray) -> np.ndarray:
    return (random.random(PEOPLE)[:, None] > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


# Each has a race, which the lender never sees, and one of five kinds of surname, which hints at it.
around = random.dirichlet([1.5, 0.35, 0.45, 0.2, 0.1], NEIGHBOURHOODS)[random.integers(NEIGHBOURHOODS, size=PEOPLE)]
race, surnames = drawn(around), 0.07 + 0.65 * np.eye(len(COLUMNS))
shares = around * surnames[drawn(surnames[race])]

# The score marks down Black applicants, and their neighbours.
ability = random.normal(0, 1, PEOPLE)
score = 690 + 60 * ability - 16 * (race == 1) - 14 * around[:, 1]
applications = pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), columns=COLUMNS).round(4)
applications[random.random(PEOPLE) < 0.02] = np.nan  # An address that could not be placed.
applications.assign(sex=random.choice(["Female", "Male"], PEOPLE), score=score.round().astype(int)).to_csv(
    "applications.csv", index=False
)
