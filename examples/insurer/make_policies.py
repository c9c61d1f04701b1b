"""Write bestand.csv: simulated motor policies, saved as German Excel saves them."""

import numpy as np
import pandas as pd

random, policies = np.random.default_rng(49), 30_000
is_man = random.random(policies) < 0.55
car_class = np.clip(random.normal(16 + 1.5 * is_man, 3).round(), 10, 25).astype(int)
claim_free_years = random.integers(0, 36, policies)
years = random.choice([0.25, 0.5, 0.75, 1], policies, p=[0.05, 0.1, 0.1, 0.75])
risk = 380 * np.exp(0.04 * (car_class - 17) - 0.015 * (claim_free_years - 18))
# A loading for some occupations, which men hold more often, has no basis in the claims.
loading = np.where(random.random(policies) < np.where(is_man, 0.6, 0.15), 1.25, 1)
book = pd.DataFrame(
    {
        "Geschlecht": np.where(is_man, "männlich", "weiblich"),
        "Typklasse": car_class,
        "SF_Klasse": claim_free_years,
        "Jahreseinheiten": years,
        "Prämie": (1.2 * risk * loading).round(2),
        "Schadenaufwand": (random.poisson(risk / 2500 * years) * random.gamma(2, 1250, policies) / years).round(2),
    }
)
book.to_csv("bestand.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False)
