"""How often does an audit find some gap outside the limit, when the groups are dealt at random?"""

import numpy as np
import pandas as pd

import fairreport

PEOPLE, RUNS = 1500, 2000
SHARES = [[0.5, 0.34, 0.08, 0.055, 0.015, 0.01], [0.8, 0.2], [0.55, 0.25, 0.2], [0.65, 0.35]]

random = np.random.default_rng(0)
outcome = random.random(PEOPLE) < 0.45
decision = random.random(PEOPLE) < np.where(outcome, 0.62, 0.3)
for attributes in (1, 2, 4):
    alarms = 0
    for _ in range(RUNS):
        frame = pd.DataFrame({f"a{n}": random.choice(len(p), PEOPLE, p=p) for n, p in enumerate(SHARES[:attributes])})
        audit = fairreport.audit(frame, groups=list(frame), decision=decision, outcome=outcome, positive_is="harm")
        alarms += any(finding.code in ("gap", "widest_pair") for finding in audit.findings)
    print(f"Attributes: {attributes}. Audits with any gap outside the limit: {alarms / RUNS:.1%}")
