"""Write monthly-loans.csv: two simulated years of loan decisions, in which a gap opens in July 2026."""

import numpy as np
import pandas as pd

random, people = np.random.default_rng(2026), 72_000
date = pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 730, people), "D")
sex = random.choice(["Men", "Women"], people, p=[0.55, 0.45])
ability = random.normal(1, 1.4, people)
# A new input goes live, and marks women down.
score = 1 / (1 + np.exp(-ability + 0.8 * ((sex == "Women") & (date >= "2026-07-01"))))
repaid = pd.Series(random.random(people) < 1 / (1 + np.exp(-ability))).map({True: "yes", False: "no"})
loans = pd.DataFrame({"date": date, "sex": sex, "score": score.round(3), "repaid": repaid.where(date < "2026-11-01")})
loans.to_csv("monthly-loans.csv", index=False)
