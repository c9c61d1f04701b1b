"""Audit four simulated models each quarter, as a scheduled job would."""

import numpy as np
import pandas as pd

import fairreport

QUARTERS = ["2026-03-31", "2026-06-30", "2026-09-30", "2026-12-31"]
# How far each model marks women down, in log odds, by quarter.
PENALTIES = {
    "Car loans": [0, 0, 0, 0],
    "Credit cards": [0, 0.2, 0.5, 0.8],
    "Overdrafts": [0.9, 0.8, 0.1, 0],
    "Student loans": [0, 0],
}
PEOPLE = 8_000

random = np.random.default_rng(0)
for name, penalties in PENALTIES.items():
    for quarter, penalty in zip(QUARTERS, penalties, strict=False):
        woman, ability = random.random(PEOPLE) < 0.5, random.normal(0.5, 1.5, PEOPLE)
        audit = fairreport.audit(
            pd.DataFrame({"gender": np.where(woman, "Women", "Men")}),
            groups=["gender"],
            reference={"gender": "Men"},
            decision=ability - penalty * woman > 0,
            outcome=random.random(PEOPLE) < 1 / (1 + np.exp(-ability)),
            positive_is="benefit",
            model={"name": name, "owner": "Retail lending", "data_to": quarter, "data_source": "simulated"},
            words={"people": "applicants", "positive_decision": "approved", "negative_decision": "declined"},
        )
        fairreport.write_report(audit, f"audits/{name}/{quarter}", format="json,html")
