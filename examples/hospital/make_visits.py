"""Write visits.csv: a simulated hospital's discharges, with a risk score and who was readmitted.

The score is built from past spending. At the same need, less was spent on Black patients, so it underrates them.
"""

import numpy as np
import pandas as pd

random = np.random.default_rng(0)
PATIENTS = 30_000
race = random.choice(["White", "Black", "Hispanic", "Asian"], PATIENTS, p=[0.6, 0.2, 0.14, 0.06])
sex = random.choice(["Women", "Men"], PATIENTS)
frailty = random.normal(-1.7, 0.9, PATIENTS)

# Sicker patients come back more often.
patient = np.repeat(np.arange(PATIENTS), 1 + random.poisson(np.exp(0.4 * frailty + 0.9)))
need = frailty[patient] + random.normal(0, 0.5, len(patient))
visits = pd.DataFrame(
    {
        "patient_id": patient,
        "race": race[patient],
        "sex": sex[patient],
        "ward": random.choice(["Cardiology", "General medicine", "Surgery"], len(patient), p=[0.25, 0.5, 0.25]),
        "risk": (1 / (1 + np.exp(0.55 * (race[patient] == "Black") - need))).round(3),
        "readmitted": (random.random(len(patient)) < 1 / (1 + np.exp(-need))).astype(int),
    }
)

# Charts were reviewed for half of the patients who were ever readmitted, and for a sixth of the rest.
ever = visits.groupby("patient_id")["readmitted"].max().to_numpy() == 1
visits["weight"] = np.where(ever, 2, 6)[patient]
reviewed = random.random(PATIENTS) < np.where(ever, 1 / 2, 1 / 6)
visits[reviewed[patient]].to_csv("visits.csv", index=False)
